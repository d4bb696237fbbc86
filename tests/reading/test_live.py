"""Repositories in real SQLite and PostgreSQL databases."""

import socket
import traceback
from datetime import datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from odigraph.errors import InputError
from odigraph_loaders.reading.live import requirements
from odigraph_loaders.repository.tables import TABLES, RepositoryPart
from odigraph_service.demo.estate import Estate
from tests.harvesting import Harvested
from tests.reading.estates import small_estate
from tests.reading.exports import contents, only
from tests.reading.snp_tables import execute, load

SHARED = Path(__file__).parents[3] / "shared"


@pytest.fixture
def exported(tmp_path):
    return small_estate().write(tmp_path / "export.xml")


@pytest.fixture
def before_query():
    """Calls a function with each statement that is about to be sent to any database."""
    listeners = []

    def listen(function):
        listeners.append(lambda connection, cursor, statement, *_: function(statement, connection))
        sa.event.listen(sa.Engine, "before_cursor_execute", listeners[-1])

    yield listen
    for listener in listeners:
        sa.event.remove(sa.Engine, "before_cursor_execute", listener)


def in_master(table):
    return table in TABLES and TABLES[table].part is RepositoryPart.MASTER


def reader_of(url, *grants, password="p@ss/w:rd"):
    """The URL of an account with only these grants, as a user would type it: unescaped."""
    address = sa.make_url(url)
    execute(url, f"CREATE USER reader PASSWORD '{password}'", *(f"GRANT {grant} TO reader" for grant in grants))
    return f"postgresql://reader:{password}@{address.host}:{address.port}/{address.database}"


def refusal(staged, url):
    with pytest.raises(InputError) as caught:
        staged(url)
    return "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize("version", [10, 11, 12])
def test_a_database_gives_the_same_objects_as_its_export(staged, tmp_path, database, version):
    path = small_estate(version).write(tmp_path / "export.xml")
    live = staged(load(path, database))
    assert "procedure:DW|Loads|Fix" in contents(live)
    assert contents(live) == contents(staged(path))
    assert "canary" not in repr(live)


@pytest.mark.parametrize("name", ["corpus/offload", "corpus/chinook", "corpus/demo10g", "cases/harbour"])
def test_real_exports_give_the_same_flows_by_url(tmp_path, database, name):
    if not (SHARED / name).is_dir():
        pytest.skip("../shared is not there")
    by_url = Harvested(tmp_path, load(SHARED / name, database))
    assert by_url.flows
    assert by_url.flows == Harvested(tmp_path, SHARED / name).flows


def test_master_and_work_may_be_in_two_databases(staged, exported, postgres, sqlite):
    load(exported, postgres, only=in_master)
    load(exported, sqlite, only=lambda table: not in_master(table))
    assert contents(staged(sqlite, postgres)) == contents(staged(exported))


@pytest.mark.parametrize("query", ["", "?schema=ODI_MASTER,odi_work"], ids=["found", "named"])
def test_a_read_only_account_reads_other_schemas(staged, exported, postgres, query):
    load(exported, postgres, schema="odi_master", only=in_master)
    load(exported, postgres, schema="odi_work", only=lambda table: not in_master(table))
    url = reader_of(
        postgres, "USAGE ON SCHEMA odi_master, odi_work", "SELECT ON ALL TABLES IN SCHEMA odi_master, odi_work"
    )
    assert contents(staged(url + query)) == contents(staged(exported))


def test_two_work_repositories_must_be_chosen_between(staged, exported, postgres):
    for schema in ("dev", "prod"):
        load(exported, postgres, schema=schema)
    assert "has repositories in dev, prod. Choose with schema=" in refusal(staged, postgres)


def test_scenarios_come_from_production_though_development_has_newer_ones(staged, tmp_path, postgres):
    for schema, year in (("dev", 2025), ("prod", 2020)):
        estate = Estate(changed=datetime(year, 1, 1))
        estate.scenario(estate.procedure("Fix", f"delete from {schema}", on="DW"))
        path = estate.write(tmp_path / f"{schema}.xml", without={"designs"} if schema == "prod" else ())
        load(path, postgres, schema=schema)
    result = staged(f"{postgres}?schema=dev", f"{postgres}?schema=prod")
    assert [task["DEF_TXT"] for task in only(result, "SNP_SCEN").rows("SNP_SCEN_TASK")] == ["delete from prod"]
    assert only(result, "SNP_TRT").head.name == "Fix"


