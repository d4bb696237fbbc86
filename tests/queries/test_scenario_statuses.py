"""Every output gives a scenario version the same status, and says which versions it leaves out."""

import json
import re
from datetime import datetime

import httpx
import pytest

import odigraph
from odigraph_service.demo.estate import Estate, schedule, session
from tests.command_line import output_of
from tests.harvesting import Harvested
from tests.serving import serving

STATUSES = {
    "PINNED@001": "superseded",
    "PINNED@002": "called",
    "PINNED@003": "latest",
    "SCHEDULED@001": "called",
    "SWITCHED_OFF@001": "superseded",
    "SWITCHED_OFF@002": "latest",
    "ORPHAN@001": "superseded",
    "ORPHAN@002": "latest",
    "BY_HAND@001": "run",
    "BY_HAND@002": "latest",
    "RIVAL@001": "called",
}
SUPERSEDED = {label: status for label, status in STATUSES.items() if status == "superseded"}
NOT_IN_USE = SUPERSEDED | {"PINNED@003": "latest", "BY_HAND@002": "latest"}
SOURCE = "STG.ORDERS"


def version(estate, label, column="ID"):
    """Each version loads a table of its own, and the table that all of them share."""
    scenario = estate.scenario(*label.split("@"))
    scenario.step("Load")
    for table in (label.replace("@", "_"), "SHARED"):
        scenario.task(f"insert into DW.{table} (ID) select {column} from {SOURCE}", "DW")
    scenario.task("begin UNKNOWN_ROUTINE; end;", "DW")
    return scenario


def base(**options):
    estate = Estate(**options)
    estate.table(SOURCE, "ID NUMBER(9), OTHER NUMBER(9)")
    estate.table("DW.SHARED", "ID NUMBER(9)")
    estate.scenario(estate.procedure("STAGE", f"insert into {SOURCE} (ID) select ID from STG.RAW", on="STG"))
    return estate


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """PINNED@001 is the only caller of ORPHAN@001, and a disabled step the only one of SWITCHED_OFF@001."""
    folder = tmp_path_factory.mktemp("statuses")
    estate, rival = base(), Estate(seed=1, offset=5000)
    made = {label: version(estate, label) for label in STATUSES}
    made["PINNED@001"].task(made["ORPHAN@001"].start())
    plan = estate.load_plan("NIGHT", "STAGE", made["PINNED@002"], made["RIVAL@001"])
    plan.root.run(made["SWITCHED_OFF@001"]).disable()
    schedule(made["SCHEDULED@001"])
    session(made["BY_HAND@001"], datetime(2026, 1, 2))
    rival.table("DW.SHARED", "ID NUMBER(9)")
    version(rival, "RIVAL@001", "OTHER")
    Harvested(folder, estate.write(folder / "prod.xml"), rival.write(folder / "dev.xml"))
    (folder / "before").mkdir()
    Harvested(folder / "before", base().write(folder / "before.xml"))
    (folder / "unity.csv").write_text(
        "source_table_full_name,source_column_name,target_table_full_name,target_column_name\n"
        "main.stg.orders,id,main.dw.shared,id\n"
    )
    return folder


@pytest.fixture
def run(folder, capsys, monkeypatch):
    """Gives all that a command prints, on one line."""
    monkeypatch.chdir(folder)

    def printed(command):
        store = [] if command.startswith("diff") else ["--store", "graph.db"]
        captured = output_of(capsys, *command.split(), *store)
        return captured.out if "json" in command else " ".join((captured.out + captured.err).split())

    return printed


def statuses(records, name="name"):
    return {
        f"{each[name]}@{each['version']}": each["status"]
        for each in records
        if each["status"] and each[name] != "STAGE"
    }


def named_in(text):
    return dict(re.findall(r"(\w+@\d+) \((called|run|latest|superseded)[,)]", text))


def test_lists_of_every_version_give_the_stored_status(run):
    found = (json.loads(run(f"search {name} --kind scenario --format json")) for name in ("N", "D", "L"))
    assert statuses(each for some in found for each in some) == STATUSES
    assert named_in(run("search PINNED")) == {label: STATUSES[label] for label in STATUSES if "PINNED" in label}
    assert named_in(run("search DW.SHARED --code")) == STATUSES
    assert statuses(json.loads(run("export flows --format json")), "job") == STATUSES
    for label in ("PINNED@001", "PINNED@002", "PINNED@003", "BY_HAND@001"):
        assert json.loads(run(f"show {label} --format json"))["attributes"]["status"] == STATUSES[label]
        assert STATUSES[label] in run(f"show {label}")


