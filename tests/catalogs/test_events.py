import json
from collections import Counter
from pathlib import Path
from uuid import UUID

import pytest
from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry, Resource

from odigraph import ids
from odigraph.model import Kind, node_from
from odigraph.openlineage_names import dataset_name
from odigraph_service.demo.estate import Estate
from odigraph_service.openlineage.presets import PRESETS
from tests.graphs import Sketch, step
from tests.harvesting import Harvested

SHARED = Path(__file__).parents[3] / "shared"
SPEC, JUMP = SHARED / "openlineage-spec", SHARED / "corpus" / "jump"
WAREHOUSE = "oracle://warehouse.example:1521"


@pytest.fixture(scope="module", params=["demo", "jump"])
def graph(request, demo, tmp_path_factory):
    if request.param == "jump" and not JUMP.is_dir():
        pytest.skip("needs ../shared/corpus/jump")
    return demo.graph if request.param == "demo" else Harvested(tmp_path_factory.mktemp("jump"), JUMP)


def completed(events, job):
    [event] = [one for one in of_targets(events) if one["eventType"] == "COMPLETE" and job in one["job"]["name"]]
    return event


def of_targets(events):
    """Without those of the parent jobs."""
    return [event for event in events if "." in event["job"]["name"]]


def flows_that_run(graph):
    scenarios = [node for node in graph.nodes.values() if node.kind is Kind.SCENARIO]
    used = {node.name for node in scenarios if node.status in ("called", "run")}
    idle = {
        node.id for node in scenarios if node.status not in (("called", "run") if node.name in used else ("latest",))
    }
    return [flow for flow in graph.flows if flow.job not in idle and ids.is_column(flow.source)]


def read_back(events):
    """(source, source column, target, target column, subtype), as often as the events hold each."""
    for event in events:
        for output in event.get("outputs", ()):
            facet = output["facets"].get("columnLineage", {"fields": {}})
            groups = {name: field["inputFields"] for name, field in facet["fields"].items()}
            for column, origins in (groups | {None: facet.get("dataset", [])}).items():
                for origin in origins:
                    for kind in origin["transformations"]:
                        source, target = ((one["namespace"], one["name"]) for one in (origin, output))
                        yield source, origin["field"], target, column, kind["subtype"]


def facets_of(event):
    for holder in (event.get("run", {}), event["job"], *event.get("inputs", ()), *event.get("outputs", ())):
        for place in ("facets", "inputFacets", "outputFacets"):
            yield from holder.get(place, {}).items()


@pytest.mark.skipif(not SPEC.is_dir(), reason="needs ../shared/openlineage-spec")
@pytest.mark.parametrize(
    "options", [["--include-sql"], ["--static"], *(["--preset", name] for name in list(PRESETS)[1:])]
)
def test_events_validate_facet_by_facet(export, graph, options):
    schemas = [json.loads(path.read_text("utf-8")) for path in SPEC.rglob("*.json")]
    registry = Registry().with_resources((schema["$id"], Resource.from_contents(schema)) for schema in schemas)
    keys = {schema["$id"]: schema.get("properties", {}) for schema in schemas}
    checks = {}
    for event in export(*options, store=graph.location):
        checks[json.dumps(event)] = event["schemaURL"]
        for key, facet in facets_of(event):
            assert key in keys[facet["_schemaURL"].partition("#")[0]]
            checks[json.dumps(facet)] = facet["_schemaURL"]
    assert len(set(checks.values())) >= 6
    for text, url in checks.items():
        Draft202012Validator({"$ref": url}, registry=registry, format_checker=FormatChecker()).validate(
            json.loads(text)
        )


def test_reading_back_gives_the_flows_of_what_runs(export, graph):
    def end(node):
        column = graph.nodes[node].column if ids.is_column(node) else None
        return tuple(dataset_name(graph.nodes[ids.dataset_of(node)])), column

    flows = flows_that_run(graph)
    assert set(read_back(export(store=graph.location))) == {
        (*end(flow.source), *end(flow.target), flow.subtype) for flow in flows
    }


