"""Takes a statement apart at its keywords, and leaves each part as it was written."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.dialects import dialect_named
from odigraph_loaders.sql.script.grammar.reader import ParseError, Reader
from odigraph_loaders.sql.script.lexer import Token, tokens

_MODIFIERS = ("OR", "REPLACE", "GLOBAL", "TEMPORARY", "FORCE", "NOFORCE", "EDITIONABLE", "UNIQUE", "BITMAP")
_BEFORE_TARGET = {"INSERT": "INTO", "MERGE": "INTO", "DELETE": "FROM", "TRUNCATE": "TABLE", "UPDATE": ""}


class StatementHead(NamedTuple):
    """How a statement starts. `CREATE TABLE s.t (a DATE)` has the verb `CREATE TABLE` and the rest `(a DATE)`."""

    verb: str
    target: ObjectName | None = None
    written: str = ""
    """The target as the statement spells it."""
    rest: str = ""


def reader_of(sql: str, dialect: str) -> Reader:
    return Reader(sql, dialect_named(dialect))


def words(sql: str, dialect: str) -> list[Token]:
    return [token for token in tokens(sql, dialect) if token.kind != "end"]


def keys(sql: str, dialect: str) -> set[str]:
    """The words and quoted names of the SQL, in upper case."""
    return {token.content.upper() if token.kind == "quoted" else token.key for token in words(sql, dialect)}


def head_of(sql: str, dialect: str) -> StatementHead:
    reader = reader_of(sql, dialect)
    verb = reader.take().key
    if verb in ("CREATE", "DROP", "ALTER"):
        while reader.accept_any(*_MODIFIERS):
            pass
        verb += f" {reader.take().key}"
        if not reader.accept("IF", "EXISTS"):
            reader.accept("IF", "NOT", "EXISTS")
    elif verb not in _BEFORE_TARGET or reader.token.key in ("ALL", "FIRST"):
        return StatementHead(verb)
    elif _BEFORE_TARGET[verb]:
        reader.accept(_BEFORE_TARGET[verb])
    first = reader.token
    try:
        *holders, name = reader.path()
        link = ".".join(reader.path()) if reader.accept("@") else None
    except ParseError:
        return StatementHead(verb)
    target = ObjectName(name, holders[-1] if holders else None, link=link)
    return StatementHead(verb, target, reader.source(first), sql[reader.previous.end :].strip())


def until(reader: Reader, *stops: str) -> str:
    """The text up to one of these words outside parentheses and CASE expressions, or else up to a semicolon."""
    first, cases = reader.token, 0
    while True:
        reader.skip_to((*stops, "CASE", "END"))
        key = reader.token.key
        if reader.done or key == ";" or (key != "CASE" and not cases):
            return "" if reader.token is first else reader.source(first)
        cases += (key == "CASE") - (key == "END")
        reader.take()


def parenthesized(reader: Reader) -> list[str]:
    """The items of `(a, f(b, c))`, or none if no parenthesis comes next."""
    if not reader.accept("(") or reader.accept(")"):
        return []
    items = reader.listed(lambda: until(reader, ",", ")"))
    reader.expect(")")
    return list(items)


def inserted(rest: str, dialect: str) -> tuple[list[str], list[str], str]:
    """The columns, and the VALUES or else the query, from what follows the target of an INSERT."""
    reader = reader_of(rest, dialect)
    if reader.token.kind == "word" and reader.token.key not in ("SELECT", "WITH", "VALUES"):
        reader.take()
    columns = [] if reader.peek().key in ("SELECT", "WITH", "(") else parenthesized(reader)
    names = [reader_of(column, dialect).path()[-1] for column in columns]
    if reader.accept("VALUES"):
        values = parenthesized(reader)
        if not reader.done:
            raise ParseError("the end of the statement")
        return names, values, ""
    return names, [], until(reader)


def aliased(reader: Reader, *following: str) -> str:
    """The alias, if one comes before these keywords."""
    reader.accept("AS")
    return reader.take().text if not reader.done and reader.token.key not in following else ""


def assignments(reader: Reader) -> Iterator[tuple[str, str]]:
    """Each target and value of `SET a = 1, t.b = 2`. The target of `(a, b) = (SELECT …)` keeps its parentheses."""
    reader.expect("SET")
    while True:
        target = until(reader, "=")
        reader.expect("=")
        yield target, until(reader, ",", "WHERE")
        if not reader.accept(","):
            return


def rewritten(sql: str, dialect: str, edit: Callable[[list[Token], int], tuple[int, str] | None]) -> str:
    """`edit` is shown each position, and may answer with a number of tokens and the text that replaces them."""
    found, pieces, copied, index = words(sql, dialect), [], 0, 0
    while index < len(found):
        if change := edit(found, index):
            pieces += [sql[copied : found[index].start], change[1]]
            index += change[0] - 1
            copied = found[index].end
        index += 1
    return "".join(pieces) + sql[copied:]


def key_at(found: list[Token], index: int) -> str:
    return found[index].key if 0 <= index < len(found) else ""


def quoted(name: str) -> str:
    """A name for Oracle's SQL."""
    return '"{}"'.format(name.replace('"', '""'))
