"""What jobs and mappings ask of the command tracer, beyond a task's trace."""

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command, RenderedText, TaskSettings
from odigraph_service.demo.estate import Estate

SETTINGS = TaskSettings("DW")


def test_the_sql_is_shown_with_names_but_no_password(tracer):
    text = """update <%=odiRef.getObjectName("SALES")%> set id = :run, name = '<%=odiRef.getInfo("DEST_PASS")%>'"""
    traced = tracer.trace(Command(text, "GENERIC_SQL", "DW"), None, SETTINGS, Run())
    assert traced.sql == "update DW.SALES set id = #DW.RUN, name = 'REDACTED'"
    assert traced.dialect == "oracle"
    assert [place.logical_schema for place in traced.places] == ["DW"]


def test_an_encrypted_source_is_one_gap_and_the_target_is_still_written(tracer):
    target = Command("insert into dw.sales (id) values (:ID)", None, "DW")
    traced = tracer.trace(target, Command("", None, "STG", encrypted=True), SETTINGS, Run())
    assert [gap.reason for gap in traced.source.gaps + traced.target.gaps] == [Reason.ENCRYPTED]
    assert [str(access.table) for access in traced.target.accesses] == ["DW.SALES"]


def test_the_evidence_of_a_bound_column_is_the_expression_in_the_source(tracer):
    source = Command("with n as (select * from stg.north) select id, concat(name,\n ',') v from n", None, "STG")
    traced = tracer.trace(Command("update dw.sales set id = :id, name = :v", None, "DW"), source, SETTINGS, Run())
    assert {flow.column: flow.expression for flow in traced.target.flows} == {
        "ID": ":ID",
        "NAME": "concat(name, ',') v",
    }


def test_a_start_passes_the_origins_of_its_values(tracer):
    command = Command("OdiStartScen -SCEN_NAME=A -SYNC_MODE=2 -DW.X=#RUN -DW.Y=a#ID -DW.Z=#REGION", TOOLS)
    [start] = tracer.starts(command, SETTINGS, Command("select id from stg.north", None, "STG"))
    values = {name: (v.text, v.confidence, {origin.column for origin in v.origins}) for name, v in start.values}
    assert not start.synchronous
    assert values == {
        "DW.X": (None, Confidence.EXACT, {"RUN_NO"}),
        "DW.Y": (None, Confidence.EXACT, {"ID"}),
        "DW.Z": ("NORTH", Confidence.INFERRED, set()),
    }


def test_starts_are_found_in_harvested_scripts(tracer):
    assert [start.name for start in tracer.starts(Command("loop.sh B", OPERATING_SYSTEM), SETTINGS)] == ["B"]
    assert tracer.starts(Command("delete from dw.sales"), SETTINGS) == ()


def test_an_expression(tracer, catalog):
    place = catalog.place("DW")
    assert tracer.expression("S.ID + 1", place, SETTINGS) == [RenderedText("S.ID + 1")]
    [rendered] = tracer.expression("TIDY(S.NAME) || '#REGION'", place, SETTINGS)
    assert [value.label for value in rendered.inputs.values()] == ["#DW.REGION"]
    assert rendered.uses == {"function:DW|TIDY", "variable:DW|REGION"}
    [resolved] = tracer.expression("TIDY(S.NAME) || '#REGION'", place, SETTINGS, set(rendered.inputs))
    assert (resolved.text, resolved.confidence) == ("trim(S.NAME) || 'NORTH'", Confidence.INFERRED)


def test_resource_names(tracer, catalog):
    names = tracer.resource_names("#DW.USUAL.csv", catalog.place("INBOX"), SETTINGS)
    assert [(name.text, len(name.gaps)) for name in names] == [("SOUTH.csv", 0), ("#DW.USUAL.csv", 1)]


def test_a_scenario_resolves_its_variables_without_the_designs(harvested):
    estate = Estate()
    for table in ("STG.IN_EAST", "DW.OUT", "DW.RUNS"):
        estate.table(table, "ID, RUN_NO")
    side, run = estate.variable("SIDE", "EAST"), estate.variable("RUN", query="select run_no from dw.runs", on="DW")
    load = estate.procedure("Load", "insert into dw.out select id, #DW.RUN from stg.in_#DW.SIDE", on="DW")
    package = estate.package("Daily", run)
    package.declare(side)
    package.step(load)
    estate.scenario(package)
    graph = harvested(estate, without={"designs"})
    assert graph.direct("DAILY") == {("STG.IN_EAST.ID", "DW.OUT.ID"), ("DW.RUNS.RUN_NO", "DW.OUT.RUN_NO")}
