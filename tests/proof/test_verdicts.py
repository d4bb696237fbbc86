"""Each verdict on hand-written code is the expected one, and DuckDB confirms it by running both sides."""

from collections import Counter
from random import Random

import duckdb
import pytest
import sqlglot

from odigraph_loaders.sql.equivalence import SqlScript
from odigraph_service.proof.code_files import MigratedCode
from odigraph_service.proof.logic import compare_logic
from tests.proof.loads import LOADS

CASES = [
    pytest.param(name, status, sql.replace("$T", f"gold.t_{name}"), id=f"{name}-{status}-{number}")
    for name, load in LOADS.items()
    for status in ("match", "different", "review")
    for number, sql in enumerate(load.get(status, ()))
]
KEYS = [1, 2, 3, 4, "null"]
VALUES = {
    "sales": (
        "id int, seller int, amount decimal(9,2), state text, sold timestamp",
        [None, KEYS, [0, 1, 2.35, 7, -4, "null"], ["'A'", "'B'", "'VOID'", "null"], ["'2024-01-01'", "'2024-03-01'"]],
    ),
    "sellers": (
        "seller int, rate int, tier int, name text",
        [None, KEYS, [0, *KEYS], ["'ann'", "' Bo '", "null"]],
    ),
}


@pytest.mark.parametrize(("name", "status", "sql"), CASES)
def test_the_verdict(reference, name, status, sql):
    tables = compare_logic(reference, MigratedCode([SqlScript("new.sql", sql)])).tables
    [table] = [each for each in tables if each.unity_table == f"main.gold.t_{name}"]
    assert table.status == status, table.findings


@pytest.fixture(scope="module")
def databases():
    """Small tables whose first column is unique, so that no result depends on the order of rows."""
    found = []
    for seed in range(12):
        random = Random(seed)
        found.append(database := duckdb.connect(config={"threads": 1}))
        database.execute("create schema bronze; create schema silver; create schema gold")
        for (table, (columns, choices)), ids in zip(
            VALUES.items(), (range(2, 6 + 3 * seed), [1, 2, 3, 5]), strict=True
        ):
            rows = (", ".join(str(random.choice(each) if each else id_) for each in choices) for id_ in ids)
            database.execute(
                f"create table bronze.{table} ({columns}); insert into bronze.{table} values ({'), ('.join(rows)})"
            )
    return found


def results(databases, name, sql):
    table = f"gold.t_{name}"
    sql = sql.replace("main.", "").replace("insert overwrite", f"delete from {table}; insert into")
    # DuckDB has no INSERT * or SET *, and names a column to set without its table.
    sql = sql.replace("update set *", "update set k = s.k, n = s.n, t = s.t").replace("insert *", "insert by name")
    sql = sql.replace("insert by name", "insert (k, n, t) values (s.k, s.n, s.t)")
    sql = sql.replace("set t.n", "set n").replace(", t.t =", ", t =")
    script = ";".join(sqlglot.transpile(sql, "databricks", "duckdb"))
    for database in databases:
        database.execute(f"create or replace table {table} (k int, n decimal(18,2), t text)")
        database.execute(f"insert into {table} values (1, 9, 'old'), (2, 9, 'old'); {script}")
        yield Counter(database.execute(f"from {table}").fetchall())


@pytest.mark.parametrize(("name", "status", "sql"), [case for case in CASES if case.values[1] != "review"])
def test_running_both_sides_confirms_it(reference, databases, name, status, sql):
    odi = ";".join(
        each.text
        for each in reference.code.statements[f"main.gold.t_{name}"]
        if "CREATE" not in each.words and "ALTER" not in each.words
    )
    pairs = zip(results(databases, name, odi), results(databases, name, sql), strict=True)
    assert all(one == other for one, other in pairs) == (status == "match")
