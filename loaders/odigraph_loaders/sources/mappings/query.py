"""All that lies upstream of one target, as the one query that ODI would generate for it."""

from collections.abc import Callable, Mapping, Sequence

from odigraph.model import Confidence, Naming, Operation, Subtype
from odigraph_loaders.sources.mappings.components import RoleExpression, component_gaps
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
    upstream_first,
)
from odigraph_loaders.sources.mappings.lineage import DiagramLineage
from odigraph_loaders.sources.mappings.stores import ResolvedDatastore
from odigraph_loaders.trace import Access, Table, Trace, TracedFlow, ValueOrigin

_SHAPES_ROWS = frozenset({Subtype.FILTER, Subtype.JOIN, Subtype.GROUP_BY, Subtype.SORT})


def accesses(
    store: ResolvedDatastore, operation: Operation, line: int | None = None, columns: Mapping[str, Sequence[int]] = {}
) -> list[Access]:
    """`columns` come with the lines that name them."""
    named, mentions = frozenset(columns), tuple((name, at - (line or 0)) for name, own in columns.items() for at in own)
    return [
        Access(
            table,
            operation,
            line,
            named,
            naming=Naming.MODEL,
            through=store.model,
            confidence=confidence,
            mentions=mentions,
        )
        for table, confidence in store.tables
    ]


class TargetQuery:
    """`points` and `expressions` are the target's own."""

    def __init__(
        self, lineage: DiagramLineage, points: Sequence[ConnectorPoint], expressions: Sequence[DiagramExpression] = ()
    ) -> None:
        self._lineage = lineage
        self.stages = stages = lineage.stages(points, expressions)
        self._shaping = [term for stage in stages for term in stage.shaping]
        self._distinct = [term for stage in stages for term in stage.distinct]
        own = dict.fromkeys(stage.point.component for stage in stages)
        self.components = list(upstream_first(own, lambda component: filter(None, [component.caller])))
        self._sources = {stage.point.component: dict[str, list[int]]() for stage in stages if _is_source(stage.point)}
        every = dict.fromkeys([*(each for stage in stages for each in stage.expressions), *expressions])
        self.lines = {each: line for line, each in enumerate((each for each in every if each.text), 1)}
        self._first_lines: dict[DiagramComponent, int] = {}
        self._subqueries: list[tuple[DiagramComponent, Access]] = []
        self.trace = Trace()
        """Its gaps, calls and uses, and the flows of any stored code that it calls."""
        for expression in every:
            self._note_expression(expression)
        for component in self.components:
            self._note_component(component)

    @property
    def code(self) -> str:
        return "\n".join(f"{each.component.label}.{each.name} = {' '.join(each.text.split())}" for each in self.lines)

    def lines_of(self, attribute: ComponentAttribute) -> list[int]:
        """Returns the lines of a target's attribute. In an interface they are those of its datasets' attributes."""
        lines, expressions = [], list(attribute.expressions)
        for each in expressions:
            if each in self.lines:
                lines.append(self.lines[each])
            elif linked := each.references.get("R0"):
                expressions += linked.expressions
        return lines

    def _note_component(self, component: DiagramComponent) -> None:
        self.trace.gaps += [*component.gaps, *component_gaps(component, self._lineage.meanings)]
        if component.store:
            self.trace.gaps += component.store.gaps
            self.trace.uses |= component.store.uses
        if component.reuses:
            self.trace.uses.add(component.reuses)

    def reads(self, wanted: Callable[[DiagramComponent], bool] = bool) -> list[Access]:
        """Returns the reads of the datastores, and of the subqueries in the components, that `wanted` picks."""
        stored = (
            read
            for source, columns in self._sources.items()
            if source.store and wanted(source)
            for read in accesses(source.store, Operation.SELECT, self._first_lines.get(source), columns)
        )
        return [*stored, *(access for owner, access in self._subqueries if wanted(owner))]

    def flows(
        self, target: Table, columns: dict[str, list[RoleExpression]], keys: Sequence[RoleExpression] = ()
    ) -> list[TracedFlow]:
        """`columns` has what fills each of the target's columns, and `keys` what picks the rows to update."""
        flows = [flow for column, terms in columns.items() for flow in self._flows(target, column, terms)]
        for term in (*self._shaping, *keys):
            flows += self._flows(target, None, [term], term.expression)
        if self._distinct:
            flowing = {flow.origin[:2] for flow in flows}
            flows += [flow for flow in self._flows(target, None, self._distinct) if flow.origin[:2] not in flowing]
        exact = {(flow.origin[:3], flow.column) for flow in flows if flow.origin.confidence is Confidence.EXACT}
        flows = [f for f in flows if f.origin.confidence is Confidence.EXACT or (f.origin[:3], f.column) not in exact]
        # A source of which no column is used, as in a cross join or a COUNT(*), still decides the rows.
        feeding = {flow.origin.table for flow in flows}
        idle = [each for source in self._sources if source.store for each in source.store.tables]
        return flows + [
            TracedFlow(ValueOrigin(table, None, Subtype.JOIN, confidence), target, None)
            for table, confidence in idle
            if table not in feeding
        ]

    def _flows(
        self, target: Table, column: str | None, terms: list[RoleExpression], condition: DiagramExpression | None = None
    ) -> list[TracedFlow]:
        flows = []
        for origin, evidence in self._lineage.origins(terms).items():
            shown = condition if condition in self.lines else evidence
            line, text = (self.lines.get(shown), shown.text.strip()) if shown else (None, None)
            flows.append(TracedFlow(origin, target, None if origin.subtype in _SHAPES_ROWS else column, line, text))
        return flows

    def _note_expression(self, expression: DiagramExpression) -> None:
        meaning, line = self._lineage.meanings[expression], self.lines.get(expression)
        for attribute, _, _ in meaning.uses:
            source = attribute.point.component
            if source in self._sources:
                lines = self._sources[source].setdefault(attribute.name, [])
                if line:
                    lines.append(line)
                    self._first_lines.setdefault(source, line)
        if meaning.trace is None and not meaning.gaps:
            return
        inner = meaning.trace or Trace()
        self.trace.uses |= {*inner.uses, *expression.uses}
        self.trace.gaps += [gap._replace(line=line) for gap in (*inner.gaps, *meaning.gaps)]
        self.trace.calls += [call._replace(line=line, after_accesses=0) for call in inner.calls]
        self.trace.flows += [flow._replace(line=line) for flow in inner.flows]
        self._subqueries += [(expression.component, access._replace(line=line)) for access in inner.accesses]


def _is_source(point: ConnectorPoint) -> bool:
    return point.component.store is not None and point in point.component.outputs
