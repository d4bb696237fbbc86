"""The flows and feeds that a diagram draws, and the path of its chosen column."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import (
    Confidence,
    FeedEdge,
    Flow,
    FlowType,
    GeneratedFromEdge,
    Kind,
    MentionsEdge,
    Node,
    Relation,
    WriteEdge,
    only,
)
from odigraph.queries.entities import entity
from odigraph.queries.lineage import Level, LineageEdge, Way, lineage
from odigraph.queries.reader import Nodes, job_behind
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import some
from odigraph_service.web.page.drawing import column_name
from odigraph_service.web.page.selection import DiagramTables

MAX_PATH_COLUMNS = 1_000


class Strand(NamedTuple):
    """A feed or a flow, between the ends at which it is drawn."""

    source: str
    target: str
    job: str | None
    direct: bool
    confidence: Confidence
    lit: bool

    @property
    def tables(self) -> tuple[str, str]:
        return ids.dataset_of(self.source), ids.dataset_of(self.target)


class Path(NamedTuple):
    """The chosen column's lineage, nearest first, and the part of it through which the value itself moves."""

    nodes: Mapping[str, None] = {}
    carriers: Collection[str] = ()
    strands: Sequence[Strand] = ()
    truncated: bool = False


def column_path(snapshot: Snapshot, column: str, way: Way, depth: int | None, shaping: bool) -> Path:
    walks = [
        lineage(snapshot, column, way, level=Level.COLUMN, depth=depth, limit=MAX_PATH_COLUMNS, indirect=indirect)
        for indirect in dict.fromkeys([False, shaping])
    ]
    values, whole = walks[0], walks[-1]
    nearest = sorted(whole.nodes, key=lambda node: abs(node.distance))
    return Path(
        dict.fromkeys(node.id for node in nearest),
        {node.id for node in values.nodes},
        list(map(_from_path, whole.edges)),
        # A depth that the user chose is no surprise to warn of.
        whole.truncated and len(nearest) > MAX_PATH_COLUMNS,
    )


def why_no_source(snapshot: Snapshot, nodes: Nodes, column: Node) -> str | None:
    """Says why nothing lies upstream of the column. None if something does."""
    if lineage(snapshot, column.id, Way.UPSTREAM, depth=1, indirect=False).edges:
        return None
    edges = snapshot.edges([ids.dataset_of(column.id)], Direction.IN, WriteEdge, MentionsEdge)
    name = column_name(column.id)
    fills = [write for write in only(WriteEdge, edges) if write.operation.loads and name in write.columns]
    nodes.load_places(place for edge in fills for place in (edge.step, edge.source))
    jobs = [edge.source for edge in fills if not nodes.is_dormant(edge.step or edge.source)]
    if jobs := [job for job in jobs if ids.kind_of(job) is not Kind.SCENARIO] or jobs:
        names = some(entity(nodes[job]).label for job in jobs)
        return f"No column's value is known to flow into it. It is set by {names}, as from a constant or a sequence."
    if any(edge.relation is Relation.MENTIONS for edge in edges):
        return "No traced job fills it, but code that could not be traced names its table."
    return "No job fills it."


def strands_among(
    snapshot: Snapshot,
    nodes: Nodes,
    chosen: DiagramTables,
    rows: Mapping[str, Sequence[str]],
    path: Path,
    indirect: bool,
) -> list[Strand]:
    """Two tables are joined column by column where one is open, and else by their feeds. `rows` are the open ones'."""
    shown = {row for columns in rows.values() for row in columns}
    ends = [*rows, *shown]
    flows = list(dict.fromkeys(flow for direction in Direction for flow in snapshot.flows(ends, direction)))
    nodes.load_places(flow.step or flow.job for flow in flows)
    lit = {(strand.source, strand.target) for strand in path.strands}

    def is_hidden(end: str) -> bool:
        return ids.is_column(end) and end not in shown and ids.dataset_of(end) in rows

    fine = [
        _from_flow(flow, rows)
        for flow in flows
        if (indirect or flow.subtype.type is FlowType.DIRECT)
        and (flow.source, flow.target) not in lit
        and not (is_hidden(flow.source) or is_hidden(flow.target) or nodes.is_dormant(flow.step or flow.job))
    ]
    fine += path.strands
    joined = {strand.tables for strand in fine}
    feeds = chosen.feeds(chosen.tables, Direction.OUT)
    every = fine + [_from_feed(feed) for feed in feeds if (feed.source, feed.target) not in joined]
    # Every MERGE matches its target against itself, which is not worth a loop.
    drawn = [
        strand
        for strand in every
        if all(table in chosen.tables for table in strand.tables) and (strand.direct or len(set(strand.tables)) > 1)
    ]
    return _without_generated(snapshot, drawn)


def _without_generated(snapshot: Snapshot, strands: Sequence[Strand]) -> list[Strand]:
    """Leaves out a scenario's copy of what a design does. What only the scenario does stays."""
    jobs = {strand.job for strand in strands if strand.job}
    generated = {edge.source for edge in snapshot.edges(jobs, Direction.OUT, GeneratedFromEdge)}
    bundles = grouped(strands, lambda strand: (strand.source, strand.target)).values()
    return [strand for bundle in bundles for strand in [one for one in bundle if one.job not in generated] or bundle]


def _from_path(edge: LineageEdge) -> Strand:
    job = edge.job.id if edge.job else None
    return Strand(edge.source, edge.target, job, edge.type is FlowType.DIRECT, edge.confidence, True)


def _from_flow(flow: Flow, opened: Collection[str]) -> Strand:
    source, target = (
        end if ids.dataset_of(end) in opened else ids.dataset_of(end) for end in (flow.source, flow.target)
    )
    return Strand(source, target, flow.job, flow.subtype.type is FlowType.DIRECT, flow.confidence, False)


def _from_feed(feed: FeedEdge) -> Strand:
    return Strand(feed.source, feed.target, job_behind(feed), feed.direct, feed.confidence, False)
