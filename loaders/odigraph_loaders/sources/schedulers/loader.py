"""Makes a schedule of each launch, and a gap of each whose job cannot be told."""

import re
from collections.abc import Iterator
from functools import cached_property

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import Kind, ScheduleEdge, ScheduleNode
from odigraph.wording import spoken
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.sources.data_dictionary.loader import DataDictionarySource
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.schedulers.launches import Launches, StartedJob, find_launches
from odigraph_loaders.sources.shared.job_index import JobIndex, missing_job
from odigraph_loaders.trace import Gap


class SchedulerSource(GraphSource):
    @cached_property
    def launches(self) -> Launches:
        return find_launches(self.inputs.scripts, self.inputs.repository)

    def fragments(self) -> Iterator[Fragment]:
        fragment = load_schedulers(self.launches, self.inputs.repository)
        for dictionary in self.inputs.source(DataDictionarySource).dictionaries:
            dictionary.add_schedules(fragment)
        yield fragment


def load_schedulers(launches: Launches, repository: Repository) -> Fragment:
    fragment, index = Fragment(), JobIndex(repository)
    for file, entry, launch in launches.found:
        job = _job(launch, index)
        path = (file, str(entry.line), launch.name, launch.version or "", launch.context or "")
        schedule = ScheduleNode(
            node_id(Kind.SCHEDULE, entry.source, *path),
            entry.name or launch.name,
            source=entry.source,
            active=entry.active,
            context=launch.context if _is_resolved(launch.context) else None,
            agent=launch.agent if _is_resolved(launch.agent) else None,
            file=file,
            line=entry.line,
        )
        fragment.add(entry.frequency.applied_to(schedule))
        if job:
            fragment.add(ScheduleEdge(schedule.id, job.id))
        if entry.active and (gap := _gap(launch, job, f"{file}, line {entry.line}")):
            fragment.add_gap(None, None, gap._replace(line=entry.line), file=file)
    for file, gap in launches.gaps.items():
        fragment.add_gap(None, None, gap, file=file)
    return fragment


def started_jobs(launches: Launches, index: JobIndex) -> Iterator[tuple[Head, dict[str, str | None]]]:
    """Yields each job that is started, with its variables' values. A value is None where only a run can tell it."""
    for _, entry, launch in launches.found:
        if entry.active and (job := _job(launch, index)):
            yield job, {name: text if _is_resolved(text) else None for name, text in launch.values}


def _job(launch: StartedJob, index: JobIndex) -> Head | None:
    return index.job(launch.kind, launch.name, launch.version if _is_resolved(launch.version) else None)


def _gap(launch: StartedJob, job: Head | None, place: str) -> Gap | None:
    kind = spoken(launch.kind)
    if not launch.name or not _is_resolved(launch.name):
        return Gap(Reason.OS_COMMAND, f"{place} starts a {kind} whose name is only known at run time: {launch.name}")
    if job is None:
        return Gap(Reason.MISSING_OBJECT, f"{missing_job(kind, launch.name, launch.version)}, but {place} starts it")
    if not _is_resolved(launch.version):
        return Gap(Reason.OS_COMMAND, f"{place} starts version {launch.version} of {launch.name}, taken as the latest")
    return None


def _is_resolved(text: str | None) -> bool:
    """Tells whether the text is free of shell and scheduler variables."""
    return not re.search(r"[$%`]|![\w]+!|\{\{|\{\}", text or "")
