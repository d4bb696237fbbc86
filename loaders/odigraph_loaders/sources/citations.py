"""Finds the lines of a step's code that name each column, for its reads, writes and flows."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from odigraph.logic.form import Formula, Load, Rule, RuleKind
from odigraph.model import Operation, Subtype
from odigraph_loaders.trace import Access, Table
from odigraph_loaders.tracing.variables.syntax import SQL

Cited = tuple[int, bool]
"""A line, and whether it counts in the source command."""

_LINE_END = re.compile(r"\r\n?|\n")
_WORD = re.compile(r"\w[\w$#]*")
_MAY_BE_UNSPELT = (Operation.SELECT, Operation.INSERT, Operation.MERGE)
"""A star or a position can stand for their columns, so the same name nearby may be another table's."""
_LOADS_ON_A_LINE = 3
_SIGNS_TO_BLANKS = str.maketrans(dict.fromkeys("\t!\"%&'()*+,-./:;<=>?@[]^`{|}", " "))
_RULE_KINDS = {
    Subtype.FILTER: (RuleKind.FILTER, RuleKind.HAVING, RuleKind.SET),
    Subtype.JOIN: (RuleKind.JOIN, RuleKind.LOOKUP, RuleKind.MATCH),
    Subtype.GROUP_BY: (RuleKind.GROUP, RuleKind.DISTINCT),
}


class Citations:
    """Finds the lines for one step. The step's accesses must be given before its flows."""

    def __init__(self, step: str, code: str, source_code: str) -> None:
        self.step = step
        self._commands = code, source_code
        self._lines: dict[Table, dict[str, dict[Cited, None]]] = {}
        """By table and column, the lines that read it."""

    def of_access(self, access: Access, on_source: bool) -> dict[str, list[int]]:
        """Returns the lines that name each column. A column that only a star stands for has none."""
        found: dict[str, list[int]] = {}
        read = self._lines.setdefault(access.table, {})
        if not (access.columns and access.line):
            return found
        code, start = self._commands[on_source], access.line
        if access.operation not in _MAY_BE_UNSPELT and not access.mentions:  # DDL lists its columns from its start.
            lines = ((column, _line_with(column, start, start, _index(code))) for column in access.columns)
            return {column: [line] for column, line in lines if line}
        rows, is_read = _padded_lines(code), access.operation is Operation.SELECT
        for column, distance in access.mentions:
            line = start + distance
            if not (0 < line <= len(rows) and f" {column.upper()} " in rows[line - 1]):
                # Dynamic SQL, a tool or a template has moved the text, so the nearest line that has the name is taken.
                line = _line_with(column, start, line, _index(code)) or start
            if column not in found:
                found[column] = [line]
            elif line not in found[column]:
                found[column].append(line)
            if is_read:
                read.setdefault(column, {})[line, on_source] = None
        return found

    def of_flow(self, table: Table, column: str, line: int, on_source: bool, *, is_value: bool) -> Collection[Cited]:
        """Returns the lines that name a flow's source, or nothing if the flow's own line is one of them."""
        read = self._lines.get(table)
        if read and (lines := read.get(column)):
            return () if (line, on_source) in lines else lines
        if is_value and read is None:
            return ()  # Its line is where the value arrives from a work table, perhaps under another name.
        # It comes through a star or a script, or chose a work table's rows. The step may still have its name.
        for side, start in ((on_source, line), (not on_source, 1)):
            if found := _line_with(column, start, start, _index(self._commands[side])):
                return [(found, side)]
        return ()


def chosen(
    lines: Collection[Cited], line: int, loads: Sequence[Load], source: str, column: str | None, role: Subtype
) -> Cited:
    """Picks, of the lines that name a flow's source, the one that leads to its target column or plays its role.

    `loads` are those into its target, by line. The flow stems from the last that starts at or before its own line.
    """
    if len(lines) == 1:
        return next(iter(lines))
    end = max(bisect_right(loads, line, key=first_line), 1)
    for load in loads[max(end - _LOADS_ON_A_LINE, 0) : end][::-1]:
        roots: list[Formula | Rule] = [
            rule for rule in load.rules if not column and rule.kind in _RULE_KINDS.get(role, ())
        ]
        roots += [load.formulas[at] for each in load.columns if each.name == column for at in each.formulas]
        seen: set[int] = set()
        for part in roots:
            if source in part.sources:
                at = part.source_lines[part.sources.index(source)] if part.source_lines else part.line
                if (at, part.on_source) in lines:
                    return at or line, part.on_source
            roots += [load.formulas[at] for at in part.inputs if at not in seen]
            seen.update(part.inputs)
    return min(lines, key=lambda cited: (cited[1], abs(cited[0] - line)))


def first_line(load: Load) -> int:
    return load.line or 0


@lru_cache(maxsize=256)
def _padded_lines(code: str) -> list[str]:
    """Returns the lines in upper case, with a blank around every word. This is far cheaper than an index."""
    return [f" {line} " for line in _LINE_END.split(code.upper().translate(_SIGNS_TO_BLANKS))]


@lru_cache(maxsize=256)
def _index(code: str) -> dict[str, list[int]]:
    """Returns the lines of each word. Strings count, since dynamic SQL is in them."""
    code = SQL.without_comments(code) if "--" in code or "/*" in code else code
    index: dict[str, list[int]] = {}
    for number, line in enumerate(_LINE_END.split(code.upper()), 1):
        for word in _WORD.findall(line):
            index.setdefault(word, []).append(number)
    return index


def _lines_of(column: str, words: Mapping[str, Sequence[int]]) -> Sequence[int]:
    """A name of several words, which needs quotes, goes by its longest."""
    name = column.upper()
    return words.get(name) or words.get(max(_WORD.findall(name), key=len, default=""), ())


def _line_with(column: str, start: int, line: int, words: Mapping[str, Sequence[int]]) -> int | None:
    """Returns the nearest line with the column. One in the statement, which begins near `start`, is preferred."""
    lines = _lines_of(column, words)
    at = bisect_left(lines, line)
    return min(
        lines[max(at - 1, 0) : at + 1], key=lambda each: (each < min(start, line), abs(each - line)), default=None
    )
