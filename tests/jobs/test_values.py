"""The values that callers give to variables, and the names that they resolve."""

import pytest

from odigraph_loaders.sources.jobs.calls import bindings
from odigraph_service.demo.estate import schedule
from tests.jobs.views import gaps


@pytest.fixture
def source(estate):
    return estate.variable("SOURCE", "A")


@pytest.fixture
def copy(estate, source):
    return estate.procedure("Copy", "insert into s.x (k) select k from s.#DW.SOURCE", on="S")


def sources(graph, job):
    return {source.split(".")[1] for source, _ in graph.direct(job)}


def test_values_that_are_set_together_stay_together(estate, harvested, source):
    target = estate.variable("TARGET")
    procedure = estate.procedure("P", "insert into s.#DW.TARGET (k) select k from s.#DW.SOURCE", on="S")
    package = estate.package("Pack")
    for one, other in ("BY", "CZ"):
        package.assign(source, one)
        package.assign(target, other)
        package.step(procedure)
    estate.scenario(package)
    graph = harvested(estate)
    assert graph.direct("P") == graph.direct("PACK") == {("S.B.K", "S.Y.K"), ("S.C.K", "S.Z.K")}
    assert gaps(graph) == []


def test_a_path_that_sets_nothing_leaves_the_default(estate, harvested, source, copy):
    package = estate.package("Pack")
    test = package.evaluate(estate.variable("MODE"), "=", "1")
    package.assign(source, "B")
    test.ko(package.step(copy))
    package.assign(source, "C")
    assert sources(harvested(estate), "Copy") == {"A", "B"}


def test_a_value_is_copied_as_it_is_at_that_step(estate, harvested, source, copy):
    other = estate.variable("OTHER")
    package = estate.package("Pack")
    package.assign(other, "B")
    package.assign(source, "#OTHER")
    package.assign(other, "C")
    package.step(copy)
    assert sources(harvested(estate), "Copy") == {"B", "A"}


def test_a_counter_is_only_known_at_run_time(estate, harvested):
    counter = estate.variable("N", 0)
    package = estate.package("Loop")
    package.assign(counter, "1")
    body = package.step(estate.procedure("P", "insert into s.x (k) select k from s.part_#DW.N", on="S"))
    package.assign(counter, "").set(VarOp="+", VarIncr=1)
    package.evaluate(counter, "<", "5").ok(body)
    graph = harvested(estate)
    assert ("S.PART_1.K", "S.X.K") in graph.direct("P")
    assert [reason for reason, _ in gaps(graph, "P")] == ["unresolved_variable"]


def test_a_load_plan_value_reaches_the_scenario_and_its_design(estate, harvested, source, copy):
    scenario = estate.scenario(estate.package("Pack", copy))
    plan = estate.load_plan("LP")
    plan.root.assign(source, "B").run(scenario)
    plan.root.run(scenario).assign(source, "C")
    plan.root.run(scenario).assign(source, "Z").disable()
    graph = harvested(estate)
    assert sources(graph, "PACK") == {"B", "C"}
    assert sources(graph, "Copy") == {"A", "B", "C"}


def test_a_load_plan_refresh_is_a_source_of_flows(estate, harvested):
    batch = estate.variable("BATCH", query="select max(k) from s.b", on="S")
    scenario = estate.scenario("RUN").task("insert into s.x (k) values (#DW.BATCH)", "S")
    estate.load_plan("LP").root.run(scenario).assign(batch)
    assert harvested(estate, without={"designs"}).direct("RUN") == {("S.B.K", "S.X.K")}


def test_a_schedule_gives_values(estate, harvested, copy):
    scenario = estate.scenario(copy)
    for value, row in (("B", schedule(scenario)), ("C", schedule(scenario, agent="OLD", active=False))):
        row.add("VarPlanAgent", IPlanAgent=row, VarName="DW.SOURCE", VarValue=value)
    assert sources(harvested(estate), "COPY") == {"B"}


