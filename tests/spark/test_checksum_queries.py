"""The queries of `reconcile` on Spark. Oracle's is run too, through the translator."""

from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from odigraph_loaders.sql.databricks import TranslationEnvironment, translate
from odigraph_service.reconciliation.answer import Measure, TableVerdict
from odigraph_service.reconciliation.verdicts import reconcile
from tests.spark.checksums import ROWS, as_csv, result_lines, write_queries
from tests.spark.people import table

ORDERS = table("orders", "ID:NUMBER(10) NAME:VARCHAR2(40) AMOUNT:NUMBER(12,2) DUE:DATE STATE:CHAR(3)")
MANY = """SELECT id, CONCAT('name ', id % 977) AS name, CAST({} AS DECIMAL(12,2)) AS amount,
TIMESTAMP_SECONDS(1700000000 + id * 61) AS due, IF(id % 7 = 0, NULL, 'OK') AS state FROM RANGE(100000)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reconcile")


@pytest.fixture(scope="module")
def plan(folder):
    return write_queries(folder)["STG.ORDERS"]


def run(spark, folder, plan, system, rows):
    spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW orders AS {rows}")
    query = (folder / "checks" / system / plan.file).read_text().replace(plan.delta_name, "orders")
    if system == "oracle":
        [query] = translate(query, "oracle", TranslationEnvironment(lambda name: ORDERS)).statements
    result = spark.sql(query)
    lines = [["" if cell is None else str(cell) for cell in row] for row in result.collect()]
    return [[name.upper() for name in result.columns], *sorted(lines, key=lambda line: int(line[2] or 0))]


def as_query(rows, amount="DECIMAL(12,2)"):
    values = ", ".join(f"({', '.join('NULL' if v is None else repr(str(v)) for v in row)})" for row in rows)
    columns = f"col1::DECIMAL(10,0) id, col2 name, col3::{amount} amount, col4::TIMESTAMP due, col5 state"
    return f"SELECT {columns} FROM VALUES {values}"


@pytest.mark.parametrize("system", ["oracle", "databricks"])
def test_a_query_gives_the_checksums_that_were_worked_out_independently(spark, folder, plan, system):
    assert run(spark, folder, plan, system, as_query(ROWS)) == result_lines(plan, system, ROWS)


def test_other_types_give_the_same_checksums_and_an_empty_table_gives_a_line(spark, folder, plan):
    assert run(spark, folder, plan, "databricks", as_query(ROWS, "DOUBLE")) == result_lines(plan, "databricks", ROWS)
    assert run(spark, folder, plan, "databricks", as_query(ROWS) + " LIMIT 0") == result_lines(plan, "databricks", [])


def test_one_changed_cell_is_found_among_100000_rows(spark, folder, plan):
    start = datetime(2023, 11, 14, 22, 13, 20)
    rows = [
        (n, f"name {n % 977}", Decimal(n) / 4, start + timedelta(seconds=n * 61), "OK" if n % 7 else None)
        for n in range(100_000)
    ]
    changed = run(spark, folder, plan, "databricks", MANY.format("id / 4 + IF(id = 54321, 0.01, 0)"))
    (folder / "checks/results/old.csv").write_text(as_csv(result_lines(plan, "oracle", rows)))
    (folder / "checks/results/new.csv").write_text(as_csv(changed))

    [found] = [each for each in reconcile(folder / "checks").tables if each.name == "STG.ORDERS"]

    bucket = int(result_lines(plan, "oracle", [rows[54321]])[1][2])
    assert (found.verdict, found.oracle_rows, found.databricks_rows) == (TableVerdict.DIFFERENT, 100_000, 100_000)
    assert [(d.measure, d.column, d.buckets) for d in found.differences] == [(Measure.VALUES, "AMOUNT", (bucket,))]
