"""/graphql over HTTP."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field, Json, ValidationError

from odigraph.api import Odigraph
from odigraph_graphql.schema import execute
from odigraph_service.web.surveys import KeptSurveys


class _Operation(BaseModel):
    query: str
    variables: dict[str, Any] | Json[dict[str, Any]] | None = None
    name: str | None = Field(None, alias="operationName")


def graphql_routes(graph: Odigraph, surveys: KeptSurveys) -> APIRouter:
    router = APIRouter(prefix="/graphql", include_in_schema=False)

    def answer(operation: _Operation) -> Response:
        result = graph.ask(execute, surveys, operation.query, operation.variables, operation.name)
        return Response(json.dumps(result, separators=(",", ":")), media_type="application/json")

    @router.api_route("", methods=["GET", "POST"])
    async def graphql(request: Request) -> Response:
        if request.method == "GET" and not request.query_params:
            return RedirectResponse("./#/console")
        try:
            if request.method == "GET":
                operation = _Operation.model_validate(dict(request.query_params))
            else:
                # JSON whatever its content type, which curl gets wrong by default.
                operation = _Operation.model_validate_json(await request.body())
        except ValidationError as error:
            faults = [{**fault, "loc": ("request", *fault["loc"])} for fault in error.errors()]
            raise RequestValidationError(faults) from None
        return await run_in_threadpool(answer, operation)

    return router
