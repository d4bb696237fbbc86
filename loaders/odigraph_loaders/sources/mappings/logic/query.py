"""Writes all that leads to a target as one SELECT, with a common table expression for each component."""

from collections.abc import Iterable, Sequence

from odigraph.logic.form import Query
from odigraph_loaders.sources.mappings.components import component_gaps
from odigraph_loaders.sources.mappings.diagram import ComponentAttribute, ComponentRole, DiagramComponent
from odigraph_loaders.sources.mappings.lineage import PointStage
from odigraph_loaders.sources.mappings.logic.blocks import CLAUSE, SelectBlock, aliased
from odigraph_loaders.sources.mappings.logic.joins import from_clause
from odigraph_loaders.sources.mappings.logic.projections import value
from odigraph_loaders.sources.mappings.logic.selects import add_block
from odigraph_loaders.sources.mappings.logic.spelling import spelled
from odigraph_loaders.sources.mappings.logic.writer import QueryWriter, upstream_of
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.sql.dialects import dialect_of


def query_of(
    target: DiagramComponent,
    columns: Sequence[ComponentAttribute],
    stages: Sequence[PointStage],
    meanings: Meanings,
    table_names: Iterable[str],
    problems: Iterable[str],
) -> Query:
    """`stages` lead to the target, sources first. `table_names` are of all tables that the step uses."""
    places = (each.place for each in (target, *(stage.point.component for stage in reversed(stages))))
    dialect = dialect_of(next((place.technology for place in places if not place.rules.is_file), None))
    writer = QueryWriter(meanings, dialect, table_names)
    for problem in problems:
        writer.problem(problem)
    for stage in stages:
        component = stage.point.component
        if component is not target:
            writer.gaps([*component.gaps, *component_gaps(component, meanings)])
            add_block(writer, stage.point)
    outputs = upstream_of(target)
    inputs = writer.inputs(outputs)
    final = SelectBlock("", inputs=inputs, rest=from_clause(inputs, ())[0])
    for attribute in columns:
        name = spelled(attribute.name, dialect, target.place.rules.case == "ignored")
        final.items.append(aliased(value(writer, attribute, attribute.expressions, inputs), name))
        if any(meanings[each].aggregates for each in attribute.expressions):
            writer.problem(f"{target.label}.{attribute.name} aggregates outside an aggregate component")
    for sort in (output.component for output in outputs if output.component.role is ComponentRole.SORT):
        if target.place.rules.is_file and (keys := [writer.expression(each, inputs) for each in sort.conditions]):
            final.rest += f"{CLAUSE}ORDER BY {', '.join(keys)}"
    tables = ",\n".join(f"{block.name} AS (\n{block.select('  ')}\n)" for block in writer.selects)
    return Query(
        f"WITH {tables}\n{final.select()}" if tables else final.select(),
        dialect,
        tuple(writer.tables.items()),
        tuple(sorted(writer.uses)),
        tuple(writer.problems),
        tuple(sorted(writer.dialects - {dialect})),
    )
