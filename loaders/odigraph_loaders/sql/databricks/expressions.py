"""Expressions and conditions."""

import re
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from odigraph_loaders.sql.databricks import aggregates, arithmetic, parameters, types
from odigraph_loaders.sql.databricks.calls import call, check_collation, is_keep
from odigraph_loaders.sql.databricks.comparisons import comparable, compare
from odigraph_loaders.sql.databricks.conversions import as_text, constant_text, unify
from odigraph_loaders.sql.databricks.functions.portable import text_only
from odigraph_loaders.sql.databricks.parsing import VARIABLE, call_name, only
from odigraph_loaders.sql.databricks.scope import BlockScope, ScopeColumn, SparkQuery
from odigraph_loaders.sql.databricks.types import TypeKind
from odigraph_loaders.sql.databricks.values import (
    NULL,
    Precedence,
    RefusalError,
    SqlValue,
    bracketed,
    case,
    condition,
    listed,
    number_literal,
    quote_text,
)

_COMPARISONS: dict[type[exp.Expr], str] = {exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">="}
_COMPARISONS |= {exp.LT: "<", exp.LTE: "<="}
_SUMS: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.DPipe: "||"}


def expression(node: exp.Expr, scope: BlockScope) -> SqlValue:
    if id(node) in scope.computed and not is_keep(node):
        return scope.computed[id(node)]
    match node:
        case exp.Paren():
            return expression(node.this, scope)
        case exp.Column():
            return _column(node, scope)
        case exp.Null():
            return NULL
        case exp.Literal() if not node.is_string:
            return number_literal(Decimal(node.name))
        case exp.Literal() | exp.National() | exp.RawString():
            return parameters.quoted(node.name, scope)
        case exp.Boolean():
            return condition(str(node.this).upper(), Precedence.ATOM)
        case exp.Neg():
            return arithmetic.negate(expression(node.this, scope))
        case exp.Add() | exp.Sub() | exp.DPipe():
            return _sum(node, scope)
        case exp.Mul() | exp.Div():
            return _product(node, scope)
        case exp.Case():
            return _case(node, scope)
        case exp.Subquery() | exp.Select():
            return _scalar_subquery(node, scope)
        case exp.Anonymous() if call_name(node) == VARIABLE:
            return parameters.reference(node.expressions[0].name, scope)
        case exp.Anonymous() | exp.Window() | exp.WithinGroup() | exp.IgnoreNulls() | exp.RespectNulls():
            return call(node, scope, expression)
        case exp.Dot():
            name = ".".join(each.name.strip("\0") for each in node.flatten())
            raise RefusalError(f"The function {name.upper()} has no checked translation.")
    return _condition(node, scope)


def subquery(node: exp.Expr, scope: BlockScope) -> SparkQuery:
    scope.statement.subqueries += 1
    return scope.statement.subquery(node, replace(scope.inner(), starts_subquery=True))


def scalar(query: SparkQuery, position: int | None = None) -> SqlValue:
    if position is None and len(query.visible) != 1:
        raise RefusalError("A subquery that stands for one value has several columns.")
    chosen = query.rewritten(lambda fields: [fields[position or 0]])
    return SqlValue(bracketed(chosen.sql), unify([chosen.fields[0].value])[1])


def _scalar_subquery(node: exp.Expr, scope: BlockScope) -> SqlValue:
    """In a grouped block Spark wants a correlated subquery inside an aggregate. All rows of a group give the same."""
    before = scope.use_count
    value = scalar(subquery(node, scope))
    if scope.use_count == before:
        return value
    around = node.parent
    while around and not isinstance(around, exp.Query):
        if call_name(around) in aggregates.RULES and not isinstance(around.parent, exp.Window):
            return value
        if isinstance(around, exp.Join):
            raise RefusalError("A join's condition has a correlated subquery, which Databricks does not allow.")
        around = around.parent
    if not scope.group_keys:
        return value
    if around and around.args["group"].find(exp.Rollup, exp.Cube, exp.GroupingSets):
        raise RefusalError("A correlated subquery stands beside ROLLUP, CUBE or GROUPING SETS.")
    return SqlValue(f"FIRST({value})", value.type)


def _column(node: exp.Column, scope: BlockScope) -> SqlValue:
    name, table, outer = node.name.upper(), node.table.upper(), bool(node.args.get("join_mark"))
    if outer and not scope.allows_outer_marks:
        raise RefusalError("(+) stands outside a WHERE clause.")
    if not table and name in scope.computed:
        return scope.computed[name]
    if found := scope.find(name, table, node.db.upper(), outer=outer) or (not table and scope.aliases.get(name)):
        return found
    owner = ".".join(part.name.upper() for part in node.parts[:-1])
    if name == "NEXTVAL" or (
        name == "CURRVAL" and re.search(f"{re.escape(table)}[._]NEXTVAL", scope.statement.text, re.I)
    ):
        return parameters.next_value(owner, scope)
    spelled = f"{owner}.{name}" if owner else name
    if variable := scope.statement.environment.variable(spelled):
        return parameters.bound(variable)
    if name in ("ROWNUM", "LEVEL", "ROWID", "USER", "UID", "ORA_ROWSCN", "CURRVAL", "CONNECT_BY_ISCYCLE"):
        raise RefusalError(f"{name} has no checked translation in this place.")
    raise RefusalError(f"No table of the statement has the column {spelled}.")


