"""The graph as OpenLineage sees it: one job for each target of each ODI job."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from odigraph import ids
from odigraph.errors import InputError
from odigraph.iterables import grouped
from odigraph.model import (
    ColumnNode,
    DatabaseCodeNode,
    DatasetNode,
    Flow,
    JobNode,
    Kind,
    StepNode,
    only,
)
from odigraph.queries.containers import columns_of
from odigraph.queries.gaps import GapRecord
from odigraph.queries.loads import DatasetLoad, Loads, loads
from odigraph.queries.reader import Nodes
from odigraph.queries.selection import selected
from odigraph.queries.versions import ScenarioVersion
from odigraph.stores.protocol import Snapshot

_NO_JOB = "odigraph"
"""Holds the flows that were declared without a job, and the gaps that are in none."""
_UNSAFE = re.compile(r"[^\w $#@-]")
"""A dot would end DataHub's flow name, and commas and brackets delimit its URNs."""


@dataclass(frozen=True, slots=True)
class LineageJob:
    """One OpenLineage job.

    Without a target, it only reports gaps, so that untraced code never looks like no lineage.
    """

    name: str
    parent: str
    job: JobNode | None
    target: DatasetNode | None
    sources: list[DatasetNode]
    flows: list[Flow]
    steps: list[StepNode]
    gaps: list[GapRecord]


@dataclass(frozen=True, slots=True)
class ExportedGraph:
    """The part of the graph that becomes events."""

    tasks: list[LineageJob]
    columns: Mapping[str, list[ColumnNode]]
    """Each dataset's columns, in their order."""
    datasets: Mapping[str, DatasetNode]
    loads: Sequence[DatasetLoad]
    """The loads of the whole graph, whichever jobs were chosen."""
    harvested_at: datetime
    left_out_versions: tuple[ScenarioVersion, ...] = ()


def read_estate(snapshot: Snapshot, projects: Collection[str] = (), jobs: Collection[str] = ()) -> ExportedGraph:
    nodes = Nodes(snapshot)
    everything = loads(snapshot, nodes)
    chosen = selected(snapshot, everything, projects, jobs)
    if not chosen.loads and not chosen.other_gaps:
        raise InputError(f"There is nothing to export: no job {'chosen' if projects or jobs else 'here'} loads data.")
    # Names are settled on the whole graph, so that a filter never changes them.
    parents = _parent_names(everything, nodes)
    namesakes = Counter((load.job.id if load.job else None, load.target.name.lower()) for load in everything.loads)
    tasks = []
    for load in chosen.loads:
        job, target = load.job.id if load.job else None, load.target
        name = f"{parents[job]}.{'.'.join(map(_safe, target.name.split('.')))}"
        name += _mark(target.id) if namesakes[job, target.name.lower()] > 1 else ""
        sources = [nodes.dataset(source) for source in sorted({ids.dataset_of(flow.source) for flow in load.flows})]
        steps = [nodes.step(step) for step in load.steps]
        tasks.append(LineageJob(name, parents[job], load.job, target, sources, load.flows, steps, load.gaps))
    for job, gaps in grouped(chosen.other_gaps, lambda gap: gap.job_id).items():
        tasks.append(
            LineageJob(
                f"{parents[job]}.untraced", parents[job], nodes.job(job) if job else None, None, [], [], [], gaps
            )
        )
    datasets = {dataset.id: dataset for task in tasks for dataset in (task.target, *task.sources) if dataset}
    columns = _columns(snapshot, nodes, datasets.keys(), everything)
    return ExportedGraph(
        tasks,
        columns,
        datasets,
        everything.loads,
        datetime.fromisoformat(snapshot.info.harvested_at),
        chosen.left_out_versions,
    )


def _parent_names(found: Loads, nodes: Nodes) -> dict[str | None, str]:
    jobs = {*(load.job.id if load.job else None for load in found.loads), *(gap.job_id for gap in found.other_gaps)}
    names = {job: "/".join(map(_safe, _path(nodes.job(job)))) if job else _NO_JOB for job in jobs}
    uses = Counter(name.lower() for name in names.values())
    return {job: name + (_mark(job) if job and uses[name.lower()] > 1 else "") for job, name in names.items()}


def _path(job: JobNode) -> list[str]:
    if isinstance(job, DatabaseCodeNode):
        return job.name.split(".")
    # A scenario keeps its name from one version to the next.
    return [job.name] if job.kind is Kind.SCENARIO else [part for part in ids.parts(job.id) if part]


def _safe(name: str) -> str:
    return _UNSAFE.sub("_", name).strip("_") or "_"


def _mark(node: str) -> str:
    return f"~{sha256(node.encode()).hexdigest()[:8]}"


def _columns(snapshot: Snapshot, nodes: Nodes, datasets: Collection[str], found: Loads) -> dict[str, list[ColumnNode]]:
    ends = {end for load in found.loads for flow in load.flows for end in flow[:2]}
    columns = {*columns_of(snapshot, datasets)}
    columns.update(end for end in ends if ids.is_column(end) and ids.dataset_of(end) in datasets)
    nodes.load(columns)
    ordered = sorted(only(ColumnNode, (nodes[column] for column in columns)), key=_position)
    return grouped(ordered, lambda column: ids.dataset_of(column.id))


def _position(column: ColumnNode) -> tuple[float, str]:
    return column.position or float("inf"), column.id
