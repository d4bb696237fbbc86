"""The schema, and how a query is run. `python -m odigraph_graphql.schema` prints it."""

import asyncio
from collections.abc import Mapping
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.exceptions import MissingQueryError
from strawberry.extensions import AddValidationRules, MaxTokensLimiter
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types.graphql import OperationType

from odigraph import model
from odigraph.errors import InputError, NameLookupError, StoreError
from odigraph.stores.protocol import Snapshot
from odigraph_graphql.declared import graphql_type
from odigraph_graphql.enums import ENUMS
from odigraph_graphql.limits import MAX_DEPTH, MAX_TOKENS, LimitError, SizeRule
from odigraph_graphql.nodes import Edge, Node
from odigraph_graphql.query import Query
from odigraph_graphql.reading import Reading, Surveys

_MOST_ERRORS = 20
_TOO_DEEP = f"The query is nested too deeply. The limit is {MAX_DEPTH} levels."


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: object = None) -> None:
        """A mistake in a query is the client's to read, and does not belong in the server's log."""


schema = _Schema(
    Query,
    types=[
        *(graphql_type(each, Node) for each in model.concrete_types(model.Node)),
        *(graphql_type(each, Edge) for each in model.concrete_types(model.Edge)),
        *ENUMS,
    ],
    extensions=[lambda: MaxTokensLimiter(MAX_TOKENS), lambda: AddValidationRules([SizeRule])],
)


def execute(
    snapshot: Snapshot,
    surveys: Surveys,
    query: str,
    variables: Mapping[str, Any] | None = None,
    operation: str | None = None,
) -> dict[str, Any]:
    """The response's JSON. It blocks, as the stores do, and raises what is no fault of the query's."""
    try:
        running = schema.execute(
            query,
            dict(variables or {}),
            Reading(snapshot, surveys),
            operation_name=operation,
            allowed_operation_types=[OperationType.QUERY],
        )
        result = asyncio.run(running)
    except CannotGetOperationTypeError as error:
        return _refusal(error.as_http_error_reason())
    except MissingQueryError:
        return _refusal("The query is empty.")
    except InvalidOperationTypeError:
        return _refusal("The service is read-only: it takes queries alone.")
    except RecursionError:
        return _refusal(_TOO_DEEP)
    if not result.errors:
        return {"data": result.data}
    errors = [_formatted(error) for error in result.errors]
    return {"data": result.data, "errors": errors[:_MOST_ERRORS]}


def _refusal(message: str) -> dict[str, Any]:
    return {"data": None, "errors": [{"message": message}]}


def _formatted(error: GraphQLError) -> Mapping[str, Any]:
    cause = error.original_error
    if isinstance(cause, NameLookupError):
        code = "AMBIGUOUS_NAME" if cause.ambiguous else "NOT_FOUND"
        return {**error.formatted, "extensions": {"code": code, "candidates": list(cause.candidates)}}
    if isinstance(cause, InputError):
        return {**error.formatted, "extensions": {"code": "LIMIT" if isinstance(cause, LimitError) else "BAD_INPUT"}}
    if isinstance(cause, RecursionError) and not error.path:
        return {"message": _TOO_DEEP}
    if isinstance(cause, StoreError) or (cause and error.path and not isinstance(cause, GraphQLError)):
        raise cause
    return error.formatted


if __name__ == "__main__":
    print(schema.as_str())
