"""Writes a graph into an open transaction. Of a graph that is there already, only the rows that differ are replaced."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap

import msgspec
from msgspec.structs import replace

from odigraph.model import Confidence, Edge, Flow, Graph, GraphInfo, Kind, Node, Relation, Subtype
from odigraph.stores.info import info_to_json
from odigraph.stores.protocol import FORMAT_VERSION, UNNAMED_KINDS, last_name_part
from odigraph.stores.sqlite.numbering import LIST, as_list
from odigraph.stores.sqlite.schema import APPLICATION_ID, TABLES
from odigraph.stores.sqlite.sections import SectionedTable, sections_of, spoil_sections

_to_json = msgspec.json.Encoder().encode
_SPELLINGS = {member: member.value for member in (*Kind, *Relation, *Subtype, *Confidence)}
"""SQLite binds a plain string several times faster than a member of an enum."""
_INSERT_EDGE = "INSERT INTO edges (rowid, relation, source, target, step, attributes) VALUES (?, ?, ?, ?, ?, ?)"
_INSERT_FLOW = """
    INSERT INTO flows (rowid, source, target, subtype, confidence, job, step, line, expression)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
"""


class _NodeNumbers(dict[str | None, int | None]):
    """The numbers of nodes by id. That of a node which was not written again is looked up when it is needed."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__({None: None})
        self._connection = connection

    def __missing__(self, id_: str) -> int:
        number = _stored_number(self._connection, id_)
        if number is None:
            raise KeyError(id_)
        self[id_] = number
        return number


def _stored_number(connection: sqlite3.Connection, id_: str) -> int | None:
    number: int | None = connection.execute("SELECT max(number) FROM nodes WHERE id = ?", (id_,)).fetchone()[0]
    return number


def write_graph(connection: sqlite3.Connection, graph: Graph) -> None:
    if connection.execute("PRAGMA user_version").fetchone()[0] != FORMAT_VERSION or not _has_tables(connection):
        _create_tables(connection)
    write_info(connection, graph.info)
    numbers = _NodeNumbers(connection)
    with _following_renumbered_nodes(connection):
        _write_nodes(connection, graph.nodes, numbers)
    _write_edges(connection, graph.edges, numbers)
    _write_flows(connection, graph.flows, numbers)


def write_info(connection: sqlite3.Connection, info: GraphInfo) -> None:
    connection.execute("REPLACE INTO info (rowid, json) VALUES (1, ?)", (info_to_json(info),))


