"""UNION, INTERSECT and MINUS."""

from collections.abc import Sequence

from sqlglot import exp

from odigraph.gap_reasons import Reason
from odigraph.model import Subtype
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.ranges import report_unknown_star
from odigraph_loaders.sql.query.relations import (
    Entry,
    Lineage,
    ResultColumn,
    RowSet,
    by_position,
    carry,
    lineage_of,
    merged,
)
from odigraph_loaders.sql.syntax.source import FlowEvidence

IDENTITY = Subtype.IDENTITY


def group_by_all(entries: Sequence[Entry], shaping: Lineage, line: int, keyword: str) -> None:
    """Removing duplicates makes the rows depend on every column, also on those that an outer query leaves out."""
    evidence = FlowEvidence(line, keyword, implied=True)
    for entry in entries:
        carry(lineage_of(entry), Subtype.GROUP_BY, shaping, evidence)


class SetOperationResult:
    """Gathers the branches in place, so that thousands of them take linear time."""

    def __init__(self, first: RowSet, ledger: StatementLedger) -> None:
        self._ledger, self._dialect = ledger, first.dialect
        self._entries: list[Entry] = [entry._replace(lineage=dict(entry.lineage)) for entry in first.entries()]
        for entry, own in zip(self._entries, first.entries(), strict=True):
            ledger.notes.also(entry.lineage, own.lineage)
        self._is_open = bool(first.unknowns)
        self._shaping = dict(first.shaping)
        self._is_distinct = False

    def add(self, operation: exp.Expr, branch: RowSet) -> None:
        self._is_distinct |= bool(operation.args.get("distinct"))
        if not isinstance(operation, exp.Union):
            compared = merged(map(lineage_of, (*self._entries, *branch.entries())))
            evidence = FlowEvidence(self._ledger.line, "INTERSECT" if isinstance(operation, exp.Intersect) else "MINUS")
            carry(compared, Subtype.FILTER, self._shaping, evidence)
        if isinstance(operation, exp.Except):
            # Its values never reach the result: they only remove rows.
            carry(branch.shaping, Subtype.FILTER, self._shaping)
            return
        carry(branch.shaping, IDENTITY, self._shaping)
        if operation.args.get("by_name"):
            self._add_by_name(branch)
        elif self._is_open:
            self._add_to_unknown(branch)
        else:
            self._add_by_position(branch)

    def relation(self) -> RowSet:
        if self._is_distinct:
            group_by_all(self._entries, self._shaping, self._ledger.line, "A set operator removes duplicates")
        return RowSet(self._dialect, self._entries, self._shaping)

    def _add_by_position(self, branch: RowSet) -> None:
        lineages = by_position(branch.entries(), len(self._entries))
        if branch.unknowns:
            report_unknown_star(branch, self._ledger)
        elif len(lineages) != len(self._entries):
            tables = {origin._replace(column=None): e for origin, e in merged(lineages).items()}
            detail = "The branches of a set operator have different numbers of columns."
            self._ledger.gap(Reason.UNKNOWN_COLUMNS, detail, tables=(origin.table for origin in tables))
            lineages = [tables] * len(self._entries)
        for entry, lineage in zip(self._entries, lineages, strict=False):
            carry(lineage, IDENTITY, entry.lineage)
            self._ledger.notes.also(entry.lineage, lineage)

    def _add_to_unknown(self, branch: RowSet) -> None:
        """Columns pair up from each end as far as the first unknown star. Between, only the tables are known."""
        own, theirs = list(range(len(self._entries))), list(branch.entries())
        for end in (0, -1):
            while (
                own
                and theirs
                and isinstance(self._entries[own[end]], ResultColumn)
                and isinstance(theirs[end], ResultColumn)
            ):
                carry(theirs.pop(end).lineage, IDENTITY, self._entries[own.pop(end)].lineage)
        tables = {origin._replace(column=None): e for origin, e in merged(map(lineage_of, theirs)).items()}
        for index in own:
            entry = self._entries[index]
            is_same_star = (
                len(own) == len(theirs) == 1 and not isinstance(entry, ResultColumn) and entry[:2] == theirs[0][:2]
            )
            if tables and not is_same_star:
                carry(tables, IDENTITY, entry.lineage)
                if isinstance(entry, ResultColumn):
                    report_unknown_star(RowSet(self._dialect, self._entries), self._ledger)
                else:
                    self._entries[index] = entry._replace(is_vague=True)

    def _add_by_name(self, branch: RowSet) -> None:
        if branch.unknowns:
            report_unknown_star(branch, self._ledger)
        own = {(entry.name or "").upper(): entry for entry in self._entries if isinstance(entry, ResultColumn)}
        for entry in branch.entries():
            if isinstance(entry, ResultColumn) and (same := own.get((entry.name or "").upper())):
                carry(entry.lineage, IDENTITY, same.lineage)
            else:
                self._entries.append(entry._replace(lineage=dict(entry.lineage)))
