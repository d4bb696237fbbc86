"""Reads a control file of SQL*Loader."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from odigraph_loaders.tracing.variables.syntax import SQL

_PATH = r"""(?:'([^']*)'|"([^"]*)"|(\S+))"""
_INFILE = re.compile(rf"\b(?:infile|inddn)\s+{_PATH}", re.IGNORECASE)
_INTO = re.compile(r'\binto\s+table\s+((?:"[^"]*"|[\w$#.@])+)', re.IGNORECASE)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*'|[\w$#]+|\S""", re.DOTALL)
_CLEARS = re.compile(r"\b(?:truncate|replace)\b", re.IGNORECASE)
_NOT_IN_FILE = frozenset({"CONSTANT", "SYSDATE", "SEQUENCE", "RECNUM", "EXPRESSION"})
_BEFORE_OTHER_STRINGS = frozenset({"BY", "AND", "DATE", "TIMESTAMP", "ZONE", "CONSTANT", "=", "TERMINATED", "ENCLOSED"})


class LoaderField(NamedTuple):
    name: str
    in_file: bool
    loaded: bool
    expression: str | None
    """SQL that names fields as `:NAME`."""


class LoaderTable(NamedTuple):
    table: str
    clears: bool
    fields: tuple[LoaderField, ...]
    filters: tuple[str, ...]
    """The words of its WHEN clause, in upper case."""


class ControlFile(NamedTuple):
    paths: tuple[str, ...]
    """`*` is for data inside the control file."""
    loads: tuple[LoaderTable, ...]


def read_control_file(text: str) -> ControlFile:
    text = SQL.without_comments(re.split(r"(?im)^\s*begindata\b", text)[0])
    heading, *rest = _INTO.split(text)
    paths = tuple("".join(spellings) for spellings in _INFILE.findall(heading))
    clears = bool(_CLEARS.search(_INFILE.sub("", heading)))
    return ControlFile(
        paths, tuple(_load(table, body, clears) for table, body in zip(rest[::2], rest[1::2], strict=True))
    )


def _load(table: str, body: str, clears: bool) -> LoaderTable:
    """The list of fields is the last parenthesis. Others belong to WHEN or PARTITION."""
    tokens: list[str] = _TOKEN.findall(body)
    depth, start, end = 0, 0, 0
    for position, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if token == "(" and depth == 1:
            start = position
        elif token == ")" and depth == 0:
            end = position
    options = [token.upper() for token in tokens[:start]]
    filters = tuple(options[options.index("WHEN") :]) if "WHEN" in options else ()
    clears = "TRUNCATE" in options or "REPLACE" in options or (clears and "APPEND" not in options)
    return LoaderTable(table, clears, tuple(map(_field, _split(tokens[start + 1 : end]))), filters)


def _split(tokens: list[str]) -> Iterator[list[str]]:
    """What is in parentheses is left out."""
    field: list[str] = []
    depth = 0
    for token in [*tokens, ","]:
        depth += (token == "(") - (token == ")")
        if depth == 0 and token == "," and field:
            yield field
            field = []
        elif depth == 0 and token not in ",)":
            field.append(token)


def _field(tokens: list[str]) -> LoaderField:
    words = [token.upper() for token in tokens[1:]]
    expression = None
    # A last string is SQL, unless it is a delimiter or a date's mask and names no field.
    if words and words[-1].startswith('"'):
        is_other = len(words) > 1 and words[-2] in _BEFORE_OTHER_STRINGS and not re.search(r"(?<!\w):\w", words[-1])
        expression = None if is_other else tokens[-1][1:-1].replace('\\"', '"')
    loaded = not {"FILLER", "BOUNDFILLER"} & set(words)
    return LoaderField(tokens[0], not _NOT_IN_FILE & set(words), loaded, expression)
