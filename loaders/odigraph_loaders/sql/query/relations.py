"""Tables and query results, as lists of columns with their origins."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from odigraph.model import Confidence, Operation, Subtype
from odigraph_loaders.column_lists import column_finder
from odigraph_loaders.names import ResolvedTable
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.objects import SessionObjects
from odigraph_loaders.sql.syntax.source import FlowEvidence
from odigraph_loaders.trace import Access, ValueOrigin

Lineage = dict[ValueOrigin, FlowEvidence | None]
"""What a value depends on, each with the expression that shows it. Once it belongs to a column it never changes."""

IDENTITY = Subtype.IDENTITY
_new = tuple.__new__  # Twice as fast as calling a named tuple's class
THEN = {later: {earlier: earlier.then(later) for earlier in Subtype} for later in Subtype}


def carry(lineage: Lineage, subtype: Subtype, out: Lineage, evidence: FlowEvidence | None = None) -> Lineage:
    """Adds to `out` the origins as they are after one more hop. `evidence` replaces their own."""
    then = THEN[subtype]
    for origin, own in lineage.items():
        if (later := then[origin.subtype]) is not origin.subtype:
            origin = _new(ValueOrigin, (origin.table, origin.column, later, origin.confidence))
        out.setdefault(origin, evidence or own)
    return out


def merged(lineages: Iterable[Lineage]) -> Lineage:
    out: Lineage = {}
    for lineage in lineages:
        carry(lineage, IDENTITY, out)
    return out


def inferred(lineage: Lineage) -> Lineage:
    return {origin._replace(confidence=Confidence.INFERRED): evidence for origin, evidence in lineage.items()}


def in_order(origins: Iterable[ValueOrigin]) -> Lineage:
    """Returns a set of origins from outside, in an order that the hash seed does not decide."""
    return dict.fromkeys(sorted(origins, key=lambda origin: (origin.table, origin.column or "", origin[2:])))


class ResultColumn(NamedTuple):
    """A column of a row set, with its lineage. `name` is None for an expression without an alias."""

    name: str | None
    lineage: Lineage


class UnknownColumns(NamedTuple):
    """Columns whose number and names are not known.

    A name that is asked for is taken to be a column of `table`, and also to depend on `lineage`.
    """

    table: "TableRead | None"
    lineage: Lineage
    is_vague: bool = False
    """`lineage` stands for columns that cannot be matched up, so to use one is a gap."""

    def tables(self) -> Lineage:
        return (self.table.whole() if self.table else {}) | self.lineage


Entry = ResultColumn | UnknownColumns


def lineage_of(entry: Entry) -> Lineage:
    return entry.lineage if isinstance(entry, ResultColumn) else entry.tables()


class RowSet:
    """The columns of a table or of a query's result, and what shapes its rows."""

    def __init__(self, dialect: Dialect, entries: Sequence[Entry], shaping: Lineage | None = None) -> None:
        self.dialect = dialect
        self._entries = entries
        self._by_key: dict[str, Lineage] | None = None
        self.shaping = shaping or {}
        """What filters, joins, groups or sorts the rows."""
        self.unknowns = [entry for entry in entries if isinstance(entry, UnknownColumns)]

    def entries(self) -> Sequence[Entry]:
        """Returns what a star stands for."""
        return self._entries

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def origins(self) -> Iterator[ValueOrigin]:
        return (origin for entry in self.entries() for origin in lineage_of(entry))

    def names(self) -> Sequence[str]:
        return [entry.name for entry in self._entries if isinstance(entry, ResultColumn) and entry.name]

    def find(self, name: str) -> Lineage | None:
        """Returns the column of that name, if it is known to exist."""
        key = self.dialect.key
        if self._by_key is None:
            fields = reversed(self._entries)
            self._by_key = {
                key(f.name): f.lineage for f in fields if isinstance(f, ResultColumn) and f.name is not None
            }
            # A star shows the model's spelling, which may differ in case from the SQL's.
            self._by_key = {name.upper(): lineage for name, lineage in self._by_key.items()} | self._by_key
        found = self._by_key.get(name)
        return self._by_key.get(name.upper()) if found is None else found

    def renamed(self, names: Sequence[str]) -> "RowSet":
        """Returns the rows under the names of `alias (a, b)`, which go by position."""
        entries = self.entries()
        if not self.unknowns:
            fields = [ResultColumn(name, lineage_of(entry)) for name, entry in zip(names, entries, strict=False)]
            return RowSet(self.dialect, [*fields, *entries[len(fields) :]], self.shaping)
        lineages = by_position(entries, len(names))
        return RowSet(self.dialect, [ResultColumn(*pair) for pair in zip(names, lineages, strict=True)], self.shaping)


