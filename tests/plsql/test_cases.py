import re

import pytest

from odigraph_loaders.sql.plsql.contents import MAX_KEYS
from tests.plsql.support import CASES, direct, flows_of, reasons, traced


def listed(lines, arrow):
    return [(target, sources.split()) for target, found, sources in (line.partition(arrow) for line in lines) if found]


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES)
def test_case(dialect, sql, expected):
    trace = traced(sql, dialect)
    assert reasons(trace) == {line[4:] for line in expected if line.startswith("gap ")}, trace.gaps
    assert direct(trace) == {(target, source) for target, sources in listed(expected, " <- ") for source in sources}
    typed = {(target, words[0], source) for target, words in listed(expected, " <~ ") for source in words[1:]}
    assert typed <= flows_of(trace)
    if accesses := [line for line in expected if line.startswith("access ")]:
        found = [f"access {a.operation} {str(a.table).upper()}{' guarded' * a.guarded}" for a in trace.accesses]
        assert found == accesses


@pytest.mark.parametrize(("dialect", "sql", "expected"), [case for case in CASES if "client" not in case.id])
def test_layout_case_and_comments_change_nothing(dialect, sql, expected):
    def restyle(match):
        text = match[0]
        return text.swapcase() if text.isalnum() else " /* ; ' END */\r\n\t" if text.isspace() else text

    kept = r"""[qQ]'\[.*?\]'|'[^']*'|"[^"]*"|\$\w*\$|--[^\n]*\n|\n(?:/|GO)(?:\n|$)"""
    restyled = traced(re.sub(rf"{kept}|(?:(?!\n/|\nGO)\s)+|[^\W_]+", restyle, sql), dialect)
    original = traced(sql, dialect)
    assert (flows_of(restyled), reasons(restyled)) == (flows_of(original), reasons(original))


def test_a_collection_with_too_many_keys_loses_no_source():
    fills = " ".join(f"v({key}) := s.{'xy'[key > 0]};" for key in range(2 * MAX_KEYS + 3))
    loop = f"FOR s IN (SELECT * FROM a) LOOP {fills} END LOOP;"
    trace = traced(f"DECLARE v some_list; BEGIN {loop} INSERT INTO w (p) VALUES (v(0)); END;")
    assert (direct(trace), trace.gaps) == ({("W.P", "A.X"), ("W.P", "A.Y")}, [])
