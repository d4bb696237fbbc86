"""Whether a connection is encrypted, as its database reports."""

from enum import StrEnum

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError


class Encryption(StrEnum):
    TLS = "tls"
    NATIVE = "native"
    """Oracle's Native Network Encryption."""
    NONE = "none"
    LOCAL = "local"
    """A file, so that nothing crosses a network."""
    UNKNOWN = "unknown"


_CIPHER_BANNERS = (
    "SELECT COUNT(*) FROM v$session_connect_info WHERE sid = SYS_CONTEXT('USERENV', 'SID')"
    " AND LOWER(network_service_banner) LIKE '%encryption service adapter%'"
)


def encryption_of(connection: Connection) -> Encryption:
    match connection.dialect.name:
        case "sqlite":
            return Encryption.LOCAL
        case "postgresql":
            secure = connection.exec_driver_sql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").scalar()
        case "mysql" | "mariadb":
            secure = connection.exec_driver_sql("SHOW SESSION STATUS LIKE 'Ssl_cipher'").one()[1]
        case "oracle":
            return _oracle_encryption(connection)
        case _:
            return Encryption.UNKNOWN
    return Encryption.TLS if secure else Encryption.NONE


def _oracle_encryption(connection: Connection) -> Encryption:
    if connection.exec_driver_sql("SELECT SYS_CONTEXT('USERENV', 'NETWORK_PROTOCOL') FROM dual").scalar() == "tcps":
        return Encryption.TLS
    try:
        return Encryption.NATIVE if connection.exec_driver_sql(_CIPHER_BANNERS).scalar() else Encryption.NONE
    except DBAPIError as error:
        if error.connection_invalidated:
            raise
        return Encryption.UNKNOWN
