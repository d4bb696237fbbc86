"""Masks SQL literals that are secret by the column that they fill, or by the row of a table of settings."""

import re
from functools import partial

from odigraph_loaders.redaction.findings import FoundSecrets
from odigraph_loaders.redaction.values import is_secret_name, mask_literals

_LITERAL = r"'(?:[^']|''){0,400}+'"
_SETTING = r"'(?!pass')(?P<name>[\w.]++)'"
"""PASS alone is the result of a check."""
_INSERT = re.compile(r"\((?P<columns>[^()]{1,8000}+)\)\s*+(?:values\s*+(?=\()|(?P<query>select\b))", re.IGNORECASE)
_TOKEN = re.compile(r"'[^']*+'|[(),]|[^\s(),']++|'")
_END_OF_ITEMS = re.compile(r"\A(?:from|union|\)|[^']*;.*)\Z", re.IGNORECASE)
_LABELLED = (
    re.compile(rf"""(?P<literal>{_LITERAL})\s++(?:as\s++)?"?(?P<name>\w++)"?\s*+(?=,|from\b|\Z)""", re.IGNORECASE),
    re.compile(rf"=\s*+(?P<literal>{_LITERAL})\s++where\s++[\w.]++\s*+=\s*+{_SETTING}", re.IGNORECASE),
    re.compile(rf"{_SETTING}\s++(?:as\s++)?\w++\s*+,\s*+(?P<literal>{_LITERAL})(?=\s++\w)", re.IGNORECASE),
    re.compile(rf"{_SETTING}\s++then\s++(?P<literal>{_LITERAL})", re.IGNORECASE),
    re.compile(
        rf"\b(?:nvl|coalesce|isnull|ifnull)\s*+\(\s*+(?P<name>[\w.]++)\s*+,\s*+(?P<literal>{_LITERAL})", re.IGNORECASE
    ),
    re.compile(rf"\b(?P<name>\w++)\s++(?:not\s++)?in\s*+\((?P<literal>(?:\s*+{_LITERAL}\s*+,?)++)\)", re.IGNORECASE),
)


def mask_column_values(text: str, found: FoundSecrets) -> str:
    for pattern in _LABELLED:
        text = pattern.sub(partial(_masked, found), text)
    pieces, done = [], 0
    for insert in _INSERT.finditer(text):
        secret = [is_secret_name(column) for column in insert["columns"].split(",")]
        if insert.start() >= done and any(secret):
            rows, end = _masked_rows(text, insert.end(), secret, found, is_query=bool(insert["query"]))
            pieces += [text[done : insert.end()], rows]
            done = end
    return "".join([*pieces, text[done:]])


def _masked(found: FoundSecrets, match: re.Match[str]) -> str:
    if not is_secret_name(match["name"]):
        return match[0]
    start, end = match.span("literal")
    masked = mask_literals(match["literal"], found.mask)
    return match.string[match.start() : start] + masked + match.string[end : match.end()]


def _masked_rows(text: str, start: int, secret: list[bool], found: FoundSecrets, *, is_query: bool) -> tuple[str, int]:
    """The rows of a VALUES clause or the items of a query, and where they end."""
    pieces, done, depth, column, before = [], start, int(is_query), 0, ","
    for token in _TOKEN.finditer(text, start):
        word = token[0]
        if not depth and word not in "(,":
            break
        if is_query and depth == 1 and _END_OF_ITEMS.search(word):
            break
        depth += {"(": 1, ")": -1}.get(word, 0)
        if word == "," and depth <= 1:
            column = column + 1 if depth else 0
        # In a query, a string within an expression is more often a format or a key than the password itself.
        is_secret = column < len(secret) and secret[column] and (not is_query or (depth == 1 and before == ","))
        before = word
        pieces += [text[done : token.start()], mask_literals(word, found.mask) if is_secret else word]
        done = token.end()
    return "".join(pieces), done
