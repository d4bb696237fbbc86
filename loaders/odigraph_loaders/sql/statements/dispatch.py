"""Hands a statement to the reader of its kind."""

from collections.abc import Callable

from sqlglot.tokenizer_core import TokenType

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import RowSet
from odigraph_loaders.sql.query.scope import CommonTable, QueryScope
from odigraph_loaders.sql.statements import alter, change, ddl, files
from odigraph_loaders.sql.statements.clauses import ReturnedRows
from odigraph_loaders.sql.statements.insert import insert, insert_from
from odigraph_loaders.sql.statements.select import select
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, group_at, is_query, split
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Items, UntraceableError, made, word, word_at

Reader = Callable[[Items, QueryTracer, QueryScope], ReturnedRows | None]


def read(items: Items, queries: QueryTracer, scope: QueryScope) -> ReturnedRows | None:
    verb = word(items[0])
    if verb == "UPDATE" and word_at(items, 1) == "STATISTICS":
        verb = "ANALYZE"
    if verb == "REPLACE" and word_at(items, 1) in ("VIEW", "RECURSIVE", "MACRO", "PROCEDURE"):
        verb = "CREATE"
    if verb in ("LOCKING", "LOCK") and (start := find(items, _DML.keys() | {"SELECT", "SEL"})) < len(items):
        return read(items[start:], queries, scope)
    if verb == "SELECT" and queries.source.dialect.name == "db2" and (start := _changed_rows(items)):
        return _select_from_change(items, start, queries, scope)
    if reader := _DML.get(verb) or _MAY_HOLD_DML.get(verb):
        return reader(items, queries, scope)
    if verb not in _OTHERS:
        raise UntraceableError("This is no statement that is known.", items[0].start)
    _refuse_run_on(
        items, find(items, ("TO", "FROM")) if verb in _GRANTS else 1, may_query=verb in ("CREATE", "ALTER", "DECLARE")
    )
    return _OTHERS[verb](items, queries, scope)


def _changed_rows(items: Items) -> int:
    """Returns where DB2's `FINAL TABLE (INSERT ...)` starts, or 0."""
    start = find(items, ("TABLE",)) - 1
    return start if word_at(items, start) in ("FINAL", "NEW", "OLD") and group_at(items, start + 2) else 0


def _select_from_change(items: Items, start: int, queries: QueryTracer, scope: QueryScope) -> ReturnedRows | None:
    """Reads `SELECT a FROM FINAL TABLE (INSERT ...)` as a CTE that holds the DML, with RETURNING *."""
    source, name = queries.source, made(TokenType.VAR, "CHANGED_ROWS", items[start])
    returning = made(TokenType.RETURNING, "RETURNING", name), made(TokenType.STAR, "*", name)
    rows = read([*ItemCursor(items, start + 2).bracketed(), *returning], queries, scope)
    scope, tables = scope.with_common_tables()
    tables[source.dialect.key(name.text)] = CommonTable(rows.relation if rows else RowSet(source.dialect, ()))
    return select([*items[:start], name, *items[start + 3 :]], queries, scope)


def _with(items: Items, queries: QueryTracer, scope: QueryScope) -> ReturnedRows | None:
    """Outside Oracle, WITH may lead any DML. In PostgreSQL it may hold some too."""
    start = 1
    while (start := find(items, _DML.keys() | {"SELECT", "SEL", "FROM"}, start + 1)) < len(items):
        if isinstance(items[start - 1], BracketGroup):
            break
    cursor, source = ItemCursor(items[:start], 1), queries.source
    prefix = "WITH RECURSIVE {} SELECT *" if cursor.accept("RECURSIVE") else "WITH {} SELECT *"
    members = split(cursor.rest())
    bodies = [member[-1].items if member and isinstance(member[-1], BracketGroup) else () for member in members]
    is_db2 = source.dialect.name == "db2"
    writes = [bool(body) and (not is_query(body) or (is_db2 and _changed_rows(body) > 0)) for body in bodies]
    ends_in_write = word_at(items, start) in (*_DML, "FROM") or (is_db2 and _changed_rows(items))
    if source.dialect.name == "oracle" or not (any(writes) or ends_in_write):
        return select(items, queries, scope)
    for member, is_dml in zip(members, writes, strict=True):
        if is_dml:
            rows = read(ItemCursor(member, len(member) - 1).bracketed(), queries, scope)
            scope, tables = scope.with_common_tables()
            relation = rows.relation if rows else RowSet(source.dialect, ())
            tables[source.dialect.key(source.spelled(member[0]))] = CommonTable(relation)
        else:
            scope = queries.with_scope(source.clause(prefix, member).args["with_"], scope)
    return read(items[start:], queries, scope)


