"""Judges every job that the change reaches, and what their runs then leave empty or undone."""

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import count

from odigraph import ids
from odigraph.impact.answer import Cause, Change, Effect
from odigraph.impact.breakage import Breakage
from odigraph.impact.findings import Findings, Trail
from odigraph.impact.programs import Programs, is_call
from odigraph.impact.simulation import Outcome, simulate
from odigraph.model import Edge, Kind, Operation, Relation
from odigraph.stores.protocol import Direction, Snapshot

_NO_LOAD = {Operation.DROP, Operation.ALTER}


def simulate_jobs(
    snapshot: Snapshot, programs: Programs, breakage: Breakage, jobs: Iterable[str]
) -> dict[str, Outcome]:
    """The outcomes of these jobs, of all that they run, and of their callers as far up as any harm reaches."""
    outcomes: dict[str, Outcome] = {}
    climbed: set[str] = set()
    wave = list(dict.fromkeys(jobs))
    while wave:
        programs.load_with_callees(wave)
        order, recursive = _callees_first(programs, wave, outcomes)
        _simulate_in_order(programs, breakage, order, outcomes, recursive)
        harmed = [job for job in dict.fromkeys([*wave, *order]) if outcomes[job].harm and job not in climbed]
        climbed.update(harmed)
        calls = snapshot.edges(harmed, Direction.IN, (Relation.RUNS, Relation.USES)) if harmed else []
        wave = list(dict.fromkeys(call.source for call in calls if is_call(call) and call.source not in outcomes))
    return outcomes


def _callees_first(programs: Programs, jobs: Sequence[str], done: dict[str, Outcome]) -> tuple[list[str], bool]:
    """The jobs not yet done, each after those that it runs, and whether some of them run each other in a circle."""
    finished: dict[str, None] = {}
    entered: set[str] = set()
    recursive = False
    stack = [(job, False) for job in reversed(jobs)]
    while stack:
        job, leaving = stack.pop()
        if leaving:
            finished[job] = None
        elif job in entered:
            recursive = recursive or job not in finished
        elif job not in done:
            entered.add(job)
            stack += [(job, True), *((callee, False) for callee in programs[job].callees())]
    return list(finished), recursive


def _simulate_in_order(
    programs: Programs, breakage: Breakage, order: Sequence[str], outcomes: dict[str, Outcome], recursive: bool
) -> None:
    """In a circle of calls, a job is judged before one that it runs, so passes repeat until no harm spreads."""
    while True:
        spread = False
        for job in order:
            outcome = simulate(programs[job], programs, breakage, outcomes)
            if job not in outcomes or outcome.harm > outcomes[job].harm:
                outcomes[job] = outcome
                spread = spread or outcome.harm > 0
        if not (recursive and spread):
            return


def record_outcomes(findings: Findings, programs: Programs, breakage: Breakage, outcomes: dict[str, Outcome]) -> None:
    for job, outcome in outcomes.items():
        if breakage.change is Change.RETYPE and outcome.failure and ids.kind_of(job) is Kind.VIEW:
            findings.add(Effect.STALE, outcome.failure)
            findings.note(job, "It takes on the new type.")
        else:
            _record_ending(findings, job, outcome)
    unloaded = _record_undone(findings, programs, outcomes.values())
    for outcome in outcomes.values():
        _record_emptied(findings, outcome, unloaded)
    _note_masking(findings, programs, outcomes)


def _record_ending(findings: Findings, job: str, outcome: Outcome) -> None:
    if outcome.failure:
        findings.add(Effect.FAILS, outcome.failure)
    elif outcome.recreated:
        findings.add(Effect.SILENT, min(outcome.recreated.values(), key=lambda trail: trail.distance))
    elif outcome.swallowed:
        error, why = min(outcome.swallowed, key=lambda swallowed: swallowed[0].distance)
        findings.add(Effect.SILENT, error)
        findings.note(job, f"It ends green because {why}.")
    elif outcome.on_error_path:
        findings.add(Effect.FAILS, outcome.on_error_path)
        findings.note(job, "Only on an error path: a normal run does not get there.")
    for dataset in outcome.recreated:
        name = ".".join(filter(None, ids.parts(dataset)[1:]))
        findings.note(job, f"It creates {name} again as it was, in its old place, and its later tasks use that.")


def _record_undone(findings: Findings, programs: Programs, outcomes: Iterable[Outcome]) -> set[str]:
    """Skipped calls are blocked, with all that they would have done. Returns the datasets that miss a load."""
    unloaded = set()
    blocked = set()
    arrival = count()
    pending: list[tuple[int, int, Edge, Trail]] = []
    for outcome in outcomes:
        pending += [(error.distance, next(arrival), action, error) for action, error in outcome.skipped]
        for action, error in outcome.rolled_back:
            if is_load(action) and not action.attributes.get("clears"):
                findings.add(Effect.STALE, error.then(action.target, Cause.LOADED_BY, action.source, action, False))
    heapify(pending)
    while pending:
        _, _, action, error = heappop(pending)
        if is_load(action):
            unloaded.add(action.target)
            findings.add(Effect.STALE, error.then(action.target, Cause.LOADED_BY, action.source, action))
        elif is_call(action) and (call := (action.target, *action.attributes.get("skips", ()))) not in blocked:
            blocked.add(call)
            trail = error.then(action.target, Cause.STOPPED_BY, action.source, action)
            if action.relation is Relation.RUNS:
                findings.add(Effect.BLOCKED, trail)
            for undone in programs.called_by(action).actions_under(None):
                heappush(pending, (trail.distance, next(arrival), undone, trail))
    return unloaded


def is_load(action: Edge) -> bool:
    return action.relation is Relation.WRITES and action.attributes.get("operation") not in _NO_LOAD


def _record_emptied(findings: Findings, outcome: Outcome, unloaded: set[str]) -> None:
    for dataset, clearing in outcome.cleared.items() if outcome.first_error else ():
        error = outcome.empty_at_error.get(dataset) or outcome.failure
        dropped = clearing.attributes.get("operation") == Operation.DROP
        # A table that a good run also leaves dropped, or clears after use, has lost nothing.
        tidied = dropped or dataset in outcome.filled
        if error and (dataset in unloaded or (outcome.failure and not tidied)):
            findings.add(Effect.EMPTIED, error.then(dataset, Cause.CLEARED_BY, clearing.source, clearing))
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
