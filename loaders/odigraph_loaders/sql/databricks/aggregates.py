"""Oracle's aggregate and analytic functions. Each rule is given the text of its OVER clause, which may be empty."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.arithmetic import add, divide, multiply
from odigraph_loaders.sql.databricks.conversions import as_number, as_text, cast, sortable, unify, whole_number
from odigraph_loaders.sql.databricks.functions.numbers import from_double
from odigraph_loaders.sql.databricks.types import MAX_DIGITS, SqlType, TypeKind, decimal
from odigraph_loaders.sql.databricks.values import NULL, RefusalError, SqlValue, case, listed, number_literal

_AVERAGE_SCALE = 16
_ONE, _HALF = number_literal(1), number_literal(Decimal("0.5"))


@dataclass(frozen=True, slots=True)
class Modifiers:
    over: str = ""
    distinct: bool = False
    ignores_nulls: bool = False
    within_group: tuple[tuple[SqlValue, str], ...] = ()
    """The sort keys, each with its direction."""

    def call(self, name: str, *arguments: object) -> str:
        if self.distinct and self.over and name not in ("MIN", "MAX"):
            raise RefusalError(f"Databricks has no analytic {name} of DISTINCT values.")
        sql = f"{name}({'DISTINCT ' * (self.distinct and not self.over)}{listed(arguments)})"
        if self.within_group:
            sql += f" WITHIN GROUP (ORDER BY {listed(f'{key}{direction}' for key, direction in self.within_group)})"
        return sql + " IGNORE NULLS" * self.ignores_nulls + self.over


def plain_type(value: SqlValue) -> SqlType:
    return unify([value])[1]


def _count(how: Modifiers, value: SqlValue) -> SqlValue:
    if how.distinct and how.over:
        return SqlValue(f"SIZE(COLLECT_SET({value}){how.over})", types.INT)
    return SqlValue(how.call("COUNT", value), types.BIGINT, never_null=True)


def _sum(how: Modifiers, value: SqlValue) -> SqlValue:
    number = value if value.kind is TypeKind.FLOAT else as_number(value)
    total = decimal(number.type.whole + 10, number.type.scale, rounded=number.type.rounded)
    result = number.type if number.kind is TypeKind.FLOAT else types.BIGINT if number.type.integer else total
    return SqlValue(how.call("SUM", _with_room(number)), _with_room(SqlValue("", result)).type)


def _with_room(number: SqlValue) -> SqlValue:
    """A quotient has many decimals and few digits before the point, so a sum of quotients would overflow."""
    if number.type.scale <= _AVERAGE_SCALE + 4:
        return number
    return cast(number, decimal(MAX_DIGITS, _AVERAGE_SCALE + 4, rounded=number.type.rounded))


def _average(how: Modifiers, value: SqlValue) -> SqlValue:
    """Spark's average has only four more decimals than its argument."""
    if value.kind is TypeKind.FLOAT:
        return SqlValue(how.call("AVG", value), types.FLOAT)
    number = as_number(value)
    scale = _AVERAGE_SCALE if number.type.whole + _AVERAGE_SCALE <= MAX_DIGITS else types.NUMBER_SCALE
    widened = cast(number, decimal(number.type.whole, scale))
    return SqlValue(how.call("AVG", widened), decimal(widened.type.whole, scale + 4, rounded=True))


def _extreme(name: str, how: Modifiers, value: SqlValue) -> SqlValue:
    return SqlValue(how.call(name, sortable(value)), plain_type(sortable(value)))


def _statistic(name: str, how: Modifiers, *values: SqlValue) -> SqlValue:
    return from_double(how.call(name, *map(as_number, values)))


def _spread(name: str, how: Modifiers, value: SqlValue) -> SqlValue:
    """Of one row, Oracle's STDDEV and VARIANCE are 0, and Spark's are NULL."""
    return from_double(case([(f"{how.call('COUNT', value)} = 1", 0)], how.call(name, as_number(value))))


def _listagg(how: Modifiers, value: SqlValue, separator: SqlValue = NULL) -> SqlValue:
    text = as_text(value)
    if separator.constant is None and separator.kind is not TypeKind.NULL:
        raise RefusalError("The separator of LISTAGG is not a constant.")
    # A constant key leaves the order to the values themselves.
    keys = tuple(key for key in how.within_group if key[0].constant is None and key[0].kind is not TypeKind.NULL)
    if how.distinct and any(key.sql != text.sql for key, _ in keys):
        raise RefusalError("LISTAGG of DISTINCT values is sorted by something other than their text.")
    # Oracle sorts rows with equal keys by the value.
    keys += ((text, ""),) * all(key.sql != text.sql for key, _ in keys)
    arguments = [text] if separator.kind is TypeKind.NULL else [text, as_text(separator)]
    return SqlValue(replace(how, within_group=keys).call("LISTAGG", *arguments), types.TEXT)


