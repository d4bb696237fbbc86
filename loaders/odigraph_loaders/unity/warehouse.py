"""Reads the system tables through a SQL warehouse."""

import time
from collections.abc import Iterator
from datetime import date

import requests
from databricks.sdk.service import sql

from odigraph.comparison.lineage import UnityLineage
from odigraph.comparison.rows import Row, add_rows
from odigraph.errors import InputError
from odigraph_loaders.unity.query import LINEAGE_QUERY, OLDER_LINEAGE_QUERY

MAX_WAIT_SECONDS = 1800
"""For the warehouse to start and the statement to finish."""

_POLL_SECONDS = (0.2, 1, 2, 5)
_DOWNLOAD_SECONDS = 120
_DOWNLOAD_ATTEMPTS = 3
_UNFINISHED = (sql.StatementState.PENDING, sql.StatementState.RUNNING)


def query_lineage(api: sql.StatementExecutionAPI, warehouse: str, since: date) -> UnityLineage:
    try:
        reply = _run(api, LINEAGE_QUERY, warehouse, since)
    except InputError as error:
        if "direct_access" not in str(error):
            raise
        reply = _run(api, OLDER_LINEAGE_QUERY, warehouse, since)
    manifest = reply.manifest
    if not (manifest and manifest.schema and manifest.schema.columns):
        raise InputError("The warehouse's reply does not list its columns.")
    if manifest.truncated:
        raise InputError("The warehouse cut the lineage short. Narrow the time window with --since.")
    lineage = UnityLineage()
    add_rows(lineage, [column.name for column in manifest.schema.columns], _rows(api, reply))
    if manifest.total_row_count not in (None, lineage.rows):
        raise InputError(f"The warehouse announced {manifest.total_row_count:,} rows and sent {lineage.rows:,}.")
    return lineage


def _run(api: sql.StatementExecutionAPI, query: str, warehouse: str, since: date) -> sql.StatementResponse:
    reply = api.execute_statement(
        query,
        warehouse,
        # An inline result fails above 25 MiB.
        disposition=sql.Disposition.EXTERNAL_LINKS,
        format=sql.Format.JSON_ARRAY,
        parameters=[sql.StatementParameterListItem("since", type="DATE", value=since.isoformat())],
        wait_timeout="30s",
    )
    return _finished(api, reply)


def _finished(api: sql.StatementExecutionAPI, reply: sql.StatementResponse) -> sql.StatementResponse:
    statement, deadline, pauses = reply.statement_id or "", time.monotonic() + MAX_WAIT_SECONDS, iter(_POLL_SECONDS)
    try:
        while reply.status and reply.status.state in _UNFINISHED:
            if time.monotonic() >= deadline:
                raise InputError(f"The lineage query was cancelled after {MAX_WAIT_SECONDS // 60} minutes.")
            time.sleep(next(pauses, _POLL_SECONDS[-1]))
            reply = api.get_statement(statement)
    except (InputError, KeyboardInterrupt):
        api.cancel_execution(statement)
        raise
    state = reply.status.state if reply.status else None
    if state is not sql.StatementState.SUCCEEDED:
        # A statement that fails still answers with HTTP 200.
        reason = reply.status.error.message if reply.status and reply.status.error else "no reason was given"
        raise InputError(
            f"The lineage query ended as {state.value if state else 'unknown'}: {reason}\n"
            "It needs USE CATALOG on system, and USE SCHEMA and SELECT on system.access."
        )
    return reply


def _rows(api: sql.StatementExecutionAPI, reply: sql.StatementResponse) -> Iterator[Row]:
    statement, chunk = reply.statement_id or "", reply.result
    while chunk:
        following = chunk.next_chunk_index
        yield from chunk.data_array or ()
        for link in chunk.external_links or ():
            yield from _download(api, statement, link)
            following = link.next_chunk_index
        chunk = None if following is None else api.get_statement_result_chunk_n(statement, following)


def _download(api: sql.StatementExecutionAPI, statement: str, link: sql.ExternalLink) -> list[Row]:
    """A link is a credential in itself: it goes without the workspace's token, and never into a message."""
    for _ in range(_DOWNLOAD_ATTEMPTS):
        try:
            reply = requests.get(link.external_link or "", headers=link.http_headers, timeout=_DOWNLOAD_SECONDS)
            if reply.ok:
                return list(reply.json())
            problem = f"HTTP {reply.status_code}"
        except requests.RequestException as error:
            problem = type(error).__name__
        # Links expire within minutes, and asking again gives a new one.
        link = (api.get_statement_result_chunk_n(statement, link.chunk_index or 0).external_links or [link])[0]
    raise InputError(f"Part {link.chunk_index} of the lineage could not be fetched from cloud storage: {problem}.")
