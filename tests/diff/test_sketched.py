"""Jobs, tables, flows, gaps and breaks, each on two small graphs that differ in one way."""

from dataclasses import replace

import pytest

import odigraph
from odigraph.logic.form import Formula, Load, LoadMode, TargetColumn
from odigraph.logic.storage import pack
from odigraph.model import Confidence, Subtype
from odigraph.stores import open_store
from tests.diff.shop import breaks, flows, listed
from tests.graphs import Sketch, step

COPY = "insert B.OUT(N) < A.IN(N)"
LOGS = {"logs": {"from": "2026-01-01", "to": "2026-01-02"}}


@pytest.fixture
def between(tmp_path):
    """`old_info` and `new_info` replace fields of each graph's info."""

    def opened(name, sketch, info):
        graph, location = sketch.graph(), str(tmp_path / name)
        open_store(location).replace(graph._replace(info=replace(graph.info, **info or {})))
        return odigraph.open(location)

    return lambda old, new, old_info=None, new_info=None: opened("a", old, old_info).diff(opened("b", new, new_info))


def doing(*steps, job="procedure:P", **attributes):
    sketch = Sketch()
    sketch.job(job, *steps, **attributes)
    return sketch


def details(differences):
    return [tuple(detail) for each in differences for detail in each.details]


def act(text, **facts):
    """A step whose code does not show what it does."""
    return step(text, code=None, **facts)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (act("select A.X"), act("select A.Y"), [("reads", "A.X", None), ("reads", None, "A.Y")]),
        (act("update A.X"), act("merge A.X"), [("writes (update)", "A.X", None), ("writes (merge)", None, "A.X")]),
        (act("use variable:V"), act("use variable:V; use sequence:S"), [("uses", None, "sequence S")]),
        (
            act("run procedure:Q"),
            act("run procedure:Q", access={"options": {"B": "2", "A": "1"}}),
            [("runs", "procedure Q", None), ("runs", None, "procedure Q with A=1, B=2")],
        ),
        (act("use km:K"), act("use km:K", access={"options": {"A": "1"}}), []),
        (act("run scenario:S|001"), act("run scenario:S|002"), []),
        (act(""), act("select A.X", access={"confidence": "observed"}), []),
    ],
)
def test_what_a_job_does(between, old, new, expected):
    answer = between(doing(old), doing(new))
    assert details(job for job in answer.jobs if job.name == "P") == expected


def named(names, **facts):
    return [step(name=name, **facts) for name in names]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (named("ABC"), named("AC"), [("step", "B", None)]),
        (named("ABC"), named("ACB"), [("step order", "A, B, C", "A, C, B")]),
        (named("ABC", branching=True), named("ACB", branching=True), []),
        (named("AB", branching=True), named("BA", branching=True), [("step order", "A, B", "B, A")]),
        (named("AB"), [step(name="A", on_ko="B"), step(name="B")], [("step 'A', on ko", None, "B")]),
        (named("A"), [step("", step(name="B"), name="A")], [("step", None, "A / B")]),
        (named("A", code="a\n b"), named("A", code="a b"), [("step 'A', code", "a\nb", "a b")]),
        (named("A", code="a\n b", dialect="oracle"), named("A", code="a b", dialect="oracle"), []),
        (named("A", source_code="a"), named("A", source_code="b"), [("step 'A', source code", "a", "b")]),
    ],
)
def test_steps(between, old, new, expected):
    assert details(between(doing(*old), doing(*new)).jobs) == expected


def test_steps_of_one_name_are_numbered(between):
    old, new = doing(step()), doing(step(), step(), step())
    for sketch in (old, new):
        for id_ in [id_ for id_ in sketch.nodes if id_.startswith("step:")]:
            sketch.node(id_, "Task")
    assert details(between(old, new).jobs) == [("step", None, "Task (2)"), ("step", None, "Task (3)")]


def scheduled(*steps, **facts):
    sketch = doing(*steps, job="scenario:S|001")
    sketch.edge("schedules", sketch.node("schedule:S", **{"when": "daily", "active": True} | facts), "scenario:S|001")
    return sketch


