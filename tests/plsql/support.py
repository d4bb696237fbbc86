"""Reads cases/*.cases. A file is named after its dialect, and a case is a script followed by all that it must yield:

    ## A name
    BEGIN ... END;
    => T.P <- A.X A.Y
    => T <~ FILTER A.K
    => gap dynamic_sql

`<-` lines list all direct flows. `<~` lines list flows that must be there with that subtype. `access` lines, where a
case has any, list all its accesses in order. #V is a value that ODI pastes in, and :COL one that it binds.
"""

import re
from pathlib import Path

import pytest

from odigraph.model import FlowType
from odigraph_loaders.database.standalone import ListedNames
from odigraph_loaders.sql import Tracer
from odigraph_loaders.sql.dialects import dialect_named
from odigraph_loaders.trace import Input, Origin, Table, marker

TABLES = {
    "A": ["ID", "X", "Y", "K"],
    "B": ["ID", "U", "V", "J"],
    "C": ["ID", "M", "N"],
    "T": ["P", "Q", "R"],
    "W": ["P", "Q"],
    "DW.A": ["ID", "Z"],
    "DW.W": ["P", "Q"],
}
INPUTS = {
    marker(1): Input("#V", frozenset({Origin(Table("", "", "VAR"), "V")})),
    "COL": Input(":COL", frozenset({Origin(Table("", "", "SRC"), "COL")})),
}


def cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.cases")):
        for text in re.split(r"^## ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            name, _, body = text.partition("\n")
            sql, *expected = (part.strip() for part in body.split("\n=> "))
            dialect = path.stem.split("-")[0]
            yield pytest.param(dialect, sql.replace("#V", marker(1)), expected, id=f"{path.stem}: {name}")


def traced(sql, dialect="oracle", tracer=None):
    return (tracer or Tracer()).trace(sql, dialect, ListedNames(TABLES, dialect_named(dialect)), INPUTS)


def dotted(table, column):
    return (f"{table}.{column}" if column else str(table)).upper()


def flows_of(trace):
    return {
        (dotted(f.target, f.column), f.origin.subtype, dotted(f.origin.table, f.origin.column)) for f in trace.flows
    }


def direct(trace):
    return {(target, source) for target, subtype, source in flows_of(trace) if subtype.type is FlowType.DIRECT}


def reasons(trace):
    return {gap.reason.value for gap in trace.gaps}
