"""What every store must do."""

from dataclasses import replace

import pytest

from odigraph.errors import GraphReplacedError, InputError, StoreError
from odigraph.model import (
    AccessEdge,
    ColumnNode,
    ContainsEdge,
    Edge,
    FeedEdge,
    Graph,
    Kind,
    ProcedureNode,
    ReadEdge,
    Relation,
    RunEdge,
    RunSummary,
    ScheduleNode,
    StepNode,
    WriteEdge,
    edge_from,
    node_from,
)
from odigraph.stores.protocol import Direction
from tests.stores.sample import (
    AMOUNT,
    EDGES,
    FLOWS,
    INFO,
    JOB,
    NODES,
    ODD,
    ORDERS,
    REQUIRED,
    SALES,
    SMALLER,
    STEP,
    TOTAL,
    contents,
    sample_graph,
    stored,
)


@pytest.fixture
def snapshot(store):
    store.replace(sample_graph())
    with store.snapshot() as snapshot:
        yield snapshot


def test_an_empty_store_has_no_graph(store):
    assert store.current() is None
    with pytest.raises(StoreError, match="no graph"), store.snapshot():
        pass


def test_a_graph_comes_back_whole_and_in_order(store, snapshot):
    assert contents(snapshot) == (INFO, NODES, EDGES, FLOWS)
    assert store.current() == INFO


def test_nodes_leave_out_unknown_ids(snapshot):
    assert snapshot.nodes([ODD, "dataset:|NO|SUCH", ORDERS]) == {ORDERS: NODES[0], ODD: NODES[4]}
    assert snapshot.nodes([]) == {}


def test_contents_are_the_nodes_that_each_holder_contains(snapshot):
    nodes = {node.id: node for node in NODES}
    assert snapshot.contents([SALES, "view:NO", JOB, ORDERS]) == [
        (edge.source, nodes[edge.target]) for edge in EDGES[:3]
    ]
    assert snapshot.contents([JOB]) == [(JOB, nodes[STEP])]
    assert snapshot.contents([STEP]) == snapshot.contents([]) == []


def test_edges_go_by_direction_and_relation(snapshot):
    assert snapshot.edges([JOB], Direction.OUT, AccessEdge) == EDGES[3:6]
    assert snapshot.edges([SALES], Direction.IN, WriteEdge, FeedEdge) == [EDGES[3], *EDGES[5:]]
    assert snapshot.edges([SALES], Direction.OUT, WriteEdge) == []


def test_a_dataset_does_not_stand_for_its_columns(snapshot):
    assert snapshot.flows([AMOUNT], Direction.OUT) == FLOWS[:2]
    assert snapshot.flows([ORDERS], Direction.OUT) == []
    assert snapshot.flows([SALES], Direction.IN) == FLOWS[1:]
    assert snapshot.flows([SALES, TOTAL], Direction.IN) == FLOWS
    assert snapshot.flows_of([JOB]) == FLOWS[:2]


def test_a_frontier_may_be_large(snapshot):
    assert snapshot.flows([*(f"column:|S|T|C{number}" for number in range(40_000)), AMOUNT], Direction.OUT) == FLOWS[:2]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("orders", [ORDERS]),
        ("Stg.Orders", [ORDERS]),
        ("orders.amount", [AMOUNT]),
        ("TG.ORDERS", []),
        ("load SALES", [JOB]),
        ("üNÏ.50%_'|\"`$x", [ODD]),
    ],
)
def test_names_match_by_suffix_in_any_case(snapshot, name, expected):
    assert [node.id for node in snapshot.named(name)] == expected


def test_search_puts_short_names_first_and_takes_text_literally(snapshot):
    assert [node.id for node in snapshot.search("sales", (), 10)] == [SALES, JOB, TOTAL]
    assert [node.id for node in snapshot.search("SALES", [Kind.COLUMN, Kind.PROCEDURE], 1)] == [JOB]
    assert [node.id for node in snapshot.search("%_", (), 10)] == [ODD]


def test_scans_filter(snapshot):
    assert list(snapshot.scan_nodes(ColumnNode, ProcedureNode)) == [NODES[1], NODES[3], NODES[5]]
    assert list(snapshot.scan_edges(FeedEdge, ReadEdge)) == [EDGES[4], EDGES[6]]


def test_replacing_leaves_nothing_of_the_old_graph(store):
    store.replace(sample_graph())
    store.replace(SMALLER)
    assert stored(store) == tuple(SMALLER)


def test_a_reader_never_gets_a_shorter_answer(store, snapshot):
    store.replace(SMALLER)
    try:
        assert contents(snapshot) == (INFO, NODES, EDGES, FLOWS)
    except GraphReplacedError:
        assert stored(store) == tuple(SMALLER)


@pytest.mark.parametrize("stream", ["nodes", "edges", "flows"])
def test_a_load_that_fails_keeps_the_old_graph(store, stream):
    def failing(items):
        yield next(items)
        assert stored(store) == tuple(SMALLER)
        raise KeyboardInterrupt

    store.replace(SMALLER)
    graph = sample_graph()
    with pytest.raises(KeyboardInterrupt):
        store.replace(graph._replace(**{stream: failing(getattr(graph, stream))}))
    assert stored(store) == tuple(SMALLER)


