"""`odigraph copy`, and that commands answer the same from both stores."""

import json
import re
from contextlib import closing

import pytest

import odigraph
from odigraph.model import Kind
from odigraph.stores import open_store
from tests.command_line import output_of
from tests.stores.sample import SMALLER, WHOLE, sample_graph, stored

HARVEST_TIME = re.compile('"harvested_at": "[^"]+"')


@pytest.fixture
def run(capsys):
    def run(*words, code=0):
        output = output_of(capsys, *words, status=code)
        return output.err if code else output.out

    return run


@pytest.fixture
def original(tmp_path):
    open_store(tmp_path / "original.db").replace(sample_graph())
    return tmp_path / "original.db"


def test_a_graph_goes_there_and_back_without_loss(run, original, location, tmp_path):
    assert "(1 job, 3 flows)" in run("copy", original, location)
    assert json.loads(run("copy", location, tmp_path / "back.db", "--format", "json"))["context"] == "PROD"
    assert stored(open_store(tmp_path / "back.db")) == WHOLE


def test_another_graph_is_replaced_only_on_request(run, original, store):
    store.replace(SMALLER)
    assert "--replace" in run("copy", original, store.location, code=2)
    assert stored(store) == tuple(SMALLER)
    run("copy", original, store.location, "--replace")
    assert stored(store) == WHOLE


def test_there_must_be_a_graph_and_another_store(run, original, tmp_path):
    assert "no graph" in run("copy", tmp_path / "missing.db", original, code=2)
    assert "both" in run("copy", original, original, code=2)
    assert stored(open_store(original)) == WHOLE


def test_the_demo_answers_the_same_from_both_stores(run, neo4j_location, tmp_path):
    locations = [tmp_path / "demo.db", neo4j_location]
    for location in locations:
        run("demo", "--folder", tmp_path / "demo", "--store", location)
    for command in ("export graph", "export flows", "gaps", "search order", "show STG.ORDERS", "lineage DW.FACT_SALES"):
        first, second = (run(*command.split(), "--format", "json", "--store", location) for location in locations)
        assert HARVEST_TIME.sub("", first) == HARVEST_TIME.sub("", second)

    with closing(odigraph.open(locations[0])) as sqlite, closing(odigraph.open(locations[1])) as neo4j:
        nodes = stored(sqlite.store)[1]
        kinds = (Kind.COLUMN, Kind.PROCEDURE, Kind.SCENARIO, Kind.VARIABLE, Kind.DATA_SERVER, Kind.KM)
        subjects = ["STG.ORDERS", "DW.FACT_SALES", *(next(n.id for n in nodes if n.kind is kind) for kind in kinds)]
        for subject, change in [*((subject, "drop") for subject in subjects), ("STG.ORDERS", "move")]:
            expected, answer = sqlite.impact(subject, change), neo4j.impact(subject, change)
            assert (answer.affected, answer.gaps) == (expected.affected, expected.gaps)
