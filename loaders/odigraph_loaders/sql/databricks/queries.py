"""Whole queries: WITH, and set operations."""

from dataclasses import replace

from sqlglot import exp

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.blocks import block, ordered
from odigraph_loaders.sql.databricks.calls import check_collation
from odigraph_loaders.sql.databricks.conversions import cast, unify
from odigraph_loaders.sql.databricks.joins import renamed
from odigraph_loaders.sql.databricks.parsing import only
from odigraph_loaders.sql.databricks.scope import BlockScope, FromItem, ScopeColumn, SparkQuery
from odigraph_loaders.sql.databricks.types import SqlType, TypeKind
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, bracketed, quote_name

_MODIFIERS = ("with_", "order", "limit", "offset")
_OPERATORS: dict[type[exp.Expr], str] = {exp.Union: "UNION", exp.Except: "EXCEPT", exp.Intersect: "INTERSECT"}


def query(node: exp.Expr, outer: BlockScope) -> SparkQuery:
    scope = outer.inner()
    ctes = _with(node.args["with_"], scope) if node.args.get("with_") else ""
    if isinstance(node, exp.Select):
        result = block(node, scope)
    elif isinstance(node, exp.Subquery):
        only(node, "this", "with_", "order")
        result = query(node.this, scope)
        if node.args.get("order"):
            result.order = []
    elif type(node) in _OPERATORS:
        result = ordered(node, _compound(node, scope), scope, [])
    else:
        raise RefusalError(f"{node.key.upper()} is not a query that has a checked translation.")
    if ctes and result.ctes:
        result = SparkQuery(
            [each.within("result") for each in result.fields], f"FROM {bracketed(result.sql)} AS result"
        )
    return replace(result, ctes=ctes or result.ctes)


def _with(clause: exp.Expr, scope: BlockScope) -> str:
    only(clause, "expressions", "recursive")
    written, is_recursive = [], False
    for cte in clause.expressions:
        only(cte, "this", "alias")
        name, names = cte.alias.upper(), cte.alias_column_names
        if names and any(not each.db and each.name.upper() == name for each in cte.this.find_all(exp.Table)):
            result, is_recursive = _recursive(cte, scope), True
        else:
            result = renamed(query(cte.this, scope), names) if names else query(cte.this, scope)
        scope.ctes[name] = FromItem(name, quote_name(cte.alias), result.fields, result.order)
        written.append(f"{quote_name(cte.alias)} AS {bracketed(result.sql)}")
    return f"WITH {'RECURSIVE ' * is_recursive}" + ",\n".join(written)


def _recursive(cte: exp.CTE, scope: BlockScope) -> SparkQuery:
    """Spark wants both branches to have the same types, so numbers become NUMBERs."""
    union = cte.this
    if not isinstance(union, exp.Union) or union.args.get("distinct"):
        raise RefusalError("A recursive WITH is not a UNION ALL.")
    first = renamed(query(union.this, scope), cte.alias_column_names)
    widened = [
        types.NUMBER if each.value.kind is TypeKind.NUMBER else SqlType(each.value.kind) for each in first.fields
    ]
    if SqlType(TypeKind.NULL) in widened:
        raise RefusalError("A column of a recursive WITH starts as a NULL without a type.")

    def typed(fields: list[ScopeColumn]) -> list[ScopeColumn]:
        return [replace(each, value=cast(each.value, to)) for each, to in zip(fields, widened, strict=True)]

    first = first.rewritten(typed)
    scope.ctes[cte.alias.upper()] = FromItem(cte.alias.upper(), quote_name(cte.alias), first.fields)
    later = query(union.expression, scope).rewritten(typed)
    return SparkQuery(first.fields, compound=f"{first.sql}\nUNION ALL\n{later.sql}")


def _compound(node: exp.Expr, scope: BlockScope) -> SparkQuery:
    """Oracle applies set operators from left to right, and Spark applies INTERSECT first."""
    nodes, operators = [], []
    top = node
    while type(node) in _OPERATORS:
        only(node, "this", "expression", "distinct", *(_MODIFIERS if node is top else ()))
        nodes.append(node.expression)
        operators.append(_OPERATORS[type(node)] + " ALL" * (not node.args.get("distinct")))
        node = node.this
    branches = [query(each, scope) for each in (node, *reversed(nodes))]
    columns = [[each.value for each in column] for column in zip(*(each.visible for each in branches), strict=True)]
    common = [unify(column)[1] for column in columns]
    if set(operators) != {"UNION ALL"}:
        for column in columns:
            check_collation(scope, *column)

    def converted(fields: list[ScopeColumn]) -> list[ScopeColumn]:
        return [
            replace(each, value=unify([*others, each.value])[0][-1])
            for each, others in zip(fields, columns, strict=True)
        ]

    texts = []
    for branch in branches:
        branch = branch.rewritten(converted)
        texts.append(bracketed(branch.sql) if branch.ctes or branch.compound or branch.is_cut else branch.sql)
    sql, previous = texts[0], "INTERSECT"
    for operator, text in zip(reversed(operators), texts[1:], strict=True):
        if operator.startswith("INTERSECT") and not previous.startswith("INTERSECT"):
            if not scope.statement.is_oracle:
                raise RefusalError("Outside Oracle, INTERSECT beside another set operator depends on the database.")
            sql = bracketed(sql)
        sql, previous = f"{sql}\n{operator}\n{text}", operator
    fields = [
        replace(each, value=SqlValue(quote_name(each.label), to))
        for each, to in zip(branches[0].visible, common, strict=True)
    ]
    return SparkQuery(fields, compound=sql)
