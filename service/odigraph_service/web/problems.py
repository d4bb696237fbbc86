"""Every error as application/problem+json (RFC 9457)."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from odigraph.errors import (
    ForeignStoreError,
    NameLookupError,
    NoGraphError,
    OdigraphError,
    OutdatedGraphError,
    StoreError,
)
from odigraph.queries.formats import json_lines
from odigraph_service.web.admission import BusyError

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 5

_STORE_STATES = {
    NoGraphError: "No graph yet: run `odigraph harvest`. If there was one, the store has been moved or emptied.",
    ForeignStoreError: "The server's store is not an odigraph store. Start the server with another `--store`.",
}

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Problem:
    """`candidates` are names to try, where the given one is unknown or ambiguous."""

    type: str
    title: str
    status: int
    detail: str
    candidates: tuple[str, ...]


def problem(
    status: int, detail: str, candidates: Sequence[str] = (), headers: Mapping[str, str] | None = None
) -> Response:
    body = Problem("about:blank", HTTPStatus(status).phrase, status, detail, tuple(candidates))
    return Response("".join(json_lines(body)), status, headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describes these statuses for a route's `responses`. The app adds the schema that they refer to."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def handle_problems(app: FastAPI) -> None:
    for kind in (OdigraphError, BusyError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _respond)


async def _respond(_request: Request, error: Exception) -> Response:
    match error:
        case NameLookupError():
            status = HTTPStatus.CONFLICT if error.ambiguous else HTTPStatus.NOT_FOUND
            return problem(status, str(error), error.candidates)
        case StoreError() if not isinstance(error, OutdatedGraphError):
            # The cause names a path or a server, and /health answers anyone.
            _log.warning("%s", error)
            detail = _STORE_STATES.get(type(error), "The store cannot be read. The server's log gives the cause.")
            return problem(HTTPStatus.SERVICE_UNAVAILABLE, detail, headers={"Retry-After": str(RETRY_SECONDS)})
        case BusyError():
            detail = "The server is busy with other large questions. Try again in a few seconds."
            return problem(HTTPStatus.SERVICE_UNAVAILABLE, detail, headers={"Retry-After": str(RETRY_SECONDS)})
        case OdigraphError():
            return problem(HTTPStatus.BAD_REQUEST, str(error))
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            return problem(HTTPStatus.UNPROCESSABLE_ENTITY, "; ".join(faults))
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case _:
            return problem(HTTPStatus.INTERNAL_SERVER_ERROR, "This is a fault in odigraph. The server's log has more.")
