import sqlite3
from contextlib import closing

import pytest

from odigraph.errors import StoreError
from odigraph.stores import open_store
from tests.stores.sample import INFO, sample_graph, stored


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize("content", [b"x", b"notes", b"my notes\n" * 200, None])
def test_another_file_is_never_overwritten(tmp_path, content):
    path = tmp_path / "mine.db"
    if content:
        path.write_bytes(content)
    else:
        execute(path, "CREATE TABLE nodes (name)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="not an odigraph store"):
        open_store(path).replace(sample_graph())
    assert path.read_bytes() == before


def test_a_newer_format_is_refused_by_name(tmp_path):
    store = open_store(tmp_path / "graph.db")
    store.replace(sample_graph())
    execute(store.location, "PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="format 99"), store.snapshot():
        pass
    with pytest.raises(StoreError, match="format 99"):
        store.replace(sample_graph())


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE nodes SET kind = 'spell'",
        "UPDATE attributes SET json = '{\"colour\":1}'",
        "UPDATE attributes SET json = '{\"cut'",
        "UPDATE edges SET attributes = NULL",
        "UPDATE flows SET confidence = 'high'",
    ],
)
def test_a_record_that_the_model_refuses_is_an_error_of_the_store(tmp_path, damage):
    store = open_store(tmp_path / "graph.db")
    store.replace(sample_graph())
    execute(store.location, damage)
    with pytest.raises(StoreError, match="cannot read"):
        stored(store)


def test_reading_creates_no_file(tmp_path):
    with pytest.raises(StoreError, match="odigraph harvest"), open_store(tmp_path / "graph.db").snapshot():
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_path_may_hold_what_a_uri_would_read_as_syntax(tmp_path):
    store = open_store(tmp_path / "50% #1 é.db")
    store.replace(sample_graph())
    assert store.current() == INFO
    assert [path.name for path in tmp_path.iterdir()] == ["50% #1 é.db"]
