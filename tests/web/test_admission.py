"""The server under heavy questions. Events stand in for the work, so no test depends on the clock."""

import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from urllib.parse import urlsplit

import httpx
import pytest

from odigraph.api import Odigraph
from odigraph.checkpoints import checkpoint
from odigraph_service.web import admission
from tests.serving import serving, shop

HEAVY = "/api/v1/impact?name=STG.ORDERS"
PATIENCE = 60


class EndlessImpact:
    """Burns CPU and reads on until it is let go."""

    def __init__(self, real):
        self.real, self.let_go = real, threading.Event()
        self.rounds = 0
        self.started, self.ended = threading.Semaphore(0), threading.Semaphore(0)

    def __call__(self, graph, *arguments, **options):
        self.started.release()
        try:
            while not self.let_go.wait(0.001):
                sum(range(100_000))
                checkpoint(1)
                self.rounds += 1
        finally:
            self.ended.release()
        return self.real(graph, *arguments, **options)


@pytest.fixture
def server(tmp_path, monkeypatch):
    impact = EndlessImpact(Odigraph.impact)
    monkeypatch.setattr(Odigraph, "impact", lambda *arguments, **options: impact(*arguments, **options))
    with serving(shop().save(tmp_path)) as url:
        yield url.rstrip("/"), impact
        impact.let_go.set()


def test_excess_heavy_questions_are_refused_while_light_ones_are_answered(server):
    url, impact = server
    room, excess = admission.MAX_HEAVY + admission.MAX_WAITING, 3
    with ThreadPoolExecutor(room + excess) as pool:
        replies = as_completed([pool.submit(httpx.get, url + HEAVY, timeout=PATIENCE) for _ in range(room + excess)])
        refused = [next(replies).result() for _ in range(excess)]
        light = [httpx.get(url + path, timeout=PATIENCE).status_code for path in ("/health", "/api/v1/search?text=o")]
        impact.let_go.set()
        answered = [reply.result().status_code for reply in replies]
    assert {(reply.status_code, reply.headers["Retry-After"]) for reply in refused} == {(503, "5")}
    assert (light, answered) == ([200, 200], [200] * room)


def test_a_question_that_proved_heavy_is_refused_before_it_does_any_work(server, monkeypatch):
    url, impact = server
    monkeypatch.setattr(admission, "LIGHT_SECONDS", -1)
    impact.let_go.set()
    assert httpx.get(url + HEAVY).status_code == 200
    # From here on, only what the server remembers can make a request heavy.
    monkeypatch.setattr(admission, "LIGHT_SECONDS", float("inf"))
    impact.let_go.clear()
    room = admission.MAX_HEAVY + admission.MAX_WAITING
    with ThreadPoolExecutor(room + 1) as pool:
        replies = as_completed([pool.submit(httpx.get, url + HEAVY, timeout=PATIENCE) for _ in range(room + 1)])
        refused = next(replies).result()
        impact.let_go.set()
        assert [refused.status_code, *(reply.result().status_code for reply in replies)] == [503, *[200] * room]


def test_heavy_work_pauses_for_a_health_check_and_goes_on_after_it(server, monkeypatch):
    url, impact = server
    monkeypatch.setattr(admission, "LIGHT_SECONDS", -1)
    monkeypatch.setattr(admission, "_LONGEST_PAUSE_SECONDS", PATIENCE)
    progress = []

    def slow_info(_graph):
        before = impact.rounds
        time.sleep(0.2)
        progress.append(impact.rounds - before)

    monkeypatch.setattr(Odigraph, "info", slow_info)
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(httpx.get, url + HEAVY, timeout=PATIENCE)
        assert impact.started.acquire(timeout=PATIENCE)
        assert httpx.get(url + "/health").status_code == 200
        impact.let_go.set()
        assert reply.result().status_code == 200
    assert progress[0] <= 1


def test_only_one_question_at_a_time_reads_much_of_the_store(server, monkeypatch):
    url, impact = server
    for name, value in {"LIGHT_SECONDS": -1, "LARGE_ROWS": 0, "MAX_WAIT_SECONDS": 0}.items():
        monkeypatch.setattr(admission, name, value)
    with ThreadPoolExecutor(2) as pool:
        replies = as_completed([pool.submit(httpx.get, url + HEAVY, timeout=PATIENCE) for _ in range(2)])
        refused = next(replies).result()
        impact.let_go.set()
        assert (refused.status_code, next(replies).result().status_code) == (503, 200)


def test_a_question_stops_when_its_client_hangs_up_and_frees_its_place(server):
    url, impact = server
    for _ in range(admission.MAX_HEAVY + admission.MAX_WAITING + admission.MAX_LIGHT):
        with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request("GET", HEAVY)
            assert impact.started.acquire(timeout=PATIENCE)
        assert impact.ended.acquire(timeout=PATIENCE)
    impact.let_go.set()
    assert httpx.get(url + HEAVY).status_code == 200
