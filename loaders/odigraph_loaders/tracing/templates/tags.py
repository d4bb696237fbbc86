"""Turns the text and the tags of one pass into a program that prints the result."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from odigraph_loaders.tracing.language.java import JavaParser
from odigraph_loaders.tracing.language.java_tokens import JavaToken, tokenize
from odigraph_loaders.tracing.language.nodes import Emit, ScriptSyntaxError

# These only look like tags: <?xml version, LIKE '<%' and <@name>.
_NOT_A_TAG = re.compile(r"<\?xml[\s-]|<%['\"]|<\$['\"]|<@\w+(?![\w.(]|\s*=)")
_STRING = re.compile(r'\s*"([^"\\]*)"\s*')
# A plain call has only strings for arguments: odiRef.getObjectName("L", "ORDERS", "D").
_PLAIN_CALL = re.compile(rf"\s*(odiRef|snpRef)\.(\w+)\(({_STRING.pattern}(?:,{_STRING.pattern})*)\)\s*")
# A plain sum joins strings: "<" + "?".
_PLAIN_SUM = re.compile(rf"{_STRING.pattern}(?:\+{_STRING.pattern})*")


class TemplatePiece(NamedTuple):
    text: str
    line: int
    is_tag: bool


class Template(NamedTuple):
    program: list[ast.stmt]
    error: ScriptSyntaxError | None = None
    """Where there is one, the program only prints the text and those printing tags that make sense."""


class NameCall(NamedTuple):
    """A tag such as `<?= odiRef.getObjectName("L", "ORDERS", "D") ?>`, whose arguments are all constants."""

    method: str
    arguments: tuple[str, ...]


@lru_cache(maxsize=2048)
def name_calls(text: str, mark: str) -> list[tuple[str | NameCall, int]] | None:
    """Returns the texts and tags with their lines, or None if a tag does anything but print an object's name."""
    parts: list[tuple[str | NameCall, int]] = []
    for code, line, is_tag in _pieces(text, mark):
        if (part := _name_call(code) if is_tag else code) is None:
            return None
        parts.append((part, line))
    return parts


@lru_cache(maxsize=16_384)
def _name_call(code: str) -> NameCall | None:
    call = _PLAIN_CALL.fullmatch(code, 1) if code.startswith("=") else None
    is_name = call and call[2].startswith(("getObject", "getSchemaName", "getCatalogName"))
    return NameCall(call[2], tuple(_STRING.findall(call[3]))) if call and is_name else None


@lru_cache(maxsize=2048)
def parse_template(text: str, mark: str) -> Template:
    """`mark` is the character that tells this pass's tags from others."""
    pieces = list(_pieces(text, mark))
    try:
        if all(not is_tag or code.startswith("=") for code, _, is_tag in pieces):
            return Template([_emit(piece) for piece in pieces])
        return Template(JavaParser([token for piece in pieces for token in _tokens(piece)]).program())
    except ScriptSyntaxError as error:
        printing = (piece for piece in pieces if not piece.is_tag or piece.text.startswith("="))
        return Template([_emit_or_unknown(piece) for piece in printing], error)


def _pieces(text: str, mark: str) -> Iterator[TemplatePiece]:
    position = searched = 0
    line = 1
    while (start := text.find(f"<{mark}", searched)) >= 0:
        if _NOT_A_TAG.match(text, start):
            searched = start + 2
            continue
        if (end := text.find(f"{mark}>", start + 2)) < 0:
            break
        if start > position:
            yield TemplatePiece(text[position:start], line, is_tag=False)
        line += text.count("\n", position, start)
        yield TemplatePiece(text[start + 2 : end], line, is_tag=True)
        line += text.count("\n", start, end)
        position = searched = end + 2
    if position < len(text):
        yield TemplatePiece(text[position:], line, is_tag=False)


def _tokens(piece: TemplatePiece) -> list[JavaToken]:
    if piece.is_tag and not piece.text.startswith("="):
        return tokenize(piece.text, piece.line)
    return [JavaToken("emit", "", piece.line, emit=_emit(piece))]


def _emit(piece: TemplatePiece) -> Emit:
    try:
        return Emit(_expression(piece.text[1:]) if piece.is_tag else piece.text, piece.line)
    except ScriptSyntaxError as error:
        raise ScriptSyntaxError(str(error), piece.line + error.line - 1) from error


def _emit_or_unknown(piece: TemplatePiece) -> Emit:
    try:
        return _emit(piece)
    except ScriptSyntaxError:
        return Emit(ast.Name("a tag that cannot be read"), piece.line)


@lru_cache(maxsize=16_384)
def _expression(code: str) -> ast.expr:
    """Scenarios hold thousands of tags of two simple forms, which are made without the parser."""
    if call := _PLAIN_CALL.fullmatch(code):
        arguments: list[ast.expr] = [ast.Constant(text) for text in _STRING.findall(call[3])]
        return ast.Call(ast.Attribute(ast.Name(call[1]), call[2]), arguments, [])
    if _PLAIN_SUM.fullmatch(code):
        return ast.Constant("".join(_STRING.findall(code)))
    return JavaParser(tokenize(code)).whole_expression()
