"""What the local Neo4j and Marquez servers share: jars from Maven, free loopback ports, and PostgreSQL."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
"""Java's optimising compiler takes a core for longer than the tests run."""
POSTGRES_USER = "owner"

_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>odigraph</groupId><artifactId>server</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>{}</dependencies>
</project>
"""


class NoServerError(Exception):
    """This machine has nothing to run the server with."""


def free_ports(*wanted: int) -> list[int]:
    """Each 0 stands for any free port. One that is taken raises OSError."""
    with ExitStack() as probes:
        return [probes.enter_context(socket.create_server((LOOPBACK, port))).getsockname()[1] for port in wanted]


def maven_jars(folder: Path, product: str, dependencies: str) -> Path:
    """`folder` appears only when it is complete."""
    if not folder.exists():
        print(f"Fetching {product} with Maven.", file=sys.stderr)
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            Path(work, "pom.xml").write_text(_POM.format(dependencies), encoding="ascii")
            goal = ["dependency:copy-dependencies", "-DoutputDirectory=lib", "-Dmaven.artifact.threads=16"]
            subprocess.run([shutil.which("mvn") or "mvn", "--batch-mode", "--quiet", *goal], cwd=work, check=True)
            if not folder.exists():  # Another launcher may have fetched them meanwhile.
                Path(work, "lib").rename(folder)
    return folder


@contextmanager
def running_postgres(password: str) -> Iterator[int]:
    """Gives the port of an empty server, which is deleted afterwards. It will not run as root."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        raise NoServerError("PostgreSQL's initdb is not installed.")
    user = "nobody" if getattr(os, "geteuid", lambda: 1)() == 0 else None
    [port] = free_ports(0)
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(password, encoding="utf-8")

        def run(program: str, *arguments: str) -> None:
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", POSTGRES_USER, "--pwfile=password", "-A", "md5", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-F -h {LOOPBACK} -p {port} -c unix_socket_directories=", "start")
        try:
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
