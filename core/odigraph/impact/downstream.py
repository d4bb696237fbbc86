"""Stale data: all that lies downstream of what the jobs no longer load. One round of queries for each hop."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from odigraph import ids
from odigraph.impact.answer import Cause, Effect
from odigraph.impact.breakage import Breakage
from odigraph.impact.effects import is_load
from odigraph.impact.findings import Findings, Trail
from odigraph.impact.programs import Program, Programs
from odigraph.model import JOB_KINDS, Edge, Flow, Kind, Relation
from odigraph.queries.containers import columns_of
from odigraph.queries.reader import Nodes, job_behind
from odigraph.stores.protocol import Direction, Snapshot

_VARIABLE = f"{Kind.VARIABLE}:"
_CARRIERS = (f"{Kind.DATASET}:", _VARIABLE)

Level = dict[str, Trail]


class Downstream:
    def __init__(self, snapshot: Snapshot, nodes: Nodes, programs: Programs, findings: Findings) -> None:
        self._snapshot = snapshot
        self._nodes = nodes
        self._programs = programs
        self._findings = findings

    def spread_over_datasets(self, breakage: Breakage) -> None:
        """To the end whatever the depth, since a long way round may give a near job a worse effect."""
        findings = self._findings
        changed = {trail.node: trail for columns in breakage.columns.values() for trail in columns.values()}
        for flow in self._live(self._snapshot.flows(changed, Direction.OUT) if changed else []):
            findings.add(Effect.STALE, changed[flow.source].along(flow, ids.dataset_of(flow.target)))
        for trail in breakage.absent.values():
            findings.add(Effect.STALE, trail)
        starts = [*breakage.absent.values(), *findings.nearest.values()]
        dormant = {node for node, (effect, _) in findings.worst.items() if effect is Effect.DORMANT}
        carriers = [trail for trail in starts if trail.node.startswith(_CARRIERS) and trail.node not in dormant]
        self._walk(carriers, self._next_datasets)

    def spread_over_columns(self, breakage: Breakage, depth: int | None, limit: int | None) -> None:
        """The bounds only save work. The answer is cut to them later, so the walk goes a hop beyond."""
        roots = breakage.roots()
        datasets = {trail.node: trail for trail in roots if ids.kind_of(trail.node) is Kind.DATASET}
        jobs = {trail.node: trail for trail in roots if ids.kind_of(trail.node) in JOB_KINDS}
        starts = [trail for trail in roots if ids.is_column(trail.node)]
        starts += [Trail(column) for column in columns_of(self._snapshot, datasets)]
        self._findings.subjects.update(trail.node for trail in starts)
        for flow in self._live(self._snapshot.flows_of(jobs) if jobs else []):
            if flow.job and ids.is_column(flow.target):
                starts.append(jobs[flow.job].along(flow, flow.target)._replace(cause=Cause.LOADED_BY))
                self._findings.add(Effect.STALE, starts[-1])
        self._walk(starts, self._next_columns, depth, limit)

    def reach_consumers(self, breakage: Breakage) -> None:
        if not self._snapshot.info.counts.get(Kind.CONSUMER):
            return
        consumers = [node.id for node in self._snapshot.scan_nodes([Kind.CONSUMER])]
        affected = {**self._findings.nearest, **{trail.node: trail for trail in breakage.roots()}}
        for read in self._snapshot.edges(consumers, Direction.OUT, [Relation.READS]):
            trails = [affected.get(read.target), affected.get(ids.dataset_of(read.target))]
            for trail in filter(None, [*trails, *breakage.columns.get(read.target, {}).values()]):
                self._findings.add(Effect.STALE, trail.then(read.source, Cause.READS, None, read))

    def _walk(
        self,
        starts: Iterable[Trail],
        following: Callable[[Level, set[str]], Iterable[Trail]],
        depth: int | None = None,
        limit: int | None = None,
    ) -> None:
        """Breadth first from starts that lie at different distances."""
        waiting: defaultdict[int, Level] = defaultdict(dict)
        for trail in starts:
            waiting[trail.distance].setdefault(trail.node, trail)
        visited: set[str] = set()
        while waiting:
            distance = min(waiting)
            level = {node: trail for node, trail in waiting.pop(distance).items() if node not in visited}
            if not level:
                continue
            if depth is not None and distance > depth:
                return
            if limit is not None and len(self._findings.worst) > limit:
                self._findings.cut_short = True
                return
            visited.update(level)
            for trail in following(level, visited):
                self._findings.add(Effect.STALE, trail)
                waiting[trail.distance].setdefault(trail.node, trail)

    def _live(self, flows: list[Flow]) -> list[Flow]:
        places = {flow.step or flow.job for flow in flows}
        self._nodes.load_places(places)
        dormant = set(filter(self._nodes.is_dormant, places))
        return [flow for flow in flows if (flow.step or flow.job) not in dormant] if dormant else flows

    def _next_columns(self, level: Level, visited: set[str]) -> Iterator[Trail]:
        flows = self._snapshot.flows(level, Direction.OUT)
        reached = set()
        for flow in self._live([flow for flow in flows if flow.target not in visited and ids.is_column(flow.target)]):
            if flow.target not in reached:
                reached.add(flow.target)
                yield level[flow.source].along(flow, flow.target)

    def _next_datasets(self, level: Level, visited: set[str]) -> Iterator[Trail]:
        feeds = [
            edge for edge in self._snapshot.edges(level, Direction.OUT, [Relation.FEEDS]) if edge.target not in visited
        ]
        users = [
            edge
            for edge in self._snapshot.edges(level, Direction.IN, (Relation.READS, Relation.USES))
            if edge.relation is Relation.USES or edge.source.startswith(_VARIABLE)
        ]
        self._nodes.load_places([*(edge.step for edge in feeds), *(edge.step or edge.source for edge in users)])
        for edge in feeds:
            if not self._nodes.is_dormant(edge.step):
                cause = Cause.FED_BY if edge.attributes.get("direct", True) else Cause.FILTERED_BY
                yield level[edge.source].then(edge.target, cause, job_behind(edge), edge)
        users = [edge for edge in users if not self._nodes.is_dormant(edge.step or edge.source)]
        self._programs.load(edge.source for edge in users if edge.relation is Relation.USES)
        for edge in users:
            trail = level[edge.target].then(edge.source, Cause(edge.relation), edge.source, edge)
            if edge.source.startswith(_VARIABLE):
                yield trail
                continue
            self._findings.add(Effect.STALE, trail)
            for load, certain in _loads_with(self._programs[edge.source], edge):
                yield trail.then(load.target, Cause.LOADED_BY, edge.source, load, certain)


def _loads_with(program: Program, use: Edge) -> list[tuple[Edge, bool]]:
    """The loads that depend on a variable, and whether each surely does."""
    if own := [action for action in program.actions.get(use.step, ()) if use.step and is_load(action)]:
        return [(load, True) for load in own]
    step = program.steps[use.step].attributes if use.step in program.steps else {}
    if step.get("type") == "variable":
        return []
    # A task that fills a work table has no load of its own: its rows arrive through the tasks beside it.
    return [(action, use.step is None) for action in program.actions_under(step.get("parent")) if is_load(action)]
