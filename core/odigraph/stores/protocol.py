"""What every store offers. The analyses are written against this alone."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from enum import Enum
from typing import Protocol

from odigraph.model import EdgeT, Flow, Graph, GraphInfo, Kind, Node, NodeT, ReadEdge, RunEdge, UseEdge, WriteEdge
from odigraph.programs import Action

FORMAT_VERSION = 5
"""All formats are read alike. Format 2 added kinds, gap reasons and values. Later ones differ in packed programs."""


class Direction(Enum):
    OUT = "source"
    """The given nodes are the source."""
    IN = "target"
    """The given nodes are the target."""

    @property
    def opposite(self) -> "Direction":
        return Direction.IN if self is Direction.OUT else Direction.OUT


class Snapshot(Protocol):
    """One whole graph, pinned. Each call is one or two round trips, however many ids it is given.

    Results come in the order in which the graph was written, which a harvest keeps the same for the same inputs.
    A store that cannot finish on the pinned graph raises GraphReplacedError rather than answer short.
    """

    @property
    def info(self) -> GraphInfo: ...

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        """Unknown ids are left out."""

    def contents(self, holders: Collection[str]) -> list[tuple[str, Node]]:
        """The nodes that these contain, each after its holder's id."""

    def edges(self, ids: Collection[str], direction: Direction, *types: type[EdgeT]) -> list[EdgeT]: ...

    def first_edges(self, ids: Collection[str], direction: Direction, edge_type: type[EdgeT]) -> list[EdgeT]:
        """Returns the first edge to each node at the far end. A walk needs no more, and a hub has many."""

    def flows(self, ids: Collection[str], direction: Direction) -> list[Flow]:
        """Flows that leave or enter exactly these nodes. A dataset's id does not stand for its columns."""

    def first_flows(self, sources: Collection[str], wanted: Callable[[str], bool] = bool) -> list[Flow]:
        """Returns the first flow from these nodes into each target whose id is `wanted`."""

    def flows_of(self, jobs: Collection[str]) -> list[Flow]: ...

    def packed_programs(self, jobs: Collection[str]) -> dict[str, bytes]:
        """The records of `packing.py`, by job. Any job may be left out, and all are in a graph of an earlier format."""

    def named(self, name: str) -> list[Node]:
        """Nodes whose name is `name` or ends in `.name`, in any letter case. Steps and gaps are not found."""

    def search(self, text: str, kinds: Collection[Kind], limit: int) -> list[Node]:
        """Nodes whose name holds `text` in any letter case: shortest name first, then by id."""

    def scan_nodes(self, *types: type[NodeT]) -> Iterator[NodeT]:
        """A class stands for all its kinds: `JobNode` gives every job, and `Node` everything."""

    def scan_edges(self, *types: type[EdgeT]) -> Iterator[EdgeT]: ...

    def scan_flows(self) -> Iterator[Flow]: ...


class Store(Protocol):
    """Safe to share between threads; a snapshot is used by one thread at a time."""

    @property
    def location(self) -> str:
        """The path or URL, without credentials."""

    def current(self) -> GraphInfo | None:
        """Describes the stored graph, or returns None while there is none."""

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """Raises StoreError if there is no graph."""

    def replace(self, graph: Graph, approve: Callable[[GraphInfo], None] | None = None) -> None:
        """Swap the whole graph atomically. `approve` sees the graph about to be lost, and raises to keep it."""

    def renew(self, info: GraphInfo) -> bool:
        """Gives the stored graph this description, if it has the same stamp. Says whether it has."""

    def close(self) -> None: ...


def actions_of(snapshot: Snapshot, nodes: Collection[str], direction: Direction) -> list[Action]:
    """What these jobs do or, with `Direction.IN`, what is done to these nodes."""
    types: list[type[Action]] = [ReadEdge, WriteEdge, RunEdge, UseEdge]
    return snapshot.edges(nodes, direction, *types)


UNNAMED_KINDS = frozenset({Kind.STEP, Kind.GAP})


def last_name_part(name: str) -> str:
    """The key under which stores index a name for `Snapshot.named`."""
    return name.rpartition(".")[2].casefold()


def has_suffix(name: str, suffix: str) -> bool:
    return f".{name}".casefold().endswith(f".{suffix}".casefold())
