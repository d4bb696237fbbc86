"""Who runs whom, which jobs really run, and all that one run does."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.programs import Programs
from odigraph.iterables import grouped
from odigraph.model import Kind, RunEdge, StepNode, UseEdge
from odigraph.programs import Action, Program, is_call
from odigraph.queries.versions import Versions
from odigraph.walks import reached

DESIGN_KINDS = frozenset({Kind.MAPPING, Kind.REUSABLE_MAPPING, Kind.INTERFACE, Kind.PROCEDURE, Kind.PACKAGE})


class Position(NamedTuple):
    """A step on the way to an action."""

    rank: int
    """Among its siblings."""
    step: str
    in_parallel: bool


class PlacedAction(NamedTuple):
    action: Action
    path: tuple[Position, ...]
    """The steps that hold it, outermost first, through every call on the way."""


class Calls:
    def __init__(self, programs: Programs) -> None:
        self.programs = programs
        snapshot, nodes = programs.snapshot, programs.nodes
        self.versions = Versions(snapshot)
        calls = list(filter(is_call, snapshot.scan_edges(RunEdge, UseEdge)))
        nodes.load_places([*self.versions.designs, *(call.step or call.source for call in calls)])
        calls = [call for call in calls if not nodes.is_dormant(call.step or call.source)]
        self.callers = grouped(calls, lambda call: call.target)
        self._callees = grouped(calls, lambda call: call.source)
        live = (scenario for scenario in self.versions.designs if self.versions.counts(scenario))
        self.scenarios = grouped(live, self.versions.designs.__getitem__)
        """The live scenarios that were generated from each design."""
        self._generated = {design for design, own in self.scenarios.items() if own}
        for job in self.below(self._generated):
            if ids.kind_of(job) in DESIGN_KINDS and self._only_runs_inside(job):
                self._generated.add(job)

    def stands_in(self, job: str) -> bool:
        """False for a design whose scenario does the work, and for a scenario version that nothing starts."""
        return job not in self._generated and self.versions.counts(job)

    def above(self, jobs: Iterable[str]) -> list[str]:
        """The jobs that run these, however indirectly."""
        return _after(jobs, lambda job: (call.source for call in self.callers[job]))

    def below(self, jobs: Iterable[str]) -> list[str]:
        return _after(jobs, lambda job: (call.target for call in self._callees[job]))

    def actions(
        self, job: str, step: str | None = None, enters: Callable[[str], bool] = bool
    ) -> Iterator[PlacedAction]:
        """What a job or one of its steps does, in order, with all that its calls do. A job is entered once."""
        self.programs.load([job, *filter(enters, self.below([job]))])
        entered: set[int] = set()
        stack = [_in_order(self.programs[job], step, ())]
        while stack:
            if (placed := next(stack[-1], None)) is None:
                stack.pop()
                continue
            yield placed
            if is_call(placed.action) and placed.action.target != job and enters(placed.action.target):
                self.programs.load([placed.action.target])
                new = [each for each in self.programs.called_by(placed.action) if id(each) not in entered]
                entered.update(map(id, new))
                stack += [_in_order(callee, None, placed.path) for callee in reversed(new)]

    def _only_runs_inside(self, design: str) -> bool:
        return all(call.source in self._generated for call in self.callers[design])


def precedes(one: tuple[Position, ...], other: tuple[Position, ...]) -> bool:
    """Whether the first action of a run always ends before the other starts."""
    mine, theirs = next(((a, b) for a, b in zip(one, other, strict=False) if a != b), (None, None))
    return mine is not None and theirs is not None and not mine.in_parallel and mine.rank < theirs.rank


def _after(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    """What follows the starts, nearest first. A start is included only if another start, or a circle, leads to it."""
    return list(reached((other for start in starts for other in following(start)), following))


def _in_order(program: Program, step: str | None, path: tuple[Position, ...]) -> Iterator[PlacedAction]:
    yield from (PlacedAction(action, path) for action in program.actions.get(step, ()))
    in_parallel = step is not None and program.steps[step].type == "parallel"
    for rank, child in enumerate(_normal_steps(program, step)):
        yield from _in_order(program, child.id, (*path, Position(rank, child.id, in_parallel)))


def _normal_steps(program: Program, holder: str | None) -> list[StepNode]:
    """Returns the steps that a run without errors may take. A package's follow their OK paths."""
    steps = [step for step in program.children.get(holder, ()) if step.type != "exception"]
    if not steps or not steps[0].branching:
        return steps

    def following(step: str) -> list[str]:
        node = program.steps[step]
        paths = (node.on_ok, node.on_ko if node.evaluates else None)
        return [path for path in paths if path in program.steps]

    return [program.steps[step] for step in reached([steps[0].id], following)]
