"""What could not be traced, ranked by how much of the graph each gap hides."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import FeedEdge, GapNode, Kind, MentionsEdge, WriteEdge
from odigraph.queries.reader import Nodes
from odigraph.queries.remedies import Remedies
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
    on_source: bool = field(default=False, kw_only=True)
    """The line counts in the step's source command."""

    @property
    def place(self) -> str:
        job = f"{spoken(self.job_kind)} {self.job}" if self.job_kind else self.file or "the harvest"
        job += f"@{self.version}" if self.job_kind is Kind.SCENARIO else ""
        job += (f", step '{self.step}'" if self.step else "") + ", command on source" * self.on_source
        return job + (f", line {self.line}" if self.line else "")


@dataclass(frozen=True, slots=True)
class RankedGap(GapRecord):
    """`hides` counts the datasets whose lineage may be incomplete because of it. `toml` goes in odigraph.toml."""

    mentions: tuple[str, ...]
    hides: int
    toml: str | None = None


@dataclass(frozen=True, slots=True)
class GapCause:
    """Gaps with one cause, such as one missing routine or one variable. The words are those of the first gap."""

    reason: Reason
    detail: str
    remedy: str
    toml: tuple[str, ...]
    """The settings that close them all: one, or one for each step."""
    mentions: tuple[str, ...]
    hides: int
    dormant: bool
    gaps: tuple[RankedGap, ...]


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
        "on_source": attributes.get("on_source", False),
    }


class _Doubt(NamedTuple):
    gap: RankedGap
    cause: tuple[Reason, str]
    reach: int
    """The datasets that it puts in doubt, as a bit set."""


def gaps(snapshot: Snapshot) -> list[RankedGap]:
    """A gap puts in doubt what it mentions, what its step or else its job writes, and all that those feed."""
    return [doubt.gap for doubt in _doubts(snapshot)]


def gap_causes(
    snapshot: Snapshot, reasons: Collection[Reason] = (), jobs: Collection[str] | None = None
) -> list[GapCause]:
    """One entry for each cause, ranked by what its gaps hide together. `jobs` are ids."""
    chosen = (doubt for doubt in _doubts(snapshot) if is_chosen(doubt.gap, reasons, jobs))
    causes = map(_cause, grouped(chosen, lambda doubt: doubt.cause).values())
    return sorted(causes, key=lambda cause: (cause.dormant, -cause.hides, -len(cause.gaps)))


def is_chosen(gap: GapRecord, reasons: Collection[Reason], jobs: Collection[str] | None) -> bool:
    return (not reasons or gap.reason in reasons) and (jobs is None or gap.job_id in jobs)


def _cause(doubts: Sequence[_Doubt]) -> GapCause:
    same = tuple(doubt.gap for doubt in doubts)
    live = [doubt for doubt in doubts if not doubt.gap.dormant]
    return GapCause(
        same[0].reason,
        same[0].detail,
        same[0].remedy,
        toml=tuple(dict.fromkeys(gap.toml for gap in same if gap.toml)),
        mentions=tuple(sorted({name for gap in same for name in gap.mentions})),
        hides=_union(doubt.reach for doubt in live or doubts).bit_count(),
        dormant=not live,
        gaps=same,
    )


def _doubts(snapshot: Snapshot) -> list[_Doubt]:
    nodes = Nodes(snapshot)
    every = [gap.id for gap in snapshot.scan_nodes(GapNode)]
    load_gaps(nodes, every)
    records = [gap_fields(nodes, gap) for gap in every]
    jobs = {record["job_id"] for record in records} - {None}
    mentions = grouped(snapshot.edges(every, Direction.OUT, MentionsEdge), lambda edge: edge.source)
    writes = snapshot.edges(jobs, Direction.OUT, WriteEdge)
    by_job, by_step = grouped(writes, lambda edge: edge.source), grouped(writes, lambda edge: edge.step)
    nodes.load(edge.target for edges in mentions.values() for edge in edges)
    doubted = {}
    for record in records:
        written = (record["step_id"] and by_step[record["step_id"]]) or by_job[record["job_id"]]
        doubted[record["id"]] = {edge.target for edge in (*mentions[record["id"]], *written)}
    reach, remedies = _downstream(snapshot, doubted), Remedies(snapshot, nodes, jobs)
    doubts = []
    for id_, record in zip(every, records, strict=True):
        attributes = nodes[id_].attributes
        names = tuple(sorted({nodes[edge.target].name for edge in mentions[id_]}))
        record["remedy"], toml = remedies.of(attributes, names)
        gap = RankedGap(**record, mentions=names, hides=reach[id_].bit_count(), toml=toml)
        doubts.append(_Doubt(gap, (gap.reason, attributes.get("subject", gap.detail)), reach[id_]))
    return sorted(doubts, key=lambda each: (each.gap.dormant, -each.gap.hides, each.gap.job or "", each.gap.id))


def _downstream(snapshot: Snapshot, starts: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """For each set of datasets, a bit set of those that it holds and feeds. Each cycle is walked once."""
    if not any(starts.values()):
        return dict.fromkeys(starts, 0)
    import rustworkx

    feeds = {(edge.source, edge.target) for edge in snapshot.scan_edges(FeedEdge)}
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
    return {gap: _union(reach[numbers[start]] for start in group) for gap, group in starts.items()}


def _union(bit_sets: Iterable[int]) -> int:
    union = 0
    for bits in bit_sets:
        union |= bits
    return union
