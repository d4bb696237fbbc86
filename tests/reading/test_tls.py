"""A connection that asks for TLS has it or fails. A listener of the test's own sees what is sent first."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

import oracledb
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from deploy.launching import POSTGRES_USER, running_postgres
from odigraph.errors import InputError
from odigraph_loaders.reading.connections.connection import snapshot
from odigraph_loaders.reading.connections.encryption import Encryption, encryption_of
from odigraph_loaders.reading.connections.urls import parse_url
from tests.certificates import self_signed
from tests.command_line import output_of
from tests.reading.snp_tables import execute

TLS_HANDSHAKE = b"\x16\x03"
POSTGRES_TLS_REQUEST = bytes.fromhex("0000000804d2162f")
DESCRIPTOR = "(DESCRIPTION=(ADDRESS=(PROTOCOL={})(HOST=127.0.0.1)(PORT={{port}}))(CONNECT_DATA=(SERVICE_NAME=DW)))"


class Listener:
    """Keeps the first bytes of each connection, and hangs up."""

    def __init__(self, server):
        self.server, self.port, self.received, self.postgres_reply = server, server.getsockname()[1], [], b"S"

    def serve(self):
        with suppress(OSError):
            while True:
                with self.server.accept()[0] as client:
                    if (first := client.recv(4096)) == POSTGRES_TLS_REQUEST:
                        client.sendall(self.postgres_reply)
                        first = client.recv(4096)
                    if first:
                        self.received.append(first[:2])


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        listener = Listener(server)
        threading.Thread(target=listener.serve, daemon=True).start()
        yield listener
        server.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def attempt(listener, tmp_path, monkeypatch):
    """Connects with a URL, and gives the error's message."""
    monkeypatch.setenv("ODIGRAPH_DB_USER", "odi")
    monkeypatch.setenv("ODIGRAPH_DB_PASSWORD", "canary")
    aliases = f"SECURE={DESCRIPTOR.format('TCPS')}\nPLAIN={DESCRIPTOR.format('TCP')}\n"
    (tmp_path / "tnsnames.ora").write_text(aliases.format(port=listener.port))
    (tmp_path / "ewallet.pem").write_bytes(self_signed()[0].public_bytes(Encoding.PEM))

    def connect(form):
        url = form.format(port=listener.port, at=f"127.0.0.1:{listener.port}", folder=tmp_path)
        with pytest.raises(InputError) as raised, snapshot(parse_url(url)):
            pass
        assert "canary" not in str(raised.value)
        return str(raised.value)

    return connect


@pytest.mark.parametrize(
    "form",
    [
        "oracle://{at}/DW?protocol=tcps",
        "oracle://{at}/DW?PROTOCOL=TCPS",
        "oracle://{at}/DW?ssl=true",
        "oracle://{at}/DW?ssl",
        "oracle://{at}/DW?ssl_server_dn_match=1",
        "oracle://{at}/DW?ssl_server_cert_dn=CN=db",
        "oracle://{at}/DW?wallet_location={folder}",
        "oracle://odi@tcps://{at}/DW",
        "oracle+tcps://{at}/DW",
        "tcps://odi/canary@{at}/DW",
        "oracle+oracledb://{at}/SID?protocol=tcps",
        "oracle+oracledb://{at}?service_name=DW&protocol=tcps",
        "oracle+oracledb://?dsn={at}/DW&protocol=tcps",
        "oracle://SECURE?config_dir={folder}",
        "oracle://SECURE?config_dir={folder}&wallet_location={folder}",
        "jdbc:oracle:thin:@tcps://{at}/DW",
        "jdbc:oracle:thin:@tcps://{at}/DW?connect_timeout=5&oracle.net.ssl_server_dn_match=true",
        "jdbc:oracle:thin:@tcps:{at}:SID",
        "jdbc:oracle:thin:@//{at}/DW?protocol=tcps",
        "jdbc:oracle:thin:@{at}:SID?protocol=tcps&schema=WORK",
        "jdbc:oracle:thin:@SECURE?TNS_ADMIN={folder}",
        "jdbc:oracle:thin:@" + DESCRIPTOR.format("TCPS"),
        "postgresql://{at}/odi?sslmode=require",
        "jdbc:postgresql://{at}/odi?ssl=true&sslrootcert={folder}/ewallet.pem",
    ],
)
def test_each_way_of_asking_for_tls_starts_a_handshake(attempt, listener, form):
    assert "Cannot connect" in attempt(form)
    assert set(listener.received) == {TLS_HANDSHAKE}


