"""Cuts a script into statements. Plain SQL is passed over by one regular expression, and never lexed here."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.sql_spelling import FLAGS, SHORT_COMMENT, spelling
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import DIRECTIVES, Client
from odigraph_loaders.sql.script.grammar.oracle import OracleParser
from odigraph_loaders.sql.script.grammar.postgres import PostgresParser
from odigraph_loaders.sql.script.grammar.reader import MAX_NESTING
from odigraph_loaders.sql.script.grammar.standard import StandardParser
from odigraph_loaders.sql.script.grammar.tsql import TsqlParser
from odigraph_loaders.sql.script.grammar.tsql_extent import is_lone_statement
from odigraph_loaders.sql.script.lexer import SLASH, tokens
from odigraph_loaders.sql.script.strays import RULE, is_title, run_on_end, stray_end, without_prompts

MAX_UNCLOSED_QUOTES = 50
"""After so many, the rest of a script is one gap: each costs a scan to its end."""

_PARSERS: dict[str, type[OracleParser | TsqlParser]] = {
    "oracle": OracleParser,
    "postgres": PostgresParser,
    "tsql": TsqlParser,
}
# JDBC spells a call as {call load_orders(1)} or {? = call count_orders()}.
_ESCAPED_CALL = re.compile(r"\{\s*(?:\?\s*=\s*)?call\b(?P<call>.*?)\}(?=\s*(?:;|\Z)|[ \t]*\n)", FLAGS)
# In WITH FUNCTION f ... SELECT f(a) FROM t, the function's semicolons do not end the statement.
_INLINE_ROUTINE = re.compile(rf"with\s+(?:{SHORT_COMMENT}\s*){{0,3}}(?:function|procedure)\b", FLAGS)
# Source from the data dictionary lacks CREATE. A title such as "Procedure to load the orders" is no such code.
_BARE_UNIT = (
    r"(?:procedure|function|package|trigger|type)\s++(?:body\s++)?+[\w$#\".&]++\s*+(?:[(;]|--|/\*|(?:is|as|return|authid"
    r"|accessible|wrapped|before|after|instead|for|under|force|oid|sharing|default)\b)"
)
# After an unclosed quote, a statement ends at a line that ends in a semicolon or holds only a slash.
_LINE_END = re.compile(r";[ \t]*(?=\n)|\n[ \t]*/[ \t]*(?=\n)|\Z")
# A batch ends at a line that holds only / or GO.
_BATCH_END = re.compile(r"\n[ \t]*(?:/|go)[ \t]*(?=\n|\Z)|\Z", FLAGS)


@cache
def _patterns(dialect: str, delimiter: str) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """Returns what lies between statements, what starts procedural code, and a plain statement."""
    comment, string, quoted, opener = spelling(dialect)
    ending = re.escape(delimiter)
    space = rf"(?:\s++|{comment})++"
    between = re.compile(rf"(?:[\s;\ufeff]++|{comment}|{ending}|/(?=[ \t]*(?:\n|\Z)))*+", FLAGS)
    options = rf"(?:(?:or|replace|(?:non)?editionable|force|secure|constraint|definer\s*=\s*\S+){space})*"
    starts = [
        rf"(?:create|replace){space}{options}(?:procedure|function|package|trigger|type|macro|java|and)\b",
        r"call\b|<<",
        rf"declare\b(?!{space}global\b)" if dialect != "postgres" else r"do\b",
        _BARE_UNIT if dialect == "oracle" else r"set\s+@|prepare\b|execute\b",
    ]
    if dialect != "postgres":
        starts.append(rf"begin\b(?!{space}(?:transaction|work)\b|\s*;)")
    # A letter that may open a string, as in q'[..]', is tried as one only at the start of a word.
    ordinary = rf"[^;'\"`/$#\-\n{ending}]*[^\w;'\"`/$#\-\n{ending}]|\w++(?!')"
    plain = rf"(?:(?!{ending}|{SLASH})(?:{ordinary}|{comment}|{string}|{quoted}|(?!{opener})(?:\w++|[^;'\"])))*+"
    return between, re.compile("|".join(starts), FLAGS), re.compile(plain, FLAGS)


class ScriptPiece(NamedTuple):
    """A statement, a unit of procedural code or a directive, with its text after substitution."""

    body: tree.Body
    text: str
    line: int
    start: int
    end: int


def pieces(text: str, dialect: Dialect, client: Client) -> Iterator[ScriptPiece]:
    """Yields the pieces lazily, so that a directive takes effect for what follows it."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _Splitter(without_prompts(text), dialect, client).pieces(1, substitutes=dialect.name == "oracle")


def split(text: str, dialect: Dialect, client: Client) -> Iterator[tree.Statement]:
    return (statement for piece in pieces(text, dialect, client) for statement in piece.body)