def _sum(node: exp.Expr, scope: BlockScope) -> SqlValue:
    """Oracle reads + - and || from left to right, so 'a' || 1 + 2 adds 2 to 'a1'. sqlglot adds first."""
    terms: list[tuple[str, exp.Expr]] = []
    pending = [("", node)]
    while pending:
        sign, each = pending.pop()
        if type(each) in _SUMS:
            pending += (_SUMS[type(each)], each.expression), (sign, each.this)
        else:
            terms.append((sign, each))
    if not scope.statement.is_oracle:
        return _portable_sum([(sign, expression(each, scope)) for sign, each in terms])
    parts = [expression(terms[0][1], scope)]
    for sign, each in terms[1:]:
        value = expression(each, scope)
        if sign != "||":
            parts = [arithmetic.add(_joined(parts), sign, value)]
        else:
            # Spark must find an expression that the block groups by as a whole.
            is_key = scope.group_keys and _joined(parts).sql in scope.group_keys
            parts = [_joined(parts), value] if is_key else [*parts, value]
    return _joined(parts)


def _joined(parts: list[SqlValue]) -> SqlValue:
    return parts[0] if len(parts) == 1 else arithmetic.concatenate(parts)


def _portable_sum(terms: list[tuple[str, SqlValue]]) -> SqlValue:
    """Outside Oracle, text joined with NULL is NULL."""
    total = terms[0][1]
    if all(sign in ("", "||") for sign, _ in terms) or all(s != "-" and v.kind is TypeKind.TEXT for s, v in terms):
        return SqlValue(f"CONCAT({listed(text_only(value) for _, value in terms)})", types.TEXT)
    for sign, value in terms[1:]:
        if sign == "||" or {total.kind, value.kind} - {TypeKind.NUMBER, TypeKind.FLOAT}:
            raise RefusalError("Outside Oracle, only numbers are added and subtracted.")
        total = arithmetic.add(total, sign, value)
    return total


def _product(node: exp.Expr, scope: BlockScope) -> SqlValue:
    left, right = expression(node.this, scope), expression(node.expression, scope)
    if isinstance(node, exp.Mul):
        return arithmetic.multiply(left, right)
    if not scope.statement.is_oracle and TypeKind.FLOAT not in (left.kind, right.kind):
        raise RefusalError("Outside Oracle, the decimals of a quotient depend on the database.")
    return arithmetic.divide(left, right)


def _case(node: exp.Case, scope: BlockScope) -> SqlValue:
    tests = [expression(branch.this, scope) for branch in node.args["ifs"]]
    nodes = [branch.args["true"] for branch in node.args["ifs"]] + [node.args.get("default")]
    results, result = unify([expression(each, scope) for each in nodes if each])
    subject = None
    if node.this:
        subject, *tests = comparable([expression(node.this, scope), *tests])
        check_collation(scope, subject)
    otherwise = results[-1] if len(results) > len(tests) else None
    never_null = otherwise is not None and all(each.never_null for each in results)
    return SqlValue(case(zip(tests, results, strict=False), otherwise, subject), result, never_null=never_null)


def _condition(node: exp.Expr, scope: BlockScope, negation: str = "") -> SqlValue:
    """`negation` is the NOT of NOT IN, NOT BETWEEN and IS NOT NULL."""
    match node:
        case exp.And() | exp.Or():
            level = Precedence.AND if isinstance(node, exp.And) else Precedence.OR
            return condition(
                f" {level.name} ".join(expression(each, scope).at(level) for each in node.flatten()), level
            )
        case exp.Not() if isinstance(node.this, exp.In | exp.Between | exp.Is):
            return _condition(node.this, scope, "NOT ")
        case exp.Not():
            return condition(f"NOT {expression(node.this, scope).at(Precedence.ATOM)}")
        case exp.Is() if isinstance(node.expression, exp.Null):
            only(node, "this", "expression")
            return condition(f"{expression(node.this, scope).operand} IS {negation}NULL")
        case exp.Exists():
            return condition(f"EXISTS {bracketed(subquery(node.this, scope).sql)}", Precedence.ATOM)
        case exp.Between():
            only(node, "this", "low", "high")
            values = [expression(node.args[key], scope) for key in ("this", "low", "high")]
            check_collation(scope, *values)
            value, low, high = comparable(values, ordered=True)
            return condition(f"{value.operand} {negation}BETWEEN {low.operand} AND {high.operand}")
        case exp.In():
            only(node, "this", "expressions", "query")
            return _among(node.this, node.args.get("query") or node.expressions, negation, scope)
        case exp.Like():
            return _like(node, None, scope)
        case exp.Escape() if isinstance(node.this, exp.Like):
            return _like(node.this, expression(node.expression, scope), scope)
    if type(node) not in _COMPARISONS:
        raise RefusalError(f"{node.key.upper()} has no checked translation.")
    operator, other = _COMPARISONS[type(node)], node.expression
    if isinstance(other, exp.Any | exp.All) or call_name(other) in ("ALL", "SOME"):
        return _quantified(node.this, operator, other, scope)
    left, right = expression(node.this, scope), expression(other, scope)
    check_collation(scope, left, right)
    return compare(left, operator, right)


