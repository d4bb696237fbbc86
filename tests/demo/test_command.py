import json
import shlex

import pytest

from odigraph_service.demo.estate import Estate
from tests.command_line import output_of


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        return output_of(capsys, *arguments, status=status).out

    return run


def test_the_impact_crosses_procedures(run):
    answer = json.loads(run("demo", "--format", "json"))["impact"]
    effects = {item["name"]: item["effect"] for item in answer["affected"] if item["version"] != "001"}
    expected = {
        "Stage ORDERS": "fails",
        "Merge FACT_SALES": "fails",
        "Audit the load": "silent",
        "DW.FACT_RETURNS": "emptied",
        "LOAD_WAREHOUSE": "fails",
        "NIGHTLY": "fails",
        "DW.FACT_SALES": "stale",
        "MART.COMMISSIONS": "stale",
        "Revenue dashboard": "stale",
    }
    assert {name: effects.get(name) for name in expected} == expected
    assert "HR.EMPLOYEES" not in effects


def test_it_runs_twice_and_its_questions_have_answers(run):
    run("demo", "--folder", "my demo")
    lines = run("demo", "--folder", "my demo").partition("Try next:")[2].strip().splitlines()
    questions = [words for line in lines if (words := shlex.split(line)[1:])[0] in ("impact", "lineage", "gaps")]
    assert len(questions) == 4
    assert all(run(*words) for words in questions)


def test_the_users_store_is_never_replaced(run, tmp_path, monkeypatch):
    estate = Estate()
    estate.procedure("Mine", "insert into B (X) select X from A", on=estate.schema("S").name)
    run("harvest", str(estate.write(tmp_path / "mine.xml")))
    before = run("export", "graph")

    monkeypatch.setenv("ODIGRAPH_STORE", "odigraph.db")
    run("demo")
    run("demo", "--store", "odigraph.db", status=2)
    assert run("export", "graph") == before