def test_queries_name_their_columns_and_do_not_grow_with_the_repository(staged, tmp_path, before_query):
    urls = []
    for size in (1, 30):
        estate = small_estate()
        for number in range(size):
            estate.scenario(estate.procedure(f"P{number}", "commit", on="DW"))
        urls.append(load(estate.write(tmp_path / "export.xml"), f"sqlite:///{tmp_path}/{size}.db"))
    sent = []
    before_query(lambda statement, connection: sent[-1].append(statement.lower()))
    for url in urls:
        sent.append([])
        staged(url)
    assert sent[0] == sent[1]
    assert not [
        each for each in sent[0] if "snp_" in each and any(word in each for word in ("select *", "pass", "enc_key"))
    ]


def test_the_read_is_one_read_only_snapshot(staged, exported, postgres, before_query):
    load(exported, postgres)
    seen = []

    def interfere(statement, connection):
        if "FROM snp_project" in statement:
            execute(postgres, "DELETE FROM snp_line_trt")
            seen.append(connection.exec_driver_sql("SHOW transaction_read_only").scalar())

    before_query(interfere)
    assert contents(staged(postgres)) == contents(staged(exported))
    assert seen == ["on"]


def test_a_lost_connection_is_one_message(staged, exported, postgres, before_query):
    load(exported, postgres)

    def disconnect(statement, connection):
        if "FROM snp_trt" in statement and "UNION" not in statement:
            execute(
                postgres,
                f"SELECT pg_terminate_backend({connection.connection.driver_connection.info.backend_pid}, 5000)",
            )

    before_query(disconnect)
    message = refusal(staged, postgres)
    assert "was lost" in message
    assert "canary" not in message


def test_a_table_without_a_grant_names_the_grant(staged, exported, postgres):
    url = reader_of(load(exported, postgres), "SELECT ON ALL TABLES IN SCHEMA public")
    execute(postgres, "REVOKE SELECT ON snp_line_trt FROM reader")
    assert "Ask for: GRANT SELECT ON public.SNP_LINE_TRT TO reader;" in refusal(staged, url)


@pytest.mark.parametrize("table", ["SNP_LINE_TRT", "SNP_MAPPING", "SNP_TXT_HEADER", "SNP_MAP_EXPR_REF", "SNP_MTXT"])
def test_a_table_that_others_depend_on_may_not_be_missing(staged, exported, sqlite, table):
    assert f"missing {table}," in refusal(staged, load(exported, sqlite, only=lambda name: name != table))


def test_where_tables_without_a_grant_are_invisible_all_are_required(staged, exported, sqlite, monkeypatch):
    monkeypatch.setattr(requirements, "_CATALOGUES_THAT_HIDE_NOTHING", ())
    message = refusal(staged, load(exported, sqlite))
    assert "main.SNP_PLAN_AGENT TO" in message
    assert "SNP_SCEN_TXT" not in message, "this version keeps that text with the task"


def test_a_wrong_password_is_not_repeated(staged, postgres):
    message = refusal(staged, postgres.replace("owner-canary", "wrong@canary"))
    assert "password authentication failed" in message
    assert "canary" not in message


def test_the_password_may_come_from_the_environment(staged, exported, postgres, monkeypatch):
    monkeypatch.setenv("ODIGRAPH_DB_PASSWORD", "owner-canary")
    url = load(exported, postgres).replace(":owner-canary", "")
    assert staged(url).inputs == staged(postgres).inputs


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://a:canary@127.0.0.1:{}/odi",
        "oracle://a:canary@127.0.0.1:{}/odi",
        "jdbc:oracle:thin:a/canary@127.0.0.1:{}:ODI",
    ],
)
def test_an_unreachable_server_is_named(staged, form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = refusal(staged, form.format(closed.getsockname()[1]))
    assert "Cannot connect to" in message
    assert "refused" in message
    assert "canary" not in message


def test_another_database_is_not_taken_for_an_empty_repository(staged, database):
    execute(database, "CREATE TABLE customers (id int)")
    assert "is not an ODI repository" in refusal(staged, database)


def test_a_missing_sqlite_file_is_not_created(staged, sqlite, tmp_path):
    assert "Cannot connect" in refusal(staged, sqlite)
    assert not (tmp_path / "odi.db").exists()


def test_the_manual_lists_every_table_that_needs_a_grant():
    manual = (Path(__file__).parents[2] / "docs/live-repository.md").read_text(encoding="utf-8")
    assert [name for name in TABLES if f"`{name.removeprefix('SNP_')}`" not in manual] == []
