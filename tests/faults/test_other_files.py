"""A path that holds something else is never overwritten or pruned."""

import os
import zipfile
from pathlib import Path

import pytest

from odigraph.errors import InputError
from odigraph_service.output_files import output_file
from tests.faults.estates import write_loads

WRITERS = {
    "events.jsonl": ("export", "openlineage", "--output"),
    "report.html": ("assess", "--output"),
    "report.xlsx": ("assess", "--output"),
}


@pytest.fixture(autouse=True)
def stored(run):
    assert run("harvest", write_loads(Path("export.xml"), "DW"), "--workers", 1).status == 0


@pytest.mark.parametrize(("name", "command"), WRITERS.items())
def test_an_output_replaces_only_an_earlier_one(run, name, command):
    assert [run(*command, name).status for _ in range(2)] == [0, 0]
    with zipfile.ZipFile(name, "w") as workbook:
        workbook.writestr("docProps/core.xml", "<dc:creator>Finance</dc:creator>")
    for content in (Path(name).read_bytes(), b"<html>notes", Path("odigraph.db").read_bytes()):
        Path(name).write_bytes(content)
        status, _, message = run(*command, name)
        assert (status, Path(name).read_bytes()) == (2, content)
        assert "was not written by odigraph" in message


def test_an_output_that_fails_leaves_the_earlier_one(run):
    run("export", "openlineage", "--output", "events.jsonl")
    before = Path("events.jsonl").read_bytes()
    with pytest.raises(InputError, match="No space"), output_file(Path("events.jsonl")) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert Path("events.jsonl").read_bytes() == before
    assert not list(Path().glob("*.part"))


@pytest.mark.parametrize(
    "command",
    [
        "harvest export.xml --replace --store {}",
        "copy odigraph.db {} --replace",
        "export openlineage --output {}",
        "demo --folder {}",
    ],
)
@pytest.mark.parametrize("path", ["mine", "mine/notes.txt"])
def test_a_file_or_folder_of_the_user_is_refused(run, command, path):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("Call the DBA.\n")
    status, _, message = run(*command.format(path).split())
    assert (status, path in message) == (2, True), message
    assert {file.name: file.read_text() for file in Path("mine").iterdir()} == {"notes.txt": "Call the DBA.\n"}


def test_a_file_is_no_cache(run):
    status, _, message = run("harvest", "export.xml", "--cache", "export.xml")
    assert (status, "export.xml" in message) == (2, True)
    assert Path("export.xml").read_text("latin-1").endswith("</SunopsisExport>\n")


def test_old_files_in_the_cache_folder_stay(run):
    files = [Path("mine", name) for name in ("notes.txt", "a.unit", "traced/b.traced", "download.part")]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
        os.utime(file, (0, 0))
    assert run("harvest", "export.xml", "--cache", "mine", "--workers", 1).status == 0
    assert {file.read_text() for file in files} == {"mine"}


def test_an_input_folder_that_is_also_the_cache_is_still_read(run):
    Path("database").mkdir()
    Path("database/view.sql").write_text("create view STG.BIG as select ID from STG.ORDERS;")
    for _ in range(2):
        harvested = run("harvest", "export.xml", "database", "--cache", "database", "--replace", "--workers", 1)
        assert (harvested.status, "Skipped" in harvested.out) == (0, False)
        assert run("show", "STG.BIG").status == 0
