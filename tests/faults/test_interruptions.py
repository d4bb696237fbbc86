"""Whatever stops a harvest, the store holds one whole graph, no worker stays, and the next harvest works."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.faults.estates import write_loads

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
ROOT = Path(__file__).parents[2]


def targets(run):
    """The schemas that the stored flows lead to, and how many flows there are."""
    rows = [line.split(",") for line in run("export", "flows", "--format", "csv").out.splitlines()[1:]]
    return {row[5] for row in rows}, len(rows)


OLD, NEW = ({"OLD"}, 45), ({"NEW"}, 45)


@pytest.fixture
def start(run, tmp_path):
    """The store holds the old graph. `start(phase)` gives a harvest of the new one, stopped there, and its workers."""
    assert run("harvest", write_loads(Path("export.xml"), "OLD"), "--workers", 1).status == 0
    write_loads(Path("export.xml"), "NEW")
    with ExitStack() as processes:

        def start(phase):
            process = subprocess.Popen(
                [sys.executable, "-m", "tests.faults.stalling", phase, "export.xml", "--workers", "2"],
                **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
                env=os.environ | {"PYTHONPATH": str(ROOT)},
                text=True,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            return process, [psutil.Process(int(pid)) for pid in process.stdout.readline().split()]

        yield start


def finish(process):
    """Its pipes close only when its workers have ended too."""
    message = process.communicate("\n", timeout=120)[1]
    return process.returncode, message


def assert_recovers(run):
    assert targets(run) == OLD
    assert run("harvest", "export.xml", "--workers", 1).status == 0
    assert targets(run) == NEW


@pytest.mark.parametrize("phase", ["Reading", "Tracing", "Storing"])
def test_a_kill(run, start, phase):
    process, workers = start(phase)
    assert len(workers) == (1 if phase == "Tracing" else 0)  # The main process is the other worker.
    process.kill()
    assert finish(process) == (-signal.SIGKILL, "")
    assert_recovers(run)


def test_ctrl_c(run, start):
    process, _ = start("Tracing")
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process) == (130, "Interrupted. The store keeps the last graph that was complete.\n")
    assert_recovers(run)


def test_a_killed_worker(run, start):
    process, workers = start("Tracing")
    workers[0].kill()
    psutil.wait_procs(workers, timeout=60)
    status, message = finish(process)
    assert status == 2
    assert message.startswith("Error: A worker process was killed")
    assert_recovers(run)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs a limit on another process")
@pytest.mark.parametrize("phase", ["Reading", "Tracing", "Storing"])
def test_a_full_disk(run, start, phase):
    process, workers = start(phase)
    for each in (process, *workers):
        resource.prlimit(each.pid, resource.RLIMIT_FSIZE, (100, 100))
    status, message = finish(process)
    assert (status, message.count("\n")) == (2, 1), message
    assert "The store is unchanged" in message or "keeps the graph that it had" in message
    assert_recovers(run)


def test_two_harvests_share_a_store_and_a_cache(run, start):
    slow, _ = start("Tracing")
    write_loads(Path("export.xml"), "OTHER")
    assert run("harvest", "export.xml", "--workers", 1).status == 0
    assert targets(run) == ({"OTHER"}, 45)
    assert finish(slow) == (0, "")
    assert targets(run) == NEW


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_to_a_full_disk(start):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "odigraph_service", "export", "graph"]
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ran.returncode == 2
    assert ran.stderr.startswith("Error: The output is incomplete: ")
    assert ran.stderr.count("\n") == 1
