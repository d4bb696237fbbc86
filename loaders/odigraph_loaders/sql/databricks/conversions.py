"""Oracle's implicit conversions, written out, and assignment to a column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.date_parsing import date_in_any_session
from odigraph_loaders.sql.databricks.types import MAX_DIGITS, NUMBER_SCALE, SqlType, TypeKind, decimal
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, assume, number_literal, text_literal

NUMERAL = re.compile(r" *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})? *", re.ASCII)
_DECIMAL_POINT = "Numbers as text have a decimal point, not a comma (NLS_NUMERIC_CHARACTERS)."
# Matches the zeros that Oracle does not write: 0.50 is .5, and 7.00 is 7.
_NEEDLESS_ZEROS = "(?<![0-9])0(?=[.]0*[1-9])|[.]?0*$"


def cast(value: SqlValue, to: SqlType) -> SqlValue:
    return SqlValue(f"CAST({value} AS {to.delta})", to, never_null=value.never_null, sequence=value.sequence)


def as_text(value: SqlValue) -> SqlValue:
    match value.kind:
        case TypeKind.TEXT:
            return value
        case TypeKind.UNKNOWN:
            assume("A column whose type the repository does not give is taken as text.")
            return replace(value, type=types.TEXT)
        case TypeKind.NULL:
            return cast(value, types.TEXT)
        case TypeKind.BINARY:
            return SqlValue(f"HEX({value})", types.TEXT)
        case TypeKind.NUMBER:
            return _number_as_text(value)
        case TypeKind.DATE | TypeKind.TIMESTAMP | TypeKind.ZONED:
            raise RefusalError("A date becomes text without a format, so the result depends on NLS_DATE_FORMAT.")
    raise _no_conversion(value, TypeKind.TEXT)


def _number_as_text(value: SqlValue) -> SqlValue:
    if value.type.rounded:
        raise RefusalError("A quotient or root becomes text without ROUND or a format, and Oracle writes 40 digits.")
    if value.type.scale <= 0:
        return cast(value, types.TEXT)
    assume(_DECIMAL_POINT)
    if isinstance(value.constant, Decimal) and "." in (text := f"{value.constant:f}"):
        return replace(text_literal(re.sub(_NEEDLESS_ZEROS, "", text)), type=types.TEXT)
    return SqlValue(f"REGEXP_REPLACE(CAST({value} AS STRING), '{_NEEDLESS_ZEROS}', '')", types.TEXT)


def as_number(value: SqlValue) -> SqlValue:
    if value.kind is TypeKind.NUMBER:
        return replace(value, type=replace(value.type, textual=False))
    if value.kind is TypeKind.NULL:
        return cast(value, decimal(1, 0))
    if value.kind not in (TypeKind.TEXT, TypeKind.UNKNOWN):
        raise _no_conversion(value, TypeKind.NUMBER)
    if isinstance(value.constant, str) and NUMERAL.fullmatch(value.constant):
        return number_literal(Decimal(value.constant))
    assume(_DECIMAL_POINT)
    return cast(value, types.NUMBER)


def as_integer(value: SqlValue) -> SqlValue:
    """Converts a position, length or count. Oracle drops its fraction, and so does Spark's cast."""
    number = as_number(value)
    if isinstance(number.constant, Decimal):
        return number_literal(int(number.constant))
    return number if number.type == types.INT else SqlValue(f"CAST({number} AS INT)", types.INT)


def as_time(value: SqlValue) -> SqlValue:
    """Converts a value to a date or a timestamp, whichever it is."""
    if value.type.is_time:
        return value
    if value.kind in (TypeKind.NULL, TypeKind.UNKNOWN):
        return cast(value, types.DATE)
    if value.kind is not TypeKind.TEXT:
        raise _no_conversion(value, TypeKind.DATE)
    if isinstance(value.constant, str) and (date := date_in_any_session(value.constant)):
        return date
    raise RefusalError("Text becomes a date without a format, so the result depends on NLS_DATE_FORMAT.")


def as_date(value: SqlValue) -> SqlValue:
    """Oracle's DATE holds whole seconds."""
    time = as_time(value)
    return time if time.kind is TypeKind.DATE else SqlValue(f"DATE_TRUNC('SECOND', {time})", types.DATE)


def as_kind(value: SqlValue, kind: TypeKind) -> SqlValue:
    if value.kind in (kind, TypeKind.NULL):
        return value
    match kind:
        case TypeKind.TEXT:
            return as_text(value)
        case TypeKind.NUMBER:
            return as_number(value)
        case TypeKind.DATE | TypeKind.TIMESTAMP:
            return as_time(value)
        case TypeKind.FLOAT if value.kind in (TypeKind.NUMBER, TypeKind.TEXT):
            return cast(value, types.FLOAT)
        case TypeKind.BINARY if value.kind is TypeKind.TEXT:
            return SqlValue(f"UNHEX({value})", types.BINARY)
    raise _no_conversion(value, kind)


def sortable(value: SqlValue) -> SqlValue:
    if value.kind is TypeKind.UNKNOWN:
        raise RefusalError(f"The type of {value} is unknown, so it could sort as text, as a number or as a date.")
    return as_text(value) if value.type.textual else value


