"""Times the Neo4j store on a server of its own, with a 512 MB heap.

    python -m benchmarks.neo4j_store                     a generated graph of a million flows
    python -m benchmarks.neo4j_store --flows 50000
    python -m benchmarks.neo4j_store --store bank.db     a harvested graph

It compares a load with a bare batched CREATE of the same nodes and relationships, counts the round trips of impact
answers of different sizes, and times Cypher's own variable-length match from the largest subject.
"""

import argparse
import logging
import os
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import psutil
from neo4j import Driver, GraphDatabase

import odigraph
from deploy.neo4j.launcher import USER, running_server
from odigraph import ids
from odigraph.api import Odigraph
from odigraph.model import (
    ColumnNode,
    Confidence,
    ContainsEdge,
    DatasetNode,
    Edge,
    FeedEdge,
    Flow,
    Graph,
    GraphInfo,
    Kind,
    Node,
    Operation,
    ProcedureNode,
    ReadEdge,
    Relation,
    StepNode,
    Subtype,
    WriteEdge,
)
from odigraph.stores.neo4j.properties import Layouts
from odigraph.stores.neo4j.schema import FLOWS_TO, labels
from odigraph.stores.neo4j.writer import BATCH_ROWS

_LAYERS, _COLUMNS, _SOURCES, _HUB_SHARE = 10, 25, 4, 0.02
_WARM_UP_FLOWS = 20_000


class Match(NamedTuple):
    seconds: float
    reached: int


def time_downstream_match(driver: Driver, dataset: str) -> Match:
    """Cypher's variable-length match for the tables and columns downstream of a dataset's id: the best of three."""
    query = """
        MATCH (store:OdigraphStore)
        MATCH (hub:OdigraphNode {graph: store.current, id: $id})
        CALL (hub) {
            MATCH (hub)-[:FEEDS*]->(fed) RETURN DISTINCT fed AS reached
            UNION
            MATCH (hub)-[:CONTAINS]->(:Column)-[:FLOWS_TO*]->(column:Column) RETURN DISTINCT column AS reached
        }
        RETURN reached.id
    """
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        reached = len(driver.execute_query(query, id=dataset).records)
        runs.append(Match(time.perf_counter() - start, reached))
    return min(runs)


@contextmanager
def fresh_server() -> Iterator[tuple[str, Driver]]:
    """Its URL, which `odigraph.open` can use, and a driver."""
    with tempfile.TemporaryDirectory() as home, running_server(Path(home)) as server:
        os.environ.update(NEO4J_USERNAME=USER, NEO4J_PASSWORD=server.password)
        with GraphDatabase.driver(server.url, auth=(USER, server.password), fetch_size=-1) as driver:
            yield server.url, driver


