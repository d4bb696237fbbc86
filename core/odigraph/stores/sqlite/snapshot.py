"""Reads one graph inside a read transaction."""

import json
import sqlite3
from collections.abc import Collection, Iterator

from odigraph.model import NO_ATTRIBUTES, Confidence, Edge, Flow, GraphInfo, Kind, Node, Relation, Subtype
from odigraph.stores.protocol import Direction, has_suffix, last_name_part

# Looking a member up in a dictionary is several times faster than calling its enum.
_KINDS = {kind.value: kind for kind in Kind}
_RELATIONS = {relation.value: relation for relation in Relation}
_SUBTYPES = {subtype.value: subtype for subtype in Subtype}
_CONFIDENCES = {confidence.value: confidence for confidence in Confidence}

# A list travels as one JSON parameter, since SQLite limits the number of parameters.
_LIST = "(SELECT value FROM json_each(?))"
_NUMBERS = f"(SELECT number FROM nodes WHERE id IN {_LIST})"


def _id(column: str) -> str:
    return f"(SELECT id FROM nodes WHERE number = {column})"


def _as_list(values: Collection[str]) -> str:
    return json.dumps(list(values))


class SqliteSnapshot:
    def __init__(self, connection: sqlite3.Connection, info: GraphInfo) -> None:
        self._connection = connection
        self.info = info

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return {node.id: node for node in self._nodes(f"WHERE id IN {_LIST} ORDER BY number", _as_list(ids))}

    def edges(self, ids: Collection[str], direction: Direction, relations: Collection[Relation]) -> list[Edge]:
        condition = f"WHERE {direction.value} IN {_NUMBERS} AND relation IN {_LIST}"
        return list(self._edges(condition, _as_list(ids), _as_list(relations)))

    def flows(self, ids: Collection[str], direction: Direction) -> list[Flow]:
        return list(self._flows(f"WHERE {direction.value} IN {_NUMBERS}", _as_list(ids)))

    def flows_of(self, jobs: Collection[str]) -> list[Flow]:
        return list(self._flows(f"WHERE job IN {_NUMBERS}", _as_list(jobs)))

    def named(self, name: str) -> list[Node]:
        folded = name.casefold()
        condition = "WHERE last_part = ? AND instr(folded, ?) ORDER BY number"
        return [node for node in self._nodes(condition, last_name_part(name), folded) if has_suffix(node.name, name)]

    def search(self, text: str, kinds: Collection[Kind], limit: int) -> list[Node]:
        order = "ORDER BY length(name), id"
        best = f"SELECT number FROM nodes WHERE instr(folded, ?) AND +kind IN {_LIST} {order} LIMIT ?"
        return list(self._nodes(f"WHERE number IN ({best}) {order}", text.casefold(), _as_list(kinds or _KINDS), limit))

    def scan_nodes(self, kinds: Collection[Kind] = ()) -> Iterator[Node]:
        if not kinds:
            return self._nodes("ORDER BY number")
        return self._nodes(
            f"WHERE number IN (SELECT number FROM nodes WHERE kind IN {_LIST}) ORDER BY number", _as_list(kinds)
        )

    def scan_edges(self, relations: Collection[Relation] = ()) -> Iterator[Edge]:
        return self._edges(f"WHERE relation IN {_LIST}", _as_list(relations or _RELATIONS))

    def scan_flows(self) -> Iterator[Flow]:
        return self._flows("")

    def _nodes(self, clauses: str, *parameters: str | int) -> Iterator[Node]:
        query = f"SELECT id, kind, name, json FROM nodes LEFT JOIN attributes USING (number) {clauses}"
        for id_, kind, name, attributes in self._connection.execute(query, parameters):
            yield Node(id_, _KINDS[kind], name, json.loads(attributes) if attributes else NO_ATTRIBUTES)

    def _edges(self, condition: str, *parameters: str) -> Iterator[Edge]:
        query = (
            f"SELECT relation, {_id('source')}, {_id('target')}, {_id('step')}, attributes "
            f"FROM edges {condition} ORDER BY rowid"
        )
        for relation, source, target, step, attributes in self._connection.execute(query, parameters):
            yield Edge(
                _RELATIONS[relation], source, target, step, json.loads(attributes) if attributes else NO_ATTRIBUTES
            )

    def _flows(self, condition: str, *parameters: str) -> Iterator[Flow]:
        query = (
            f"SELECT {_id('source')}, {_id('target')}, subtype, confidence, {_id('job')}, {_id('step')}, line, "
            f"expression FROM flows {condition} ORDER BY rowid"
        )
        for source, target, subtype, confidence, job, step, line, text in self._connection.execute(query, parameters):
            yield Flow(source, target, _SUBTYPES[subtype], _CONFIDENCES[confidence], job, step, line, text)
