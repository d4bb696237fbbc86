"""The parts that every component's SELECT is made of."""

from collections.abc import Sequence

from odigraph.model import Subtype
from odigraph_loaders.sources.mappings import components
from odigraph_loaders.sources.mappings.diagram import ON_TARGET, Attribute, Expression, Point, Role
from odigraph_loaders.sources.mappings.logic.blocks import CLAUSE, Block
from odigraph_loaders.sources.mappings.logic.joins import from_clause
from odigraph_loaders.sources.mappings.logic.writer import Writer, upstream_of


def project(writer: Writer, point: Point, block: Block) -> None:
    """Adds the point's own attributes to the select list."""
    block.shows |= writer.bit(point)
    for attribute in point.attributes:
        sql = value(writer, attribute, attribute.expressions, block.inputs)
        if _is_late(writer, attribute):
            block.constants[point, attribute.name] = sql
        else:
            block.add((point, attribute.name), attribute.name, sql)


def value(writer: Writer, attribute: Attribute, expressions: Sequence[Expression], inputs: Sequence[Block]) -> str:
    if len(expressions) > 1:
        writer.problem(f"{attribute.point.component.label}.{attribute.name} has several expressions")
    return writer.expression(expressions[0], inputs) if expressions else "NULL"


def _is_late(writer: Writer, attribute: Attribute) -> bool:
    if ON_TARGET not in attribute.settings or attribute.point.component.caller:
        return False
    return not any(writer.meanings[each].uses for each in attribute.expressions)


def select_over(writer: Writer, point: Point, inputs: Sequence[Block], *, passes: bool) -> Block:
    component = point.component
    name = component.label if len(component.outputs) < 2 else f"{component.label}_{point.name}"
    if component.role is Role.OUTPUT and component.caller and len(component.caller.outputs) == 1:
        name = component.caller.label
    elif component.role is Role.QUERY:
        name += "_ROWS"
    if not inputs:
        writer.problem(f"No rows reach {component.label}")
    block = writer.passing(name, inputs) if passes else writer.select(name, inputs)
    block.rest = from_clause(inputs, ())[0]
    return block


def conditions_sql(writer: Writer, expressions: Sequence[Expression], inputs: Sequence[Block]) -> list[str]:
    return [writer.expression(each, inputs) for each in expressions]


def group_by(writer: Writer, point: Point, inputs: Sequence[Block]) -> str:
    """A constant is left out, since some databases would read `GROUP BY 1` as a position."""
    terms = [term for term in components.row_terms(point, writer.meanings) if term.subtype is Subtype.GROUP_BY]
    keys = [writer.expression(term.expression, inputs) for term in terms if writer.meanings[term.expression].uses]
    return f"{CLAUSE}GROUP BY {', '.join(dict.fromkeys(keys))}" if keys else ""


def unwritten(writer: Writer, point: Point) -> Block:
    component = point.component
    writer.problem(f"The {component.role.replace('_', ' ')} {component.label} cannot be written as SQL")
    block = select_over(writer, point, writer.inputs(upstream_of(component)), passes=True)
    project(writer, point, block)
    return block
