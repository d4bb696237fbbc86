"""Follows attributes upstream to the columns that they come from, each attribute once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from odigraph.model import Confidence, Subtype
from odigraph_loaders.sources.mappings.components import RoleExpression, distinct_terms, row_terms, value_terms
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramExpression,
    upstream_first,
)
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.trace import ValueOrigin

Origins = dict[ValueOrigin, DiagramExpression | None]
"""Each with its evidence: the expression that gave it its subtype, or else the one that names the column."""

_IDENTITY, _EXACT = Subtype.IDENTITY, Confidence.EXACT


class PointStage(NamedTuple):
    """What happens to rows at one connector point."""

    point: ConnectorPoint
    expressions: list[DiagramExpression]
    shaping: list[RoleExpression]
    distinct: list[RoleExpression]


class DiagramLineage:
    def __init__(self, meanings: Meanings) -> None:
        self.meanings = meanings
        self._terms: dict[ComponentAttribute, list[RoleExpression]] = {}
        self._values: dict[ComponentAttribute, Origins] = {}
        self._stages: dict[ConnectorPoint, PointStage] = {}

    def stages(
        self, points: Sequence[ConnectorPoint], expressions: Iterable[DiagramExpression] = ()
    ) -> list[PointStage]:
        """Returns all that leads to these points and expressions, sources first, back to the nearest datastores."""
        roots = [*points, *self._points_named(expressions)]
        return [self._stage(point) for point in upstream_first(roots, self._upstream)]

    def origins(self, terms: Sequence[RoleExpression]) -> Origins:
        for attribute in upstream_first(self._attributes_named(terms), self._sources, self._values):
            self._values[attribute] = self._value(attribute)
        return self._combine(terms)

    def _upstream(self, point: ConnectorPoint) -> list[ConnectorPoint]:
        component = point.component
        # Rows pass through a reusable mapping by its own components, which may link only some inputs to an output.
        passes = point in component.outputs and component.role is not ComponentRole.DATASTORE and not point.upstream
        return [*(component.inputs if passes else point.upstream), *self._points_named(self._stage(point).expressions)]

    def _stage(self, point: ConnectorPoint) -> PointStage:
        if point not in self._stages:
            component = point.component
            is_output = point in component.outputs
            shaping = row_terms(point, self.meanings) if is_output else []
            attributes = () if component.store else point.attributes
            expressions = [
                *(component.conditions if is_output else ()),
                *(term.expression for term in shaping),
                *(term.expression for attribute in attributes for term in self._terms_of(attribute)),
            ]
            self._stages[point] = PointStage(point, list(dict.fromkeys(expressions)), shaping, distinct_terms(point))
        return self._stages[point]

    def _terms_of(self, attribute: ComponentAttribute) -> list[RoleExpression]:
        if attribute not in self._terms:
            self._terms[attribute] = value_terms(attribute)
        return self._terms[attribute]

    def _points_named(self, expressions: Iterable[DiagramExpression]) -> Iterator[ConnectorPoint]:
        return (use.attribute.point for expression in expressions for use in self.meanings[expression].uses)

    def _attributes_named(self, terms: Sequence[RoleExpression]) -> list[ComponentAttribute]:
        return [use.attribute for term in terms for use in self.meanings[term.expression].uses]

    def _sources(self, attribute: ComponentAttribute) -> list[ComponentAttribute]:
        return [] if attribute.point.component.store else self._attributes_named(self._terms_of(attribute))

    def _value(self, attribute: ComponentAttribute) -> Origins:
        if store := attribute.point.component.store:
            return {
                ValueOrigin(table, attribute.name, _IDENTITY, confidence): None for table, confidence in store.tables
            }
        return self._combine(self._terms_of(attribute))

    def _combine(self, terms: Sequence[RoleExpression]) -> Origins:
        combined: Origins = {}
        for expression, outer, sureness in terms:
            meaning = self.meanings[expression]
            written = expression if expression.text else None
            for origin in sorted(meaning.origins, key=repr):
                combined.setdefault(_then(origin, outer, sureness), written)
            for attribute, inner, confidence in meaning.uses:
                subtype, confidence = inner.then(outer), confidence.combined(sureness)
                # An attribute is missing only in a cycle, which ODI would refuse to run.
                for origin, evidence in self._values.get(attribute, {}).items():
                    later = _then(origin, subtype, confidence)
                    is_news = evidence is None or later.subtype is not origin.subtype
                    combined.setdefault(later, (written or evidence) if is_news else evidence)
        return combined


def _then(origin: ValueOrigin, subtype: Subtype, confidence: Confidence) -> ValueOrigin:
    if subtype is _IDENTITY and confidence is _EXACT:
        return origin
    return ValueOrigin(
        origin.table, origin.column, origin.subtype.then(subtype), origin.confidence.combined(confidence)
    )
