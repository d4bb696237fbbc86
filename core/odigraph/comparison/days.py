"""The time window on lineage, whose dates a spreadsheet may have written again in its own way."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from dateutil.parser import parse  # type: ignore[import-untyped]

from odigraph.errors import InputError

_Row = TypeVar("_Row", bound=Sequence[Any])

_NUMBERS = re.compile(r"(\d\d?)([-/.])\d\d?\2(\d{4}|\d\d)(?![\d:])")
"""Only a date of this form, such as 03/04/2025, can be read in two orders."""
_SERIAL = re.compile(r"[4-6]\d{4}(?=[.,]\d*$|$)")
_SERIAL_ZERO = date(1899, 12, 30)
_UNLIKE_DAYS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_FIRST_SHORT_YEAR = 21
"""Unity Catalog has no older lineage, so 13/02/25 cannot begin with its year, though 25/02/24 could."""


class _Readings(NamedTuple):
    """The day that a cell means in a file of either order. None if it cannot be in such a file."""

    day_first: date | None
    month_first: date | None


def day_of(moment: object) -> date:
    day, *others = set(filter(None, _readings(moment)))
    if others:
        raise _refusal(f"'{moment}' could have its day or its month first")
    return day


def rows_since(rows: Iterable[_Row], place: int, since: date) -> Iterator[_Row]:
    """A row that only one order would keep waits for the end, since any date of the file may tell which it has."""
    orders = {0, 1}

    @lru_cache(maxsize=1000)
    def verdicts(moment: object) -> set[bool]:
        readings = _readings(moment)
        orders.intersection_update(order for order, day in enumerate(readings) if day)
        if not orders:
            raise _refusal(f"'{moment}' has its day and month in another order than a date before it")
        return {day >= since for day in readings if day}

    doubtful = []
    for row in rows:
        if len(found := verdicts(row[place])) > 1:
            doubtful.append(row)
        elif True in found:
            yield row
    for row in doubtful:
        day = _readings(row[place])[min(orders)] if len(orders) == 1 else day_of(row[place])
        if day and day >= since:
            yield row


def _readings(moment: object) -> _Readings:
    text = str(moment).strip()
    with suppress(ValueError):  # Unity's own form is read a hundred times as fast this way.
        return _Readings(day := date.fromisoformat(text[:10] if text[4:5] == "-" else ""), day)
    if numbers := _NUMBERS.match(text):
        first, separator, year = numbers.groups()
        if len(year) == 2 and int(first) >= _FIRST_SHORT_YEAR:
            raise _refusal(f"'{moment}' could have its day or its year first")
        # The parser swaps the day and the month where the order that it was asked for is impossible.
        day_first = one if (one := _parsed(numbers[0], dayfirst=True)) and one.day == int(first) else None
        month_first = one if (one := _parsed(numbers[0])) and one.month == int(first) else None
        readings = _Readings(day_first, day_first if separator == "." else month_first)
    else:
        one = _SERIAL_ZERO + timedelta(int(serial[0])) if (serial := _SERIAL.match(text)) else _parsed(text)
        readings = _Readings(one, one)
    if not any(readings):
        raise _refusal(f"'{moment}' is not a date")
    return readings


def _parsed(text: str, *, dayfirst: bool = False) -> date | None:
    """The date, or None unless the text gives the year, the month and the day, each apart from the others."""
    with suppress(ValueError, OverflowError):
        days = {parse(text, default=default, ignoretz=True, dayfirst=dayfirst).date() for default in _UNLIKE_DAYS}
        return days.pop() if len(days) == 1 and not text.isdigit() else None
    return None


def _refusal(cause: str) -> InputError:
    return InputError(
        f"{cause}, so the time window cannot be applied. Save the dates like 2024-01-31, or leave out --since."
    )
