"""The table that the translator's cases read, and how their results are written."""

import re
from decimal import Decimal
from pathlib import Path

from odigraph_loaders.sql.databricks import (
    BoundVariable,
    Sequence,
    TranslatedColumn,
    TranslatedTable,
    TranslationEnvironment,
    delta_type,
    translate,
)


def table(name, columns, dialect="oracle"):
    return TranslatedTable(name, tuple(TranslatedColumn(*column.split(":")) for column in columns.split()), dialect)


PEOPLE = table(
    "people",
    "ID:NUMBER(10) GIVEN:VARCHAR2(9) FAMILY:VARCHAR2(9) BORN:DATE PAY:NUMBER(10,2) BOSS:NUMBER(10) CODE:VARCHAR2(9) "
    "RATE:NUMBER FLAG:CHAR(3)",
)
ROWS = """(1, 'Ana', 'Reis', '1990-01-31 14:30:00', 100.5, NULL, '007', 0.1234567891, 'Y  '),
(2, 'Bo', NULL, '1985-06-15', NULL, 1, '5', -2.5, 'NO '), (3, NULL, 'Cruz', NULL, 7, 1, '42', 0, NULL)"""
VARIABLES = {
    "P.BATCH": BoundVariable(":batch", "NUMBER"),
    "P.NAME": BoundVariable(":name", "VARCHAR2"),
    "P.EMPTY": BoundVariable(":empty", "VARCHAR2"),
    "P.SINCE": BoundVariable(":since", "DATE"),
}
PARAMETERS = {"batch": "7", "name": "night", "empty": "", "since": "2020-01-02 03:04:05"}


def translated(sql, *tables, dialect="oracle", **options):
    known = {each.name.upper(): each for each in (PEOPLE, *tables)}
    sequences = {"IDS": Sequence("ids", start=10, increment=2)}
    environment = TranslationEnvironment(lambda name: known.get(name.name.upper()), VARIABLES.get, sequences.get)
    return translate(sql, dialect, environment, **options)


def statements(sql, *tables, **options):
    translation = translated(sql, *tables, **options)
    assert not translation.reasons, sql
    return translation.statements


def create_people(spark):
    columns = (f"CAST(col{n} AS {delta_type(each.type)}) AS {each.name}" for n, each in enumerate(PEOPLE.columns, 1))
    spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW people AS SELECT {', '.join(columns)} FROM VALUES {ROWS}")


def written(value):
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    return "NULL" if value is None else str(value)


def with_parameters(sql):
    return re.sub(rf":({'|'.join(PARAMETERS)})\b", lambda marker: f"'{PARAMETERS[marker[1]]}'", sql)


def rows_of(spark, sql):
    return sorted(",".join(map(written, row)) for row in spark.sql(with_parameters(sql)).collect())


def cases(name):
    """Each line is `SQL => a | b | c`. The values follow Oracle's documented rules, and are model-labelled."""
    lines = (Path(__file__).parent / "cases" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    pairs = (line.rpartition(" =>") for line in lines if not line.startswith("#"))
    return {sql: values[1:].split(" | ") if values else [] for sql, _, values in pairs}
