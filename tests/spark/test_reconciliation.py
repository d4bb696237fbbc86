"""Verdicts on saved results. None of these needs Spark."""

import json
import shutil
from decimal import Decimal

import pytest

from odigraph.errors import InputError
from odigraph_service.demo.estate import Estate
from odigraph_service.reconciliation.answer import FirstDifference
from odigraph_service.reconciliation.plan import read_plan
from odigraph_service.reconciliation.verdicts import reconcile
from tests.command_line import exit_code, output_of
from tests.harvesting import Harvested
from tests.spark.checksums import ROWS, as_csv, result_lines, write_queries

MANY = [(n, *ROWS[n % 4][1:]) for n in range(1, 1500)]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reconcile")
    return folder, write_queries(folder, "--buckets", 1)


@pytest.fixture
def checks(written, tmp_path):
    class Checks:
        folder, plans = shutil.copytree(written[0] / "checks", tmp_path / "checks"), written[1]

        def lines(self, name, system, rows):
            padded = [(*row, *[0] * (len(self.plans[name].columns) - len(row))) for row in rows]
            return result_lines(self.plans[name], system, padded, buckets=1)

        def save(self, name, oracle, databricks):
            for system, rows in (("oracle", oracle), ("databricks", databricks)):
                (self.folder / f"results/{name}-{system}.csv").write_text(as_csv(self.lines(name, system, rows)))

        def table(self, name):
            return next(each for each in reconcile(self.folder).tables if each.name == name)

    return Checks()


def changed(rows, place, column, value):
    return [(*row[:column], value, *row[column + 1 :]) if n == place else row for n, row in enumerate(rows)]


def test_load_dates_and_generated_keys_are_left_out_with_their_copies(written):
    plans = written[1]
    assert {each.column: each.reason for each in plans["DW.ORDERS"].omitted} == {
        "ORDER_KEY": "a generated key",
        "LOADED": "a load date",
    }
    assert plans["DW.ORDERS"].key == ("ID",)
    assert [note.split()[0] for note in plans["DW.ORDERS"].notes] == ["AGE"]
    assert [(each.column, each.by_rule) for each in plans["DW.LINES"].omitted] == [("ORDER_KEY", True), ("DOC", False)]


def test_a_column_that_tests_data_against_the_clock_is_compared(tmp_path):
    estate = Estate()
    estate.table("STG.BILLS", "DUE DATE")
    estate.table("DW.BILLS", "LATE VARCHAR2(1), RECENT NUMBER, LOAD_DAY VARCHAR2(8)")
    values = (
        "case when DUE < sysdate then 'Y' else 'N' end, (select count(*) from STG.BILLS b where b.DUE > sysdate - 30),"
        " to_char(sysdate, 'YYYYMMDD')"
    )
    estate.procedure("Load", f"insert into DW.BILLS select {values} from STG.BILLS", on="DW")
    store = Harvested(tmp_path, estate.write(tmp_path / "export.xml")).location
    assert exit_code("reconcile", "-o", tmp_path / "checks", "--store", store) == 0
    assert [each.column for each in read_plan(tmp_path / "checks").tables[-1].omitted] == ["LOAD_DAY"]


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        (ROWS[::-1], []),
        (ROWS[1:], [("rows", None, 4, 3)]),
        (changed(ROWS, 0, 0, 9), [("keys", None, None, None)]),
        (changed(ROWS, 2, 1, ""), [("nulls", "NAME", 1, 0)]),
        (changed(ROWS, 0, 2, Decimal("0.501")), [("values", "AMOUNT", None, None)]),
        (changed(changed(ROWS, 0, 1, ROWS[1][1]), 1, 1, ROWS[0][1]), [("values", "NAME", None, None)]),
    ],
)
def test_each_kind_of_difference_is_named(checks, rows, found):
    checks.save("STG.ORDERS", ROWS, rows)
    table = checks.table("STG.ORDERS")
    assert [(each.measure, each.column, each.oracle, each.databricks) for each in table.differences] == found
    assert table.verdict == ("different" if found else "match")


def test_values_that_are_swapped_between_rows_of_one_key_differ(checks):
    checks.save("STG.ORDERS", [(1, "a", 1), (1, "b", 2)], [(1, "a", 2), (1, "b", 1)])
    assert [each.measure for each in checks.table("STG.ORDERS").differences] == ["combinations"]


def test_a_difference_is_followed_to_the_first_table_and_its_job(checks, capsys):
    checks.save("DW.LINES", [("a",)], [("b",)])
    checks.save("STG.ORDERS", ROWS, ROWS[1:])
    assert checks.table("DW.LINES").origins == (FirstDifference("STG.ORDERS", ("Stage",), ("SHOP.ORDERS",)),)
    checks.save("SHOP.ORDERS", ROWS, ROWS)
    text = output_of(capsys, "reconcile", checks.folder, status=1).out
    assert "STG.ORDERS is the first table that differs, and is loaded by Stage.\n" in text
    checks.save("DW.ORDERS", ROWS, ROWS)
    assert checks.table("DW.LINES").origins == (FirstDifference("DW.LINES", ("Lines",)),)