def first_kind(values: Sequence[SqlValue]) -> TypeKind:
    """Returns the kind that NVL, DECODE and CASE give their result: that of the first value that has one."""
    known = [value for value in values if value.kind not in (TypeKind.NULL, TypeKind.UNKNOWN)]
    if not known:
        return TypeKind.UNKNOWN if any(value.kind is TypeKind.UNKNOWN for value in values) else TypeKind.NULL
    return (
        TypeKind.TEXT if known[0].type.textual and any(each.kind is TypeKind.TEXT for each in known) else known[0].kind
    )


def unify(values: Sequence[SqlValue], kind: TypeKind | None = None) -> tuple[list[SqlValue], SqlType]:
    """Converts values that stand side by side, such as the branches of a CASE, and gives their common type."""
    values = [as_kind(value, kind or first_kind(values)) for value in values]
    found = [value.type for value in values if value.kind is not TypeKind.NULL]
    if not found:
        return values, types.NULL
    if found[0].kind is TypeKind.NUMBER:
        return _unify_numbers(values, found)
    if found[0].is_time:
        is_date = all(each.kind is TypeKind.DATE for each in found)
        return values, SqlType(
            TypeKind.DATE, midnight=all(each.midnight for each in found)
        ) if is_date else types.TIMESTAMP
    return values, found[0] if len(set(found)) == 1 else SqlType(found[0].kind, rounded=any(t.rounded for t in found))


def _unify_numbers(values: list[SqlValue], found: list[SqlType]) -> tuple[list[SqlValue], SqlType]:
    """Past 38 digits Spark drops decimals in silence. A cast drops digits before the point, and fails if it must."""
    whole = max(integer_type(each).whole if each.integer else each.whole for each in found)
    scale = max(0, *(each.scale for each in found))
    if whole + scale > MAX_DIGITS:
        scale = min(scale, max(MAX_DIGITS - whole, NUMBER_SCALE))
        whole = MAX_DIGITS - scale
        values = [narrowed(value, whole) for value in values]
    is_integer, rounded = all(each.integer for each in found), any(each.rounded for each in found)
    return values, SqlType(TypeKind.NUMBER, whole, scale, is_integer, rounded, textual=found[0].textual)


def integer_type(number: SqlType) -> SqlType:
    """Returns the type that Spark gives an integer literal once it is part of an expression."""
    return types.INT if number.whole <= types.INT.whole else types.BIGINT


def narrowed(value: SqlValue, whole: int) -> SqlValue:
    if value.type.whole <= whole:
        return value
    return cast(value, decimal(whole, value.type.scale, rounded=value.type.rounded))


def assign(value: SqlValue, column: SqlType) -> SqlValue:
    """Returns the value as a column of that type stores it: 1.005 in a NUMBER(5,2) is 1.01."""
    if value.kind is TypeKind.NULL:
        return cast(value, column)
    match column.kind:
        case TypeKind.NUMBER:
            return _assign_number(value, column)
        case TypeKind.DATE if column.midnight and not value.type.midnight:
            return SqlValue(f"DATE_TRUNC('DAY', {as_time(value)})", column)
        case TypeKind.DATE:
            return as_date(value)
        case TypeKind.TIMESTAMP if min((time := as_time(value)).type.scale, types.TIMESTAMP.scale) > column.scale:
            return SqlValue(f"TIMESTAMP_MICROS(ROUND(UNIX_MICROS({time}), {column.scale - 6}))", column)
        case TypeKind.ZONED if value.type.is_time:
            assume("The database and its sessions run in UTC.")
            return replace(value, type=column)
        case TypeKind.UNKNOWN if value.kind is TypeKind.NUMBER and value.type.scale > 0:
            # The column is a STRING, in which 1.00 would no longer join with 1.
            return SqlValue(f"REGEXP_REPLACE(CAST({value} AS STRING), '[.]?0*$', '')", column)
        case TypeKind.UNKNOWN:
            return value if value.kind in (TypeKind.TEXT, TypeKind.UNKNOWN) else cast(value, column)
    return as_kind(value, column.kind)


def _assign_number(value: SqlValue, column: SqlType) -> SqlValue:
    if column.scale < 0:
        return cast(SqlValue(f"ROUND({as_number(value)}, {column.scale})", column), decimal(column.whole, 0))
    if value.kind is TypeKind.TEXT:
        assume(_DECIMAL_POINT)
    elif value.kind not in (TypeKind.NUMBER, TypeKind.FLOAT, TypeKind.UNKNOWN):
        raise _no_conversion(value, TypeKind.NUMBER)
    is_same = value.kind is TypeKind.NUMBER and not value.type.integer and value.type.delta == column.delta
    return replace(value, type=column) if is_same else cast(value, column)


def whole_number(value: SqlValue, what: str) -> int:
    constant = as_integer(value).constant
    if constant is None:
        raise RefusalError(f"{what} is not a constant.")
    return int(constant)


def constant_text(value: SqlValue, what: str) -> str:
    if not isinstance(value.constant, str):
        raise RefusalError(f"{what} is not a constant.")
    return value.constant


def _no_conversion(value: SqlValue, kind: TypeKind) -> RefusalError:
    return RefusalError(f"No rule turns {value.kind} into {kind}.")
