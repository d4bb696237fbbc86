"""What counts as a difference between two values, or two pieces of code."""

import pytest

from odigraph.diff.facts import differing, script_meaning, sql_meaning
from odigraph.diff.jobs import code_details


@pytest.mark.parametrize(
    ("old", "new", "details"),
    [
        (True, False, [("km option", "yes", "no")]),
        (1, 2, [("km option", "1", "2")]),
        (["a", "b"], [], [("km option", "a, b", None)]),
        (["a", 1], None, [("km option", '["a", 1]', None)]),
        (None, {"b": "é", "a": 1}, [("km option", None, '{"a": 1, "b": "é"}')]),
        (None, [], []),
        ([{"v": 1}, "a"], None, [("km option", '[{"v": 1}, "a"]', None)]),
        ({"a": 1, "b": {"c": "x"}}, {"a": 1, "b": {"c": "y"}}, [("km option / b / c", "x", "y")]),
        ({}, {"a": "x"}, [("km option / a", None, "x")]),
        ([{"name": "A"}, {"name": "B"}], [{"name": "B"}, {"name": "A"}], []),
        ([{"name": "A", "v": "x"}], [{"name": "A", "v": "y"}], [("km option / A / v", "x", "y")]),
        ([{"v": "x"}], [{"v": "y"}], [("km option / unnamed / v", "x", "y")]),
        ([{"v": 1}, {"v": 2}], [{"v": 2}], [("km option", '[{"v": 1}, {"v": 2}]', '[{"v": 2}]')]),
    ],
)
def test_only_the_values_that_differ_are_named(old, new, details):
    assert list(differing({"km_option": old}, {"km_option": new})) == details


@pytest.mark.parametrize(
    ("one", "other", "same", "same_in_any_case"),
    [
        ("a /* why */ + b -- how", "a+b", True, True),
        ("select a", "SELECT A", False, True),
        ("'a'", "'A'", False, False),
        ('"a"', '"A"', False, False),
        ("select /*+ full(t) */ a", "select a", False, False),
        ("a /* <%=x%> */", "a", False, False),
    ],
)
def test_what_sql_means(one, other, same, same_in_any_case):
    assert (sql_meaning(one) == sql_meaning(other)) is same
    assert (sql_meaning(one, any_case=True) == sql_meaning(other, any_case=True)) is same_in_any_case


def test_a_script_keeps_its_indentation_and_not_its_empty_lines():
    assert script_meaning("if a:  \n\n  b\n") == "if a:\n  b"


@pytest.mark.parametrize(
    ("old", "new", "unordered", "details"),
    [
        ("a\nb", "a b -- c", False, []),
        ("a\n  b\n-- c", "a\nd", False, [("code", "b", "d")]),
        ("a", "a\nb", True, [("code", None, "b")]),
        ("a\nb", "b\na", False, [("code", "a\nb", "b\na")]),
        ("a\nb", "b\na", True, []),
    ],
)
def test_the_lines_that_differ(old, new, unordered, details):
    assert list(code_details("code", old, new, "oracle", unordered)) == details
