"""Impact on a harvested export: the loaders and the simulation must agree on what steps mean."""

import pytest

import odigraph
from odigraph_service.estate import Estate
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
