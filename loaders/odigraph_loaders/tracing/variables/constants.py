"""Queries whose rows are written out in them, such as `select 'A' from dual union all select 'B' from dual`."""

import re

from odigraph.sql_spelling import FLAGS, spelling, unquoted
from odigraph_loaders.tracing.variables.syntax import SQL

_ORACLE = spelling("oracle")
_LITERAL = rf"(?:(?P<string>{_ORACLE.string})|(?P<number>-?\d+(?:\.\d+)?)\b)"
_ALIAS = rf"(?:as\s+)?(?!from\b|union\b)(?:{_ORACLE.quoted}|[\w$#]+)"
# An item is a literal, perhaps with an alias: 'A' AS code.
_ITEM = re.compile(rf"\s*{_LITERAL}\s*(?:{_ALIAS})?\s*(?P<comma>,)?", FLAGS)
_SELECT = re.compile(r"\s*select\b", re.IGNORECASE)
# A row ends in FROM DUAL or in nothing, and UNION ALL may lead on to another.
_END = re.compile(
    r"(?:from\s+(?:(?:sys\.)?dual|sysibm\.sysdummy1)\b)?\s*(?:(?P<more>union(?:\s+all)?\b)|;?\s*\Z)", re.IGNORECASE
)


def constant_rows(query: str) -> list[list[str]]:
    """Returns the rows that the query spells out, and none for any other query."""
    query = SQL.without_comments(query)
    rows: list[list[str]] = []
    position = 0
    while select := _SELECT.match(query, position):
        row, position = [], select.end()
        while item := _ITEM.match(query, position):
            row.append(item["number"] or unquoted(item["string"]))
            position = item.end()
            if not item["comma"]:
                break
        end = _END.match(query, position)
        if not (row and end) or (rows and len(row) != len(rows[0])):
            break
        rows.append(row)
        if not end["more"]:
            return rows
        position = end.end()
    return []
