"""One run of one job after the change: which steps it takes, where it stops, and which errors it swallows."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from odigraph.impact.breakage import Breakage
from odigraph.impact.findings import Trail
from odigraph.impact.outcomes import Cleared, Exit, Outcome, nearest, worst_of
from odigraph.impact.programs import Programs
from odigraph.impact.statements import Statements
from odigraph.model import StepNode
from odigraph.programs import Program
from odigraph.walks import reached


def simulate(program: Program, programs: Programs, breakage: Breakage, callees: Mapping[str, Outcome]) -> Outcome:
    """`callees` holds the outcomes of the jobs that it runs. One that is missing is taken to do nothing."""
    if gone := breakage.absent.get(program.job.id) or breakage.invalid.get(program.job.id):
        return Outcome(gone, skipped=[(action, gone) for action in program.actions_under(None)], first_error=gone)
    if not program.variants:
        return _Run(program, programs, breakage, callees).outcome
    outcomes = [_Run(variant, programs, breakage, callees).outcome for variant in program.variants]
    by_caller = defaultdict(list)
    for variant, outcome in zip(program.variants, outcomes, strict=True):
        for step in variant.callers:
            by_caller[step].append(outcome)
    outcome = worst_of(outcomes)
    outcome.by_caller = {step: worst_of(own) for step, own in by_caller.items()}
    return outcome


class _Run:
    def __init__(
        self, program: Program, programs: Programs, breakage: Breakage, callees: Mapping[str, Outcome]
    ) -> None:
        self._program = program
        self._programs = programs
        self._breakage = breakage
        self.outcome = Outcome()
        self._statements = Statements(program, breakage, callees, self.outcome)
        self._run_job()

    def _run_job(self) -> None:
        own = self._statements.perform(self._program.actions.get(None, ()), {})
        end = self._sequence(self._program.children.get(None, ()), own.cleared)
        if own.failure and not end.failure:
            # What the job needs as a whole has no place among its steps, so none of them can be counted on.
            self._skip([None], own.failure)
            end = own
        self.outcome.cleared, self.outcome.failure = end
        if not end.failure:
            self._check_error_paths()

    def _check_error_paths(self) -> None:
        for step, actions in self._program.actions.items():
            for action in actions if step not in self.outcome.entered else ():
                self.outcome.on_error_path = self.outcome.on_error_path or self._statements.error(action)

    def _step(self, step: StepNode, cleared: Cleared) -> Exit:
        self.outcome.entered.add(step.id)
        swallowed = len(self.outcome.swallowed)
        actions = self._program.actions.get(step.id, ())
        known = self._breakage.failing.get(step.id)
        end = self._statements.fail(actions, cleared, known) if known else self._statements.perform(actions, cleared)
        if len(self.outcome.swallowed) > swallowed:
            self.outcome.errors[step.id] = False
        children = self._program.children.get(step.id, ())
        if not end.failure and (limit := step.child_error_limit):
            end = Exit(end.cleared, self._statements.wait(limit))
        if end.failure:
            self._skip((child.id for child in children), end.failure)
        elif children and step.type == "parallel":
            end = self._parallel(step, children, end.cleared)
        elif children and step.type == "case":
            end = _worst([self._step(branch, end.cleared) for branch in children])
        elif children:
            end = self._sequence(children, end.cleared)
        if not end.failure:
            self.outcome.finished += [] if self.outcome.first_error else [step.id]
            return end
        self.outcome.errors[step.id] = True
        handler = self._program.steps.get(step.on_error or "")
        if handler and handler.id not in self.outcome.entered:
            handled = self._step(handler, end.cleared)
            end = Exit(handled.cleared, end.failure)
            if handled.failure:
                return end
        if end.failure and step.ignores_errors:
            self.outcome.swallowed.append((end.failure, f"step '{step.name}' ignores errors"))
            self.outcome.errors[step.id] = False
            return Exit(end.cleared)
        return end

    def _parallel(self, holder: StepNode, steps: Sequence[StepNode], cleared: Cleared) -> Exit:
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
            return Exit(cleared)
        if first and not holder.waits_for_all:
            # Under the default restart type, ODI stops the sessions that still run. Which those are depends on timing.
            beside = [step.id for step in steps if failures.keys() != {step.id}]
            self.outcome.beside_failure.update(beside)
            self.outcome.interrupted += [(own, first) for step in beside for own in self._program.actions_under(step)]
        return Exit(cleared, first)

    def _sequence(self, steps: Sequence[StepNode], cleared: Cleared) -> Exit:
        steps = [step for step in steps if step.type != "exception"]
        if steps and steps[0].branching:
            return self._branches(steps[0], cleared)
        for position, step in enumerate(steps):
            cleared, failure = self._step(step, cleared)
            if failure:
                self._skip((later.id for later in steps[position + 1 :]), failure)
                return Exit(cleared, failure)
        return Exit(cleared)

    def _branches(self, first: StepNode, cleared: Cleared) -> Exit:
        """Follows every OK and KO path. A step is visited again only with its first error or more empty tables."""
        entering = {first.id: cleared}
        came_from: dict[str, str] = {}
        pending = deque([first.id])
        handling: dict[str, Trail] = {}
        exits = []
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
                    exits.append(Exit(cleared, failure))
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
        return _worst(exits or [Exit(cleared, next(iter(handling.values()), None))])

    def _successor(self, step: str | None) -> str | None:
        return step if step in self._program.steps else None

    def _after_success(self, step: StepNode) -> list[str | None]:
        return list(map(self._successor, (step.on_ok, step.on_ko) if step.evaluates else (step.on_ok,)))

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
        self.outcome.skipped += [(action, failure) for step in steps for action in self._program.actions_under(step)]


def _worst(exits: Sequence[Exit]) -> Exit:
    """Of alternative paths, any may be taken: the failing ones count, if there are any."""
    failures = [end.failure for end in exits if end.failure]
    counted = [end for end in exits if end.failure or not failures]
    cleared = {dataset: edge for end in counted for dataset, edge in end.cleared.items()}
    return Exit(cleared, nearest(failures))
