"""UPDATE, DELETE and MERGE."""

from odigraph.logic.form import RuleKind
from odigraph.model import Operation, Subtype
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import RowSet, TableRead
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.statements.clauses import (
    ReturnedRows,
    assignments,
    cut_extras,
    finish,
    restrict,
    target_columns,
    write_values,
)
from odigraph_loaders.sql.statements.insert import insert
from odigraph_loaders.sql.statements.target import DmlTarget
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, find_keyword, split
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Items, word, word_at

_MODIFIERS = ("LOW_PRIORITY", "QUICK", "IGNORE", "ONLY")
# There, a target that the FROM clause names again is the same range. Elsewhere that is a self-join.
_TARGET_IS_IN_FROM = ("tsql", "mysql", "teradata")


def update(items: Items, queries: QueryTracer, outer: QueryScope) -> ReturnedRows | None:
    items, extras = cut_extras(items, queries.source)
    cursor, scope = _after_verb(items), outer.child()
    head = cursor.until("SET", "FROM")
    tables = cursor.until("SET")[1:]
    cursor.expect("SET")
    changes = cursor.until("FROM", "WHERE", "ORDER BY", *_limit(queries))
    if cursor.accept("FROM"):
        tables = cursor.until("WHERE")
    target = _target(head, tables, Operation.UPDATE, queries, scope)
    _where(cursor, queries, scope)
    assignments(changes, target, queries, scope)
    if cursor.accept("ELSE"):  # Teradata's upsert
        insert(cursor.rest(), queries, outer)
    cursor.finish()
    return finish(target, extras, scope, queries)


def delete(items: Items, queries: QueryTracer, outer: QueryScope) -> ReturnedRows | None:
    items, extras = cut_extras(items, queries.source)
    if word(items[-1]) == "ALL":
        items = items[:-1]
    cursor, scope = _after_verb(items), outer.child()
    is_limited = word_at(items, 1) == "TOP"
    cursor.accept("FROM")
    cursor.accept("ONLY")
    head = cursor.until("FROM", "USING", "WHERE", "ORDER BY", *_limit(queries))
    tables = cursor.until("WHERE")[1:] if cursor.peek() in ("FROM", "USING") else ()
    is_partial = any(word(item) in ("PARTITION", "SUBPARTITION") or isinstance(item, BracketGroup) for item in head)
    clears = not (cursor or tables or is_limited or is_partial or "CURRENT" in map(word, queries.source.items))
    heads = split(head) if tables else [head]
    targets = [_target(heads[0], tables, Operation.DELETE, queries, scope)]
    targets += [_target(other, (), Operation.DELETE, queries, scope) for other in heads[1:]]
    _where(cursor, queries, scope)
    cursor.finish()
    for other in targets[1:]:
        other.finish(scope.shaping)
    clears = clears and isinstance(targets[0].member.relation, TableRead)
    return finish(targets[0], extras, scope, queries, clears=clears)


def merge(items: Items, queries: QueryTracer, outer: QueryScope) -> ReturnedRows | None:
    items, extras = cut_extras(items, queries.source)
    cursor, scope = _after_verb(items), outer.child()
    cursor.accept("WITH", "SCHEMA", "EVOLUTION")
    cursor.accept("INTO")
    target = _target(cursor.until("USING"), (), Operation.MERGE, queries, scope)
    cursor.expect("USING")
    # The last ON is the statement's: the source may have joins of its own.
    first_branch = find(items, ("WHEN",), cursor.index)
    on = max((at for at in range(cursor.index, first_branch) if word(items[at]) == "ON"), default=first_branch)
    unmatched = outer.child()
    for member in queries.ranges.parse(cursor.up_to(on), unmatched):
        scope.add(member)
    cursor.expect("ON")
    condition, since = cursor.up_to(first_branch), len(queries.ledger.notes.rules)
    restrict(condition, queries, scope, Subtype.JOIN)
    queries.ledger.notes.regroup(since, RuleKind.MATCH, condition)
    while cursor.accept("WHEN"):
        _branch(ItemCursor(cursor.until("WHEN")), target, queries, scope, unmatched)
    scope.shaping |= unmatched.shaping
    return finish(target, extras, scope, queries)


