"""Finds the distinct commands that scenario tasks with dynamic text have really run."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, groupby
from typing import Any

import sqlalchemy as sa

from odigraph_loaders.reading.connections.schema import Schema, as_text
from odigraph_loaders.reading.run_logs.records import LoggedCommand, LoggedTask, RunSubject
from odigraph_loaders.redaction import mask_logged
from odigraph_loaders.repository.normalising import join_commands

MAX_COMMANDS_PER_TASK = 200
SUCCESS = ("D", "M")
"""Done, and done with a warning."""

_Column = sa.ColumnElement[Any]
_LOG, _PIECES = "SNP_SESS_TASK_LOG", "SNP_SESS_TXT_LOG"
_STATIC_TAGS = [
    '<?=":"+"',
    *(f'<?={space}{api}.getObjectName("L", "' for space in ("", " ") for api in ("odiRef", "snpRef")),
]


def logged_tasks(schema: Schema, since: datetime) -> Iterator[LoggedTask]:
    if not (schema.has("SNP_SESSION", "SCEN_NAME") and schema.has(_LOG, "TASK_STATUS")):
        return
    logged = chain(_whole(schema, since), _pieced(schema, since))
    for (name, version, context, step, task), runs in groupby(logged, lambda each: each[0]):
        commands: set[LoggedCommand] = set()
        for _, row in runs:
            command = LoggedCommand(mask_logged(row.get("DEF_TXT", "")), mask_logged(row.get("COL_TXT", "")))
            if any(command) and len(commands) <= MAX_COMMANDS_PER_TASK:
                commands.add(command)
        if commands:
            subject = RunSubject("scenario", name, version, context)
            yield LoggedTask(subject, step, task, tuple(sorted(commands)), len(commands) <= MAX_COMMANDS_PER_TASK)


def _task_runs(schema: Schema, since: datetime) -> tuple[list[_Column], sa.Select[Any]]:
    """What identifies a task, and the query for its successful runs, as yet without columns."""
    sessions, logs = schema.tables["SNP_SESSION"], schema.tables[_LOG]
    session, log = sessions.c, logs.c
    task = [session.SCEN_NAME, session.SCEN_VERSION, session.CONTEXT_CODE, log.NNO, log.SCEN_TASK_NO]
    runs = sa.select().select_from(logs.join(sessions, log.SESS_NO == session.SESS_NO))
    recent = schema.moment(since) <= session.SESS_BEG
    return [*task], runs.where(recent, session.SCEN_NAME.is_not(None), log.TASK_STATUS.in_(SUCCESS))


def _whole(schema: Schema, since: datetime) -> Iterator[tuple[tuple[str, ...], dict[str, str]]]:
    """The database picks one session for each distinct text, so a year of identical runs is sent once."""
    if not schema.has(_LOG, "DEF_TXT"):
        return
    task, runs = _task_runs(schema, since)
    log = schema.tables[_LOG].c
    columns = [name for name in ("DEF_TXT", "COL_TXT", "DEF_IND_ENC", "COL_IND_ENC") if name in log]
    fingerprints = [part for name in columns if name.endswith("TXT") for part in _fingerprint(schema, log[name])]
    picked = (
        runs.add_columns(sa.func.max(log.SESS_NO).label("sess_no"), log.NNO, log.SCEN_TASK_NO)
        .where(~_is_static(schema))
        .group_by(*task, *fingerprints)
        .distinct()
        .subquery()
    )
    same_run = [picked.c.sess_no == log.SESS_NO, picked.c.NNO == log.NNO, picked.c.SCEN_TASK_NO == log.SCEN_TASK_NO]
    query = runs.add_columns(*task, *(log[name] for name in columns)).join(picked, sa.and_(*same_run))
    for row in schema.rows(query.order_by(*task, log.SESS_NO.desc())):
        values = [as_text(value) for value in row]
        command = {name: value for name, value in zip(columns, values[len(task) :], strict=True) if value}
        join_commands([command], [])
        yield tuple(values[: len(task)]), command


def _fingerprint(schema: Schema, text: _Column) -> list[_Column]:
    """Oracle cannot group by a CLOB. Its length stands in, with hashes of its first 32,000 characters."""
    if schema.connection.dialect.name != "oracle":
        return [text]
    size: _Column = sa.literal_column("1000")
    slices = (sa.func.dbms_lob.substr(text, size, sa.literal_column(str(start))) for start in range(1, 32_000, 1000))
    return [sa.func.length(text), *map(sa.func.ora_hash, slices)]


def _is_static(schema: Schema) -> _Column:
    """True of a task whose text has no variable, and no tag but plain names and binds."""
    if not schema.has("SNP_SCEN_TASK", "DEF_TXT"):
        return sa.false()
    scenario, task = schema.tables["SNP_SCEN"].c, schema.tables["SNP_SCEN_TASK"].c
    session, log = schema.tables["SNP_SESSION"].c, schema.tables[_LOG].c
    static = sa.select(task.SCEN_NO).where(
        scenario.SCEN_NAME == session.SCEN_NAME,
        scenario.SCEN_VERSION == session.SCEN_VERSION,
        task.SCEN_NO == scenario.SCEN_NO,
        task.NNO == log.NNO,
        task.SCEN_TASK_NO == log.SCEN_TASK_NO,
    )
    for written in (task[name] for name in ("DEF_TXT", "COL_TXT") if name in task):
        rest: _Column = written
        for tag in _STATIC_TAGS:
            rest = sa.func.replace(rest, tag, "")
        marks = [rest.like("%<?%"), *(written.like(f"%{mark}%") for mark in ("#", "<$", "<@"))]
        static = static.where(sa.or_(written.is_(None), ~sa.or_(*marks)))
    return static.exists()


def _pieced(schema: Schema, since: datetime) -> Iterator[tuple[tuple[str, ...], dict[str, str]]]:
    if _PIECES not in schema.tables:
        return
    task, runs = _task_runs(schema, since)
    log, pieces = schema.tables[_LOG].c, schema.tables[_PIECES]
    same_run = sa.and_(*(pieces.c[name] == log[name] for name in ("SESS_NO", "NNO", "NB_RUN", "SCEN_TASK_NO")))
    run, columns = [*task, log.SESS_NO, log.NB_RUN], ("TXT_TYPE", "TXT", "ENC")
    query = runs.add_columns(*run, *(schema.column(_PIECES, name) for name in columns)).join(pieces, same_run)
    rows = (tuple(map(as_text, row)) for row in schema.rows(query.order_by(*run, pieces.c.TXT_ORD)))
    for key, group in groupby(rows, lambda row: row[: len(run)]):
        command: dict[str, str] = {}
        join_commands([command], [dict(zip(columns, row[len(run) :], strict=True)) for row in group])
        yield key[: len(task)], command
