"""A harvest of unchanged files reads none of them, and any doubt makes it read them."""

import os
import shutil
import time
from dataclasses import replace

import pytest

from odigraph.config import Config
from odigraph.errors import InputError
from odigraph.stores import open_store
from odigraph_loaders.harvest import pipeline, receipts
from odigraph_loaders.harvest.pipeline import HarvestOptions, harvest


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.setattr("odigraph_loaders.reading.inputs.FINE_TICK_NS", 20_000_000)
    (folder := tmp_path / "inputs").mkdir()
    (folder / "tables.sql").write_text("create table DW.ONE (ID number);")
    (folder / "notes.txt").write_text("Notes")
    return folder


@pytest.fixture
def reads(tmp_path, inputs):
    """Harvests, and says whether any file was read."""

    def run(store=tmp_path / "graph.db", cache=tmp_path / "cache", during=lambda: None, **options):
        time.sleep(0.03)
        phases = []
        options = HarvestOptions(workers=1, replace=True, **options)
        run.result = harvest(
            [str(inputs)], open_store(store), cache, options, lambda *at: phases.append((at, during()))
        )
        return bool(phases)

    return run


def test_unchanged_files_are_not_read_and_the_graph_is_dated_anew(tmp_path, reads, monkeypatch):
    assert reads()
    first, later = reads.result, "2099-01-01T00:00:00+00:00"
    monkeypatch.setattr(pipeline, "harvest_time", lambda: later)
    assert not reads()
    assert reads.result == replace(first, info=replace(first.info, harvested_at=later))
    assert first.skipped
    assert open_store(tmp_path / "graph.db").current() == reads.result.info


def rewrite_unseen(path):
    old = path.stat()
    path.write_text(path.read_text().replace("ONE", "TWO"))
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: rewrite_unseen(folder / "tables.sql"),
        lambda folder: os.utime(folder / "tables.sql", (time.time() + 3600,) * 2),
        lambda folder: (folder / "notes.txt").unlink(),
        lambda folder: (folder / "notes.txt").rename(folder / "notes.sql"),
        lambda folder: (folder / "more.sql").touch(),
        lambda folder: shutil.rmtree(folder.parent / "cache"),
        lambda folder: (folder.parent / "graph.db").unlink(),
        lambda folder: next(folder.parent.glob("cache/*.receipt")).write_bytes(b""),
    ],
)
def test_any_change_is_read_once(inputs, reads, change):
    reads()
    change(inputs)
    assert [reads(), reads()] == [True, False]


def test_other_settings_and_other_code_count_as_changes(reads, monkeypatch):
    reads()
    assert [reads(config=Config(owners={"*": "Finance"})), reads(), reads(keep_going=True)] == [True, True, False]
    monkeypatch.setattr(receipts, "code_version", lambda: b"another")
    assert reads()


def test_a_graph_that_another_harvest_stored_is_replaced(tmp_path, reads):
    reads()
    reads(cache=tmp_path / "other", config=Config(owners={"*": "Finance"}))
    assert reads()


def test_a_file_that_could_still_change_within_its_tick_is_read(reads, monkeypatch):
    monkeypatch.setattr("odigraph_loaders.reading.inputs.FINE_TICK_NS", 3600 * 10**9)
    assert [reads(), reads()] == [True, True]


def test_a_file_that_came_during_a_harvest_leaves_no_receipt(inputs, reads):
    reads(during=(inputs / "more.sql").touch)
    (inputs / "more.sql").unlink()
    assert reads()


def test_a_bad_file_is_met_again(inputs, reads):
    (inputs / "empty.xml").touch()
    assert [reads(keep_going=True), reads(keep_going=True)] == [True, True]
    with pytest.raises(InputError, match="empty"):
        reads()


def test_the_store_and_its_cache_may_lie_among_the_inputs(inputs, reads):
    places = inputs / "graph.db", inputs / "graph.db.cache"
    assert [reads(*places) for _ in range(4)] == [True, True, False, False]
