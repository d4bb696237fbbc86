"""Run history, which must be the same from session exports and from a database."""

from datetime import datetime, timedelta

import pytest

from odigraph_loaders.reading.run_logs import commands
from odigraph_loaders.reading.run_logs.records import RunSubject, Tally
from odigraph_service.demo.estate import Estate, plan_run, session
from tests.reading.exports import export, row
from tests.reading.snp_tables import load

TODAY = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
LOAD = RunSubject("scenario", "LOAD", "001", "GLOBAL")


def ago(days):
    return TODAY - timedelta(days)


def iso(days, seconds=0):
    return (ago(days) + timedelta(seconds=seconds)).isoformat()


@pytest.fixture(params=["export", "sqlite", "postgres"])
def history(request, staged, tmp_path):
    def read(estate, **options):
        path = estate.write(tmp_path / "export.xml")
        return staged(
            path if request.param == "export" else load(path, request.getfixturevalue(request.param)), **options
        ).runs

    return read


def tallies(history):
    return {(runs.subject, runs.step): runs.tally for runs in history.runs}


def scenario(text="insert into #TARGET select * from ORDERS", version=12):
    estate = Estate(version)
    return estate, estate.scenario("LOAD").task(text, "DW")


def test_sessions_steps_and_load_plans_are_summed_over_the_period(history):
    estate, job = scenario()
    session(job, ago(200))
    planned = session(job, ago(9), seconds=10, rows=100)
    plan_run(estate.load_plan("NIGHT", job), [planned]).children[0].set(Duration=10)
    session(job, ago(5), seconds=20, rows=50, status="M", parent=planned)
    failed = session(job, ago(2), seconds=3, status="E")
    failed.add(
        "StepLog", SessNo=failed, Nno=0, NbRun=1, StepBeg=ago(2), StepEnd=ago(2), StepDur=1, StepStatus="D", NbRow=7
    )
    found = history(estate)
    assert found.period == (iso(9), iso(2))
    assert tallies(found) == {
        (LOAD, None): Tally(3, 1, iso(2), iso(5, 20), seconds=33, timed=3, rows=150, counted=3, without_caller=1),
        (LOAD, "0"): Tally(1, 0, iso(2), iso(2), seconds=1, timed=1, rows=7, counted=1, without_caller=0),
        (RunSubject("load_plan", "NIGHT", "", "GLOBAL"), None): Tally(1, 0, iso(9), iso(9, 10), 10, 1, 0, 0, 1),
    }


def test_since_moves_the_start(history):
    estate, job = scenario()
    session(job, ago(200))
    session(job, ago(1))
    assert history(estate, since=ago(365)).period == (iso(200), iso(1))


def test_without_runs_usage_is_unknown(history):
    estate, job = scenario()
    session(job, ago(20))
    assert history(estate, since=ago(10)).period is None


def test_a_report_counts_only_once_its_session_is_purged(history):
    estate, job = scenario()
    kept = session(job, ago(1))
    for number, start in ((kept, ago(1)), (99, ago(30))):
        job.add("ScenReport", ScenNo=job, ScenRunNo=number, SessBeg=start, SessStatus="D", ContextCode="GLOBAL")
    found = history(estate)
    assert (sum(runs.tally.runs for runs in found.runs), found.period) == (2, (iso(30), iso(1)))


def test_a_design_that_is_run_directly_goes_by_its_session_name(history):
    estate, job = scenario()
    session(job, ago(1)).set(ScenName=None, ScenVersion=None, SessName="Load_Physical_SESS")
    assert list(tallies(history(estate))) == [(RunSubject("design", "Load_Physical_SESS", "", "GLOBAL"), None)]


def test_logged_commands_are_distinct_masked_and_successful(history):
    estate, job = scenario()
    for days, (table, name, status) in enumerate(["AxD", "AyD", "BxD", "CxE"], 1):
        session(job, ago(days), status=status, executed=[f"delete from {table} where name = '{name}'"])
    [task] = history(estate).tasks
    assert [command.target for command in task.commands] == [f"delete from {table} where name = '?'" for table in "AB"]
    assert task.complete


def test_too_many_commands_are_marked_incomplete(history, monkeypatch):
    monkeypatch.setattr(commands, "MAX_COMMANDS_PER_TASK", 2)
    estate, job = scenario()
    for days in range(1, 6):
        session(job, ago(days), executed=[f"delete from T{days}"])
    assert not history(estate).tasks[0].complete


def test_the_database_keeps_the_logs_of_static_tasks_to_itself(staged, tmp_path, database):
    estate, job = scenario('delete from <?=odiRef.getObjectName("L", "SALES", "DW", "D")?>')
    session(job, ago(1), executed=["delete from DW.SALES"])
    found = staged(load(estate.write(tmp_path / "export.xml"), database)).runs
    assert (len(found.runs), found.tasks) == (1, [])


def test_10g_logs_come_in_pieces_and_count_rows_by_step(history):
    estate, _ = scenario(version=10)
    run, task = estate.add("Session", SessName="LOAD", ScenName="LOAD", ScenVersion="001"), {"Nno": 0, "NbRun": 1}
    run.set(ContextCode="GLOBAL", SessBeg=ago(1), SessStatus="D")
    run.add("StepLog", SessNo=run, StepBeg=ago(1), StepStatus="D", NbRow=7, **task)
    run.add("SessTaskLog", TaskStatus="D", ScenTaskNo=1, **task)
    for order, text in ((1, "om A"), (0, "delete fr")):
        run.add("SessTxtLog", SessNo=run, ScenTaskNo=1, TxtType="D", TxtOrd=order, Txt=text, **task)
    found = history(estate)
    assert [command.target for command in found.tasks[0].commands] == ["delete from A"]
    assert tallies(found)[LOAD, None].rows == 7


def test_exported_sessions_are_counted_once_and_back_from_the_newest(staged, tmp_path):
    def run(number, day):
        return row("Session", SessNo=number, SessName="A", SessBeg=f"{day} 00:00:00.0", SessStatus="D")

    export(tmp_path / "in/a.xml", run(1, "2015-01-01"), run(2, "2015-06-01"))
    export(tmp_path / "in/b.xml", run(2, "2015-06-01"))
    export(tmp_path / "in/c.xml", run(2, "2015-06-02"))
    assert [runs.tally.runs for runs in staged(tmp_path / "in").runs.runs] == [2]


def test_sessions_that_are_exported_and_still_in_the_repository_count_once(staged, tmp_path, sqlite):
    estate, load_scenario = scenario()
    session(load_scenario, ago(3))
    path = estate.write(tmp_path / "export.xml")
    history = staged(path, load(path, sqlite)).runs
    assert [runs.tally.runs for runs in history.runs if runs.step is None] == [1]
