"""Oracle's + - * / and ||.

Oracle computes with 40 digits wherever the point is. Spark has 38 with a fixed point, and keeps as few as 6 decimals
when a result could need more. So operands are cast to fewer digits before the point, where too large a value fails.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.conversions import as_date, as_number, as_text, cast, integer_type, narrowed
from odigraph_loaders.sql.databricks.types import MAX_DIGITS, NUMBER_SCALE, SqlType, TypeKind, decimal
from odigraph_loaders.sql.databricks.values import NULL, Precedence, RefusalError, SqlValue, listed, number_literal

_SPARKS_LEAST_SCALE = 6
_PRODUCT_SCALE = 12
_QUOTIENT_SCALE = 20
_DIVISOR_SCALE = 14
_LEAST_DIVIDEND_DIGITS = 15
_SECONDS = {"DAY": 86400, "HOUR": 3600, "MINUTE": 60, "SECOND": 1}
_INTERVALS = (TypeKind.DAYS, TypeKind.MONTHS)


def concatenate(values: Sequence[SqlValue]) -> SqlValue:
    """`a || b` skips NULLs, and is NULL only if both are."""
    parts = [as_text(value) for value in values if value.kind is not TypeKind.NULL]
    if len(parts) < 2:
        return parts[0] if parts else NULL
    widths = [part.type.width for part in parts]
    text = SqlType(TypeKind.TEXT, width=None if None in widths else sum(filter(None, widths)))
    constants = [part.constant for part in parts if isinstance(part.constant, str)]
    if len(constants) == len(parts):
        return SqlValue(f"CONCAT({listed(parts)})", text, constant="".join(constants), never_null=True)
    joined = f"CONCAT_WS('', {listed(parts)})"
    never_null = any(part.never_null for part in parts)
    return SqlValue(joined if never_null else f"NULLIF({joined}, '')", text, never_null=never_null)


def add(left: SqlValue, sign: str, right: SqlValue) -> SqlValue:
    kinds = {left.kind, right.kind}
    if TypeKind.UNKNOWN in kinds:
        raise RefusalError(
            f"The type of {left if left.kind is TypeKind.UNKNOWN else right} is unknown, and could be a date."
        )
    if left.type.is_time:
        return _from_time(left, sign, right)
    if right.type.is_time and sign == "+":
        return _from_time(right, sign, left)
    if len(kinds) == 1 and left.kind in _INTERVALS:
        return _binary(left, sign, right, replace(left.type, rounded=True))
    if TypeKind.FLOAT in kinds:
        return _floating(left, sign, right)
    left, right = as_number(left), as_number(right)
    if left.type.integer and right.type.integer:
        return _integers(left, sign, right)
    scale = max(left.type.scale, right.type.scale, 0)
    room = MAX_DIGITS - 1 - min(scale, NUMBER_SCALE)
    if scale and max(left.type.whole, right.type.whole) > room:
        # A few spare digits save the next additions their casts.
        left, right = narrowed(left, room - 3), narrowed(right, room - 3)
    return _binary(left, sign, right, _result(max(left.type.whole, right.type.whole) + 1, scale, left, right))


def multiply(left: SqlValue, right: SqlValue) -> SqlValue:
    if left.kind in _INTERVALS or right.kind in _INTERVALS:
        interval, factor = (left, right) if left.kind in _INTERVALS else (right, left)
        if as_number(factor).type.scale and interval.kind is TypeKind.MONTHS:
            raise RefusalError("An interval of months is multiplied by a fraction.")
        return _binary(interval, "*", as_number(factor), replace(interval.type, rounded=True))
    if TypeKind.FLOAT in (left.kind, right.kind):
        return _floating(left, "*", right)
    left, right = as_number(left), as_number(right)
    if left.type.integer and right.type.integer:
        return _integers(left, "*", right)
    scale = max(left.type.scale, 0) + max(right.type.scale, 0)
    room = MAX_DIGITS - 1 - min(scale, _PRODUCT_SCALE)
    if scale > _SPARKS_LEAST_SCALE and left.type.whole + right.type.whole > room:
        if min(left.type.whole, right.type.whole) > room // 2:
            room = MAX_DIGITS - 1 - min(scale, NUMBER_SCALE)
        left = narrowed(left, max(room - right.type.whole, (room + 1) // 2))
        right = narrowed(right, room - left.type.whole)
    return _binary(left, "*", right, _result(left.type.whole + right.type.whole + 1, scale, left, right))


def divide(left: SqlValue, right: SqlValue) -> SqlValue:
    """`7 / 3` is `CAST(7 AS DECIMAL(38,37)) / 3`, since Spark would stop at 2.333333."""
    if TypeKind.FLOAT in (left.kind, right.kind):
        return _floating(left, "/", right)
    left, right = as_number(left), as_number(right)
    if right.type.scale > _DIVISOR_SCALE:
        right = cast(right, decimal(MAX_DIGITS, _DIVISOR_SCALE, rounded=True))
    shift = max(right.type.scale, 0)
    whole = min(left.type.whole, max(MAX_DIGITS - _QUOTIENT_SCALE - shift, _LEAST_DIVIDEND_DIGITS))
    if left.type.scale <= 0 and left.type.whole <= types.BIGINT.whole:
        whole = left.type.whole
    dividend = decimal(whole, MAX_DIGITS - whole)
    scale = max(MAX_DIGITS - whole - shift, _SPARKS_LEAST_SCALE)
    # Halves, fifths and their products end after a few decimals.
    spare = scale - left.type.scale
    ends = isinstance(right.constant, Decimal) and spare > 0 and _divides(right.constant, 10**spare)
    result = decimal(whole + shift, scale, rounded=left.type.rounded or not ends)
    quotient = _binary(cast(left, dividend), "/", right, result)
    if isinstance(left.constant, Decimal) and isinstance(right.constant, Decimal) and right.constant:
        plain = f"{left.at(Precedence.PRODUCT)} / {right.at(Precedence.ATOM)}"
        exact = left.constant / right.constant
        return (
            number_literal(exact) if ends and len(str(exact)) <= len(plain) + 4 else replace(quotient, constant=exact)
        )
    return quotient


def negate(value: SqlValue) -> SqlValue:
    number = value if value.kind in (TypeKind.FLOAT, *_INTERVALS) else as_number(value)
    if isinstance(number.constant, Decimal) and not number.type.rounded:
        return number_literal(number.constant.copy_negate() if number.constant else 0)
    return SqlValue(f"-{number.at(Precedence.ATOM)}", number.type, Precedence.SUM)


def _divides(divisor: Decimal, number: int) -> bool:
    numerator, _ = divisor.as_integer_ratio()
    return numerator != 0 and number % numerator == 0


def _binary(left: SqlValue, sign: str, right: SqlValue, result: SqlType) -> SqlValue:
    level = Precedence.SUM if sign in "+-" else Precedence.PRODUCT
    return SqlValue(f"{left.at(level)} {sign} {right.at(Precedence(level + 1))}", result, level)


def _result(whole: int, scale: int, left: SqlValue, right: SqlValue) -> SqlType:
    """Returns Spark's rule for the type of a result that could need more than 38 digits."""
    kept = min(scale, max(MAX_DIGITS - whole, _SPARKS_LEAST_SCALE))
    return decimal(whole, kept, rounded=left.type.rounded or right.type.rounded)


