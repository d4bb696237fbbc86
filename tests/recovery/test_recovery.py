"""After a failure: what is empty or old, which jobs to hold, and what to run again."""

import json
from datetime import datetime

import pytest

import odigraph
from odigraph.errors import InputError, NameLookupError
from odigraph.recovery import recovery_markdown
from odigraph_service.demo.estate import Estate, schedule, session
from tests.command_line import output_of
from tests.graphs import Sketch, step
from tests.harvesting import Harvested

NOW = datetime(2026, 3, 6, 5, 0)
"""A Friday."""
TABLES = "RAW STAGED AUDITS FACT HISTORY MART RANKED NOTES SENT SUMS A B OTHER DAYS"
COPY = "insert into DW.{1} select * from DW.{0}".format
FILES = {
    "crontab": "0 6 * * MON startscen.sh EXPORT 001 GLOBAL\n30 5 * * * startscen.sh EXPORT 001 TEST\n",
    "objects.sql": "create view DW.SHOWN as select * from DW.MART;\n"
    "create procedure DW.SUM_UP is begin delete from DW.SUMS; insert into DW.SUMS select * from DW.FACT; end;\n/\n",
}


def reload(estate, name, source, target, *more):
    return estate.procedure(name, f"truncate table DW.{target}", COPY(source, target), *more, on="DW")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """NIGHT runs STAGE, then FACTS, then RANKS beside MARTS, then LAST. STAGE reads yesterday's facts."""
    folder, estate = tmp_path_factory.mktemp("night"), Estate()
    for table in TABLES.split():
        estate.table(f"DW.{table}", "ID")
    stage = estate.scenario(reload(estate, "Stage", "RAW where ID > (select max(ID) from DW.FACT)", "STAGED"))
    audit = estate.procedure("Audit", COPY("RAW", "AUDITS"), on="DW")
    fact = reload(estate, "Fact", "STAGED", "FACT", COPY("FACT", "HISTORY"))
    facts = estate.scenario(estate.package("Facts", audit, fact))
    ranks, marts = (
        estate.scenario(reload(estate, *job)) for job in (("Ranks", "SHOWN", "RANKED"), ("Marts", "FACT", "MART"))
    )
    last = estate.scenario(estate.procedure("Last", COPY("RAW", "NOTES"), on="DW"))
    plan = estate.load_plan("NIGHT", stage, facts)
    plan.root.parallel(ranks, marts, estate.scenario(reload(estate, "Beside", "RAW", "OTHER")))
    plan.root.run(last)
    schedule(plan, "01:30")
    estate.scenario(estate.procedure("Export", COPY("RANKED", "SENT"), on="DW"))
    estate.load_plan("WEEK", estate.scenario(estate.procedure("Sums", "begin DW.SUM_UP; end;", on="DW")))
    estate.variable("DAY", query="select max(ID) from DW.HISTORY", on="DW")
    estate.procedure(
        "By day", "insert into DW.DAYS select #DW.DAY from dual where not exists (select 1 from DW.DAYS)", on="DW"
    )
    lenient = estate.procedure("Lenient").task(COPY("RAW", "A"), "DW", name="Try", ignore_errors=True)
    estate.package("By hand", reload(estate, "First", "RAW", "A"), reload(estate, "Second", "A", "B"), lenient)
    twice = estate.procedure("Twice", "select * from DW.RAW", on="DW")
    for name in ("ONE", "TWO"):
        estate.scenario(estate.package(name, twice))
    failed = session(facts, datetime(2026, 3, 5, 1, 30), status="E", failed_task="Task 2")
    for row in (failed, *failed.children):
        row.set(SessNo=501)
    session(marts, datetime(2026, 3, 6, 2, 0), status="E").set(SessNo=502)
    session(marts, datetime(2026, 3, 6, 3, 0)).set(SessNo=503)
    session(last, datetime(2026, 3, 6, 4, 0), status="E", context="TEST").set(SessNo=504)
    estate.write(folder / "in")
    for name, text in FILES.items():
        (folder / "in" / name).write_text(text)
    return Harvested(folder, folder / "in").location


@pytest.fixture(scope="module")
def graph(store):
    return odigraph.open(store)


@pytest.fixture(scope="module")
def plan(graph):
    return graph.recover("FACTS", step="Fact/Task 2", now=NOW)


def names(items):
    return [item.name.removeprefix("DW.") for item in items]


def test_what_is_empty_and_what_is_old(plan):
    assert [(item.name, item.certain, item.reason) for item in plan.emptied] == [
        ("DW.FACT", True, "It was cleared by scenario FACTS@001, and not loaded again.")
    ]
    assert set(names(plan.stale)) == {"HISTORY", "MART", "SHOWN", "RANKED", "NOTES", "SENT", "SUMS", "OTHER", "DAYS"}
    assert plan.notes == ()


