import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from odigraph.errors import InputError
from odigraph_service.cli.main import main
from odigraph_service.cli.serve import DEFAULT_PORT
from odigraph_service.web.access import SESSION_SECONDS, AccessPolicy
from odigraph_service.web.guard import MAX_BODY_BYTES
from odigraph_service.web.server import PortBusyError, listen
from tests.serving import TOKEN, shop

BEARER = {"Authorization": f"Bearer {TOKEN}"}
PRIVATE = ["/api/v1/overview", "/graphql?query={__typename}", "/metrics", "/page/diagram?name=SALES"]


@pytest.fixture
def guarded(connect, tmp_path):
    return connect(shop().save(tmp_path), TOKEN, ("lineage.example", "*.corp.example"))


@pytest.mark.parametrize(
    ("host", "without_token", "with_token"),
    [
        ("localhost:8000", 200, 200),
        ("LOCALHOST.", 200, 200),
        ("127.0.0.1", 200, 200),
        ("[::1]:8000", 200, 200),
        ("192.0.2.7:8000", 421, 200),
        ("Lineage.Example:443", 421, 200),
        ("a.corp.example", 421, 200),
        ("notcorp.example", 421, 421),
        ("localhost.other.example", 421, 421),
        ("other.example@localhost", 421, 421),
        ("", 421, 421),
    ],
)
def test_host_header(client, guarded, host, without_token, with_token):
    statuses = [one.get("/health", headers={"Host": host}).status_code for one in (client, guarded)]
    assert statuses == [without_token, with_token]


@pytest.mark.parametrize("path", PRIVATE)
def test_the_graph_needs_the_token(guarded, path):
    for wrong in (
        {},
        {"Authorization": "Bearer wrong"},
        {"Authorization": "Bearer é".encode()},
        {"Authorization": TOKEN},
    ):
        assert guarded.get(path, headers=wrong).status_code == 401
    assert guarded.get(path, headers=BEARER).status_code == 200


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/docs", "/swagger/swagger-ui.css", "/health"])
def test_what_tells_nothing_needs_no_token(guarded, path):
    response = guarded.get(path)
    assert response.status_code == 200
    assert response.headers["content-security-policy"].startswith("default-src 'none'")


def test_a_session_stands_for_the_token_until_it_ends(guarded, monkeypatch):
    assert guarded.post("/session", headers={"Authorization": "Bearer wrong"}).json()["signed_in"] is False
    assert not guarded.cookies
    cookie = guarded.post("/session", headers=BEARER).headers["set-cookie"]
    assert TOKEN not in cookie and "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert guarded.get(PRIVATE[0]).status_code == 200
    session = guarded.cookies[AccessPolicy(TOKEN).cookie_name]
    assert not AccessPolicy(TOKEN + "2").accepts_session(session)
    assert not AccessPolicy(TOKEN).accepts_session("9" + session)
    later = time.time() + SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not AccessPolicy(TOKEN).accepts_session(session)


def test_signing_out_ends_that_session_and_no_other(guarded):
    mine, other = (guarded.post("/session", headers=BEARER).headers["set-cookie"].split(";")[0] for _ in range(2))
    guarded.cookies.clear()
    guarded.delete("/session", headers={"Cookie": mine})
    assert [guarded.get(PRIVATE[0], headers={"Cookie": one}).status_code for one in (mine, other)] == [401, 200]


def test_the_body_is_limited_with_or_without_a_length(client):
    body = b'{"query": "{ __typename }"}'
    assert client.post("/graphql", content=body.ljust(MAX_BODY_BYTES)).json() == {"data": {"__typename": "Query"}}
    assert client.post("/graphql", content=body.ljust(MAX_BODY_BYTES + 1)).status_code == 413
    assert client.post("/graphql", content=iter([body, b" " * MAX_BODY_BYTES])).status_code == 413


@pytest.mark.parametrize("body", [b"", b"[]", b'{"query": 1}', b"\xff", b"[" * 5000, b'{"query": "\\ud800"}'])
def test_a_body_that_is_no_operation(client, body):
    assert client.post("/graphql", content=body).status_code == 422


@pytest.mark.parametrize(
    ("options", "token", "message"),
    [
        (["--host", "0.0.0.0"], "", "needs a token"),
        (["--host", ""], "", "needs a token"),
        (["--allow-host", "lineage.example"], "", "needs ODIGRAPH_TOKEN"),
        ([], "short", "at least 16"),
        (["--allow-host", "two words"], TOKEN, "not a host name"),
        (["--token-file", os.devnull], TOKEN, "at least 16"),
    ],
)
def test_refuses_to_start(options, token, message, monkeypatch, capsys):
    monkeypatch.setenv("ODIGRAPH_TOKEN", token)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It opened a port"))
    with pytest.raises(SystemExit, match="2"):
        main(["serve", *options])
    assert message in capsys.readouterr().err


def test_a_busy_port_is_named():
    with listen("127.0.0.1", 0, AccessPolicy()) as taken, pytest.raises(InputError, match="in use"):
        listen(*taken.getsockname(), AccessPolicy())


def test_the_demo_ends_serving_on_another_port_if_the_usual_one_is_busy(tmp_path):
    command = [sys.executable, "-c", "from odigraph_service.cli.main import main; main()", "demo", "--serve"]
    with ExitStack() as stack:
        with suppress(PortBusyError):
            stack.enter_context(listen("127.0.0.1", DEFAULT_PORT, AccessPolicy()))
        demo = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8"))
        stack.callback(demo.terminate)
        url = next(found[1] for line in demo.stdout if (found := re.match(r"Serving on (\S+)", line)))
        assert httpx.URL(url).port != DEFAULT_PORT
        assert httpx.get(f"{url}api/v1/impact?name=STG.ORDERS", trust_env=False, timeout=60).json()["affected"]
