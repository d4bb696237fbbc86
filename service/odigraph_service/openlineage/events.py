"""Builds the events. The same graph always gives the same events, ids and times included."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from openlineage.client.event_v2 import Job, JobEvent, Run, RunEvent, RunState
from openlineage.client.facet_v2 import (
    JobFacet,
    RunFacet,
    documentation_job,
    extraction_error_run,
    job_type_job,
    ownership_job,
    parent_run,
    processing_engine_run,
    sql_job,
)
from openlineage.client.uuid import generate_static_uuid

from odigraph.iterables import grouped
from odigraph.queries.gaps import GapRecord
from odigraph.wording import spoken
from odigraph_service.openlineage.datasets import DatasetBuilder
from odigraph_service.openlineage.naming import ConsumerNaming
from odigraph_service.openlineage.presets import Preset
from odigraph_service.openlineage.producer import NAME, PRODUCER, VERSION
from odigraph_service.openlineage.settings import DatabaseSettings
from odigraph_service.openlineage.tasks import ExportedGraph, LineageJob

Event = RunEvent | JobEvent

DEFAULT_NAMESPACE = "odi"
_DURATION = timedelta(seconds=1)
"""Consumers order a run's events by their time. A run ends at the harvest, since Marquez hides what is dated later."""


@dataclass(frozen=True, slots=True)
class EventOptions:
    preset: Preset = field(default_factory=Preset)
    namespace: str = DEFAULT_NAMESPACE
    static: bool = False
    include_sql: bool = False
    databases: Sequence[DatabaseSettings] = ()


def events(estate: ExportedGraph, options: EventOptions) -> Iterator[Event]:
    naming = ConsumerNaming(options.preset, options.databases)
    datasets = DatasetBuilder(estate, options.preset, naming, include_sql=options.include_sql)
    end = estate.harvested_at
    if options.static:
        for task in estate.tasks:
            inputs, outputs = datasets.inputs(task), datasets.outputs(task, with_lineage=True)
            job = _job(task, options)
            yield JobEvent(eventTime=end.isoformat(), job=job, inputs=inputs, outputs=outputs, producer=PRODUCER)
        return
    for parent, tasks in grouped(estate.tasks, lambda task: task.parent).items():
        whole = replace(tasks[0], name=parent, target=None, sources=[], flows=[], steps=[], gaps=[])
        own = [whole] if options.preset.runs_parent else []
        yield from (_run_event(task, RunState.START, end, datasets, options) for task in own)
        for task in tasks:
            yield _run_event(task, RunState.START, end, datasets, options)
            yield _run_event(task, RunState.COMPLETE, end, datasets, options)
        yield from (_run_event(task, RunState.COMPLETE, end, datasets, options) for task in own)


def _run_event(
    task: LineageJob, state: RunState, end: datetime, datasets: DatasetBuilder, options: EventOptions
) -> RunEvent:
    is_complete = state is RunState.COMPLETE
    return RunEvent(
        eventTime=(end if is_complete else end - _DURATION).isoformat(),
        run=_run(task, end, options),
        job=_job(task, options),
        eventType=state,
        inputs=datasets.inputs(task),
        outputs=datasets.outputs(task, with_lineage=is_complete),
        producer=PRODUCER,
    )


def _job(task: LineageJob, options: EventOptions) -> Job:
    kind = task.job.kind.upper() if task.job else "DECLARED"
    facets: dict[str, JobFacet] = {"jobType": job_type_job.JobTypeJobFacet("BATCH", "ODI", kind, producer=PRODUCER)}
    if description := _description(task, options):
        facets["documentation"] = documentation_job.DocumentationJobFacet(description, producer=PRODUCER)
    if task.job and (owner := task.job.owner):
        facets["ownership"] = ownership_job.OwnershipJobFacet([ownership_job.Owner(owner)], producer=PRODUCER)
    coded = [(step.sql, step.dialect) for step in task.steps if step.sql]
    if options.include_sql and coded:
        query = ";\n".join(dict.fromkeys(sql.strip().rstrip(";") for sql, _ in coded))
        facets["sql"] = sql_job.SQLJobFacet(query, coded[0][1], producer=PRODUCER)
    return Job(options.namespace, task.name, facets)


def _description(task: LineageJob, options: EventOptions) -> str:
    parts = [task.job.description or f"ODI {spoken(task.job.kind)} {task.job.name}"] if task.job else []
    if options.static:  # extractionError is a run's facet.
        parts += [f"Not traced: {_gap_message(gap, options)}" for gap in task.gaps]
    return "\n".join(parts)


def _run(task: LineageJob, end: datetime, options: EventOptions) -> Run:
    facets: dict[str, RunFacet] = {
        "processing_engine": processing_engine_run.ProcessingEngineRunFacet(VERSION, NAME, VERSION, producer=PRODUCER),
    }
    if options.preset.names_parent and task.name != task.parent:
        run = parent_run.Run(_run_id(end, options.namespace, task.parent))
        facets["parent"] = parent_run.ParentRunFacet(
            run, parent_run.Job(options.namespace, task.parent), producer=PRODUCER
        )
    if task.gaps:
        failed = {gap.step_id for gap in task.gaps}
        facets["extractionError"] = extraction_error_run.ExtractionErrorRunFacet(
            totalTasks=len(failed.union(step.id for step in task.steps)),
            failedTasks=len(failed),
            errors=[extraction_error_run.Error(_gap_message(gap, options), task=gap.step) for gap in task.gaps],
            producer=PRODUCER,
        )
    return Run(_run_id(end, options.namespace, task.name), facets)


def _gap_message(gap: GapRecord, options: EventOptions) -> str:
    """A gap's detail can quote the code."""
    return f"{gap.reason} in {gap.place}" + (f": {gap.detail}" if options.include_sql else "")


def _run_id(end: datetime, namespace: str, name: str) -> str:
    return str(generate_static_uuid(end, f"{namespace}\n{name}".encode()))