def _integers(left: SqlValue, sign: str, right: SqlValue) -> SqlValue:
    """Spark's INT overflows at two billion, which a product soon reaches."""
    exact = None
    if isinstance(left.constant, Decimal) and isinstance(right.constant, Decimal):
        a, b = left.constant, right.constant
        exact = a + b if sign == "+" else a - b if sign == "-" else a * b
        if abs(exact) >= 2**31:
            return number_literal(exact)
    is_big = types.BIGINT in (integer_type(left.type), integer_type(right.type))
    if sign == "*" and exact is None and not is_big:
        left, is_big = SqlValue(f"CAST({left} AS BIGINT)", types.BIGINT), True
    return replace(_binary(left, sign, right, types.BIGINT if is_big else types.INT), constant=exact)


def _floating(left: SqlValue, sign: str, right: SqlValue) -> SqlValue:
    left, right = (each if each.kind is TypeKind.FLOAT else as_number(each) for each in (left, right))
    return _binary(left, sign, right, types.FLOAT)


def _from_time(time: SqlValue, sign: str, other: SqlValue) -> SqlValue:
    if other.kind in _INTERVALS:
        is_date = time.kind is TypeKind.DATE
        moved = _binary(time, sign, other, types.DATE if is_date else types.TIMESTAMP)
        return as_date(replace(moved, type=types.TIMESTAMP)) if is_date and other.type.rounded else moved
    if not other.type.is_time:
        return _add_days(as_date(time), sign, as_number(other))
    if sign == "+":
        raise RefusalError("Two dates are added.")
    if TypeKind.TIMESTAMP in (time.kind, other.kind):
        return _binary(time, "-", other, replace(types.DAYS, rounded=True))
    if time.type.midnight and other.type.midnight:
        return SqlValue(f"DATEDIFF({time}, {other})", types.INT)
    seconds = SqlValue(f"TIMESTAMPDIFF(SECOND, {other}, {time})", decimal(12, 0))
    return divide(seconds, number_literal(_SECONDS["DAY"]))


def _add_days(date: SqlValue, sign: str, days: SqlValue) -> SqlValue:
    """`d + 1.5` is `d + INTERVAL 36 HOURS`. Oracle rounds to the second."""
    if isinstance(days.constant, Decimal):
        seconds = int(abs(days.constant) * _SECONDS["DAY"] + Decimal("0.5")) * (-1 if days.constant < 0 else 1)
        unit = next(unit for unit, length in _SECONDS.items() if seconds % length == 0)
        count = seconds // _SECONDS[unit]
        interval = SqlValue(f"INTERVAL {count} {unit}{'' if count == 1 else 'S'}", types.DAYS)
        return _binary(date, sign, interval, date.type if unit == "DAY" else types.DATE)
    signed = days if sign == "+" else negate(days)
    if days.type.scale <= 0:
        return SqlValue(f"TIMESTAMPADD(DAY, CAST({signed} AS INT), {date})", date.type)
    seconds_sql = multiply(signed, number_literal(_SECONDS["DAY"]))
    return SqlValue(f"TIMESTAMPADD(SECOND, CAST(ROUND({seconds_sql}) AS BIGINT), {date})", types.DATE)
