"""One run of one job after the change: where it stops, what it swallows, and what it leaves empty or undone."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.answer import Cause
from odigraph.impact.breakage import Breakage
from odigraph.impact.findings import Trail
from odigraph.impact.outcomes import Cleared, Outcome, nearest, worst_of
from odigraph.impact.programs import READS, USES, WRITES, Program, Programs, is_call
from odigraph.model import Edge, Kind, Node, Operation

_FILLING = {Operation.INSERT, Operation.MERGE, Operation.EXCHANGE}
_COMPILED_IN = {Kind.KM, Kind.FUNCTION, Kind.REUSABLE_MAPPING}
"""A scenario holds its own copy of these."""


class _Exit(NamedTuple):
    cleared: Cleared
    failure: Trail | None = None


def simulate(program: Program, programs: Programs, breakage: Breakage, callees: Mapping[str, Outcome]) -> Outcome:
    """`callees` holds the outcomes of the jobs that it runs. One that is missing is taken to do nothing."""
    if gone := breakage.absent.get(program.job.id):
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


def is_compiled_in(use: Edge) -> bool:
    return ids.kind_of(use.source) is Kind.SCENARIO and ids.kind_of(use.target) in _COMPILED_IN


class _Run:
    def __init__(
        self, program: Program, programs: Programs, breakage: Breakage, callees: Mapping[str, Outcome]
    ) -> None:
        self._program = program
        self._programs = programs
        self._breakage = breakage
        self._callees = callees
        self._entered: set[str | None] = {None}
        self._dropped: set[str] = set()
        self._started: dict[tuple[str | None, str], Trail | None] = {}
        """The jobs that it has not waited for, by step and id, each with its failure."""
        self.outcome = Outcome()
        self._run_job()

    def _run_job(self) -> None:
        own = self._perform(self._program.actions.get(None, ()), {})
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
            for action in actions if step not in self._entered else ():
                self.outcome.on_error_path = self.outcome.on_error_path or self._error(action, self._callee(action))

    def _step(self, step: Node, cleared: Cleared) -> _Exit:
        self._entered.add(step.id)
        end = self._perform(self._program.actions.get(step.id, ()), cleared)
        children = self._program.children.get(step.id, ())
        if not end.failure and (limit := step.attributes.get("child_error_limit")):
            end = _Exit(end.cleared, self._wait(limit))
        if end.failure:
            self._skip((child.id for child in children), end.failure)
        elif children and step.attributes.get("type") == "parallel":
            end = self._parallel(step, children, end.cleared)
        elif children and step.attributes.get("type") == "case":
            end = _worst([self._step(branch, end.cleared) for branch in children])
        elif children:
            end = self._sequence(children, end.cleared)
        if not end.failure:
            return end
        handler = self._program.steps.get(step.attributes.get("on_error", ""))
        if handler and handler.id not in self._entered:
            handled = self._step(handler, end.cleared)
            end = _Exit(handled.cleared, end.failure)
            if handled.failure:
                return end
        if end.failure and step.attributes.get("ignores_errors"):
            self.outcome.swallowed.append((end.failure, f"step '{step.name}' ignores errors"))
            return _Exit(end.cleared)
        return end

    def _wait(self, limit: int | str) -> Trail | None:
        failures = list(filter(None, self._started.values()))
        return nearest(failures) if len(failures) >= (limit if isinstance(limit, int) else len(self._started)) else None

    def _parallel(self, holder: Node, steps: Sequence[Node], cleared: Cleared) -> _Exit:
        failures = []
        for step in steps:
            cleared, failure = self._step(step, cleared)
            failures += [failure] if failure else []
        first = nearest(failures)
        if first and len(failures) <= holder.attributes.get("max_errors", 0):
            self.outcome.swallowed.append((first, f"step '{holder.name}' lets that many of its steps fail"))
            return _Exit(cleared)
        return _Exit(cleared, first)

    def _sequence(self, steps: Sequence[Node], cleared: Cleared) -> _Exit:
        steps = [step for step in steps if step.attributes.get("type") != "exception"]
        if steps and steps[0].attributes.get("branching"):
            return self._branches(steps[0], cleared)
        for position, step in enumerate(steps):
            cleared, failure = self._step(step, cleared)
            if failure:
                self._skip((later.id for later in steps[position + 1 :]), failure)
                return _Exit(cleared, failure)
        return _Exit(cleared)

    def _branches(self, first: Node, cleared: Cleared) -> _Exit:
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
            following = self._after_failure(step, failure, came_from) if failure else self._after_success(step)
            error = failure or handling.get(step.id)
            for successor in following:
                if successor is None:
                    exits.append(_Exit(cleared, failure))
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
        return _worst(exits or [_Exit(cleared, next(iter(handling.values()), None))])

    def _successor(self, step: Node, path: str) -> str | None:
        successor: str | None = step.attributes.get(path)
        return successor if successor in self._program.steps else None

    def _after_success(self, step: Node) -> list[str | None]:
        paths = ("on_ok", "on_ko") if step.attributes.get("evaluates") else ("on_ok",)
        return [self._successor(step, path) for path in paths]

    def _after_failure(self, step: Node, failure: Trail, came_from: Mapping[str, str]) -> list[str | None]:
        handler = None if step.attributes.get("evaluates") else self._successor(step, "on_ko")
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
        reached = [start for start in dict.fromkeys(starts) if start and start != barrier]
        seen = {barrier, *reached}
        for step in reached:
            for successor in self._after_success(self._program.steps[step]):
                if successor and successor not in seen:
                    seen.add(successor)
                    reached.append(successor)
        return reached

    def _skip(self, steps: Iterable[str | None], failure: Trail) -> None:
        self.outcome.skipped += [(action, failure) for step in steps for action in self._program.actions_under(step)]

    def _perform(self, actions: Sequence[Edge], cleared: Cleared) -> _Exit:
        """The actions of one step, up to the first error that is not caught."""
        outcome = self.outcome
        spoiled: Trail | None = None
        for position, action in enumerate(actions):
            writes = action.relation is WRITES
            if writes and spoiled:
                outcome.skipped.append((action, spoiled))
                spoiled = None
                continue
            before = actions[position - 1] if position else None
            queried = before is not None and before.relation is READS and before.target != action.target
            if writes:
                self._note_recreation(action, queried)
            callee = None
            if is_call(action):
                outcome.called.append(action.target)
                if callee := self._callee(action):
                    cleared = self._after_call(action, callee, cleared)
            error = self._error(action, callee)
            if action.attributes.get("asynchronous"):
                self._started[action.step, action.target] = error
            if not error:
                cleared = self._after_write(action, cleared, queried) if writes else cleared
                continue
            self._note_error(error, cleared)
            if action.attributes.get("asynchronous"):
                outcome.swallowed.append((error, "the job that it starts fails in a session of its own"))
            elif action.attributes.get("guarded"):
                outcome.swallowed.append((error, "its code catches the error"))
                outcome.skipped += [(action, error)] if writes else []
                spoiled = error if action.relation is READS else spoiled
            else:
                outcome.skipped += [(later, error) for later in actions[position if writes else position + 1 :]]
                outcome.rolled_back += [(done, error) for done in actions[:position]]
                return _Exit(cleared, error)
        return _Exit(cleared)

    def _callee(self, action: Edge) -> Outcome | None:
        outcome = self._callees.get(action.target) if is_call(action) else None
        return outcome and outcome.by_caller.get(action.step or "", outcome)

    def _error(self, action: Edge, callee: Outcome | None) -> Trail | None:
        job = self._program.job.id
        if action.relation is USES and is_compiled_in(action):
            return None
        if action.target not in self.outcome.recreated and (hit := self._breakage.hit(action)):
            return hit.trail.then(job, Cause(action.relation), job, action, certain=hit.certain)
        if callee and callee.failure:
            return callee.failure.then(job, Cause(action.relation), job, action)
        if callee and callee.on_error_path and not self.outcome.on_error_path:
            self.outcome.on_error_path = callee.on_error_path.then(job, Cause(action.relation), job, action)
        return None

    def _note_error(self, error: Trail, cleared: Cleared) -> None:
        self.outcome.first_error = self.outcome.first_error or error
        self.outcome.empty_at_error.update(dict.fromkeys(cleared.keys() - self.outcome.empty_at_error.keys(), error))

    def _note_recreation(self, write: Edge, queried: bool) -> None:
        dataset, operation = write.target, write.attributes.get("operation")
        if operation == Operation.DROP:
            self._dropped.add(dataset)
        creates = operation == Operation.CREATE or (operation == Operation.RENAME and queried)
        creates = creates or (dataset in self._breakage.files and operation in (Operation.INSERT, Operation.TRUNCATE))
        if not creates or dataset in self._breakage.containers:
            return
        lost = self._breakage.absent.get(dataset)
        if not lost and (dataset in self._dropped or write.attributes.get("clears")):
            # A table that lost only a column is still there, so a CREATE does nothing until it is dropped.
            lost = next(iter(self._breakage.columns.get(dataset, {}).values()), None)
        if lost:
            job = self._program.job.id
            self.outcome.recreated.setdefault(dataset, lost.then(job, Cause.RECREATES, job, write))

    def _after_write(self, write: Edge, cleared: Cleared, queried: bool) -> Cleared:
        operation = write.attributes.get("operation")
        if operation in _FILLING or (operation in (Operation.CREATE, Operation.RENAME) and queried):
            self.outcome.filled.add(write.target)
            return _without(cleared, {write.target})
        if write.attributes.get("clears") or (operation == Operation.CREATE and write.target in cleared):
            return {**cleared, write.target: cleared.get(write.target, write)}
        return cleared

    def _after_call(self, call: Edge, callee: Outcome, cleared: Cleared) -> Cleared:
        if callee.first_error and not callee.failure:
            self._note_error(callee.first_error.then(call.source, Cause.RUNS, call.source, call), cleared)
        self.outcome.filled |= callee.filled
        cleared = _without(cleared, callee.filled)
        return {**cleared, **callee.cleared} if callee.cleared else cleared


def _without(cleared: Cleared, filled: set[str]) -> Cleared:
    if cleared.keys().isdisjoint(filled):
        return cleared
    return {dataset: edge for dataset, edge in cleared.items() if dataset not in filled}


def _worst(exits: Sequence[_Exit]) -> _Exit:
    """Of alternative paths, any may be taken: the failing ones count, if there are any."""
    failures = [end.failure for end in exits if end.failure]
    counted = [end for end in exits if end.failure or not failures]
    cleared = {dataset: edge for end in counted for dataset, edge in end.cleared.items()}
    return _Exit(cleared, nearest(failures))
