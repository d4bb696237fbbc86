import csv
from contextlib import contextmanager

import pytest

from odigraph.api import Odigraph
from odigraph.errors import GraphReplacedError, InputError
from odigraph.queries.diagrams import dot, mermaid
from odigraph.queries.formats import csv_lines, to_json
from odigraph.queries.selection import chosen_jobs
from tests.graphs import Sketch


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    sketch = Sketch()
    sketch.job("mapping:STAGE", "insert S.B(X,Y) < S.A(X,Y) where S.DAYS(DAY)")
    sketch.job("mapping:LOAD", "insert S.C(X) < S.B(X)")
    sketch.job("mapping:MART", "insert S.D(X) < S.C(X)", "insert S.C < S.D")
    sketch.job("package:NIGHT", "run mapping:LOAD")
    old = sketch.job("scenario:OLD|001", "insert S.OLD(X) < S.B(X)", status="superseded")
    sketch.gap(old, "script", "S.A")
    sketch.gap("mapping:MART", "dynamic_sql")
    sketch.gap(None, "bad_file")
    sketch.gap("package:NIGHT", "unparsable", "S.A")
    return sketch.open(tmp_path_factory.mktemp("queries"))


@pytest.mark.parametrize(
    ("name", "options", "expected", "truncated"),
    [
        ("S.B", {}, {"S.A": -1, "S.DAYS": -1, "S.B": 0, "S.C": 1, "S.D": 2}, False),
        ("S.B", {"direction": "upstream", "indirect": False}, {"S.A": -1, "S.B": 0}, False),
        ("S.B", {"direction": "downstream", "depth": 1, "dormant": True}, {"S.B": 0, "S.C": 1, "S.OLD": 1}, True),
        ("S.B", {"direction": "downstream", "depth": 2}, {"S.B": 0, "S.C": 1, "S.D": 2}, False),
        ("S.B", {"direction": "downstream", "limit": 1}, {"S.B": 0, "S.C": 1}, True),
        ("S.B.Y", {}, {"S.A.Y": -1, "S.DAYS.DAY": -1, "S.B": 0, "S.B.Y": 0}, False),
        ("S.A.X", {}, {"S.A.X": 0, "S.B.X": 1, "S.C.X": 2, "S.D.X": 3}, False),
        ("S.A.Y", {"level": "table", "depth": 1}, {"S.A": 0, "S.B": 1}, True),
        ("S.DAYS", {"level": "column"}, {"S.DAYS": 0, "S.DAYS.DAY": 0, "S.B": 1}, False),
        ("NIGHT", {}, {"S.A": -1, "S.DAYS": -1, "S.B": 0, "S.C": 0, "S.D": 1}, False),
    ],
)
def test_lineage(graph, name, options, expected, truncated):
    answer = graph.lineage(name, **options)
    assert ({node.name: node.distance for node in answer.nodes}, answer.truncated) == (expected, truncated)
    assert {end for edge in answer.edges for end in (edge.source, edge.target)} <= {node.id for node in answer.nodes}


@pytest.mark.parametrize(
    ("name", "level", "expected"),
    [
        ("CHECK", "table", {"S.A": -1, "S.B": 0}),
        ("LAST", "table", {"S.A": -1, "S.B": 0, "S.C": 0, "S.D": 1}),
        ("LAST", "column", {"S.A.X": -1, "S.B.X": 0, "S.C.X": 0, "S.D.X": 1}),
        ("Report", "table", {"S.A": -1, "S.B": 0}),
        ("Report", "column", {"S.A.X": -1, "S.A.Y": -1, "S.B": 0, "S.B.X": 0, "S.B.Y": 0}),
    ],
)
def test_lineage_of_what_only_reads(tmp_path, name, level, expected):
    sketch = Sketch()
    sketch.job("mapping:STAGE", "insert S.B(X,Y) < S.A(X,Y)")
    sketch.job("procedure:CHECK", "select S.B(X)")
    sketch.job("variable:LAST", "select S.B(X)")
    sketch.job("procedure:LOAD", "use variable:LAST; insert S.C(X) < S.B(X)", "insert S.OTHER(X) < S.B(X)")
    sketch.job("mapping:MART", "insert S.D(X) < S.C(X)")
    sketch.edge("reads", sketch.node("consumer:Report"), sketch.dataset("S.B"))
    assert {node.name: node.distance for node in sketch.open(tmp_path).lineage(name, level=level).nodes} == expected


def test_a_filtered_table_lies_where_its_column_does(tmp_path):
    sketch = Sketch()
    sketch.job("mapping:LOAD", "insert S.B(X) < S.A(X) where S.C(X)")
    sketch.job("mapping:MART", "insert S.C(X) < S.B(X)")
    answer = sketch.open(tmp_path).lineage("S.C.X", "upstream")
    assert {node.name: node.distance for node in answer.nodes} == {"S.C.X": 0, "S.B.X": -1, "S.B": -1, "S.A.X": -2}


def test_tables_and_files_are_told_apart(tmp_path):
    sketch = Sketch()
    sketch.dataset("S.ORDERS")
    sketch.node("dataset:file|/in|orders", "/in.orders", type="file")
    graph = sketch.open(tmp_path)
    for word, name in (("table", "S.ORDERS"), ("file", "/in.orders")):
        assert [found.name for found in graph.search("order", [word], limit=1)] == [name]
        assert graph.show(f"{word}:orders").name == name


