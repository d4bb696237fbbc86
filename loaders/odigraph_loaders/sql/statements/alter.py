"""ALTER TABLE, RENAME, TRUNCATE and the dropping of tables."""

from collections.abc import Iterator

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.column_lists import column_finder
from odigraph_loaders.names import ObjectName, ResolvedTable
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.scope import QueryScope
from odigraph_loaders.sql.statements.files import external_files, load_external
from odigraph_loaders.sql.statements.tables import declared_columns, trace_column_clauses
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, is_name, split
from odigraph_loaders.sql.syntax.source import leaves
from odigraph_loaders.sql.syntax.tokens import Items, word, word_at
from odigraph_loaders.trace import DefinedColumn, Definition

_ACTIONS = ("ADD", "DROP", "RENAME", "MODIFY", "ALTER", "SET", "CHANGE")
_PARTITIONS = ("PARTITION", "SUBPARTITION", "PARTITIONS", "SUBPARTITIONS")


def alter_table(cursor: ItemCursor, queries: QueryTracer) -> None:
    source, ledger = queries.source, queries.ledger
    guarded = cursor.accept("IF", "EXISTS")
    cursor.accept("ONLY")
    name = source.object_name(cursor)
    if (
        cursor.peek() == "RENAME"
        and cursor.peek(1) not in ("COLUMN", "CONSTRAINT", *_PARTITIONS)
        and cursor.peek(2) != "TO"
    ):
        cursor.skip(("RENAME", "TO", "AS"))
        return _rename(name, source.object_name(cursor), ledger, guarded=guarded)
    table, action = ledger.resolve(name, own=True), cursor.peek()
    if action in ("EXCHANGE", "SWAP", "SWITCH"):
        cursor.until("WITH", "TO")
        cursor.skip(("WITH", "TO", "TABLE"))
        other = ledger.resolve(source.object_name(cursor), own=True)
        return _exchange(table, other, action, ledger)
    if table is None:
        return None
    named = named_columns(cursor.items[cursor.index :], table, ledger)
    if action in ("TRUNCATE", "DROP") and cursor.peek(1) in _PARTITIONS:
        return ledger.write(table, Operation.TRUNCATE, guarded=guarded)
    if files := list(external_files(cursor.items[cursor.index :], ledger)):
        load_external(files, table, table.columns, ledger)
    changed = _alter_columns(cursor, table, queries)
    return ledger.write(table, Operation.ALTER, named | changed, guarded=guarded, reshapes=bool(changed))


def named_columns(items: Items, table: ResolvedTable, ledger: StatementLedger) -> set[str]:
    """Returns the table's known columns that appear in a clause that is not parsed."""
    find = column_finder(table.columns)
    names = (ledger.source.spelled(token) for token in leaves(items) if is_name(token))
    return {column for name in names if (column := find(name))}


def _alter_columns(cursor: ItemCursor, table: ResolvedTable, queries: QueryTracer) -> set[str]:
    """Keeps the run's list of columns up to date, and returns those that are added, dropped or renamed."""
    source, ledger = queries.source, queries.ledger
    columns, changed, verb = list(table.columns or ()), set(), ""
    for action in map(ItemCursor, _actions(cursor.rest())):
        if action.peek() in _ACTIONS:
            verb = word(action.take())
        is_column = bool(action.skip(("COLUMN", "COLUMNS", "UNUSED", "IF", "NOT", "EXISTS")))
        group = action.group()
        members = split(group.items) if group else [action.rest()]
        if not members or not members[0] or word(members[0][0]) in (*_PARTITIONS, "OVERFLOW"):
            continue
        names = [column.name for column in declared_columns(members, ledger)]
        if verb in ("ADD", "MODIFY"):
            _note_visibility(members, table, ledger)
        if verb == "ADD":
            columns += [name for name in names if name not in columns]
            trace_column_clauses(members, table._replace(columns=table.columns and tuple(columns)), queries)
        elif verb == "RENAME" and word_at(members[0], 1) == "TO" and names and len(members[0]) > 2:
            old = ledger.read(table, ledger.line)
            new = source.spelled(members[0][2])
            if not ledger.is_pasted(new):
                ledger.flow(old.assume(names[0]), table, new, source.evidence(source.items))
                columns = [new if column == old.spelling(names[0]) else column for column in columns]
                names.append(new)
        elif verb in ("DROP", "SET") and (is_column or (group and verb == "DROP")):
            columns = [column for column in columns if column.upper() not in map(str.upper, names)]
        else:
            continue
        changed.update(names)
    if changed and table.columns:
        ledger.objects.create(table.table, columns)
    return changed


