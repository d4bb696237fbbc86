"""Who may ask: the Host names that are answered, the token, and the cookie that stands for it in a browser."""

import hmac
import ipaddress
import re
import secrets
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from odigraph.errors import InputError

MIN_TOKEN_LENGTH = 16
SESSION_SECONDS = 12 * 60 * 60

_HOST = re.compile(r"(?:\[(?P<bracketed>[0-9a-f:.]+)\]|(?P<name>[a-z0-9*_.-]+?)\.?)(?::[0-9]*)?")
_SESSION = re.compile(r"(?P<claim>(?P<expiry>[0-9]{1,12})\.[0-9a-f]{16})\.[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class AccessPolicy:
    """Who may ask the server.

    Without a token, anyone who reaches the port may ask, so the server must listen on loopback alone.
    """

    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()
    """Patterns in lower case, besides loopback."""
    _signed_out: dict[str, int] = field(default_factory=dict, init=False, repr=False, compare=False)
    """When each session that was ended early would have expired."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},}}", self.token):
            raise InputError(
                f"The token must be at least {MIN_TOKEN_LENGTH} ASCII characters, without spaces. To make one: "
                'python -c "import secrets; print(secrets.token_urlsafe())"'
            )
        if self.token is None and not all(map(is_loopback, self.allowed_hosts)):
            raise InputError("Other Host names mean that other machines can ask, which needs ODIGRAPH_TOKEN.")

    def answers_to(self, host_header: str) -> bool:
        """Stops DNS rebinding, by which another site's page would read this one. That takes a name, not an address."""
        host = host_name(host_header)
        if host is None:
            return False
        if is_loopback(host) or (self.token is not None and _address(host) is not None):
            return True
        return any(fnmatchcase(host, pattern) for pattern in self.allowed_hosts)

    def accepts_bearer(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        return self.token is None or (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self.token.encode())
        )

    @property
    def cookie_name(self) -> str:
        """A browser shares cookies between the ports of a host, so servers with different tokens need their own."""
        return f"odigraph_session_{self._signature('cookie')[:8]}"

    def new_session(self) -> str:
        """Signed rather than stored, so that any replica accepts it, and a new token ends it."""
        return self._session(f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(8)}")

    def accepts_session(self, session: str) -> bool:
        found = _SESSION.fullmatch(session)
        if not found or int(found["expiry"]) < time.time() or session in self._signed_out:
            return False
        return hmac.compare_digest(session, self._session(found["claim"]))

    def end_session(self, session: str) -> None:
        """Only this process remembers it. Another replica accepts a copy of the cookie until that expires."""
        if self.accepts_session(session):
            for expired in [ended for ended, expiry in self._signed_out.items() if expiry < time.time()]:
                del self._signed_out[expired]
            self._signed_out[session] = int(session.partition(".")[0])

    def _session(self, claim: str) -> str:
        return f"{claim}.{self._signature(claim)}"

    def _signature(self, text: str) -> str:
        return hmac.digest((self.token or "").encode(), text.encode(), "sha256").hex()


def host_name(authority: str) -> str | None:
    """The host in lower case, without its port, brackets or final dot."""
    found = _HOST.fullmatch(authority.lower())
    return (found["bracketed"] or found["name"]) if found else None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
