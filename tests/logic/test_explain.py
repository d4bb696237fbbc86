import gzip
import io
import json
from pathlib import Path

import openpyxl
import pytest

import odigraph
from odigraph.errors import StoreError
from odigraph.explain.answer import Filling
from odigraph.stores import open_store
from odigraph_service.reports.explanation import explanation_markdown, explanation_page
from odigraph_service.reports.explanation_workbook import explanation_workbook
from tests.command_line import output_of

HOSTILE = "'=cmd|x' || '<script>alert(1)</script> [a](http://x) `b`'"


def test_a_specification_has_every_column_and_how_it_is_filled(estate, explained):
    estate.variable("RATE", "2")
    estate.sequence("KEY")
    estate.table("T.WIDE", "ID NUMBER(4) NOT NULL, COPIED, SUM, FIXED, GIVEN, NOW, SPARE")
    estate.procedure(
        "P",
        "delete from t.wide",
        "insert into t.wide (id, copied, sum, fixed, given, now)"
        " select :KEY_NEXTVAL, seller, amount + 1, 'X', #RATE, sysdate from s.sales",
        on="T",
    )
    [load] = explained("T.WIDE").specifications[0].loads
    fillings = ["sequence", "copy", "computed", "constant", "variable", "computed", "unfilled"]
    assert [column.filling for column in load.columns] == fillings
    assert (load.mode, load.columns[0].type, load.columns[0].nullable) == ("replace", "NUMBER(4)", False)
    assert [(each.name, each.type) for each in load.columns[2].sources] == [("S.SALES.AMOUNT", "NUMBER(9,2)")]
    assert [each.default for each in load.parameters] == [None, "2"]


def test_a_column_that_is_filled_by_no_known_formula(estate, explained):
    estate.table("T.PAIR", "ID, V")
    estate.procedure("P", "insert into t.pair select * from table(portal('a'))", on="T")
    [load] = explained("T.PAIR").specifications[0].loads
    assert [column.filling for column in load.columns] == [Filling.UNKNOWN] * 2


def test_a_files_layout_is_given_with_its_load(estate, explained):
    file = estate.files("IN", "/in").table("rates.txt", "SELLER STRING(5), RATE STRING(3)").set(FileFormat="F")
    for column, (start, width) in zip(file.columns.values(), [(1, 5), (6, 3)], strict=True):
        column.set(FilePos=start, Bytes=width)
    mapping = estate.mapping("M")
    mapping.target(estate.table("T.RATES", "SELLER, RATE"), mapping.source(file, "F"))
    text = explanation_markdown(explained("M"))
    assert "fixed width, 1 header row" in text
    assert "SELLER at 1, width 5; RATE at 6, width 3" in text


@pytest.mark.parametrize(
    ("generated", "jobs"), [("amount * 2", ["procedure"]), ("amount * 3", ["procedure", "scenario"])]
)
def test_a_scenario_is_shown_only_where_it_differs_from_its_design(estate, explained, generated, jobs):
    code = "insert into t.pay (bonus) select {} from s.sales"
    scenario = estate.scenario(estate.procedure("P", code.format("amount * 2"), on="T"), name="P_SCEN")
    for row in scenario.rows():
        if row.kind == "ScenTask" and row.fields.get("DefTxt"):
            row.set(DefTxt=code.format(generated))
    loads = explained("T.PAY.BONUS").derivations[0].loads
    assert [load.job.kind for load in loads] == jobs
    assert loads[0].scenarios == (("P_SCEN@001",) if len(jobs) == 1 else ())


def test_a_package_stands_for_all_that_it_runs(estate, explained):
    first = estate.procedure("P", "insert into t.pay (bonus) select amount from s.sales", on="T")
    estate.procedure("Elsewhere", "insert into t.pay (bonus) values (1)", on="T")
    estate.package(
        "Night", first, estate.procedure("Q", "insert into t.other (a) values (1)", "begin gone; end;", on="T")
    )
    answer = explained("Night")
    assert [(each.target.name, len(each.loads)) for each in answer.specifications] == [("T.PAY", 1), ("T.OTHER", 1)]
    assert [gap.reason for gap in answer.gaps] == ["unknown_routine"]


def test_a_gap_that_names_a_table_on_the_path_is_listed(estate, explained):
    estate.procedure("P", "insert into t.pay (bonus) select a from t.other", on="T")
    estate.procedure("Odd", "update t.other set a = = 1", "update s.sellers set rate = = 1", on="T")
    assert [(gap.job, gap.step) for gap in explained("T.PAY.BONUS").derivations[0].gaps] == [("Odd", "Task 1")]


def test_diamonds_and_cycles_give_each_formula_once(estate, explained):
    depth = 40
    for level in range(depth + 1):
        estate.table(f"T.L{level}", "A, B")
    steps = [f"insert into t.l{n + 1} (a, b) select a + b, a - b from t.l{n}" for n in range(depth)]
    tables = ", ".join(f"c{n + 1} as (select a + b a, a - b b from c{n})" for n in range(depth))
    last = f"insert into t.pay (bonus) with c0 as (select a, b from t.l{depth}), {tables} select a from c{depth}"
    estate.procedure("P", *steps, last, f"update t.l0 set a = (select max(a) from t.l{depth})", on="T")
    [derivation] = explained("T.PAY.BONUS").derivations
    assert sum(len(column.formulas) for load in derivation.loads for column in load.columns) == 4 * depth + 3
    assert [source.name for source in derivation.first_sources] == ["T.L0.B"]


