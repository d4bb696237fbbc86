"""The graph at a glance: its size, its coverage, its gaps and its busiest datasets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from odigraph import ids
from odigraph.liveness import Dormancy
from odigraph.model import AccessEdge, GapNode, Relation, ScenarioNode, ScenarioStatus, StepNode
from odigraph.queries.entities import Entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Snapshot

BUSIEST = 10


@dataclass(frozen=True, slots=True)
class BusyDataset(Entity):
    """A dataset with the number of jobs that read it and write it. Dormant code does not count."""

    readers: int
    writers: int


@dataclass(frozen=True, slots=True)
class Overview:
    context: str | None
    harvested_at: str
    counts: Mapping[str, int]
    coverage: Mapping[str, int]
    gaps: Mapping[str, int]
    """How many gaps have each reason, commonest first."""
    busiest: tuple[BusyDataset, ...]
    scenario_versions: Mapping[str, int]
    """How many have each status. `busiest` leaves out those that are superseded."""


def overview(snapshot: Snapshot) -> Overview:
    dormancy = Dormancy(snapshot.scan_nodes(ScenarioNode, StepNode))
    statuses = Counter(scenario.status for scenario in snapshot.scan_nodes(ScenarioNode))
    accesses = {
        (edge.relation, edge.source, ids.dataset_of(edge.target))
        for edge in snapshot.scan_edges(AccessEdge)
        if not dormancy.covers(edge.step or edge.source)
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
        {status.value: statuses[status] for status in ScenarioStatus},
    )


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
