"""Stored code is interpreted once for all its callers, so each of them depends on all that it has looked up."""

from collections.abc import Iterable
from functools import partial

from odigraph_loaders.column_lists import ColumnList
from odigraph_loaders.lookups import SharedLookups
from odigraph_loaders.names import NameResolver, ObjectName, ResolvedTable, StoredCode, ViewBases
from odigraph_loaders.trace import Table


class TrackedNames:
    """Implements `NameResolver` for one unit of stored code, which reaches the catalog in no other way."""

    def __init__(self, names: NameResolver, lookups: SharedLookups) -> None:
        self._names = names
        self._lookups = lookups

    def table(self, name: ObjectName) -> ResolvedTable:
        return self._tracked(self._lookups.during(self._names.table, name))

    def view_bases(self, view: Table) -> ViewBases | None:
        """The columns in these are part of the answer already."""
        return self._lookups.during(self._names.view_bases, view)

    def stored_code(self, name: ObjectName) -> StoredCode | None:
        return self._lookups.during(self._names.stored_code, name)

    def sequence(self, name: ObjectName) -> str | None:
        return self._lookups.during(self._names.sequence, name)

    def known_tables(self, names: Iterable[ObjectName]) -> list[Table]:
        return self._lookups.during(self._names.known_tables, names)

    def _tracked(self, resolved: ResolvedTable) -> ResolvedTable:
        """The table's columns are looked up later."""
        columns, namesake = resolved.columns, resolved.namesake
        if isinstance(columns, ColumnList):
            columns = columns.noting_through(lambda note: partial(self._lookups.during, note))
        return resolved._replace(columns=columns, namesake=namesake and self._tracked(namesake))
