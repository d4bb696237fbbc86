"""The packed programs: they give the answers that the plain graph gives, and never outlive their rows."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from odigraph.api import Odigraph
from odigraph.errors import StoreError
from odigraph.impact import impact
from odigraph.model import JobNode
from odigraph.stores import open_store
from odigraph.stores.sqlite import programs
from tests.graphs import Sketch, effects, step

ZLIB_HEADER = b"\x78\x01"


def estate(*, table="D.A", disabled=False, status="called", code="begin\nend;", gaps=0, query="select S.U"):
    sketch = Sketch()
    load = step(f"delete {table}; insert {table} < S.T(X)", access={"block": 1}, code=code, sql="insert …")
    sketch.job("procedure:LOAD", query, load, step("insert D.B < S.U", disabled=disabled))
    sketch.job("scenario:OLD|001", "truncate D.C", "insert D.C < S.T(X)", status=status)
    sketch.job("package:NIGHT", "run procedure:LOAD", "run procedure:OTHER")
    sketch.job("procedure:OTHER", "insert D.D < S.U")
    for _ in range(gaps):
        sketch.gap("procedure:LOAD", "script")
    return sketch.graph()


def packed(store):
    with store.snapshot() as snapshot:
        return snapshot.packed_programs([job.id for job in snapshot.scan_nodes(JobNode)])


@pytest.mark.parametrize("subject", ["S.T", "S.T.X", "S.U", "OTHER"])
def test_a_store_answers_the_same_without_them(store, monkeypatch, subject):
    store.replace(estate(disabled=True, status="superseded", code="begin delete;\ncommit; insert; end;", gaps=1))
    assert len(packed(store)) == 4
    with store.snapshot() as snapshot:
        answer = impact(snapshot, subject)
        monkeypatch.setattr(snapshot, "packed_programs", lambda jobs: {})
        assert impact(snapshot, subject) == answer
    assert answer.affected


def test_they_follow_every_edit(tmp_path):
    random, store, settings = Random(0), open_store(tmp_path / "edited.db"), {}
    choices = {
        "table": ["D.A", "D.RENAMED"],
        "disabled": [False, True],
        "status": ["called", "superseded"],
        "code": ["begin\nend;", "commit;"],
        "gaps": [0, 1, 2],
        "query": ["select S.U", "select S.U(Y)", "select S.V; select S.U"],
    }
    for number in range(40):
        key = random.choice(list(choices))
        settings[key] = random.choice(choices[key])
        fresh = open_store(tmp_path / f"{number}.db")
        store.replace(estate(**settings))
        fresh.replace(estate(**settings))
        assert packed(store) == packed(fresh), settings


def test_only_a_changed_job_is_packed_again(tmp_path, monkeypatch):
    store, repacked = open_store(tmp_path / "graph.db"), []
    store.replace(estate())
    monkeypatch.setattr(programs, "pack_program", lambda program: repacked.append(program.job.name))
    store.replace(estate())
    assert repacked == []
    store.replace(estate(disabled=True))
    assert repacked == ["LOAD"]


def test_a_job_that_cannot_be_packed_is_still_simulated(store):
    store.replace(estate(code="commit; -- \ud800"))
    assert "procedure:LOAD" not in packed(store)
    assert effects(Odigraph(store).impact("S.T"))["LOAD"] == "fails"


@pytest.mark.parametrize(
    "damage",
    [lambda packed: packed[:20], lambda packed: packed.replace(ZLIB_HEADER, b"??")],
    ids=["cut short", "in a compressed part"],
)
def test_a_damaged_program_is_an_error_of_the_store(tmp_path, damage):
    store = open_store(tmp_path / "graph.db")
    store.replace(estate())
    with closing(sqlite3.connect(store.location)) as connection, connection:
        connection.create_function("damage", 1, damage)
        connection.execute("UPDATE programs SET packed = damage(packed)")
    with pytest.raises(StoreError, match="a program for LOAD that odigraph cannot read"):
        Odigraph(store).impact("S.T")
