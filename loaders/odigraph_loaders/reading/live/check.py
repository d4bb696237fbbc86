"""Tries a repository as a harvest would, but reads only counts and reports every obstacle at once."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from odigraph.errors import InputError
from odigraph_loaders.reading.connections.connection import is_denied, snapshot
from odigraph_loaders.reading.connections.encryption import Encryption, encryption_of
from odigraph_loaders.reading.connections.schema import Schema, account_of, select_grant
from odigraph_loaders.reading.connections.urls import Target
from odigraph_loaders.reading.live.reader import find_schemas, not_a_repository
from odigraph_loaders.reading.live.requirements import missing_tables, release_of
from odigraph_loaders.repository.tables import TABLES, RepositoryPart

MAX_COUNTED_ROWS = 1_000_000
"""Counting stops here, since a log table can take minutes to count."""


@dataclass(slots=True)
class SchemaCheck:
    """One repository schema, or a dictionary."""

    name: str
    holds: list[str] = field(default_factory=list)
    """The repository's parts, or the dictionary's schemas."""
    release: str | None = None
    version: str | None = None
    """ODI's own number for the layout of a work repository, such as 04.03.04.02."""
    rows: dict[str, int] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    """Tables that the account cannot read. Oracle does not tell those from tables that are absent."""
    grants: list[str] = field(default_factory=list)


@dataclass(slots=True)
class DatabaseCheck:
    address: str
    dictionary_of: str | None = None
    """The data server, if this is a dictionary."""
    server: str | None = None
    """None if no connection was made."""
    account: str | None = None
    encryption: Encryption = Encryption.UNKNOWN
    schemas: list[SchemaCheck] = field(default_factory=list)
    problem: str | None = None

    @property
    def ready(self) -> bool:
        return not self.problem and not any(schema.missing or schema.grants for schema in self.schemas)


def check_database(
    target: Target, inspect: Callable[[sa.Connection], Iterable[SchemaCheck]], dictionary_of: str | None = None
) -> DatabaseCheck:
    """A failure is part of the result, which keeps what was learnt before it."""
    result = DatabaseCheck(target.label, dictionary_of)
    try:
        with snapshot(target) as connection:
            dialect = connection.dialect
            result.server = f"{dialect.name} {'.'.join(map(str, dialect.server_version_info or ()))}".strip()
            result.account = target.url.username
            # A proxy may end the TLS before the database, which then knows nothing of it.
            result.encryption = Encryption.TLS if target.oracle and target.oracle.tls else encryption_of(connection)
            result.schemas.extend(inspect(connection))
    except InputError as error:
        result.problem = str(error)
    return result


def check_repository(target: Target, *, with_logs: bool) -> DatabaseCheck:
    def inspect(connection: sa.Connection) -> Iterable[SchemaCheck]:
        for schema in find_schemas(connection, target):
            # Oracle shows an account without grants an empty schema, and that account needs the list most.
            is_hidden = target.oracle and schema.name in sa.inspect(connection).get_schema_names()
            if not schema.tables and not is_hidden:
                raise not_a_repository(target, schema)
            yield _check_schema(schema, with_logs)

    return check_database(target, inspect)


def count_rows(connection: sa.Connection, query: "sa.Select[*tuple[object, ...]]") -> int | None:
    """None if the account may not run the query."""
    counting = sa.select(sa.func.count()).select_from(query.limit(MAX_COUNTED_ROWS).subquery())
    try:
        # On PostgreSQL a refusal would end the whole transaction.
        with connection.begin_nested() if connection.dialect.name == "postgresql" else nullcontext():
            return int(connection.execute(counting).scalar_one())
    except DBAPIError as error:
        if is_denied(error):
            return None
        raise


def _check_schema(schema: Schema, with_logs: bool) -> SchemaCheck:
    result = SchemaCheck(schema.label)
    wanted = [name for name, table in TABLES.items() if with_logs or table.part is not RepositoryPart.LOGS]
    missing = set(missing_tables(schema, with_logs=with_logs) if schema.tables else wanted)
    for name in wanted:
        if columns := [schema.column(name, column) for column in TABLES[name].columns if schema.has(name, column)]:
            if (count := count_rows(schema.connection, sa.select(*columns))) is None:
                missing.add(name)
            else:
                result.rows[name] = count
    result.holds = [part.value for part in RepositoryPart if any(TABLES[name].part is part for name in result.rows)]
    result.release, result.version = release_of(schema), _version(schema)
    result.missing = sorted(missing)
    if schema.connection.dialect.name != "sqlite":
        result.grants = [*_usage_grant(schema), *(select_grant(schema, name) for name in result.missing)]
    return result


def _version(schema: Schema) -> str | None:
    """The master's version is in SNP_LOC_REP, beside its encryption key, and is never asked for."""
    query = sa.select(schema.column("SNP_LOC_REPW", "REP_VERSION"))
    if schema.has("SNP_LOC_REPW", "REP_VERSION") and count_rows(schema.connection, query):
        return str(schema.connection.execute(query).scalar())
    return None


def _usage_grant(schema: Schema) -> list[str]:
    if schema.connection.dialect.name != "postgresql":
        return []
    usable = schema.connection.scalar(sa.select(sa.func.has_schema_privilege(schema.label, "USAGE")))
    return [] if usable else [f"GRANT USAGE ON SCHEMA {schema.label} TO {account_of(schema.connection)};"]