def _refuse_run_on(items: Items, start: int, *, may_query: bool) -> None:
    """The end of these statements is not read, so a missing semicolon must not hide the next one."""
    words = ["", *map(word, items), "", ""]
    for index in range(start + 1, len(items) + 1):
        before, text, after = words[index - 1 : index + 2]
        updates = text == "UPDATE" and before not in ("ON", "FOR") and "SET" in words[index + 2 : index + 7]
        if updates or (text, after) in _OPENINGS or text == ";" or (text == "SELECT" and not may_query):
            raise UntraceableError("Another statement starts inside this one.", items[index - 1].start)


def _ignore(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    return None


def _unsupported(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    raise UntraceableError(f"{word(items[0])} is not traced here.", items[0].start, Reason.UNSUPPORTED)


_GRANTS = ("GRANT", "REVOKE", "DENY")
_OPENINGS = {("INSERT", "INTO"), ("INSERT", "ALL"), ("MERGE", "INTO"), ("DELETE", "FROM")} | {
    (verb, "TABLE") for verb in ("CREATE", "ALTER", "TRUNCATE", "DROP")
}
_DML: dict[str, Reader] = {
    **dict.fromkeys(("INSERT", "INS", "REPLACE", "UPSERT"), insert),
    **dict.fromkeys(("UPDATE", "UPD"), change.update),
    **dict.fromkeys(("DELETE", "DEL"), change.delete),
    "MERGE": change.merge,
}
_MAY_HOLD_DML: dict[str, Reader] = {
    **dict.fromkeys(("SELECT", "SEL", "VALUES", "("), select),
    **dict.fromkeys(("COPY", "BULK"), files.copy),
    **dict.fromkeys(("EXPLAIN", "AUDIT", "NOAUDIT", "SHOW", "HELP", "ASSOCIATE", "DISASSOCIATE"), _ignore),
    **dict.fromkeys(
        ("CALL", "EXEC", "EXECUTE", "DO", "PREPARE", "IMPORT", "EXPORT", "PUT", "GET", "CACHE"), _unsupported
    ),
    "WITH": _with,
    "FROM": insert_from,
}
_OTHERS: dict[str, Reader] = {
    **dict.fromkeys(
        ("COMMIT", "ROLLBACK", "SAVEPOINT", "SAVE", "RELEASE", "BEGIN", "START", "END", "BT", "ET"), _ignore
    ),
    **dict.fromkeys(("PURGE", "CHECKPOINT", "DESCRIBE", "DESC", "UNLOCK", "RESET", "FLUSH", "UNCACHE", "ADD"), _ignore),
    **dict.fromkeys(("ENABLE", "DISABLE"), _ignore),  # SQL Server's triggers
    **dict.fromkeys(("ANALYZE", "COLLECT", "COMPUTE", "RUNSTATS", "REORG", "VACUUM", "OPTIMIZE", "MSCK"), ddl.maintain),
    **dict.fromkeys(("LOCK", "REFRESH", "FLASHBACK", "REINDEX", "INVALIDATE"), ddl.maintain),
    **dict.fromkeys(("USE", "DATABASE"), ddl.use),
    **dict.fromkeys(("CREATE", "DECLARE"), ddl.create),
    **dict.fromkeys(_GRANTS, ddl.grant),
    "ALTER": ddl.alter,
    "SET": ddl.set_option,
    "COMMENT": ddl.comment,
    "DROP": ddl.drop,
    "RENAME": alter.rename,
    "TRUNCATE": alter.truncate,
    "LOAD": files.load,
}
VERBS = frozenset({*_DML, *_MAY_HOLD_DML, *_OTHERS, "LOCKING"})
"""What a statement can start with."""
