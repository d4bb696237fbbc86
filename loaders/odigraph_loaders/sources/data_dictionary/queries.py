"""Reads Oracle's data dictionary, with one query for each of its views."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from odigraph.errors import InputError
from odigraph_loaders.reading.connections.connection import snapshot
from odigraph_loaders.reading.connections.urls import Target, parse_url
from odigraph_loaders.redaction import redact
from odigraph_loaders.sources.data_dictionary import ddl
from odigraph_loaders.sources.data_dictionary.records import (
    Dictionary,
    DictionaryCode,
    DictionaryColumn,
    DictionaryTable,
    SchedulerJob,
)

VIEWS = (
    *("tab_columns", "views", "mviews", "synonyms", "db_links", "source", "triggers"),
    *("scheduler_jobs", "scheduler_job_args", "scheduler_programs", "scheduler_schedules"),
)
"""All that are read, each as DBA_ or ALL_."""

_ORACLES_OWN = """SYS SYSTEM OUTLN DBSNMP XDB WMSYS CTXSYS MDSYS MDDATA ORDSYS ORDDATA ORDPLUGINS OLAPSYS EXFSYS SYSMAN
    APPQOSSYS ANONYMOUS DIP ORACLE_OCM OWBSYS OWBSYS_AUDIT LBACSYS DVSYS DVF FLOWS_FILES APEX_030200 MGMT_VIEW
    SI_INFORMTN_SCHEMA XS$NULL"""
"""Before 12c, the dictionary does not mark them."""
_CODE_TYPES = "'FUNCTION', 'PROCEDURE', 'PACKAGE', 'PACKAGE BODY', 'TYPE', 'TYPE BODY', 'TRIGGER'"


def read_dictionary(url: str) -> Dictionary:
    target = parse_url(url)
    with snapshot(target) as connection:
        owners, complete = readable_owners(connection, target)
        views = _Views(connection, "dba" if complete else "all", owners)
        tables = list(views.tables())
        columns = {(table.owner, table.name): [column.name for column in table.columns] for table in tables}
        code = [*views.links(), *views.synonyms(), *views.views(columns), *views.stored_code()]
        redacted = sorted(each._replace(text=redact(each.text)) for each in code)
        return Dictionary(target.label, frozenset(owners), complete, tables, redacted, sorted(views.jobs()))


def readable_owners(connection: sa.Connection, target: Target) -> tuple[set[str], bool]:
    """Returns the schemas to read, and whether the account may read the DBA_ views."""
    if not _answers(connection, "SELECT username FROM all_users"):
        raise InputError(f"{target.label} has no Oracle data dictionary.")
    return _owners(connection, target.schemas, target.label), _answers(connection, "SELECT owner FROM dba_source")


def _answers(connection: sa.Connection, query: str) -> bool:
    try:
        connection.exec_driver_sql(f"{query} WHERE 1 = 0")
    except DBAPIError as error:
        if error.connection_invalidated:
            raise
        return False
    return True


def _owners(connection: sa.Connection, chosen: Sequence[str], label: str) -> set[str]:
    marked = _answers(connection, "SELECT oracle_maintained FROM all_users")
    query = "SELECT username FROM all_users" + (" WHERE oracle_maintained = 'N'" if marked and not chosen else "")
    users: set[str] = set(connection.exec_driver_sql(query).scalars())
    wanted = {name if name in users else name.upper() for name in chosen}
    if unknown := sorted(wanted - users):
        raise InputError(f"{label} has no schema {', '.join(unknown)}.")
    return wanted or users - set(_ORACLES_OWN.split())


class _Views:
    """The DBA_ views or, with fewer rights, the ALL_ views, which have the same columns."""

    def __init__(self, connection: sa.Connection, prefix: str, owners: set[str]) -> None:
        self._connection = connection
        self._prefix = prefix
        # An IN list holds at most 1,000 names, unless they are pairs.
        self._owners = [(1, owner) for owner in sorted(owners)]

    def _rows(self, view: str, columns: str, where: str = "{owner}", order: str = "1, 2") -> Iterator[Sequence[Any]]:
        """In `where`, a column's name in braces tests that it holds one of the chosen owners."""
        condition = where.format(**{name: f"(1, {name}) IN :owners" for name in ("owner", "table_owner")})
        query = sa.text(f"SELECT {columns} FROM {self._prefix}_{view} WHERE {condition} ORDER BY {order}")
        if ":owners" in condition:
            query = query.bindparams(
                sa.bindparam("owners", self._owners, sa.TupleType(sa.Integer(), sa.String()), expanding=True)
            )
        return iter(self._connection.execute(query))

    def tables(self) -> Iterator[DictionaryTable]:
        views = {(owner, name) for owner, name in self._rows("views", "owner, view_name")}
        columns = defaultdict(list)
        selected = "owner, table_name, column_name, data_type, char_length, data_precision, data_scale, nullable"
        kept = "{owner} AND table_name NOT LIKE 'BIN$%' AND column_id IS NOT NULL"
        for owner, table, name, type_, length, precision, scale, nullable in self._rows(
            "tab_columns", selected, kept, "owner, table_name, column_id"
        ):
            size = int(length or precision or 0)
            columns[owner, table].append(DictionaryColumn(name, type_ or "", size, int(scale or 0), nullable != "N"))
        for key in sorted(columns):
            yield DictionaryTable(*key, key in views, tuple(columns[key]))

    def views(self, columns: dict[tuple[str, str], list[str]]) -> Iterator[DictionaryCode]:
        for kind, view, selected in (
            ("VIEW", "views", "owner, view_name, text"),
            ("MATERIALIZED VIEW", "mviews", "owner, mview_name, query"),
        ):
            for owner, name, query in self._rows(view, selected):
                yield DictionaryCode(
                    owner, name, kind, ddl.view(kind, owner, name, columns.get((owner, name), []), query or "")
                )

    def synonyms(self) -> Iterator[DictionaryCode]:
        where = "{owner} OR (owner = 'PUBLIC' AND ({table_owner} OR db_link IS NOT NULL))"
        for owner, name, *target in self._rows(
            "synonyms", "owner, synonym_name, table_owner, table_name, db_link", where
        ):
            yield DictionaryCode(owner, name, "SYNONYM", ddl.synonym(owner, name, *target))

    def links(self) -> Iterator[DictionaryCode]:
        for owner, name, user, host in self._rows(
            "db_links", "owner, db_link, username, host", "{owner} OR owner = 'PUBLIC'"
        ):
            yield DictionaryCode(owner, name, "DATABASE LINK", ddl.link(owner, name, user, host or ""))

    def stored_code(self) -> Iterator[DictionaryCode]:
        lines = defaultdict(list)
        where = f"{{owner}} AND type IN ({_CODE_TYPES}) AND name NOT LIKE 'BIN$%'"
        for owner, name, kind, line in self._rows(
            "source", "owner, name, type, text", where, "owner, name, type, line"
        ):
            lines[owner, name, kind].append(line or "\n")
        triggers = self._rows("triggers", "owner, trigger_name", "{owner} AND status = 'DISABLED'")
        endings = {(owner, name, "TRIGGER"): ddl.disabled_trigger(owner, name) for owner, name in triggers}
        for key, text in lines.items():
            yield DictionaryCode(*key, ddl.stored_code("".join(text)) + endings.get(key, ""))

    def jobs(self) -> Iterator[SchedulerJob]:
        programs, intervals = (
            {(owner, name): rest for owner, name, *rest in self._rows(view, selected, "1 = 1")}
            for view, selected in (
                ("scheduler_programs", "owner, program_name, program_type, program_action"),
                ("scheduler_schedules", "owner, schedule_name, repeat_interval"),
            )
        )
        arguments = defaultdict(list)
        for owner, job, value in self._rows(
            "scheduler_job_args", "owner, job_name, value", order="1, 2, argument_position"
        ):
            arguments[owner, job].append(value or "")
        selected = (
            "owner, job_name, job_type, job_action, program_owner, program_name, repeat_interval, schedule_owner,"
            " schedule_name, enabled"
        )
        for row in self._rows("scheduler_jobs", selected):
            owner, name, type_, action, program_owner, program, interval, schedule_owner, schedule, enabled = row
            type_, action = programs.get((program_owner, program), (type_, action))
            (interval,) = intervals.get((schedule_owner, schedule), (interval,))
            action = " ".join([action or "", *(arguments[owner, name] if type_ == "EXECUTABLE" else ())])
            yield SchedulerJob(owner, name, type_ or "", redact(action), interval or "", enabled == "TRUE")
