"""Which of a job's steps come before, or run beside, which others."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from odigraph.assessment.jobs import holders
from odigraph.model import RunEdge, StepNode, only
from odigraph.programs import Program
from odigraph.walks import groups_in_order

_WAIT = re.compile(r"WaitForChildSession|WaitForLoadPlans", re.IGNORECASE)


class Order(Enum):
    BEFORE = auto()
    AFTER = auto()
    BESIDE = auto()
    APART = auto()
    """They are alternatives, or take turns in a loop."""


class Ordering:
    """The order among those of a job's steps that a run without failures can reach."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._paths: dict[str, list[StepNode]] = {}
        outermost = [step for step in program.children.get(None, ()) if step.type != "exception"]
        self._first = outermost[0].id if outermost else ""
        self._bits = {step.id: 1 << number for number, step in enumerate(outermost)}
        self._later = self._reach(outermost, until_wait=False)
        self._unwaited = self._reach(outermost, until_wait=True)

    def between(self, first: str, second: str) -> Order:
        pairs = zip(self._path(first), self._path(second), strict=False)
        fork = next(((one, other) for one, other in pairs if one is not other), None)
        if fork is None:
            return Order.APART
        one, other = fork
        if parent := one.parent:
            type_ = self._program.steps[parent].type
            if type_ in ("parallel", "case"):
                return Order.BESIDE if type_ == "parallel" else Order.APART
            return Order.BEFORE if one.order < other.order else Order.AFTER
        return self._between_outermost(one.id, other.id)

    def is_normal(self, step: str) -> bool:
        return self.leads(self._first, self._path(step)[0].id)

    def leads(self, start: str, end: str) -> bool:
        """Whether one outermost step leads to another. A step leads to itself."""
        return bool(self._later.get(start, 0) & self._bits.get(end, 0))

    def _between_outermost(self, one: str, other: str) -> Order:
        forward, backward = self.leads(one, other), self.leads(other, one)
        if forward == backward:
            return Order.APART
        early, late = (one, other) if forward else (other, one)
        is_detached = any(call.asynchronous for call in only(RunEdge, self._program.actions_under(early)))
        if is_detached and self._unwaited[early] & self._bits[late]:
            return Order.BESIDE
        return Order.BEFORE if forward else Order.AFTER

    def _path(self, step: str) -> list[StepNode]:
        if step not in self._paths:
            self._paths[step] = list(holders(self._program, step))[::-1]
        return self._paths[step]

    def _reach(self, steps: Sequence[StepNode], *, until_wait: bool) -> dict[str, int]:
        """For each step, a bit for itself and for each that can follow it."""
        following = {
            step.id: [] if until_wait and self._waits(step) else _successors(step, steps[at + 1 : at + 2])
            for at, step in enumerate(steps)
        }
        reach: dict[str, int] = {}
        for group in groups_in_order(following):
            bits = 0
            for step in group:
                bits |= self._bits[step]
                for other in following[step]:
                    bits |= reach.get(other, 0)
            reach |= dict.fromkeys(group, bits)
        return reach

    def _waits(self, step: StepNode) -> bool:
        tasks = (step, *self._program.children.get(step.id, ()))
        return any(_WAIT.search(task.code or "") for task in tasks)


def _successors(step: StepNode, next_sibling: Sequence[StepNode]) -> list[str]:
    if not step.branching:
        return [each.id for each in next_sibling]
    return [each for each in (step.on_ok, step.on_ko if step.evaluates else None) if each]
