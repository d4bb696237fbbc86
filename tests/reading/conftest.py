import os

import pytest

from deploy.launching import LOOPBACK, POSTGRES_USER, NoServerError, running_postgres
from odigraph_loaders.reading.staging import stage
from tests.reading.snp_tables import execute

ADMIN_PASSWORD = "owner-canary"


@pytest.fixture
def staged(tmp_path):
    return lambda *inputs, **options: stage([str(each) for each in inputs], tmp_path / "staging", **options)


@pytest.fixture(scope="session")
def postgres_server():
    """A server of the tests' own, on loopback."""
    try:
        with running_postgres(ADMIN_PASSWORD) as port:
            yield f"postgresql+psycopg://{POSTGRES_USER}:{ADMIN_PASSWORD}@{LOOPBACK}:{port}/postgres"
    except NoServerError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database."""
    execute(
        postgres_server,
        "DROP SCHEMA IF EXISTS public, odi_master, odi_work, dev, prod CASCADE",
        "DROP USER IF EXISTS reader",
        "CREATE SCHEMA public",
        "GRANT USAGE ON SCHEMA public TO PUBLIC",
    )
    return postgres_server


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'odi.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)