def test_reruns_follow_the_plan_and_the_data(plan):
    """STAGE ran before the failure. RANKS stands before MARTS in their parallel step, but reads its table."""
    assert names(plan.rerun) == ["FACTS", "MARTS", "RANKS", "BESIDE", "LAST", "By day", "EXPORT", "SUMS"]
    assert [item.reason for item in plan.rerun[::3]] == ["It failed.", "It did not start.", "It reads DW.RANKED."]


def test_a_rerun_that_would_insert_twice_has_a_warning(plan):
    assert {item.name: names(item.inserts_twice) for item in plan.rerun if item.warning} == {
        "FACTS": ["AUDITS"],
        "EXPORT": ["SENT"],
    }
    assert "Restart the failed session instead" in plan.rerun[0].warning


def test_jobs_that_read_bad_data_are_held_by_their_next_start(plan):
    assert [(item.name, item.next_start, [start.reloads_first for start in item.starts]) for item in plan.hold] == [
        ("MARTS", "2026-03-07T01:30", [True]),
        ("RANKS", "2026-03-07T01:30", [True]),
        ("EXPORT", "2026-03-09T06:00", [False]),
        ("By day", None, []),
        ("SUMS", None, []),
    ]
    assert plan.hold[0].reason == "It reads DW.FACT (empty)."


@pytest.mark.parametrize(
    ("step", "emptied", "twice"),
    [
        ("Audit", [], []),
        ("fact/task 1", [], ["AUDITS"]),
        ("Task 3", [], ["AUDITS"]),
        ("Fact", ["FACT?"], ["AUDITS", "HISTORY"]),
        (None, ["FACT?"], ["AUDITS", "HISTORY"]),
    ],
)
def test_the_plan_is_as_sharp_as_the_step(graph, step, emptied, twice):
    plan = graph.recover("FACTS", step=step)
    assert [item.name[3:] + "?" * (not item.certain) for item in plan.emptied] == emptied
    assert names(plan.rerun[0].inserts_twice) == twice
    assert any("is not known" in note for note in plan.notes) == bool(emptied)


def test_a_parallel_sibling_may_have_been_stopped(graph):
    plan = graph.recover("NIGHT", step="MARTS")
    assert (plan.job.label, names(plan.emptied)) == ("MARTS@001", ["MART"])
    assert [(item.name, item.certain) for item in plan.rerun] == [
        ("MARTS", True),
        ("RANKS", True),
        ("BESIDE", False),
        ("LAST", True),
        ("EXPORT", True),
    ]
    assert {item.name: item.reason for item in plan.stale if not item.certain} == {
        "DW.OTHER": "It may not have been loaded by scenario BESIDE@001."
    }


def test_a_load_plan_is_never_among_the_reruns(graph):
    assert names(graph.recover("NIGHT").rerun)[:6] == ["STAGE", "FACTS", "MARTS", "RANKS", "BESIDE", "LAST"]


@pytest.mark.parametrize(
    ("job", "step", "found"),
    [
        ("procedure:Fact", "Task 2", "FACTS Fact/Task 2"),
        ("package:Facts", "Task 3", "FACTS Fact/Task 3"),
        ("package:Facts", "Fact", "FACTS Fact"),
        ("procedure:Marts", "Task 2", "MARTS Marts/Task 2"),
        ("NIGHT", "Task 3", "FACTS Fact/Task 3"),
        ("last", None, "LAST Last/Task 1"),
    ],
)
def test_the_failure_is_put_in_the_scenario_that_ran(graph, job, step, found):
    plan = graph.recover(job, step=step)
    assert f"{plan.job.name} {plan.step}" == found
    assert plan.job.kind == "scenario"


@pytest.mark.parametrize(
    ("job", "step", "emptied", "rerun"),
    [
        ("First", "Task 2", ["A"], ["First", "Second", "Lenient"]),
        ("By hand", "Second", ["B"], ["By hand"]),
        ("By hand", "Task 2 #2", None, None),
    ],
)
def test_designs_without_a_scenario_are_run_themselves(graph, job, step, emptied, rerun):
    if emptied is None:
        with pytest.raises(NameLookupError, match="could mean 2 steps") as error:
            graph.recover(job, step=step)
        assert names(graph.recover(job, step=error.value.candidates[1]).emptied) == ["B"]
    else:
        plan = graph.recover(job, step=step)
        assert (names(plan.emptied), names(plan.rerun)) == (emptied, rerun)


def test_an_ignored_error_does_not_end_the_job(graph):
    assert graph.recover("Lenient", step="Try").notes == (
        "An error there does not end the job, because step 'Try' ignores errors.",
    )


