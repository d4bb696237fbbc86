"""A query as a statement, with the INTO that sends its rows to variables, a new table or a file."""

from odigraph_loaders.sql.host import Path, VariableReference
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.scope import QueryScope
from odigraph_loaders.sql.statements.clauses import ReturnedRows, variable, variables
from odigraph_loaders.sql.statements.files import unload
from odigraph_loaders.sql.statements.tables import create_from
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, split
from odigraph_loaders.sql.syntax.tokens import Item, Items, word, word_at

_AFTER_INTO = ("FROM", "WHERE", "UNION", "ORDER BY", "GROUP BY", "LIMIT")


def select(items: Items, queries: QueryTracer, scope: QueryScope) -> ReturnedRows | None:
    rows = _select(items, queries, scope)
    queries.ledger.notes.result = rows.relation if rows else None
    return rows


def _select(items: Items, queries: QueryTracer, scope: QueryScope) -> ReturnedRows | None:
    source, ledger = queries.source, queries.ledger
    start = find(items, ("INTO",))
    if start == len(items):
        items, assigned = _cut_assignments(items, queries) if source.dialect.name == "tsql" else (items, ())
        return ReturnedRows(queries.parse(items, scope), assigned)
    end = find(items, ("FROM",) if source.dialect.name == "oracle" else _AFTER_INTO, start)  # Oracle leaves LIMIT free.
    cursor = ItemCursor(items[start + 1 : end])
    start -= 2 * (word_at(items, start - 1) == "COLLECT" and word_at(items, start - 2) == "BULK")
    rows = queries.parse([*items[:start], *items[end:]], scope)
    if cursor.peek(1) == "" and cursor.skip(("OUTFILE", "DUMPFILE")):
        unload(rows, cursor.take().text, ledger)
        return None
    modifiers = cursor.skip(("STRICT", "TEMP", "TEMPORARY", "UNLOGGED", "TABLE")) if len(cursor.items) > 1 else set()
    into = variables(cursor.items[cursor.index :], source)
    may_name_table = source.dialect.name in ("tsql", "postgres", "generic") and len(into) == 1
    if not may_name_table or _is_variable(into[0].path, queries):
        return ReturnedRows(rows, into)
    create_from(source.object_name(cursor), "temporary" if modifiers & {"TEMP", "TEMPORARY"} else "table", rows, ledger)
    return None


def _is_variable(path: Path, queries: QueryTracer) -> bool:
    return path[0].startswith((":", "@")) or queries.host.variable(path) is not None


def _cut_assignments(items: Items, queries: QueryTracer) -> tuple[Items, tuple[VariableReference, ...]]:
    """Takes the variables out of T-SQL's `SELECT @a = x, @b += y`."""
    start = find(items, ("@", "FROM"), find(items, ("SELECT",)))
    end = find(items, _AFTER_INTO, start)
    members = split(items[start:end])
    if not members or not all(word_at(member, 0) == "@" and "=" in map(word, member[2:4]) for member in members):
        return items, ()
    kept: list[Item] = []
    index = start
    for member in members:
        kept += member[3:] if word(member[2]) == "=" else [*member[:3], *member[4:]]
        index += len(member) + 1
        kept += items[index - 1 : min(index, end)]
    assigned = tuple(VariableReference(variable(member[:2], queries.source)) for member in members)
    return [*items[:start], *kept, *items[end:]], assigned
