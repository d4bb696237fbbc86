"""The part of PL/SQL that converts. Expressions and SQL stay text, which the tracer's own tree does not keep."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from odigraph_loaders.sql.script.grammar.reader import ParseError, Reader
from odigraph_loaders.sql.script.grammar.statements import SQL_WORDS
from odigraph_loaders.sql.script.lexer import Token
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.syntax import parenthesized, reader_of, rewritten, until

_NEEDLESS = re.compile(r"COMMIT|(?:SYS\.)?(?:DBMS_(?:OUTPUT|STATS|APPLICATION_INFO)\.\w+|DBMS_UTILITY\.ANALYZE_SCHEMA)")
_CLOSERS = ("END", "ELSE", "ELSIF", "EXCEPTION", "WHEN")
_REFUSED = {
    "LOOP": "a loop",
    "WHILE": "a loop",
    "FORALL": "a FORALL",
    "OPEN": "an explicit cursor",
    "FETCH": "an explicit cursor",
    "GOTO": "a GOTO",
    "<<": "a label",
    "EXIT": "an EXIT",
    "CONTINUE": "a CONTINUE",
    "CASE": "a CASE statement",
    "SAVEPOINT": "a SAVEPOINT",
    "TYPE": "a collection or record type",
    "FUNCTION": "a local function",
    "PROCEDURE": "a local procedure",
    "$IF": "conditional compilation",
}


class Declaration(NamedTuple):
    name: str
    type: str
    value: str = ""


class BlockSql(NamedTuple):
    """A SQL statement within a block, with the variables after its INTO."""

    text: str
    into: tuple[str, ...] = ()
    """The variables of a SELECT INTO, whose `text` is without that clause."""


class BlockAssignment(NamedTuple):
    """`v := 1`."""

    variable: str
    value: str


class BlockCall(NamedTuple):
    """A call of a procedure, such as `log_step('A')`."""

    name: tuple[str, ...]
    arguments: tuple[str, ...] = ()


class ExecuteImmediate(NamedTuple):
    """An EXECUTE IMMEDIATE of a text."""

    text: str


class If(NamedTuple):
    arms: tuple[tuple[str, "Body"], ...]
    """The condition of ELSE is empty."""


class ForEachRow(NamedTuple):
    record: str
    query: str
    """A query, or the name of a cursor."""
    body: "Body"


@dataclass(slots=True)
class ParsedBlock:
    """A PL/SQL block, or the body of a routine with its parameters."""

    parameters: list[Declaration] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    cursors: dict[str, str] = field(default_factory=dict)
    body: "Body" = ()
    handlers: dict[str, "Body"] = field(default_factory=dict)


def is_needless(statement: object) -> bool:
    return isinstance(statement, BlockCall) and bool(_NEEDLESS.fullmatch(".".join(statement.name)))


Statement = BlockSql | BlockAssignment | BlockCall | ExecuteImmediate | If | ForEachRow | ParsedBlock
Body = tuple[Statement, ...]
RAISE, COMMIT, ROLLBACK, RETURN = (BlockCall((word,)) for word in ("RAISE", "COMMIT", "ROLLBACK", "RETURN"))
ROW_COUNT = "SQL_ROWCOUNT"
"""The variable that stands for SQL%ROWCOUNT."""


def parse_block(code: str) -> ParsedBlock:
    """An anonymous block, a CALL, or a stored procedure."""

    def row_count(found: list[Token], index: int) -> tuple[int, str] | None:
        return (3, ROW_COUNT) if [token.key for token in found[index : index + 3]] == ["SQL", "%", "ROWCOUNT"] else None

    reader = reader_of(rewritten(code, "oracle", row_count), "oracle")
    try:
        body = (_procedure(reader),) if reader.token.key in ("CREATE", "PROCEDURE", "FUNCTION") else _statement(reader)
        block = body[0] if body and isinstance(body[0], ParsedBlock) else ParsedBlock(body=body)
        block.body = _without_returns(block.body)
        return block
    except (ParseError, RecursionError):
        raise UnconvertibleError(f"Its PL/SQL has syntax that does not convert, on line {reader.token.line}.") from None


def _without_returns(body: Body) -> Body:
    """`IF a THEN RETURN; END IF; b;` becomes `IF a THEN ELSE b; END IF;`."""
    for at, statement in enumerate(body):
        if statement == RETURN:
            return body[:at]
        if isinstance(statement, If) and len(statement.arms) == 1 and RETURN in statement.arms[0][1]:
            condition, arm = statement.arms[0]
            return (*body[:at], If(((condition, _without_returns(arm)), ("", _without_returns(body[at + 1 :])))))
    return body


def _procedure(reader: Reader) -> ParsedBlock:
    reader.skip_to(("PROCEDURE", "FUNCTION"))
    if reader.at("FUNCTION"):
        raise UnconvertibleError("It is a stored function.")
    reader.expect("PROCEDURE")
    reader.path()
    parameters = list(reader.listed(lambda: _declaration(reader))) if reader.accept("(") else []
    reader.skip_to(("IS", "AS"))
    reader.take()
    block = _block(reader)
    block.parameters = parameters
    return block


def _refuse(reader: Reader) -> None:
    if what := _REFUSED.get(reader.token.key):
        raise UnconvertibleError(f"Its PL/SQL has {what}, on line {reader.token.line}.")


def _declaration(reader: Reader) -> Declaration:
    name = reader.identifier().upper()
    reader.accept_any("IN", "CONSTANT")
    if reader.at("OUT"):
        raise UnconvertibleError(f"The parameter {name} is an OUT parameter.")
    type_ = until(reader, ":=", "DEFAULT", "NOT", ",", ")")
    reader.accept("NOT", "NULL")
    return Declaration(name, type_, until(reader, ",", ")") if reader.accept_any(":=", "DEFAULT") else "")


def _block(reader: Reader) -> ParsedBlock:
    block = ParsedBlock()
    while not reader.accept("BEGIN"):
        _refuse(reader)
        if reader.accept("CURSOR"):
            name = reader.identifier().upper()
            reader.expect("IS")
            block.cursors[name] = until(reader)
        elif reader.accept("PRAGMA"):
            until(reader)
        else:
            block.declarations.append(_declaration(reader))
        reader.expect(";")
    block.body = _statements(reader)
    if reader.accept("EXCEPTION"):
        while reader.accept("WHEN"):
            errors = until(reader, "THEN").upper()
            reader.expect("THEN")
            block.handlers[errors] = _statements(reader)
    reader.expect("END")
    until(reader)
    return block


def _statements(reader: Reader) -> Body:
    body: list[Statement] = []
    with reader.nested():
        while reader.token.key not in _CLOSERS:
            body += _statement(reader)
            reader.expect(";")
    return tuple(body)


def _statement(reader: Reader) -> Body:
    _refuse(reader)
    if reader.accept("DECLARE") or reader.at("BEGIN"):
        return (_block(reader),)
    if reader.accept("IF"):
        return (_if(reader),)
    if reader.accept("FOR"):
        return (_loop(reader),)
    if word := reader.accept_any("NULL", "COMMIT"):
        until(reader)
        return (COMMIT,) if word == "COMMIT" else ()
    if reader.accept("EXECUTE", "IMMEDIATE"):
        return (ExecuteImmediate(until(reader, "INTO", "USING", "BULK", "RETURNING")),)
    if reader.token.key in SQL_WORDS:
        text = until(reader, "INTO") if reader.token.key in ("SELECT", "WITH") else until(reader)
        into = reader.listed(lambda: reader.identifier().upper()) if reader.accept("INTO") else ()
        return (BlockSql(f"{text} {until(reader)}".strip(), into),)
    if reader.accept("RAISE"):
        return (BlockCall(RAISE.name, tuple(filter(None, [until(reader)]))),)
    reader.accept("CALL")
    name = tuple(part.upper() for part in reader.path())
    if len(name) == 1 and reader.accept(":="):
        return (BlockAssignment(name[0], until(reader)),)
    return (BlockCall(name, tuple(parenthesized(reader))),)


def _if(reader: Reader) -> If:
    arms: list[tuple[str, Body]] = []
    while not arms or reader.accept("ELSIF"):
        condition = until(reader, "THEN")
        reader.expect("THEN")
        arms.append((condition, _statements(reader)))
    if reader.accept("ELSE"):
        arms.append(("", _statements(reader)))
    reader.expect("END", "IF")
    return If(tuple(arms))


def _loop(reader: Reader) -> ForEachRow:
    record, line = reader.identifier().upper(), reader.token.line
    reader.expect("IN")
    if reader.at("(") and reader.peek().key in ("SELECT", "WITH"):
        reader.take()
        query = until(reader, ")")
        reader.take()
    else:
        query = reader.take().key
    if not reader.accept("LOOP"):
        raise UnconvertibleError(
            f"Its PL/SQL has a loop over numbers or over a cursor with parameters, on line {line}."
        )
    body = _statements(reader)
    reader.expect("END", "LOOP")
    return ForEachRow(record, query, body)
