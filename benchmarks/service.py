"""The service on a million flows: what an impact request costs against /health, and whether a harvest disturbs it.

python -m benchmarks.service [--flows N] [--store URL]
python -m benchmarks.service --storm STORE      /health while clients ask about the store's worst hub, and hang up
"""

import argparse
import http.client
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from threading import Event
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import psutil
from msgspec.structs import replace

import odigraph
from benchmarks.harvest import Row, compared
from odigraph import ids
from odigraph.model import (
    AccessEdge,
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
    MappingNode,
    Naming,
    Node,
    Operation,
    PackageNode,
    ReadEdge,
    RunEdge,
    StepNode,
    Subtype,
    WriteEdge,
)
from odigraph.stores import open_store

DATABASE = "oracle://warehouse.example:1521/dw"
LAYERS = 5
TABLES_PER_LAYER = 10
COLUMNS = 24
FLOWS_PER_AREA = (LAYERS - 1) * TABLES_PER_LAYER * (COLUMNS + 1)
MOST_AFFECTED = 1_000
BANDS = (0, 10, 100, MOST_AFFECTED)
SAMPLES = 300
CLIENTS = 50
STORM_SECONDS, PATIENCE_SECONDS = 20, 1
MAX_TIMES_IDLE, MAX_MEGABYTES = 20, 500


def table(area: int, layer: int, number: int) -> tuple[str, str]:
    return f"A{area}_L{layer}", f"T{number}"


class Estate:
    """Subject areas of five layers. A mapping loads each table from two of the layer before. Packages run them."""

    def __init__(self, areas: int) -> None:
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.flows: list[Flow] = []
        choices = random.Random(0)
        for area in range(areas):
            before: list[str] = []
            for layer in range(LAYERS):
                tables = [self._dataset(*table(area, layer, number)) for number in range(TABLES_PER_LAYER)]
                if before:
                    self._package([self._mapping(target, *choices.sample(before, 2)) for target in tables], area, layer)
                before = tables

    def graph(self) -> Graph:
        counts = Counter(node.kind.value for node in self.nodes) | Counter(flows=len(self.flows))
        info = GraphInfo("PROD", datetime.now(UTC).isoformat(timespec="seconds"), (), dict(counts))
        return Graph(info, self.nodes, self.edges, self.flows)

    def _add(self, holder: str | None, node: Node) -> str:
        self.nodes.append(node)
        if holder:
            self.edges.append(ContainsEdge(holder, node.id))
        return node.id

    def _dataset(self, schema: str, name: str) -> str:
        dataset, title = ids.node_id(Kind.DATASET, DATABASE, schema, name), f"{schema}.{name}"
        self._add(None, DatasetNode(dataset, title, database=DATABASE, schema=schema, table=name, type="table"))
        for position in range(1, COLUMNS + 1):
            column = f"C{position - 1}"
            own = ids.column_id(dataset, column), f"{title}.{column}"
            self._add(dataset, ColumnNode(*own, database=DATABASE, column=column, position=position, type="NUMBER"))
        return dataset

    def _mapping(self, target: str, *sources: str) -> str:
        name = "Load " + ".".join(ids.parts(target)[1:])
        job = self._add(None, MappingNode(ids.node_id(Kind.MAPPING, "DW", name), name))
        code = "T.C = S.C\n" * COLUMNS
        step = self._add(job, StepNode(ids.step_id(job, "1"), "Load", order=1, type="task", code=code))
        columns = tuple(f"C{position}" for position in range(COLUMNS))

        def add_access(
            edge_type: type[AccessEdge], dataset: str, operation: Operation, order: int, named: tuple[str, ...]
        ) -> None:
            access = edge_type(job, dataset, step, operation=operation, confidence=Confidence.EXACT, columns=named)
            self.edges.append(replace(access, order=order, naming=Naming.MODEL, through="DW", line=1))

        for order, source in enumerate(sources):
            taken = columns[order :: len(sources)]
            add_access(ReadEdge, source, Operation.SELECT, order, taken)
            self.edges.append(FeedEdge(source, target, step, confidence=Confidence.EXACT, direct=True))
            for column in taken:
                ends = ids.column_id(source, column), ids.column_id(target, column)
                self.flows.append(Flow(*ends, Subtype.IDENTITY, Confidence.EXACT, job, step, 1, f"S.{column}"))
        add_access(WriteEdge, target, Operation.INSERT, len(sources), columns)
        key = ids.column_id(sources[0], columns[0])
        self.flows.append(Flow(key, target, Subtype.JOIN, Confidence.EXACT, job, step, 1, "A.C0 = B.C0"))
        return job

    def _package(self, mappings: list[str], area: int, layer: int) -> None:
        name = f"Load A{area}_L{layer}"
        job = self._add(None, PackageNode(ids.node_id(Kind.PACKAGE, "DW", name), name))
        steps = [ids.step_id(job, str(order)) for order in range(len(mappings))]
        for order, (step, mapping) in enumerate(zip(steps, mappings, strict=True)):
            following = steps[order + 1] if step != steps[-1] else None
            self._add(job, StepNode(step, f"Step {order}", order=order, type="call", branching=True, on_ok=following))
            self.edges.append(RunEdge(job, mapping, step, order=0, enabled=True, path="ok"))


