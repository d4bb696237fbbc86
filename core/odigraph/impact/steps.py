"""What becomes of each step of one job after a change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from odigraph.errors import InputError
from odigraph.impact.analysis import proposals
from odigraph.impact.answer import Change, Effect
from odigraph.impact.breakage import Breakage
from odigraph.impact.consequences import consequences
from odigraph.impact.outcomes import Outcome
from odigraph.impact.programs import CompactPrograms, Programs
from odigraph.impact.simulation import Simulator
from odigraph.model import JOB_KINDS, Edge, Operation, RunEdge
from odigraph.programs import Program, is_call, operation_of
from odigraph.queries.entities import Entity, entity
from odigraph.queries.lookup import find
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import levels
from odigraph.wording import spoken


class StepState(StrEnum):
    FAILS = "fails"
    IGNORES_ERROR = "ignores_error"
    """It meets an error, by itself or in what it holds or runs, and the job goes on."""
    BLOCKED = "blocked"
    MAY_BE_STOPPED = "may_be_stopped"
    """It runs in parallel with a step that fails."""
    RUNS = "runs"
    RUNS_AFTER_ERROR = "runs_after_error"
    """Only the failure leads to it."""
    IDLE = "idle"
    """It runs neither before the change nor after: it is disabled, or handles an error that does not happen."""


@dataclass(frozen=True, slots=True)
class JobSteps:
    """`states` goes by step id. `effect` is None for a job that the change does not touch."""

    job: Entity
    effect: Effect | None
    states: dict[str, StepState]


def job_steps(
    snapshot: Snapshot,
    job: str,
    names: str | Sequence[str],
    change: Change | str = Change.DROP,
    *,
    to: str | None = None,
) -> JobSteps:
    """For a job that fails by itself, this is its own run, even if its caller would stop before starting it."""
    node = find(snapshot, job)
    if node.kind not in JOB_KINDS:
        raise InputError(f"{node.name} has no steps: its kind is {spoken(node.kind)}. Name a job.")
    subjects = [subject for each in proposals(snapshot, names, change, to) for subject in each.subjects]
    programs = CompactPrograms(snapshot, Nodes(snapshot), subjects)
    _, _, runs, findings = consequences(programs, subjects)
    effect, _ = findings.worst.get(node.id, (None, None))
    programs.load([node.id])
    program = programs[node.id]
    before = Simulator(programs, Breakage(), {}).simulate(program)
    after = runs.outcomes.get(node.id, before)
    if effect is Effect.BLOCKED:
        stoppable = {step for step in program.steps if node.id not in findings.settled}
        after = Outcome(entered=before.entered if stoppable else set(), beside_failure=stoppable)
    states = {step: _state(program, step, before, after) for step in program.steps}
    silent = {job for job, (worst, _) in findings.worst.items() if worst is Effect.SILENT}
    for step in _hiding_errors(program, after, _with_callers(programs, silent), runs.outcomes):
        if states[step] is StepState.RUNS:
            states[step] = StepState.IGNORES_ERROR
    return JobSteps(entity(node), effect, states)


def _with_callers(programs: Programs, jobs: set[str]) -> set[str]:
    def live_callers(level: list[str]) -> Iterator[str]:
        calls = programs.snapshot.edges(level, Direction.IN, RunEdge)
        programs.nodes.load_places(call.step or call.source for call in calls)
        return (call.source for call in calls if not programs.nodes.is_dormant(call.step or call.source))

    return {job for level in levels(jobs, live_callers) for job in level}


def _hiding_errors(program: Program, after: Outcome, silent: set[str], callees: Mapping[str, Outcome]) -> Iterator[str]:
    """The steps that succeed although work inside them, or in a job that they run, is lost to an ignored error."""

    def loses_work(step: str, action: Edge) -> bool:
        if not is_call(action) or action.target not in silent:
            return after.errors.get(step) is False and operation_of(action) is not Operation.DROP
        as_called = callees[action.target].as_called_by(step) if action.target in callees else None
        return as_called is None or bool(as_called.swallowed)

    for step in after.entered:
        holder = step if step and any(loses_work(step, action) for action in program.actions.get(step, ())) else None
        while holder:
            yield holder
            holder = program.steps[holder].parent


def _state(program: Program, step: str, before: Outcome, after: Outcome) -> StepState:
    if step in after.errors:
        return StepState.FAILS if after.errors[step] else StepState.IGNORES_ERROR
    if step not in after.entered:
        return StepState.BLOCKED if step in before.entered else StepState.IDLE
    if step not in before.entered:
        return StepState.RUNS_AFTER_ERROR
    holder: str | None = step
    while holder and holder not in after.beside_failure:
        holder = program.steps[holder].parent
    return StepState.MAY_BE_STOPPED if holder else StepState.RUNS
