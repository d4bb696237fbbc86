"""Rewrites one table, and leaves alone the rows that it holds already.

The rows of one owner, such as a job's flows, are a section. The table `sections` has the place and the digest of each.
A section is kept only if its digest is that of the records that would be written, and no node that it names has been
renumbered. So the result never depends on what the file held.

Readers take rows in the order of their numbers, so spare numbers follow each section for it to grow into.
One that outgrows them displaces the next, which is then written again.
"""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from odigraph.stores.batches import Batch, batches_of, stamped
from odigraph.stores.sqlite.schema import INDEXES

_Row = TypeVar("_Row")

_MAX_SECTION_ROWS = 10_000
_MIN_SPARE_NUMBERS = 16
_MAX_SHARE_WRITTEN = 0.25
_FEW_ROWS = 10_000
"""Beyond both of these, it is quicker to write all the rest, and then to build the indexes anew."""


class _Section(NamedTuple):
    first: int
    size: int
    digest: bytes


def sections_of(records: Iterable[_Row], owner_of: Callable[[_Row], str | None]) -> Iterator[Batch[_Row]]:
    """A stamped batch is one section. Any other is read, split by owner, and stamped here."""
    for batch in batches_of(records):
        yield from [batch] if batch.stamp else map(stamped, _by_owner(batch.read(), owner_of))


def _by_owner(rows: Iterable[_Row], owner_of: Callable[[_Row], str | None]) -> Iterator[list[_Row]]:
    """A row without an owner of its own goes with the row before it."""
    section: list[_Row] = []
    current = None
    for row in rows:
        owner = owner_of(row) or current
        if section and (owner != current or len(section) == _MAX_SECTION_ROWS):
            yield section
            section = []
        current = owner
        section.append(row)
    if section:
        yield section


class SectionedTable:
    """Is given every section in order, and is then finished. `companions` are tables with the same row numbers."""

    def __init__(self, connection: sqlite3.Connection, name: str, *companions: str) -> None:
        self._connection = connection
        self._name = name
        self._tables = (name, *companions)
        query = "SELECT first, size, digest FROM sections WHERE name = ? ORDER BY first"
        self._ahead = deque(map(_Section._make, connection.execute(query, (name,))))
        """The stored sections that have been neither kept nor deleted yet."""
        self._starts = {section.digest: section.first for section in reversed(self._ahead) if section.digest}
        self._allowance = max(_FEW_ROWS, _MAX_SHARE_WRITTEN * sum(section.size for section in self._ahead))
        self._next = 1

    @property
    def has_old_rows(self) -> bool:
        """True while some stored section has been neither kept nor deleted."""
        return bool(self._ahead)

    def keep(self, digest: bytes | None) -> bool:
        """Leaves the next section as it is stored, if it is. Otherwise the caller must `place` it."""
        if not self._ahead or (first := self._starts.get(digest or b"", 0)) < self._ahead[0].first:
            return False
        self._delete_before(first)
        self._next = first + self._ahead.popleft().size
        return True

    def place(self, digest: bytes | None, size: int, former: int | None = None) -> range:
        """Returns free numbers, at which the caller inserts the rows. `former` is the first row's present number."""
        first = max(self._next, former or 0)
        self._delete_before(first + size)
        self._allowance -= size
        if self._allowance < 0 and self._ahead:
            for index in INDEXES[self._name]:
                self._connection.execute(f"DROP INDEX {index}")
            self._delete_rest()
        self._next = first + size + (0 if self._ahead else _MIN_SPARE_NUMBERS + size // 2)
        self._connection.execute("INSERT INTO sections VALUES (?, ?, ?, ?)", (self._name, first, size, digest))
        return range(first, first + size)

    def finish(self) -> None:
        self._delete_rest()
        for index, definition in INDEXES[self._name].items():
            self._connection.execute(definition.format(f"IF NOT EXISTS {index} ON {self._name}"))

    def _delete_rest(self) -> None:
        if self._ahead:
            self._delete_before(self._ahead[-1].first + 1)

    def _delete_before(self, number: int) -> None:
        """Deletes each of the sections ahead that starts before this number."""
        doomed = []
        while self._ahead and self._ahead[0].first < number:
            doomed.append(self._ahead.popleft())
        if doomed:
            span = doomed[0].first, doomed[-1].first + doomed[-1].size - 1
            self._connection.execute(
                "DELETE FROM sections WHERE name = ? AND first BETWEEN ? AND ?", (self._name, *span)
            )
            for table in self._tables:
                self._connection.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", span)


def spoil_sections(connection: sqlite3.Connection, table: str, condition: str) -> None:
    """Has each section written again that holds a row which meets the condition."""
    holder = f"SELECT max(first) FROM sections WHERE name = '{table}' AND first <= {table}.rowid"
    connection.execute(
        f"UPDATE sections SET digest = x'' WHERE name = '{table}' "
        f"AND first IN (SELECT ({holder}) FROM {table} WHERE {condition})"
    )
