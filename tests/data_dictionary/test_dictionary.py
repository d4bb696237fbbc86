"""The dictionary's queries run here against SQLite tables that have the names and columns of Oracle's views."""

import sqlite3
from contextlib import closing

import pytest

from odigraph.errors import InputError
from odigraph_loaders.sources.data_dictionary.calendars import frequency_of
from odigraph_service.demo.estate import Estate

VIEWS = {
    "tab_columns": "owner table_name column_id column_name data_type char_length data_precision data_scale nullable",
    "views": "owner view_name text",
    "mviews": "owner mview_name query",
    "synonyms": "owner synonym_name table_owner table_name db_link",
    "db_links": "owner db_link username host",
    "source": "owner name type line text",
    "triggers": "owner trigger_name status",
    "scheduler_jobs": "owner job_name enabled job_type job_action repeat_interval program_owner program_name"
    " schedule_owner schedule_name",
    "scheduler_programs": "owner program_name program_type program_action",
    "scheduler_schedules": "owner schedule_name repeat_interval",
    "scheduler_job_args": "owner job_name argument_position value",
}


def columns(table, *names):
    return [(*table.split("."), position, name, "NUMBER", 0, 10, 0, "Y") for position, name in enumerate(names, 1)]


def source(name, kind, text):
    return [("DW", name, kind, number, line) for number, line in reversed(list(enumerate(text.splitlines(True), 1)))]


ROWS = {
    "tab_columns": [
        *columns("DW.SALES", "ID", "TOTAL", "ADDED"),
        *columns("DW.ARCHIVE", "A", "B", "C"),
        *columns("DW.BIG_SALES", "SALE"),
        *columns("DW.C$_0SALES", "ID"),
        *columns("DW.BIN$abc", "ID"),
        *columns("SYS.OBJ$", "ID"),
    ],
    "views": [("DW", "BIG_SALES", "select id from sales")],
    "synonyms": [("PUBLIC", "HISTORY", "DW", "ARCHIVE", None), ("DW", "FAR", "CRM", "PEOPLE", "TO_CRM")],
    "db_links": [("PUBLIC", "TO_CRM", "CRM", "crm.example.com:1521/CRM")],
    "source": [
        *source("KEEP", "PACKAGE", "PACKAGE keep AS\nPROCEDURE run;\nEND;"),
        *source(
            "KEEP",
            "PACKAGE BODY",
            "PACKAGE BODY keep AS\nv_pwd VARCHAR2(9) := 'canary';\nPROCEDURE run IS BEGIN\n"
            "INSERT INTO archive SELECT * FROM sales;\nEND;\nEND;",
        ),
        *source(
            "LOG",
            "TRIGGER",
            "TRIGGER log AFTER INSERT ON sales FOR EACH ROW\nBEGIN INSERT INTO archive (b) VALUES (:new.id); END;",
        ),
    ],
    "triggers": [("DW", "LOG", "ENABLED")],
    "scheduler_jobs": [
        ("DW", "NIGHTLY", "TRUE", None, None, None, "DW", "KEEPER", "DW", "TWICE"),
        ("DW", "START_ODI", "TRUE", "EXECUTABLE", "/odi/bin/startscen.sh", "FREQ=DAILY"),
        ("DW", "STEPS", "TRUE", "CHAIN", "DW.SOME_CHAIN"),
    ],
    "scheduler_programs": [("DW", "KEEPER", "STORED_PROCEDURE", "keep.run")],
    "scheduler_schedules": [("DW", "TWICE", "FREQ=DAILY;BYHOUR=2,14")],
    "scheduler_job_args": [("DW", "START_ODI", at, value) for at, value in ((2, "001"), (1, "FILL"), (3, "GLOBAL"))],
}


def dictionary(path, prefix="dba"):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("CREATE TABLE all_users AS SELECT 'DW' AS username UNION SELECT 'SYS'")
        for view, names in VIEWS.items():
            database.execute(f"CREATE TABLE {prefix}_{view} ({', '.join(names.split())})")
            for row in ROWS.get(view, ()):
                padded = (*row, *[None] * (len(names.split()) - len(row)))
                database.execute(f"INSERT INTO {prefix}_{view} VALUES ({', '.join('?' * len(padded))})", padded)
    return f"sqlite:///{path}"


@pytest.fixture
def estate():
    estate = Estate()
    estate.server("DB", user="ETL")
    estate.table("DW.SALES", "ID NUMBER(10), TOTAL VARCHAR2(5), REMOVED")
    estate.table("DW.GONE", "ID")
    estate.table("OTHER.UNREAD", "ID")
    estate.scenario(
        estate.procedure("Fill", "insert into DW.SALES (ID) select ID from DW.FAR", "update HISTORY set A = C", on="DW")
    )
    return estate


