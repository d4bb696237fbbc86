"""What the cases do not show: evidence, results, the host, limits and robustness."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odigraph.gap_reasons import Reason
from odigraph.model import Subtype
from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.dialects import DIALECTS, dialect_of
from odigraph_loaders.sql.host import Host, HostValue
from odigraph_loaders.sql.references import read_expression
from odigraph_loaders.sql.session import Session
from odigraph_loaders.sql.syntax.source import MAX_EXPRESSION_LENGTH
from odigraph_loaders.sql.syntax.tokens import MAX_NESTING, MAX_STATEMENT_LENGTH
from odigraph_loaders.trace import DefinedColumn, OutputColumn, Table, Trace, ValueOrigin, marker
from tests.sql.catalog import Catalog
from tests.sql.test_statements import CASES, INPUTS, flows_of, traced

A, W = Table("", "", "A"), Table("", "", "W")


def origins(*columns):
    return frozenset(ValueOrigin(A, column) for column in columns)


def test_evidence_is_the_text_that_computes_or_tests_the_value():
    sql = f"""INSERT INTO t
    SELECT e, y, {marker(1)} + 1
    FROM (SELECT  nvl(x,0) e, y FROM a LEFT JOIN b ON a.id = b.id LEFT JOIN c ON m = 1
          WHERE (k BETWEEN 1 AND 2
             AND u > 0)
          GROUP BY x,
                   y)"""
    trace = Trace()
    Session(Catalog(), inputs=INPUTS).statement(sql, trace, line=10)
    assert {(flow.origin.column, flow.column): (flow.line, flow.expression) for flow in trace.flows} == {
        ("X", "P"): (12, "nvl(x,0) e"),
        ("Y", "Q"): (12, "y"),
        ("V", "R"): (11, "#V + 1"),
        ("ID", None): (12, "a.id = b.id"),
        ("M", None): (12, "m = 1"),
        ("K", None): (13, "k BETWEEN 1 AND 2"),
        ("U", None): (14, "u > 0"),
        ("X", None): (15, "x"),
        ("Y", None): (16, "y"),
    }
    assert [access.line for access in trace.accesses] == [12, 12, 12, 10]


def test_long_evidence_is_cut():
    (flow,) = traced("UPDATE w SET p = q" + " + 1" * 1000, "oracle").flows
    assert len(flow.expression) == MAX_EXPRESSION_LENGTH


@pytest.mark.parametrize(
    ("dialect", "sql", "into"),
    [
        ("oracle", "SELECT x, y BULK COLLECT INTO l, r.f FROM a FOR UPDATE OF x NOWAIT", [("L",), ("R", "F")]),
        ("oracle", "DELETE FROM a RETURNING x, y INTO l(i).f, :2", [("L", "F"), (":2",)]),
        ("tsql", "SELECT TOP 1 @e = x, @f = y FROM a", [("@e",), ("@f",)]),
        ("postgres", "UPDATE a SET k = 1 RETURNING x, y", []),
    ],
)
def test_results(dialect, sql, into):
    result = Session(Catalog(), dialect).statement(sql, Trace())
    assert [output.origins for output in result.outputs] == [origins("X"), origins("Y")]
    assert ([target.path for target in result.into], result.complete) == (into, True)


def test_an_unknown_star_leaves_the_result_incomplete():
    result = Session(Catalog()).statement("SELECT * FROM u1", Trace())
    assert (result.outputs, result.shaping, result.complete) == ((), {ValueOrigin(Table("", "", "U1"), None)}, False)


class Variables(Host):
    def variable(self, path):
        record = HostValue(origins("X", "Y"), (OutputColumn("E", origins("X")), OutputColumn("F", origins("Y"))))
        return {("R",): record, ("R", "E"): HostValue(origins("X")), ("U",): HostValue(origins("K"))}.get(path)

    def knows(self, path):
        return True

    def call(self, path, arguments, line):
        return next((argument.value for argument in arguments or () if argument.name == "KEPT"), None)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("INSERT INTO w VALUES r", {"W.P": "A.X", "W.Q": "A.Y"}),
        ("UPDATE w SET ROW = r(i)", {"W.P": "A.X", "W.Q": "A.Y"}),
        ("INSERT INTO w SELECT f, e FROM TABLE(r)", {"W.P": "A.Y", "W.Q": "A.X"}),
        ("INSERT INTO w SELECT r(i)(j).e, u FROM b", {"W.P": "A.X", "W.Q": "B.U"}),
        ("INSERT INTO w SELECT u, pkg.f(lost => e, kept => g) FROM u1", {"W.P": "A.K", "W.Q": "U1.G"}),
    ],
)
def test_the_host_resolves_what_is_no_column(sql, expected):
    trace = Trace()
    Session(Catalog()).statement(sql, trace, host=Variables())
    assert flows_of(trace) == {(target, "IDENTITY", origin) for target, origin in expected.items()}


def test_definitions_and_what_a_script_made():
    session, trace = Session(Catalog()), Trace()
    for sql in (
        'CREATE TABLE n (e NUMBER(5,  2) NOT NULL, "f" TIMESTAMP WITH TIME ZONE DEFAULT SYSDATE)',
        "CREATE VIEW v AS SELECT s.NEXTVAL AS e FROM n",
        "CREATE SYNONYM dw.s FOR a@far",
        "CREATE PUBLIC DATABASE LINK far.example CONNECT TO u IDENTIFIED BY hunter2 USING 'host/db'",
    ):
        session.statement(sql, trace)
    assert [(each.type, each.columns) for each in trace.definitions] == [
        ("table", (DefinedColumn("E", "NUMBER(5, 2)"), DefinedColumn("f", "TIMESTAMP WITH TIME ZONE"))),
        ("view", (DefinedColumn("E"),)),
    ]
    assert session.objects.synonyms == {ObjectName("S", "DW"): ObjectName("A", link="FAR")}
    assert (session.objects.links, trace.uses) == ({"FAR.EXAMPLE": "host/db"}, {"sequence:S"})


def test_an_unparsable_statement_keeps_its_tables_and_no_secret():
    trace = traced("INSERT INTO w\nSELECT x FROM a, u1\nIDENTIFIED BY hunter2 'hunter2' oops", "oracle")
    (gap,) = trace.gaps
    assert (gap.reason, gap.line, gap.mentions) == (Reason.UNPARSABLE, 3, (W, A))
    assert "hunter2" not in repr(trace)


def test_a_pasted_name_is_reported_by_its_label():
    trace = traced(f"CREATE TABLE n_{marker(1).lower()} AS SELECT x {marker(1)} FROM a", "oracle")
    assert trace.pasted_as_code == {marker(1)}
    assert [gap.detail[:2] for gap in trace.gaps] == ["#V"]
    assert [access.table for access in trace.accesses] == [A]


@pytest.mark.parametrize(
    ("text", "references", "aggregates"),
    [
        ("S.a", {("S.A", "IDENTITY")}, False),
        ('SUM(DECODE(s."k", 1, a)) + seq.NEXTVAL', {("S.k", "CONDITIONAL"), ("A", "AGGREGATION")}, True),
        ("SUM(s.a) OVER (ORDER BY s.b)", {("S.A", "AGGREGATION"), ("S.B", "WINDOW")}, False),
        ("s.a DESC NULLS LAST, s.b", {("S.A", "IDENTITY"), ("S.B", "IDENTITY")}, False),
        ("(SELECT MAX(x) FROM a WHERE k = s.a)", {("S.A", "FILTER")}, False),
    ],
)
def test_mapping_expressions(text, references, aggregates):
    reading = read_expression(text, "oracle", Catalog())
    assert {(".".join(each.parts), each.subtype) for each in reading.references} == references
    assert (reading.aggregates, reading.trace.gaps) == (aggregates, [])
    if "SELECT" in text:
        assert reading.origins == {ValueOrigin(A, "X", Subtype.AGGREGATION), ValueOrigin(A, "K", Subtype.FILTER)}


def test_technologies():
    assert [dialect_of(code) for code in ("POSTGRESSQL", "HYPERSONIC_SQL", None)] == ["postgres", "generic", "oracle"]


def nested(before, core, after, depth):
    return before * depth + core + after * depth


LARGE = {
    "brackets": lambda n: f"SELECT {nested('(', 'x', ')', n)} FROM a",
    "calls": lambda n: f"SELECT {nested('NVL(CAST(', 'x', ' AS DATE), 0)', n // 2)} FROM a",
    "cases": lambda n: f"SELECT {nested('CASE WHEN 1 = 1 THEN 1 ELSE ', 'x', ' END', n)} FROM a",
    "signs": lambda n: f"SELECT {'- ' * n}x FROM a",
    "views": lambda n: nested("SELECT x FROM (", "SELECT x FROM a", ")", n),
    "subqueries": lambda n: f"SELECT {nested('(SELECT ', 'x', ' FROM dual)', n)} FROM a",
    "joins": lambda n: f"SELECT x FROM {nested('(', 'a', ' JOIN dual ON 1 = 1)', n)}",
}
LONG = {
    "terms": f"SELECT x{' || x' * 5000} FROM a",
    "branches": " UNION ALL ".join(["SELECT x FROM a"] * 2000),
    "conditions": f"SELECT x FROM a WHERE 1 = 1{' AND 1 = 1 OR 2 = 2' * 2000}{' AND 1 = 1' * 2000}",
    "cross joins": f"SELECT x FROM a{' CROSS JOIN dual' * 100}{' JOIN dual' * 100}",
    "pipelines": nested("SELECT e FROM TABLE(CAST(MULTISET(", "SELECT x FROM a", ") AS list_t))", 50),
    "2 MB": f"SELECT x || '{'.' * 2_100_000}' FROM a",
}


@pytest.mark.parametrize("shape", [*LARGE, *LONG])
def test_large_statements_are_traced(shape):
    trace = traced(f"INSERT INTO w (p) {LONG.get(shape) or LARGE[shape](MAX_NESTING - 10)}", "oracle")
    assert (trace.gaps, [(flow.origin.column, flow.column) for flow in trace.flows]) == ([], [("X", "P")])


@pytest.mark.parametrize("shape", [*LARGE, "length"])
def test_statements_past_the_limits_are_gaps(shape):
    query = LARGE[shape](MAX_NESTING * 20) if shape in LARGE else f"SELECT x FROM a{' ' * MAX_STATEMENT_LENGTH}"
    (gap,) = traced(f"INSERT INTO w (p) {query}", "oracle").gaps
    assert (gap.reason, gap.mentions) == (Reason.TOO_LARGE, (W, A))


WORDS = [re.findall(r"'[^']*'|[\w#$]+|\S", case.values[1]) for case in CASES]


@settings(max_examples=400)
@given(st.sampled_from(WORDS), st.sampled_from(WORDS), st.randoms(), st.sampled_from(sorted(DIALECTS)))
def test_damaged_statements_never_crash_or_leak_a_marker(words, others, random, dialect):
    words = list(words)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(words) + 1)
        words[at : at + random.randint(0, 2)] = random.choice(([], [marker(1)], [random.choice(others)]))
    trace = traced(" ".join(words).replace(" ; ", ";\n"), dialect)
    trace.pasted_as_code.clear()
    assert marker(1) not in repr(trace).upper()
