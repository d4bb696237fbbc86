"""The graph at a glance: its size, its coverage, its gaps and its busiest datasets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from odigraph import ids
from odigraph.liveness import is_marked_dormant
from odigraph.model import AccessEdge, GapNode, Relation, ScenarioNode
from odigraph.queries.entities import Entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Snapshot

BUSIEST = 10


@dataclass(frozen=True, slots=True)
class BusyDataset(Entity):
    """How many jobs read it and write it, short of superseded scenarios."""

    readers: int
    writers: int


@dataclass(frozen=True, slots=True)
class Overview:
    context: str | None
    harvested_at: str
    counts: Mapping[str, int]
    coverage: Mapping[str, int]
    gaps: Mapping[str, int]
    """By reason, commonest first."""
    busiest: tuple[BusyDataset, ...]


def overview(snapshot: Snapshot) -> Overview:
    superseded = {job.id for job in snapshot.scan_nodes(ScenarioNode) if is_marked_dormant(job)}
    accesses = {
        (edge.relation, edge.source, ids.dataset_of(edge.target))
        for edge in snapshot.scan_edges(AccessEdge)
        if edge.source not in superseded
    }
    readers = Counter(dataset for relation, _, dataset in accesses if relation is Relation.READS)
    writers = Counter(dataset for relation, _, dataset in accesses if relation is Relation.WRITES)
    busiest = list(_commonest_first(readers + writers))[:BUSIEST]
    nodes = Nodes(snapshot)
    nodes.load(busiest)
    info = snapshot.info
    return Overview(
        info.context,
        info.harvested_at,
        info.counts,
        info.coverage,
        _commonest_first(Counter(gap.reason.value for gap in snapshot.scan_nodes(GapNode))),
        tuple(
            BusyDataset(node.id, node.kind, node.name, node.database, None, readers[node.id], writers[node.id])
            for node in map(nodes.dataset, busiest)
        ),
    )


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
