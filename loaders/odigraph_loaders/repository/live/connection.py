"""One read-only snapshot of a database. Whatever goes wrong in it becomes one message, without the password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SQLAlchemyError

from odigraph.errors import InputError
from odigraph_loaders.repository.live.urls import Target
from odigraph_loaders.repository.redaction import MASK, redact

_MYSQL_SNAPSHOT = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
_SNAPSHOTS = {
    "oracle": "SET TRANSACTION READ ONLY",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "mysql": _MYSQL_SNAPSHOT,
    "mariadb": _MYSQL_SNAPSHOT,
    "sqlite": "BEGIN",
}
_HINTS = {
    "DPY-3001: bequeath": "The URL names no user. Set ODIGRAPH_DB_USER and ODIGRAPH_DB_PASSWORD.",
    "DPY-3010|DPY-3015|DPY-3001(?!: bequeath)": (
        "This database needs thick mode: install Oracle Client and add thick_mode=true."
    ),
    "DPY-6003|ORA-12505": "A name after the port is taken as a SID. For a service, write ?service_name=NAME.",
    "DPY-4001|no password supplied": "Set ODIGRAPH_DB_USER and ODIGRAPH_DB_PASSWORD.",
    "DPY-4026|DPY-4027": "Set TNS_ADMIN, or add config_dir=FOLDER, to say where tnsnames.ora is.",
    "ORA-01555": "The snapshot outlasted the database's undo. Harvest at a quieter time, or raise UNDO_RETENTION.",
}
_DENIED = re.compile(r"ORA-00942|ORA-01031|ORA-41900|permission (?:was )?denied|command denied|SQL0551N", re.IGNORECASE)


@contextmanager
def snapshot(target: Target) -> Iterator[Connection]:
    try:
        connection = _engine(target).connect()
    except NoSuchModuleError:
        raise InputError(f"{target.label} is not the URL of a database that SQLAlchemy knows.") from None
    except ImportError as error:
        raise InputError(f"{target.label} needs the Python package {error.name}. Install it beside odigraph.") from None
    except Exception as error:  # Drivers raise their own kinds while they load and resolve the address.
        raise InputError(f"Cannot connect to {target.label}: {_reason(error, target)}") from None
    try:
        with connection:
            if begin := _SNAPSHOTS.get(connection.dialect.name):
                connection.exec_driver_sql(begin)
            else:
                level = "SNAPSHOT" if connection.dialect.name == "mssql" else "SERIALIZABLE"
                connection.execution_options(isolation_level=level)
            yield connection
    except (SQLAlchemyError, connection.dialect.loaded_dbapi.Error) as error:
        lost = isinstance(error, DBAPIError) and error.connection_invalidated
        what = f"The connection to {target.label} was lost" if lost else f"Cannot read {target.label}"
        raise InputError(f"{what}: {_reason(error, target)}") from None


def is_denied(error: DBAPIError) -> bool:
    return getattr(error.orig, "sqlstate", None) == "42501" or bool(_DENIED.search(str(error.orig)))


def _engine(target: Target) -> Engine:
    return create_engine(target.url, poolclass=NullPool, hide_parameters=True, **target.engine_options)


def _reason(error: Exception, target: Target) -> str:
    text = str(error.orig if isinstance(error, DBAPIError) else error)
    for secret in target.secrets:
        text = text.replace(secret, MASK).replace(quote(secret, safe=""), MASK)
    hints = [hint for codes, hint in _HINTS.items() if re.search(codes, text)]
    lines = [line.strip() for line in text.splitlines() if line.strip()][:2]
    return " ".join([redact(" ".join(lines)).rstrip(".") + ".", *hints])