def test_values_pass_through_started_scenarios(estate, harvested, copy):
    outer = estate.variable("OUTER")
    middle = estate.scenario("MIDDLE").task(
        estate.scenario(copy).start("-DW.SOURCE=#DW.OUTER"), technology="SUNOPSIS_API"
    )
    estate.load_plan("LP").root.run(middle).assign(outer, "C")
    assert sources(harvested(estate), "COPY") == {"C"}


@pytest.mark.parametrize(("history", "expected"), [("L", {"B"}), ("S", {"A"})])
def test_a_started_session_sees_only_values_that_are_kept(estate, harvested, source, copy, history, expected):
    source.set(IndStore=history)
    package = estate.package("Pack")
    package.assign(source, "B")
    package.step(estate.scenario(copy).start())
    assert sources(harvested(estate), "COPY") == expected


def test_scenarios_that_start_each_other(estate, harvested, source):
    one, other = estate.scenario("ONE"), estate.scenario("OTHER")
    one.task(other.start("-DW.SOURCE=B"), technology="SUNOPSIS_API")
    other.task("insert into s.x (k) select k from s.#DW.SOURCE", "S").task(one.start(), technology="SUNOPSIS_API")
    assert sources(harvested(estate), "OTHER") == {"B"}


def test_a_crontab_gives_values(estate, harvested, tmp_path, copy):
    estate.scenario(copy)
    (tmp_path / "crontab").write_text('0 2 * * * startscen.sh COPY 001 GLOBAL "DW.SOURCE=C"\n', encoding="utf-8")
    assert sources(harvested(estate, tmp_path / "crontab"), "COPY") == {"C"}


def test_paths_past_the_limit_lose_no_value(estate, harvested, source, copy):
    package = estate.package("Pack")
    skipping = None
    switches = [(estate.variable(f"V{number}"), "1") for number in range(4 * bindings.MAX_PATHS.bit_length())]
    for variable, value in [*switches, (source, "B")]:
        test = package.evaluate(variable, "=", "0")
        if skipping:
            skipping.ko(test)
        package.assign(variable, value)
        skipping = test
    skipping.ko(package.step(copy))
    assert sources(harvested(estate), "Copy") == {"A", "B"}


@pytest.mark.parametrize("way", ["query", "default", "option"])
def test_callers_differ_in_a_variable_that_is_used_indirectly(estate, harvested, source, way):
    estate.variable("QUERY", query="select max(k) from s.#DW.SOURCE", on="S")
    estate.variable("DEFAULT", "#DW.SOURCE")
    code = {
        "query": "values (#DW.QUERY)",
        "default": "select k from s.#DW.DEFAULT",
        "option": 'select k from s.<%=odiRef.getOption("FROM")%>',
    }
    procedure = estate.procedure("P", f"insert into s.x (k) {code[way]}", on="S", options={"FROM": "#DW.SOURCE"})
    for value in "BC":
        package = estate.package(value)
        package.assign(source, value)
        package.step(procedure)
    assert sources(harvested(estate), "P") - {"A"} == {"B", "C"}


@pytest.mark.parametrize("name", ["s.#DW.SOURCE", '<%=odiRef.getObjectName("L", "#DW.SOURCE", "S", "D")%>'])
def test_only_what_rests_on_a_default_is_inferred(estate, harvested, source, name):
    code = f"""begin
        insert into s.x (k, v) select one.k, two.v from s.b one, {name} two;
        insert into {name} (k) select k from s.c;
        insert into s.y (k) select k from s.c;
    end;"""
    estate.procedure("P", code, on="S")
    graph = harvested(estate)
    assert {(graph.name(flow.source), graph.name(flow.target), flow.confidence) for flow in graph.flows} == {
        ("S.B.K", "S.X.K", "exact"),
        ("S.A.V", "S.X.V", "inferred"),
        ("S.C.K", "S.A.K", "inferred"),
        ("S.C.K", "S.Y.K", "exact"),
    }
    uses = (edge for edge in graph.edges if edge.relation in ("reads", "writes"))
    assert {graph.name(edge.target) for edge in uses if edge.confidence == "inferred"} == {"S.A"}