def layered_graph(flow_count: int) -> Graph:
    """Each table is loaded by one Procedure from four tables of the layer below. The first table is a hub."""
    random = Random(0)
    width = max(_SOURCES, -(-flow_count // (_COLUMNS * _SOURCES * (_LAYERS - 1))))
    nodes: list[Node] = []
    edges: list[Edge] = []
    flows, exact = [], Confidence.EXACT
    below: list[str] = []
    for layer in range(_LAYERS):
        tables = [ids.node_id(Kind.DATASET, "oracle://dwh:1521/DWH", f"L{layer}", f"TABLE_{n}") for n in range(width)]
        for number, table in enumerate(tables):
            name = f"L{layer}.TABLE_{number}"
            nodes.append(DatasetNode(table, name, schema=f"L{layer}", table=f"TABLE_{number}"))
            for n in range(_COLUMNS):
                column = ids.column_id(table, f"AMOUNT_{n}")
                nodes.append(ColumnNode(column, f"{name}.AMOUNT_{n}", column=f"AMOUNT_{n}", position=n))
                edges.append(ContainsEdge(table, column))
            if not below:
                continue
            sources = [below[(number + shift) % width] for shift in range(_SOURCES)]
            if layer == 1 and random.random() < _HUB_SHARE:
                sources[0] = below[0]
            job = ids.node_id(Kind.PROCEDURE, "BANK", "Loads", f"Load {name}")
            step = ids.step_id(job, "1")
            nodes.append(ProcedureNode(job, f"Load {name}"))
            nodes.append(StepNode(step, "Insert", order=0, type="task", code="insert … " * 100))
            edges.append(ContainsEdge(job, step))
            edges.append(WriteEdge(job, table, step, operation=Operation.INSERT, order=1, confidence=exact))
            for source in sources:
                edges.append(ReadEdge(job, source, step, operation=Operation.SELECT, order=0, confidence=exact))
                edges.append(FeedEdge(source, table, step, direct=True, confidence=exact))
            for n in range(_COLUMNS):
                text = " + ".join(f"S{alias}.AMOUNT_{n}" for alias in range(_SOURCES))
                for source in sources:
                    ends = ids.column_id(source, f"AMOUNT_{n}"), ids.column_id(table, f"AMOUNT_{n}")
                    flows.append(Flow(*ends, Subtype.TRANSFORMATION, exact, job, step, n + 2, text))
        below = tables
    counts = Counter(str(node.kind) for node in nodes) | Counter(flows=len(flows))
    return Graph(GraphInfo("PROD", "2026-01-01T00:00:00+00:00", ("generated",), dict(counts)), nodes, edges, flows)


def bare_create(driver: Driver, graph: Graph) -> None:
    """The usual way to load: UNWIND and CREATE in batches, with only the index that finds a relationship's ends."""
    driver.execute_query("CREATE INDEX bare IF NOT EXISTS FOR (n:Bare) ON (n.id)")
    driver.execute_query("CALL db.awaitIndexes()")
    groups: defaultdict[str, list[Any]] = defaultdict(list)
    properties = Layouts().properties
    relate = "MATCH (a:Bare {{id: row[0]}}) MATCH (b:Bare {{id: row[1]}}) CREATE (a)-[r:BARE_{}]->(b) SET r = row[2]"
    for node in graph.nodes:
        row = properties(node.attributes) | {"id": node.id, "kind": str(node.kind), "name": node.name}
        groups[f"CREATE (n:Bare:Bare{labels(node.kind).split(':')[1]}) SET n = row"].append(row)
    for edge in graph.edges:
        row = properties(edge.attributes) | {"step": edge.step}
        groups[relate.format(edge.relation.name)].append([edge.source, edge.target, row])
    for statement, rows in groups.items():
        _send(driver, statement, rows)
    flows = ([flow.source, flow.target, dict(zip(flow._fields[2:], flow[2:], strict=True))] for flow in graph.flows)
    _send(driver, relate.format(FLOWS_TO), flows)


def _send(driver: Driver, statement: str, rows: Iterable[Any]) -> None:
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        driver.execute_query(f"UNWIND $rows AS row {statement}", rows=batch)


class _QueryCounter(logging.Handler):
    """Counts the queries in the driver's own log. Each is one round trip, since all its rows are pulled at once."""

    count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += "C: RUN" in str(record.msg)


def round_trips(work: Callable[[], object]) -> int:
    counter, logger = _QueryCounter(), logging.getLogger("neo4j.io")
    logger.addHandler(counter)
    logger.setLevel(logging.DEBUG)
    try:
        work()
    finally:
        logger.setLevel(logging.NOTSET)
        logger.removeHandler(counter)
    return counter.count


def _cpu_seconds() -> tuple[float, float]:
    """Of this process and of its server, which counts as nothing in Docker."""
    return time.process_time(), sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def _timed(label: str, relationships: int, work: Callable[[], object]) -> float:
    start, before = time.perf_counter(), _cpu_seconds()
    work()
    seconds = time.perf_counter() - start
    client, server = (now - then for now, then in zip(_cpu_seconds(), before, strict=True))
    rate = f"{relationships / seconds:,.0f} relationships a second"
    print(f"{label}: {seconds:.1f} s, {rate} (CPU: client {client:.1f} s, server {server:.1f} s)", flush=True)
    return seconds


def _subjects(graph: Graph) -> list[str]:
    """The table that feeds most others, then tables from ever later in the graph."""
    feeds = Counter(edge.source for edge in graph.edges if edge.relation is Relation.FEEDS)
    feeders = list(feeds)
    return [feeds.most_common(1)[0][0], *(feeders[len(feeders) * share // 100] for share in (5, 50, 75, 95))]


def _report_impact(api: Odigraph, subject: str) -> None:
    trips = round_trips(lambda: api.impact(subject))
    start = time.perf_counter()
    affected = api.impact(subject).affected
    seconds, depth = time.perf_counter() - start, max(item.distance for item in affected)
    print(f"Impact: {len(affected):7,} affected, depth {depth:3}, {trips:3} round trips, {seconds:6.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--flows", type=int, default=1_000_000)
    parser.add_argument("--store", help="take the graph from this store")
    arguments = parser.parse_args()
    if arguments.store:
        with odigraph.open(arguments.store) as source, source.store.snapshot() as read:
            graph = Graph(read.info, list(read.scan_nodes(Node)), list(read.scan_edges(Edge)), list(read.scan_flows()))
    else:
        graph = layered_graph(arguments.flows)
    nodes, edges, flows = (sum(1 for _ in stream) for stream in graph[1:])
    print(f"{nodes:,} nodes, {edges:,} edges, {flows:,} flows", flush=True)

    with fresh_server() as (url, driver), odigraph.open(url) as api:
        # Both ways once, so that neither pays for a cold JVM.
        warm_up = layered_graph(min(_WARM_UP_FLOWS, flows))
        bare_create(driver, warm_up)
        with driver.session() as session:
            session.run("MATCH (n:Bare) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
        api.store.replace(warm_up)
        api.store.replace(layered_graph(0))

        load = _timed("Load", edges + flows, lambda: api.store.replace(graph))
        subjects = _subjects(graph)
        for subject in subjects:
            _report_impact(api, subject)
        match = time_downstream_match(driver, subjects[0])
        print(f"Variable-length match from the first: {match.reached:,} reached, {match.seconds:.2f} s", flush=True)
        with api.store.snapshot() as snapshot:
            _timed("Scan of the flows", flows, lambda: sum(1 for _ in snapshot.scan_flows()))
        bare = _timed("Bare batched CREATE", edges + flows, lambda: bare_create(driver, graph))
        print(f"A load takes {load / bare:.2f} times as long as the bare CREATE.", flush=True)
        _timed("Removal", edges + flows, lambda: api.store.replace(layered_graph(0)))


if __name__ == "__main__":
    main()
