"""Simulates jobs that run each other in a circle. Nothing shows how often a run goes round, or where it stops."""

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter

from msgspec.structs import replace

from odigraph.impact.outcomes import Outcome
from odigraph.iterables import grouped

Circle = Mapping[str, Iterable[str]]
"""The jobs of a circle, each with the jobs that it runs."""


def settle(circle: Circle, simulate: Callable[[str], Outcome], outcomes: dict[str, Outcome]) -> None:
    """Adds the worst outcome of each job to `outcomes`, from which `simulate` takes those of the jobs that one runs.

    In the first round, calls within the circle do nothing, and each later round goes one call deeper. A round sees only
    the rounds before it, so the order of the jobs does not matter.

    Say that A runs B and then fails, and B runs A and then truncates T. Once A's failure has spread, B never gets to
    T, although its innermost run does. So the sound runs go round first, and the errors after them.
    """
    calls = grouped(((job, callee) for job, callees in circle.items() for callee in callees), itemgetter(1))
    worst = {job: simulate(job) for job in circle}
    for spreads_harm in (False, True):
        changed = [job for job in circle if bool(worst[job].harm) == spreads_harm]
        while changed:
            outcomes.update((job, _for_callers(worst[job])) for job in changed)
            callers = dict.fromkeys(caller for job in changed for caller, _ in calls[job])
            changed = []
            for job in callers:
                before = _extent(worst[job])
                worst[job] = _merged(worst[job], simulate(job))
                if _extent(worst[job]) != before and (spreads_harm or not worst[job].harm):
                    changed.append(job)
    outcomes.update(worst)


def _merged(first: Outcome, second: Outcome) -> Outcome:
    """A table is left empty if either run leaves it so, and counts as filled only if both fill it."""
    worse, other = (second, first) if second.harm > first.harm else (first, second)
    called = list(dict.fromkeys([*worse.called, *other.called]))
    if worse.first_error and not other.first_error:
        return replace(worse, called=called)
    if_caught = None
    if worse.cleared_if_caught is not None:
        if_caught = {**(other.cleared_if_caught or other.cleared), **worse.cleared_if_caught}
    return replace(
        worse,
        called=called,
        cleared={**other.cleared, **worse.cleared},
        cleared_if_caught=if_caught,
        empty_at_error=other.empty_at_error | worse.empty_at_error,
        filled=worse.filled & other.filled,
        uncommitted=other.uncommitted | worse.uncommitted,
        commits=worse.commits or other.commits,
        skipped=worse.skipped + other.skipped,
        rolled_back=worse.rolled_back + other.rolled_back,
        interrupted=worse.interrupted + other.interrupted,
        by_caller={
            step: _merged(own, other.by_caller[step]) if step in other.by_caller else own
            for step, own in worse.by_caller.items()
        },
    )


def _for_callers(outcome: Outcome) -> Outcome:
    """A failing job reports what it leaves empty. Passing that round the circle too would take cubic time."""
    by_caller = {step: _for_callers(own) for step, own in outcome.by_caller.items()}
    if not outcome.failure:
        return replace(outcome, by_caller=by_caller)
    if_caught = {
        table: edge for table, edge in (outcome.cleared_if_caught or {}).items() if table not in outcome.cleared
    }
    return replace(outcome, by_caller=by_caller, cleared={}, cleared_if_caught=if_caught)


def _extent(outcome: Outcome) -> tuple[object, ...]:
    """This differs after a merge that adds something which a caller can notice."""
    parts = outcome.cleared, outcome.cleared_if_caught or (), outcome.filled, outcome.uncommitted
    return outcome.harm, outcome.commits, *map(len, parts), *map(_extent, outcome.by_caller.values())
