"""A lineage diagram, ready to draw: tables with their rows and places, and the edges between them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import DATABASE_CODE_KINDS, JOB_KINDS, Confidence, Edge, Flow, FlowType, Kind, Node, Relation
from odigraph.queries.containers import columns_of
from odigraph.queries.entities import Entity, entity
from odigraph.queries.lineage import LineageEdge
from odigraph.queries.lookup import find
from odigraph.queries.reader import Nodes, job_behind
from odigraph.stores.protocol import Direction, Snapshot
from odigraph_service.web.page.layout import Point, Size, lay_out
from odigraph_service.web.page.selection import Selection, View, column_path, is_direct, own_tables

HEAD_HEIGHT = 52
ROW_HEIGHT = 24
_FOOT_HEIGHT = 6
_LETTER_WIDTH = 9.5
_TYPE_LETTERS = 3
_NARROWEST, _WIDEST, _MARGINS = 150, 320, 42


class Origin(StrEnum):
    """Where an edge was found. Of several, the first counts."""

    PROCEDURE = "procedure"
    MAPPING = "mapping"
    DATABASE = "database"
    SCENARIO = "scenario"
    DECLARED = "declared"


_ORIGINS = {
    **dict.fromkeys([Kind.PROCEDURE, Kind.PACKAGE, Kind.VARIABLE, Kind.LOAD_PLAN], Origin.PROCEDURE),
    **dict.fromkeys([Kind.MAPPING, Kind.REUSABLE_MAPPING, Kind.INTERFACE], Origin.MAPPING),
    **dict.fromkeys(DATABASE_CODE_KINDS, Origin.DATABASE),
    Kind.SCENARIO: Origin.SCENARIO,
}


@dataclass(frozen=True, slots=True)
class Row:
    """`lit` rows are on the chosen column's path. Those that also `carry` it pass its value along."""

    id: str
    name: str
    type: str | None
    lit: bool
    carries: bool


@dataclass(frozen=True, slots=True)
class Table(Entity):
    """`upstream` and `downstream` count the neighbours that are not shown."""

    schema: str | None
    table: str
    type: str
    x: float
    y: float
    width: int
    height: int
    own: bool
    opened: bool
    lit: bool
    rows: tuple[Row, ...]
    upstream: int
    downstream: int
    gaps: int
    feeds_itself: bool


@dataclass(frozen=True, slots=True)
class Wire:
    """Each end is a table or one of its rows. `lane` is where it crosses the columns between, from left to right."""

    source: str
    target: str
    source_table: str
    target_table: str
    origin: Origin
    direct: bool
    inferred: bool
    lit: bool
    jobs: tuple[str, ...]
    lane: tuple[Point, ...]


@dataclass(frozen=True, slots=True)
class Diagram:
    subject: Entity
    column: Entity | None
    tables: tuple[Table, ...]
    wires: tuple[Wire, ...]
    truncated: bool
    head_height: int = HEAD_HEIGHT
    row_height: int = ROW_HEIGHT


class _Strand(NamedTuple):
    """A feed or a flow, between the ends at which it is drawn."""

    source: str
    target: str
    job: str | None
    direct: bool
    confidence: Confidence
    lit: bool


class _Path(NamedTuple):
    """The chosen column's lineage, nearest first, and the part of it through which the value itself moves."""

    nodes: Mapping[str, None] = {}
    carriers: Collection[str] = ()
    strands: Sequence[_Strand] = ()
    truncated: bool = False


def diagram(snapshot: Snapshot, view: View) -> Diagram:
    subject = find(snapshot, view.name)
    column = find(snapshot, view.column) if view.column else subject if subject.kind is Kind.COLUMN else None
    path = _path(snapshot, column.id, view.indirect) if column else _Path()
    nodes = Nodes(snapshot)
    own = own_tables(snapshot, subject)
    chosen = Selection(snapshot, nodes, view.indirect)
    chosen.add(own)
    chosen.add(map(ids.dataset_of, path.nodes))
    if view.depth or not (subject.kind in JOB_KINDS or subject.kind is Kind.COLUMN):
        chosen.add_around(own, view.depth)
    for direction, asked in ((Direction.IN, view.upstream_of), (Direction.OUT, view.downstream_of)):
        tables = [node.id for node in snapshot.nodes(asked).values() if node.kind is Kind.DATASET]
        chosen.add([*tables, *chosen.beyond(tables, direction)])

    opened = [table for table in chosen.tables if table in view.opened]
    shown = [*columns_of(snapshot, opened), *filter(ids.is_column, path.nodes)]
    nodes.load([*chosen.tables, *shown])
    rows = grouped(sorted({nodes[row].id: nodes[row] for row in shown}.values(), key=_row_order), _holder)
    strands = [
        strand
        for strand in _strands(snapshot, nodes, chosen, opened, path, view.indirect)
        if ids.dataset_of(strand.source) in chosen.tables and ids.dataset_of(strand.target) in chosen.tables
    ]
    looped = {ids.dataset_of(strand.source) for strand in strands if _is_loop(strand) and strand.direct}
    strands = [strand for strand in strands if not _is_loop(strand)]
    sizes = {table: _size(nodes[table], rows[table]) for table in chosen.tables}
    # An incremental load filters its source by its target. It is that filter which should run backwards.
    ranked = sorted({(not one.direct, ids.dataset_of(one.source), ids.dataset_of(one.target)) for one in strands})
    layout = lay_out(sizes, [(source, target) for _, source, target in ranked])
    gaps = grouped(snapshot.edges(chosen.tables, Direction.IN, [Relation.MENTIONS]), lambda edge: edge.target)
    lit_tables = set(map(ids.dataset_of, path.nodes))
    for direction in Direction:
        chosen.feeds(chosen.tables, direction)  # One round trip, where asking table by table would take one each.

    def table(node: Node) -> Table:
        up, down = (
            sum(far not in chosen.tables for far in chosen.beyond([node.id], way))
            for way in (Direction.IN, Direction.OUT)
        )
        return Table(
            node.id,
            node.kind,
            node.name,
            node.attributes.get("database"),
            None,
            node.attributes.get("schema"),
            node.attributes.get("table", node.name),
            node.attributes.get("type", "table"),
            *layout.corners[node.id],
            width=layout.widths[node.id],
            height=sizes[node.id].height,
            own=node.id in own,
            opened=node.id in opened,
            lit=node.id in lit_tables,
            rows=tuple(_row(row, path) for row in rows[node.id]),
            upstream=up,
            downstream=down,
            gaps=len(gaps[node.id]),
            feeds_itself=node.id in looped,
        )

    nodes.load(strand.job for strand in strands)
    bundles = grouped(strands, lambda strand: (strand.source, strand.target))
    return Diagram(
        entity(subject),
        entity(column) if column else None,
        tuple(sorted((table(nodes[one]) for one in chosen.tables), key=lambda placed: (placed.x, placed.y))),
        tuple(_wire(nodes, bundles[ends], layout.lanes) for ends in sorted(bundles)),
        chosen.truncated or path.truncated,
    )


