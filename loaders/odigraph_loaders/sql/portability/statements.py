"""Splits code into statements, and finds Oracle's own constructs in each."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass

from odigraph.assessment.portability import Code, Construct, Translation
from odigraph_loaders.sql.dialects import Dialect, dialect_named, dialect_of
from odigraph_loaders.sql.portability.constructs import PLSQL, construct, constructs_in
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.sql.script.splitter import ScriptPiece, pieces

_NEEDLESS = frozenset({"COMMIT", "ROLLBACK"})
_SCANNED = ("oracle", "generic")


def translate(code: Code) -> tuple[Translation, ...]:
    """A block of procedural code is followed by the SQL statements in it."""
    dialect = dialect_named(code.dialect or dialect_of(code.technology))
    if code.is_expression:
        return (_translation(code.text, 1, dialect),)
    client = Client(substitutes=False)
    return tuple(each for piece in pieces(code.text, dialect, client) for each in _translations(piece, dialect))


def _translations(piece: ScriptPiece, dialect: Dialect) -> Iterator[Translation]:
    parts = list(_descendants(piece.body))
    statements = sorted((part for part in parts if isinstance(part, tree.Sql)), key=lambda part: part.line)
    inner = [
        _translation(statement.text, statement.line, dialect)
        for statement in statements
        if statement.text.strip().upper() not in _NEEDLESS
    ]
    if not all(isinstance(part, tree.Sql | tree.Directive) for part in piece.body):
        elsewhere = {found for each in inner for found in each.constructs}
        own = [found for found in _constructs(piece.text, piece.line, dialect) if found not in elsewhere]
        block = [construct(PLSQL, piece.line)] if dialect.name == "oracle" else []
        yield Translation(piece.line, piece.text.strip(), (*block, *own))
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


def _translation(sql: str, line: int, dialect: Dialect) -> Translation:
    return Translation(line, sql.strip(), _constructs(sql, line, dialect))
