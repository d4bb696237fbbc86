"""The result of a query, as the target command or a script takes values from it."""

import re
from dataclasses import dataclass

from odigraph.gap_reasons import Reason
from odigraph.logic.form import Load
from odigraph.model import Confidence, Subtype
from odigraph_loaders.trace import OutputColumn, Trace, TracedFlow, ValueOrigin
from odigraph_loaders.tracing.placeholders import Placeholder, Placeholders
from odigraph_loaders.tracing.task import PossibleValue
from odigraph_loaders.tracing.variables.constants import constant_rows
from odigraph_loaders.tracing.variables.syntax import SQL

_BOUNDARY = re.compile(r"[(),]|\b(?:select(?:\s+(?:distinct|all))?|from)\b", re.IGNORECASE)
_BIND = re.compile(r"[:#](\w+)")
_LONGEST_EVIDENCE = 500


@dataclass(frozen=True, slots=True)
class QueryResult:
    """The columns of a query, with their origins, and its rows where it spells them out."""

    query: str
    outputs: tuple[OutputColumn, ...]
    shaping: frozenset[ValueOrigin]
    complete: bool
    """The query was traced without a gap, so it has no other columns."""
    constants: tuple[tuple[str, ...], ...] = ()
    logic: Load | None = None

    @classmethod
    def unknown(cls) -> "QueryResult":
        return cls("", (), frozenset(), complete=False)

    @classmethod
    def of(cls, query: str, trace: Trace, placeholders: Placeholders) -> "QueryResult":
        constants = () if trace.accesses or not trace.outputs else tuple(map(tuple, constant_rows(query)))
        return cls(
            placeholders.labelled(query), tuple(trace.outputs), trace.shaping, not trace.gaps, constants, trace.result
        )

    @property
    def origins(self) -> frozenset[ValueOrigin]:
        return frozenset(origin for output in self.outputs for origin in output.origins) | self._stars()

    def positions(self) -> dict[str, int]:
        """Returns the columns' positions by name, in upper case. Of two columns with one name, JDBC finds the first."""
        return {output.name.upper(): index for index, output in reversed(list(enumerate(self.outputs))) if output.name}

    def column(self, position: int, label: str, reason: Reason) -> Placeholder:
        values = tuple(PossibleValue(row[position]) for row in self.constants if position < len(row))
        question = self.query if values else None
        return Placeholder(label, reason, origins=self.outputs[position].origins, values=values, question=question)

    def unlisted(self, name: str | None, label: str, reason: Reason) -> Placeholder | None:
        """Returns a column that only a star over an undescribed table can supply."""
        stars = self._stars()
        if name and len(stars) == 1:
            stars = frozenset(ValueOrigin(star.table, name, Subtype.IDENTITY, Confidence.INFERRED) for star in stars)
        return Placeholder(label, reason, origins=stars) if stars or not self.complete else None

    def explained(self, flows: list[TracedFlow]) -> list[TracedFlow]:
        """The evidence has the expression by which the source computes a column: alone, if the target only binds it."""
        computed = [flow for flow in flows if flow.column and flow.origin.subtype is not Subtype.IDENTITY]
        items = _select_list(self.query) if computed else []
        if len(items) != len(self.outputs):
            return flows
        positions = self.positions()

        def explain(flow: TracedFlow) -> TracedFlow:
            for bind in _BIND.finditer(flow.expression or ""):
                position = positions.get(bind[1].upper())
                origins = () if position is None else self.outputs[position].origins
                if position is not None and any(_computes(origin, flow) for origin in origins):
                    item = items[position]
                    alone = bind[0] == flow.expression
                    return flow._replace(expression=item if alone else f"{flow.expression}, with {bind[0]} from {item}")
            return flow

        return list(map(explain, flows))

    def _stars(self) -> frozenset[ValueOrigin]:
        return frozenset(origin for origin in self.shaping if origin.column is None)


def _computes(origin: ValueOrigin, flow: TracedFlow) -> bool:
    return origin[:2] == flow.origin[:2] and origin.subtype is not Subtype.IDENTITY


def _select_list(query: str) -> list[str]:
    """Returns the items of the outermost select list, as they are written."""
    items: list[str] = []
    depth, start = 0, None
    for boundary in _BOUNDARY.finditer(SQL.code_only(query)):
        word = boundary[0].lower()
        depth += (word == "(") - (word == ")")
        if depth == 0 and word.startswith("select"):
            start = boundary.end()
        elif depth == 0 and start is not None and word in (",", "from"):
            items.append(" ".join(query[start : boundary.start()].split())[:_LONGEST_EVIDENCE])
            start = boundary.end()
            if word == "from":
                break
    return items
