"""The jobs of a bundle, as far as a rehearsal reads them."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from odigraph.errors import InputError
from odigraph.text import read_text

RunIf = Literal["ALL_SUCCESS", "AT_LEAST_ONE_SUCCESS", "NONE_FAILED", "ALL_DONE", "AT_LEAST_ONE_FAILED", "ALL_FAILED"]
Operator = Literal["EQUAL_TO", "NOT_EQUAL", "GREATER_THAN", "GREATER_THAN_OR_EQUAL", "LESS_THAN", "LESS_THAN_OR_EQUAL"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class SqlTaskFile(_Part):
    """The `file` of a SQL task."""

    path: str


class SqlTask(_Part):
    file: SqlTaskFile | None = None
    parameters: dict[str, str] = {}


class RunJobTask(_Part):
    job_id: str
    job_parameters: dict[str, str] = {}


class ConditionTask(_Part):
    op: Operator
    left: str
    right: str


class DependsOn(_Part):
    """One entry of a task's `depends_on`."""

    task_key: str
    outcome: str | None = None


class JobTask(_Part):
    """A task, as a bundle's YAML declares it."""

    task_key: str
    depends_on: list[DependsOn] = []
    run_if: RunIf = "ALL_SUCCESS"
    sql_task: SqlTask | None = None
    run_job_task: RunJobTask | None = None
    condition_task: ConditionTask | None = None


class JobParameter(_Part):
    """A job's parameter, with its default."""

    name: str
    default: str


class _Definition(_Part):
    tasks: list[JobTask] = []
    parameters: list[JobParameter] = []


class _Resources(_Part):
    jobs: dict[str, _Definition] = {}


class _File(_Part):
    resources: _Resources = _Resources()


@dataclass(frozen=True, slots=True)
class Job:
    key: str
    folder: Path
    """The job's paths are relative to this folder."""
    parameters: dict[str, str]
    tasks: list[JobTask]
    """Each comes after those that it depends on."""


def read_jobs(folder: Path) -> dict[str, Job]:
    jobs = {}
    for path in sorted([folder / "databricks.yml", *folder.glob("resources/**/*.y*ml")]):
        try:
            content = _File.model_validate(yaml.load(read_text(path), yaml.BaseLoader) or {})
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{path} is not valid YAML: {error}") from error
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
        for key, job in content.resources.jobs.items():
            parameters = {each.name: each.default for each in job.parameters}
            jobs[key] = Job(key, path.parent, parameters, _in_order(job.tasks, path))
    return jobs


def _in_order(tasks: list[JobTask], path: Path) -> list[JobTask]:
    by_key = {task.task_key: task for task in tasks}
    if len(by_key) < len(tasks):
        raise InputError(f"{path}: two tasks of a job have the same key.")
    needs = {key: [each.task_key for each in task.depends_on] for key, task in by_key.items()}
    try:
        return [by_key[key] for key in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise InputError(f"{path}: these tasks depend on each other: {', '.join(error.args[1])}.") from error
    except KeyError as error:
        raise InputError(f"{path}: a task depends on {error.args[0]}, which the job does not have.") from error
