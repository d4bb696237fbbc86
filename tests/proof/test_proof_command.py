import csv
import json

import pytest
from lxml import html

import odigraph
from odigraph_service.bundle.conversion import ConversionRequest
from odigraph_service.demo.inputs import UNITY_LINEAGE_FILE
from odigraph_service.proof.reference import OdiReference
from tests.command_line import exit_code, output_of
from tests.proof.faults import FAULTS, planted
from tests.proof.loads import LOADS

RIGHT = LOADS["pay"]["match"][0].replace("$T", "main.gold.t_pay")
WRONG = RIGHT.replace("r.rate", "r.tier")
PYSPARK = "spark.table('main.bronze.sales').write.saveAsTable('main.gold.t_pay')"
CELL = "\n\n{0} COMMAND ----------\n\n"


def jupyter(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]})


@pytest.fixture
def compare(store, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options, status=0):
        (tmp_path / "new").mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / "new" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        maps = ("--map", "STG=main.bronze", "--map", "DW=main.gold", "--job", "pay", "--store", store)
        return output_of(capsys, "compare", "unity", "--sql", "new", *maps, *options, status=status)

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.SQL", f"-- Pay\r\n{RIGHT};\r\nOPTIMIZE main.gold.t_pay;".encode("utf-16")),
        ("a.sql", f"USE CATALOG main; USE SCHEMA gold; BEGIN {RIGHT.replace('main.gold.', '')}; END;"),
        ("a.sql", RIGHT.replace("main.", "${catalog}.")),
        ("a.sql", RIGHT.replace("main.gold.t_pay", "IDENTIFIER(:catalog || '.gold.t_pay')")),
        ("a.sql", f"-- MAGIC %md it's pay{CELL.format('--')}SELECT 1 -- first{CELL.format('--')}{RIGHT}"),
        ("a.py", f"# Databricks notebook source\nprint('x'){CELL.format('#')}# MAGIC %sql\n# MAGIC {RIGHT}"),
        ("a.py", f'spark.sql("""{RIGHT}""")'),
        ("a.ipynb", jupyter("%md Pay", f"%sql\n{RIGHT}")),
    ],
)
def test_code_as_people_save_it(compare, name, content):
    assert "1 passed on logic" in compare({name: content}, "--fail-on", "any").out


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": PYSPARK},
        {"a.sql": RIGHT, "b.ipynb": jupyter(PYSPARK)},
        {"a.sql": RIGHT, "b.ipynb": "{"},
        {"a.sql": f"{RIGHT}; EXECUTE IMMEDIATE :more"},
        {"a.sql": f"{RIGHT} and and"},
        {"a.sql": f"{RIGHT} and s.state <> 'unclosed"},
        {"a.sql": f"BEGIN IF :day = 1 THEN {RIGHT}; END IF; END"},
        {"a.sql": f"SELECT raise_error('to do'); {RIGHT}"},
        {"a.sql": RIGHT.replace("bronze.sellers", "main.other.people")},
    ],
)
def test_what_is_not_shown_equal_fails_any_but_is_no_difference(compare, files):
    compare(files, "--fail-on", "difference")
    compare(files, "--fail-on", "any", status=1)


def test_a_table_that_is_emptied_after_its_load_is_no_match(compare):
    compare({"a.sql": f"{RIGHT}; TRUNCATE TABLE main.gold.t_pay"}, "--fail-on", "difference", status=1)


def test_each_format_shows_both_sides(compare, tmp_path):
    files = {"a.sql": f"\n\n{WRONG.replace('VOID', '<b>')}"}
    text = compare(files, "--html", "wave.html").out
    assert "DW.T_PAY.N  new/a.sql:3\n    It comes from other columns." in text
    rows = list(csv.DictReader(compare(files, "--format", "csv").out.splitlines()))
    assert [(row["aspect"], row["odi"], row["databricks"]) for row in rows] == [
        ("filter", "sales.state <> 'VOID'", "sales.state <> '<b>'"),
        ("formula", "COALESCE(sales.amount, 0) * sellers.rate", "COALESCE(sales.amount, 0) * sellers.tier"),
    ]
    assert "sales.state <> '<b>'" in html.parse(tmp_path / "wave.html").xpath("//code/text()")


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"notes.txt": "x"}, (), "found no code"),
        ({"a.sql": "insert into a.b.c select 1"}, (), "loads none of ODI's tables"),
        ({"a.sql": RIGHT}, ("--fail-on", "not_observed"), "needs --lineage"),
        ({"a.sql": RIGHT}, ("--sql", "absent"), "no such file"),
    ],
)
def test_bad_input(compare, files, options, message):
    assert message in compare(files, *options, status=2).err


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "demo"
    assert exit_code("demo", "--folder", folder) == 0
    return folder


def test_the_demos_bundle_signs_off_but_for_its_wrong_wire_and_missing_values(demo, monkeypatch, capsys):
    monkeypatch.chdir(demo)
    output_of(capsys, "convert", "-o", "bundle")
    output_of(capsys, "reconcile", "-o", "checks")
    options = ("--sql", "bundle", "--lineage", UNITY_LINEAGE_FILE, "--values", "checks", "--format", "json")
    result = json.loads(output_of(capsys, "compare", "unity", *options, "--fail-on", "difference", status=1).out)
    assert (result["summary"]["different_logic"], result["summary"]["unread_code"], result["summary"]["passed"]) == (
        0,
        0,
        0,
    )
    different = [each for each in result["tables"] if each["outcome"] == "different"]
    assert [(each["table"], each["wiring"], each["logic"], each["values"]) for each in different] == [
        ("DW.FACT_SALES", "different", "match", "missing")
    ]


def test_every_kind_of_planted_fault_is_a_difference(demo):
    with odigraph.open(str(demo / "odigraph.db")) as graph:
        reference = graph.ask(OdiReference, ConversionRequest("test"))
    verdicts = {(kind, table.status.value) for kind, table, _ in planted(reference, seed=1, each=2)}
    assert verdicts == {(fault.__name__, "different") for fault in FAULTS}


def test_staging_that_databricks_does_without_is_compared_with_its_reader(demo, monkeypatch, capsys):
    monkeypatch.chdir(demo)
    (demo / "stores.sql").write_text(
        "MERGE INTO main.gold.dim_store t USING main.shop.stores s ON t.store_id = s.store_id"
        " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;"
        "MERGE INTO main.gold.dim_employee t USING (SELECT employee_id, d.name department, 12 * salary annual_pay,"
        " concat(nvl(first_name, ''), ' ', nvl(last_name, '')) full_name FROM main.hr.employees"
        " JOIN main.hr.departments d USING (department_id) WHERE left_on IS NULL) s ON t.employee_id = s.employee_id"
        " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    result = json.loads(output_of(capsys, "compare", "unity", "--sql", "stores.sql", "--format", "json").out)
    tables = {each["table"]: each for each in result["tables"] if each["logic"] != "not_migrated"}
    assert {name: each["logic"] for name, each in tables.items()} == {
        "DW.DIM_STORE": "match",
        "STG.STORES": "bypassed",
        "DW.DIM_EMPLOYEE": "match",
    }
    assert "writes no main.gold.dim_employee_quarantine" in tables["DW.DIM_EMPLOYEE"]["not_checked"][0]
