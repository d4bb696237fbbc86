"""Runs a job's tasks one after another, by the rules of Databricks for dependencies, conditions and parameters."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from pathlib import Path

from odigraph.errors import InputError
from odigraph.text import read_text
from odigraph_service.rehearsal.jobs import ConditionTask, Job, JobTask, RunJobTask, SqlTask

RunSql = Callable[[str, Mapping[str, str]], dict[str, str]]
"""Runs the text of a file with its parameters, and returns the first row of the last statement."""

_REFERENCE = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_JOB_ID = re.compile(r"\$\{resources\.jobs\.(.+)\.id\}")
_ORDERINGS = {
    "GREATER_THAN": operator.gt,
    "GREATER_THAN_OR_EQUAL": operator.ge,
    "LESS_THAN": operator.lt,
    "LESS_THAN_OR_EQUAL": operator.le,
}


class State(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"
    EXCLUDED = "excluded"
    UPSTREAM_FAILED = "upstream_failed"

    @property
    def is_failure(self) -> bool:
        return self in (State.FAILED, State.UPSTREAM_FAILED)


class TaskError(Exception):
    """A task failed, for the reason in the message."""


@dataclass(frozen=True, slots=True)
class TaskRun:
    job: str
    task: str
    state: State
    error: str | None = None


@dataclass(slots=True)
class _JobRun:
    job: Job
    parameters: dict[str, str]
    callers: tuple[str, ...]
    references: dict[str, str]
    """What each {{name}} stands for, by its name in lower case."""
    states: dict[str, State] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)

    def resolved(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1].lower() not in self.references:
                raise TaskError(f"{match[0]} has no value.")
            return self.references[match[1].lower()]

        return _REFERENCE.sub(value, text)


class Scheduler:
    def __init__(self, folder: Path, jobs: Mapping[str, Job], run_sql: RunSql, report: Callable[[TaskRun], None]):
        self._folder, self._jobs, self._run_sql, self._report = folder.resolve(), jobs, run_sql, report
        self._run_ids = count(1)

    def run(self, key: str, parameters: Mapping[str, str], callers: tuple[str, ...] = ()) -> bool:
        """A job succeeds unless one of its last tasks, on which no other depends, has failed."""
        job = self._jobs[key]
        run = _JobRun(job, job.parameters | dict(parameters), (*callers, key), {"job.run_id": str(next(self._run_ids))})
        run.references |= {f"job.parameters.{name}".lower(): value for name, value in run.parameters.items()}
        for task in job.tasks:
            state, error = _unmet(task, run), None
            try:
                state = state or self._task(task, run)
            except (TaskError, InputError) as failure:
                state, error = State.FAILED, str(failure)
            run.states[task.task_key] = run.references[f"tasks.{task.task_key}.result_state".lower()] = state
            self._report(TaskRun(key, task.task_key, state, error))
        needed = {each.task_key for task in job.tasks for each in task.depends_on}
        return not any(state.is_failure for task, state in run.states.items() if task not in needed)

    def _task(self, task: JobTask, run: _JobRun) -> State:
        if task.sql_task:
            for column, value in self._sql(task.sql_task, run).items():
                run.references[f"tasks.{task.task_key}.output.first_row.{column}".lower()] = value
        elif task.run_job_task:
            self._other_job(task.run_job_task, run)
        elif task.condition_task:
            run.outcomes[task.task_key] = str(_holds(task.condition_task, run)).lower()
        else:
            raise TaskError("A rehearsal runs only SQL files, conditions and other jobs of the bundle.")
        return State.SUCCESS

    def _sql(self, task: SqlTask, run: _JobRun) -> dict[str, str]:
        path = (run.job.folder / task.file.path).resolve() if task.file else None
        if path is None or not path.is_relative_to(self._folder):
            raise TaskError("A rehearsal runs only the SQL files inside the bundle's folder.")
        return self._run_sql(read_text(path), _passed(task.parameters, run))

    def _other_job(self, task: RunJobTask, run: _JobRun) -> None:
        match = _JOB_ID.fullmatch(task.job_id)
        if match is None or match[1] not in self._jobs:
            raise TaskError(f"The bundle has no job {task.job_id}.")
        if match[1] in run.callers:
            raise TaskError(f"The job {match[1]} starts itself.")
        if not self.run(match[1], _passed(task.job_parameters, run), run.callers):
            raise TaskError(f"The job {match[1]} failed.")


def _passed(own: Mapping[str, str], run: _JobRun) -> dict[str, str]:
    """A job's parameter overrides a task's of the same name."""
    return {name: run.resolved(value) for name, value in own.items()} | run.parameters


def _unmet(task: JobTask, run: _JobRun) -> State | None:
    """The state of a task that does not run. An excluded dependency counts as a success, unless all are excluded."""
    states = [
        State.EXCLUDED
        if each.outcome and run.outcomes.get(each.task_key, each.outcome.lower()) != each.outcome.lower()
        else run.states[each.task_key]
        for each in task.depends_on
    ]
    if not states:
        return None
    if all(state is State.EXCLUDED for state in states):
        return State.EXCLUDED
    failures = [state.is_failure for state in states]
    match task.run_if:
        case "ALL_SUCCESS" | "NONE_FAILED":
            return State.UPSTREAM_FAILED if any(failures) else None
        case "AT_LEAST_ONE_SUCCESS":
            return State.UPSTREAM_FAILED if all(failures) else None
        case "AT_LEAST_ONE_FAILED":
            return None if any(failures) else State.EXCLUDED
        case "ALL_FAILED":
            return None if all(failures) else State.EXCLUDED
    return None


def _holds(condition: ConditionTask, run: _JobRun) -> bool:
    left, right = run.resolved(condition.left), run.resolved(condition.right)
    if condition.op not in _ORDERINGS:
        return (left == right) == (condition.op == "EQUAL_TO")
    try:
        return bool(_ORDERINGS[condition.op](float(left), float(right)))
    except ValueError:
        raise TaskError(f"{condition.op} compares numbers, and was given {left!r} and {right!r}.") from None
