"""A job's steps as its rows describe them, before any code is traced."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from odigraph.model import StepType
from odigraph_loaders.trace import Trace
from odigraph_loaders.tracing.task import Command, PossibleValue

Path = Literal["ok", "ko"]
Options = tuple[tuple[str, str], ...]

_OFF = ("", "0", "false", "no")


class OutlineTask(NamedTuple):
    target: Command
    source: Command | None = None
    switches: tuple[str, ...] = ()
    """If there are any, the task runs only when one of these options is on."""

    def is_on(self, options: Mapping[str, str]) -> bool:
        return not self.switches or any(options.get(name, "").strip().lower() not in _OFF for name in self.switches)


class VariableAssignment(NamedTuple):
    variable: str
    """PROJECT.NAME, in upper case."""
    value: PossibleValue | Command | None
    """A value, a load plan's refresh query, or None where the variable's own query refreshes it."""


class Callee(NamedTuple):
    job: str
    options: Options = ()
    skips: tuple[str, ...] = ()
    """The ids of the procedure's tasks that these options switch off."""


@dataclass(slots=True)
class OutlineStep:
    """Steps refer to each other by key. A field that `StepNode` has too means the same here."""

    key: str
    name: str
    type: StepType
    order: int
    parent: str | None = None
    branching: bool = False
    on_ok: str | None = None
    on_ko: str | None = None
    on_error: str | None = None
    evaluates: bool = False
    ignores_errors: bool = False
    disabled: bool = False
    context: str | None = None
    task: OutlineTask | None = None
    unit: str | None = None
    """The step within which its task shares variable values and work tables with others. None is the whole job."""
    callee: Callee | None = None
    assignments: tuple[VariableAssignment, ...] = ()
    """They hold for what the step runs and holds, and for the steps that it branches to."""
    effects: Trace | None = None
    """What is known of the step without tracing code."""
    action: str | None = None
    variable: str | None = None
    operator: str | None = None
    value: str | None = None
    increment: str | None = None
    retries: int | None = None
    agent: str | None = None
    max_errors: int | None = None
    waits_for_all: bool = False


class JobOutline:
    """Steps come in order, each after the one that holds it."""

    def __init__(self, steps: Iterable[OutlineStep]) -> None:
        self.steps = {step.key: step for step in steps}
        self._children: dict[str | None, list[str]] = defaultdict(list)
        for step in self.steps.values():
            self._children[step.parent].append(step.key)
        self._paths: dict[str, Path] = {}

    def disable_unused_tasks(self, option_sets: Sequence[Mapping[str, str]]) -> None:
        """Disables each task that every one of these sets of options switches off."""
        for step in self.steps.values():
            if step.task and not any(map(step.task.is_on, option_sets)):
                step.disabled, self._paths = True, {}

    def first_steps(self) -> list[str]:
        outermost = [key for key in self._children.get(None, ()) if self.steps[key].type != "exception"]
        return outermost[:1] if outermost and self.steps[outermost[0]].branching else outermost

    def successors(self, key: str, *, failures: bool = True) -> list[str]:
        step = self.steps[key]
        branches = (step.on_ok, step.on_ko if failures or step.evaluates else None, step.on_error if failures else None)
        return [*self._children.get(key, ()), *filter(None, branches)]

    def paths(self) -> dict[str, Path]:
        """Returns the steps that can run, in a possible order, and whether it takes a failure to reach each."""
        if not self._paths:
            keys = self._reached(failures=True)
            has_failure_paths = any(step.on_ko or step.on_error for step in self.steps.values())
            normal = set(self._reached(failures=False) if has_failure_paths else keys)
            self._paths = {key: "ok" if key in normal else "ko" for key in keys}
        return self._paths

    def _reached(self, *, failures: bool) -> list[str]:
        """Walks in reverse postorder, so that outside loops a step comes after all that lead to it."""
        seen, finished = set(), []
        pending = [(key, False) for key in self.first_steps()]
        while pending:
            key, is_finished = pending.pop()
            if is_finished:
                finished.append(key)
            elif key not in seen and not self.steps[key].disabled:
                seen.add(key)
                pending.append((key, True))
                pending += [(following, False) for following in self.successors(key, failures=failures)]
        return finished[::-1]
