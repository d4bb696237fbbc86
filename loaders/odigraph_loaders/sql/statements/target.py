"""The table that DML writes to, which may be hidden behind an inline view or be one of several."""

from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.logic.form import LoadMode
from odigraph.model import Operation, Subtype
from odigraph_loaders.names import ObjectName, ResolvedTable, ViewBases
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.notes import Note, WriteNotes
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.ranges import report_unknown_star
from odigraph_loaders.sql.query.relations import (
    Lineage,
    ResultColumn,
    RowSet,
    TableRead,
    by_position,
    lineage_of,
    merged,
    unimplied,
)
from odigraph_loaders.sql.query.scope import RangeVariable
from odigraph_loaders.sql.syntax.source import FlowEvidence

_MODES = {
    Operation.INSERT: LoadMode.APPEND,
    Operation.UPDATE: LoadMode.UPDATE,
    Operation.MERGE: LoadMode.MERGE,
    Operation.DELETE: LoadMode.DELETE,
}


class DmlTarget:
    """Records what one statement writes to a table, and to the tables behind it if it is a view."""

    def __init__(
        self, ledger: StatementLedger, operation: Operation, member: RangeVariable, others: Sequence[RangeVariable] = ()
    ) -> None:
        """`others` are joined tables that an assignment may also name."""
        self._ledger, self._operation = ledger, operation
        self.member, self._others = member, others
        self._written: dict[TableRead, set[str]] = {}
        self._writes_any_column = False
        self._formulas: dict[TableRead, dict[str, list[Note]]] = {}
        self.branch: set[str] | None = None
        """In a MERGE, this is `inserted` or `updated`: the branch that is being read adds its columns here."""
        self.inserted: set[str] = set()
        self.updated: set[str] = set()
        self._bases: dict[TableRead, ViewBases | None] = {}
        self.values: Lineage = {}
        """All that was written."""
        if isinstance(member.relation, TableRead):
            member.relation.references -= 1

    @classmethod
    def named(
        cls, ledger: StatementLedger, operation: Operation, name: ObjectName, alias: str | None = None
    ) -> "DmlTarget":
        return cls(ledger, operation, RangeVariable(alias or name.name, ledger.open(name, ledger.line), (name.schema,)))

    def assign(self, path: Path, lineage: Lineage, evidence: FlowEvidence | None = None) -> None:
        self.values |= lineage
        is_pasted = self._ledger.source.has_markers and self._ledger.is_pasted(".".join(path))
        found = None if is_pasted else self._column(path)
        if found:
            table, column = found
            self._write(lineage, table, column, evidence)
        else:
            if not is_pasted and self.tables():
                self._ledger.gap(Reason.UNRESOLVED_COLUMN, f"It is not known which column {'.'.join(path)} writes to.")
            self.fill(lineage, evidence)

    def insert(self, paths: Sequence[Path] | None, rows: RowSet, evidence: FlowEvidence | None = None) -> None:
        """Pairs the columns, or else all of the table's, with the rows' by position."""
        entries = rows.entries()
        if paths is None:
            paths = self.columns()
            if paths and self._ledger.source.dialect.name == "postgres" and not rows.unknowns:
                paths = paths[: len(entries)]
        if paths is not None and (rows.unknowns or len(paths) == len(entries)):
            if rows.unknowns:
                report_unknown_star(rows, self._ledger)
            for path, lineage in zip(paths, by_position(entries, len(paths)), strict=True):
                self.assign(path, lineage, evidence)
            return
        lineage = merged(map(lineage_of, entries))
        self.fill(lineage, evidence)
        if (tables := [table.resolved.table for table in self.tables()]) and (
            lineage or (paths and self._ledger.source.has_markers)  # A row of literals hides no lineage.
        ):
            detail = f"The columns of {tables[0]} are not known, so values cannot be matched with them by position."
            if paths is not None:
                detail = f"{len(entries)} values go into {len(paths)} columns of {tables[0]}."
                self._ledger.blame_pasted_values()
            self._ledger.gap(Reason.UNKNOWN_COLUMNS, detail, tables=[*tables, *(origin.table for origin in lineage)])

    def fill(self, lineage: Lineage, evidence: FlowEvidence | None = None) -> None:
        """Writes to columns that are not known."""
        self._writes_any_column = True
        self.values |= lineage
        self.shape(lineage, evidence)

    def shape(self, shaping: Lineage, evidence: FlowEvidence | None = None) -> None:
        for table in self.tables() if shaping else ():
            self._ledger.flow(shaping, table.resolved, None, evidence)

    def finish(self, shaping: Lineage, *, clears: bool = False) -> None:
        self.shape(unimplied(shaping, self.values))
        for table in self.tables():
            columns = self._written.get(table, ())
            self._ledger.write(
                table.resolved, self._operation, columns, any_column=self._writes_any_column, clears=clears
            )
            self._note(table, clears)
            clears = False  # A view may show only some of its table's rows.

    def _note(self, table: TableRead, clears: bool) -> None:
        notes, mode = self._ledger.notes, _MODES[self._operation]
        written = WriteNotes(table.resolved.table, mode, self._formulas.get(table, {}), list(notes.rules))
        if mode is LoadMode.MERGE:
            written = written._replace(inserted=frozenset(self.inserted), updated=frozenset(self.updated))
        elif mode is LoadMode.APPEND and (clears or self.updated):
            written = written._replace(mode=LoadMode.REPLACE if clears else LoadMode.MERGE)
        notes.written.append(written)

    def columns(self) -> list[Path] | None:
        relation = self.member.relation
        skipped = (
            self._ledger.objects.automatic.get(relation.resolved.table, ()) if isinstance(relation, TableRead) else ()
        )
        return None if relation.unknowns else [(name,) for name in relation.names() if name not in skipped]

    def tables(self) -> list[TableRead]:
        """Returns the tables written so far or else, as for a DELETE, the first one and what is behind it."""
        relation = self.member.relation
        if self._written:
            return list(self._written)
        table: TableRead | None
        if isinstance(relation, TableRead):
            table = relation
        else:
            table = next(filter(None, (self._ledger.reading(origin.table) for origin in relation.origins())), None)
        tables = []
        while table and table not in tables:
            tables.append(table)
            table = self._behind(bases.first) if (bases := self._view_bases(table)) else None
        return tables

    def _write(self, lineage: Lineage, table: TableRead, column: str, evidence: FlowEvidence | None) -> None:
        """What is written to a view also lands in the table behind it."""
        seen = []
        while table not in seen:
            self._written.setdefault(table, set()).add(column)
            self._ledger.flow(lineage, table.resolved, column, evidence)
            self._formulas.setdefault(table, {}).setdefault(column, []).append(self._ledger.notes.of(lineage))
            if self.branch is not None:
                self.branch.add(column)
            seen.append(table)
            if bases := self._view_bases(table):
                base, column = bases.columns.get(column, (bases.others, column))
                if base:
                    table = self._behind(base)
                elif lineage:
                    detail = f"It is not known where a write to {table.resolved.table}.{column} lands."
                    self._ledger.gap(Reason.UNRESOLVED_COLUMN, detail, tables=[bases.first.table])

    def _view_bases(self, table: TableRead) -> ViewBases | None:
        if table not in self._bases:
            bases = self._ledger.objects.view_bases(table.resolved.table)
            events = ("INSERT", "UPDATE") if self._operation is Operation.MERGE else (self._operation.name,)
            self._bases[table] = bases if bases and not bases.intercepted.issuperset(events) else None
        return self._bases[table]

    def _behind(self, base: ResolvedTable) -> TableRead:
        table = self._ledger.read(base, self._ledger.line)
        table.references -= 1
        return table

    def _column(self, path: Path) -> tuple[TableRead, str] | None:
        relation, name = (self._owner(path) if self._others else self.member).relation, path[-1]
        if len(path) > 1 and not relation.has(name):  # An attribute of a column
            name = next((part for part in path[1:] if relation.has(part)), name)
        if isinstance(relation, TableRead):
            return relation, relation.spelling(name)
        lineage = relation.find(name)
        if lineage is None:
            tables = [unknown.table for unknown in relation.unknowns if unknown.table]
            return (tables[0], tables[0].spelling(name)) if len(tables) == 1 else None
        # Only a column that a view passes on unchanged can be written through it.
        origins = [origin for origin in lineage if origin.subtype is Subtype.IDENTITY]
        table = self._ledger.reading(origins[0].table) if origins else None
        return (table, origins[0].column) if table and origins[0].column else None

    def _owner(self, path: Path) -> RangeVariable:
        key = self._ledger.source.dialect.key
        for member in (self.member, *self._others):
            relation = member.relation
            if len(path) > 1:
                if key(member.name or "") == key(path[-2]):
                    return member
            elif relation.has(path[0]):
                return member
        return self.member


def row(ledger: StatementLedger, lineages: Sequence[Lineage]) -> RowSet:
    return RowSet(ledger.source.dialect, [ResultColumn(None, lineage) for lineage in lineages])
