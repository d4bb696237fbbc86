"""Every release must open the stores that earlier ones wrote.

When the format version rises, `python -m tests.faults.test_format` adds a store of the new one. Never write an older
one again once it has been released.
"""

import gzip
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import odigraph
from odigraph.model import Edge, Graph, Node
from odigraph.stores import open_store
from odigraph.stores.protocol import FORMAT_VERSION
from odigraph_service.demo.estate import Estate, schedule
from tests.harvesting import Harvested

STORES = Path(__file__).with_name("stores")


def stored(version):
    return STORES / f"format-{version}.db.gz"


def small_estate():
    estate = Estate()
    orders, staged = estate.table("SHOP.ORDERS", "ID, PRICE"), estate.table("STG.ORDERS", "ID, PRICE")
    estate.table("DW.SALES", "ID, AMOUNT")
    mapping = estate.mapping("Stage")
    mapping.target(staged, mapping.source(orders), by_name=True)
    load = estate.procedure("Load", "insert into SALES (AMOUNT) select PRICE * 2 from STG.ORDERS where ID > 0", on="DW")
    load.task("/opt/bin/notify", technology="OPERATING_SYSTEM")
    estate.package("Night", mapping, load)
    schedule(estate.scenario("CLEAR").task("truncate table SALES", "DW"))
    return estate


def write_store():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        harvested = Harvested(folder, small_estate().write(folder / "export.xml"))
        with open_store(harvested.location).snapshot() as graph, closing(open_store(folder / "kept.db")) as kept:
            info = replace(graph.info, inputs=("export.xml",), harvested_at="2026-01-02T03:04:05+00:00")
            kept.replace(Graph(info, graph.scan_nodes(Node), graph.scan_edges(Edge), graph.scan_flows()))
        STORES.mkdir(exist_ok=True)
        stored(FORMAT_VERSION).write_bytes(gzip.compress((folder / "kept.db").read_bytes(), mtime=0))


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old_store(request, tmp_path):
    with gzip.open(stored(request.param)) as packed, (tmp_path / "odigraph.db").open("wb") as store:
        shutil.copyfileobj(packed, store)
    return tmp_path / "odigraph.db"


def test_all_of_it_is_read(old_store):
    with open_store(old_store).snapshot() as snapshot:
        nodes = {node.id: node for node in snapshot.scan_nodes(Node)}
        edges = {(nodes[e.source].name, e.relation, nodes[e.target].name) for e in snapshot.scan_edges(Edge)}
        flows = {(nodes[f.source].name, nodes[f.target].name, f.subtype) for f in snapshot.scan_flows()}
        assert (snapshot.info.context, snapshot.info.jobs) == ("GLOBAL", 4)
    assert flows == {
        ("SHOP.ORDERS.ID", "STG.ORDERS.ID", "IDENTITY"),
        ("SHOP.ORDERS.PRICE", "STG.ORDERS.PRICE", "IDENTITY"),
        ("STG.ORDERS.PRICE", "DW.SALES.AMOUNT", "TRANSFORMATION"),
        ("STG.ORDERS.ID", "DW.SALES", "FILTER"),
    }
    assert {("Night", "runs", "Load"), ("Load", "writes", "DW.SALES"), ("CLEAR", "writes", "DW.SALES")} <= edges
    assert [node.reason for node in nodes.values() if node.kind == "gap"] == ["os_command"]


def test_it_answers_questions(old_store, run):
    with odigraph.open(old_store) as graph:
        effects = {item.name: item.effect for item in graph.impact(["SHOP.ORDERS"]).affected}
    assert [effects[name] for name in ("Stage", "Night", "DW.SALES")] == ["fails", "fails", "stale"]
    for command in (
        "lineage DW.SALES.AMOUNT",
        "show Load --code",
        "search sale",
        "gaps",
        "assess",
        "copy odigraph.db b",
    ):
        assert run(*command.split()).status == 0, command


if __name__ == "__main__":
    write_store()
