"""CREATE TABLE and CREATE VIEW, and SELECT INTO, which creates a table too."""

import re
from collections.abc import Sequence
from typing import Literal

from odigraph.gap_reasons import Reason
from odigraph.logic.form import LoadMode
from odigraph.model import Operation, Subtype
from odigraph_loaders.names import ObjectName, ResolvedTable, ViewBases
from odigraph_loaders.sql.host import Host
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.ranges import rename, report_unknown_star
from odigraph_loaders.sql.query.relations import ResultColumn, RowSet, TableRead, lineage_of, unimplied
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.statements.clauses import column_list
from odigraph_loaders.sql.statements.files import external_files, load_external, write_file
from odigraph_loaders.sql.syntax.blocks import SelectClauses
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, group_at, is_name, is_query, split
from odigraph_loaders.sql.syntax.source import StatementSource
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Items, word, word_at
from odigraph_loaders.trace import DefinedColumn, Definition

TableType = Literal["table", "view", "materialized_view", "temporary", "external"]

_MAX_SUBTYPES = 20
_CONSTRAINTS = frozenset({"CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK", "LIKE"})
_CONSTRAINTS_BEFORE = {
    "PRIMARY": ("KEY",),
    "FOREIGN": ("KEY",),
    "SUPPLEMENTAL": ("LOG",),
    "PERIOD": ("FOR",),
    "SCOPE": ("FOR",),
    "EXCLUDE": ("USING", "("),
    "FULLTEXT": ("KEY", "INDEX"),
}
_AFTER_TYPE = frozenset(
    {"NOT", "NULL", "DEFAULT", "CONSTRAINT", "PRIMARY", "PRIMARY KEY", "UNIQUE", "CHECK", "REFERENCES", "GENERATED"}
    | {"AS", "IDENTITY", "AUTO_INCREMENT", "COMMENT", "COLLATE", "ENCRYPT", "INVISIBLE", "VISIBLE", "SORT", "ENABLE"}
    | {"FORMAT", "TITLE", "COMPRESS", "CHARACTER SET"}
)


def create_table(
    cursor: ItemCursor, kind: TableType, queries: QueryTracer, scope: QueryScope, *, replaces: bool
) -> None:
    source, ledger, items = queries.source, queries.ledger, cursor.items
    guarded = cursor.accept("IF", "NOT", "EXISTS")
    name = source.object_name(cursor)
    if cursor.peek() == ",":  # Teradata's options come before the columns.
        cursor.until("(", "AS")
    attributes = _attributes(source.object_name(cursor), ledger) if cursor.accept("OF") else None
    listed = group_at(items, cursor.index)
    members = column_definitions(cursor.bracketed()) if listed and not is_query(listed.items) else []
    query = _query_start(items, cursor.index)
    options = items[cursor.index : query]
    if word_at(options, partitions := find(options, ("PARTITIONED BY",))) and (
        group := group_at(options, partitions + 1)
    ):
        members += [member for member in split(group.items) if len(member) > 1]
    columns = declared_columns(members, ledger) if attributes is None else attributes
    if word_at(options, find(options, ("ORGANIZATION",)) + 1) == "EXTERNAL":
        kind = "external"
    files = list(external_files(options, ledger)) if kind == "external" else []
    if query < len(items):
        rows = queries.parse(_without_options(items[query:]), scope)
        if attributes is not None and len(attributes) != len(rows.entries()):
            columns = []
            ledger.gap(Reason.UNKNOWN_COLUMNS, f"The attributes of the type of {name.name} are not known by position.")
        if kind == "materialized_view" and not columns:
            rows = _named_by_text(rows, items[query:], ledger)
        rows = rename(rows, [column.name for column in columns], ledger) if columns else rows
        create_from(name, kind, rows, ledger, guarded=guarded, replaces=replaces)
        for file in files:
            write_file(rows, file, ledger)
    elif model := _model(options, members):
        rows = ledger.open(source.object_name(ItemCursor(model, 1)), ledger.line)
        if word(model[0]) in ("LIKE", "TABLE") or "NO" in map(word, model):
            known = None if rows.unknowns else [DefinedColumn(each) for each in rows.names()] + columns
            define(name, kind, known, ledger, guarded=guarded, replaces=replaces)
        else:
            create_from(name, kind, rows, ledger, guarded=guarded, replaces=replaces)
    elif kind in ("view", "materialized_view") or not (members or options or attributes is not None):
        raise cursor.error("A query or a list of columns")
    elif table := define(name, kind, columns or None, ledger, guarded=guarded, replaces=replaces):
        load_external(files, table, [column.name for column in columns] or None, ledger)
        trace_column_clauses(members, table, queries)
        marks = ("IDENTITY", "AS", "ROWVERSION") if source.dialect.name == "tsql" else ("INVISIBLE",)
        automatic = (member for member in members if find(member, marks, 1) < len(member))
        ledger.objects.automatic[table.table] = {source.spelled(member[0]) for member in automatic}


