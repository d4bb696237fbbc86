"""Writes a graph beside the current one, in transactions that fit a small heap."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

from neo4j import ManagedTransaction, Session

from odigraph.errors import StoreError
from odigraph.iterables import batched
from odigraph.liveness import Dormancy
from odigraph.model import Edge, Flow, Graph, Kind, Node, Relation, Subtype
from odigraph.stores.neo4j import pointer
from odigraph.stores.neo4j.programs import ProgramCollector
from odigraph.stores.neo4j.properties import Layouts, pack_job
from odigraph.stores.neo4j.schema import FLOWS_TO, OPTIONS, labels, positions, search_key

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 8_000_000
"""Steps hold code and flows hold expressions, so a batch may be full with few rows."""
_WATCHED_ROWS = 500

_NODES = "UNWIND $rows AS row CREATE (n{labels}) SET n = row RETURN collect(elementId(n))"
# An element id leads straight to a node's record, where an id takes a search of an index. A batch sends each once.
_RELATIONSHIPS = """
UNWIND $ends AS element
MATCH (n) WHERE elementId(n) = element
WITH collect(n) AS ends
WHERE size(ends) = size($ends)
UNWIND $rows AS row
WITH ends[row[0]] AS source, ends[row[1]] AS target, row
{create}
RETURN count(*)
"""
_EDGE = "CREATE (source)-[r:{type}]->(target) SET r = row[2]"
_FLOW = f"""
CREATE (source)-[:{FLOWS_TO} {{
    _position: row[2], type: row[3], subtype: row[4], confidence: row[5],
    job: row[6], _job: row[7], step: row[8], line: row[9], expression: row[10], on_source: row[11],
    _dormant: row[12]
}}]->(target)
"""
_FLOW_RANGES = "UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0] SET n._flows = row[1]"
_PROGRAMS = "UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0] SET n._program = row[1]"

_TYPES = {subtype: str(subtype.type) for subtype in Subtype}

_Item = TypeVar("_Item")
_Batch = Callable[[ManagedTransaction], None]


class _Relationships(NamedTuple):
    """The parameters of one statement. A row starts with the places of its two nodes in `ends`."""

    ends: dict[str, int]
    rows: list[list[Any]]

    def add(self, source: str, target: str, *values: Any) -> None:
        ends = self.ends
        self.rows.append([ends.setdefault(source, len(ends)), ends.setdefault(target, len(ends)), *values])


class Neo4jWriter:
    def __init__(self, session: Session, location: str, number: int) -> None:
        self._session = session
        self._location = location
        self._number = number
        self._first = positions(number).start
        self._layouts = Layouts()
        self._dormancy = Dormancy()
        self._programs = ProgramCollector()
        self._elements: dict[str, str] = {}
        self._job_names: dict[str | None, str] = {}
        self._flow_ranges: defaultdict[str, list[int]] = defaultdict(list)

    def write(self, graph: Graph) -> None:
        self._send(self._node_batches(_shown_to(self._programs.add_nodes, graph.nodes)))
        self._send(self._edge_batches(_shown_to(self._programs.add_edges, graph.edges)))
        self._send(self._program_batches())
        self._send(self._flow_batches(graph.flows))
        self._send(self._flow_range_batches())
        self.commit(partial(pointer.describe, graph=pointer.StoredGraph(self._number, graph.info, self._layouts.all())))

    def commit(self, batch: _Batch) -> None:
        """Commits only while no other harvest has taken over, which also keeps the element ids valid."""

        def work(transaction: ManagedTransaction) -> None:
            pointer.hold_load(transaction, self._location, self._number)
            batch(transaction)

        self._session.execute_write(work)

    def _send(self, batches: Iterable[_Batch]) -> None:
        """Each batch is prepared while the server works on the one before."""
        with ThreadPoolExecutor(1) as sender:
            sent = None
            for batch in batches:
                if sent:
                    sent.result()
                sent = sender.submit(self.commit, batch)
            if sent:
                sent.result()

    def _node_batches(self, nodes: Iterable[Node]) -> Iterator[_Batch]:
        rows = (self._node_row(node, position) for position, node in enumerate(nodes, self._first))
        for batch in _batches(rows, _characters):
            by_kind = defaultdict(list)
            for row in batch:
                by_kind[row["kind"]].append(row)
            yield partial(self._create_nodes, by_kind)

    def _node_row(self, node: Node, position: int) -> dict[str, Any]:
        row = self._layouts.properties(node.attributes)
        row.update(id=node.id, kind=str(node.kind), name=node.name, graph=self._number)
        row.update(_position=position, _search=search_key(f".{node.name}"))
        if node.kind is not Kind.COLUMN:
            self._job_names[node.id] = node.name
            self._dormancy.add(node)
        return row

    def _create_nodes(self, by_kind: dict[str, list[dict[str, Any]]], transaction: ManagedTransaction) -> None:
        for kind, rows in by_kind.items():
            result = transaction.run(OPTIONS + _NODES.format(labels=labels(Kind(kind))), rows=rows)
            self._elements.update(zip((row["id"] for row in rows), result.single(strict=True)[0], strict=True))

    def _edge_batches(self, edges: Iterable[Edge]) -> Iterator[_Batch]:
        rows = (
            (
                edge,
                self._layouts.properties(edge.attributes, of_edge=True) | {"_position": position, "step": edge.step},
            )
            for position, edge in enumerate(edges, self._first)
        )
        for batch in _batches(rows, lambda row: _characters(row[1])):
            by_relation: defaultdict[Relation, _Relationships] = defaultdict(lambda: _Relationships({}, []))
            for edge, properties in batch:
                if self._dormancy.covers(edge.step or edge.source):
                    properties["_dormant"] = True
                by_relation[edge.relation].add(edge.source, edge.target, properties)
            statements = {_EDGE.format(type=relation.name): group for relation, group in by_relation.items()}
            yield partial(self._create_relationships, statements)

    def _flow_batches(self, flows: Iterable[Flow]) -> Iterator[_Batch]:
        for batch in _batches(enumerate(flows, self._first), lambda row: len(row[1].expression or "")):
            group = _Relationships({}, [])
            for position, (source, target, subtype, confidence, job, step, line, expression, on_source) in batch:
                evidence = self._job_names.get(job), pack_job(job, step), step, line, expression, on_source or None
                dormant = self._dormancy.covers(step or job) or None
                group.add(source, target, position, _TYPES[subtype], str(subtype), str(confidence), *evidence, dormant)
                if job:
                    _extend(self._flow_ranges[job], position)
            yield partial(self._create_relationships, {_FLOW: group})

    def _create_relationships(self, statements: dict[str, _Relationships], transaction: ManagedTransaction) -> None:
        for create, (ends, rows) in statements.items():
            elements = [self._elements[node] for node in ends]
            result = transaction.run(OPTIONS + _RELATIONSHIPS.format(create=create), ends=elements, rows=rows)
            if result.single(strict=True)[0] != len(rows):
                raise StoreError(f"Something deleted nodes from {self._location} during the load, which has stopped.")

    def _flow_range_batches(self) -> Iterator[_Batch]:
        """A job's flows are mostly written together, so their positions spare every flow an index entry for its job."""
        rows = ([self._elements[job], ranges] for job, ranges in self._flow_ranges.items())
        for batch in _batches(rows, lambda row: 8 * len(row[1])):
            yield partial(_set_property, _FLOW_RANGES, batch)

    def _program_batches(self) -> Iterator[_Batch]:
        rows = ((self._elements[job], packed) for job, packed in self._programs.packed())
        for batch in _batches(rows, lambda row: len(row[1])):
            yield partial(_set_property, _PROGRAMS, batch)


def _set_property(query: str, rows: list[Any], transaction: ManagedTransaction) -> None:
    transaction.run(OPTIONS + query, rows=rows)


def _shown_to(watcher: Callable[[list[_Item]], None], items: Iterable[_Item]) -> Iterator[_Item]:
    for batch in batched(items, _WATCHED_ROWS):
        watcher(batch)
        yield from batch


def _extend(ranges: list[int], position: int) -> None:
    """`ranges` is start, stop, start, stop and so on."""
    if ranges and ranges[-1] == position:
        ranges[-1] += 1
    else:
        ranges += (position, position + 1)


def _characters(properties: dict[str, Any]) -> int:
    texts = (value for value in properties.values() if isinstance(value, str | list | tuple))
    return sum(len(text) if isinstance(text, str) else sum(map(len, text)) for text in texts)


def _batches(items: Iterable[_Item], characters: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += characters(item)
        if len(batch) == BATCH_ROWS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