def write(location: str, areas: int) -> None:
    with closing(open_store(location)) as store:
        store.replace(Estate(areas).graph())


def start_writing(location: str, areas: int) -> multiprocessing.process.BaseProcess:
    """In a process of its own, as a harvest is."""
    process = multiprocessing.get_context("spawn").Process(target=write, args=(location, areas))
    process.start()
    return process


@contextmanager
def serving(location: str) -> Iterator[tuple[int, psutil.Process]]:
    command = [sys.executable, "-c", "from odigraph_service.cli.main import main; main()", "serve", "--port", "0"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("ODIGRAPH_TOKEN")}
    command += ["--host", "127.0.0.1", "--store", location]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout
            yield urlsplit(server.stdout.readline().split()[2]).port or 0, psutil.Process(server.pid)
        finally:
            server.terminate()


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float


def get(connection: http.client.HTTPConnection, path: str) -> Reply:
    started = time.perf_counter()
    connection.request("GET", path)
    response = connection.getresponse()
    return Reply(response.status, response.read(), time.perf_counter() - started)


def impact_paths(areas: int, seed: int, columns: bool) -> Iterator[str]:
    """Subjects from every layer, and none twice, so that nothing gains from a cache."""
    choices, asked = random.Random(seed), set()
    for _ in range(areas * LAYERS * TABLES_PER_LAYER):
        name = ".".join(table(choices.randrange(areas), choices.randrange(LAYERS), choices.randrange(TABLES_PER_LAYER)))
        name += f".C{choices.randrange(COLUMNS)}" if columns else ""
        if name not in asked:
            asked.add(name)
            yield f"/api/v1/impact?{urlencode({'name': name})}"


def measure_latency(port: int, areas: int, columns: bool) -> None:
    health, impacts = [], []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for _, path in zip(range(SAMPLES), impact_paths(areas, 0, columns), strict=False):
            # In turn, so that both meet the same load on the machine.
            health.append(get(connection, "/health").seconds)
            reply = get(connection, path)
            impacts.append((len(json.loads(reply.body)["affected"]), reply.seconds))
    base = median(health)
    print(f"Subjects are {'columns' if columns else 'tables'}. /health: median {base * 1000:.2f} ms")
    for low, high in (*pairwise(BANDS), (0, MOST_AFFECTED)):
        if band := [(size, seconds) for size, seconds in impacts if low < size <= high]:
            sizes, times = zip(*band, strict=True)
            print(
                f"  {low + 1:>4} to {high:<4} affected: {len(band):>3} requests, median size {median(sizes):>4.0f}, "
                f"{median(times) * 1000:6.2f} ms, {median(times) / base:4.1f} times /health"
            )


