"""What the Neo4j store does beyond the contract."""

import json
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from benchmarks.neo4j_store import layered_graph, round_trips
from odigraph.api import Odigraph
from odigraph.errors import GraphReplacedError, InputError, StoreError
from odigraph.model import Edge, Graph, ModelNode, Node, ReadEdge, StepNode
from odigraph.stores import open_store
from odigraph.stores.neo4j import pointer, snapshot, writer
from odigraph.stores.protocol import FORMAT_VERSION, Direction
from tests.stores.relay import Relay
from tests.stores.sample import (
    AMOUNT,
    FLOWS,
    INFO,
    JOB,
    NODES,
    SMALLER,
    STEP,
    WHOLE,
    sample_graph,
    sizes_in_neo4j,
    stored,
)

SECRET = "canary-p@ss/w#rd:1"


@pytest.fixture
def store(neo4j_location):
    with closing(open_store(neo4j_location)) as store:
        store.replace(sample_graph())
        yield store


def failure_of(url):
    with pytest.raises(StoreError) as raised, closing(open_store(url)) as store:
        store.replace(SMALLER)
    assert "canary" not in "".join(traceback.format_exception(raised.value))
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_the_graph_is_natural_in_cypher(store, cypher):
    assert cypher(
        "MATCH (a:Column)-[f:FLOWS_TO]->(b:Column) RETURN a.name, b.name, f.type, f.job, f.line, f.expression"
    ) == [("STG.ORDERS.AMOUNT", "DW.SALES.TOTAL", "DIRECT", "Load sales", 2, "sum(amount)")]
    assert cypher(
        "MATCH (p:Procedure:Job)-[w:WRITES {clears: true}]->(d:Dataset)<-[:FEEDS]-(s:Dataset {described: true}) "
        "RETURN p.runs, w.operation, d.servers, s.name"
    ) == [('{"count": 3, "seconds": 1.5}', "truncate", ["A", "B"], "STG.ORDERS")]


def test_a_users_own_nodes_and_relationships_are_neither_read_nor_touched(store, cypher):
    cypher(
        "MATCH (amount:Column {name: 'STG.ORDERS.AMOUNT'}), (total:Column {name: 'DW.SALES.TOTAL'}) "
        "CREATE (mine:Column {id: amount.id, name: amount.name, kind: 'column', graph: amount.graph}), "
        "(mine)-[:FLOWS_TO {by: 'me'}]->(:Dataset {name: 'MINE'}), "
        "(:Team)-[:OWNS {by: 'me'}]->(amount), (amount)-[:FLOWS_TO {by: 'me'}]->(total)"
    )
    own = "MATCH (a)-[r {by: 'me'}]->(b) RETURN elementId(r) AS r, type(r), a.name, b.name ORDER BY r"
    before = cypher(own)
    assert stored(store) == WHOLE
    with store.snapshot() as pinned:
        assert pinned.flows([AMOUNT], Direction.OUT) == FLOWS[:2]
        assert pinned.named("orders.amount") == [NODES[1]]

    store.replace(sample_graph())
    assert len(before) == 3
    assert cypher(own) == before
    assert stored(store) == WHOLE
    assert cypher("MATCH (:Team)-[:OWNS]->(old) RETURN labels(old), old.id") == [(["OdigraphRetired"], AMOUNT)]

    cypher("MATCH (:OdigraphRetired)-[r]-() DELETE r")
    store.replace(SMALLER)
    assert sizes_in_neo4j(cypher) == (2 + 3, 1 + 1)


@pytest.mark.parametrize(
    "read",
    [
        lambda pinned: pinned.nodes([JOB]),
        lambda pinned: pinned.contents([JOB]),
        lambda pinned: pinned.edges([JOB], Direction.OUT, ReadEdge),
        lambda pinned: pinned.flows([AMOUNT], Direction.OUT),
        lambda pinned: pinned.first_edges([JOB], Direction.OUT, ReadEdge),
        lambda pinned: pinned.first_flows([AMOUNT]),
        lambda pinned: pinned.packed_programs([JOB]),
        lambda pinned: pinned.flows_of([JOB]),
        lambda pinned: pinned.named("orders"),
        lambda pinned: pinned.search("orders", (), 1),
        lambda pinned: list(pinned.scan_nodes(Node)),
        lambda pinned: list(pinned.scan_edges(Edge)),
        lambda pinned: list(pinned.scan_flows()),
    ],
)
def test_every_read_of_a_removed_graph_says_so(store, read):
    with store.snapshot() as pinned:
        store.replace(SMALLER)
        with pytest.raises(GraphReplacedError):
            read(pinned)


def test_a_scan_goes_page_by_page_and_never_ends_early(store, monkeypatch):
    monkeypatch.setattr(snapshot, "PAGE_ROWS", 1)
    assert stored(store) == WHOLE
    with store.snapshot() as pinned:
        flows = pinned.scan_flows()
        next(flows)
        store.replace(sample_graph())
        with pytest.raises(GraphReplacedError):
            next(flows)


