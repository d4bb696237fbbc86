"""Tables and columns that the old graph loads and the new one does not."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from odigraph import ids
from odigraph.diff.matching import Keys, Matching
from odigraph.diff.side import ComparedGraph, live
from odigraph.impact.wording import titled
from odigraph.iterables import grouped
from odigraph.model import (
    Confidence,
    FeedEdge,
    Kind,
    LoadPlanNode,
    PackageNode,
    RunEdge,
    ScenarioNode,
    ScheduleEdge,
    ScheduleNode,
    WriteEdge,
)
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes
from odigraph.walks import reached
from odigraph.wording import listed

_NAMED_LOADERS = 3


class _Certainty(IntEnum):
    """How surely a job runs."""

    NOTHING_KNOWN = 1
    PACKAGED = 2
    """The job is, or is run by, a package or a scenario."""
    PLANNED = 3


class LostLoad(NamedTuple):
    node: str
    reason: str
    certain: bool


class _Loads(NamedTuple):
    by_dataset: Mapping[str, Sequence[WriteEdge]]
    starts: Mapping[str, _Certainty]

    def surest(self, writes: Sequence[WriteEdge]) -> _Certainty:
        return max(self.starts.get(write.source, _Certainty.NOTHING_KNOWN) for write in writes)


def unloaded(old: ComparedGraph, new: ComparedGraph, matching: Matching) -> Iterator[LostLoad]:
    # What the new export leaves out altogether says nothing about what runs.
    roots = [kind for kind in (Kind.PACKAGE, Kind.SCENARIO, Kind.LOAD_PLAN) if new.has(kind)]
    before = _Loads(_writes(old, matching.old_keys, bool(new.snapshot.info.logs)), _starts(old, roots))
    after = _Loads(_writes(new, matching.new_keys, True), _starts(new, [*roots, Kind.SCHEDULE]))
    for dataset in dict.fromkeys(dataset for _, dataset in sorted(matching.pairs)):
        key = matching.new_keys[dataset]
        had, has = before.by_dataset.get(key), after.by_dataset.get(key)
        if not had or new.datasets[dataset].error_table:
            continue
        if not has:
            yield LostLoad(dataset, f"is no longer loaded by {_loaders(old, had)}, or by anything else", True)
        elif after.surest(has) < before.surest(had):
            starter = "load plan or schedule" if after.surest(has) is _Certainty.PACKAGED else "package or scenario"
            yield LostLoad(dataset, f"is loaded only by {_loaders(new, has)}, which no {starter} runs any more", False)
        elif all(write.columns and not write.any_column for write in has):
            for column in sorted(_columns(had) - _columns(has)):
                writers = [write for write in had if column in write.columns]
                reason = f"is no longer filled by {_loaders(old, writers)}, or by anything else"
                yield LostLoad(ids.column_id(dataset, column), reason, True)


def _columns(writes: Sequence[WriteEdge]) -> set[str]:
    return {column for write in writes for column in write.columns}


def _loaders(side: ComparedGraph, writes: Sequence[WriteEdge]) -> str:
    return listed(sorted({titled(entity(side.objects[write.source])) for write in writes}), _NAMED_LOADERS)


def _writes(side: ComparedGraph, keys: Keys, with_observed: bool) -> dict[str, list[WriteEdge]]:
    writes = [
        edge
        for edge in side.snapshot.scan_edges(WriteEdge)
        if edge.source in side.objects and edge.operation.may_load
        if with_observed or edge.confidence != Confidence.OBSERVED
    ]
    # A CREATE or a RENAME brings rows only if its step feeds the table, and a job's empty CREATE must not hide a loss.
    fed = {(edge.step, edge.target) for edge in side.snapshot.scan_edges(FeedEdge)}
    filling = (edge for edge in writes if edge.operation.loads or (edge.step, edge.target) in fed)
    return grouped(live(Nodes(side.snapshot), filling), lambda edge: keys[edge.target])


def _starts(side: ComparedGraph, roots: Collection[Kind]) -> dict[str, _Certainty]:
    snapshot = side.snapshot
    callees = defaultdict(list)
    for edge in live(Nodes(snapshot), snapshot.scan_edges(RunEdge, ScheduleEdge)):
        callees[edge.source].append(edge.target)
    # A schedule counts only while it is active, and a scenario only in a version that is in use.
    planned = [job.id for job in snapshot.scan_nodes(LoadPlanNode) if job.kind in roots]
    planned += [start.id for start in snapshot.scan_nodes(ScheduleNode) if start.kind in roots and start.active]
    packaged = [job.id for job in snapshot.scan_nodes(PackageNode, ScenarioNode) if job.kind in roots]
    starts = dict.fromkeys(reached(filter(side.versions.counts, packaged), callees.__getitem__), _Certainty.PACKAGED)
    return starts | dict.fromkeys(reached(planned, callees.__getitem__), _Certainty.PLANNED)
