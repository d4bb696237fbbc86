"""Function calls, with their OVER, KEEP and WITHIN GROUP clauses."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from odigraph_loaders.sql.databricks import aggregates
from odigraph_loaders.sql.databricks.aggregates import Modifiers
from odigraph_loaders.sql.databricks.conversions import sortable, whole_number
from odigraph_loaders.sql.databricks.functions import casts, choices, dates, numbers, patterns, portable, strings
from odigraph_loaders.sql.databricks.parsing import call_name, only
from odigraph_loaders.sql.databricks.scope import BlockScope
from odigraph_loaders.sql.databricks.types import UNKNOWN, TypeKind
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, case, listed

Translate = Callable[[exp.Expr, BlockScope], SqlValue]

FUNCTIONS = casts.RULES | choices.RULES | dates.RULES | numbers.RULES | patterns.RULES | strings.RULES
_IGNORING_CASE = ("tsql", "mysql", "teradata")


def call(node: exp.Expr, scope: BlockScope, translate: Translate, only_where: str = "") -> SqlValue:
    """`only_where` is a condition that narrows an aggregate to some of its rows."""
    how = Modifiers()
    while not isinstance(node, exp.Anonymous):
        if is_keep(node):
            if id(node) not in scope.computed:
                raise RefusalError("KEEP is used in a place that has no checked translation.")
            only_where = f"{scope.computed[id(node)]} = 1"
        elif isinstance(node, exp.Window):
            how = replace(how, over=f" OVER ({_window(node, scope, translate)})")
        elif isinstance(node, exp.WithinGroup):
            how = replace(how, within_group=tuple(sort_keys(node.expression, scope, translate)))
        elif isinstance(node, exp.IgnoreNulls | exp.RespectNulls):
            how = replace(how, ignores_nulls=isinstance(node, exp.IgnoreNulls))
        else:
            raise RefusalError(f"{node.key.upper()} has no checked translation.")
        node = node.this
    name, arguments = call_name(node), []
    for argument in node.expressions:
        if isinstance(argument, exp.IgnoreNulls | exp.RespectNulls):
            how, argument = replace(how, ignores_nulls=isinstance(argument, exp.IgnoreNulls)), argument.this
        if isinstance(argument, exp.Distinct):
            how = replace(how, distinct=True)
        arguments += argument.expressions if isinstance(argument, exp.Distinct) else [argument]
    values = [
        SqlValue("*", UNKNOWN) if name == "COUNT" and each.is_star else translate(each, scope) for each in arguments
    ]
    is_oracle = scope.statement.is_oracle
    if name not in aggregates.RULES:
        if how != Modifiers() and name in FUNCTIONS:
            raise RefusalError(f"{name} is no aggregate or analytic function.")
        return _apply(name, FUNCTIONS if is_oracle else portable.RULES, scope, *values)
    if how.distinct or name in ("MIN", "MAX"):
        check_collation(scope, *values)
    if only_where and values:
        kept = case([(only_where, "1" if values[0].sql == "*" else values[0])])
        values[0] = SqlValue(kept, aggregates.plain_type(values[0]))
    return _apply(name, aggregates.RULES if is_oracle else aggregates.PORTABLE, scope, how, *values)


def is_keep(node: exp.Expr) -> bool:
    return isinstance(node, exp.Window) and str(node.args.get("over")).upper() == "KEEP"


def check_collation(scope: BlockScope, *values: SqlValue) -> None:
    if scope.statement.dialect.name in _IGNORING_CASE and values and all(each.kind is TypeKind.TEXT for each in values):
        raise RefusalError("Text is compared, and the source database's collation may ignore case and trailing blanks.")


def direction(node: exp.Expr, scope: BlockScope, *, backwards: bool = False) -> str:
    """Oracle sorts NULL after all values and Spark before them, so the place of NULL is always written."""
    only(node, "this", "desc", "nulls_first")
    if scope.statement.dialect.name in ("generic", "db2") and not isinstance(node.this, exp.Null):
        raise RefusalError("Rows are sorted, and where the source database puts NULL is unknown.")
    descends, nulls_first = bool(node.args.get("desc")) != backwards, bool(node.args.get("nulls_first")) != backwards
    return f"{' DESC' * descends} NULLS {'FIRST' if nulls_first else 'LAST'}"


def sort_keys(
    order: exp.Expr, scope: BlockScope, translate: Translate, *, backwards: bool = False
) -> list[tuple[SqlValue, str]]:
    keys = [(sortable(translate(n.this, scope)), direction(n, scope, backwards=backwards)) for n in order.expressions]
    for key, _ in keys:
        check_collation(scope, key)
    return keys


def _apply(name: str, rules: Mapping[str, Callable[..., SqlValue]], scope: BlockScope, *arguments: object) -> SqlValue:
    if name not in rules:
        where = "" if scope.statement.is_oracle else f" from {scope.statement.dialect.name} SQL"
        raise RefusalError(f"The function {name.lstrip('$')} has no checked translation{where}.")
    try:
        inspect.signature(rules[name]).bind(*arguments)
    except TypeError:
        raise RefusalError(f"The function {name} has no checked translation with that many arguments.") from None
    return rules[name](*arguments)


def _window(node: exp.Window, scope: BlockScope, translate: Translate) -> str:
    only(node, "this", "partition_by", "order", "spec", "over")
    parts, keys = [], []
    if partition := [translate(each, scope) for each in node.args.get("partition_by") or ()]:
        for key in partition:
            check_collation(scope, key)
        parts.append(f"PARTITION BY {listed(partition)}")
    if order := node.args.get("order"):
        keys = sort_keys(order, scope, translate)
        parts.append(f"ORDER BY {listed(f'{key}{way}' for key, way in keys)}")
    if frame := node.args.get("spec"):
        only(frame, "kind", "start", "start_side", "end", "end_side")
        unit = frame.args["kind"].upper()
        if unit not in ("ROWS", "RANGE") or not keys:
            raise RefusalError("A window's frame has no checked translation.")
        ends = []
        for end in ("start", "end"):
            bound = frame.args.get(end) or "CURRENT ROW"
            if isinstance(bound, exp.Expr):
                bound = _distance(translate(bound, scope), keys[0][0] if unit == "RANGE" else None)
            ends.append(f"{bound} {frame.args.get(f'{end}_side') or ''}".strip().upper())
        parts.append(f"{unit} BETWEEN {ends[0]} AND {ends[1]}")
    return " ".join(parts)


def _distance(bound: SqlValue, key: SqlValue | None) -> str:
    """Over a date, `RANGE 7 PRECEDING` counts days."""
    if bound.kind in (TypeKind.DAYS, TypeKind.MONTHS):
        return bound.sql
    if key is None:
        return str(whole_number(bound, "The size of a window"))
    if not isinstance(bound.constant, Decimal) or (not key.type.is_time and bound.type.scale > key.type.scale):
        raise RefusalError("The range of a window is not a constant of its key's type.")
    return f"INTERVAL {round(bound.constant * 86400)} SECONDS" if key.type.is_time else bound.sql
