"""Scripts harvested beside an export."""

import pytest

from odigraph.config import Config, ScriptSettings
from odigraph.model import Kind
from odigraph_loaders.sources.database_scripts.outline import outline
from odigraph_loaders.sql.dialects import dialect_named
from odigraph_service.demo.estate.estate import Estate
from tests.harvesting import Harvested
from tests.jobs.views import steps

SPECIFICATION = """\
CREATE OR REPLACE PACKAGE etl.loads AS
  PROCEDURE orders;
  PROCEDURE refunds;
  PROCEDURE note (amount NUMBER);
  PROCEDURE clear (table_name VARCHAR2);
  FUNCTION rate RETURN NUMBER;
END;
/
"""
BODY = """\
CREATE OR REPLACE PACKAGE BODY etl.loads AS
  PROCEDURE note (amount NUMBER) IS BEGIN INSERT INTO dw.notes (amount) VALUES (amount); END;
  PROCEDURE orders IS
  BEGIN
    INSERT INTO dw.sales (amount) SELECT net FROM stg.orders;
  END;
  PROCEDURE refunds IS BEGIN FOR r IN (SELECT paid FROM stg.refunds) LOOP note(r.paid); END LOOP; END;
  PROCEDURE clear (table_name VARCHAR2) IS BEGIN EXECUTE IMMEDIATE 'TRUNCATE TABLE ' || table_name; END;
  FUNCTION rate RETURN NUMBER IS found NUMBER; BEGIN SELECT pct INTO found FROM stg.rates; RETURN found; END;
END loads;
/
"""


@pytest.fixture
def estate():
    estate = Estate()
    estate.server("DB", url="jdbc:oracle:thin:@//db:1521/main", user="ETL")
    for name, columns in {
        "STG.ORDERS": "ID, NET",
        "STG.REFUNDS": "ID, PAID",
        "STG.RATES": "PCT",
        "DW.SALES": "ID, AMOUNT",
        "DW.NOTES": "AMOUNT",
    }.items():
        estate.table(name, columns)
    return estate


@pytest.fixture
def with_scripts(harvested, tmp_path):
    def run(estate, files, **options):
        for name, text in files.items():
            path = tmp_path / "db" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return harvested(estate, tmp_path / "db", **options) if estate else Harvested(tmp_path, tmp_path / "db")

    return run


def edge(graph, relation, source, target):
    [found] = [
        e for e in graph.edges if (e.relation, graph.name(e.source), graph.name(e.target)) == (relation, source, target)
    ]
    return found.attributes


def test_a_call_runs_one_routine_which_keeps_its_own_flows(estate, with_scripts):
    estate.procedure("NIGHTLY", "begin loads.orders; end;", on="DW")
    graph = with_scripts(estate, {"loads.pkb": BODY, "loads.pks": SPECIFICATION})
    assert graph.related("runs") == {("NIGHTLY", "ETL.LOADS.ORDERS"), ("ETL.LOADS.REFUNDS", "ETL.LOADS.NOTE")}
    assert graph.direct("NIGHTLY") == set()
    assert graph.direct("ETL.LOADS.ORDERS") == {("STG.ORDERS.NET", "DW.SALES.AMOUNT")}
    assert graph.direct("ETL.LOADS.REFUNDS") == {("STG.REFUNDS.PAID", "DW.NOTES.AMOUNT")}
    assert graph.gaps("NIGHTLY") == []
    [flow] = [flow for flow in graph.flows if graph.name(flow.job) == "ETL.LOADS.ORDERS"]
    assert "dw.sales" in graph.nodes[flow.step].code.splitlines()[flow.line - 1]


def test_what_depends_on_arguments_or_results_belongs_to_the_caller(estate, with_scripts):
    code = """BEGIN
      etl.loads.clear('dw.sales');
      FOR r IN (SELECT net FROM stg.orders) LOOP etl.loads.note(r.net); END LOOP;
      UPDATE dw.sales SET amount = etl.loads.rate;
    END;"""
    estate.procedure("NIGHTLY", code, on="DW")
    graph = with_scripts(estate, {"loads.sql": SPECIFICATION + BODY})
    assert graph.direct("NIGHTLY") == {("STG.ORDERS.NET", "DW.NOTES.AMOUNT"), ("STG.RATES.PCT", "DW.SALES.AMOUNT")}
    job = graph.node("NIGHTLY").id
    writes = {(e.operation, e.line) for e in graph.edges if (e.relation, e.source) == ("writes", job)}
    assert writes == {("truncate", 2), ("update", 4)}
    assert graph.gaps("NIGHTLY") == []
    assert [gap["reason"] for gap in graph.gaps("ETL.LOADS.CLEAR")] == ["dynamic_sql"]


