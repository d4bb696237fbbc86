"""The presets for DataHub and OpenMetadata. conformance/catalogs.py checks the same against their own code."""

import json

import pytest

from odigraph.model import ColumnNode, only
from odigraph.openlineage_names import is_valid_namespace
from tests.catalogs.awkward import awkward_estate
from tests.catalogs.test_events import completed, facets_of, read_back
from tests.graphs import Sketch


def datasets(events):
    return {(one["namespace"], one["name"]): one for event in events for one in (*event["inputs"], *event["outputs"])}


def test_awkward_hosts_make_namespaces_that_marquez_lists_and_stay_apart(export, harvested, run, demo):
    namespaces = {namespace for namespace, _ in datasets(export(store=harvested(awkward_estate()).location))}
    assert all(map(is_valid_namespace, namespaces))
    assert {"odi://ORCL+SRC", "odi://ORCL_SRC", "mssql://crm.example=5Ceast", "file://nas+one"} <= namespaces
    assert "only ASCII" in run("export", "openlineage", "-o", "-", *demo.store, "--namespace", "ODI PROD", status=2).err


def test_datahub_gets_its_own_names_and_keeps_its_schemas(export, harvested):
    events = export("--preset", "datahub", store=harvested(awkward_estate()).location)
    assert {
        ("oracle://ORCL+SRC", "app.orders"),
        ("oracle://Donn=C3=A9es+100=25", "app.EMP#"),
        ("mssql", "crm.APP.Order Lines %28old%29"),
    } <= datasets(events).keys()
    assert {column for (_, table), column, *_ in read_back(events) if table == "app.orders"} >= {"id", "DATE"}
    assert not {"parent", "schema"} & {key for event in events for key, _ in facets_of(event)}


def test_tables_that_the_catalog_would_merge_are_pointed_out_until_settings_part_them(run, harvested, tmp_path):
    command = (
        "export",
        "openlineage",
        "-o",
        "-",
        "--preset",
        "datahub",
        "--store",
        harvested(awkward_estate()).location,
    )
    assert "share 1 name (APP.ORDERS)" in run(*command).err
    (tmp_path / "odigraph.toml").write_text(
        '[[openlineage.databases]]\nmatch = "orcl src"\nplatform_instance = "east"\ndatabase = "ORCL"\nschemas = true\n'
        '[[openlineage.databases]]\nmatch = "mssql://*"\ncase = "lower"\nnamespace = "sqlserver://crm:1433"\n'
        '[[openlineage.databases]]\nmatch = "MISSPELT"\n'
    )
    printed = run(*command)
    assert printed.err.count("Warning") == 1
    assert "MISSPELT" in printed.err
    found = datasets(list(map(json.loads, printed.out.splitlines())))
    assert "schema" in found["oracle://ORCL+SRC", "east.ORCL.app.orders"]["facets"]
    assert {("oracle://ORCL_SRC", "app.orders"), ("sqlserver", "crm.app.order lines %28old%29")} <= found.keys()


@pytest.mark.parametrize("setting", ['namespace = "my db"', 'case = "title"', 'schemas = "no"', 'instance = "x"'])
def test_a_bad_setting_is_named(run, demo, tmp_path, setting):
    (tmp_path / "odigraph.toml").write_text(f'[[openlineage.databases]]\nmatch = "*"\n{setting}')
    message = run("export", "openlineage", "-o", "-", *demo.store, status=2).err
    assert f"openlineage.databases[1].{setting.split()[0]} " in message


def test_openmetadata_is_told_its_service(export, tmp_path):
    (tmp_path / "odigraph.toml").write_text('[[openlineage.databases]]\nmatch = "WAREHOUSE"\nservice = "dwh"')
    [output] = completed(export("--preset", "openmetadata"), "Merge FACT_SALES")["outputs"]
    assert (output["name"], output["facets"]["datasource"]["name"]) == ("warehouse.dw.FACT_SALES", "dwh")


def test_jobs_between_the_same_tables_do_not_replace_each_others_columns_in_openmetadata(export, tmp_path):
    sketch = Sketch()
    sketch.job("mapping:ONE", "insert D.T(X) < S.A(X)")
    sketch.job("procedure:TWO", "update D.T(Y) < S.A(Y)", "update D.T(Z) < S.B(Z)")
    store = sketch.save(tmp_path)
    events = export("--preset", "openmetadata", "--job", "ONE", store=store)
    assert {flow[3] for flow in read_back(events)} == {"x", "y"}
    assert {field["type"] for field in events[0]["outputs"][0]["facets"]["schema"]["fields"]} == {"UNKNOWN"}
    assert {flow[3] for flow in read_back(export("--job", "ONE", store=store))} == {"X"}


def test_tags_name_their_columns(export, demo):
    tagged = {node.name: list(node.tags) for node in only(ColumnNode, demo.graph.nodes.values()) if node.tags}
    sent = {}
    for (_, name), dataset in datasets(export()).items():
        for tag in dataset["facets"].get("tags", {}).get("tags", ()):
            sent.setdefault(f"{name.partition('.')[2]}.{tag['field']}", []).append(tag["key"])
    assert sent == tagged != {}
