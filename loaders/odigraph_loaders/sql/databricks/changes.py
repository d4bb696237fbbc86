"""UPDATE, DELETE and MERGE."""

import re
from dataclasses import replace

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.duplicates import is_row_id, without_duplicates
from odigraph_loaders.sql.databricks.expressions import expression, scalar, subquery
from odigraph_loaders.sql.databricks.joins import source
from odigraph_loaders.sql.databricks.layers import RowSource, row_number
from odigraph_loaders.sql.databricks.scope import (
    BlockScope,
    FromItem,
    ScopeColumn,
    SparkQuery,
    StatementContext,
    conjuncts,
)
from odigraph_loaders.sql.databricks.targets import ChangeTarget, advanced_sequences, read_target, tree_of, value_of
from odigraph_loaders.sql.databricks.values import (
    RefusalError,
    SqlValue,
    all_of,
    bracketed,
    column_list,
    condition,
    has_subquery,
    indented,
    quote_name,
    without_literals,
)
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, group_at, is_query, split
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Items, made

_CLAUSE_ENDS = ("WHERE", "DELETE", "WHEN", "LOG")


def update(cursor: ItemCursor, statement: StatementContext) -> list[str]:
    target, scope = read_target(cursor, statement), BlockScope(statement)
    relation, table = scope.add_table(target.table, target.name, target.alias)
    cursor.expect("SET")
    fields = _assignments(cursor.until("WHERE"), target, scope)
    filters = _where(cursor, scope)
    cursor.finish()
    if not statement.subqueries:
        return [f"UPDATE {table}\n{_set(fields)}" + f"\nWHERE {all_of(filters)}" * bool(filters)]
    new = [replace(each, label=f"new_{each.label}") for each in fields]
    copied = [replace(each, value=value.within("changed").value) for each, value in zip(fields, new, strict=True)]
    return [
        f"{_matching(target, relation, RowSource(table, filters), new, scope)}\nWHEN MATCHED THEN UPDATE {_set(copied)}"
    ]


def delete(cursor: ItemCursor, statement: StatementContext) -> list[str]:
    cursor.accept("FROM")
    target, scope = read_target(cursor, statement), BlockScope(statement)
    relation, table = scope.add_table(target.table, target.name, target.alias)
    test = tree_of(cursor.until(*_CLAUSE_ENDS), statement, exp.Condition) if cursor.accept("WHERE") else None
    cursor.finish()
    if test and any(map(is_row_id, test.walk())):
        return [without_duplicates(test, target, relation, scope)]
    rows = RowSource(table, [expression(each, scope) for each in conjuncts(test)])
    if not statement.subqueries:
        return [f"DELETE {rows.sql}"]
    return [f"{_matching(target, relation, rows, [], scope)}\nWHEN MATCHED THEN DELETE"]


def _matching(
    target: ChangeTarget, relation: FromItem, rows: RowSource, new: list[ScopeColumn], scope: BlockScope
) -> str:
    """Open-source Delta allows no subquery in UPDATE or DELETE, so a query finds the rows and MERGE changes them.

    No key is needed: rows that agree in every column that the statement reads all have the same fate.
    """
    read = {use.field.label: use.field for use in scope.uses if use.relation is relation}
    keys = [replace(each, label=f"old_{label}") for label, each in read.items()]
    if any("UUID()" in each.value.sql for each in new):
        raise RefusalError("An UPDATE with a subquery gives each row its own SYS_GUID.")
    found = SparkQuery([*keys, *new] or [ScopeColumn("", "one", SqlValue("1", types.INT))], rows.sql, distinct=True)
    same = all_of(condition(f"{each.value} <=> {each.within('changed').value}") for each in keys) or "TRUE"
    return f"MERGE INTO {target.table.name} AS {relation.alias}\nUSING {bracketed(found.sql)} AS changed\nON {same}"


def merge(cursor: ItemCursor, statement: StatementContext) -> list[str]:
    cursor.expect("INTO")
    target, scope = read_target(cursor, statement), BlockScope(statement)
    cursor.expect("USING")
    items = cursor.until("ON")
    using = source(tree_of([made(TokenType.FROM, "FROM", items[0]), *items], statement, exp.From).this, scope)
    if len(scope.relations) != 1:
        raise RefusalError("The source of a MERGE is a join without a query around it.")
    incoming = scope.relations[0]
    _, table = scope.add_table(target.table, target.name, target.alias)
    clauses = _MergeClauses(target, scope)
    cursor.expect("ON")
    on = clauses.without_subqueries(_conditions(cursor.until("WHEN"), scope))
    matched, unmatched = [], []
    while cursor.accept("WHEN"):
        if cursor.accept("MATCHED", "THEN"):
            matched = clauses.matched(cursor)
        else:
            cursor.expect("NOT", "MATCHED", "THEN")
            unmatched = [clauses.unmatched(cursor)]
    cursor.finish()
    if clauses.moved:
        columns = indented(",\n".join([f"{incoming.alias}.*", *(each.selected for each in clauses.moved)]))
        widened = f"SELECT\n{columns}\nFROM {using}"
        using = f"{bracketed(widened)} AS {incoming.alias}"
    lines = [f"MERGE INTO {table}", f"USING {using}", f"ON {all_of(on)}", *matched, *unmatched]
    return ["\n".join(lines), *advanced_sequences(statement)]


