"""Turns what the user has chosen into a diagram: it picks the boxes and their rows, and places them and the edges."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import (
    DATABASE_CODE_KINDS,
    JOB_KINDS,
    ColumnNode,
    Confidence,
    ConsumerNode,
    DatasetNode,
    Kind,
    MentionsEdge,
    Node,
    only,
)
from odigraph.queries.entities import entity
from odigraph.queries.lookup import find
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import left_out_in_words, scenario_versions
from odigraph.stores.protocol import Direction, Snapshot
from odigraph_service.web.page.drawing import (
    HEAD_HEIGHT,
    JOB_HEIGHT,
    ROW_HEIGHT,
    Box,
    BoxRow,
    Diagram,
    LoadingJob,
    Wire,
    WireOrigin,
    column_name,
)
from odigraph_service.web.page.layout import DiagramLayout, Size, lay_out
from odigraph_service.web.page.selection import DiagramTables, View, own_tables
from odigraph_service.web.page.strands import Path, Strand, column_path, strands_among, why_no_source

WIDE_COLUMNS = 30
"""A table with more has a search field, and shows this many until it is asked for all."""
MAX_LOADERS = 4
"""The edges of any further jobs enter at the table's head."""
_FOOT_HEIGHT = 6
_CAPITAL_WIDTH, _LETTER_WIDTH = 10.0, 8.2
_TYPE_LETTERS = 4
_ROW_SCALE, _JOB_SCALE, _WIDEST_JOB = 0.9, 0.7, 180
_NARROWEST, _WIDEST, _MARGINS = 150, 320, 46
_ORIGINS = {
    **dict.fromkeys([Kind.PROCEDURE, Kind.PACKAGE, Kind.VARIABLE, Kind.LOAD_PLAN], WireOrigin.PROCEDURE),
    **dict.fromkeys([Kind.MAPPING, Kind.REUSABLE_MAPPING, Kind.INTERFACE], WireOrigin.MAPPING),
    **dict.fromkeys(DATABASE_CODE_KINDS, WireOrigin.DATABASE),
    Kind.SCENARIO: WireOrigin.SCENARIO,
}


@dataclass(slots=True)
class _Content:
    """What a box holds, before it is placed."""

    node: Node
    rows: list[ColumnNode]
    opened: bool
    columns: int
    matches: int
    loaders: tuple[LoadingJob, ...] = ()

    @property
    def title(self) -> str:
        return (isinstance(self.node, DatasetNode) and self.node.table) or self.node.name

    @property
    def wide(self) -> bool:
        return self.columns > WIDE_COLUMNS

    @property
    def size(self) -> Size:
        rows = (_text_width(column_name(row.id) + "x" * _TYPE_LETTERS) * _ROW_SCALE for row in self.rows)
        jobs = (min(_text_width(loader.job.label) * _JOB_SCALE, _WIDEST_JOB) for loader in self.loaders)
        width = max([_text_width(self.title), *rows, *jobs])
        lines = len(self.rows) + 2 * self.wide
        height = len(self.loaders) * JOB_HEIGHT + HEAD_HEIGHT + (lines * ROW_HEIGHT + _FOOT_HEIGHT if lines else 0)
        return Size(min(max(round(width) + _MARGINS, _NARROWEST), _WIDEST), height)

    def ports(self) -> dict[str, float]:
        """How far below its top an edge meets each of its jobs, the box itself, and each of its rows."""
        head = len(self.loaders) * JOB_HEIGHT
        first_row = head + HEAD_HEIGHT + self.wide * ROW_HEIGHT
        return {
            **{loader.job.id: index * JOB_HEIGHT + ROW_HEIGHT / 2 for index, loader in enumerate(self.loaders)},
            self.node.id: head + HEAD_HEIGHT / 2,
            **{row.id: first_row + (index + 0.5) * ROW_HEIGHT for index, row in enumerate(self.rows)},
        }


