"""The FROM clause, and Oracle's outer joins with (+)."""

from dataclasses import dataclass, replace

from sqlglot import exp

from odigraph_loaders.sql.databricks.comparisons import compare
from odigraph_loaders.sql.databricks.conversions import unify
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.parsing import only
from odigraph_loaders.sql.databricks.pivots import pivoted
from odigraph_loaders.sql.databricks.scope import BlockScope, FromItem, ScopeColumn, SparkQuery, conjuncts, in_block
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, all_of, bracketed, listed, text_literal
from odigraph_loaders.sql.syntax.lowering import SUFFIX
from odigraph_loaders.sql.syntax.source import object_name


@dataclass(frozen=True, slots=True)
class Filter:
    condition: SqlValue
    relations: frozenset[FromItem]
    """These are the block's relations whose columns the condition reads."""


def is_dual(node: exp.Expr) -> bool:
    return isinstance(node, exp.Table) and node.name.upper() == "DUAL" and node.db.upper() in ("", "SYS")


def from_clause(select: exp.Expr, where: list[exp.Expr], scope: BlockScope) -> tuple[str, list[Filter]]:
    """Fills the scope. Returns the joined tables, and the conditions of WHERE that have not moved into a join."""
    first, joins = select.args.get("from_"), select.args.get("joins") or []
    if any(each.args.get("join_mark") for each in in_block(*where)):
        if first is None or any(map(_is_explicit, joins)):
            raise RefusalError("(+) is mixed with JOIN.")
        return _outer_joins([source(each.this, scope) for each in (first, *joins)], where, scope)
    sql = _joined(source(first.this, scope), joins, scope, 0) if first else ""
    if _needs_no_qualifiers(select, scope):
        relation = scope.relations[0]
        relation.fields = [
            replace(each, value=replace(each.value, sql=each.value.sql.removeprefix(f"{relation.alias}.")))
            for each in relation.fields
        ]
    return sql, [_filter(each, scope)[0] for each in where]


def _needs_no_qualifiers(select: exp.Expr, scope: BlockScope) -> bool:
    """Only one table is in sight, and no clause could take a column for an alias."""
    clauses = in_block(*select.expressions, *(select.args.get(key) for key in ("where", "group", "order")))
    is_plain = not any(select.args.get(key) for key in ("having", "connect"))
    is_alone = len(scope.relations) == sum(len(each.relations) for each in scope.outwards()) == 1
    return is_plain and is_alone and not any(isinstance(each, exp.Query) for each in clauses)


def source(node: exp.Expr, scope: BlockScope) -> str:
    first = len(scope.relations)
    if pivots := node.args.get("pivots"):
        inner = scope.inner()
        query = pivoted(pivots, _plain_source(node, inner), inner)
        sql = _derived(query, pivots[0].args.get("alias"), scope)
    else:
        sql = _plain_source(node, scope)
    return _joined(sql, node.args.get("joins") or [], scope, first)


def _plain_source(node: exp.Expr, scope: BlockScope) -> str:
    if isinstance(node, exp.Lateral):
        only(node, "this", "alias", "cross_apply")
        query = scope.statement.subquery(node.this.unnest(), scope)
        return "LATERAL " + _derived(query, node.args.get("alias") or node.this.args.get("alias"), scope)
    if isinstance(node, exp.Subquery):
        only(node, "this", "alias", "joins", "pivots")
        if _holds_query(node):
            # An inline view cannot see the tables beside it.
            around = replace(scope, relations=[], computed={})
            return _derived(scope.statement.subquery(node.this, around), node.args.get("alias"), scope)
        if node.alias:
            raise RefusalError("Joined tables share one alias.")
        inner = source(node.this, scope)
        return bracketed(inner) if node.this.args.get("joins") else inner
    if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
        raise RefusalError("A table function, or a table whose name is only known at run time, is read.")
    only(node, "this", "db", "catalog", "alias", "joins", "pivots")
    if node.alias_column_names:
        raise RefusalError("A table has a PARTITION or SAMPLE clause, or an alias that renames its columns.")
    if not node.db and (cte := scope.ctes.get(node.name.upper())):
        relation = scope.add_result(node.alias or node.name, node.alias or cte.alias.strip("`"), cte.fields, cte.order)
        return cte.alias if relation.alias == cte.alias else f"{cte.alias} AS {relation.alias}"
    if is_dual(node):
        relation = scope.add_result(
            node.alias or "DUAL", node.alias or "dual", [ScopeColumn("DUMMY", "dummy", text_literal("X"))]
        )
        return f"(SELECT 'X' AS dummy) AS {relation.alias}"
    fold = scope.statement.dialect.fold
    parts = [(part.name if part.args.get("quoted") else fold(part.name)).partition(SUFFIX) for part in node.parts]
    name = object_name(tuple(part[0] for part in parts), parts[-1][2])
    return scope.add_table(scope.statement.table(name), name, node.alias)[1]


