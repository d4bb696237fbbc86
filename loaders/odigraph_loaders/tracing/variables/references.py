"""Finds `#NAME` and `:NAME` in a command, and puts a marker in the place of each."""

import re
from collections.abc import Iterator

from odigraph.gap_reasons import Reason
from odigraph_loaders.trace import MARKER, Gap, Trace
from odigraph_loaders.tracing.listing import Edit, Listing
from odigraph_loaders.tracing.placeholders import Placeholder, Placeholders
from odigraph_loaders.tracing.variables.rows import QueryResult
from odigraph_loaders.tracing.variables.syntax import SQL, Syntax
from odigraph_loaders.tracing.variables.values import VariableUse, VariableValues

_NAME = rf"\b(?:(?!{MARKER.pattern})[\w$]){{1,400}}"
# A reference is #NAME, #PROJECT.NAME or :NAME. The colons of a::int and l[1:n] start none.
_REFERENCE = re.compile(rf"""[#:](?<![:\w\])'"]:)(?P<first>{_NAME})(?:\.(?P<second>{_NAME}))?""")
# A column of the source command may be in quotes: :"Order Date".
_QUOTED_BIND = re.compile(r'(?<![:\w])([:#])"([^"\n]+)"')
_HASH_IN_CODE = ("tsql", "mysql", "postgres")
"""The dialects in which # can begin a table's name, a comment or an operator."""


class VariableSubstitution:
    """Puts markers in the place of one command's variables and binds.

    `dialect` is None for a command that is not SQL. Uses and gaps go to `trace`.
    """

    def __init__(
        self,
        values: VariableValues,
        placeholders: Placeholders,
        source: QueryResult | None,
        dialect: str | None,
        trace: Trace,
    ) -> None:
        self._values = values
        self._placeholders = placeholders
        self._source = source
        self._columns = source.positions() if source else {}
        self._dialect = dialect
        self._trace = trace
        self._noted: set[str] = set()

    def substitute(self, listing: Listing, syntax: Syntax) -> Listing:
        text = listing.text
        if "#" not in text and not (syntax is SQL and ":" in text):
            return listing
        if self._columns and '"' in text:
            listing = listing.edited(self._quoted_columns(text))
        return listing.edited(self._edits(listing, syntax))

    def _quoted_columns(self, text: str) -> Iterator[Edit]:
        for match in _QUOTED_BIND.finditer(text):
            if use := self._column(match[1], match[2].upper()):
                yield match.start(), match.end(), use.marker

    def _edits(self, listing: Listing, syntax: Syntax) -> Iterator[Edit]:
        text = listing.text
        for start, end, quoted in syntax.stretches(text):
            in_sql = syntax is SQL and not quoted
            for match in _REFERENCE.finditer(text, start, end):
                if match[0][0] == ":" and not in_sql:
                    continue
                if found := self._known(match, in_sql) or self._unknown(match, in_sql):
                    name, use = found
                    self._note(use, listing, match.start())
                    marker = self._bound(use.marker) if match[0][0] == ":" else use.marker
                    yield match.start(), match.start() + 1 + len(name), marker

    def _note(self, use: VariableUse, listing: Listing, offset: int) -> None:
        if use.marker not in self._noted:
            self._noted.add(use.marker)
            if use.node:
                self._trace.uses.add(use.node)
            if use.gap:
                self._trace.gaps.append(use.gap._replace(line=listing.line_at(offset)))
            self._trace.accesses += [access._replace(line=listing.line_at(offset)) for access in use.accesses]

    def _bound(self, marker: str) -> str:
        """A bind is a value whatever it holds."""
        placeholder = self._placeholders.get(marker)
        return (
            self._placeholders.add(placeholder._replace(values=(), question=None))
            if placeholder and placeholder.values
            else marker
        )

    def _known(self, match: re.Match[str], in_sql: bool) -> tuple[str, VariableUse] | None:
        """A pasted name may run on into other text, as in #TABLE_BACKUP. The longest that is known counts."""
        sigil, first, second = match[0][0], match["first"], match["second"]
        for stem in _stems(second, sigil) if second else ():
            if use := self._values.find(f"{first}.{stem}".upper()):
                return f"{first}.{stem}", use
        if second and (sigil == ":" or self._values.is_project(first.upper())) and first.upper() not in self._columns:
            return None
        for stem in _stems(first, sigil):
            # In text or in T-SQL, a longer word is more likely something else altogether.
            may_be_variable = stem == first or (in_sql and self._dialect not in _HASH_IN_CODE)
            if use := self._column(sigil, stem.upper()) or (
                self._values.find(stem.upper()) if may_be_variable else None
            ):
                return stem, use
        return None

    def _unknown(self, match: re.Match[str], in_sql: bool) -> tuple[str, VariableUse] | None:
        sigil, first, second = match[0][0], match["first"], match["second"]
        before = match.string[match.start() - 1 : match.start()]
        in_word = before.isalnum() or before in ("#", "$", "&")
        stands_out = in_sql and not in_word and self._dialect not in _HASH_IN_CODE and not first[0].isdigit()
        if second and self._values.is_project(first.upper()):
            return f"{first}.{second}", self._values.missing(f"{first}.{second}".upper())
        if sigil == ":" and (second or first[0].isdigit() or first.upper() in ("NEW", "OLD")):
            return None
        if self._source and (sigil == ":" or stands_out):
            label = f"{sigil}{first}"
            if placeholder := self._source.unlisted(first.upper(), label, Reason.DYNAMIC_SQL):
                return first, VariableUse(self._placeholders.add(placeholder))
            gap = Gap(Reason.UNRESOLVED_COLUMN, f"{label} is neither a column of the source command nor a variable")
            return first, VariableUse(self._placeholders.add(Placeholder(label)), gap=gap)
        if stands_out and (sigil == "#" or self._dialect == "oracle"):
            name = f"{first}.{second}" if second else first
            return name, self._values.missing(name.upper())
        return None

    def _column(self, sigil: str, name: str) -> VariableUse | None:
        if self._source is None or name not in self._columns:
            return None
        return VariableUse(
            self._placeholders.add(self._source.column(self._columns[name], f"{sigil}{name}", Reason.DYNAMIC_SQL))
        )


def _stems(word: str, sigil: str) -> Iterator[str]:
    yield word
    if sigil == "#":
        yield from (word[:end] for end in range(len(word) - 1, 0, -1) if word[end] in "_$")