def _percentile(name: str, how: Modifiers, fraction: SqlValue) -> SqlValue:
    """Spark works in DOUBLE. Rounding to the decimals that the exact result can have takes its error away."""
    if len(how.within_group) != 1 or fraction.constant is None or how.within_group[0][0].kind is not TypeKind.NUMBER:
        raise RefusalError(f"{name} needs a constant fraction, and one number to sort by.")
    key = how.within_group[0][0].type
    scale = key.scale + fraction.type.scale * (name == "PERCENTILE_CONT")
    return cast(SqlValue(how.call(name, fraction), types.FLOAT), decimal(key.whole, scale, rounded=key.rounded))


def _median(how: Modifiers, value: SqlValue) -> SqlValue:
    """Averages the two middle values in decimals, since half of all medians end in a 5 that must round up."""
    if value.kind is TypeKind.DATE:
        seconds = how.call("MEDIAN", f"UNIX_SECONDS({value})")
        return SqlValue(f"TIMESTAMP_SECONDS(ROUND({seconds}))", types.DATE)
    number = plain_type(as_number(value))
    low, high = (
        _percentile(
            "PERCENTILE_DISC", replace(how, within_group=((SqlValue(as_number(value).sql, number), way),)), _HALF
        )
        for way in ("", " DESC")
    )
    return multiply(add(low, "+", high), _HALF)


def _rank(name: str, how: Modifiers, *arguments: SqlValue) -> SqlValue:
    if not how.over or len(arguments) != (name == "NTILE"):
        raise RefusalError(f"{name} without OVER has no checked translation.")
    sql = how.call(name, *(whole_number(each, "The argument of NTILE") for each in arguments))
    return from_double(sql) if name in ("CUME_DIST", "PERCENT_RANK") else SqlValue(sql, types.INT, never_null=True)


def _neighbour(
    name: str, how: Modifiers, value: SqlValue, offset: SqlValue = _ONE, default: SqlValue = NULL
) -> SqlValue:
    (value, default), result = unify([value, default])
    rows = whole_number(offset, f"The offset of {name}")
    if default.kind is TypeKind.NULL:
        return SqlValue(how.call(name, value, *[rows] * (rows != 1)), result)
    # Spark would cast the default to the value's type, and lose its decimals.
    return SqlValue(
        how.call(name, cast(value, result) if result.kind is TypeKind.NUMBER else value, rows, default),
        replace(result, integer=False),
    )


def _value_at(name: str, how: Modifiers, value: SqlValue, *nth: SqlValue) -> SqlValue:
    return SqlValue(
        how.call(name, value, *(whole_number(each, "The row of NTH_VALUE") for each in nth)), plain_type(value)
    )


def _ratio(how: Modifiers, value: SqlValue) -> SqlValue:
    total = _sum(how, value)
    return divide(value, SqlValue(f"NULLIF({total}, 0)", total.type))


PORTABLE: dict[str, Callable[..., SqlValue]] = {
    "COUNT": _count,
    "SUM": _sum,
    **{name: partial(_extreme, name) for name in ("MIN", "MAX")},
    **{name: partial(_rank, name) for name in ("ROW_NUMBER", "RANK", "DENSE_RANK", "NTILE")},
    **{name: partial(_neighbour, name) for name in ("LAG", "LEAD")},
    **{name: partial(_value_at, name) for name in ("FIRST_VALUE", "LAST_VALUE", "NTH_VALUE")},
}
RULES: dict[str, Callable[..., SqlValue]] = {
    **PORTABLE,
    "ANY_VALUE": partial(_extreme, "MIN"),
    "AVG": _average,
    "GROUPING": lambda how, key: SqlValue(f"CAST(GROUPING({key}) AS INT)", types.INT),
    "GROUPING_ID": lambda how, *keys: SqlValue(
        f"({' + '.join(f'GROUPING({key}) * {2**place}' for place, key in enumerate(reversed(keys)))})", types.INT
    ),
    "LISTAGG": _listagg,
    "MEDIAN": _median,
    "RATIO_TO_REPORT": _ratio,
    "STDDEV": partial(_spread, "STDDEV_SAMP"),
    "VARIANCE": partial(_spread, "VAR_SAMP"),
    **{name: partial(_rank, name) for name in ("CUME_DIST", "PERCENT_RANK")},
    **{name: partial(_percentile, name) for name in ("PERCENTILE_CONT", "PERCENTILE_DISC")},
    **{
        name: partial(_statistic, name)
        for name in ("STDDEV_POP", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP", "COVAR_POP", "COVAR_SAMP", "CORR")
    },
}
