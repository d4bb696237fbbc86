"""ODI's variables, and sequences."""

import re
from dataclasses import replace

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.arithmetic import concatenate
from odigraph_loaders.sql.databricks.conversions import NUMERAL, as_text, cast
from odigraph_loaders.sql.databricks.environment import BoundVariable
from odigraph_loaders.sql.databricks.scope import BlockScope
from odigraph_loaders.sql.databricks.types import TypeKind, parse_type
from odigraph_loaders.sql.databricks.values import NULL, Precedence, RefusalError, SqlValue, text_literal

SEQUENCE_NUMBER = types.decimal(21, 0)
_PASTED = re.compile(r"#([A-Za-z_]\w*)(\.[A-Za-z_]\w*)?")


def bound(variable: BoundVariable) -> SqlValue:
    """An empty parameter is NULL."""
    declared = parse_type(variable.type)
    declared = types.TEXT if declared.kind is TypeKind.UNKNOWN else declared
    if variable.typed and declared.kind is not TypeKind.TEXT:
        return SqlValue(variable.sql, declared)
    text = SqlValue(f"NULLIF({variable.sql}, '')", types.TEXT)
    return text if declared.kind is TypeKind.TEXT else cast(text, declared)


def reference(text: str, scope: BlockScope) -> SqlValue:
    """ODI binds `:NAME`, and pastes the text of `#NAME` into the statement."""
    name = text[1:]
    if name.upper().endswith("_NEXTVAL") and not scope.statement.environment.variable(name):
        return next_value(name[: -len("_NEXTVAL")], scope, once=text[0] == "#")
    variable = scope.statement.environment.variable(name)
    if variable is None:
        raise RefusalError(f"The variable {name} is unknown.")
    value = bound(variable)
    if text[0] == ":" or value.kind is TypeKind.NUMBER:
        return value
    if value.kind is TypeKind.TEXT and NUMERAL.fullmatch(variable.default or ""):
        return cast(value, types.NUMBER)
    raise RefusalError(f"The variable {name} is pasted in as SQL, which is only known at run time.")


def quoted(text: str, scope: BlockScope) -> SqlValue:
    """Translates a string literal. ODI pastes variables into it too, as in 'Batch #PROJECT.BATCH_ID'."""
    if "<%" in text or "<?" in text.replace("<?xml", "") or "<$" in text or "<@=" in text:
        raise RefusalError("A literal holds a substitution tag, whose text is only known at run time.")
    parts, position = [], 0
    find = scope.statement.environment.variable
    for match in _PASTED.finditer(text):
        variable, end = find(match[0][1:]), match.end()
        if variable is None and match[2]:
            variable, end = find(match[1]), match.end(1)
            if variable is None and match[0].isupper():
                raise RefusalError(f"The variable {match[0][1:]} is unknown.")
        if variable:
            before = text[position : match.start()]
            parts += [text_literal(before) if before else NULL, _pasted(variable)]
            position = end
    rest = text_literal(text[position:])
    if not parts:
        return rest if text or not scope.statement.is_oracle else NULL
    return concatenate([*parts, rest if text[position:] else NULL])


def _pasted(variable: BoundVariable) -> SqlValue:
    value = bound(variable if variable.typed else replace(variable, type="VARCHAR2"))
    return (
        SqlValue(f"DATE_FORMAT({value}, 'yyyy-MM-dd HH:mm:ss.S')", types.TEXT) if value.type.is_time else as_text(value)
    )


def next_value(name: str, scope: BlockScope, *, once: bool = False) -> SqlValue:
    """Returns the row's number, added to the last number given out. All uses in one row get the same, as in Oracle."""
    statement = scope.statement
    sequence = statement.environment.sequence(name)
    if sequence is None or sequence.increment < 1:
        raise RefusalError(f"The sequence {name} is unknown, or counts down.")
    if scope.row_number is None or statement.sequences.setdefault(sequence, scope) is not scope:
        raise RefusalError(f"The sequence {name} is used in a place where its numbers could repeat.")
    floors = [f"SELECT MAX(last_value) FROM {sequence.table}", statement.key_columns.get(sequence.table)]
    last = f"GREATEST({', '.join(f'({each})' for each in floors if each)}, {sequence.start - sequence.increment})"
    step = "1" if once else scope.row_number.sql
    step += f" * {sequence.increment}" if sequence.increment > 1 else ""
    return SqlValue(
        f"CAST({last} + {step} AS {SEQUENCE_NUMBER.delta})", SEQUENCE_NUMBER, Precedence.ATOM, sequence=sequence.table
    )
