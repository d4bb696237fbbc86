"""An unchanged job stays packed, and is still masked as a first harvest would mask it."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from odigraph_loaders.harvest.bodies import Body
from odigraph_service.demo.estate import Estate
from tests.harvest.test_reuse import contents
from tests.harvesting import Harvested

WORD = "Zq7vXk29pw"


def estate_with(last="commit", table="OTHER"):
    estate = Estate()
    for name in ("DW.A", "DW.B"):
        estate.table(name, "ID")
    estate.variable("AREA", "north77east")
    for number in range(3):
        estate.procedure(f"Load {number}", "insert into DW.B select ID from DW.A where ID <> '#DW.AREA'", on="DW")
    estate.procedure("Shell").task(f"load.sh {WORD}", technology="OPERATING_SYSTEM")
    estate.procedure("Call", "begin DW.OPEN_PORTAL('etl', 'Hb4nTy81rm'); end;", on="DW")
    estate.procedure("Last", last, on="DW")
    estate.table(f"DW.{table}", "ID")
    return estate


@pytest.fixture
def harvest(tmp_path):
    """Harvests into a store that is kept, and checks the graph against that of a first harvest."""

    def harvest(estate, script="", before=lambda: None):
        for name in ("in", "fresh"):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
        for name in ("kept", "fresh"):
            (tmp_path / name).mkdir(exist_ok=True)
        estate.write(tmp_path / "in")
        (tmp_path / "in" / "code.sql").write_text(script)
        fresh = Harvested(tmp_path / "fresh", tmp_path / "in")
        before()
        again = Harvested(tmp_path / "kept", tmp_path / "in")
        assert contents(again) == contents(fresh)
        return again

    return harvest


def test_only_changed_jobs_and_those_with_something_to_hide_are_unpacked(harvest, monkeypatch):
    harvest(estate_with())
    unpacked, nodes, flows = set(), Body.nodes, Body.flows

    def noted(records, ids):
        unpacked.update(id_.split("|")[-2] for id_ in ids if id_.startswith("step:"))
        return records

    monkeypatch.setattr(Body, "nodes", lambda body: noted(own := nodes(body), [node.id for node in own]))
    monkeypatch.setattr(Body, "flows", lambda body: noted(own := flows(body), [flow.step for flow in own]))
    graph = harvest(estate_with("delete from DW.A"), before=unpacked.clear)
    assert unpacked == {"Last", "Shell"}
    assert graph.node("AREA").default == "north77east"


def test_an_argument_is_withheld_once_it_is_no_name_any_more(harvest):
    assert f"load.sh {WORD}" in repr(harvest(estate_with(table=WORD)).nodes)
    assert WORD not in repr(harvest(estate_with()).nodes)


def test_a_value_is_withheld_once_another_job_uses_it_as_more_than_data(harvest):
    assert harvest(estate_with()).node("AREA").default == "north77east"
    assert harvest(estate_with("begin log_on('#DW.AREA'); end;")).node("AREA").default == "WITHHELD_1"


def test_a_new_heading_marks_a_password_in_an_unchanged_call(harvest):
    assert "Hb4nTy81rm" in repr(harvest(estate_with()).nodes)
    heading = "create procedure X.OPEN_PORTAL(p_user varchar2, p_password varchar2) is begin null; end;"
    assert "Hb4nTy81rm" not in repr(harvest(estate_with(), heading).nodes)


def test_the_store_keeps_no_digest_against_which_a_hidden_word_could_be_guessed(tmp_path):
    def digests(word):
        estate = Estate()
        estate.procedure("Shell").task(f"load.sh {word}", technology="OPERATING_SYSTEM")
        (tmp_path / word).mkdir()
        Harvested(tmp_path / word, estate.write(tmp_path / word / "in"))
        with closing(sqlite3.connect(tmp_path / word / "graph.db")) as connection:
            return connection.execute("SELECT * FROM sections").fetchall()

    assert digests(WORD) == digests("Hb4nTy81rm")
