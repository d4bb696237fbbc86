import pytest

from odigraph_loaders.sources.jobs.steps.raising import always_raises
from odigraph_loaders.tracing.task import Command
from tests.jobs.views import accesses, gaps, steps

COPY = 'insert into s.<%=odiRef.getOption("TO")%> (k) select k from s.<%=odiRef.getOption("FROM")%>'


def test_tasks_are_in_run_order_and_each_is_counted_once(estate, harvested):
    procedure = estate.procedure("P", options={"TO": "X", "FROM": "A"})
    procedure.task("commit", "S", name="Last", ignore_errors=True).task(COPY, "S", name="First")
    procedure.task("secret", "S", name="Hidden", encrypted=True)
    next(row for row in procedure.children if row.fields.get("SqlName") == "Last").set(OrdTrt=100)
    package = estate.package("Twice", procedure)
    package.step(procedure, options={"TO": "Y"})
    graph = harvested(estate)
    assert steps(graph, "P", "order", "ignores_errors") == {"First": (0, None), "Hidden": (1, None), "Last": (2, True)}
    assert graph.result.info.coverage == {"traced": 1, "irrelevant": 1, "gap": 1}


def test_a_source_command_has_its_own_lines(estate, harvested):
    estate.procedure("P").task("insert into s.x (k) values (:K)", "S", source="select k\nfrom s.a", source_on="S")
    graph = harvested(estate)
    [read] = [edge.attributes for edge in graph.edges if edge.relation == "reads"]
    assert (read["on_source"], read["line"], read["order"]) == (True, 2, 0)
    assert graph.direct("P") == {("S.A.K", "S.X.K")}
    assert steps(graph, "P", "source_code") == {"Task 1": "select k\nfrom s.a"}


def test_a_pinned_task_or_package_step_keeps_its_context(estate, harvested):
    estate.context("PROD").map("S", estate.server("P").schema("S_PROD"))
    truncate = 'truncate table <%=odiRef.getObjectName("X")%>'
    estate.procedure("Task").task(truncate, "S", context="PROD")
    estate.package("Pack").step(estate.procedure("Called", truncate, on="S")).set(ContextCode="PROD")
    graph = harvested(estate)
    assert accesses(graph, "Task") == accesses(graph, "Called") == {("truncate", "S_PROD.X")}
    assert steps(graph, "Task", "pinned_context") == {"Task 1": "PROD"}
    assert steps(graph, "Pack", "pinned_context") == {"Called": "PROD"}


@pytest.mark.parametrize(
    ("uses", "expected"),
    [
        ([], {"AX"}),
        ([{"TO": "Y"}], {"AY", "AX"}),
        ([{}, {"FROM": "B", "TO": "Y"}, {"FROM": "C", "TO": "Z"}], {"AX", "BY", "CZ"}),
    ],
)
def test_each_use_has_the_flows_of_its_own_options(estate, harvested, uses, expected):
    procedure = estate.procedure("P", COPY, on="S", options={"FROM": "A", "TO": "X"})
    for number, options in enumerate(uses):
        estate.package(f"Pack {number}").step(procedure, options=options)
    graph = harvested(estate)
    assert graph.direct("P") == {(f"S.{source}.K", f"S.{target}.K") for source, target in expected}
    assert gaps(graph) == []


def test_options_switch_tasks_off(estate, harvested):
    procedure = estate.procedure("P", options={"NEVER": False, "SOMETIMES": False, "ALONE": True})
    procedure.task("truncate table s.z", "S", name="Alone", when="ALONE")
    procedure.task("truncate table s.x", "S", name="Never", when="NEVER")
    procedure.task("truncate table s.y", "S", name="Sometimes", when="SOMETIMES")
    estate.package("With").step(procedure, options={"ALONE": False, "SOMETIMES": True})
    estate.package("Without").step(procedure, options={"ALONE": False})
    graph = harvested(estate)
    assert steps(graph, "P", "disabled") == {"Alone": None, "Never": True, "Sometimes": None}
    assert accesses(graph, "P") == {("truncate", "S.X"), ("truncate", "S.Y"), ("truncate", "S.Z")}
    calls = (edge for edge in graph.edges if edge.relation == "runs")
    assert {graph.name(edge.source): list(map(graph.name, edge.skips)) for edge in calls} == {
        "With": ["Alone", "Never"],
        "Without": ["Alone", "Never", "Sometimes"],
    }


def test_a_scenario_of_the_procedure_uses_its_defaults(estate, harvested):
    procedure = estate.procedure("P", options={"GO": True}).task("truncate table s.x", "S", when="GO")
    estate.package("Pack").step(procedure, options={"GO": False})
    estate.scenario(procedure, name="RUN")
    assert steps(harvested(estate), "P", "disabled") == {"Task 1": None}


def test_a_task_that_is_off_does_not_fill_a_work_table(estate, harvested):
    procedure = estate.procedure("P", "insert into s.c$_0 (k) select k from s.a", on="S", options={"MORE": False})
    procedure.task("insert into s.c$_0 (k) select k from s.b", "S", when="MORE")
    procedure.task("insert into s.x (k) select k from s.c$_0", "S")
    assert harvested(estate).direct("P") == {("S.A.K", "S.X.K")}


@pytest.mark.parametrize(
    ("technology", "code", "expected"),
    [
        ("JYTHON", "message = 'failed'\nraise Exception(message)\n# done", True),
        ("JYTHON", "if rows == 0:\n    raise Exception('empty')", False),
        ("GROOVY", "throw new Exception('failed')", True),
        ("GROOVY", "if (rows == 0)\nthrow new Exception('empty')", False),
        ("OPERATING_SYSTEM", "echo failed\nexit 1", True),
        ("OPERATING_SYSTEM", "exit 0", False),
        ("ORACLE", "begin raise_application_error(-20001, 'if only'); end;", True),
        ("ORACLE", "begin if 1 = 2 then raise_application_error(-20001, 'x'); end if; end;", False),
        ("ORACLE", "begin null; end; -- raise_application_error", False),
        ("ORACLE", "begin <% if (x) { %> raise_application_error(-20001, 'x'); <% } %> end;", False),
    ],
)
def test_code_that_fails_on_purpose(technology, code, expected):
    assert always_raises(Command(code, technology)) is expected


def test_a_source_without_code_lends_its_connection(estate, harvested):
    estate.table("FAR.A", "K, V")
    procedure = estate.procedure("P")
    procedure.task('insert into s.x (k) select k from <%=odiRef.getInfo("SRC_SCHEMA")%>.a', "S", source_on="FAR")
    estate.scenario(procedure)
    assert harvested(estate).direct() == {("FAR.A.K", "S.X.K")}


def test_evidence_shows_both_sides_of_a_bind(estate, harvested):
    target, source = "insert into s.x values (:K, lower(:V))", "select k + 1 k, trim(v) v from s.a"
    estate.procedure("P").task(target, "S", source=source, source_on="S")
    assert {flow.expression for flow in harvested(estate).flows} == {"k + 1 k", "lower(:V), with :V from trim(v) v"}
