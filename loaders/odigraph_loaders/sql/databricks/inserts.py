"""INSERT, into one table or several."""

from dataclasses import dataclass

from odigraph_loaders.sql.databricks.environment import TranslatedColumn
from odigraph_loaders.sql.databricks.layers import RowSource, row_number
from odigraph_loaders.sql.databricks.scope import BlockScope, ScopeColumn, SparkQuery, StatementContext
from odigraph_loaders.sql.databricks.targets import ChangeTarget, advanced_sequences, query_of, read_target, value_of
from odigraph_loaders.sql.databricks.values import (
    Precedence,
    RefusalError,
    SqlValue,
    assume,
    bracketed,
    column_list,
    condition,
)
from odigraph_loaders.sql.syntax.cursor import ItemCursor, group_at, is_query, split
from odigraph_loaders.sql.syntax.tokens import Items


@dataclass(frozen=True, slots=True)
class _Into:
    target: ChangeTarget
    columns: list[TranslatedColumn]
    values: list[Items] | None


def insert(cursor: ItemCursor, statement: StatementContext, *, overwrite: bool = False) -> list[str]:
    if cursor.peek() in ("ALL", "FIRST", "WHEN"):
        return _insert_all(cursor, statement)
    cursor.accept("INTO")
    into = _into(cursor, statement)
    if into.values is None:
        query = query_of(cursor.rest(), statement)
    else:
        cursor.finish()
        scope = BlockScope(statement)
        scope.row_number = row_number(scope)
        query = SparkQuery([ScopeColumn("", "", value_of(each, scope)) for each in into.values])
    return [_written(into, query, statement, overwrite=overwrite), *advanced_sequences(statement, into.target.table)]


def _into(cursor: ItemCursor, statement: StatementContext) -> _Into:
    target = read_target(cursor, statement)
    group = group_at(cursor.items, cursor.index)
    columns = target.columns(cursor.group() if group and not is_query(group.items) else None)
    return _Into(target, columns, split(cursor.bracketed()) if cursor.accept("VALUES") else None)


def _written(into: _Into, query: SparkQuery, statement: StatementContext, *, overwrite: bool = False) -> str:
    filled = into.target.filled(query, into.columns, statement)
    names = column_list(column.delta_name for column in into.columns)
    return f"INSERT {'OVERWRITE' if overwrite else 'INTO'} {into.target.table.name} {names}\n{filled.sql}"


def _insert_all(cursor: ItemCursor, statement: StatementContext) -> list[str]:
    """Each INTO becomes an INSERT. With FIRST, it takes only the rows that no earlier WHEN has taken."""
    is_first = cursor.accept("FIRST")
    cursor.accept("ALL")
    branches: list[tuple[Items | None, bool, list[_Into]]] = []
    while cursor.peek() in ("WHEN", "ELSE", "INTO"):
        is_else = cursor.accept("ELSE")
        test = cursor.until("THEN") if cursor.accept("WHEN") else None
        cursor.accept("THEN")
        branches.append((test, is_else, []))
        while cursor.accept("INTO"):
            branches[-1][2].append(_into(cursor, statement))
    source = query_of(cursor.rest(), statement)
    scope = BlockScope(statement)
    relation = scope.add_result("", "source", source.fields)
    tables, earlier = f"{bracketed(source.sql)} AS {relation.alias}", list[SqlValue]()
    inserts: list[tuple[str, str]] = []
    for test, is_else, intos in branches:
        filters = [condition(f"{each.at(Precedence.ATOM)} IS NOT TRUE") for each in earlier if is_first or is_else]
        if test:
            earlier.append(value_of(test, scope))
            filters.append(earlier[-1])
        for into in intos:
            fields = (
                [ScopeColumn("", "", value_of(each, scope)) for each in into.values] if into.values else relation.fields
            )
            inserts.append(
                (into.target.table.name, _written(into, SparkQuery(fields, RowSource(tables, filters).sql), statement))
            )
    # Oracle reads the source once, so only the last INSERT may change a table that is read.
    inserts.sort(key=lambda each: each[0] in statement.reads)
    if any(table in statement.reads for table, _ in inserts[:-1]) or statement.sequences or "UUID()" in source.sql:
        raise RefusalError("A multi-table insert reads its own targets, or a sequence, so its source would change.")
    assume("A multi-table insert becomes several statements. If one fails, the earlier ones are not undone.")
    return [sql for _, sql in inserts]
