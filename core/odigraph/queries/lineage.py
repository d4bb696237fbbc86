"""Where data comes from and where it goes, between datasets or between columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from odigraph import ids
from odigraph.errors import InputError
from odigraph.iterables import grouped
from odigraph.liveness import is_marked_dormant
from odigraph.model import (
    JOB_KINDS,
    Confidence,
    ConsumerNode,
    FeedEdge,
    Flow,
    FlowType,
    JobNode,
    Kind,
    Node,
    ReadEdge,
    RunEdge,
    Subtype,
    UseEdge,
    WriteEdge,
    only,
)
from odigraph.queries.bounds import check_bounds, choice
from odigraph.queries.containers import CONTAINER_KINDS, columns_of, datasets_in
from odigraph.queries.entities import Entity, database_of, entity
from odigraph.queries.lookup import find_each, tagged
from odigraph.queries.reader import Nodes, job_behind
from odigraph.queries.versions import ScenarioVersion, scenario_versions
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import levels
from odigraph.wording import spoken


class Way(StrEnum):
    UPSTREAM = "upstream"
    DOWNSTREAM = "downstream"
    BOTH = "both"


class Level(StrEnum):
    TABLE = "table"
    COLUMN = "column"


@dataclass(frozen=True, slots=True)
class LineageNode(Entity):
    """`distance` is negative upstream, and zero where the walk starts. In a cycle, the nearer side counts."""

    distance: int


@dataclass(frozen=True, slots=True)
class LineageEdge:
    """Between datasets, one edge stands for all of a step's flows, and has no subtype, line or expression."""

    source: str
    target: str
    type: FlowType
    subtype: Subtype | None
    job: Entity | None
    step_id: str | None
    step: str | None
    line: int | None
    expression: str | None
    confidence: Confidence
    on_source: bool = False
    """The line counts in the step's source command."""


@dataclass(frozen=True, slots=True)
class Lineage:
    """`subject` is the first of `subjects`. A declared consumer is a node downstream of what it reads."""

    subject: Entity
    subjects: tuple[Entity, ...]
    direction: Way
    level: Level
    context: str | None
    harvested_at: str
    nodes: tuple[LineageNode, ...]
    edges: tuple[LineageEdge, ...]
    truncated: bool
    left_out_versions: tuple[ScenarioVersion, ...] = field(default=(), kw_only=True)
    """The superseded versions whose flows the walk met and did not follow."""


def lineage(
    snapshot: Snapshot,
    name: str | Sequence[str],
    direction: Way | str = Way.BOTH,
    *,
    level: Level | str | None = None,
    depth: int | None = None,
    limit: int | None = None,
    indirect: bool = True,
    dormant: bool = False,
    conditions: bool = False,
) -> Lineage:
    """`level` defaults to columns if any subject is a column or a tag. `limit` caps the nodes found in each direction.

    `indirect` includes filters, joins and the like, and `conditions` only those of CASE. `dormant` includes code that
    never runs.
    """
    direction = choice(Way, direction)
    check_bounds(depth=depth, limit=limit)
    named = find_each(snapshot, name)
    starts = tagged(snapshot, named)
    level = choice(Level, level or (Level.COLUMN if any(node.kind is Kind.COLUMN for node in starts) else Level.TABLE))
    dormant = dormant or any(map(is_marked_dormant, only(JobNode, starts)))
    walk = _Walk(snapshot, level, indirect, conditions, dormant)
    ends = [walk.start_at(start) for start in starts]
    if direction is not Way.DOWNSTREAM:
        walk.run([node for upstream, _ in ends for node in upstream], Direction.IN, depth, limit)
    if direction is not Way.UPSTREAM:
        walk.run([node for _, downstream in ends for node in downstream], Direction.OUT, depth, limit)
    subjects, info = tuple(map(entity, named)), snapshot.info
    return Lineage(
        subjects[0],
        subjects,
        direction,
        level,
        info.context,
        info.harvested_at,
        *walk.result(),
        walk.truncated,
        left_out_versions=scenario_versions(walk.superseded.values()),
    )


