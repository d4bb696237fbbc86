"""Sends events through the OpenLineage client, and accounts for every one."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

import requests
from openlineage.client import OpenLineageClient
from openlineage.client.transport import Transport
from openlineage.client.transport.async_http import AsyncHttpTransport
from openlineage.client.transport.composite import CompositeTransport
from openlineage.client.transport.http import HttpConfig, HttpTransport
from openlineage.client.transport.transform import TransformTransport

from odigraph.errors import InputError
from odigraph.withheld import MASK
from odigraph_service.openlineage.events import Event
from odigraph_service.openlineage.replies import Replies

MAX_FAILURES_IN_A_ROW = 5
"""Then the consumer is taken to be down, and the remaining events are not tried."""

_TIMEOUT_SECONDS = 60
_RETRIED = [HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)]
_NOWHERE = ("console", "noop")
_WEB_PAGE = re.compile(rb"\s*<(?:!doctype html|html)", re.IGNORECASE)


class _WebPageError(requests.RequestException):
    """A sign-in portal, or a catalog's own web page, can answer 200 to any path."""


@dataclass(slots=True)
class Delivery:
    events: int = 0
    arrived: int = 0
    filtered: int = 0
    """Left out by the filters in the client's configuration."""
    problems: list[str] = field(default_factory=list)
    replies: Replies = field(default_factory=Replies)

    @property
    def lost(self) -> int:
        return self.events - self.arrived - self.filtered


def connect(url: str | None, endpoint: str) -> OpenLineageClient:
    """A client for `url`, or for the client's standard configuration. `endpoint` is added to a server's address."""
    # The client's warnings announce the console, and can quote a URL with its password.
    logging.getLogger("openlineage").setLevel(logging.CRITICAL)
    transport = _http_transport(url, endpoint) if url else None
    try:
        client = OpenLineageClient(transport=transport)
        transports = list(_within(client.transport))
    except Exception as error:  # A transport may also sign in, or open a file, as it is made.
        cause = str(error).partition(", passed")[0]
        raise InputError(f"The OpenLineage client's configuration cannot be used: {cause}") from error
    if client.transport.kind == "noop":
        raise InputError("Nothing would be sent: OPENLINEAGE_DISABLED is set, or the transport is noop.")
    if all(one.kind in _NOWHERE or isinstance(one, CompositeTransport | TransformTransport) for one in transports):
        raise InputError("Say where the events go: --output FILE, --url URL, OPENLINEAGE_URL or openlineage.yml.")
    for one in transports:
        _make_strict(one)
    return client


def send(client: OpenLineageClient, events: Iterable[Event]) -> Delivery:
    delivery, failures = Delivery(), 0
    for transport in _within(client.transport):
        if isinstance(transport, HttpTransport):
            transport.session.hooks["response"].append(delivery.replies.receive)
    for event in events:
        delivery.events += 1
        if client.filter_event(event) is None:
            delivery.filtered += 1
        elif failures < MAX_FAILURES_IN_A_ROW:
            problem = _emit(client, event)
            # A catalog that refuses an event for its unknown tables has still received it, and takes the next.
            if delivery.replies.settle(event, accepted=not problem) or not problem:
                failures = 0
                delivery.arrived += 1
            else:
                failures += 1
                delivery.problems.append(f"{event.job.name}: {problem}")
    _finish(client, delivery)
    return delivery


def _emit(client: OpenLineageClient, event: Event) -> str | None:
    """Gives the reason for a failure."""
    try:
        client.emit(event)
    except Exception as error:  # Each transport raises its own library's errors.
        return explained(error)
    return None


def _finish(client: OpenLineageClient, delivery: Delivery) -> None:
    """A transport that queues events only learns their fate now."""
    try:
        closed = client.close()
    except Exception:  # Each transport raises its own library's errors.
        closed = False
    if not closed:
        delivery.arrived = 0
        delivery.problems.append("The transport closed with events still waiting.")
    for transport in _within(client.transport):
        if isinstance(transport, AsyncHttpTransport) and (failed := transport.get_stats()["failed"]):
            delivery.arrived = max(delivery.arrived - failed, 0)
            delivery.problems.append(f"The asynchronous transport gave up on {failed:,} events.")


def _http_transport(url: str, endpoint: str) -> HttpTransport:
    """Apart from the configuration, whose credentials are meant for another server."""
    try:
        parts = urlsplit(url := url.strip().rstrip("/"))
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError("--url must be like https://host:port.") from None
    is_complete = parts.path.endswith("/lineage")
    settings: dict[str, object] = {"url": url, "endpoint": "" if is_complete else endpoint, "timeout": _TIMEOUT_SECONDS}
    if key := os.environ.get("OPENLINEAGE_API_KEY", "").strip():
        settings["auth"] = {"type": "api_key", "apiKey": key}
    return HttpTransport(HttpConfig.from_dict(settings))


def _within(transport: Transport) -> Iterator[Transport]:
    yield transport
    if isinstance(transport, CompositeTransport):
        for part in transport.transports:
            yield from _within(part)
    elif isinstance(transport, TransformTransport):
        yield from _within(transport.transport)


def _make_strict(transport: Transport) -> None:
    if isinstance(transport, CompositeTransport) and transport.config.continue_on_success:
        transport.config.continue_on_failure = False  # Otherwise one destination's failure is only logged.
    elif isinstance(transport, HttpTransport):
        if transport.endpoint and not transport.endpoint.startswith("/"):
            transport.url = transport.url.rstrip("/") + "/"  # Otherwise the URL loses its last path segment.
        transport.config.retry = {**transport.config.retry, "status_forcelist": _RETRIED, "raise_on_status": False}
        # A redirect to a sign-in page would turn the POST into a GET, which then succeeds.
        transport.session.max_redirects = 0
        transport.session.hooks["response"].append(_refuse_web_page)


def _refuse_web_page(response: requests.Response, **_: object) -> None:
    if response.status_code < HTTPStatus.MULTIPLE_CHOICES and _WEB_PAGE.match(response.content):
        raise _WebPageError


def explained(error: BaseException) -> str:
    """Describes the error without its own text, which quotes the URL."""
    if isinstance(error, RuntimeError) and error.__cause__:
        return explained(error.__cause__)
    if isinstance(error, requests.TooManyRedirects):
        return "the server redirects elsewhere. Check the URL and the credentials"
    if isinstance(error, _WebPageError):
        return "the server answers with a web page. Give the address of its API, and check the credentials"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {_excerpt(error.response)}".strip()
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's TLS certificate was not accepted"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server could not be reached, or did not answer in time"
    return type(error).__name__


def _excerpt(response: requests.Response) -> str:
    """A server can quote the token that it refuses."""
    token = str(response.request.headers.get("Authorization", "")).rpartition(" ")[2]
    text = response.text.replace(token, MASK) if token else response.text
    return " ".join(text.split())[:200]