def test_a_handler_guards_a_package_call_but_not_a_procedure_that_no_longer_compiles(estate, with_scripts):
    estate.procedure("NIGHTLY", "BEGIN loads.orders; wipe; EXCEPTION WHEN OTHERS THEN NULL; END;", on="DW")
    graph = with_scripts(estate, {"a.sql": BODY + "CREATE PROCEDURE etl.wipe IS BEGIN DELETE FROM dw.notes; END;"})
    assert edge(graph, "runs", "NIGHTLY", "ETL.LOADS.ORDERS").get("guarded")
    assert not edge(graph, "runs", "NIGHTLY", "ETL.WIPE").get("guarded")


def test_packages_that_call_each_other(estate, with_scripts):
    body = """CREATE PACKAGE BODY etl.{0} AS seen NUMBER; PROCEDURE go (n NUMBER) IS
        BEGIN seen := n; INSERT INTO dw.{2} (amount) VALUES (n); IF n > 0 THEN {1}.go(n - 1); END IF; END; END;"""
    estate.procedure(
        "NIGHTLY", "BEGIN FOR r IN (SELECT net FROM stg.orders) LOOP ping.go(r.net); END LOOP; END;", on="DW"
    )
    graph = with_scripts(
        estate, {"a.pkb": body.format("ping", "pong", "sales"), "b.pkb": body.format("pong", "ping", "notes")}
    )
    assert graph.direct() == {("STG.ORDERS.NET", "DW.SALES.AMOUNT"), ("STG.ORDERS.NET", "DW.NOTES.AMOUNT")}
    assert graph.related("runs") == {
        ("NIGHTLY", "ETL.PING.GO"),
        ("ETL.PING.GO", "ETL.PONG.GO"),
        ("ETL.PONG.GO", "ETL.PING.GO"),
    }
    assert graph.gaps() == []


def test_tables_views_and_synonyms_in_any_order(estate, with_scripts):
    estate.procedure("NIGHTLY", "INSERT INTO dw.sales SELECT * FROM recent", on="DW")
    graph = with_scripts(
        estate,
        {
            "1.vw": "CREATE OR REPLACE FORCE VIEW dw.outer_v AS SELECT * FROM dw.inner_v;",
            "2.vw": "ALTER SESSION SET CURRENT_SCHEMA = dw;\nCREATE VIEW inner_v AS SELECT * FROM base;",
            "3.sql": "CREATE PUBLIC SYNONYM recent FOR dw.outer_v;\nALTER TABLE dw.base ADD (total NUMBER);",
            "4.sql": "CONNECT dw/secret\nDROP TABLE base;\nCREATE TABLE base (ref INT);\nGRANT ALL ON base TO etl;",
        },
    )
    assert graph.direct("NIGHTLY") == {("DW.OUTER_V.REF", "DW.SALES.ID"), ("DW.OUTER_V.TOTAL", "DW.SALES.AMOUNT")}
    assert graph.direct("DW.INNER_V") == {("DW.BASE.REF", "DW.INNER_V.REF"), ("DW.BASE.TOTAL", "DW.INNER_V.TOTAL")}
    assert graph.node("DW.INNER_V", Kind.DATASET).type == "view"
    assert graph.node("DW.BASE.TOTAL").position == 2
    assert graph.node("DW.BASE").database == graph.node("DW.SALES").database
    assert graph.gaps() == []
    assert [node.name for node in graph.nodes.values() if node.kind is Kind.ROUTINE] == []


