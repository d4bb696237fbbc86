"""The words that the terminal, a pull request and a spreadsheet share."""

import pytest

from odigraph.diff import wording
from odigraph.diff.answer import SchemaLocation
from odigraph.impact import Effect
from odigraph.model import Confidence, Kind, Subtype
from odigraph.register import Arrival
from tests.diff import answers
from tests.diff.answers import JOB, affected, answer, broken, dependent, differs, flow, logic, match, spread, thing

HARMLESS = ", and nothing is known to break."


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ({"changed": False}, "No differences."),
        ({"changed": False, "matches": [match()]}, "No differences, but for where the tables are."),
        ({"datasets": [differs("A")], "unreadable": [JOB]}, f"1 difference{HARMLESS}"),
        ({"jobs": [differs("A")], "flows": [flow()], "tagged": [spread()]}, f"2 differences{HARMLESS}"),
        ({"logic": [logic()], "tagged": [spread()] * 2}, f"3 differences{HARMLESS} The logic of 1 load has changed."),
        ({"breaks": [broken()], "columns": [differs("A")] * 2}, "1 breaking change, and 2 differences in all."),
    ],
)
def test_verdict(parts, verdict):
    assert wording.verdict(answer(**parts)) == verdict


@pytest.mark.parametrize(
    ("detail", "words"),
    [
        (("type", "DATE", "NUMBER"), "type: DATE → NUMBER"),
        (("step", "Clear", None), "step removed: Clear"),
        (("step", None, "Clear"), "step added: Clear"),
        (("declared", "DATE", "only in code"), "declared: DATE → only in code"),
        (("declared", "DATE", None), "DATE"),
        (("declared", None, "only in code"), "only in code"),
        (("code", "a\n  b", "a c"), "code: a b → a c"),
    ],
)
def test_a_detail(detail, words):
    assert wording.remarks(differs("A", detail)) == [words]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("a" * 159 + "x", "a" * 159 + "y", f": {'a' * 159}x → {'a' * 159}y"),
        ("a" * 200 + "x", "a" * 200 + "y", f": …{'a' * 30}x → …{'a' * 30}y"),
        ("a" * 100, "a" * 100 + "b" * 200, f": …{'a' * 30} → …{'a' * 30}{'b' * 130}…"),
        ("ax" + "b" * 200, "ay", f": ax{'b' * 158}… → ay"),
        (None, "a" * 161, f" added: {'a' * 160}…"),
        ("a" * 161, None, f" removed: {'a' * 160}…"),
    ],
    ids=["fits", "end", "appended", "start", "added", "removed"],
)
def test_a_long_value_is_cut_to_where_it_differs(old, new, words):
    item = differs("A", ("code", old, new))
    assert wording.remarks(item) == [f"code{words}"]
    assert (new or old) in wording.remarks(item, whole=True)[0]


def test_only_a_name_in_several_databases_gets_its_database():
    datasets = [differs("A", database="one"), *[differs("B", database="one")] * 2, differs("B")]
    twins = wording.twins(answer(datasets=datasets, breaks=[broken("A", database="two")]))
    named = [thing("A", database="two"), thing("A"), thing("B", database="one")]
    assert [wording.subject(each, twins) for each in named] == ["A on two", "A", "B"]


def test_a_flow_that_only_shapes_rows_says_how():
    assert wording.subject(flow()) == "A.X → B.Y"
    assert wording.subject(flow(subtype=Subtype.GROUP_BY)) == "A.X → B.Y (group by)"


def test_a_dependent_has_what_is_known_of_its_place():
    known = dependent(step="Fill", line=3, owner="Ann", confidence=Confidence.INFERRED)
    assert wording.usage(known) == "reads it (step 'Fill', line 3, owner Ann, inferred)"
    assert wording.usage(dependent()) == "reads it"


def test_a_spread_has_what_is_known_of_its_way():
    words = wording.spread_in_words(spread("A.X", "Load", "Ann", Arrival.AGGREGATED))
    assert words == "gets tag:personal unchanged from A.X (Load, owner Ann, was aggregated)"
    assert wording.spread_in_words(spread()) == "now has tag:personal"


def test_the_worst_effect_leads_and_reports_come_before_tables():
    downstream = [affected("A"), affected("Board", kind=Kind.CONSUMER), affected("B", Effect.EMPTIED)]
    consequences = wording.consequences(broken(downstream=downstream))
    assert list(consequences.items()) == [("emptied", ["B"]), ("stale", ["consumer Board", "A"])]


def test_a_reach_that_was_cut_says_so():
    assert wording.reached(logic(tables=["A"], truncated=True)) == {"tables": ["A", "and more that are not listed"]}


def test_places_and_why_they_match():
    places = [("db", "DW"), ("db", None), ("file", "/in"), (None, "DW"), (None, None)]
    assert [wording.place(SchemaLocation(*each)) for each in places] == ["DW on db", "db", "/in", "DW", "(no schema)"]
    assert [wording.basis(each) for each in (match("A", "B"), match())] == ["logical schema A, B", "the same name"]


def test_spreadsheet_rows():
    job, rules = "procedure Load", "filter added: ID > 1; load mode: append → merge"
    arrival = "gets tag:personal unchanged from STG.ORDERS.NOTE (Load)"
    rows = wording.diff_rows(answers.of_every_kind())
    assert [(row.section, row.status, row.name, row.job, row.affects, row.details) for row in rows] == [
        ("breaks", "removed", "STG.ORDERS", None, job, "It was removed. fails: reads it"),
        ("breaks", "removed", "STG.ORDERS", None, "DW.SALES", "It was removed. stale downstream"),
        ("logic", "changed", "DW.SALES", job, "tables: T; owners: Ann", rules),
        ("tagged", "added", "DW.SALES.NOTE", "Load", None, arrival),
        ("datasets", "removed", "STG.ORDERS", None, None, ""),
        ("datasets", "changed", "DW.SALES", None, None, "keys removed: ID"),
        ("flows", "added", "A.X → B.Y", job, None, "X + 1"),
        ("flows", "changed", "A.X → B.Y", None, None, "expression: X → -X"),
    ]


def test_a_spreadsheet_has_whole_values():
    detail = "code", None, "a" * 500
    rows = wording.diff_rows(answer(logic=[logic(detail)], datasets=[differs("A", detail)]))
    assert [row.details for row in rows] == [f"code added: {'a' * 500}"] * 2
