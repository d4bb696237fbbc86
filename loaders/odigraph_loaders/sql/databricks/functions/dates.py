"""Oracle's date functions. A DATE has a time of day, which Spark's own date functions would drop."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.arithmetic import multiply
from odigraph_loaders.sql.databricks.conversions import as_date, as_integer, as_number, as_time, constant_text
from odigraph_loaders.sql.databricks.date_models import ENGLISH, unknown_element
from odigraph_loaders.sql.databricks.date_parsing import time_literal
from odigraph_loaders.sql.databricks.functions.numbers import from_double
from odigraph_loaders.sql.databricks.types import SqlType, TypeKind, decimal
from odigraph_loaders.sql.databricks.values import (
    Precedence,
    RefusalError,
    SqlValue,
    assume,
    case,
    quote_text,
    text_literal,
)

_UNITS = {
    model: unit
    for unit, models in {
        "YEAR": "SYYYY YYYY YEAR SYEAR YYY YY Y RRRR RR",
        "QUARTER": "Q",
        "MONTH": "MONTH MON MM RM",
        "WEEK": "IW",
        "DAY": "DDD DD J",
        "HOUR": "HH HH12 HH24",
        "MINUTE": "MI",
    }.items()
    for model in models.split()
}
# For each unit: how far into it a date rounds up, and its length.
_HALVES = {
    "YEAR": ("INTERVAL 6 MONTHS", "INTERVAL 1 YEAR"),
    "QUARTER": ("INTERVAL 1 MONTH + INTERVAL 15 DAYS", "INTERVAL 3 MONTHS"),
    "MONTH": ("INTERVAL 15 DAYS", "INTERVAL 1 MONTH"),
    "WEEK": ("INTERVAL 84 HOURS", "INTERVAL 7 DAYS"),
    "DAY": ("INTERVAL 12 HOURS", "INTERVAL 1 DAY"),
    "HOUR": ("INTERVAL 30 MINUTES", "INTERVAL 1 HOUR"),
    "MINUTE": ("INTERVAL 30 SECONDS", "INTERVAL 1 MINUTE"),
}
# Weeks that start on Sunday, on the weekday of 1 January, and on that of the month's first day.
_DAYS_INTO_WEEK = {
    **dict.fromkeys(("DAY", "DY", "D"), "DAYOFWEEK({}) - 1"),
    "WW": "(DAYOFYEAR({}) - 1) % 7",
    "W": "(DAY({}) - 1) % 7",
}
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_INTERVAL_TEXT = re.compile(r"[-+]?\d+(?:[- :]\d+)*(?:\.\d+)?")


def _model(model: SqlValue | None) -> str:
    return constant_text(model, "The unit of TRUNC or ROUND").upper() if model else "DD"


def trunc_date(value: SqlValue, model: SqlValue | None = None) -> SqlValue:
    time, name = as_time(value), _model(model)
    if name in _DAYS_INTO_WEEK:
        if name.startswith("D"):
            assume(ENGLISH)
        return SqlValue(f"CAST(DATE_SUB({time}, {_DAYS_INTO_WEEK[name].format(time)}) AS TIMESTAMP)", types.DAY)
    if name not in _UNITS:
        raise unknown_element(name)
    return SqlValue(
        f"DATE_TRUNC('{_UNITS[name]}', {time})", types.DATE if name[0] == "H" or name == "MI" else types.DAY
    )


def round_date(value: SqlValue, model: SqlValue | None = None) -> SqlValue:
    name, start = _model(model), trunc_date(value, model)
    if name in ("W", "WW"):
        raise unknown_element(name)
    half, length = _HALVES[_UNITS.get(name, "WEEK")]
    return SqlValue(case([(f"{as_time(value)} >= {start} + {half}", f"{start} + {length}")], start), start.type)


def _add_months(value: SqlValue, months: SqlValue) -> SqlValue:
    """The last day of a month stays the last: 28 February 2023 plus one month is 31 March."""
    date, count = as_date(value), as_integer(months)
    from_month_end = f"TIMESTAMPADD(MONTH, {count}, {date} + INTERVAL 1 DAY) - INTERVAL 1 DAY"
    usual = f"TIMESTAMPADD(MONTH, {count}, {date})"
    return SqlValue(case([(f"CAST({date} AS DATE) = LAST_DAY({date})", from_month_end)], usual), date.type)


def _moved_to(day: str, date: SqlValue) -> SqlValue:
    if date.type.midnight:
        return SqlValue(f"CAST({day} AS TIMESTAMP)", date.type)
    return SqlValue(f"TIMESTAMPADD(DAY, DATEDIFF({day}, {date}), {date})", date.type)


def _next_day(value: SqlValue, weekday: SqlValue) -> SqlValue:
    if weekday.constant is None and weekday.kind is TypeKind.TEXT:
        assume(ENGLISH)
        return _moved_to(f"NEXT_DAY({as_date(value)}, LEFT(TRIM({weekday}), 3))", as_date(value))
    name = constant_text(weekday, "The weekday of NEXT_DAY").strip().upper()[:3]
    if name not in _WEEKDAYS:
        raise RefusalError("The weekday of NEXT_DAY is not in English.")
    return _moved_to(f"NEXT_DAY({as_date(value)}, '{name}')", as_date(value))


def _extract(field: SqlValue, value: SqlValue) -> SqlValue:
    name = constant_text(field, "The field of EXTRACT")
    source = value if value.kind in (TypeKind.DAYS, TypeKind.MONTHS) else as_time(value)
    if name not in ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"):
        raise RefusalError(f"EXTRACT of {name} has no checked translation.")
    sql = f"EXTRACT({name} FROM {source})"
    if name == "SECOND":
        return SqlValue(sql, decimal(2, 6))
    # The fields of an interval are single bytes in Spark, which overflow in arithmetic.
    return SqlValue(sql if source.type.is_time else f"CAST({sql} AS INT)", types.INT)


def _interval_of(units: tuple[str, ...], result: SqlType, count: SqlValue, unit: SqlValue) -> SqlValue:
    name = constant_text(unit, "The unit of an interval").strip().upper()
    if name not in units:
        raise RefusalError("An interval has an unknown unit.")
    whole = units[0] + " TO " + units[-1]
    return multiply(SqlValue(f"CAST(INTERVAL '1' {name} AS INTERVAL {whole})", result), as_number(count))


def _interval_literal(text: SqlValue, units: SqlValue) -> SqlValue:
    spelled, names = constant_text(text, "An interval").strip(), constant_text(units, "An interval's unit").split()
    if not _INTERVAL_TEXT.fullmatch(spelled) or names == ["INTERVAL"]:
        raise RefusalError("An interval is not written as Oracle documents it.")
    result = types.MONTHS if names[0] in ("YEAR", "MONTH") else replace(types.DAYS, rounded="." in spelled)
    literal = f"INTERVAL {quote_text(spelled)} {' TO '.join(names)}"
    return SqlValue(literal, result, Precedence.ATOM, never_null=True)


def _interval_from(units: str, text: SqlValue) -> SqlValue:
    return _interval_literal(text, text_literal(units))


def _time_literal(text: SqlValue, keyword: SqlValue) -> SqlValue:
    result = types.DAY if keyword.constant == "DATE" else types.EXACT_TIMESTAMP
    if not isinstance(text.constant, str):
        return SqlValue(f"CAST({text} AS TIMESTAMP)", result)
    fields = re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)(?: +(\d\d?):(\d\d?):(\d\d?)(?:\.(\d+))?)?", text.constant.strip())
    if fields is None:
        raise RefusalError("A date literal has a time zone, or is not valid.")
    year, month, day, hour, minute, second = map(int, fields.groups("0")[:6])
    microsecond = int((fields[7] or "").ljust(6, "0")[:6])
    return time_literal(datetime(year, month, day, hour, minute, second, microsecond), result)


def _clock(result: SqlType, precision: SqlValue | None = None) -> SqlValue:
    assume("The database and its sessions run in UTC.")
    now = SqlValue("CURRENT_TIMESTAMP()", types.TIMESTAMP, never_null=True)
    return replace(as_date(now), never_null=True) if result == types.DATE else now


RULES: dict[str, Callable[..., SqlValue]] = {
    "$DATE": _time_literal,
    "$INTERVAL": _interval_literal,
    "$TIMESTAMP": _time_literal,
    "ADD_MONTHS": _add_months,
    "EXTRACT": _extract,
    "LAST_DAY": lambda date: _moved_to(f"LAST_DAY({as_date(date)})", as_date(date)),
    "MONTHS_BETWEEN": lambda end, start: from_double(f"MONTHS_BETWEEN({as_date(end)}, {as_date(start)}, FALSE)"),
    "TO_DSINTERVAL": partial(_interval_from, "DAY SECOND"),
    "TO_YMINTERVAL": partial(_interval_from, "YEAR MONTH"),
    "NEXT_DAY": _next_day,
    "NUMTODSINTERVAL": partial(_interval_of, ("DAY", "HOUR", "MINUTE", "SECOND"), types.DAYS),
    "NUMTOYMINTERVAL": partial(_interval_of, ("YEAR", "MONTH"), types.MONTHS),
    **dict.fromkeys(("SYSDATE", "CURRENT_DATE"), partial(_clock, types.DATE)),
    **dict.fromkeys(("SYSTIMESTAMP", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP"), partial(_clock, types.TIMESTAMP)),
}
