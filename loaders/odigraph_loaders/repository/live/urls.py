"""Turns a database address, as a user pastes it, into what SQLAlchemy needs."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from odigraph.errors import InputError
from odigraph_loaders.repository.redaction import is_secret_name

_DRIVERS = {"oracle": "oracle+oracledb", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}
_LOGIN = re.compile(r"(?P<start>[\w+]+://[^:/@]*:)(?P<password>(?:(?!\?\w+=).)*)(?P<rest>@.*)", re.DOTALL)
_SLASH_LOGIN = re.compile(r"^(oracle[\w+]*://[^:/@?]+)/(?=(?:(?!\?\w+=).)*@)", re.IGNORECASE)
"""user/password@, as in SQL*Plus."""
_ORACLE_JDBC = re.compile(
    r"jdbc:oracle:(?P<driver>thin|oci8?):(?:(?P<user>[^/@]+)(?:/(?P<password>(?:(?!\?\w+=).)*))?|/)?"
    r"@(?P<address>[^?]+)(?:\?(?P<query>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_HOST_PORT_SID = re.compile(r"(?://)?(?P<host>[\w.-]+):(?P<port>\d+):(?P<sid>[\w.$#]+)")
_JDBC_OPTIONS = {"tns_admin": "config_dir", "my_wallet_directory": "wallet_location"}
_ADDRESS_OPTIONS = ("dsn", "service_name", "host", "port")
_FORMS = (
    "Write it as oracle+oracledb://USER@HOST:1521?service_name=NAME, oracle://USER@TNS_ALIAS or jdbc:oracle:thin:@…"
)


@dataclass(frozen=True, slots=True)
class Target:
    label: str
    """The address without credentials."""
    url: URL = field(repr=False)
    schemas: tuple[str, ...]
    engine_options: dict[str, Any] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)


def parse_url(text: str) -> Target:
    url = _sqlalchemy_url(text.strip())
    options = {key: values[-1] for key, values in url.normalized_query.items()}
    user = url.username or options.pop("user", None)
    password = url.password or options.pop("password", None)
    schemas = tuple(name.strip() for names in url.normalized_query.get("schema", ()) for name in names.split(","))
    options.pop("schema", None)
    if url.get_backend_name() == "sqlite":
        return _sqlite(Path((url.database or "").removeprefix("file:")).resolve())
    user = user or os.environ.get("ODIGRAPH_DB_USER")
    own_variable = "ODIGRAPH_DB_PASSWORD_" + re.sub(r"\W", "_", user or "").upper()
    password = password or os.environ.get(own_variable) or os.environ.get("ODIGRAPH_DB_PASSWORD")
    label = _label(url, options)
    engine_options = _oracle_options(options) if url.get_backend_name() == "oracle" else {}
    if url.get_backend_name() == "postgresql":
        options.setdefault("connect_timeout", "20")
    secrets = [password, *(value for key, value in options.items() if is_secret_name(key))]
    url = url._replace(username=user, password=password).set(query=options)
    return Target(label, url, schemas, engine_options, tuple(filter(None, secrets)))


def _label(url: URL, options: dict[str, str]) -> str:
    query = urlencode({key: options[key] for key in _ADDRESS_OPTIONS if key in options}, safe=",/:()=")
    address = URL.create(url.get_backend_name(), host=url.host, port=url.port, database=url.database)
    return f"{address}?{query}" if query else str(address)


def _sqlite(path: Path) -> Target:
    url = URL.create("sqlite", database=path.as_uri(), query={"mode": "ro", "uri": "true"})
    return Target(f"sqlite:///{path.as_posix()}", url, (), {}, ())


def _oracle_options(options: dict[str, str]) -> dict[str, Any]:
    """Takes from `options` those that are not for the driver's connect call."""
    thick = options.pop("thick_mode", "false").lower() in ("true", "1", "yes")
    client = {"lib_dir": options.pop("lib_dir")} if "lib_dir" in options else {}
    if "wallet_location" in options and (password := os.environ.get("ODIGRAPH_WALLET_PASSWORD")):
        options.setdefault("wallet_password", password)
    # By default SQLAlchemy overlooks tables in the SYSTEM tablespace, where small installations put the repository.
    engine_options: dict[str, Any] = {"arraysize": 2000, "exclude_tablespaces": ()}
    if "dsn" in options:
        engine_options["connect_args"] = {"dsn": options.pop("dsn")}
    if thick or client:
        if "config_dir" in options:
            client["config_dir"] = options.pop("config_dir")
        engine_options["thick_mode"] = client or True
    return engine_options


def _sqlalchemy_url(text: str) -> URL:
    if oracle := _ORACLE_JDBC.fullmatch(text):
        return _from_oracle_jdbc(oracle)
    if text.lower().startswith("jdbc:") and not text.lower().startswith(("jdbc:postgresql:", "jdbc:mysql:")):
        raise InputError(f"Only Oracle, PostgreSQL and MySQL JDBC URLs can be converted. {_FORMS}")
    text = text[len("jdbc:") :] if text.lower().startswith("jdbc:") else text
    text = _SLASH_LOGIN.sub(r"\1:", text)
    if login := _LOGIN.fullmatch(text):  # People paste passwords without escaping them.
        text = login["start"] + quote(login["password"], safe="%") + login["rest"]
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise InputError(f"A database URL cannot be understood. {_FORMS}") from None
    if "\0" in (url.database or ""):
        raise InputError(f"A database URL cannot hold a NUL. {_FORMS}")
    scheme = url.drivername.lower()
    if scheme == "oracle" and url.database:  # As in Easy Connect. For SQLAlchemy's own form, it is a SID.
        url = url._replace(database=None).update_query_dict({"service_name": url.database})
    return url.set(drivername=_DRIVERS.get(scheme, scheme))


def _from_oracle_jdbc(match: re.Match[str]) -> URL:
    address = match["address"].strip()
    if sid := _HOST_PORT_SID.fullmatch(address):
        host = f"(ADDRESS=(PROTOCOL=TCP)(HOST={sid['host']})(PORT={sid['port']}))"
        address = f"(DESCRIPTION={host}(CONNECT_DATA=(SID={sid['sid']})))"
    query = {_JDBC_OPTIONS.get(key.lower(), key): value for key, value in parse_qsl(match["query"] or "")}
    query["dsn"] = address.removeprefix("//")
    if match["driver"].lower() != "thin":
        query["thick_mode"] = "true"
    return URL.create(_DRIVERS["oracle"], match["user"], (match["password"] or "").strip('"') or None, query=query)
