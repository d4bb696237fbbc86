"""Requests that `odigraph serve` refuses or cuts. The figures are those of the request, with the server's memory."""

import json
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import psutil

from fuzz.limits.outputs import loads, stored
from fuzz.limits.trial import Outcome, Trial, start

_PATIENCE_SECONDS = 120


def _request(path: str, body: str | None = None) -> Callable[[Path], Outcome]:
    def run(folder: Path) -> Outcome:
        with start(folder, "serve --port 0", subprocess.PIPE) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().decode().split()[2]
                with httpx.Client(base_url=url, timeout=_PATIENCE_SECONDS, trust_env=False) as client:
                    return _measured(client, psutil.Process(server.pid), path, body)
            finally:
                server.kill()

    return run


def _measured(client: httpx.Client, server: psutil.Process, path: str, body: str | None) -> Outcome:
    client.get("/health")
    began, spent = time.monotonic(), sum(server.cpu_times()[:2])
    try:
        answer = client.request("POST" if body else "GET", path, content=body, headers=_JSON)
    except httpx.HTTPError as error:
        return Outcome(0, repr(error), time.monotonic() - began, 0, 0)
    seconds, spent = time.monotonic() - began, sum(server.cpu_times()[:2]) - spent
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]
    is_cut = answer.headers.get("Odigraph-Truncated") == "true"
    text = f"Cut to {len(answer.content):,} bytes" if is_cut else answer.text
    return Outcome(answer.status_code, text, seconds, spent, int(peak) / 1024)


def _query(text: str) -> Callable[[Path], Outcome]:
    return _request("/graphql", json.dumps({"query": text}))


_JSON = {"Content-Type": "application/json"}
_SHOP, _HUB = stored(lambda _: None), stored(loads(10_001))
_DEEP = '{ job(name: "LOAD") ' + "{ generatedFrom " * 14 + "{ name " + "}" * 16
_ALIASES = "{ overview {" + "".join(f" a{number}: context" for number in range(31)) + " } }"
_FRAGMENTS = "{ overview {" + " ...F" * 100 + " } } fragment F on Overview {" + " context" * 10 + " }"
_WIDE = "{ datasets(first: 1000) { items { columns(first: 1000) { items { name } } } } }"

TRIALS = [
    Trial("REST: body", _SHOP, _request("/graphql", "{}".ljust(100_001)), 413, "100,000 bytes"),
    Trial("REST: name", _SHOP, _request(f"/api/v1/show?name={'x' * 2001}"), 422, "2000 characters"),
    Trial("REST: subjects", _SHOP, _request(f"/api/v1/impact?{'name=SALES&' * 201}"), 422, "200 items"),
    Trial("REST: limit", _SHOP, _request("/api/v1/impact?name=SALES&limit=100001"), 422, "100000"),
    Trial("REST: search", _SHOP, _request("/api/v1/search?text=s&limit=1001"), 422, "1000"),
    Trial("REST: impact", _HUB, _request("/api/v1/impact?name=SRC.S0"), 200, "Cut to"),
    Trial("REST: lineage", _HUB, _request("/api/v1/lineage?name=SRC.S0"), 200, "Cut to"),
    Trial("REST: assessment", _HUB, _request("/api/v1/assessment"), 200, "Cut to"),
    Trial(
        "page: diagram",
        stored(loads(150)),
        _request("/page/diagram?name=SRC.S0&down=dataset:oracle://db|SRC|S0"),
        200,
        '"truncated":true',
    ),
    Trial("GraphQL: levels", _SHOP, _query(_DEEP), 200, "16 levels"),
    Trial("GraphQL: aliases", _SHOP, _query(_ALIASES), 200, "31 aliases"),
    Trial("GraphQL: fields", _SHOP, _query(_FRAGMENTS), 200, "1,001 fields"),
    Trial("GraphQL: tokens", _SHOP, _query("{ overview {" + " context" * 2996 + " } }"), 200, "3000 tokens"),
    Trial("GraphQL: page", _SHOP, _query("{ jobs(first: 1001) { total } }"), 200, "from 1 to 1,000"),
    Trial("GraphQL: answer", stored(loads(100, columns=1000)), _query(_WIDE), 200, "over 100,000 items"),
]