def diagram(snapshot: Snapshot, view: View) -> Diagram:
    subject = find(snapshot, view.name)
    is_path = subject.kind in (Kind.COLUMN, Kind.TAG)
    column = find(snapshot, view.column) if view.column else subject if is_path else None
    depth, indirect = (view.depth, view.shaping) if is_path else (None, view.indirect)
    path = column_path(snapshot, column.id, view.direction, depth, view.shaping) if column else Path()
    nodes = Nodes(snapshot)
    own = own_tables(snapshot, subject)
    chosen = DiagramTables(snapshot, nodes, indirect)
    chosen.add(own)
    chosen.add(map(ids.dataset_of, path.nodes))
    if not is_path and (view.depth or subject.kind not in JOB_KINDS):
        chosen.add_around(own, view.depth, view.direction)
    chosen.expand({Direction.IN: view.upstream_of, Direction.OUT: view.downstream_of})

    contents = _contents(snapshot, nodes, list(chosen.tables), view, path)
    open_rows = {table: [row.id for row in content.rows] for table, content in contents.items() if content.opened}
    strands = strands_among(snapshot, nodes, chosen, open_rows, path, indirect)
    nodes.load(strand.job for strand in strands)
    for table, entering in grouped(strands, lambda strand: strand.tables[1]).items():
        contents[table].loaders = _loaders(nodes, entering)
    ports = {table: content.ports() for table, content in contents.items()}
    bundles = grouped(strands, lambda strand: (strand.source, strand.target, _entry(strand, ports)))
    layout = _layout(contents, [bundle[0] for bundle in bundles.values()])
    gaps = Counter(edge.target for edge in snapshot.edges(chosen.tables, Direction.IN, MentionsEdge))
    lit_tables = set(map(ids.dataset_of, path.nodes))
    for direction in Direction:
        chosen.feeds(chosen.tables, direction)  # One round trip, where asking table by table would take one each.

    def unseen(table: str, direction: Direction) -> int:
        return sum(far not in chosen.tables for far in chosen.beyond([table], direction))

    def box(table: str, content: _Content) -> Box:
        node = content.node
        database, group, type_ = _place_and_type(node)
        return Box(
            table,
            node.kind,
            node.name,
            database,
            None,
            group,
            content.title,
            type_,
            *layout.corners[table],
            width=layout.widths[table],
            height=content.size.height,
            own=table in own,
            opened=content.opened,
            lit=table in lit_tables,
            loaders=content.loaders,
            rows=tuple(_row(row, path) for row in content.rows),
            wide=content.wide,
            columns=content.columns,
            matches=content.matches,
            upstream=unseen(table, Direction.IN),
            downstream=unseen(table, Direction.OUT),
            gaps=gaps[table],
        )

    return Diagram(
        entity(subject),
        entity(column) if column else None,
        tuple(sorted((box(*item) for item in contents.items()), key=lambda placed: (placed.x, placed.y))),
        tuple(_wire(nodes, bundles[key], ports, layout, path) for key in sorted(bundles)),
        tuple(table for table in view.upstream_of if table in chosen.tables),
        tuple(table for table in view.downstream_of if table in chosen.tables),
        why_no_source(snapshot, nodes, column) if column and column.kind is Kind.COLUMN else None,
        tuple(left_out_in_words(scenario_versions(chosen.superseded.values()))),
        chosen.truncated or path.truncated,
    )


def _place_and_type(node: Node) -> tuple[str | None, str | None, str]:
    """A table's database, schema and type. A consumer has its owner in the place of a schema."""
    if isinstance(node, DatasetNode):
        return node.database, node.schema, node.type or "table"
    if isinstance(node, ConsumerNode):
        return None, node.owner, node.type or "consumer"
    return None, None, "consumer"


