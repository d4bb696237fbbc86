"""What each kind of subject, and each change, takes away."""

import pytest

from odigraph.errors import InputError
from odigraph.model import Kind
from tests.graphs import Sketch, effects, item, step


def columns(answer):
    return {one.name for one in answer.affected if one.kind is Kind.COLUMN}


@pytest.fixture
def sketch():
    sketch = Sketch()
    sketch.job("mapping:COPY", "insert D.A(ID,NAME) < S.T(ID,NAME) where S.T(FLAG)")
    sketch.job("mapping:IDS", "insert D.IDS(ID) < S.T(ID)")
    sketch.job("mapping:MART", "insert M.B(KEY,LABEL) < D.A(ID,NAME)")
    return sketch


def test_a_column_fails_only_the_jobs_that_name_it(sketch, tmp_path):
    answer = sketch.open(tmp_path).impact("s.t.name")
    assert effects(answer) == {"COPY": "fails", "D.A": "stale", "M.B": "stale"}
    assert columns(answer) == {"D.A.NAME", "M.B.LABEL"}


def test_a_km_reaches_the_models_that_name_it(sketch, tmp_path):
    sketch.edge("uses", sketch.node("model:SRC"), sketch.node("km:JKM"))
    assert effects(sketch.open(tmp_path).impact("JKM")) == {"SRC": "stale"}


def test_a_filter_column_makes_datasets_stale_but_no_column(sketch, tmp_path):
    answer = sketch.open(tmp_path).impact("S.T.FLAG")
    assert effects(answer) == {"COPY": "fails", "D.A": "stale", "M.B": "stale"}
    assert columns(answer) == set()


def test_a_table_makes_stale_the_columns_that_it_flows_into(sketch, tmp_path):
    graph = sketch.open(tmp_path)
    assert columns(graph.impact("D.A")) == {"M.B.KEY", "M.B.LABEL"}
    assert columns(graph.impact("D.A", columns=False)) == set()


def test_a_star_over_unknown_columns_is_an_inferred_use(sketch, tmp_path):
    sketch.job("procedure:STAR", step("select S.T", access={"any_column": True}))
    star = item(sketch.open(tmp_path).impact("S.T.NAME"), "STAR")
    assert (star.effect, star.confidence) == ("fails", "inferred")


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (["truncate S.T"], {"LOAD": "fails", "S.T": "emptied"}),
        ([step("create S.T(X)", ignores_errors=True)], {"LOAD": "fails", "S.T": "stale"}),
        (["drop S.T", "create S.T(X)"], {"LOAD": "silent"}),
    ],
)
def test_the_load_of_a_dropped_columns_table(tmp_path, before, expected):
    sketch = Sketch()
    sketch.job("procedure:LOAD", *before, "insert S.T(X) < SRC.T(X)")
    assert effects(sketch.open(tmp_path).impact("S.T.X")) == expected


@pytest.fixture
def views(tmp_path):
    sketch = Sketch()
    sketch.job("view:S.V", "create S.V(ID,NAME) < S.T(ID,NAME)")
    sketch.job("procedure:DDL", "create S.W(ID) < S.V(ID)")
    sketch.job("procedure:SNAPSHOT", "create S.COPY(ID) < S.T(ID)")
    for view in ("S.V", "S.W"):
        sketch.dataset(view, type="view")
    sketch.job("mapping:NAMES", "select S.V(NAME)")
    sketch.job("mapping:IDS", "select S.W(ID)")
    sketch.job("mapping:COPIES", "select S.COPY(ID)")
    return sketch.open(tmp_path)


def failing(answer):
    return {one.name for one in answer.with_effect("fails")}


@pytest.mark.parametrize(
    ("subject", "change", "expected"),
    [
        ("S.T", "drop", {"S.V", "DDL", "SNAPSHOT", "NAMES", "IDS"}),
        ("S.T.NAME", "rename", {"S.V", "DDL", "NAMES", "IDS"}),
        ("S.T.NAME", "retype", {"NAMES"}),
        ("S.T.ID", "retype", {"DDL", "SNAPSHOT", "IDS"}),
        ("S.V", "drop", {"DDL", "NAMES", "IDS"}),
    ],
)
def test_views_pass_a_break_or_a_type_on(views, subject, change, expected):
    assert failing(views.impact(subject, change)) == expected


def test_a_view_does_not_recreate_itself(views):
    assert views.impact("S.V").with_effect("silent") == []


def test_retyping_is_never_certain_and_takes_a_whole_table(sketch, tmp_path):
    answer = sketch.open(tmp_path).impact("S.T", "retype")
    assert {(job.name, job.confidence) for job in answer.with_effect("fails")} == {
        ("COPY", "inferred"),
        ("IDS", "inferred"),
    }


@pytest.mark.parametrize("subject", ["S", "schema:s", "DB:S"])
def test_nothing_is_created_again_in_a_schema_that_is_gone(sketch, tmp_path, subject):
    sketch.job("procedure:MAKE", "create S.U")
    answer = sketch.open(tmp_path).impact(subject, "move")
    assert failing(answer) == {"COPY", "IDS", "MAKE"}
    assert "S.U" not in effects(answer)


