"""Joins the pieces into one graph."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from datetime import UTC, datetime
from functools import partial
from itertools import chain

from msgspec.structs import replace

from odigraph.gap_reasons import Reason
from odigraph.ids import kind_of, node_id, parts
from odigraph.liveness import scenario_statuses
from odigraph.model import (
    JOB_KINDS,
    AgentNode,
    ContainsEdge,
    Edge,
    GapNode,
    Graph,
    GraphInfo,
    Kind,
    Node,
    ProjectObjectNode,
    Relation,
    ScenarioNode,
    StepNode,
    narrowed,
    only,
)
from odigraph.stores.batches import Batch, Batches, Row, encoded
from odigraph.wording import spoken
from odigraph_loaders.harvest.bodies import Body, BodyPart
from odigraph_loaders.harvest.datasets import Datasets
from odigraph_loaders.harvest.pieces import BodyFacts, Piece
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.fragment import Outcome
from odigraph_loaders.sources.jobs.rivals import calls_of_rivals


def harvest_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Assembly:
    """Pieces must arrive in a repeatable order, which becomes the graph's."""

    def __init__(self, topology: Topology) -> None:
        self.nodes: dict[str, Node] = {}
        """This has all nodes but datasets, columns, steps and gaps."""
        self.datasets = Datasets(topology)
        self.logical_schemas: dict[str, bool] = {}
        self._context = topology.context
        self.references: list[Edge] = []
        """The edges that join two pieces."""
        self._coverage: Counter[Outcome] = Counter()
        self._counts: Counter[str] = Counter()
        self._closed: dict[str, GapNode] = {}
        self.bodies: list[tuple[Body, BodyFacts]] = []
        self.stamps_without_texts: set[bytes] = set()
        """These batches of the `graph` hold nothing but names."""

    def add(self, packed: Piece) -> None:
        piece = packed.summary()
        for node in piece.nodes:
            known = self.nodes.get(node.id)
            if known is None or (_is_placeholder(known) and not _is_placeholder(node)):
                self.nodes[node.id] = node
        self.references += piece.references
        scenario = next((node.id for node in piece.nodes if node.kind is Kind.SCENARIO), None)
        self.datasets.merge(piece.datasets, frozenset(piece.unused_columns), scenario)
        self.logical_schemas |= piece.logical_schemas
        self._coverage.update(piece.coverage)
        self._counts.update(piece.counts)
        if any(piece.body.stamps):
            self.bodies.append((packed.body, piece.body))

    def steps_and_gaps(self) -> Iterator[Node]:
        return chain(Batches(self._batches(BodyPart.NODES, Body.nodes)), self._missing_objects())

    def close(self, gaps: Iterable[Node]) -> None:
        """Leaves out gaps whose flows the user has declared."""
        self._closed.update((gap.id, gap) for gap in only(GapNode, gaps))

    def graph(self, inputs: tuple[str, ...], logs: dict[str, str] | None) -> Graph:
        gaps = list(self._missing_objects())
        references = [edge for edge in self._distinct_references() if self._has(edge.source) and self._has(edge.target)]
        references += calls_of_rivals(self.nodes.values(), references)
        references += [ContainsEdge(gap.job, gap.id) for gap in gaps if gap.job]
        statuses = scenario_statuses(self.nodes, references)
        self.datasets.mark_unused_columns(statuses)
        for id_, status in statuses.items():
            self.nodes[id_] = replace(narrowed(ScenarioNode, self.nodes[id_]), status=status)
        counts = self._counts + Counter(node.kind.value for node in chain(self.nodes.values(), gaps))
        counts -= Counter({Kind.GAP.value: len(self._closed)})
        counts[Kind.DATASET.value] = len(self.datasets.by_id)
        counts[Kind.COLUMN.value] = sum(len(dataset.columns) for dataset in self.datasets.by_id.values())
        info = GraphInfo(
            context=self._context,
            harvested_at=harvest_time(),
            inputs=inputs,
            counts={"flows": 0} | dict(sorted(counts.items())),
            coverage=self._outcomes(),
            logs=logs,
        )
        own_nodes, own_edges = self._batches(BodyPart.NODES, Body.nodes), self._batches(BodyPart.EDGES, Body.edges)
        datasets = list(self.datasets.batches())
        self.stamps_without_texts = {batch.stamp for batch, _ in datasets if batch.stamp}
        nodes: list[Batch[Node]] = [
            *(batch for batch, _ in datasets),
            Batch(self.nodes.values),
            *own_nodes,
            Batch(gaps.copy),
        ]
        edges = [*(batch for _, batch in datasets), *own_edges, Batch(references.copy)]
        if closed := self._closed:
            jobs = {gap.job for gap in closed.values()}
            stale = {stamp for _, facts in self.bodies if jobs & {*facts.jobs_with_gaps} for stamp in facts.stamps}
            nodes = [_filtered(each, stale, lambda node: node.id not in closed) for each in nodes]
            edges = [_filtered(each, stale, lambda edge: closed.keys().isdisjoint(edge.link[1:3])) for each in edges]
        return Graph(info, Batches(nodes), Batches(edges), Batches(self._batches(BodyPart.FLOWS, Body.flows)))

    def _batches(self, part: BodyPart, read: Callable[[Body], list[Row]]) -> list[Batch[Row]]:
        return [Batch(partial(read, body), facts.stamps[part]) for body, facts in self.bodies if facts.stamps[part]]

    def _outcomes(self) -> dict[str, int]:
        """Each step is one command. One that only lacks a schema or a called job never counted as untraced."""
        outcomes: dict[str, int] = {outcome: self._coverage[outcome] for outcome in ("traced", "irrelevant", "gap")}
        uncounted = {gap.id for gap in self._missing_objects()} if self._closed else set()
        closed = [gap for gap in self._closed.values() if gap.id not in uncounted]
        steps = {gap.step for gap in closed if gap.step and gap.reason is not Reason.UNMAPPED_SCHEMA}
        tasks = sum(
            isinstance(node, StepNode) and node.id in steps and node.type == "task"
            for node in (self.steps_and_gaps() if steps else ())
        )
        # A job that could not be read at all counted as one command.
        declared = tasks + sum(not gap.step and gap.reason is Reason.INTERNAL_ERROR for gap in closed)
        return outcomes | {"gap": outcomes["gap"] - declared, "declared": declared} if declared else outcomes

    def _has(self, id_: str) -> bool:
        # A step or gap is only ever referred to by the fragment that holds it.
        return id_ in self.nodes or id_ in self.datasets.by_id or kind_of(id_) in (Kind.STEP, Kind.GAP, Kind.COLUMN)

    def _distinct_references(self) -> list[Edge]:
        return list({encoded(edge): edge for edge in self.references}.values())

    def _missing_objects(self) -> Iterator[GapNode]:
        """An edge to a job that nothing supplied is reported, never just left out."""
        missing = {
            (edge.source, edge.step, edge.target): None
            for edge in self.references
            if edge.relation in (Relation.RUNS, Relation.USES) and kind_of(edge.target) in JOB_KINDS
            if edge.source in self.nodes and edge.target not in self.nodes
        }
        for job, step, target in missing:
            reason = Reason.MISSING_OBJECT
            detail = f"The {spoken(kind_of(target))} {'.'.join(parts(target))} was not harvested"
            id_ = node_id(Kind.GAP, step or job, reason, target)
            yield GapNode(id_, reason.value, reason=reason, detail=detail, job=job, step=step)


def _filtered(batch: Batch[Row], stale: Set[bytes], is_kept: Callable[[Row], bool]) -> Batch[Row]:
    """Only a batch without a stamp, or with a `stale` one, can hold something to leave out."""
    return batch if batch.stamp and batch.stamp not in stale else Batch(lambda: filter(is_kept, batch.read()))


def _is_placeholder(node: Node) -> bool:
    return isinstance(node, ProjectObjectNode | AgentNode) and node.placeholder