def _branch(
    cursor: ItemCursor, target: DmlTarget, queries: QueryTracer, matched: QueryScope, unmatched: QueryScope
) -> None:
    """Traces one WHEN of a MERGE. A row that matches nothing sees only the source's columns."""
    is_new = cursor.accept("NOT")
    cursor.expect("MATCHED")
    is_new &= not cursor.accept("BY", "SOURCE")
    cursor.accept("BY", "TARGET")
    scope, notes = unmatched if is_new else matched, queries.ledger.notes
    target.branch, since = target.inserted if is_new else target.updated, len(notes.rules)
    if cursor.accept("AND"):
        restrict(cursor.until("THEN"), queries, scope, Subtype.FILTER)
    cursor.expect("THEN")
    verb = "inserts" if is_new else "deletes" if cursor.peek() == "DELETE" else "updates"
    if cursor.accept("UPDATE", "SET", "*") or cursor.accept("INSERT", "*"):
        rows = RowSet(scope.dialect, unmatched.star())
        target.insert([(name,) for name in rows.names()] or target.columns(), rows)
    elif cursor.accept("UPDATE"):
        cursor.expect("SET")
        assignments(cursor.until("WHERE", "DELETE", "ELSE"), target, queries, scope)
    elif cursor.accept("INSERT"):
        columns = target_columns(cursor, queries) if cursor.peek(1) else None
        if not cursor.accept("DEFAULT", "VALUES"):
            cursor.accept("VALUES")
            write_values(cursor.until("WHERE", "ELSE"), target, columns, queries, scope)
    remark = f"Only for the rows that it {verb}"
    notes.remark(since, remark)
    while cursor.peek() in ("WHERE", "DELETE", "DO", "NOTHING", "ELSE", "IGNORE"):
        if cursor.accept("DELETE", "WHERE"):
            remark = "Of the rows that it has updated, it deletes these"
        elif not cursor.accept("WHERE"):
            cursor.index += 1
            continue
        since = len(notes.rules)
        restrict(cursor.until("DELETE"), queries, scope, Subtype.FILTER)
        notes.remark(since, remark)
    cursor.finish()


def _after_verb(items: Items) -> ItemCursor:
    cursor = ItemCursor(items, 1)
    cursor.skip(_MODIFIERS)
    if cursor.peek() == "TOP" and (cursor.peek(1) == "(" or cursor.peek(1).isdigit()):
        cursor.index += 2
        cursor.accept("PERCENT")
    return cursor


def _limit(queries: QueryTracer) -> tuple[str, ...]:
    return ("LIMIT",) if queries.source.dialect.name == "mysql" else ()


def _target(head: Items, tables: Items, operation: Operation, queries: QueryTracer, scope: QueryScope) -> DmlTarget:
    """Fills the scope. `head` follows the verb, and `tables` is a FROM or USING clause."""
    ledger, source = queries.ledger, queries.source
    if source.dialect.name not in _TARGET_IS_IN_FROM:
        member, *others = queries.ranges.parse(head, scope)
        if tables:
            queries.ranges.parse(tables, scope)
        return DmlTarget(ledger, operation, member, others)
    if tables:
        queries.ranges.parse(tables, scope)
    if scope.ranges and head and not isinstance(head[0], BracketGroup):
        path = source.path(ItemCursor(head[:-2] if word(head[-1]) == "*" else head))
        if named := scope.range(path) or _only_range_of(path, scope, queries):
            return DmlTarget(ledger, operation, named)
    member, *others = queries.ranges.parse(head, scope)
    return DmlTarget(ledger, operation, member, others)


def _only_range_of(path: tuple[str, ...], scope: QueryScope, queries: QueryTracer) -> RangeVariable | None:
    """Finds the target of `UPDATE t SET .. FROM t x`, which is x."""
    table = queries.ledger.reading(queries.ledger.objects.table(object_name(path)).table)
    return next((member for member in scope.ranges if member.relation is table), None)


def _where(cursor: ItemCursor, queries: QueryTracer, scope: QueryScope) -> None:
    if cursor.accept("WHERE"):
        end = find_keyword(cursor.items, ("ELSE", "ORDER BY", "WITH", *_limit(queries)), cursor.index)
        restrict(cursor.up_to(end), queries, scope)
    if cursor.accept("ORDER BY"):
        for key in split(cursor.until("LIMIT")):
            restrict(ItemCursor(key).until("ASC", "DESC"), queries, scope, Subtype.SORT)
    if cursor.peek() in ("LIMIT", "WITH"):
        cursor.rest()
