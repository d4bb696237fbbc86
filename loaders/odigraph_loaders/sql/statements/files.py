"""Statements that move data between files and tables, and the files behind external tables."""

import re
from collections.abc import Iterator, Sequence

from odigraph.gap_reasons import Reason
from odigraph.logic.form import LoadMode
from odigraph.model import Operation
from odigraph_loaders.names import ResolvedTable
from odigraph_loaders.resolving.places import file_table
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import ResultColumn, RowSet, TableRead, UnknownColumns, lineage_of
from odigraph_loaders.sql.query.scope import QueryScope
from odigraph_loaders.sql.statements.clauses import column_list
from odigraph_loaders.sql.statements.target import DmlTarget
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, group_at, split
from odigraph_loaders.sql.syntax.tokens import STRINGS, Items, word, word_at

_URL_SECRETS = re.compile(r"(://)(?:.*@)?([^?]*).*")


def file_at(path: str, ledger: StatementLedger, directory: str = "") -> ResolvedTable | None:
    """Returns None, with a gap, where the path is only known at run time."""
    if ledger.is_pasted(f"{directory}/{path}"):
        return None
    # A URL may hold credentials before its host and in its query.
    return ResolvedTable(file_table(_URL_SECRETS.sub(r"\1\2", path), directory))


def external_files(items: Items, ledger: StatementLedger) -> Iterator[ResolvedTable]:
    """Returns the files that a LOCATION clause names. Oracle's is inside ORGANIZATION EXTERNAL (..)."""
    source = ledger.source
    for index, item in enumerate(items):
        if word(item) == "EXTERNAL" and (group := group_at(items, index + 1)):
            items = group.items
            break
    at = find(items, ("DIRECTORY",)) + 1
    default = source.spelled(items[at]) if at < len(items) else ""
    at = find(items, ("LOCATION",)) + 1
    at += word_at(items, at) == "="
    group = group_at(items, at)
    for member in split(group.items) if group else [items[at : at + 1]]:
        if member and member[-1].token_type in STRINGS:
            directory = source.spelled(member[0]) if len(member) > 1 else default
            if file := file_at(member[-1].text, ledger, ledger.objects.directories.get(directory, directory)):
                yield file


def load_external(
    files: Sequence[ResolvedTable], table: ResolvedTable, columns: Sequence[str] | None, ledger: StatementLedger
) -> None:
    """A file's fields are named after the columns that they fill."""
    for file in files:
        read = ledger.read(file, ledger.line)
        evidence = ledger.source.evidence(ledger.source.items)
        for column in columns or ():
            ledger.flow(
                read.assume(column), table, column, evidence and evidence._replace(text=f"LOCATION {file.table.name}")
            )
        if columns is None:
            ledger.flow(read.whole(), table, None)
            ledger.gap(Reason.UNKNOWN_COLUMNS, f"The columns of {table.table} are not known.", tables=[table.table])


def unload(rows: RowSet, path: str, ledger: StatementLedger) -> None:
    file = file_at(path, ledger)
    if file:
        write_file(rows, file, ledger)


def write_file(rows: RowSet, file: ResolvedTable, ledger: StatementLedger) -> None:
    for entry in rows.entries():
        ledger.flow(lineage_of(entry), file, entry.name if isinstance(entry, ResultColumn) else None)
    if len(rows.names()) < len(rows.entries()):
        ledger.gap(Reason.UNKNOWN_COLUMNS, f"Not all fields of {file.table.name} have a known name.")
    ledger.flow(rows.shaping, file, None)
    ledger.notes.fill(file.table, rows, LoadMode.REPLACE)
    ledger.write(file, Operation.INSERT, rows.names(), any_column=bool(rows.unknowns))


def load(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    """Traces `LOAD DATA INFILE 'f' INTO TABLE t`."""
    cursor = ItemCursor(items)
    cursor.until("INFILE", "INPATH")
    cursor.take()
    path = cursor.take().text
    clears = cursor.accept("OVERWRITE")
    cursor.until("TABLE")
    cursor.expect("TABLE")
    target = DmlTarget.named(queries.ledger, Operation.INSERT, queries.source.object_name(cursor))
    _load(path, target, queries.ledger, clears=clears and cursor.peek() != "PARTITION")


def copy(items: Items, queries: QueryTracer, scope: QueryScope) -> None:
    """Traces COPY t FROM 'f', COPY t TO 'f', COPY INTO t FROM @stage, COPY INTO @stage FROM t, and BULK INSERT."""
    cursor, source, ledger = ItemCursor(items, 1), queries.source, queries.ledger
    cursor.skip(("INTO", "INSERT"))
    left = cursor.until("FROM", "TO")
    is_outgoing = word(cursor.take()) == "TO"
    right = cursor.rest()
    if _path(left, ledger):
        left, right, is_outgoing = right, left, True
    cursor, path = ItemCursor(left), _path(right, ledger)
    if is_outgoing and path:
        query = cursor.group()
        rows = queries.parse(query.items, scope) if query else ledger.open(source.object_name(cursor), ledger.line)
        if isinstance(rows, TableRead) and (columns := column_list(cursor, source)):
            rows = RowSet(source.dialect, [ResultColumn(name, rows.assume(name)) for *_, name in columns])
        unload(rows, path, ledger)
    elif not is_outgoing:
        _load(path, DmlTarget.named(ledger, Operation.INSERT, source.object_name(cursor)), ledger)
    else:
        raise cursor.error("A file")


def _path(items: Items, ledger: StatementLedger) -> str | None:
    if items and items[0].token_type in STRINGS:
        return items[0].text
    return ledger.source.text[items[0].start :].split()[0].rstrip(";") if word_at(items, 0).startswith("@") else None


def _load(path: str | None, target: DmlTarget, ledger: StatementLedger, *, clears: bool = False) -> None:
    file = file_at(path, ledger) if path else None
    target.fill(UnknownColumns(file and ledger.read(file, ledger.line), {}).tables())
    target.finish({}, clears=clears)
    tables = [table.resolved.table for table in target.tables()]
    ledger.gap(Reason.UNKNOWN_COLUMNS, "The fields of the file that is loaded are not known.", tables=tables)