def _note_visibility(members: list[Items], table: ResolvedTable, ledger: StatementLedger) -> None:
    """An INSERT without a list of columns skips those that are invisible."""
    for member in filter(None, members):
        name, words = ledger.source.spelled(member[0]), set(map(word, member[1:]))
        if "INVISIBLE" in words:
            ledger.objects.automatic.setdefault(table.table, set()).add(name)
        elif "VISIBLE" in words:
            ledger.objects.automatic.get(table.table, set()).discard(name)


def _actions(items: Items) -> Iterator[Items]:
    """Oracle puts no comma between `ADD a INT`, `ADD b INT` and `MODIFY (...)`."""
    for member in split(items):
        start = 0
        for index in range(1, len(member)):
            if _starts_action(member, index):
                yield member[start:index]
                start = index
        yield member[start:]


def _starts_action(items: Items, index: int) -> bool:
    verb, following = word(items[index]), word_at(items, index + 1)
    return verb in ("ADD", "MODIFY") or (verb == "DROP" and following in ("(", "COLUMN"))


def rename(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    cursor = ItemCursor(items, 1)
    if cursor.peek() in ("INDEX", "USER") and cursor.peek(1) != "TO":
        return
    cursor.skip(("TABLE", "VIEW"))
    for pair in map(ItemCursor, split(cursor.rest())):
        old = queries.source.object_name(pair)
        if not pair.skip(("TO", "AS")):
            raise pair.error("TO")
        _rename(old, queries.source.object_name(pair), queries.ledger)


def _rename(name: ObjectName, new_name: ObjectName, ledger: StatementLedger, *, guarded: bool = False) -> None:
    if new_name.schema is None:
        new_name = name._replace(name=new_name.name)
    old, new = ledger.resolve(name, own=True), ledger.resolve(new_name, own=True)
    if old:
        ledger.write(old, Operation.RENAME, clears=True, guarded=guarded)
    if new:
        columns = (old and old.columns) or new.columns
        if old:
            _move(old, new._replace(columns=columns), ledger)
        ledger.write(new, Operation.RENAME, columns or (), any_column=columns is None, guarded=guarded)
        ledger.objects.create(new.table, columns)
        ledger.definitions.append(
            Definition(new.table, "table", tuple(map(DefinedColumn, columns)) if columns else None, ledger.line)
        )
    if old:
        ledger.objects.drop(old.table)


def _exchange(table: ResolvedTable | None, other: ResolvedTable | None, action: str, ledger: StatementLedger) -> None:
    """In EXCHANGE PARTITION, two tables trade their rows. SWITCH only moves them, into an empty table or partition."""
    if table and other:
        if action != "SWITCH":
            _move(other, table, ledger)
        _move(table, other, ledger)
    for each in filter(None, (table, other)):
        ledger.write(each, Operation.EXCHANGE, each.columns or (), any_column=each.columns is None)


def _move(origin: ResolvedTable, target: ResolvedTable, ledger: StatementLedger) -> None:
    """Both tables have the same columns in the same order, so one list of them is enough."""
    read, evidence = ledger.read(origin, ledger.line), ledger.source.evidence(ledger.source.items)
    names = origin.columns or target.columns
    if names is None:
        names = tuple(ledger.objects.learnt(origin.table).values())
        ledger.flow(read.whole(), target, None, evidence)
        detail = f"The columns of {origin.table} and {target.table} are not known."
        ledger.gap(Reason.UNKNOWN_COLUMNS, detail, tables=[origin.table, target.table])
    targets = target.columns if target.columns and len(target.columns) == len(names) else names
    for name, into in zip(names, targets, strict=True):
        ledger.flow(read.assume(name), target, into, evidence)


def truncate(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    cursor = ItemCursor(items, 1)
    cursor.skip(("TABLE", "ONLY"))
    guarded = cursor.accept("IF", "EXISTS")
    is_partial = find(items, ("PARTITION", "WITH")) < len(items)
    for member in split(cursor.rest()) or [()]:
        if table := queries.ledger.resolve(queries.source.object_name(ItemCursor(member))):
            queries.ledger.write(table, Operation.TRUNCATE, clears=not is_partial, guarded=guarded)


def drop_tables(cursor: ItemCursor, ledger: StatementLedger) -> None:
    guarded = cursor.accept("IF", "EXISTS") or word(cursor.items[-1]) == "EXISTS"
    for member in split(cursor.rest()) or [()]:
        if table := ledger.resolve(ledger.source.object_name(ItemCursor(member)), own=True):
            ledger.write(table, Operation.DROP, clears=True, guarded=guarded)
            ledger.objects.drop(table.table)
