"""The commands that a crontab or a scheduler's export runs, and when."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple, cast

from lxml import etree

from odigraph_loaders.sources.schedulers.cron import read_cron_line
from odigraph_loaders.sources.shared.frequency import DAYS_PER_MONTH, Frequency

_CRON_VARIABLE = re.compile(r"""(\w+)\s*=\s*["']?(.*?)["']?""")
_JIL_JOB = re.compile(r"^[ \t]*(?:insert|update)_job[ \t]*:[ \t]*(\S+)", re.MULTILINE | re.IGNORECASE)
_JIL_FIELD = re.compile(r"^[ \t]*(\w+)[ \t]*:(.*)", re.MULTILINE)
_JIL_COMMENT = re.compile(r"(?<!\S)/\*(?:(?!/\*).)*?\*/", re.DOTALL)
_CELL = re.compile(r'"((?:""|\\.|[^"\\])*)"(?=\s*(?:[,;\t|:}\]]|$))|([^,;\t|"\s{\[:][^,;\t|]*)')
_MINUTES = {"M": 1, "H": 60, "D": 1440}


class SchedulerEntry(NamedTuple):
    source: str
    line: int
    command: str = ""
    name: str | None = None
    frequency: Frequency = Frequency()
    active: bool = True
    variables: Mapping[str, str] = MappingProxyType({})


def entries_of(text: str) -> Iterator[SchedulerEntry]:
    if text.lstrip().startswith("<"):
        parser = etree.XMLParser(resolve_entities=False, recover=True, encoding="utf-8")
        if (root := etree.fromstring(text.strip().encode(), parser)) is not None:
            return _xml(root)
    return _autosys(text) if _JIL_JOB.search(text) else _lines(text)


def _lines(text: str) -> Iterator[SchedulerEntry]:
    """Reads a crontab, in which a comment may be an inactive schedule. Any other line is read cell by cell."""
    variables: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        is_comment = line.startswith("#")
        if timed := read_cron_line(line.lstrip("# \t")):
            yield SchedulerEntry("cron", number, timed[1], None, timed[0], not is_comment, variables)
        elif not is_comment:
            if assignment := _CRON_VARIABLE.fullmatch(line):
                variables = variables | {assignment[1]: assignment[2]}
            for quoted, bare in _CELL.findall(assignment[2] if assignment else line):
                yield SchedulerEntry(
                    "scheduler", number, bare or re.sub(r'""|\\(["\\/])', lambda m: m[1] or '"', quoted)
                )


def _autosys(text: str) -> Iterator[SchedulerEntry]:
    text = _JIL_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    before, *pieces = _JIL_JOB.split(text)
    line, jobs = before.count("\n") + 1, {}
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        jobs[name] = line, {key.lower(): value.strip().replace("\\:", ":") for key, value in _JIL_FIELD.findall(body)}
        line += body.count("\n")
    for name, (line, fields) in jobs.items():
        boxes = {name: fields}
        while (box := [*boxes.values()][-1].get("box_name")) in jobs and box not in boxes:
            boxes[box] = jobs[box][1]
        timed = (each for each in boxes.values() if "start_times" in each or "start_mins" in each)
        active = not any(each.get("status", "").upper() in ("ON_ICE", "ON_HOLD") for each in boxes.values())
        frequency = _autosys_frequency(next(timed, {}))
        yield SchedulerEntry("scheduler", line, fields.get("command", ""), name, frequency, active)


def _autosys_frequency(fields: Mapping[str, str]) -> Frequency:
    if not fields or fields.get("date_conditions", "1").lower() in ("0", "n"):
        return Frequency()
    times = re.findall(r"[\d:]+", fields.get("start_times") or fields.get("start_mins", ""))
    at, runs = (f"at {', '.join(times)}", len(times))
    if "start_times" not in fields:
        at, runs = f"at minute {', '.join(times)} of every hour", runs * 24
    if calendar := fields.get("run_calendar"):
        return Frequency(f"by calendar {calendar} {at}")
    days = re.findall(r"\w+", fields.get("days_of_week", "all").lower())
    return (
        Frequency(f"daily {at}", runs)
        if "all" in days
        else Frequency(f"on {', '.join(days)} {at}", runs * len(days) / 7)
    )


def _xml(root: etree._Element) -> Iterator[SchedulerEntry]:
    """Reads Control-M, the Windows Task Scheduler, or any XML that holds a command in an attribute or as text."""
    for element in root.iter("{*}*"):
        line = cast(int, element.sourceline)
        if "JOBNAME" in element.attrib:
            yield _control_m(element, line)
            continue
        texts = [str(value) for value in element.attrib.values()]
        if (parent := element.getparent()) is not None and "JOBNAME" in parent.attrib:
            continue
        if etree.QName(element).localname == "Command" and parent is not None:
            program = (element.text or "").strip().strip('"')
            active = root.findtext("{*}Settings/{*}Enabled") != "false"
            yield SchedulerEntry("scheduler", line, f"{program} {parent.findtext('{*}Arguments', '')}", active=active)
        elif etree.QName(element).localname != "Arguments":
            yield from (
                SchedulerEntry("scheduler", line, text) for text in [*texts, element.text or ""] if text.strip()
            )


def _control_m(job: etree._Element, line: int) -> SchedulerEntry:
    """A job runs a command line, or a script whose arguments are the variables %%PARM1, %%PARM2 and so on."""
    variables = {}
    for holder in reversed([job, *job.iterancestors()]):
        for child in holder.iterchildren("VARIABLE", "AUTOEDIT", "AUTOEDIT2"):
            name, _, value = child.get("EXP", "").partition("=")
            variables[child.get("NAME", name).upper()] = child.get("VALUE", value)
    parameters = [name for at in range(1, len(variables) + 1) if (name := f"%%PARM{at}") in variables]
    command = job.get("CMDLINE") or job.get("INSTREAM_JCL") or " ".join([job.get("MEMNAME", ""), *parameters])
    active = job.get("TASKTYPE", "").lower() != "dummy"
    return SchedulerEntry("scheduler", line, command, job.get("JOBNAME"), _control_m_frequency(job), active, variables)


def _control_m_frequency(job: etree._Element) -> Frequency:
    start = job.get("TIMEFROM", "")
    at = f" at {start[:2]}:{start[2:]}" if start else ""
    weekdays, dates = (job.get(name, "").upper() for name in ("WEEKDAYS", "DAYS"))
    if weekdays not in ("", "ALL"):
        when, runs = f"on weekdays {weekdays}{at}", len(weekdays.split(",")) / 7
    elif dates not in ("", "ALL"):
        when, runs = f"monthly on day {dates}{at}", len(dates.split(",")) / DAYS_PER_MONTH
    elif weekdays or dates:
        when, runs = f"daily{at}", 1
    else:
        return Frequency(at.strip())
    interval = re.fullmatch(r"0*([1-9]\d{0,5})([MHD])", job.get("INTERVAL", ""))
    if job.get("CYCLIC") == "1" and interval:
        minutes = int(interval[1]) * _MINUTES[interval[2]]
        return Frequency(f"{when}, then every {minutes} minutes", runs * _MINUTES["D"] / minutes)
    return Frequency(when, runs)
