"""CREATE, ALTER and DROP by the kind of object, and the statements that move no data."""

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.host import HostValue
from odigraph_loaders.sql.objects import PUBLIC
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import by_position
from odigraph_loaders.sql.query.scope import QueryScope
from odigraph_loaders.sql.statements.alter import alter_table, drop_tables, named_columns
from odigraph_loaders.sql.statements.clauses import tuple_of
from odigraph_loaders.sql.statements.tables import TableType, create_table
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, split
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.sql.syntax.tokens import STRINGS, BracketGroup, Items, UntraceableError, word

_CODE = frozenset(
    {"PROCEDURE", "PROC", "FUNCTION", "PACKAGE", "TRIGGER", "MACRO", "TASK", "PIPE", "STREAM", "RULE", "EVENT"}
)
_WITHOUT_DATA = frozenset(
    {"USER", "ROLE", "TABLESPACE", "TYPE", "SCHEMA", "DATABASE", "CONTEXT", "PROFILE", "SYSTEM", "STATISTICS", "LOGIN"}
    | {"EXTENSION", "DOMAIN", "STAGE", "FORMAT", "WAREHOUSE", "DIMENSION", "CLUSTER", "RESTORE", "PARTITION", "DEFAULT"}
    | {"POLICY", "AUDIT", "CREDENTIAL", "KEY", "CERTIFICATE", "CATALOG", "AUTHORIZATION", "LIBRARY", "INDEXTYPE"}
    | {"EDITION", "OUTLINE", "AGGREGATE", "CAST", "LANGUAGE", "SERVER", "COLLATION", "OPERATOR", "SOURCE"}
)
_INDEXES = ("CLUSTERED INDEX", "NONCLUSTERED INDEX")  # Each is one token.
_KINDS = (
    _CODE
    | _WITHOUT_DATA
    | {"TABLE", "VIEW", "SYNONYM", "ALIAS", "INDEX", "SEQUENCE", "DIRECTORY", "SESSION", "SNAPSHOT", *_INDEXES}
)
_TEMPORARY = frozenset({"TEMPORARY", "TEMP", "VOLATILE"})
_NOT_TABLES = _WITHOUT_DATA | _CODE | {"DIRECTORY", "SEQUENCE", "ALL", "FUTURE", "INDEX", "JAVA", "*"}


def _kind(items: Items) -> tuple[str, set[str], ItemCursor]:
    """Returns the kind of object, the words before it, and what follows."""
    index = find(items, _KINDS, 1)
    if index == len(items):
        raise UntraceableError("This kind of object is not traced.", items[0].start, Reason.UNSUPPORTED)
    cursor, kind = ItemCursor(items, index + 1), word(items[index])
    if kind == "DATABASE" and cursor.accept("LINK"):
        kind = "LINK"
    elif kind in ("VIEW", "SNAPSHOT") and cursor.accept("LOG", "ON"):
        kind = "LOG"
    elif kind in _INDEXES:
        kind = "INDEX"
    elif kind == "SNAPSHOT":  # The old word for a materialized view.
        return "VIEW", {"MATERIALIZED"}, cursor
    return kind, set(map(word, items[:index])), cursor