def measure_replacement(port: int, location: str, areas: int) -> int:
    """Returns the number of errors."""
    finished = Event()

    def client(seed: int) -> list[tuple[str | None, float]]:
        """The harvest date of each answer, or None for an error, and its time."""
        seen: list[tuple[str | None, float]] = []
        paths = impact_paths(areas, seed, columns=False)
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            while not finished.is_set() and (path := next(paths, None)):
                reply = get(connection, path)
                seen.append((json.loads(reply.body)["harvested_at"] if reply.status == 200 else None, reply.seconds))
        return seen

    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(client, range(1, CLIENTS + 1))
        writer = start_writing(location, areas)
        writer.join()
        time.sleep(3)
        finished.set()
        answers = [answer for seen in results for answer in seen]
    graphs = Counter(date for date, _ in answers)
    errors = graphs.pop(None, 0)
    percentiles = quantiles((seconds for _, seconds in answers), n=100)
    print(
        f"{CLIENTS} clients while the graph is replaced: {errors} errors, "
        f"{' and '.join(f'{graphs[date]:,}' for date in sorted(map(str, graphs)))} answers from the old and new graph, "
        f"median {percentiles[49] * 1000:.0f} ms, 99th percentile {percentiles[98] * 1000:.0f} ms"
    )
    if writer.exitcode or len(graphs) != 2:
        raise SystemExit("The clients did not see the graph replaced, so this shows nothing.")
    return errors


def storm_rows(location: str) -> Iterator[Row]:
    """Each client asks, waits a second and hangs up, over and over. It takes no notice of Retry-After."""
    with odigraph.open(location) as graph:
        path = f"/api/v1/impact?{urlencode({'name': graph.overview().busiest[0].id})}"
    with serving(location) as (port, server), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        idle = median(get(connection, "/health").seconds for _ in range(SAMPLES))
        end = time.monotonic() + STORM_SECONDS

        def client(_: int) -> None:
            while (started := time.monotonic()) < end:
                own = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
                with closing(own), suppress(TimeoutError):
                    get(own, path)
                time.sleep(max(started + PATIENCE_SECONDS - time.monotonic(), 0))

        waits, sizes = [], []
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = pool.map(client, range(CLIENTS))
            while time.monotonic() < end:
                waits.append(get(connection, "/health").seconds)
                sizes.append(server.memory_info().rss / 1e6)
                time.sleep(0.05)
            list(clients)
        busy = sum(server.cpu_times()[:2])
        time.sleep(5)
        after = sum(server.cpu_times()[:2]) - busy
    measure = f"Median /health among {CLIENTS} clients that hang up (slowest {max(waits):.2f} s), against idle"
    yield compared(measure, median(waits), idle, MAX_TIMES_IDLE)
    yield Row("Its peak memory in MB", f"{after:.1f} s of CPU after the last one left", max(sizes), MAX_MEGABYTES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flows", type=int, default=1_000_000)
    parser.add_argument("--store", help="An empty store. The default is a temporary SQLite file.")
    parser.add_argument("--storm", metavar="STORE", help="A harvested store, which is only read.")
    arguments = parser.parse_args()
    if arguments.storm:
        print(*(rows := list(storm_rows(arguments.storm))), sep="\n")
        sys.exit(0 if all(row.is_met for row in rows) else 1)
    areas = max(1, arguments.flows // FLOWS_PER_AREA)
    with tempfile.TemporaryDirectory() as folder:
        location = arguments.store or str(Path(folder) / "graph.db")
        with closing(open_store(location)) as store:
            if store.current():
                raise SystemExit(f"{store.location} holds a graph, which this would replace. Give an empty store.")
        start_writing(location, areas).join()
        print(f"{areas * FLOWS_PER_AREA:,} flows between {areas * LAYERS * TABLES_PER_LAYER:,} tables")
        with serving(location) as (port, _):
            measure_latency(port, areas, columns=False)
            measure_latency(port, areas, columns=True)
            sys.exit(1 if measure_replacement(port, location, areas) else 0)


if __name__ == "__main__":
    main()
