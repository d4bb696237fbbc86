"""Joins the pieces into one graph."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import chain, starmap
from pathlib import Path
from tempfile import TemporaryFile

from msgspec.structs import replace

from odigraph.gap_reasons import Reason
from odigraph.ids import kind_of, node_id, parts
from odigraph.liveness import scenario_statuses
from odigraph.model import (
    JOB_KINDS,
    AgentNode,
    ContainsEdge,
    Edge,
    Flow,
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
from odigraph.wording import spoken
from odigraph_loaders.harvest.datasets import Datasets
from odigraph_loaders.harvest.pieces import Piece
from odigraph_loaders.harvest.spool import Spool
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.fragment import Outcome
from odigraph_loaders.sources.jobs.rivals import calls_of_rivals


def harvest_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Assembly:
    """Pieces must arrive in a repeatable order, which becomes the graph's."""

    def __init__(self, topology: Topology, folder: Path, resources: ExitStack) -> None:
        self.nodes: dict[str, Node] = {}
        """All but datasets, columns, steps and gaps."""
        self.datasets = Datasets(topology)
        self.logical_schemas: dict[str, bool] = {}
        self._context = topology.context
        self.references: list[Edge] = []
        """The edges that join two pieces."""
        self._coverage: Counter[Outcome] = Counter()
        self._counts: Counter[str] = Counter()
        self._closed: dict[str, GapNode] = {}
        self._nodes, self._edges, self._flows = (
            Spool(resources.enter_context(TemporaryFile(dir=folder)))  # noqa: SIM115
            for _ in range(3)
        )

    def add(self, piece: Piece) -> None:
        for node in piece.nodes:
            known = self.nodes.get(node.id)
            if known is None or (_is_placeholder(known) and not _is_placeholder(node)):
                self.nodes[node.id] = node
        self.references += piece.references
        scenario = next((node.id for node in piece.nodes if node.kind is Kind.SCENARIO), None)
        self.datasets.merge(piece.datasets, piece.unused_columns, scenario)
        self.logical_schemas |= piece.logical_schemas
        self._coverage.update(piece.coverage)
        self._counts.update(piece.counts)
        self._nodes.append(piece.packed_nodes)
        self._edges.append(piece.packed_edges)
        self._flows.append(piece.packed_flows)

    def steps_and_gaps(self) -> Iterator[Node]:
        return chain(self._nodes, self._missing_objects())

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
        nodes: Iterable[Node] = chain(self.datasets.nodes(), self.nodes.values(), self._nodes, gaps)
        edges: Iterable[Edge] = chain(self.datasets.edges(), self._edges, references)
        if closed := self._closed:
            nodes = (node for node in nodes if node.id not in closed)
            edges = (edge for edge in edges if edge.source not in closed and edge.target not in closed)
        return Graph(info, nodes, edges, flows=starmap(Flow, self._flows))

    def _outcomes(self) -> dict[str, int]:
        """Each step is one command. One that only lacks a schema or a called job never counted as untraced."""
        outcomes: dict[str, int] = {outcome: self._coverage[outcome] for outcome in ("traced", "irrelevant", "gap")}
        uncounted = {gap.id for gap in self._missing_objects()} if self._closed else set()
        closed = [gap for gap in self._closed.values() if gap.id not in uncounted]
        steps = {gap.step for gap in closed if gap.step and gap.reason is not Reason.UNMAPPED_SCHEMA}
        tasks = sum(
            isinstance(node, StepNode) and node.id in steps and node.type == "task"
            for node in (self._nodes if steps else ())
        )
        # A job that could not be read at all counted as one command.
        declared = tasks + sum(not gap.step and gap.reason is Reason.INTERNAL_ERROR for gap in closed)
        return outcomes | {"gap": outcomes["gap"] - declared, "declared": declared} if declared else outcomes

    def _has(self, id_: str) -> bool:
        # A step or gap is only ever referred to by the fragment that holds it.
        return id_ in self.nodes or id_ in self.datasets.by_id or kind_of(id_) in (Kind.STEP, Kind.GAP, Kind.COLUMN)

    def _distinct_references(self) -> list[Edge]:
        return list({repr(edge): edge for edge in self.references}.values())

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


def _is_placeholder(node: Node) -> bool:
    return isinstance(node, ProjectObjectNode | AgentNode) and node.placeholder