class _Splitter:
    def __init__(self, text: str, dialect: Dialect, client: Client) -> None:
        self._text = text
        self._dialect = dialect
        self._client = client
        self._unclosed_quotes = 0

    def pieces(self, line: int, *, substitutes: bool) -> Iterator[ScriptPiece]:
        text, start, end = self._text, 0, 0
        while True:
            between = _patterns(self._dialect.name, self._client.delimiter)[0].match(text, end)
            following = between.end() if between else end
            if following >= len(text):
                return
            line += text.count("\n", start, following)
            start = following
            body, end = self._next(start, line)
            end = max(end, start + 1)
            written = text[start:end]
            substituted = written
            if substitutes and self._client.prefix in written:
                is_directive = all(isinstance(each, tree.Directive) for each in body)
                substituted = self._client.substitute(written, is_directive=is_directive)
            if substituted == written:
                yield ScriptPiece(body, written, line, start, end)
            else:
                again = _Splitter(substituted, self._dialect, self._client).pieces(line, substitutes=False)
                yield from (piece._replace(start=start, end=end) for piece in again)

    def _next(self, start: int, line: int) -> tuple[tree.Body, int]:
        text, dialect = self._text, self._dialect.name
        if dialect in DIRECTIVES and (directive := DIRECTIVES[dialect].match(text, start)):
            word, rest = directive["word"].upper(), directive["rest"]
            if word not in ("EXEC", "EXECUTE"):
                return self._client.obey(word, rest, line), directive.end()
            return self._executed(directive, line)
        if text[start] == "{" and (escaped := _ESCAPED_CALL.match(text, start)):
            call = StandardParser if dialect != "oracle" else OracleParser
            return call(f"CALL {escaped['call']}", self._dialect, line=line).unit(), escaped.end()
        if rule := RULE.match(text, start):
            return (), rule.end()
        if dialect == "tsql" and is_lone_statement(text, start):
            return (tree.Sql(text[start:], line),), len(text)
        _, procedural, plain = _patterns(dialect, self._client.delimiter)
        if dialect == "tsql" or procedural.match(text, start):
            return self._procedural(start, line)
        if end := stray_end(text, start):
            return () if is_title(text, start, end) else (tree.Sql(text[start:end], line),), end
        statement = plain.match(text, start)
        end = statement.end() if statement else start
        if early := run_on_end(text, start, end, dialect):
            return (tree.Sql(text[start:early], line),), early
        if text[end : end + 1] not in ("", ";", "\n") and not text.startswith(self._client.delimiter, end):
            end = self._end_despite_quote(start)
        elif dialect == "oracle" and _INLINE_ROUTINE.search(text, start, end):
            parser = OracleParser(text, self._dialect, start, line)
            if block := parser.with_inline_routines():
                return (block,), parser.previous.end
        return (tree.Sql(text[start:end], line),), end

    def _executed(self, directive: re.Match[str], line: int) -> tuple[tree.Body, int]:
        """SQL*Plus's EXEC takes one line. Other clients let its parentheses run on."""
        code, end = directive["rest"].replace("-\n", "\n"), directive.end()
        if code.count("(") > code.count(")"):
            end = self._end_despite_quote(end)
            code += self._text[directive.end() : end]
        if code.split()[:1] in (["immediate"], ["IMMEDIATE"]):
            code = f"EXECUTE {code}"
        parser = OracleParser(code, self._dialect, line=line)
        return parser.sequence(parser.statement, ()), end

    def _end_despite_quote(self, start: int) -> int:
        self._unclosed_quotes += 1
        found = _LINE_END.search(self._text, start) if self._unclosed_quotes <= MAX_UNCLOSED_QUOTES else None
        return found.start() if found else len(self._text)

    def _batch_end(self, start: int) -> int:
        found = _BATCH_END.search(self._text, start)
        return found.start() if found else len(self._text)

    def _procedural(self, start: int, line: int) -> tuple[tree.Body, int]:
        text = self._text
        head = [token.key for _, token in zip(range(6), tokens(text, self._dialect.name, start), strict=False)]
        if head[0] == "CREATE" and "JAVA" in head and ("SOURCE" in head or "AND" in head or "CLASS" in head):
            end = self._batch_end(start)
            return (tree.Untraceable(Reason.UNSUPPORTED, "The script creates Java code.", line, text[start:end]),), end
        if self._client.delimiter != ";" and (end := text.find(self._client.delimiter, start)) >= 0:
            return StandardParser(text[start:end], self._dialect, line=line).unit(), end
        parser = _PARSERS.get(self._dialect.name, StandardParser)(text, self._dialect, start, line)
        try:
            body = parser.unit()
        except RecursionError:
            end = self._batch_end(start)
            detail = f"The code is nested more than {MAX_NESTING} levels deep."
            return (tree.Untraceable(Reason.TOO_LARGE, detail, line, text[start:end]),), end
        is_wrapped = bool(body) and isinstance(body[0], tree.Wrapped)
        return body, self._batch_end(start) if is_wrapped else parser.previous.end