@pytest.mark.parametrize("name", ["night", "package:NIGHT", "job:night"])
def test_a_chosen_job_stands_for_what_it_runs(graph, name):
    assert graph.ask(chosen_jobs, [], [name]) == {"package:NIGHT", "mapping:LOAD"}


def test_diagrams_keep_names_as_text(tmp_path):
    sketch = Sketch()
    sketch.job("mapping:M", "insert S.B(X) < S.A(X) where S.F(X)")
    sketch.node("mapping:M", 'a"]|<b>\\\n')
    answer = sketch.open(tmp_path).lineage("S.B")
    assert '  n0 -->|"a#34;#93;#124;#60;b#62;#92; "| n2\n' in mermaid(answer)
    assert '  n1 -> n2 [label="a\\"]|<b>\\\\ ", style=dashed];\n' in dot(answer)


def test_column_diagrams_group_by_dataset(graph):
    assert '  subgraph g0["S.A"]\n    n0["X"]:::start\n  end\n' in "".join(mermaid(graph.lineage("S.A.X")))


def test_gaps_are_ranked_by_what_lies_downstream(graph):
    ranked = [(gap.job, gap.hides, gap.dormant) for gap in graph.gaps()]
    assert ranked == [("NIGHT", 5, False), ("MART", 2, False), (None, 0, False), ("OLD", 5, True)]


def test_show(graph):
    table = graph.show("S.B")
    assert [column.name for column in table.columns] == ["S.B.X", "S.B.Y"]
    jobs = [(other.relation, other.name, other.dormant) for other in table.related if other.kind != "dataset"]
    assert jobs == [("read_by", "LOAD", False), ("read_by", "OLD", True), ("written_by", "STAGE", False)]
    job = graph.show("MART")
    assert ([step.name for step in job.steps], [gap.reason for gap in job.gaps]) == (["1", "2"], ["dynamic_sql"])
    assert [(flow.source_table, flow.target_table) for flow in graph.show("S.C.X").flows] == [("B", "C"), ("C", "D")]


def test_search_puts_whole_names_first_and_columns_last(graph):
    assert [found.name for found in graph.search("d", ["table"])] == ["S.D", "S.OLD", "S.DAYS"]
    assert [found.name for found in graph.search("day")] == ["S.DAYS", "S.DAYS.DAY"]
    with pytest.raises(InputError, match="not a kind"):
        graph.search("x", ["spoon"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("custom", ["A.CUSTOMER", "A.CUSTOMER.CUSTOMER_ID", "A.CUSTOMER.DOB", "A.CUSTOMER.ORDER_DATE"]),
        ("order date", ["A.CUSTOMER.ORDER_DATE"]),
        ("orderdate", ["A.CUSTOMER.ORDER_DATE"]),
        ("dob customer", ["A.CUSTOMER.DOB"]),
        ("order day", []),
    ],
)
def test_search_takes_words_as_people_type_them(tmp_path, text, names):
    sketch = Sketch()
    sketch.job("mapping:M", "select A.CUSTOMER(DOB,CUSTOMER_ID,ORDER_DATE)")
    assert [found.name for found in sketch.open(tmp_path).search(text)] == names


def test_overview(graph):
    overview = graph.overview()
    assert [(one.name, one.readers, one.writers) for one in overview.busiest[:2]] == [("S.C", 1, 2), ("S.B", 1, 1)]
    assert overview.gaps == {"bad_file": 1, "dynamic_sql": 1, "script": 1, "unparsable": 1}


def test_a_flow_record(graph):
    assert to_json(next(flow for flow in graph.flows() if flow.subtype == "FILTER")) == {
        **{"source_database": "oracle://db", "source_schema": "S", "source_table": "DAYS", "source_column": "DAY"},
        **{"target_database": "oracle://db", "target_schema": "S", "target_table": "B", "target_column": None},
        **{"type": "INDIRECT", "subtype": "FILTER", "job_kind": "mapping", "job": "STAGE", "version": None},
        **{"step": "1", "line": 1, "expression": "insert S.B(X,Y) < S.A(X,Y) where S.DAYS(DAY)", "confidence": "exact"},
        "on_source": False,
        "status": None,
    }


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @x", "' @x"),
        ("-1", "'-1"),
        (-1, "-1"),
        ('a,"b"\nc', 'a,"b"\nc'),
        ("\x1b[2J", "\ufffd[2J"),
        (None, ""),
    ],
)
def test_csv_cells_stay_text(value, cell):
    assert list(csv.reader(csv_lines([{"a": value, "b": 1}], ["a", "b"]))) == [["a", "b"], [cell, "1"]]


class Replaced:
    def __init__(self, store, times):
        self.store, self.times = store, times

    @contextmanager
    def snapshot(self):
        with self.store.snapshot() as snapshot:
            yield snapshot
        self.times -= 1
        if self.times >= 0:
            raise GraphReplacedError("Replaced.")


def test_a_question_starts_again_when_its_graph_is_replaced(graph):
    assert Odigraph(Replaced(graph.store, 2)).impact("S.A") == graph.impact("S.A")
    with pytest.raises(GraphReplacedError):
        Odigraph(Replaced(graph.store, 100)).impact("S.A")
