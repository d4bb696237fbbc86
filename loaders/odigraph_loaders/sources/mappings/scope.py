"""Which attributes an expression can see, and which of them a typed name means."""

from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
    upstream_first,
)
from odigraph_loaders.trace import Gap

_SELECTORS = frozenset(
    {
        ComponentRole.DATASET,
        ComponentRole.FILTER,
        ComponentRole.JOIN,
        ComponentRole.LOOKUP,
        ComponentRole.EXPRESSION,
        ComponentRole.SPLIT,
        ComponentRole.SORT,
        ComponentRole.FLATTEN,
        ComponentRole.UNKNOWN,
    }
)
"""These let the attributes upstream of them show through. All others hide them."""


def visible(inputs: Sequence[ConnectorPoint]) -> list[ConnectorPoint]:
    """Returns the outputs whose attributes reach these inputs."""
    starts = [output for point in inputs for output in point.upstream]
    return list(upstream_first(starts, _showing_through))


def _showing_through(output: ConnectorPoint) -> list[ConnectorPoint]:
    if output.component.role not in _SELECTORS:
        return []
    return [upstream for point in output.component.inputs for upstream in point.upstream]


def scope_of(expression: DiagramExpression) -> list[ConnectorPoint]:
    component = expression.component
    if component.store and expression in component.conditions:
        return component.outputs
    if component.dataset:
        return visible(component.dataset.inputs)
    return visible([expression.input] if expression.input else component.inputs)


def resolve(
    parts: Sequence[str], owner: DiagramComponent, scope: Sequence[ConnectorPoint]
) -> tuple[ComponentAttribute, Confidence] | Gap:
    """An interface has nothing but ALIAS.COLUMN. In a mapping, a name that ODI left unresolved is only a match."""
    if found := _qualified(parts, scope):
        return found[0], found[1] if owner.role is ComponentRole.QUERY else Confidence.INFERRED
    if len(parts) > 1 and (found := _qualified(parts, owner.outputs)):
        return found[0], Confidence.INFERRED
    matches = [attribute for point in scope if (attribute := point.find(parts[-1]))]
    if not matches and not owner.store and owner.role is not ComponentRole.QUERY:
        matches = [own for point in owner.outputs if (own := point.find(parts[-1])) and not own.expressions]
    undescribed = [point for point in scope if _is_undescribed(point)] if len(parts) == 1 else []
    if not matches and len(undescribed) == 1:
        matches = [_learn(undescribed[0], parts[-1])]
    if len(matches) == 1:
        return matches[0], Confidence.INFERRED
    name = ".".join(parts)
    if candidates := [match.point for match in matches] or undescribed:
        where = " or ".join(sorted(point.component.name for point in candidates))
        return Gap(Reason.AMBIGUOUS_COLUMN, f"{name} in {owner.label} could come from {where}")
    return Gap(Reason.UNRESOLVED_COLUMN, f"{name} in {owner.label} is not an attribute of anything upstream")


def _qualified(parts: Sequence[str], scope: Sequence[ConnectorPoint]) -> tuple[ComponentAttribute, Confidence] | None:
    """A schema may precede the component, a connector point may follow it, and a field may follow the attribute."""
    for position, qualifier in enumerate(part.upper() for part in parts[:-1]):
        rest = parts[position + 1 :]
        points = [point for point in scope if point.component.name.upper() == qualifier]
        if len(rest) > 1 and (named := [point for point in points if point.name.upper() == rest[0].upper()]):
            points, rest = named, rest[1:]
        for point in points:
            if attribute := point.find(rest[0]):
                return attribute, Confidence.EXACT
            if point.component.store:
                # ODI hands the text to the database, which may have a column that the model lacks.
                return _learn(point, rest[0]), Confidence.EXACT if _is_undescribed(point) else Confidence.INFERRED
    return None


def _is_undescribed(point: ConnectorPoint) -> bool:
    return point.component.store is not None and not point.attributes


def _learn(point: ConnectorPoint, name: str) -> ComponentAttribute:
    """The point does not keep it, so that no answer depends on the order in which expressions are read."""
    return ComponentAttribute(point.component.place.rules.fold(name), point)
