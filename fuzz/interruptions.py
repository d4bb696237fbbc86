"""Interrupts real harvests at random moments. It needs Linux, and runs from the project's root:

    python -m fuzz.interruptions [--rounds 10] [--seed 0]

After each fault the store must hold the old graph or the new one, whole. The message must say what happened, no
process may stay, and the next harvest must give the new graph. The exit code is 1 if any of that fails.
"""

import argparse
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks import estate
from benchmarks.harvest import graph_digest

SCALE = 0.008
_PATIENCE_SECONDS = 120


class Fault(NamedTuple):
    strike: Callable[[psutil.Process], object]
    messages: tuple[str, ...]
    """A harvest that it stops says one of these."""


def start(folder: Path) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-m", "odigraph_service", "harvest", "exports", "--store=store/graph.db", "--workers=2"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    )


def finish(process: "subprocess.Popen[str]") -> tuple[int, str]:
    """Its pipe closes only when its workers have ended too."""
    message = process.communicate(timeout=_PATIENCE_SECONDS)[1]
    return process.returncode, message


def _kill_worker(harvest: psutil.Process) -> None:
    while harvest.status() != psutil.STATUS_ZOMBIE and not harvest.children():
        time.sleep(0.005)
    for worker in harvest.children()[:1]:
        worker.kill()


def _fill_disk(harvest: psutil.Process) -> None:
    for process in (harvest, *harvest.children()):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, 4096))


def _harvest_too(harvest: psutil.Process) -> None:
    status, message = finish(start(Path(harvest.cwd())))
    if status:
        sys.exit(f"The second of two harvests ended with {status}: {message}")


FAULTS = {
    "kill": Fault(psutil.Process.kill, ("",)),
    "kill with its workers": Fault(lambda harvest: os.killpg(harvest.pid, signal.SIGKILL), ("",)),
    "terminate": Fault(psutil.Process.terminate, ("",)),
    "Ctrl-C": Fault(lambda harvest: os.killpg(harvest.pid, signal.SIGINT), ("Interrupted.",)),
    "killed worker": Fault(_kill_worker, ("A worker process was killed",)),
    "full disk": Fault(_fill_disk, ("The store is unchanged", "keeps the graph that it had", "Is the disk full?")),
    "second harvest": Fault(_harvest_too, ()),
}


class Trial:
    """A store that holds the old graph, beside exports that give the new one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._store, self._saved = folder, folder / "store", folder / "saved"
        self._store.mkdir()
        estate.write(folder / "exports", SCALE)
        finish(start(folder))
        self._graphs = {self._digest(): "old"}
        shutil.copytree(self._store, self._saved, ignore=shutil.ignore_patterns("*.cache"))
        estate.write(folder / "exports", SCALE, edited=0.2)
        self._restore()
        began = time.perf_counter()
        finish(start(folder))
        self._seconds = time.perf_counter() - began
        self._graphs[self._digest()] = "new"
        if len(self._graphs) != 2:
            sys.exit("The two estates give the same graph, so nothing could be told.")

    def run(self, fault: Fault, share_done: float) -> Iterator[str]:
        """Says which graph was left, and then all that was wrong."""
        self._restore()
        process = start(self._folder)
        time.sleep(share_done * self._seconds)
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            fault.strike(psutil.Process(process.pid))
        status, message = finish(process)
        held = self._held()
        yield f"{held} graph, {'stopped' if status else 'finished'}"
        if held == "broken" or (not status and held != "new"):
            yield f"exit code {status} with the {held} graph"
        if "Traceback" in message or (status and not any(words in message for words in fault.messages)):
            yield f"exit code {status} with the message {message!r}"
        if finish(start(self._folder))[0] or self._held() != "new":
            yield "the next harvest did not give the new graph"

    def _restore(self) -> None:
        """Without the cache, so that the harvest goes through every phase."""
        shutil.rmtree(self._store)
        shutil.copytree(self._saved, self._store)

    def _held(self) -> str:
        return self._graphs.get(self._digest(), "broken")

    def _digest(self) -> bytes:
        return graph_digest(self._store / "graph.db")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10, help="how often each fault strikes")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random, failures = Random(arguments.seed), 0
    with TemporaryDirectory() as folder:
        trial = Trial(Path(folder))
        for name, fault in FAULTS.items():
            endings: Counter[str] = Counter()
            for number in range(arguments.rounds):
                # One in each slice of the run, so that no phase is missed by chance.
                share_done = (number + random.random()) / arguments.rounds
                ending, *wrongs = trial.run(fault, share_done)
                endings[ending] += 1
                failures += bool(wrongs)
                for wrong in wrongs:
                    print(f"WRONG: {name} at {share_done:.0%}: {wrong}")
            print(f"{name}: {'; '.join(f'{count} {ending}' for ending, count in endings.most_common())}", flush=True)
    print(f"{failures} of {arguments.rounds * len(FAULTS)} went wrong.")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
