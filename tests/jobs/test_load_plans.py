import pytest

from odigraph_service.demo.estate import schedule
from tests.jobs.views import accesses, gaps, runs, steps


def test_the_tree_of_steps(estate, harvested):
    for name in ("LEFT", "RIGHT", "FULL", "DELTA", "OFF", "MAIL", "UNUSED"):
        estate.scenario(name)
    plan = estate.load_plan("LP")
    plan.root.parallel("LEFT", "RIGHT").set(MaxParError=1).on_error(plan.exception("Oops", "MAIL"), ignore=True)
    case = plan.root.case(estate.variable("MODE"))
    case.otherwise("DELTA")
    case.when("=", "F", "FULL")
    plan.root.serial("OFF").disable()
    plan.exception("Spare", "UNUSED")
    graph = harvested(estate)
    found = steps(graph, "LP", "type", "parent", "order")
    assert [found[name] for name in ("Parallel", "RIGHT", "Case MODE", "When = F", "Else", "Oops")] == [
        ("parallel", "root_step", 0),
        ("call", "Parallel", 1),
        ("case", "root_step", 1),
        ("when", "Case MODE", 0),
        ("else", "Case MODE", 1),
        ("exception", None, 1),
    ]
    assert steps(graph, "LP", "on_error", "ignores_errors", "max_errors")["Parallel"] == ("Oops", True, 1)
    assert {name: flags for name, flags in steps(graph, "LP", "disabled", "unreachable").items() if any(flags)} == {
        "Serial": (True, None),
        "Spare": (None, True),
    }
    assert runs(graph, "LP", "path", "enabled") == {
        *((f"scenario:{name}|001", "ok", True) for name in ("LEFT", "RIGHT", "FULL", "DELTA")),
        ("scenario:MAIL|001", "ko", True),
        ("scenario:OFF|001", None, None),
        ("scenario:UNUSED|001", None, None),
    }
    assert graph.related("uses") == {("LP", "MODE")}


def test_versions(estate, harvested):
    old, _, _ = (estate.scenario("RUN", version) for version in ("001", "002", "003"))
    estate.load_plan("LP", old, "RUN", "GONE")
    graph = harvested(estate)
    assert runs(graph, "LP") == {("scenario:RUN|001",), ("scenario:RUN|003",)}
    assert gaps(graph, "LP") == [("missing_object", "The scenario GONE was not harvested")]


def test_a_refresh_comes_before_its_step(estate, harvested):
    day, batch = (estate.variable(name, query=f"select max(k) from s.{name}", on="S") for name in "AB")
    plan = estate.load_plan("LP")
    plan.root.assign(day).parallel(estate.scenario("RUN")).assign(batch).on_error(plan.exception("Oops"))
    graph = harvested(estate)
    found = [node for node in graph.nodes.values() if node.id.startswith("step:load_plan")]
    assert [(node.name, node.type, node.order, bool(node.on_error)) for node in found] == [
        ("root_step", "serial", 0, False),
        ("Refresh DW.A", "task", 0, False),
        ("Parallel", "serial", 1, True),
        ("Refresh DW.B", "task", 0, False),
        ("Parallel", "parallel", 1, False),
        ("RUN", "call", 0, False),
        ("Oops", "exception", 1, False),
    ]
    assert accesses(graph, "LP") == {("select", "S.A"), ("select", "S.B")}


@pytest.mark.parametrize(
    ("fields", "when", "runs_per_day"),
    [
        ({}, "daily at 02:30", 1),
        ({"SType": "H"}, "hourly at minute 30", 24),
        ({"SType": "W", "SWeekDay": "1,7"}, "on Sun, Sat at 02:30", 0.2857),
        ({"SType": "M", "SMonthDay": 15}, "monthly on day 15 at 02:30", 0.0329),
        ({"SType": "S", "SYear": 2024, "SMonth": 3, "SDay": 1}, "once, on 2024-03-01 at 02:30", None),
        ({"RTime": 4, "RDurInterval": 1, "RIntervalUnit": "H"}, "daily at 02:30, then every 1 hour, 4 times in all", 4),
        ({"SType": "O", "RDurInterval": 15, "RIntervalUnit": "M"}, "when the agent starts, then every 15 minutes", 96),
        (
            {"SType": "H", "RDurInterval": 15, "RIntervalUnit": "M", "RDurCycle": 20, "RCycleUnit": "M"},
            "hourly at minute 30, then every 15 minutes for 20 minutes, 2 times in all",
            48,
        ),
        (
            {"RTime": 60, "RDurInterval": 1, "RIntervalUnit": "S", "RDurCycle": 2, "RCycleUnit": "S"},
            "daily at 02:30, then every 1 second for 2 seconds, 2 times in all",
            2,
        ),
        ({"StatPlan": "I", "SEndDate": "2030-06-30 00:00:00.0"}, "daily at 02:30, until 2030-06-30", 1),
    ],
)
def test_schedules(estate, harvested, fields, when, runs_per_day):
    schedule(estate.load_plan("LP"), "02:30").set(**fields)
    attributes = harvested(estate).node("LP", "schedule").attributes
    assert (attributes["when"], attributes.get("runs_per_day"), attributes["active"]) == (when, runs_per_day, True)


def test_schedules_join_agents_to_jobs(estate, harvested):
    estate.default_context.agent("AGENT")
    old, _ = estate.scenario("RUN", "001"), estate.scenario("RUN", "002")
    schedule(old, active=False)
    schedule(old, agent="ELSEWHERE").set(ScenVersion="-1")
    graph = harvested(estate)
    assert {(edge.source, edge.target) for edge in graph.edges if edge.relation == "schedules"} == {
        ("agent:AGENT", "schedule:RUN|001|GLOBAL|AGENT"),
        ("schedule:RUN|001|GLOBAL|AGENT", "scenario:RUN|001"),
        ("agent:ELSEWHERE", "schedule:RUN|-1|GLOBAL|ELSEWHERE"),
        ("schedule:RUN|-1|GLOBAL|ELSEWHERE", "scenario:RUN|002"),
    }
    assert [graph.nodes[f"scenario:RUN|00{n}"].status for n in "12"] == ["superseded", "called"]
