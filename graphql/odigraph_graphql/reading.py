"""One request's view of one graph. What the fields of a level ask for is fetched in one round trip."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Concatenate, ParamSpec, Protocol, TypeVar

import strawberry
from strawberry.dataloader import DataLoader

from odigraph.assessment.answer import Assessment
from odigraph.checkpoints import watched_by
from odigraph.iterables import grouped
from odigraph.model import DatasetNode, Edge, Flow, Node, Relation, edge_type
from odigraph.queries.containers import datasets_in
from odigraph.queries.gaps import RankedGap
from odigraph.queries.overview import Overview
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph_graphql.limits import MAX_ITEMS, MAX_ROWS_READ, LimitError

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


class Surveys(Protocol):
    """The questions that read a whole graph. A server keeps their answers until the next harvest."""

    def overview(self, snapshot: Snapshot) -> Overview: ...

    def gaps(self, snapshot: Snapshot) -> Sequence[RankedGap]: ...

    def assessment(self, snapshot: Snapshot, target: str | None) -> Assessment: ...


class Reading:
    def __init__(self, snapshot: Snapshot, surveys: Surveys) -> None:
        self.snapshot = snapshot
        self.surveys = surveys
        self._nodes = Nodes(snapshot)
        self._held: dict[str, list[DatasetNode]] = {}
        self._items = 0
        self._rows_read = 0
        self.node = _loader(self._fetch_nodes)
        self.dormant = _loader(self._fetch_dormancy)
        self.flows_of = _loader(lambda jobs: _split(snapshot.flows_of(jobs), "job", jobs))
        self.flows = cache(lambda direction: _loader(partial(self._fetch_flows, direction)))
        self.edges = cache(lambda relation, direction: _loader(partial(self._fetch_edges, relation, direction)))

    def datasets_in(self, container: Node) -> list[DatasetNode]:
        if container.id not in self._held:
            self._held[container.id] = datasets_in(self.snapshot, container)
        return self._held[container.id]

    def ask(
        self,
        question: Callable[Concatenate[Snapshot, _Arguments], _Value],
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Value:
        """A walk costs what it reads, however little of its answer is kept."""
        if self._rows_read > MAX_ROWS_READ:
            raise LimitError(f"The query has already read over {MAX_ROWS_READ:,} rows. Ask this in a query of its own.")
        with watched_by(self._count):
            return question(self.snapshot, *args, **kwargs)

    def _count(self, rows: int) -> None:
        self._rows_read += rows

    def spend(self, items: int) -> None:
        """Lists inside lists multiply, so their sizes are also limited in sum."""
        self._items += items
        if self._items > MAX_ITEMS:
            raise LimitError(f"The answer would hold over {MAX_ITEMS:,} items. Ask for smaller pages or fewer levels.")

    def _fetch_nodes(self, ids: list[str]) -> list[Node]:
        self._nodes.load(ids)
        return [self._nodes[node] for node in ids]

    def _fetch_dormancy(self, places: list[str]) -> list[bool]:
        self._nodes.load_places(places)
        return [self._nodes.is_dormant(place) for place in places]

    def _fetch_flows(self, direction: Direction, ids: list[str]) -> list[list[Flow]]:
        return _split(self.snapshot.flows(ids, direction), direction.value, ids)

    def _fetch_edges(self, relation: Relation, direction: Direction, ids: list[str]) -> list[list[Edge]]:
        return _split(self.snapshot.edges(ids, direction, edge_type(relation)), direction.value, ids)


Info = strawberry.Info[Reading, None]


def _loader(fetch: Callable[[list[str]], Sequence[_Value]]) -> DataLoader[str, _Value]:
    async def load(keys: list[str]) -> Sequence[_Value]:
        return fetch(keys)

    return DataLoader(load)


def _split(items: Sequence[_Value], field: str, keys: Sequence[Hashable]) -> list[list[_Value]]:
    groups = grouped(items, lambda item: getattr(item, field))
    return [groups[key] for key in keys]
