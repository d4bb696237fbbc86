"""ODI's own schedules, in words and as runs per day."""

import math

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import AgentNode, Kind, ScheduleEdge, ScheduleNode
from odigraph.wording import counted
from odigraph_loaders.repository.objects import Bundle, Head, Row
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.jobs.calls.bindings import Values, as_values
from odigraph_loaders.sources.shared.frequency import DAYS_PER_MONTH, DAYS_PER_YEAR, WEEKDAYS, Frequency
from odigraph_loaders.sources.shared.job_index import JobIndex, missing_job
from odigraph_loaders.sources.shared.rows import number, value_text
from odigraph_loaders.trace import Gap
from odigraph_loaders.tracing.task import PossibleValue

_DAY = 86_400
_UNITS = {"S": ("second", 1), "M": ("minute", 60), "H": ("hour", 3600)}
_RESTRICTIONS = ("S_BEGIN_HOUR", "S_END_HOUR", "S_EX_DAYS_MONTH", "S_EX_DAYS_WEEK")


def is_active(schedule: Head) -> bool:
    return schedule.row.get("STAT_PLAN") != "D"


def scheduled_job(schedule: Head, index: JobIndex) -> Head | None:
    return index.job(_kind(schedule), schedule.name, schedule.row.get("SCEN_VERSION"))


def scheduled_values(bundle: Bundle) -> Values:
    """A variable that is listed without a value keeps its own."""
    values = {row.get("VAR_NAME", "").upper(): value_text(bundle, row) for row in bundle.rows("SNP_VAR_PLAN_AGENT")}
    return as_values({name: [PossibleValue(text)] for name, text in values.items() if text})


def add_schedule(fragment: Fragment, head: Head, index: JobIndex, values: Values = ()) -> None:
    row = head.row
    agent = row.get("LAGENT_NAME")
    given = {name: text for name, choices in values if (text := choices[0].text)}
    schedule = ScheduleNode(
        head.id,
        head.name,
        source="odi",
        active=is_active(head),
        values=given,
        context=row.get("CONTEXT_CODE"),
        agent=agent,
    )
    fragment.add(_frequency(row).applied_to(schedule))
    if agent:
        fragment.add(AgentNode(node_id(Kind.AGENT, agent), agent, placeholder=True))
        fragment.add(ScheduleEdge(node_id(Kind.AGENT, agent), head.id))
    if job := scheduled_job(head, index):
        fragment.add(ScheduleEdge(head.id, job.id))
    else:
        detail = f"{missing_job(_kind(head), head.name, row.get('SCEN_VERSION'))}, but it has a schedule"
        fragment.add_gap(None, None, Gap(Reason.MISSING_OBJECT, detail), file=head.id)


def _kind(schedule: Head) -> Kind:
    return Kind.LOAD_PLAN if schedule.row.get("IND_JOB_TYPE") == "L" else Kind.SCENARIO


def _frequency(row: Row) -> Frequency:
    when, cycles, quartz = _cycles(row)
    unit, seconds = _UNITS.get(row.get("R_INTERVAL_UNIT", ""), _UNITS["S"])
    interval, times = number(row, "R_DUR_INTERVAL"), number(row, "R_TIME")
    if interval > 0 and times != 1:
        duration_unit, scale = _UNITS.get(row.get("R_CYCLE_UNIT", ""), _UNITS["S"])
        duration, all_day = number(row, "R_DUR_CYCLE"), _DAY / (interval * seconds)
        # A cycle ends at its count or its duration, whichever comes first. With neither, it repeats all day.
        in_time = math.ceil(duration * scale / (interval * seconds))
        runs = min((limit for limit in (times, in_time) if limit > 0), default=0)
        when += f", then every {counted(interval, unit)}"
        when += f" for {counted(duration, duration_unit)}" if runs and runs != times else ""
        when += f", {counted(runs, 'time')} in all" if runs else ""
        cycles = cycles and min(runs * cycles, all_day) if runs else all_day
    elif times > 1:
        when, cycles = f"{when}, {times} times", cycles and cycles * times
    if row.get("STAT_PLAN") == "I":
        period = (("from", row.get("S_BEGIN_DATE")), ("until", row.get("S_END_DATE")))
        when += "".join(f", {word} {date[:10]}" for word, date in period if date)
    is_restricted = row.get("STAT_PLAN") == "I" or any(column in row for column in _RESTRICTIONS)
    repeats = times > 1 or (interval > 0 and times != 1)
    return Frequency(when, cycles, None if is_restricted or repeats else quartz)


def _cycles(row: Row) -> Frequency:
    at = f"at {number(row, 'S_HOUR'):02}:{number(row, 'S_MINUTE'):02}"
    numbers = (day.strip() for day in row.get("S_WEEK_DAY", "").split(","))
    days = [WEEKDAYS[(int(day) - 1) % 7] for day in numbers if day.isdecimal()]
    month, day = number(row, "S_MONTH"), number(row, "S_DAY")
    frequencies = {
        "O": Frequency("when the agent starts"),
        "S": Frequency(f"once, on {number(row, 'S_YEAR')}-{month:02}-{day:02} {at}"),
        "H": Frequency(f"hourly at minute {number(row, 'S_MINUTE')}", 24),
        "D": Frequency(f"daily {at}", 1),
        "W": Frequency(f"on {', '.join(days)} {at}", len(days) / 7),
        "M": Frequency(f"monthly on day {row.get('S_MONTH_DAY', day)} {at}", 1 / DAYS_PER_MONTH),
        "N": Frequency(f"monthly on {', '.join(days)} {row.get('S_WEEK_DAY_RANK', 1)} {at}", 1 / DAYS_PER_MONTH),
        "Y": Frequency(f"yearly on day {day or number(row, 'S_MONTH_DAY')} of month {month} {at}", 1 / DAYS_PER_YEAR),
    }
    frequency = frequencies.get(row.get("S_TYPE", ""), Frequency("at times that are not understood"))
    return frequency._replace(quartz=_quartz(row, ",".join(days).upper()))


def _quartz(row: Row, weekdays: str) -> str | None:
    minute, month = number(row, "S_MINUTE"), number(row, "S_MONTH")
    time = f"0 {minute} {number(row, 'S_HOUR')}"
    date, rank = number(row, "S_MONTH_DAY", number(row, "S_DAY")), number(row, "S_WEEK_DAY_RANK", 1)
    expressions = {
        "H": f"0 {minute} * * * ?",
        "D": f"{time} * * ?",
        "W": f"{time} ? * {weekdays}" if weekdays else None,
        "M": f"{time} {date} * ?" if 1 <= date <= 31 else None,
        "N": f"{time} ? * {weekdays}#{rank}" if weekdays.isalpha() and 1 <= rank <= 4 else None,
        "Y": f"{time} {number(row, 'S_DAY') or date} {month} ?" if 1 <= month <= 12 else None,
    }
    return expressions.get(row.get("S_TYPE", ""))
