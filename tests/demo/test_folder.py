import subprocess
import sys
from datetime import date

import pytest

from odigraph.errors import InputError
from odigraph_service.demo.folder import prepare_folder

TODAY, LATER = date(2025, 3, 1), date(2025, 9, 1)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_later_run_leaves_what_a_first_one_would(tmp_path):
    prepare_folder(tmp_path / "old", TODAY)
    assert prepare_folder(tmp_path / "old", LATER) == []
    prepare_folder(tmp_path / "new", LATER)
    assert contents(tmp_path / "old") == contents(tmp_path / "new")


def test_what_the_user_changed_or_added_stays(tmp_path):
    prepare_folder(tmp_path, TODAY)
    edited, added = tmp_path / "odigraph.toml", tmp_path / "exports" / "mine.xml"
    edited.write_text("# mine")
    added.write_text("mine")
    for _ in range(2):
        assert prepare_folder(tmp_path, LATER) == [edited]
    assert (edited.read_text(), added.read_text()) == ("# mine", "mine")


@pytest.mark.parametrize("folder", [".", "notes.txt", "notes.txt/below"])
def test_a_place_that_holds_something_else_is_refused(tmp_path, folder):
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError):
        prepare_folder(tmp_path / folder, TODAY)
    assert contents(tmp_path) == before


def test_importing_the_estate_builder_leaves_the_demos_own_estate_unloaded():
    code = "import sys, odigraph_service.demo.estate; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[2] for name in loaded if name.startswith("odigraph_service.demo.")} == {"estate"}
