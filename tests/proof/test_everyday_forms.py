"""Habits from Oracle that change a load on Databricks, and Databricks' own spellings that do not."""

import pytest

import odigraph
from odigraph_loaders.sql.equivalence import SqlScript
from odigraph_service.bundle.conversion import ConversionRequest
from odigraph_service.demo.estate import Estate
from odigraph_service.proof.code_files import MigratedCode
from odigraph_service.proof.logic import compare_logic
from odigraph_service.proof.reference import OdiReference
from tests.harvesting import Harvested

ODI = """insert into dw.facts select trunc(at), at, to_date(code, 'DD/MM/YYYY'), to_number(to_char(at, 'YYYY')),
to_char(at, 'HH24:MI'), substr(code, 1, 2), instr(code, '/'), amount from stg.events where nvl(kind, 'A') <> 'V'"""
ODI_TOTALS = """merge into dw.totals t using (select kind, sum(amount) n from stg.events group by kind) s
on (t.kind = s.kind) when not matched then insert values (s.kind, s.n, 'new')"""
RIGHT = """insert into dw.facts select to_date(at), at, to_date(code, 'dd/MM/yyyy'), int(year(at)),
date_format(at, 'HH:mm'), substring(code, 0, 2), locate('/', code), amount from stg.events
where kind is distinct from 'V';
merge into dw.totals t using (select kind, sum(amount) n, 'new' state from stg.events group by all) s
on t.kind = s.kind when not matched then insert *"""
CREATE = """create table if not exists dw.facts
(day date, at timestamp, due date, yr int, clock string, head string, slash int, amount decimal(9, 2));"""


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder, estate = tmp_path_factory.mktemp("forms"), Estate()
    estate.table("STG.EVENTS", "AT DATE, CODE VARCHAR2(10), AMOUNT NUMBER(9,2), KIND VARCHAR2(1)")
    columns = "DAY DATE, AT DATE, DUE DATE, YR NUMBER(4), CLOCK VARCHAR2(5), HEAD VARCHAR2(2), SLASH NUMBER(2)"
    estate.table("DW.FACTS", f"{columns}, AMOUNT NUMBER(9,2)")
    estate.table("DW.TOTALS", "KIND VARCHAR2(1), N NUMBER(18,2), STATE VARCHAR2(3)")
    estate.procedure("Load", ODI, ODI_TOTALS, on="DW")
    with odigraph.open(Harvested(folder, estate.write(folder / "export.xml")).location) as graph:
        return graph.ask(OdiReference, ConversionRequest("test"))


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("locate('/', code)", "position('/' in code)", "match"),
        (CREATE, "", "match"),
        ("to_date(at)", "trunc(at, 'DD')", "different"),
        ("year(at)", "month(at)", "different"),
        ("HH:mm", "HH:MM", "different"),
        ("'new'", "'old'", "different"),
        ("dd/MM", "MM/dd", "review"),
        ("at timestamp", "at date", "review"),
        ("decimal(9, 2)", "bigint", "review"),
        (CREATE, "delete from stg.events where amount < 0;", "review"),
    ],
)
def test_the_verdict(reference, old, new, status):
    code = MigratedCode([SqlScript("new.sql", (CREATE + RIGHT).replace(old, new))])
    tables = compare_logic(reference, code).tables
    assert {each.status for each in tables} | {"match"} == {status, "match"}, tables