def _holds_query(node: exp.Expr) -> bool:
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return not inner.alias and not inner.args.get("joins") and _holds_query(inner)
    return isinstance(inner, exp.Query)


def _derived(query: SparkQuery, alias: exp.Expr | None, scope: BlockScope) -> str:
    if alias and alias.args.get("columns"):
        query = renamed(query, [each.name for each in alias.args["columns"]])
    name = alias.name if alias else ""
    return f"{bracketed(query.sql)} AS {scope.add_result(name, name or 'inline_view', query.fields, query.order).alias}"


def renamed(query: SparkQuery, names: list[str]) -> SparkQuery:
    def rename(fields: list[ScopeColumn]) -> list[ScopeColumn]:
        return [ScopeColumn(name.upper(), name.lower(), each.value) for name, each in zip(names, fields, strict=True)]

    if query.order:
        raise RefusalError("A sorted query whose rows are counted has a list of column names.")
    return query.rewritten(rename)


def _is_explicit(join: exp.Expr) -> bool:
    return any(join.args.get(key) for key in ("side", "kind", "method", "on", "using"))


def _joined(sql: str, joins: list[exp.Join], scope: BlockScope, first: int) -> str:
    for join in joins:
        only(join, "this", "side", "kind", "method", "on", "using")
        if join.kind not in ("", "INNER", "OUTER", "CROSS") or join.method not in ("", "NATURAL"):
            raise RefusalError(f"A {join.kind or join.method} join has no checked translation.")
        middle = len(scope.relations)
        table = source(join.this, scope)
        applies = join.this.args.get("cross_apply")
        if applies is False:
            sql += f"\nLEFT JOIN {table} ON TRUE"
        elif not _is_explicit(join) or join.kind == "CROSS":
            sql += f"\nCROSS JOIN {table}" if join.kind or applies else f",\n  {table}"
        else:
            tests = [expression(each, scope) for each in conjuncts(join.args.get("on"))]
            tests = tests or _shared_columns(join, scope, first, middle)
            sql += f"\n{f'{join.side} JOIN'.strip()} {table}\n  ON {all_of(tests) or 'TRUE'}"
    return sql


def _shared_columns(join: exp.Join, scope: BlockScope, first: int, middle: int) -> list[SqlValue]:
    """After USING or NATURAL, each shared column exists once, and comes first."""
    sides = scope.relations[first:middle], scope.relations[middle:]
    left, right = ({f.name: f for each in side for f in each.fields if not f.hidden} for side in sides)
    names = [each.name.upper() for each in join.args.get("using") or ()] or [name for name in left if name in right]
    shared = []
    for name in names:
        values, common = unify([left[name].value, right[name].value])
        value = SqlValue(f"COALESCE({listed(values)})", common) if join.side == "FULL" else values[join.side == "RIGHT"]
        shared.append(replace(left[name], value=value))
    for relation in scope.relations[first:]:
        relation.fields = [replace(each, hidden=each.hidden or each.name in names) for each in relation.fields]
    scope.relations.insert(first, FromItem("", "", shared))
    return [compare(left[name].value, "=", right[name].value) for name in names]


def _filter(node: exp.Expr, scope: BlockScope) -> tuple[Filter, set[FromItem]]:
    """Returns the condition with the relations that it marks with (+)."""
    start = len(scope.uses)
    value = expression(node, scope)
    uses = scope.uses[start:]
    return Filter(value, frozenset(use.relation for use in uses)), {use.relation for use in uses if use.outer}


def _outer_joins(tables: list[str], where: list[exp.Expr], scope: BlockScope) -> tuple[str, list[Filter]]:
    """`FROM a, b WHERE a.k = b.k (+) AND b.x (+) = 1` is `FROM a LEFT JOIN b ON a.k = b.k AND b.x = 1`."""
    waiting = dict(zip(scope.relations, tables, strict=True))
    tests: dict[FromItem, list[Filter]] = {relation: [] for relation in waiting}
    filters: list[Filter] = []
    scope.allows_outer_marks = True
    for node in where:
        test, marked = _filter(node, scope)
        if len(marked) > 1:
            raise RefusalError("One condition marks two tables with (+).")
        (tests[marked.pop()] if marked else filters).append(test)
    scope.allows_outer_marks = False
    for relation, own in tests.items():
        # Oracle ignores a mark where no condition joins the table to another.
        if all(test.relations == {relation} for test in own):
            filters += own
            own.clear()
    lines: list[str] = []
    while waiting:
        ready = [r for r in waiting if all(t.relations.isdisjoint(waiting.keys() - {r}) for t in tests[r])]
        if not ready:
            raise RefusalError("Two tables are outer-joined to each other.")
        relation = min(ready, key=lambda each: bool(tests[each]))
        table, on = waiting.pop(relation), all_of(test.condition for test in tests[relation])
        lines.append(f"LEFT JOIN {table}\n  ON {on}" if on else f"CROSS JOIN {table}" if lines else table)
    return "\n".join(lines), filters
