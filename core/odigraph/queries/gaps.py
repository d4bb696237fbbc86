"""What could not be traced, ranked by how much of the graph each gap hides."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import Kind, Relation
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import spoken


@dataclass(frozen=True, slots=True)
class GapRecord:
    """`dormant` gaps are in code that never runs."""

    job_kind: Kind | None
    job: str | None
    version: str | None
    step: str | None
    reason: Reason
    detail: str
    line: int | None
    file: str | None
    remedy: str
    dormant: bool
    id: str
    job_id: str | None
    step_id: str | None

    @property
    def place(self) -> str:
        job = f"{spoken(self.job_kind)} {self.job}" if self.job_kind else self.file or "the harvest"
        job += f"@{self.version}" if self.job_kind is Kind.SCENARIO else ""
        return job + (f", step '{self.step}'" if self.step else "") + (f", line {self.line}" if self.line else "")


@dataclass(frozen=True, slots=True)
class RankedGap(GapRecord):
    """`hides` counts the datasets whose lineage may be incomplete because of it."""

    mentions: tuple[str, ...]
    hides: int


def load_gaps(nodes: Nodes, gaps: Collection[str]) -> None:
    nodes.load(gaps)
    nodes.load_places(nodes[gap].attributes.get(place) for gap in gaps for place in ("job", "step"))


def gap_fields(nodes: Nodes, gap: str) -> dict[str, Any]:
    """The fields of a GapRecord, for a gap that `load_gaps` was given."""
    attributes = nodes[gap].attributes
    job = nodes[attributes["job"]] if "job" in attributes else None
    reason = Reason(attributes["reason"])
    return {
        "job_kind": job and job.kind,
        "job": job and job.name,
        "version": job and job.attributes.get("version"),
        "step": nodes.name(attributes.get("step")),
        "reason": reason,
        "detail": attributes.get("detail", ""),
        "line": attributes.get("line"),
        "file": attributes.get("file"),
        "remedy": reason.remedy,
        "dormant": nodes.is_dormant(attributes.get("step") or attributes.get("job")),
        "id": gap,
        "job_id": attributes.get("job"),
        "step_id": attributes.get("step"),
    }


def gaps(snapshot: Snapshot) -> list[RankedGap]:
    """A gap puts in doubt what it mentions, what its step or else its job writes, and all that those feed."""
    nodes = Nodes(snapshot)
    every = [gap.id for gap in snapshot.scan_nodes([Kind.GAP])]
    load_gaps(nodes, every)
    records = [gap_fields(nodes, gap) for gap in every]
    mentions = grouped(snapshot.edges(every, Direction.OUT, [Relation.MENTIONS]), lambda edge: edge.source)
    writes = snapshot.edges({record["job_id"] for record in records} - {None}, Direction.OUT, [Relation.WRITES])
    by_job, by_step = grouped(writes, lambda edge: edge.source), grouped(writes, lambda edge: edge.step)
    nodes.load(edge.target for edges in mentions.values() for edge in edges)
    doubted = {}
    for record in records:
        written = (record["step_id"] and by_step[record["step_id"]]) or by_job[record["job_id"]]
        doubted[record["id"]] = {edge.target for edge in (*mentions[record["id"]], *written)}
    hides = _downstream_counts(snapshot, doubted)
    ranked = [
        RankedGap(
            **record,
            mentions=tuple(sorted({nodes[edge.target].name for edge in mentions[record["id"]]})),
            hides=hides[record["id"]],
        )
        for record in records
    ]
    return sorted(ranked, key=lambda gap: (gap.dormant, -gap.hides, gap.job or "", gap.id))


def _downstream_counts(snapshot: Snapshot, starts: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """For each set of datasets, how many it holds and feeds. Reach is a bit set, found once for each cycle of feeds."""
    if not any(starts.values()):
        return dict.fromkeys(starts, 0)
    import rustworkx

    feeds = {(edge.source, edge.target) for edge in snapshot.scan_edges([Relation.FEEDS])}
    datasets = {*(end for pair in feeds for end in pair), *(start for group in starts.values() for start in group)}
    graph: rustworkx.PyDiGraph[str, None] = rustworkx.PyDiGraph()
    numbers = {dataset: graph.add_node(dataset) for dataset in datasets}
    graph.add_edges_from_no_data([(numbers[source], numbers[target]) for source, target in feeds])
    reach = [0] * len(numbers)
    # Components come downstream first, so all that one feeds is already known.
    for component in rustworkx.strongly_connected_components(graph):
        bits = _union(1 << member for member in component)
        bits |= _union(reach[fed] for member in component for fed in graph.successor_indices(member))
        for member in component:
            reach[member] = bits
    return {gap: _union(reach[numbers[start]] for start in group).bit_count() for gap, group in starts.items()}


def _union(bit_sets: Iterable[int]) -> int:
    union = 0
    for bits in bit_sets:
        union |= bits
    return union
