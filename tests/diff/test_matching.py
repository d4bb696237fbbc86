import pytest

from odigraph_service.demo.estate import Estate
from tests.diff.shop import ORDERS, PORTABLE_LOAD, breaks, design, flows, listed, shop, stored, table, with_sandbox

DB, SANDBOX = "oracle://db.example:1521/db", "oracle://sandbox.example:1521/sandbox"


def portable(schemas=("SRC_DEV", "STG_DEV", "DW_DEV"), **changes):
    estate = with_sandbox(shop(**{"load": PORTABLE_LOAD} | changes), schemas)
    estate.scenario(design(estate, "Sum"))
    return estate


def test_two_contexts_of_one_repository_do_not_differ(compared):
    load = f"{PORTABLE_LOAD} where o.ID in (select K from {table('STG', 'OTHER')})"
    answer = compared(portable(load=load), portable(load=load), context="DEV")
    assert not answer.changed
    assert answer.matches == (
        ((DB, "DW"), (SANDBOX, "DW_DEV"), ("DW",), 2),
        ((DB, "SRC"), (SANDBOX, "SRC_DEV"), ("SRC",), 1),
        ((DB, "STG"), (SANDBOX, "STG_DEV"), ("STG",), 2),
    )


@pytest.mark.parametrize("schemas", [("SRC", "ALL", "ALL"), ("ALL", "ALL", "ALL"), ("STG", "SRC", "DW")])
def test_shared_and_swapped_schemas_match_both_ways(tmp_path, schemas):
    production = stored(tmp_path / "old", portable(schemas))
    development = stored(tmp_path / "new", portable(schemas), context="DEV")
    for answer in (production.diff(development), development.diff(production)):
        assert (answer.flows, answer.columns, answer.jobs, answer.breaks) == ((), (), (), ())
        assert {each.status for each in answer.datasets} <= {"changed"}


def test_a_real_difference_shows_between_contexts(compared):
    answer = compared(portable(), portable(orders=ORDERS.rpartition(", ")[0]), context="DEV")
    assert listed(answer.columns) == {("removed", "STG_DEV.ORDERS.NOTE")}
    assert flows(answer) == {("removed", "SRC.ORDERS.NOTE", "STG.ORDERS.NOTE")}
    assert breaks(answer) == {("removed", "STG_DEV.ORDERS.NOTE"): {"Load": "fails"}}


def test_a_server_with_another_address_keeps_its_unmodelled_tables(compared):
    old, new = Estate(), Estate()
    new.server("DB", url="jdbc:oracle:thin:@//elsewhere.example:1521/LIVE")
    for estate in (old, new):
        shop(estate).procedure("Audit", "insert into LOGS.SEEN (ID) select ID from DW.SALES", on="DW")
    answer = compared(old, new)
    assert not answer.changed
    assert [match.old.schema for match in answer.matches if not match.logical_schemas] == ["LOGS"]


def test_files_match_through_their_directory(compared):
    old, new = Estate(), Estate()
    for estate, directory in ((old, "/live/in"), (new, "/test/in")):
        estate.files("INBOX", directory).table("RATES", "RATE", resource="daily/rates.csv")
        shop(estate)
    assert not compared(old, new).changed


def test_an_export_without_topology_matches_one_with(compared):
    answer = compared(shop(load=PORTABLE_LOAD), shop(load=PORTABLE_LOAD), without={"topology"})
    assert not answer.changed
    assert "no data servers" in answer.notes[0]


def test_hard_coded_sql_is_left_behind_when_a_schema_moves(compared):
    new = Estate()
    new.schema("STG", "LANDING")
    answer = compared(shop(), shop(new))
    assert breaks(answer) == {("moved", "STG.ORDERS"): {"Load": "fails"}}
    assert answer.breaks[0].reason.startswith("is now LANDING.ORDERS")
    assert not answer.flows


def test_hard_coded_sql_may_miss_its_table_in_another_context(tmp_path):
    production = stored(tmp_path / "old", with_sandbox(shop()))
    development = stored(tmp_path / "new", with_sandbox(shop()), context="DEV")
    answer = production.diff(development)
    assert set(breaks(answer)) == {("moved", "STG.ORDERS"), ("moved", "DW.SALES")}
    assert answer.breaks[0].dependents[0].confidence == "inferred"
    assert not development.diff(production).breaking


def test_a_table_of_the_same_name_in_another_logical_schema_is_another_table(compared):
    old, new = shop(), shop()
    old.table("STG.RATES", "R")
    new.table("DW.RATES", "R")
    assert listed(compared(old, new).datasets) == {("removed", "STG.RATES"), ("added", "DW.RATES")}
