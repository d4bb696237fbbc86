"""Times impact on a harvested SQLite store beside its peers, and prints each ratio against its target.

    python -m benchmarks.impact STORE
    python -m benchmarks.impact STORE --neo4j          also on a Neo4j server of its own
    python -m benchmarks.impact STORE --neo4j URL      on a server that is empty, or already holds this graph

Typical tables are a seeded sample of those that some job names. Each is one whole `odigraph impact` process, with
bytecode cached as in an installed wheel. The worst hub is timed in this process: the best of three, as are its peers.

The peers list the id and name of all that lies downstream, and are not asked for effects or evidence. A traversal
cannot tell which steps run, so it also finds jobs that the simulation spares: the overlap is printed. The exit code
is 1 if a target is missed.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import odigraph
from benchmarks.harvest import Row, compared
from benchmarks.neo4j_store import fresh_server
from odigraph.api import Odigraph
from odigraph.model import Edge, Graph, Node
from odigraph.stores.neo4j.server import Neo4jServer

TYPICAL_TABLES = 41
WORST_ITEMS = 100
_HUB_CANDIDATES = 5
_RUNS = 3

_NAMED_TABLES = """
    SELECT id FROM edges JOIN nodes ON number = target WHERE relation IN ('reads', 'writes') AND kind = 'dataset'
    GROUP BY target ORDER BY count(DISTINCT source) DESC, id
"""

# The jobs that name the hub, those that run them, all that those run, the tables that any of them writes, what those
# tables feed, and the columns that the hub's flow into.
_SQL = """
    WITH RECURSIVE
    hub(n) AS (SELECT number FROM nodes WHERE id = ?),
    failing(n) AS (
        SELECT source FROM hub JOIN edges ON target = n AND relation IN ('reads', 'writes')
        UNION SELECT source FROM failing JOIN edges ON target = n AND relation = 'runs'
    ),
    jobs(n) AS (SELECT n FROM failing UNION SELECT target FROM jobs JOIN edges ON source = n AND relation = 'runs'),
    datasets(n) AS (
        SELECT n FROM hub
        UNION SELECT target FROM jobs JOIN edges ON source = n AND relation = 'writes'
        UNION SELECT target FROM datasets JOIN edges ON source = n AND relation = 'feeds'
    ),
    columns(n) AS (
        SELECT target FROM hub JOIN edges ON source = n AND relation = 'contains'
        UNION SELECT target FROM columns JOIN flows ON source = n
    )
    SELECT id, name FROM nodes WHERE number IN (
        SELECT n FROM jobs UNION ALL SELECT n FROM datasets UNION ALL SELECT n FROM columns
    )
"""
# DISTINCT straight after a variable-length pattern lets Neo4j search breadth first, and not list every path.
_CYPHER = """
    MATCH (store:OdigraphStore)
    MATCH (hub:OdigraphNode {graph: store.current, id: $hub})
    CALL (hub) {
        MATCH (hub)<-[:READS|WRITES]-(user) WITH DISTINCT user
        MATCH (user)<-[:RUNS*0..]-(failing) WITH DISTINCT failing
        MATCH (failing)-[:RUNS*0..]->(job) WITH DISTINCT job
        RETURN collect(job) AS jobs
    }
    CALL (hub, jobs) {
        UNWIND jobs AS job RETURN job AS reached
        UNION
        UNWIND jobs AS job MATCH (job)-[:WRITES]->(written) WITH collect(DISTINCT written) AS written
        UNWIND written + hub AS start
        MATCH (start)-[:FEEDS*0..]->(fed) RETURN DISTINCT fed AS reached
        UNION
        MATCH (hub)-[:CONTAINS]->(column)
        MATCH (column)-[:FLOWS_TO*0..]->(fed) RETURN DISTINCT fed AS reached
    }
    RETURN reached.id, reached.name
