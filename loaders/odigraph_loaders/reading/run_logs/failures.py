"""The sessions that failed, and the step and task at which each did."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from odigraph_loaders.reading.connections.schema import Schema, as_text
from odigraph_loaders.reading.run_logs.records import FailedSession, RunSubject

_ERROR = "E"


def failed_sessions(schema: Schema, since: datetime) -> Iterator[FailedSession]:
    if not schema.has("SNP_SESSION", "SESS_BEG") or not schema.has("SNP_SESSION", "SESS_STATUS"):
        return
    session = schema.tables["SNP_SESSION"].c
    failed = sa.and_(session.SESS_STATUS == _ERROR, schema.moment(since) <= session.SESS_BEG)
    places = _first_errors(schema, failed, "SNP_STEP_LOG", "STEP_STATUS", "NNO")
    places |= _first_errors(schema, failed, "SNP_SESS_TASK_LOG", "TASK_STATUS", "NNO", "SCEN_TASK_NO")
    names = ("SESS_NO", "SESS_BEG", "SESS_NAME", "SCEN_NAME", "SCEN_VERSION", "CONTEXT_CODE")
    query = sa.select(*(schema.column("SNP_SESSION", name).label(name) for name in names)).where(failed)
    for row in schema.rows(query):
        key, began, design, scenario, version, context = map(as_text, row)
        subject = RunSubject("scenario" if scenario else "design", scenario or design, version, context)
        # An exported session's key is its id, which ends with its number.
        yield FailedSession(subject, key.rpartition("|")[2], began[:19].replace(" ", "T"), places.get(key))


def _first_errors(schema: Schema, failed: sa.ColumnElement[bool], table: str, status: str, *key: str) -> dict[str, str]:
    """Returns where each session failed: the step as "3", or the step and task as "3.20"."""
    if not schema.has(table, status):
        return {}
    sessions, logs = schema.tables["SNP_SESSION"], schema.tables[table]
    query = sa.select(logs.c.SESS_NO, *(logs.c[name] for name in key))
    query = query.join(sessions, logs.c.SESS_NO == sessions.c.SESS_NO).where(failed, logs.c[status] == _ERROR)
    rows = [list(map(as_text, row)) for row in schema.rows(query)]
    rows.sort(key=lambda row: [(len(number), number) for number in row[1:]], reverse=True)
    return {session: ".".join(place) for session, *place in rows}
