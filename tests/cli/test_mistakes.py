"""What people get wrong at the command line, and what they are told."""

import json
import os
import subprocess
import sys

import pytest

from odigraph_service.demo.estate import Estate
from tests.command_line import output_of
from tests.graphs import Sketch

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a shell and a pseudo-terminal")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    sketch = Sketch()
    sketch.gap(sketch.job("procedure:Load sales", "insert DW.SALES(N) < STG.ORDERS(N)"), "script", detail="Jython")
    sketch.gap(sketch.job("procedure:OTHER", "insert X.B(N) < X.A(N)"), "script", detail="Groovy")
    sketch.job("package:NIGHT", "run procedure:Load sales")
    monkeypatch.setenv("ODIGRAPH_STORE", sketch.save(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["impact", "Load", "sales"], 2, "Put a name with spaces in quotes"),
        (["impact", "STG.ORDERS", "--context", "DEV"], 2, "A store holds one context"),
        (["gaps", "--json"], 2, "--format json"),
        (["impact", "STG.ORDERS", "--store", ""], 2, "it is empty"),
        (["diff", "", "new.db"], 2, "it is empty"),
        (["copy", "", "new.db"], 2, "it is empty"),
        (["gaps", "--job", "NIHGT"], 2, "NIGHT"),
        (["search", "ORD%"], 0, "STG.ORDERS"),
        (["search", "ZZ%"], 0, "Leave the wildcards out"),
        (["lineage", "STG.ORDERS.N", "--level", "table"], 0, "Lineage of the table of STG.ORDERS.N"),
        (["impact", "STG.ORDERS", "--fail-on", "fails"], 1, "Failed: 2 fails."),
    ],
)
def test_the_answer_says_what_went_wrong(capsys, arguments, status, message):
    assert message in "".join(output_of(capsys, *arguments, status=status))


def test_the_gaps_of_a_job_include_those_of_what_it_runs(capsys):
    gaps = json.loads(output_of(capsys, "gaps", "--job", "night", "--format", "json").out)
    assert [gap["detail"] for gap in gaps] == ["Jython"]


@pytest.mark.parametrize(("options", "warned"), [([], True), (["--config", "exports/odigraph.toml"], False)])
def test_settings_among_the_inputs_are_not_passed_over_in_silence(capsys, tmp_path, options, warned):
    estate = Estate()
    estate.procedure("Mine", "insert into B (X) select X from A", on=estate.schema("S").name)
    estate.write(tmp_path / "exports")
    (tmp_path / "exports" / "odigraph.toml").write_text('[owners]\n"*" = "Us"\n')
    printed = output_of(capsys, "harvest", "exports", "--store", "new.db", "--workers", 1, *options)
    assert ("odigraph.toml was not applied" in printed.err) == warned


@posix_only
@pytest.mark.parametrize("closed", [">&-", "2>&-", "2>/dev/full"])
def test_a_stream_that_is_closed_keeps_the_exit_code(closed):
    line = '"$0" -m odigraph_service lineage STG.ORDERS --depth 1 && "$0" -m odigraph_service show NOPE'
    ended = subprocess.run(["sh", "-c", f"({line}) {closed}", sys.executable], capture_output=True, check=False)
    assert ended.returncode == 2
    assert b"Error" not in ended.stdout


@posix_only
@pytest.mark.parametrize(("encoding", "branch"), [("latin-1", "`- DW.SALES"), ("utf-8", "└─ DW.SALES")])
def test_a_terminal_gets_a_tree_that_it_can_show(encoding, branch):
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "odigraph_service", "lineage", "STG.ORDERS"]
    environment = os.environ | {"PYTHONIOENCODING": encoding, "NO_COLOR": "1"}
    subprocess.run(command, stdout=terminal, env=environment, check=True)
    shown = os.read(screen, 4096).decode(encoding)
    os.close(screen)
    os.close(terminal)
    assert branch in shown