@pytest.mark.parametrize(
    ("job", "number", "found"),
    [
        (None, 501, "501 FACTS Fact/Task 2"),
        (None, "Last", "502 MARTS Marts"),
        ("FACTS", "last", "501 FACTS Fact/Task 2"),
        ("NIGHT", "502", "502 MARTS Marts"),
    ],
)
def test_a_session_gives_the_job_and_the_task(graph, job, number, found):
    plan = graph.recover(job, session=number)
    assert f"{plan.session} {plan.job.name} {plan.step}" == found


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        (None, {}, "Name the job that failed"),
        ("FACTZ", {}, "(?s)Did you mean:.*FACTS"),
        ("DW.RAW", {}, "is not a job"),
        (
            "FACTS",
            {"step": "Audti"},
            "Scenario FACTS@001 has no step or task 'Audti' that runs. Did you mean:\n  Audit",
        ),
        ("FACTS", {"step": "zzz"}, "It has these:\n  Audit"),
        ("FACTS", {"step": "Task 1"}, "Use one of:\n  Audit/Task 1\n  Fact/Task 1"),
        ("Twice", {}, "runs in several scenarios: ONE@001, TWO@001"),
        (None, {"session": 503}, "no failed session 503.*\n  502  MARTS@001, 2026-03-06T02:00:00\n  501"),
        (None, {"session": 504}, "no failed session 504"),
        (
            "EXPORT",
            {"session": "last"},
            r"no failed session of EXPORT@001\. If it is newer than the graph, harvest again\.$",
        ),
    ],
)
def test_bad_input_gets_one_clear_message(graph, job, options, message):
    with pytest.raises((InputError, NameLookupError), match=message):
        graph.recover(job, **options)


def test_a_session_needs_logs(harvested):
    estate = Estate()
    estate.procedure("P", "commit")
    with pytest.raises(InputError, match="No run logs were harvested"):
        odigraph.open(harvested(estate).location).recover(session=1)


def test_a_scenario_that_starts_the_failed_one_is_run_again_for_its_own_loads(harvested):
    estate = Estate()
    for table in "ABC":
        estate.table(f"DW.{table}", "ID")
    for name in ("CHILD", "SIBLING"):
        estate.scenario(estate.procedure(name, "update DW.A set ID = 1", on="DW"))
    starts = [f"OdiStartScen -SCEN_NAME={name} -SCEN_VERSION=001" for name in ("CHILD", "SIBLING")]
    estate.scenario(estate.package("WRAPPER", *starts, reload(estate, "Own", "A", "B")))
    plan = odigraph.open(harvested(estate).location).recover("CHILD")
    assert [(item.label, item.reason[:14]) for item in plan.rerun] == [
        ("CHILD@001", "It failed."),
        ("WRAPPER@001", "It stopped whe"),
    ]


def test_the_markdown(plan):
    lines = recovery_markdown(plan).splitlines()
    assert [line for line in lines if line.startswith("#")] == [
        "# Scenario FACTS@001 failed at 'Fact/Task 2'",
        *("## Hold these jobs", "## Then run these, in order", "## Empty", "## Out of date"),
    ]
    assert {
        "| scenario EXPORT@001 | It reads DW.RANKED. | 2026-03-09 06:00 (on Mon at 06:00, in crontab, line 1) |  |",
        "| scenario MARTS@001 | It reads DW.FACT (empty). | 2026-03-07 01:30 (load plan NIGHT, daily at 01:30, which "
        "runs the failed job first) |  |",
        "| scenario SUMS@001 | It reads DW.FACT (empty). | no schedule is known |  |",
        "2. scenario MARTS@001. It did not start.",
        "| DW.SENT | It depends on DW.RANKED. |  |",
        "| DW.NOTES | It was not loaded by scenario LAST@001. |  |",
    } <= set(lines)
    assert any(line.startswith("1. scenario FACTS@001. It failed. **Warning:** It may have") for line in lines)


def test_the_command(store, capsys):
    arguments = ["recover", "--session", 501, "--store", store]
    answer = json.loads(output_of(capsys, *arguments, "--format", "json").out)
    assert [answer[part][0]["name"] for part in ("emptied", "stale", "hold", "rerun")] == [
        "DW.FACT",
        "DW.HISTORY",
        answer["hold"][0]["name"],
        "FACTS",
    ]
    text = output_of(capsys, *arguments).out
    assert text.startswith("Scenario FACTS@001 failed at 'Fact/Task 2'.\nSession 501 began at 2026-03-05T01:30:00.\n")
    assert "  1. scenario FACTS@001. It failed.\n     Warning: " in text
    assert "## Hold these jobs" in output_of(capsys, *arguments, "--format", "markdown").out


def test_a_failed_block_does_not_undo_the_task_before_it(tmp_path):
    sketch = Sketch()
    block = step("insert D.B", name="Block", access={"block": 1})
    sketch.job("procedure:P", "truncate D.A; insert D.A < S.T", block)
    plan = sketch.open(tmp_path).recover("P", step="Block")
    assert [each.name for each in (*plan.emptied, *plan.stale)] == ["D.B"]
