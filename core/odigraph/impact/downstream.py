"""Finds all that lies downstream of what the jobs no longer load, with one round of queries for each hop."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from odigraph import ids
from odigraph.checkpoints import checkpoint
from odigraph.impact.answer import Cause, Effect
from odigraph.impact.breakage import Breakage
from odigraph.impact.findings import Findings, Trail
from odigraph.impact.programs import Programs
from odigraph.impact.references import consumer_reads
from odigraph.model import (
    JOB_KINDS,
    Confidence,
    FeedEdge,
    Flow,
    Kind,
    ReadEdge,
    UseEdge,
    VariableNode,
)
from odigraph.programs import DependentLoads
from odigraph.queries.containers import columns_of
from odigraph.queries.reader import job_behind
from odigraph.stores.protocol import Direction

_VARIABLE = f"{Kind.VARIABLE}:"
_DATASET = f"{Kind.DATASET}:"
_CARRIERS = (_DATASET, _VARIABLE)

Level = dict[str, Trail]
_Hop = TypeVar("_Hop", FeedEdge, Flow)


class DownstreamWalk:
    def __init__(
        self, programs: Programs, findings: Findings, ignores: Callable[[str | None], bool] | None = None
    ) -> None:
        """`ignores` says which steps and jobs pass nothing on. The default is those that never run."""
        self._snapshot = programs.snapshot
        self._nodes = programs.nodes
        self._ignores = ignores
        self._is_ignored = ignores or programs.nodes.is_dormant
        self._programs = programs
        self._findings = findings

    def spread_over_datasets(self, breakage: Breakage) -> None:
        """Walks to the end whatever the depth, since a long way round may give a near job a worse effect."""
        findings = self._findings
        changed = {trail.node: trail for columns in breakage.columns.values() for trail in columns.values()}
        changed = {column: trail for column, trail in changed.items() if column not in breakage.narrowed}
        unspelt = {(step, column) for step, _, column in breakage.unspelt}
        for flow in self._live(self._snapshot.flows(changed, Direction.OUT) if changed else []):
            if flow.source in breakage.retyped or (flow.step, flow.source) in unspelt:
                flow = flow._replace(confidence=Confidence.INFERRED)
            findings.add(Effect.STALE, changed[flow.source].along(flow, ids.dataset_of(flow.target)))
        for trail in breakage.absent.values():
            findings.add(Effect.STALE, trail)
        starts = [*breakage.absent.values(), *findings.nearest.values()]
        dormant = {node for node, (effect, _) in findings.worst.items() if effect is Effect.DORMANT}
        carriers = [trail for trail in starts if trail.node.startswith(_CARRIERS) and trail.node not in dormant]
        self._walk(carriers, self._next_datasets)

    def spread_possible_losses(self) -> None:
        """Goes on from what was found since the findings were settled."""
        settled = self._findings.settled
        new = [trail for node, trail in self._findings.nearest.items() if node not in settled]
        self._walk((trail for trail in new if trail.node.startswith(_CARRIERS)), self._next_datasets, known=settled)

    def spread_over_columns(self, breakage: Breakage, depth: int | None, limit: int | None) -> None:
        """The bounds only save work. The answer is cut to them later, so the walk goes a hop beyond."""
        roots = breakage.roots()
        datasets = {trail.node: trail for trail in roots if ids.kind_of(trail.node) is Kind.DATASET}
        jobs = {trail.node: trail for trail in roots if ids.kind_of(trail.node) in JOB_KINDS}
        starts = [trail for trail in roots if ids.is_column(trail.node) and trail.node not in breakage.narrowed]
        starts += [Trail(column) for column in columns_of(self._snapshot, datasets)]
        self._findings.subjects.update(trail.node for trail in starts)
        for flow in self._live(self._snapshot.flows_of(jobs) if jobs else []):
            if flow.job and ids.is_column(flow.target):
                starts.append(replace(jobs[flow.job].along(flow, flow.target), cause=Cause.LOADED_BY))
                self._findings.add(Effect.STALE, starts[-1])
        if depth is not None and limit is not None:
            # What lies too deep takes up none of the answer's room.
            limit += sum(trail.distance > depth for trail in self._findings.nearest.values())
        self._walk(starts, self._next_columns, depth, limit)

    def reach_consumers(self, breakage: Breakage) -> None:
        affected = {**self._findings.nearest, **{trail.node: trail for trail in breakage.roots()}}
        for read in consumer_reads(self._snapshot):
            trails = [affected.get(read.target), affected.get(ids.dataset_of(read.target))]
            for trail in filter(None, [*trails, *breakage.columns.get(read.target, {}).values()]):
                self._findings.add(Effect.STALE, trail.then(read.source, Cause.READS, None, read))

    def reach_models(self, breakage: Breakage) -> None:
        kms = [node for node in breakage.absent if ids.kind_of(node) is Kind.KM]
        for use in self._snapshot.edges(kms, Direction.IN, UseEdge) if kms else ():
            if ids.kind_of(use.source) is Kind.MODEL:
                self._findings.add(Effect.STALE, breakage.absent[use.target].then(use.source, Cause.USES, None, use))
                self._findings.note(use.source, "Its checks, journals or data services need another KM.")

    def _walk(
        self,
        starts: Iterable[Trail],
        following: Callable[[Level, set[str]], Iterable[Trail]],
        depth: int | None = None,
        limit: int | None = None,
        known: Iterable[str] = (),
    ) -> None:
        """Walks breadth first from starts that lie at different distances."""
        waiting: defaultdict[int, Level] = defaultdict(dict)
        for trail in starts:
            waiting[trail.distance].setdefault(trail.node, trail)
        visited = set(known)
        stale = Effect.STALE
        while waiting:
            distance = min(waiting)
            level = {node: trail for node, trail in waiting.pop(distance).items() if node not in visited}
            if not level:
                continue
            if depth is not None and distance > depth:
                return
            if limit is not None and len(self._findings.worst) > limit:
                return
            checkpoint(0)
            visited.update(level)
            for trail in following(level, visited):
                self._findings.add(stale, trail)
                waiting[trail.distance].setdefault(trail.node, trail)

    def _live(self, hops: list[_Hop]) -> list[_Hop]:
        places = [hop.step or (hop.job if isinstance(hop, Flow) else None) for hop in hops]
        self._nodes.load_places(places)
        dormant = set(filter(self._is_ignored, set(places)))
        return [hop for hop, place in zip(hops, places, strict=True) if place not in dormant] if dormant else hops

    def _live_ways(self, level: Level, firsts: list[_Hop], into: Callable[[set[str]], list[_Hop]]) -> list[_Hop]:
        """One way to each target is evidence enough. Only where the first never runs are the others fetched."""
        live = self._live(firsts)
        if len(live) == len(firsts):
            return live
        others = into({hop.target for hop in firsts}.difference(hop.target for hop in live))
        return live + self._live([hop for hop in others if hop.source in level])

    def _next_columns(self, level: Level, visited: set[str]) -> list[Trail]:
        firsts = self._snapshot.first_flows(level, lambda target: target not in visited and ids.is_column(target))
        flows = self._live_ways(level, firsts, lambda targets: self._snapshot.flows(targets, Direction.IN))
        return [level[flow.source].along(flow, flow.target) for flow in flows]

    def _next_datasets(self, level: Level, visited: set[str]) -> Iterator[Trail]:
        snapshot = self._snapshot
        firsts = [edge for edge in snapshot.first_edges(level, Direction.OUT, FeedEdge) if edge.target not in visited]
        for feed in self._live_ways(level, firsts, lambda fed: snapshot.edges(fed, Direction.IN, FeedEdge)):
            cause = Cause.FED_BY if feed.direct else Cause.FILTERED_BY
            yield level[feed.source].then(feed.target, cause, job_behind(feed), feed)
        reads = [read for read in self._variable_reads if read.target in level]
        self._nodes.load_places(read.step or read.source for read in reads)
        for read in reads:
            if not self._is_ignored(read.step or read.source):
                yield level[read.target].then(read.source, Cause.READS, read.source, read)
        for use, loads in self._variable_uses(level):
            trail = level[use.target].then(use.source, Cause.USES, use.source, use)
            if use.source.startswith(_VARIABLE):
                yield trail
                continue
            self._findings.add(Effect.STALE, trail)
            for load, certain in loads:
                yield trail.then(load.target, Cause.LOADED_BY, use.source, load, certain)

    @cached_property
    def _variable_reads(self) -> list[ReadEdge]:
        """Variables are far fewer than the readers of what is stale, so all their reads are fetched at once."""
        if not self._snapshot.info.counts.get(Kind.VARIABLE):
            return []
        return self._snapshot.edges(
            [node.id for node in self._snapshot.scan_nodes(VariableNode)], Direction.OUT, ReadEdge
        )

    def _variable_uses(self, level: Level) -> Iterator[DependentLoads]:
        variables = [node for node in level if node.startswith(_VARIABLE)]
        jobs = [use.source for use in self._snapshot.first_edges(variables, Direction.IN, UseEdge)] if variables else []
        self._nodes.load_places(jobs)
        jobs = [job for job in jobs if not self._is_ignored(job)]
        self._programs.load(jobs)
        for program in map(self._programs.__getitem__, jobs):
            uses = program.variable_loads_without(self._ignores) if self._ignores else program.variable_loads
            yield from (each for each in uses if each[0].target in level)
