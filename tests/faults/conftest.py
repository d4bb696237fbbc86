import socket
from typing import NamedTuple

import pytest

from tests.command_line import exit_code


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Ran(exit_code(*arguments), *capfd.readouterr())

    return run


@pytest.fixture
def closed_port():
    """A port on loopback that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
