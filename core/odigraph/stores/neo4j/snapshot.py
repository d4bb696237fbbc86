"""Reads one graph. Neo4j cannot pin it, so every query ends by checking that the graph is still the current one."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from json import JSONDecodeError
from operator import itemgetter
from typing import Any

from msgspec import ValidationError
from neo4j import Session
from neo4j.exceptions import Neo4jError, ServiceUnavailable, SessionExpired

from odigraph.checkpoints import checkpoint
from odigraph.errors import GraphReplacedError
from odigraph.iterables import batched
from odigraph.model import (
    Confidence,
    EdgeT,
    Flow,
    Kind,
    Node,
    NodeT,
    Relation,
    Subtype,
    edge_from,
    kinds_of,
    node_from,
    relations_of,
)
from odigraph.stores.info import unreadable
from odigraph.stores.neo4j.pointer import StoredGraph
from odigraph.stores.neo4j.properties import stored_attributes, unpack_job
from odigraph.stores.neo4j.schema import FLOWS_TO, OPTIONS, positions, search_key
from odigraph.stores.neo4j.server import Neo4jServer
from odigraph.stores.protocol import FORMAT_VERSION, UNNAMED_KINDS, Direction

PAGE_ROWS = 20_000
_IDS_PER_RECORD, _PROGRAMS_PER_RECORD = 200, 20

_KINDS = {kind.value: kind for kind in Kind}
_RELATIONS = {relation.name: relation for relation in Relation}
_SUBTYPES = {subtype.value: subtype for subtype in Subtype}
_CONFIDENCES = {confidence.value: confidence for confidence in Confidence}

_REFUSALS = (KeyError, ValidationError, JSONDecodeError)

# A row is a list that starts with its position.
_Row = Sequence[Any]
_position = itemgetter(0)
_PROPERTIES = "{.*, _search: null, _flows: null, _program: null}"
_NODE = f"RETURN [n._position, n {_PROPERTIES}] AS row"
_EDGE = "RETURN [r._position, type(r), source.id, target.id, properties(r)] AS row"
_FLOW = (
    "RETURN [r._position, source.id, target.id, r.subtype, r.confidence, r._job, r.step, r.line, r.expression, "
    "r.on_source] AS row"
)

# Removal starts after the pointer has moved, so if it has not moved when this last part runs, nothing was missing.
_CHECK = "MATCH (s:OdigraphStore {current: $graph}) RETURN [] AS row"

# Statistics lag behind a load, so the indexes are named.
_BY_ID = "UNWIND ids AS id MATCH ({0}:OdigraphNode {{graph: $graph, id: id}}) USING INDEX {0}:OdigraphNode(graph, id)"
_BY_NAME = "MATCH (n:OdigraphNode) USING INDEX n:OdigraphNode(_search) WHERE n._search {0} $key AND n.graph = $graph"
_BY_POSITION = "MATCH (source)-[r:{0}]->(target) USING INDEX r:{0}(_position) WHERE {1} <= r._position < {2}"
_BY_KIND = """
MATCH (n:OdigraphNode {kind: $kind}) USING INDEX n:OdigraphNode(kind, _position) WHERE $start <= n._position < $stop
WITH n ORDER BY n.kind, n._position LIMIT $page
"""


class Neo4jSnapshot:
    def __init__(self, server: Neo4jServer, session: Session, graph: StoredGraph) -> None:
        self._server = server
        self._session = session
        self._graph = graph
        self._positions = positions(graph.number)
        self.info = graph.info

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        rows = self._in_order(f"{_BY_ID.format('n')} {_NODE}", ids)
        return {node.id: node for node in map(self._node, rows)}

    def contents(self, holders: Collection[str]) -> list[tuple[str, Node]]:
        returned = f"RETURN [r._position, target {_PROPERTIES}, source.id] AS row"
        rows = self._in_order(f"{_expansion(Direction.OUT, Relation.CONTAINS.name)} {returned}", holders)
        return [(row[2], self._node(row)) for row in rows]

    def edges(self, ids: Collection[str], direction: Direction, *types: type[EdgeT]) -> list[EdgeT]:
        names = "|".join(sorted(relation.name for relation in relations_of(*types)))
        return list(map(self._edge, self._in_order(f"{_expansion(direction, names)} {_EDGE}", ids))) if names else []

    def first_edges(self, ids: Collection[str], direction: Direction, edge_type: type[EdgeT]) -> list[EdgeT]:
        return list(
            map(self._edge, self._in_order(f"{_firsts(direction, edge_type.relation.name)} {_EDGE}", ids, len(ids) + 1))
        )

    def flows(self, ids: Collection[str], direction: Direction) -> list[Flow]:
        return list(map(_flow, self._in_order(f"{_expansion(direction, FLOWS_TO)} {_FLOW}", ids)))

    def first_flows(self, sources: Collection[str], wanted: Callable[[str], bool] = bool) -> list[Flow]:
        rows = self._in_order(f"{_firsts(Direction.OUT, FLOWS_TO)} {_FLOW}", sources, len(sources) + 1)
        return [_flow(row) for row in rows if wanted(row[2])]

    def flows_of(self, jobs: Collection[str]) -> list[Flow]:
        query = f"""
            {_BY_ID.format("job")}
            UNWIND range(0, size(coalesce(job._flows, [])) - 1, 2) AS i
            WITH job._flows[i] AS start, job._flows[i + 1] AS stop
            {_BY_POSITION.format(FLOWS_TO, "start", "stop")} {_FLOW}
        """
        return list(map(_flow, self._in_order(query, jobs)))

    def packed_programs(self, jobs: Collection[str]) -> dict[str, bytes]:
        if self._graph.format != FORMAT_VERSION:
            return {}
        rows = self._in_order(
            f"{_BY_ID.format('n')} RETURN [n._position, n.id, n._program] AS row", jobs, _PROGRAMS_PER_RECORD
        )
        return {job: record for _, job, record in rows if record}

    def named(self, name: str) -> list[Node]:
        query = f"{_BY_NAME.format('STARTS WITH')} AND NOT n.kind IN $unnamed {_NODE}"
        rows = self._rows(query, key=search_key(f".{name}"), unnamed=list(map(str, UNNAMED_KINDS)))
        return list(map(self._node, sorted(rows, key=_position)))

    def search(self, text: str, kinds: Collection[Kind], limit: int) -> list[Node]:
        # The dot that starts every name's key is no part of the name.
        query = f"""
            {_BY_NAME.format("CONTAINS")} AND n.kind IN $kinds AND left(n._search, size(n._search) - 1) CONTAINS $key
            WITH n ORDER BY size(n.name), n.id LIMIT $limit {_NODE}
        """
        rows = self._rows(query, key=search_key(text), kinds=list(map(str, kinds or Kind)), limit=limit)
        return list(map(self._node, rows))

    def scan_nodes(self, *types: type[NodeT]) -> Iterator[NodeT]:
        scans = (self._pages(f"{_BY_KIND} {_NODE}", kind=str(kind)) for kind in kinds_of(*types))
        return map(self._node, heapq.merge(*scans, key=_position))

    def scan_edges(self, *types: type[EdgeT]) -> Iterator[EdgeT]:
        scans = (self._pages(_scan(each.name, _EDGE)) for each in relations_of(*types))
        return map(self._edge, heapq.merge(*scans, key=_position))

    def scan_flows(self) -> Iterator[Flow]:
        return map(_flow, self._pages(_scan(FLOWS_TO, _FLOW)))

    def _node(self, row: _Row) -> Any:
        found = row[1]
        try:
            attributes = stored_attributes(found, self._graph.layouts)
            return node_from(found["id"], _KINDS[found["kind"]], found["name"], attributes)
        except _REFUSALS as error:
            raise unreadable("a node", error) from error

    def _edge(self, row: _Row) -> Any:
        _, name, source, target, found = row
        try:
            attributes = stored_attributes(found, self._graph.layouts, of_edge=True)
            return edge_from(_RELATIONS[name], source, target, found.get("step"), attributes)
        except _REFUSALS as error:
            raise unreadable("an edge", error) from error

    def _pages(self, query: str, **parameters: object) -> Iterator[_Row]:
        start = self._positions.start
        while True:
            rows = self._rows(query, **parameters, start=start, page=PAGE_ROWS)
            yield from rows
            if len(rows) < PAGE_ROWS:
                return
            start = _position(rows[-1]) + 1

    def _in_order(self, query: str, ids: Iterable[str], per_record: int = _IDS_PER_RECORD) -> list[_Row]:
        """The rows are sorted here, so that the server can stream an answer that is larger than its heap.

        The driver spends longer on a record than on a row within it, so the rows of many ids travel as one.
        """
        if not (groups := list(batched(set(ids), per_record))):
            return []
        gathered = f"UNWIND $groups AS ids CALL (ids) {{ CALL (ids) {{ {query} }} RETURN collect(row) AS rows }}"
        records = self._rows(f"{gathered} WITH rows WHERE size(rows) > 0 RETURN rows AS row", groups=groups)
        rows = sorted(chain.from_iterable(records), key=_position)
        checkpoint(len(rows) - len(records))
        return rows

    def _rows(self, query: str, **parameters: object) -> list[_Row]:
        checkpoint(0)
        span = self._positions
        parameters = {"graph": self._graph.number, "start": span.start, "stop": span.stop, **parameters}
        with self._server.explaining("could not be read"):
            try:
                rows = self._run(f"{OPTIONS}{query} UNION ALL {_CHECK}", parameters)
            except Neo4jError:
                # A query fails if what it is reading is deleted.
                if self._run(_CHECK, parameters):
                    raise
                rows = []
        if not rows or rows.pop() != []:
            raise GraphReplacedError(f"A harvest replaced the graph in {self._server.location} meanwhile. Try again.")
        checkpoint(len(rows))
        return rows

    def _run(self, query: str, parameters: dict[str, object]) -> list[_Row]:
        """Runs outside a managed transaction, which would take three round trips."""
        try:
            return [record[0] for record in self._session.run(query, parameters)]
        except (ServiceUnavailable, SessionExpired):
            # Another member of a cluster may answer.
            return [record[0] for record in self._session.run(query, parameters)]


def _expansion(direction: Direction, types: str) -> str:
    """The test of the position leaves out a user's own relationships. As a sum, no index can take it over."""
    return f"""
        {_BY_ID.format(direction.value)}
        MATCH (source)-[r:{types}]->(target) WHERE r._position + 0 >= $start
    """


def _firsts(direction: Direction, relationship_type: str) -> str:
    return f"""
        {_expansion(direction, relationship_type)}
        WITH {direction.opposite.value} AS far, min([r._position, r])[1] AS r
        WITH startNode(r) AS source, r, endNode(r) AS target
    """


def _scan(relationship_type: str, returned: str) -> str:
    matched = _BY_POSITION.format(relationship_type, "$start", "$stop")
    return f"{matched} WITH source, r, target ORDER BY r._position LIMIT $page {returned}"


def _flow(row: _Row) -> Flow:
    _, source, target, subtype, confidence, job, step, line, expression, on_source = row
    job = unpack_job(job, step)
    try:
        ratings = _SUBTYPES[subtype], _CONFIDENCES[confidence]
    except KeyError as error:
        raise unreadable("a flow", error) from error
    return Flow(source, target, *ratings, job, step, line, expression, bool(on_source))
