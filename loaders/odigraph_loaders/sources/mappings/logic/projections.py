"""The parts that every component's SELECT is made of."""

from collections.abc import Sequence

from odigraph.model import Subtype
from odigraph_loaders.sources.mappings import components
from odigraph_loaders.sources.mappings.diagram import (
    ON_TARGET,
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramExpression,
)
from odigraph_loaders.sources.mappings.logic.blocks import CLAUSE, SelectBlock
from odigraph_loaders.sources.mappings.logic.joins import from_clause
from odigraph_loaders.sources.mappings.logic.writer import QueryWriter, upstream_of


def project(writer: QueryWriter, point: ConnectorPoint, block: SelectBlock) -> None:
    """Adds the point's own attributes to the select list."""
    block.shows |= writer.bit(point)
    for attribute in point.attributes:
        sql = value(writer, attribute, attribute.expressions, block.inputs)
        if _is_late(writer, attribute):
            block.constants[point, attribute.name] = sql
        else:
            block.add((point, attribute.name), attribute.name, sql)


def value(
    writer: QueryWriter,
    attribute: ComponentAttribute,
    expressions: Sequence[DiagramExpression],
    inputs: Sequence[SelectBlock],
) -> str:
    if len(expressions) > 1:
        writer.problem(f"{attribute.point.component.label}.{attribute.name} has several expressions")
    return writer.expression(expressions[0], inputs) if expressions else "NULL"


def _is_late(writer: QueryWriter, attribute: ComponentAttribute) -> bool:
    if ON_TARGET not in attribute.settings or attribute.point.component.caller:
        return False
    return not any(writer.meanings[each].uses for each in attribute.expressions)


def select_over(
    writer: QueryWriter, point: ConnectorPoint, inputs: Sequence[SelectBlock], *, passes: bool
) -> SelectBlock:
    component = point.component
    name = component.label if len(component.outputs) < 2 else f"{component.label}_{point.name}"
    if component.role is ComponentRole.OUTPUT and component.caller and len(component.caller.outputs) == 1:
        name = component.caller.label
    elif component.role is ComponentRole.QUERY:
        name += "_ROWS"
    if not inputs:
        writer.problem(f"No rows reach {component.label}")
    block = writer.passing(name, inputs) if passes else writer.select(name, inputs)
    block.rest = from_clause(inputs, ())[0]
    return block


def conditions_sql(
    writer: QueryWriter, expressions: Sequence[DiagramExpression], inputs: Sequence[SelectBlock]
) -> list[str]:
    return [writer.expression(each, inputs) for each in expressions]


def group_by(writer: QueryWriter, point: ConnectorPoint, inputs: Sequence[SelectBlock]) -> str:
    """A constant is left out, since some databases would read `GROUP BY 1` as a position."""
    terms = [term for term in components.row_terms(point, writer.meanings) if term.subtype is Subtype.GROUP_BY]
    keys = [writer.expression(term.expression, inputs) for term in terms if writer.meanings[term.expression].uses]
    return f"{CLAUSE}GROUP BY {', '.join(dict.fromkeys(keys))}" if keys else ""


def unwritten(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    component = point.component
    writer.problem(f"The {component.role.replace('_', ' ')} {component.label} cannot be written as SQL")
    block = select_over(writer, point, writer.inputs(upstream_of(component)), passes=True)
    project(writer, point, block)
    return block
