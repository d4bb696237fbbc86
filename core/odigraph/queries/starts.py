"""The schedules that start jobs, and when they next do."""

from collections.abc import Collection
from datetime import datetime

from odigraph.model import Node, ScheduleEdge
from odigraph.stores.protocol import Direction, Snapshot


def active_schedules(snapshot: Snapshot, jobs: Collection[str]) -> dict[str, list[Node]]:
    """By job. A schedule in another context than the graph's works on other tables, so it is left out."""
    edges = snapshot.edges(jobs, Direction.IN, ScheduleEdge)
    schedules, context = snapshot.nodes({edge.source for edge in edges}), (snapshot.info.context or "").upper()
    by_job: dict[str, list[Node]] = {}
    for edge in edges:
        facts = schedules[edge.source].attributes
        if facts.get("active") and (not context or facts.get("context", context).upper() == context):
            by_job.setdefault(edge.target, []).append(schedules[edge.source])
    return by_job


def schedule_in_words(schedule: Node) -> str:
    """For example "daily at 06:00, in crontab, line 3"."""
    facts = schedule.attributes
    words = [facts.get("when", "at times that are not known")]
    words += [f"in {facts['file']}"] if "file" in facts else []
    words += [f"line {facts['line']}"] if "line" in facts else []
    return ", ".join(words)


def next_start(schedule: Node, now: datetime) -> datetime | None:
    """On the clock of `now`. None where the schedule's times are not known exactly."""
    from cronsim import CronSim, CronSimError

    try:
        return next(CronSim(schedule.attributes.get("quartz", "").replace("?", "*"), now), None)
    except CronSimError:
        return None
