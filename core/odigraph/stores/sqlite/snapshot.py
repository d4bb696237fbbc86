"""Reads one graph inside a read transaction.

An answer can take a million rows, so they are turned into records a batch at a time and column by column, which
runs no Python code for the single row.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, repeat
from typing import Any

import msgspec
from msgspec.structs import replace

from odigraph.checkpoints import checkpoint
from odigraph.model import (
    Confidence,
    Edge,
    EdgeT,
    Flow,
    GraphInfo,
    Kind,
    Node,
    NodeT,
    Relation,
    Subtype,
    kinds_of,
    relations_of,
    union_of,
)
from odigraph.stores.info import members, unreadable
from odigraph.stores.protocol import FORMAT_VERSION, Direction, has_suffix, last_name_part
from odigraph.stores.sqlite.numbering import LIST, Numbering, as_list

_FIRST_BATCH_ROWS, _MOST_BATCH_ROWS = 128, 2_048
_NODE = """
    '{"kind":"' || kind || '","id":' || json_quote(id) || ',"name":' || json_quote(name)
    || coalesce(',' || substr(json, 2), '}')
"""
"""A node as one JSON object, such as `{"kind":"tag","id":"tag:pii","name":"pii","patterns":["*.EMAIL"]}`."""
_ANY_NODE: Any = union_of(Node)
_NODES = msgspec.json.Decoder(list[_ANY_NODE])
_EDGES = msgspec.json.Decoder(union_of(Edge))


class SqliteSnapshot:
    def __init__(self, connection: sqlite3.Connection, info: GraphInfo) -> None:
        self._connection = connection
        self._numbering = Numbering(connection)
        self.info = info

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return {node.id: node for node in self._nodes(f"WHERE number IN {LIST} ORDER BY number", self._numbers(ids))}

    def contents(self, holders: Collection[str]) -> list[tuple[str, Node]]:
        held = f"SELECT rowid FROM edges WHERE source IN {LIST} AND relation = '{Relation.CONTAINS}'"
        query = f"""
            SELECT source, target, {_NODE} FROM edges JOIN nodes ON number = target LEFT JOIN attributes USING (number)
            WHERE edges.rowid IN ({held}) ORDER BY edges.rowid
        """
        contents: list[tuple[Any, Node]] = []
        for sources, numbers, texts in self._batches(query, [self._numbers(holders)]):
            nodes = _node_batch([texts])
            self._numbering.note([node.id for node in nodes], numbers)  # The edges that are read next refer to these.
            contents += zip(*self._numbering.ids(sources), nodes, strict=True)
        return contents

    def edges(self, ids: Collection[str], direction: Direction, *types: type[EdgeT]) -> list[EdgeT]:
        found = f"edges WHERE {direction.value} IN {LIST} AND relation IN {LIST}"
        return list(self._edges(_among(found), self._numbers(ids), as_list(relations_of(*types))))

    def first_edges(self, ids: Collection[str], direction: Direction, edge_type: type[EdgeT]) -> list[EdgeT]:
        found = f"edges WHERE {direction.value} IN {LIST} AND relation = ?"
        return list(self._edges(_firsts(found, direction), self._numbers(ids), edge_type.relation.value))

    def flows(self, ids: Collection[str], direction: Direction) -> list[Flow]:
        return list(self._flows(_among(f"flows WHERE {direction.value} IN {LIST}"), self._numbers(ids)))

    def first_flows(self, sources: Collection[str], wanted: Callable[[str], bool] = bool) -> list[Flow]:
        query = f"SELECT min(rowid), target FROM flows WHERE source IN {LIST} GROUP BY +target"
        rows: list[int] = []
        for firsts, targets in self._batches(query, [self._numbers(sources)]):
            named: Any = self._numbering.ids(targets)[0]
            rows += compress(firsts, map(wanted, named))
        return list(self._flows(f"WHERE rowid IN {LIST}", as_list(rows)))

    def flows_of(self, jobs: Collection[str]) -> list[Flow]:
        return list(self._flows(_among(f"flows WHERE job IN {LIST}"), self._numbers(jobs)))

    def packed_programs(self, jobs: Collection[str]) -> dict[str, bytes]:
        if self._connection.execute("PRAGMA user_version").fetchone()[0] != FORMAT_VERSION:
            return {}
        packed: dict[Any, bytes] = {}
        for numbers, records in self._batches(
            f"SELECT job, packed FROM programs WHERE job IN {LIST}", [self._numbers(jobs)]
        ):
            packed.update(zip(*self._numbering.ids(numbers), records, strict=True))
        return packed

    def named(self, name: str) -> list[Node]:
        folded = name.casefold()
        condition = "WHERE last_part = ? AND instr(folded, ?) ORDER BY number"
        return [node for node in self._nodes(condition, last_name_part(name), folded) if has_suffix(node.name, name)]

    def search(self, text: str, kinds: Collection[Kind], limit: int) -> list[Node]:
        order = "ORDER BY length(name), id"
        best = f"SELECT number FROM nodes WHERE instr(folded, ?) AND +kind IN {LIST} {order} LIMIT ?"
        return list(self._nodes(f"WHERE number IN ({best}) {order}", text.casefold(), as_list(kinds or Kind), limit))

    def scan_nodes(self, *types: type[NodeT]) -> Iterator[NodeT]:
        if Node in types:
            return self._nodes("ORDER BY number")
        return self._nodes(
            f"WHERE number IN (SELECT number FROM nodes WHERE kind IN {LIST}) ORDER BY number",
            as_list(kinds_of(*types)),
        )

    def scan_edges(self, *types: type[EdgeT]) -> Iterator[EdgeT]:
        return self._edges(f"WHERE relation IN {LIST}", as_list(relations_of(*types)))

    def scan_flows(self) -> Iterator[Flow]:
        return self._flows("")

    def _numbers(self, ids: Collection[str]) -> str:
        return as_list(self._numbering.numbers(ids))

    def _nodes(self, clauses: str, *parameters: str | int) -> Iterator[Any]:
        query = f"SELECT {_NODE} FROM nodes LEFT JOIN attributes USING (number) {clauses}"
        return chain.from_iterable(map(_node_batch, self._batches(query, parameters)))

    def _edges(self, condition: str, *parameters: str) -> Iterator[Any]:
        query = f"SELECT relation, source, target, step, attributes FROM edges {condition} ORDER BY rowid"
        return chain.from_iterable(map(self._edge_batch, self._batches(query, parameters)))

    def _edge_batch(self, columns: Sequence[Sequence[Any]]) -> list[Edge]:
        relations, *nodes, attributes = columns
        blanks = map(_blank_edge, relations, attributes)
        return [
            replace(blank, source=source, target=target, step=step)
            for blank, source, target, step in zip(blanks, *self._numbering.ids(*nodes), strict=True)
        ]

    def _flows(self, condition: str, *parameters: str) -> Iterator[Flow]:
        columns = "source, target, job, step, subtype, confidence, abs(line), expression, line < 0"
        batches = self._batches(f"SELECT {columns} FROM flows {condition} ORDER BY rowid", parameters)
        return chain.from_iterable(map(self._flow_batch, batches))

    def _flow_batch(self, columns: Sequence[Sequence[Any]]) -> Iterator[Flow]:
        *nodes, subtypes, confidences, lines, expressions, on_source = columns
        sources, targets, jobs, steps = self._numbering.ids(*nodes)
        ratings = members(Subtype, subtypes), members(Confidence, confidences)
        fields = sources, targets, *ratings, jobs, steps, lines, expressions, map(bool, on_source)
        return map(tuple.__new__, repeat(Flow), zip(*fields, strict=True))

    def _batches(self, query: str, parameters: Sequence[str | int]) -> Iterator[list[Sequence[Any]]]:
        """Yields each batch as its columns. The first are small, since a scan may be given up early."""
        checkpoint(0)
        cursor = self._connection.execute(query, parameters)
        size = _FIRST_BATCH_ROWS
        while rows := cursor.fetchmany(size):
            checkpoint(len(rows))
            yield list(zip(*rows, strict=True))
            size = min(size * 4, _MOST_BATCH_ROWS)


def _among(rows: str) -> str:
    # SQLite then sorts the rows' numbers, and not the rows.
    return f"WHERE rowid IN (SELECT rowid FROM {rows})"


def _firsts(rows: str, direction: Direction) -> str:
    # The plus keeps SQLite from scanning the far end's whole index to save itself a sort.
    return f"WHERE rowid IN (SELECT min(rowid) FROM {rows} GROUP BY +{direction.opposite.value})"


def _node_batch(columns: Sequence[Sequence[str]]) -> list[Node]:
    nodes: list[Node] = _decoded(_NODES, f"[{','.join(columns[0])}]", "a node")
    return nodes


@lru_cache(maxsize=4_096)
def _blank_edge(relation: str, attributes: str | None) -> Edge:
    """An edge without its ends. Many edges have the same attributes."""
    rest = f",{attributes[1:]}" if attributes and attributes != "{}" else "}"
    edge: Edge = _decoded(_EDGES, f'{{"relation":"{relation}","source":"","target":""{rest}', "an edge")
    return edge


def _decoded(decoder: msgspec.json.Decoder[Any], text: str, what: str) -> Any:
    try:
        try:
            return decoder.decode(text)
        except msgspec.DecodeError:  # It refuses half a surrogate pair.
            return msgspec.convert(json.loads(text), decoder.type)
    except (msgspec.ValidationError, json.JSONDecodeError) as error:
        raise unreadable(what, error) from error
