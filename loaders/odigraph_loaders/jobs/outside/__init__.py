"""Schedulers outside ODI: crontabs, scripts and scheduler exports that call startscen or startloadplan."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import Kind, Relation
from odigraph_loaders.commands.task import OPERATING_SYSTEM, Possible
from odigraph_loaders.fragment import Fragment
from odigraph_loaders.jobs.bindings import Values, as_values
from odigraph_loaders.jobs.outline import plain_text
from odigraph_loaders.jobs.outside.entries import Entry, entries_of
from odigraph_loaders.jobs.outside.launches import Launch, is_launcher, is_resolved
from odigraph_loaders.jobs.outside.shell import Shell
from odigraph_loaders.jobs.versions import JobIndex, missing_job
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.repository.scripts import Script
from odigraph_loaders.trace import Gap

_SCRIPT_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]+\.(?:sh|ksh|bash|bat|cmd)\b", re.IGNORECASE)


class _Found(NamedTuple):
    file: str
    entry: Entry
    launch: Launch


def load_schedulers(scripts: Iterable[Script], repository: Repository) -> Fragment:
    fragment, index = Fragment(), JobIndex(repository)
    launches, cut_short = _launches(scripts, repository)
    for file, entry, launch in launches:
        job = _job(launch, index)
        path = (file, str(entry.line), launch.name, launch.version or "", launch.context or "")
        schedule = fragment.add_node(
            node_id(Kind.SCHEDULE, entry.source, *path),
            Kind.SCHEDULE,
            entry.name or launch.name,
            source=entry.source,
            active=entry.active,
            **entry.frequency.attributes(),
            context=launch.context if is_resolved(launch.context) else None,
            agent=launch.agent if is_resolved(launch.agent) else None,
            file=file,
            line=entry.line,
        )
        if job:
            fragment.add_edge(Relation.SCHEDULES, schedule, job.id)
        if entry.active and (gap := _gap(launch, job, f"{file}, line {entry.line}")):
            fragment.add_gap(None, None, gap._replace(line=entry.line), file=file)
    for file in cut_short:
        gap = Gap(Reason.TOO_LARGE, f"{file} runs too many commands to follow, so it may start more jobs")
        fragment.add_gap(None, None, gap, file=file)
    return fragment


def outside_uses(scripts: Iterable[Script], repository: Repository, index: JobIndex) -> Iterator[tuple[Head, Values]]:
    """Each job that is started, with the values that its variables are given."""
    for _, entry, launch in _launches(scripts, repository)[0]:
        if entry.active and (job := _job(launch, index)):
            yield (
                job,
                as_values({name: [Possible(text if is_resolved(text) else None)] for name, text in launch.values}),
            )


def _job(launch: Launch, index: JobIndex) -> Head | None:
    return index.job(launch.kind, launch.name, launch.version if is_resolved(launch.version) else None)


def _gap(launch: Launch, job: Head | None, place: str) -> Gap | None:
    kind = launch.kind.replace("_", " ")
    if not launch.name or not is_resolved(launch.name):
        return Gap(Reason.OS_COMMAND, f"{place} starts a {kind} whose name is only known at run time: {launch.name}")
    if job is None:
        return Gap(Reason.MISSING_OBJECT, f"{missing_job(kind, launch.name, launch.version)}, but {place} starts it")
    if not is_resolved(launch.version):
        return Gap(Reason.OS_COMMAND, f"{place} starts version {launch.version} of {launch.name}, taken as the latest")
    return None


def _launches(scripts: Iterable[Script], repository: Repository) -> tuple[list[_Found], list[str]]:
    """Also the files that were too much to follow. A script is a caller itself only if nothing harvested runs it."""
    scripts = sorted(scripts, key=lambda script: script.label)
    shell_scripts = [script for script in scripts if script.kind == "shell" and not is_launcher(script.label)]
    shell = Shell(shell_scripts)
    found = [
        _Found(script.label, entry, launch)
        for script in scripts
        if script.kind == "schedule"
        for entry in entries_of(script.text)
        for launch in shell.run_command(entry.command, entry.variables, script.label)
    ]
    alone = [(script, launch) for script in shell_scripts for launch in shell.run_script(script)]
    if not all(shell.was_called(script) for script, _ in alone):
        shell.count_as_called(_scripts_run_by_odi(repository))
    found += [
        _Found(script.label, Entry("script", launch.line), launch)
        for script, launch in alone
        if not shell.was_called(script)
    ]
    return found, sorted(shell.cut_short)


def _scripts_run_by_odi(repository: Repository) -> Iterator[str]:
    for table, row_table in (("SNP_TRT", "SNP_LINE_TRT"), ("SNP_PACKAGE", "SNP_STEP"), ("SNP_SCEN", "SNP_SCEN_TASK")):
        for bundle in map(repository.load, repository.heads(table)):
            for row in bundle.rows(row_table):
                code = plain_text(bundle, row, "DEF_I_TXT", "DEF_TXT") or plain_text(bundle, row, "I_TXT_ACTION") or ""
                technology = row.get("DEF_TECHNO") or row.get("DEF_TECH_INT_NAME")
                if technology == OPERATING_SYSTEM or row.get("STEP_TYPE") == "OE" or "OSCOMMAND" in code.upper():
                    yield from _SCRIPT_PATH.findall(code)