def test_formulas_stay_text(estate, explained):
    estate.procedure("<b>P</b>", f"insert into t.pay (kind) values ({HOSTILE})", on="T")
    estate.table("T.=A1:[B]", "A")
    answer = explained(["T.PAY", "T.PAY.KIND", "schema:T"])
    page, markdown = explanation_page(answer), explanation_markdown(answer)
    assert "<script>" not in page
    assert "<b>" not in page
    assert f"`` {HOSTILE.replace('|', chr(92) + '|')} ``" in markdown
    assert r"\<b\>P\</b\>" in markdown
    book = openpyxl.load_workbook(io.BytesIO(explanation_workbook(answer)))
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    assert f"KIND = {HOSTILE}" in {cell.value for cell in cells}
    assert {"Contents", "T.PAY", "T.PAY.KIND", "T.OTHER"} < set(book.sheetnames)


def test_a_password_is_withheld_from_formulas(estate, harvested):
    estate.procedure("Login", "create user u identified by Zq7x_secret9", on="T")
    estate.procedure(
        "P", "insert into t.pay (kind) select 'a\nZq7x_secret9' from s.sales where id = 'Zq7x_secret9'", on="T"
    )
    mapping = estate.mapping("M")
    source = mapping.source(estate.table("S.X", "A"))
    mapping.target(estate.table("T.X", "A"), source, {"A": "X.A || 'Zq7x_secret9'"})
    stored = [node.logic for node in harvested(estate).nodes.values() if node.kind == "step" and node.logic]
    assert sum(each.count("REDACTED") for each in stored) == 4
    assert "Zq7x" not in "".join(stored)


def test_both_stores_give_the_same_answer_and_the_same_lines(estate, harvested, location, capsys):
    estate.procedure("P").task(
        "insert into t.pay (bonus) values (:X)", "T", source="select\namount x from s.sales", source_on="S"
    )
    graph = harvested(estate)
    if location != graph.location:
        output_of(capsys, "copy", graph.location, location)
    with odigraph.open(location) as copied, odigraph.open(graph.location) as original:
        assert copied.explain("T.PAY").specifications == original.explain("T.PAY").specifications
        assert [(flow.line, flow.on_source) for flow in copied.flows()] == [(2, True)]


def test_an_older_graph_must_be_harvested_again(tmp_path):
    stored = Path(__file__).parents[1] / "faults" / "stores" / "format-1.db.gz"
    (location := tmp_path / "old.db").write_bytes(gzip.decompress(stored.read_bytes()))
    with open_store(str(location)).snapshot() as snapshot:
        column = next(snapshot.scan_flows()).source
    with odigraph.open(str(location)) as graph, pytest.raises(StoreError, match="Harvest again"):
        graph.explain(column)


def test_the_command(estate, harvested, capsys, tmp_path):
    estate.procedure("P", "insert into t.pay (bonus) select amount\n * 2 from s.sales", on="T")
    store = "--store", harvested(estate).location
    assert (
        "BONUS = amount\n        * 2   [line 1; from S.SALES.AMOUNT"
        in output_of(capsys, "explain", "pay.bonus", *store).out
    )
    answer = json.loads(output_of(capsys, "explain", "T.PAY", "--format", "json", *store).out)
    assert [column["name"] for column in answer["specifications"][0]["loads"][0]["columns"]] == [
        "SELLER",
        "BONUS",
        "KIND",
    ]
    assert "logic" not in output_of(capsys, "show", "P", "--format", "json", *store).out.replace("logical", "")
    files = [tmp_path / f"pay.{suffix}" for suffix in ("xlsx", "html", "md")]
    for _ in range(2):  # It replaces its own files.
        output_of(capsys, "explain", "T.PAY", *(f"--output={file}" for file in files), *store)
    assert all(file.stat().st_size for file in files)
    for arguments, message in [
        (["T.PAY.BONSU"], "T.PAY.BONUS"),
        (["tag:none"], "has no tag:none"),
        (["context:GLOBAL"], "has no logic to explain"),
        (["T.PAY", "-o", tmp_path / "pay.pdf"], "must end in .xlsx, .html or .md"),
    ]:
        assert message in output_of(capsys, "explain", *arguments, *store, status=2).err


@pytest.mark.parametrize(("factor", "jobs"), [("2", ["mapping"]), ("3", ["mapping", "scenario"])])
def test_a_mapping_that_was_changed_after_its_scenario_was_generated(estate, explained, factor, jobs):
    mapping = estate.mapping("M")
    source = mapping.source(estate.table("S.X", "A"))
    target = mapping.target(estate.table("T.X", "A"), source, {"A": "X.A * 2"}, alias="Y")
    estate.scenario(mapping, name="M_SCEN")
    target["A"].map(f"X.A * {factor}")
    assert sorted(load.job.kind for load in explained("T.X.A").derivations[0].loads) == jobs
