"""How often a schedule runs its job."""

from typing import NamedTuple

from msgspec.structs import replace

from odigraph.model import ScheduleNode

WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
DAYS_PER_YEAR = 365.25
DAYS_PER_MONTH = DAYS_PER_YEAR / 12


class Frequency(NamedTuple):
    when: str = ""
    runs_per_day: float | None = None
    """A mean. None where it does not recur, or is not known."""
    quartz: str | None = None
    """The same times as a Quartz cron expression, such as `0 30 1 * * ?`, where one can say exactly that."""

    def applied_to(self, schedule: ScheduleNode) -> ScheduleNode:
        runs_per_day = self.runs_per_day and round(self.runs_per_day, 4)
        return replace(schedule, when=self.when, runs_per_day=runs_per_day, quartz=self.quartz)
