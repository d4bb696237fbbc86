"""The functions that choose among their arguments, and what each does with NULL."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from odigraph_loaders.sql.databricks.comparisons import comparable
from odigraph_loaders.sql.databricks.conversions import cast, first_kind, sortable, unify
from odigraph_loaders.sql.databricks.types import TEXT, SqlType, TypeKind
from odigraph_loaders.sql.databricks.values import NULL, Precedence, SqlValue, case, condition, listed


def _varying(result: SqlType) -> SqlType:
    """These functions return a VARCHAR2 even for CHARs."""
    return replace(result, width=None)


def _coalesce(first: SqlValue, second: SqlValue, *others: SqlValue) -> SqlValue:
    values, result = unify([first, second, *others])
    return SqlValue(f"COALESCE({listed(values)})", _varying(result), never_null=any(each.never_null for each in values))


def _nvl2(subject: SqlValue, present: SqlValue, absent: SqlValue) -> SqlValue:
    values, result = unify([present, absent])
    return SqlValue(f"NVL2({subject}, {listed(values)})", _varying(result))


def _nullif(value: SqlValue, other: SqlValue) -> SqlValue:
    left, right = comparable([value, other])
    result = unify([value])[1]
    if left == value:
        return SqlValue(f"NULLIF({left}, {right})", result)
    return SqlValue(case([(f"{left.operand} = {right.operand}", NULL)], value), result)


def _decode(subject: SqlValue, first_search: SqlValue, first_result: SqlValue, *others: SqlValue) -> SqlValue:
    """NULL matches NULL. The first search value decides how all compare, and the first result decides the type."""
    searches, results = [first_search, *others[:-1:2]], [first_result, *others[1::2]]
    results += others[-1:] if len(others) % 2 else []
    kind = first_kind([*searches, subject])
    if first_search.kind is TypeKind.NULL and subject.kind is TypeKind.TEXT:
        kind = TypeKind.TEXT
    (subject, *searches), _ = unify([subject, *searches], kind)
    # DECODE counts the blanks of a CHAR, and Spark would pad a literal that it compares with such a column.
    subject = cast(subject, TEXT) if (subject.type.width or 0) > 1 else subject
    # A first result of NULL counts as text.
    is_text = first_result.kind is TypeKind.NULL and any(
        each.kind not in (TypeKind.NULL, TypeKind.NUMBER) for each in results
    )
    results, result = unify(results, TypeKind.TEXT if is_text else None)
    if first_result.kind is TypeKind.NULL and result.kind is TypeKind.NUMBER:
        result = replace(result, textual=True)
    otherwise = results[-1] if len(results) > len(searches) else None
    if all(search.never_null for search in searches):
        return SqlValue(case(zip(searches, results, strict=False), otherwise, subject), _varying(result))
    tests = [
        f"{subject.operand} IS NULL" if search.kind is TypeKind.NULL else f"{subject.operand} <=> {search.operand}"
        for search in searches
    ]
    return SqlValue(case(zip(tests, results, strict=False), otherwise), _varying(result))


def _extreme(name: str, first: SqlValue, *others: SqlValue) -> SqlValue:
    """One NULL makes the result NULL, where Spark skips it."""
    values, result = unify([sortable(first), *others])
    if not others or any(value.kind is TypeKind.NULL for value in values):
        return NULL if others else first
    nulls = " OR ".join(f"{value.operand} IS NULL" for value in values if not value.never_null)
    sql = f"{name}({listed(values)})"
    return SqlValue(case([(nulls, NULL)], sql) if nulls else sql, _varying(result))


RULES: dict[str, Callable[..., SqlValue]] = {
    "COALESCE": _coalesce,
    "DECODE": _decode,
    "GREATEST": partial(_extreme, "GREATEST"),
    "LEAST": partial(_extreme, "LEAST"),
    "LNNVL": lambda test: condition(f"{test.at(Precedence.ATOM)} IS NOT TRUE"),
    "NULLIF": _nullif,
    "NVL": lambda value, otherwise: _coalesce(value, otherwise),
    "NVL2": _nvl2,
}
