"""The SELECTs that join: of a join, a lookup, a dataset and an interface."""

from collections.abc import Sequence

from odigraph_loaders.sources.mappings import components
from odigraph_loaders.sources.mappings.components import is_on
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramComponent,
)
from odigraph_loaders.sources.mappings.logic.blocks import Key, SelectBlock, clause
from odigraph_loaders.sources.mappings.logic.joins import (
    Join,
    LookupChoice,
    choice_of,
    defaults_of,
    from_clause,
    join_type,
    sides,
)
from odigraph_loaders.sources.mappings.logic.projections import conditions_sql, group_by, project, select_over
from odigraph_loaders.sources.mappings.logic.spelling import with_names_replaced
from odigraph_loaders.sources.mappings.logic.writer import QueryWriter, upstream_of
from odigraph_loaders.sources.mappings.scope import visible


def _joins_of(writer: QueryWriter, component: DiagramComponent, inputs: Sequence[SelectBlock]) -> list[Join]:
    type_, (left, right) = join_type(component), sides(component)
    if type_ == "cross":
        return []
    if type_ == "natural":
        return _natural(writer, component, inputs)
    joins = [Join(writer.expression(each, inputs), writer.named(each, inputs)) for each in component.conditions]
    if type_ == "inner":
        return joins
    named = {block for join in joins for block in join.blocks}
    points = left if type_ == "right" else right
    if component.dataset:  # Its inputs may be other joins of the dataset, which have no block.
        points = [each for each in visible([ConnectorPoint("", component, points)]) if writer.blocks.get(each) in named]
    optional = [block for block in writer.inputs(points) if block in inputs]
    if len(optional) != 1 or not joins or (not component.dataset and len(inputs) != 2):
        writer.problem(f"Which side of {component.label} is optional is not known")
        return joins
    return [join._replace(optional=optional[0], is_full=type_ == "full") for join in joins]


def _natural(writer: QueryWriter, component: DiagramComponent, inputs: Sequence[SelectBlock]) -> list[Join]:
    if "OUTER" in component.settings["JOIN_TYPE"].upper():
        writer.problem(f"{component.label} is a natural outer join")
    first: dict[str, ComponentAttribute] = {}
    joins = []
    for term in components.natural_join(component):
        attribute = term.expression.references["R0"]
        pair = first.setdefault(attribute.name.upper(), attribute), attribute
        if len(blocks := {block for each in pair if (block := writer.owner(each, inputs))}) > 1:
            joins.append(Join(" = ".join(writer.column(each, inputs) for each in pair), blocks))
    return joins


def _joined(writer: QueryWriter, block: SelectBlock, joins: Sequence[Join], filters: Sequence[str] = ()) -> SelectBlock:
    block.rest, is_honoured = from_clause(block.inputs, joins, filters)
    if not is_honoured:
        writer.problem(f"The outer joins of {block.name} cannot be put in one order")
    return block


def join_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    inputs = writer.inputs(output for side in sides(point.component) for output in side)
    return _joined(writer, select_over(writer, point, inputs, passes=True), _joins_of(writer, point.component, inputs))


def _lookup_attributes(component: DiagramComponent) -> dict[str, ComponentAttribute]:
    return {
        a.name: a for each in visible([ConnectorPoint("", component, sides(component)[1])]) for a in each.attributes
    }


