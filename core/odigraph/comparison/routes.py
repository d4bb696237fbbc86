"""Which edges of two graphs join the same ends. It knows no names, only which tables both graphs have.

A table that only one graph has is looked through: an edge out of it stands for all that flows into it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from odigraph.comparison.lineage import WHOLE_TABLE, Column, Link, source_tables
from odigraph.walks import reached

Via = tuple[Column, ...]
"""The columns between two ends, upstream first."""
Pair = tuple[Column, Column]


class UpstreamGraph:
    """One graph, walked upstream. A table's columns are indexed when the walk first gets there."""

    def __init__(self, links: Mapping[str, Iterable[Link]], shared: Collection[str]) -> None:
        self._links = links
        self._shared = shared
        self._indexed: dict[str, dict[str, list[Column]]] = {}
        self._ends: dict[Column, dict[Column, Via]] = {}
        self._own = self._tables_fed_by_shared()

    def sources_by_column(self, table: str) -> Mapping[str, list[Column]]:
        if table not in self._indexed:
            columns = self._indexed.setdefault(table, defaultdict(list))
            for source_table, source_column, column in self._links.get(table, ()):
                columns[column].append((source_table, source_column))
        return self._indexed[table]

    def sources(self, column: Column) -> list[Column]:
        return self.sources_by_column(column[0]).get(column[1], [])

    def inner_sources(self, column: Column) -> list[Column]:
        """The sources of a column that is looked through."""
        return self.sources(column) if column[0] in self._own else []

    def ends(self, column: Column) -> Mapping[Column, Via]:
        """The nearest columns, from `column` upstream, that are not looked through, each with a shortest way."""
        if not self.inner_sources(column):
            return {column: ()}
        if column not in self._ends:
            later = reached([column], lambda current: sorted(self.inner_sources(current)))
            ends = (each for each in later if not self.inner_sources(each))
            self._ends[column] = {end: _way(later, end) for end in ends} or {column: ()}
        return self._ends[column]

    def detour(self, start: Column, goals: Collection[Column], avoided: str) -> dict[Column, Via]:
        """The goals upstream of `start`, through any tables but theirs. Empty if anything else flows into it too."""
        goal_tables = {table for table, _ in goals} | {avoided}
        later: dict[Column, Column | None] = {start: None}
        stack, found = [start], []
        while stack:
            current = stack.pop()
            if current in goals:
                found.append(current)
                continue
            if current[0] in goal_tables or not (sources := self.sources(current)):
                return {}
            for source in sorted(source for source in sources if source not in later):
                later[source] = current
                stack.append(source)
        return {goal: _way(later, goal) for goal in found}

    def _tables_fed_by_shared(self) -> set[str]:
        """The tables that lie between shared ones. Most of a metastore has nothing to do with ODI."""
        fed = defaultdict(list)
        for target in reached(self._shared, lambda table: source_tables(self._links.get(table, ()))):
            for source in () if target in self._shared else source_tables(self._links.get(target, ())):
                fed[source].append(target)
        return reached(self._shared, lambda table: fed.get(table, ())).keys() - self._shared


def _way(later: Mapping[Column, Column | None], end: Column) -> Via:
    way = []
    while following := later[end]:
        way.append(end := following)
    return tuple(way)


class ExtraEdge(NamedTuple):
    source: Column
    target: Column
    via: Via


@dataclass(slots=True)
class Routes:
    """An ODI edge that is neither in Unity nor rerouted is not there."""

    rerouted: dict[Pair, Via] = field(default_factory=dict)
    """Each rerouted edge with Unity's way, where it has columns between the ends."""
    surplus: list[ExtraEdge] = field(default_factory=list)


def find_routes(odi: UpstreamGraph, unity: UpstreamGraph, conditions: UpstreamGraph, targets: Iterable[str]) -> Routes:
    """`conditions` is `odi` with its indirect edges too: Unity may record those, and need not."""
    routes = Routes()
    for table in targets:
        expected, observed = odi.sources_by_column(table), unity.sources_by_column(table)
        for name in sorted(expected.keys() | observed.keys()):
            if set(expected.get(name, ())) != set(observed.get(name, ())):
                _reconcile((table, name), odi, unity, conditions, routes)
    return routes


def _reconcile(
    target: Column, odi: UpstreamGraph, unity: UpstreamGraph, conditions: UpstreamGraph, routes: Routes
) -> None:
    expected, observed = _ends_into(odi, target), _ends_into(unity, target)
    missing, surplus = expected.keys() - observed.keys(), observed.keys() - expected.keys()
    if surplus:
        surplus -= _ends_into(conditions, target).keys()
    unexpected = frozenset(surplus)
    # A table that both graphs have may be put in or left out too, but only in place of an edge that is gone.
    arrived = dict(observed)
    for end in sorted(surplus) if missing else ():
        if missing.intersection(ways := unity.detour(end, expected, target[0])):
            arrived = {goal: way + observed[end] for goal, way in ways.items()} | arrived
            surplus.remove(end)
    for end in sorted(missing - arrived.keys()):
        if replaced := unexpected.intersection(odi.detour(end, observed, target[0])):
            arrived[end] = observed[min(replaced)]
            surplus -= replaced

    direct = set(unity.sources(target))
    for source, into in _edges_upstream(odi, target):
        ends = odi.ends(source)
        if not (into == target and source in direct) and all(end in arrived or end == target for end in ends):
            routes.rerouted.setdefault((source, into), min((arrived.get(end, ()) for end in ends), key=len))
    routes.surplus += [ExtraEdge(end, target, observed[end]) for end in surplus]


def _ends_into(side: UpstreamGraph, target: Column) -> dict[Column, Via]:
    ends: dict[Column, Via] = {}
    for source in sorted(side.sources(target)):
        for end, via in side.ends(source).items():
            if end != target and (end not in ends or len(via) < len(ends[end])):
                ends[end] = via
    return ends


def _edges_upstream(side: UpstreamGraph, target: Column) -> Iterator[Pair]:
    """The edges into `target`, and into all that is looked through on the way there."""

    def sources(column: Column) -> list[Column]:
        return side.sources(column) if column == target else side.inner_sources(column)

    return ((source, column) for column in reached([target], sources) for source in sources(column))


def between_tables(links: Mapping[str, Iterable[Link]]) -> dict[str, set[Link]]:
    return {
        target: {(source, WHOLE_TABLE, WHOLE_TABLE) for source in source_tables(into) if source != target}
        for target, into in links.items()
    }
