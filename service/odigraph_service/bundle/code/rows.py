"""Turns a statement that runs once for each row of a query into one statement over all the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from odigraph_loaders.sql.databricks import TranslatedTable
from odigraph_loaders.sql.script.lexer import Token
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.statements import StatementConverter
from odigraph_service.bundle.code.syntax import (
    StatementHead,
    aliased,
    assignments,
    head_of,
    inserted,
    key_at,
    keys,
    quoted,
    reader_of,
    rewritten,
    until,
)
from odigraph_service.bundle.code.writer import CodeScope

_ROWS = "SOURCE_ROWS"
_ONE_MATCH = "An UPDATE for each source row became one MERGE, which fails if two source rows match one target row."

FieldAt = Callable[[list[Token], int], tuple[int, str] | None]
"""If a reference to a field of the row starts at this token, its number of tokens and the field's name."""


def bind_at(found: list[Token], index: int) -> tuple[int, str] | None:
    """ODI's target command names a column of the source command as `:NAME`, `#NAME` or `'#NAME'`."""
    token = found[index]
    if token.key == ":" and index + 1 < len(found) and key_at(found, index + 2) != ".":
        return 2, found[index + 1].key
    text = token.content if token.kind == "string" else token.key
    return (1, text[1:].upper()) if text.startswith("#") and key_at(found, index + 1) != "." else None


def for_each_row(
    statements: StatementConverter,
    query: str,
    query_scope: CodeScope,
    bodies: Sequence[tuple[str, str]],
    scope: CodeScope,
    field_at: FieldAt,
) -> list[str]:
    """Each body is a statement, with the condition under which it runs for a row."""
    writer = statements.writer
    columns = writer.translate(query, query_scope).translation.columns
    # The prefix keeps the target's own columns apart from the row's fields.
    fields = {column.name.upper(): f"ROW_{column.name.upper()}" for column in columns}

    def field(found: list[Token], index: int) -> tuple[int, str] | None:
        match = field_at(found, index)
        return (match[0], f"{_ROWS}.{quoted(fields[match[1]])}") if match and match[1] in fields else None

    changes = [(rewritten(sql, scope.dialect, field), rewritten(when, scope.dialect, field)) for sql, when in bodies]
    heads = [head_of(sql, scope.dialect) for sql, _ in changes]
    _require_independent_rows(heads, [when for _, when in changes], list(fields), scope.dialect)
    if len(heads) == 1 and heads[0].verb == "INSERT" and not changes[0][1]:
        names, values, _ = inserted(heads[0].rest, scope.dialect)
        if values == [f"{_ROWS}.{quoted(name)}" for name in fields.values()] and len(fields) == len(columns):
            return statements.insert(heads[0], names, scope, query, query_scope)
    renamed = tuple(replace(each, name=f"ROW_{each.name.upper()}", new_name=None) for each in columns)
    converted = writer.define(_ROWS, "source_rows", query, query_scope, TranslatedTable("", renamed))
    for head, (_, when) in zip(heads, changes, strict=True):
        converted += statements.convert(_over_all_rows(head, when, scope.dialect), scope)
        writer.script.remarks.notes |= {_ONE_MATCH: None} if head.verb == "UPDATE" else {}
    return converted + writer.forget(_ROWS)


def _require_independent_rows(
    heads: Sequence[StatementHead], conditions: Sequence[str], fields: Sequence[str], dialect: str
) -> None:
    if not heads or any(head.verb not in ("INSERT", "UPDATE", "DELETE") or not head.target for head in heads):
        raise UnconvertibleError("It runs a command for each row of a query, and not a plain INSERT, UPDATE or DELETE.")
    targets = [head.target.name.upper() for head in heads if head.target]
    code = " \n".join([*(head.rest for head in heads), *conditions])
    if any(f"#{name}" in code.upper() for name in fields):
        raise UnconvertibleError("It pastes values from the rows of a query into its own text.")
    shares_target = len(set(targets)) < len(targets) and any(head.verb != "INSERT" for head in heads)
    if shares_target or ("SELECT" in (named := keys(code, dialect)) and not named.isdisjoint(targets)):
        raise UnconvertibleError("What it does for one row of a query depends on the rows before.")


def _over_all_rows(head: StatementHead, when: str, dialect: str) -> str:
    """`DELETE FROM t WHERE k = :K` is `DELETE FROM t WHERE EXISTS (SELECT 1 FROM SOURCE_ROWS WHERE k = ROW_K)`."""
    if head.verb == "INSERT":
        names, values, query = inserted(head.rest, dialect)
        if query:
            raise UnconvertibleError("It runs a query of its own for each row of another.")
        listed = f"({', '.join(map(quoted, names))})" if names else ""
        return f"INSERT INTO {head.written} {listed} SELECT {', '.join(values)} FROM {_ROWS}" + f" WHERE {when}" * bool(
            when
        )
    reader = reader_of(head.rest, dialect)
    alias = aliased(reader, "SET", "WHERE")
    changes = list(assignments(reader)) if head.verb == "UPDATE" else []
    condition = until(reader) if reader.accept("WHERE") else "1 = 1"
    condition = f"({condition}) AND ({when})" if when else condition
    if head.verb == "DELETE":
        return f"DELETE FROM {head.written} {alias} WHERE EXISTS (SELECT 1 FROM {_ROWS} WHERE {condition})"
    if not keys(condition, dialect).isdisjoint(reader_of(name, dialect).path()[-1].upper() for name, _ in changes):
        raise UnconvertibleError("What it does for one row of a query depends on the rows before.")
    settings = ", ".join(f"{name} = {value}" for name, value in changes)
    return f"MERGE INTO {head.written} {alias} USING {_ROWS} ON ({condition}) WHEN MATCHED THEN UPDATE SET {settings}"
