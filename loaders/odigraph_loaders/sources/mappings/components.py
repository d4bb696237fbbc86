"""What each type of component does: which expressions give an attribute its value, and which shape the rows.

No public export has set, split, sort, pivot, unpivot, subquery filter, table function, flatten or jagged components,
so their properties are recognised by a word in the name or by their value.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Subtype
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
    link_to,
)
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.sources.mappings.scope import visible
from odigraph_loaders.trace import Gap

_ROLES = {role.replace("_", "").upper(): role for role in ComponentRole if role is not ComponentRole.QUERY} | {
    "FILE": ComponentRole.DATASTORE,
    "SPLITTER": ComponentRole.SPLIT,
    "SORTER": ComponentRole.SORT,
    "SUBQUERY": ComponentRole.SUBQUERY_FILTER,
    "SETOPERATION": ComponentRole.SET,
    "INPUT": ComponentRole.INPUT,
    "OUTPUT": ComponentRole.OUTPUT,
}
_CONDITION_SUBTYPES = {
    ComponentRole.JOIN: Subtype.JOIN,
    ComponentRole.LOOKUP: Subtype.JOIN,
    ComponentRole.SORT: Subtype.SORT,
}
_GENERATORS = frozenset(
    {ComponentRole.UNPIVOT, ComponentRole.TABLE_FUNCTION, ComponentRole.FLATTEN, ComponentRole.JAGGED}
)
"""Their expression properties feed attributes that have no expression of their own."""
_SUBTRACTING = ("MINUS", "EXCEPT")
_NARROWING = (*_SUBTRACTING, "INTERSECT")


class RoleExpression(NamedTuple):
    """An expression, and what the component does with its value."""

    expression: DiagramExpression
    subtype: Subtype = Subtype.IDENTITY
    confidence: Confidence = Confidence.EXACT


@lru_cache(maxsize=256)
def role_of(type_name: str) -> ComponentRole:
    return _ROLES.get(re.sub("[^A-Z]", "", type_name.upper()).removesuffix("COMPONENT"), ComponentRole.UNKNOWN)


def journal_sources(components: Iterable[DiagramComponent]) -> tuple[str, ...]:
    """The names of the tables that are read with "journalized data only".

    No public 12c export has it on, so any such property of a datastore counts.
    """
    stores = (
        each.store
        for each in components
        if each.store and any("JOURNALIZ" in name and is_on(value) for name, value in each.settings.items())
    )
    return tuple(sorted({table.name for store in stores for table, _ in store.tables}))


def is_on(value: str | None) -> bool:
    return (value or "").strip().upper() in ("TRUE", "1", "Y", "YES")


def is_off(value: str | None) -> bool:
    return (value or "").strip().upper() in ("FALSE", "0", "N", "NO")


def value_terms(attribute: ComponentAttribute) -> list[RoleExpression]:
    component, expressions = attribute.point.component, attribute.expressions
    role = component.role
    if not expressions:
        return _generated(attribute) if attribute.point in component.outputs else []
    if role is ComponentRole.SET:
        return [RoleExpression(each) for each in expressions if not set_operator(each.input).startswith(_SUBTRACTING)]
    if role is ComponentRole.SUBQUERY_FILTER:
        return [RoleExpression(each) for each in expressions if not is_subquery(each.input)]
    if role is ComponentRole.PIVOT and pivoted_row(attribute):
        locators = [RoleExpression(locator, Subtype.CONDITIONAL) for locator in _named(component.conditions, "LOCATOR")]
        return [*(RoleExpression(each, Subtype.AGGREGATION) for each in expressions), *locators]
    return [RoleExpression(each) for each in expressions]


def row_terms(output: ConnectorPoint, meanings: Meanings) -> list[RoleExpression]:
    """What decides which rows leave by this output, and their order."""
    component = output.component
    role = component.role
    if role is ComponentRole.DATASTORE:
        # ODI offers a model's filter to each new design, but the user may have taken it out since.
        return [RoleExpression(each, Subtype.FILTER, Confidence.INFERRED) for each in component.conditions]
    if role in _GENERATORS:
        return []
    if role is ComponentRole.PIVOT:
        grouped = (attribute for attribute in output.attributes if not pivoted_row(attribute))
        return _terms(grouped, Subtype.GROUP_BY)
    points = component.outputs if is_on(_setting(output.settings, "REMAINDER")) else [output]
    conditions = [*component.conditions, *(each for p in (*component.inputs, *points) for each in p.conditions)]
    terms = [RoleExpression(condition, _condition_subtype(condition)) for condition in conditions]
    if role in (ComponentRole.AGGREGATE, ComponentRole.QUERY):
        terms += _grouping(output, meanings)
    elif role is ComponentRole.SET:
        expressions = (each for attribute in output.attributes for each in attribute.expressions)
        terms += [
            RoleExpression(each, Subtype.FILTER)
            for each in expressions
            if set_operator(each.input).startswith(_NARROWING)
        ]
    elif role is ComponentRole.SUBQUERY_FILTER:
        compared = (a for a in output.attributes if any(is_subquery(each.input) for each in a.expressions))
        terms += _terms(compared, Subtype.FILTER)
    elif role is ComponentRole.JOIN and "NATURAL" in component.settings.get("JOIN_TYPE", "").upper():
        terms += natural_join(component)
    return terms


def distinct_terms(output: ConnectorPoint) -> list[RoleExpression]:
    """Removing duplicates makes the rows depend on every attribute, also on those that no target takes."""
    component = output.component
    if component.role is ComponentRole.SET:
        is_distinct = any(not set_operator(input_).endswith("ALL") for input_ in component.inputs[1:])
    else:
        is_distinct = component.role is ComponentRole.DISTINCT or is_on(component.settings.get("DISTINCT_ROWS"))
    return _terms(output.attributes, Subtype.GROUP_BY) if is_distinct else []


def component_gaps(component: DiagramComponent, meanings: Meanings) -> list[Gap]:
    """What the rules above cannot tell about a component."""
    role, label = component.role, component.label
    if role is ComponentRole.TABLE_FUNCTION:
        calls = _named(component.conditions, "FUNCTION")
        if not any((trace := meanings[call].trace) and trace.calls for call in calls):
            name = calls[0].text if calls else label
            return [Gap(Reason.UNKNOWN_ROUTINE, f"What table function {name} reads and returns is unknown")]
    if role is ComponentRole.PIVOT and not any(map(pivoted_row, component.attributes())):
        return [Gap(Reason.UNKNOWN_COMPONENT, f"Pivot {label} does not say which attributes it pivots")]
    if role in (ComponentRole.UNPIVOT, ComponentRole.FLATTEN, ComponentRole.JAGGED):
        bare = [a.name for point in component.outputs for a in point.attributes if _is_generated(a)]
        if bare and (not _feeders(component) or (role is ComponentRole.UNPIVOT and len(bare) > 1)):
            return [Gap(Reason.UNKNOWN_COMPONENT, f"{label} does not say what fills each of {', '.join(bare)}")]
    return []


def _terms(attributes: Iterable[ComponentAttribute], subtype: Subtype) -> list[RoleExpression]:
    return [RoleExpression(expression, subtype) for attribute in attributes for expression in attribute.expressions]


def _named(conditions: Iterable[DiagramExpression], word: str) -> list[DiagramExpression]:
    return [condition for condition in conditions if word in condition.name]


def _setting(settings: Mapping[str, str], word: str) -> str:
    return next((value for name, value in settings.items() if word in name), "")


def _condition_subtype(condition: DiagramExpression) -> Subtype:
    if "GROUP" in condition.name:
        return Subtype.GROUP_BY
    if "ORDER" in condition.name:
        return Subtype.SORT
    if "JOIN" in condition.name:
        return Subtype.JOIN
    return _CONDITION_SUBTYPES.get(condition.component.role, Subtype.FILTER)


def _grouping(output: ConnectorPoint, meanings: Meanings) -> list[RoleExpression]:
    """ODI groups by every attribute without an aggregate function, unless the user says otherwise."""
    component = output.component
    if _named(component.conditions, "GROUP"):
        return []
    summed = {a for a in output.attributes if any(meanings[each].aggregates for each in a.expressions)}
    if component.role is ComponentRole.QUERY and not (
        summed or any(meanings[c].aggregates for c in component.conditions)
    ):
        return []
    choices = ((attribute, attribute.settings.get("GRP_FUNC")) for attribute in output.attributes)
    return _terms(
        (a for a, choice in choices if is_on(choice) or not (is_off(choice) or a in summed)), Subtype.GROUP_BY
    )


def natural_join(join: DiagramComponent) -> list[RoleExpression]:
    sides = [[a for point in visible([input_]) for a in point.attributes] for input_ in join.inputs]
    names = [{attribute.name.upper() for attribute in side} for side in sides]
    shared = (a for side in sides for a in side if sum(a.name.upper() in each for each in names) > 1)
    return [RoleExpression(link_to(attribute, join), Subtype.JOIN) for attribute in shared]


def set_operator(input_: ConnectorPoint | None) -> str:
    """The first input has nothing to be combined with, whatever operator it carries."""
    if input_ is None or input_ is input_.component.inputs[0]:
        return ""
    values = (value.strip().upper() for owner in (input_, input_.component) for value in owner.settings.values())
    return next((value for value in values if value.startswith(("UNION", *_NARROWING))), "UNION")


def is_subquery(input_: ConnectorPoint | None) -> bool:
    if input_ is None:
        return False
    inputs = input_.component.inputs
    return input_ is not next((point for point in inputs if "DRIVER" in point.name.upper()), inputs[0])


def pivoted_row(attribute: ComponentAttribute) -> str:
    """The value of a pivot's row locator that fills the attribute. Empty for one that the pivot groups by."""
    return _setting(attribute.settings, "MATCHING") if attribute.settings else ""


