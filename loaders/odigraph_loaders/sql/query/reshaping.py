"""PIVOT, UNPIVOT and MATCH_RECOGNIZE, which turn one relation into another."""

from collections.abc import Iterable

from sqlglot import exp

from odigraph.model import Subtype
from odigraph_loaders.sql.query.expressions import ExpressionTracer
from odigraph_loaders.sql.query.nodes import QUERIES
from odigraph_loaders.sql.query.relations import Entry, ResultColumn, RowSet, UnknownColumns, carry, lineage_of, merged
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable


def pivot(clause: exp.Expr, member: RangeVariable, outer: QueryScope, expressions: ExpressionTracer) -> RowSet:
    scope = outer.child()
    scope.add(member)
    if clause.args.get("unpivot"):
        return _unpivot(clause, member.relation, scope, expressions)
    key = clause.args["fields"][0]
    chooser = expressions.lineage(key.this, scope, Subtype.CONDITIONAL)
    aggregates = [
        (_alias(node, expressions), expressions.lineage(node, scope) | chooser) for node in clause.expressions
    ]
    used = [column for node in (key.this, *clause.expressions) for column in node.find_all(exp.Column)]
    entries = _others(member.relation, used, expressions)
    for entry in entries:
        carry(lineage_of(entry), Subtype.GROUP_BY, scope.shaping)
    values = [*key.expressions, *filter(None, [key.args.get("query"), key.args.get("field")])]
    if any(isinstance(value, (*QUERIES, exp.PivotAny)) or value.name.upper() == "ANY" for value in values):
        # The data decides the columns. Oracle allows that only as one XML column.
        lineage = merged(lineage for _, lineage in aggregates)
        for value in values:
            if isinstance(value, QUERIES):
                carry(expressions.lineage(value, outer), Subtype.FILTER, scope.shaping)
        name = "_".join(_last_name(column, expressions) for column in _members(key.this))
        entries.append(
            ResultColumn(f"{name}_XML", lineage) if scope.dialect.name == "oracle" else UnknownColumns(None, lineage)
        )
    else:
        for value in values:
            heading = _heading(value, scope, expressions)
            entries += [
                ResultColumn(f"{heading}_{alias}" if alias else heading, lineage) for alias, lineage in aggregates
            ]
    return RowSet(scope.dialect, entries, scope.shaping)


def _heading(value: exp.Expr, scope: QueryScope, expressions: ExpressionTracer) -> str:
    if isinstance(value, exp.Column):
        return _last_name(value, expressions)
    keeps_quotes = scope.dialect.name in ("oracle", "snowflake")
    parts = (f"'{part.name}'" if part.is_string and keeps_quotes else part.name for part in _members(value))
    return _alias(value, expressions) or "_".join(parts)


def _unpivot(clause: exp.Expr, relation: RowSet, scope: QueryScope, expressions: ExpressionTracer) -> RowSet:
    key = clause.args["fields"][0]
    rows = [_members(node.this if isinstance(node, exp.Alias) else node) for node in key.expressions]
    labels = [ResultColumn(_last_name(node, expressions), {}) for node in _members(key.this)]
    values = [
        ResultColumn(_last_name(node, expressions), merged(expressions.lineage(row[index], scope) for row in rows))
        for index, node in enumerate(_members(clause.expressions[0]))
    ]
    entries = _others(relation, (column for row in rows for column in row), expressions)
    entries += [*values, *labels] if clause.args.get("value_columns_first") else [*labels, *values]
    return RowSet(scope.dialect, entries, scope.shaping)


def match_recognize(
    clause: exp.Expr, member: RangeVariable, outer: QueryScope, expressions: ExpressionTracer
) -> RowSet:
    scope = outer.child()
    scope.add(member)
    # A pattern variable is another name for the rows.
    for column in clause.find_all(exp.Column):
        if column.table and (path := expressions.path(column)):
            scope.named.setdefault(scope.dialect.key(path[0]), [member])
    partition = clause.args.get("partition_by") or []
    order = [ordered.this for ordered in clause.args["order"].expressions] if clause.args.get("order") else []
    tests = [definition.this for definition in clause.args.get("define") or ()]
    for nodes, subtype in ((partition, Subtype.GROUP_BY), (order, Subtype.SORT), (tests, Subtype.FILTER)):
        for node in nodes:
            carry(expressions.lineage(node, scope), subtype, scope.shaping)
    all_rows = clause.text("rows").upper().startswith("ALL")
    keys = [*partition, *order] if all_rows else partition
    entries: list[Entry] = [
        ResultColumn(_last_name(node, expressions), expressions.lineage(node, scope)) for node in keys
    ]
    for measure in clause.args.get("measures") or ():
        entries.append(ResultColumn(_alias(measure.this, expressions), expressions.lineage(measure.this, scope)))
    if all_rows:
        entries += _others(member.relation, keys, expressions)
    return RowSet(scope.dialect, entries, scope.shaping)


def _others(relation: RowSet, used: Iterable[exp.Expr], expressions: ExpressionTracer) -> list[Entry]:
    """Returns the columns that the clause does not name."""
    names = {_last_name(node, expressions).upper() for node in used}
    return [e for e in relation.entries() if not (isinstance(e, ResultColumn) and (e.name or "").upper() in names)]


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _last_name(node: exp.Expr, expressions: ExpressionTracer) -> str:
    return (expressions.path(node) or (node.name,))[-1]


def _alias(node: exp.Expr, expressions: ExpressionTracer) -> str | None:
    return _last_name(node.args["alias"], expressions) if isinstance(node, exp.Alias) else None
