"""The live reader and the dictionary against Oracle in Docker. These tests have never been run.

The image is large, so they run only where it has already been pulled, and in CI too they are skipped without it.
"""

from datetime import datetime, timedelta

import pytest
import sqlalchemy as sa

from odigraph.errors import InputError
from odigraph_loaders.reading.live import requirements
from odigraph_loaders.sources.data_dictionary.queries import read_dictionary
from odigraph_service.demo.estate import session
from tests.reading.estates import small_estate
from tests.reading.exports import contents
from tests.reading.snp_tables import execute, load

IMAGE = "gvenzl/oracle-free:slim"
PASSWORD = "Canary1"


@pytest.fixture(scope="module")
def oracle():
    """Gives the URL of an account."""
    import docker
    from testcontainers.community.oracle import OracleDbContainer

    try:
        docker.from_env(timeout=5).images.get(IMAGE)
    except (docker.errors.DockerException, OSError):
        pytest.skip(f"needs Docker, and `docker pull {IMAGE}`")
    with OracleDbContainer(IMAGE, oracle_password=PASSWORD) as container:
        address = f"{container.get_container_host_ip()}:{container.get_exposed_port(1521)}"

        def url(user):
            return f"oracle+oracledb://{user}:{PASSWORD}@{address}?service_name=FREEPDB1"

        execute(
            url("system"),
            f"GRANT DBA TO odi IDENTIFIED BY {PASSWORD}",
            f"GRANT DBA TO dw IDENTIFIED BY {PASSWORD}",
            f"GRANT CREATE SESSION, SELECT_CATALOG_ROLE TO reader IDENTIFIED BY {PASSWORD}",
        )
        yield url


@pytest.fixture(scope="module")
def exported(oracle, tmp_path_factory):
    estate = small_estate()
    job = estate.scenario("DYNAMIC").task("delete from #TABLE", "DW")
    for days, table in enumerate("AAB", 1):
        session(job, datetime.now().replace(microsecond=0) - timedelta(days), executed=[f"delete from {table}"])
    path = estate.write(tmp_path_factory.mktemp("oracle") / "export.xml")
    tables = sa.inspect(sa.create_engine(load(path, oracle("odi")), poolclass=sa.NullPool)).get_table_names()
    execute(oracle("odi"), *(f"GRANT SELECT ON {table} TO reader" for table in tables))
    return path


@pytest.fixture
def partial_copy(monkeypatch):
    """An export fills only some of a repository's tables."""
    monkeypatch.setattr(requirements, "_CATALOGUES_THAT_HIDE_NOTHING", ("oracle",))


def test_objects_and_run_history_are_those_of_the_export(staged, oracle, exported, partial_copy):
    live, files = staged(oracle("reader")), staged(exported)
    assert contents(live).items() <= contents(files).items()
    assert "procedure:DW|Loads|Fix" in contents(live)
    assert live.runs == files.runs


def test_an_invisible_table_names_its_grant(staged, oracle, exported):
    with pytest.raises(InputError, match=r"(?i)GRANT SELECT ON odi\.SNP_PLAN_AGENT TO reader"):
        staged(oracle("reader"))


def test_a_wrong_password(staged, oracle):
    with pytest.raises(InputError, match="ORA-01017") as caught:
        staged(oracle("reader").replace(PASSWORD, "Wrong1"))
    assert "Wrong1" not in str(caught.value)


def test_the_dictionary(oracle):
    execute(
        oracle("dw"),
        "CREATE TABLE sales (id NUMBER(10) NOT NULL)",
        "CREATE VIEW recent (sale) AS SELECT id FROM sales",
        "CREATE PUBLIC SYNONYM all_sales FOR dw.sales",
        "CREATE PROCEDURE purge AS BEGIN DELETE FROM sales; END;",
        "BEGIN dbms_scheduler.create_job('NIGHTLY', job_type => 'STORED_PROCEDURE', job_action => 'purge'); END;",
    )
    found = read_dictionary(oracle("reader") + "&schema=DW")
    assert found.complete
    assert {table.name: table.columns[0].full_type for table in found.tables} == {
        "SALES": "NUMBER(10)",
        "RECENT": "NUMBER(10)",
    }
    assert {(code.kind, code.name) for code in found.code} >= {
        ("VIEW", "RECENT"),
        ("SYNONYM", "ALL_SALES"),
        ("PROCEDURE", "PURGE"),
    }
    assert [job.name for job in found.jobs] == ["NIGHTLY"]
