"""Turns the outcomes of runs into effects: how each job ends, and what is left blocked, unloaded or empty."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from odigraph import ids
from odigraph.impact.answer import Cause, Effect
from odigraph.impact.findings import Findings, Trail, with_checkpoints
from odigraph.impact.outcomes import LostActions, Outcome
from odigraph.impact.programs import Programs
from odigraph.impact.runs import SimulatedRuns
from odigraph.model import Confidence, Kind, Operation, Relation
from odigraph.programs import READS, WRITES, Action, changes_rows, clears, is_call, prepares
from odigraph.queries.entities import entity

INFERRED = Confidence.INFERRED


def record_outcomes(findings: Findings, programs: Programs, runs: SimulatedRuns, retyped: Collection[str]) -> None:
    outcomes = runs.outcomes
    for job, outcome in outcomes.items():
        if outcome.failure and ids.kind_of(job) is Kind.VIEW and outcome.failure.origin in retyped:
            findings.add(Effect.STALE, outcome.failure)
            findings.note(job, "It takes on the new type.")
        else:
            _record_ending(findings, programs, job, outcome)
    unloaded = _record_undone(findings, programs, (lost for each in outcomes.values() for lost in each.skipped))
    runs.add_writers_of(unloaded.union(*(outcome.cleared for outcome in outcomes.values() if outcome.failure)))
    for outcome in outcomes.values():
        _record_emptied(findings, outcome, unloaded, outcomes)
    _note_masking(findings, programs, outcomes)


def record_possible_losses(findings: Findings, programs: Programs, outcomes: Collection[Outcome]) -> None:
    """What depends on a commit, or on which of two parallel steps ends first."""
    for outcome in outcomes:
        for actions, error in outcome.rolled_back:
            for write in filter(changes_rows, actions):
                if not write.clears:
                    findings.add(Effect.STALE, error.then(write.target, Cause.LOADED_BY, write.source, write, False))
    _record_undone(findings, programs, (lost for outcome in outcomes for lost in outcome.interrupted), certain=False)


def _record_ending(findings: Findings, programs: Programs, job: str, outcome: Outcome) -> None:
    if outcome.failure:
        findings.add(Effect.FAILS, outcome.failure)
    elif outcome.recreated:
        findings.add(Effect.SILENT, min(outcome.recreated.values(), key=lambda trail: trail.distance))
    elif outcome.swallowed:
        error, why = min(outcome.swallowed, key=lambda swallowed: swallowed[0].distance)
        findings.add(Effect.SILENT, error)
        findings.note(job, f"The run still succeeds, because {why}.")
    elif outcome.on_error_path:
        findings.add(Effect.FAILS, replace(outcome.on_error_path, confidence=INFERRED, weakest=INFERRED))
        findings.note(job, "It fails only after another error: a normal run does not reach that step.")
    for dataset in outcome.recreated:
        programs.nodes.load([dataset])
        name = entity(programs.nodes[dataset]).label
        findings.note(job, f"It creates {name} again as it was, in its old place, and its later tasks use that.")


def _record_undone(
    findings: Findings, programs: Programs, skipped: Iterable[LostActions], *, certain: bool = True
) -> set[str]:
    """Skipped calls are blocked, with all that they would have done. Returns the datasets that miss a load."""
    unloaded = set()
    blocked = set()
    # By distance, so that the shortest chain reaches each job first.
    waiting: defaultdict[int, list[LostActions]] = defaultdict(list)
    for actions, error in skipped:
        waiting[error.distance].append((actions, error))
    cause = Cause.STOPPED_BY if certain else Cause.INTERRUPTED_BY
    while waiting:
        undone: list[tuple[Action, Trail]] = []
        prepared: list[tuple[Action, Trail]] = []
        for actions, error in waiting.pop(min(waiting)):
            for action in actions:
                if action.relation is not READS and action.target not in unloaded:
                    (prepared if prepares(action) else undone).append((action, error))
        # A lost insert is better evidence than the create or truncate that prepares for it.
        undone += prepared
        programs.load(action.target for action, _ in undone if action.relation is not WRITES and is_call(action))
        for action, error in with_checkpoints(undone):
            if action.relation is WRITES:
                if not certain and clears(action):
                    findings.note(action.target, "It may be left empty, if its job is stopped after clearing it.")
                if action.target not in unloaded and changes_rows(action):
                    unloaded.add(action.target)
                    trail = error.then(action.target, Cause.LOADED_BY, action.source, action, certain)
                    findings.add(Effect.STALE, trail)
                continue
            for callee in programs.called_by(action) if is_call(action) else ():
                if id(callee) not in blocked:
                    blocked.add(id(callee))
                    trail = error.then(action.target, cause, action.source, action, certain)
                    if action.relation is Relation.RUNS:
                        findings.add(Effect.BLOCKED, trail)
                        if not certain:
                            findings.note(
                                action.target, "It runs in parallel with a step that fails, and may finish first."
                            )
                    waiting[trail.distance].append((callee.effects, trail))
    return unloaded


def _record_emptied(findings: Findings, outcome: Outcome, unloaded: set[str], outcomes: Mapping[str, Outcome]) -> None:
    for dataset, clearing in outcome.cleared.items() if outcome.first_error else ():
        error = outcome.empty_at_error.get(dataset) or outcome.failure
        dropped = clearing.operation is Operation.DROP
        # Unless a load of it is lost, it may be as a good run leaves it: dropped, or cleared after use.
        tidied = dropped or dataset in outcome.filled or not outcomes[clearing.source].failure
        if error and (dataset in unloaded or (outcome.failure and not tidied)):
            # With no load of it lost, it would have been filled by code that was not traced, or not at all.
            trail = error.then(dataset, Cause.CLEARED_BY, clearing.source, clearing, dataset in unloaded)
            findings.add(Effect.EMPTIED, trail)
            emptiers = findings.emptiers[dataset]
            if clearing.source not in emptiers or trail.distance < emptiers[clearing.source].distance:
                emptiers[clearing.source] = trail
            if dropped:
                findings.note(dataset, "It is dropped first: unless it is created again, its readers fail too.")


def _note_masking(findings: Findings, programs: Programs, outcomes: dict[str, Outcome]) -> None:
    recreators: dict[str, dict[str, str]] = {}
    for job, outcome in outcomes.items():
        for trail in outcome.recreated.values():
            recreators.setdefault(trail.origin, {})[job] = programs[job].job.name
    for job, outcome in outcomes.items() if recreators else ():
        others = recreators.get(outcome.failure.origin, {}) if outcome.failure else {}
        if names := sorted({name for other, name in others.items() if other != job}):
            findings.masked[job] = names
