"""Writes a graph into an open transaction. Of a graph that is there already, only the rows that differ are replaced."""

import sqlite3
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import starmap

from odigraph.model import Edge, Flow, Graph, GraphInfo, Kind, Node, Relation, attributes_json
from odigraph.stores.info import info_to_json
from odigraph.stores.protocol import FORMAT_VERSION, UNNAMED_KINDS, last_name_part
from odigraph.stores.sqlite.schema import APPLICATION_ID, TABLES
from odigraph.stores.sqlite.sections import SectionedTable, sections_of

_Numbers = dict[str | None, int | None]
_INSERT_EDGE = "INSERT INTO edges (rowid, relation, source, target, step, attributes) VALUES (?, ?, ?, ?, ?, ?)"
_INSERT_FLOW = """
    INSERT INTO flows (rowid, source, target, subtype, confidence, job, step, line, expression)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
"""


def write_graph(connection: sqlite3.Connection, graph: Graph) -> None:
    if connection.execute("PRAGMA user_version").fetchone()[0] != FORMAT_VERSION or not _has_tables(connection):
        _create_tables(connection)
    write_info(connection, graph.info)
    numbers = _write_nodes(connection, graph.nodes)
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


def _write_nodes(connection: sqlite3.Connection, nodes: Iterable[Node]) -> _Numbers:
    """A changed section starts where it did, so that most of its nodes keep the numbers that edges know them by."""
    table = SectionedTable(connection, "nodes", "attributes")
    numbers: _Numbers = {None: None}
    for section in sections_of(nodes, _node_owner):
        rows = [(node.id, str(node.kind), node.name, attributes_json(node)) for node in section]
        places, is_new = table.place(rows, len(section), partial(_stored_number, connection, section[0].id))
        expected = len(numbers) + len(section)
        numbers.update(zip((node.id for node in section), places, strict=True))
        if len(numbers) != expected:
            raise sqlite3.IntegrityError("two nodes have the same id")
        if is_new:
            _insert_nodes(connection, rows, places)
    table.finish()
    return numbers


def _node_owner(node: Node) -> str | None:
    """A column follows its dataset, and a gap its step. The steps of a job have ids that differ in the last part."""
    id_, kind = node.id, node.kind
    return id_.rpartition("|")[0] if kind is Kind.STEP else None if kind is Kind.COLUMN or kind is Kind.GAP else id_


def _stored_number(connection: sqlite3.Connection, id_: str) -> int | None:
    number: int | None = connection.execute("SELECT max(number) FROM nodes WHERE id = ?", (id_,)).fetchone()[0]
    return number


def _insert_nodes(connection: sqlite3.Connection, nodes: Sequence[tuple[str, str, str, str]], numbers: range) -> None:
    # A node that has moved may still stand in a later section, which is yet to be deleted.
    connection.executemany(
        "REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?)",
        (
            (number, id_, kind, name, name.casefold(), None if kind in UNNAMED_KINDS else last_name_part(name))
            for number, (id_, kind, name, _) in zip(numbers, nodes, strict=True)
        ),
    )
    connection.executemany(
        "INSERT INTO attributes VALUES (?, ?)",
        ((number, text) for number, (*_, text) in zip(numbers, nodes, strict=True) if text != "{}"),
    )


def _write_edges(connection: sqlite3.Connection, edges: Iterable[Edge], numbers: _Numbers) -> None:
    table = SectionedTable(connection, "edges")
    # A job's `feeds` edges, which join two datasets, follow its other edges.
    for section in sections_of(edges, lambda edge: None if edge.relation is Relation.FEEDS else edge.source):
        rows = ((str(edge.relation), edge.source, edge.target, edge.step, attributes_json(edge)) for edge in section)
        relations, *ids, attributes = zip(*rows, strict=True)
        ends = [_numbered(column, numbers) for column in ids]
        places, is_new = table.place((relations, ends, attributes), len(section))
        if is_new:
            texts = (None if each == "{}" else each for each in attributes)
            connection.executemany(_INSERT_EDGE, zip(places, relations, *ends, texts, strict=True))
    table.finish()


def _write_flows(connection: sqlite3.Connection, flows: Iterable[Flow], numbers: _Numbers) -> None:
    table = SectionedTable(connection, "flows")
    for section in sections_of(flows, lambda flow: flow.job):
        sources, targets, subtypes, confidences, jobs, steps, lines, texts, on_source = zip(*section, strict=True)
        columns = (
            _numbered(sources, numbers),
            _numbered(targets, numbers),
            list(map(str, subtypes)),
            list(map(str, confidences)),
            _numbered(jobs, numbers),
            _numbered(steps, numbers),
            # The table has no column to say that a line counts in the source command.
            [-line if line and side else line for line, side in zip(lines, on_source, strict=True)],
            texts,
        )
        places, is_new = table.place(columns, len(section))
        if is_new:
            connection.executemany(_INSERT_FLOW, zip(places, *columns, strict=True))
    table.finish()


def _numbered(ids: Iterable[str | None], numbers: _Numbers) -> list[int | None]:
    return list(map(numbers.__getitem__, ids))
