"""One read-only snapshot of a database. Whatever goes wrong in it becomes one message, without the password."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from sqlalchemy import Connection, Engine, NullPool, create_engine, event
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SQLAlchemyError

from odigraph.errors import InputError
from odigraph.withheld import MASK
from odigraph_loaders.reading.connections.encryption import Encryption, encryption_of
from odigraph_loaders.reading.connections.oracle import decode_leniently, start_thick_mode
from odigraph_loaders.reading.connections.urls import Target
from odigraph_loaders.redaction import redact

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
        "This database needs thick mode: install Oracle Client (19 for Oracle 11.2) and add thick_mode=true."
    ),
    "DPI-1047": "Install Oracle Client (19 for Oracle 11.2), and add lib_dir=FOLDER if it is not on the library path.",
    "DPY-2019": "Thick mode must be asked for before a process first connects to Oracle.",
    "ORA-01017": "Check ODIGRAPH_DB_USER and ODIGRAPH_DB_PASSWORD.",
    "ORA-01045": "Ask for: GRANT CREATE SESSION TO the account.",
    "CERTIFICATE_VERIFY_FAILED": "Add wallet_location=FOLDER, with the authority's certificate in its ewallet.pem.",
    "DPY-6003|ORA-12505": "A name after the port is taken as a SID. For a service, write ?service_name=NAME.",
    "DPY-4001|no password supplied": "Set ODIGRAPH_DB_USER and ODIGRAPH_DB_PASSWORD.",
    "DPY-4026|DPY-4027": "Set TNS_ADMIN, or add config_dir=FOLDER, to say where tnsnames.ora is.",
    "ORA-01555": "The snapshot outlasted the database's undo. Harvest at a quieter time, or raise UNDO_RETENTION.",
}
_DENIED = re.compile(r"ORA-00942|ORA-01031|ORA-41900|permission (?:was )?denied|command denied|SQL0551N", re.IGNORECASE)


def choose_driver_mode(targets: Iterable[Target]) -> None:
    """Oracle's driver keeps the mode of its first connection, so one URL that needs thick mode decides for all."""
    for target in targets:
        if target.oracle:
            try:
                start_thick_mode(target.oracle)
            except Exception as error:
                raise InputError(f"Cannot connect to {target.label}: {_reason(error, target)}") from None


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
            if _may_have_dropped_tls(target) and encryption_of(connection) is not Encryption.TLS:
                raise InputError(f"{target.label} was asked for TLS, and does not offer it. Nothing was read.")
            yield connection
    except (SQLAlchemyError, UnicodeError, connection.dialect.loaded_dbapi.Error) as error:
        lost = isinstance(error, DBAPIError) and error.connection_invalidated
        what = f"The connection to {target.label} was lost" if lost else f"Cannot read {target.label}"
        raise InputError(f"{what}: {_reason(error, target)}") from None


def is_denied(error: DBAPIError) -> bool:
    return getattr(error.orig, "sqlstate", None) == "42501" or bool(_DENIED.search(str(error.orig)))


def _engine(target: Target) -> Engine:
    """Text is decoded leniently, since one invalid byte in a comment must not cost the whole repository."""
    if target.oracle:
        start_thick_mode(target.oracle)
        engine = create_engine(
            target.url,
            poolclass=NullPool,
            hide_parameters=True,
            connect_args=target.oracle.connect_arguments(),
            arraysize=2000,
            encoding_errors="replace",
            # By default SQLAlchemy overlooks the SYSTEM tablespace, where small installations put the repository.
            exclude_tablespaces=(),
        )
        event.listen(engine, "connect", decode_leniently)
        return engine
    engine = create_engine(target.url, poolclass=NullPool, hide_parameters=True)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _decode_sqlite_leniently)
    return engine


def _decode_sqlite_leniently(connection: sqlite3.Connection, _record: object) -> None:
    connection.text_factory = lambda data: data.decode(errors="replace")


def _may_have_dropped_tls(target: Target) -> bool:
    """MySQL's drivers can go on in the clear when the server offers no TLS."""
    is_mysql = target.url.get_backend_name() in ("mysql", "mariadb")
    return is_mysql and any(key.startswith("ssl") and key != "ssl_disabled" for key in target.url.query)


def _reason(error: Exception, target: Target) -> str:
    text = str(error.orig if isinstance(error, DBAPIError) else error)
    for secret in target.secrets:
        text = text.replace(secret, MASK).replace(quote(secret, safe=""), MASK)
    hints = [hint for codes, hint in _HINTS.items() if re.search(codes, text)]
    lines = [line.strip() for line in text.splitlines() if line.strip()][:2]
    return " ".join([redact(" ".join(lines)).rstrip(".") + ".", *hints])
