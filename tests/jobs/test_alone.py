"""A procedure can be run alone, with its defaults, whatever its callers give it."""

import pytest

import odigraph
from tests.graphs import effects
from tests.jobs.views import accesses, gaps

FROM_OPTION = 'insert into s.x (k) select k from s.<%=odiRef.getOption("FROM")%>'


def sureness(graph):
    return sorted((graph.name(flow.source), graph.name(flow.target), flow.confidence) for flow in graph.flows)


def called_with(estate, way, default):
    package = estate.package("Pack")
    if way == "option":
        package.step(estate.procedure("P", FROM_OPTION, on="S", options={"FROM": default or ""}), options={"FROM": "B"})
    else:
        package.assign(estate.variable("FROM", default), "B")
        package.step(estate.procedure("P", "insert into s.x (k) select k from s.#DW.FROM", on="S"))
    return estate


@pytest.mark.parametrize("way", ["option", "variable"])
def test_a_default_that_every_caller_overrides_is_inferred(estate, harvested, way):
    graph = harvested(called_with(estate, way, "A"))
    assert sureness(graph) == [("S.A.K", "S.X.K", "inferred"), ("S.B.K", "S.X.K", "exact")]
    assert accesses(graph, "P") == {("select", "S.A"), ("select", "S.B"), ("insert", "S.X")}


@pytest.mark.parametrize("way", ["option", "variable"])
def test_without_a_default_it_adds_nothing_and_no_gap(estate, harvested, way):
    graph = harvested(called_with(estate, way, None))
    assert sureness(graph) == [("S.B.K", "S.X.K", "exact")]
    assert gaps(graph) == []


@pytest.mark.parametrize("way", ["option", "variable"])
@pytest.mark.parametrize(("table", "failing"), [("S.A", {"P"}), ("S.B", {"P", "Pack"})])
def test_the_default_fails_no_caller(estate, harvested, way, table, failing):
    found = effects(odigraph.open(harvested(called_with(estate, way, "A")).location).impact(table))
    assert {name for name, effect in found.items() if effect == "fails"} == failing


def test_a_value_that_names_no_table_adds_nothing(estate, harvested):
    package = estate.package("Pack")
    package.assign(estate.variable("BATCH", query="select max(k) from s.b", on="S"), "1")
    package.step(estate.procedure("P", "insert into s.x (k) values (#DW.BATCH)", on="S"))
    assert harvested(estate).direct("P") == set()
