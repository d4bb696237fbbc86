"""Oracle's character functions. Where Spark's would return '', they return NULL."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.arithmetic import concatenate
from odigraph_loaders.sql.databricks.conversions import as_integer, as_text, constant_text
from odigraph_loaders.sql.databricks.types import TypeKind
from odigraph_loaders.sql.databricks.values import (
    NULL,
    Precedence,
    RefusalError,
    SqlValue,
    assume,
    case,
    has_subquery,
    listed,
    number_literal,
    quote_text,
    text_literal,
)

_UTF8 = "The database's character set is AL32UTF8."
_ONE, _BLANK = number_literal(1), text_literal(" ")
_BLANK_TRIMS = {"LEADING": "LTRIM", "TRAILING": "RTRIM", "BOTH": "TRIM"}
_HASHES = {"MD5": "MD5({})", "SHA1": "SHA1({})", **{f"SHA{n}": f"SHA2({{}}, {n})" for n in (256, 384, 512)}}


def text_or_null(sql: str) -> SqlValue:
    return SqlValue(f"NULLIF({sql}, '')", types.TEXT)


def or_empty(text: SqlValue) -> str:
    return (
        "''"
        if text.kind is TypeKind.NULL
        else str(as_text(text))
        if text.never_null
        else f"COALESCE({as_text(text)}, '')"
    )


def _is_positive(number: SqlValue) -> bool:
    return isinstance(number.constant, Decimal) and number.constant > 0


def _upper(value: SqlValue) -> SqlValue:
    """Spark turns ß into SS, and Oracle leaves it. The capital ẞ stands in for it meanwhile."""
    text = as_text(value)
    if text.sql.isascii() and text.constant is not None:
        return SqlValue(f"UPPER({text})", text.type, never_null=True)
    return SqlValue(f"REPLACE(UPPER(REPLACE({text}, 'ß', 'ẞ')), 'ẞ', 'ß')", text.type)


def _lower(value: SqlValue) -> SqlValue:
    return SqlValue(f"LOWER({as_text(value)})", as_text(value).type)


def _initcap(value: SqlValue) -> SqlValue:
    """Spark starts words only after blanks. So each other separator, as in O'Neil, is lent one."""
    separator = r"([^\p{L}\p{N}])"
    spaced = f"INITCAP(REGEXP_REPLACE({as_text(value)}, {quote_text(separator)}, '$1 '))"
    return SqlValue(f"REGEXP_REPLACE({spaced}, {quote_text(separator + ' ')}, '$1')", as_text(value).type)


def _substr(value: SqlValue, position: SqlValue, length: SqlValue | None = None) -> SqlValue:
    """`SUBSTR('abc', -5)` starts before the text, which is NULL in Oracle and 'abc' in Spark."""
    text, start = as_text(value), as_integer(position)
    part = f"SUBSTR({listed([text, start, *([as_integer(length)] if length else [])])})"
    if isinstance(start.constant, Decimal) and start.constant >= -1:
        return text_or_null(part)
    return text_or_null(f"CASE WHEN LENGTH({text}) + {start.at(Precedence.ATOM)} >= 0 THEN {part} END")


def _instr(value: SqlValue, sought: SqlValue, position: SqlValue = _ONE, occurrence: SqlValue = _ONE) -> SqlValue:
    """Any but the first occurrence is picked from the list of all places where the text matches."""
    text, part, start, nth = as_text(value), as_text(sought), as_integer(position), as_integer(occurrence)
    if nth.constant == 1 and _is_positive(start):
        return SqlValue(
            f"INSTR({text}, {part})" if start.constant == 1 else f"LOCATE({part}, {text}, {start})", types.INT
        )
    if nth.constant == 1 and start.constant == -1:
        from_end = f"INSTR(REVERSE({text}), REVERSE({part}))"
        last = f"LENGTH({text}) - LENGTH({part}) - {from_end} + 2"
        return SqlValue(case([(f"{from_end} = 0", 0)], last), types.INT)
    if has_subquery(arguments := listed([text, part, start, nth])) or " OVER (" in arguments:
        raise RefusalError("INSTR counts occurrences in a subquery or an analytic function.")
    forward = f"SEQUENCE({start}, GREATEST(LENGTH({text}), {start}))"
    backward = f"SEQUENCE(GREATEST(LENGTH({text}) + 1 + {start.at(Precedence.ATOM)}, 0), 0)"
    if isinstance(start.constant, Decimal) and start.constant:
        places = forward if start.constant > 0 else backward
    else:
        places = f"CASE WHEN {start} > 0 THEN {forward} WHEN {start} < 0 THEN {backward} END"
    matches = f"FILTER({places}, _at -> _at > 0 AND STARTSWITH(SUBSTR({text}, _at), {part}))"
    known = " AND ".join(f"{each.operand} IS NOT NULL" for each in (text, part, start, nth) if not each.never_null)
    found = f"COALESCE(GET({matches}, {nth.operand} - 1), 0)"
    return SqlValue(f"CASE WHEN {known} THEN {found} END" if known else found, types.INT)


def _pad(name: str, value: SqlValue, length: SqlValue, padding: SqlValue = _BLANK) -> SqlValue:
    sql = f"{name}({as_text(value)}, {as_integer(length)}, {as_text(padding)})"
    return SqlValue(sql, types.TEXT) if _is_positive(as_integer(length)) else text_or_null(sql)


