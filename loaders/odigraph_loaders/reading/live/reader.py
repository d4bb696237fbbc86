"""Stages the repositories in a database, with one query for each table."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from odigraph.errors import InputError
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.cache.sealing import sealed_file
from odigraph_loaders.reading.cache.units import unpacked_index, write_unit
from odigraph_loaders.reading.connections.connection import choose_driver_mode, snapshot
from odigraph_loaders.reading.connections.schema import Schema, as_text, probe
from odigraph_loaders.reading.connections.urls import Target, parse_url
from odigraph_loaders.reading.live.requirements import missing_tables
from odigraph_loaders.reading.merging import StagedInput
from odigraph_loaders.reading.run_logs.history import read_history
from odigraph_loaders.reading.run_logs.records import DEFAULT_PERIOD, RunHistory
from odigraph_loaders.repository.tables import DIAGRAM_PROPERTY, TABLES, TEXT_TABLES, RepositoryPart, SnpTable
from odigraph_loaders.trace import Gap

_MASTER_SIGN, _WORK_SIGN = "SNP_CONNECT", "SNP_SCEN"


def read_databases(
    urls: Sequence[str], folder: Path, since: datetime | None, report: Callable[[Gap], object]
) -> list[tuple[StagedInput, RunHistory]]:
    """Each schema once, however many of the URLs lead to it. `report` is told of logs that odigraph failed on."""
    start = since or datetime.now() - DEFAULT_PERIOD
    with_logs = start < datetime.now()
    found: dict[str, tuple[StagedInput, RunHistory]] = {}
    targets = [parse_url(url) for url in urls]
    choose_driver_mode(targets)
    for target in targets:
        with snapshot(target) as connection:
            for schema in find_schemas(connection, target):
                if not schema.tables:
                    raise not_a_repository(target, schema)
                label = f"{target.label}#{schema.label}"
                if missing := missing_tables(schema, with_logs=with_logs):
                    raise schema.unreadable(missing)
                if label not in found:
                    history = RunHistory()
                    with contained(f"the run history of {label}", report, sa.exc.SQLAlchemyError):
                        history = read_history(schema, start) if with_logs else history
                    found[label] = _stage(schema, label, folder), history
    return [found[label] for label in sorted(found)]


def find_schemas(connection: sa.Connection, target: Target) -> list[Schema]:
    """Returns the schemas that the URL means. One that the account cannot see into has no tables."""
    if target.schemas:
        spellings = {name.upper(): name for name in sa.inspect(connection).get_schema_names()}
        return [probe(connection, spellings.get(name.upper(), name)) for name in sorted(set(target.schemas))]
    if (own := probe(connection, None)).tables:
        return [own]
    return [probe(connection, name) for name in _other_schemas(connection, target)] or [own]


def not_a_repository(target: Target, schema: Schema) -> InputError:
    where = f"schema {schema.name}" if schema.name else "it"
    return InputError(
        f"{target.label} is not an ODI repository, as far as this account can see: {where} has no SNP_ tables."
        " Name the repository's schema with schema=NAME, and check the account's SELECT grants with --check."
    )


def _other_schemas(connection: sa.Connection, target: Target) -> list[str]:
    """A read-only account owns nothing. The one repository that it can see is the one that is meant."""
    if connection.dialect.name == "sqlite":
        return []
    if connection.dialect.name == "oracle":
        query = "SELECT owner, object_name FROM all_objects WHERE object_type IN ('TABLE', 'VIEW') AND object_name IN"
    else:
        query = "SELECT table_schema, UPPER(table_name) FROM information_schema.tables WHERE UPPER(table_name) IN"
    found = connection.exec_driver_sql(f"{query} ('{_MASTER_SIGN}', '{_WORK_SIGN}')").all()
    names = sorted({owner for owner, _ in found})
    if len(found) > len({table for _, table in found}):
        raise InputError(f"{target.label} has repositories in {', '.join(names)}. Choose with schema=MASTER,WORK.")
    return names


def _stage(schema: Schema, label: str, folder: Path) -> StagedInput:
    unit = sealed_file(folder, "unit")
    index = unpacked_index(write_unit(unit, _rows(schema)))
    deployed = {TABLES[entry.table].part for entry in index.entries} - {RepositoryPart.MASTER} == {
        RepositoryPart.EXECUTION
    }
    return StagedInput(label, unit, index, live=True, deployed=deployed)


def _rows(schema: Schema) -> Iterator[tuple[str, dict[str, str]]]:
    for name, table in TABLES.items():
        columns = [column for column in table.columns if schema.has(name, column)]
        if columns and table.part is not RepositoryPart.LOGS:
            query = sa.select(*(schema.column(name, column) for column in columns)).where(_wanted(schema, table))
            for values in schema.rows(query):
                yield name, {column: text for column, text in zip(columns, map(as_text, values), strict=True) if text}


def _wanted(schema: Schema, table: SnpTable) -> sa.ColumnElement[Any]:
    """Drawings and error messages are most of a repository's text, and are left where they are."""
    if table.name == "SNP_MAP_PROP":
        return sa.func.coalesce(schema.column(table.name, "NAME"), "?") != DIAGRAM_PROPERTY
    if table.name not in TEXT_TABLES:
        return sa.true()
    pointers = [
        sa.select(schema.column(user.name, column))
        for user in TABLES.values()
        for column in user.text_pointers
        if user.part is table.part and schema.has(user.name, column)
    ]
    return schema.column(table.name, "I_TXT").in_(sa.union_all(*pointers)) if pointers else sa.false()