@pytest.mark.parametrize(
    ("facts", "info", "expected"),
    [
        ({"agent": "A"}, {}, [("schedule", "daily", "daily, agent A")]),
        ({"active": False}, {}, [("schedule", "daily", None)]),
        ({"when": "hourly"}, {"context": "DEV"}, []),
    ],
)
def test_active_schedules_are_compared_within_one_context(between, facts, info, expected):
    assert details(between(scheduled(), scheduled(**facts), new_info=info).jobs) == expected


def modelled(columns=None, sketch=None, name="A.IN", **facts):
    """`columns` gives the facts of each. Without any, only code names the table."""
    sketch = sketch or doing(COPY)
    sketch.dataset("A.KEPT", models=["A"])
    table = sketch.dataset(name, **facts)
    for position, (column, own) in enumerate((columns or {}).items()):
        sketch.dataset(name, described=True)
        sketch.node(sketch.column(table, column), position=position, **own)
    return sketch


@pytest.mark.parametrize(
    ("old", "new", "status", "detail"),
    [
        ({"models": ["A", "B"]}, {}, "removed", ("declared", "in model A, B", "only in code")),
        ({}, {"described": True}, "changed", ("declared", "only in code", "in the database")),
        ({"settings": {"COL N": "a"}}, {"settings": {"COL N": "b"}}, "changed", ("settings / COL N", "a", "b")),
        (
            {
                "constraints": [
                    {"name": "FK", "type": "foreign_key", "references": "LIVE.X"},
                    {"name": "CK", "type": "condition"},
                ]
            },
            {
                "constraints": [
                    {"name": "FK", "type": "foreign_key", "references": "TEST.Y"},
                    {"name": "CK", "type": "condition"},
                ]
            },
            "changed",
            ("constraints / FK / references", "X", "Y"),
        ),
    ],
)
def test_a_table(between, old, new, status, detail):
    [table] = between(modelled(**old), modelled(**new)).datasets
    assert (table.status, table.details) == (status, (detail,))


def test_tables_that_only_code_names_say_so_and_removals_come_first(between):
    answer = between(doing("select A.Z"), modelled(sketch=doing(), name="A.NEW"))
    assert [(each.name, each.details) for each in answer.datasets] == [
        ("A.Z", (("declared", "only in code", None),)),
        ("A.KEPT", ()),
        ("A.NEW", (("declared", None, "only in code"),)),
    ]


@pytest.mark.parametrize(
    ("old", "new", "status", "detail"),
    [
        ({}, {"M": {"type": "DATE"}}, "added", ("declared", None, "DATE")),
        ({}, {"N": {}}, "added", ("declared", "only in code", "without a type")),
        ({"M": {"type": "DATE"}}, {}, "removed", ("declared", "DATE", None)),
        ({"N": {"type": "DATE"}}, {}, "removed", ("declared", "DATE", "only in code")),
        ({"N": {}}, {"N": {"type": "DATE"}}, "changed", ("type", None, "DATE")),
    ],
)
def test_a_column(between, old, new, status, detail):
    answer = between(*(modelled({"K": {}} | own, settings={"COL M": "x"} if "M" in own else {}) for own in (old, new)))
    assert [(each.status, each.database, *each.details) for each in answer.columns] == [(status, "oracle://db", detail)]
    assert (answer.datasets, answer.breaking) == ((), detail[2] == "only in code")


def flowing(*changes):
    sketch = doing(COPY)
    sketch.flows = [sketch.flows[0]._replace(**{"expression": "N"} | each) for each in changes]
    return sketch


FILTER = {"subtype": Subtype.FILTER}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([{}], [{"expression": " N -- same"}], []),
        ([{}], [FILTER], [("changed", "FILTER", ("subtype", "IDENTITY", "FILTER"))]),
        ([{}], [{}, FILTER, {"subtype": Subtype.JOIN}], [("added", "FILTER"), ("added", "JOIN")]),
        (
            [{}, FILTER],
            [FILTER | {"expression": "M"}],
            [("removed", "IDENTITY"), ("changed", "FILTER", ("expression", "N", "M"))],
        ),
    ],
)
def test_flows_between_the_same_ends(between, old, new, expected):
    assert [
        (each.status, each.subtype, *each.details) for each in between(flowing(*old), flowing(*new)).flows
    ] == expected


