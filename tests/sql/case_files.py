"""Reads *.cases files, in which #V is a value that ODI pastes in, and :COL one that it binds."""

import re
from pathlib import Path

import pytest

from odigraph_loaders.trace import Input, Table, ValueOrigin, marker

INPUTS = {
    marker(1): Input("#V", frozenset({ValueOrigin(Table("", "", "VAR"), "V")})),
    "COL": Input(":COL", frozenset({ValueOrigin(Table("", "", "SRC"), "COL")})),
}


def dotted(table, column):
    return (f"{table}.{column}" if column else str(table)).upper()


def cases_beside(module):
    return list(_cases_in(Path(module).with_name("cases")))


def _cases_in(folder):
    for path in sorted(folder.glob("*.cases")):
        for text in re.split(r"^## ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            name, _, body = text.partition("\n")
            sql, *expected = (part.strip() for part in body.split("\n=> "))
            dialect = path.stem.split("-")[0]
            yield pytest.param(dialect, sql.replace("#V", marker(1)), expected, id=f"{path.stem}: {name}")
