"""A Databricks job as it is built: tasks, and the ways in which one can follow another.

Databricks counts a skipped task as a success, and a task behind a failed one as failed. So an `Entry`, the tasks that
lead to a point, always has one of three states: one has failed and the job is failing; all were skipped and the point
is on a path that was not taken; or else control has arrived.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from odigraph_service.bundle.names import slug, unused
from odigraph_service.bundle.variables import OdiVariable


class TaskDependency(NamedTuple):
    task: str
    outcome: str | None = None
    """The outcome that a condition task must have: `true` or `false`."""


Entry = tuple[TaskDependency, ...]


def merged(*entries: Entry) -> Entry:
    return tuple(dict.fromkeys(dependency for entry in entries for dependency in entry))


def condition(left: str, operator: str = "EQUAL_TO", right: str = "success") -> dict[str, Any]:
    return {"condition_task": {"op": operator, "left": left, "right": right}}


def output_of(entry: Entry) -> str:
    return f"{{{{tasks.{entry[0].task}.output.first_row.value}}}}"


_MARKER = condition("done", right="done")
"""A task that needs no compute, and only stands for a point in the job."""


@dataclass(slots=True)
class Workflow:
    key: str
    name: str
    description: str
    tasks: dict[str, dict[str, Any]] = field(default_factory=dict)
    variables: dict[OdiVariable, None] = field(default_factory=dict)
    """The variables whose first value is a parameter of the job."""
    defaults: dict[str, str] = field(default_factory=dict)
    """What its schedule gives them, by name."""
    schedule: dict[str, str] | None = None
    depth: int = 0
    """How many jobs deep it runs others."""
    handles_failures: bool = False
    has_conditions: bool = False
    _entries: dict[str, Entry] = field(default_factory=dict)

    def add(self, name: str, entry: Entry, task: Mapping[str, Any], run_if: str | None = None) -> Entry:
        key = unused(slug(name), self.tasks)
        # A task cannot wait for both outcomes of one condition. Together they are that condition's success.
        twice = {each.task for each in entry if sum(other.task == each.task for other in entry) > 1}
        waits = merged(tuple(TaskDependency(each.task) if each.task in twice else each for each in entry))
        self.handles_failures |= run_if in ("ALL_DONE", "AT_LEAST_ONE_FAILED")
        if run_if is None and len(waits) > 1 and self.has_conditions:
            run_if = "NONE_FAILED"
        self.has_conditions |= "condition_task" in task
        depends_on = [{"task_key": each.task} | ({"outcome": each.outcome} if each.outcome else {}) for each in waits]
        settings = {"task_key": key, "depends_on": depends_on, "run_if": run_if if waits else None, **task}
        self.tasks[key] = {name: value for name, value in settings.items() if value}
        self._entries[key] = entry
        return (TaskDependency(key),)

    def sql(self, name: str, entry: Entry, path: str, parameters: Mapping[str, str] | None = None) -> Entry:
        task = {
            "warehouse_id": "${var.warehouse_id}",
            "file": {"path": f"../{path}"},
            **_own("parameters", parameters or {}),
        }
        return self.add(name, entry, {"sql_task": task})

    def run_job(self, name: str, entry: Entry, job: "Workflow", parameters: Mapping[str, str]) -> Entry:
        self.depth = max(self.depth, job.depth + 1)
        task = {"job_id": f"${{resources.jobs.{job.key}.id}}", **_own("job_parameters", parameters)}
        return self.add(name, entry, {"run_job_task": task})

    def marker(self, name: str, entry: Entry, run_if: str | None = None) -> Entry:
        return self.add(name, entry, _MARKER, run_if)

    def branch(
        self, name: str, entry: Entry, test: Mapping[str, Any], run_if: str | None = None
    ) -> tuple[Entry, Entry]:
        key = self.add(name, entry, test, run_if)[0].task
        return (TaskDependency(key, "true"),), (TaskDependency(key, "false"),)

    def succeeded(self, name: str, after: Entry) -> Entry:
        """Where a failure is handled, the way on must be skipped and not failed."""
        last = after if len(after) == 1 and not after[0].outcome else self.marker(f"{name}_end", after)
        return self.branch(f"{name}_succeeded", last, condition(_state(last)), "ALL_DONE")[0]

    def failed(self, name: str, before: Entry, after: Entry) -> Entry:
        """Control arrives if a task between the two fails, and not if the job failed earlier."""
        if len(after) == 1 and not after[0].outcome and self._entries[after[0].task] == before:
            return self.branch(f"{name}_failed", after, condition(_state(after), right="failed"), "ALL_DONE")[0]
        error = self.marker(f"{name}_error", after, "AT_LEAST_ONE_FAILED")
        return self.branch(f"{name}_failed", merged(before, error), condition(_state(error)))[0] if before else error

    def whatever_happens(self, name: str, before: Entry, after: Entry) -> Entry:
        """Control goes on though a task between the two fails. An earlier failure still stops it."""
        return merged(self.marker(f"{name}_done", after, "ALL_DONE"), before)

    def first_value(self, variable: OdiVariable) -> str:
        self.variables[variable] = None
        return f"{{{{job.parameters.{self.parameter(variable)}}}}}"

    def parameter(self, variable: OdiVariable) -> str:
        """A job's parameter overrides that of every task and job under it, so it has its own name where they differ."""
        return f"{variable.parameter}_for_{self.key}" if variable.is_assigned else variable.parameter

    def settings(self) -> dict[str, Any]:
        parameters = [
            {
                "name": self.parameter(each),
                "default": self.defaults.get(each.name, "" if each.is_stored else each.default),
            }
            for each in self.variables
        ]
        settings = {
            "name": self.name,
            "description": self.description,
            "parameters": parameters,
            "schedule": self.schedule,
        }
        return {name: value for name, value in settings.items() if value} | {"tasks": list(self.tasks.values())}


def _state(entry: Entry) -> str:
    return f"{{{{tasks.{entry[0].task}.result_state}}}}"


def _own(key: str, parameters: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """A task's parameters, without those that Databricks passes down from the job by itself."""
    own = {name: value for name, value in parameters.items() if value != f"{{{{job.parameters.{name}}}}}"}
    return {key: own} if own else {}