def unimplied(shaping: Lineage, values: Iterable[ValueOrigin]) -> Lineage:
    """Leaves out that DISTINCT groups by a column whose value flows anyway."""
    if not shaping or not any(evidence and evidence.implied for evidence in shaping.values()):
        return shaping
    flowing = {origin[:2] for origin in values}
    return {origin: e for origin, e in shaping.items() if not (e and e.implied and origin[:2] in flowing)}


def by_position(entries: Sequence[Entry], width: int) -> list[Lineage]:
    """Returns the lineage of each of `width` columns.

    Those between the first and the last unknown star all get the same.
    """
    unknown = [index for index, entry in enumerate(entries) if isinstance(entry, UnknownColumns)]
    if not unknown:
        return [entry.lineage for entry in entries]
    before, after = entries[: unknown[0]], entries[unknown[-1] + 1 :]
    between = merged(map(lineage_of, entries[unknown[0] : unknown[-1] + 1]))
    between = {origin._replace(column=None): evidence for origin, evidence in between.items()}
    middle = [between] * (width - len(before) - len(after))
    return [*map(lineage_of, before), *middle, *map(lineage_of, after)][:width]


class TableRead(RowSet):
    """A real table. It notes which of its columns the statement names."""

    def __init__(self, resolved: ResolvedTable, line: int, objects: SessionObjects, dialect: Dialect) -> None:
        self.dialect, self.shaping = dialect, {}
        self.resolved, self.line = resolved, line
        self.references = 0
        """How often it stands in a FROM clause. The target of DML does not count."""
        self.any_column = False
        self._named: dict[str, Lineage] = {}
        self._find = column_finder(resolved.columns)
        self._objects, self._learnt = objects, objects.learnt(resolved.table)
        self.unknowns = [UnknownColumns(self, {})] if resolved.columns is None else []

    @property
    def is_read(self) -> bool:
        return bool(self.references or self._named or self.any_column)

    def entries(self) -> Sequence[Entry]:
        if self.resolved.columns is None:
            self.any_column = True
            return self.unknowns
        return [ResultColumn(column, self._column(column)) for column in self.resolved.columns]

    def find(self, name: str) -> Lineage | None:
        column = self._find(name)
        return None if column is None else self._named.get(column) or self._column(column)

    def names(self) -> Sequence[str]:
        return self.resolved.columns or ()

    def has(self, name: str) -> bool:
        """Returns whether it is described, or has been seen, to have the column."""
        return self._find(name) is not None or self.dialect.key(name) in self._learnt

    def spelling(self, name: str) -> str:
        """Returns the stored name of a column that the SQL shows it to have, whatever its model says."""
        known = self._find(name) or self._learnt.get(self.dialect.key(name))
        return known or self._objects.learn(self.resolved.table, name)

    def assume(self, name: str, *, certain: bool = True) -> Lineage:
        if certain or self.has(name):
            return self._column(self.spelling(name))
        return inferred(self._column(name))

    def whole(self) -> Lineage:
        """Returns the table, where it is not known which of its columns is meant."""
        self.any_column = True
        return {ValueOrigin(self.resolved.table, None, IDENTITY, self.resolved.confidence): None}

    def access(self) -> Access:
        table, _, confidence, naming, through = self.resolved[:5]
        columns = frozenset(self._named)
        return Access(
            table, Operation.SELECT, self.line, columns, self.any_column, False, False, naming, through, confidence
        )

    def _column(self, column: str) -> Lineage:
        lineage = self._named.get(column)
        if lineage is None:
            origin = _new(ValueOrigin, (self.resolved.table, column, IDENTITY, self.resolved.confidence))
            lineage = self._named[column] = {origin: None}
        return lineage