def test_stored_code_follows_a_public_synonym(estate, with_scripts):
    script = """CREATE PUBLIC SYNONYM history FOR dw.notes;
        CREATE PROCEDURE stg.keep IS BEGIN INSERT INTO history SELECT net FROM orders; END;"""
    assert with_scripts(estate, {"a.sql": script}).direct() == {("STG.ORDERS.NET", "DW.NOTES.AMOUNT")}


def test_a_private_synonym_may_stand_for_a_public_one(estate, with_scripts):
    estate.procedure("NIGHTLY", "INSERT INTO dw.notes SELECT net FROM dw.feed", on="DW")
    script = "CREATE PUBLIC SYNONYM shared FOR stg.orders;\nCONNECT dw/secret\nCREATE SYNONYM feed FOR shared;"
    assert with_scripts(estate, {"a.sql": script}).direct() == {("STG.ORDERS.NET", "DW.NOTES.AMOUNT")}


def test_a_write_to_a_view_reaches_its_table(estate, with_scripts):
    estate.procedure("NIGHTLY", "INSERT INTO dw.outer_v SELECT net FROM stg.orders", on="DW")
    views = """CREATE VIEW dw.outer_v AS SELECT worth FROM dw.inner_v;
        CREATE VIEW dw.inner_v AS SELECT amount worth FROM dw.sales;"""
    assert with_scripts(estate, {"views.sql": views}).direct("NIGHTLY") == {
        ("STG.ORDERS.NET", target) for target in ("DW.OUTER_V.WORTH", "DW.INNER_V.WORTH", "DW.SALES.AMOUNT")
    }


def test_a_trigger_on_a_view_runs_instead_of_the_write(estate, with_scripts):
    estate.procedure("NIGHTLY", "INSERT INTO dw.v SELECT net FROM stg.orders", on="DW")
    script = """CREATE VIEW dw.v AS SELECT amount FROM dw.sales;
        CREATE TRIGGER dw.divert INSTEAD OF INSERT ON dw.v BEGIN INSERT INTO dw.notes VALUES (:NEW.amount); END;"""
    assert with_scripts(estate, {"views.sql": script}).direct("NIGHTLY") == {("STG.ORDERS.NET", "DW.V.AMOUNT")}


def test_a_routine_does_not_learn_columns_from_another(estate, with_scripts):
    script = """CREATE PACKAGE BODY etl.pair AS
        PROCEDURE shows IS BEGIN INSERT INTO dw.notes SELECT e.worth FROM stg.east e; END;
        PROCEDURE hides IS BEGIN INSERT INTO dw.notes SELECT worth FROM stg.east, stg.west; END;
        END;"""
    graph = with_scripts(estate, {"pair.sql": script})
    assert graph.direct("ETL.PAIR.HIDES") == {("STG.EAST", "DW.NOTES"), ("STG.WEST", "DW.NOTES")}


def test_a_link_leads_to_its_database(estate, with_scripts):
    far = estate.server("FAR", url="jdbc:oracle:thin:@//far:1521/crm")
    estate.schema("CRM", server=far).table("LEADS", "WORTH")
    estate.procedure("NIGHTLY", "INSERT INTO dw.notes SELECT * FROM leads@to_crm", on="DW")
    link = "CREATE DATABASE LINK to_crm CONNECT TO crm IDENTIFIED BY hunter2 USING '//far:1521/crm';"
    graph = with_scripts(estate, {"link.sql": "CONNECT etl\n" + link})
    assert graph.direct() == {("CRM.LEADS.WORTH", "DW.NOTES.AMOUNT")}
    assert "hunter2" not in repr(graph.nodes)


def test_a_job_runs_the_triggers_of_what_it_writes(estate, with_scripts):
    estate.procedure("ADDS", "INSERT INTO dw.sales SELECT * FROM stg.orders", on="DW")
    estate.procedure("REMOVES", "DELETE FROM dw.sales", on="DW")
    trigger = """CREATE TRIGGER dw.noting AFTER INSERT ON sales FOR EACH ROW
        BEGIN INSERT INTO notes VALUES (:NEW.amount); END;"""
    graph = with_scripts(estate, {"noting.trg": trigger, "loads.pkb": BODY})
    assert {job for job, callee in graph.related("runs") if callee == "DW.NOTING"} == {"ADDS", "ETL.LOADS.ORDERS"}
    assert graph.direct("DW.NOTING") == {("DW.SALES.AMOUNT", "DW.NOTES.AMOUNT")}