def test_a_graph_matches_its_own_export(run, graph):
    run("export", "openlineage", "--output", "events.jsonl", "--store", graph.location)
    arguments = ("--lineage", "events.jsonl", "--store", graph.location, "--format", "json")
    summary = json.loads(run("compare", "unity", *arguments).out)["summary"]
    assert (summary["matched"], summary["only_in_unity"]) == (summary["flows"], 0)
    assert summary["flows"] > 90


def test_no_event_is_dated_after_the_harvest(export, demo):
    assert max(event["eventTime"] for event in export()) == demo.graph.result.info.harvested_at


def test_each_job_has_one_target_and_one_repeatable_run(export):
    events = export()
    assert events == export()
    starts, ends = of_targets(events)[::2], of_targets(events)[1::2]
    assert (
        len({UUID(event["run"]["runId"]) for event in starts}) == len({e["job"]["name"] for e in starts}) == len(ends)
    )
    for start, end in zip(starts, ends, strict=True):
        assert (start["eventType"], end["eventType"], start["run"]) == ("START", "COMPLETE", end["run"])
        assert start["eventTime"] < end["eventTime"]
        assert len(end["outputs"]) == 1
        assert end["job"]["name"].startswith(end["run"]["facets"]["parent"]["job"]["name"] + ".")
        assert all(facet["_producer"] == end["producer"] and facet["_schemaURL"] for _, facet in facets_of(end))
        # Marquez drops a column that is in no schema.
        datasets = (*end["inputs"], *end["outputs"])
        listed = {(one["name"], field["name"]) for one in datasets for field in one["facets"]["schema"]["fields"]}
        for (_, source), column, (_, target), into, _ in read_back([end]):
            assert (source, column) in listed
            assert into is None or (target, into) in listed


def test_a_parents_run_starts_before_its_children_and_ends_after_them(export):
    running = []
    for event in export():
        if event["eventType"] == "COMPLETE":
            assert running.pop() == event["run"]["runId"]
        else:
            parent = event["run"]["facets"].get("parent")
            assert running == ([parent["run"]["runId"]] if parent else [])
            running.append(event["run"]["runId"])
    assert not running


def test_a_design_and_its_scenarios_are_one_copy(export):
    events = export()
    writers = Counter(event["outputs"][0]["name"] for event in of_targets(events)[1::2])
    assert [name for name, count in writers.items() if count > 1] == ["warehouse.DW.CUSTOMER_VALUE"]  # Two routines.
    assert completed(events, "Merge FACT_SALES")["job"]["name"] == "SALES/Warehouse/Merge FACT_SALES.DW.FACT_SALES"


def test_the_facets_of_a_procedure(export):
    event = completed(export(), "Merge FACT_SALES")
    orders, sales = (WAREHOUSE, "warehouse.STG.ORDERS"), (WAREHOUSE, "warehouse.DW.FACT_SALES")
    assert {
        (orders, "DISCOUNT", sales, "AMOUNT", "TRANSFORMATION"),
        (orders, "ORDER_DATE", sales, "SALE_DATE", "IDENTITY"),
        (orders, "STATUS", sales, None, "FILTER"),
    } <= set(read_back([event]))
    amount = event["outputs"][0]["facets"]["schema"]["fields"][-1]
    assert (amount["name"], amount["description"]) == ("AMOUNT", "In euros, after the discount.")
    assert event["job"]["facets"]["jobType"]["jobType"] == "PROCEDURE"
    assert event["run"]["facets"]["processing_engine"]["name"] == "odigraph"


@pytest.mark.parametrize("options", [["--static"], *(["--preset", name] for name in PRESETS)])
def test_code_leaves_only_on_request(export, options):
    quiet, full = json.dumps(export(*options)), json.dumps(export(*options, "--include-sql"))
    for code in ("CANCELLED", "merge into", "LOWER(C.EMAIL)", "send_to_bank.sh"):
        assert code in full
        assert code not in quiet


def test_a_gap_is_reported_once_even_where_nothing_is_loaded(export, tmp_path):
    [error] = completed(export(), "Export revenue")["run"]["facets"]["extractionError"]["errors"]
    assert (error["task"], error["errorMessage"].split()[0]) == ("Send to the bank", "os_command")
    sketch = Sketch()
    sketch.gap(sketch.job("procedure:P"), "script")
    event = completed(export(store=sketch.save(tmp_path)), "P.untraced")
    assert (event["outputs"], event["run"]["facets"]["extractionError"]["failedTasks"]) == ([], 1)


