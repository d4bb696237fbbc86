"""PIVOT as conditional aggregates, and UNPIVOT as an array of rows."""

from sqlglot import exp

from odigraph_loaders.sql.databricks.calls import call
from odigraph_loaders.sql.databricks.comparisons import comparable
from odigraph_loaders.sql.databricks.conversions import unify
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.scope import BlockScope, ScopeColumn, SparkQuery, with_unique_labels
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, listed, quote_name, text_literal


def pivoted(pivots: list[exp.Pivot], table: str, scope: BlockScope) -> SparkQuery:
    pivot = pivots[0]
    if len(pivots) > 1 or len(pivot.fields) != 1 or not pivot.fields[0].expressions:
        raise RefusalError("A PIVOT or UNPIVOT of this form has no checked translation.")
    return (_unpivot if pivot.unpivot else _pivot)(pivot, table, scope)


def _members(node: exp.Expr) -> list[exp.Expr]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]


def _unused(scope: BlockScope) -> list[ScopeColumn]:
    used = {use.field.name for use in scope.uses}
    return [each for each in scope.relations[0].fields if not each.hidden and each.name not in used]


def _pivot(pivot: exp.Pivot, table: str, scope: BlockScope) -> SparkQuery:
    """`SUM(a) FOR k IN (1 AS one)` is `SUM(CASE WHEN k <=> 1 THEN a END) AS one`, grouped by all other columns."""
    keys, columns = [expression(each, scope) for each in _members(pivot.fields[0].this)], []
    for choice in pivot.fields[0].expressions:
        literals = _members(choice.unalias())
        pairs = [comparable([key, expression(each, scope)]) for key, each in zip(keys, literals, strict=True)]
        test = " AND ".join(f"{key.operand} <=> {value.operand}" for key, value in pairs)
        for aggregate in pivot.expressions:
            name = "_".join(filter(None, (choice.alias or "_".join(each.sql() for each in literals), aggregate.alias)))
            value = call(aggregate.unalias(), scope, expression, only_where=test)
            columns.append(ScopeColumn(name.upper(), name.lower().replace("'", ""), value))
    others = _unused(scope)
    grouping = f"\nGROUP BY {listed(each.value for each in others)}" if others else ""
    return SparkQuery(with_unique_labels([*others, *columns]), f"FROM {table}{grouping}")


def _unpivot(pivot: exp.Pivot, table: str, scope: BlockScope) -> SparkQuery:
    names = [each.name for each in (*_members(pivot.fields[0].this), *_members(pivot.expressions[0]))]
    key_count, rows = len(_members(pivot.fields[0].this)), []
    for choice in pivot.fields[0].expressions:
        nodes, alias = _members(choice.unalias()), choice.args.get("alias")
        default = [text_literal("_".join(each.name.upper() for each in nodes))]
        keys = [expression(each, scope) for each in _members(alias)] if alias else default
        rows.append([*keys, *(expression(each, scope) for each in nodes)])
    unified = [unify(column) for column in zip(*rows, strict=True)]
    fields = [
        ScopeColumn(name.upper(), name.lower(), SqlValue("", common)).within("unpivoted")
        for name, (_, common) in zip(names, unified, strict=True)
    ]
    structs = listed(
        f"STRUCT({listed(f'{value} AS _{place}' for place, value in enumerate(row))})"
        for row in zip(*(values for values, _ in unified), strict=True)
    )
    labels = listed(quote_name(each.label) for each in fields)
    clauses = f"FROM {table}\nLATERAL VIEW INLINE(ARRAY({structs})) unpivoted AS {labels}"
    if not pivot.args.get("include_nulls"):
        clauses += "\nWHERE " + " OR ".join(f"{each.value} IS NOT NULL" for each in fields[key_count:])
    return SparkQuery([*_unused(scope), *fields], clauses)
