"""Each thing that decides a load's values or rows, and the changes around a load that count as its logic."""

import pytest

from odigraph.logic.form import Formula, Load, LoadMode, Rule, RuleKind, TargetColumn
from odigraph.logic.storage import pack
from odigraph.model import History
from odigraph_service.demo.estate import Estate
from tests.diff.shop import stored
from tests.graphs import Sketch, step


@pytest.fixture
def changes(tmp_path):
    """Takes two sketches."""

    def run(*sketches):
        for name in "01":
            (tmp_path / name).mkdir()
        old, new = (sketch.open(tmp_path / name) for name, sketch in zip("01", sketches, strict=True))
        return [(each.job.name, each.target.name, *each.details) for each in old.diff(new).logic]

    return run


def loading(source="N", disabled=False, **fields):
    sketch = Sketch()
    read = Formula("N", "N", sources=(sketch.column(sketch.dataset("A.IN"), source),))
    for column in "NM":
        sketch.column(sketch.dataset("A.IN"), column)
    usual = {"mode": LoadMode.APPEND, "formulas": (read,), "columns": (TargetColumn("N", (0,)),)}
    load = Load(sketch.dataset("B.OUT"), **usual | fields)
    sketch.job("mapping:M", step("insert B.OUT(N) < A.IN(N)", logic=pack([load]), disabled=disabled))
    return sketch


def column(**facts):
    return {"columns": (TargetColumn("N", (0,), **facts),)}


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"mode": LoadMode.MERGE}, ("load mode", "append", "merge")),
        ({"key": ("N",)}, ("update key", None, "N")),
        ({"checks": ("flow_control",)}, ("checks", None, "flow_control")),
        (column(inserted=False), ("formula of N", None, "(not inserted)")),
        (column(updated=False), ("formula of N", None, "(not updated)")),
        (column(checked_not_null=True), ("formula of N", None, "(checked for null)")),
        (column(history=History.ADD_ROW), ("formula of N", None, "(add_row_on_change)")),
        ({"source": "M"}, ("formula of N", "N", "N (from other columns)")),
        ({"rules": (Rule(RuleKind.LOOKUP, "K", type="left", note="first"),)}, ("lookup", None, "left: K (first)")),
    ],
)
def test_each_part_of_a_load(changes, fields, detail):
    assert changes(loading(), loading(**fields)) == [("M", "B.OUT", detail)]


def test_a_formula_far_behind_a_column_and_a_filter(changes):
    def chain(innermost):
        formulas = (Formula("N", "B", inputs=(1,)), Formula("B", "C", inputs=(2,)), Formula("C", innermost))
        return loading(formulas=formulas, rules=(Rule(RuleKind.FILTER, "B > 0", inputs=(1,)),))

    assert changes(chain("1"), chain("2")) == [("M", "B.OUT", ("formula of N", "1", "2"), ("filter", "1", "2"))]


def test_the_letter_case_of_a_formula_is_no_logic(changes):
    assert changes(*(loading(formulas=(Formula("N", text),)) for text in ("abs(n)", "ABS( N )"))) == []


def test_a_disabled_step_has_no_logic(changes):
    assert changes(loading(disabled=True), loading(disabled=True, mode=LoadMode.MERGE)) == []


def sketched(*steps, **jobs):
    sketch = loading()
    sketch.dataset("B.ERRORS", error_table=True)
    if steps:
        sketch.job("procedure:P", *steps)
    for id_, own in jobs.items():
        sketch.job(id_.replace("_", ":"), *own)
    return sketch


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["truncate B.OUT"], [("P", "B.OUT", ("removal", None, "truncate"))]),
        (["truncate B.OUT", "insert B.OUT(N) < A.IN(N)"], []),
        ([step("truncate B.OUT", disabled=True)], []),
        (["delete B.ERRORS"], []),
        (["alter B.OUT"], []),
    ],
)
def test_a_new_job_is_logic_if_it_only_removes_rows(changes, steps, expected):
    assert changes(sketched(), sketched(*steps)) == expected


def test_statements_that_changed_places_are_shown_in_both_orders(changes):
    order = ("order of statements", "delete B.OUT\nupdate B.OUT", "update B.OUT\ndelete B.OUT")
    old, new = sketched("delete B.OUT", "update B.OUT"), sketched("update B.OUT", "delete B.OUT")
    assert changes(old, new) == [("P", "B.OUT", order)]


def test_a_changed_call_counts_for_what_its_routines_write_and_not_for_other_jobs(changes):
    def calling(code):
        routines = {"routine_R": ["run routine:S"], "routine_S": ["update B.OUT", "run routine:R"]}
        calls = step("run routine:R; run procedure:Q", code=code)
        return sketched(calls, "update B.KEPT", procedure_Q=["update B.OTHER"], **routines)

    assert changes(calling("R(1)"), calling("R(2)")) == [("P", "B.OUT", ("code", "R(1)", "R(2)"))]


def refreshed(query, *steps):
    sketch = sketched(*steps)
    sketch.job("variable:V", step(code=query))
    return sketch


@pytest.mark.parametrize(
    ("query", "use", "targets"),
    [
        ("select 2", step("use variable:V; update B.ONE"), ["B.ONE"]),
        ("SELECT /*+ hint */ 1", step("use variable:V; update B.ONE"), []),
        ("select 2", step("use variable:V; update B.ONE", disabled=True), []),
        ("select 2", step("use variable:V"), []),
    ],
)
def test_a_new_query_of_a_variable_counts_for_the_steps_that_use_it(changes, query, use, targets):
    old, new = (refreshed(code, use, "update B.TWO") for code in ("select 1", query))
    assert changes(old, new) == [("P", target, ("query of #V", "select 1", query)) for target in targets]


def test_a_variable_of_a_whole_diagram_counts_for_all_that_it_writes(changes):
    sketches = [refreshed(query, "update B.ONE", "update B.TWO") for query in ("select 1", "select 2")]
    for sketch in sketches:
        sketch.edge("uses", "procedure:P", "variable:V")
    assert [target for _, target, _ in changes(*sketches)] == ["B.ONE", "B.TWO"]


def tagged(folder, tags, load="null"):
    estate = Estate()
    estate.table("DW.A", "X, Y")
    estate.table("DW.B", "X")
    estate.procedure("Load", f"insert into DW.B select {load} from DW.A", on="DW")
    return stored(folder, estate, f"[tags]\n{tags}")


def test_a_tag_that_only_one_graph_has_is_noted_and_not_followed(tmp_path):
    answer = tagged(tmp_path / "old", 'a = ["DW.A.X"]').diff(tagged(tmp_path / "new", 'b = ["DW.A.X"]', "X"))
    assert answer.tagged == ()
    assert answer.notes[0].startswith("Only one graph has tag:a, tag:b,")


def test_a_newly_tagged_column_is_listed_unless_it_held_the_data_already(tmp_path):
    old = tagged(tmp_path / "old", 'a = ["DW.A.X"]', "X")
    answer = old.diff(tagged(tmp_path / "new", 'a = ["DW.A.X", "DW.A.Y", "DW.B.X"]', "X"))
    assert [(each.holder.name, each.before) for each in answer.tagged] == [("DW.A.Y", None)]
    assert (answer.changed, answer.changes_data) == (True, True)
