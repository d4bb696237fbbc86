"""Chooses the SELECT that stands for each type of component, and writes the simple ones."""

from collections.abc import Callable

from odigraph.gap_reasons import Reason
from odigraph_loaders.sources.mappings import components
from odigraph_loaders.sources.mappings.components import is_on
from odigraph_loaders.sources.mappings.diagram import SOLE_REFERENCE, ComponentRole, ConnectorPoint
from odigraph_loaders.sources.mappings.logic.blocks import CLAUSE, SelectBlock, clause
from odigraph_loaders.sources.mappings.logic.joining import dataset_select, interface_select, join_select, lookup_select
from odigraph_loaders.sources.mappings.logic.joins import setting
from odigraph_loaders.sources.mappings.logic.projections import (
    conditions_sql,
    group_by,
    project,
    select_over,
    unwritten,
)
from odigraph_loaders.sources.mappings.logic.reshaping import pivot_select, set_select, subquery_filter_select
from odigraph_loaders.sources.mappings.logic.writer import QueryWriter, upstream_of


def add_block(writer: QueryWriter, point: ConnectorPoint) -> None:
    """All that is upstream of the point must have its block."""
    component = point.component
    is_output = point in component.outputs
    if (
        component.dataset
        and component.role is not ComponentRole.DATASTORE
        and component.role is not ComponentRole.REUSABLE
    ):
        return  # The dataset's own SELECT has its joins and filters.
    if component.role is ComponentRole.DATASTORE:
        if is_output:
            writer.blocks[point] = _datastore(writer, point)
    elif point.upstream and (is_output or point.attributes):
        _signature(writer, point)
    elif (
        is_output
        and component.role is ComponentRole.OUTPUT
        and not point.attributes
        and component.inputs[0] in writer.blocks
    ):
        writer.blocks[point] = writer.blocks[component.inputs[0]]
    elif is_output:
        writer.blocks[point] = _BY_ROLE.get(component.role, unwritten)(writer, point)


def _datastore(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    component, store = point.component, point.component.store
    assert store is not None
    # Without its model, a datastore still has a likely table, and the step has a gap that says so.
    writer.gaps(gap for gap in store.gaps if gap.reason is not Reason.MISSING_OBJECT or not store.tables)
    if len(store.tables) > 1 or store.uses:
        writer.problem(f"Which table {component.label} reads is only known at run time")
    if components.journal_sources([component]):
        writer.problem(f"{component.label} reads journalized data only")
    if partition := component.settings.get("PARTITION"):
        writer.problem(f"{component.label} reads only the partition {partition}")
    return writer.table(point, store.tables[0][0])


def _signature(writer: QueryWriter, point: ConnectorPoint) -> None:
    """Handles a point where rows enter or leave a reusable mapping or a derived table."""
    inputs = writer.inputs(point.upstream)
    links = [(a, each) for a in point.attributes for each in a.expressions if each.template == SOLE_REFERENCE]
    if len(inputs) == 1 and len(links) == len(point.attributes) and point in point.component.outputs:
        for attribute, link in links:
            writer.link(attribute, link.references["R0"])
        writer.blocks[point] = inputs[0]
    else:
        writer.blocks[point] = block = select_over(writer, point, inputs, passes=False)
        project(writer, point, block)


def _projection(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    role = point.component.role
    block = select_over(
        writer, point, writer.inputs(upstream_of(point.component)), passes=role is ComponentRole.EXPRESSION
    )
    block.is_distinct = role is ComponentRole.DISTINCT
    project(writer, point, block)
    return block


def _filter(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    """A split is a filter for each output. Its remainder has the rows for which no condition is true."""
    component = point.component
    inputs = writer.inputs(upstream_of(component))
    block = select_over(writer, point, inputs, passes=True)
    if is_on(setting(point, "REMAINDER")):
        others = [each for other in component.outputs if other is not point for each in other.conditions]
        tests = " OR ".join(f"({each})" for each in conditions_sql(writer, others, inputs))
        block.rest += clause("WHERE", [f"CASE WHEN {tests} THEN 1 ELSE 0 END = 0"] if tests else [])
    elif conditions := conditions_sql(writer, [*component.conditions, *point.conditions], inputs):
        is_sort = component.role is ComponentRole.SORT
        block.rest += f"{CLAUSE}ORDER BY {', '.join(conditions)}" if is_sort else clause("WHERE", conditions)
    return block


def _aggregate(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    block = _projection(writer, point)
    having = [each for each in point.component.conditions if "GROUP" not in each.name]
    block.rest += group_by(writer, point, block.inputs) + clause("HAVING", conditions_sql(writer, having, block.inputs))
    return block


_BY_ROLE: dict[ComponentRole, Callable[[QueryWriter, ConnectorPoint], SelectBlock]] = {
    **dict.fromkeys((ComponentRole.EXPRESSION, ComponentRole.DISTINCT, ComponentRole.OUTPUT), _projection),
    **dict.fromkeys((ComponentRole.FILTER, ComponentRole.SPLIT, ComponentRole.SORT), _filter),
    ComponentRole.JOIN: join_select,
    ComponentRole.LOOKUP: lookup_select,
    ComponentRole.DATASET: dataset_select,
    ComponentRole.AGGREGATE: _aggregate,
    ComponentRole.QUERY: interface_select,
    ComponentRole.SET: set_select,
    ComponentRole.PIVOT: pivot_select,
    ComponentRole.SUBQUERY_FILTER: subquery_filter_select,
}
