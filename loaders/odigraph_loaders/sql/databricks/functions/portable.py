"""The functions of other databases whose meaning is the same on all of them, and on Spark."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.conversions import as_time
from odigraph_loaders.sql.databricks.functions import choices, dates, numbers
from odigraph_loaders.sql.databricks.types import TypeKind
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, listed


def text_only(value: SqlValue) -> SqlValue:
    """Each database has its own way to write a number or a date."""
    if value.kind not in (TypeKind.TEXT, TypeKind.NULL) and not (
        value.kind is TypeKind.NUMBER and value.type.scale == 0
    ):
        raise RefusalError(f"Outside Oracle, no rule turns {value.kind} into text.")
    return value


def _of_text(name: str, text: SqlValue) -> SqlValue:
    return SqlValue(f"{name}({text_only(text)})", types.TEXT)


def _substring(text: SqlValue, start: SqlValue, *length: SqlValue) -> SqlValue:
    if not all(isinstance(each.constant, Decimal) and each.constant >= 1 for each in (start, *length)):
        raise RefusalError("Outside Oracle, SUBSTRING needs a constant start and length of 1 or more.")
    return SqlValue(f"SUBSTR({listed([text_only(text), start, *length])})", types.TEXT)


def _field(name: str, time: SqlValue) -> SqlValue:
    return SqlValue(f"{name}({as_time(time)})", types.INT)


RULES: dict[str, Callable[..., SqlValue]] = {
    **{name: partial(_of_text, name) for name in ("UPPER", "LOWER", "UCASE", "LCASE", "TRIM", "LTRIM", "RTRIM")},
    **{name: partial(_field, name) for name in ("YEAR", "MONTH", "DAY")},
    **dict.fromkeys(("SUBSTR", "SUBSTRING"), _substring),
    **dict.fromkeys(("COALESCE", "IFNULL", "NVL"), choices.RULES["COALESCE"]),
    **dict.fromkeys(("CURRENT_TIMESTAMP", "GETDATE", "NOW"), dates.RULES["CURRENT_TIMESTAMP"]),
    **{name: dates.RULES[name] for name in ("$DATE", "$TIMESTAMP")},
    **{name: numbers.RULES[name] for name in ("ABS", "SIGN", "CEIL", "FLOOR")},
    "CURRENT_DATE": lambda: dates.trunc_date(dates.RULES["SYSDATE"]()),
    "NULLIF": choices.RULES["NULLIF"],
    "ROUND": numbers.round_number,
}
