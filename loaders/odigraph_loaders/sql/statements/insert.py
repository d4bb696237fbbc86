"""INSERT in all its forms."""

from sqlglot.tokenizer_core import TokenType

from odigraph.gap_reasons import Reason
from odigraph.logic.form import RuleKind
from odigraph.model import Operation, Subtype
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.notes import Note, negated
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import Lineage, ResultColumn, RowSet, lineage_of
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.statements.clauses import (
    ExtraClauses,
    ReturnedRows,
    assignments,
    cut_extras,
    finish,
    restrict,
    target_columns,
    value_list,
    write_values,
)
from odigraph_loaders.sql.statements.files import unload
from odigraph_loaders.sql.statements.target import DmlTarget
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, group_at, is_name, is_query, split
from odigraph_loaders.sql.syntax.tokens import Items, made, word_at

_MODIFIERS = frozenset({"OVERWRITE", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "INTO", "TABLE"})
_NOT_AN_ALIAS = frozenset(
    {"VALUES", "VALUE", "SELECT", "SEL", "WITH", "SET", "DEFAULT", "EXEC", "EXECUTE", "OVERRIDING", "TABLE", "BY", "IF"}
    | {"INTO", "WHEN", "ELSE", "REPLACE"}
)


def insert(items: Items, queries: QueryTracer, outer: QueryScope) -> ReturnedRows | None:
    items, extras = cut_extras(items, queries.source)
    cursor, scope = ItemCursor(items, 1), outer.child()
    if queries.source.dialect.name == "tsql" and cursor.accept("TOP"):
        cursor.take()
    modifiers = cursor.skip(_MODIFIERS)
    if "INTO" not in modifiers and cursor.peek() in ("ALL", "FIRST", "WHEN"):
        _insert_into_several(cursor, extras, queries, scope)
        return None
    if "OVERWRITE" in modifiers and (cursor.accept("DIRECTORY") or cursor.accept("LOCAL", "DIRECTORY")):
        path = cursor.take().text
        cursor.until("SELECT", "WITH")
        unload(queries.parse(cursor.rest(), scope), path, queries.ledger)
        return None
    target, columns = _target(cursor, queries, scope)
    end = len(items) if queries.source.dialect.name == "oracle" else _conflict_clause(items, cursor.index)
    rows = _write(ItemCursor(cursor.up_to(end)), target, columns, queries, scope)
    if cursor and rows:
        _on_conflict(cursor, target, columns or target.columns() or [], rows, queries, scope)
    clears = "OVERWRITE" in modifiers and find(items, ("PARTITION",)) == len(items)
    return finish(target, extras, scope, queries, clears=clears)


def _target(cursor: ItemCursor, queries: QueryTracer, scope: QueryScope) -> tuple[DmlTarget, list[Path] | None]:
    source, ledger = queries.source, queries.ledger
    if view := cursor.group():
        target = DmlTarget(ledger, Operation.INSERT, RangeVariable(None, queries.parse(view.items, scope)))
    else:
        target = DmlTarget.named(ledger, Operation.INSERT, source.object_name(cursor))
    partition = _options(cursor, target, queries) if cursor.peek() != "(" else ()
    is_teradata_row = source.dialect.name == "teradata" and cursor.index == len(cursor.items) - 1
    columns = None if is_teradata_row else target_columns(cursor, queries)
    if partition and source.dialect.name in ("hive", "spark"):
        columns = _with_partitions(columns or target.columns(), split(partition), target, queries, scope)
    if cursor.accept("OVERRIDING"):
        cursor.index += 2
    return target, columns


def _options(cursor: ItemCursor, target: DmlTarget, queries: QueryTracer) -> Items:
    """Passes what stands between the table and its columns, and returns the partition."""
    partition = cursor.bracketed() if cursor.skip(("PARTITION", "SUBPARTITION", "FOR")) else ()
    if cursor.peek() == "WITH" and cursor.peek(1) == "(":  # Table hints
        cursor.index += 2
    cursor.accept("IF", "NOT", "EXISTS")
    if cursor.accept("AS") or (cursor and is_name(cursor.items[cursor.index]) and cursor.peek() not in _NOT_AN_ALIAS):
        target.member.name = queries.source.spelled(cursor.take())
        queries.ledger.is_pasted(target.member.name, role="place of an alias or a clause")
    return partition


def _with_partitions(
    columns: list[Path] | None, partitions: list[Items], target: DmlTarget, queries: QueryTracer, scope: QueryScope
) -> list[Path] | None:
    """A partition column with a value takes none from the query. The others come last."""
    dynamic, named = [], set()
    for partition in partitions:
        path = queries.source.path(ItemCursor(partition))
        named.add(path[-1].upper())
        if len(partition) > 2:
            target.assign(path, queries.expressions.parsed_value(partition[2:], scope))
        else:
            dynamic.append(path)
    return columns and [path for path in columns if path[-1].upper() not in named] + dynamic


