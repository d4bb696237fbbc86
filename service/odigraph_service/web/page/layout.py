"""Places boxes from left to right.

fast-sugiyama chooses the columns, the order within each, and where long edges cross them. It takes all boxes for
points, so their heights are dealt with here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import add
from statistics import fmean
from typing import NamedTuple, TypeAlias

import fast_sugiyama
import rustworkx

NARROWEST_GAP, WIDEST_GAP, GAP_PER_EDGE = 44, 320, 8
"""The gap between two columns grows with the edges that cross it, so that they can be told apart."""
BOX_GAP = 32
LANE_GAP = 14
MAX_ROUTED_HOPS = 1_000
"""The library's time grows steeply with the gaps between columns that the edges cross in all."""
_SWEEPS = 8

Point = tuple[float, float]
_Graph: TypeAlias = "rustworkx.PyDiGraph[int, None]"


class Size(NamedTuple):
    width: int
    height: int


class DiagramLayout(NamedTuple):
    """Where each box stands, and the lanes of the edges between them."""

    corners: dict[str, Point]
    """Top left. The boxes of one column are to be drawn as wide as its widest."""
    widths: dict[str, int]
    lanes: dict[tuple[str, str], list[Point]]
    """For each edge, where it enters and leaves each column that it crosses, from left to right."""


def lay_out(sizes: Mapping[str, Size], edges: Sequence[tuple[str, str]]) -> DiagramLayout:
    """Of the edges of a cycle, the last given runs from right to left. An edge is given once for each line drawn."""
    names = sorted(sizes)
    numbers = {name: number for number, name in enumerate(names)}
    distinct = dict.fromkeys(edges)
    pairs = _routed(_without_cycles([(numbers[source], numbers[target]) for source, target in distinct], len(names)))
    columns, hops = _order(pairs, len(names))
    heights = defaultdict(int, {numbers[name]: size.height for name, size in sizes.items()})
    middles = _settle(columns, hops, heights)

    widths = [max((sizes[names[item]].width for item in column if item < len(names)), default=0) for column in columns]
    rank = {item: number for number, column in enumerate(columns) for item in column}
    crossing = Counter(gap for edge in edges for gap in range(*sorted(rank[numbers[end]] for end in edge)))
    gaps = [min(NARROWEST_GAP + GAP_PER_EDGE * crossing[gap], WIDEST_GAP) for gap in range(len(columns))]
    lefts = list(accumulate(map(add, widths, gaps), initial=0))
    following = dict(hops)
    lanes = {}
    for source, item in hops:
        if source >= len(names):
            continue
        lane: list[Point] = []
        while item >= len(names):
            lane += [(lefts[rank[item]] + offset, middles[item]) for offset in (0, widths[rank[item]])]
            item = following[item]
        lanes[names[source], names[item]] = lanes[names[item], names[source]] = sorted(lane)
    return DiagramLayout(
        {name: (lefts[rank[item]], middles[item] - heights[item] / 2) for name, item in numbers.items()},
        {name: widths[rank[item]] for name, item in numbers.items()},
        {edge: lanes.get(edge, []) for edge in distinct},
    )


def _without_cycles(pairs: Sequence[tuple[int, int]], boxes: int) -> _Graph:
    graph: _Graph = rustworkx.PyDiGraph(multigraph=False)
    graph.add_nodes_from(range(boxes))
    for source, target in pairs:
        if rustworkx.has_path(graph, target, source):
            source, target = target, source
        graph.add_edge(source, target, None)
    return graph


def _routed(graph: _Graph) -> list[tuple[int, int]]:
    """Every edge or, in a dense graph, one from the column before for each box. The rest then run straight."""
    depths = {box: depth for depth, boxes in enumerate(rustworkx.topological_generations(graph)) for box in boxes}
    pairs = sorted(graph.edge_list())
    if sum(depths[target] - depths[source] for source, target in pairs) <= MAX_ROUTED_HOPS:
        return pairs
    feeders = {target: source for source, target in pairs if depths[target] == depths[source] + 1}
    return sorted((source, target) for target, source in feeders.items())


def _order(pairs: list[tuple[int, int]], boxes: int) -> tuple[list[list[int]], list[tuple[int, int]]]:
    """Columns from top to bottom, and hops between neighbouring ones. Numbers from `boxes` on are bends of edges."""
    columns: defaultdict[int, list[int]] = defaultdict(list)
    hops: list[tuple[int, int]] = []
    real = {end for pair in pairs for end in pair}
    # The library numbers its bends from the count of the boxes that it is given, so those must have no holes.
    dense = sorted(real)
    index = {box: number for number, box in enumerate(dense)}
    found = fast_sugiyama.from_edges([(index[a], index[b]) for a, b in pairs]) if pairs else ()
    unused = boxes
    for positions, _, _, parts in sorted(found, key=lambda component: min(item for item, _ in component[0])):
        levels = sorted({level for _, (_, level) in positions}, reverse=True)
        own = {}
        for item, (_, level) in sorted(positions, key=lambda placed: placed[1]):
            is_box = int(item) < len(dense)
            own[item] = dense[int(item)] if is_box else unused
            unused += not is_box
            columns[levels.index(level)].append(own[item])
        hops += [(own[source], own[target]) for source, target in parts or ()]
    columns[0] += [box for box in range(boxes) if box not in real]
    return [columns[rank] for rank in sorted(columns)], sorted(hops)


def _settle(
    columns: Sequence[Sequence[int]], hops: Collection[tuple[int, int]], heights: Mapping[int, int]
) -> dict[int, float]:
    """Draws each item's middle towards its neighbours', in sweeps to and fro."""
    neighbours = defaultdict(list)
    for source, target in hops:
        neighbours[source].append(target)
        neighbours[target].append(source)
    middles = {item: 0.0 for column in columns for item in column}
    for sweep in range(_SWEEPS):
        for column in columns[:: -1 if sweep % 2 else 1]:
            wishes = [fmean(middles[other] for other in neighbours[item] or [item]) for item in column]
            middles.update(zip(column, _spread(wishes, [heights[item] for item in column]), strict=True))
    top = min((middle - heights[item] / 2 for item, middle in middles.items()), default=0)
    return {item: round(middle - top) for item, middle in middles.items()}


def _spread(wishes: Sequence[float], heights: Sequence[int]) -> list[float]:
    """The middles nearest to the wishes that keep their order and do not overlap, by pooling adjacent violators."""
    steps = ((a + b) / 2 + (BOX_GAP if a and b else LANE_GAP) for a, b in pairwise(heights))
    offsets = list(accumulate(steps, initial=0.0))[: len(wishes)]
    pools: list[tuple[float, int]] = []
    for wish, offset in zip(wishes, offsets, strict=True):
        total, count = wish - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            total, count = total + pools[-1][0], count + pools.pop()[1]
        pools.append((total, count))
    bases = (total / count for total, count in pools for _ in range(count))
    return [base + offset for base, offset in zip(bases, offsets, strict=True)]
