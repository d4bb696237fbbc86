"""Reaches a server, and words what goes wrong. A password never reaches a message."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from neo4j import READ_ACCESS, WRITE_ACCESS, GraphDatabase, Session
from neo4j.exceptions import AuthError, DriverError, Neo4jError, ServiceUnavailable, SessionExpired

from odigraph.errors import StoreError

CONNECT_SECONDS = 5
RETRY_SECONDS = 40
"""How long a write is tried again, since a cluster takes 20 to 23 s to notice that its leader is gone."""

_IDLE_SECONDS = 30
_LAST_PORT = 65535
_URL = re.compile(
    r"(?P<scheme>(?i:(neo4j|bolt)(\+s|\+ssc)?))://((?P<user>[^:]*?)(:(?P<password>.*))?@)?"
    r"(?P<host>([\w.-]+|\[[0-9A-Fa-f:.]+\])(:(?P<port>\d{1,5}))?)(/(?P<database>[\w.-]*))?(?P<policy>\?policy=[\w-]+)?"
)
_REFUSED_LOGIN = "Neo.ClientError.Security.AuthenticationRateLimit"


class Neo4jServer:
    """Nothing connects until a session is used."""

    def __init__(self, url: str) -> None:
        parts = _URL.fullmatch(url.strip())
        if not parts or int(parts["port"] or 0) > _LAST_PORT:
            # Not quoted, since it is unclear where its password is.
            raise StoreError(
                "A store's URL must look like neo4j://HOST[:PORT][/DATABASE]. "
                "The schemes are neo4j and bolt, with +s or +ssc for TLS."
            )
        address = f"{parts['scheme'].lower()}://{parts['host']}"
        self.location = f"{address}/{parts['database']}" if parts["database"] else address
        self._database = parts["database"] or os.environ.get("NEO4J_DATABASE") or None
        user = unquote(parts["user"] or "") or os.environ.get("NEO4J_USERNAME") or "neo4j"
        password = unquote(parts["password"] or "") or os.environ.get("NEO4J_PASSWORD")
        self._has_password = bool(password)
        try:
            self._driver = GraphDatabase.driver(
                address + (parts["policy"] or ""),
                auth=(user, password) if password else None,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                liveness_check_timeout=_IDLE_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (DriverError, ValueError) as error:
            raise StoreError(f"{self.location} cannot be used: {error}") from error

    def session(self, *, writes: bool = False) -> Session:
        """In a cluster, a session never reads an older state than it has already seen."""
        mode = WRITE_ACCESS if writes else READ_ACCESS
        return self._driver.session(database=self._database, default_access_mode=mode, fetch_size=-1)

    @contextmanager
    def explaining(self, failure: str) -> Iterator[None]:
        """Turns the driver's errors into "LOCATION `failure`: the cause"."""
        try:
            yield
        except (DriverError, Neo4jError) as error:
            raise StoreError(f"{self.location} {failure}: {self._cause(error)}.") from error

    def close(self) -> None:
        self._driver.close()

    def _cause(self, error: DriverError | Neo4jError) -> str:
        if isinstance(error, AuthError) and not self._has_password:
            return "it needs a password. Set NEO4J_PASSWORD"
        if isinstance(error, AuthError) or getattr(error, "code", None) == _REFUSED_LOGIN:
            return "it refused the user name or password. Check NEO4J_USERNAME and NEO4J_PASSWORD"
        if isinstance(error, ServiceUnavailable | SessionExpired):
            return f"the connection failed ({_first_line(_origin(error))}). Check that Neo4j runs at that address"
        # A driver's own error has only a stock phrase as its `message`.
        return _first_line(error.message if isinstance(error, Neo4jError) and error.message else error)


def _origin(error: BaseException) -> BaseException:
    """A routing driver says only that it has no routing table, whether the port is closed or a certificate is bad."""
    if isinstance(error, BaseExceptionGroup):
        return _origin(error.exceptions[0])
    return _origin(error.__cause__) if error.__cause__ else error


def _first_line(message: object) -> str:
    return str(message).partition("\n")[0][:300].rstrip(".") or type(message).__name__
