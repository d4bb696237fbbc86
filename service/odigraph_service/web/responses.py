"""The core's records as JSON and CSV responses."""

from collections.abc import Iterable, Sequence
from functools import cache
from http import HTTPStatus
from typing import Any

from fastapi import Response
from pydantic import TypeAdapter

from odigraph.queries.formats import csv_lines
from odigraph_service.web.problems import documented

TRUNCATED_HEADER = "Odigraph-Truncated"

QUESTION_PROBLEMS = documented(
    HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.UNPROCESSABLE_ENTITY, HTTPStatus.SERVICE_UNAVAILABLE
)
NAME_PROBLEMS = documented(HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
ALSO_CSV: dict[int | str, dict[str, Any]] = {
    HTTPStatus.OK.value: {
        "content": {"text/csv": {"schema": {"type": "string"}}},
        "headers": {TRUNCATED_HEADER: {"description": "Whether a limit cut it short.", "schema": {"type": "boolean"}}},
    }
}


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def json_response(answer: Any, shape: Any = None, *, truncated: bool = False) -> Response:
    """What the command line prints. Given the shape, pydantic writes it many times faster."""
    shape = shape or type(answer)
    body = _adapter(shape).dump_json(answer)
    return Response(body, headers={TRUNCATED_HEADER: str(truncated).lower()}, media_type="application/json")


def csv_response(title: str, rows: Iterable[object], columns: Sequence[str], *, truncated: bool) -> Response:
    """A saved file loses its headers, so its name also says that it was cut. Excel needs the BOM to read UTF-8."""
    body = "".join(csv_lines(rows, columns)).encode("utf-8-sig")
    response = download(body, f"{title}{'-cut-short' if truncated else ''}.csv", "text/csv")
    response.headers[TRUNCATED_HEADER] = str(truncated).lower()
    return response


def download(body: bytes, file_name: str, media_type: str) -> Response:
    safe = "".join(
        letter if letter.isascii() and (letter.isalnum() or letter in "._-") else "_" for letter in file_name
    )
    return Response(
        body, headers={"Content-Disposition": f'attachment; filename="{safe[-120:]}"'}, media_type=media_type
    )
