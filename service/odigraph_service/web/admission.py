"""Bounds the heavy work in flight, and drops the work that nobody waits for.

A request's cost is not known beforehand, so each starts as light. Once it has used some CPU, it needs one of a few
places to go on, and no longer stands in the way of light ones. A request that has proved heavy starts as heavy when it
is repeated, so that clients who retry cost next to nothing while there is no place for them.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from threading import BoundedSemaphore, Event

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odigraph.checkpoints import watched_by

LIGHT_SECONDS = 0.05
MAX_LIGHT = 4
MAX_HEAVY = 2
MAX_WAITING = 4
MAX_WAIT_SECONDS = 30
LARGE_ROWS = 100_000
"""Memory grows with what a question has read, so only one at a time may read more rows than this."""

_LONGEST_PAUSE_SECONDS = 0.04
_REMEMBERED_REQUESTS = 1_000
_POLL_SECONDS = 0.1
_QUESTIONS = ("/api/", "/page/", "/graphql")


class BusyError(Exception):
    """The request was given up: there was no room for it, or its client has gone."""


class _HealthPause:
    """Holds heavy work back while /health is answered, which otherwise waits for the interpreter dozens of times.

    A pause is short, and the next may start only after as long again, so probes can never starve heavy work.
    """

    def __init__(self) -> None:
        self._is_over = Event()
        self._is_over.set()
        self._deadline = self._next_allowed = 0.0

    @contextmanager
    def requested(self) -> Iterator[None]:
        started = time.monotonic()
        if not self._is_over.is_set() or started < self._next_allowed:
            yield
            return
        self._deadline = started + _LONGEST_PAUSE_SECONDS
        self._is_over.clear()
        try:
            yield
        finally:
            ended = min(time.monotonic(), self._deadline)
            self._next_allowed = ended + (ended - started)
            self._is_over.set()

    def wait(self) -> None:
        self._is_over.wait(self._deadline - time.monotonic())


class _HeavyPlaces:
    def __init__(self) -> None:
        self.pause = _HealthPause()
        self.running = BoundedSemaphore(MAX_HEAVY)
        self.large = BoundedSemaphore(1)
        self.admitted = BoundedSemaphore(MAX_HEAVY + MAX_WAITING)


class _Claim:
    """One request's claim on the server. Its checks run on the thread that works out the answer."""

    def __init__(self, places: _HeavyPlaces, leave_light_lane: Callable[[], object], *, was_costly: bool) -> None:
        self.is_abandoned = False
        self.is_costly = False
        """True once it has used more CPU than a light request may, apart from kept work."""
        self.must_finish = False
        self._was_costly = was_costly
        self._places = places
        self._leave_light_lane = leave_light_lane
        self._held: list[BoundedSemaphore] = []
        self._is_light = True
        self._rows = 0
        self._started: float | None = None

    def check(self, rows: int) -> None:
        if not self._is_light:
            self._places.pause.wait()
        if self.must_finish:
            self._started = None
            return
        if self.is_abandoned:
            raise BusyError
        if not self.is_costly:
            self._started = time.thread_time() if self._started is None else self._started
            self.is_costly = time.thread_time() - self._started > LIGHT_SECONDS
        if self.is_costly or self._was_costly:
            self.become_heavy()
        self._rows += rows
        if self._rows > LARGE_ROWS and not self._is_light and self._places.large not in self._held:
            self._take(self._places.large, MAX_WAIT_SECONDS)

    def become_heavy(self) -> None:
        if not self._is_light:
            return
        self._leave_light_lane()
        self._is_light = False
        self._take(self._places.admitted, 0)
        self._take(self._places.running, MAX_WAIT_SECONDS)

    def _take(self, place: BoundedSemaphore, patience: float) -> None:
        deadline = time.monotonic() + patience
        while not place.acquire(timeout=min(patience, _POLL_SECONDS)):
            if self.is_abandoned or time.monotonic() >= deadline:
                self.is_abandoned = True
                raise BusyError
        self._held.append(place)

    def release(self) -> None:
        if self._is_light:
            self._leave_light_lane()
        self._is_light = False
        while self._held:
            self._held.pop().release()


_claim: ContextVar[_Claim | None] = ContextVar("claim", default=None)


@contextmanager
def kept_work() -> Iterator[None]:
    """Heavy work whose result serves later requests, so it goes on even if its own client gives up."""
    if (claim := _claim.get()) is None:
        yield
        return
    claim.become_heavy()
    claim.check(0)
    claim.must_finish = True
    try:
        yield
    finally:
        claim.must_finish = False


class Admission:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._light = asyncio.Semaphore(MAX_LIGHT)
        self._places = _HeavyPlaces()
        self._costly: dict[int, None] = {}
        """The hashes of the requests that last proved heavy, oldest first."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(_QUESTIONS):
            await self._admit(scope, receive, send)
        else:
            with self._places.pause.requested() if scope.get("path") == "/health" else nullcontext():
                await self._app(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The body is read first, so that a slow upload holds no place.
        received = [await receive()]
        while received[-1].get("more_body"):
            received.append(await receive())
        request = hash((scope["path"], scope["query_string"], b"".join(each.get("body", b"") for each in received)))
        leave_light_lane = partial(asyncio.get_running_loop().call_soon_threadsafe, self._light.release)
        claim = _Claim(self._places, leave_light_lane, was_costly=request in self._costly)
        messages: asyncio.Queue[Message] = asyncio.Queue()
        for message in received:
            messages.put_nowait(message)

        async def listen() -> None:
            while not claim.is_abandoned:
                messages.put_nowait(message := await receive())
                claim.is_abandoned |= message["type"] == "http.disconnect"

        async def send_and_release(message: Message) -> None:
            # The work is done, and a client that reads slowly must not keep its place.
            claim.release()
            await send(message)

        await self._light.acquire()
        listening, token = asyncio.create_task(listen()), _claim.set(claim)
        try:
            with watched_by(claim.check):
                await self._app(scope, messages.get, send_and_release)
        finally:
            _claim.reset(token)
            listening.cancel()
            claim.release()
            self._remember(request, claim)

    def _remember(self, request: int, claim: _Claim) -> None:
        if claim.is_costly:
            self._costly[request] = None
            if len(self._costly) > _REMEMBERED_REQUESTS:
                del self._costly[next(iter(self._costly))]
        elif not claim.is_abandoned:
            # A harvest may have made it light.
            self._costly.pop(request, None)
