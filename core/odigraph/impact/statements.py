"""Simulates the statements of one step: which fails, and what they leave empty, filled or undone."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import takewhile

from odigraph.impact.answer import Cause
from odigraph.impact.breakage import Breakage
from odigraph.impact.compilation import stands_alone
from odigraph.impact.findings import Trail, cause_of
from odigraph.impact.outcomes import ClearedDatasets, Outcome, StepEnding, nearest
from odigraph.impact.transactions import Transaction
from odigraph.model import AccessEdge, Operation, RoutineNode, RunEdge, UseEdge, WriteEdge, narrowed
from odigraph.programs import (
    READS,
    USES,
    WRITES,
    Action,
    Program,
    is_call,
    is_compiled_in,
    is_in_block,
    is_static,
    prepares,
)

_FILLING = {operation for operation in Operation if operation.fills}
_FILLING_FROM_QUERY = _FILLING | {operation for operation in Operation if operation.may_load and not operation.loads}


class StatementRunner:
    """Records in `outcome` what the statements of one run do."""

    def __init__(
        self,
        program: Program,
        breakage: Breakage,
        struck: Container[str],
        callees: Mapping[str, Outcome],
        outcome: Outcome,
    ) -> None:
        self._job, self._steps = program.job.id, program.steps
        self._with_blocks = program.with_blocks
        self._is_stored = isinstance(program.job, RoutineNode) and program.job.type != "script"
        self._transaction: Transaction | None = None
        """That of the current step. Only a PL/SQL block or a stored routine can roll back."""
        self._breakage = breakage
        self._struck = struck
        self._callees = callees
        self._outcome = outcome
        self._dropped: set[str] = set()
        self._started: dict[tuple[str | None, str], Trail | None] = {}
        """The jobs that the run has not waited for, by step and id, each with its failure."""

    def perform(self, actions: Sequence[Action], cleared: ClearedDatasets) -> StepEnding:
        """The actions of one step, up to the first error that is not caught."""
        if not actions:
            return cleared, None
        has_block = actions[0].step in self._with_blocks and _has_block(actions)
        if not self._is_stored and not has_block:
            self._transaction = None
            return self._perform(actions, cleared)
        code = self._steps[actions[0].step or ""].code if has_block else None
        transaction = self._transaction = Transaction(code or "")
        cleared, failure = self._perform(actions, cleared)
        if self._is_stored:
            if not failure:
                transaction.reach(None)
            self._outcome.uncommitted = transaction.open
            self._outcome.commits |= transaction.has_committed
        return cleared, failure

    def _perform(self, actions: Sequence[Action], cleared: ClearedDatasets) -> StepEnding:
        transaction, compiled = self._transaction, set()
        struck = self._struck
        position, end = 0, len(actions)
        while position < end:
            action = actions[position]
            if transaction:
                if (block := _block(action)) and block not in compiled:
                    compiled.add(block)
                    transaction.open = {}
                    if error := self._compile_error(each for each in actions[position:] if _block(each) == block):
                        return self._stop(actions, position, cleared, error)
                transaction.reach(action)
            if action.relation is READS and action.target not in struck:
                position += 1
                continue
            if type(action) is WriteEdge:
                triggers = _triggers(actions, position) if position + 1 < end else ()
                cleared, error = self._write(action, triggers, cleared, _has_query(actions, position))
                lost, position = position, position + 1 + len(triggers)
            else:
                cleared = self._after_call(action, cleared) if is_call(action) else cleared
                error = self.error(action)
                lost = position = position + 1
            if type(action) is RunEdge and action.asynchronous:
                self._started[action.step, action.target] = error
                self._swallow(error, cleared, "the job that it starts fails in a session of its own")
            elif error and _is_caught(action):
                self._swallow(error, cleared, "its code catches the error")
                position = _after_handler(actions, action, position)
                self._outcome.skipped.append((actions[lost:position], error))
            elif error:
                return self._stop(actions, lost, cleared, error)
        return cleared, None

    def fail(self, actions: Sequence[Action], cleared: ClearedDatasets, error: Trail) -> StepEnding:
        """A step that is known to have failed is taken to have got as far as its first load or call."""
        done = list(takewhile(lambda action: action.relation is READS or prepares(action), actions))
        done = done if len(done) < len(actions) else []
        self._transaction = None
        cleared, _ = self.perform(done, cleared)
        return self._stop(actions[len(done) :], 0, cleared, error)

    def wait(self, limit: int | str) -> Trail | None:
        """The failure of a step that waits for the jobs which were started asynchronously."""
        failures = list(filter(None, self._started.values()))
        return nearest(failures) if len(failures) >= (limit if isinstance(limit, int) else len(self._started)) else None

    def error(self, action: Action) -> Trail | None:
        if action.relation is USES and is_compiled_in(action):
            return None
        if (
            action.target in self._struck
            and action.target not in self._outcome.recreated
            and (hit := self._breakage.hit(action))
        ):
            return hit.blame(action)
        callee = self._callee(action)
        if callee and callee.failure:
            return callee.failure.then(self._job, cause_of(action), self._job, action)
        if callee and callee.on_error_path and not self._outcome.on_error_path:
            self._outcome.on_error_path = callee.on_error_path.then(self._job, cause_of(action), self._job, action)
        return None

    def _callee(self, action: Action) -> Outcome | None:
        outcome = self._callees.get(action.target) if is_call(action) else None
        return outcome and (outcome.as_called_by(action.step) or outcome)

    def _compile_error(self, block: Iterable[Action]) -> Trail | None:
        """No handler catches it, since none of the block runs."""
        breakage = self._breakage
        for action in filter(is_static, block):
            hit = None if action.target in self._outcome.recreated else breakage.hit(action)
            if hit and breakage.is_compile_error(hit):
                return hit.blame(action)
            if action.target in breakage.invalid and stands_alone(action.target):
                return breakage.invalid[action.target].then(self._job, Cause.RUNS, self._job, action)
        return None

    def _stop(self, actions: Sequence[Action], position: int, cleared: ClearedDatasets, error: Trail) -> StepEnding:
        """`position` is that of the first action which is lost."""
        outcome, transaction = self._outcome, self._transaction or Transaction("")
        outcome.skipped.append((actions[position:], error))
        if _has_block(actions):
            outcome.cleared_if_caught = cleared if self._is_stored else None
            cleared = transaction.roll_back(cleared)
            outcome.skipped.append(([undone.write for undone in transaction.open.values()], error))
            outcome.filled.difference_update(() if self._is_stored else transaction.open)
        else:
            outcome.rolled_back.append((actions[:position], error))
        self._note_error(error, cleared)
        return cleared, error

    def _swallow(self, error: Trail | None, cleared: ClearedDatasets, why: str) -> None:
        if error:
            self._note_error(error, cleared)
            self._outcome.swallowed.append((error, why))

    def _note_error(self, error: Trail, cleared: ClearedDatasets) -> None:
        outcome = self._outcome
        outcome.first_error = outcome.first_error or error
        outcome.empty_at_error.update(dict.fromkeys(cleared.keys() - outcome.empty_at_error.keys(), error))

    def _write(
        self, write: WriteEdge, triggers: Sequence[Action], cleared: ClearedDatasets, queried: bool
    ) -> StepEnding:
        """A write and its triggers stand or fall together."""
        if write.target in self._struck:
            self._note_recreation(write, queried)
            if error := self.error(write):
                return cleared, error
        if triggers and (error := next(filter(None, map(self.error, triggers)), None)):
            return cleared, error
        operation = write.operation
        if self._transaction:
            self._transaction.write(write, cleared)
        if operation in (_FILLING_FROM_QUERY if queried else _FILLING):
            self._outcome.filled.add(write.target)
            if write.target in cleared:
                cleared = _without(cleared, {write.target})
        elif write.clears or (operation is Operation.CREATE and write.target in cleared):
            cleared = {**cleared, write.target: cleared.get(write.target, write)}
        for trigger in triggers:
            cleared = self._after_call(trigger, cleared)
        return cleared, None

    def _note_recreation(self, write: WriteEdge, queried: bool) -> None:
        breakage, dataset, operation = self._breakage, write.target, write.operation
        if operation is Operation.DROP:
            self._dropped.add(dataset)
        creates = operation is Operation.CREATE or (operation is Operation.RENAME and queried)
        creates = creates or (dataset in breakage.files and operation in (Operation.INSERT, Operation.TRUNCATE))
        if not creates or breakage.container_of(dataset):
            return
        lost = breakage.absent.get(dataset)
        if not lost and (dataset in self._dropped or write.clears):
            # A table that lost only a column is still there, so a CREATE does nothing until it is dropped.
            lost = next(iter(breakage.columns.get(dataset, {}).values()), None)
        if lost:
            self._outcome.recreated.setdefault(dataset, lost.then(self._job, Cause.RECREATES, self._job, write))

    def _after_call(self, call: Action, cleared: ClearedDatasets) -> ClearedDatasets:
        self._outcome.called.append(call.target)
        callee = self._callee(call)
        if not callee:
            return cleared
        if callee.first_error and not callee.failure:
            self._note_error(callee.first_error.then(call.source, Cause.RUNS, call.source, call), cleared)
        if self._transaction:
            if callee.commits:
                self._transaction.commit()
            self._transaction.join(callee.uncommitted, cleared)
        self._outcome.filled |= callee.filled
        cleared = _without(cleared, callee.filled)
        left_empty = callee.cleared if callee.cleared_if_caught is None else callee.cleared_if_caught
        return {**cleared, **left_empty} if left_empty else cleared


def _block(action: Action) -> tuple[int, bool] | None:
    """A task's two commands number their blocks separately."""
    if isinstance(action, UseEdge) or action.block is None:
        return None
    return action.block, isinstance(action, AccessEdge) and action.on_source


