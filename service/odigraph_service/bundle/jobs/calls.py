"""The tasks for what a step does: run a unit's SQL, start another job, or refresh a variable."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from odigraph.model import StepNode
from odigraph.programs import Program
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.tools import JobStart, Wait
from odigraph_service.bundle.jobs.values import Values, VariableTasks
from odigraph_service.bundle.jobs.workflow import Entry, Workflow, condition, merged, output_of
from odigraph_service.bundle.sql_files import SqlFile
from odigraph_service.bundle.variables import OdiVariable, Variables

Action = SqlFile | JobStart | Wait


class Units(Protocol):
    """Converts whatever a step leads to."""

    variables: Variables
    variable_tasks: VariableTasks

    def called(self, job: str, step: str) -> Workflow | Sequence[Action]:
        """A job of its own, or what to run in the caller's."""

    def own_code(self, program: Program, step: StepNode) -> Sequence[Action]: ...

    def query_of(self, variable: OdiVariable, program: Program, step: StepNode) -> SqlFile: ...

    def unconverted(self, program: Program, steps: Sequence[StepNode], reason: str) -> SqlFile: ...

    def note(self, program: Program, note: str) -> None: ...


@dataclass(slots=True)
class JobBuilder:
    """Adds the tasks for the steps of one ODI job to one Databricks job."""

    units: Units
    program: Program
    job: Workflow
    running: Entry = ()
    """What was started without waiting for it."""
    inlining: set[str] = field(default_factory=set)

    def run(self, actions: Sequence[Action], entry: Entry, values: Values) -> Entry:
        for action in actions:
            if isinstance(action, SqlFile):
                entry = self.sql(action, entry, values)
            elif isinstance(action, Wait):
                entry = self._wait(action, entry)
            else:
                entry = self._start(action, entry, values)
        return entry

    def sql(self, file: SqlFile, entry: Entry, values: Values) -> Entry:
        entry, parameters = self.units.variable_tasks.parameters(self.job, entry, values, file.variables)
        return self.job.sql(file.name, entry, file.path, parameters)

    def call(self, target: str, step: str, entry: Entry, values: Values, *, passes_all: bool = False) -> Entry:
        """With `passes_all`, a job also gets the first values of the caller's variables, as from a load plan."""
        callee = self.units.called(target, step)
        if not isinstance(callee, Workflow):
            if target in self.inlining:
                raise UnconvertibleError("It starts itself again, and a job cannot do that.")
            self.inlining.add(target)
            try:
                return self.run(callee, entry, values)
            finally:
                self.inlining.remove(target)
        parameters = {}
        for variable in callee.variables:
            if (value := values.get(variable.name)) is not None or passes_all:
                parameters[callee.parameter(variable)] = self.job.first_value(variable) if value is None else value
        return self.job.run_job(callee.key, entry, callee, parameters)

    def refreshed(self, variable: OdiVariable, step: StepNode, entry: Entry, values: Values) -> tuple[Entry, str]:
        entry = self.sql(self.units.query_of(variable, self.program, step), entry, values)
        return entry, output_of(entry)

    def fail(self, steps: Sequence[StepNode], reason: str, entry: Entry) -> Entry:
        return self.sql(self.units.unconverted(self.program, steps, reason), entry, {})

    def _start(self, start: JobStart, entry: Entry, values: Values) -> Entry:
        """A new session sees only what it is passed, and the values that ODI keeps."""
        variables = self.units.variables
        passed: Values = {name: value for name, value in values.items() if variables.get(name).is_stored}
        for name, text in start.values.items():
            entry, passed[variables.get(name).name] = self.units.variable_tasks.text(self.job, entry, values, text)
        after = self.call(start.job, start.step, entry, passed)
        if start.is_asynchronous:
            self.running = merged(self.running, tuple(each for each in after if each not in entry))
            return entry
        return (
            self.job.whatever_happens(after[-1].task, entry, after)
            if start.ignores_errors and after != entry
            else after
        )

    def _wait(self, wait: Wait, entry: Entry) -> Entry:
        running, self.running = self.running, ()
        if not running:
            return entry
        if wait.error_limit != 1 and len(running) > 1:
            self.units.note(
                self.program, f"Step '{wait.name}' fails if any job that it waits for does. ODI allows more."
            )
        if not (entry and self.job.has_conditions):
            return merged(entry, running)
        # The jobs may have been started before a branch, so their success does not show that control is here.
        here = self.job.marker(f"{wait.name}_reached", entry)
        test = condition(f"{{{{tasks.{here[0].task}.result_state}}}}")
        return self.job.branch(wait.name, merged(here, running), test)[0]
