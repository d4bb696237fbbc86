"""The everyday ways of writing PL/SQL that have a simpler form on Databricks."""

import re

from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.block_syntax import (
    RAISE,
    ROLLBACK,
    ROW_COUNT,
    BlockSql,
    Body,
    ExecuteImmediate,
    If,
    is_needless,
)
from odigraph_service.bundle.code.syntax import aliased, assignments, head_of, inserted, keys, reader_of, until, words

_ONE_ROW = re.compile(r"SELECT\s+(?:(?:NVL|COALESCE|TO_CHAR|TRUNC|ROUND)\s*\(\s*)*(?:COUNT|SUM|MIN|MAX|AVG)\s*\(", re.I)


def constant(expression: str) -> str:
    """The text of `'truncate table ' || 'T'`."""
    found = words(expression, "oracle")
    if not found or any(each.kind != "string" for each in found[::2]) or any(each.key != "||" for each in found[1::2]):
        raise UnconvertibleError("It builds SQL as it runs.")
    return "".join(token.content for token in found[::2])


def gives_one_row(query: str) -> bool:
    named = keys(query, "oracle")
    is_total = bool(_ONE_ROW.match(query)) and named.isdisjoint({"GROUP", "OVER", "HAVING", "UNION", "MINUS"})
    return is_total or ("DUAL" in named and "WHERE" not in named and query.upper().count("FROM") == 1)


def only_raises(handler: Body) -> bool:
    return RAISE in handler and all(each in (RAISE, ROLLBACK) or is_needless(each) for each in handler)


def only_drops(body: Body) -> bool:
    return all(
        isinstance(each, ExecuteImmediate) and re.match(r"'\s*drop\b", each.text, re.IGNORECASE) for each in body
    )


def ignores_missing(handler: Body) -> bool:
    """The usual guard of a DROP: nothing, or `IF SQLCODE != -942 THEN RAISE`. A converted DROP has IF EXISTS."""
    return all(isinstance(each, If) and "SQLCODE" in each.arms[0][0].upper() for each in handler)


def is_counted(following: Body) -> bool:
    """Whether these statements use SQL%ROWCOUNT before their own SQL changes it."""
    for statement in following:
        if not is_needless(statement) and ROW_COUNT in repr(statement):
            return True
        if isinstance(statement, BlockSql):
            break
    return False


def counting(sql: str) -> str | None:
    """`DELETE FROM t WHERE c` changes `SELECT COUNT(*) FROM t WHERE c` rows."""
    head = head_of(sql, "oracle")
    if head.verb == "INSERT" and head.target:
        query = inserted(head.rest, "oracle")[2]
        return f"SELECT COUNT(*) FROM ({query})" if query else "SELECT 1 FROM DUAL"
    if head.verb not in ("UPDATE", "DELETE") or not head.target:
        return None
    reader = reader_of(head.rest, "oracle")
    alias = aliased(reader, "SET", "WHERE")
    if head.verb == "UPDATE":
        list(assignments(reader))
    return f"SELECT COUNT(*) FROM {head.written} {alias} {until(reader)}"
