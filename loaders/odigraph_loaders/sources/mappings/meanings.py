"""What each expression depends on: ODI's resolved references, typed names, subqueries and variables."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Subtype
from odigraph.sql_spelling import code_only
from odigraph_loaders.sources.mappings.diagram import (
    RESOLVED,
    SOLE_REFERENCE,
    ComponentAttribute,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
)
from odigraph_loaders.sources.mappings.parsing import ExpressionName, MappingExpressionParser, ParsedExpression
from odigraph_loaders.sources.mappings.scope import resolve, scope_of
from odigraph_loaders.trace import Gap, Trace, ValueOrigin

_JOURNAL_COLUMNS = frozenset({"JRN_SUBSCRIBER", "JRN_DATE", "JRN_FLAG"})
_QUALIFIED_NAME = re.compile(r'(?<![\w$#:.])([\w$]+)\."?([\w$#]+)')
"""Finds `ORD` and `AMOUNT` in `ORD.AMOUNT` and in `ORD."AMOUNT"`."""
_NOT_READ = frozenset({Reason.UNPARSABLE, Reason.UNSUPPORTED, Reason.TOO_LARGE, Reason.UNRESOLVED_TEMPLATE})


class AttributeUse(NamedTuple):
    attribute: ComponentAttribute
    subtype: Subtype = Subtype.IDENTITY
    confidence: Confidence = Confidence.EXACT


class Meaning(NamedTuple):
    uses: tuple[AttributeUse, ...]
    origins: frozenset[ValueOrigin] = frozenset()
    aggregates: bool = False
    trace: Trace | None = None
    gaps: tuple[Gap, ...] = ()
    sql: str = ""
    varies: bool = False
    names: Mapping[tuple[str, ...], ComponentAttribute] = {}
    """What each dotted name in `sql` stands for. The names are in upper case."""


class Meanings(dict[DiagramExpression, Meaning]):
    """Works out the meaning of each of one job's expressions when it is first asked for."""

    def __init__(self, parser: MappingExpressionParser, project: str | None) -> None:
        super().__init__()
        self._parser = parser
        self._project = project
        self._scopes: dict[tuple[DiagramComponent, ConnectorPoint | None, bool], list[ConnectorPoint]] = {}

    def __missing__(self, expression: DiagramExpression) -> Meaning:
        if expression.template == SOLE_REFERENCE:
            meaning = Meaning((AttributeUse(expression.references["R0"]),))
        else:
            meaning = self._bind(expression, self._parser.parse(expression.template, expression.place, self._project))
        self[expression] = meaning
        return meaning

    def _bind(self, expression: DiagramExpression, parsed: ParsedExpression) -> Meaning:
        uses, gaps, names = [], list(expression.gaps), {}
        for name in parsed.names:
            found = self._find(expression, name)
            if isinstance(found, AttributeUse):
                uses.append(found)
                names[tuple(map(str.upper, name.parts))] = found.attribute
            elif found:
                gaps.append(found)
        if parsed.trace and any(gap.reason in _NOT_READ for gap in parsed.trace.gaps):
            known = {use.attribute for use in uses}
            uses += [use for use in self._salvage(expression) if use.attribute not in known]
        return Meaning(
            tuple(uses), parsed.origins, parsed.aggregates, parsed.trace, tuple(gaps), parsed.sql, parsed.varies, names
        )

    def _salvage(self, expression: DiagramExpression) -> list[AttributeUse]:
        """Text that does not parse still shows which attributes it names, though not what it does with them."""
        names = _QUALIFIED_NAME.findall(code_only(expression.template))
        found = (
            self._find(expression, ExpressionName(parts, Subtype.TRANSFORMATION, Confidence.INFERRED))
            for parts in names
        )
        return [use for use in found if isinstance(use, AttributeUse)]

    def _find(self, expression: DiagramExpression, name: ExpressionName) -> AttributeUse | Gap | None:
        parts, subtype, confidence = name
        if len(parts) > 1 and parts[0].upper() == RESOLVED and parts[1].upper() in expression.references:
            # Any further parts are fields within the attribute.
            subtype = subtype.then(Subtype.TRANSFORMATION) if len(parts) > 2 else subtype
            return AttributeUse(expression.references[parts[1].upper()], subtype, confidence)
        if parts[-1].upper() in _JOURNAL_COLUMNS:
            return None
        key = (expression.component, expression.input, expression in expression.component.conditions)
        if key not in self._scopes:
            self._scopes[key] = scope_of(expression)
        found = resolve(parts, expression.component, self._scopes[key])
        return found if isinstance(found, Gap) else AttributeUse(found[0], subtype, confidence.combined(found[1]))