def _has_block(actions: Iterable[Action]) -> bool:
    return any(not isinstance(action, UseEdge) and action.block is not None for action in actions)


def _handler(action: Action) -> int | None:
    return None if isinstance(action, UseEdge) else action.handler


def _is_guarded(action: Action) -> bool:
    return not isinstance(action, UseEdge) and action.guarded


def _is_caught(action: Action) -> bool:
    """A handler around static SQL catches what goes wrong once its block has compiled."""
    return _is_guarded(action) or (_handler(action) is not None and is_in_block(action))


def _after_handler(actions: Sequence[Action], failed: Action, position: int) -> int:
    """Where the run goes on: after all that the handler covers or, with no handler, after the failing statement."""
    if handler := _handler(failed):
        covered = (at for at in range(position, len(actions)) if _handler(actions[at]) == handler)
        last = max((at for at in covered if _block(actions[at]) == _block(failed)), default=position - 1)
    elif failed.relation is READS:
        last = next((at for at in range(position, len(actions)) if actions[at].relation is WRITES), position - 1)
        last = last if _is_guarded(actions[last]) else position - 1
    else:
        return position
    return max(position, last + 1 + len(_triggers(actions, last) if actions[last].relation is WRITES else ()))


def _triggers(actions: Sequence[Action], write: int) -> list[Action]:
    """The runs of a write's triggers follow it, and have its position in the step."""
    order, end = narrowed(WriteEdge, actions[write]).order, write + 1
    while end < len(actions) and isinstance(run := actions[end], RunEdge) and run.order == order:
        end += 1
    return list(actions[write + 1 : end])


def _has_query(actions: Sequence[Action], write: int) -> bool:
    before = actions[write - 1] if write else None
    return before is not None and before.relation is READS and before.target != actions[write].target


def _without(cleared: ClearedDatasets, filled: set[str]) -> ClearedDatasets:
    if cleared.keys().isdisjoint(filled):
        return cleared
    return {dataset: edge for dataset, edge in cleared.items() if dataset not in filled}
