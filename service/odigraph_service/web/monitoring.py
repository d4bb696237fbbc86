"""Health checks and Prometheus metrics."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from http import HTTPMethod, HTTPStatus

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odigraph.api import Odigraph
from odigraph.errors import StoreError
from odigraph_service.web.problems import documented


@dataclass(frozen=True, slots=True)
class Health:
    status: str


def monitoring_routes(graph: Odigraph, registry: CollectorRegistry) -> APIRouter:
    router = APIRouter(tags=["Monitoring"])
    registry.register(_GraphCollector(graph))
    ProcessCollector(registry=registry)

    @router.get("/health", responses=documented(HTTPStatus.SERVICE_UNAVAILABLE), summary="Can questions be answered?")
    def health() -> Health:
        """Reads the store. It needs no token."""
        graph.info()
        return Health("ok")

    @router.get("/health/live", summary="Is the process up?")
    async def live() -> Health:
        """Does not touch the store, so an outage of the store restarts nothing. It needs no token."""
        return Health("ok")

    @router.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


class _GraphCollector(Collector):
    def __init__(self, graph: Odigraph) -> None:
        self._graph = graph

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            info = self._graph.info()
        except StoreError:
            info = None
        yield GaugeMetricFamily("odigraph_store_up", "Whether the store answers and holds a graph.", info is not None)
        if info is None:
            return
        harvested = datetime.fromisoformat(info.harvested_at).timestamp()
        yield GaugeMetricFamily("odigraph_harvest_timestamp_seconds", "When the graph was harvested.", harvested)
        for name, meaning, label, counts in (
            ("odigraph_graph_items", "Nodes by kind, and flows.", "kind", info.counts),
            ("odigraph_commands", "The repository's commands, by how their tracing ended.", "outcome", info.coverage),
        ):
            family = GaugeMetricFamily(name, meaning, labels=[label])
            for key, count in sorted(counts.items()):
                family.add_metric([key], count)
            yield family


class RequestTimer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "odigraph_http_request_duration_seconds",
            "How long requests took.",
            ["method", "route", "status"],
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        status = HTTPStatus.INTERNAL_SERVER_ERROR.value

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            # Labels come from closed sets, or each odd request would add a series for good.
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            route = getattr(scope.get("route"), "path", "other")
            self._seconds.labels(method, route, status).observe(time.perf_counter() - started)