def _contents(snapshot: Snapshot, nodes: Nodes, tables: Sequence[str], view: View, path: Path) -> dict[str, _Content]:
    opened = [table for table in tables if table in view.opened]
    held = grouped(only(ColumnNode, (node for _, node in snapshot.contents(opened))), _holder)
    nodes.load([*tables, *path.nodes])
    lit = grouped(only(ColumnNode, (nodes[node] for node in path.nodes)), _holder)
    contents = {}
    for table in tables:
        words = view.searches.get(table, "").casefold().split()
        columns = sorted(held[table], key=_row_order)
        matching = [one for one in columns if all(word in column_name(one.id).casefold() for word in words)]
        shown = [*matching[: None if table in view.whole else WIDE_COLUMNS], *lit[table]]
        rows = sorted({row.id: row for row in shown}.values(), key=_row_order)
        contents[table] = _Content(nodes[table], rows, table in opened, len(columns), len(matching))
    return contents


def _loaders(nodes: Nodes, entering: Sequence[Strand]) -> tuple[LoadingJob, ...]:
    origins = {strand.job: _origin(strand) for strand in sorted(entering, key=lambda one: not one.lit) if strand.job}
    return tuple(LoadingJob(entity(nodes[job]), origins[job]) for job in sorted(list(origins)[:MAX_LOADERS]))


def _entry(strand: Strand, ports: Mapping[str, Mapping[str, float]]) -> str:
    """The row, the job or else the box at which it ends."""
    return strand.job if strand.job and strand.job in ports.get(strand.target, ()) else strand.target


def _layout(contents: Mapping[str, _Content], wires: Sequence[Strand]) -> DiagramLayout:
    # An incremental load filters its source by its target. It is that filter which should run backwards.
    ranked = sorted((not wire.direct, wire.tables) for wire in wires if len(set(wire.tables)) > 1)
    return lay_out({table: content.size for table, content in contents.items()}, [tables for _, tables in ranked])


def _wire(
    nodes: Nodes, strands: Sequence[Strand], ports: Mapping[str, Mapping[str, float]], layout: DiagramLayout, path: Path
) -> Wire:
    first = strands[0]
    source_table, target_table = first.tables
    origins = set(map(_origin, strands))
    direct, lit = any(strand.direct for strand in strands), any(strand.lit for strand in strands)

    def name(end: str) -> str:
        table = entity(nodes[ids.dataset_of(end)]).label
        return f"{table}.{column_name(end)}" if ids.is_column(end) else table

    return Wire(
        first.source,
        first.target,
        name(first.source),
        name(first.target),
        source_table,
        target_table,
        start_y=layout.corners[source_table][1] + ports[source_table][first.source],
        end_y=layout.corners[target_table][1] + ports[target_table][_entry(first, ports)],
        lane=tuple(layout.lanes.get(first.tables, ())),
        origin=next(origin for origin in WireOrigin if origin in origins),
        direct=direct,
        inferred=all(strand.confidence is Confidence.INFERRED for strand in strands),
        lit=lit,
        carries=lit and direct and first.source in path.carriers and first.target in path.carriers,
        jobs=tuple(entity(nodes[job]) for job in sorted({strand.job for strand in strands if strand.job})),
    )


def _origin(strand: Strand) -> WireOrigin:
    if strand.job is None or strand.confidence is Confidence.DECLARED:
        return WireOrigin.DECLARED
    return _ORIGINS[ids.kind_of(strand.job)]


def _text_width(text: str) -> float:
    return sum(_CAPITAL_WIDTH if letter.isupper() else _LETTER_WIDTH for letter in text)


def _holder(column: ColumnNode) -> str:
    return ids.dataset_of(column.id)


def _row_order(column: ColumnNode) -> tuple[float, str]:
    return column.position or float("inf"), column.id


def _row(column: ColumnNode, path: Path) -> BoxRow:
    return BoxRow(column.id, column_name(column.id), column.type, column.id in path.nodes, column.id in path.carriers)
