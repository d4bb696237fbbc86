"""Passes option and variable values down from schedules, load plans and packages to the jobs that they run."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from odigraph.ids import step_id
from odigraph.model import Confidence
from odigraph_loaders.failures import contained, described
from odigraph_loaders.repository.objects import Bundle, Head, Repository, Row
from odigraph_loaders.sources.jobs.calls.bindings import (
    MAX_USES,
    CallingSteps,
    Use,
    Uses,
    Value,
    Values,
    as_values,
    settings_for,
    values_by_step,
)
from odigraph_loaders.sources.jobs.outlines.outline import Outline, Step, Task
from odigraph_loaders.sources.jobs.outlines.procedures import procedure_outline
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.shared.job_index import called_id, is_rival, origin_of, qualified_name
from odigraph_loaders.trace import Gap
from odigraph_loaders.tracing.task import OPERATING_SYSTEM, TOOLS, Command, Possible, Settings, Start
from odigraph_loaders.tracing.tracer import CommandTracer

_CALLING_TABLES = ("SNP_LOAD_PLAN", "SNP_SCEN", "SNP_PACKAGE", "SNP_TRT")
_STARTS = re.compile(r"start(?:scen|loadplan)|oscommand", re.IGNORECASE)
_STARTING_TECHNOLOGIES = (None, TOOLS, "JYTHON", "GROOVY", "BEANSHELL")


class _Caller(NamedTuple):
    outline: Outline
    """Only the tasks that may start a job keep their code."""
    settings: Settings
    kept: frozenset[str]
    """The variables whose last value is kept, so that a session that it starts sees it."""


class Callers:
    def __init__(self, repository: Repository, reader: JobReader, commands: CommandTracer) -> None:
        self._index = reader.index
        self._commands = commands
        kept = frozenset(qualified_name(head) for head in repository.heads("SNP_VAR") if _is_kept(head.row))
        self._callers: dict[str, _Caller] = {}
        self._heads: dict[str, Head] = {}
        self.failures: dict[str, Gap] = {}
        """By job, an unexpected error in working out what it calls."""
        for head in (head for table in _CALLING_TABLES for head in repository.heads(table)):
            with self._contained(head):
                if head.row.get("TRT_TYPE", "U") == "U" and _may_call(bundle := repository.load(head)):
                    rows = [row for row in bundle.rows("SNP_VAR_SCEN") if _is_kept(row)]
                    own = (
                        frozenset(row.get("VAR_NAME", "").upper() for row in rows) if head.table == "SNP_SCEN" else kept
                    )
                    outline = Outline(map(_without_other_code, reader.outline(bundle).steps.values()))
                    self._heads[head.id] = head
                    self._callers[head.id] = _Caller(outline, reader.settings(bundle), own)
        self._scenarios = {head.id: head for head in repository.heads("SNP_SCEN")}
        origins = ((id_, origin_of(head, repository)[1]) for id_, head in self._scenarios.items())
        self._designs = {id_: design.id for id_, design in origins if design}
        self._uses: dict[str, Uses] = {}
        self._steps: dict[str, dict[Use, set[str]]] = defaultdict(lambda: defaultdict(set))

    def uses(self, scheduled: Iterable[tuple[Head, Values]]) -> dict[str, CallingSteps]:
        """By job. One that is absent has a single use, with its own values."""
        for head, values in scheduled:
            self._spread(head.id, Use(values))
        # A job runs with its own values only if nothing is known to call it, so the outermost ones go first.
        called = {callee for job in self._callers if self._is_current(job) for callee, *_ in self._calls(job, Use())}
        jobs = [job for job in {**self._callers, **self._designs} if self._is_current(job)]
        called |= {self._designs[job] for job in jobs if job in self._designs}
        called |= {job for job, head in self._scenarios.items() if is_rival(head)}
        for job in sorted(jobs, key=lambda job: job in called):
            if job not in self._uses:
                self._spread(job, Use())
        return {job: self._calling_steps(job) for job, uses in self._uses.items() if list(uses) != [Use()]}

    def _contained(self, head: Head) -> contained:
        return contained(f"the calls of {described(head)}", partial(self.failures.__setitem__, head.id))

    def _calling_steps(self, job: str) -> CallingSteps:
        """Once uses are merged, any step may stand behind any of them."""
        steps = {} if self._uses[job].are_merged else self._steps[self._called_id(job)]
        return {use: tuple(sorted(steps.get(use, ()))) for use in self._uses[job]}

    def _called_id(self, job: str) -> str:
        return called_id(self._scenarios[job]) if job in self._scenarios else job

    def _is_current(self, job: str) -> bool:
        return job not in self._scenarios or self._index.is_latest(self._scenarios[job])

    def _spread(self, job: str, use: Use) -> None:
        pending = deque([(job, use)])
        while pending:
            job, use = pending.popleft()
            if job not in self._uses:  # Only a job that runs others can multiply its uses.
                self._uses[job] = Uses(MAX_USES if job in self._callers else None)
            if new := self._uses[job].add(use):
                if job in self._scenarios:
                    pending += [(rival, new) for rival, _ in self._scenarios[job].rivals if rival != job]
                if job in self._designs:
                    pending.append((self._designs[job], new))
                if job in self._callers:
                    for callee, passed, key in self._calls(job, new):
                        self._steps[callee][passed].add(step_id(job, key))
                        pending.append((callee, passed))

    def _calls(self, job: str, use: Use) -> Iterator[tuple[str, Use, str]]:
        """Each job that it runs, in which use, and from which step."""
        caller = self._callers[job]
        with self._contained(self._heads[job]):
            for key, choices in values_by_step(caller.outline, use.values).items():
                step = caller.outline.steps[key]
                for values in choices:
                    if step.callee:
                        # A package step's context binds the design that it runs. A scenario has the chosen one.
                        context = step.context if step.branching else None
                        yield step.callee.job, Use(values, step.callee.options, context), key
                    elif step.task:
                        for started in self._started(caller, step.task, use._replace(values=values)):
                            yield *started, key

    def _started(self, caller: _Caller, task: Task, use: Use) -> Iterator[tuple[str, Use]]:
        settings = settings_for(caller.settings, use, self._index)
        if task.is_on(settings.options):
            for start in self._commands.starts(task.target, settings, task.source):
                if job := self._index.job(start.kind, start.name, start.version):
                    yield job.id, Use(_start_values(start, use.values, caller.kept))


def _is_kept(variable: Row) -> bool:
    return variable.get("IND_STORE") in ("L", "H")


def _may_start(command: Command) -> bool:
    if command.technology == OPERATING_SYSTEM:
        return True
    return command.technology in _STARTING_TECHNOLOGIES and _STARTS.search(command.text) is not None


def _may_call(bundle: Bundle) -> bool:
    if bundle.head.table == "SNP_SCEN":
        rows = bundle.rows("SNP_SCEN_TASK")
        return any(_may_start(Command(row.get("DEF_TXT", ""), row.get("DEF_TECH_INT_NAME"))) for row in rows)
    if bundle.head.table == "SNP_TRT":
        return any(step.task and _may_start(step.task.target) for step in procedure_outline(bundle).steps.values())
    return True


def _without_other_code(step: Step) -> Step:
    return replace(step, task=step.task if step.task and _may_start(step.task.target) else None, effects=None)


def _start_values(start: Start, values: Values, kept: frozenset[str]) -> Values:
    passed: dict[str, list[Value]] = defaultdict(list)
    for name, value in start.values:
        passed[name].append(value)
    inherited = {name: list(map(_as_inferred, choices)) for name, choices in values if name in kept}
    return as_values(inherited | passed)


def _as_inferred(value: Value) -> Value:
    """Another session may have changed a kept value in the meantime."""
    return value._replace(confidence=Confidence.INFERRED) if isinstance(value, Possible) and value.text else value
