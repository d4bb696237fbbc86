"""Each job's work on each of its targets, counted once however many scenarios were generated from the job."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import (
    DatasetNode,
    Flow,
    GapNode,
    JobNode,
    Kind,
    MentionsEdge,
    Node,
    RunEdge,
    WriteEdge,
)
from odigraph.queries.gaps import GapRecord, gap_records
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import ScenarioVersion, Versions
from odigraph.stores.protocol import Snapshot


@dataclass(slots=True)
class DatasetLoad:
    """`job` is a design, a scenario that has none, or None for flows that the user declared without one."""

    job: JobNode | None
    target: DatasetNode
    flows: list[Flow] = field(default_factory=list)
    """The job's flows, then those that only its scenarios have."""
    steps: list[str] = field(default_factory=list)
    scenarios: list[JobNode] = field(default_factory=list)
    gaps: list[GapRecord] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Loads:
    loads: list[DatasetLoad]
    other_gaps: list[GapRecord]
    """The gaps in code that runs, but that is not known to load anything."""
    left_out_versions: tuple[ScenarioVersion, ...]
    """The scenario versions that load something, and are not in use."""


def loads(snapshot: Snapshot, nodes: Nodes) -> Loads:
    """Leaves out what never runs. `nodes` comes back holding every job, step and dataset that the loads name."""
    versions = Versions(snapshot)
    flows = list(snapshot.scan_flows())
    writes = [
        edge
        for edge in snapshot.scan_edges(WriteEdge)
        if edge.operation.loads and ids.kind_of(edge.source) is not Kind.SEQUENCE
    ]
    places = {(flow.job, flow.step) for flow in flows} | {(edge.source, edge.step) for edge in writes}
    nodes.load_places(place for pair in places for place in pair)
    nodes.load(versions.designs.values())
    live = {(job, step) for job, step in places if _is_live(nodes, versions, job, step)}

    found = _by_job_and_target(
        nodes,
        [flow for flow in flows if (flow.job, flow.step) in live],
        [edge for edge in writes if (edge.source, edge.step) in live],
    )
    by_step = defaultdict(list)
    merged = [load for load in found if not _is_scenario(load.job)]
    for load in merged:
        for step in load.steps:
            by_step[step].append(load)
    merger = _Merger(snapshot, nodes, versions, merged)
    for copy in (load for load in found if _is_scenario(load.job)):
        for load in merger.merge(copy):
            for step in copy.steps:
                by_step[step].append(load)
    merged.sort(key=lambda load: (load.job.id if load.job else "", load.target.id))
    other_gaps = _place_gaps(snapshot, nodes, versions, merged, by_step)
    return Loads(merged, other_gaps, versions.left_out(job for job, _ in places))


def _is_live(nodes: Nodes, versions: Versions, job: str | None, step: str | None) -> bool:
    return job is None or (versions.counts(job) and not nodes.is_dormant(step or job))


def _is_scenario(job: Node | None) -> bool:
    return job is not None and job.kind is Kind.SCENARIO


def _by_job_and_target(nodes: Nodes, flows: list[Flow], writes: list[WriteEdge]) -> list[DatasetLoad]:
    by_key = grouped(flows, lambda flow: (flow.job, ids.dataset_of(flow.target)))
    steps = {key: dict.fromkeys(flow.step for flow in same) for key, same in by_key.items()}
    for edge in writes:
        steps.setdefault((edge.source, edge.target), {})[edge.step] = None
    nodes.load([*(target for _, target in steps), *map(ids.dataset_of, {flow.source for flow in flows})])
    return [
        DatasetLoad(
            nodes.job(job) if job else None, nodes.dataset(target), by_key[job, target], list(filter(None, named))
        )
        for (job, target), named in steps.items()
    ]


class _Merger:
    """Folds a scenario's load into the loads of the designs that it was generated from."""

    def __init__(self, snapshot: Snapshot, nodes: Nodes, versions: Versions, merged: list[DatasetLoad]) -> None:
        self._nodes, self._versions, self._merged = nodes, versions, merged
        self._by_target = grouped((load for load in merged if load.job), lambda load: load.target.id)
        self._calls = grouped(snapshot.scan_edges(RunEdge), lambda edge: edge.source)

    def merge(self, copy: DatasetLoad) -> list[DatasetLoad]:
        """The loads that now stand for `copy`."""
        assert copy.job
        homes = self._homes(copy.job, copy) or [self._new_home(copy.job, copy)]
        known = {flow[:3] for home in homes for flow in home.flows}
        pairs = {flow[:2] for flow in copy.flows}
        nearest = max(homes, key=lambda home: sum(flow[:2] in pairs for flow in home.flows))
        nearest.flows += [flow for flow in copy.flows if flow[:3] not in known]
        for home in homes:
            home.scenarios.append(copy.job)
        return homes

    def _homes(self, scenario: JobNode, copy: DatasetLoad) -> list[DatasetLoad]:
        rivals = [(load, load.job.id) for load in self._by_target[copy.target.id] if load.job]
        unit = self._versions.unit_of(scenario.id)
        # A package's scenario holds the code of the mappings and procedures that the package runs.
        inlined = {unit, *(edge.target for edge in self._calls.get(unit, ()))}
        homes = [load for load, job in rivals if job in inlined or self._versions.unit_of(job) == unit]
        if homes or scenario.id in self._versions.designs:
            return homes
        # Without its package in the graph, only the same flows tell that a scenario holds a design's code.
        pairs = {flow[:2] for flow in copy.flows}
        return [
            load
            for load, _ in rivals
            if not _is_scenario(load.job) and load.flows and pairs.issuperset(flow[:2] for flow in load.flows)
        ]

    def _new_home(self, scenario: JobNode, copy: DatasetLoad) -> DatasetLoad:
        design = self._versions.designs.get(scenario.id)
        home = DatasetLoad(self._nodes.job(design) if design else scenario, copy.target, steps=copy.steps)
        self._merged.append(home)
        self._by_target[copy.target.id].append(home)
        return home


def _place_gaps(
    snapshot: Snapshot,
    nodes: Nodes,
    versions: Versions,
    merged: Iterable[DatasetLoad],
    by_step: dict[str, list[DatasetLoad]],
) -> list[GapRecord]:
    """A gap concerns the loads of its step, or else of its job, and those of the tables that it names."""
    mentions = grouped(snapshot.scan_edges(MentionsEdge), lambda edge: edge.source)
    by_job = grouped(merged, lambda load: load.job.id if load.job else "")
    by_target = grouped(merged, lambda load: load.target.id)
    records = gap_records(nodes, [gap.id for gap in snapshot.scan_nodes(GapNode)])
    others, seen = [], set()
    for gap in sorted(records, key=lambda gap: gap.job_kind is Kind.SCENARIO):
        unit = versions.unit_of(gap.job_id) if gap.job_id else gap.id
        identity = (unit, gap.step, gap.reason, gap.detail, gap.line)
        if identity in seen or not _is_live(nodes, versions, gap.job_id, gap.step_id):
            continue
        seen.add(identity)
        concerned = by_step.get(gap.step_id or "") or by_job.get(unit) or by_job.get(gap.job_id or gap.id, [])
        named = [load for edge in mentions.get(gap.id, ()) for load in by_target.get(edge.target, ())]
        for load in {id(load): load for load in (*concerned, *named)}.values():
            load.gaps.append(gap)
        if not concerned and not named:
            others.append(gap)
    return others
