"""Finds what a failure has left behind, by running the simulation of impact with the error at a known step."""

from collections.abc import Iterator
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.answer import Cause, Effect
from odigraph.impact.breakage import Breakage
from odigraph.impact.downstream import DownstreamWalk
from odigraph.impact.effects import record_outcomes, record_possible_losses
from odigraph.impact.findings import Findings, Trail
from odigraph.impact.outcomes import Outcome
from odigraph.impact.runs import SimulatedRuns
from odigraph.model import Kind, ReadEdge, WriteEdge
from odigraph.programs import clears
from odigraph.queries.starts import active_schedules
from odigraph.recovery.calls import Calls
from odigraph.recovery.failure import Failure
from odigraph.stores.protocol import Direction


class Damage(NamedTuple):
    findings: Findings
    certain: frozenset[str]
    """Those of the findings that do not depend on how far a session got."""
    outcomes: dict[str, Outcome]
    """Of the failed job and all that run it."""
    finished: set[str]
    """The steps and jobs that had ended well before the failure."""
    bad_reads: list[ReadEdge]
    """Each place that reads an empty or old dataset, and that has not run yet or will run again."""


def assess_damage(calls: Calls, failure: Failure) -> Damage:
    programs, job = calls.programs, failure.job.id
    owner = ids.job_of(failure.step.id) if failure.step else job
    breakage, error = Breakage(), Trail(owner)
    if failure.step:
        breakage.failing[failure.step.id] = error
    else:
        breakage.invalid[job] = error
    runs = SimulatedRuns(programs, breakage)
    runs.simulate_with_callers([job], alone={owner, *calls.above([owner])} & set(calls.below([job])))
    for caller in calls.above([job]):
        if caller != job and not calls.stands_in(caller):
            runs.outcomes.pop(caller, None)
    outcomes = {name: outcome for name, outcome in runs.outcomes.items() if outcome.first_error}
    findings = Findings({job, owner})
    record_outcomes(findings, programs, runs, ())
    perhaps = {each.target: each for each in _perhaps_reached(calls, failure) if each.target not in findings.emptiers}
    for dataset, clearing in perhaps.items():
        findings.add(Effect.EMPTIED, error.then(dataset, Cause.CLEARED_BY, clearing.source, clearing))
    finished = _finished(calls, outcomes)

    def ignores(place: str | None) -> bool:
        holder = ids.job_of(place) if place and ids.kind_of(place) is Kind.STEP else place
        is_spared = holder is not None and (place in finished or holder in finished or not calls.stands_in(holder))
        return is_spared or programs.nodes.is_dormant(place)

    downstream = DownstreamWalk(programs, findings, ignores)
    downstream.spread_over_datasets(breakage)
    downstream.reach_consumers(breakage)
    findings.settle()
    record_possible_losses(findings, programs, outcomes.values())
    downstream.spread_possible_losses()
    downstream.reach_consumers(breakage)
    datasets = [node for node in findings.worst if ids.kind_of(node) is Kind.DATASET]
    reads = programs.snapshot.edges(datasets, Direction.IN, ReadEdge)
    programs.nodes.load_places(read.step for read in reads)
    bad_reads = [read for read in reads if read.step and not ignores(read.step)]
    return Damage(findings, findings.settled.difference(perhaps), outcomes, finished, bad_reads)


def _perhaps_reached(calls: Calls, failure: Failure) -> Iterator[WriteEdge]:
    """Any table that the failed step clears and then fills is empty, if the step stopped between the two."""
    cleared: dict[str, WriteEdge] = {}
    step = failure.step
    for action, _ in calls.actions(ids.job_of(step.id), step.id) if step else calls.actions(failure.job.id):
        if clears(action):
            cleared.setdefault(action.target, action)
        elif isinstance(action, WriteEdge) and action.operation.may_load and action.target in cleared:
            yield cleared[action.target]


def _finished(calls: Calls, outcomes: dict[str, Outcome]) -> set[str]:
    """A job that also runs elsewhere, or on a schedule of its own, may still meet the bad data."""
    finished = {step for outcome in outcomes.values() for step in outcome.finished}
    earlier = [job for job in calls.below(outcomes) if job not in outcomes]
    scheduled = active_schedules(calls.programs.snapshot, earlier)
    count = None
    while count != len(finished):
        count = len(finished)
        for job in earlier:
            callers = (call for call in calls.callers[job] if calls.stands_in(call.source) or call.source in outcomes)
            if job not in scheduled and all(call.step in finished or call.source in finished for call in callers):
                finished.add(job)
    return finished
