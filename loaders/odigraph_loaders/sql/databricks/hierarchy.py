"""CONNECT BY, as a recursive CTE."""

import re
from dataclasses import replace

from sqlglot import exp

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.arithmetic import concatenate
from odigraph_loaders.sql.databricks.conversions import cast, unify
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.joins import is_dual
from odigraph_loaders.sql.databricks.layers import Layer, RowSource, row_limit
from odigraph_loaders.sql.databricks.parsing import call_name
from odigraph_loaders.sql.databricks.scope import (
    BlockScope,
    ScopeColumn,
    SparkQuery,
    conjuncts,
    in_block,
    is_pseudocolumn,
)
from odigraph_loaders.sql.databricks.values import NULL, Precedence, SqlValue, all_of, assume, bracketed, listed

_CARRIED = {"PRIOR": "_prior", "CONNECT_BY_ROOT": "_root", "SYS_CONNECT_BY_PATH": "_path"}


def counter_of(select: exp.Expr) -> str:
    """Returns LEVEL or ROWNUM, if the block is the row generator `FROM dual CONNECT BY LEVEL <= n`."""
    connect, table = select.args["connect"], select.args.get("from_")
    test = connect.args["connect"].unnest()
    if table and is_dual(table.this) and not select.args.get("joins") and not connect.args.get("start"):
        is_bound = isinstance(test, exp.LT | exp.LTE) and is_pseudocolumn(test.this, "LEVEL", "ROWNUM")
        return test.this.name.upper() if is_bound else ""
    return ""


def generated_rows(select: exp.Expr, scope: BlockScope) -> RowSource:
    """The first row is there even if n is 0."""
    count = row_limit(select.args["connect"].args["connect"].unnest(), scope, counter_of(select))
    scope.computed["LEVEL"] = SqlValue("levels.level", types.INT, never_null=True)
    levels = f"(SELECT EXPLODE(SEQUENCE(1, GREATEST({count}, 1))) AS level) AS levels"
    return RowSource(f"(SELECT 'X' AS dummy) AS {scope.relations[0].alias},\n  {levels}", [])


def hierarchy(
    select: exp.Expr, users: list[exp.Expr], rows: RowSource, scope: BlockScope
) -> tuple[RowSource, BlockScope]:
    """`users` are the nodes of the clauses that see the finished tree."""
    assume("A hierarchy is at most 100 levels deep and has at most a million rows. Past that, its statement fails.")
    connect, layer = select.args["connect"], Layer(select, scope)
    root, child, parent, tree = map(layer.seen_as, ("child", "child", "parent", "tree"))
    root.computed["LEVEL"] = SqlValue("1", types.INT)
    parent.computed["LEVEL"] = SqlValue("parent._level", types.INT)
    child.computed["LEVEL"] = SqlValue("parent._level + 1", types.INT, Precedence.SUM)
    tree.computed["LEVEL"] = SqlValue("tree._level", types.INT, never_null=True)
    columns = [each.within("child") for each in layer.fields]
    roots = [*columns, ScopeColumn("", "_level", root.computed["LEVEL"])]
    children = [*columns, ScopeColumn("", "_level", child.computed["LEVEL"])]
    for node in users:
        if call_name(node) in _CARRIED:
            label = f"{_CARRIED[call_name(node)]}_{len(roots) - len(columns)}"
            first, later = _carried(node, SqlValue(f"parent.{label}", types.TEXT), root, child, parent)
            roots.append(ScopeColumn("", label, first))
            children.append(ScopeColumn("", label, later))
            tree.computed[id(node)] = roots[-1].within("tree").value

    tests = [each for each in conjuncts(connect.args["connect"]) if not _only_hides_cycles(each)]
    may_cycle = connect.args.get("nocycle") and len(tests) == len(conjuncts(connect.args["connect"]))
    priors = [node for node in in_block(*tests) if call_name(node) == "PRIOR"]
    child.computed |= {id(node): expression(node.expressions[0], parent) for node in priors}
    links = [expression(each, child) for each in tests]
    if may_cycle and priors:
        # A row is left out if it would have the same children as one of its ancestors.
        key = f"STRUCT({listed(f'{expression(n.expressions[0], root)} AS _{i}' for i, n in enumerate(priors))})"
        roots.append(ScopeColumn("", "_ancestors", SqlValue(f"ARRAY({key})", types.UNKNOWN)))
        children.append(
            ScopeColumn("", "_ancestors", SqlValue(f"CONCAT(parent._ancestors, ARRAY({key}))", types.UNKNOWN))
        )
        links.append(SqlValue(f"NOT ARRAY_CONTAINS(parent._ancestors, {key})", types.BOOLEAN))
    result = "SELECT * FROM tree"
    if any(is_pseudocolumn(node, "CONNECT_BY_ISLEAF") for node in users):
        has_child = f"EXISTS (SELECT 1 FROM nodes AS child WHERE {all_of(links)})"
        result = f"SELECT parent.*, IF({has_child}, 0, 1) AS _is_leaf FROM tree AS parent"
        tree.computed["CONNECT_BY_ISLEAF"] = SqlValue("tree._is_leaf", types.INT)
    start = RowSource("nodes AS child", [expression(each, root) for each in conjuncts(connect.args.get("start"))])
    step = f"FROM tree AS parent\nJOIN nodes AS child\n  ON {all_of(links)}"
    recursion = f"{SparkQuery(roots, start.sql).sql}\nUNION ALL\n{SparkQuery(children, step).sql}"
    nodes = SparkQuery(layer.fields or [ScopeColumn("", "one", SqlValue("1", types.INT))], rows.sql)
    sql = f"WITH RECURSIVE nodes AS {bracketed(nodes.sql)},\ntree AS {bracketed(recursion)}\n{result}"
    for relation in tree.relations:
        relation.order = []
    return RowSource(f"{bracketed(sql)} AS tree", []), tree


def _only_hides_cycles(test: exp.Expr) -> bool:
    """`PRIOR SYS_GUID() IS NOT NULL` always holds. It only keeps Oracle from seeing a cycle."""
    is_test = isinstance(test, exp.Not) and isinstance(test.this, exp.Is) and call_name(test.this.this) == "PRIOR"
    return (
        is_test and re.match(r"SYS_GUID|DBMS_RANDOM", test.this.this.expressions[0].sql().lstrip('"'), re.I) is not None
    )


def _carried(
    node: exp.Expr, so_far: SqlValue, root: BlockScope, child: BlockScope, parent: BlockScope
) -> tuple[SqlValue, SqlValue]:
    """Returns the value in a root, and in a child."""
    name, argument = call_name(node), node.expressions[0]
    own = expression(argument, root)
    if name == "CONNECT_BY_ROOT":
        return replace(own, type=unify([own])[1]), so_far
    if name == "PRIOR":
        return cast(NULL, own.type), cast(expression(argument, parent), own.type)
    separator = expression(node.expressions[1], root)
    first = replace(concatenate([separator, own]), type=types.TEXT)
    return first, concatenate([so_far, separator, expression(argument, child)])
