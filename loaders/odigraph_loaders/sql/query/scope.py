"""The names that one query block can see."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from sqlglot import exp

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.query.relations import Entry, Lineage, ResultColumn, RowSet

_NONE: Mapping[str, Any] = MappingProxyType({})


@dataclass(slots=True, eq=False)
class RangeVariable:
    """One member of a FROM clause. `schemas` are those that may qualify its name."""

    name: str | None
    relation: RowSet
    schemas: tuple[str | None, ...] = ()
    joined: frozenset[str] = frozenset()
    """The keys of its columns that USING or NATURAL has merged."""
    is_function: bool = False


@dataclass(slots=True)
class CommonTable:
    """The result of a common table expression."""

    relation: RowSet
    is_used: bool = False


class QueryScope:
    """The tables, aliases and windows that one query block sees. Its parent is the block around it."""

    # Most blocks have none of these, so each is only made when it is needed.
    joined: Mapping[str, Lineage] = _NONE
    """The columns that USING or NATURAL has merged."""
    aliases: Mapping[str, Lineage] = _NONE
    common_tables: Mapping[str, CommonTable] = _NONE
    windows: Mapping[str, exp.Expr] = _NONE
    counts_rows = False
    """It has an aggregate or a window, whose value depends on how many rows there are."""

    def __init__(self, dialect: Dialect, parent: "QueryScope | None" = None) -> None:
        self.dialect, self.parent = dialect, parent
        self.ranges: list[RangeVariable] = []
        self.named: dict[str, list[RangeVariable]] = {}
        self.layout: list[RangeVariable | ResultColumn] = []
        """The order of a star: USING puts its columns first."""
        self.shaping: Lineage = {}
        self.touched: list[RangeVariable] = []
        """The ranges that the current condition has read: with two, it is a join."""
        if parent:
            self.common_tables = parent.common_tables

    def with_common_tables(self) -> "tuple[QueryScope, dict[str, CommonTable]]":
        """Returns a child, and the CTEs that it sees, for the caller to add to."""
        scope = self.child()
        scope.common_tables = tables = dict(self.common_tables)
        return scope, tables

    def child(self) -> "QueryScope":
        return QueryScope(self.dialect, self)

    def outwards(self) -> Iterator["QueryScope"]:
        scope: QueryScope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def add(self, member: RangeVariable) -> RangeVariable:
        self.ranges.append(member)
        self.layout.append(member)
        if member.name is not None:
            self.named.setdefault(self.dialect.key(member.name), []).append(member)
        self.shaping.update(member.relation.shaping)
        return member

    def remove(self, member: RangeVariable) -> None:
        for members in (self.ranges, self.layout, self.named.get(self.dialect.key(member.name or ""), [])):
            if member in members:
                members.remove(member)

    def range(self, qualifier: Path, column: str | None = None) -> RangeVariable | None:
        """Returns the innermost range that `t`, `schema.t` or `catalog.schema.t` names.

        Where several have that name, one that is known to have the column comes first.
        """
        name, first = self.dialect.key(qualifier[-1]), None
        scope: QueryScope | None = self
        while scope:
            members = scope.named.get(name, [])
            if column and len(members) > 1:
                members = sorted(members, key=lambda member: not member.relation.has(column))
            for member in members:
                if len(qualifier) == 1 or self._is_in(member, qualifier[-2]):
                    if column is None or member.relation.unknowns or member.relation.has(column):
                        return member
                    first = first or member
            scope = scope.parent
        return first

    def _is_in(self, member: RangeVariable, schema: str) -> bool:
        known = [self.dialect.key(each) for each in member.schemas if each]
        return self.dialect.key(schema) in known if known else bool(member.schemas)

    def star(self) -> list[Entry]:
        key = self.dialect.key
        entries: list[Entry] = []
        for member in self.layout:
            if isinstance(member, ResultColumn):
                entries.append(member)
            elif member.joined:
                own = member.relation.entries()
                entries += [e for e in own if not (isinstance(e, ResultColumn) and key(e.name or "") in member.joined)]
            else:
                entries += member.relation.entries()
        return entries
