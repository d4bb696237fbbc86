"""One limit's trial, and how a command runs under the caps."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

MEGABYTES = 1024
CPU_SECONDS = 30


class Outcome(NamedTuple):
    status: int
    """An exit code, or an HTTP status."""
    text: str
    seconds: float
    cpu_seconds: float
    megabytes: float


class Trial(NamedTuple):
    name: str
    write: Callable[[Path], object]
    """Puts the input in a folder."""
    run: Callable[[Path], Outcome]
    status: int
    says: str
    """A pattern that the outcome's text must hold."""


def start(folder: Path, arguments: str, output: IO[bytes] | int) -> "subprocess.Popen[bytes]":
    """No setting of the user's reaches the command."""
    return subprocess.Popen(
        [sys.executable, "-m", "odigraph_service", *arguments.split()],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name.startswith("PYTHON")} | {"HOME": str(folder)},
        stdout=output,
        stderr=subprocess.STDOUT,
        preexec_fn=_cap,
    )


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)


def printed(folder: Path) -> str:
    return (folder / "output.txt").read_text("utf-8")


def command(
    arguments: str,
    read: Callable[[Path], str] = printed,
    beside: Callable[[Path], AbstractContextManager[object]] = nullcontext,
) -> Callable[[Path], Outcome]:
    """`read` fetches the result of a command that succeeds. What `beside` gives fills `{}` in the arguments."""

    def run(folder: Path) -> Outcome:
        with beside(folder) as given, (folder / "output.txt").open("wb") as output:
            began = time.monotonic()
            child = start(folder, arguments.format(given), output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        text = printed(folder) if status else read(folder)
        return Outcome(child.returncode, text, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    return run