def test_namesakes_stay_apart_and_disabled_steps_stay_out(export, tmp_path):
    sketch = Sketch()
    sketch.job("mapping:LOAD", "insert ONE:D.T(X) < S.A(X)", "insert TWO:D.T(X) < S.A(X)")
    sketch.job("procedure:LOAD", "insert ONE:D.T(X) < S.A(X)", step("insert D.OFF(X) < S.A(X)", disabled=True))
    events = export("--static", store=sketch.save(tmp_path))
    assert len({event["job"]["name"] for event in events}) == len(events) == 3
    assert not any("run" in event for event in events)


def test_presets_settle_case_and_indirect_flows(export):
    def filters(*options):
        flows = read_back([completed(export(*options), "Merge FACT_SALES")])
        return {(source[1], column, into) for source, column, _, into, kind in flows if kind == "FILTER"}

    assert filters("--preset", "marquez") == {("warehouse.STG.ORDERS", "STATUS", None)}
    assert filters("--preset", "openmetadata") == {("warehouse.stg.ORDERS", "status", None)}
    assert filters("--preset", "datahub") == {("stg.orders", "status", None)}
    assert ("warehouse.stg.orders", "status", "amount") in filters("--case", "lower", "--indirect", "fields")
    assert filters("--preset", "datahub", "--indirect", "none") == set()


@pytest.mark.parametrize(
    ("options", "targets"),
    [
        (["--project", "payroll"], {"DIM_EMPLOYEE", "E$_DIM_EMPLOYEE"}),
        (["--job", "load dim_store", "--job", "LOAD_DAILY_REVENUE"], {"DIM_STORE", "DAILY_REVENUE"}),
        (["--job", "Refresh CUSTOMER_VALUE"], {"CUSTOMER_VALUE"}),
    ],
)
def test_filters(export, options, targets):
    events, everything = export(*options), export()
    assert {event["outputs"][0]["name"].rpartition(".")[2] for event in of_targets(events)} == targets
    assert all(event in everything for event in events)


def test_an_unknown_job_is_an_error(run, demo):
    message = run("export", "openlineage", "-o", "-", *demo.store, "--job", "NIGHTLX", status=2).err
    assert "Did you mean NIGHTLY" in message


@pytest.mark.parametrize(
    ("database", "schema", "expected"),
    [
        ("oracle://h:1521/svc", "S", ("oracle://h:1521", "svc.S.T")),
        ("mssql://h:1433/db", "dbo", ("mssql://h:1433", "db.dbo.T")),
        ("mssql://h\\inst/db", "dbo", ("mssql://h=5Cinst", "db.dbo.T")),
        ("hive://h:10000", "db", ("hive://h:10000", "db.T")),
        ("file", "/data/in", ("file", "/data/in/T")),
        ("file", "//nas/share", ("file://nas", "/share/T")),
        ("file", "hdfs://node:8020/in", ("hdfs://node:8020", "/in/T")),
        ("server:My DB", "S", ("odi://My+DB", "S.T")),
        (None, "S", ("odi://unresolved", "S.T")),
    ],
)
def test_dataset_names(database, schema, expected):
    assert (
        dataset_name(node_from("", Kind.DATASET, "", {"database": database, "schema": schema, "table": "T"}))
        == expected
    )


def test_names_keep_their_spelling_where_the_database_ignores_case(run, export, harvested):
    estate = Estate()
    schema = estate.schema("dbo", server=estate.server("CRM", technology="MICROSOFT_SQL_SERVER"))
    mapping = estate.mapping("Copy")
    mapping.target(schema.table("Copies", "OrderId int"), mapping.source(schema.table("Orders", "OrderId int"), "O"))
    store = harvested(estate).location
    assert [(flow[1], flow[3]) for flow in read_back(export(store=store))] == [("OrderId", "OrderId")]
    run("export", "openlineage", "-o", "events.jsonl", "--store", store)
    [flow] = json.loads(run("compare", "unity", "--lineage", "events.jsonl", "--store", store, "--format", "json").out)[
        "flows"
    ]
    assert (flow["target"], flow["status"]) == ("dbo.Copies.OrderId", "matched")
