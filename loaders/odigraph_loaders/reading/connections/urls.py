"""Turns a database address, as a user pastes it, into what SQLAlchemy needs."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from odigraph.errors import InputError
from odigraph_loaders.reading.connections.oracle import OracleLogin, asks_for_tls, oracle_login
from odigraph_loaders.redaction import is_secret_name

_DRIVERS = {"oracle": "oracle+oracledb", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}
_LOGIN = re.compile(r"(?P<start>[\w+]+://[^:/@]*:)(?P<password>(?:(?!\?\w+=).)*)(?P<rest>@.*)", re.DOTALL)
_SLASH_LOGIN = re.compile(r"^([\w+]+://[^:/@?]+)/(?=(?:(?!\?\w+=).)*@)")
"""user/password@, as in SQL*Plus."""
_DSN_LOGIN = re.compile(r"(?P<user>[^/@(:]+)/(?P<password>.*)@(?P<address>.*)", re.DOTALL)
"""python-oracledb also takes user/password@ at the start of its dsn."""
_BARE_SSL = re.compile(r"(?<=[?&])ssl=?(?=&|$)", re.IGNORECASE)
"""In JDBC, a bare ?ssl asks for TLS. SQLAlchemy drops an option that has no value."""
_STRAY_OPTION = re.compile(r"[?&;][\w.]+=")
_FREE_TEXT_OPTIONS = ("odbc_connect", "ssl_server_cert_dn")
_ORACLE_JDBC = re.compile(
    r"jdbc:oracle:(?P<driver>thin|oci8?):(?:(?P<user>[^/@]+)(?:/(?P<password>(?:(?!\?\w+=).)*))?|/)?"
    r"@(?P<address>[^?]+)(?:\?(?P<query>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_HOST_PORT_SID = re.compile(
    r"(?:(?P<protocol>tcps?):)?(?://)?(?P<host>[\w.-]+):(?P<port>\d+):(?P<sid>[\w.$#]+)", re.IGNORECASE
)
_TLS_SCHEMES = ("tcps", "oracle+tcps")
_TLS_ADDRESS = re.compile(r"oracle(?:\+oracledb)?://(?P<login>.*@)?tcps://(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
"""An Easy Connect string after the login, as in oracle://odi@tcps://db:2484/DW."""
_POSTGRES_JDBC_OPTIONS = {"connectTimeout": "connect_timeout", "ApplicationName": "application_name"}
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
    secrets: tuple[str, ...] = field(repr=False)
    oracle: OracleLogin | None = None
    """Holds the address and options of an Oracle database, in place of `url`."""


def parse_url(text: str) -> Target:
    url = _without_dsn_login(_sqlalchemy_url(_BARE_SSL.sub("ssl=true", text.strip())))
    options = {key: values[-1] for key, values in url.normalized_query.items()}
    user = url.username or options.pop("user", None)
    password = url.password or options.pop("password", None)
    schemas = tuple(name.strip() for names in url.normalized_query.get("schema", ()) for name in names.split(","))
    options.pop("schema", None)
    if url.get_backend_name() == "sqlite":
        return _sqlite(Path((url.database or "").removeprefix("file:")).resolve())
    _refuse_stray_options(url)
    user = user or os.environ.get("ODIGRAPH_DB_USER")
    own_variable = "ODIGRAPH_DB_PASSWORD_" + re.sub(r"\W", "_", user or "").upper()
    password = password or os.environ.get(own_variable) or os.environ.get("ODIGRAPH_DB_PASSWORD")
    label = _label(url, options)
    oracle = oracle_login(url, options) if url.get_backend_name() == "oracle" else None
    if url.get_backend_name() == "postgresql":
        options = _postgres_options(options)
    given = oracle.options if oracle else options
    secrets = [password, *(str(value) for key, value in given.items() if is_secret_name(key))]
    url = URL.create(url.drivername) if oracle else url.set(query=options)
    return Target(label, url._replace(username=user, password=password), schemas, tuple(filter(None, secrets)), oracle)


