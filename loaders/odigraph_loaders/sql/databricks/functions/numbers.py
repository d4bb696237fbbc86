"""Oracle's numeric functions, in decimal arithmetic wherever Spark has it."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial, reduce

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.arithmetic import add, divide, multiply
from odigraph_loaders.sql.databricks.conversions import as_number, integer_type, unify, whole_number
from odigraph_loaders.sql.databricks.types import MAX_DIGITS, SqlType, TypeKind, decimal
from odigraph_loaders.sql.databricks.values import NULL, Precedence, SqlValue, assume, case, listed, number_literal

_ZERO = number_literal(0)
_FROM_DOUBLE = decimal(MAX_DIGITS, 12, rounded=True)
_MULTIPLIED_POWERS = range(1, 5)
_OUTSIDE_DOMAIN = {"LN": "{} <= 0", "LOG": "{} <= 0", "SQRT": "{} < 0", "ACOS": "ABS({}) > 1", "ASIN": "ABS({}) > 1"}


def from_double(sql: str) -> SqlValue:
    """Rounding away the last digits makes LOG(10, 1000) exactly 3, where a DOUBLE has 2.9999999999999996."""
    assume("Roots, powers, logarithms and statistics have 15 significant digits, where Oracle has 38.")
    return SqlValue(f"CAST({sql} AS {_FROM_DOUBLE.delta})", _FROM_DOUBLE)


def _to_places(number: SqlType, places: int) -> SqlType:
    whole = integer_type(number).whole if number.integer else number.whole
    kept = max(min(number.scale, places), 0)
    return decimal(max(whole + 1, 1 - places), kept, rounded=number.rounded and places > number.scale)


def round_number(value: SqlValue, places: SqlValue = _ZERO) -> SqlValue:
    if places.kind is TypeKind.NULL:
        return NULL
    number = as_number(value)
    if places.constant is None:
        return _by_places(round_number, number, places)
    digits = whole_number(places, "The number of decimals")
    if digits >= number.type.scale:
        return number
    sql = f"ROUND({number}, {digits})" if digits else f"ROUND({number})"
    return SqlValue(sql, integer_type(number.type) if number.type.integer else _to_places(number.type, digits))


def trunc_number(value: SqlValue, places: SqlValue = _ZERO) -> SqlValue:
    """Spark has no TRUNC for numbers. Cutting digits is FLOOR above zero and CEIL below."""
    if places.kind is TypeKind.NULL:
        return NULL
    number = as_number(value)
    if places.constant is None:
        return _by_places(trunc_number, number, places)
    digits = whole_number(places, "The number of decimals")
    if digits >= number.type.scale:
        return number
    sql = f"IF({number} < 0, CEIL({number}, {digits}), FLOOR({number}, {digits}))"
    return SqlValue(sql, _to_places(number.type, digits))


def _by_places(rule: Callable[[SqlValue, SqlValue], SqlValue], number: SqlValue, places: SqlValue) -> SqlValue:
    """Spark wants a constant number of decimals, so each usual number has a branch, and any other fails."""
    most = min(number.type.scale, types.NUMBER_SCALE)
    results, result = unify([rule(number, number_literal(digits)) for digits in range(-3, most + 1)] + [number])
    count = f"CAST({as_number(places)} AS INT)"
    branches = [(f"{count} = {digits}", each.sql) for digits, each in enumerate(results[:-1], -3)]
    branches += [(f"{count} >= {number.type.scale}", results[-1].sql)]
    branches += [(f"{count} IS NOT NULL", "RAISE_ERROR('The number of decimals is out of range.')")]
    return SqlValue(case(branches), result)


def _to_whole(name: str, value: SqlValue) -> SqlValue:
    number = as_number(value)
    return number if number.type.scale <= 0 else SqlValue(f"{name}({number})", _to_places(number.type, 0))


def _abs(value: SqlValue) -> SqlValue:
    number = value if value.kind is TypeKind.FLOAT else as_number(value)
    return SqlValue(f"ABS({number})", integer_type(number.type) if number.type.integer else number.type)


def _mod(left: SqlValue, right: SqlValue) -> SqlValue:
    """`MOD(7, 0)` is 7 in Oracle, and an error in Spark."""
    (number, divisor), result = unify([as_number(left), as_number(right)])
    remainder = f"MOD({number}, {divisor})"
    return SqlValue(remainder if divisor.constant else case([(f"{divisor} = 0", number)], remainder), result)


def _remainder(left: SqlValue, right: SqlValue) -> SqlValue:
    """The quotient goes to the nearest integer, and a half to the even one."""
    quotient = divide(left, right)
    nearest = SqlValue(f"BROUND({quotient})", _to_places(quotient.type, 0))
    return add(as_number(left), "-", multiply(as_number(right), nearest))


def _power(left: SqlValue, right: SqlValue) -> SqlValue:
    base, exponent = as_number(left), as_number(right)
    if isinstance(exponent.constant, Decimal) and exponent.constant == int(exponent.constant):
        times = int(exponent.constant)
        if isinstance(base.constant, Decimal) and base.type.integer and 0 <= times <= 4 * MAX_DIGITS:
            return number_literal(int(base.constant) ** times)
        if times in _MULTIPLIED_POWERS and base.type.scale * times <= types.NUMBER_SCALE:
            return reduce(multiply, [base] * times)
    return _in_double("POWER", base, exponent)


def _in_double(name: str, *arguments: SqlValue) -> SqlValue:
    return from_double(f"{name}({listed(map(as_number, arguments))})")


def _defined_only(name: str, *arguments: SqlValue) -> SqlValue:
    """Oracle fails outside the function's domain, where Spark returns NULL or NaN."""
    numbers = [as_number(each) for each in arguments]
    outside = " OR ".join(_OUTSIDE_DOMAIN[name].format(each) for each in numbers)
    return from_double(
        f"IF({outside}, RAISE_ERROR('The argument of {name} is out of range.'), {name}({listed(numbers)}))"
    )


