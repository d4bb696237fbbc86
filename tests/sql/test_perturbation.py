"""Runs generated statements in DuckDB, changes one column at a time, and requires that every effect was predicted."""

from random import Random

import duckdb
import pytest

from odigraph_loaders.sql.session import Session
from odigraph_loaders.trace import Trace
from tests.sql.catalog import Catalog

TABLES = {"A": ("ID", "X", "Y", "K"), "B": ("ID", "U", "V", "J"), "C": ("ID", "M", "N"), "T": ("P", "Q", "R")}
SOURCES = [(table, column) for table, columns in TABLES.items() for column in columns]
STATEMENTS = 60


class Generator:
    """Writes SQL that means the same to DuckDB and Oracle, and whose result does not depend on the order of rows."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.names = 0

    def name(self):
        self.names += 1
        return f"r{self.names}"

    def pick(self, *forms):
        return self.random.choice(forms)()

    def value(self, columns, depth):
        def inner():
            return self.value(columns, depth - 1)

        if depth <= 0:
            return self.random.choice(columns)
        return self.pick(
            inner,
            inner,
            lambda: f"({inner()} + {inner()})",
            lambda: f"COALESCE({inner()}, {inner()})",
            lambda: f"CAST(ABS({inner()}) AS BIGINT)",
            lambda: f"CASE WHEN {inner()} > 2 THEN {inner()} ELSE 7 END",
        )

    def correlated(self, columns, selected):
        table, alias = self.random.choice("ABC"), self.name()
        own = [f"{alias}.{column}" for column in TABLES[table]]
        condition = f"{self.random.choice(own)} <= {self.random.choice(columns)}"
        return f"(SELECT {selected.format(self.random.choice(own))} FROM {table} {alias} WHERE {condition})"

    def condition(self, columns):
        return self.pick(
            lambda: f"{self.value(columns, 1)} > 1",
            lambda: f"EXISTS {self.correlated(columns, '*')}",
            lambda: f"{self.random.choice(columns)} IN {self.correlated(columns, '{}')}",
        )

    def item(self, columns):
        column = self.random.choice
        return self.pick(
            *[lambda: self.value(columns, 2)] * 4,
            lambda: self.correlated(columns, "MAX({})"),
            lambda: f"SUM({column(columns)}) OVER (PARTITION BY {column(columns)})",
            lambda: f"RANK() OVER (ORDER BY {column(columns)})",
        )

    def table(self, depth):
        alias = self.name()
        if depth > 0 and self.random.random() < 0.6:
            return f"({self.query(depth - 1)}) {alias}", [f"{alias}.{column}" for column in ("id", "e", "f")]
        table = self.random.choice("ABC")
        return f"{table} {alias}", [f"{alias}.{column}" for column in TABLES[table]]

    def tables(self, depth):
        text, columns = self.table(depth)
        if self.random.random() < 0.5:
            return text, columns
        other, more = self.table(depth - 1)
        join = self.random.choice(("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"))
        on = f"ON {self.random.choice(columns)} = {self.random.choice(more)}"
        return self.pick(
            lambda: (f"{text} {join} {other} {on}", columns + more),
            lambda: (f"{text} {join} {other} USING (id)", columns[1:] + more[1:]),
            lambda: (f"{text}, LATERAL {self.correlated(columns, '{} AS g')} l", [*columns, "l.g"]),
        )

    def block(self, depth):
        tables, columns = self.tables(depth)
        where = f" WHERE {self.condition(columns)}" if self.random.random() < 0.4 else ""
        if self.random.random() < 0.25:
            key, total = self.random.choice(columns), self.value(columns, 1)
            return f"SELECT {key} AS id, SUM({total}) AS e, COUNT(*) AS f FROM {tables}{where} GROUP BY {key}"
        items = ", ".join(f"{self.item(columns)} AS {name}" for name in ("id", "e", "f"))
        return f"SELECT {'DISTINCT ' * (self.random.random() < 0.15)}{items} FROM {tables}{where}"

    def query(self, depth):
        name, operator = self.name(), self.random.choice(("UNION ALL", "UNION", "INTERSECT", "EXCEPT"))
        step = f"SELECT e, f, id + e, n + 1 FROM {name} WHERE n < 3"
        return self.pick(
            *[lambda: self.block(depth)] * 4,
            lambda: f"{self.block(depth)} {operator} {self.block(depth - 1)}",
            lambda: f"WITH {name} (f, id, e) AS ({self.block(depth)}) SELECT id, e, f FROM {name}",
            lambda: (
                f"WITH RECURSIVE {name} (id, e, f, n) AS (SELECT s.*, 0 FROM ({self.block(0)}) s UNION ALL {step}) "
                f"SELECT id, e, f FROM {name}"
            ),
        )

    def statement(self):
        own = ["t.p", "t.q", "t.r"]
        keyed = f"SELECT id, MIN(e) AS e, MAX(f) AS f FROM ({self.query(1)}) g GROUP BY id"
        return self.pick(
            lambda: f"INSERT INTO t {self.query(2)}",
            lambda: f"INSERT INTO t (r, p) SELECT e, id FROM ({self.query(1)}) s",
            lambda: f"INSERT INTO t (q, r, p) SELECT * FROM ({self.query(1)}) s",
            lambda: f"UPDATE t SET q = {self.correlated(own, 'SUM({})')}, r = t.p WHERE {self.condition(own)}",
            lambda: f"DELETE FROM t WHERE {self.condition(own)}",
            lambda: (
                f"MERGE INTO t USING ({keyed}) s ON (t.p = s.id) WHEN MATCHED THEN UPDATE SET q = t.r + s.e "
                "WHEN NOT MATCHED THEN INSERT (p, r) VALUES (s.id, s.f)"
            ),
        )


@pytest.fixture(scope="module")
def database():
    connection, random = duckdb.connect(config={"threads": 1}), Random(0)
    for table, columns in TABLES.items():
        connection.execute(f"CREATE TABLE {table} ({', '.join(f'{column} HUGEINT' for column in columns)})")
        rows = [[random.choice((0, 1, 2, 3, 4, 5, None)) for _ in columns] for _ in range(8)]
        connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
    return connection


def outcome(database, *statements):
    """The values in each column of T afterwards."""
    database.begin()
    try:
        rows = database.execute(";".join([*statements, "SELECT * FROM t"])).fetchall()
    finally:
        database.rollback()
    return {column: {row[index] for row in rows} for index, column in enumerate(TABLES["T"])}


def predictions(sql):
    trace = Trace()
    Session(Catalog(TABLES), "generic").statement(sql, trace)
    assert not trace.gaps, sql
    return {
        (flow.origin.table.name, flow.origin.column, column)
        for flow in trace.flows
        for column in ([flow.column] if flow.column else TABLES["T"])
    }


def test_every_change_was_predicted(database):
    predicted_count = observed_count = 0
    for seed in range(STATEMENTS):
        sql = Generator(seed).statement()
        predicted, before = predictions(sql), outcome(database, sql)
        observed = set()
        for table, column in SOURCES:
            after = outcome(database, f"UPDATE {table} SET {column} = (COALESCE({column}, 2) * 5 + 3) % 7", sql)
            # The rows that the statement leaves alone show the change itself.
            observed |= {(table, column, out) for out in after if after[out] != before[out] and out != column}
        assert observed <= predicted, f"seed {seed}: {sql}"
        predicted_count, observed_count = predicted_count + len(predicted), observed_count + len(observed)
    assert observed_count > predicted_count / 3, "Predicting everything must not pass."