def _without_dsn_login(url: URL) -> URL:
    """The dsn goes into the label, which is printed and stored."""
    if not (login := _DSN_LOGIN.fullmatch(url.normalized_query.get("dsn", ("",))[-1])):
        return url
    url = url.set(username=login["user"], password=login["password"].strip('"'))
    return url.update_query_dict({"dsn": login["address"].removeprefix("//")})


def _refuse_stray_options(url: URL) -> None:
    """In ?schema=A?protocol=tcps or /DW;password=x, a request for TLS or a password would pass for part of a name."""
    names = [url.host or "", url.database or ""]
    for key, values in url.normalized_query.items():
        if key == "dsn":  # A descriptor's parentheses and Easy Connect's own ? hold options by right.
            names += [value.rpartition(")")[2].partition("?")[0] for value in values]
        elif key.lower() not in _FREE_TEXT_OPTIONS and not is_secret_name(key):
            names += values
    if any(map(_STRAY_OPTION.search, names)):
        raise InputError("In a database URL, write ? before the first option and & before each of the others.")


def _label(url: URL, options: dict[str, str]) -> str:
    query = urlencode({key: options[key] for key in _ADDRESS_OPTIONS if key in options}, safe=",/:()=")
    address = URL.create(url.get_backend_name(), host=url.host, port=url.port, database=url.database)
    return f"{address}?{query}" if query else str(address)


def _sqlite(path: Path) -> Target:
    url = URL.create("sqlite", database=path.as_uri(), query={"mode": "ro", "uri": "true"})
    return Target(f"sqlite:///{path.as_posix()}", url, (), ())


def _postgres_options(given: dict[str, str]) -> dict[str, str]:
    """libpq goes on without TLS if the server offers none, even when it is given certificates."""
    options = {"connect_timeout": "20"} | {_POSTGRES_JDBC_OPTIONS.get(key, key): value for key, value in given.items()}
    # In JDBC, ssl=true also checks the certificate.
    if options.pop("ssl", "false").lower() != "false" or "sslrootcert" in options:
        options.setdefault("sslmode", "verify-full")
    elif "sslcert" in options:
        options.setdefault("sslmode", "require")
    return options


def _sqlalchemy_url(text: str) -> URL:
    if oracle := _ORACLE_JDBC.fullmatch(text):
        return _from_oracle_jdbc(oracle)
    if text.lower().startswith("jdbc:") and not text.lower().startswith(("jdbc:postgresql:", "jdbc:mysql:")):
        raise InputError(f"Only Oracle, PostgreSQL and MySQL JDBC URLs can be converted. {_FORMS}")
    text = text[len("jdbc:") :] if text.lower().startswith("jdbc:") else text
    if secure := _TLS_ADDRESS.fullmatch(text):
        text = f"tcps://{secure['login'] or ''}{secure['rest']}"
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
    if scheme in _TLS_SCHEMES:
        scheme, url = "oracle", url.update_query_dict({"ssl": "true"})
    if scheme == "oracle" and url.database:  # As in Easy Connect. For SQLAlchemy's own form, it is a SID.
        url = url._replace(database=None).update_query_dict({"service_name": url.database})
    return url.set(drivername=_DRIVERS.get(scheme, scheme))


def _from_oracle_jdbc(match: re.Match[str]) -> URL:
    address = match["address"].strip()
    query = dict(parse_qsl(match["query"] or ""))
    if match["driver"].lower() != "thin":
        query["thick_mode"] = "true"
    if sid := _HOST_PORT_SID.fullmatch(address):
        secure = (sid["protocol"] or "").lower() == "tcps" or asks_for_tls(query)
        host = f"(ADDRESS=(PROTOCOL={'TCPS' if secure else 'TCP'})(HOST={sid['host']})(PORT={sid['port']}))"
        address = f"(DESCRIPTION={host}(CONNECT_DATA=(SID={sid['sid']})))"
    query["dsn"] = address.removeprefix("//")
    return URL.create(_DRIVERS["oracle"], match["user"], (match["password"] or "").strip('"') or None, query=query)
