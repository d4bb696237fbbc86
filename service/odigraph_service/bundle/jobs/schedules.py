"""A job's schedules, which are paused."""

from collections.abc import Sequence

from odigraph.model import ScheduleNode
from odigraph_service.bundle.answer import Remarks
from odigraph_service.bundle.jobs.workflow import Workflow
from odigraph_service.bundle.names import unused
from odigraph_service.bundle.variables import Variables, obstacle_in


def add_schedules(
    job: Workflow,
    schedules: Sequence[ScheduleNode],
    variables: Variables,
    keys: set[str],
    remarks: Remarks,
    *,
    is_started: bool,
) -> list[Workflow]:
    """A job has one schedule. Each further one is a job that only runs it, and these are returned."""
    further = []
    for schedule in schedules:
        when = schedule.when or "at times that are not known"
        values = {variables.get(name): text for name, text in schedule.values.items()}
        if not schedule.quartz or any(obstacle_in(text) or "#" in text for text in values.values()):
            remarks.differences[f"Its schedule ({when}) has to be set up by hand."] = None
            continue
        if schedule.source != "odi":
            origin = schedule.file or schedule.source
            remarks.notes[f"Its schedule is from {origin}. Values that variables get there are left out."] = None
        own = job
        if job.schedule or (values and is_started):
            keys.add(key := unused(f"{job.key}_schedule", keys))
            further.append(own := Workflow(key, f"{job.name}, {when}", f"Runs {job.name} {when}."))
            own.run_job(
                job.key, (), job, {job.parameter(each): text for each, text in values.items() if each in job.variables}
            )
        else:
            job.defaults = {variable.name: text for variable, text in values.items()}
        own.schedule = {
            "quartz_cron_expression": schedule.quartz,
            "timezone_id": "${var.time_zone}",
            "pause_status": "PAUSED",
        }
    return further