@pytest.mark.parametrize(("old_info", "subtypes", "notes"), [(LOGS, ["FILTER", "IDENTITY"], 0), ({}, ["FILTER"], 1)])
def test_observed_flows_count_only_if_both_graphs_have_logs(between, old_info, subtypes, notes):
    answer = between(flowing(), flowing({"confidence": Confidence.OBSERVED}, FILTER), old_info, LOGS)
    assert [each.subtype for each in answer.flows] == subtypes
    assert [note.startswith("The old graph has no run logs") for note in answer.notes] == [True] * notes


@pytest.mark.parametrize(
    ("status", "expected"), [("called", {("removed", "A.IN.N", "B.OUT.N")}), ("superseded", set())]
)
def test_a_removed_scenario_loses_flows_only_if_it_ran(between, status, expected):
    old, new = doing(COPY, job="scenario:S|001", status=status), doing(job="scenario:T|001")
    assert flows(between(old, new)) == expected


def test_the_highest_version_that_ran_is_the_one_taken_over_from(between):
    old = doing(job="scenario:S|9")
    old.job("scenario:S|10")
    answer = between(old, doing(job="scenario:S|11"))
    assert listed(answer.jobs) == {("removed", "S@9"), ("changed", "S@11")}
    assert details(answer.jobs) == [("version", "10", "11")]


@pytest.mark.parametrize(("folders", "facts"), [("BC", {"folder": "F"}), ("B", {})])
def test_a_namesake_is_another_job_unless_it_alone_came_from_a_folder(between, folders, facts):
    new = Sketch()
    for folder in folders:
        new.job(f"procedure:P|{folder}", **facts)
    answer = between(doing(job="procedure:P|A", **facts), new)
    assert [job.status for job in answer.jobs] == ["removed", *["added"] * len(folders)]


def with_gaps(number, reason="encrypted", **facts):
    sketch = doing(job="scenario:P|001", **facts)
    for _ in range(number):
        sketch.gap("scenario:P|001", reason)
    return sketch


@pytest.mark.parametrize(
    ("old", "new", "fresh"),
    [
        (with_gaps(1), with_gaps(3), 2),
        (with_gaps(1, status="superseded"), with_gaps(1), 1),
        (with_gaps(0), with_gaps(1, status="superseded"), 0),
    ],
)
def test_a_gap_is_new_where_code_that_runs_had_fewer(between, old, new, fresh):
    assert len(between(old, new).gaps) == fresh


@pytest.mark.parametrize(("reason", "unreadable"), [("encrypted", ["P"]), ("unknown_routine", [])])
def test_encrypted_code_is_noted_as_unreadable(between, reason, unreadable):
    answer = between(with_gaps(1, reason), with_gaps(1, reason))
    assert [job.name for job in answer.unreadable] == unreadable
    assert [note.endswith("has changed, in: P@001.") for note in answer.notes] == [True] * len(unreadable)


def test_a_graph_from_before_logic_was_stored_is_noted(between):
    answer = between(doing(COPY), doing(step(COPY, logic="[]")))
    assert [note.partition(",")[0] for note in answer.notes] == ["An earlier release harvested one graph"]


def read(sketch):
    sketch.job("procedure:Reader", "select B.OUT(N)", owner="Ann")
    return sketch


def sureness(answer):
    return [(each.reason, *(one.confidence for one in each.dependents)) for each in answer.breaks]


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("alter B.OUT(N)", "is no longer loaded by procedure P, or by anything else"),
        ("insert B.OUT(M)", "is no longer filled by procedure P, or by anything else"),
        ("insert B.OUT", None),
        (step("insert B.OUT(M)", access={"any_column": True}), None),
        ("create B.OUT(N) < A.IN(N)", None),
    ],
)
def test_a_lost_load_names_the_job_that_did_it(between, new, reason):
    assert sureness(between(read(doing(COPY)), read(doing(new)))) == ([(reason, "exact")] if reason else [])


@pytest.mark.parametrize(("info", "breaking"), [(LOGS, True), ({}, False)])
def test_a_load_seen_only_in_logs_is_lost_only_if_the_new_graph_has_logs(between, info, breaking):
    old = read(doing(step(COPY, access={"confidence": "observed"})))
    assert between(old, read(doing()), LOGS, info).breaking is breaking


