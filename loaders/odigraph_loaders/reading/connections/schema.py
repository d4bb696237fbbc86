"""The SNP_ tables of one schema, with the columns that this version of ODI has."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import DBAPIError, SAWarning
from sqlalchemy.sql.util import find_tables

from odigraph.errors import InputError
from odigraph_loaders.reading.connections.connection import is_denied
from odigraph_loaders.repository.tables import TABLES

_ROWS_PER_FETCH = 2000
_PROBED = frozenset({*TABLES, "SNP_LOC_REPW"})


@dataclass(frozen=True, slots=True)
class Schema:
    connection: sa.Connection
    name: str | None
    """None for the login's own."""
    tables: Mapping[str, sa.Table]
    """By upper-case name, and so are their columns."""

    @property
    def label(self) -> str:
        return self.name or str(self.connection.dialect.default_schema_name)

    def has(self, table: str, column: str) -> bool:
        return table in self.tables and column in self.tables[table].c

    def column(self, table: str, name: str) -> sa.ColumnElement[Any]:
        """Null where this version lacks it."""
        return self.tables[table].c[name] if self.has(table, name) else sa.null()

    def moment(self, time: datetime) -> sa.ColumnElement[Any]:
        """Returns the value to compare a column with. SQLite holds times as text."""
        return sa.literal(f"{time:%Y-%m-%d %H:%M:%S}" if self.connection.dialect.name == "sqlite" else time)

    def rows(self, query: "sa.Select[*tuple[Any, ...]]") -> Iterator[Sequence[Any]]:
        try:
            with self.connection.execute(query, execution_options={"yield_per": _ROWS_PER_FETCH}) as result:
                yield from result
        except DBAPIError as error:
            if not is_denied(error):
                raise
            names = sorted(
                {table.name.upper() for table in find_tables(query, check_columns=True) if table is not None} & _PROBED
            )
            blamed = [name for name in names if name in str(error.orig).upper().replace('"', " ").split()]
            raise self.unreadable(blamed or names) from None

    def unreadable(self, tables: list[str]) -> InputError:
        grants = " ".join(select_grant(self, table) for table in tables)
        return InputError(
            f"The repository is missing {', '.join(tables)}, or this account may not read it. Ask for: {grants}"
        )


def account_of(connection: sa.Connection) -> str:
    """Returns the account as a GRANT names it. A proxy login such as ME[ODIGRAPH] has the rights of ODIGRAPH."""
    return (connection.engine.url.username or "the harvest account").rpartition("[")[2].removesuffix("]")


def select_grant(schema: Schema, table: str) -> str:
    return f"GRANT SELECT ON {schema.label}.{table} TO {account_of(schema.connection)};"


def probe(connection: sa.Connection, name: str | None) -> Schema:
    """Asks the database's catalogue. Even an empty SELECT * would name the columns that hold secrets."""
    inspector = sa.inspect(connection)
    names = [
        each for each in inspector.get_table_names(name) + inspector.get_view_names(name) if each.upper() in _PROBED
    ]
    with warnings.catch_warnings(action="ignore", category=SAWarning):  # Of column types, which do not matter here.
        found = inspector.get_multi_columns(name, filter_names=names, kind=ObjectKind.ANY) if names else {}
    metadata = sa.MetaData(schema=name)
    tables = {
        table.upper(): sa.Table(
            table, metadata, *(sa.Column(each["name"], key=each["name"].upper()) for each in columns)
        )
        for (_, table), columns in found.items()
    }
    return Schema(connection, name, tables)


def as_text(value: object) -> str:
    """A value as an export spells it."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}.0"
    if isinstance(value, float | Decimal) and value == int(value):
        return str(int(value))
    return "" if value is None else str(value)
