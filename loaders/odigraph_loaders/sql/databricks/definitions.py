"""CREATE, DROP and TRUNCATE, as Procedures use them for their own tables."""

from odigraph_loaders.sql.databricks.conversions import cast, sortable
from odigraph_loaders.sql.databricks.environment import StatementTranslation, TranslatedColumn
from odigraph_loaders.sql.databricks.scope import ScopeColumn, StatementContext
from odigraph_loaders.sql.databricks.targets import query_of, read_name
from odigraph_loaders.sql.databricks.types import NUMBER, TEXT, TypeKind, delta_type, parse_type
from odigraph_loaders.sql.databricks.values import RefusalError, assume, bracketed, quote_name
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, split
from odigraph_loaders.sql.syntax.tokens import Items, word

_CONSTRAINTS = ("CONSTRAINT", "PRIMARY", "PRIMARY KEY", "UNIQUE", "FOREIGN", "FOREIGN KEY", "CHECK", "REFERENCES")


def described(fields: list[ScopeColumn]) -> tuple[TranslatedColumn, ...]:
    return tuple(
        TranslatedColumn(each.name or each.label.upper(), each.within("").value.type.oracle, each.label)
        for each in fields
    )


def _new_name(cursor: ItemCursor, statement: StatementContext) -> str:
    name = read_name(cursor, statement)
    table = statement.environment.table(name)
    if table is None:
        raise RefusalError(f"{name.name} has no name on Databricks.")
    return table.name


def truncate(cursor: ItemCursor, statement: StatementContext) -> StatementTranslation:
    cursor.accept("TABLE")
    name = _new_name(cursor, statement)
    cursor.skip(("DROP", "REUSE", "ALL", "STORAGE", "IMMEDIATE"))
    cursor.finish()
    return StatementTranslation((f"TRUNCATE TABLE {name}",))


def drop(cursor: ItemCursor, statement: StatementContext) -> StatementTranslation:
    kind = cursor.take().text.upper()
    if kind not in ("TABLE", "VIEW"):
        raise RefusalError(f"DROP {kind} has no checked translation.")
    guard = "IF EXISTS " * cursor.accept("IF", "EXISTS")
    name = _new_name(cursor, statement)
    cursor.skip(("CASCADE", "CONSTRAINTS", "PURGE"))
    cursor.finish()
    return StatementTranslation((f"DROP {kind} {guard}{name}",))


def create(cursor: ItemCursor, statement: StatementContext) -> StatementTranslation:
    cursor.skip(("OR", "REPLACE", "FORCE", "NOFORCE", "EDITIONABLE", "NONEDITIONABLE"))
    kind = cursor.take().text.upper()
    if kind not in ("TABLE", "VIEW"):
        raise RefusalError(f"CREATE {kind} has no checked translation.")
    # The bundle's setup makes every table that it knows, so the table may exist where Oracle's would not.
    head = f"CREATE OR REPLACE {kind} {_new_name(cursor, statement)}"
    listed = cursor.group()
    cursor.until("AS")
    if not cursor.accept("AS"):
        return _create_empty(head, split(listed.items if listed else ()), statement)
    items = cursor.rest()
    if [word(item) for item in items[-3:]] == ["WITH", "READ", "ONLY"]:
        items = items[:-3]
    query = query_of(items, statement)
    names = [each[0].text for each in split(listed.items)] if listed else [each.name for each in query.fields]
    if statement.sequences or not all(names):
        raise RefusalError("A column of a new table or view has no name, or comes from a sequence.")
    query = query.rewritten(lambda fields: [_stored(each, name) for each, name in zip(fields, names, strict=True)])
    return StatementTranslation(
        (f"{head}{' USING DELTA' * (kind == 'TABLE')} AS\n{query.sql}",), columns=described(query.fields)
    )


def _stored(field: ScopeColumn, name: str) -> ScopeColumn:
    """A computed number makes a plain NUMBER column: after `SELECT 0 AS total`, an UPDATE may store 1.5 there."""
    value = sortable(field.value) if field.value.type.textual else field.value
    if value.kind is TypeKind.NULL or (
        value.kind is TypeKind.NUMBER and not value.type.declared and value.type != NUMBER
    ):
        value = cast(value, NUMBER if value.kind is TypeKind.NUMBER else TEXT)
    return ScopeColumn(name.upper(), name.lower(), value)


def _create_empty(head: str, definitions: list[Items], statement: StatementContext) -> StatementTranslation:
    columns, lines = [], []
    for items in definitions:
        words = [word(item) for item in items]
        if set(words) & {"DEFAULT", "GENERATED", "AS", "IDENTITY"}:
            raise RefusalError("A column of a new table has a default, or is generated.")
        if set(words) & set(_CONSTRAINTS):
            assume("The keys and checks of a table that a statement creates are not enforced.")
        if words[0] in _CONSTRAINTS:
            continue
        end = find(items, ("NOT", "NULL", *_CONSTRAINTS), 1)
        spelled = statement.text[items[1].start : items[end - 1].end + 1]
        columns.append(TranslatedColumn(items[0].text.upper(), parse_type(spelled, statement.dialect.name).oracle))
        required = " NOT NULL" * ("NOT" in words[end : end + 1])
        lines.append(f"{quote_name(columns[-1].delta_name)} {delta_type(spelled, statement.dialect.name)}{required}")
    if not columns:
        raise RefusalError("A new table has no columns.")
    body = bracketed(",\n".join(lines))
    return StatementTranslation((f"{head} {body} USING DELTA",), columns=tuple(columns))
