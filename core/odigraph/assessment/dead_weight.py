"""What nothing runs, loads or reads, and what runs without its design."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from odigraph.assessment.answer import Finding, Level, Topic, finding
from odigraph.assessment.jobs import DESIGN_KINDS, Jobs
from odigraph.assessment.listings import Activity, Drift, ScenarioRow, Usage
from odigraph.assessment.usage import Window
from odigraph.assessment.work import TableIndex, UnitWork, names_of
from odigraph.iterables import grouped
from odigraph.model import JobNode, Kind
from odigraph.queries.entities import entity
from odigraph.wording import counted, some


def never_run(works: Mapping[str, UnitWork], usage: Mapping[str, Usage]) -> set[str]:
    """Designs with no scenario, no caller and no run."""
    called = {callee for work in works.values() for callee in work.runs}
    return {
        unit
        for unit, work in works.items()
        if work.kind in (*DESIGN_KINDS, Kind.REUSABLE_MAPPING)
        and len(work.jobs) == 1
        and unit not in called
        and not usage[unit].last_run
    }


def runs_without_caller(work: UnitWork) -> Iterator[tuple[JobNode, int]]:
    """The jobs that no session or load plan started, and that no known schedule accounts for."""
    scheduled = {schedule.job for schedule in work.schedules if schedule.node.active}
    for job in work.jobs:
        if job.id not in scheduled and job.runs and job.runs.without_caller:
            yield job, job.runs.without_caller


def usage_findings(
    works: Mapping[str, UnitWork], usage: Mapping[str, Usage], kept: Collection[str], window: Window
) -> Iterator[Finding]:
    if window.doubt:
        rest = "" if window.logged_days is None else " for jobs with no run in them"
        message = f"{window.doubt}, so usage is unknown{rest}. No job is proposed for retirement."
        yield Finding("", Topic.USAGE_UNKNOWN, Level.MEDIUM, None, "Run logs", None, message)
    for unit, work in works.items():
        used = usage[unit]
        if unit not in kept:
            last = f" It last ran on {used.last_run[:10]}." if used.last_run else ""
            message = f"{work.name} has not run in {window.days} days, and nothing needs it.{last}"
            yield finding(Topic.UNUSED, Level.LOW, work.head, unit, message)
        elif used.status is Activity.ACTIVE and not used.successes and any(job.runs for job in work.jobs):
            message = f"{work.name} has failed {counted(used.failures or 0, 'time')}, and has never succeeded."
            yield finding(Topic.ALWAYS_FAILS, Level.HIGH, work.head, unit, message)
        for job, runs in runs_without_caller(work):
            message = f"{entity(job).label} ran {counted(runs, 'time')} with no known caller or schedule."
            yield finding(Topic.NO_KNOWN_CALLER, Level.MEDIUM, job, unit, message)


def design_findings(
    works: Mapping[str, UnitWork], tables: TableIndex, idle: Collection[str], live: Collection[str]
) -> Iterator[Finding]:
    for unit in idle:
        work = works[unit]
        starved = {
            table: readers
            for table in work.loads
            if not any(loader in live for loader in tables.loaders[table])
            and (readers := _live_readers(table, works, tables, live))
        }
        message = f"No package or scenario runs {work.name}"
        if work.kind is Kind.REUSABLE_MAPPING:
            message = f"No mapping uses {work.name}"
        for table, readers in starved.items():
            verb = "reads" if len(readers) == 1 else "read"
            message += f", although {some(readers)} {verb} its table {tables.nodes[table].name}"
        yield finding(Topic.NEVER_RUN, Level.HIGH if starved else Level.LOW, work.head, unit, f"{message}.")


def table_findings(works: Mapping[str, UnitWork], tables: TableIndex, live: Collection[str]) -> Iterator[Finding]:
    """A table that no job loads is a source, unless jobs load most of the others in its schema."""
    named = {table for unit in live for table in tables.mentioned[unit]}
    in_use = (node for table, node in tables.nodes.items() if table in tables.readers or table in tables.loaders)
    for members in grouped(in_use, lambda node: (node.database, node.schema)).values():
        is_loaded_schema = sum(node.id in tables.loaders for node in members) * 2 > len(members)
        for node in members:
            loaders = tables.loaders.get(node.id, ())
            readers = _live_readers(node.id, works, tables, live)
            doubt = " Code that could not be traced names it." if node.id in named else ""
            if readers and not any(loader in live for loader in loaders):
                if loaders or (is_loaded_schema and node.type == "table"):
                    only = f": only {some(names_of(loaders, works))} would" if loaders else ""
                    message = f"{entity(node).label} is read by {some(readers)}, but no live job loads it{only}.{doubt}"
                    yield finding(Topic.UNLOADED_TABLE, Level.LOW, node, None, message)
            elif loaders and not is_read(node.id, tables):
                by = some(names_of(loaders, works))
                message = f"{entity(node).label} is loaded by {by}, but no other job or declared consumer reads it."
                message += doubt
                yield finding(Topic.UNREAD_TABLE, Level.LOW, node, loaders[0], message)
    for node in tables.nodes.values():
        if differences := node.dictionary_differences:
            message = f"The model of {entity(node).label} differs from the database."
            yield finding(Topic.MODEL_DIFFERS, Level.MEDIUM, node, None, message, differences)


def is_read(table: str, tables: TableIndex) -> bool:
    """A load that looks at its own target does not make the table wanted."""
    readers, loaders = tables.readers.get(table, ()), tables.loaders.get(table, ())
    return table in tables.consumers or len(readers) > 1 or (bool(readers) and readers != loaders)


def _live_readers(table: str, works: Mapping[str, UnitWork], tables: TableIndex, live: Collection[str]) -> list[str]:
    readers = (unit for unit in tables.readers.get(table, ()) if unit in live)
    running = (unit for unit in readers if works[unit].kind is not Kind.REUSABLE_MAPPING)
    return [*names_of(running, works), *tables.consumers.get(table, ())]


def scenario_findings(rows: Iterable[ScenarioRow], jobs: Jobs) -> Iterator[Finding]:
    for row in rows:
        scenario, unit, label = jobs.nodes[row.id], jobs.versions.unit_of(row.id), jobs.label(row.id)
        if row.differences:
            which = f"The {'live' if row.live else row.status} scenario {label}"
            more = f", and {counted(len(row.differences) - 1, 'other difference')}" if len(row.differences) > 1 else ""
            doubt = " Gaps or inferred names may be the cause." if row.drift is Drift.UNCERTAIN else ""
            message = f"{which} differs from its design {row.design}. {row.differences[0]}{more}.{doubt}"
            severity = Level.LOW if not row.in_use else Level.MEDIUM if doubt else Level.HIGH
            yield finding(Topic.DRIFT, severity, scenario, unit, message, row.differences)
        if not row.in_use:
            message = f"Nothing calls or has run {label} ({row.status}), so it is left out of its unit's work."
            yield finding(Topic.UNCALLED_VERSION, Level.LOW, scenario, unit, message)
        elif row.drift is Drift.NO_DESIGN:
            message = f"The design of {label} was not harvested, so only its generated code can be ported."
            yield finding(Topic.NO_DESIGN, Level.MEDIUM, scenario, unit, message)