def _has_tables(connection: sqlite3.Connection) -> bool:
    stored = {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")}
    return stored.issuperset(starmap(_definition, TABLES.items()))


def _definition(table: str, columns: str) -> str:
    return f"CREATE TABLE {table} ({columns})"


def _create_tables(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    for table, columns in TABLES.items():
        connection.execute(f"DROP TABLE IF EXISTS {table}")
        connection.execute(_definition(table, columns))


def _write_nodes(connection: sqlite3.Connection, nodes: Iterable[Node], numbers: _NodeNumbers) -> None:
    """A changed section starts where it did, so that most of its nodes keep the numbers that edges know them by."""
    table = SectionedTable(connection, "nodes", "attributes")
    for batch in sections_of(nodes, _node_owner):
        if table.keep(batch.stamp) or not (section := list(batch.read())):
            continue
        ids, former = [node.id for node in section], None
        if table.has_old_rows:
            former = _stored_number(connection, ids[0])
            # A node that has moved may still stand in a later section, which is yet to be deleted.
            connection.execute(f"DELETE FROM nodes WHERE id IN {LIST}", (as_list(ids),))
        places = table.place(batch.stamp, len(section), former)
        numbers.update(zip(ids, places, strict=True))
        _insert_nodes(connection, section, places)
    table.finish()
    lost = "SELECT total(size) - (SELECT count(*) FROM nodes) FROM sections WHERE name = 'nodes'"
    if connection.execute(lost).fetchone()[0]:
        raise sqlite3.IntegrityError("two nodes have the same id")


def _node_owner(node: Node) -> str | None:
    """A column follows its dataset, and a gap its step. The steps of a job have ids that differ in the last part."""
    id_, kind = node.id, node.kind
    return id_.rpartition("|")[0] if kind is Kind.STEP else None if kind is Kind.COLUMN or kind is Kind.GAP else id_


def _insert_nodes(connection: sqlite3.Connection, nodes: Sequence[Node], numbers: range) -> None:
    rows, attributes = [], []
    for number, node in zip(numbers, nodes, strict=True):
        kind, name = node.kind, node.name
        last_part = None if kind in UNNAMED_KINDS else last_name_part(name)
        rows.append((number, node.id, _SPELLINGS[kind], name, name.casefold(), last_part))
        if text := _attributes_json(replace(node, id="", name=""), b'"name":""'):
            attributes.append((number, text))
    connection.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?)", rows)
    connection.executemany("INSERT INTO attributes VALUES (?, ?)", attributes)


def _attributes_json(blank: Node | Edge, last_field: bytes) -> str | None:
    """Is given a record without its ids. In its JSON, the attributes are all that follows `last_field`."""
    try:
        rest = _to_json(blank).partition(last_field)[2]
    except UnicodeEncodeError:
        return blank.attributes_json()
    return None if rest == b"}" else "{" + rest[1:].decode()


@contextmanager
def _following_renumbered_nodes(connection: sqlite3.Connection) -> Iterator[None]:
    """Has the edges and flows written again that name a node which the block renumbers or removes."""
    connection.execute("CREATE TEMP TABLE deleted_nodes (number INTEGER, id TEXT, kind TEXT)")
    connection.execute(
        "CREATE TEMP TRIGGER note_deleted_node AFTER DELETE ON nodes "
        "BEGIN INSERT INTO deleted_nodes VALUES (old.number, old.id, old.kind); END"
    )
    yield
    connection.execute(
        "DELETE FROM deleted_nodes WHERE id = (SELECT id FROM nodes WHERE number = deleted_nodes.number)"
    )
    gone = "(SELECT number FROM deleted_nodes)"
    spoil_sections(connection, "edges", f"source IN {gone} OR target IN {gone}")
    spoil_sections(connection, "flows", f"source IN {gone} OR target IN {gone} OR job IN {gone}")
    # Steps have no index, which would cost every first harvest more than this scan costs.
    if connection.execute("SELECT 1 FROM deleted_nodes WHERE kind = ?", (Kind.STEP.value,)).fetchone():
        for table in ("edges", "flows"):
            spoil_sections(connection, table, f"step IN {gone}")
    connection.execute("DROP TRIGGER note_deleted_node")
    connection.execute("DROP TABLE deleted_nodes")


def _write_edges(connection: sqlite3.Connection, edges: Iterable[Edge], numbers: _NodeNumbers) -> None:
    table = SectionedTable(connection, "edges")
    # A job's `feeds` edges, which join two datasets, follow its other edges.
    for batch in sections_of(edges, lambda edge: None if edge.relation is Relation.FEEDS else edge.source):
        if table.keep(batch.stamp) or not (section := list(batch.read())):
            continue
        rows = [
            (
                place,
                _SPELLINGS[edge.relation],
                numbers[edge.source],
                numbers[edge.target],
                numbers[edge.step],
                _attributes_json(replace(edge, source="", target="", step=None), b'"target":""'),
            )
            for place, edge in zip(table.place(batch.stamp, len(section)), section, strict=True)
        ]
        connection.executemany(_INSERT_EDGE, rows)
    table.finish()


def _write_flows(connection: sqlite3.Connection, flows: Iterable[Flow], numbers: _NodeNumbers) -> None:
    table, number_of, spelling_of = SectionedTable(connection, "flows"), numbers.__getitem__, _SPELLINGS.__getitem__
    for batch in sections_of(flows, lambda flow: flow.job):
        if table.keep(batch.stamp) or not (section := list(batch.read())):
            continue
        sources, targets, subtypes, confidences, jobs, steps, lines, texts, on_source = zip(*section, strict=True)
        rows = zip(
            table.place(batch.stamp, len(section)),
            map(number_of, sources),
            map(number_of, targets),
            map(spelling_of, subtypes),
            map(spelling_of, confidences),
            map(number_of, jobs),
            map(number_of, steps),
            # The table has no column to say that a line counts in the source command.
            [-line if line and side else line for line, side in zip(lines, on_source, strict=True)],
            texts,
            strict=True,
        )
        connection.executemany(_INSERT_FLOW, list(rows))
    table.finish()
