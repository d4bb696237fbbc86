"""A load plan as a job. A value that a step gives a variable holds for that step and for all that it holds."""

from odigraph.model import RunEdge, StepNode, only
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.jobs.calls import JobBuilder
from odigraph_service.bundle.jobs.values import Values
from odigraph_service.bundle.jobs.workflow import Entry, TaskDependency, merged


def add_load_plan(calls: JobBuilder) -> None:
    plan, entry = _Plan(calls), Entry()
    for step in calls.program.children.get(None, ()):
        if step.type != "exception":
            entry = plan.step(step, entry, {})
    if calls.job.handles_failures:
        # A job's result is that of its last tasks, and an exception step must not hide the failure that led to it.
        calls.job.marker("finished", entry)


class _Plan:
    def __init__(self, calls: JobBuilder) -> None:
        self._calls = calls
        self._job = calls.job
        self._program = calls.program
        self._handling: set[str] = set()

    def step(self, step: StepNode, entry: Entry, outer: Values) -> Entry:
        try:
            after = self._content(step, entry, outer)
        except UnconvertibleError as error:
            after = self._calls.fail([step], f"Step '{step.name}': {error}", entry)
        if after == entry:
            return entry
        handled: Entry = ()
        handler = step.on_error
        if self._program.children.get(handler) and handler and handler not in self._handling:
            self._handling.add(handler)
            handled = self._content(self._program.steps[handler], self._job.failed(step.name, entry, after), outer)
            self._handling.remove(handler)
        return merged(self._job.whatever_happens(step.name, entry, after) if step.ignores_errors else after, handled)

    def _content(self, step: StepNode, entry: Entry, outer: Values) -> Entry:
        calls, values = self._calls, dict(outer)
        variables = calls.units.variables
        for name, text in step.values.items():
            entry, values[variables.get(name).name] = calls.units.variable_tasks.text(
                self._job, entry, dict(values), text
            )
        for variable in map(variables.get, step.refreshes):
            entry, values[variable.name] = calls.refreshed(variable, step, entry, dict(values))
        children = self._program.children.get(step.id, [])
        if step.type == "call":
            runs = only(RunEdge, self._program.actions.get(step.id, ()))
            if not runs:
                raise UnconvertibleError("Its scenario was not harvested.")
            after = calls.call(runs[0].target, step.id, entry, values, passes_all=True)
            calls.running = ()
            return after
        if step.type == "parallel":
            if step.max_errors:
                calls.units.note(
                    self._program,
                    f"Step '{step.name}' fails if any of its steps does. ODI allows {step.max_errors}.",
                )
            ends = merged(*(self.step(child, entry, values) for child in children))
            return ends or entry
        if step.type == "case":
            return self._case(step, children, entry, values)
        for child in children:
            if child.type == "task" and child.variable:
                variable = variables.get(child.variable)
                entry, values[variable.name] = calls.refreshed(variable, child, entry, dict(values))
            else:
                entry = self.step(child, entry, values)
        return entry

    def _case(self, step: StepNode, arms: list[StepNode], entry: Entry, values: Values) -> Entry:
        """The first test always runs, so what follows the case waits for it, whichever way it went."""
        units = self._calls.units
        if not step.variable:
            raise UnconvertibleError("It names no variable.")
        variable = units.variables.get(step.variable)
        ends: list[Entry] = []
        tested = dict(values)
        for arm in arms:
            chosen = entry
            if arm.type == "when":
                test = (arm.operator or "", arm.value or "")
                chosen, entry = units.variable_tasks.test(self._job, arm.name, entry, tested, variable, *test)
                ends.append((TaskDependency(chosen[0].task),))
            ends.append(tuple(end for end in self.step(arm, chosen, values) if end not in chosen))
        return merged(*ends) or entry
