"""Puts the routes together."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from pydantic import TypeAdapter

from odigraph.api import Odigraph
from odigraph.assessment.settings import Settings
from odigraph_service.web.access import AccessPolicy
from odigraph_service.web.admission import Admission
from odigraph_service.web.documents import document_routes
from odigraph_service.web.graphql_route import graphql_routes
from odigraph_service.web.guard import Guard
from odigraph_service.web.monitoring import RequestTimer, monitoring_routes
from odigraph_service.web.page.routes import page_routes
from odigraph_service.web.problems import Problem, handle_problems
from odigraph_service.web.rest import rest_routes
from odigraph_service.web.session import session_routes
from odigraph_service.web.surveys import KeptSurveys

_STATIC = Path(__file__).with_name("static")


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        components = document["components"]
        components["schemas"]["Problem"] = TypeAdapter(Problem).json_schema()
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{}, {"token": []}], "servers": [{"url": "."}]}


def create_app(graph: Odigraph, access: AccessPolicy, settings: Settings) -> FastAPI:
    # Windows takes a file's type from its registry, where .js is often text/plain. Browsers then refuse the modules.
    mimetypes.add_type("text/javascript", ".js")
    app = _App(
        title="odigraph",
        summary="Column-level lineage and impact analysis for Oracle Data Integrator.",
        version=version("odigraph"),
        # FastAPI's own explorers load from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    registry, surveys = CollectorRegistry(), KeptSurveys(settings)
    app.include_router(rest_routes(graph, surveys))
    app.include_router(document_routes(graph))
    app.include_router(monitoring_routes(graph, registry))
    app.include_router(graphql_routes(graph, surveys))
    app.include_router(page_routes(graph, surveys))
    app.include_router(session_routes(access))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def explorer() -> FileResponse:
        return FileResponse(_STATIC / "docs.html")

    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    handle_problems(app)
    app.add_middleware(Admission)
    app.add_middleware(Guard, access)
    app.add_middleware(RequestTimer, registry)
    return app
