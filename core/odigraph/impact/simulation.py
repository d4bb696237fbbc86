"""Simulates one run of one job: which steps it takes, where it stops, and which errors it swallows."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

from odigraph.impact.breakage import Breakage
from odigraph.impact.findings import Trail
from odigraph.impact.outcomes import ClearedDatasets, Outcome, StepEnding, nearest, worst_of
from odigraph.impact.programs import Programs
from odigraph.impact.statements import StatementRunner
from odigraph.model import StepNode
from odigraph.programs import Action, Program
from odigraph.walks import reached


class Simulator:
    """`callees` holds the outcomes of the jobs that a program runs. One that is missing is taken to do nothing."""

    def __init__(self, programs: Programs, breakage: Breakage, callees: Mapping[str, Outcome]) -> None:
        self.programs = programs
        self.breakage = breakage
        self.callees = callees
        self.struck = breakage.struck()

    def simulate(self, program: Program, variants: Iterable[int] | None = None) -> Outcome:
        """Of a job with variants, the outcome is that of the given ones, or else of all."""
        if gone := self.breakage.absent.get(program.job.id) or self.breakage.invalid.get(program.job.id):
            return Outcome(gone, skipped=[(program.effects, gone)], first_error=gone)
        if not program.job.variants:
            return _Run(program, self).outcome
        run = cache(lambda number: _Run(program.variant(number), self).outcome)
        if variants is None:
            # Only those that go wrong count, if any does, and a generic scenario may have thousands of others.
            variants = self.variants_at_risk(program)
            if not any(outcome.harm or outcome.recreated for outcome in map(run, variants)):
                variants = range(len(program.job.variants))
        numbers = sorted(variants)
        outcome = worst_of(list(map(run, numbers)))
        callers = {step for number in numbers for step in program.job.variants[number]}
        outcome.by_caller = {step: worst_of(list(map(run, program.variants_by_caller[step]))) for step in callers}
        outcome.of_spared_caller = cache(partial(_of_caller, self._without_callees, program))
        return outcome

    def variants_at_risk(self, program: Program) -> set[int]:
        """The others name nothing that the change strikes, and call nothing."""
        if self.breakage.failing:
            return set(range(len(program.job.variants)))
        by_target = program.variants_by_target
        return {number for target in (None, *by_target.keys() & self.struck) for number in by_target.get(target, ())}

    @cached_property
    def _without_callees(self) -> "Simulator":
        """An outcome that referred to the other outcomes would never be freed."""
        return Simulator(self.programs, self.breakage, {})


def _of_caller(simulator: Simulator, program: Program, step: str) -> Outcome | None:
    numbers = program.variants_by_caller.get(step)
    return worst_of([_Run(program.variant(number), simulator).outcome for number in numbers]) if numbers else None


class _Run:
    def __init__(self, program: Program, simulator: Simulator) -> None:
        self._program = program
        self._programs = simulator.programs
        self._failing = simulator.breakage.failing
        self.outcome = Outcome()
        self._statements = StatementRunner(
            program, simulator.breakage, simulator.struck, simulator.callees, self.outcome
        )
        self._run_job()

    def _run_job(self) -> None:
        own = cleared, own_failure = self._statements.perform(self._program.actions.get(None, ()), {})
        end = _, failure = self._sequence(self._program.children.get(None, ()), cleared)
        if own_failure and not failure:
            # What the job needs as a whole has no place among its steps, so none of them can be counted on.
            self._skip([None], own_failure)
            end = own
        self.outcome.cleared, self.outcome.failure = end
        if not self.outcome.failure:
            self._check_error_paths()

    def _check_error_paths(self) -> None:
        for step, actions in self._program.actions.items():
            for action in actions if step not in self.outcome.entered else ():
                self.outcome.on_error_path = self.outcome.on_error_path or self._statements.error(action)

    def _step(self, step: StepNode, cleared: ClearedDatasets) -> StepEnding:
        outcome, id_ = self.outcome, step.id
        outcome.entered.add(id_)
        swallowed = len(outcome.swallowed)
        actions, failure = self._program.actions.get(id_, ()), self._failing.get(id_)
        if failure:
            cleared, failure = self._statements.fail(actions, cleared, failure)
        elif actions:
            cleared, failure = self._statements.perform(actions, cleared)
        if len(outcome.swallowed) > swallowed:
            outcome.errors[id_] = False
        if not failure and step.child_error_limit:
            failure = self._statements.wait(step.child_error_limit)
        if children := self._program.children.get(id_):
            if failure:
                self._skip([child.id for child in children], failure)
            elif step.type == "parallel":
                cleared, failure = self._parallel(step, children, cleared)
            elif step.type == "case":
                cleared, failure = _worst([self._step(branch, cleared) for branch in children])
            else:
                cleared, failure = self._sequence(children, cleared)
        if failure:
            return self._handle(step, cleared, failure)
        if not outcome.first_error:
            outcome.finished.append(id_)
        return cleared, None

    def _handle(self, step: StepNode, cleared: ClearedDatasets, failure: Trail) -> StepEnding:
        """How a step ends that has met an error."""
        self.outcome.errors[step.id] = True
        handler = self._program.steps.get(step.on_error or "")
        if handler and handler.id not in self.outcome.entered:
            cleared, second_failure = self._step(handler, cleared)
            if second_failure:
                return cleared, failure
        if step.ignores_errors:
            self.outcome.swallowed.append((failure, f"step '{step.name}' ignores errors"))
            self.outcome.errors[step.id] = False
            return cleared, None
        return cleared, failure

    def _parallel(self, holder: StepNode, steps: Sequence[StepNode], cleared: ClearedDatasets) -> StepEnding:
        failures: dict[str, Trail] = {}
        finished = len(self.outcome.finished)
        for step in steps:
            cleared, failure = self._step(step, cleared)
            failures |= {step.id: failure} if failure else {}
        if self.outcome.first_error:
            del self.outcome.finished[finished:]
        first = nearest(failures.values())
        if first and len(failures) <= (holder.max_errors or 0):
            self.outcome.swallowed.append((first, f"step '{holder.name}' lets that many of its steps fail"))
            return cleared, None
        if first and not holder.waits_for_all:
            # Under the default restart type, ODI stops the sessions that still run. Which those are depends on timing.
            beside = [step.id for step in steps if failures.keys() != {step.id}]
            self.outcome.beside_failure.update(beside)
            self.outcome.interrupted += [(self._program.actions_under(step), first) for step in beside]
        return cleared, first

    def _sequence(self, steps: Sequence[StepNode], cleared: ClearedDatasets) -> StepEnding:
        steps = [step for step in steps if step.type != "exception"]
        if steps and steps[0].branching:
            return self._branches(steps[0], cleared)
        for position, step in enumerate(steps):
            cleared, failure = self._step(step, cleared)
            if failure:
                self._skip([later.id for later in steps[position + 1 :]], failure)
                return cleared, failure
        return cleared, None

    def _branches(self, first: StepNode, cleared: ClearedDatasets) -> StepEnding:
        """Follows every OK and KO path. A step is visited again only with its first error or more empty tables."""
        entering = {first.id: cleared}
        came_from: dict[str, str] = {}
        pending = deque([first.id])
        handling: dict[str, Trail] = {}
        exits: list[StepEnding] = []
        while pending:
            step = self._program.steps[pending.popleft()]
            cleared, failure = self._step(step, entering[step.id])
            if not failure and step.id in handling and self._programs.raises(self._program, step):
                failure = handling[step.id]
                self.outcome.errors[step.id] = True
            following = self._after_failure(step, failure, came_from) if failure else self._after_success(step)
            error = failure or handling.get(step.id)
            for successor in following:
                if successor is None:
                    exits.append((cleared, failure))
                elif (
                    successor not in entering
                    or not cleared.keys() <= entering[successor].keys()
                    or (error and successor not in handling)
                ):
                    if successor not in entering:
                        came_from[successor] = step.id
                    if error:
                        handling.setdefault(successor, error)
                    entering[successor] = {**cleared, **entering.get(successor, {})}
                    pending.append(successor)
        # With no way out, the job tries again for ever, which cannot bring the subject back.
        return _worst(exits or [(cleared, next(iter(handling.values()), None))])

    def _successor(self, step: str | None) -> str | None:
        return step if step in self._program.steps else None

    def _after_success(self, step: StepNode) -> list[str | None]:
        on_ok = step.on_ok if step.on_ok in self._program.steps else None
        return [on_ok, self._successor(step.on_ko)] if step.evaluates else [on_ok]

    def _after_failure(self, step: StepNode, failure: Trail, came_from: Mapping[str, str]) -> list[str | None]:
        handler = None if step.evaluates else self._successor(step.on_ko)
        behind = [step.id]
        while behind[-1] in came_from:
            behind.append(came_from[behind[-1]])
        if handler:
            why = f"step '{step.name}' takes its KO path to '{self._program.steps[handler].name}'"
            self.outcome.swallowed.append((failure, why))
        if [handler] != self._after_success(step):
            still_runs = {*behind, *self._normally_reached([handler], step.id)}
            missed = self._normally_reached(self._after_success(step), step.id)
            self._skip((later for later in missed if later not in still_runs), failure)
        return [handler]

    def _normally_reached(self, starts: Iterable[str | None], barrier: str) -> list[str]:
        def open_(steps: Iterable[str | None]) -> list[str]:
            return [step for step in steps if step and step != barrier]

        return list(reached(open_(starts), lambda step: open_(self._after_success(self._program.steps[step]))))

    def _skip(self, steps: Iterable[str | None], failure: Trail) -> None:
        own, children = self._program.actions, self._program.children
        actions: list[Action] = []
        for step in steps:
            actions += self._program.actions_under(step) if step in children else own.get(step, ())
        self.outcome.skipped.append((actions, failure))


def _worst(exits: Sequence[StepEnding]) -> StepEnding:
    """Merges alternative paths. Any may be taken, so only the failing ones count if there are any."""
    if len(exits) == 1:
        return exits[0]
    failure = nearest(failure for _, failure in exits)
    counted = [cleared for cleared, own_failure in exits if own_failure or not failure]
    return {dataset: edge for cleared in counted for dataset, edge in cleared.items()}, failure
