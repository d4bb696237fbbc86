"""Writes dictionary entries as DDL. Code keeps the line numbers that it has in the database."""

from collections.abc import Sequence

from odigraph.sql_spelling import string_literal
from odigraph.withheld import MASK
from odigraph_loaders.resolving.catalog import PUBLIC


def quoted(*names: str | None) -> str:
    return ".".join(f'"{name}"' for name in names if name)


def view(kind: str, owner: str, name: str, columns: Sequence[str], query: str) -> str:
    """The dictionary's text leaves out the column list, which may rename the query's columns."""
    listed = f" ({', '.join(map(quoted, columns))})" if columns else ""
    return f"CREATE {kind} {quoted(owner, name)}{listed} AS {query.rstrip(chr(0))}\n/\n"


def synonym(owner: str, name: str, table_owner: str | None, table: str, link: str | None) -> str:
    head = f"PUBLIC SYNONYM {quoted(name)}" if owner == PUBLIC else f"SYNONYM {quoted(owner, name)}"
    return f"CREATE {head} FOR {quoted(table_owner, table)}{f'@{link}' if link else ''};\n"


def link(owner: str, name: str, user: str | None, host: str) -> str:
    login = f" CONNECT TO {quoted(user)} IDENTIFIED BY {MASK}" if user else ""
    return f"CREATE {'PUBLIC ' * (owner == PUBLIC)}DATABASE LINK {name}{login} USING {string_literal(host)};\n"


def disabled_trigger(owner: str, name: str) -> str:
    return f"ALTER TRIGGER {quoted(owner, name)} DISABLE;\n"


def stored_code(source: str) -> str:
    return f"CREATE OR REPLACE {source.rstrip(chr(0)).rstrip()}\n/\n"
