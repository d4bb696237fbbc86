"""One scenario that loads whatever its callers name. One call's source never meets another's target."""

import pytest

from odigraph_loaders.sources.jobs.calls import bindings, callers
from tests.jobs.views import gaps

COPY = "insert into s.#DW.TGT (k) select k from s.#DW.SRC where v = '#DW.LAND' and k > #DW.LEAST"


@pytest.fixture
def copy(estate):
    for name in ("SRC", "TGT", "LAND", "LEAST"):
        estate.variable(name)
    return estate.scenario("COPY").task(COPY, "S")


def pairs(count):
    return {(f"S.S{number}.K", f"S.T{number}.K") for number in range(count)}


def calls(scenario, count, land=0):
    return (scenario.start(f"-DW.SRC=S{n} -DW.TGT=T{n} -DW.LAND=L{land} -DW.LEAST={land}") for n in range(count))


def test_calls_are_told_apart_only_by_the_values_that_reach_names(estate, harvested, copy):
    for land in range(35):
        estate.package(f"Land {land}", *calls(copy, 30, land))
    graph = harvested(estate)
    assert (graph.direct(), gaps(graph)) == (pairs(30), [])
    assert [len(steps) for steps in graph.node("COPY").variants] == [35] * 30


def test_a_value_that_is_code_tells_calls_apart(estate, harvested, copy):
    starts = (
        copy.start(f"-DW.SRC=A -DW.TGT=X -DW.LAND=L -DW.LEAST={least}") for least in ("1", "(select(max(k))from(s.b))")
    )
    estate.package("Both", *starts)
    assert ("COPY", "S.B") in harvested(estate).related("reads")


def test_a_value_that_reaches_a_name_through_a_refresh_query_tells_calls_apart(estate, harvested):
    estate.variable("SRC")
    estate.variable("TOP", query="select max(k) from s.#DW.SRC", on="S")
    load = estate.scenario("LOAD").task("insert into s.x (k) values (#DW.TOP)", "S")
    estate.package("Both", load.start("-DW.SRC=A"), load.start("-DW.SRC=B"))
    assert harvested(estate).direct("LOAD") == {("S.A.K", "S.X.K"), ("S.B.K", "S.X.K")}


def test_the_columns_of_one_row_stay_together(estate, harvested, copy):
    rows = " union all ".join(f"select 'S{number}' f, 'T{number}' t from dual" for number in range(3))
    start = copy.start("-DW.SRC=#F -DW.TGT=#T -DW.LAND=L -DW.LEAST=0")
    estate.procedure("Drive").task(start, technology="SUNOPSIS_API", source=rows, source_on="S")
    assert harvested(estate).direct() == pairs(3)


def test_past_the_limit_calls_are_a_gap_and_invent_no_flow(estate, harvested, copy, monkeypatch):
    for module in (bindings, callers):
        monkeypatch.setattr(module, "MAX_USES", 3)
    relay = estate.scenario("RELAY").task(copy.start("-DW.SRC=#DW.SRC -DW.TGT=#DW.TGT"), technology="SUNOPSIS_API")
    estate.package("All", *calls(relay, 8))
    graph = harvested(estate)
    assert pairs(3) <= graph.direct() < pairs(8)
    assert {reason for reason, _ in gaps(graph)} == {"unresolved_variable"}
