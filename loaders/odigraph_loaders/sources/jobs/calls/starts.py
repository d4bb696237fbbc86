"""Where calls begin: at ODI's schedules, at outside schedulers, and at the jobs that the run logs show."""

from collections.abc import Iterator

from odigraph_loaders.reading.cache.results import ResultCache
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.sources.jobs.calls.bindings import Values, as_values
from odigraph_loaders.sources.jobs.calls.callers import Callers, CallGraph
from odigraph_loaders.sources.jobs.calls.finder import CallFinder
from odigraph_loaders.sources.jobs.calls.schedules import is_active, scheduled_job, scheduled_values
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.protocol import SourceInputs
from odigraph_loaders.sources.run_logs.usage import RunLogSource
from odigraph_loaders.sources.schedulers.loader import SchedulerSource, started_jobs
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.tracing.task import PossibleValue
from odigraph_loaders.tracing.tracer import CommandTracer


def call_graph(inputs: SourceInputs, reader: JobReader, commands: CommandTracer) -> CallGraph:
    finder = ResultCache(CallFinder(inputs.repository, reader, commands), "calls", inputs.cache)
    callers = Callers(inputs.repository, reader.index, finder)
    graph = callers.call_graph(_scheduled(inputs, reader.index), inputs.source(RunLogSource).summaries.jobs)
    finder.save()
    return graph


def _scheduled(inputs: SourceInputs, index: JobIndex) -> Iterator[tuple[Head, Values]]:
    for head in inputs.repository.heads("SNP_PLAN_AGENT"):
        if is_active(head) and (job := scheduled_job(head, index)):
            yield job, scheduled_values(inputs.repository.load(head))
    for job, values in started_jobs(inputs.source(SchedulerSource).launches, index):
        yield job, as_values({name: [PossibleValue(text)] for name, text in values.items()})
