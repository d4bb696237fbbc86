"""How often a DBMS_SCHEDULER calendar expression, such as `FREQ=DAILY;BYHOUR=2,14`, comes round."""

from math import prod

from odigraph_loaders.sources.shared.frequency import DAYS_PER_MONTH, DAYS_PER_YEAR, Frequency

_PER_DAY = {
    "SECONDLY": 86_400,
    "MINUTELY": 1440,
    "HOURLY": 24,
    "DAILY": 1,
    "WEEKLY": 1 / 7,
    "MONTHLY": 1 / DAYS_PER_MONTH,
    "YEARLY": 1 / DAYS_PER_YEAR,
}
_CLAUSES = {
    "BYSECOND": ("SECONDLY", 60),
    "BYMINUTE": ("MINUTELY", 60),
    "BYHOUR": ("HOURLY", 24),
    "BYDAY": ("DAILY", 7),
    "BYMONTHDAY": ("DAILY", DAYS_PER_MONTH),
    "BYMONTH": ("MONTHLY", 12),
}
"""The unit that each clause lists, and how many there are to choose from."""


def frequency_of(expression: str) -> Frequency:
    clauses = dict(part.partition("=")[::2] for part in "".join(expression.upper().split()).split(";") if part)
    unit, interval = clauses.pop("FREQ", ""), clauses.pop("INTERVAL", "1")
    every_weekday_of_a_longer_period = unit in ("MONTHLY", "YEARLY") and "BYDAY" in clauses
    if (
        unit not in _PER_DAY
        or not interval.isdecimal()
        or clauses.keys() - _CLAUSES
        or every_weekday_of_a_longer_period
    ):
        return Frequency(expression)
    # A finer unit multiplies the runs in each period, and a coarser one picks among the periods.
    factors = (
        len(values.split(",")) / (1 if _PER_DAY[_CLAUSES[name][0]] > _PER_DAY[unit] else _CLAUSES[name][1])
        for name, values in clauses.items()
    )
    return Frequency(expression, _PER_DAY[unit] / max(int(interval), 1) * prod(factors))
