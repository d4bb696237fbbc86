"""The smaller rules: which evidence is chosen, and what stale data reaches."""

import pytest
from msgspec.structs import replace

from odigraph.impact import gone_stale
from odigraph.impact.steps import job_steps
from odigraph.model import Kind
from tests.graphs import Sketch, effects, item, step


@pytest.fixture
def sketch():
    sketch = Sketch()
    sketch.job("procedure:LOAD", "insert D.A(X) < S.T(X) where S.F(Y)", "insert D.B(X) < S.T(Y)")
    sketch.edge("reads", sketch.node("consumer:Report"), sketch.dataset("D.A"))
    return sketch


def test_what_is_no_longer_loaded_fails_no_job(sketch, tmp_path):
    graph, table = sketch.open(tmp_path), sketch.dataset("S.T")
    found = [
        {each.name: each.effect for each in graph.ask(gone_stale, [id_])} for id_ in (table, sketch.column(table, "Y"))
    ]
    assert found == [dict.fromkeys(["D.A", "D.B", "Report"], "stale"), {"D.B": "stale"}]


def test_items_by_effect_and_kind(sketch, tmp_path):
    answer = sketch.open(tmp_path).impact("S.T")
    assert [each.name for each in answer.with_effect("stale", Kind.CONSUMER)] == ["Report"]
    assert [each.name for each in answer.with_effect("fails")] == ["LOAD"]


def test_a_dropped_job_leaves_the_columns_that_it_fills_stale(sketch, tmp_path):
    answer = sketch.open(tmp_path).impact("LOAD")
    columns = {each.name: each.via[-1].cause for each in answer.affected if each.kind is Kind.COLUMN}
    assert columns == {"D.A.X": "loaded_by", "D.B.X": "loaded_by"}


def test_a_filter_is_told_from_a_source(sketch, tmp_path):
    graph = sketch.open(tmp_path)
    assert [item(graph.impact(name), "D.A").via[-1].cause for name in ("S.T", "S.F")] == ["fed_by", "filtered_by"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["truncate D.T", "select S.T", "insert D.T < S.OK"], ("emptied", "exact")),
        (["truncate D.T", "select S.T"], ("emptied", "inferred")),
        (["insert D.T < S.OK; select S.T"], ("stale", "inferred")),
    ],
)
def test_what_is_only_possible_is_inferred(tmp_path, steps, expected):
    sketch = Sketch()
    sketch.job("procedure:P", *steps)
    table = item(sketch.open(tmp_path).impact("S.T"), "D.T")
    assert (table.effect, table.confidence) == expected


