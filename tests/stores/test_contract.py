"""What every store must do."""

from dataclasses import replace

import pytest

from odigraph.errors import GraphReplacedError, InputError, StoreError
from odigraph.model import Graph, Kind, Relation
from odigraph.stores.protocol import Direction
from tests.stores.sample import AMOUNT, EDGES, FLOWS, INFO, JOB, NODES, ODD, ORDERS, SALES, TOTAL, sample_graph

SMALLER = Graph(replace(INFO, context="DEV"), NODES[:2], EDGES[:1], [])


@pytest.fixture
def snapshot(store):
    store.replace(sample_graph())
    with store.snapshot() as snapshot:
        yield snapshot


def contents(snapshot):
    return snapshot.info, list(snapshot.scan_nodes()), list(snapshot.scan_edges()), list(snapshot.scan_flows())


def stored(store):
    with store.snapshot() as snapshot:
        return contents(snapshot)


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


def test_edges_go_by_direction_and_relation(snapshot):
    assert snapshot.edges([JOB], Direction.OUT, [Relation.READS, Relation.WRITES]) == EDGES[3:6]
    assert snapshot.edges([SALES], Direction.IN, [Relation.WRITES, Relation.FEEDS]) == [EDGES[3], *EDGES[5:]]
    assert snapshot.edges([SALES], Direction.OUT, [Relation.WRITES]) == []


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
    assert list(snapshot.scan_nodes([Kind.COLUMN, Kind.PROCEDURE])) == [NODES[1], NODES[3], NODES[5]]
    assert list(snapshot.scan_edges([Relation.FEEDS, Relation.READS])) == [EDGES[4], EDGES[6]]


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


def test_approval_sees_the_old_graph_and_can_keep_it(store):
    def refuse(old):
        raise InputError(old.context)

    store.replace(SMALLER, refuse)
    with pytest.raises(InputError, match="DEV"):
        store.replace(sample_graph(), refuse)
    assert stored(store) == tuple(SMALLER)
