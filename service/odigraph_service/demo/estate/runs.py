"""Schedules, and the logs of what ran."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from odigraph_service.demo.estate.load_plans import LoadPlan
from odigraph_service.demo.estate.rows import Row
from odigraph_service.demo.estate.scenarios import Scenario


def schedule(
    job: Scenario | LoadPlan, at: str = "02:00", *, context: str = "GLOBAL", agent: str = "AGENT", active: bool = True
) -> Row:
    """A daily schedule. For another, set SType and the fields that go with it."""
    hour, minute = map(int, at.split(":"))
    row = job.add("PlanAgent", ScenName=job.name, ContextCode=context, LagentName=agent)
    row.set(StatPlan="E" if active else "D", SType="D", SHour=hour, SMinute=minute, SSecond=0)
    return row.set(IndJobType="S", ScenVersion=job.version) if isinstance(job, Scenario) else row.set(IndJobType="L")


def session(
    scenario: Scenario,
    start: datetime,
    *,
    seconds: int = 60,
    rows: int = 0,
    status: str = "D",
    context: str = "GLOBAL",
    parent: Row | None = None,
    executed: Sequence[str] = (),
    failed_task: str | None = None,
) -> Row:
    """One run. `status` is D (done), M (warning) or E (error). `executed` is the logged text of each task in turn.

    `failed_task` logs an error for the last task of that name.
    """
    row = Row(scenario.ledger, "Session", f"{scenario.name} {scenario.version} {start:%Y%m%d %H%M%S}")
    row.set(SessName=scenario.name, ScenName=scenario.name, ScenVersion=scenario.version, ContextCode=context)
    row.set(SessBeg=start, SessEnd=start + timedelta(seconds=seconds), SessDur=seconds, SessStatus=status)
    tasks = [task for task in scenario.children if task.kind == "ScenTask"]
    if failed_task:
        failed = next(task for task in reversed(tasks) if failed_task in task.fields.values())
        row.add(
            "SessTaskLog", NbRun=1, TaskStatus="E", Nno=failed.fields["Nno"], ScenTaskNo=failed.fields["ScenTaskNo"]
        )
    for task, text in zip(tasks, executed, strict=False):
        place = {field: task.fields[field] for field in ("Nno", "ScenTaskNo")}
        row.add("SessTaskLog", NbRun=1, TaskStatus=status, DefTxt=text, **place)
    return row.set(NbRow=rows, ParentSessNo=parent)


def plan_run(plan: LoadPlan, sessions: Sequence[Row]) -> Row:
    """The run of a load plan that started these sessions, given in order."""
    context, status = sessions[0].fields["ContextCode"], sessions[-1].fields["SessStatus"]
    times = [time for row in sessions for time in row.fields.values() if isinstance(time, datetime)]
    instance = Row(plan.ledger, "LpInst", f"{plan.name} {sessions[0].name}")
    instance.set(ILoadPlan=plan, LoadPlanName=plan.name, ContextCode=context)
    run = instance.add("LpiRun", NbRun=1, StartDate=min(times), EndDate=max(times), ContextCode=context)
    run.set(Status=status, Duration=int((max(times) - min(times)).total_seconds()))
    steps = {step.fields.get("ScenName"): step for step in plan.children}
    for row in sessions:
        log = instance.add("LpiStepLog", NbRun=1, SessNo=row, Status=row.fields["SessStatus"])
        log.set(ILpStep=steps[row.fields["ScenName"]].number)
    return instance