def test_a_table_that_is_dropped_first_takes_its_readers_with_it(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:P", "drop D.GONE", "truncate D.EMPTY", "create D.GONE < S.T", "insert D.EMPTY < S.T")
    answer = sketch.open(tmp_path).impact("S.T")
    assert [len(item(answer, name).notes) for name in ("D.GONE", "D.EMPTY")] == [1, 0]


def test_a_guarded_query_costs_only_its_own_write(tmp_path):
    sketch, guarded = Sketch(), {"guarded": True}
    sketch.job("procedure:OWN", "truncate D.A", step("insert D.A < S.T; insert D.B < S.OK", access=guarded))
    sketch.job("procedure:OTHER", "truncate D.C", step("select S.T; insert D.C < S.OK"))
    query = ("reads", "procedure:OTHER", sketch.dataset("S.T"))
    sketch.edges = [replace(edge, **guarded) if edge.link[:3] == query else edge for edge in sketch.edges]
    assert effects(sketch.open(tmp_path).impact("S.T")) == {"OWN": "silent", "OTHER": "silent", "D.A": "emptied"}


def test_a_run_that_gets_past_a_star_can_do_worse(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:P", step("select S.T(X)", code="select * from S.T"), "truncate D.T", "insert D.T < S.T(X)")
    graph = sketch.open(tmp_path)
    assert [effects(graph.impact("S.T.X", change))["D.T"] for change in ("rename", "drop")] == ["emptied", "stale"]
    assert item(graph.impact("S.T.X", "rename"), "P").confidence == "exact"


def test_a_step_that_only_an_error_leads_to_may_fail(tmp_path):
    sketch = Sketch()
    sketch.job("package:K", step("select S.OK", on_ok=None, on_ko="2"), "select S.T")
    sketch.job("package:OUTER", "run package:K")
    answer = sketch.open(tmp_path).impact("S.T")
    assert {(each.name, each.effect, each.confidence) for each in answer.affected} == {
        ("K", "fails", "inferred"),
        ("OUTER", "fails", "inferred"),
    }


@pytest.mark.parametrize(("use", "stale"), [({"type": "variable"}, set()), ({}, {"D.OWN"})])
def test_a_stale_variable_spoils_the_loads_beside_its_use(tmp_path, use, stale):
    sketch = Sketch()
    sketch.job("variable:DAY", "select D.DAYS")
    sketch.job("procedure:FILL", "insert D.DAYS < S.T")
    sketch.job(
        "scenario:USE|1", step("", step("use variable:DAY", **use), "insert D.OWN < S.OK"), "insert D.FAR < S.OK"
    )
    found = effects(sketch.open(tmp_path).impact("S.T"))
    assert found == {"FILL": "fails"} | dict.fromkeys({"D.DAYS", "DAY", "USE@1", *stale}, "stale")


def test_a_job_does_not_mask_its_own_failure(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:MAKE", step("select S.T", on_error="2"), step("create S.T", type="exception"))
    sketch.job("procedure:READ", "select S.T")
    answer = sketch.open(tmp_path).impact("S.T")
    assert [item(answer, job).masked_by for job in ("MAKE", "READ")] == [(), ("MAKE",)]


def test_a_scenario_needs_no_edit_for_what_it_holds_a_copy_of(tmp_path):
    sketch = Sketch()
    for job in ("scenario:S|1", "mapping:M"):
        sketch.job(job, "use function:F")
    assert [mend.text for mend in sketch.open(tmp_path).impact("F").mends] == [
        "Edit mapping M, step '1': remove or replace its use of F."
    ]


def test_of_parallel_failures_the_nearest_is_the_evidence(tmp_path):
    sketch = Sketch()
    sketch.job("scenario:INNER|1", "select S.T")
    sketch.job("load_plan:L", step("", "run scenario:INNER|1", "select S.T", type="parallel"))
    assert [link.cause for link in item(sketch.open(tmp_path).impact("S.T"), "L").via] == ["reads"]


def test_only_the_ways_of_calling_that_go_wrong_leave_tables_empty(tmp_path):
    """Called one way, GENERIC hides its error and leaves D.A empty. Called the other, it clears D.B as it should."""
    sketch, first, second = Sketch(), {"variants": [0]}, {"variants": [1]}
    steps = step("truncate D.A", access=first), step("insert D.A < S.T", access=first, ignores_errors=True)
    sketch.job("procedure:GENERIC", *steps, step("truncate D.B", access=second), variants=[["one"], ["other"]])
    sketch.job("procedure:FILL", "insert D.B < S.T")
    found = effects(sketch.open(tmp_path).impact("S.T"))
    assert found == {"GENERIC": "silent", "D.A": "emptied", "FILL": "fails", "D.B": "stale"}


def test_a_column_that_only_filters_makes_no_column_stale(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:FIRST", "insert D.A(X) < S.T(X)")
    sketch.job("procedure:SECOND", "insert D.B(Y) < S.OK(Y) where D.A(X)")
    answer = sketch.open(tmp_path).impact("S.T.X")
    assert [each.name for each in answer.affected if each.kind is Kind.COLUMN] == ["D.A.X"]


@pytest.mark.parametrize(
    ("code", "confidence"),
    [
        ("insert into D.T\nselect X from S.OK", "inferred"),
        ("insert into D.T (X) values (1);\ninsert into D.T select X from S.OK", "exact"),
    ],
)
def test_an_insert_by_position_is_looked_for_in_its_own_statement(tmp_path, code, confidence):
    sketch = Sketch()
    sketch.job("procedure:P", step("insert D.T(X)", code=code))
    assert item(sketch.open(tmp_path).impact("D.T.X", "rename"), "P").confidence == confidence


@pytest.mark.parametrize(("first", "effect"), [("drop D.T", "emptied"), ("select S.OK", "stale")])
def test_a_create_leaves_a_table_empty_only_after_a_drop(tmp_path, first, effect):
    sketch = Sketch()
    sketch.job("procedure:P", first, "create D.T", "insert D.T < S.T")
    assert effects(sketch.open(tmp_path).impact("S.T"))["D.T"] == effect


def test_every_short_column_downstream_is_to_be_widened(tmp_path):
    sketch = Sketch()
    for job, (source, target) in {"FIRST": ("S.A", "D.B"), "SECOND": ("D.B", "D.C"), "THIRD": ("D.C", "D.E")}.items():
        sketch.job(f"procedure:{job}", f"insert {target}(V) < {source}(V)")
        sketch.node(sketch.column(sketch.dataset(source), "V"), type="VARCHAR2(5)")
    answer = sketch.open(tmp_path).impact("S.A.V", "retype", to="VARCHAR2(9)")
    assert [(mend.text[:11], len(mend.jobs)) for mend in answer.mends] == [("Widen D.B.V", 1), ("Widen D.C.V", 0)]
    assert [(each.name, each.references) for each in answer.with_effect("fails")] == [("FIRST", ())]


def test_a_reader_of_a_view_has_nothing_to_fix(tmp_path):
    sketch = Sketch()
    sketch.job("view:V", "insert D.V < S.T")
    sketch.dataset("D.V", type="view")
    sketch.job("procedure:READ", "select D.V")
    answer = sketch.open(tmp_path).impact("S.T", "move")
    assert (item(answer, "READ").effect, item(answer, "READ").references) == ("fails", ())
    assert [job.name for mend in answer.mends for job in mend.jobs] == ["V"]


def test_a_scenario_surely_loses_its_dropped_design(sketch, tmp_path):
    sketch.edge("generated_from", sketch.job("scenario:LOAD_IT|1"), "procedure:LOAD")
    scenario = item(sketch.open(tmp_path).impact("procedure:LOAD"), "LOAD_IT@1")
    assert (scenario.effect, scenario.confidence, len(scenario.notes)) == ("stale", "exact", 1)


def test_of_several_hidden_errors_the_nearest_is_the_evidence(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:INNER", "select S.T")
    sketch.job("scenario:S|1", *(step(text, ignores_errors=True) for text in ("run procedure:INNER", "select S.T")))
    sketch.job("view:V", "insert D.V < S.T")
    sketch.dataset("D.V", type="view")
    sketch.job("procedure:MAKE", "create D.V", "create S.T")
    answer = sketch.open(tmp_path).impact("S.T")
    assert [[link.cause for link in item(answer, job).via] for job in ("S@1", "MAKE")] == [["reads"], ["recreates"]]


@pytest.fixture
def generic(tmp_path):
    """Called one way it fails in a parallel step, and called the other it clears D.B and succeeds."""
    sketch, first, second = Sketch(), {"variants": [0]}, {"variants": [1]}
    fork = step("", step("select S.T", access=first), "insert D.SIDE < S.OK", type="parallel")
    steps = step("truncate D.B", access=second), step("insert D.EARLY < S.OK"), fork, step("insert D.LATE < S.OK")
    sketch.job("scenario:GENERIC|1", *steps, variants=[["one"], ["other"]])
    sketch.job("procedure:FILL", "insert D.B < S.T")
    return sketch.open(tmp_path)


def test_a_generic_job_is_judged_by_the_calls_that_go_wrong(generic):
    found = effects(generic.impact("S.T"))
    assert found == dict.fromkeys(["GENERIC@1", "FILL"], "fails") | dict.fromkeys(["D.B", "D.SIDE", "D.LATE"], "stale")
    states = generic.ask(job_steps, "GENERIC", "S.T").states
    assert list(states.values()) == ["runs", "runs", "fails", "fails", "may_be_stopped", "blocked"]


def test_a_view_that_is_already_broken_hides_no_other(tmp_path):
    sketch = Sketch()
    sketch.job("view:BOTH", "insert D.BOTH < S.T S.U")
    sketch.job("view:LAST", "insert D.LAST < S.U")
    for view in ("D.BOTH", "D.LAST"):
        sketch.job(f"procedure:READ {view}", f"select {view}")
        sketch.dataset(view, type="view")
    assert effects(sketch.open(tmp_path).impact(["S.T", "S.U"]))["READ D.LAST"] == "fails"


def test_a_spelt_column_is_one_sure_reference_beside_a_renamed_table(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:SPELT", "select S.T(X)")
    sketch.job("procedure:STAR", step("select S.T(X)", code="select * from S.T"))
    sketch.dataset("S.OTHER")
    answer = sketch.open(tmp_path).impact(["S.T.X", "S.OTHER"], "rename")
    assert [(each.name, each.confidence, len(each.references)) for each in answer.affected] == [
        ("SPELT", "exact", 1),
        ("STAR", "inferred", 1),
    ]


def test_of_two_ways_of_one_length_the_sure_one_is_the_evidence(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:GUESS", step("insert D.T < S.T", access={"confidence": "inferred"}))
    sketch.job("procedure:SURE", "insert D.OTHER < S.T", "insert D.U < S.OK")
    sketch.job("procedure:MAYBE", step("select S.T", access={"confidence": "inferred"}), "insert D.U < S.OK")
    assert item(sketch.open(tmp_path).impact("S.T"), "D.U").via[-1].job.name == "SURE"


def test_a_stale_variable_does_nothing_in_a_disabled_step(tmp_path):
    sketch = Sketch()
    sketch.job("variable:DAY", "select D.DAYS")
    sketch.job("procedure:FILL", "insert D.DAYS < S.T")
    sketch.job("procedure:OFF", step("use variable:DAY; insert D.OFF < S.OK", disabled=True))
    assert set(effects(sketch.open(tmp_path).impact("S.T"))) == {"FILL", "D.DAYS", "DAY"}


def test_a_table_that_a_job_two_calls_down_fills_is_not_empty(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:INNER", "insert D.T < S.OK")
    sketch.job("package:MIDDLE", "run procedure:INNER")
    sketch.job("scenario:TOP|1", "truncate D.T", "run package:MIDDLE", "insert D.T < S.T")
    assert effects(sketch.open(tmp_path).impact("S.T"))["D.T"] == "stale"


def test_a_failing_branch_is_not_stopped_by_its_own_failure(tmp_path):
    sketch = Sketch()
    sketch.job("load_plan:L", step("", step("", "insert D.BEFORE < S.OK", "select S.T"), type="parallel"))
    assert effects(sketch.open(tmp_path).impact("S.T")) == {"L": "fails"}
