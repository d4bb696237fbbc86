"""The clauses that several kinds of DML share: SET, VALUES, RETURNING, OUTPUT and LOG ERRORS."""

from typing import NamedTuple

from odigraph.model import Operation, Subtype
from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.host import HostValue, Index, Path, VariableReference
from odigraph_loaders.sql.query.nodes import index_of
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import (
    Lineage,
    ResultColumn,
    RowSet,
    TableRead,
    UnknownColumns,
    carry,
    in_order,
)
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.statements.target import DmlTarget, row
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, find_keyword, group_at, is_query, split
from odigraph_loaders.sql.syntax.source import StatementSource
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Items, word, word_at

_TRAILING_WORDS = frozenset({"LOG", "RETURN", "RETURNING", "OUTPUT", "OPTION", "CURRENT"})
_AFTER_OUTPUT = ("SELECT", "VALUES", "FROM", "WHERE", "EXEC", "EXECUTE", "DEFAULT", "OPTION")


class ReturnedRows(NamedTuple):
    """What a statement hands back, and the variables that receive it."""

    relation: RowSet
    into: tuple[VariableReference, ...] = ()


class ExtraClauses(NamedTuple):
    """The clauses that say what else becomes of the rows that DML writes."""

    returning: Items = ()
    output: Items = ()
    logs_errors: bool = False
    error_tables: tuple[ObjectName, ...] = ()


_NO_EXTRAS = ExtraClauses()


def cut_extras(items: Items, source: StatementSource) -> tuple[Items, ExtraClauses]:
    extras, index = _NO_EXTRAS, 0
    if source.dialect.name != "db2" and not any(map(source.upper.__contains__, _TRAILING_WORDS)):
        return items, extras
    while (index := find(items, _TRAILING_WORDS, index + 1)) < len(items):
        cursor, is_tsql = ItemCursor(items, index), source.dialect.name == "tsql"
        if cursor.accept("LOG", "ERRORS"):
            named = (source.object_name(cursor),) if cursor.accept("INTO") else ()
            cursor.group()
            if cursor.accept("REJECT", "LIMIT"):
                cursor.take()
            extras = extras._replace(logs_errors=True, error_tables=extras.error_tables + named)
        elif cursor.accept("CURRENT", "OF"):
            index -= 1
            source.path(cursor)
        elif is_tsql and cursor.accept("OPTION"):
            cursor.group()
        elif is_tsql and cursor.accept("OUTPUT"):
            extras = extras._replace(output=cursor.until(*_AFTER_OUTPUT))
        elif _is_returning(items, index, source):
            end = find_keyword(items, ("LOG",), index + 2)
            extras = extras._replace(returning=cursor.up_to(end)[1:])
        else:
            continue
        items, index = [*items[:index], *items[cursor.index :]], index - 1
    return items, extras


def _is_returning(items: Items, index: int, source: StatementSource) -> bool:
    if not word(items[index]).startswith("RETURN"):
        return False
    if source.dialect.name == "oracle":
        return find(items, ("INTO", "FROM"), index) == find(items, ("INTO",), index) < len(items)
    return word(items[index]) == "RETURNING"


def finish(
    target: DmlTarget, extras: ExtraClauses, scope: QueryScope, queries: QueryTracer, *, clears: bool = False
) -> ReturnedRows | None:
    """Records the write, and what the extra clauses make of it."""
    ledger = queries.ledger
    target.finish(scope.shaping, clears=clears)
    error_tables = extras.error_tables
    if extras.logs_errors and not error_tables:
        tables = [table.resolved.table for table in target.tables()]
        error_tables = tuple(ObjectName(f"ERR$_{table.name[:25]}", table.schema or None) for table in tables)
    for name in error_tables:
        rejected = DmlTarget.named(ledger, Operation.INSERT, name)
        rejected.fill(target.values)
        rejected.finish({})
    if not (extras.returning or extras.output):
        return None
    return _hand_back(target, extras, scope, queries)


def _hand_back(target: DmlTarget, extras: ExtraClauses, outer: QueryScope, queries: QueryTracer) -> ReturnedRows | None:
    """RETURNING and OUTPUT read the rows that were written."""
    ledger, source, scope = queries.ledger, queries.source, outer.child()
    scope.add(target.member)
    for name in ("inserted", "deleted", "old", "new"):
        scope.named[source.dialect.key(source.dialect.fold(name))] = [RangeVariable(name, target.member.relation)]
    cursor = ItemCursor(extras.returning or extras.output)
    listed = cursor.until("INTO", "BULK")
    members = [member[word_at(member, 0) in ("OLD", "NEW") and word_at(member, 1) != "." :] for member in split(listed)]
    nodes = [source.clause("SELECT {}", member).expressions[0] for member in members]
    relation = RowSet(source.dialect, queries.select_list(nodes, members, scope), outer.shaping)
    cursor.accept("BULK", "COLLECT")
    if not cursor.accept("INTO"):
        return ReturnedRows(relation)
    if extras.returning:
        return ReturnedRows(relation, variables(cursor.rest(), source))
    copy = DmlTarget.named(ledger, Operation.INSERT, source.object_name(cursor))
    copy.insert(column_list(cursor, source), relation)
    copy.finish(relation.shaping)
    return None


def variables(items: Items, source: StatementSource) -> tuple[VariableReference, ...]:
    return tuple(VariableReference(variable(member, source), _indexes(member, source)) for member in split(items))