def test_a_loader_that_nothing_starts_any_more_is_a_likely_break(between):
    old, new = read(doing(COPY)), read(doing(COPY))
    old.job("package:K", "run procedure:P")
    new.job("package:K")
    reason = "is loaded only by procedure P, which no package or scenario runs any more"
    assert sureness(between(old, new)) == [(reason, "inferred")]


@pytest.mark.parametrize(("active", "reasons"), [(True, []), (False, ["which no load plan or schedule runs any more"])])
def test_an_active_schedule_takes_over_from_a_load_plan(between, active, reasons):
    old, new = read(doing(COPY, job="scenario:S|001")), read(scheduled(COPY, active=active))
    old.job("load_plan:L", "run scenario:S|001")
    new.job("load_plan:L")
    assert [each.reason.partition(", ")[2] for each in between(old, new).breaks] == reasons


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ({"M": {}}, ("was removed", "exact")),
        ({"N": {"type": "DATE"}}, ("changed type from CHAR(5) to DATE", "inferred")),
        ({"N": {"type": "CHAR(9)"}}, ("changed type from CHAR(5) to CHAR(9), and no longer fits B.OUT.N", "inferred")),
    ],
)
def test_a_new_type_is_only_a_likely_break_and_no_column_is_listed_downstream(between, column, expected):
    short = {"N": {"type": "CHAR(5)"}}
    answer = between(*(modelled(own, modelled(short, name="B.OUT")) for own in (short, column)))
    assert sureness(answer) == [expected]
    assert {each.name for each in answer.breaks[0].downstream} <= {"B.OUT"}


def test_a_column_that_was_too_short_before_is_no_new_break(between):
    old, new = (
        modelled({"N": {"type": f"CHAR({n})"}}, modelled({"N": {"type": "CHAR(2)"}}, name="B.OUT")) for n in "59"
    )
    assert breaks(between(old, new)) == {}


def test_a_load_that_only_the_new_logs_show_still_counts(between):
    new = read(doing(step(COPY, access={"confidence": "observed"})))
    assert not between(read(doing(COPY)), new, new_info=LOGS).breaking


def test_a_version_that_does_not_run_takes_over_from_none(between):
    new = doing(job="scenario:S|002")
    new.job("scenario:S|001", status="superseded")
    assert listed(between(doing(job="scenario:S|002"), new).jobs) == {("added", "S@001")}


def test_a_wider_column_hurts_only_plain_copies(between):
    def measured(size):
        target = modelled({"N": {"type": "CHAR(5)"}}, flowing({"subtype": Subtype.TRANSFORMATION}), name="B.OUT")
        return modelled({"N": {"type": f"CHAR({size})"}}, target)

    assert not between(measured(5), measured(9)).breaking


def test_a_removed_table_hurts_the_views_that_read_it(between):
    old, new = (modelled(sketch=doing(COPY, job="view:V"), **facts) for facts in ({"models": ["A"]}, {}))
    assert breaks(between(old, new)) == {("removed", "A.IN"): {"V": "fails"}}


def test_a_version_that_ran_before_is_its_own_predecessor(between):
    old, new = doing(job="scenario:S|001"), doing(job="scenario:S|001")
    for sketch in (old, new):
        sketch.job("scenario:S|002", COPY)
    assert not between(old, new).changed


def test_an_idle_scenario_version_in_a_folder_is_not_taken_for_another(between):
    old, new = (doing(job=f"scenario:S|{version}", folder="F", status="superseded") for version in ("001", "002"))
    assert listed(between(old, new).jobs) == {("removed", "S@001"), ("added", "S@002")}


def test_a_reach_is_truncated_if_it_is_cut_beyond_a_filtered_table(between, monkeypatch):
    def estate(text):
        sketch = doing(
            "insert C.KEPT(N) < A.IN(N) where B.OUT(N)", *(f"insert D.T{n}(N) < C.KEPT(N)" for n in range(9))
        )
        load = Load(sketch.dataset("B.OUT"), LoadMode.APPEND, None, (TargetColumn("N", (0,)),), (Formula("N", text),))
        sketch.job("mapping:M", step(COPY, logic=pack([load])))
        return sketch

    monkeypatch.setattr("odigraph.diff.logic.MAX_REACHED", 5)
    assert [each.downstream.truncated for each in between(estate("N"), estate("-N")).logic] == [True]
