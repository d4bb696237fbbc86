"""Converted code loads the rows that ODI's would. The expected rows follow from the designs, and are model-labelled."""

import csv
import os

import pytest

from odigraph_service.demo.estate import Estate
from odigraph_service.rehearsal.rehearsal import rehearse
from tests.converting import Converted

pytestmark = pytest.mark.usefixtures("spark")
long = pytest.mark.skipif("ODIGRAPH_LONG_TESTS" not in os.environ, reason="Set ODIGRAPH_LONG_TESTS=1 to run it.")


def rehearsed(folder, estate, data, **request):
    """Each table's rows as sorted lines without the header, after a run in which no task fails."""
    bundle = Converted(folder, estate, **request)
    assert {unit.name: unit.reasons for unit in bundle.units.values() if unit.status != "converted"} == {}
    (folder / "data").mkdir()
    for name, text in data.items():
        (folder / "data" / name).write_text(text, "utf-8")
    result = rehearse(bundle.folder, folder / "data", folder / "rows")
    assert [task for task in result.tasks if task.error] == []

    def rows(table, columns=None):
        with (folder / "rows" / f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
            return sorted(
                ",".join(row[name] for name in (columns.split() if columns else row)) for row in csv.DictReader(file)
            )

    return rows


@long
def test_flow_control_keeps_bad_rows_out_of_a_merge(tmp_path):
    estate = Estate()
    source = estate.files("IN", "/in").table(
        "SALES", "ID NUMERIC, SHOP NUMERIC, AMOUNT NUMERIC, NOTE", resource="s.txt"
    )
    source.set(FileSepField="\\u003b", FileEncField='"', FileDecSep=",", FileFirstRow=2)
    shops = estate.table("DW.SHOPS", "ID NUMBER(4)", key="ID")
    sales = estate.table(
        "DW.SALES", "ID NUMBER(4), SHOP NUMBER(4), AMOUNT NUMBER(6,2), NOTE VARCHAR2(9) NOT NULL", key="ID"
    )
    sales.references("SHOP", shops)
    sales.condition("POSITIVE", "SAL.AMOUNT > 0")
    mapping = estate.mapping("Load sales")
    mapping.target(sales, mapping.source(source, "S"))
    mapping.design(ikm="IKM Oracle Incremental Update", ckm="CKM Oracle", options={"FLOW_CONTROL": True})
    lines = 'Sales\nid;shop\n1;1;1,5;"a;b"\n2;;;new \n3;1;1;x\n3;1;2;x\n4;7;1;x\n5;1;-1;x\n6;1;1;\n'
    data = {"s.txt": lines, "DW.SHOPS.csv": "ID\n1\n", "DW.SALES.csv": "ID,NOTE\n1,old\n9,kept\n"}
    rows = rehearsed(tmp_path, estate, data)
    assert rows("DW.SALES") == ["1,1,1.5,a;b", "2,,,new", "9,,,kept"]
    assert [row.split()[-1] for row in rows("DW.E$_SALES", "ID ODI_ERR_MESS")] == [
        "SALES_PK.",
        "SALES_PK.",
        "SALES_SHOPS_FK.",
        "POSITIVE.",
        "null.",
    ]


@long
def test_a_slowly_changing_dimension_keeps_its_history(tmp_path):
    estate = Estate()
    estate.sequence("KEYS", on="DW")
    source = estate.files("IN", "/in").table(
        "PEOPLE", "ID NUMERIC(2), CITY STRING(5), NAME STRING(3), DAY DATE", resource="p.txt"
    )
    source.set(FileFormat="F", FileFirstRow=0).columns["DAY"].set(ColFormat="dd/MM/yyyy")
    for column, start, width in zip(source.columns.values(), (1, 3, 8, 11), (2, 5, 3, 10), strict=True):
        column.set(FilePos=start, Bytes=width)
    people = estate.table("DW.PEOPLE", "SK NUMBER(9), ID NUMBER(4), CITY, NAME, LIVE NUMBER(1), SINCE DATE, TILL DATE")
    for column, role in zip(people.columns.values(), ("SK", "NK", "IR", "OC", "CR", "ST", "ET"), strict=True):
        column.set(ScdColType=role)
    mapping = estate.mapping("Load people")
    mapping.target(people, mapping.source(source, "S"), {"SK": ":DW.KEYS_NEXTVAL", "SINCE": "S.DAY"}, by_name=True)
    mapping.design(ikm="IKM Oracle Slowly Changing Dimension")
    old = "2020-01-01 00:00:00,2400-01-01 00:00:00"
    data = {
        "p.txt": " 1Oslo Ana01/02/2024\n 2     Bo 01/02/2024\n 3Rome Cy 01/02/2024\n",
        "DW.PEOPLE.csv": f"SK,ID,CITY,NAME,LIVE,SINCE,TILL\n10,1,Oslo,An,1,{old}\n11,2,Bern,B,1,{old}\n",
    }
    rows = rehearsed(tmp_path, estate, data)
    assert [row.replace(" 00:00:00", "") for row in rows("DW.PEOPLE", "ID CITY NAME LIVE SINCE TILL")] == [
        "1,Oslo,Ana,1,2020-01-01,2400-01-01",
        "2,,Bo,1,2024-02-01,2400-01-01",
        "2,Bern,B,0,2020-01-01,2024-02-01",
        "3,Rome,Cy,1,2024-02-01,2400-01-01",
    ]
    assert len(set(rows("DW.PEOPLE", "SK"))) == 4


BLOCK = """declare
  total number; best dw.t.n%type; factor constant number := #DW.FACTOR; doubled number;
begin
  select count(*) into total from dw.t;
  begin
    select n into best from dw.t where n > 100;
  exception when no_data_found then best := -1;
  end;
  if total > 5 then raise_application_error(-20001, 'Too many: ' || total);
  elsif total > 1 then insert into dw.log values ('total', total * factor + best);
  end if;
  for r in (select n from dw.t) loop
    doubled := r.n * 2;
    if doubled > 2 then insert into dw.log (note, n) values ('#DW.HIGHEST', doubled); end if;
  end loop;
  commit;
  update dw.t t set n = n + 5 where t.n > 1;
  total := sql%rowcount;
  insert into dw.log values ('changed', total);
  if total = 1 then return; end if;
  delete from dw.log;
end;"""


def test_variables_and_straight_line_plsql(tmp_path):
    estate = Estate()
    estate.table("DW.T", "N NUMBER(4)")
    estate.table("DW.LOG", "NOTE, N NUMBER(4)")
    estate.variable("FACTOR", 10)
    highest = estate.variable("HIGHEST", 0, query="select max(n) from dw.t", on="DW").set(IndStore="S")
    procedure = estate.procedure("Work", BLOCK, on="DW")
    procedure.task("insert into dw.log values ('never', to_number('x'))", "DW", ignore_errors=True)
    package = estate.package("Night", highest)
    package.evaluate(highest, "=", "2")
    package.step(procedure)
    assert rehearsed(tmp_path, estate, {"DW.T.csv": "N\n1\n2\n"})("DW.LOG") == ["2,4", "changed,1", "total,19"]


@long
def test_a_scenario_of_an_incremental_update(tmp_path):
    estate = Estate()
    estate.table("STG.S", "ID NUMBER(4), NAME")
    estate.table("DW.T", "ID NUMBER(4), NAME")
    scenario = estate.scenario("LOAD")
    scenario.step("Load", "F")
    scenario.task("drop table DW.C$_0T purge", "DW", ignore_errors=True)
    scenario.task("create table DW.C$_0T (C1_NAME VARCHAR2(9) NULL, C2_ID NUMBER(4) NULL) NOLOGGING", "DW")
    scenario.task(
        "insert into DW.C$_0T (C2_ID, C1_NAME) values (:A, upper(:B))",
        "DW",
        source="select ID A, NAME B from STG.S",
        source_on="STG",
    )
    for code in (
        "create table DW.I$_T (ID NUMBER(4) NULL, NAME VARCHAR2(9) NULL, IND_UPDATE CHAR(1)) NOLOGGING",
        "insert into DW.I$_T (ID, NAME, IND_UPDATE) select ID, NAME, IND_UPDATE"
        " from (select C2_ID ID, C1_NAME NAME, 'I' IND_UPDATE from DW.C$_0T where (1=1)) S where NOT EXISTS"
        " (select 1 from DW.T T where T.ID = S.ID and ((T.NAME = S.NAME) or (T.NAME IS NULL and S.NAME IS NULL)))",
        "begin dbms_stats.gather_table_stats(ownname => 'DW', tabname => 'I$_T'); end;",
        "create index DW.I$_T_IDX on DW.I$_T (ID) NOLOGGING",
        "delete from DW.I$_T where ID > 90",
        "update DW.I$_T set IND_UPDATE = 'U' where (ID) in (select ID from DW.T)",
        "update DW.T T set (T.NAME) = (select S.NAME from DW.I$_T S where T.ID = S.ID)"
        " where (ID) in (select ID from DW.I$_T where IND_UPDATE = 'U')",
        "insert into DW.T (ID, NAME) select ID, NAME from DW.I$_T S where IND_UPDATE = 'I'",
        "/*commit*/",
        "drop table DW.I$_T",
    ):
        scenario.task(code, "DW")
    data = {"STG.S.csv": "ID,NAME\n1,a\n2,b\n3,c\n99,x\n", "DW.T.csv": "ID,NAME\n1,A\n2,old\n4,kept\n"}
    assert rehearsed(tmp_path, estate, data)("DW.T") == ["1,A", "2,B", "3,C", "4,kept"]
