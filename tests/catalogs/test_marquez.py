"""Exports to a real Marquez, and reads them back through its API."""

import json
import os
from urllib.parse import urlsplit

import pytest
import requests

from deploy.launching import NoServerError
from deploy.marquez.launcher import running_marquez
from odigraph import ids
from odigraph.model import Kind
from odigraph.openlineage_names import dataset_name
from odigraph_service.openlineage import presets
from tests.catalogs.awkward import awkward_estate
from tests.catalogs.test_events import SHARED, flows_that_run
from tests.catalogs.wiring import odi
from tests.harvesting import Harvested

pytestmark = pytest.mark.xdist_group("marquez")


@pytest.fixture(scope="module")
def server():
    try:
        with running_marquez() as url:
            yield url
    except NoServerError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture
def send(server, isolated, run, request):
    """Each test's jobs have their own namespace."""
    isolated.add((urlsplit(server).hostname, urlsplit(server).port))

    def send(store, status=0):
        options = ("--url", server, "--preset", "marquez", "--verify", "--format", "json", "--store", store)
        namespace = request.node.name.replace("[", ":").rstrip("]")
        return json.loads(run("export", "openlineage", *options, "--namespace", namespace, status=status).out)

    return send


def get(server, path, **query):
    response = requests.get(f"{server}/api/v1/{path}", params=query, timeout=60)
    response.raise_for_status()
    return response.json()


@pytest.mark.parametrize("name", ["demo", "awkward", "jump", "chinook"])
def test_every_column_edge_comes_back(server, send, demo, harvested, tmp_path, name):
    if name in ("jump", "chinook") and not (SHARED / "corpus" / name).is_dir():
        pytest.skip("needs ../shared/corpus")
    if name == "demo":
        graph = demo.graph
    else:
        graph = harvested(awkward_estate()) if name == "awkward" else Harvested(tmp_path, SHARED / "corpus" / name)
    summary = send(graph.location)

    def field(column):
        namespace, name = dataset_name(graph.nodes[ids.dataset_of(column)])
        return (
            namespace,
            name.replace(":", "%3A").replace("#", "%23").replace("1dw", "%31dw"),
            graph.nodes[column].column,
        )

    flows = [flow for flow in flows_that_run(graph) if ids.kind_of(flow.target) is Kind.COLUMN]
    expected = {(field(flow.source), field(flow.target)) for flow in flows}
    drawn = {
        ((source["namespace"], source["dataset"], source["field"]), (*table, node["data"]["field"]))
        for table in {target[:2] for _, target in expected}
        for node in get(server, "column-lineage", nodeId=":".join(("dataset", *table)), depth=1)["graph"]
        if node["inEdges"]
        for source in node["data"]["inputFields"]
    }
    assert drawn == expected
    assert summary["read_back"]["column_edges"] == len(expected) >= 20
    assert {job["latestRun"]["state"] for job in get(server, "jobs", limit=1000)["jobs"]} == {"COMPLETED"}
    listed = {each["name"] for each in get(server, "namespaces", limit=1000)["namespaces"]}
    assert listed >= {end[0] for edge in expected for end in edge}


def test_an_edge_that_marquez_keeps_after_a_rewiring_is_named(send, tmp_path_factory):
    assert send(odi("R.A.OLD>R.T.X").save(tmp_path_factory.mktemp("old")))["read_back"]["others"] == []
    found = send(odi("R.A.NEW>R.T.X").save(tmp_path_factory.mktemp("new")))["read_back"]
    [stale] = found["others"]
    assert ("R.A:OLD -> " in stale, found["missing"]) == (True, [])


def test_reading_back_notices_what_marquez_drops(send, tmp_path, monkeypatch):
    monkeypatch.setitem(presets.PRESETS, "marquez", presets.Preset(sends_schemas=False, runs_parent=False))
    found = send(odi("Q.A.X>Q.T.X").save(tmp_path), status=2)["read_back"]
    assert len(found["missing"]) == 1