def _attributes(name: ObjectName, ledger: StatementLedger, depth: int = 0) -> list[DefinedColumn]:
    """Returns the columns of `TABLE t OF type`, if the type was harvested."""
    code = ledger.objects.names.stored_code(ledger.objects.qualified(name))
    if code is None or depth > _MAX_SUBTYPES:
        return []
    source = StatementSource(re.split(r"\n/\n", code.text)[0], 1, ledger.source.dialect, {}, Host())
    source.tokenize()
    cursor = ItemCursor(source.items)
    cursor.until("UNDER", "(")
    inherited = _attributes(source.object_name(cursor), ledger, depth + 1) if cursor.accept("UNDER") else []
    members = split(group.items) if (group := cursor.group()) else []
    own = [member for member in members if member and not {"FUNCTION", "PROCEDURE", "PRAGMA"} & set(map(word, member))]
    return inherited + [DefinedColumn(source.spelled(member[0])) for member in own]


def _named_by_text(rows: RowSet, query: Items, ledger: StatementLedger) -> RowSet:
    """Oracle names a materialized view's column without an alias after its expression, as in SUM(AMOUNT)."""
    entries, start = rows.entries(), find(query, ("SELECT",))
    members = SelectClauses(query, start).select_list() if start < len(query) else []
    if ledger.source.dialect.name != "oracle" or rows.unknowns or len(members) != len(entries):
        return rows
    texts = (ledger.source.labelled(ledger.source.text[member[0].start : member[-1].end + 1]) for member in members)
    names = (entry.name if isinstance(entry, ResultColumn) else None for entry in entries)
    return rows.renamed([name or "".join(text.split()).upper() for name, text in zip(names, texts, strict=True)])


def create_from(
    name: ObjectName,
    kind: TableType,
    rows: RowSet,
    ledger: StatementLedger,
    *,
    guarded: bool = False,
    replaces: bool = False,
) -> None:
    entries = rows.entries()
    is_known = len(rows.names()) == len(entries)
    columns = [DefinedColumn(each) for each in rows.names()] if is_known else None
    table = define(name, kind, columns, ledger, guarded=guarded, replaces=replaces)
    if table is None:
        return
    for entry in entries:
        column = entry.name if isinstance(entry, ResultColumn) else None
        if column and not is_known:
            ledger.objects.learnt(table.table)[ledger.source.dialect.key(column)] = column
        ledger.flow(lineage_of(entry), table, column)
    ledger.flow(unimplied(rows.shaping, rows.origins()), table, None)
    ledger.notes.fill(table.table, rows, LoadMode.REPLACE)
    if rows.unknowns:
        report_unknown_star(rows, ledger)
    elif not is_known:
        ledger.gap(Reason.UNKNOWN_COLUMNS, f"A column of {table.table} has no name.", tables=[table.table])
    ledger.objects.views.pop(table.table, None)
    if kind == "view" and (bases := _bases(rows, ledger)):
        ledger.objects.views[table.table] = bases


def _bases(rows: RowSet, ledger: StatementLedger) -> ViewBases | None:
    columns = {}
    for entry in rows.entries():
        if isinstance(entry, ResultColumn) and entry.name and len(entry.lineage) == 1:
            (origin,) = entry.lineage
            if origin.column and origin.subtype is Subtype.IDENTITY and (base := ledger.reading(origin.table)):
                columns[entry.name] = base.resolved, origin.column
    stars = [unknown.table.resolved for unknown in rows.unknowns if unknown.table]
    tables = [*(table for table, _ in columns.values()), *stars]
    return ViewBases(tables[0], columns, stars[0] if len(stars) == 1 else None) if tables else None


def define(
    name: ObjectName,
    kind: TableType,
    columns: Sequence[DefinedColumn] | None,
    ledger: StatementLedger,
    *,
    guarded: bool = False,
    replaces: bool = False,
) -> ResolvedTable | None:
    table = ledger.resolve(name, own=True)
    if table is None:
        return None
    kind = "temporary" if name.name.startswith(("#", "@")) else kind
    names = None if columns is None else tuple(column.name for column in columns)
    ledger.objects.create(table.table, names)
    ledger.definitions.append(Definition(table.table, kind, None if columns is None else tuple(columns), ledger.line))
    clears = replaces and kind == "table"
    ledger.write(table, Operation.CREATE, names or (), any_column=names is None, clears=clears, guarded=guarded)
    return table._replace(columns=names)


