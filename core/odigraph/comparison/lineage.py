"""The lineage of the new jobs, with each edge once and every name in lower case."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter

Column = tuple[str, str]
"""A table and one of its columns."""
WHOLE_TABLE = ""
"""Stands for the column where only the table is known."""

Link = tuple[str, str, str]
"""An edge into a given table, as the source table, the source column and the target column."""


@dataclass(slots=True)
class UnityLineage:
    """Readers fill it. A table is `catalog.schema.table`, or a path."""

    links: defaultdict[str, dict[Link, bool]] = field(default_factory=lambda: defaultdict(dict))
    """By target table; one that is written from no source has none. A link is False where Unity only saw it through
    a view, so it can confirm an ODI flow but is no flow of its own."""
    addresses: dict[str, str] = field(default_factory=dict)
    """The table behind each OpenLineage address, which identifies a dataset with no mapping."""
    rows: int = 0
    has_conditions: bool = True
    """A column that only a CASE condition fills has a link too. OpenLineage's producers may leave those out."""

    def add(self, source: str, source_column: str, target: str, column: str, direct: bool = True) -> None:
        if not (source_column and column):
            source_column = column = WHOLE_TABLE
        if source == target and source_column == column:
            return
        if direct:
            self.links[target][source, source_column, column] = True
        else:
            self.links[target].setdefault((source, source_column, column), False)

    def add_direct(self, target: str, links: Iterable[Link]) -> None:
        """`add` for many links at once. Each must have both its columns."""
        if found := {link: True for link in links if link[0] != target or link[1] != link[2]}:
            self.links[target] |= found

    def add_written(self, table: str) -> None:
        self.links.setdefault(table, {})

    def has_columns(self) -> bool:
        return any(column for links in self.links.values() for _, column, _ in links)

    def tables(self) -> set[str]:
        return source_tables(chain.from_iterable(self.links.values())).union(self.links)


def source_tables(links: Iterable[Link]) -> set[str]:
    return set(map(itemgetter(0), links))


def folded(name: str) -> str:
    """Unity compares names without case, and quotes odd ones in backticks."""
    name = name.replace("\0", "").strip().replace("`", "").lower()
    return name.removeprefix("dbfs:").rstrip("/") if "/" in name else name
