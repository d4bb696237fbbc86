"""The five time fields of a crontab line."""

import re

from odigraph_loaders.sources.shared.frequency import DAYS_PER_MONTH, DAYS_PER_YEAR, WEEKDAYS, Frequency

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_NUMBERS = {name.lower(): str(at) for at, name in [*enumerate(WEEKDAYS), *enumerate(_MONTHS, 1)]}
_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))
_ITEM = re.compile(r"(?:\*|(\d{1,2})(?:-(\d{1,2}))?)(?:/([1-9]\d?))?")
_NAMED = {
    "@reboot": Frequency("when the machine starts"),
    "@hourly": Frequency("hourly at minute 0", 24, "0 0 * * * ?"),
    "@daily": Frequency("daily at 00:00", 1, "0 0 0 * * ?"),
    "@midnight": Frequency("daily at 00:00", 1, "0 0 0 * * ?"),
    "@weekly": Frequency("on Sun at 00:00", 1 / 7, "0 0 0 ? * SUN"),
    "@monthly": Frequency("monthly on day 1 at 00:00", 1 / DAYS_PER_MONTH, "0 0 0 1 * ?"),
    "@yearly": Frequency("on day 1 in Jan at 00:00", 1 / DAYS_PER_YEAR, "0 0 0 1 1 ?"),
    "@annually": Frequency("on day 1 in Jan at 00:00", 1 / DAYS_PER_YEAR, "0 0 0 1 1 ?"),
}
_MAX_TIMES_LISTED = 4


def read_cron_line(line: str) -> tuple[Frequency, str] | None:
    """Returns when a crontab's line runs, and its command."""
    first, *rest = line.split(None, 1) or [""]
    if first.lower() in _NAMED and rest:
        return _NAMED[first.lower()], rest[0]
    *fields, command = line.split(None, 5) or [""]
    chosen = [_chosen(field, *limits) for field, limits in zip(fields, _RANGES, strict=False)]
    if len(chosen) < len(_RANGES) or not all(chosen):
        return None
    minutes, hours, dates, months, weekdays = chosen
    days, share = _days(dates, months, sorted({day % 7 for day in weekdays}))
    if len(minutes) * len(hours) <= _MAX_TIMES_LISTED:
        times = "at " + ", ".join(f"{hour:02}:{minute:02}" for hour in hours for minute in minutes)
    else:
        times = f"at minute {fields[0]} of {'every hour' if len(hours) == 24 else f'hour {fields[1]}'}"
    return Frequency(f"{days} {times}", len(minutes) * len(hours) * share, _quartz(*chosen)), command


def _quartz(
    minutes: list[int], hours: list[int], dates: list[int], months: list[int], weekdays: list[int]
) -> str | None:
    """Quartz takes dates or weekdays, and never both."""

    def listed(values: list[int], every: int) -> str:
        return "*" if len(values) == every else ",".join(map(str, values))

    days = [WEEKDAYS[day].upper() for day in sorted({day % 7 for day in weekdays})]
    if len(days) < 7 and len(dates) < 31:
        return None
    date, weekday = ("?", ",".join(days)) if len(days) < 7 else (listed(dates, 31), "?")
    return f"0 {listed(minutes, 60)} {listed(hours, 24)} {date} {listed(months, 12)} {weekday}"


def _chosen(field: str, low: int, high: int) -> list[int]:
    """Returns the values that a time field chooses, or nothing if the text is no time field."""
    found: set[int] = set()
    for item in re.sub(r"[a-z]{3}", lambda name: _NUMBERS.get(name[0], "?"), field.lower()).split(","):
        if not (match := _ITEM.fullmatch(item)):
            return []
        first, last, step = match.groups()
        end = int(last) if last else high if step or not first else int(first)
        found.update(range(int(first or low), end + 1, int(step or 1)))
    return sorted(found) if all(low <= each <= high for each in found) else []


def _days(dates: list[int], months: list[int], weekdays: list[int]) -> tuple[str, float]:
    """Returns the days in words, and as a share of all days. Given both dates and weekdays, either will do."""
    words, missed = [], 1.0
    if len(dates) < 31:
        words.append(f"{'monthly ' * (len(months) == 12)}on day {', '.join(map(str, dates))}")
        missed *= 1 - len(dates) / DAYS_PER_MONTH
    if len(weekdays) < 7:
        words.append(f"on {', '.join(WEEKDAYS[day] for day in weekdays)}")
        missed *= 1 - len(weekdays) / 7
    in_months = f" in {', '.join(_MONTHS[month - 1] for month in months)}" if len(months) < 12 else ""
    return (" and ".join(words) or "daily") + in_months, (1 - missed if words else 1) * len(months) / 12
