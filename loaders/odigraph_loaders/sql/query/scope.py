"""The names that one query block can see."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.query.relations import Entry, Field, Lineage, Relation


@dataclass(slots=True, eq=False)
class Range:
    """One member of a FROM clause. `schemas` are those that may qualify its name."""

    name: str | None
    relation: Relation
    schemas: tuple[str | None, ...] = ()
    joined: set[str] = field(default_factory=set)
    """The keys of its columns that USING or NATURAL has merged."""
    is_function: bool = False


@dataclass(slots=True)
class CommonTable:
    relation: Relation
    is_used: bool = False


class Scope:
    __slots__ = (
        "aliases",
        "common_tables",
        "counts_rows",
        "dialect",
        "joined",
        "layout",
        "named",
        "parent",
        "ranges",
        "shaping",
        "touched",
        "windows",
    )

    def __init__(self, dialect: Dialect, parent: "Scope | None" = None) -> None:
        self.dialect, self.parent = dialect, parent
        self.ranges: list[Range] = []
        self.named: dict[str, list[Range]] = {}
        self.layout: list[Range | Field] = []
        """The order of a star: USING puts its columns first."""
        self.joined: dict[str, Lineage] = {}
        self.aliases: dict[str, Lineage] = {}
        self.common_tables: dict[str, CommonTable] = {}
        self.windows: dict[str, exp.Expr] = {}
        self.shaping: Lineage = {}
        self.counts_rows = False
        """It has an aggregate or a window, whose value depends on how many rows there are."""
        self.touched: set[Range] = set()
        """The ranges that the current condition has read: with two, it is a join."""

    def child(self) -> "Scope":
        return Scope(self.dialect, self)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def add(self, member: Range) -> Range:
        self.ranges.append(member)
        self.layout.append(member)
        if member.name is not None:
            self.named.setdefault(self.dialect.key(member.name), []).append(member)
        for origin, evidence in member.relation.shaping.items():
            self.shaping.setdefault(origin, evidence)
        return member

    def remove(self, member: Range) -> None:
        for members in (self.ranges, self.layout, self.named.get(self.dialect.key(member.name or ""), [])):
            if member in members:
                members.remove(member)

    def range(self, qualifier: Path) -> Range | None:
        """The innermost range that `t`, `schema.t` or `catalog.schema.t` names."""
        key = self.dialect.key
        name = key(qualifier[-1])
        scope: Scope | None = self
        while scope:
            for member in scope.named.get(name, ()):
                if len(qualifier) == 1 or any(key(s) == key(qualifier[-2]) for s in member.schemas if s is not None):
                    return member
                if member.schemas and not any(member.schemas):
                    return member
            scope = scope.parent
        return None

    def common_table(self, name: str) -> CommonTable | None:
        key = self.dialect.key(name)
        return next((scope.common_tables[key] for scope in self.outwards() if key in scope.common_tables), None)

    def star(self) -> list[Entry]:
        key = self.dialect.key
        entries: list[Entry] = []
        for member in self.layout:
            if isinstance(member, Field):
                entries.append(member)
            elif member.joined:
                own = member.relation.entries()
                entries += [e for e in own if not (isinstance(e, Field) and key(e.name or "") in member.joined)]
            else:
                entries += member.relation.entries()
        return entries
