"""Which part of the graph a diagram shows. A large graph opens a hop at a time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from odigraph import ids
from odigraph.model import Edge, Kind, Node, Relation
from odigraph.queries.lineage import Level, Lineage, lineage
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

MAX_TABLES = 150
MAX_PATH_COLUMNS = 1_000
_FIRST_SIGHT = 24
"""Without a depth, hops are added while the diagram stays within this many tables."""


@dataclass(frozen=True, slots=True)
class View:
    """What the user has chosen. All of it is in the page's URL, as ids."""

    name: str
    depth: int | None = None
    upstream_of: Collection[str] = ()
    downstream_of: Collection[str] = ()
    opened: Collection[str] = ()
    column: str | None = None
    indirect: bool = True


class Selection:
    """The chosen tables, and every live feed that has an end among them."""

    def __init__(self, snapshot: Snapshot, nodes: Nodes, indirect: bool) -> None:
        self._snapshot = snapshot
        self._nodes = nodes
        self._indirect = indirect
        self._feeds: dict[Direction, dict[str, list[Edge]]] = {direction: {} for direction in Direction}
        self.tables: dict[str, None] = {}
        self.truncated = False

    def add(self, tables: Iterable[str]) -> None:
        for table in tables:
            if table in self.tables or len(self.tables) < MAX_TABLES:
                self.tables[table] = None
            else:
                self.truncated = True

    def add_around(self, starts: Collection[str], depth: int | None) -> None:
        """Upstream and downstream alike, a whole hop or none of it."""
        frontiers = {direction: [start for start in starts if start in self.tables] for direction in Direction}
        seen = {direction: set(starts) for direction in Direction}
        hops = 0
        while any(frontiers.values()) and hops != depth and not self.truncated:
            hops += 1
            for direction in Direction:
                found = [
                    table for table in self.beyond(frontiers[direction], direction) if table not in seen[direction]
                ]
                size = len({*self.tables, *found})
                if depth is None and size > (_FIRST_SIGHT if hops > 1 else MAX_TABLES // 2):
                    found = []
                self.add(found)
                seen[direction].update(found)
                frontiers[direction] = found

    def beyond(self, tables: Collection[str], direction: Direction) -> list[str]:
        feeds = self.feeds(tables, direction)
        return sorted({edge.target if direction is Direction.OUT else edge.source for edge in feeds})

    def feeds(self, tables: Collection[str], direction: Direction) -> list[Edge]:
        known = self._feeds[direction]
        if missing := [table for table in tables if table not in known]:
            known.update((table, []) for table in missing)
            edges = self._snapshot.edges(missing, direction, [Relation.FEEDS])
            self._nodes.load_places(edge.step for edge in edges)
            for edge in edges:
                if (self._indirect or is_direct(edge)) and not self._nodes.is_dormant(edge.step):
                    known[getattr(edge, direction.value)].append(edge)
        return [edge for table in tables for edge in known[table]]


def is_direct(feed: Edge) -> bool:
    return bool(feed.attributes.get("direct", True))


def own_tables(snapshot: Snapshot, subject: Node) -> list[str]:
    """A table itself, a column's table, a schema's tables, or those that a job and its callees move data between."""
    if subject.kind in (Kind.DATASET, Kind.COLUMN):
        return [ids.dataset_of(subject.id)]
    found = lineage(snapshot, subject.id, level=Level.TABLE, depth=1, limit=1)
    return [node.id for node in found.nodes if node.distance == 0]


def column_path(snapshot: Snapshot, column: str, indirect: bool) -> Lineage:
    return lineage(snapshot, column, level=Level.COLUMN, limit=MAX_PATH_COLUMNS, indirect=indirect)