def _members(node: exp.Expr, scope: BlockScope) -> list[SqlValue]:
    return [expression(each, scope) for each in (node.expressions if isinstance(node, exp.Tuple) else [node])]


def _among(node: exp.Expr, choices: exp.Expr | list[exp.Expr], negation: str, scope: BlockScope) -> SqlValue:
    sought = _members(node, scope)
    for each in sought:
        check_collation(scope, each)
    if isinstance(choices, list) and len(sought) == 1:
        value, *values = comparable([*sought, *(expression(each, scope) for each in choices)])
        return condition(f"{value.operand} {negation}IN ({listed(values)})")
    if isinstance(choices, list):
        # Spark would compare the rows as structs, in which NULL equals NULL.
        rows = [zip(sought, _members(choice, scope), strict=True) for choice in choices]
        either = " OR ".join(f"({' AND '.join(compare(a, '=', b).sql for a, b in row)})" for row in rows)
        return condition(f"{negation}({either})")
    query = subquery(choices, scope)

    def converted(fields: list[ScopeColumn]) -> list[ScopeColumn]:
        return [replace(f, value=comparable([value, f.value])[1]) for value, f in zip(sought, fields, strict=True)]

    left = [comparable([value, each.value])[0].operand for value, each in zip(sought, query.visible, strict=True)]
    row = left[0] if len(left) == 1 else f"({listed(left)})"
    return condition(f"{row} {negation}IN {bracketed(query.rewritten(converted).sql)}")


def _quantified(node: exp.Expr, operator: str, quantifier: exp.Expr, scope: BlockScope) -> SqlValue:
    """`a > ALL (1, 2)` is `a > 1 AND a > 2`."""
    is_all = isinstance(quantifier, exp.All) or call_name(quantifier) == "ALL"
    inner = quantifier.expressions if isinstance(quantifier, exp.Anonymous) else [quantifier.this]
    if isinstance(inner[0].unnest(), exp.Query):
        if operator == ("<>" if is_all else "="):
            return _among(node, inner[0], "NOT " * is_all, scope)
        return _against_extreme(expression(node, scope), operator, subquery(inner[0], scope), is_all=is_all)
    tests = [compare(expression(node, scope), operator, value) for each in inner for value in _members(each, scope)]
    level = Precedence.AND if is_all else Precedence.OR
    return condition(f" {level.name} ".join(test.sql for test in tests), level)


def _against_extreme(value: SqlValue, operator: str, query: SparkQuery, *, is_all: bool) -> SqlValue:
    """`a > ALL (q)` compares with the greatest row. It holds if there is none, and a NULL row leaves it open."""
    if operator in ("=", "<>"):
        raise RefusalError("= ALL and <> ANY over a subquery have no checked translation.")
    value, row = comparable([value, query.visible[0].within("choices").value], ordered=True)
    rows = f"FROM {bracketed(query.sql)} AS choices"
    extreme = bracketed(f"SELECT {'MAX' if (operator[0] == '>') == is_all else 'MIN'}({row})\n{rows}")
    has_null = bracketed(f"SELECT MAX({row.operand} IS NULL)\n{rows}")
    test = f"{value.operand} {operator} {extreme}"
    branches = [("FALSE", test), ("TRUE", f"{test} {'AND' if is_all else 'OR'} NULL")]
    return condition(case(branches, str(is_all).upper(), has_null), Precedence.ATOM)


def _like(node: exp.Expr, escape: SqlValue | None, scope: BlockScope) -> SqlValue:
    """Without ESCAPE, a backslash is an ordinary character to Oracle, and an escape to Spark."""
    only(node, "this", "expression", "negate")
    text, pattern = as_text(expression(node.this, scope)), as_text(expression(node.expression, scope))
    check_collation(scope, text)
    sql = f"{text.operand} {'NOT ' * bool(node.args.get('negate'))}LIKE "
    if escape:
        return condition(f"{sql}{pattern.operand} ESCAPE {quote_text(constant_text(escape, 'The escape of LIKE'))}")
    if isinstance(pattern.constant, str) and "\\" not in pattern.constant:
        return condition(sql + pattern.operand)
    if not scope.statement.is_oracle:
        raise RefusalError("Outside Oracle, a backslash in the pattern of LIKE depends on the database.")
    return condition(rf"{sql}REPLACE({pattern}, '\\', '\\\\')")
