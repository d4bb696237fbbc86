"""Oracle's conversion functions, and those whose rule depends on their argument's type."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.conversions import (
    NUMERAL,
    as_number,
    as_text,
    as_time,
    assign,
    cast,
    constant_text,
    unify,
)
from odigraph_loaders.sql.databricks.date_parsing import parse_date
from odigraph_loaders.sql.databricks.functions.dates import round_date, trunc_date
from odigraph_loaders.sql.databricks.functions.formats import format_date, format_number, number_model
from odigraph_loaders.sql.databricks.functions.numbers import round_number, trunc_number
from odigraph_loaders.sql.databricks.types import SqlType, TypeKind, parse_type
from odigraph_loaders.sql.databricks.values import NULL, RefusalError, SqlValue, case, quote_text

_ENGLISH = re.compile(r"\s*NLS_DATE_LANGUAGE\s*=\s*'?(AMERICAN|ENGLISH)'?\s*", re.IGNORECASE)
_SEPARATORS = re.compile(r"""\s*NLS_NUMERIC_CHARACTERS\s*=\s*['"]?([.,][., ])['"]?\s*""", re.IGNORECASE)


def _setting(pattern: re.Pattern[str], settings: SqlValue | None, default: str = "") -> str:
    if settings is None:
        return default
    match = pattern.fullmatch(constant_text(settings, "An NLS parameter"))
    if match is None:
        raise RefusalError("An NLS parameter names a language other than English, or has no checked translation.")
    return match[1]


def _to_char(value: SqlValue, model: SqlValue | None = None, settings: SqlValue | None = None) -> SqlValue:
    if model is None:
        return replace(as_text(value), type=types.TEXT)
    if TypeKind.NULL in (value.kind, model.kind):
        return as_text(NULL)
    text = constant_text(model, "The format of TO_CHAR")
    if value.type.is_time or (value.kind is TypeKind.UNKNOWN and not re.search("[09]", text)):
        _setting(_ENGLISH, settings)
        return format_date(as_time(value), text)
    return format_number(as_number(value), text, _setting(_SEPARATORS, settings, ".,"))


def _to_number(value: SqlValue, model: SqlValue | None = None, settings: SqlValue | None = None) -> SqlValue:
    if model is None:
        return as_number(value)
    text = constant_text(model, "The format of TO_NUMBER")
    if re.fullmatch("(FM)?0*X+", text, re.IGNORECASE) and len(text) <= 16:
        return cast(SqlValue(f"CONV(TRIM({as_text(value)}), 16, 10)", types.TEXT), types.decimal(20, 0))
    parts = number_model(text)
    point, group = list(_setting(_SEPARATORS, settings, ".,") if re.search("[GDgd]", text) else ".,")
    if parts["trail"] == "PR":
        raise RefusalError("TO_NUMBER with PR has no checked translation.")
    # TRANSLATE drops the characters that have no counterpart.
    dropped = group * ("," in (parts["whole"] or "")) + "$" * bool(parts["dollar"])
    sql = (
        f"TRANSLATE({as_text(value)}, {quote_text(point + dropped)}, '.')"
        if dropped or point != "."
        else as_text(value)
    )
    if parts["trail"]:
        sql = f"REGEXP_REPLACE({sql}, '^ *(.*)([-+])$', '$2$1')"
    return as_number(SqlValue(str(sql), types.TEXT))


def _is_number(value: SqlValue) -> str:
    return f"({value.operand} IS NULL OR REGEXP_LIKE({as_text(value)}, {quote_text(f'^{NUMERAL.pattern}$')}))"


def _number_or(value: SqlValue, default: SqlValue) -> SqlValue:
    """Translates `TO_NUMBER(a DEFAULT 0 ON CONVERSION ERROR)`. NULL converts without an error."""
    (number, otherwise), result = unify([as_number(value), as_number(default)])
    return SqlValue(case([(_is_number(value), number)], otherwise), result)


def _to_time(
    result: SqlType, value: SqlValue, model: SqlValue | None = None, settings: SqlValue | None = None
) -> SqlValue:
    if value.kind is TypeKind.NULL:
        return cast(value, result)
    if value.type.is_time:
        raise RefusalError("TO_DATE or TO_TIMESTAMP is given a date, which goes through text by NLS_DATE_FORMAT.")
    if model is None:
        return as_time(as_text(value))
    _setting(_ENGLISH, settings)
    return parse_date(as_text(value), constant_text(model, "The format of TO_DATE"), result)


def _cast(value: SqlValue, name: SqlValue) -> SqlValue:
    """A cast to text cuts text that is too long, and a cast to CHAR pads it."""
    spelled = constant_text(name, "A type")
    to = parse_type("CHAR(1)" if spelled.upper() == "CHAR" else spelled)
    if to.kind in (TypeKind.UNKNOWN, TypeKind.ZONED, TypeKind.BOOLEAN) or re.search(
        r"\bDEFAULT\b|,[^)]*$", spelled, re.IGNORECASE
    ):
        raise RefusalError(f"A cast to {spelled.split()[0].upper()} in this form has no checked translation.")
    if to == types.NUMBER and value.kind is TypeKind.NUMBER:
        return as_number(value)
    converted = assign(value, to)
    if to.scale < 0:
        return converted
    length = re.search(r"\(\s*(\d+)", spelled)
    if to.width:
        return SqlValue(f"RPAD({converted}, {to.width})", to)
    if to.kind is TypeKind.TEXT and length and value.kind in (TypeKind.TEXT, TypeKind.UNKNOWN):
        return SqlValue(f"LEFT({converted}, {length[1]})", to)
    return replace(converted, type=to, constant=None)


def _by_type(
    for_date: Callable[..., SqlValue], for_number: Callable[..., SqlValue], value: SqlValue, *unit: SqlValue
) -> SqlValue:
    if value.kind is TypeKind.UNKNOWN and not unit:
        raise RefusalError(f"The type of {value} is unknown, and could be a date or a number.")
    if value.kind is TypeKind.NULL:
        return NULL
    is_date = value.type.is_time or (value.kind is TypeKind.UNKNOWN and unit[0].kind is TypeKind.TEXT)
    return (for_date if is_date else for_number)(value, *unit)


RULES: dict[str, Callable[..., SqlValue]] = {
    "$NUMBER_OR": _number_or,
    "CAST": _cast,
    "ROUND": partial(_by_type, round_date, round_number),
    "TO_CHAR": _to_char,
    "TO_DATE": partial(_to_time, types.DATE),
    "TO_NCHAR": _to_char,
    "TO_NUMBER": _to_number,
    "TO_TIMESTAMP": partial(_to_time, types.EXACT_TIMESTAMP),
    "TRUNC": partial(_by_type, trunc_date, trunc_number),
    "VALIDATE_CONVERSION": lambda value: SqlValue(f"IF({_is_number(value)}, 1, 0)", types.INT),
}