def _indexes(items: Items, source: StatementSource) -> tuple[tuple[Index, ...], ...]:
    by_part: list[tuple[Index, ...]] = [()]
    for item in items:
        if isinstance(item, BracketGroup):
            by_part[-1] += (index_of(source.expression(item.items), source),)
        elif word(item) == ".":
            by_part.append(())
    return tuple(by_part)


def variable(items: Items, source: StatementSource) -> Path:
    """Returns a variable's path, without subscripts."""
    return source.dotted([item for item in items if not isinstance(item, BracketGroup)])


def column_list(cursor: ItemCursor, source: StatementSource) -> list[Path] | None:
    group = group_at(cursor.items, cursor.index)
    if group is None or is_query(group.items):
        return None
    cursor.index += 1
    return list(map(source.dotted, split(group.items))) or None


def target_columns(cursor: ItemCursor, queries: QueryTracer) -> list[Path] | None:
    """Returns the column list of an INSERT."""
    start, columns = cursor.index, column_list(cursor, queries.source)
    if columns and (group := group_at(cursor.items, start)):
        queries.ledger.notes.assigns(group.items)
    return columns


def write_values(
    items: Items, target: DmlTarget, columns: list[Path] | None, queries: QueryTracer, scope: QueryScope
) -> RowSet | None:
    """Writes the rows after VALUES, and returns the last."""
    rows = None
    for member in split(items):
        if group := group_at(member, word_at(member, 0) == "ROW"):
            target.insert(columns, rows := value_list(group.items, queries, scope))
        else:
            _write_record(member, target, queries, scope)
    return rows


def _write_record(items: Items, target: DmlTarget, queries: QueryTracer, scope: QueryScope) -> None:
    """The fields of a PL/SQL record go into all of the table's columns."""
    value = queries.expressions.hosted(queries.source.expression(items), scope) or HostValue()
    evidence, table = queries.source.evidence(items), target.member.relation
    if value.fields:
        fields = [ResultColumn(name, dict.fromkeys(in_order(origins), evidence)) for name, origins in value.fields]
        for field, note in zip(fields, value.field_notes.all, strict=False):
            queries.ledger.notes.stand_for(field.lineage, note)
        target.insert(None, RowSet(scope.dialect, fields))
    elif value.row and isinstance(table, TableRead) and table.resolved.table == value.row.table:
        for name, origins in value.row.columns:
            target.assign((name or "",), in_order(origins), evidence)
        target.fill({})
    else:
        target.insert(None, RowSet(scope.dialect, [UnknownColumns(None, in_order(value.origins))]))


def value_list(items: Items, queries: QueryTracer, scope: QueryScope) -> RowSet:
    return row(queries.ledger, [queries.expressions.parsed_value(member, scope) for member in split(items)])


def assignments(items: Items, target: DmlTarget, queries: QueryTracer, scope: QueryScope) -> None:
    source, expressions = queries.source, queries.expressions
    for member in split(items):
        cursor = ItemCursor(member)
        left = cursor.until("=")
        cursor.expect("=")
        right = cursor.rest()
        receiver = variable(left[:2], source) if word_at(left, 0) == "@" else None
        if receiver and (sign := find(right, ("=", "CASE"))) < len(right) and word(right[sign]) == "=":
            left, right = right[:sign], right[sign + 1 :]  # T-SQL's `SET @v = column = value`
        if len(left) == 1 and isinstance(left[0], BracketGroup):
            rows = tuple_of(right, queries, scope)
            target.insert(target_columns(ItemCursor(left), queries), rows, source.evidence(right))
            scope.shaping |= rows.shaping
        elif len(left) == 1 and word(left[0]) == "ROW":
            _write_record(right, target, queries, scope)
        elif word_at(left, 0) == "@":
            queries.host.assign(receiver or (), HostValue(frozenset(expressions.parsed_value(right, scope))))
        else:
            path, lineage = variable(left, source), expressions.parsed_value(right, scope)
            queries.ledger.notes.assigns(left)
            if word(left[-1]) in ("+", "-", "*", "/", "%", "&", "|", "^"):
                old = expressions.columns.qualified((target.member.name or "", path[-1]), scope, member[0].start)
                notes = queries.ledger.notes
                notes.named += (old or {}, member[0].start), (lineage, 0)
                lineage = carry((old or {}) | lineage, Subtype.TRANSFORMATION, {}, source.evidence(member))
                notes.formula(lineage, member, len(notes.named) - 2)
            target.assign(path, lineage)
            if receiver:
                queries.host.assign(receiver, HostValue(frozenset(lineage)))


def tuple_of(items: Items, queries: QueryTracer, scope: QueryScope) -> RowSet:
    """Returns the right side of `SET (a, b) = ...`."""
    cursor = ItemCursor(items)
    cursor.accept("ROW")
    inner = cursor.bracketed()
    is_subquery = is_query(inner) and not (isinstance(inner[0], BracketGroup) and len(split(inner)) > 1)
    return queries.parse(inner, scope) if is_subquery else value_list(inner, queries, scope)


def restrict(items: Items, queries: QueryTracer, scope: QueryScope, subtype: Subtype | None = None) -> Lineage:
    """Adds a condition to what shapes the rows."""
    tested = queries.expressions.parsed_condition(items, scope, subtype)
    carry(tested, Subtype.IDENTITY, scope.shaping)
    return tested