def lookup_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    """To take one match, it numbers the driver's rows, ranks the matches of each, and keeps the one of that rank."""
    component, label = point.component, point.component.label
    drivers, tables = (writer.inputs(side) for side in sides(component))
    attributes = _lookup_attributes(component)
    choice, defaults = choice_of(component), defaults_of(component, attributes.keys())
    if not (choice or defaults) or len(drivers) != 1 or len(tables) != 1:
        return join_select(writer, point)
    driver, table = drivers[0], writer.passing(f"{label}_TABLE", tables)
    table.rest = from_clause(tables, ())[0]
    found = f"{table.name}.{table.add(None, 'FOUND', '1')}"
    if choice:
        driver = writer.passing(f"{label}_DRIVER", drivers)
        driver.rest = from_clause(drivers, ())[0]
        row = f"{driver.name}.{driver.add(None, 'DRIVER_ROW', 'ROW_NUMBER() OVER (ORDER BY NULL)')}"
    inputs, is_inner = [driver, table], join_type(component) == "inner"
    joins = [
        Join(each, {*inputs}, None if is_inner else table)
        for each in conditions_sql(writer, component.conditions, inputs)
    ]
    block = _joined(writer, writer.passing(f"{label}_MATCHES" if choice else label, inputs), joins)
    is_found = f"{found} = 1"
    if choice:
        keys = _order_keys(writer, component, choice, inputs)
        window = f"OVER (PARTITION BY {row} ORDER BY {', '.join(keys) or 'NULL'})"
        rank = f"{block.name}.{block.add(None, 'MATCH_RANK', f'ROW_NUMBER() {window}')}"
        count = f"{block.name}.{block.add(None, 'MATCHES', f'COUNT({found}) OVER (PARTITION BY {row})')}"
        is_found, kept = f"{count} >= {choice.position}", f"{rank} = {choice.position}"
        if choice.position > 1 and not is_inner:
            kept += f" OR ({rank} = 1 AND {count} < {choice.position})"
        block = writer.passing(label, [block])
        block.rest = from_clause(block.inputs, (), [kept])[0]

    def passed(key: Key, sql: str) -> str:
        default = defaults.get(key[1], "NULL" if choice and choice.position > 1 else None)
        if default is None or not table.shows & writer.bit(key[0]):
            return sql
        return f"CASE WHEN {is_found} THEN {sql} ELSE {with_names_replaced(default, lambda _: None)} END"

    block.passed = passed
    return block


def _order_keys(
    writer: QueryWriter, lookup: DiagramComponent, choice: LookupChoice, inputs: Sequence[SelectBlock]
) -> list[str]:
    """The last row by `A, B DESC` is the first by `A DESC, B`."""
    attributes, keys = _lookup_attributes(lookup), []
    for name, *rest in filter(None, map(str.split, choice.order.split(","))):
        if attribute := attributes.get(name.rpartition(".")[2]):
            is_descending = ("DESC" in map(str.upper, rest)) != choice.is_reversed
            keys.append(writer.column(attribute, inputs) + " DESC" * is_descending)
        else:
            writer.problem(f"{lookup.label} orders its matches by {name}, which is not one of its attributes")
    return keys


def dataset_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    members = list(dict.fromkeys(output.component for output in upstream_of(point.component)))
    tables = (each for each in members if each.role in (ComponentRole.DATASTORE, ComponentRole.REUSABLE))
    inputs = writer.inputs(output for each in tables for output in each.outputs)
    joins, filters = [], []
    for member in members:
        if member.role in (ComponentRole.JOIN, ComponentRole.LOOKUP):
            joins += _joins_of(writer, member, inputs)
            if choice_of(member) or defaults_of(member, _lookup_attributes(member).keys()):
                writer.problem(f"{member.label}, inside a dataset, takes one match or has default values")
        elif member.role is ComponentRole.FILTER:
            filters += conditions_sql(writer, member.conditions, inputs)
        elif member.role not in (ComponentRole.DATASTORE, ComponentRole.REUSABLE):
            writer.problem(f"{member.label} is a {member.role} inside a dataset")
    return _joined(writer, select_over(writer, point, inputs, passes=True), joins, filters)


def interface_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    component = point.component
    inputs = writer.inputs(upstream_of(component))
    if join_type(component) == "natural":
        writer.problem(f"{component.label} has a natural join")
    joins, filters, having = [], list[str](), list[str]()
    for condition in component.conditions:
        sql, outer = writer.expression(condition, inputs), condition.outer_join
        if condition.name == "JOIN":
            optional = writer.blocks.get(outer.optional) if outer else None
            joins.append(Join(sql, writer.named(condition, inputs), optional, bool(outer and outer.type == "full")))
        else:
            (having if writer.meanings[condition].aggregates else filters).append(sql)
    block = _joined(writer, select_over(writer, point, inputs, passes=False), joins, filters)
    block.rest += group_by(writer, point, inputs) + clause("HAVING", having)
    block.is_distinct = is_on(component.settings.get("DISTINCT_ROWS"))
    project(writer, point, block)
    return block