def test_only_a_match_of_every_loaded_table_passes(tmp_path):
    plans, results = write_queries(tmp_path, "--skip", "dw.*.doc", "--skip", "*.AGE"), tmp_path / "checks/results"
    for name, rows in {"STG.ORDERS": ROWS, "DW.ORDERS": ROWS, "DW.LINES": [("a",)]}.items():
        assert exit_code("reconcile", tmp_path / "checks") == 1
        both = [line for system in ("oracle", "databricks") for line in result_lines(plans[name], system, rows)]
        (results / name).write_text(as_csv(both))
    assert exit_code("reconcile", tmp_path / "checks") == 0


def test_a_column_without_a_checksum_or_a_table_without_rows_is_no_match(checks):
    checks.save("DW.LINES", [("a",)], [("a",)])
    checks.save("DW.ORDERS", [], [])
    checks.save("STG.ORDERS", ROWS, [])
    verdicts = [checks.table(name).verdict for name in ("DW.LINES", "DW.ORDERS", "STG.ORDERS", "SHOP.ORDERS")]
    assert verdicts == ["partial", "empty", "different", "missing"]


def records(lines):
    return [dict(zip(map(str.lower, lines[0]), line, strict=True)) for line in lines[1:]]


SAVED = {
    "SQL Developer": lambda lines: as_csv([[f'"{cell}"' for cell in line] for line in lines]).encode("utf-16"),
    "a German spreadsheet": lambda lines: (
        as_csv([["Prüfung"], [], *lines, [""] * 9], ";").replace(";1499;", ";1.499;").encode("cp1252")
    ),
    "a spreadsheet": lambda lines: as_csv(lines, "\t").replace("\t1499\t", "\t1,499.00\t").encode("utf-8-sig"),
    "row numbers": lambda lines: as_csv([[str(n or ""), *line[::-1]] for n, line in enumerate(lines)]).encode(),
    "a script's output": lambda lines: as_csv([lines[0], ["-----"], *lines[1:], ["1 row selected."]], "   ").encode(),
    "a drawn table": lambda lines: as_csv([["", *line, ""] for line in lines], " | ").encode(),
    "JSON": lambda lines: json.dumps({"results": [{"items": records(lines)}]}, indent=1).encode(),
}


@pytest.mark.parametrize("client", SAVED)
def test_a_result_is_read_however_it_was_saved(checks, client):
    checks.save("STG.ORDERS", MANY, MANY)
    (checks.folder / "results/STG.ORDERS-oracle.csv").unlink()
    (checks.folder / "results/export (1).txt").write_bytes(SAVED[client](checks.lines("STG.ORDERS", "oracle", MANY)))
    assert checks.table("STG.ORDERS").reason == "1,499 rows agree in 5 columns."


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: "", "No result of oracle/STG.ORDERS.sql"),
        (lambda text: text.splitlines()[0], "No result of oracle/STG.ORDERS.sql"),
        (lambda text: text.replace("oracle:", "databricks:"), "No result of oracle/STG.ORDERS.sql"),
        (lambda text: text.replace(",1,0,", ",2,0,"), "has 1 of the 2 lines"),
        (lambda text: text.replace("C2_NAME", "OTHER"), "lacks the column C2_NAME"),
        (lambda text: text.replace(text.split(":")[2][:8], "0" * 8), "result of an earlier query"),
    ],
)
def test_an_incomplete_result_is_missing(checks, damage, reason):
    checks.save("STG.ORDERS", ROWS, ROWS)
    path = checks.folder / "results/STG.ORDERS-oracle.csv"
    path.write_text(damage(path.read_text()))
    assert checks.table("STG.ORDERS").verdict == "missing"
    assert reason in checks.table("STG.ORDERS").reason


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.splitlines()[1], "has no header"),
        (lambda text: text.replace(",4,4,", ",4E+00,4,"), "ROW_COUNT is '4E\\+00'"),
        (lambda text: text.rpartition(",")[0], "C5_STATE is ''"),
        (lambda text: text.replace(",4,4,", ",5,5,"), "different results of one query"),
        (lambda text: "PK\x03\x04", "is a workbook"),
    ],
)
def test_a_result_that_cannot_be_trusted_is_refused_with_its_cause(checks, damage, message):
    checks.save("STG.ORDERS", ROWS, ROWS)
    (checks.folder / "results/copy.csv").write_text(damage(as_csv(checks.lines("STG.ORDERS", "oracle", ROWS))))
    with pytest.raises(InputError, match=message):
        reconcile(checks.folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--key", "DW.NONE=ID"], "not among the tables"),
        (["--key", "DW.ORDERS=NONE"], "has no column NONE"),
        (["--skip", "DW.ORDERS.NONE"], "matches no column"),
        (["checks"], "Give either -o"),
    ],
)
def test_a_mistyped_option_is_refused(written, tmp_path, capsys, options, message):
    arguments = ("reconcile", "-o", tmp_path, "--store", written[0] / "graph.db", *options)
    assert message in output_of(capsys, *arguments, status=2).err
