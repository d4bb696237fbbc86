"""Opens the port and runs the app on it."""

import ctypes
import errno
import platform
import socket
import sys

import uvicorn
from fastapi import FastAPI

from odigraph.errors import InputError
from odigraph_service.web.access import AccessPolicy, is_loopback

_SHUTDOWN_SECONDS = 10
_SWITCH_SECONDS = 0.0002
_M_ARENA_MAX = -8


class PortBusyError(InputError):
    """Another program listens there."""


def listen(host: str, port: int, access: AccessPolicy) -> socket.socket:
    """Port 0 takes any free one."""
    if access.token is None and not is_loopback(host):
        raise InputError(
            f"Other machines could reach '{host}', so it needs a token: set ODIGRAPH_TOKEN, or give --token-file."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortBusyError(f"Port {port} is in use. Give another with --port.") from error
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # asyncio sets this only on sockets of its own making. Without it, each small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def create_server(app: FastAPI) -> uvicorn.Server:
    """The server's `run([listener])` blocks until a signal ends it. Requests are not logged: /metrics counts them."""
    # While a heavy question runs, a light one waits this long for the interpreter at each of its many turns.
    sys.setswitchinterval(_SWITCH_SECONDS)
    if platform.libc_ver()[0] == "glibc":
        # glibc gives threads their own heaps, and each would stay as large as the largest question that it served.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