def _bitand(left: SqlValue, right: SqlValue) -> SqlValue:
    sql = f"(CAST({as_number(left)} AS BIGINT) & CAST({as_number(right)} AS BIGINT))"
    return SqlValue(sql, types.BIGINT, Precedence.ATOM)


def _width_bucket(value: SqlValue, low: SqlValue, high: SqlValue, count: SqlValue) -> SqlValue:
    offset = multiply(add(as_number(value), "-", as_number(low)), count)
    bucket = _to_whole("FLOOR", divide(offset, add(as_number(high), "-", as_number(low))))
    last = as_number(count)
    sql = case([(f"{bucket} < 0", 0), (f"{bucket} >= {last}", f"{last} + 1")], f"{bucket} + 1")
    return SqlValue(f"CAST({sql} AS INT)", types.INT)


RULES: dict[str, Callable[..., SqlValue]] = {
    "ABS": _abs,
    "ACOS": lambda number: _defined_only("ACOS", number),
    "ASIN": lambda number: _defined_only("ASIN", number),
    "ATAN2": lambda y, x: _in_double("ATAN2", y, x),
    "BITAND": _bitand,
    "CEIL": partial(_to_whole, "CEIL"),
    "FLOOR": partial(_to_whole, "FLOOR"),
    "LN": lambda number: _defined_only("LN", number),
    "LOG": lambda base, number: _defined_only("LOG", base, number),
    "MOD": _mod,
    "POWER": _power,
    "REMAINDER": _remainder,
    "SIGN": lambda number: SqlValue(f"CAST(SIGN({as_number(number)}) AS INT)", types.INT),
    "SQRT": lambda number: _defined_only("SQRT", number),
    "WIDTH_BUCKET": _width_bucket,
    **{name: partial(_in_double, name) for name in ("EXP", "SIN", "COS", "TAN", "ATAN", "SINH", "COSH", "TANH")},
}
