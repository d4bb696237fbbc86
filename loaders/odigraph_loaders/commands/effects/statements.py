"""Hands SQL with markers in it to the tracer, giving a marker its value wherever it is more than a value."""

import re
from collections import Counter
from dataclasses import replace

from odigraph.gap_reasons import Reason
from odigraph_loaders.catalog.places import Place
from odigraph_loaders.commands.effects.file_driver import FILE_KEY, with_file_words
from odigraph_loaders.commands.effects.files import SESSION_WORD, Files
from odigraph_loaders.commands.effects.names import CommandNames
from odigraph_loaders.commands.effects.record import Record
from odigraph_loaders.commands.effects.traces import relocated
from odigraph_loaders.commands.listing import Edit, Listing
from odigraph_loaders.commands.pastes import MARKER, Nature, Paste
from odigraph_loaders.commands.variables.rows import Rows
from odigraph_loaders.commands.variables.syntax import SQL
from odigraph_loaders.names import Resolved
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.trace import Gap, Trace

Traced = dict[tuple[str, Place, int], Trace]
"""SQL that another reading of the task has traced, by its text, its place and how often it had run before."""

_FILE_DIALECT = "teradata"
"""Like ODI's file driver, it keeps the case of names and matches them in any."""
_RUN_WORD = "RUNTIME"
_LITERAL = re.compile(r"\s*(?:[-+]?[\d.]+|'(?:[^']|'')*+'|\d{4}-\d\d-\d\d[\d :.]*)\s*")
_WORD = re.compile(r"[\w$#]+")
_MAKES_TABLE = re.compile(r"\b(create|drop)\s+(?:\w+\s+){0,3}?(?:table|view)\s+(?:[\w$#\"]+\.)*\"?([\w$#]+)", re.I)


class Statements:
    def __init__(self, record: Record, traced: Traced | None) -> None:
        """Without `traced`, no SQL is traced: the reading only looks for the jobs that the command starts."""
        self._record = record
        self._pastes = record.run.pastes
        self._traced = traced
        self._times: Counter[str] = Counter()
        self.last: str | None = None
        """The last SQL as it was traced."""

    def run(self, listing: Listing, place: Place) -> Rows:
        record = self._record
        if self._traced is None:
            return Rows("", (), frozenset(), complete=False)
        record.places.append(place)
        files: dict[str, Resolved] = {}
        on_files = place.rules.is_file or FILE_KEY in listing.text
        if on_files:
            self.last = listing.text
            listing, files = with_file_words(listing, record, place.schema if place.rules.is_file else "")
        listing = self._with_own_names(self.with_code(listing), place)
        names = CommandNames(record.locations.catalog, place, record.supplied, files)
        dialect = _FILE_DIALECT if on_files else dialect_of(place.technology)
        while True:
            self._times[listing.text] += 1
            key = (f"{listing.text}{files}", place, self._times[listing.text])
            if (trace := self._traced.get(key)) is None:
                trace = record.run.sql.trace(listing.text, dialect, names, self._pastes.inputs(listing.text))
                self._traced[key] = trace
            settled = self.settled(listing, trace.pasted_as_code)
            if settled.text == listing.text:
                break
            listing = self.with_code(settled)
        self.last = self.last if on_files else listing.text
        if trace.pasted_as_code:
            trace = replace(trace, gaps=[self._with_cause(gap, trace.pasted_as_code) for gap in trace.gaps])
        trace = Files(record, None).with_model_columns(trace) if trace.definitions else trace
        return Rows.of(listing.text, record.add(relocated(trace, listing)))

    def settled(self, listing: Listing, markers: set[str]) -> Listing:
        if not markers:
            return listing
        settle = self._record.settler.settle
        words = (word for word in MARKER.finditer(listing.text) if word[0].upper() in markers)
        return listing.edited((*word.span(), settle(word[0])) for word in words)

    def with_code(self, listing: Listing) -> Listing:
        """Outside quotes, a marker is code if it is part of a name, or if a value of it is not a literal."""
        pastes = self._pastes.within(listing.text)
        if not any(paste.values or paste.nature is Nature.UNKNOWN for paste in pastes.values()):
            return listing
        text, edits = listing.text, []
        for start, end, quoted in SQL.stretches(text):
            for word in () if quoted else MARKER.finditer(text, start, end):
                paste = pastes.get(word[0].upper())
                if paste and paste.nature is Nature.UNKNOWN:
                    self._record.trace.gaps.append(paste.gap("The SQL", listing.line_at(word.start())))
                elif paste and paste.values and (_is_joined(word) or _holds_code(paste)):
                    edits.append((*word.span(), self._record.settler.settle(word[0])))
        return listing.edited(edits)

    def _with_own_names(self, listing: Listing, place: Place) -> Listing:
        """A table that the run makes for itself is the same table in all its tasks, whatever its name ends in."""
        pastes, run = self._pastes.within(listing.text), self._record.run
        stand_ins = {
            word: SESSION_WORD if paste.nature is Nature.SESSION else _RUN_WORD
            for word, paste in pastes.items()
            if paste.nature in (Nature.SESSION, Nature.RUN)
        }
        if not stand_ins:
            return listing
        made = {name.upper(): verb.lower() for verb, name in _MAKES_TABLE.findall(listing.text)}
        run.own_names.update(made)
        edits: list[Edit] = []
        for word in _WORD.finditer(listing.text):
            markers = MARKER.findall(name := word[0].upper())
            if not markers or markers == [name] or not all(marker in stand_ins for marker in markers):
                continue
            table = place.table(MARKER.sub(lambda marker: stand_ins[marker[0]], name))
            is_work = self._record.locations.catalog.is_work_table(table, place)
            if is_work or name in run.own_names:
                edits.append((*word.span(), table.name))
            if made.get(name) == "create" and not is_work:
                gap = pastes[markers[0]].gap(f"The name of {table.name}", listing.line_at(word.start()))
                self._record.trace.gaps.append(gap._replace(reason=Reason.UNRESOLVED_TEMPLATE))
        return listing.edited(edits)

    def _with_cause(self, gap: Gap, markers: set[str]) -> Gap:
        """The SQL tracer takes every marker for a variable."""
        pastes = [paste for marker in sorted(markers) if (paste := self._pastes.get(marker))]
        causes = sorted((paste for paste in pastes if paste.label in gap.detail), key=lambda paste: -len(paste.label))
        return gap._replace(reason=causes[0].reason) if causes and gap.reason is Reason.UNRESOLVED_VARIABLE else gap


def _is_joined(word: re.Match[str]) -> bool:
    around = word.string[max(word.start() - 1, 0) : word.start()] + word.string[word.end() : word.end() + 1]
    return any(character.isalnum() or character in "_$.@" for character in around)


def _holds_code(paste: Paste) -> bool:
    texts = (MARKER.sub("0", value.text) for value in paste.values if value.text is not None)
    return not all(map(_LITERAL.fullmatch, texts))