def column_definitions(items: Items) -> list[Items]:
    """Splits at commas, but not at those of a type such as MAP<STRING, INT>."""
    members: list[Items] = []
    depth = 0
    for member in split(items):
        if depth <= 0:
            members.append(member)
        if depth > 0 or word_at(member, 2) == "<":
            depth += sum(word(item).count("<") - word(item).count(">") for item in member)
    return members


def declared_columns(members: Sequence[Items], ledger: StatementLedger) -> list[DefinedColumn]:
    source, columns = ledger.source, []
    for member in filter(None, members):
        if not _is_constraint(member) and not ledger.is_pasted(member[0].text):
            words = member[1 : find(member, _AFTER_TYPE, 1)]
            text = " ".join(source.text[words[0].start : words[-1].end + 1].split()) if words else None
            columns.append(DefinedColumn(source.spelled(member[0]), text and source.labelled(text)))
    return columns


def trace_column_clauses(members: Sequence[Items], table: ResolvedTable, queries: QueryTracer) -> None:
    """A virtual column is computed from its neighbours, and a foreign key needs its parent."""
    source, ledger = queries.source, queries.ledger
    for member in members:
        cursor = ItemCursor(member)
        cursor.until("AS", "REFERENCES")
        if cursor.accept("REFERENCES"):
            parent = ledger.open(source.object_name(cursor), ledger.line)
            if isinstance(parent, TableRead) and parent.resolved.table == table.table:
                parent.references -= 1
                continue
            for path in column_list(cursor, source) or ():
                queries.expressions.columns.of(parent, path[-1], member[0].start)
        elif cursor.accept("AS") and cursor and cursor.peek() not in ("IDENTITY", "ROW") and not _is_constraint(member):
            # Not through the ledger: the table does not exist yet, so it cannot be read.
            scope = QueryScope(source.dialect)
            scope.add(RangeVariable(table.table.name, TableRead(table, ledger.line, ledger.objects, source.dialect)))
            formula = cursor.until("VIRTUAL", "STORED", "PERSISTED", "NOT", "CONSTRAINT", "CHECK", "UNIQUE", "COMMENT")
            lineage = queries.expressions.parsed_value(formula, scope)
            ledger.flow(lineage, table, source.spelled(member[0]))


def _is_constraint(member: Items) -> bool:
    first = word(member[0])
    if first in ("KEY", "INDEX"):  # MySQL's `KEY name (a, b)`, but not a column `key CHAR(3)`
        group = next((item for item in member[1:3] if isinstance(item, BracketGroup)), None)
        return bool(group and group.items and is_name(group.items[0]))
    return first in _CONSTRAINTS or word_at(member, 1) in _CONSTRAINTS_BEFORE.get(first, ())


def _query_start(items: Items, start: int) -> int:
    for index in range(start, len(items)):
        text = word(items[index])
        if text in ("SELECT", "SEL") or (isinstance(items[index], BracketGroup) and is_query(items[index : index + 1])):
            return index
        if text == "AS" and (is_query(items[index + 1 :]) or word_at(items, index + 1) == "LOCKING"):
            return find(items, ("SELECT", "SEL", "WITH", "VALUES", "("), index)
    return len(items)


def _without_options(query: Items) -> Items:
    """Teradata and DB2 put options after the query."""
    for index, item in enumerate(query):
        if index and word(item) in ("WITH", "DEFINITION", "DATA") and word_at(query, index + 1) in _AFTER_QUERY:
            return query[:index]
    return query


_AFTER_QUERY = ("DATA", "NO", "ONLY", "INITIALLY")


def _model(options: Items, members: Sequence[Items]) -> Items | None:
    """Returns the table that the new one copies, after the word that says so: LIKE, CLONE, AS or FOR EXCHANGE WITH
    TABLE.
    """
    exchange = find(options, ("EXCHANGE",))
    if exchange < len(options):
        return options[exchange + 2 :]
    if word_at(options, 0) in ("DEEP", "SHALLOW"):
        return options[1:]
    if (word_at(options, 0), word_at(options, 1)) == ("AS", "TABLE"):
        return [options[0], *options[2:]]
    return next((each for each in (options, *members) if word_at(each, 0) in ("LIKE", "CLONE", "AS")), None)