def test_the_listener_tells_a_plain_connection_apart(attempt, listener):
    attempt("jdbc:oracle:thin:@{at}/DW?connect_timeout=5&defaultRowPrefetch=50")
    assert listener.received
    assert TLS_HANDSHAKE not in listener.received


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("oracle://PLAIN?config_dir={folder}&protocol=tcps", "its address says TCP"),
        ("jdbc:oracle:thin:@" + DESCRIPTOR.format("TCP") + "?protocol=tcps", "its address says TCP"),
        ("jdbc:oracle:thin:@tcp://{at}/DW?ssl=true", "its address says TCP"),
        ("oracle://{at}/DW?protocol=tls", "must be tcp or tcps"),
        ("oracle://{at}/DW?protcol=tcps", "protcol is not an option"),
        ("oracle://{at}/DW?protocol=tcps&ssl_server_dn_match=ture", "must be true or false"),
        ("jdbc:oracle:thin:@{at}/DW?oracle.net.encryption_client=REQUIRED", "is not an option"),
        ("postgresql://{at}/odi?sslrootcert={folder}/ewallet.pem", "does not support SSL"),
        ("jdbc:postgresql://{at}/odi?ssl=true", "does not support SSL"),
        ("jdbc:postgresql://{at}/odi?ssl", "does not support SSL"),
        ("jdbc:postgresql://{at}/odi?ssl=&user=odi", "does not support SSL"),
        ("oracle://{at}/DW?schema=WORK?protocol=tcps", "& before each of the others"),
        ("oracle+oracledb://{at}?service_name=DW?protocol=tcps", "& before each of the others"),
        ("oracle://{at}/DW&protocol=tcps", "? before the first option"),
        ("jdbc:oracle:thin:@{at}/DW;protocol=tcps;password=canary", "? before the first option"),
        ("postgresql://{at}/odi&sslmode=require&password=canary", "? before the first option"),
        ("oracle://{at}?protocol=tcps", "also needs a service"),
    ],
)
def test_where_tls_cannot_be_had_nothing_is_sent(attempt, listener, form, cause):
    listener.postgres_reply = b"N"
    assert cause in attempt(form)
    assert listener.received == []


@pytest.mark.usefixtures("postgres_server")  # Skips where there is none. This test changes a server, so it has its own.
def test_a_real_server_with_tls_is_reported_as_encrypted():
    certificate, key = self_signed()
    with running_postgres("canary") as port:
        url = f"postgresql+psycopg://{POSTGRES_USER}:canary@127.0.0.1:{port}/postgres"
        with snapshot(parse_url(url)) as connection:
            assert encryption_of(connection) is Encryption.NONE
            data = Path(connection.exec_driver_sql("SHOW data_directory").scalar())
        (data / "server.crt").write_bytes(certificate.public_bytes(Encoding.PEM))
        (data / "server.key").touch(0o600)
        (data / "server.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        os.chown(data / "server.key", data.stat().st_uid, -1)
        execute(url, "ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()")
        with snapshot(parse_url(f"{url}?sslmode=require")) as connection:
            assert encryption_of(connection) is Encryption.TLS
        trusting = parse_url(f"{url}?sslrootcert={data / 'server.crt'}")
        with pytest.raises(InputError, match="does not match host name"), snapshot(trusting):
            pass


@pytest.mark.parametrize("scheme", ["neo4j+s", "bolt+s", "neo4j+ssc", "BOLT+SSC"])
def test_a_store_url_that_asks_for_tls_starts_a_handshake(capsys, listener, scheme):
    output_of(capsys, "gaps", "--store", f"{scheme}://127.0.0.1:{listener.port}", status=2)
    assert set(listener.received) == {TLS_HANDSHAKE}


def test_a_thick_dictionary_sets_the_mode_before_a_thin_repository_connects(capsys, listener, tmp_path, monkeypatch):
    connections_before = []
    monkeypatch.setattr(oracledb, "init_oracle_client", lambda: connections_before.append(len(listener.received)))
    url = f"oracle://odi:canary@127.0.0.1:{listener.port}/DW"
    options = ("--dictionary", f"DWH={url}?thick_mode=true", "--store", tmp_path / "graph.db")
    output_of(capsys, "harvest", url, *options, status=2)
    assert listener.received
    assert connections_before == [0]
