"""The table that a statement changes, and the parts of a statement around its queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.databricks.conversions import assign
from odigraph_loaders.sql.databricks.environment import TranslatedColumn, TranslatedTable
from odigraph_loaders.sql.databricks.expressions import expression
from odigraph_loaders.sql.databricks.parsing import parse
from odigraph_loaders.sql.databricks.scope import BlockScope, ScopeColumn, SparkQuery, StatementContext
from odigraph_loaders.sql.databricks.types import SqlType, TypeKind, parse_type
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, quote_name
from odigraph_loaders.sql.syntax.cursor import ItemCursor, is_name, split
from odigraph_loaders.sql.syntax.lowering import link_end
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Items, word

_AFTER_TABLE = frozenset({"SET", "WHERE", "USING", "VALUES", "SELECT", "WITH", "INTO", "WHEN", "ELSE", "LOG", "ON"})


@dataclass(frozen=True, slots=True)
class ChangeTarget:
    name: ObjectName
    table: TranslatedTable
    alias: str = ""
    is_real: bool = True
    """A real table widens a number and pads a CHAR by itself. A query that only has its shape must do both."""

    def column(self, name: str) -> TranslatedColumn:
        for column in self.table.columns:
            if column.name.upper() == name.upper():
                return column
        raise RefusalError(f"{self.name.name} has no column {name.upper()}.")

    def columns(self, listed: BracketGroup | None) -> list[TranslatedColumn]:
        """Returns the columns of a list in brackets, or else all of the table's."""
        return [self.column(each[-1].text) for each in split(listed.items)] if listed else list(self.table.columns)

    def stored(self, value: SqlValue, column: TranslatedColumn, statement: StatementContext) -> ScopeColumn:
        if self.table.dialect == "oracle" and not statement.is_oracle and value.kind is TypeKind.TEXT:
            value = SqlValue(f"NULLIF({value}, '')", value.type)
        declared = parse_type(column.type, self.table.dialect)
        stored = value if self.is_real and _widens(value.type, declared) else assign(value, declared)
        if not self.is_real and (declared.width or 0) > 1:
            stored = SqlValue(f"RPAD({stored}, GREATEST(LENGTH({stored}), {declared.width}))", declared)
        if stored.sequence and stored.kind is TypeKind.NUMBER:
            greatest = f"SELECT MAX({quote_name(column.delta_name)}) FROM {self.table.name}"
            statement.key_columns[stored.sequence] = greatest
        return ScopeColumn(column.name.upper(), column.delta_name, stored)

    def filled(self, query: SparkQuery, columns: Sequence[TranslatedColumn], statement: StatementContext) -> SparkQuery:
        if len(query.visible) != len(columns):
            raise RefusalError(f"{len(query.visible)} values are given for {len(columns)} columns of {self.name.name}.")
        return query.rewritten(
            lambda fields: [self.stored(f.value, column, statement) for f, column in zip(fields, columns, strict=True)]
        )


def _widens(value: SqlType, column: SqlType) -> bool:
    return value.kind is column.kind is TypeKind.NUMBER and value.whole <= column.whole and value.scale <= column.scale


def read_name(cursor: ItemCursor, statement: StatementContext) -> ObjectName:
    parts = []
    while True:
        item = cursor.take()
        if not is_name(item):
            raise RefusalError("The target is a query, or a table whose name is only known at run time.")
        parts.append(statement.dialect.fold(item.text) if word(item) else item.text)
        if not cursor.accept("."):
            break
    link = cursor.up_to(link_end(cursor.items, cursor.index))[1:] if cursor.peek() == "@" else ()
    return object_name(tuple(parts), "".join(item.text for item in link))


def read_target(cursor: ItemCursor, statement: StatementContext) -> ChangeTarget:
    name = read_name(cursor, statement)
    if cursor.peek() in ("PARTITION", "SUBPARTITION"):
        raise RefusalError("A partition is named, and Delta tables have no named partitions.")
    cursor.accept("AS")
    has_alias = cursor and is_name(cursor.items[cursor.index]) and cursor.peek() not in _AFTER_TABLE
    return ChangeTarget(name, statement.table(name), cursor.take().text if has_alias else "")


def tree_of(items: Items, statement: StatementContext, kind: type[exp.Expr] | None = None) -> exp.Expr:
    return parse(items, statement.dialect, statement.text, kind)


def value_of(items: Items, scope: BlockScope) -> SqlValue:
    if len(items) == 1 and word(items[0]) == "DEFAULT":
        raise RefusalError("A column is set to its DEFAULT, which the repository does not give.")
    return expression(tree_of(items, scope.statement, exp.Condition), scope)


def query_of(items: Items, statement: StatementContext) -> SparkQuery:
    query = statement.subquery(tree_of(items, statement), BlockScope(statement))
    return replace(query.rewritten(lambda fields: fields), order=[])


def advanced_sequences(statement: StatementContext, inserted_into: TranslatedTable | None = None) -> list[str]:
    """Records the last number that each sequence gave out, so that no later load gives it again."""
    statements = []
    for sequence in statement.sequences:
        last = statement.key_columns.get(sequence.table)
        if last is None and inserted_into is None:
            raise RefusalError("A sequence's numbers go into an expression, so it is unknown how many were used.")
        if last is None and inserted_into:
            # The load used no more numbers than the table now has rows. Oracle's sequences may have gaps too.
            before = f"GREATEST((SELECT MAX(last_value) FROM {sequence.table}), {sequence.start - sequence.increment})"
            last = f"{before} + (SELECT COUNT(*) FROM {inserted_into.name}) * {sequence.increment}"
            last = f"SELECT {last}"
        statements.append(f"INSERT INTO {sequence.table}\n{last}")
    return statements