def _path(snapshot: Snapshot, column: str, indirect: bool) -> _Path:
    values = column_path(snapshot, column, indirect=False)
    whole = column_path(snapshot, column, indirect=True) if indirect else values
    strands = list(map(_from_path, whole.edges))
    nearest = sorted(whole.nodes, key=lambda node: abs(node.distance))
    carriers = {node.id for node in values.nodes}
    return _Path(dict.fromkeys(node.id for node in nearest), carriers, strands, whole.truncated)


def _strands(
    snapshot: Snapshot, nodes: Nodes, chosen: Selection, opened: Collection[str], path: _Path, indirect: bool
) -> list[_Strand]:
    """Two tables are joined column by column where one of them is open, and otherwise by their feeds."""
    ends = [*opened, *columns_of(snapshot, opened)]
    flows = list(dict.fromkeys(flow for direction in Direction for flow in snapshot.flows(ends, direction)))
    nodes.load_places(flow.step or flow.job for flow in flows)
    lit = {(strand.source, strand.target) for strand in path.strands}
    fine = [
        _from_flow(flow, opened)
        for flow in flows
        if (indirect or flow.subtype.type is FlowType.DIRECT)
        and (flow.source, flow.target) not in lit
        and not nodes.is_dormant(flow.step or flow.job)
    ]
    fine += path.strands
    joined = {(ids.dataset_of(strand.source), ids.dataset_of(strand.target)) for strand in fine}
    feeds = chosen.feeds(chosen.tables, Direction.OUT)
    return fine + [_from_feed(feed) for feed in feeds if (feed.source, feed.target) not in joined]


def _from_path(edge: LineageEdge) -> _Strand:
    job = edge.job.id if edge.job else None
    return _Strand(edge.source, edge.target, job, edge.type is FlowType.DIRECT, edge.confidence, True)


def _from_flow(flow: Flow, opened: Collection[str]) -> _Strand:
    source, target = (
        end if ids.dataset_of(end) in opened else ids.dataset_of(end) for end in (flow.source, flow.target)
    )
    return _Strand(source, target, flow.job, flow.subtype.type is FlowType.DIRECT, flow.confidence, False)


def _from_feed(feed: Edge) -> _Strand:
    confidence = Confidence(feed.attributes.get("confidence", Confidence.EXACT))
    return _Strand(feed.source, feed.target, job_behind(feed), is_direct(feed), confidence, False)


def _is_loop(strand: _Strand) -> bool:
    return ids.dataset_of(strand.source) == ids.dataset_of(strand.target)


def _wire(nodes: Nodes, strands: Sequence[_Strand], lanes: Mapping[tuple[str, str], Iterable[Point]]) -> Wire:
    source, target = strands[0].source, strands[0].target
    tables = ids.dataset_of(source), ids.dataset_of(target)
    origins = set(map(_origin, strands))
    return Wire(
        source,
        target,
        *tables,
        origin=next(origin for origin in Origin if origin in origins),
        direct=any(strand.direct for strand in strands),
        inferred=all(strand.confidence is Confidence.INFERRED for strand in strands),
        lit=any(strand.lit for strand in strands),
        jobs=tuple(sorted({entity(nodes[strand.job]).label for strand in strands if strand.job})),
        lane=tuple(lanes[tables]),
    )


def _origin(strand: _Strand) -> Origin:
    if strand.job is None or strand.confidence is Confidence.DECLARED:
        return Origin.DECLARED
    return _ORIGINS[ids.kind_of(strand.job)]


def _holder(column: Node) -> str:
    return ids.dataset_of(column.id)


def _row_order(column: Node) -> tuple[float, str]:
    return column.attributes.get("position", float("inf")), column.id


def _row(column: Node, path: _Path) -> Row:
    name = ids.parts(column.id)[-1]
    return Row(column.id, name, column.attributes.get("type"), column.id in path.nodes, column.id in path.carriers)


def _size(table: Node, rows: Sequence[Node]) -> Size:
    letters = [len(ids.parts(row.id)[-1]) + _TYPE_LETTERS for row in rows]
    width = round(max([len(table.attributes.get("table", table.name)), *letters]) * _LETTER_WIDTH) + _MARGINS
    height = HEAD_HEIGHT + (len(rows) * ROW_HEIGHT + _FOOT_HEIGHT if rows else 0)
    return Size(min(max(width, _NARROWEST), _WIDEST), height)
