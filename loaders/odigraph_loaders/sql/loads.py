"""Turns the notes on a statement into its load, with all the variables, cursors and functions that lead to it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from odigraph.logic.form import Formula, Load, LoadMode, Rule, RuleKind, TargetColumn
from odigraph_loaders.sql.notes import Mention, Note, WriteNotes
from odigraph_loaders.trace import Table, column_id_of, dataset_id

NO_TABLE = Table("", "", "")
Move = Callable[[int | None], int | None]
_NUMBERED_BIND = re.compile(r":ODIBIND(\d+)")


@dataclass(frozen=True, slots=True)
class PendingLoad:
    """A statement that writes a table or, with NO_TABLE, gives the script's result."""

    table: Table
    statement: str
    line: int | None
    written: WriteNotes = field(compare=False)
    """Each pass of a loop has notes of its own, and must still be equal to the last."""
    routine: str | None = None
    moves: tuple[Move, ...] = field(default=(), compare=False)
    """What has become of the statement's lines since it was traced."""

    def moved(self, move: Move) -> "PendingLoad":
        return replace(self, line=move(self.line), moves=(*self.moves, move))

    def load(self) -> Load:
        written, converter = self.written, _Converter(self.routine, self.moves)
        inserted, updated = written.inserted, written.updated
        columns = tuple(
            TargetColumn(
                name,
                converter.formulas_of(own, name),
                inserted is None or name in inserted,
                updated is None or name in updated,
            )
            for name, own in written.columns.items()
        )
        rules = converter.rules_of(written.rules)
        matches = (
            (rule for rule in written.rules if rule.kind is RuleKind.MATCH) if written.mode is LoadMode.MERGE else ()
        )
        key = (column for rule in matches for table, column, _ in rule.sources if table == written.table and column)
        target = "" if written.table is NO_TABLE else dataset_id(written.table)
        return Load(
            target, written.mode, self.line, columns, tuple(converter.formulas), rules, tuple(dict.fromkeys(key))
        )


class _Converter:
    def __init__(self, routine: str | None, moves: Sequence[Move]) -> None:
        self._routine, self._moves = routine, moves
        self._positions: dict[Note, tuple[list[int], list[Mention]]] = {}
        """What stands for each note where another names it. One without text gives way to what it gathers."""
        self._carried: dict[int, Sequence[Note]] = {}
        self.formulas: list[Formula] = []

    def formulas_of(self, own: Sequence[Note], name: str) -> tuple[int, ...]:
        positions: list[int] = []
        for note in own:
            self._visit(note)
            inputs, sources = self._positions[note]
            positions += inputs
            if sources:  # A star passes the column on.
                text = ", ".join(dict.fromkeys(column or f"{table}.*" for table, column, _ in sources))
                positions.append(self._add(Note(text, None, [], [], name, self._routine), [], sources))
        return tuple(positions)

    def rules_of(self, own: Iterable[Note]) -> tuple[Rule, ...]:
        """Returns a statement's own rules, and those of each cursor and query that gives it a value."""
        pending, rules = list(own), dict[object, Rule]()
        seen = set[Note]()
        while pending or self._carried:
            for note in pending:
                if note not in seen and note.kind:
                    seen.add(note)
                    for each in note.inputs:
                        self._visit(each)
                    formula = self._formula(note, *self._named(note))
                    name = note.name or formula.routine or ""
                    rule = Rule(note.kind, *formula[1:5], name, note.type, note.remark, formula.source_lines)
                    rules[rule[:3], name, note.remark] = rule  # A recursive CTE is read several times.
            pending = [note for carried in self._carried.values() for note in carried]
            self._carried.clear()
        return tuple(rules.values())

    def _visit(self, root: Note) -> None:
        """Inputs first, and without recursion, since a variable may be assigned thousands of times in a row."""
        positions, pending = self._positions, [root]
        if root.text and not (root.inputs or root.rules or root in positions):  # By far the most common case
            positions[root] = [self._add(root, [], root.sources)], []
            return
        while pending:
            note = pending[-1]
            if note.inputs and (waiting := [each for each in note.inputs if each not in positions]):
                pending += reversed(waiting)
                continue
            if pending.pop() in positions:
                continue
            if note.rules:
                self._carried[id(note.rules)] = note.rules
            inputs, sources = self._named(note)
            positions[note] = ([self._add(note, inputs, sources)], []) if note.text else (inputs, sources)

    def _named(self, note: Note) -> tuple[list[int], list[Mention]]:
        if not note.inputs:
            return [], note.sources
        inputs, sources = list[int](), list(note.sources)
        for each in note.inputs:
            own = self._positions[each]
            inputs += own[0]
            sources += own[1]
        return list(dict.fromkeys(inputs)), list(dict.fromkeys(sources))

    def _add(self, note: Note, inputs: list[int], sources: list[Mention]) -> int:
        self.formulas.append(self._formula(note, inputs, sources))
        return len(self.formulas) - 1

    def _formula(self, note: Note, inputs: list[int], sources: list[Mention]) -> Formula:
        is_own, text, start = note.routine == self._routine, note.text, note.line
        line = None if not is_own else self._line(start) if self._moves else start
        ids: dict[str, int | None] = {}
        is_spread = False
        for table, column, at in sources:
            if (id_ := _source_id(table, column)) and id_ not in ids:
                ids[id_] = at
                is_spread |= at is not None and at != start
        lines = tuple([self._line(at) or line for at in ids.values()]) if line and is_spread else ()
        if ":ODIBIND" in text:
            text = _NUMBERED_BIND.sub(lambda bind: f":{int(bind[1]) + 1}", text)
        routine = None if is_own else note.routine
        return tuple.__new__(Formula, (note.name, text, line, tuple(inputs), tuple(ids), routine, lines, False))

    def _line(self, line: int | None) -> int | None:
        for move in self._moves if line else ():
            line = move(line)
        return line


@lru_cache(maxsize=8_192)
def _source_id(table: Table, column: str | None) -> str | None:
    """Returns None for a symbol. It stands for a routine's parameter, whose sources only each call has."""
    if table.database == "\0":
        return None
    return column_id_of(table, column) if column else dataset_id(table)
