"""What python-oracledb is given: a URL's options in its own spelling, TLS where that is asked for, and its mode."""

import inspect
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import oracledb
from sqlalchemy import URL

from odigraph.errors import InputError

_SYNONYMS = {
    "tns_admin": "config_dir",
    "my_wallet_directory": "wallet_location",
    "connect_timeout": "tcp_connect_timeout",
    "transport_connect_timeout": "tcp_connect_timeout",
    "tcps": "ssl",
    "tls": "ssl",
}
_JDBC_PREFIX = "oracle.net."
_JDBC_TUNING = frozenset(
    [
        "defaultrowprefetch",
        "keepalive",
        "recv_buf_size",
        "send_buf_size",
        "oracle.jdbc.readtimeout",
        "oracle.jdbc.timezoneasregion",
        "oracle.jdbc.fanenabled",
        "oracle.jdbc.defaultrowprefetch",
        "oracle.jdbc.j2ee13compliant",
    ]
)
"""These only tune Java's driver. Any other unknown option is refused, since it may be a request for encryption."""
_NOT_FOR_THE_DRIVER = ("lib_dir", "protocol", "schema", "ssl", "thick_mode")
_ONLY_FOR_TLS = ("ssl_server_dn_match", "ssl_server_cert_dn", "use_sni")
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_DURATION = re.compile(r"(?P<number>\d+(?:\.\d+)?)\s*(?P<unit>ms|sec|min)?", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "sec": 1, "min": 60}
_DEFAULT_PORT = 1521


@dataclass(frozen=True, slots=True)
class OracleLogin:
    dsn: str
    tls: bool
    """TLS was asked for by an option. An address can also ask for it itself, which the driver honours."""
    client: Mapping[str, str] | None
    """For thick mode, where Oracle Client and its configuration are."""
    options: Mapping[str, Any] = field(repr=False)

    def connect_arguments(self) -> dict[str, Any]:
        """The driver's `protocol` gives way to an address's own, so each address is checked before any is dialled."""
        arguments = {**self.options, "dsn": self.dsn}
        if self.tls:
            parameters = oracledb.ConnectParams(protocol="tcps", **self.options)
            parameters.parse_connect_string(self.dsn)
            protocols = parameters.protocol
            if set(protocols if isinstance(protocols, list) else [protocols]) != {"tcps"}:
                raise InputError("its options ask for TLS, but its address says TCP. Write TCPS there")
            arguments["protocol"] = "tcps"
        if self.tls or (self.client is None and not oracledb.is_thin_mode()):
            # Otherwise thick mode hands the bare address to Oracle Client, without these options.
            arguments["thick_mode_dsn_passthrough"] = False
        return arguments


def oracle_login(url: URL, given: Mapping[str, str]) -> OracleLogin:
    options = _driver_options(given)
    tls, thick = asks_for_tls(given), _is_thick(options)
    client = {"lib_dir": options["lib_dir"]} if "lib_dir" in options else {}
    options = {name: value for name, value in options.items() if name not in _NOT_FOR_THE_DRIVER}
    if "wallet_location" in options and (password := os.environ.get("ODIGRAPH_WALLET_PASSWORD")):
        options.setdefault("wallet_password", password)
    if thick and "config_dir" in options:
        client["config_dir"] = options["config_dir"]
    return OracleLogin(_dsn(url, options, tls), tls, client if thick else None, options)


def asks_for_tls(given: Mapping[str, str]) -> bool:
    options = _driver_options(given)
    protocol = options.get("protocol", "").lower()
    if protocol not in ("", "tcp", "tcps"):
        raise InputError("An Oracle URL's protocol must be tcp or tcps.")
    # In thick mode a wallet may hold only passwords. Thin mode uses it for nothing but TLS.
    implied = any(map(options.get, _ONLY_FOR_TLS)) or ("wallet_location" in options and not _is_thick(options))
    return options.get("ssl") or protocol == "tcps" or (implied and not protocol)