class _Walk:
    def __init__(self, snapshot: Snapshot, level: Level, indirect: bool, conditions: bool, dormant: bool) -> None:
        self._snapshot = snapshot
        self._nodes = Nodes(snapshot)
        self._level = level
        self._indirect = indirect
        self._conditions = conditions
        self._dormant = dormant
        self._distances: dict[str, int] = {}
        self._edges: dict[LineageEdge, None] = {}
        self._filled: set[str] = set()
        """Datasets that receive values in columns that are not known."""
        self.truncated = False
        self.superseded: dict[str, Node] = {}

    def start_at(self, subject: Node) -> tuple[list[str], list[str]]:
        """Where to walk upstream from, and where downstream. A job lies between what it reads and what it writes."""
        if subject.kind in JOB_KINDS or subject.kind is Kind.CONSUMER:
            jobs = self._with_callees(subject.id)
            own = self._edges_of(jobs)
            # A job's reads include its filters and joins. What has no output of its own has nothing but its reads.
            read = self._read_by(jobs) if self._indirect or subject.kind in (Kind.VARIABLE, Kind.CONSUMER) else []
            if subject.kind is Kind.VARIABLE:
                own += self._carried_by(subject.id, read)
            self._edges |= dict.fromkeys(own)
            upstream, downstream = [*(edge.source for edge in own), *read], [edge.target for edge in own]
        elif subject.kind is Kind.COLUMN:
            upstream = downstream = [subject.id if self._level is Level.COLUMN else ids.dataset_of(subject.id)]
        elif subject.kind is Kind.DATASET or subject.kind in CONTAINER_KINDS:
            held = [subject] if subject.kind is Kind.DATASET else datasets_in(self._snapshot, subject)
            datasets = [dataset.id for dataset in held]
            columns = columns_of(self._snapshot, datasets) if self._level is Level.COLUMN else []
            upstream = downstream = [*datasets, *columns]
        else:
            raise InputError(f"No data flows through {spoken(subject.kind)} {subject.name}. Try `show` or `impact`.")
        self._distances |= dict.fromkeys([*upstream, *downstream], 0)
        return upstream, downstream

    def run(self, starts: Sequence[str], direction: Direction, depth: int | None, limit: int | None) -> None:
        frontier = list(dict.fromkeys(starts))
        seen = set(frontier)
        room = None if limit is None else len(seen) + limit
        hops = 0
        while frontier:
            hops += 1
            reports = self._to_consumers(frontier) if direction is Direction.OUT else []
            edges, frontier = [*self._edges_at(frontier, direction), *reports], []
            for edge in edges:
                far = edge.target if direction is Direction.OUT else edge.source
                if far not in seen:
                    if (depth is not None and hops > depth) or len(seen) == room:
                        self.truncated = True
                        continue
                    seen.add(far)
                    frontier += [far] * (ids.kind_of(far) is not Kind.CONSUMER)
                    if hops < abs(self._distances.get(far, hops + 1)):
                        self._distances[far] = hops if direction is Direction.OUT else -hops
                self._edges[edge] = None

    def result(self) -> tuple[tuple[LineageNode, ...], tuple[LineageEdge, ...]]:
        # Upstream of a column, a filter on its table is reached without passing through a flow into that table.
        # The table lies where its nearest column upstream does.
        upstream = sorted((distance, node) for node, distance in self._distances.items() if distance <= 0)
        nearest = {ids.dataset_of(node): distance for distance, node in upstream}
        for edge in self._edges:
            self._distances.setdefault(edge.target, nearest.get(edge.target, 0))
        self._nodes.load(self._distances)
        found = (
            LineageNode(node.id, node.kind, node.name, database_of(node), None, self._distances[node.id])
            for node in map(self._nodes.__getitem__, self._distances)
        )
        return tuple(sorted(found, key=lambda node: (node.distance, node.name, node.id))), tuple(self._edges)

    def _with_callees(self, job: str) -> list[str]:
        def callees(callers: list[str]) -> Iterable[str]:
            calls = self._snapshot.edges(callers, Direction.OUT, RunEdge)
            self._nodes.load_places(call.step for call in calls)
            return (call.target for call in calls if self._dormant or not self._nodes.is_dormant(call.step))

        return [each for level in levels([job], callees) for each in level]

    def _edges_of(self, jobs: Sequence[str]) -> list[LineageEdge]:
        if self._level is Level.COLUMN:
            return self._from_flows(self._snapshot.flows_of(jobs))
        written = {edge.target for edge in self._snapshot.edges(jobs, Direction.OUT, WriteEdge)}
        own = set(jobs)
        feeds = self._snapshot.edges(written, Direction.IN, FeedEdge)
        return self._from_feeds([edge for edge in feeds if job_behind(edge) in own])

    def _read_by(self, readers: Sequence[str]) -> list[str]:
        edges = self._snapshot.edges(readers, Direction.OUT, ReadEdge)
        live = [edge for edge in edges if self._dormant or not self._nodes.is_dormant(edge.step)]
        if self._level is Level.TABLE:
            return list(dict.fromkeys(ids.dataset_of(edge.target) for edge in live))
        # A report that names no column reads them all.
        whole = [edge.target for edge in live if not edge.step and not ids.is_column(edge.target)]
        named = [ids.column_id(edge.target, name) for edge in live for name in edge.columns]
        ends = [edge.target for edge in live if not edge.columns]
        return list(dict.fromkeys([*ends, *self._snapshot.nodes(named), *columns_of(self._snapshot, whole)]))

    def _carried_by(self, variable: str, read: Sequence[str]) -> list[LineageEdge]:
        """What a variable reads flows on in the steps that use it, or use a variable whose query does."""
        steps: set[str | None] = set()

        def using_variables(variables: list[str]) -> list[str]:
            uses = self._snapshot.edges(variables, Direction.IN, UseEdge)
            steps.update(use.step for use in uses)
            return [use.source for use in uses if ids.kind_of(use.source) is Kind.VARIABLE]

        list(levels([variable], using_variables))
        return [edge for edge in self._edges_at(read, Direction.OUT) if edge.step_id in steps]

    def _edges_at(self, frontier: Sequence[str], direction: Direction) -> list[LineageEdge]:
        if self._level is Level.TABLE:
            return self._from_feeds(self._snapshot.edges(frontier, direction, FeedEdge))
        if direction is Direction.OUT:
            return self._flows_out(frontier)
        # Flows that shape all rows, and those of which only the tables are known, end at the dataset.
        datasets = dict.fromkeys(map(ids.dataset_of, frontier))
        return self._from_flows(self._snapshot.flows([*frontier, *datasets], direction))

    def _flows_out(self, frontier: Sequence[str]) -> list[LineageEdge]:
        """Where only the tables of a flow are known, any column may go into it, and any may come out of it."""
        columns = [node for node in frontier if ids.is_column(node) and ids.dataset_of(node) not in self._distances]
        stand_ins: dict[str, list[str]] = grouped(columns, ids.dataset_of)
        filled = self._filled.intersection(frontier)
        for column in columns_of(self._snapshot, filled) if filled else ():
            stand_ins[column] += [ids.dataset_of(column)] * (column not in self._distances)
        flows, reached = [], set(frontier)
        for flow in self._snapshot.flows({*frontier, *stand_ins}, Direction.OUT):
            flows += [flow] * (flow.source in reached)
            flows += [flow._replace(source=node, confidence=Confidence.INFERRED) for node in stand_ins[flow.source]]
        edges = self._from_flows(flows)
        self._filled.update(e.target for e in edges if e.type is FlowType.DIRECT and not ids.is_column(e.target))
        return edges

    def _to_consumers(self, frontier: Sequence[str]) -> list[LineageEdge]:
        """A consumer that names no column reads them all."""
        return [
            LineageEdge(node, read.source, FlowType.DIRECT, None, None, None, None, None, None, Confidence.DECLARED)
            for node in frontier
            for read in self._consumers_reads.get(ids.dataset_of(node), ())
            if read.target == node or not (ids.is_column(node) and ids.is_column(read.target))
        ]

    @cached_property
    def _consumers_reads(self) -> dict[str, list[ReadEdge]]:
        consumers = [consumer.id for consumer in self._snapshot.scan_nodes(ConsumerNode)]
        reads = self._snapshot.edges(consumers, Direction.OUT, ReadEdge) if consumers else []
        return grouped(reads, lambda read: ids.dataset_of(read.target))

    def _from_feeds(self, feeds: Sequence[FeedEdge]) -> list[LineageEdge]:
        self._nodes.load_places(edge.step for edge in feeds)
        return self._wanted(
            LineageEdge(
                edge.source,
                edge.target,
                FlowType.DIRECT if edge.direct else FlowType.INDIRECT,
                None,
                *self._place(job_behind(edge), edge.step),
                None,
                None,
                edge.confidence,
            )
            for edge in feeds
        )

    def _from_flows(self, flows: Sequence[Flow]) -> list[LineageEdge]:
        self._nodes.load_places(place for flow in flows for place in (flow.job, flow.step))
        return self._wanted(
            LineageEdge(
                flow.source,
                flow.target,
                flow.subtype.type,
                flow.subtype,
                *self._place(flow.job, flow.step),
                flow.line,
                flow.expression,
                flow.confidence,
                flow.on_source,
            )
            for flow in flows
        )

    def _place(self, job: str | None, step: str | None) -> tuple[Entity | None, str | None, str | None]:
        return entity(self._nodes[job]) if job else None, step, self._nodes.name(step)

    def _wanted(self, edges: Iterable[LineageEdge]) -> list[LineageEdge]:
        wanted = []
        for edge in edges:
            is_condition = self._conditions and edge.subtype is Subtype.CONDITIONAL
            if not (self._indirect or is_condition or edge.type is FlowType.DIRECT):
                continue
            job = edge.job.id if edge.job else None
            if self._dormant or not self._nodes.is_dormant(edge.step_id or job):
                wanted.append(edge)
            elif job and self._nodes.is_dormant(job):
                self.superseded[job] = self._nodes[job]
        return wanted
