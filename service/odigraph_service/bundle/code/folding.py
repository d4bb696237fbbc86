"""Rows on their way to a table, such as a file's records or what a KM puts in its C$ table.

Each statement that reads them gets their query as a CTE. Where that would repeat the query or change the result, the
`Plan` asks for a view or a table, and the file is written again.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from textwrap import indent
from typing import TypeVar

from odigraph_loaders.sql.databricks import TranslatedTable

_WITH = re.compile(r"WITH(?: RECURSIVE)?\b")
_SUBQUERY = re.compile(r"(?<!FROM )(?<!JOIN )(?<!AS )(?<!USING )\(\s*(?:SELECT|WITH)\b")
_Result = TypeVar("_Result")


@dataclass(slots=True)
class NamedQuery:
    key: str
    """The name by which the source's SQL reads them."""
    table: TranslatedTable
    query: str | None = None
    """None if they are in a view or table of their own."""
    needs: list["NamedQuery"] = field(default_factory=list)
    reads: set[str] = field(default_factory=set)
    has_parameters: bool = False
    afterwards: list[str] = field(default_factory=list)
    """The statements that advance their sequences."""
    is_stale: bool = False
    """A table that they come from has changed since."""
    uses: int = 0

    def are_named_in(self, statement: str) -> bool:
        return bool(re.search(rf"\b{re.escape(self.table.name)}\b", statement))


@dataclass(slots=True)
class FoldingPlan:
    """The named queries that must become views or tables. All others become CTEs."""

    views: set[str] = field(default_factory=set)
    """The names of the rows that several statements read."""
    tables: set[str] = field(default_factory=set)
    """The keys of the rows that must be stored."""


class ReplanError(Exception):
    """The plan has changed, so the file must be written again."""


def planned(write: Callable[[FoldingPlan], _Result]) -> _Result:
    plan = FoldingPlan()
    while True:
        try:
            return write(plan)
        except ReplanError:
            continue


def in_order(needs: Iterable[NamedQuery]) -> list[NamedQuery]:
    """These and all that they read, each after what it reads."""
    found: dict[str, NamedQuery] = {}

    def add(rows: NamedQuery) -> None:
        if rows.table.name not in found:
            for each in rows.needs:
                add(each)
            found[rows.table.name] = rows

    for rows in needs:
        add(rows)
    return list(found.values())


def needs_views(needs: Iterable[NamedQuery], statement: str) -> bool:
    """Open-source Delta fails on a MERGE that has both a CTE and a subquery within an expression."""
    texts = [statement, *(each.query for each in in_order(needs) if each.query)]
    return statement.startswith("MERGE") and any(map(_SUBQUERY.search, texts))


def with_ctes(needed: Iterable[NamedQuery], statement: str) -> str:
    """`SELECT … FROM a` becomes `WITH a AS (…) SELECT … FROM a`."""
    ctes = ",\n".join(
        f"{each.table.name} AS (\n{indent(each.query, '  ')}\n)" for each in in_order(needed) if each.query
    )
    if ctes and (own := _WITH.match(statement)):
        return f"{own[0]} {ctes},\n{statement[own.end() :].lstrip()}"
    return f"WITH {ctes}\n{statement}" if ctes else statement
