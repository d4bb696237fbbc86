"""Hands SQL with markers in it to the tracer, giving a marker its value wherever it is more than a value."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph.sql_spelling import STRING
from odigraph_loaders.names import ResolvedTable
from odigraph_loaders.resolving.command_names import any_link_key
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.trace import MARKER, Gap, Input, Trace
from odigraph_loaders.tracing.effects.file_driver import FILE_KEY, with_file_words
from odigraph_loaders.tracing.effects.files import SESSION_WORD, FileRecorder
from odigraph_loaders.tracing.effects.journals import through_journals
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.traces import relocated, weakened
from odigraph_loaders.tracing.listing import Edit, Listing
from odigraph_loaders.tracing.placeholders import Placeholder, PlaceholderKind
from odigraph_loaders.tracing.sql_history import KnownSql, SqlRequest
from odigraph_loaders.tracing.variables.rows import QueryResult
from odigraph_loaders.tracing.variables.syntax import SQL

TaskStatements = dict[tuple[str, SchemaBinding, int], Trace]
"""SQL that another reading of the task has traced, by its text, its place and how often it had run before."""

_FILE_DIALECT = "teradata"
"""Like ODI's file driver, it keeps the case of names and matches them in any."""
_STAND_INS = {PlaceholderKind.SESSION: SESSION_WORD, PlaceholderKind.RUN: "RUNTIME"}
# A value that cannot change what a statement does looks like -1.5, 'North' or 2024-01-31 08:00.
_LITERAL = re.compile(rf"\s*(?:[-+]?[\d.]+|{STRING}|\d{{4}}-\d\d-\d\d[\d :.]*)\s*")
# A list of them, such as 'N', 'S', is a value too inside IN (...).
_LITERALS = re.compile(f"{_LITERAL.pattern}(?:,{_LITERAL.pattern})*+")
_OPENS_LIST = re.compile(r"\bin\s*\(\s*\Z", re.IGNORECASE)
_WORD = re.compile(r"[\w$#]+")
_BEFORE_LINK = re.compile(r'(?<![\w$#])([\w$#]++)"?@')
# An operand has just ended in "WHERE 1 = 1 " and in "FROM t ", unless its last word is one of the next pattern's.
_AFTER_OPERAND = re.compile(r"""(?:[')"]|(?<![\w$#])(?P<word>[\w$#]+))\s+\Z""")
_BEFORE_OPERAND = re.compile(
    "select|distinct|from|join|into|update|table|using|where|having|on|and|or|not|by|set|case|when|then|else|like|between",
    re.IGNORECASE,
)
# This finds TMP_1 in CREATE GLOBAL TEMPORARY TABLE stg.tmp_1, and in DROP VIEW tmp_1.
_MAKES_TABLE = re.compile(r"\b(?:create|drop)\s+(?:\w+\s+){0,3}?(?:table|view)\s+(?:[\w$#\"]+\.)*\"?([\w$#]+)", re.I)