def _write(
    cursor: ItemCursor, target: DmlTarget, columns: list[Path] | None, queries: QueryTracer, scope: QueryScope
) -> RowSet | None:
    """Writes the rows that follow the column list, and returns the last."""
    rows, first = None, cursor.peek()
    if first in ("VALUES", "VALUE"):
        rows = write_values(cursor.until("AS")[1:], target, columns, queries, scope)
    elif first == "SET":
        assignments(cursor.rest()[1:], target, queries, scope)
    elif first in ("EXEC", "EXECUTE"):
        target.fill({})
        detail = "The rows come from EXEC, whose result is not traced."
        queries.ledger.gap(Reason.DYNAMIC_SQL, detail, tables=queries.ledger.objects.mentions(queries.source.text))
    elif first == "(" and not is_query(cursor.items):
        target.insert(columns, value_list(cursor.bracketed(), queries, scope))
    elif first != "DEFAULT":
        by_name = first == "BY" and cursor.accept("BY", "NAME")
        rows = queries.parse(_spelled_out(cursor.items) if first == "TABLE" else cursor.rest(), scope)
        target.insert([(name,) for name in rows.names()] if by_name else columns, rows)
        scope.shaping |= rows.shaping
    return rows


def _spelled_out(items: Items) -> Items:
    """`TABLE t` is short for `SELECT * FROM t`."""
    words = (TokenType.SELECT, "SELECT"), (TokenType.STAR, "*"), (TokenType.FROM, "FROM")
    return [*(made(kind, text, items[0]) for kind, text in words), *items[1:]]


def _conflict_clause(items: Items, start: int) -> int:
    index = find(items, ("ON",), start)
    while index < len(items) and word_at(items, index + 1) not in ("CONFLICT", "DUPLICATE"):
        index = find(items, ("ON",), index + 1)
    return index


def _on_conflict(
    cursor: ItemCursor, target: DmlTarget, columns: list[Path], rows: RowSet, queries: QueryTracer, outer: QueryScope
) -> None:
    """Traces PostgreSQL's ON CONFLICT DO UPDATE and MySQL's ON DUPLICATE KEY UPDATE."""
    source, start = queries.source, cursor.index
    pairs = zip(columns, rows.entries(), strict=False) if columns and not rows.unknowns else ()
    proposed = RowSet(
        source.dialect, [ResultColumn(path[-1], lineage_of(entry)) for path, entry in pairs] or rows.entries()
    )
    # MySQL also sees the query's tables.
    selects = source.dialect.name == "mysql" and (begin := find(cursor.items, ("FROM",))) < start
    scope = outer.child()
    if selects:
        queries.ranges.parse(cursor.items[begin + 1 : start], scope)
    scope = scope.child()
    scope.add(target.member)
    aliases = [source.spelled(cursor.items[start - 1])] if word_at(cursor.items, start - 2) == "AS" else []
    for name in ("excluded", *aliases):
        scope.named[source.dialect.key(name)] = [RangeVariable(name, proposed)]
    if keys := group_at(cursor.items, start + 2):
        for key in split(keys.items):
            restrict(key, queries, scope, Subtype.JOIN)
    cursor.until("UPDATE")
    if cursor.accept("UPDATE"):
        cursor.accept("SET")
        target.branch = target.updated
        assignments(cursor.until("WHERE"), target, queries, scope)
        if cursor.accept("WHERE"):
            restrict(cursor.rest(), queries, scope, Subtype.FILTER)
    outer.shaping |= scope.shaping


def _insert_into_several(cursor: ItemCursor, extras: ExtraClauses, queries: QueryTracer, outer: QueryScope) -> None:
    items = cursor.items
    start = find(items, ("SELECT", "WITH"))
    while group_at(items, start - 1) and is_query(items[start - 1 : start]):
        start -= 1
    rows = queries.parse(items[start:], outer)
    aliases = sorted(map(outer.dialect.key, queries.expressions.columns.range_names))
    cursor = ItemCursor(items[:start], cursor.index)
    first_match_only = cursor.accept("FIRST")
    cursor.accept("ALL")
    shaping, earlier, chosen = rows.shaping, Lineage(), Lineage()
    notes = queries.ledger.notes
    shared, tests = list(notes.rules), list[Note]()
    while cursor:
        scope = outer.child()
        member = scope.add(RangeVariable(None, rows))
        scope.named = {alias: [member] for alias in aliases}
        if cursor.accept("WHEN"):
            condition = cursor.until("THEN")
            notes.rules = [*shared, *map(negated, tests if first_match_only else ())]
            since = len(notes.rules)
            tested = queries.expressions.parsed_condition(condition, scope, Subtype.FILTER)
            notes.regroup(since, RuleKind.FILTER, condition)
            tests.append(notes.rules[-1])
            cursor.expect("THEN")
            earlier = earlier | tested
            chosen = earlier if first_match_only else tested
        elif cursor.accept("ELSE"):
            chosen, notes.rules = earlier, [*shared, *map(negated, tests)]
        cursor.expect("INTO")
        target, columns = _target(cursor, queries, scope)
        target.insert(columns, value_list(cursor.bracketed(), queries, scope) if cursor.accept("VALUES") else rows)
        scope.shaping = shaping | chosen
        finish(target, extras._replace(logs_errors=False), scope, queries)


def insert_from(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    """Traces Hive's `FROM t INSERT .. SELECT .. INSERT .. SELECT ..`, as one INSERT after another."""
    cursor = ItemCursor(items)
    tables = cursor.until("INSERT")
    if not cursor:
        raise cursor.error("INSERT")
    while cursor:
        statement = [cursor.take(), *cursor.until("INSERT")]
        clauses = find(statement, ("WHERE", "GROUP BY", "ORDER BY", "DISTRIBUTE BY", "SORT BY", "LATERAL", "LIMIT"))
        queries.ledger.notes.rules.clear()
        insert([*statement[:clauses], *tables, *statement[clauses:]], queries, scope)
