"""Passes option and variable values down from schedules, load plans and packages to the jobs that they run."""

import re
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from odigraph.ids import step_id
from odigraph.model import Confidence
from odigraph.walks import reached
from odigraph_loaders.failures import contained, described
from odigraph_loaders.repository.objects import Bundle, Head, Repository
from odigraph_loaders.sources.jobs.calls.bindings import (
    MAX_USES,
    CallingSteps,
    JobUse,
    JobUses,
    Value,
    Values,
    as_values,
    settings_for,
    values_by_step,
)
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.jobs.outlines.procedures import target_commands
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.shared.job_index import called_id, is_rival, origin_of, qualified_name
from odigraph_loaders.sources.shared.rows import is_kept
from odigraph_loaders.trace import Gap
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command, Possible, Settings, Start
from odigraph_loaders.tracing.tracer import CommandTracer

_CALLING_TABLES = ("SNP_LOAD_PLAN", "SNP_SCEN", "SNP_PACKAGE", "SNP_TRT")
_STARTS = re.compile(r"start(?:scen|loadplan)|oscommand", re.IGNORECASE)
_STARTING_TECHNOLOGIES = (None, TOOLS, "JYTHON", "GROOVY", "BEANSHELL")


class CallGraph(NamedTuple):
    uses: dict[str, CallingSteps]
    """By job. One that is absent has a single use, with its own values."""
    live_scenarios: frozenset[str]
    failures: dict[str, Gap]
    """By job, an unexpected error in working out what it calls."""


_Call = tuple[str, JobUse, str]
"""The job that is run, the use that it is run in, and the key of the step that runs it."""


class _Caller(NamedTuple):
    outline: JobOutline
    """Only the tasks that may start a job keep their code."""
    settings: Settings
    kept: frozenset[str]
    """The variables whose last value is kept, so that a session that it starts sees it."""


