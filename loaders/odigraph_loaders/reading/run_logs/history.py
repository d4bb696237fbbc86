"""Has the database sum up its sessions, step logs, scenario reports and load plan runs."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from odigraph_loaders.reading.connections.schema import Schema, as_text
from odigraph_loaders.reading.run_logs.commands import SUCCESS, logged_tasks
from odigraph_loaders.reading.run_logs.failures import failed_sessions
from odigraph_loaders.reading.run_logs.records import LoggedRuns, RunHistory, RunSubject, Tally

_Column = sa.ColumnElement[Any]


class _Log(NamedTuple):
    """The columns of a table that has a row for each run."""

    table: str
    began: str
    ended: str
    seconds: str
    status: str


_SESSIONS = _Log("SNP_SESSION", "SESS_BEG", "SESS_END", "SESS_DUR", "SESS_STATUS")
_REPORTS = _SESSIONS._replace(table="SNP_SCEN_REPORT")
_STEPS = _Log("SNP_STEP_LOG", "STEP_BEG", "STEP_END", "STEP_DUR", "STEP_STATUS")
_PLANS = _Log("SNP_LPI_RUN", "START_DATE", "END_DATE", "DURATION", "STATUS")


def read_history(schema: Schema, since: datetime) -> RunHistory:
    queries: list[tuple[Literal["scenario", "load_plan"], sa.Select[Any]]] = []
    if schema.has("SNP_SESSION", "SESS_BEG"):
        queries.append(("scenario", _sessions(schema, since)))
        if schema.has("SNP_STEP_LOG", "STEP_BEG"):
            queries.append(("scenario", _steps(schema, since)))
    if schema.has("SNP_SCEN_REPORT", "SESS_BEG") and "SNP_SCEN" in schema.tables:
        queries.append(("scenario", _reports(schema, since)))
    if schema.has("SNP_LPI_RUN", "START_DATE"):
        queries.append(("load_plan", _plans(schema, since)))
    found = [each for kind, query in queries for each in _summed(schema, kind, query.subquery())]
    if not found:
        return RunHistory()
    runs = sorted((runs for runs, _ in found), key=lambda each: (each.subject, each.step or "", each.tally.last))
    period = min(first for _, first in found), max(each.tally.last for each in runs)
    return RunHistory(period, runs, list(logged_tasks(schema, since)), list(failed_sessions(schema, since)))


def _runs(schema: Schema, log: _Log, since: datetime, **columns: _Column) -> sa.Select[Any]:
    """A row for each run, in the one shape that `_summed` takes. Some databases will not group by a bare null."""
    began, ended, seconds, status = (schema.column(log.table, name) for name in log[1:])
    blank, number = sa.cast(sa.null(), sa.String(1)), sa.cast(sa.null(), sa.Integer)
    shape = {
        "began": began,
        "failed": sa.case((status == "E", 1), else_=0),
        "succeeded": sa.case((status.in_(SUCCESS), sa.func.coalesce(ended, began))),
        "seconds": sa.cast(seconds, sa.Numeric(18)),
        "nb_row": sa.cast(schema.column(log.table, "NB_ROW"), sa.Numeric(18)),
        "uncalled": sa.literal_column("0"),
        "step": number,
        **dict.fromkeys(("job", "version", "context_code", "design"), blank),
        **{name: column for name, column in columns.items() if not isinstance(column, sa.Null)},
    }
    return sa.select(*(column.label(name) for name, column in shape.items())).where(began >= schema.moment(since))


def _session_subject(schema: Schema) -> dict[str, _Column]:
    names = {"job": "SCEN_NAME", "version": "SCEN_VERSION", "context_code": "CONTEXT_CODE"}
    subject = {name: schema.column("SNP_SESSION", column) for name, column in names.items()}
    return subject | {"design": sa.case((subject["job"].is_(None), schema.column("SNP_SESSION", "SESS_NAME")))}


def _sessions(schema: Schema, since: datetime) -> sa.Select[Any]:
    sessions = schema.tables["SNP_SESSION"]
    number = sessions.c.SESS_NO
    uncalled: sa.ColumnElement[bool] = schema.column("SNP_SESSION", "PARENT_SESS_NO").is_(None)
    source: sa.FromClause = sessions
    if schema.has("SNP_LPI_STEP_LOG", "SESS_NO"):
        planned = sa.select(schema.column("SNP_LPI_STEP_LOG", "SESS_NO").label("planned")).distinct().subquery()
        source = source.outerjoin(planned, planned.c.planned == number)
        uncalled = sa.and_(uncalled, planned.c.planned.is_(None))
    columns = _session_subject(schema) | {"uncalled": sa.case((uncalled, 1), else_=0)}
    if schema.has("SNP_STEP_LOG", "NB_ROW"):  # 10g counts rows only by step.
        steps = schema.tables["SNP_STEP_LOG"].c
        recent = sa.select(steps.SESS_NO, sa.func.sum(steps.NB_ROW).label("total")).where(
            schema.moment(since) <= steps.STEP_BEG
        )
        totals = recent.group_by(steps.SESS_NO).subquery()
        source = source.outerjoin(totals, number == totals.c.SESS_NO)
        columns["nb_row"] = sa.func.coalesce(schema.column("SNP_SESSION", "NB_ROW"), totals.c.total)
    return _runs(schema, _SESSIONS, since, **columns).select_from(source)


def _steps(schema: Schema, since: datetime) -> sa.Select[Any]:
    steps, sessions = schema.tables["SNP_STEP_LOG"], schema.tables["SNP_SESSION"]
    runs = _runs(schema, _STEPS, since, **_session_subject(schema), step=steps.c.NNO)
    return runs.select_from(steps.join(sessions, steps.c.SESS_NO == sessions.c.SESS_NO))


def _reports(schema: Schema, since: datetime) -> sa.Select[Any]:
    """Reports outlive purged sessions. Those whose session is still there have been counted with it."""
    reports, scenarios = schema.tables["SNP_SCEN_REPORT"], schema.tables["SNP_SCEN"]
    subject = {"job": scenarios.c.SCEN_NAME, "version": scenarios.c.SCEN_VERSION}
    runs = _runs(schema, _REPORTS, since, **subject, context_code=schema.column("SNP_SCEN_REPORT", "CONTEXT_CODE"))
    if schema.has("SNP_SESSION", "SCEN_NAME"):
        session = schema.tables["SNP_SESSION"].c
        for same_run in (session.SESS_NO == reports.c.SCEN_RUN_NO, session.SESS_BEG == reports.c.SESS_BEG):
            same_scenario = (subject["job"] == session.SCEN_NAME, subject["version"] == session.SCEN_VERSION)
            runs = runs.where(~sa.select(session.SESS_NO).where(same_run, *same_scenario).exists())
    return runs.select_from(reports.join(scenarios, reports.c.SCEN_NO == scenarios.c.SCEN_NO))


def _plans(schema: Schema, since: datetime) -> sa.Select[Any]:
    runs, plans = schema.tables["SNP_LPI_RUN"], schema.tables["SNP_LP_INST"]
    columns = {"job": plans.c.LOAD_PLAN_NAME, "context_code": schema.column("SNP_LPI_RUN", "CONTEXT_CODE")}
    query = _runs(schema, _PLANS, since, **columns, uncalled=sa.literal_column("1"))
    return query.select_from(runs.join(plans, runs.c.I_LP_INST == plans.c.I_LP_INST))


def _summed(
    schema: Schema, kind: Literal["scenario", "load_plan"], runs: sa.Subquery
) -> Iterator[tuple[LoggedRuns, str]]:
    """Each subject's runs, and when the first of them began."""
    run, func = runs.c, sa.func
    keys = (run.job, run.design, run.version, run.context_code, run.step)
    times = (func.min(run.began), func.max(run.began), func.max(run.succeeded))
    counts = (func.count(), func.sum(run.failed), func.sum(run.uncalled))
    measures = (func.sum(run.seconds), func.count(run.seconds), func.sum(run.nb_row), func.count(run.nb_row))
    for row in schema.rows(sa.select(*keys, *times, *counts, *measures).group_by(*keys)):
        job, design, version, context, step = map(as_text, row[:5])
        first, last, succeeded = (as_text(time)[:19].replace(" ", "T") for time in row[5:8])
        count, failures, uncalled, seconds, timed, rows, counted = (int(number or 0) for number in row[8:])
        tally = Tally(count, failures, last, succeeded or None, seconds, timed, rows, counted, uncalled)
        yield (
            LoggedRuns(RunSubject(kind if job else "design", job or design, version, context), step or None, tally),
            first,
        )
