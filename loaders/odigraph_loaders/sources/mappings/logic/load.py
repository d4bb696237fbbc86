"""Puts together the load of one target."""

from collections.abc import Iterable, Sequence

from odigraph.gap_reasons import Reason
from odigraph.logic.form import Load, LoadMode, TargetColumn
from odigraph.model import History, Operation
from odigraph_loaders.sources.mappings.components import is_off, is_on
from odigraph_loaders.sources.mappings.diagram import ComponentAttribute, DiagramComponent
from odigraph_loaders.sources.mappings.integration import Integration
from odigraph_loaders.sources.mappings.logic.formulas import Formulas
from odigraph_loaders.sources.mappings.logic.query import query_of
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.sources.mappings.query import TargetQuery
from odigraph_loaders.sources.mappings.stores import ResolvedDatastore
from odigraph_loaders.sources.models.loader import HISTORY
from odigraph_loaders.trace import dataset_id


def loads_into(
    target: DiagramComponent, integration: Integration, key: Sequence[str], query: TargetQuery, meanings: Meanings
) -> list[Load]:
    """Returns one load for each table that the target may be."""
    store = target.store
    assert store is not None
    mode = _mode(integration)
    mapped = [a for a in target.attributes() if a.expressions and (integration.writes(a) or a.name in key)]
    positions = {name: position for position, name in enumerate(store.columns)}
    mapped.sort(key=lambda attribute: positions.get(attribute.name, len(positions)))
    formulas = Formulas(meanings, query.lines)
    for stage in query.stages:
        for attribute in () if stage.point.component.store else stage.point.attributes:
            formulas.add(attribute)
    columns = tuple(_column(attribute, formulas.add(attribute), store, integration) for attribute in mapped)
    rules = tuple(rule for stage in query.stages for rule in formulas.rules(stage))
    if mode is LoadMode.SLOWLY_CHANGING:
        key = [column.name for column in columns if column.history is History.NATURAL_KEY]
    names = (access.table.name for access in query.trace.accesses)
    sql = query_of(target, mapped, query.stages, meanings, names, _problems(target, store, integration, key))
    controls = {
        "flow_control": integration.flow_control,
        "static_control": integration.static_control,
        "recycles_errors": integration.recycles_errors,
    }
    checks = tuple(name for name, is_checked in controls.items() if is_checked)
    load = Load("", mode, None, columns, tuple(formulas.all), rules, tuple(key), checks, sql)
    return [load._replace(target=dataset_id(table)) for table, _ in store.tables]


def _mode(integration: Integration) -> LoadMode:
    if integration.keeps_history:
        return LoadMode.SLOWLY_CHANGING
    if integration.operation is Operation.UPDATE:
        return LoadMode.UPDATE
    if integration.matches_key:
        return LoadMode.MERGE
    return LoadMode.REPLACE if integration.clearing or integration.overwrites else LoadMode.APPEND


def _column(
    attribute: ComponentAttribute, formulas: tuple[int, ...], store: ResolvedDatastore, integration: Integration
) -> TargetColumn:
    name, settings, details = attribute.name, attribute.settings, store.details
    check = settings.get("CHECK_NOT_NULL_INDICATOR")
    return TargetColumn(
        name,
        formulas,
        not (settings and is_off(settings.get("INSERT_INDICATOR"))),
        not (settings and is_off(settings.get("UPDATE_INDICATOR")))
        and not (integration.matches_key and integration.operation is Operation.INSERT),
        integration.flow_control and (is_on(check) if check else bool(details and name in details.mandatory)),
        HISTORY.get(details.history.get(name, "")) if details and integration.keeps_history else None,
    )


def _problems(
    target: DiagramComponent, store: ResolvedDatastore, integration: Integration, key: Sequence[str]
) -> Iterable[str]:
    yield from integration.doubts
    if len(store.tables) > 1 or store.uses or any(gap.reason is not Reason.MISSING_OBJECT for gap in store.gaps):
        yield f"Which table {target.label} writes is only known at run time"
    if integration.matches_key and not key:
        yield f"No update key of {target.label} is known"
    if partition := target.settings.get("PARTITION"):
        yield f"{target.label} is loaded only in the partition {partition}"
