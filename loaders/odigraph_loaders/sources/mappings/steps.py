"""Writes the steps of a mapping or an interface: what each target is given, and in which order things happen."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from odigraph.ids import step_id
from odigraph.model import DatasetNode, Operation, StepNode, Subtype
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.mappings.components import RoleExpression, is_on
from odigraph_loaders.sources.mappings.diagram import ConnectorPoint, DiagramComponent, DiagramExpression
from odigraph_loaders.sources.mappings.integration import Integration
from odigraph_loaders.sources.mappings.lineage import DiagramLineage
from odigraph_loaders.sources.mappings.logic.load import loads_into
from odigraph_loaders.sources.mappings.query import TargetQuery, accesses
from odigraph_loaders.sources.mappings.stores import ResolvedDatastore
from odigraph_loaders.sources.mappings.views import behind_view
from odigraph_loaders.trace import Access, Table, Trace, TracedFlow, ValueOrigin
from odigraph_loaders.tracing.effects.traces import weakened


class StepWriter:
    def __init__(self, fragment: Fragment, job: str, lineage: DiagramLineage, catalog: Catalog) -> None:
        self._fragment = fragment
        self._job = job
        self._lineage = lineage
        self._catalog = catalog
        self._count = 0
        self._preparations: list[Access] = []
        self.steps: dict[DiagramComponent, str] = {}
        """The first step that each component takes part in."""

    def next_step(self, name: str) -> StepNode:
        self._count += 1
        return StepNode(step_id(self._job, str(self._count)), name, type="task", order=self._count)

    def add_step(self, node: StepNode, trace: Trace, places: Iterable[SchemaBinding]) -> str:
        step = self._fragment.add_step(node)
        self._fragment.add_trace(step, trace)
        self._fragment.add_placeholders(trace.uses)
        for place in places:
            self._fragment.use_place(step, place)
        self._fragment.count([trace])
        return step

    def prepare(self, target: DiagramComponent, integration: Integration) -> None:
        """Notes what happens to a target as the mapping begins. It goes at the start of the first target's step."""
        if target.store and integration.prepares_first:
            creating, clearing = _preparation(target.store, integration)
            self._preparations += [*creating, *clearing]

    def add_target(
        self, target: DiagramComponent, integration: Integration, is_loaded: Callable[[DiagramComponent], bool]
    ) -> str:
        """`is_loaded` picks the components whose rows are copied to the staging area before the IKM starts."""
        store = target.store
        assert store is not None
        mapped = [attribute for attribute in target.attributes() if attribute.expressions]
        columns = {a.name: [RoleExpression(each) for each in a.expressions] for a in mapped if integration.writes(a)}
        key_names = _key_columns(target, store) if integration.matches_key else ()
        keys = [RoleExpression(each, Subtype.JOIN) for a in mapped if a.name in key_names for each in a.expressions]
        used = [term.expression for terms in (*columns.values(), keys) for term in terms]
        query = TargetQuery(self._lineage, target.inputs, used)

        def early(component: DiagramComponent) -> bool:
            return component is not target and is_loaded(component)

        creating, clearing = ([], []) if integration.prepares_first else _preparation(store, integration)
        late = query.reads(lambda component: not early(component))
        trace = query.trace
        trace.accesses += [*self._preparations, *query.reads(early), *creating]
        self._preparations.clear()
        trace.accesses += [*late, *clearing] if integration.reads_first else [*clearing, *late]
        lines = {a.name: query.lines_of(a) for a in mapped if a.name in columns or a.name in key_names}
        line = next((own[0] for own in lines.values() if own), None)
        for write in accesses(store, integration.operation, line, dict.fromkeys(key_names, ()) | lines):
            flows = weakened(Trace(query.flows(write.table, columns, keys)), write.confidence).flows
            trace.flows += flows
            self._add_checked(trace, write, flows, store, integration)
            trace.extend(behind_view(write, flows, self._catalog))
        key = key_names or (store.details.primary_key if store.details and integration.matches_key else ())
        trace.loads += loads_into(target, integration, key, query, self._lineage.meanings)
        return self._add(target.label, query, target)

    def add_reads(
        self,
        name: str,
        points: Sequence[ConnectorPoint],
        expressions: Sequence[DiagramExpression] = (),
        *,
        unreachable: bool = False,
    ) -> None:
        """Adds a step that fills nothing."""
        query = TargetQuery(self._lineage, points, expressions)
        query.trace.accesses += query.reads()
        self._add(name, query, None, unreachable)

    def _add(self, name: str, query: TargetQuery, target: DiagramComponent | None, unreachable: bool = False) -> str:
        places = dict.fromkeys(component.place for component in query.components if component.store)
        node = replace(
            self.next_step(name),
            code=query.code,
            technology=target.place.technology if target else None,
            logical_schema=target.place.logical_schema if target else None,
            pinned_context=next((place.pinned_context for place in places if place.pinned_context), None),
            unreachable=unreachable,
        )
        step = self.add_step(node, query.trace, places)
        for component in query.components:
            self.steps.setdefault(component, step)
        return step

    def _add_checked(
        self, trace: Trace, write: Access, flows: list[TracedFlow], store: ResolvedDatastore, integration: Integration
    ) -> None:
        """Adds the write itself, between the checks that move bad rows to the error table and back."""
        load = write._replace(clears=True) if integration.overwrites else write
        is_checked = integration.flow_control or integration.static_control or integration.recycles_errors
        if write.table.is_file or not is_checked:
            trace.accesses.append(load)
            return
        errors = store.place.table(store.place.prefixes["ERR_PRF"] + write.table.name, work=True)
        self._fragment.describe(DatasetNode(self._fragment.add_dataset(errors), str(errors), error_table=True))
        creation = write._replace(table=errors, operation=Operation.CREATE, columns=frozenset(), guarded=True)
        rejection = write._replace(table=errors, operation=Operation.INSERT)
        if integration.recycles_errors:
            trace.accesses.append(write._replace(table=errors, operation=Operation.SELECT))
            trace.flows += _copies(errors, write.table, write)
        if integration.flow_control:
            trace.accesses += [creation, *_parent_reads(store, "CHECK_FLOW"), rejection]
            trace.flows += [flow._replace(target=errors) for flow in flows]
        trace.accesses.append(load)
        if integration.static_control:
            trace.accesses += [write._replace(operation=Operation.SELECT), creation]
            trace.accesses += [*_parent_reads(store, "CHECK_STAT"), rejection]
            trace.flows += _copies(write.table, errors, write)


def _preparation(store: ResolvedDatastore, integration: Integration) -> tuple[list[Access], list[Access]]:
    """Returns what creates the target if it is missing, and what empties it."""
    creating = [each._replace(guarded=True) for each in accesses(store, Operation.CREATE) if integration.creates]
    clearing = [
        each._replace(clears=True, confidence=each.confidence.combined(confidence))
        for operation, confidence in integration.clearing
        for each in accesses(store, operation)
    ]
    return creating, clearing


def _key_columns(target: DiagramComponent, store: ResolvedDatastore) -> tuple[str, ...]:
    marked = tuple(a.name for a in target.attributes() if is_on(a.settings.get("KEY_INDICATOR")))
    return marked or store.key_columns(target.settings.get("UPDATE_KEY", "").rpartition(".")[2])


def _parent_reads(store: ResolvedDatastore, check: str) -> list[Access]:
    """A check looks up each foreign key's parent, unless the design turns that constraint off."""
    return [read for check_, read in (store.details.parent_reads if store.details else ()) if check_ == check]


def _copies(source: Table, target: Table, write: Access) -> list[TracedFlow]:
    return [
        TracedFlow(ValueOrigin(source, column, confidence=write.confidence), target, column) for column in write.columns
    ]
