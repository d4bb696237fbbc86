"""What run logs add to the graph."""

from datetime import datetime

import pytest

from odigraph_service.demo.estate import Estate, plan_run, session

DYNAMIC = "insert into DW.#DW.TARGET (ID) select ID from DW.ORDERS"


def day(number):
    return datetime(2025, 3, number)


@pytest.fixture
def estate():
    estate = Estate()
    estate.table("DW.ORDERS", "ID")
    estate.variable("TARGET", query="select max(ID) from DW.ORDERS", on="DW")
    return estate


def load(table):
    return f"insert into DW.{table} (ID) select ID from DW.ORDERS"


def test_jobs_say_how_they_ran_and_an_old_version_that_runs_is_live(harvested, estate):
    old = estate.scenario("LOAD", "001").task(load("SALES"), "DW")
    estate.scenario("LOAD", "002").task(load("SALES"), "DW")
    plan_run(estate.load_plan("NIGHT", old).root.disable().owner, [session(old, day(1), seconds=10, rows=4)])
    session(old, day(2), seconds=5, status="E")
    graph = harvested(estate)
    attributes = graph.nodes["scenario:LOAD|001"].attributes
    assert attributes["status"] == "run"
    assert attributes["runs"] == {
        "count": 2,
        "failures": 1,
        "last": "2025-03-02T00:00:00",
        "last_success": "2025-03-01T00:00:10",
        "seconds": 7.5,
        "rows": 2,
        "without_caller": 1,
    }
    assert graph.nodes["scenario:LOAD|002"].runs is None
    assert graph.node("NIGHT").runs.count == 1
    assert graph.result.info.logs == {"from": "2025-03-01T00:00:00", "to": "2025-03-02T00:00:00"}


def test_without_logs_usage_is_unknown(harvested, estate):
    assert harvested(estate).result.info.logs is None


def test_last_load_is_the_latest_success_in_this_context(harvested, estate):
    first, second = (estate.scenario(name).task(load("SALES"), "DW") for name in "AB")
    second.task("delete from DW.ORDERS", "DW")
    session(first, day(1), seconds=0)
    session(second, day(2), seconds=0)
    session(second, day(3), status="E")
    session(first, day(4), context="TEST")
    graph = harvested(estate)
    assert graph.node("DW.SALES").last_load == "2025-03-02T00:00:00"
    assert graph.node("DW.ORDERS").last_load is None


def test_step_logs_tell_which_tables_a_failed_run_still_loaded(harvested, estate):
    steps = [estate.procedure(name, load(name), on="DW") for name in ("EARLY", "LATE")]
    run = session(estate.scenario(estate.package("Both", *steps)), day(1), status="E")
    for number, status in enumerate("DE"):
        run.add("StepLog", SessNo=run, Nno=number, NbRun=1, StepBeg=day(1), StepStatus=status)
    graph = harvested(estate)
    assert [graph.node(name).last_load for name in ("DW.EARLY", "DW.LATE")] == [
        day(1).isoformat(),
        None,
    ]


def test_without_step_logs_a_failure_path_is_not_taken_to_have_run(harvested, estate):
    package = estate.package("Both", estate.procedure("Main", load("MAIN"), on="DW"))
    package.steps[0].ko(package.step(estate.procedure("Rescue", load("RESCUE"), on="DW"), linked=False))
    session(estate.scenario(package), day(1))
    graph = harvested(estate)
    assert [bool(graph.node(name).last_load) for name in ("DW.MAIN", "DW.RESCUE")] == [True, False]


def test_a_mapping_that_is_run_from_the_studio(harvested, estate):
    mapping = estate.mapping("LOAD_SALES")
    mapping.target(estate.table("DW.SALES", "ID"), mapping.source(estate.table("DW.NEW", "ID"), "N"), {"ID": "N.ID"})
    estate.add("Session", SessName="LOAD_SALES_My_Design_SESS", SessBeg=day(1), SessStatus="D", ContextCode="GLOBAL")
    graph = harvested(estate)
    assert graph.node("LOAD_SALES").runs.count == 1
    assert graph.node("DW.SALES").last_load == day(1).isoformat()


def observed(graph):
    return {graph.name(flow.target) for flow in graph.flows if flow.confidence == "observed"}


def test_logged_statements_close_a_dynamic_gap(harvested, estate):
    job = estate.scenario("LOAD").task(DYNAMIC, "DW")
    assert harvested(estate).gaps("LOAD")
    for number, table in enumerate(("SALES_N", "SALES_S"), 1):
        logged = f"insert into DW.{table} (ID) select nvl(ID, 'canary') from DW.ORDERS"
        session(job, day(number), executed=[logged])
    graph = harvested(estate)
    assert observed(graph) == {"DW.SALES_N.ID", "DW.SALES_S.ID"}
    assert graph.gaps("LOAD") == []
    assert "canary" not in repr((graph.nodes, graph.flows))


@pytest.mark.parametrize(
    "run",
    [
        {"executed": [DYNAMIC]},
        {"executed": [load("SALES")], "context": "TEST"},
        {"executed": [load("SALES")], "status": "E"},
        {"executed": ["update DW.ORDERS set ID = ID + 1"]},
    ],
    ids=["logged as written", "another context", "failed", "the task of an earlier generation"],
)
def test_logs_that_prove_nothing_leave_the_gap(harvested, estate, run):
    session(estate.scenario("LOAD").task(DYNAMIC, "DW"), day(1), **run)
    graph = harvested(estate)
    assert (observed(graph), bool(graph.gaps("LOAD"))) == (set(), True)
