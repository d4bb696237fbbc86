"""Finds the jobs that one job runs, and the values that it passes to each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from odigraph.model import Confidence
from odigraph_loaders.failures import contained, described
from odigraph_loaders.lookups import Memo
from odigraph_loaders.repository.objects import Bundle, Head, Repository
from odigraph_loaders.sources.jobs.calls.bindings import (
    JobUse,
    Value,
    Values,
    as_values,
    settings_for,
    values_by_step,
)
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.jobs.outlines.procedures import target_commands
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.shared.job_index import qualified_name
from odigraph_loaders.sources.shared.rows import is_kept
from odigraph_loaders.trace import Gap
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command, PossibleValue, StartRequest, TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer

_STARTS = re.compile(r"start(?:scen|loadplan)|oscommand", re.IGNORECASE)
_STARTING_TECHNOLOGIES = (None, TOOLS, "JYTHON", "GROOVY", "BEANSHELL")
_RECENT_CALLERS = 256

FoundCall = tuple[str, JobUse, str]
"""The job that is run, the use that it is run in, and the key of the step that runs it."""


class FoundCalls(NamedTuple):
    may_call: bool
    """False if the job runs no other, whatever values it is given."""
    calls: list[FoundCall]
    failure: Gap | None


class _Caller(NamedTuple):
    outline: JobOutline
    """Only the tasks that may start a job keep their code."""
    settings: TaskSettings
    kept: frozenset[str]
    """The variables whose last value is kept, so that a session that it starts sees it."""


class CallFinder:
    """Its results are cached, so it keeps the rule in lookups.py."""

    def __init__(self, repository: Repository, reader: JobReader, commands: CommandTracer) -> None:
        self._repository = repository
        self._reader = reader
        self._index = reader.index
        self._commands = commands
        self._kept = frozenset(qualified_name(head) for head in repository.heads("SNP_VAR") if is_kept(head.row))
        self._callers: Memo[str, _Caller | None] = Memo(_RECENT_CALLERS)

    def __call__(self, head: Head, use: JobUse) -> FoundCalls:
        caller, calls, failures = None, list[FoundCall](), list[Gap]()
        with contained(f"the calls of {described(head)}", failures.append):
            if caller := self._callers.get(head.id, partial(self._caller, head)):
                calls.extend(self._calls(caller, use))
        return FoundCalls(caller is not None, calls, failures[0] if failures else None)

    def _caller(self, head: Head) -> _Caller | None:
        if not _may_call(bundle := self._repository.load(head)):
            return None
        own = frozenset(row.get("VAR_NAME", "").upper() for row in bundle.rows("SNP_VAR_SCEN") if is_kept(row))
        outline = JobOutline(map(_without_other_code, self._reader.outline(bundle).steps.values()))
        return _Caller(outline, self._reader.settings(bundle), own if head.table == "SNP_SCEN" else self._kept)

    def _calls(self, caller: _Caller, use: JobUse) -> Iterator[FoundCall]:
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


def _start_values(start: StartRequest, values: Values, kept: frozenset[str]) -> Values:
    passed: dict[str, list[Value]] = defaultdict(list)
    for name, value in start.values:
        passed[name].append(value)
    inherited = {name: list(map(_as_inferred, choices)) for name, choices in values if name in kept}
    return as_values(inherited | passed)


def _as_inferred(value: Value) -> Value:
    """Another session may have changed a kept value in the meantime."""
    return value._replace(confidence=Confidence.INFERRED) if isinstance(value, PossibleValue) and value.text else value
