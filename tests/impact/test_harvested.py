"""Impact on a harvested export: the loaders and the simulation must agree on what steps mean."""

import pytest

import odigraph
from odigraph_service.demo.estate import Estate
from tests.graphs import effects


@pytest.fixture
def estate():
    estate = Estate()
    for name in ("STG.ORDERS", "STG.RATES", "DW.SALES", "DW.RATES"):
        estate.table(name, "ID, AMOUNT")
    return estate


def jobs(estate):
    load = estate.procedure("LOAD", "truncate table DW.SALES", on="DW")
    load.task("insert into DW.SALES select * from STG.ORDERS", "DW")
    return load, estate.procedure("LATER", "insert into DW.RATES select * from STG.RATES", on="DW")


def test_a_load_plan_of_scenarios(estate, harvested):
    estate.load_plan("NIGHT", *(estate.scenario(job, "001") for job in jobs(estate)))
    assert effects(odigraph.open(harvested(estate).location).impact("STG.ORDERS")) == {
        **{"LOAD": "fails", "LOAD@001": "fails", "NIGHT": "fails", "LATER@001": "blocked"},
        **{"DW.SALES": "emptied", "DW.RATES": "stale"},
    }


@pytest.mark.parametrize(
    ("handler", "effect"),
    [("commit", "silent"), ("begin raise_application_error(-20001, 'Load failed'); end;", "fails")],
)
def test_a_package_and_its_scenario_end_alike(estate, harvested, handler, effect):
    package = estate.package("PACK", *jobs(estate))
    package.steps[0].ko(package.step(estate.procedure("HANDLE", handler, on="DW"), linked=False))
    estate.scenario(package, "001")
    assert effects(odigraph.open(harvested(estate).location).impact("STG.ORDERS")) == {
        **{"LOAD": "fails", "PACK": effect, "PACK@001": effect, "LATER": "blocked"},
        **{"DW.SALES": "emptied", "DW.RATES": "stale"},
    }


def impact_of(harvested, estate, name):
    answer = odigraph.open(harvested(estate).location).impact(name, columns=False)
    return effects(answer)


def test_a_generic_load_fails_only_the_callers_that_give_it_the_table(estate, harvested):
    estate.table("DW.ORDERS", "ID, AMOUNT")
    estate.variable("NAME")
    copy = ["truncate table DW.#NAME", "insert into DW.#NAME select * from STG.#NAME"]
    estate.scenario(estate.procedure("COPY", *copy, on="DW"))
    code = estate.project().name
    for name in ("ORDERS", "RATES"):
        estate.package(f"RUN_{name}", f"OdiStartScen -SCEN_NAME=COPY -SCEN_VERSION=001 -{code}.NAME={name}")
    assert impact_of(harvested, estate, "STG.ORDERS") == {
        **{"COPY": "fails", "COPY@001": "fails", "RUN_ORDERS": "fails"},
        "DW.ORDERS": "emptied",
    }


def test_a_blocked_call_loses_only_its_own_loads(estate, harvested):
    fill = estate.procedure(
        "FILL", 'insert into DW.<%=odiRef.getOption("T")%> values (1, 2)', on="DW", options={"T": ""}
    )
    failing = estate.package("FAILING", estate.procedure("CHECK", "select * from STG.ORDERS", on="DW"))
    failing.step(fill, options={"T": "SALES"})
    estate.package("SOUND").step(fill, options={"T": "RATES"})
    assert impact_of(harvested, estate, "STG.ORDERS") == {
        **{"CHECK": "fails", "FAILING": "fails", "FILL": "blocked"},
        "DW.SALES": "stale",
    }


@pytest.mark.parametrize(
    ("optional", "always", "expected"),
    [
        ("create table STG.ORDERS (ID number)", "delete from STG.ORDERS", {"ON": None, "OFF": "fails"}),
        ("delete from STG.ORDERS", "commit", {"ON": "fails", "OFF": None}),
    ],
)
def test_options_switch_a_task_for_each_caller(estate, harvested, optional, always, expected):
    procedure = estate.procedure("P", options={"FIRST": True})
    procedure.task(optional, "DW", when="FIRST")
    procedure.task(always, "DW")
    for name in expected:
        estate.package(name).step(procedure, options={"FIRST": name == "ON"})
    found = impact_of(harvested, estate, "STG.ORDERS")
    assert {name: found.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("limit", "effect"),
    [
        ("-MAX_CHILD_ERROR=1", "fails"),
        ("-MAX_CHILD_ERROR=#LIMIT", "fails"),
        ("-MAX_CHILD_ERROR=2", "silent"),
        ("-MAX_CHILD_ERROR=ALL", "silent"),
        ("-MAX_CHILD_ERROR=0", "silent"),
        ("", "silent"),
    ],
)
def test_a_wait_fails_with_enough_of_its_children(estate, harvested, limit, effect):
    for job in jobs(estate):
        estate.scenario(job)
    starts = (f"OdiStartScen -SCEN_NAME={name} -SCEN_VERSION=001 -SYNC_MODE=2" for name in ("LOAD", "LATER"))
    estate.package("FORK", *starts, f"OdiWaitForChildSession {limit}", estate.procedure("AFTER", "commit", on="DW"))
    found = impact_of(harvested, estate, "STG.ORDERS")
    assert (found["FORK"], found.get("AFTER")) == (effect, "blocked" if effect == "fails" else None)
    assert "LATER@001" not in found


@pytest.mark.parametrize(("name", "user"), [("#{project}.DAY", "LOCAL"), ("global.day", "SHARED")])
def test_a_variable_is_found_as_code_names_it(estate, harvested, name, user):
    project = estate.project().name
    estate.variable("DAY")
    estate.variable("DAY", is_global=True)
    for job, scope in (("LOCAL", project), ("SHARED", "GLOBAL")):
        estate.procedure(job, f"select #{scope}.DAY from dual", on="DW")
    assert impact_of(harvested, estate, name.format(project=project)) == {user: "fails"}