def test_a_data_server_takes_only_its_own_datasets(sketch, tmp_path):
    sketch.job("mapping:REMOTE", "insert D.R < OPS:S.T")
    assert effects(sketch.open(tmp_path).impact("OPS")) == {"REMOTE": "fails", "D.R": "stale"}


def test_a_dropped_job_fails_its_callers_but_its_scenario_runs_on(sketch, tmp_path):
    sketch.job("package:K", "run mapping:COPY", "run mapping:IDS")
    sketch.edge("generated_from", sketch.job("scenario:RUN|001", "insert D.A < S.T"), "mapping:COPY")
    sketch.job("load_plan:L", "run scenario:RUN|001")
    graph = sketch.open(tmp_path)
    answer = graph.impact("COPY")
    stale = dict.fromkeys(["RUN@001", "D.A", "M.B", "D.IDS"], "stale")
    assert effects(answer) == {"K": "fails", "IDS": "blocked"} | stale
    assert columns(answer) == {"D.A.ID", "D.A.NAME", "M.B.KEY", "M.B.LABEL"}
    assert effects(graph.impact("COPY", "rename")) == {}
    assert effects(graph.impact("RUN", "rename"))["L"] == "fails"


@pytest.mark.parametrize(
    ("used", "expected"),
    [
        ("variable:X", {"M": "fails", "S@1": "fails", "D.A": "stale", "D.B": "emptied"}),
        ("km:X", {"M": "fails", "S@1": "stale", "D.A": "stale"}),
        ("function:X", {"M": "fails", "S@1": "stale", "D.A": "stale"}),
        ("sequence:X", {"M": "fails", "S@1": "fails", "D.A": "emptied", "D.B": "emptied"}),
    ],
)
def test_things_that_jobs_use(tmp_path, used, expected):
    sketch = Sketch()
    sketch.job("mapping:M", f"truncate D.A; insert D.A < S.T; use {used}")
    sketch.job("scenario:S|1", "truncate D.B", f"use {used}; insert D.B < S.T")
    assert effects(sketch.open(tmp_path).impact("X")) == expected


def test_a_km_of_the_whole_job_stops_it_before_it_starts(tmp_path):
    sketch = Sketch()
    sketch.edge("uses", sketch.job("mapping:M", "truncate D.A", "insert D.A < S.T"), sketch.node("km:IKM"))
    assert effects(sketch.open(tmp_path).impact("IKM")) == {"M": "fails", "D.A": "stale"}


def test_only_live_scenario_versions_count(tmp_path):
    sketch = Sketch()
    sketch.job("scenario:S|001", "insert D.OLD(X) < S.T(X)", status="superseded")
    sketch.job("scenario:S|002", "insert D.NEW(X) < S.T(X)", status="latest")
    answer = sketch.open(tmp_path).impact("S.T")
    assert effects(answer) == {"S@001": "dormant", "S@002": "fails", "D.NEW": "stale"}
    assert columns(answer) == {"D.NEW.X"}
    assert item(answer, "S@002").notes == ("Its status is latest: it has no known caller.",)


def test_consumers_are_listed_with_their_owners(sketch, tmp_path):
    sketch.edge("reads", sketch.node("consumer:Report", owner="Finance"), sketch.column(sketch.dataset("M.B"), "KEY"))
    sketch.edge("reads", sketch.node("consumer:Ids"), sketch.column(sketch.dataset("S.T"), "ID"))
    sketch.edge("reads", sketch.node("consumer:Dump"), sketch.dataset("S.T"))
    answer = sketch.open(tmp_path).impact("S.T.NAME")
    assert {
        (one.name, one.effect, one.confidence, one.owner) for one in answer.affected if one.kind is Kind.CONSUMER
    } == {
        ("Report", "stale", "exact", "Finance"),
        ("Dump", "fails", "inferred", None),
    }


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["COPY", "retype"], {}, "has no type"),
        (["PROJECT"], {}, "Impact takes"),
        (["S.T", "burn"], {}, "drop, move, rename, retype"),
        (["S.T"], {"to": "X"}, "the change is drop"),
        (["S.T"], {"depth": 0}, "1 or more"),
        ([[]], {}, "at least one"),
    ],
)
def test_refusals(sketch, tmp_path, arguments, options, message):
    sketch.node("project:PROJECT")
    with pytest.raises(InputError, match=message):
        sketch.open(tmp_path).impact(*arguments, **options)


def test_a_star_may_survive_a_rename_but_not_a_drop(tmp_path):
    sketch = Sketch()
    sketch.job("procedure:STAR", step("select S.T(ID)", code="insert into PAID select * from S.T"))
    sketch.job("procedure:NAMED", step("select S.T(ID)", code="select t.id from S.T t"))
    graph = sketch.open(tmp_path)
    for change, star in (("rename", "inferred"), ("drop", "exact")):
        assert {job.name: job.confidence for job in graph.impact("ID", change).affected} == {
            "STAR": star,
            "NAMED": "exact",
        }


def test_writing_a_file_creates_it_again(tmp_path):
    sketch = Sketch()
    sketch.dataset("out.sales", type="file")
    sketch.job("mapping:WRITE", "insert out.sales < S.T")
    sketch.job("mapping:READ", "select out.sales")
    assert effects(sketch.open(tmp_path).impact("sales", "move")) == {"WRITE": "silent", "READ": "fails"}
