"""One SELECT block."""

from dataclasses import replace

from sqlglot import exp

from odigraph_loaders.sql.databricks import aggregates
from odigraph_loaders.sql.databricks.calls import check_collation, direction, is_keep
from odigraph_loaders.sql.databricks.conversions import sortable, whole_number
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.hierarchy import counter_of, generated_rows, hierarchy
from odigraph_loaders.sql.databricks.joins import from_clause, is_dual
from odigraph_loaders.sql.databricks.layers import (
    RowSource,
    add_layer,
    inherited_order,
    keep_rank,
    order_by,
    row_limit,
    row_number,
)
from odigraph_loaders.sql.databricks.parsing import call_name, only
from odigraph_loaders.sql.databricks.scope import (
    BlockScope,
    ScopeColumn,
    SortKey,
    SparkQuery,
    conjuncts,
    in_block,
    is_pseudocolumn,
    with_unique_labels,
)
from odigraph_loaders.sql.databricks.types import TypeKind
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, all_of, bracketed, condition, listed

_CLAUSES = ("expressions", "from_", "joins", "where", "connect", "group", "having", "order", "limit", "offset")
_CALL_CLAUSES = (exp.Window, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_GROUPINGS: dict[type[exp.Expr], str] = {exp.Rollup: "ROLLUP ", exp.Cube: "CUBE ", exp.GroupingSets: "GROUPING SETS "}


def block(select: exp.Select, scope: BlockScope) -> SparkQuery:
    only(select, *_CLAUSES, "distinct", "hint", "with_", "locks")
    where = conjuncts(select.args.get("where"))
    limits = [each for each in where if any(is_pseudocolumn(node, "ROWNUM") for node in in_block(each))]
    where = [each for each in where if not any(each is limit for limit in limits)]
    users = list(in_block(*select.expressions, *(select.args.get(key) for key in ("group", "having", "order"))))
    counts_rows = any(is_pseudocolumn(node, "ROWNUM") for node in users)
    rows, scope = _rows(select, where, users, scope, counts_rows=counts_rows or bool(limits))

    group, distinct = select.args.get("group"), select.args.get("distinct")
    is_summary = bool(group or distinct) or any(call_name(node) in aggregates.RULES for node in users)
    counts = [row_limit(each, scope) for each in limits]
    limit = str(min(int(each.sql) for each in counts)) if counts and all(n.sql.isdigit() for n in counts) else ""
    if counts and not limit:
        # Spark's LIMIT takes only a constant.
        scope.computed["ROWNUM"] = row_number(scope)
        rows, scope = add_layer(select, rows, scope, {})
        rows.filters = [condition(f"{scope.computed['ROWNUM']} <= {each}") for each in counts]
    if counts_rows:
        scope.computed.setdefault("ROWNUM", row_number(scope))
    is_reordered = is_summary or any(select.args.get(key) for key in ("order", "limit", "offset"))
    if (counts_rows and is_summary) or (limit and (is_reordered or counts_rows)):
        # ROWNUM counts rows before they are grouped or sorted.
        order = inherited_order(scope)
        tail = f"\n{order_by(order)}" * bool(order and limit) + f"\nLIMIT {limit}" * bool(limit)
        (rows, scope), limit = add_layer(select, rows, scope, {}, tail), ""
    if keeps := [node for node in users if is_keep(node)]:
        if group and any(type(each) in _GROUPINGS for each in in_block(group)):
            raise RefusalError("KEEP with ROLLUP, CUBE or GROUPING SETS has no checked translation.")
        keys = [key for each in (group.expressions if group else []) for key in _members(each)]
        ranks: dict[int | str, ScopeColumn] = {
            id(n): keep_rank(n, keys, scope, place) for place, n in enumerate(keeps, 1)
        }
        rows, scope = add_layer(select, rows, scope, ranks)

    clauses = [rows.sql, _group_by(group, scope) if group else ""]
    if having := select.args.get("having"):
        clauses.append(f"HAVING {all_of(expression(each, scope) for each in conjuncts(having.this))}")
    if group and any(
        _is_aggregate(each) for node in users if _is_aggregate(node) for each in in_block(*node.expressions)
    ):
        clauses = [_over_groups(select, "\n".join(clauses), scope)]
    scope.row_number = (
        None if distinct else row_number(scope) if not is_summary else row_number(replace(scope, relations=[]))
    )
    fields = with_unique_labels(
        each for place, n in enumerate(select.expressions, 1) for each in _fields(n, place, scope)
    )
    scope.row_number = None
    if distinct:
        only(distinct)
        for each in fields:
            check_collation(scope, each.value)
    query = SparkQuery(fields, "\n".join(filter(None, clauses)), distinct=bool(distinct))
    return ordered(select, query, scope, [] if is_summary else inherited_order(scope), limit)


def ordered(
    node: exp.Expr, query: SparkQuery, scope: BlockScope, keys: list[tuple[SqlValue, str]], limit: str = ""
) -> SparkQuery:
    """Adds ORDER BY and FETCH. An order is left out where no limit, ROWNUM or reader could depend on it."""
    cut = _fetch(node, scope) or f"LIMIT {limit}" * bool(limit)
    text = scope.statement.text.upper()
    is_counted = "ROWNUM" in text or "NEXTVAL" in text or "FETCH" in text
    order = node.args.get("order")
    is_read = scope.statement.is_query and not node.parent and bool(order and not order.args.get("siblings"))
    if not (cut or is_read or (is_counted and node.parent)):
        return query
    if order:
        only(order, "expressions")
        scope.aliases = {each.name: each.value for each in query.fields}
        keys = [(sortable(_sort_key(each.this, query, scope)), direction(each, scope)) for each in order.expressions]
    for key, way in keys:
        check_collation(scope, key)
        found = next((each for each in query.fields if each.value.sql == key.sql), None)
        if found is None:
            if query.distinct or query.compound:
                raise RefusalError("DISTINCT or a set operation is sorted by something that it does not select.")
            found = ScopeColumn("", f"_order_{len(query.order) + 1}", key, hidden=True)
            query.fields.append(found)
        query.order.append(SortKey(found.label, way))
    if cut or is_read:
        query.clauses = "\n".join(filter(None, (query.clauses, order_by(query.order) * bool(keys), cut)))
        query.is_cut = True
    if not is_counted:
        query.order = []
    return query


def _rows(
    select: exp.Select, where: list[exp.Expr], users: list[exp.Expr], scope: BlockScope, *, counts_rows: bool
) -> tuple[RowSource, BlockScope]:
    if not select.args.get("connect"):
        tables, filters = from_clause(select, where, scope)
        table = select.args.get("from_")
        reads_dummy = any(
            each.is_star or each.name.upper() == "DUMMY" for each in select.find_all(exp.Column, exp.Star)
        )
        is_bare = table and is_dual(table.this) and not select.args.get("joins") and not reads_dummy
        return RowSource("" if is_bare else tables, [each.condition for each in filters]), scope
    # Joins are made before the tree is walked, and other conditions only filter its rows afterwards.
    is_late = [
        any(
            call_name(n) in ("PRIOR", "CONNECT_BY_ROOT") or is_pseudocolumn(n, "LEVEL", "CONNECT_BY_ISLEAF")
            for n in in_block(each)
        )
        for each in where
    ]
    outer_uses = scope.use_count - len(scope.uses)
    early = [each for each, late in zip(where, is_late, strict=True) if not late]
    tables, filters = from_clause(select, early, scope)
    if len(filters) < len(early):
        raise RefusalError("CONNECT BY over tables joined with (+) has no checked translation.")
    joins = {id(node): each.condition for node, each in zip(early, filters, strict=True) if len(each.relations) > 1}
    if counter_of(select) and not (counts_rows and where):
        rows = generated_rows(select, scope)
        scope.computed["ROWNUM"] = scope.computed["LEVEL"]
    elif counts_rows:
        raise RefusalError("ROWNUM over CONNECT BY follows the order of Oracle's walk, which has no translation.")
    else:
        rows, scope = hierarchy(select, [*users, *in_block(*where)], RowSource(tables, list(joins.values())), scope)
        if scope.use_count - len(scope.uses) > outer_uses:
            raise RefusalError("CONNECT BY reads a column of the query around it, which Databricks does not allow.")
    rows.filters = [expression(each, scope) for each in where if id(each) not in joins]
    return rows, scope


def _is_aggregate(node: exp.Expr) -> bool:
    """A call with OVER is analytic, and no aggregate."""
    whole = node
    while isinstance(whole.parent, _CALL_CLAUSES) and whole.arg_key == "this":
        whole = whole.parent
    return call_name(node) in aggregates.RULES and (is_keep(whole) or not isinstance(whole, exp.Window))


def _over_groups(select: exp.Select, grouped: str, scope: BlockScope) -> str:
    """`MAX(COUNT(*)) … GROUP BY k` is `MAX(n) FROM (SELECT COUNT(*) AS n … GROUP BY k)`."""
    nodes = (node for each in select.expressions for node in each.dfs(prune=_is_aggregate))
    fields: list[ScopeColumn] = []
    for call in filter(_is_aggregate, nodes):
        if isinstance(call.parent, exp.Window | exp.WithinGroup):
            raise RefusalError("An aggregate of aggregates has KEEP or WITHIN GROUP.")
        argument = call.expressions[0]
        if not argument.is_star:
            argument = argument.expressions[0] if isinstance(argument, exp.Distinct) else argument
            fields.append(ScopeColumn("", f"value_{len(fields) + 1}", expression(argument, scope)))
            scope.computed[id(argument)] = fields[-1].within("grouped").value
    return f"FROM {bracketed(SparkQuery(fields, grouped).sql)} AS grouped"


def _members(node: exp.Expr) -> list[exp.Expr]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node]


