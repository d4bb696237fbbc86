"""Puts exported sessions in a scratch database, so that the same queries sum them up as sum up a repository's."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from odigraph_loaders.reading.connections.schema import Schema
from odigraph_loaders.reading.run_logs.history import read_history
from odigraph_loaders.reading.run_logs.records import DEFAULT_PERIOD, RunHistory
from odigraph_loaders.repository.objects import Repository, Row
from odigraph_loaders.repository.tables import TABLES, RepositoryPart

_STARTS = {"SNP_SESSION": "SESS_BEG", "SNP_SCEN_REPORT": "SESS_BEG", "SNP_LPI_RUN": "START_DATE"}


def exported_history(repository: Repository, since: datetime | None) -> RunHistory:
    """Exports are as old as the day they were made, so the default period ends with their newest run."""
    metadata = sa.MetaData()
    for name, table in TABLES.items():
        if table.part is RepositoryPart.LOGS or name == "SNP_SCEN":
            sa.Table(name, metadata, *(sa.Column(column, sa.Text) for column in table.columns))
    newest = ""
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).connect() as connection:
        metadata.create_all(connection)
        for name, row in _rows(repository):
            connection.execute(metadata.tables[name].insert(), dict(row))
            newest = max(newest, row.get(_STARTS.get(name, ""), ""))
        try:
            since = since or datetime.fromisoformat(newest) - DEFAULT_PERIOD
        except (ValueError, OverflowError):
            return RunHistory()
        return read_history(Schema(connection, None, metadata.tables), since)


def _rows(repository: Repository) -> Iterator[tuple[str, Row]]:
    """Numbers collide between files, so ids take their place."""
    for session in repository.heads("SNP_SESSION"):
        for name, rows in repository.load(session).tables.items():
            yield from ((name, {**row, "SESS_NO": session.id}) for row in rows)
    for plan in repository.heads("SNP_LP_INST"):
        for name, rows in repository.load(plan).tables.items():
            for row in rows:
                started = repository.follow(plan, "SNP_SESSION", row.get("SESS_NO"))
                yield name, {**row, "I_LP_INST": plan.id, **({"SESS_NO": started.id} if started else {})}
    for scenario in repository.heads("SNP_SCEN"):
        yield scenario.table, {**scenario.row, "SCEN_NO": scenario.id}
    for report in repository.heads("SNP_SCEN_REPORT"):
        if reported := repository.follow(report, "SNP_SCEN", report.row.get("SCEN_NO")):
            same_run = repository.follow(report, "SNP_SESSION", report.row.get("SCEN_RUN_NO"))
            yield report.table, {**report.row, "SCEN_NO": reported.id, "SCEN_RUN_NO": (same_run or report).id}