"""


class Timed(NamedTuple):
    seconds: float
    found: set[str]


def best_of(work: Callable[[], set[str]]) -> Timed:
    runs = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        found = work()
        runs.append(Timed(time.perf_counter() - start, found))
    return min(runs, key=lambda run: run.seconds)


def affected_by(graph: Odigraph, table: str, limit: int | None = None) -> set[str]:
    return {item.id for item in graph.impact(table, limit=limit).affected}


def by_sql(store: Path, hub: str) -> set[str]:
    with closing(sqlite3.connect(store)) as connection:
        return {id_ for id_, _ in connection.execute(_SQL, (hub,))}


def by_cypher(server: Neo4jServer, hub: str) -> set[str]:
    with server.session() as session:
        return {id_ for id_, _ in session.run(_CYPHER, hub=hub)}


def process_seconds(arguments: Sequence[str], environment: Mapping[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def typical_row(store: Path, graph: Odigraph, tables: Sequence[str]) -> Row:
    sample = Random(0).sample(tables, min(TYPICAL_TABLES, len(tables)))
    command = ["-m", "odigraph_service", "impact", f"--store={store}"]
    with TemporaryDirectory() as bytecode:
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        process_seconds([*command, sample[0]], environment)
        # In turn, so that both meet the same load on the machine.
        pairs = [
            (process_seconds([*command, table], environment), process_seconds(["-c", "pass"], environment))
            for table in sample
        ]
    ours, bare = map(median, zip(*pairs, strict=True))
    size = median(len(affected_by(graph, table)) for table in sample)
    return compared(f"`odigraph impact` on a typical table ({size:,.0f} affected), to `python -c pass`", ours, bare, 10)


def cypher_rows(url: str, graph: Odigraph, hub: str, ours: Timed, sql: Timed) -> Iterator[Row]:
    with odigraph.open(url) as copy, closing(Neo4jServer(url)) as server:
        if not (held := copy.store.current()):
            with graph.store.snapshot() as read:
                copy.store.replace(Graph(read.info, read.scan_nodes(Node), read.scan_edges(Edge), read.scan_flows()))
        elif held != graph.info():
            raise SystemExit(f"{server.location} holds another graph. Give an empty server.")
        cypher, on_neo4j = best_of(lambda: by_cypher(server, hub)), best_of(lambda: affected_by(copy, hub))
    if cypher.found != sql.found or on_neo4j.found != ours.found:
        raise SystemExit("The two stores found different things, so their times cannot be compared.")
    yield compared("The same, to a variable-length Cypher match", ours.seconds, cypher.seconds, 3)
    yield compared("The same on the Neo4j store, to that match", on_neo4j.seconds, cypher.seconds, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--neo4j", nargs="?", const="", metavar="URL", help="also time the Cypher peer")
    arguments = parser.parse_args()
    store = arguments.store
    with ExitStack() as stack:
        graph = stack.enter_context(odigraph.open(store))
        flows = graph.info().counts["flows"]
        with closing(sqlite3.connect(store)) as connection:
            tables = [table for (table,) in connection.execute(_NAMED_TABLES)]
        hub = max(tables[:_HUB_CANDIDATES], key=lambda table: len(by_sql(store, table)))
        rows = [typical_row(store, graph, tables)]
        ours, sql = best_of(lambda: affected_by(graph, hub)), best_of(lambda: by_sql(store, hub))
        worst = best_of(lambda: affected_by(graph, hub, WORST_ITEMS))
        measure = f"The worst hub's counts and {WORST_ITEMS} worst items with evidence, to a recursive SQL query"
        rows.append(compared(measure, worst.seconds, sql.seconds, 1))
        measure = f"Impact of the worst hub ({len(ours.found):,} affected), to a recursive SQL query"
        rows.append(compared(measure, ours.seconds, sql.seconds, 3))
        if arguments.neo4j is not None:
            rows += cypher_rows(arguments.neo4j or stack.enter_context(fresh_server())[0], graph, hub, ours, sql)
    print("| Measure | Time | Result | At most | |\n|---|---|---|---|---|", *rows, sep="\n")
    print(
        f"\nThe graph has {flows:,} flows. The peers find {len(ours.found & sql.found):,} of the hub's "
        f"{len(ours.found):,} affected items, and {len(sql.found - ours.found):,} others."
    )
    sys.exit(0 if all(row.is_met for row in rows) else 1)


if __name__ == "__main__":
    main()
