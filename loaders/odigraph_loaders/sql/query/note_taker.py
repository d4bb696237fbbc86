"""Notes one statement's formulas and rules. A column's lineage is the key to the formula that made it."""

import re
from collections.abc import Iterable

from sqlglot.tokenizer_core import TokenType

from odigraph.logic.form import LoadMode, RuleKind
from odigraph_loaders.sql.host import HostValue
from odigraph_loaders.sql.notes import Mention, Note, WriteNotes
from odigraph_loaders.sql.query.relations import Lineage, ResultColumn, RowSet, in_order
from odigraph_loaders.sql.syntax.source import StatementSource
from odigraph_loaders.sql.syntax.tokens import Items
from odigraph_loaders.trace import Table

_ORACLE_OUTER = re.compile(r"\(\s*\+\s*\)")


class NoteTaker:
    """Notes the text of each formula and condition as the tracer passes it."""

    def __init__(self, source: StatementSource) -> None:
        self._source = source
        self._routine, self._fixed_line = source.host.routine, source.host.fixed_line
        self._notes: dict[int, Note] = {}
        self._kept: list[Lineage] = []
        """A lineage must outlive its id's use as a key."""
        self.named: list[tuple[Lineage, int]] = []
        """What the expressions that are being read have named so far, each with its offset."""
        self._mentions: dict[Table, list[tuple[str, int]]] = {}
        self._assigned: dict[str, list[int]] = {}
        self.rules: list[Note] = []
        self.written: list[WriteNotes] = []
        self.result: RowSet | None = None
        self.owner = ""
        """The common table expression that is being read."""

    def formula(self, lineage: Lineage, items: Items, since: int) -> Lineage:
        """Notes that the text computes the lineage, from all that was named since. The lineage must be a new one."""
        self._notes[id(lineage)] = self._note(items, since)
        self._kept.append(lineage)
        return lineage

    def rule(self, kind: RuleKind, items: Items, since: int, type_: str = "") -> None:
        note = self._note(items, since)
        note.kind, note.type, note.name = kind, type_, self.owner
        self.rules.append(note)

    def condition(self, items: Items, since: int, *, is_join: bool) -> None:
        self.rule(RuleKind.JOIN if is_join else RuleKind.FILTER, items, since, "inner" if is_join else "")
        if _ORACLE_OUTER.search(text := self.rules[-1].text):
            # In `a.id = b.id(+)` the marked side is optional.
            is_right = bool(_ORACLE_OUTER.search(text.partition("=")[0])) and is_join
            self.rules[-1].kind, self.rules[-1].type = RuleKind.JOIN, "right" if is_right else "left"

    def absorb(self, since: int, subquery: RowSet) -> None:
        """All that a subquery names counts as named by the expression that holds it."""
        lineage: Lineage = {}
        whole = self._gather(lineage)
        for part in (*self.rules[since:], *(self.of(entry.lineage) for entry in subquery.entries())):
            whole.inputs += part.inputs
            whole.sources += part.sources
        del self.rules[since:]
        self.named.append((lineage, 0))

    def remark(self, since: int, text: str) -> None:
        """Says what the last rules are for."""
        for rule in self.rules[since:]:
            rule.remark = text

    def keyword(self, kind: RuleKind, text: str, offset: int, name: str = "", type_: str = "") -> None:
        """Notes a rule that names no column, such as DISTINCT."""
        line = self._fixed_line or self._source.line_at(offset)
        self.rules.append(Note(text, line, [], [], name or self.owner, self._routine, (), kind, type_))

    def compares_with(self, branch: RowSet, items: Items) -> None:
        """The query after a MINUS or an INTERSECT decides the rows, so it is part of that rule."""
        rule = self.rules[-1]
        rule.text = f"{rule.text} {self._note(items, len(self.named)).text}".strip()
        rule.inputs += [self.of(entry.lineage) for entry in branch.entries()]

    def regroup(self, since: int, kind: RuleKind, items: Items, name: str = "", type_: str = "") -> None:
        """Makes one rule of the last ones, such as the parts of a join's condition."""
        parts = self.rules[since:]
        del self.rules[since:]
        self.rule(kind, items, len(self.named), type_)
        note = self.rules[-1]
        note.name = name or note.name
        for part in parts:
            note.inputs += part.inputs
            note.sources += part.sources

    def variable(self, value: HostValue) -> Lineage:
        """Returns the lineage of a value from outside the statement, which may have formulas of its own."""
        lineage = in_order(value.origins)
        if value.notes.all:
            self._gather(lineage).inputs += value.notes.all
        return lineage

    def stand_for(self, lineage: Lineage, note: Note) -> None:
        self._gather(lineage).inputs.append(note)

    def also(self, lineage: Lineage, branch: Lineage) -> None:
        """The lineage is that of a set operator's column, and the branch is one of its values."""
        (self._notes.get(id(lineage)) or self._gather(lineage)).inputs.append(self.of(branch))

    def unalias(self, lineage: Lineage, items: Items, alias: str) -> None:
        """The formula of `sum(amount) AS total` is `sum(amount)`, and is named total."""
        note = self._notes[id(lineage)]
        note.name = f"{self.owner}.{alias}" if self.owner else alias
        if len(items) > 1 and items[-1].text == alias:
            end = items[-3 if len(items) > 2 and items[-2].token_type is TokenType.ALIAS else -2].end
            text = self._source.text[items[0].start : end + 1]
            note.text = self._source.labelled(text) if self._source.has_markers else text

    def name(self, lineage: Lineage, name: str | None) -> None:
        if name and (note := self._notes.get(id(lineage))):
            note.name = f"{self.owner}.{name}" if self.owner else name

    def of(self, lineage: Lineage) -> Note:
        """A star, a pivot or a table function gives columns that have no formula, only sources."""
        if note := self._notes.get(id(lineage)):
            return note
        return Note("", None, [], [(origin.table, origin.column, None) for origin in lineage])

    def fill(self, table: Table, rows: RowSet, mode: LoadMode) -> None:
        """A query gives a table, a view or a file its columns under their own names."""
        fields = (entry for entry in rows.entries() if isinstance(entry, ResultColumn))
        columns = {field.name: [self.of(field.lineage)] for field in fields if field.name}
        self.written.append(WriteNotes(table, mode, columns, list(self.rules)))

    def outputs(self) -> list[Note]:
        entries = self.result.entries() if self.result else ()
        return [self.of(entry.lineage) for entry in entries if isinstance(entry, ResultColumn)]

    def mentions(self) -> dict[Table, list[tuple[str, int]]]:
        """Returns each mention of a column, with its line. That includes ORDER BY, which has no note."""
        if self.named:
            self._note((), 0)
        return self._mentions

    def assigned(self, columns: Iterable[str]) -> list[tuple[str, int]]:
        """Returns the lines on which a column list or a SET names these columns of the target."""
        offsets, line_at = self._assigned, self._source.line_at
        return [(column, line_at(offset)) for column in columns for offset in offsets.get(column.upper(), ())]

    def assigns(self, name: Items) -> None:
        """The items name a column of the target, perhaps after its table."""
        for item in name:
            self._assigned.setdefault(item.text.upper(), []).append(item.start)

    def _gather(self, lineage: Lineage) -> Note:
        note = self._notes[id(lineage)] = Note("", None, [], [])
        self._kept.append(lineage)
        return note

    def _note(self, items: Items, since: int) -> Note:
        source, named, fixed = self._source, self.named, self._fixed_line
        inputs: list[Note] = []
        sources: list[Mention] = []
        for lineage, offset in named[since:]:
            if note := self._notes.get(id(lineage)):
                inputs.append(note)
                continue
            line = source.line_at(offset) if offset else None
            is_own = len(lineage) == 1
            for origin in lineage:
                sources.append((origin.table, origin.column, None if fixed else line))
                if line and origin.column and is_own:
                    self._mentions.setdefault(origin.table, []).append((origin.column, line))
        del named[since:]
        if not items:
            return Note("", None, inputs, sources, "", self._routine)
        start = items[0].start
        text = source.text[start : items[-1].end + 1]
        text = source.labelled(text) if source.has_markers else text
        return Note(text, fixed or source.line_at(start), inputs, sources, "", self._routine)