def test_racing_harvests_and_readers_see_only_whole_graphs(store, cypher, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_ROWS", 3)
    done = threading.Event()

    def harvest(graph):
        for _ in range(4):
            try:
                store.replace(graph)
            except StoreError as error:
                assert "Another harvest" in str(error)

    def read():
        answers = 0
        while not done.is_set() or not answers:
            with suppress(GraphReplacedError), store.snapshot() as pinned:
                assert pinned.flows([AMOUNT], Direction.OUT) == (FLOWS[:2] if pinned.info == INFO else [])
                answers += 1

    with ThreadPoolExecutor(3) as pool:
        reader = pool.submit(read)
        try:
            list(pool.map(harvest, [SMALLER, Graph(*WHOLE)]))
        finally:
            done.set()
        reader.result()
    _, nodes, edges, flows = survivor = stored(store)
    assert survivor in (WHOLE, tuple(SMALLER))
    assert sizes_in_neo4j(cypher) == (len(nodes), len(edges) + len(flows))


def test_a_load_that_is_overtaken_as_it_ends_is_not_switched_in(store, monkeypatch):
    write = writer.Neo4jWriter.write

    def write_then_lose(self, graph):
        write(self, graph)
        monkeypatch.setattr(writer.Neo4jWriter, "write", write)
        store.replace(SMALLER)

    monkeypatch.setattr(writer.Neo4jWriter, "write", write_then_lose)
    with pytest.raises(StoreError, match="Another harvest"):
        store.replace(sample_graph())
    assert stored(store) == tuple(SMALLER)


def test_a_refused_harvest_does_not_disturb_one_that_is_loading(store):
    def refuse(old):
        raise InputError("no")

    def flows():
        with pytest.raises(InputError):
            store.replace(SMALLER, refuse)
        yield from FLOWS

    later = replace(INFO, harvested_at="later")
    store.replace(sample_graph(later)._replace(flows=flows()))
    assert stored(store) == (later, *WHOLE[1:])


def test_a_load_whose_nodes_are_deleted_under_it_is_not_switched_in(store, cypher):
    def flows():
        cypher("MATCH (s:OdigraphStore), (n:Column {graph: s.loading}) DETACH DELETE n")
        yield from FLOWS

    with pytest.raises(StoreError, match="deleted nodes"):
        store.replace(sample_graph()._replace(flows=flows()))
    assert stored(store) == WHOLE


def test_a_connection_lost_halfway_keeps_the_old_graph(store, neo4j_location, monkeypatch):
    monkeypatch.setattr("odigraph.stores.neo4j.server.RETRY_SECONDS", 0)
    with Relay(int(neo4j_location.rpartition(":")[2])) as relay, closing(open_store(relay.url)) as far:

        def edges():
            relay.cut()
            yield from SMALLER.edges

        with pytest.raises(StoreError, match="keeps the graph that it had: the connection failed"):
            far.replace(SMALLER._replace(edges=edges()))
    assert stored(store) == WHOLE


def test_long_code_is_kept_and_a_name_too_long_for_an_index_is_refused(store):
    step = StepNode(STEP, "Long", type="task", order=0, code="x" * (writer.BATCH_CHARACTERS + 1))
    store.replace(Graph(INFO, [step, *NODES[:2]], [], []))
    with pytest.raises(StoreError, match=r"keeps the graph that it had: (?!the connection failed)"):
        store.replace(Graph(INFO, [ModelNode("model:M", "x" * 9000)], [], []))
    assert stored(store)[1] == [step, *NODES[:2]]


def test_a_newer_format_is_refused_by_name(store, cypher):
    cypher("MATCH (s:OdigraphStore) SET s.format = 99")
    with pytest.raises(StoreError, match="format 99"), store.snapshot():
        pass
    assert "format 99" in failure_of(store.location)
    assert sizes_in_neo4j(cypher) == (7, 10)


def test_a_graph_of_format_1_opens_whole_and_is_left_as_it_is(store, cypher):
    answer = Odigraph(store).impact("STG.ORDERS")
    # Format 1 had neither these properties nor packed programs, and was otherwise laid out alike.
    cypher("MATCH (n:OdigraphNode) REMOVE n._program")
    cypher("MATCH ()-[r]->() REMOVE r._dormant, r.on_source")
    [(info,)] = cypher("MATCH (s:OdigraphStore), (g:OdigraphGraph) SET s.format = 1 RETURN g.info")
    unstamped = {key: value for key, value in json.loads(info).items() if key != "stamp"}
    cypher("MATCH (g:OdigraphGraph) SET g.info = $info", info=json.dumps(unstamped))
    everything = "MATCH (n) RETURN properties(n) ORDER BY elementId(n)"
    before = cypher(everything)
    assert stored(store) == WHOLE
    assert Odigraph(store).impact("STG.ORDERS") == answer
    assert [item.effect for item in answer.affected] == ["emptied", "fails", "stale"]
    assert cypher(everything) == before
    store.replace(sample_graph())
    assert cypher("MATCH (s:OdigraphStore) RETURN s.format") == [(FORMAT_VERSION,)]


@pytest.mark.parametrize(
    "damage",
    [
        "MATCH (n:Step) SET n.type = 'spell'",
        "MATCH (n:Step) REMOVE n.order",
        "MATCH (n:Dataset) SET n.keys = '[{'",
        "MATCH ()-[r:READS]->() SET r.operation = 5",
        "MATCH ()-[r:FLOWS_TO]->() SET r.subtype = 'MAGIC'",
    ],
)
def test_a_record_that_the_model_refuses_is_an_error_of_the_store(store, cypher, damage):
    cypher(damage)
    with pytest.raises(StoreError, match="cannot read"):
        stored(store)


def test_round_trips_do_not_grow_with_the_width_of_an_answer(store):
    trips, sizes = [], []
    for flows in (0, 6000):
        store.replace(layered_graph(flows))
        trips.append(round_trips(lambda: sizes.append(len(Odigraph(store).impact("L0.TABLE_0").affected))))
    assert sizes[1] > 1.5 * sizes[0]
    assert 0 < trips[1] <= trips[0]


def test_urls_may_name_the_login_and_the_database(store, neo4j_server, monkeypatch):
    host = store.location.partition("://")[2]
    monkeypatch.delenv("NEO4J_PASSWORD")
    assert "needs a password. Set NEO4J_PASSWORD" in failure_of(store.location)
    with closing(open_store(f"BOLT://neo4j:{neo4j_server.password}@{host}/neo4j")) as direct:
        assert (direct.location, direct.current()) == (f"bolt://{host}/neo4j", INFO)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("neo4j://someone:{secret}@{host}", "refused the user name or password"),
        ("neo4j://{host}/other", "other"),
        ("bolt+s://{host}", "the connection failed"),
        ("bolt://{http}", "HTTP"),
    ],
)
def test_a_wrong_address_or_login_is_one_clear_error(store, neo4j_server, url, cause):
    host, http = store.location.partition("://")[2], neo4j_server.browser.split("/")[2]
    assert cause in failure_of(url.format(secret=SECRET, host=host, http=http))
    assert stored(store) == WHOLE