def _group_by(group: exp.Expr, scope: BlockScope) -> str:
    only(group, "expressions")

    def written(node: exp.Expr) -> str:
        if type(node) in _GROUPINGS or isinstance(node, exp.Tuple):
            return f"{_GROUPINGS.get(type(node), '')}({listed(map(written, node.expressions))})"
        key = expression(node, scope)
        check_collation(scope, key)
        scope.group_keys.add(key.sql)
        if key.kind is not TypeKind.NUMBER or key.constant is None:
            return key.sql
        if not scope.statement.is_oracle:
            raise RefusalError("Outside Oracle, GROUP BY with a number depends on the database.")
        # To Oracle, GROUP BY 1 is a constant. To Spark it is the first column.
        return f"'{key.constant}'"

    keys = [key for each in group.expressions for key in _members(each)]
    return f"GROUP BY {listed(map(written, keys))}" if keys else "GROUP BY NULL"


def _fields(node: exp.Expr, place: int, scope: BlockScope) -> list[ScopeColumn]:
    if node.is_star and not isinstance(node, exp.Subquery):
        only(node.this if isinstance(node, exp.Column) else node)
        table = node.table.upper() if isinstance(node, exp.Column) else ""
        found = [each for r in scope.relations if table in ("", r.name) for each in r.fields if not each.hidden]
        if not found:
            raise RefusalError(f"No table of the statement is called {table}.")
        return found
    value = expression(node.unalias(), scope)
    column = node.unnest() if isinstance(node, exp.Paren) else node
    name = node.alias or (column.name if isinstance(column, exp.Column) else "")
    return [ScopeColumn(name.upper(), name.lower() or f"column_{place}", value)]


def _sort_key(node: exp.Expr, query: SparkQuery, scope: BlockScope) -> SqlValue:
    """A position or a name in the select list comes before a column of the tables."""
    if node.is_int:
        return query.visible[int(node.name) - 1].value
    is_name = isinstance(node, exp.Column) and not node.table
    return (is_name and scope.aliases.get(node.name.upper())) or expression(node, scope)


def _fetch(node: exp.Expr, scope: BlockScope) -> str:
    parts = []
    if limit := node.args.get("limit"):
        only(limit, "direction", "count", "limit_options", "expression")
        only(limit.args.get("limit_options") or exp.LimitOptions(), "rows")
        count = limit.args.get("count") or limit.args.get("expression")
        parts.append(f"LIMIT {whole_number(expression(count, scope), 'A number of rows') if count else 1}")
    if offset := node.args.get("offset"):
        parts.append(f"OFFSET {whole_number(expression(offset.expression, scope), 'An offset')}")
    return " ".join(parts)
