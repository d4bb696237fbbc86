"""What the Oracle driver is given for each way of writing an address."""

import socket

import oracledb
import pytest

from odigraph.errors import InputError
from odigraph_loaders.reading.connections.connection import snapshot
from odigraph_loaders.reading.connections.urls import parse_url

DESCRIPTOR = "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1521))(CONNECT_DATA=({})))"


def driver_arguments(text):
    target = parse_url(text)
    _, arguments = target.url.get_dialect()(dbapi=oracledb).create_connect_args(target.url)
    return arguments | target.oracle.options | {"dsn": target.oracle.dsn}


@pytest.mark.parametrize(
    ("text", "dsn"),
    [
        ("oracle+oracledb://odi:p@ss@db:1521?service_name=DW", DESCRIPTOR.format("SERVICE_NAME=DW")),
        ("oracle+oracledb://odi:p%40ss@db:1521/DW", DESCRIPTOR.format("SID=DW")),
        ("oracle://odi:p@ss@db:1521/DW", DESCRIPTOR.format("SERVICE_NAME=DW")),
        ("oracle://odi:p@ss@DW_HIGH", "DW_HIGH"),
        ("jdbc:oracle:thin:odi/p@ss@db:1521:DW", DESCRIPTOR.format("SID=DW")),
        ('jdbc:oracle:thin:odi/"p@ss"@//db:1521/DW?schema=WORK', "db:1521/DW"),
        ("jdbc:oracle:thin:odi/p@ss@" + DESCRIPTOR.format("SID=X"), DESCRIPTOR.format("SID=X")),
        ("jdbc:oracle:thin:@DW_HIGH?user=odi&password=p@ss", "DW_HIGH"),
        ("oracle://?dsn=odi/p@ss@db:1521/DW", "db:1521/DW"),
        ("jdbc:oracle:thin:@odi/p@ss@//db:1521/DW", "db:1521/DW"),
        ("oracle://odi:p@ss@?dsn=db/DW?retry_count=2%26retry_delay=1", "db/DW?retry_count=2&retry_delay=1"),
    ],
)
def test_addresses(text, dsn):
    arguments = driver_arguments(text)
    assert (arguments["dsn"], arguments["user"], arguments["password"]) == (dsn, "odi", "p@ss")
    assert "p@ss" not in repr(parse_url(text))
    assert "odi" not in parse_url(text).label


def test_a_login_with_a_slash_stays_out_of_any_databases_label():
    target = parse_url("postgresql://odi/canary@db/repo")
    assert (target.label, target.url.password) == ("postgresql://db/repo", "canary")


def test_a_wallet_and_its_passwords_from_the_environment(monkeypatch):
    for name, value in {"DB_USER": "odi", "DB_PASSWORD": "a", "DB_PASSWORD_ODI": "b", "WALLET_PASSWORD": "c"}.items():
        monkeypatch.setenv(f"ODIGRAPH_{name}", value)
    assert driver_arguments("jdbc:oracle:thin:@DW_HIGH?TNS_ADMIN=/w&wallet_location=/w") == {
        "dsn": "DW_HIGH",
        "user": "odi",
        "password": "b",
        "config_dir": "/w",
        "wallet_location": "/w",
        "wallet_password": "c",
    }


@pytest.mark.parametrize(
    ("text", "thick"),
    [
        ("oracle://odi@DW", None),
        ("oracle://odi@DW?thick_mode=true", {}),
        ("jdbc:oracle:oci:@DW", {}),
        ("oracle://odi@DW?lib_dir=/client&config_dir=/net", {"lib_dir": "/client", "config_dir": "/net"}),
    ],
)
def test_thick_mode(text, thick):
    assert parse_url(text).oracle.client == thick


@pytest.mark.parametrize(
    "text", ["jdbc:sybase:Tds:db;password=canary", "oracle://a:canary@db:port/x", "nosuch://a:canary@db"]
)
def test_a_bad_url_is_not_repeated(text):
    with pytest.raises(InputError) as caught, snapshot(parse_url(text)):
        pass
    assert "canary" not in str(caught.value)


def test_a_jdbc_url_without_a_user_asks_for_one(monkeypatch):
    monkeypatch.delenv("ODIGRAPH_DB_USER", raising=False)
    monkeypatch.delenv("ODIGRAPH_DB_PASSWORD", raising=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        target = parse_url(f"jdbc:oracle:thin:@127.0.0.1:{closed.getsockname()[1]}/X")
        with pytest.raises(InputError, match="Set ODIGRAPH_DB_USER") as raised, snapshot(target):
            pass
    assert "thick_mode=true" not in str(raised.value)