def test_a_graph_is_renewed_only_under_its_own_stamp(store):
    stamped = replace(INFO, stamp="one")
    store.replace(sample_graph()._replace(info=stamped))
    later = replace(stamped, harvested_at="2031-01-01T00:00:00+00:00")
    assert not store.renew(replace(later, stamp="another"))
    assert store.current() == INFO
    assert store.renew(later)
    assert stored(store) == (later, NODES, EDGES, FLOWS)
    assert store.current().stamp == "one"


def test_approval_sees_the_old_graph_and_can_keep_it(store):
    def refuse(old):
        raise InputError(old.context)

    store.replace(SMALLER, refuse)
    with pytest.raises(InputError, match="DEV"):
        store.replace(sample_graph(), refuse)
    assert stored(store) == tuple(SMALLER)


@pytest.mark.parametrize("text", ["[1]", "\0\ud800😀", "\udfff", "é`'\""])
def test_attributes_keep_their_values_and_types(store, text):
    nodes = [
        ProcedureNode(JOB, "Job", runs=RunSummary(count=0, seconds=1.0), settings={"b": text, "a": ""}),
        StepNode(STEP, "", type="task", order=-1, retries=2**63, code=text, refreshes=(text,), child_error_limit="all"),
        ScheduleNode("schedule:whole", "Whole", runs_per_day=2),
        ScheduleNode("schedule:huge", "Huge", runs_per_day=1e300),
    ]
    edges = [ContainsEdge(JOB, STEP, STEP), RunEdge(JOB, JOB, variants=(0, 2), options={"id": text}, path=text)]
    store.replace(Graph(INFO, nodes, edges, []))
    assert repr(stored(store)[1:]) == repr((nodes, edges, []))


def test_every_kind_and_relation_is_kept_in_written_order(store):
    nodes = [node_from(f"{kind}:{n}|", kind, "N", REQUIRED.get(kind, {})) for n in range(2) for kind in reversed(Kind)]
    edges = [
        edge_from(relation, node.id, nodes[0].id, None, REQUIRED.get(relation, {}))
        for node in nodes[:2]
        for relation in reversed(Relation)
    ]
    store.replace(Graph(INFO, nodes, edges, []))
    assert stored(store) == (INFO, nodes, edges, [])
    with store.snapshot() as snapshot:
        assert snapshot.edges([nodes[0].id] * 2, Direction.IN, Edge) == edges
        assert snapshot.edges([nodes[0].id], Direction.IN) == []
        assert list(snapshot.nodes({node.id for node in nodes}).values()) == nodes


def test_the_flows_of_jobs_may_be_interleaved(store):
    other = node_from("mapping:M", Kind.MAPPING, "M")
    flows = [
        FLOWS[0]._replace(job=job, line=line) for line, job in enumerate([JOB, JOB, other.id, None, JOB, other.id])
    ]
    store.replace(Graph(INFO, [*NODES, other], [], flows))
    with store.snapshot() as snapshot:
        assert [flow.line for flow in snapshot.flows_of([JOB])] == [0, 1, 4]
        assert [flow.line for flow in snapshot.flows_of([other.id, JOB, ORDERS, "view:NO"])] == [0, 1, 2, 4, 5]


def test_the_first_edge_to_each_far_end_stands_for_the_others(snapshot):
    assert snapshot.first_edges([JOB], Direction.OUT, WriteEdge) == [EDGES[3]]
    assert snapshot.first_edges([ORDERS, SALES, "view:NO"], Direction.IN, WriteEdge) == [EDGES[3]]
    assert snapshot.first_edges([SALES, JOB, ORDERS], Direction.OUT, ContainsEdge) == EDGES[:3]
    assert snapshot.first_edges([], Direction.OUT, FeedEdge) == []


def test_the_first_flow_into_each_target_is_the_first_from_the_given_sources(snapshot):
    assert snapshot.first_flows([ODD, AMOUNT]) == FLOWS[:2]
    assert snapshot.first_flows([ODD]) == FLOWS[2:]
    assert snapshot.first_flows([ODD, AMOUNT], lambda target: target == SALES) == FLOWS[1:2]
    assert snapshot.first_flows([ORDERS]) == []


def test_search_measures_and_orders_by_code_point(store):
    names = ["x😀", "x\uffee", "xZ", "xa", "Xß", "x.y", "xyz"]
    store.replace(Graph(INFO, [node_from(f"model:{name}", Kind.MODEL, name) for name in names], [], []))
    with store.snapshot() as snapshot:

        def found(text):
            return [node.name for node in snapshot.search(text, (), 10)]

        assert found("x") == found("") == ["Xß", "xZ", "xa", "x\uffee", "x😀", "x.y", "xyz"]
        assert (found("."), found(".x"), found("SS"), found("😀")) == (["x.y"], [], ["Xß"], ["x😀"])