class SqlRunner:
    """Traces the SQL that one reading of a command runs, whether it is the command itself or comes from a script."""

    def __init__(self, record: CommandRecord, traced: TaskStatements | None, known: KnownSql) -> None:
        """Without `traced`, no SQL is traced: the reading only looks for the jobs that the command starts."""
        self._record = record
        self._placeholders = record.run.placeholders
        self._traced = traced
        self._known = known
        self._times: dict[str, int] = {}
        self.last: str | None = None
        """The last SQL as it was traced."""

    def run(self, listing: Listing, place: SchemaBinding) -> QueryResult:
        record = self._record
        if self._traced is None:
            return QueryResult.unknown()
        record.places.append(place)
        files: dict[str, ResolvedTable] = {}
        on_files = place.rules.is_file or FILE_KEY in listing.text
        if on_files:
            self.last = listing.text
            listing, files = with_file_words(listing, record, place.schema if place.rules.is_file else "")
        listing = self._with_own_names(self.with_code(listing), place)
        self._note_links(listing.text)
        names = (*record.supplied.items(), *record.run.linked_work_tables.items()), tuple(files.items())
        dialect = _FILE_DIALECT if on_files else dialect_of(place.technology)
        while True:
            trace = self._trace(
                SqlRequest(listing.text, dialect, place, *names, self._inputs(listing.text)), self._traced
            )
            resolved = self.resolved(listing, trace.pasted_as_code)
            if resolved.text == listing.text:
                break
            listing = self.with_code(resolved)
        self.last = self.last if on_files else listing.text
        self.report_unknown_code(listing, trace.pasted_as_code)
        if trace.pasted_as_code:
            trace = replace(trace, gaps=[self._with_cause(gap, trace.pasted_as_code) for gap in trace.gaps])
            if not trace.accesses and (bare := _without_clauses(listing.text)) != listing.text:
                rest = self._trace(SqlRequest(bare, dialect, place, *names, self._inputs(bare)), self._traced)
                if not rest.gaps:
                    trace = replace(weakened(rest, Confidence.INFERRED), gaps=trace.gaps)
        catalog = record.locations.catalog
        if trace.definitions:
            trace = FileRecorder(record, None).with_model_columns(trace)
            made = (each.table for each in trace.definitions if catalog.is_work_table(each.table, place))
            record.run.work_tables |= {table.name.upper(): table for table in made}
        trace = through_journals(trace, record.places, catalog)
        return QueryResult.of(listing.text, record.add(relocated(trace, listing)), self._placeholders)

    def _inputs(self, text: str) -> tuple[tuple[str, Input], ...]:
        return tuple(self._placeholders.inputs(text).items())

    def _trace(self, sql: SqlRequest, done: TaskStatements) -> Trace:
        """A statement that several readings of the task share reaches the run's history only once."""
        times = self._times[sql.text] = self._times.get(sql.text, 0) + 1
        key = f"{sql.text}{sql.files}" if sql.files else sql.text, sql.place, times
        if (trace := done.get(key)) is None:
            trace = done[key] = self._record.run.sql.trace(sql, self._record.locations.catalog, self._known)
        return trace

    def _note_links(self, sql: str) -> None:
        """The DBLINK KMs make a view on the source, and read it as C$_0ORDERS@LINK or through a synonym for that."""
        run = self._record.run
        for name in _BEFORE_LINK.findall(sql) if run.work_tables and "@" in sql else ():
            if table := run.work_tables.get(name.upper()):
                run.linked_work_tables[any_link_key(name)] = table, ""

    def resolved(self, listing: Listing, markers: set[str]) -> Listing:
        if not markers:
            return listing
        resolve = self._record.resolver.resolve
        words = (word for word in MARKER.finditer(listing.text) if word[0].upper() in markers)
        return listing.edited((*word.span(), resolve(word[0])) for word in words)

    def with_code(self, listing: Listing) -> Listing:
        """Outside quotes, a marker is code if it is part of a name, or if a value of it is not a literal."""
        if not self._placeholders.within(listing.text):
            return listing
        words = self._unquoted(listing, lambda placeholder: bool(placeholder.values))
        code = (word for word, placeholder in words if _is_joined(word) or self._holds_code(word, placeholder))
        return listing.edited((*word.span(), self._record.resolver.resolve(word[0])) for word in code)

    def _holds_code(self, word: re.Match[str], placeholder: Placeholder) -> bool:
        texts = [MARKER.sub("0", value.text) for value in placeholder.values if value.text is not None]
        if all(map(is_literal, texts)):
            return False
        self._placeholders.deciding.add(placeholder.label)
        in_list = _OPENS_LIST.search(word.string, max(word.start() - 20, 0), word.start())
        return not (in_list and all(map(_LITERALS.fullmatch, texts)))

    def report_unknown_code(self, listing: Listing, reported: Collection[str] = ()) -> None:
        """Even where it stands as a value, what untraced code printed may be a column or a subquery."""
        for word, placeholder in self._unquoted(
            listing, lambda placeholder: placeholder.kind is PlaceholderKind.UNKNOWN
        ):
            if word[0].upper() not in reported:
                self._record.trace.gaps.append(placeholder.gap("The SQL", listing.line_at(word.start())))

    def _unquoted(
        self, listing: Listing, wanted: Callable[[Placeholder], bool]
    ) -> Iterator[tuple[re.Match[str], Placeholder]]:
        placeholders = {
            word: placeholder
            for word, placeholder in self._placeholders.within(listing.text).items()
            if wanted(placeholder)
        }
        for start, end, quoted in SQL.stretches(listing.text) if placeholders else ():
            for word in () if quoted else MARKER.finditer(listing.text, start, end):
                if placeholder := placeholders.get(word[0].upper()):
                    yield word, placeholder

    def _with_own_names(self, listing: Listing, place: SchemaBinding) -> Listing:
        """A work table, or one that a session makes under its own number, is the same in all tasks of the run."""
        placeholders, own_names = self._placeholders.within(listing.text), self._record.run.own_names
        stand_ins = {
            word: _STAND_INS[placeholder.kind]
            for word, placeholder in placeholders.items()
            if placeholder.kind in _STAND_INS
        }
        if not stand_ins:
            return listing
        own_names.update(map(str.upper, _MAKES_TABLE.findall(SQL.without_comments(listing.text))))
        edits: list[Edit] = []
        for word in _WORD.finditer(listing.text):
            markers = MARKER.findall(name := word[0].upper())
            if not markers or markers == [name] or not all(marker in stand_ins for marker in markers):
                continue
            table = place.table(MARKER.sub(lambda marker: stand_ins[marker[0].upper()], word[0]))
            is_own = name in own_names and any(
                placeholders[marker].kind is PlaceholderKind.SESSION for marker in markers
            )
            if is_own or self._record.locations.catalog.is_work_table(table, place):
                edits.append((*word.span(), table.name))
        return listing.edited(edits)

    def _with_cause(self, gap: Gap, markers: set[str]) -> Gap:
        """The SQL tracer takes every marker for a variable."""
        placeholders = [placeholder for marker in sorted(markers) if (placeholder := self._placeholders.get(marker))]
        causes = sorted(
            (placeholder for placeholder in placeholders if placeholder.label in gap.detail),
            key=lambda placeholder: -len(placeholder.label),
        )
        if causes and gap.reason is Reason.UNRESOLVED_VARIABLE:
            return gap._replace(reason=causes[0].reason, subject=causes[0].subject)
        return gap


def _without_clauses(text: str) -> str:
    """A marker where no value or name can stand holds an optional clause, as in `WHERE 1 = 1 #FILTER`."""

    def unless_clause(word: re.Match[str]) -> str:
        before = _AFTER_OPERAND.search(text, max(word.start() - 200, 0), word.start())
        return (
            "" if before and not _is_joined(word) and not _BEFORE_OPERAND.fullmatch(before["word"] or "") else word[0]
        )

    return MARKER.sub(unless_clause, text)


def is_literal(text: str) -> bool:
    return bool(_LITERAL.fullmatch(text))


def _is_joined(word: re.Match[str]) -> bool:
    around = word.string[max(word.start() - 1, 0) : word.start()] + word.string[word.end() : word.end() + 1]
    return any(character.isalnum() or character in "_$.@" for character in around)