def _trim_side(side: str, value: SqlValue, characters: SqlValue = _BLANK) -> SqlValue:
    if characters.constant == " ":
        return text_or_null(f"{_BLANK_TRIMS[side]}({as_text(value)})")
    return text_or_null(f"TRIM({side} {as_text(characters)} FROM {as_text(value)})")


def _trim(value: SqlValue, characters: SqlValue = _BLANK, side: SqlValue | None = None) -> SqlValue:
    return _trim_side(constant_text(side, "The side of TRIM") if side else "BOTH", value, characters)


def _replace(value: SqlValue, old: SqlValue, new: SqlValue = NULL) -> SqlValue:
    """A NULL replacement removes the old text, and a NULL old text changes nothing."""
    sql = f"REPLACE({as_text(value)}, {or_empty(old)}, {or_empty(new)})"
    return SqlValue(sql, types.TEXT) if new.never_null else text_or_null(sql)


def _translate(value: SqlValue, old: SqlValue, new: SqlValue) -> SqlValue:
    return text_or_null(f"TRANSLATE({as_text(value)}, {as_text(old)}, {as_text(new)})")


def _ascii(value: SqlValue) -> SqlValue:
    """Beyond ASCII, Oracle gives the character's bytes as one number: é is 50089."""
    assume(_UTF8)
    return SqlValue(f"CAST(CONV(HEX(LEFT({as_text(value)}, 1)), 16, 10) AS BIGINT)", types.BIGINT)


def _chr(value: SqlValue) -> SqlValue:
    code = as_integer(value)
    if isinstance(code.constant, Decimal) and 0 <= code.constant < 128:
        return SqlValue(f"CHR({code})", types.TEXT, constant=chr(int(code.constant)), never_null=True)
    assume(_UTF8)
    return SqlValue(f"DECODE(UNHEX(HEX({code})), 'UTF-8')", types.TEXT)


def _lengthb(value: SqlValue) -> SqlValue:
    assume(_UTF8)
    return SqlValue(f"OCTET_LENGTH({as_text(value)})", types.INT)


def _bytes(value: SqlValue) -> SqlValue:
    """Oracle would use the internal form of a number or a date."""
    if value.kind not in (TypeKind.TEXT, TypeKind.BINARY):
        raise RefusalError(f"The bytes of {value.kind} are Oracle's own.")
    assume(_UTF8)
    return value


def _standard_hash(value: SqlValue, method: SqlValue | None = None) -> SqlValue:
    """Oracle hashes NULL as it would an empty text."""
    name = constant_text(method, "The method of STANDARD_HASH").upper() if method else "SHA1"
    if name not in _HASHES:
        raise RefusalError("STANDARD_HASH has an unknown method.")
    empty = "X''" if value.kind is TypeKind.BINARY else "''"
    return SqlValue(f"UNHEX({_HASHES[name].format(f'COALESCE({_bytes(value)}, {empty})')})", types.BINARY)


def _convert(value: SqlValue, character_set: SqlValue) -> SqlValue:
    if constant_text(character_set, "The character set of CONVERT").upper() != "AL32UTF8":
        raise RefusalError("CONVERT to a character set other than AL32UTF8 has no checked translation.")
    assume(_UTF8)
    return as_text(value)


def _unistr(value: SqlValue) -> SqlValue:
    """A backslash starts a UTF-16 code in four hexadecimal digits, or stands before another backslash."""
    escaped = constant_text(value, "The argument of UNISTR")
    units = re.sub(r"\\(\\|[0-9A-Fa-f]{4})", lambda code: "\\" if code[1] == "\\" else chr(int(code[1], 16)), escaped)
    return replace(text_literal(units.encode("utf-16", "surrogatepass").decode("utf-16")), type=types.TEXT)


RULES: dict[str, Callable[..., SqlValue]] = {
    "ASCII": _ascii,
    "CHR": _chr,
    "CONCAT": lambda left, right: concatenate([left, right]),
    "CONVERT": _convert,
    "HEXTORAW": lambda text: SqlValue(f"UNHEX({as_text(text)})", types.BINARY),
    "INITCAP": _initcap,
    "INSTR": _instr,
    "LENGTH": lambda text: SqlValue(f"LENGTH({as_text(text)})", types.INT),
    "LENGTHB": _lengthb,
    "LOWER": _lower,
    "LPAD": partial(_pad, "LPAD"),
    "LTRIM": partial(_trim_side, "LEADING"),
    "RAWTOHEX": lambda value: SqlValue(f"HEX({_bytes(value)})", types.TEXT),
    "REPLACE": _replace,
    "REVERSE": lambda text: SqlValue(f"REVERSE({_bytes(text)})", types.TEXT),
    "RPAD": partial(_pad, "RPAD"),
    "RTRIM": partial(_trim_side, "TRAILING"),
    "STANDARD_HASH": _standard_hash,
    "SUBSTR": _substr,
    "SYS_GUID": lambda: SqlValue("UNHEX(REPLACE(UUID(), '-', ''))", types.BINARY),
    "TO_CLOB": as_text,
    "TRANSLATE": _translate,
    "TRIM": _trim,
    "UNISTR": _unistr,
    "UPPER": _upper,
}
