"""How much each unit runs, and which units are still needed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from odigraph.assessment.jobs import Jobs, actions_of, invokes_job
from odigraph.assessment.listings import Activity, Usage
from odigraph.assessment.work import TableIndex, UnitWork
from odigraph.model import DATABASE_CODE_KINDS, ActionEdge, GraphInfo, Kind, RunEdge, RunSummary
from odigraph.walks import groups_in_order, reached
from odigraph.wording import counted, some

_ENOUGH_LOGS = 0.9
"""The share of the window that logs must span. Their first and last runs never lie on its very edges."""


class Window(NamedTuple):
    """The last days of the logs, in which a unit must have run to be active."""

    days: int
    logged_days: float | None
    start: str

    @property
    def doubt(self) -> str | None:
        """Why a lack of runs proves nothing."""
        if self.logged_days is None:
            return "No run logs were harvested"
        if self.logged_days < self.days * _ENOUGH_LOGS:
            return f"The run logs cover only {counted(round(self.logged_days), 'day')} of {self.days}"
        return None


def window_of(info: GraphInfo, days: int) -> Window:
    if not info.logs:
        return Window(days, None, "")
    first, last = (datetime.fromisoformat(info.logs[end]) for end in ("from", "to"))
    logged = (last - first) / timedelta(1)
    return Window(days, logged, (last - timedelta(min(days, logged))).isoformat())


class _RunRecord(NamedTuple):
    runs: RunSummary
    caller: str | None
    """The name of the job whose log this is, where the unit has none of its own."""


def usage_by_unit(works: Mapping[str, UnitWork], jobs: Jobs, window: Window) -> dict[str, Usage]:
    """A scenario or a load plan has a log of its own. What runs inside one is as active as its caller."""
    records: dict[str, list[_RunRecord]] = defaultdict(list)
    for group in reversed(groups_in_order({program.job.id: _inside(jobs, program.job.id) for program in jobs})):
        for job in group:
            if runs := jobs[job].job.runs:
                records[job].append(_RunRecord(runs, None))
            for callee, record in _passed_on(jobs, job, records[job]):
                if callee not in group:
                    records[callee].append(record)
    logged = {unit: [record for job in work.jobs for record in records[job.id]] for unit, work in works.items()}
    has_plan_logs = any(logged[unit] for unit, work in works.items() if work.kind is Kind.LOAD_PLAN)

    def doubt(work: UnitWork) -> str | None:
        if work.kind is Kind.LOAD_PLAN and not has_plan_logs and any(logged[callee] for callee in work.runs):
            return "Its scenarios have run, and the logs hold no load plan's runs"
        return "ODI does not log the use of database code" if work.kind in DATABASE_CODE_KINDS else None

    return {unit: _usage(work, logged[unit], window, window.doubt or doubt(work)) for unit, work in works.items()}


def _inside(jobs: Jobs, job: str) -> list[str]:
    """What runs in the job's own session when all goes well. The designs that it holds copies of come first."""
    program = jobs[job]
    calls = (each for each in actions_of(program) if invokes_job(each) and not _follows_failure(each))
    called = (call.target for call in calls if call.target in jobs and jobs.is_own(program, call.step))
    unlogged = (each for each in called if jobs.nodes[each].kind not in (Kind.SCENARIO, Kind.LOAD_PLAN))
    return [*jobs.inlined(program).values(), *dict.fromkeys(unlogged)]


def _follows_failure(action: ActionEdge) -> bool:
    return isinstance(action, RunEdge) and action.path == "ko"


def _passed_on(jobs: Jobs, job: str, records: Sequence[_RunRecord]) -> Iterator[tuple[str, _RunRecord]]:
    """Where steps were logged, each gives its own figures. Otherwise only the caller's successes carry over."""
    if not records:
        return
    program, caller = jobs[job], jobs.label(job)
    total = _summed(records)
    shared = _RunRecord(RunSummary(count=total.successes, last=total.last), caller)
    inlined = jobs.inlined(program)
    for step, design in inlined.items():
        runs = program.steps[step].runs
        yield design, _RunRecord(runs, caller) if runs else shared
    yield from ((callee, shared) for callee in _inside(jobs, job)[len(inlined) :])


