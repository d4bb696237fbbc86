"""What odigraph.toml adds to a graph, and takes from it."""

import pytest

from odigraph.config import Config, Consumer, DeclaredFlow, SuppressedFlows
from odigraph.errors import InputError
from odigraph.model import Relation
from odigraph_service.demo.estate import Estate


@pytest.fixture
def estate():
    estate = Estate()
    estate.table("STG.ORDERS", "ID, AMOUNT")
    estate.table("DW.SALES", "ID, TOTAL")
    estate.procedure("Load", "insert into DW.SALES select ID, AMOUNT from STG.ORDERS", on="DW")
    estate.procedure("Shell", "commit", on="DW")
    return estate


def test_a_declared_flow_makes_its_job_read_and_write(harvested, estate):
    graph = harvested(estate, config=Config(declared_flows=(DeclaredFlow("orders.id", "dw.audit.ref", "shell"),)))
    assert graph.direct("Shell") == {("STG.ORDERS.ID", "DW.AUDIT.REF")}
    assert {flow.confidence for flow in graph.flows if graph.name(flow.job) == "Shell"} == {"declared"}
    assert ("Shell", "STG.ORDERS") in graph.related(Relation.READS)
    assert ("Shell", "DW.AUDIT") in graph.related(Relation.WRITES)
    assert graph.node("DW.AUDIT").database == graph.node("DW.SALES").database


def test_a_declared_flow_needs_no_job(harvested, estate):
    graph = harvested(estate, config=Config(declared_flows=(DeclaredFlow("DW.SALES", "/out/sales.csv"),)))
    assert ("DW.SALES", "/out.sales.csv") in graph.related(Relation.FEEDS)


def test_a_suppressed_flow_goes_and_the_others_stay(harvested, estate):
    graph = harvested(estate, config=Config(suppressed_flows=(SuppressedFlows(source="orders.am*", job="Load"),)))
    assert graph.direct() == {("STG.ORDERS.ID", "DW.SALES.ID")}
    assert not harvested(estate, config=Config(suppressed_flows=(SuppressedFlows(target="DW.SALES"),))).related("feeds")


def test_consumers_and_owners(harvested, estate):
    consumer = Consumer("Report", ("dw.*", "STG.ORDERS.AMOUNT", "STG.ORDERS.TYPO"), owner="Finance")
    graph = harvested(estate, config=Config(consumers=(consumer,), owners={"DW.*": "Warehouse", "*": "Others"}))
    assert {name for reader, name in graph.related("reads") if reader == "Report"} == {"DW.SALES", "STG.ORDERS.AMOUNT"}
    assert [gap["detail"] for gap in graph.gaps()] == ["STG.ORDERS.TYPO, which Report reads, is not in the graph"]
    assert [graph.node(name).owner for name in ("DW.SALES", "Load")] == ["Warehouse", "Others"]


def test_an_ambiguous_name_is_refused(harvested, estate):
    estate.schema("ELSEWHERE", "DW", server="OTHER").table("SALES", "ID")
    with pytest.raises(InputError, match="SERVER:SCHEMA"):
        harvested(estate, config=Config(consumers=(Consumer("Report", ("DW.SALES",)),)))
    graph = harvested(estate, config=Config(consumers=(Consumer("Report", ("other:DW.SALES",)),)))
    [read] = [edge for edge in graph.edges if graph.name(edge.source) == "Report"]
    assert graph.nodes[read.target].servers == ("OTHER",)
