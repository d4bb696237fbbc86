import pytest

from odigraph_service.demo.estate import Estate
from tests.jobs.views import accesses, gaps, runs, steps


def test_paths_start_at_the_lowest_numbered_step(estate, harvested):
    package = estate.package("Pack")
    orphan, first, second, alarm = (
        package.step(estate.procedure(name), linked=False) for name in ("Orphan", "First", "Second", "Alarm")
    )
    orphan.set(Nno=9).ok(first)
    first.ok(second).ko(alarm)
    graph = harvested(estate)
    assert steps(graph, "Pack", "order", "on_ok", "on_ko", "unreachable") == {
        "First": (0, "Second", "Alarm", None),
        "Second": (1, None, None, None),
        "Alarm": (2, None, None, None),
        "Orphan": (3, "First", None, True),
    }
    assert runs(graph, "Pack", "path", "enabled") == {
        ("procedure:DW|Loads|First", "ok", True),
        ("procedure:DW|Loads|Second", "ok", True),
        ("procedure:DW|Loads|Alarm", "ko", True),
        ("procedure:DW|Loads|Orphan", None, None),
    }


def test_variable_steps(estate, harvested):
    package = estate.package("Pack")
    package.declare(estate.variable("DECLARED"))
    package.assign(estate.variable("SET"), "5")
    package.step(estate.variable("FRESH", query="select max(k) from s.a", on="S"))
    package.evaluate(estate.variable("TESTED"), ">", "0").ko(package.step(estate.procedure("Otherwise"), linked=False))
    graph = harvested(estate)
    assert steps(graph, "Pack", "type", "action", "evaluates", "value") == {
        "DECLARED": ("variable", "declare", None, None),
        "SET": ("variable", "set", None, "5"),
        "FRESH": ("variable", "refresh", None, None),
        "TESTED": ("variable", "evaluate", True, "0"),
        "Otherwise": ("call", None, None, None),
    }
    assert runs(graph, "Pack", "path") == {("variable:DW|FRESH", "ok"), ("procedure:DW|Loads|Otherwise", "ok")}
    assert graph.related("uses") == {("Pack", name) for name in ("DECLARED", "SET", "FRESH", "TESTED")}


def test_tool_and_operating_system_steps(estate, harvested):
    estate.scenario("CHILD", "9")
    estate.scenario("CHILD", "10")
    estate.load_plan("LP")
    package = estate.package(
        "Pack",
        "OdiStartScen -SCEN_NAME=child -SCEN_VERSION=-1",
        "OdiStartScen -SCEN_NAME=CHILD -SCEN_VERSION=9 -SYNC_MODE=2",
        "OdiStartLoadPlan -LOAD_PLAN_NAME=LP -SYNC=yes",
        "OdiStartScen -SCEN_NAME=CHILD -SCEN_VERSION=11",
    )
    package.os_command("/opt/unknown.sh")
    graph = harvested(estate)
    assert runs(graph, "Pack", "asynchronous") == {
        ("scenario:CHILD|10", None),
        ("scenario:CHILD|9", True),
        ("load_plan:LP", None),
    }
    assert gaps(graph)[0] == ("missing_object", "The scenario CHILD version 11 was not harvested")
    assert [reason for reason, _ in gaps(graph)] == ["missing_object", "os_command"]


@pytest.mark.parametrize(("version", "name"), [(12, "Gone"), (10, "of step Load")])
def test_a_dangling_reference_is_a_gap(harvested, version, name):
    estate = Estate(version)
    procedure = estate.procedure("Gone")
    estate.package("Pack").step(procedure, "Load")
    estate.ledger.objects.remove(procedure)
    assert gaps(harvested(estate), "Pack") == [("missing_object", f"The procedure {name} was not harvested")]


def test_steps_on_models_and_datastores(harvested):
    estate = Estate()
    checked, journalized = estate.table("S.CHECKED", "K"), estate.table("S.WATCHED", "K").set(IndJrn=1)
    for name, fields in {
        "Check": {"StepType": "CD", "ITable": checked, "DeleteErrors": 1},
        "Journalize": {"StepType": "JM", "IMod": journalized.model},
        "Reverse": {"StepType": "RM", "IMod": journalized.model},
        "Lost": {"StepType": "CM", "ModCod": "GONE"},
    }.items():
        estate.package(name).add("Step", StepName=name, Nno=0, **fields)
    graph = harvested(estate)
    assert accesses(graph, "Check") == {("select", "S.CHECKED"), ("delete", "S.CHECKED"), ("insert", "S.E$_CHECKED")}
    assert graph.node("S.E$_CHECKED").error_table
    assert accesses(graph, "Journalize") == {("select", "S.WATCHED")}
    assert accesses(graph, "Reverse") == set()
    assert gaps(graph) == [("missing_object", "The model GONE was not harvested")]
