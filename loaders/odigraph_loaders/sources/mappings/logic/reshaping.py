"""The SELECTs of a set, a pivot and a subquery filter."""

from odigraph_loaders.sources.mappings import components
from odigraph_loaders.sources.mappings.diagram import ConnectorPoint
from odigraph_loaders.sources.mappings.logic.blocks import CLAUSE, SelectBlock, aliased
from odigraph_loaders.sources.mappings.logic.joins import from_clause, setting
from odigraph_loaders.sources.mappings.logic.projections import conditions_sql, group_by, select_over, unwritten, value
from odigraph_loaders.sources.mappings.logic.writer import QueryWriter, upstream_of

_COMPARISONS = {
    "EQUAL": "=",
    "NOT EQUAL": "<>",
    "GREATER": ">",
    "GREATER OR EQUAL": ">=",
    "LESS": "<",
    "LESS OR EQUAL": "<=",
    **{operator: operator for operator in ("IN", "NOT IN", "=", "<>", "!=", ">", ">=", "<", "<=")},
}


def set_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    """ODI combines its inputs from first to last, so the ones before an INTERSECT get a SELECT of their own."""
    component = point.component
    inputs = [each for each in component.inputs if each.upstream]
    names = SelectBlock("", shows=writer.bit(point))
    block = names
    for position, input_ in enumerate(inputs):
        blocks, items = writer.inputs(input_.upstream), []
        for attribute in point.attributes:
            own = [each for each in attribute.expressions if each.input in (input_, None)]
            key, sole = (point, attribute.name), own[0].references.get("R0") if own else None
            if position == 0 and sole and (late := writer.constant(sole, blocks)):
                names.constants[key] = late
            if key not in names.constants:
                name = names.columns.setdefault(key, names.columns.get(key) or names.names.new(attribute.name))
                items.append(aliased(value(writer, attribute, own, blocks), name))
        operator, rest = components.set_operator(input_).replace("_", " "), from_clause(blocks, ())[0]
        if position > 1 and operator.startswith("INTERSECT"):
            earlier, block = block, writer.select(component.label, (), names.shows)
            block.items, block.rest = list(names.columns.values()), from_clause([earlier], ())[0]
        if position == 0:
            block = writer.select(component.label, (), names.shows)
            block.items, block.rest = items, rest
        else:
            block.rest += f"{CLAUSE}{operator}{CLAUSE}SELECT{CLAUSE}  {f',{CLAUSE}  '.join(items)}{rest}"
    block.columns, block.constants = names.columns, names.constants
    return block if inputs else unwritten(writer, point)


def pivot_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    """Each pivoted attribute becomes `MIN(CASE WHEN locator = 'Q1' THEN amount END)`."""
    component = point.component
    locators = [each for each in component.conditions if "LOCATOR" in each.name]
    if len(locators) != 1:
        return unwritten(writer, point)
    inputs = writer.inputs(upstream_of(component))
    block, locator = select_over(writer, point, inputs, passes=False), writer.expression(locators[0], inputs)
    block.shows = writer.bit(point)
    function = setting(component, "AGGREGATE").upper().replace("NONE", "") or "MIN"
    for attribute in point.attributes:
        sql = value(writer, attribute, attribute.expressions, inputs)
        if row := components.pivoted_row(attribute):
            sql = f"{function}(CASE WHEN ({locator}) = {row} THEN {sql} END)"
        block.add((point, attribute.name), attribute.name, sql)
    block.rest += group_by(writer, point, inputs)
    return block


def subquery_filter_select(writer: QueryWriter, point: ConnectorPoint) -> SelectBlock:
    component = point.component
    inner = writer.inputs(up for each in component.inputs if components.is_subquery(each) for up in each.upstream)
    outer = writer.inputs(up for each in component.inputs if not components.is_subquery(each) for up in each.upstream)
    block, compared = select_over(writer, point, outer, passes=False), {}
    block.shows = writer.bit(point)
    for attribute in point.attributes:
        others = [each for each in attribute.expressions if components.is_subquery(each.input)]
        sql = value(writer, attribute, [each for each in attribute.expressions if each not in others], outer)
        block.add((point, attribute.name), attribute.name, sql)
        if others:
            compared[sql] = value(writer, attribute, others, inner)
    roles = [setting(component, "INPUT_ROLE"), *(setting(each, "INPUT_ROLE") for each in component.inputs[1:])]
    role = next(filter(None, roles), "EXISTS").upper().replace("_", " ").replace(" THAN", "")
    rest = from_clause(inner, (), conditions_sql(writer, component.conditions, [*outer, *inner]))[0].replace(
        CLAUSE, " "
    )
    if role in ("EXISTS", "NOT EXISTS"):
        test = f"{role} (SELECT 1{rest})"
    elif compared and (operator := _COMPARISONS.get(role)):
        group = setting(component, "GROUP_COMPARISON").upper()
        operator += f" {group}" if group in ("ALL", "ANY", "SOME") and "IN" not in operator else ""
        test = f"({', '.join(compared)}) {operator} (SELECT {', '.join(compared.values())}{rest})"
    else:
        writer.problem(f"What {component.label} compares with {role} is not known")
        test = "1 = 1"
    block.rest += f"{CLAUSE}WHERE {test}"
    return block
