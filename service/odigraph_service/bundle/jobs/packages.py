"""A package, or a scenario with several steps, as a job."""

from collections import defaultdict
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter

from odigraph.model import RunEdge, StepNode, UseEdge, only
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.jobs.calls import JobBuilder
from odigraph_service.bundle.jobs.values import Values, joined_values
from odigraph_service.bundle.jobs.workflow import Entry, TaskDependency, merged
from odigraph_service.bundle.variables import name_of


def add_package(calls: JobBuilder, failure_file: Callable[[], str]) -> None:
    """`failure_file` gives the path of a SQL file that only fails."""
    steps = {step.id: step for step in calls.program.children.get(None, ())}
    following = _following(list(steps.values()))
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(steps, ()))
    for earlier, links in following.items():
        for link in filter(None, links):
            sorter.add(link, earlier)
    try:
        order = list(sorter.static_order())
    except CycleError as cycle:
        names = ", ".join(f"'{steps[step].name}'" for step in cycle.args[1][1:])
        calls.fail(list(steps.values()), f"The steps {names} form a loop, which a job cannot have.", ())
        return
    branches = any(on_ko for _, on_ko in following.values())
    arrivals: dict[str, list[tuple[Entry, Values]]] = defaultdict(list)
    unhandled: dict[str, None] = {}
    for step in map(steps.__getitem__, order):
        entry = merged(*(entry for entry, _ in arrivals[step.id]))
        before = joined_values(values for _, values in arrivals[step.id])
        values = dict(before)
        on_ok, on_ko = following[step.id]
        ok, ko = _Step(calls, step, keeps_values=branches).add(entry, values)
        if ko is not None or not on_ko:
            for each in entry if ok != entry else ():
                unhandled.pop(each.task, None)
            unhandled |= dict.fromkeys(each.task for each in ok)
        elif ok == entry:
            ko = calls.job.branch(
                f"{step.name}_failed", entry, {"condition_task": {"op": "EQUAL_TO", "left": "never", "right": "fails"}}
            )[0]
        else:
            ko = calls.job.failed(step.name, entry, ok)
            ok = calls.job.succeeded(step.name, ok) if on_ok else ok
        if on_ok:
            arrivals[on_ok].append((ok, values))
        if on_ko:
            # A refresh that fails leaves the variable as it was.
            arrivals[on_ko].append((ko or (), values if step.evaluates else before))
    if calls.job.handles_failures and unhandled:
        # A job's result is that of its last tasks, and a failure must not hide behind the paths that were skipped.
        task = calls.job.sql("fail_on_error", tuple(map(TaskDependency, unhandled)), failure_file())[0].task
        calls.job.tasks[task]["run_if"] = "AT_LEAST_ONE_FAILED"


def _following(steps: list[StepNode]) -> dict[str, tuple[str | None, str | None]]:
    """Each step's successors on success and on failure."""
    live = {step.id for step in steps}
    following = {}
    for step, after in zip(steps, [*(step.id for step in steps[1:]), None], strict=False):
        on_ok, on_ko = (step.on_ok, step.on_ko) if step.branching else (after, None)
        following[step.id] = (on_ok if on_ok in live else None, on_ko if on_ko in live else None)
    return following


class _Step:
    """With `keeps_values`, each new value goes to the table too, since a later step may be reached by another path."""

    def __init__(self, calls: JobBuilder, step: StepNode, *, keeps_values: bool) -> None:
        self._calls = calls
        self._step = step
        self._keeps_values = keeps_values

    def add(self, entry: Entry, values: Values) -> tuple[Entry, Entry | None]:
        """The way on, and for a step that evaluates a variable also the way on where its test does not hold."""
        calls, step = self._calls, self._step
        earlier = set(calls.job.tasks)
        try:
            if step.type == "variable":
                return self._on_variable(entry, values)
            after = self._run(entry, values)
        except UnconvertibleError as error:
            after = calls.fail([step], f"Step '{step.name}': {error}", entry)
            return after, after if step.evaluates else None
        for key in calls.job.tasks.keys() - earlier if step.retries else ():
            if "sql_task" in calls.job.tasks[key]:
                calls.job.tasks[key]["max_retries"] = step.retries
        return after, None

    def _run(self, entry: Entry, values: Values) -> Entry:
        calls, step = self._calls, self._step
        runs = only(RunEdge, calls.program.actions.get(step.id, ()))
        if step.type == "call" and runs:
            return calls.call(runs[0].target, step.id, entry, values)
        return calls.run(calls.units.own_code(calls.program, step), entry, values)

    def _on_variable(self, entry: Entry, values: Values) -> tuple[Entry, Entry | None]:
        calls, step = self._calls, self._step
        tasks, job = calls.units.variable_tasks, calls.job
        if step.action == "declare":
            return entry, None
        used = [name_of(each.target) for each in only(UseEdge, calls.program.actions.get(step.id, ()))]
        if not (name := step.variable or next(iter(used), None)):
            raise UnconvertibleError("Its variable was not harvested.")
        variable = calls.units.variables.get(name)
        if step.action == "evaluate":
            return tasks.test(job, step.name, entry, values, variable, step.operator or "", step.value or "")
        if step.action == "refresh":
            entry, value = calls.refreshed(variable, step, entry, values)
        elif step.increment:
            entry, value = tasks.incremented(job, entry, values, variable, step.increment)
        elif step.values:
            entry, value = tasks.text(job, entry, values, next(iter(step.values.values())))
        else:
            raise UnconvertibleError("Its value is encrypted.")
        values[variable.name] = value
        return tasks.store(job, entry, variable, value) if variable.is_stored or self._keeps_values else entry, None
