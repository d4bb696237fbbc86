"""When and how often jobs and their steps ran, and when each table was last loaded."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property, reduce

from msgspec.structs import replace

from odigraph.ids import dataset_of, node_id, step_id
from odigraph.liveness import Dormancy
from odigraph.model import (
    DatasetNode,
    JobNode,
    Kind,
    RunSummary,
    SessionFailure,
    StepNode,
    WriteEdge,
    only,
)
from odigraph_loaders.lookups import Watched
from odigraph_loaders.reading.run_logs.records import FailedSession, LoggedRuns, RunHistory, RunSubject, Tally
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import Amendment, GraphSource
from odigraph_loaders.sources.records import without_blanks

MAX_FAILED_SESSIONS = 20
"""How many of a job's latest failures are kept."""
_DESIGN_TABLES = ("SNP_MAPPING", "SNP_POP", "SNP_TRT", "SNP_PACKAGE", "SNP_VAR")


def is_in_context(subject: RunSubject, context: str | None) -> bool:
    """A run in another context worked on other tables."""
    return not context or subject.context.upper() in ("", context.upper())


class RunLogSource(GraphSource):
    @cached_property
    def summaries(self) -> "RunSummaries":
        return RunSummaries(self.inputs.staged.runs, self.inputs.repository, self.inputs.catalog.topology.context)

    def amendments(self) -> Iterator[Amendment]:
        yield self.summaries


class RunSummaries:
    """Runs in any context count as use. Only those in the graph's own context count as loads of its tables."""

    def __init__(self, history: RunHistory, repository: Repository, context: str | None) -> None:
        self._context = context
        self._runs: Watched[str, list[LoggedRuns]] = Watched()
        designs = _designs_by_name(repository) if history.runs else {}
        for runs in history.runs:
            if job := _job_of(runs.subject, designs):
                self._runs.setdefault(job, []).append(runs)
        self._failures: Watched[str, list[FailedSession]] = Watched()
        for failure in sorted(set(history.failures), key=lambda each: (each.began, each.number), reverse=True):
            if is_in_context(failure.subject, context) and (job := _job_of(failure.subject, designs)):
                self._failures.setdefault(job, []).append(failure)

    @property
    def jobs(self) -> Container[str]:
        """The ids of the jobs that have run."""
        return self._runs

    def __call__(self, fragment: Fragment, bundle: Bundle) -> None:
        job = bundle.head.id
        if job not in self._runs or job not in fragment.nodes:
            return
        for id_, tally in _by_node(job, self._runs[job]).items():
            node = fragment.nodes.get(id_)
            if isinstance(node, StepNode):
                fragment.add(replace(node, runs=_summary(tally)))
            elif isinstance(node, JobNode):
                failures = self._failures.get(job, [])[:MAX_FAILED_SESSIONS]
                failed = tuple(_session(fragment, job, failure) for failure in failures)
                fragment.add(replace(node, runs=_summary(tally), failed_sessions=failed))
        self._add_last_loads(fragment, job)

    def _add_last_loads(self, fragment: Fragment, job: str) -> None:
        steps = {step.id: step for step in only(StepNode, fragment.nodes.values())}
        dormancy = Dormancy(steps.values())
        here = _by_node(job, (runs for runs in self._runs[job] if is_in_context(runs.subject, self._context)))
        if here.keys() == {job}:  # The step logs were purged, or never kept.
            here = dict.fromkeys(_certain_steps(steps), here[job])
        last_loads: dict[str, str] = {}
        for write in only(WriteEdge, fragment.edges):
            if write.step and not dormancy.covers(write.step) and _puts_rows(fragment, write):
                ran = here.get(_outermost(write.step, steps))
                if ran and ran.last_success:
                    last_loads[write.target] = max(last_loads.get(write.target, ""), ran.last_success)
        for dataset, last_load in last_loads.items():
            fragment.describe(DatasetNode(dataset, str(fragment.datasets[dataset].table), last_load=last_load))


def _designs_by_name(repository: Repository) -> dict[str, list[str]]:
    designs = defaultdict(list)
    for table in _DESIGN_TABLES:
        for head in repository.heads(table):
            designs[head.name].append(head.id)
    return dict(designs)


def _job_of(subject: RunSubject, designs: dict[str, list[str]]) -> str | None:
    if subject.kind == "scenario":
        return node_id(Kind.SCENARIO, subject.name, subject.version)
    if subject.kind == "load_plan":
        return node_id(Kind.LOAD_PLAN, subject.name)
    # 12c names a mapping's session MAPPING_DESIGN_SESS, and either name may hold underscores.
    stem = subject.name.removesuffix("_SESS")
    shorter = [stem[: cut.start()] for cut in re.finditer("_", stem)] if stem != subject.name else []
    found = next((designs[name] for name in (subject.name, stem, *reversed(shorter)) if name in designs), [])
    return found[0] if len(found) == 1 else None


def _by_node(job: str, records: Iterable[LoggedRuns]) -> dict[str, Tally]:
    """Only a scenario's steps are numbered as the logs number them."""
    tallies = defaultdict(list)
    for subject, step, tally in records:
        if step is None or subject.kind == "scenario":
            tallies[job if step is None else step_id(job, step)].append(tally)
    return {id_: reduce(Tally.plus, found) for id_, found in tallies.items()}


def _session(fragment: Fragment, job: str, failure: FailedSession) -> SessionFailure:
    """A scenario that was generated again may no longer have the task, or the step."""
    place = failure.place if failure.subject.kind == "scenario" else None
    steps = (step_id(job, key) for key in ((place, place.partition(".")[0]) if place else ()))
    step = next((step for step in steps if step in fragment.nodes), None)
    return without_blanks(SessionFailure(number=failure.number, began=failure.began, step=step))


def _summary(tally: Tally) -> RunSummary:
    summary = RunSummary(
        count=tally.runs,
        failures=tally.failures,
        last=tally.last,
        last_success=tally.last_success,
        seconds=round(tally.seconds / tally.timed, 1) if tally.timed else None,
        rows=round(tally.rows / tally.counted) if tally.counted else None,
        without_caller=tally.without_caller,
    )
    return without_blanks(summary)


def _puts_rows(fragment: Fragment, write: WriteEdge) -> bool:
    """A CREATE or a RENAME loads its table only from a source, which shows as a flow."""
    if write.operation.loads or not write.operation.may_load:
        return write.operation.loads
    return any(flow.step == write.step and dataset_of(flow.target) == write.target for flow in fragment.flows)


def _outermost(step: str, steps: Mapping[str, StepNode]) -> str:
    while (parent := steps[step].parent) and parent in steps:
        step = parent
    return step


def _certain_steps(steps: Mapping[str, StepNode]) -> set[str]:
    """Returns the outermost steps that any successful run has been through."""
    outermost = sorted((step for step in steps.values() if not step.parent), key=lambda step: step.order)
    if not any(step.branching for step in outermost):
        return {step.id for step in outermost}
    certain: set[str] = set()
    step: StepNode | None = outermost[0]
    while step and step.id not in certain and not step.evaluates:
        certain.add(step.id)
        step = steps.get(step.on_ok or "")
    return certain
