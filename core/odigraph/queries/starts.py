"""The schedules that start jobs, and when they next do."""

from collections.abc import Collection
from datetime import datetime

from odigraph.model import ScheduleEdge, ScheduleNode, narrowed
from odigraph.stores.protocol import Direction, Snapshot


def active_schedules(snapshot: Snapshot, jobs: Collection[str]) -> dict[str, list[ScheduleNode]]:
    """Each job's active schedules. One in another context works on other tables, so it is left out."""
    edges = snapshot.edges(jobs, Direction.IN, ScheduleEdge)
    schedules, context = snapshot.nodes({edge.source for edge in edges}), (snapshot.info.context or "").upper()
    by_job: dict[str, list[ScheduleNode]] = {}
    for edge in edges:
        schedule = narrowed(ScheduleNode, schedules[edge.source])
        if schedule.active and (not context or (schedule.context or context).upper() == context):
            by_job.setdefault(edge.target, []).append(schedule)
    return by_job


def schedule_in_words(schedule: ScheduleNode) -> str:
    """A schedule's times and place, such as "daily at 06:00, in crontab, line 3"."""
    words = [schedule.when or "at times that are not known"]
    words += [f"in {schedule.file}"] if schedule.file else []
    words += [f"line {schedule.line}"] if schedule.line else []
    return ", ".join(words)


def next_start(schedule: ScheduleNode, now: datetime) -> datetime | None:
    """The schedule's next start on the clock of `now`, or None where its times are not known exactly."""
    from cronsim import CronSim, CronSimError

    try:
        return next(CronSim((schedule.quartz or "").replace("?", "*"), now), None)
    except CronSimError:
        return None
