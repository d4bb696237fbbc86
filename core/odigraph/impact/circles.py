"""Simulates jobs that run each other in a circle. Nothing shows how often a run goes round, or where it stops."""

from collections.abc import Callable, Sequence

from odigraph.impact.outcomes import Outcome


def settle(circle: Sequence[str], simulate: Callable[[str], Outcome], outcomes: dict[str, Outcome]) -> None:
    """Adds the worst outcome of each job to `outcomes`, from which `simulate` takes those of the jobs that one runs.

    Say that A runs B and then fails, and B runs A and then truncates T. Once A's failure has spread, B never gets to
    T, although its innermost run does. So the sound runs go round first, and the errors after them.
    """
    worst = {job: simulate(job) for job in circle}
    latest: dict[str, Outcome] = {}
    for spreads_harm in (False, True):
        outcomes.update((job, outcome) for job, outcome in worst.items() if spreads_harm or not outcome.harm)
        changed = True
        while changed:
            changed = False
            for job in circle:
                outcome = latest[job] = simulate(job)
                if outcome.harm > worst[job].harm:
                    worst[job] = outcomes[job] = outcome
                    changed = True
                elif outcome.harm == worst[job].harm:
                    changed |= _add_contents(worst[job], outcome)
    for job, outer in latest.items():  # An outer run stops at its call, which is sooner than the innermost one does.
        worst[job].skipped += outer.skipped
        worst[job].rolled_back += outer.rolled_back
        worst[job].interrupted += outer.interrupted


def _add_contents(kept: Outcome, other: Outcome) -> bool:
    """Adds what another run leaves empty or filled, and returns whether any of it is new."""
    before = len(kept.cleared), len(kept.cleared_if_caught or ()), len(kept.filled)
    kept.cleared = {**other.cleared, **kept.cleared}
    if kept.cleared_if_caught is not None and other.cleared_if_caught:
        kept.cleared_if_caught = {**other.cleared_if_caught, **kept.cleared_if_caught}
    kept.filled |= other.filled
    kept.empty_at_error = other.empty_at_error | kept.empty_at_error
    ways = [
        _add_contents(own, other.by_caller[step]) for step, own in kept.by_caller.items() if step in other.by_caller
    ]
    return any(ways) or before != (len(kept.cleared), len(kept.cleared_if_caught or ()), len(kept.filled))
