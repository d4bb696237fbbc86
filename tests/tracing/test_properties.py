"""Any text ends as flows or gaps, and its layout changes nothing."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from odigraph.gap_reasons import Reason
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import Command, TaskSettings
from tests.tracing.test_cases import CASES

EXAMPLES = [
    (task["text"], task.get("technology"))
    for case in CASES.values()
    for task in (case | ({"text": item} if isinstance(item, str) else item) for item in case.get("tasks", [case]))
    if "too_large" not in case.get("gaps", ())
]
WORDS = sorted({word for text, _ in EXAMPLES for word in re.findall(r"<[%?$@]=?|[%?$@]>|#?[\w.]+|.", text, re.DOTALL)})
TECHNOLOGIES = [None, "FILE", "JYTHON", "GROOVY", "BEANSHELL", "SUNOPSIS_API", "OPERATING_SYSTEM"]


def traced(tracer, text, technology=None):
    return tracer.trace(Command(text, technology, "DW"), None, TaskSettings("DW"), Run()).target


def pairs(trace):
    return {(str(f.origin.table), f.origin.column, str(f.target), f.column) for f in trace.flows}


@st.composite
def damaged_examples(draw):
    text, technology = draw(st.sampled_from(EXAMPLES))
    words = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(words)))
        words[start : start + draw(st.integers(0, 3))] = draw(st.lists(st.sampled_from(WORDS), max_size=2))
    return "".join(words), technology


@settings(max_examples=600)
@example(("\r0", None))
@given(damaged_examples() | st.tuples(st.text(), st.sampled_from(TECHNOLOGIES)))
def test_any_text_is_traced_within_its_own_lines(tracer, command):
    text, technology = command
    trace = traced(tracer, text, technology)
    lines = {item.line for item in (*trace.flows, *trace.accesses, *trace.gaps)} - {None}
    assert lines <= set(range(1, len(re.findall(r"\r\n?|\n", text)) + 2))
    assert not [access for access in trace.accesses if re.search(r"ODIPASTE\d+X", str(access.table))]


TEMPLATE = """<%~String~t~=~"north"~;~if~(~odiRef~.~getSysDate~(~"d"~)~.~equals~(~"1"~)~)~{~t~=~"south"~;~}~%>
insert into <?=~odiRef~.~getObjectName~(~"L"~,~"SALES"~,~"D"~)~?> (id) select\nid from stg.<%=~t~%>"""


@given(st.data())
def test_layout_and_comments_in_tags_change_only_the_lines(tracer, data):
    blanks = st.sampled_from([" ", "\n", "\t", "\r\n", " /* x; */ ", " // }\n"])
    text = re.sub("~", lambda _: data.draw(blanks), TEMPLATE)
    trace = traced(tracer, text)
    assert pairs(trace) == {("STG.NORTH", "ID", "DW.SALES", "ID"), ("STG.SOUTH", "ID", "DW.SALES", "ID")}
    assert {flow.line for flow in trace.flows} == {text[: text.index("id from")].count("\n") + 1}
    assert not trace.gaps


def test_many_conditions_have_every_branch_traced(tracer):
    branch = (
        '<% if (odiRef.getSysDate("{0}").isEmpty()) {{ %>delete from a{0};<% }} else {{ %>delete from b{0};<% }} %>'
    )
    trace = traced(tracer, "\n".join(branch.format(number) for number in range(25)))
    assert {access.table.name for access in trace.accesses} == {f"{side}{n}" for side in "AB" for n in range(25)}
    assert [gap.reason for gap in trace.gaps] == [Reason.TOO_LARGE]


@pytest.mark.parametrize(
    ("text", "technology"),
    [
        ("<%=" + "(" * 5000 + "1" + ")" * 5000 + "%>", None),
        ("<% f() { f(); } f(); %>", None),
        ("select " + "TIDY(" * 500 + "1" + ")" * 500 + " from dual", None),
        ("a = []\nfor i in range(99): a = a + a + [1]", "JYTHON"),
        ("for i in range(9999):\n for j in range(9999): pass", "JYTHON"),
        ("<% for (n = 0; n >= 0; n++) if (odiRef.getSysDate(n).isEmpty()) x = n; %>", None),
        ("a=x\n" + "a=$a$a\n" * 99, "OPERATING_SYSTEM"),
    ],
    ids=["nesting", "recursion", "functions", "list", "loops", "a condition in each round", "shell"],
)
def test_code_past_a_limit_is_a_gap(tracer, text, technology):
    assert Reason.TOO_LARGE in {gap.reason for gap in traced(tracer, text, technology).gaps}