class Callers:
    def __init__(self, repository: Repository, reader: JobReader, commands: CommandTracer) -> None:
        self._index = reader.index
        self._commands = commands
        kept = frozenset(qualified_name(head) for head in repository.heads("SNP_VAR") if is_kept(head.row))
        self._callers: dict[str, _Caller] = {}
        self._heads: dict[str, Head] = {}
        self._failures: dict[str, Gap] = {}
        self._plain_calls: dict[str, list[_Call]] = {}
        for head in (head for table in _CALLING_TABLES for head in repository.heads(table)):
            with self._contained(head):
                if head.row.get("TRT_TYPE", "U") == "U" and _may_call(bundle := repository.load(head)):
                    rows = [row for row in bundle.rows("SNP_VAR_SCEN") if is_kept(row)]
                    own = (
                        frozenset(row.get("VAR_NAME", "").upper() for row in rows) if head.table == "SNP_SCEN" else kept
                    )
                    outline = JobOutline(map(_without_other_code, reader.outline(bundle).steps.values()))
                    self._heads[head.id] = head
                    self._callers[head.id] = _Caller(outline, reader.settings(bundle), own)
        self._scenarios = {head.id: head for head in repository.heads("SNP_SCEN")}
        origins = ((id_, origin_of(head, repository)[1]) for id_, head in self._scenarios.items())
        self._designs = {id_: design.id for id_, design in origins if design}
        self._uses: dict[str, JobUses] = {}
        self._steps: dict[str, dict[JobUse, set[str]]] = defaultdict(lambda: defaultdict(set))

    def call_graph(self, scheduled: Iterable[tuple[Head, Values]], ran: Container[str]) -> CallGraph:
        """Passes values down from every job that is live. `ran` has the ids of the jobs that the run logs show."""
        for head, values in scheduled:
            self._spread(head.id, JobUse(values))
        superseded = {
            job for job, head in self._scenarios.items() if job not in ran and not self._index.is_latest(head)
        }
        roots = [job for job in {**self._callers, **self._designs} if job not in superseded]
        # A job runs with its own values only if nothing is known to call it, so the outermost ones go first.
        called = {callee for job in reached(roots, self._callees) for callee in self._callees(job)}
        called |= {job for job, head in self._scenarios.items() if is_rival(head)}
        for job in sorted(roots, key=lambda job: job in called):
            if job not in self._uses:
                self._spread(job, JobUse())
        return CallGraph(
            {job: self._calling_steps(job) for job, uses in self._uses.items() if list(uses) != [JobUse()]},
            frozenset(job for job in self._scenarios if job not in superseded or job in self._uses),
            self._failures,
        )

    def _contained(self, head: Head) -> contained:
        return contained(f"the calls of {described(head)}", partial(self._failures.__setitem__, head.id))

    def _calling_steps(self, job: str) -> CallingSteps:
        """Once uses are merged, any step may stand behind any of them."""
        steps = {} if self._uses[job].are_merged else self._steps[self._called_id(job)]
        return {use: tuple(sorted(steps.get(use, ()))) for use in self._uses[job]}

    def _called_id(self, job: str) -> str:
        return called_id(self._scenarios[job]) if job in self._scenarios else job

    def _spread(self, job: str, use: JobUse) -> None:
        pending = deque([(job, use)])
        while pending:
            job, use = pending.popleft()
            if job not in self._uses:  # Only a job that runs others can multiply its uses.
                self._uses[job] = JobUses(MAX_USES if job in self._callers else None)
            if new := self._uses[job].add(use):
                if job in self._scenarios:
                    pending += [(rival, new) for rival, _ in self._scenarios[job].rivals if rival != job]
                if job in self._designs:
                    pending.append((self._designs[job], new))
                if job in self._callers:
                    for callee, passed, key in self._calls(job, new) if new != JobUse() else self._calls_alone(job):
                        self._steps[callee][passed].add(step_id(job, key))
                        pending.append((callee, passed))

    def _calls_alone(self, job: str) -> list[_Call]:
        """Returns the calls that the job makes with its own values."""
        if job not in self._plain_calls:
            self._plain_calls[job] = list(self._calls(job, JobUse())) if job in self._callers else []
        return self._plain_calls[job]

    def _callees(self, job: str) -> list[str]:
        """A scenario passes its values to its design, as a caller does."""
        design = [self._designs[job]] if job in self._designs else []
        return [*(callee for callee, _, _ in self._calls_alone(job)), *design]

    def _calls(self, job: str, use: JobUse) -> Iterator[_Call]:
        caller = self._callers[job]
        with self._contained(self._heads[job]):
            for key, choices in values_by_step(caller.outline, use.values).items():
                step = caller.outline.steps[key]
                for values in choices:
                    if step.callee:
                        # A package step's context binds the design that it runs. A scenario has the chosen one.
                        context = step.context if step.branching else None
                        yield step.callee.job, JobUse(values, step.callee.options, context), key
                    elif step.task:
                        for started in self._started(caller, step.task, use._replace(values=values)):
                            yield *started, key

    def _started(self, caller: _Caller, task: OutlineTask, use: JobUse) -> Iterator[tuple[str, JobUse]]:
        settings = settings_for(caller.settings, use, self._index)
        if task.is_on(settings.options):
            for start in self._commands.starts(task.target, settings, task.source):
                if job := self._index.job(start.kind, start.name, start.version):
                    yield job.id, JobUse(_start_values(start, use.values, caller.kept))


def _may_start(command: Command) -> bool:
    if command.technology == OPERATING_SYSTEM:
        return True
    return command.technology in _STARTING_TECHNOLOGIES and _STARTS.search(command.text) is not None


def _may_call(bundle: Bundle) -> bool:
    if bundle.head.table == "SNP_SCEN":
        rows = bundle.rows("SNP_SCEN_TASK")
        return any(_may_start(Command(row.get("DEF_TXT", ""), row.get("DEF_TECH_INT_NAME"))) for row in rows)
    if bundle.head.table == "SNP_TRT":
        return any(map(_may_start, target_commands(bundle)))
    return True


def _without_other_code(step: OutlineStep) -> OutlineStep:
    """Changes the step, which must be of an outline of its own, so that it holds little memory."""
    step.task, step.effects = step.task if step.task and _may_start(step.task.target) else None, None
    return step


def _start_values(start: Start, values: Values, kept: frozenset[str]) -> Values:
    passed: dict[str, list[Value]] = defaultdict(list)
    for name, value in start.values:
        passed[name].append(value)
    inherited = {name: list(map(_as_inferred, choices)) for name, choices in values if name in kept}
    return as_values(inherited | passed)


def _as_inferred(value: Value) -> Value:
    """Another session may have changed a kept value in the meantime."""
    return value._replace(confidence=Confidence.INFERRED) if isinstance(value, Possible) and value.text else value
