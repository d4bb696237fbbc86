"""What Oracle works out between WHERE and the select list, and Spark needs a subquery for: ROWNUM and KEEP."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlglot import exp

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.calls import sort_keys
from odigraph_loaders.sql.databricks.conversions import as_number
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.scope import (
    BlockScope,
    ScopeColumn,
    SortKey,
    SparkQuery,
    is_pseudocolumn,
    with_unique_labels,
)
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, all_of, bracketed, listed, quote_name

_MIRRORED: dict[type[exp.Expr], type[exp.Expr]] = {exp.GTE: exp.LTE, exp.GT: exp.LT, exp.EQ: exp.EQ}


@dataclass(slots=True)
class RowSource:
    """A block's FROM and WHERE."""

    tables: str
    filters: list[SqlValue]

    @property
    def sql(self) -> str:
        clauses = (f"FROM {self.tables}" * bool(self.tables), f"WHERE {all_of(self.filters)}" * bool(self.filters))
        return "\n".join(filter(None, clauses))


class Layer:
    """The columns of a block's tables that it needs, as the columns of one subquery."""

    def __init__(self, select: exp.Expr, scope: BlockScope) -> None:
        names = {each.name.upper() for each in select.find_all(exp.Column)}
        has_star = any(each.is_star for each in select.expressions)
        self._scope = scope
        self._kept = [
            (relation, each)
            for relation in scope.relations
            for each in relation.fields
            if has_star or each.name in names or each.label in dict(relation.order)
        ]
        earlier = [ScopeColumn("", f"_value_{place}", value) for place, value in enumerate(scope.computed.values(), 1)]
        self.fields = with_unique_labels([*(each for _, each in self._kept), *earlier])

    def seen_as(self, alias: str) -> BlockScope:
        """Returns the block's scope, with each column read from the subquery of that alias."""
        relations = {relation: replace(relation, fields=[], alias=alias) for relation in self._scope.relations}
        moved = [each.within(alias).value for each in self.fields]
        for (relation, original), value in zip(self._kept, moved, strict=False):
            relations[relation].fields.append(replace(original, value=value))
        computed = dict(zip(self._scope.computed, moved[len(self._kept) :], strict=True))
        return replace(self._scope, relations=list(relations.values()), computed=computed)


def add_layer(
    select: exp.Expr, rows: RowSource, scope: BlockScope, extras: dict[int | str, ScopeColumn], tail: str = ""
) -> tuple[RowSource, BlockScope]:
    layer, alias = Layer(select, scope), scope.free_alias("numbered")
    fields = [*layer.fields, *extras.values()] or [ScopeColumn("", "one", SqlValue("1", types.INT))]
    above = layer.seen_as(alias)
    above.computed |= {key: each.within(alias).value for key, each in extras.items()}
    return RowSource(f"{bracketed(SparkQuery(fields, rows.sql + tail).sql)} AS {alias}", []), above


def inherited_order(scope: BlockScope) -> list[tuple[SqlValue, str]]:
    """Oracle keeps the order of a sorted inline view, and Spark does not, so its keys are carried along."""
    if len(scope.relations) != 1:
        return []
    values = {each.label: each.value for each in scope.relations[0].fields}
    return [(values[label], direction) for label, direction in scope.relations[0].order]


def order_by(keys: Iterable[tuple[SqlValue, str] | SortKey]) -> str:
    return "ORDER BY " + (
        listed(f"{quote_name(key) if isinstance(key, str) else key}{way}" for key, way in keys) or "NULL"
    )


def row_number(scope: BlockScope) -> SqlValue:
    return SqlValue(f"ROW_NUMBER() OVER ({order_by(inherited_order(scope))})", types.INT, never_null=True)


def row_limit(test: exp.Expr, scope: BlockScope, counter: str = "ROWNUM") -> SqlValue:
    """Returns how many rows `ROWNUM <= n` lets through. A row that fails is not counted, so `ROWNUM = 2` lets none."""
    kind, left, right = type(test), test.this, test.args.get("expression")
    if isinstance(test, exp.Between) and expression(test.args["low"], scope).constant in (0, 1):
        kind, right = exp.LTE, test.args["high"]
    elif right and is_pseudocolumn(right, counter) and kind in _MIRRORED:
        kind, left, right = _MIRRORED[kind], right, left
    if right is None or not is_pseudocolumn(left, counter) or kind not in (exp.LTE, exp.LT, exp.EQ):
        raise RefusalError(f"A condition on {counter} is not of the form {counter} <= n.")
    bound = as_number(expression(right, scope))
    if bound.constant is not None and not isinstance(bound.constant, str):
        count = int(bound.constant == 1) if kind is exp.EQ else int(bound.constant)
        count -= kind is exp.LT and count == bound.constant
        return SqlValue(str(max(count, 0)), types.INT)
    if kind is exp.EQ:
        raise RefusalError(f"{counter} must equal something other than a constant.")
    rounded = f"FLOOR({bound})" if kind is exp.LTE else f"CEIL({bound}) - 1"
    return SqlValue(f"CAST(GREATEST({rounded}, 0) AS INT)", types.INT)


def keep_rank(keep: exp.Expr, group: list[exp.Expr], scope: BlockScope, place: int) -> ScopeColumn:
    """`MAX(a) KEEP (DENSE_RANK LAST ORDER BY d)` is the MAX of the rows that rank first by d, backwards."""
    is_analytic = isinstance(keep.parent, exp.Window) and keep.arg_key == "this"
    if is_analytic and group:
        raise RefusalError("An analytic KEEP over grouped rows has no checked translation.")
    partition = keep.parent.args.get("partition_by") or [] if is_analytic and keep.parent else group
    keys = sort_keys(keep.args["order"], scope, expression, backwards=not keep.args.get("first"))
    window = f"PARTITION BY {listed(expression(each, scope) for each in partition)} " * bool(partition)
    return ScopeColumn("", f"_rank_{place}", SqlValue(f"RANK() OVER ({window}{order_by(keys)})", types.INT))
