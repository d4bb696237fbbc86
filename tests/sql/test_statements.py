"""Runs cases/*.cases. A file is named after its dialect, and a case is SQL followed by all that it must yield:

    ## A name
    INSERT INTO t (p) SELECT x + 1 FROM a WHERE k = 1
    => T.P <- TRANSFORMATION A.X
    => T <- FILTER A.K

`;` separates subtypes, of which IDENTITY is left out, and `?` marks an inferred flow. `=> gap REASON` is a gap.
`=> access` lines, where a case has any, list all its accesses in order.
"""

import re

import pytest

from odigraph.model import Confidence, Subtype
from odigraph_loaders.sql.session import Session
from odigraph_loaders.trace import Trace
from tests.sql.case_files import INPUTS, cases_beside, dotted
from tests.sql.catalog import Catalog

CASES = cases_beside(__file__)


def traced(sql, dialect):
    session, trace = Session(Catalog(), dialect, INPUTS), Trace()
    for statement in sql.split(";\n"):
        session.statement(statement, trace)
    return trace


def flows_of(trace):
    return {
        (
            dotted(flow.target, flow.column),
            flow.origin.subtype.value,
            dotted(flow.origin.table, flow.origin.column) + "?" * (flow.origin.confidence is Confidence.INFERRED),
        )
        for flow in trace.flows
    }


def expected_flows(lines):
    for target, arrow, origins in (line.partition(" <- ") for line in lines):
        for words in map(str.split, origins.split(";") if arrow else ()):
            subtype = words.pop(0) if words[0] in Subtype.__members__ else "IDENTITY"
            yield from ((target, subtype, origin) for origin in words)


def described(access):
    flags = [flag for flag in ("any_column", "clears", "guarded") if getattr(access, flag)]
    return " ".join(["access", access.operation, str(access.table), *sorted(map(str.upper, access.columns)), *flags])


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES)
def test_case(dialect, sql, expected):
    trace = traced(sql, dialect)
    assert {f"gap {gap.reason}" for gap in trace.gaps} == {line for line in expected if line.startswith("gap ")}, (
        trace.gaps
    )
    assert flows_of(trace) == set(expected_flows(expected))
    accesses = [line for line in expected if line.startswith("access")]
    if accesses:
        assert ([described(access) for access in trace.accesses] or ["access none"]) == accesses


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES)
def test_layout_case_and_comments_change_nothing(dialect, sql, expected):
    def restyle(match):
        text = match[0]
        return text if text[0] in "'\"[`;@/" else " /* ; ' */\r\n\t" if text.isspace() else text.swapcase()

    restyled = re.sub(r"""[qQ]'\[.*?\]'|'[^']*'|"[^"]*"|\[[^\]]*\]|`[^`]*`|/\*.*?\*/|;\n|@\S+|\s+|\w+""", restyle, sql)
    assert flows_of(traced(restyled, dialect)) == flows_of(traced(sql, dialect))
