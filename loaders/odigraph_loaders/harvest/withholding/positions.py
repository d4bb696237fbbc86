"""Where in SQL a pasted value is only data: compared with a column, or stored in one."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise

from odigraph_loaders.redaction import is_secret_name
from odigraph_loaders.sql.script.lexer import Token, tokens

_TAG = re.compile(r"<[%?].*?[%?]>|<[$@]=.*?[$@]>", re.DOTALL)
_OBJECT_NAME = re.compile(r'<[%?]=\s*\w+\.get(?:Object|Schema|Catalog)\w*\((?:\s*"[^"]*"\s*,?)*+\s*\)\s*[%?]>')
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_CONDITIONS = frozenset({"FROM", "WHERE", "HAVING"})
_HARMLESS_BEFORE_BRACKET = frozenset(
    {"ALL", "AND", "ANY", "AS", "BETWEEN", "BY", "CASE", "DISTINCT", "ELSE", "EXCEPT", "EXISTS", "FROM", "HAVING", "IN"}
    | {"INTERSECT", "JOIN", "LIKE", "MINUS", "NOT", "ON", "OR", "SELECT", "SET", "THEN", "UNION", "USING", "VALUES"}
    | {"WHEN", "WHERE", "ADD_MONTHS", "CAST", "COALESCE", "CONCAT", "CONVERT", "COUNT", "DECODE", "GREATEST", "INITCAP"}
    | {"INSTR", "ISNULL", "LEAST", "LENGTH", "LOWER", "LPAD", "LTRIM", "MAX", "MIN", "NULLIF", "NVL", "NVL2"}
    | {"REGEXP_LIKE", "REPLACE", "ROUND", "RPAD", "RTRIM", "SUBSTR", "SUBSTRING", "SUM", "TO_CHAR", "TO_DATE"}
    | {"TO_NUMBER", "TO_TIMESTAMP", "TRIM", "TRUNC", "UPPER"}
)
"""Keywords, and the functions that do nothing with an argument but compute a value from it."""

Span = tuple[int, int, bool]
"""The start and end of a stretch of text, and whether a value there is only data."""


def harmless_spans(sql: str, dialect: str, is_expressions: bool, vaults: Set[str]) -> list[Span]:
    """They cover all but its comments. With `is_expressions`, the text lists a mapping's expressions.

    `vaults` are the tables with a column such as PASSWORD, which an INSERT can fill without naming it.
    """
    tags = [(*tag.span(), bool(_OBJECT_NAME.fullmatch(tag[0]))) for tag in _TAG.finditer(sql)]
    plain = _TAG.sub(lambda tag: "x" * len(tag[0]), sql)
    spans, statement, end = list(tags), [], 0
    for token in tokens(plain, dialect):
        statement.append(token)
        if token.key == ";" or token.kind == "end":
            written = sql[statement[0].start : token.end]
            is_risky = bool(vaults) and _fills_by_position(statement) and not vaults.isdisjoint(_names_in(written))
            spans += _joined((each, safe and not is_risky) for each, safe in _in_statement(statement, is_expressions))
            statement, end = [], token.end
    return [*spans, (end, len(sql), False)]


def _fills_by_position(statement: Sequence[Token]) -> bool:
    """Some INSERT has no list of columns between it and its rows."""
    keys = [token.key for token in statement if token.key in ("INSERT", "INTO", ")", "VALUES", "SELECT", "WITH")]
    pairs = pairwise(keys)
    return any(one in ("INSERT", "INTO") and other in ("VALUES", "SELECT", "WITH") for one, other in pairs)


def _names_in(sql: str) -> list[str]:
    """Returns all words, also those within tags, as in getObjectName("L", "USERS", "D")."""
    return re.findall(r"[\w$]+", sql.upper())


def _in_statement(statement: Sequence[Token], is_expressions: bool) -> Iterator[tuple[Token, bool]]:
    """What a bare query selects goes on to a variable or another command, so only its conditions are harmless."""
    names_a_secret = any(is_secret_name(token.text.strip("\"'")) for token in statement if token.kind != "symbol")
    is_stored, is_query, in_condition = is_expressions, False, False
    # For each open bracket: whether every call around it is harmless, and whether it opened within a condition.
    brackets: list[tuple[bool, bool]] = []
    before: Sequence[Token] = ()
    for token in statement:
        if token.key == "(":
            is_call = bool(before) and before[-1].kind in ("word", "quoted")
            is_known = is_call and before[-1].key in _HARMLESS_BEFORE_BRACKET and before[0].key != "."
            brackets.append(((is_known or not is_call) and all(safe for safe, _ in brackets[-1:]), in_condition))
        elif token.key == ")" and brackets:
            in_condition = brackets.pop()[1]
        elif token.key == "SELECT":
            is_query, in_condition = True, False
        elif token.key in ("RETURNING", "LOOP"):
            is_stored = is_query = False
        is_stored |= token.key in _WRITES and not is_query and not (before and before[-1].key == ".")
        in_condition |= token.key in _CONDITIONS
        is_data = is_stored or (is_query and in_condition)
        yield token, is_data and not names_a_secret and all(safe for safe, _ in brackets[-1:])
        before = (*before[-1:], token)


def _joined(judged: Iterator[tuple[Token, bool]]) -> list[Span]:
    """#SALES.REGION is three tokens, so those that touch make one span."""
    spans: list[Span] = []
    for token, is_harmless in judged:
        if spans and spans[-1][1] == token.start and spans[-1][2] == is_harmless:
            spans[-1] = spans[-1][0], token.end, is_harmless
        else:
            spans.append((token.start, token.end, is_harmless))
    return spans
