"""Renders and parses the text of expressions, each distinct text once."""

import re
from typing import NamedTuple

from odigraph.model import Confidence, Subtype
from odigraph_loaders.lookups import Memo
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.connection import ConnectionNames
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.sql.references import ExpressionReading, read_expression
from odigraph_loaders.trace import MARKER, Trace, ValueOrigin
from odigraph_loaders.tracing.task import RenderedText, TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer

_CACHED_TEXTS = 2_000
_PLAIN_NAME = re.compile(r"\s*([^\W\d][\w$]*)\.(?!(?:NEXTVAL|CURRVAL|ROWID)\b)([^\W\d][\w$]*)\s*", re.IGNORECASE)


class ExpressionName(NamedTuple):
    parts: tuple[str, ...]
    subtype: Subtype
    confidence: Confidence = Confidence.EXACT


class ParsedExpression(NamedTuple):
    names: tuple[ExpressionName, ...]
    origins: frozenset[ValueOrigin] = frozenset()
    """What its subqueries and variables bring in."""
    aggregates: bool = False
    trace: Trace | None = None
    """Shared between expressions, so never changed."""
    sql: str = ""
    """With user functions expanded, and variables as `#PROJECT.NAME`."""
    varies: bool = False
    """A run may make other SQL of it."""


class MappingExpressionParser:
    def __init__(self, catalog: Catalog, commands: CommandTracer) -> None:
        self._catalog = catalog
        self._commands = commands
        self._cache: Memo[tuple[str, SchemaBinding, str | None], ParsedExpression] = Memo(_CACHED_TEXTS)

    def parse(self, text: str, place: SchemaBinding, project: str | None) -> ParsedExpression:
        if plain := _PLAIN_NAME.fullmatch(text):
            return ParsedExpression((ExpressionName(plain.groups(), Subtype.IDENTITY),), sql=text.strip())
        return self._cache.get((text, place, project), lambda: self._parse(text, place, TaskSettings(project)))

    def _parse(self, text: str, place: SchemaBinding, settings: TaskSettings) -> ParsedExpression:
        readings = self._read(self._commands.expression(text, place, settings), place)
        if as_code := {marker for _, reading in readings for marker in reading.trace.pasted_as_code}:
            readings = self._read(self._commands.expression(text, place, settings, as_code), place)
        names: list[ExpressionName] = []
        origins: set[ValueOrigin] = set()
        trace = Trace()
        for rendered, reading in readings:
            sureness = rendered.confidence
            names += [ExpressionName(parts, subtype, sureness) for parts, subtype in reading.references]
            origins |= {origin._replace(confidence=origin.confidence.combined(sureness)) for origin in reading.origins}
            accesses = [read._replace(confidence=read.confidence.combined(sureness)) for read in reading.trace.accesses]
            gaps = [*rendered.gaps, *reading.trace.gaps]
            uses = reading.trace.uses | rendered.uses
            trace.extend(Trace(reading.trace.flows, accesses, gaps, reading.trace.calls, uses=uses))
        aggregates = any(reading.aggregates for _, reading in readings)
        first = readings[0][0]
        labels = {word: each.label for word, each in first.inputs.items()}
        sql = MARKER.sub(lambda word: labels.get(word[0].upper(), word[0]), first.text) if labels else first.text
        varies = len(readings) > 1 or first.confidence is Confidence.INFERRED
        varies |= not all(label.startswith(("#", "odiRef.getSession(")) for label in labels.values())
        return ParsedExpression(tuple(dict.fromkeys(names)), frozenset(origins), aggregates, trace, sql, varies)

    def _read(
        self, renderings: list[RenderedText], place: SchemaBinding
    ) -> list[tuple[RenderedText, ExpressionReading]]:
        # No database evaluates the expressions of a file: they run in the staging area.
        dialect = dialect_of(None if place.rules.is_file else place.technology)
        return [
            (
                each,
                read_expression(each.text, dialect, ConnectionNames(self._catalog, place, each.supplied), each.inputs),
            )
            for each in renderings
        ]
