import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from odigraph_loaders.repository.staging import stage
from tests.repository.snp_tables import execute

ADMIN_PASSWORD = "owner-canary"


@pytest.fixture
def staged(tmp_path):
    return lambda *inputs, **options: stage([str(each) for each in inputs], tmp_path / "staging", **options)


def _postgres_folder():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL's initdb is not installed")
    return Path(found).resolve().parent


@pytest.fixture(scope="session")
def postgres_server():
    """A server of the tests' own, on loopback. It will not run as root."""
    programs = _postgres_folder()
    user = "nobody" if getattr(os, "geteuid", lambda: 1)() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(ADMIN_PASSWORD, encoding="utf-8")

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "owner", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -c unix_socket_directories=", "start")
        try:
            yield f"postgresql+psycopg://owner:{ADMIN_PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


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