@pytest.mark.parametrize("scheme", ["neo4j", "bolt", "neo4j+s", "bolt+ssc"])
@pytest.mark.parametrize("listens", [False, True])
def test_a_server_that_is_down_or_silent_is_one_clear_error(scheme, listens, monkeypatch):
    monkeypatch.setattr("odigraph.stores.neo4j.server.CONNECT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        host = f"127.0.0.1:{port.getsockname()[1]}"
        message = failure_of(f"{scheme}://neo4j:{SECRET}@{host}")
    assert message.startswith(f"{scheme}://{host} could not be read: the connection failed")


def test_a_server_of_an_older_protocol_is_named_as_the_cause():
    def refuse_every_version():
        with server.accept()[0] as client:
            client.recv(4096)
            client.sendall(bytes(4))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=refuse_every_version, daemon=True).start()
        assert "Bolt protocols" in failure_of(f"bolt://neo4j:{SECRET}@127.0.0.1:{server.getsockname()[1]}")


@pytest.mark.parametrize(
    "url",
    [
        f"http://neo4j:{SECRET}@127.0.0.1:7474",
        "neo4j://neo4j:canary",
        "neo4j://127.0.0.1?password=canary",
        "neo4j://",
        "bolt://127.0.0.1:99999",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(url):
    assert "must look like neo4j://HOST" in failure_of(url)


def test_a_graphs_number_and_description_belong_together_while_the_pointer_moves(store):
    with store._server.session(writes=True) as moving, store._server.session() as reading:
        first = pointer.read_current(reading, store.location)
        second = first._replace(number=first.number + 1, info=replace(first.info, context="OTHER"))
        moving.run("CREATE (:OdigraphGraph {number: $number})", number=second.number).consume()
        moving.execute_write(pointer.describe, second)
        query = "UNWIND $numbers AS n CALL (n) { MATCH (s:OdigraphStore) SET s.current = n } IN TRANSACTIONS OF 1 ROW"
        seen = set()
        with ThreadPoolExecutor(1) as pool:
            moves = pool.submit(lambda: moving.run(query, numbers=[second.number, first.number] * 1500).consume())
            while not moves.done():
                graph = pointer.read_current(reading, store.location)
                seen.add((graph.number, graph.info.context))
            moves.result()
    assert seen == {(graph.number, graph.info.context) for graph in (first, second)}
