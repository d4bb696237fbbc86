"""When some exports have changed, the others are not read, and the cache still opens only for someone who has them."""

import os
import shutil
import time

import pytest

from odigraph_loaders.reading import files, known_files
from odigraph_loaders.reading.cache import folder as cache_folder
from odigraph_loaders.reading.cache.results import ResultCache
from odigraph_loaders.reading.inputs import find_files, stage_input
from odigraph_service.demo.estate import Estate
from tests.harvesting import Harvested

JOBS = 30
WITNESSES = 3
PASSWORD = "Zq7vXk29pw"


class Exports:
    def __init__(self, folder, monkeypatch):
        self.folder, self.inputs, self.cache = folder, folder / "inputs", folder / "kept" / "graph.db.cache"
        self.hashed = []
        key_of = files.key_of
        monkeypatch.setattr(files, "key_of", lambda stream: self.hashed.append(stream.name) or key_of(stream))
        self.edit()
        self.harvest()

    def edit(self, first="delete from DW.T0", second="commit"):
        """Writes only the files that differ, and leaves their dates as they were."""
        estate = Estate()
        estate.table("DW.T0", "ID")
        for number, code in enumerate([first, second, *(f"delete from DW.U{at}" for at in range(JOBS))]):
            estate.procedure(f"Job {number}", code, on="DW")
        self.inputs.mkdir(exist_ok=True)
        for new in estate.write(self.folder / "draft").iterdir():
            path = self.inputs / new.name
            old = path.stat() if path.exists() else None
            if old is None or path.read_bytes() != new.read_bytes():
                path.write_bytes(new.read_bytes())
                if old:
                    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))

    def harvest(self, store="kept"):
        time.sleep(0.03)
        self.hashed.clear()
        (self.folder / store).mkdir(exist_ok=True)
        graph = Harvested(self.folder / store, self.inputs)
        return list(graph.nodes.values()), graph.edges, graph.flows

    def harvest_again(self):
        """Returns the graph, which must be that of a first harvest, and the text of the files that were read."""
        graph = self.harvest()
        read = [(self.inputs / name).read_text("latin-1") for name in set(self.hashed)]
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        assert graph == self.harvest("fresh")
        return repr(graph), read


@pytest.fixture
def exports(tmp_path, monkeypatch):
    monkeypatch.setattr("odigraph_loaders.reading.inputs.FINE_TICK_NS", 20_000_000)
    monkeypatch.setattr(known_files, "WITNESSES_PER_GROUP", WITNESSES)
    return Exports(tmp_path, monkeypatch)


def test_only_the_changed_export_and_the_witnesses_are_read(exports):
    for table in ("DW.T1", "DW.T2"):
        exports.edit(f"delete from {table}")  # Its size and its date stay the same.
        graph, read = exports.harvest_again()
        assert table in graph
        assert len(read) == WITNESSES + 1


def test_the_list_stays_shut_without_its_witnesses(exports, monkeypatch):
    monkeypatch.setattr(known_files, "_content_key", lambda outcomes: b"a guess")
    exports.edit("commit")
    assert len(exports.harvest_again()[1]) == len(list(exports.inputs.iterdir()))


def test_no_key_lies_in_the_cache(exports):
    keys = []
    for path in exports.inputs.iterdir():
        with path.open("rb") as stream:
            keys.append(files.key_of(stream))
    kept = b"".join(path.read_bytes() for path in exports.cache.rglob("*.*"))
    assert len(keys) > JOBS
    assert not [key for key in keys if key in kept or key.hex().encode() in kept]


def test_an_export_with_a_password_is_always_read_and_its_password_is_masked_in_an_edited_one(exports):
    marked = f"create user ETL identified by {PASSWORD}"
    exports.edit(second=marked)
    exports.harvest()
    exports.edit(f"update DW.T0 set ID = open_portal('{PASSWORD}')", marked)
    graph, read = exports.harvest_again()
    assert "open_portal" in graph
    assert PASSWORD not in graph
    assert [text for text in read if marked in text]


@pytest.mark.parametrize("pattern", ["*.unit", "*.results", "traced/*"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: bytes(40) + data[40:], None])
def test_a_damaged_or_missing_entry_is_made_again(exports, pattern, damage):
    paths = list(exports.cache.glob(pattern))
    assert paths
    for path in paths:
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    (exports.folder / "kept" / "graph.db").unlink()
    exports.edit("delete from DW.T1")
    assert "DW.T1" in exports.harvest_again()[0]


def test_a_harvest_on_the_next_day_still_finds_what_it_kept(exports, monkeypatch):
    for path in exports.cache.rglob("*.*"):
        os.utime(path, (0, time.time() - 2 * cache_folder.UNUSED_SECONDS))
    stored, init = [], ResultCache.__init__

    def noting(cache, *arguments):
        init(cache, *arguments)
        stored.append(len(cache._entries._stored))

    monkeypatch.setattr(ResultCache, "__init__", noting)
    exports.edit("delete from DW.T1")
    exports.harvest()
    assert len(exports.hashed) == WITNESSES + 1
    assert max(stored) >= JOBS


@pytest.mark.parametrize(
    ("shown", "script"),
    [
        (f"create user ETL identified by {PASSWORD}", ""),
        ("commit", "create procedure open_portal(p_password varchar2) is begin null; end;"),
    ],
)
def test_an_export_that_repeats_a_password_is_never_listed(exports, monkeypatch, shown, script):
    (exports.inputs / "portal.sql").write_text(script)
    exports.edit(f"begin open_portal('{PASSWORD}'); end;", shown)
    assert PASSWORD not in repr(exports.harvest())
    (exports.inputs / "another.sql").write_text("commit;")
    recalled, recall = [], known_files.KnownFiles.recall

    def noting(*arguments):
        recalled.append(recall(*arguments))
        return recalled[-1]

    monkeypatch.setattr(known_files.KnownFiles, "recall", noting)
    exports.harvest()
    listed = [file.path.read_text("latin-1") for file in recalled[0]]
    assert len(listed) > JOBS
    assert not [text for text in listed if PASSWORD in text]


def test_copies_of_an_export_are_one_witness(exports, monkeypatch):
    first, *others = exports.inputs.iterdir()
    for path in others:
        shutil.copy(first, path)
    listed = []
    monkeypatch.setattr(known_files, "new_key", lambda: listed.append("a key") or bytes(32))
    time.sleep(0.03)
    found_at = time.time_ns()
    known = known_files.KnownFiles(exports.cache, inputs := list(find_files([exports.inputs])), (), found_at)
    known.save({file: stage_input(exports.cache, (), file) for file in inputs}, lambda export: False)
    assert len(inputs) > WITNESSES
    assert not listed