@pytest.mark.parametrize(
    ("after", "fires"),
    [
        ("alter trigger noting disable;", False),
        ('ALTER TRIGGER "DW"."NOTING" DISABLE;', False),
        ("ALTER TRIGGER dw.noting DISABLE;\nALTER TRIGGER dw.noting ENABLE;", True),
        ("CREATE TABLE dw.more (id NUMBER);\nALTER TRIGGER dw.noting DISABLE;", False),
        ("ALTER TABLE dw.sales DISABLE ALL TRIGGERS;", False),
        ("ALTER TRIGGER dw.noting ENABLE;\nALTER TABLE sales DISABLE ALL TRIGGERS;", False),
        ("ALTER TRIGGER dw.noting DISABLE;\nALTER TABLE sales ENABLE ALL TRIGGERS;", True),
        ("ALTER TABLE dw.notes DISABLE ALL TRIGGERS;", True),
        ("ALTER TABLE dw.sales DISABLE CONSTRAINT noting;", True),
        ("ALTER TRIGGER dw.another DISABLE;", True),
        ("ALTER TRIGGER stg.noting DISABLE;", True),
    ],
)
def test_a_trigger_that_its_own_script_leaves_disabled_is_not_fired(estate, with_scripts, after, fires):
    estate.procedure("ADDS", "INSERT INTO dw.sales SELECT * FROM stg.orders", on="DW")
    trigger = "CREATE TRIGGER dw.noting AFTER INSERT ON sales BEGIN DELETE FROM notes; END;\n/\n"
    graph = with_scripts(estate, {"noting.trg": trigger + after, "pause.sql": "ALTER TRIGGER dw.noting DISABLE;"})
    assert (("ADDS", "DW.NOTING") in graph.related("runs")) == fires
    assert graph.gaps() == []


@pytest.mark.parametrize(
    ("task", "files", "fires"),
    [
        ("COMMIT", {}, False),
        ("ALTER TRIGGER dw.another ENABLE", {}, False),
        ('ALTER TRIGGER <%=odiRef.getObjectName("L", "NOTING", "D")%> ENABLE', {}, True),
        ("BEGIN EXECUTE IMMEDIATE 'alter table sales enable all triggers'; END;", {}, True),
        ("COMMIT", {"go.sql": "ALTER TRIGGER dw.noting ENABLE;"}, True),
        ("COMMIT", {"go.sql": "ALTER TABLE dw.sales ENABLE ALL TRIGGERS;"}, True),
        (
            "COMMIT",
            {"go.prc": "CREATE PROCEDURE dw.go IS BEGIN EXECUTE IMMEDIATE 'ALTER TRIGGER noting ENABLE'; END;"},
            True,
        ),
    ],
)
def test_a_trigger_created_disabled_is_dormant_unless_some_code_enables_it(estate, with_scripts, task, files, fires):
    estate.procedure("ADDS", "INSERT INTO dw.sales SELECT * FROM stg.orders", on="DW")
    estate.procedure("PREPARES", task, on="DW")
    trigger = "CREATE TRIGGER dw.noting AFTER INSERT ON sales FOR EACH ROW DISABLE BEGIN DELETE FROM notes; END;"
    graph = with_scripts(estate, {"noting.trg": trigger, **files})
    assert (("ADDS", "DW.NOTING") in graph.related("runs")) == fires
    assert steps(graph, "DW.NOTING", "disabled") == {"NOTING": None if fires else True}
    assert ("DW.NOTING", "DW.NOTES") in graph.related("writes")


@pytest.mark.parametrize(
    ("dialect", "after", "disabled"),
    [
        ("tsql", "DISABLE TRIGGER dbo.Noting ON dbo.sales", True),
        ("tsql", "DISABLE TRIGGER ALL ON sales", True),
        ("tsql", "DISABLE TRIGGER ALL ON notes", False),
        ("tsql", "ALTER TABLE sales DISABLE TRIGGER other, noting", True),
        ("postgres", "ALTER TABLE ONLY sales DISABLE TRIGGER USER;", True),
        (
            "postgres",
            "ALTER TABLE sales DISABLE TRIGGER noting; ALTER TABLE sales ENABLE ALWAYS TRIGGER noting;",
            False,
        ),
    ],
)
def test_other_databases_switch_triggers(dialect, after, disabled):
    trigger = {
        "tsql": "CREATE TRIGGER noting ON sales AFTER INSERT AS DELETE FROM notes\nGO\n",
        "postgres": "CREATE TRIGGER noting AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION note();\n",
    }
    assert outline(trigger[dialect] + after, dialect_named(dialect)).entries[0].disabled == disabled


