"""Which part of the graph a diagram shows. A large graph opens a hop at a time."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from odigraph import ids
from odigraph.model import Confidence, ConsumerNode, FeedEdge, Kind, Node, ReadEdge
from odigraph.queries.lineage import Level, Way, lineage
from odigraph.queries.reader import Nodes, job_behind
from odigraph.stores.protocol import Direction, Snapshot

MAX_TABLES = 150
_FIRST_SIGHT = 24
"""Without a depth, hops are added while the diagram stays within this many tables."""
_DIRECTIONS = {Way.UPSTREAM: [Direction.IN], Way.DOWNSTREAM: [Direction.OUT], Way.BOTH: list(Direction)}


@dataclass(frozen=True, slots=True)
class View:
    """What the user has chosen. All of it is in the page's URL, as ids."""

    name: str
    depth: int | None = None
    direction: Way = Way.BOTH
    upstream_of: Collection[str] = ()
    downstream_of: Collection[str] = ()
    opened: Collection[str] = ()
    whole: Collection[str] = ()
    """The wide tables that show all their columns."""
    searches: Mapping[str, str] = field(default_factory=dict)
    """The text that a wide table's columns must hold."""
    column: str | None = None
    indirect: bool = True
    """Whether a table that only filters another is its neighbour."""
    shaping: bool = False
    """Whether a column's path includes what filters and joins it."""


class DiagramTables:
    """The chosen tables and consumers, and every live feed that has an end among them."""

    def __init__(self, snapshot: Snapshot, nodes: Nodes, indirect: bool) -> None:
        self._snapshot = snapshot
        self._nodes = nodes
        self._indirect = indirect
        self._feeds: dict[Direction, dict[str, list[FeedEdge]]] = {direction: {} for direction in Direction}
        self._to_consumers = _feeds_to_consumers(snapshot)
        self.tables: dict[str, None] = {}
        self.superseded: dict[str, Node] = {}
        """The scenario versions whose feeds were left out."""
        self.truncated = False

    def add(self, tables: Iterable[str]) -> None:
        for table in tables:
            if table in self.tables or len(self.tables) < MAX_TABLES:
                self.tables[table] = None
            else:
                self.truncated = True

    def add_around(self, starts: Collection[str], depth: int | None, way: Way) -> None:
        """Adds a whole hop or none of it."""
        frontiers = {direction: [start for start in starts if start in self.tables] for direction in _DIRECTIONS[way]}
        seen = {direction: set(starts) for direction in frontiers}
        hops = 0
        while any(frontiers.values()) and hops != depth and not self.truncated:
            hops += 1
            for direction, frontier in frontiers.items():
                found = [table for table in self.beyond(frontier, direction) if table not in seen[direction]]
                size = len({*self.tables, *found})
                if depth is None and size > (_FIRST_SIGHT if hops > 1 else MAX_TABLES // 2):
                    found = []
                self.add(found)
                seen[direction].update(found)
                frontiers[direction] = found

    def expand(self, asked: Mapping[Direction, Collection[str]]) -> None:
        """Only a table in the picture expands, so undoing one expansion also undoes those that were made from it."""
        pending = [(direction, table) for direction, tables in asked.items() for table in tables]
        while ready := [one for one in pending if one[1] in self.tables]:
            pending = [one for one in pending if one not in ready]
            for direction, table in ready:
                self.add(self.beyond([table], direction))

    def beyond(self, tables: Collection[str], direction: Direction) -> list[str]:
        feeds = self.feeds(tables, direction)
        return sorted({edge.target if direction is Direction.OUT else edge.source for edge in feeds})

    def feeds(self, tables: Collection[str], direction: Direction) -> list[FeedEdge]:
        known = self._feeds[direction]
        if missing := {table for table in tables if table not in known}:
            known.update((table, []) for table in missing)
            edges = [*self._snapshot.edges(missing, direction, FeedEdge), *self._to_consumers]
            self._nodes.load_places(edge.step for edge in edges)
            for edge in edges:
                near = edge.source if direction is Direction.OUT else edge.target
                if near not in missing or not (self._indirect or edge.direct):
                    continue
                if not self._nodes.is_dormant(edge.step):
                    known[near].append(edge)
                elif (job := job_behind(edge)) and self._nodes.is_dormant(job):
                    self.superseded[job] = self._nodes[job]
        return [edge for table in tables for edge in known[table]]


def _feeds_to_consumers(snapshot: Snapshot) -> list[FeedEdge]:
    consumers = [consumer.id for consumer in snapshot.scan_nodes(ConsumerNode)]
    reads = snapshot.edges(consumers, Direction.OUT, ReadEdge)
    pairs = dict.fromkeys((ids.dataset_of(read.target), read.source) for read in reads)
    return [FeedEdge(*pair, confidence=Confidence.DECLARED, direct=True) for pair in pairs]


def own_tables(snapshot: Snapshot, subject: Node) -> list[str]:
    """A table itself, a column's table, a schema's tables, or those that a job and its callees move data between."""
    if subject.kind in (Kind.DATASET, Kind.COLUMN, Kind.CONSUMER):
        return [ids.dataset_of(subject.id)]
    found = lineage(snapshot, subject.id, level=Level.TABLE, depth=1, limit=1)
    return [node.id for node in found.nodes if node.distance == 0]