def start_thick_mode(login: OracleLogin) -> None:
    if login.client is not None:
        oracledb.init_oracle_client(**login.client)


def decode_leniently(connection: oracledb.Connection, _record: object) -> None:
    """SQLAlchemy's `encoding_errors` leaves out LONG, in which the dictionary keeps the text of a view."""
    usual = connection.outputtypehandler

    # The driver tells this older form of handler by the number of its parameters.
    def handler(cursor: oracledb.Cursor, name: str, kind: Any, size: int, precision: int, scale: int) -> Any:
        if kind is oracledb.DB_TYPE_LONG:
            return cursor.var(kind, arraysize=cursor.arraysize, encoding_errors="replace")
        return usual(cursor, name, kind, size, precision, scale)

    connection.outputtypehandler = handler


def _is_thick(options: Mapping[str, Any]) -> bool:
    return options.get("thick_mode") or "lib_dir" in options


def _driver_options(given: Mapping[str, str]) -> dict[str, Any]:
    """Also takes the spellings of Easy Connect and JDBC, in any letter case."""
    kinds = {name: str(each.annotation) for name, each in inspect.signature(oracledb.ConnectParams).parameters.items()}
    kinds |= {"dsn": "str", "schema": "str", "lib_dir": "str", "thick_mode": "bool", "ssl": "bool"}
    options: dict[str, Any] = {}
    for key, value in given.items():
        name = key.lower().removeprefix(_JDBC_PREFIX)
        name = _SYNONYMS.get(name, name)
        if name in _JDBC_TUNING:
            continue
        if name not in kinds:
            raise InputError(f"{key} is not an option of an Oracle URL. They are those of python-oracledb's connect().")
        if name == "tcp_connect_timeout":
            options[name] = _seconds(key, value, "ms" if key.lower().startswith(_JDBC_PREFIX) else "sec")
        elif name in ("mode", "purity"):
            options[name] = int(value) if value.isdecimal() else _constant(key, value)
        elif "bool" in kinds[name]:
            # The driver would read 1, or a misspelling, as false, and so stop checking the certificate's name.
            if value.lower() not in _SWITCHES:
                raise InputError(f"An Oracle URL's {key} must be true or false.")
            options[name] = _SWITCHES[value.lower()]
        else:
            options[name] = value
    return options


def _seconds(key: str, value: str, usual_unit: str) -> float:
    if not (duration := _DURATION.fullmatch(value.strip())):
        raise InputError(f"An Oracle URL's {key} must be a time, such as 5, 500ms or 2min.")
    return float(duration["number"]) * _SECONDS[(duration["unit"] or usual_unit).lower()]


def _constant(key: str, value: str) -> int:
    if not isinstance(constant := getattr(oracledb, value.upper(), None), int):
        raise InputError(f"An Oracle URL's {key} must name one of python-oracledb's constants.")
    return constant


def _dsn(url: URL, options: dict[str, Any], tls: bool) -> str:
    """Takes the parts of the address out of `options`. A host with neither a service nor a SID is a TNS alias."""
    if "dsn" in options:
        return str(options.pop("dsn"))
    host, port = url.host or options.pop("host", ""), url.port or options.pop("port", _DEFAULT_PORT)
    service, sid = options.pop("service_name", None), url.database or options.pop("sid", None)
    if service and sid:
        raise InputError("An Oracle URL takes a SID or a service_name, not both.")
    if url.port and not (service or sid):
        raise InputError("An Oracle URL with a port also needs a service, as in oracle://USER@HOST:1521/SERVICE.")
    if not (service or sid):
        return host
    address = f"(ADDRESS=(PROTOCOL={'TCPS' if tls else 'TCP'})(HOST={host})(PORT={port}))"
    return f"(DESCRIPTION={address}(CONNECT_DATA=({f'SERVICE_NAME={service}' if service else f'SID={sid}'})))"