class _MergeClauses:
    def __init__(self, target: ChangeTarget, scope: BlockScope) -> None:
        self._target, self._scope = target, scope
        self._incoming, self._existing = scope.relations
        self.moved: list[ScopeColumn] = []
        """Delta allows a subquery only in USING, so each value or condition that has one becomes a column there."""

    def without_subqueries(self, values: list[SqlValue]) -> list[SqlValue]:
        return [self._moved(value) if has_subquery(value.sql) else value for value in values]

    def matched(self, cursor: ItemCursor) -> list[str]:
        cursor.expect("UPDATE", "SET")
        fields = _assignments(cursor.until(*_CLAUSE_ENDS), self._target, self._scope)
        values = self.without_subqueries([each.value for each in fields])
        fields = [replace(each, value=value) for each, value in zip(fields, values, strict=True)]
        filters = self.without_subqueries(_where(cursor, self._scope))
        clauses = [f"{_when('MATCHED', filters)} UPDATE {_set(fields)}"]
        if cursor.accept("DELETE"):
            # Oracle tests the updated row, and deletes only rows that it has updated.
            new = {each.name: each for each in fields}
            updated = replace(self._existing, fields=[new.get(each.name, each) for each in self._existing.fields])
            doomed = self.without_subqueries(_where(cursor, replace(self._scope, relations=[self._incoming, updated])))
            clauses.insert(0, f"{_when('MATCHED', filters + doomed)} DELETE")
        return clauses

    def unmatched(self, cursor: ItemCursor) -> str:
        scope = replace(self._scope, relations=[self._incoming], row_number=row_number(self._scope))
        cursor.expect("INSERT")
        columns = self._target.columns(cursor.group())
        cursor.expect("VALUES")
        row = SparkQuery([ScopeColumn("", "", value_of(each, scope)) for each in split(cursor.bracketed())])
        fields = self._target.filled(row, columns, scope.statement).fields
        values = bracketed(",\n".join(each.sql for each in self.without_subqueries([each.value for each in fields])))
        when = _when("NOT MATCHED", self.without_subqueries(_where(cursor, scope)))
        return f"{when} INSERT {column_list(each.label for each in fields)} VALUES {values}"

    def _moved(self, value: SqlValue) -> SqlValue:
        reads = rf"(?<![\w.]){re.escape(self._existing.alias)}\.|{re.escape(self._incoming.alias)}\._value_"
        if re.search(reads, without_literals(value.sql)):
            raise RefusalError("A subquery in a clause of MERGE stands beside a column of the target.")
        self.moved.append(ScopeColumn("", f"_value_{len(self.moved) + 1}", value))
        return self.moved[-1].within(self._incoming.alias).value


def _when(state: str, filters: list[SqlValue]) -> str:
    return f"WHEN {state}{f' AND {all_of(filters)}' * bool(filters)} THEN"


def _where(cursor: ItemCursor, scope: BlockScope) -> list[SqlValue]:
    return _conditions(cursor.until(*_CLAUSE_ENDS), scope) if cursor.accept("WHERE") else []


def _conditions(items: Items, scope: BlockScope) -> list[SqlValue]:
    return [expression(each, scope) for each in conjuncts(tree_of(items, scope.statement, exp.Condition))]


def _assignments(items: Items, target: ChangeTarget, scope: BlockScope) -> list[ScopeColumn]:
    """`SET (a, b) = (SELECT x, y ...)` becomes one subquery for each column."""
    fields = []
    for assignment in split(items):
        equals = find(assignment, ("=",))
        left, right = assignment[:equals], assignment[equals + 1 :]
        columns = target.columns(left[0]) if isinstance(left[0], BracketGroup) else [target.column(left[-1].text)]
        if len(columns) == 1:
            values = [value_of(right, scope)]
        elif len(right) == 1 and (group := group_at(right, 0)) and is_query(group.items):
            row = subquery(tree_of(group.items, scope.statement), scope)
            values = [scalar(row, position) for position in range(len(row.visible))]
        else:
            raise RefusalError("A list of columns is set to something other than a subquery.")
        fields += target.filled(
            SparkQuery([ScopeColumn("", "", each) for each in values]), columns, scope.statement
        ).fields
    return fields


def _set(fields: list[ScopeColumn]) -> str:
    return "SET\n" + indented(",\n".join(f"{quote_name(each.label)} = {each.value}" for each in fields))
