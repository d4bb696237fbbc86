"""SQLite replaces only the rows that differ, and ends with the graph that it was given whatever it held."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from odigraph.errors import StoreError
from odigraph.ids import column_id, step_id
from odigraph.model import Confidence, Flow, Graph, Kind, Relation, Subtype, edge_from, node_from
from odigraph.stores import open_store
from odigraph.stores.sqlite import sections
from odigraph.stores.sqlite.writer import write_graph
from tests.stores.sample import INFO, stored


def graph_of(tables, jobs):
    """`tables` gives each table's columns, and `jobs` each job's table, number of steps and expression."""
    nodes, edges, flows = [], [], []
    for table, columns in tables.items():
        nodes.append(node_from(dataset := f"dataset:|S|{table}", Kind.DATASET, table))
        nodes += [node_from(column_id(dataset, column), Kind.COLUMN, column) for column in columns]
        edges += [edge_from(Relation.CONTAINS, dataset, column_id(dataset, column)) for column in columns]
    nodes += [node_from(f"procedure:{job}", Kind.PROCEDURE, job) for job in jobs]
    for name, (table, steps, text) in jobs.items():
        job, dataset = f"procedure:{name}", f"dataset:|S|{table}"
        for step in (step_id(job, str(number)) for number in range(steps)):
            nodes.append(node_from(step, Kind.STEP, "Load", {"type": "task", "order": 0, "code": text or None}))
            if table in tables:
                edges.append(
                    edge_from(
                        Relation.READS,
                        job,
                        dataset,
                        step,
                        {"operation": "select", "confidence": "exact", "through": text or None},
                    )
                )
                source = column_id(dataset, min(tables[table]))
                flows.append(Flow(source, dataset, Subtype.FILTER, Confidence.EXACT, job, step, 1, text, text == "b"))
    return Graph(INFO, nodes, edges, flows)


def edited(random, items, new_value):
    """One item is removed, changed, added or moved."""
    pairs, name = list(items.items()), f"N{random.randrange(12)}"
    position = random.randint(0, len(pairs))
    if name in items and random.random() < 0.5:
        return items | {name: new_value}
    pairs = [pair for pair in pairs if pair[0] != name]
    if random.random() < 0.8:
        pairs.insert(position, (name, items.get(name, new_value)))
    return dict(pairs)


@pytest.mark.parametrize(("seed", "few_rows"), [(0, 10_000), (1, 10_000), (2, 20)])
def test_any_series_of_graphs_is_stored_exactly(tmp_path, monkeypatch, seed, few_rows):
    monkeypatch.setattr(sections, "_FEW_ROWS", few_rows)
    monkeypatch.setattr(sections, "_MAX_SECTION_ROWS", 25)
    random, store, tables, jobs = Random(seed), open_store(tmp_path / "graph.db"), {}, {}
    for _ in range(80):
        columns = [f"C{number}" for number in random.sample(range(60), random.choice([1, 2, 3, 50]))]
        job = f"N{random.randrange(12)}", random.choice([0, 1, 2, 40]), random.choice(["", "a", "b"])
        if random.random() < 0.5:
            tables = edited(random, tables, columns)
        else:
            jobs = edited(random, jobs, job)
        store.replace(graph := graph_of(tables, jobs))
        assert stored(store) == tuple(graph)
    with closing(sqlite3.connect(store.location)) as connection:
        indexes = connection.execute("SELECT name FROM sqlite_master WHERE name LIKE '%_by_%'").fetchall()
        orphans = connection.execute("SELECT number FROM attributes EXCEPT SELECT number FROM nodes").fetchall()
    assert (len(indexes), orphans) == (8, [])


TABLES = {f"T{number}": ["A", "B"] for number in range(200)}
JOBS = {f"J{number}": (f"T{number}", 3, "a") for number in range(200)}


@pytest.mark.parametrize(
    ("tables", "jobs", "most_rows"),
    [
        (TABLES, JOBS, 1),
        (TABLES, JOBS | {"J50": ("T50", 4, "b")}, 50),
        (TABLES | {"T50": ["C", "A", "B"]}, JOBS, 40),
        ({"New": ["A"], **TABLES}, {"New": ("New", 3, "a"), **JOBS}, 150),
        (TABLES, {name: job for name, job in JOBS.items() if name != "J50"}, 30),
    ],
)
def test_a_small_change_writes_few_rows(tmp_path, tables, jobs, most_rows):
    store = open_store(tmp_path / "graph.db")
    store.replace(graph_of(TABLES, JOBS))
    with closing(sqlite3.connect(store.location)) as connection, connection:
        write_graph(connection, graph := graph_of(tables, jobs))
        assert connection.total_changes <= most_rows  # It counts the notes of deleted nodes too.
    assert stored(store) == tuple(graph)


def test_a_store_of_format_1_is_written_anew(tmp_path):
    store = open_store(tmp_path / "graph.db")
    store.replace(graph_of(TABLES, JOBS))
    with closing(sqlite3.connect(store.location)) as connection:
        connection.executescript("DROP TABLE sections; PRAGMA user_version = 1")
    store.replace(graph := graph_of({"T1": ["C"]}, JOBS))
    assert stored(store) == tuple(graph)


def test_a_repeated_id_is_refused_and_loses_nothing(tmp_path):
    store, graph = open_store(tmp_path / "graph.db"), graph_of(TABLES, JOBS)
    store.replace(graph)
    with pytest.raises(StoreError, match="same id"):
        store.replace(graph._replace(nodes=[graph.nodes[30], *graph.nodes]))
    assert stored(store) == tuple(graph)