@pytest.fixture
def graph(harvested, estate, tmp_path):
    return harvested(estate, dictionaries=[f"db={dictionary(tmp_path / 'dw.db')}"])


def test_views_code_triggers_synonyms_and_links_give_lineage(graph):
    assert graph.direct() == {
        ("DW.SALES.ID", "DW.BIG_SALES.SALE"),
        ("DW.SALES.ID", "DW.ARCHIVE.A"),
        ("DW.SALES.TOTAL", "DW.ARCHIVE.B"),
        ("DW.SALES.ADDED", "DW.ARCHIVE.C"),
        ("DW.SALES.ID", "DW.ARCHIVE.B"),
        ("CRM.PEOPLE.ID", "DW.SALES.ID"),
        ("DW.ARCHIVE.C", "DW.ARCHIVE.A"),
    }
    assert graph.node("CRM.PEOPLE").database == "oracle://crm.example.com:1521/crm"
    assert "canary" not in repr(graph.nodes)


@pytest.mark.parametrize(("status", "fires"), [("ENABLED", True), ("DISABLED", False)])
def test_only_an_enabled_trigger_is_fired(harvested, estate, tmp_path, monkeypatch, status, fires):
    monkeypatch.setitem(ROWS, "triggers", [("DW", "LOG", status)])
    graph = harvested(estate, dictionaries=[f"db={dictionary(tmp_path / 'dw.db')}"])
    assert (("Fill", "DW.LOG") in graph.related("runs")) == fires
    [step] = [node for node in graph.nodes.values() if node.kind == "step" and node.name == "LOG"]
    assert step.disabled != fires


def test_tables_are_added_except_for_work_tables_and_oracles_own(graph):
    datasets = {node.name for node in graph.nodes.values() if node.kind == "dataset"}
    assert datasets == {"DW.SALES", "DW.GONE", "DW.ARCHIVE", "DW.BIG_SALES", "OTHER.UNREAD", "CRM.PEOPLE"}
    assert graph.node("DW.ARCHIVE.A").type == "NUMBER(10)"


def test_differences_from_the_models(graph):
    found = {node.name: node.attributes.get("dictionary_differences") for node in graph.nodes.values()}
    assert {name: differences for name, differences in found.items() if differences} == {
        "DW.GONE": ["The table is in the model but not in the database"],
        "DW.SALES": [
            "Column ADDED is in the database but not in the model",
            "Column REMOVED is in the model but not in the database",
            "Column TOTAL is VARCHAR2(5) in the model and NUMBER(10) in the database",
        ],
    }


def test_scheduler_jobs(graph):
    assert graph.related("schedules") == {("DW.NIGHTLY", "DB:DW.NIGHTLY"), ("DW.START_ODI", "FILL")}
    assert ("DB:DW.NIGHTLY", "DW.KEEP.RUN") in graph.related("runs")
    for name, runs in (("DW.NIGHTLY", 2), ("DW.START_ODI", 1)):
        attributes = graph.node(name).attributes
        assert (attributes["source"], attributes["active"], attributes["runs_per_day"]) == (
            "dbms_scheduler",
            True,
            runs,
        )
    assert [gap["detail"] for gap in graph.gaps()] == ["Scheduler job DW.STEPS is of type CHAIN"]


def test_an_account_that_sees_only_part_leaves_a_gap(harvested, estate, tmp_path):
    graph = harvested(estate, dictionaries=[f"DB={dictionary(tmp_path / 'dw.db', 'all')}"])
    assert any("SELECT_CATALOG_ROLE" in gap["detail"] for gap in graph.gaps())
    assert graph.node("DW.GONE").dictionary_differences[0].endswith("or the account cannot see it")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("oracle://a:canary@db?service_name=X", "takes DATASERVER=URL"),
        ("NOWHERE={url}", "no data server NOWHERE"),
        ("DB={url}", "has no Oracle data dictionary"),
    ],
)
def test_bad_options(harvested, estate, tmp_path, option, message):
    (tmp_path / "empty.db").touch()
    with pytest.raises(InputError, match=message) as caught:
        harvested(estate, dictionaries=[option.format(url=f"sqlite:///{tmp_path}/empty.db")])
    assert "canary" not in str(caught.value)


@pytest.mark.parametrize(
    ("expression", "runs"),
    [
        ("freq=hourly; interval=4", 6),
        ("FREQ=WEEKLY;BYDAY=MON,THU;BYHOUR=3", 2 / 7),
        ("FREQ=MINUTELY;INTERVAL=30;BYHOUR=8,9", 4),
        ("FREQ=DAILY;BYDAY=SAT,SUN;BYMINUTE=0", 2 / 7),
        ("FREQ=DAILY;EXCLUDE=HOLIDAYS", None),
        ("SYSDATE + 1", None),
    ],
)
def test_calendars(expression, runs):
    assert frequency_of(expression).runs_per_day == pytest.approx(runs)
