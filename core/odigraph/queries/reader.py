"""A snapshot's nodes, fetched in batches and at most once each, and which of its steps ever run."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from odigraph import ids
from odigraph.model import Edge, Node
from odigraph.stores.protocol import Snapshot

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


class Nodes:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._known: dict[str, Node] = {}
        self._dormant: dict[str, bool] = {}

    def load(self, wanted: Iterable[str | None]) -> None:
        missing = {node for node in wanted if node and node not in self._known}
        if missing:
            self._known.update(self._snapshot.nodes(missing))
            # An edge may outlive its end, as a call to a scenario that was not exported does.
            for node in missing.difference(self._known):
                self._known[node] = Node(node, ids.kind_of(node), ids.parts(node)[-1])

    def __getitem__(self, node: str) -> Node:
        """The node must have been loaded."""
        return self._known[node]

    def name(self, node: str | None) -> str | None:
        return self._known[node].name if node else None

    def load_places(self, places: Iterable[str | None]) -> None:
        """Load steps or jobs, with all that holds them, so that `is_dormant` can judge them."""
        pending = {place for place in places if place and place not in self._dormant}
        seen: set[str] = set()
        while pending:
            seen |= pending
            self.load([*pending, *(ids.job_of(place) for place in pending if _is_step(place))])
            pending = {self._holder(place) for place in pending if _is_step(place)} - seen

    def is_dormant(self, place: str | None) -> bool:
        """Whether a step or job never runs: it, or something that holds it, is disabled, unreachable or superseded."""
        if place is None:
            return False
        if place not in self._dormant:
            attributes = self._known[place].attributes
            self._dormant[place] = bool(
                attributes.get("disabled")
                or attributes.get("unreachable")
                or attributes.get("status") == "superseded"
                or (_is_step(place) and self.is_dormant(self._holder(place)))
            )
        return self._dormant[place]

    def _holder(self, step: str) -> str:
        return self._known[step].attributes.get("parent") or ids.job_of(step)


def _is_step(node: str) -> bool:
    return node.startswith("step:")


def job_behind(feeds: Edge) -> str | None:
    """A `feeds` edge joins two datasets, so only its step tells the job."""
    return ids.job_of(feeds.step) if feeds.step else None


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> defaultdict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
