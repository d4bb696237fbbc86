"""Stores and consumers that never answer. Each is a stand-in that the trial itself holds, on loopback."""

import socket
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from fuzz.limits.outputs import loads, stored
from fuzz.limits.trial import Trial, command
from tests.faults.estates import write_loads


@contextmanager
def _locked_store(folder: Path) -> Iterator[None]:
    with closing(sqlite3.connect(folder / "odigraph.db")) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def _silent_port(_: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@contextmanager
def _refusing_port(_: Path) -> Iterator[int]:
    """It refuses five events, and would take all that follow."""
    refusals = iter([HTTPStatus.BAD_REQUEST] * 5)

    class Consumer(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(next(refusals, HTTPStatus.OK))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Consumer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def _store_and_exports(folder: Path) -> None:
    stored(loads(1))(folder)
    write_loads(folder / "input", "DW")


_HARVEST = command("harvest input --replace --workers 1", beside=_locked_store)
_NEO4J = command("gaps --store bolt://127.0.0.1:{}", beside=_silent_port)
_SEND = command("export openlineage --url http://127.0.0.1:{}", beside=_refusing_port)

TRIALS = [
    Trial("OpenLineage: failures", stored(loads(100)), _SEND, 2, r"\b0 of \d+ events arrived"),
    Trial("Neo4j: connecting", lambda _: None, _NEO4J, 2, "timed out"),
    Trial("SQLite: another writer", _store_and_exports, _HARVEST, 2, "(?:locked|another|Another)"),
]
