import pytest

from odigraph_service.demo.estate import Estate
from tests.jobs.views import accesses, gaps, steps


@pytest.mark.parametrize("version", [10, 11, 12])
def test_steps_hold_their_tasks_and_need_no_design(harvested, version):
    estate = Estate(version)
    estate.schema("S")
    batch = estate.variable("BATCH", query="select max(k) from s.b", on="S")
    load = estate.procedure("Load").task(
        f"insert into s.x (k, v){' ' * 300}select k, #DW.BATCH from s.a", "S", name="Fill"
    )
    package = estate.package("Pack", batch, load)
    package.steps[1].ko(package.step(estate.procedure("Alarm").task(None, name="Blank"), linked=False))
    estate.scenario(package)
    graph = harvested(estate, without={"designs", "models"})
    found = steps(graph, "PACK", "type", "parent", "on_ko")
    assert [found[name] for name in ("Load", "Fill", "Alarm", "Blank")] == [
        ("serial", None, "Alarm"),
        ("task", "Load", None),
        ("serial", None, None),
        ("task", "Alarm", None),
    ]
    assert graph.direct("PACK") == {("S.A.K", "S.X.K"), ("S.B.K", "S.X.V")}
    assert accesses(graph, "PACK") == {("select", "S.A"), ("select", "S.B"), ("insert", "S.X")}
    assert graph.related("uses") == {("PACK", "BATCH")}
    assert graph.node("PACK").origin_kind == "package"
    assert gaps(graph) == []


def test_containers_and_cleanup(estate, harvested):
    scenario = estate.scenario("RUN")
    scenario.step("Map", "M").set(CleanupOnError=1)
    for number, name, code in [(30, "MAP_CLEANUP", "MC"), (10, "MAP_MAIN", "EB")]:
        kind = "SERIAL" if code == "MC" else "PARALLEL"
        scenario.add(
            "ScenTask", Nno=0, ScenTaskNo=number, TaskType="L", TaskName1=kind, TaskName2=name, MapTaskType=code
        )
        task = scenario.add("ScenTask", Nno=0, ScenTaskNo=number + 1, ParScenTaskNo=number, TaskName1=f"In {name}")
        task.set(DefTxt="truncate table s.x", DefLschemaName="S")
    graph = harvested(estate)
    assert steps(graph, "RUN", "type", "parent", "order", "on_error") == {
        "Map": ("serial", None, 0, "MAP_CLEANUP"),
        "MAP_MAIN": ("parallel", "Map", 0, None),
        "In MAP_MAIN": ("task", "MAP_MAIN", 0, None),
        "MAP_CLEANUP": ("serial", "Map", 1, None),
        "In MAP_CLEANUP": ("task", "MAP_CLEANUP", 0, None),
    }
    assert sum(graph.result.info.coverage.values()) == 2


@pytest.mark.parametrize("versions", [("009", "010"), ("9", "10"), ("1_9", "1_10"), ("2023-12-31", "2024-01-01")])
def test_the_highest_version_is_the_latest(estate, harvested, versions):
    procedure = estate.procedure("P", "commit", on="S")
    for version in reversed(versions):
        estate.scenario(procedure, version, name="RUN")
    graph = harvested(estate)
    found = [graph.nodes[f"scenario:RUN|{version}"].attributes for version in versions]
    assert [(each["version"], each.get("latest"), each["project"]) for each in found] == [
        (versions[0], None, "DW"),
        (versions[1], True, "DW"),
    ]
    assert graph.related("generated_from") == {("RUN", "P")}


def test_only_a_step_that_should_have_tasks_misses_them(estate, harvested):
    scenario = estate.scenario("RUN")
    scenario.step("Declare", "VD")
    scenario.step("Load", "F").set(LschemaName="S", ResName="X")
    graph = harvested(estate)
    assert graph.related("mentions") == {("missing_object", "S.X")}
    assert gaps(graph) == [("missing_object", "Step Load has no tasks in this scenario")]


def test_kms_come_from_the_generation_info(estate, harvested):
    estate.km("LKM Mine 2.0")
    scenario = estate.scenario("RUN")
    scenario.step("Map", "M").set(
        GenInfo="""<map-generation-info>
          <node type="IKM" km="IKM Built In.GLOBAL">
            <option name="TRUNCATE" value="true" default="false"/><option name="HINT" value="x" default="true"/>
          </node>
          <node type="LKM" km="LKM Mine 2.0.DW"/>
        </map-generation-info>"""
    )
    graph = harvested(estate)
    used = {edge.target: edge.options or None for edge in graph.edges if edge.relation == "uses"}
    assert used == {"km:GLOBAL|IKM Built In": {"TRUNCATE": "true"}, "km:DW|LKM Mine 2.0": None}
    assert [graph.node(name).harvested for name in ("IKM Built In", "LKM Mine 2.0")] == [False, True]