def _is_generated(attribute: ComponentAttribute) -> bool:
    """An unpivot's row locator is not: it takes constants."""
    component = attribute.point.component
    locators = [_setting(component.settings, "LOCATOR"), *(e.text for e in _named(component.conditions, "LOCATOR"))]
    is_locator = any(locator.rpartition(".")[2].strip().upper() == attribute.name.upper() for locator in locators)
    return not (attribute.expressions or is_locator or is_on(_setting(attribute.settings, "LOCATOR")))


def _feeders(component: DiagramComponent) -> list[DiagramExpression]:
    parameters = [each for point in component.inputs for a in point.attributes for each in a.expressions]
    conditions = [*component.conditions, *(e for p in (*component.inputs, *component.outputs) for e in p.conditions)]
    return [*parameters, *(condition for condition in conditions if "LOCATOR" not in condition.name)]


def _generated(attribute: ComponentAttribute) -> list[RoleExpression]:
    """An output attribute that has no expression."""
    component = attribute.point.component
    role = component.role
    if not (role in _GENERATORS or role is ComponentRole.UNKNOWN) or not _is_generated(attribute):
        return []
    if role is not ComponentRole.UNKNOWN and (feeders := _feeders(component)):
        subtype = Subtype.IDENTITY if role is ComponentRole.UNPIVOT else Subtype.TRANSFORMATION
        return [RoleExpression(feeder, subtype, Confidence.INFERRED) for feeder in feeders]
    namesakes = filter(None, (point.find(attribute.name) for point in visible(component.inputs)))
    return [RoleExpression(link_to(each, component), Subtype.TRANSFORMATION, Confidence.INFERRED) for each in namesakes]
