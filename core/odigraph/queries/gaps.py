"""What could not be traced, ranked by how much of the graph each gap hides."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import FeedEdge, GapNode, Kind, MentionsEdge, WriteEdge, narrowed
from odigraph.queries.entities import version_of
from odigraph.queries.reader import Nodes
from odigraph.queries.remedies import Remedies
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import groups_in_order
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


def load_gaps(nodes: Nodes, gaps: Collection[str]) -> list[GapNode]:
    nodes.load(gaps)
    loaded = [narrowed(GapNode, nodes[gap]) for gap in gaps]
    nodes.load_places(place for gap in loaded for place in (gap.job, gap.step))
    return loaded


def gap_records(nodes: Nodes, gaps: Collection[str]) -> list[GapRecord]:
    """One record for each of these ids, in their order."""
    return [_record(nodes, gap) for gap in load_gaps(nodes, gaps)]


def _record(nodes: Nodes, gap: GapNode) -> GapRecord:
    job = nodes[gap.job] if gap.job else None
    return GapRecord(
        job_kind=job.kind if job else None,
        job=job.name if job else None,
        version=version_of(job),
        step=nodes.name(gap.step),
        reason=gap.reason,
        detail=gap.detail,
        line=gap.line,
        file=gap.file,
        remedy=gap.reason.remedy,
        dormant=nodes.is_dormant(gap.step or gap.job),
        id=gap.id,
        job_id=gap.job,
        step_id=gap.step,
        on_source=gap.on_source,
    )


class _GapReach(NamedTuple):
    gap: RankedGap
    cause: tuple[Reason, str]
    reach: int
    """The datasets that it puts in doubt, as a bit set."""


def gaps(snapshot: Snapshot) -> list[RankedGap]:
    """A gap puts in doubt what it mentions, what its step or else its job writes, and all that those feed."""
    return [each.gap for each in _reaches(snapshot)]


def gap_causes(
    snapshot: Snapshot, reasons: Collection[Reason] = (), jobs: Collection[str] | None = None
) -> list[GapCause]:
    """One entry for each cause, ranked by what its gaps hide together. `jobs` are ids."""
    chosen = (each for each in _reaches(snapshot) if is_chosen(each.gap, reasons, jobs))
    causes = map(_cause, grouped(chosen, lambda each: each.cause).values())
    return sorted(causes, key=lambda cause: (cause.dormant, -cause.hides, -len(cause.gaps)))


def is_chosen(gap: GapRecord, reasons: Collection[Reason], jobs: Collection[str] | None) -> bool:
    return (not reasons or gap.reason in reasons) and (jobs is None or gap.job_id in jobs)


def _cause(reaches: Sequence[_GapReach]) -> GapCause:
    same = tuple(each.gap for each in reaches)
    live = [each for each in reaches if not each.gap.dormant]
    return GapCause(
        same[0].reason,
        same[0].detail,
        same[0].remedy,
        toml=tuple(dict.fromkeys(gap.toml for gap in same if gap.toml)),
        mentions=tuple(sorted({name for gap in same for name in gap.mentions})),
        hides=_union(each.reach for each in live or reaches).bit_count(),
        dormant=not live,
        gaps=same,
    )


def _reaches(snapshot: Snapshot) -> list[_GapReach]:
    nodes = Nodes(snapshot)
    every = load_gaps(nodes, [gap.id for gap in snapshot.scan_nodes(GapNode)])
    jobs = {gap.job for gap in every if gap.job}
    mentions = grouped(snapshot.scan_edges(MentionsEdge), lambda edge: edge.source)
    writes = snapshot.edges(jobs, Direction.OUT, WriteEdge)
    by_job, by_step = grouped(writes, lambda edge: edge.source), grouped(writes, lambda edge: edge.step)
    nodes.load(edge.target for edges in mentions.values() for edge in edges)
    doubted = {}
    for gap in every:
        written = (gap.step and by_step[gap.step]) or by_job[gap.job or ""]
        doubted[gap.id] = {edge.target for edge in (*mentions[gap.id], *written)}
    reach, remedies = _downstream(snapshot, doubted), Remedies(snapshot, nodes, jobs)
    reaches = []
    for gap in every:
        names = tuple(sorted({nodes[edge.target].name for edge in mentions[gap.id]}))
        words, toml = remedies.of(gap, names)
        fields = asdict(replace(_record(nodes, gap), remedy=words))
        ranked = RankedGap(**fields, mentions=names, hides=reach[gap.id].bit_count(), toml=toml)
        reaches.append(_GapReach(ranked, (gap.reason, gap.subject or gap.detail), reach[gap.id]))
    return sorted(reaches, key=lambda each: (each.gap.dormant, -each.gap.hides, each.gap.job or "", each.gap.id))


def _downstream(snapshot: Snapshot, starts: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """For each set of datasets, a bit set of those that it holds and feeds. Each cycle is walked once."""
    if not any(starts.values()):
        return dict.fromkeys(starts, 0)
    fed: dict[str, set[str]] = {start: set() for group in starts.values() for start in group}
    for edge in snapshot.scan_edges(FeedEdge):
        fed.setdefault(edge.source, set()).add(edge.target)
        fed.setdefault(edge.target, set())
    reach: dict[str, int] = {}
    for group in groups_in_order(fed):  # They come downstream first, so all that one feeds is already known.
        own = ((1 << len(group)) - 1) << len(reach)
        reach |= dict.fromkeys(group, own | _union(reach.get(other, 0) for each in group for other in fed[each]))
    return {gap: _union(reach[start] for start in group) for gap, group in starts.items()}


def _union(bit_sets: Iterable[int]) -> int:
    union = 0
    for bits in bit_sets:
        union |= bits
    return union