def test_a_script_that_moves_data_is_a_job(estate, with_scripts):
    files = {"fix.sql": "@@part\n@absent.sql\nINSERT INTO dw.notes SELECT net FROM stg.orders;", "part.sql": "COMMIT;"}
    graph = with_scripts(estate, files)
    [job] = [node.name for node in graph.nodes.values() if node.kind is Kind.ROUTINE]
    assert graph.direct(job) == {("STG.ORDERS.NET", "DW.NOTES.AMOUNT")}
    assert [(gap["reason"], gap["line"]) for gap in graph.gaps()] == [("script", 2)]


UNQUALIFIED = "CREATE PROCEDURE keep IS BEGIN INSERT INTO notes SELECT net FROM stg.orders; END;"


def test_an_unknown_schema_is_a_gap_and_names_are_matched(estate, with_scripts):
    estate.procedure("NIGHTLY", "BEGIN keep; END;", on="DW")
    graph = with_scripts(estate, {"keep.prc": UNQUALIFIED})
    assert graph.related("runs") == {("NIGHTLY", "KEEP")}
    assert [(graph.name(flow.target), flow.confidence) for flow in graph.flows] == [("DW.NOTES.AMOUNT", "inferred")]
    assert [gap["reason"] for gap in graph.gaps()] == ["unmapped_schema"]


def test_an_unknown_database_is_a_gap_until_the_settings_name_it(estate, with_scripts):
    copy = estate.server("COPY", url="jdbc:oracle:thin:@//copy:1521/main")
    estate.schema("STG_COPY", "STG", server=copy).table("ORDERS", "ID, NET")
    graph = with_scripts(estate, {"keep.prc": UNQUALIFIED})
    assert graph.flows == []
    assert [gap["reason"] for gap in graph.gaps()] == ["unmapped_schema"]
    assert ("unmapped_schema", "STG.ORDERS") in graph.related("mentions")

    graph = with_scripts(estate, {}, config=Config(script_settings=(ScriptSettings("*.prc", "DB:DW"),)))
    assert graph.direct("DW.KEEP") == {("STG.ORDERS.NET", "DW.NOTES.AMOUNT")}
    assert graph.gaps() == []


def test_sql_server_scripts_are_recognised(estate, with_scripts):
    server = estate.server("MS", "MICROSOFT_SQL_SERVER", url="jdbc:sqlserver://ms:1433;databaseName=shop")
    estate.schema("SHOP", "dbo", server=server).table("Carts", "Total")
    estate.procedure("NIGHTLY", "EXEC dbo.keepcarts", on="SHOP")
    script = """CREATE TABLE [dbo].[Kept] (Total INT)
GO
CREATE PROCEDURE [dbo].[KeepCarts] AS DECLARE @passed TABLE (e INT)
SELECT total INTO #held FROM carts INSERT @passed SELECT * FROM #held INSERT kept SELECT * FROM @passed
GO"""
    graph = with_scripts(estate, {"shop.sql": script})
    assert graph.related("runs") == {("NIGHTLY", "dbo.KeepCarts")}
    assert graph.direct() == {("dbo.Carts.Total", "dbo.Kept.Total")}
    assert graph.gaps() == []


def test_scripts_alone(with_scripts):
    wrapped = "CREATE PROCEDURE etl.hidden wrapped\na000000\nx'1\n/\n"
    graph = with_scripts(None, {"all.sql": wrapped + BODY})
    assert graph.direct("ETL.LOADS.ORDERS") == {("STG.ORDERS.NET", "DW.SALES.AMOUNT")}
    assert [gap["reason"] for gap in graph.gaps("ETL.HIDDEN")] == ["encrypted"]
