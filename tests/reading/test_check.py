"""`odigraph harvest --check`, and the faults of real repositories that it cannot show."""

import json
import socket
import sqlite3
from contextlib import closing

import pytest

from odigraph.model import WriteEdge
from odigraph_loaders.reading.live import check, requirements
from odigraph_service.demo.estate import Estate
from tests.command_line import output_of
from tests.data_dictionary.test_dictionary import dictionary
from tests.harvesting import Harvested
from tests.reading.estates import small_estate
from tests.reading.exports import contents, only
from tests.reading.snp_tables import execute, load
from tests.reading.test_live import in_master, reader_of


@pytest.fixture
def exported(tmp_path):
    return small_estate().write(tmp_path / "export.xml")


@pytest.fixture
def run_check(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words, status=0: output_of(capsys, "harvest", "--check", *words, status=status).out


@pytest.mark.parametrize(("version", "release"), [(10, "10g"), (11, "11g"), (12, "12c")])
def test_a_readable_repository_is_described_and_not_harvested(run_check, tmp_path, sqlite, version, release):
    load(small_estate(version).write(tmp_path / "export.xml"), sqlite)
    execute(sqlite, "CREATE TABLE snp_loc_repw AS SELECT '04.03.04.02' AS rep_version")
    if version == 10:  # The builder also writes columns that came later.
        execute(sqlite, "ALTER TABLE snp_mtxt DROP full_txt", "ALTER TABLE snp_scen_task DROP def_txt")
    printed = run_check(sqlite)
    assert f"ODI {release} (version 04.03.04.02): master, design, execution" in printed
    assert {"SNP_TABLE=2", "SNP_COL=4"} <= set(printed.split())
    assert printed.endswith("Ready to harvest.\n")
    assert not list(tmp_path.glob("odigraph.db*"))


def test_the_grants_that_it_asks_for_are_enough(run_check, staged, exported, postgres):
    load(exported, postgres, schema="odi_work")
    url = reader_of(postgres, "SELECT ON ALL TABLES IN SCHEMA odi_work")
    assert "GRANT USAGE ON SCHEMA odi_work TO reader;" in run_check(f"{url}?schema=odi_work", status=2)
    execute(postgres, "GRANT USAGE ON SCHEMA odi_work TO reader")
    execute(postgres, "REVOKE SELECT ON odi_work.snp_trt, odi_work.snp_col FROM reader")
    execute(postgres, "GRANT SELECT (i_col) ON odi_work.snp_col TO reader")
    [result] = json.loads(run_check(url, "--format", "json", status=2))["databases"]
    [schema] = result["schemas"]
    assert (result["encryption"], result["account"], schema["missing"]) == ("none", "reader", ["SNP_COL", "SNP_TRT"])
    assert "p@ss" not in json.dumps(result)
    execute(postgres, *schema["grants"])
    assert "Encrypted:  NO" in run_check(url)
    assert contents(staged(url)) == contents(staged(exported))


def test_tables_that_the_catalogue_hides_are_missing(run_check, exported, sqlite, monkeypatch):
    monkeypatch.setattr(requirements, "_CATALOGUES_THAT_HIDE_NOTHING", ())
    load(exported, sqlite)
    assert "SNP_SCEN_REPORT" in run_check(sqlite, status=2)
    assert "SNP_SCEN_REPORT" not in run_check(sqlite, "--since", "0", status=2)


def test_counting_stops_at_the_limit(run_check, exported, sqlite, monkeypatch):
    monkeypatch.setattr(check, "MAX_COUNTED_ROWS", 3)
    [result] = json.loads(run_check(load(exported, sqlite), "--format", "json"))["databases"]
    assert (result["schemas"][0]["rows"]["SNP_TABLE"], result["schemas"][0]["rows"]["SNP_COL"]) == (2, 3)


def test_one_failure_does_not_hide_the_other_databases(run_check, exported, sqlite):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = f"oracle://odi:canary@127.0.0.1:{closed.getsockname()[1]}/DW"
        printed = run_check(unreachable, load(exported, sqlite), status=2)
    assert "Cannot connect" in printed
    assert "SNP_TABLE=2" in printed
    assert "canary" not in printed


def test_a_work_repository_without_its_master_is_pointed_out(run_check, exported, sqlite):
    assert "No master repository" in run_check(load(exported, sqlite, only=lambda table: not in_master(table)))


def test_a_dictionary_alone(run_check, tmp_path):
    for prefix in ("dba", "all"):
        dictionary(tmp_path / f"{prefix}.db", prefix)
    assert "DBA_VIEWS=1" in run_check("--dictionary", "DWH=sqlite:///dba.db")
    assert "GRANT SELECT_CATALOG_ROLE TO" in run_check("--dictionary", "DWH=sqlite:///all.db", status=2)


def test_an_invalid_byte_costs_only_its_character(staged, exported, sqlite, tmp_path):
    load(exported, sqlite)
    with closing(sqlite3.connect(tmp_path / "odi.db", isolation_level=None)) as database:
        database.execute("UPDATE snp_trt SET trt_name = CAST(x'4669e9' AS TEXT)")
    assert only(staged(sqlite), "SNP_TRT").head.name == "Fi\ufffd"


def test_options_find_their_user_without_snp_ue_orig(tmp_path, sqlite):
    """A repository numbers each table by itself, so an interface and a package step can have one number."""
    estate = Estate(11)
    interface = estate.interface("Load", estate.table("DW.SALES", "ID"))
    interface.source(estate.table("STG.ORDERS", "ID"), "O").map({"ID": "O.ID"})
    interface.kms(estate.km("IKM SQL Control Append", {"TRUNCATE": False}), {"TRUNCATE": True})
    estate.package("Nightly", interface, estate.procedure("Fix", "commit", on="DW"))
    load(estate.write(tmp_path / "export.xml"), sqlite)
    execute(sqlite, "UPDATE snp_step SET i_step = (SELECT i_pop FROM snp_pop) WHERE i_pop IS NOT NULL")
    assert "truncate" in {edge.operation for edge in Harvested(tmp_path, sqlite).edges if isinstance(edge, WriteEdge)}