def test_only_the_gaps_of_superseded_versions_are_dormant(folder):
    gaps = [gap for gap in odigraph.open(str(folder / "graph.db")).gaps() if gap.reason == "unknown_routine"]
    assert {f"{gap.job}@{gap.version}": gap.dormant for gap in gaps} == {
        label: label in SUPERSEDED for label in STATUSES
    }


def test_both_rival_copies_are_called(run):
    copies = json.loads(run("search RIVAL --kind scenario --format json"))
    assert [each["status"] for each in copies] == ["called", "called"]


def test_impact_and_the_assessment_agree_on_what_is_live(run):
    affected = json.loads(run(f"impact {SOURCE} --format json"))["affected"]
    scenarios = {f"{each['name']}@{each['version']}": each for each in affected if each["kind"] == "scenario"}
    rows = json.loads(run("assess --format json"))["inventory"]["scenarios"]
    assert statuses(rows) == STATUSES
    assert statuses(row for row in rows if not row["live"]) == SUPERSEDED
    assert statuses(row for row in rows if not row["in_use"]) == NOT_IN_USE
    assert {label for label, each in scenarios.items() if each["effect"] == "dormant"} == SUPERSEDED.keys()
    for label, status in STATUSES.items():
        assert status == "called" or any(status in note for note in scenarios[label]["notes"]), label


@pytest.mark.parametrize(
    ("command", "left_out"),
    [
        (f"lineage {SOURCE}", SUPERSEDED),
        (f"lineage {SOURCE}.ID", SUPERSEDED),
        (f"lineage {SOURCE} --dormant", {}),
        ("explain DW.SHARED", SUPERSEDED),
        ("explain DW.SHARED.ID", SUPERSEDED),
        ("diff before/graph.db graph.db", NOT_IN_USE),
        ("compare unity --lineage unity.csv --map STG=main.stg --map DW=main.dw", NOT_IN_USE),
        ("publish unity", NOT_IN_USE),
        ("export openlineage --output events.jsonl", NOT_IN_USE),
    ],
)
def test_an_answer_names_the_versions_that_it_leaves_out(run, command, left_out):
    assert named_in(run(command)) == left_out
    assert statuses(json.loads(run(f"{command} --format json"))["left_out_versions"]) == left_out


@pytest.mark.parametrize("command", ["recover scenario:STAGE", "convert --output bundle"])
def test_a_plan_notes_the_versions_that_it_leaves_out(run, command):
    assert named_in(run(command)) == NOT_IN_USE
    assert named_in(" ".join(json.loads(run(f"{command} --format json"))["notes"])) == NOT_IN_USE


def test_a_sign_off_notes_the_versions_that_it_leaves_out(run, folder):
    (folder / "code.sql").write_text("insert into main.dw.shared (id) select id from main.stg.orders")
    answer = json.loads(run("compare unity --sql code.sql --map STG=main.stg --map DW=main.dw --format json"))
    assert named_in(" ".join(answer["not_checked"])) == NOT_IN_USE


def test_the_service_agrees(folder):
    query = """{
        lineage(name: "STG.ORDERS") { leftOutVersions { name version status } }
        explain(names: ["DW.SHARED"]) { leftOutVersions { name version status } }
        overview { scenarioVersions { name count } }
    }"""
    with serving(str(folder / "graph.db")) as url, httpx.Client(base_url=url, trust_env=False) as client:
        overview = client.get("/api/v1/overview").json()
        lineage = client.get("/api/v1/lineage", params={"name": SOURCE}).json()
        found = client.get("/api/v1/search", params={"text": "PINNED", "kind": "scenario"}).json()
        drawn = client.get("/page/diagram", params={"name": SOURCE}).json()
        answer = client.post("/graphql", json={"query": query}).json()
    assert overview["scenario_versions"] == {"called": 5, "run": 1, "latest": 4, "superseded": 3}
    readers = {each["name"]: each["readers"] for each in overview["busiest"]}
    assert readers[SOURCE] == len(STATUSES) - len(SUPERSEDED) + 1  # The rival copy reads it too.
    assert statuses(lineage["left_out_versions"]) == SUPERSEDED
    assert statuses(found) == {label: status for label, status in STATUSES.items() if "PINNED" in label}
    assert named_in(*drawn["left_out"]) == SUPERSEDED
    assert "errors" not in answer
    data = answer["data"]
    assert statuses(data["lineage"]["leftOutVersions"]) == statuses(data["explain"]["leftOutVersions"]) == SUPERSEDED
    assert {each["name"]: each["count"] for each in data["overview"]["scenarioVersions"]} == overview[
        "scenario_versions"
    ]
