"""Splits code into statements, and judges each."""

import gc
from collections.abc import Collection, Iterator
from dataclasses import fields, is_dataclass

from odigraph.assessment.portability import Code, Construct, Translation
from odigraph_loaders.sql.dialects import Dialect, dialect_named, dialect_of
from odigraph_loaders.sql.plsql import tree
from odigraph_loaders.sql.portability.constructs import PLSQL, carries_over, construct, constructs_in, masked
from odigraph_loaders.sql.portability.databricks import ObstacleError
from odigraph_loaders.sql.portability.drafts import draft
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.sql.script.splitter import Piece, pieces

_NEEDLESS = frozenset({"COMMIT", "ROLLBACK"})
_SCANNED = ("oracle", "generic")


def translate(code: Code) -> tuple[Translation, ...]:
    """A block of procedural code is followed by the SQL statements in it."""
    gc.collect(0)  # Earlier parse trees are cycles, and the collector is paused while a question is answered.
    dialect = dialect_named(code.dialect or dialect_of(code.technology))
    if code.is_expression:
        return (_translation(code.text, 1, dialect, is_expression=True),)
    client = Client(substitutes=False)
    return tuple(each for piece in pieces(code.text, dialect, client) for each in _translations(piece, dialect))


def _translations(piece: Piece, dialect: Dialect) -> Iterator[Translation]:
    parts = list(_descendants(piece.body))
    variables = {part.name.upper() for part in parts if isinstance(part, tree.Variable)}
    statements = sorted((part for part in parts if isinstance(part, tree.Sql)), key=lambda part: part.line)
    inner = [
        _translation(statement.text, statement.line, dialect, variables=variables)
        for statement in statements
        if statement.text.strip().upper() not in _NEEDLESS
    ]
    if not all(isinstance(part, tree.Sql | tree.Directive) for part in piece.body):
        elsewhere = {found for each in inner for found in each.constructs}
        own = [found for found in _constructs(piece.text, piece.line, dialect) if found not in elsewhere]
        block = [construct(PLSQL, piece.line)] if dialect.name == "oracle" else []
        yield Translation(piece.line, piece.text.strip(), (*block, *own), None, "It is procedural code")
    yield from inner


def _descendants(body: tree.Body) -> Iterator[object]:
    pending: list[object] = [body]
    while pending:
        part = pending.pop()
        if isinstance(part, tuple):
            pending += part
        elif is_dataclass(part):
            yield part
            pending += [getattr(part, field.name) for field in fields(part)]


def _constructs(text: str, line: int, dialect: Dialect) -> tuple[Construct, ...]:
    return constructs_in(text, line) if dialect.name in _SCANNED else ()


def _translation(
    sql: str, line: int, dialect: Dialect, *, is_expression: bool = False, variables: Collection[str] = ()
) -> Translation:
    found = _constructs(sql, line, dialect)
    sql = sql.strip()
    try:
        if lasting := dict.fromkeys(each.name for each in found if not carries_over(each)):
            raise ObstacleError(f"sqlglot does not rewrite: {'; '.join(lasting)}")
        # The graph holds a mapping's expression on one line, so a comment's end is lost.
        if is_expression and "--" in sql and not masked(f"{sql} .", dialect.name).endswith("."):
            raise ObstacleError("It has a comment whose end is not known")
        return Translation(
            line, sql, found, draft(sql, dialect, is_expression=is_expression, variables=variables), None
        )
    except ObstacleError as obstacle:
        return Translation(line, sql, found, None, str(obstacle))
