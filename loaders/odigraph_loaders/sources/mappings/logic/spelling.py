"""Writes names as SQL, and replaces the names of attributes in an expression."""

import re
from collections.abc import Callable
from functools import lru_cache

from odigraph_loaders.sql.dialects import DIALECTS
from odigraph_loaders.tracing.variables.syntax import SQL

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_$#]*")
_RESERVED = frozenset(
    """ALL AND ANY AS ASC BETWEEN BY CASE CHECK COLUMN COMMENT CONNECT CREATE CROSS CURRENT DATE DEFAULT DELETE DESC
    DISTINCT DROP ELSE END EXCEPT EXISTS FETCH FILE FILTER FOR FROM FULL GRANT GROUP HAVING IN INDEX INNER INSERT
    INTERSECT INTO IS JOIN LATERAL LEFT LEVEL LIKE LIMIT MINUS MODE NATURAL NOT NULL NUMBER OFFSET ON OPTION OR ORDER
    OUTER PARTITION PIVOT PRIOR RIGHT ROW ROWID ROWNUM ROWS SELECT SESSION SET SIZE SORT START SYSDATE TABLE THEN TO
    UID UNION UNIQUE UNPIVOT UPDATE USER USING VALUES VIEW WHEN WHERE WINDOW WITH""".split()  # noqa: SIM905
)
_QUOTES = {"tsql": "[]", "mysql": "``", "hive": "``", "spark": "``"}
# In SQL.code_only's text, a quoted name is a row of single quotes, as a string is.
_PART = r"(?:[^\W\d][\w$#]*+|'++|\[[^\]]*+\]|`[^`]*+`)"
_DOTTED = re.compile(rf"(?<![\w$#:.@]){_PART}(?:\.{_PART})*+(?!\s*\((?!\s*\+\s*\)))")
_PARTS = re.compile(r'"([^"]*)"|\[([^\]]*)\]|`([^`]*)`|([^.]+)')

Path = tuple[str, ...]
"""A dotted name in upper case."""


@lru_cache(maxsize=16_384)
def spelled(name: str, dialect: str, any_case: bool = False) -> str:
    """Returns the name, in quotes where it needs them: `ORDERS`, but `"Order date"`."""
    rules = DIALECTS[dialect]
    if _PLAIN.fullmatch(name) and (any_case or rules.ignores_case or rules.fold(name) == name):
        if name.upper() not in _RESERVED:
            return name
        name = rules.fold(name)
    quotes = _QUOTES.get(dialect, '""')
    return quotes[0] + name.replace(quotes[1], quotes[1] * 2) + quotes[1]


class UniqueNames:
    """Hands out names that need no quotes and differ from one another in any letter case."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def new(self, wish: str) -> str:
        """A component named JOIN gives `JOIN_`, as in ODI's own SQL, and a second one gives `JOIN__2`."""
        name = stem = _plain(wish)
        number = 1
        while name.upper() in self.taken:
            number += 1
            name = f"{stem}_{number}"
        self.taken.add(name.upper())
        return name


@lru_cache(maxsize=16_384)
def _plain(wish: str) -> str:
    name = re.sub("[^A-Za-z0-9_]+", "_", wish)
    name = name if name[:1].isalpha() else f"C_{name}"
    return f"{name}_" if name.upper() in _RESERVED else name


@lru_cache(maxsize=4096)
def _names_in(text: str) -> tuple[str, list[tuple[int, int, Path]]]:
    text = SQL.without_comments(text).strip()
    found = []
    for match in _DOTTED.finditer(SQL.code_only(text)):
        if text[match.start()] not in "'/<":
            parts = _PARTS.findall(text, *match.span())
            found.append((match.start(), match.end(), tuple("".join(part).upper() for part in parts)))
    return text, found


def with_names_replaced(text: str, replacement: Callable[[Path], str | None]) -> str:
    """Replaces dotted names outside strings, but not those of functions. Comments go, since they could swallow SQL."""
    text, names = _names_in(text)
    pieces, position = list[str](), 0
    for start, end, path in names:
        if (new := replacement(path)) is not None:
            pieces += (text[position:start], new)
            position = end
    return "".join(pieces) + text[position:]
