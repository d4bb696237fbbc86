"""What one statement reads, writes and cannot know. It reaches the trace only if the whole statement is understood."""

from collections.abc import Iterable, Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Operation, Subtype
from odigraph.names import dotted
from odigraph_loaders.names import ObjectName, ResolvedTable
from odigraph_loaders.sql.objects import SessionObjects
from odigraph_loaders.sql.query.note_taker import NoteTaker
from odigraph_loaders.sql.query.relations import Lineage, RowSet, TableRead, UnknownColumns
from odigraph_loaders.sql.syntax.source import FlowEvidence, StatementSource, leaves
from odigraph_loaders.sql.syntax.tokens import STRINGS
from odigraph_loaders.trace import Access, Definition, Gap, Table, Trace, TracedFlow

SHAPES_ALL_ROWS = frozenset({Subtype.FILTER, Subtype.JOIN, Subtype.GROUP_BY, Subtype.SORT})


class StatementLedger:
    """Gathers the reads, writes, flows and gaps of one statement, until `commit` adds them to the trace."""

    def __init__(self, source: StatementSource, objects: SessionObjects) -> None:
        self.source, self.objects = source, objects
        self.definitions: list[Definition] = []
        self.uses: set[str] = set()
        self.notes = NoteTaker(source)
        self._pasted: set[str] = set()
        self.line = source.line_at(source.items[0].start if source.items else 0)
        self._reads: dict[Table, TableRead] = {}
        self._writes: list[Access] = []
        self._flows: dict[tuple[object, ...], TracedFlow] = {}
        self._gaps: dict[tuple[Reason, str], Gap] = {}

    def gap(
        self,
        reason: Reason,
        detail: str,
        line: int | None = None,
        tables: Iterable[Table] = (),
        subject: str | None = None,
    ) -> None:
        detail = self.source.labelled(detail)
        gap = Gap(reason, detail, line or self.line, tuple(dict.fromkeys(tables)), subject)
        self._gaps.setdefault((reason, detail), gap)

    def is_pasted(self, text: str, line: int | None = None, role: str = "a name") -> bool:
        """Returns whether a variable decides this piece of code. If so, that is a gap."""
        keys = self.source.markers(text) if self.source.inputs else ()
        for key in keys:
            self._pasted.add(key)
            detail = f"{self.source.inputs[key].label} is only known at run time, and is used in {role}."
            self.gap(Reason.UNRESOLVED_VARIABLE, detail, line, subject=self.source.inputs[key].label)
        return bool(keys)

    def blame_pasted_values(self) -> bool:
        """Where a statement makes no sense, any variable outside its strings may have held SQL text."""
        if not self.source.has_markers:
            return False
        tokens = leaves(self.source.items)
        code = " ".join(token.text for token in tokens if token.token_type not in STRINGS)
        return self.is_pasted(code if self.source.items else self.source.text, role="place of SQL text")

    def resolve(self, name: ObjectName, line: int | None = None, *, own: bool = False) -> ResolvedTable | None:
        """Returns None, with a gap, where the name is only known at run time.

        `own` is for DDL, which follows no synonym.
        """
        if self.source.inputs and self.is_pasted(dotted(*self.objects.qualified(name)), line):
            return None
        first = name.name if (name.schema or "").startswith("&") else name.catalog or name.schema or name.name
        if first.startswith((":", "&") if self.source.dialect.name == "tsql" else (":", "&", "#")):
            self.gap(Reason.UNRESOLVED_VARIABLE, f"{first} is only known at run time, and is used in a name.", line)
            return None
        resolved = self.objects.own_table(name) if own else self.objects.table(name)
        if resolved.unknown_link:
            detail = f"Where the database link {resolved.unknown_link} leads is not known."
            self.gap(Reason.UNKNOWN_LINK, detail, line, [resolved.table], resolved.unknown_link)
        return resolved

    def read(self, resolved: ResolvedTable, line: int) -> TableRead:
        read = self._reads.get(resolved.table)
        if read is None:
            read = self._reads[resolved.table] = TableRead(resolved, line, self.objects, self.source.dialect)
        read.references += 1
        return read

    def reading(self, table: Table) -> TableRead | None:
        return self._reads.get(table)

    def open(self, name: ObjectName, line: int) -> RowSet:
        resolved = self.resolve(name, line)
        return self.read(resolved, line) if resolved else RowSet(self.source.dialect, [UnknownColumns(None, {})])

    def write(
        self,
        target: ResolvedTable,
        operation: Operation,
        columns: Iterable[str] = (),
        *,
        any_column: bool = False,
        clears: bool = False,
        guarded: bool = False,
        reshapes: bool = False,
    ) -> None:
        how = target.naming, target.through, target.confidence
        write = Access(target.table, operation, self.line, frozenset(columns), any_column, clears, guarded, *how)
        self._writes.append(write._replace(reshapes=True) if reshapes else write)

    def flow(
        self, lineage: Lineage, target: ResolvedTable, column: str | None, evidence: FlowEvidence | None = None
    ) -> None:
        """Records the flows into a column or, without one, into the table. `evidence` is for origins that lack it."""
        table, flows = target.table, self._flows
        for origin, own in lineage.items():
            into = column
            if origin.subtype in SHAPES_ALL_ROWS or origin.column is None:
                into = None
            elif column is None:
                origin = origin._replace(column=None)
            if target.confidence is not origin.confidence:
                origin = origin._replace(confidence=origin.confidence.combined(target.confidence))
            key = origin, table, into
            if key not in flows:
                shown = own or evidence
                flows[key] = tuple.__new__(TracedFlow, key + (shown[:2] if shown else (self.line, None)))

    def commit(self, trace: Trace) -> None:
        mentions = self.notes.mentions()
        for table, read in self._reads.items():
            if read.is_read:
                trace.accesses.append(_mentioned(read.access(), mentions.get(table, ())))
        for write in self._writes:
            trace.accesses.append(_mentioned(write, self.notes.assigned(write.columns)))
        trace.flows += self._flows.values()
        trace.gaps += self._gaps.values()
        trace.definitions += self.definitions
        trace.uses |= self.uses
        trace.pasted_as_code |= self._pasted


def _mentioned(access: Access, mentions: Sequence[tuple[str, int]]) -> Access:
    start, columns = access.line or 0, access.columns
    distances = {(column, line - start): None for column, line in mentions if column in columns}
    return Access._make((*access[:-1], tuple(distances))) if distances else access
