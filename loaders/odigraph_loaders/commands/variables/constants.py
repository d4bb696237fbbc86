"""Queries whose rows are written out in them, such as `select 'A' from dual union all select 'B' from dual`."""

import re

from odigraph_loaders.commands.variables.syntax import SQL

_LITERAL = r"(?:N?'((?:[^']|'')*+)'|(-?\d+(?:\.\d+)?)\b)"
_ITEM = re.compile(rf"""\s*{_LITERAL}\s*(?:(?:as\s+)?(?!from\b|union\b)(?:"[^"]*"|[\w$#]+))?\s*(,)?""", re.IGNORECASE)
_SELECT = re.compile(r"\s*select\b", re.IGNORECASE)
_END = re.compile(
    r"(?:from\s+(?:(?:sys\.)?dual|sysibm\.sysdummy1)\b)?\s*(?:(?P<more>union(?:\s+all)?\b)|;?\s*\Z)", re.IGNORECASE
)


def constant_rows(query: str) -> list[list[str]]:
    """Empty for any other query."""
    query = SQL.without_comments(query)
    rows: list[list[str]] = []
    position = 0
    while select := _SELECT.match(query, position):
        row, position = [], select.end()
        while item := _ITEM.match(query, position):
            row.append(item[2] or item[1].replace("''", "'"))
            position = item.end()
            if not item[3]:
                break
        end = _END.match(query, position)
        if not (row and end) or (rows and len(row) != len(rows[0])):
            break
        rows.append(row)
        if not end["more"]:
            return rows
        position = end.end()
    return []