def create(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    kind, modifiers, cursor = _kind(items)
    source, ledger, objects = queries.source, queries.ledger, queries.ledger.objects
    if kind in ("TABLE", "VIEW"):
        return create_table(cursor, _table_type(kind, modifiers), queries, scope, replaces="REPLACE" in modifiers)
    cursor.accept("IF", "NOT", "EXISTS")
    if kind in ("SYNONYM", "ALIAS"):
        name = _synonym(cursor, modifiers, ledger)
        cursor.until("FOR")
        cursor.expect("FOR")
        target = source.object_name(cursor)
        if not ledger.is_pasted(f"{name} {target}"):
            objects.set_synonym(name, target)
        elif not ledger.is_pasted(str(name)):
            objects.run_time_synonyms.add(objects.qualified(name))
    elif kind == "LINK":
        link = ".".join(source.path(cursor)).upper()
        using = find(items, ("USING",)) + 1
        # A connect string may start with user/password@.
        objects.links[link] = items[using].text.rpartition("@")[2] if using < len(items) else ""
    elif kind == "DIRECTORY" and items[-1].token_type in STRINGS:
        objects.directories[source.path(cursor)[-1]] = items[-1].text
    elif kind in ("INDEX", "STATISTICS", "LOG"):
        _touch(cursor if kind == "LOG" else _after(items, "ON"), ledger)
    elif kind == "SEQUENCE":
        queries.expressions.columns.sequence(source.path(cursor))
    elif kind in _CODE:
        raise UntraceableError(f"The code of this {kind.lower()} is not traced.", items[0].start, Reason.UNSUPPORTED)
    return None


def alter(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    kind, modifiers, cursor = _kind(items)
    if kind == "VIEW" and find(items, ("SELECT",)) < len(items):
        create_table(cursor, _table_type(kind, modifiers), queries, scope, replaces=True)
    elif kind in ("TABLE", "VIEW"):
        alter_table(cursor, queries)
    elif kind == "SESSION":
        _use_schema(_after(items, "CURRENT_SCHEMA"), queries.ledger)
    elif kind == "INDEX":
        _touch(_after(items, "ON"), queries.ledger)
    elif kind == "SEQUENCE":
        queries.expressions.columns.sequence(queries.source.path(cursor))


def drop(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    kind, modifiers, cursor = _kind(items)
    if kind in ("TABLE", "VIEW"):
        return drop_tables(cursor, queries.ledger)
    cursor.accept("IF", "EXISTS")
    if kind in ("SYNONYM", "ALIAS"):
        queries.ledger.objects.set_synonym(_synonym(cursor, modifiers, queries.ledger), None)
    elif kind == "INDEX":
        _touch(_after(items, "ON"), queries.ledger)
    elif kind == "DATABASE" or (kind in ("USER", "SCHEMA") and word(items[-1]) == "CASCADE"):
        queries.ledger.gap(Reason.UNSUPPORTED, f"A whole {kind.lower()} is dropped, with all its tables.")
    return None


def use(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    """Follows USE, and Teradata's DATABASE."""
    cursor, ledger = ItemCursor(items, 1), queries.ledger
    kind = cursor.skip(("DATABASE", "SCHEMA", "CATALOG", "ROLE", "WAREHOUSE", "SECONDARY")) if len(items) > 2 else set()
    dialect = queries.source.dialect.name
    if kind & {"ROLE", "WAREHOUSE", "SECONDARY"}:
        return
    if "CATALOG" in kind or (dialect in ("tsql", "snowflake") and "SCHEMA" not in kind and cursor.peek(1) != "."):
        name = queries.source.path(cursor)[0]
        ledger.is_pasted(name)
        ledger.objects.catalog = name
    else:
        _use_schema(cursor, ledger)


def set_option(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    cursor = ItemCursor(items, 1)
    cursor.skip(("SESSION", "LOCAL", "CURRENT"))
    if cursor.skip(("SCHEMA", "CURRENT_SCHEMA", "SEARCH_PATH")):
        _use_schema(cursor, queries.ledger)
    elif cursor.accept("IDENTITY_INSERT"):
        _touch(cursor, queries.ledger)
    elif queries.source.dialect.name == "snowflake" and cursor.peek(1) == "=":
        _set_variables(cursor, queries, scope)


def _set_variables(cursor: ItemCursor, queries: QueryTracer, scope: QueryScope) -> None:
    """Follows Snowflake's `SET v = x`, or `SET (v, w) = (...)`. Statements name them as `$v`, which reads as a bind."""
    source, left = queries.source, cursor.until("=")
    right, names = cursor.rest()[1:], split(left[0].items) if isinstance(left[0], BracketGroup) else [left]
    if len(names) > 1:
        lineages = by_position(tuple_of(right, queries, scope).entries(), len(names))
    else:
        lineages = [queries.expressions.parsed_value(right, scope)]
    for name, lineage in zip(names, lineages, strict=True):
        queries.host.assign((f":{source.spelled(name[0])}",), HostValue(frozenset(lineage)))


def grant(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    cursor = _after(items, "ON")
    if cursor.accept("OBJECT"):
        cursor.accept("::")
    _touch(cursor, queries.ledger, is_table=not {"EXECUTE", "EXEC", "USAGE"} & set(map(word, items[: cursor.index])))


def comment(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    cursor = _after(items, "ON")
    if cursor.accept("COLUMN"):
        *table, column = queries.source.path(cursor)
        resolved = queries.ledger.resolve(object_name(tuple(table))) if table else None
        if resolved and not queries.ledger.is_pasted(column):
            queries.ledger.write(resolved, Operation.ALTER, [column])
    else:
        _touch(cursor, queries.ledger)


def maintain(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    """Statistics, locks and the like need their table, and leave its data alone."""
    cursor = (
        _after(items, "ON")
        if word(items[0]) == "COLLECT" and find(items, ("ON",)) < len(items)
        else ItemCursor(items, 1)
    )
    cursor.skip(("STATISTICS", "STATS", "REPAIR", "ON", "FULL", "ANALYZE", "VERBOSE", "METADATA"))
    cursor.group()
    _touch(cursor, queries.ledger)


def _touch(cursor: ItemCursor, ledger: StatementLedger, *, is_table: bool = True) -> None:
    cursor.skip(("TABLE", "TABLES", "MATERIALIZED", "VIEW", "ONLY"))
    is_other = (cursor.peek() in _NOT_TABLES and cursor.peek(1) not in (".", "(", "TO", "")) or cursor.peek() == "*"
    if not cursor or not is_table or is_other or cursor.peek(2) == "*":
        return
    if table := ledger.resolve(ledger.source.object_name(cursor)):
        guarded = "EXISTS" in map(word, cursor.items)
        ledger.write(table, Operation.ALTER, named_columns(cursor.rest(), table, ledger), guarded=guarded)


def _after(items: Items, keyword: str) -> ItemCursor:
    return ItemCursor(items, find(items, (keyword,)) + 1)


def _use_schema(cursor: ItemCursor, ledger: StatementLedger) -> None:
    """A schema that only a variable knows stays in the names that follow, so each of them is a gap too."""
    cursor.skip(("=", "TO"))
    if cursor:
        *catalog, schema = ledger.source.path(cursor)
        ledger.is_pasted(schema)
        ledger.objects.schema = schema
        ledger.objects.catalog = catalog[0] if catalog else ledger.objects.catalog


def _synonym(cursor: ItemCursor, modifiers: set[str], ledger: StatementLedger) -> ObjectName:
    name = ledger.source.object_name(cursor)
    return name._replace(schema=PUBLIC) if PUBLIC in modifiers else name


def _table_type(kind: str, modifiers: set[str]) -> TableType:
    if kind == "VIEW":
        return "materialized_view" if "MATERIALIZED" in modifiers else "view"
    if "EXTERNAL" in modifiers:
        return "external"
    return "temporary" if modifiers & _TEMPORARY else "table"