class _RunTotal(NamedTuple):
    successes: int
    failures: int | None
    last: str
    seconds: float | None
    rows: float | None


def _summed(records: Sequence[_RunRecord]) -> _RunTotal:
    every = [record.runs for record in records]
    failures = [runs.failures for runs in every if runs.failures is not None]
    return _RunTotal(
        successes=sum(runs.count for runs in every) - sum(failures),
        failures=sum(failures) if failures else None,
        last=max(runs.last or "" for runs in every),
        seconds=_weighted_mean([(runs.seconds, runs.count) for runs in every if runs.seconds is not None]),
        rows=_weighted_mean([(runs.rows, runs.count) for runs in every if runs.rows is not None]),
    )


def _weighted_mean(pairs: Sequence[tuple[float, int]]) -> float | None:
    weight = sum(count for _, count in pairs)
    return sum(value * count for value, count in pairs) / weight if weight else None


def _usage(work: UnitWork, records: Sequence[_RunRecord], window: Window, doubt: str | None) -> Usage:
    if not records:
        if doubt:
            return Usage(work.id, work.name, Activity.UNKNOWN, None, None, None, None, None, None, doubt)
        return Usage(work.id, work.name, Activity.UNUSED, 0, 0, None, None, None, 0, f"No run in {window.days} days")
    total = _summed(records)
    callers = sorted({record.caller for record in records if record.caller})
    is_recent = total.last >= window.start
    evidence = f"Runs inside {some(callers)}" if callers else "Its own run log"
    return Usage(
        id=work.id,
        name=work.name,
        status=Activity.ACTIVE if is_recent else Activity.UNKNOWN if doubt else Activity.UNUSED,
        successes=total.successes,
        failures=total.failures,
        last_run=total.last,
        mean_seconds=round(total.seconds, 1) if total.seconds is not None else None,
        mean_rows=round(total.rows) if total.rows is not None else None,
        runs_per_day=round(total.successes / max(window.logged_days or 0, 1), 3) if is_recent else None if doubt else 0,
        evidence=evidence if is_recent else f"No run in {window.days} days",
    )


def scheduled_per_day(works: Mapping[str, UnitWork]) -> dict[str, float]:
    """How often active schedules start each unit, directly or through its callers."""
    rates: dict[str, float] = defaultdict(float)
    for group in reversed(groups_in_order({unit: work.runs for unit, work in works.items()})):
        for unit in group:
            schedules = (schedule.node for schedule in works[unit].schedules)
            rates[unit] += sum(each.runs_per_day or 0 for each in schedules if each.active)
            for callee in works[unit].runs.keys() - group:
                rates[callee] += rates[unit]
    return {unit: rate for unit, rate in rates.items() if rate}


def reasons_to_keep(works: Mapping[str, UnitWork], tables: TableIndex, usage: Mapping[str, Usage]) -> dict[str, str]:
    """For each unit that is needed, why. A year-end job has no recent run, so a lack of runs is not enough."""
    reasons = {}
    for unit, work in works.items():
        consumed = next((table for table in work.writes if table in tables.consumers), None)
        if usage[unit].status is not Activity.UNUSED:
            reasons[unit] = f"its usage is {usage[unit].status}"
        elif any(schedule.node.active for schedule in work.schedules):
            reasons[unit] = "it is scheduled"
        elif consumed:
            reasons[unit] = f"{tables.consumers[consumed][0]} reads its table {tables.nodes[consumed].name}"
    visited: set[str] = set()

    def needed_by(unit: str) -> list[str]:
        fresh = [table for table in (*works[unit].reads, *tables.mentioned[unit]) if table not in visited]
        visited.update(fresh)
        return [*works[unit].runs, *(loader for table in fresh for loader in tables.loaders.get(table, ()))]

    for unit, needer in reached(reasons, needed_by).items():
        if needer:
            reasons[unit] = f"{works[needer].name} {'runs it' if unit in works[needer].runs else 'reads what it loads'}"
    return reasons
