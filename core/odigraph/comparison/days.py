"""The time window on lineage, whose dates a spreadsheet may have written again in its own way."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from odigraph.errors import InputError

_Row = TypeVar("_Row", bound=Sequence[Any])

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_NAMED = (
    re.compile(rf"(?P<day>\d\d?)[-. ]+{_MONTH}[-., ]+{_YEAR}"),
    re.compile(rf"{_MONTH}[. ]+(?P<day>\d\d?),? {_YEAR}"),
)
_NUMBERS = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2{_YEAR}")
_SERIAL = re.compile(r"[4-6]\d{4}(?=[.,]\d*$|$)")
_SERIAL_ZERO = date(1899, 12, 30)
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
    text = str(moment).strip().lower()
    if numbers := _NUMBERS.match(text):
        first, separator, second, year = numbers.groups()
        if len(year) == 2 and int(first) >= _FIRST_SHORT_YEAR:
            raise _refusal(f"'{moment}' could have its day or its year first")
        day_first = _day(year, second, first)
        readings = _Readings(day_first, day_first if separator == "." else _day(year, first, second))
    else:
        day = _unmistakable(text)
        readings = _Readings(day, day)
    if not any(readings):
        raise _refusal(f"'{moment}' is not a date")
    return readings


def _unmistakable(text: str) -> date | None:
    if found := _YEAR_FIRST.match(text):
        return _day(*found.groups())
    if found := _SERIAL.match(text):
        return _SERIAL_ZERO + timedelta(int(found[0]))
    if found := _NAMED[0].match(text) or _NAMED[1].match(text):
        return _day(found["year"], _MONTHS.index(found["month"]) + 1, found["day"])
    return None


def _day(year: str, month: str | int, day: str) -> date | None:
    with suppress(ValueError):
        return date(int(year if len(year) == 4 else f"20{year}"), int(month), int(day))
    return None


def _refusal(cause: str) -> InputError:
    return InputError(
        f"{cause}, so the time window cannot be applied. Save the dates like 2024-01-31, or leave out --since."
    )
