"""A recovery plan: what a failure left empty or old, what must wait, and what to run again."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from odigraph import ids
from odigraph.impact.answer import Cause, Effect
from odigraph.impact.blind_spots import relevant_gaps
from odigraph.impact.findings import Trail
from odigraph.impact.programs import Programs
from odigraph.impact.wording import titled
from odigraph.model import DatasetNode, Kind, Node, ReadEdge
from odigraph.queries.entities import entity, owner_of
from odigraph.queries.reader import Nodes
from odigraph.queries.starts import active_schedules, next_start, schedule_in_words
from odigraph.queries.versions import left_out_in_words
from odigraph.recovery.answer import Held, Item, Recovery, Rerun, Start
from odigraph.recovery.calls import Calls, PlacedAction
from odigraph.recovery.damage import Damage, assess_damage
from odigraph.recovery.failure import Failure, locate, step_path
from odigraph.recovery.reruns import Candidate, RerunReason, appends, choose_reruns, in_order
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import some

_WHY = {
    RerunReason.FAILED: "It failed.",
    RerunReason.CALLER: "It stopped when the failed job did, before its own loads. It also runs that job again.",
    RerunReason.BLOCKED: "It did not start.",
    RerunReason.INTERRUPTED: "It ran in parallel with the failure, and may have been stopped: check its session.",
}
_TWICE = {
    **dict.fromkeys(
        (RerunReason.FAILED, RerunReason.CALLER),
        "It may have inserted into {} before it failed, so a new run would insert those rows twice. "
        "Restart the failed session instead, or delete them first.",
    ),
    RerunReason.DOWNSTREAM: (
        "If it has run since the failure, a rerun inserts rows into {} twice. Delete those rows first."
    ),
}


def recover(
    snapshot: Snapshot,
    job: str | None = None,
    *,
    step: str | None = None,
    session: str | int | None = None,
    now: datetime | None = None,
) -> Recovery:
    """`session` is the number of a failed session, or "last". Next starts are those after `now`."""
    calls = Calls(Programs(snapshot, Nodes(snapshot)))
    failure = locate(calls, job, step, None if session is None else str(session))
    return _Plan(calls, failure, assess_damage(calls, failure)).recovery(now or datetime.now())


class _Plan:
    def __init__(self, calls: Calls, failure: Failure, damage: Damage) -> None:
        self._calls, self._failure, self._damage = calls, failure, damage
        self._nodes = calls.programs.nodes
        trails = [trail for _, trail in damage.findings.worst.values()]
        self._nodes.load(
            node for trail in trails for node in (trail.node, trail.job, trail.before.node if trail.before else None)
        )

    def recovery(self, now: datetime) -> Recovery:
        calls, programs, (job, step, session, notes) = self._calls, self._calls.programs, self._failure
        snapshot = programs.snapshot
        chosen = choose_reruns(calls, self._damage, job)
        order = in_order(calls, self._damage, chosen)
        emptied, stale = (tuple(self._items(Kind.DATASET, effect)) for effect in (Effect.EMPTIED, Effect.STALE))
        own_gaps = (gap for each in (*order, *calls.below(order)) for gap in programs.gaps_of(each))
        gaps = relevant_gaps(snapshot, self._nodes, (), [item.id for item in (*emptied, *stale)], own_gaps)
        readers = snapshot.edges([item.id for item in (*emptied, *stale)], Direction.IN, ReadEdge)
        idle = calls.versions.left_out([*calls.above([job.id, *order]), *(read.source for read in readers)])
        return Recovery(
            job=entity(job),
            step_id=step.id if step else None,
            step=step_path(programs[ids.job_of(step.id)], step) if step else None,
            session=session,
            emptied=emptied,
            stale=stale,
            hold=self._held({each: chosen[each] for each in order}, now),
            rerun=tuple(self._rerun(self._nodes[each], chosen[each]) for each in order),
            consumers=tuple(self._items(Kind.CONSUMER, Effect.STALE)),
            notes=(*notes, *self._notes(), *left_out_in_words(idle)),
            gaps=gaps,
            other_gaps=snapshot.info.counts.get(Kind.GAP, 0) - len(gaps),
            context=snapshot.info.context,
            harvested_at=snapshot.info.harvested_at,
        )

    def _notes(self) -> Iterator[str]:
        outcome = self._damage.outcomes.get(self._failure.job.id)
        if outcome is None:
            yield "A run without errors does not reach that step, so the first error was elsewhere. Name that step."
        elif not outcome.failure and outcome.swallowed:
            yield f"An error there does not end the job, because {outcome.swallowed[0][1]}."
        if not self._failure.is_exact:
            yield (
                "The task that failed is not known, so the plan allows for any of them. "
                "Say which task failed for a sharper plan."
            )

    def _items(self, kind: Kind, wanted: Effect) -> Iterator[Item]:
        """Nearest first. Nobody reloads an error table."""
        found = (trail for effect, trail in self._damage.findings.worst.values() if effect is wanted)
        for trail in sorted(found, key=lambda trail: (trail.distance, trail.node)):
            node = self._nodes[trail.node]
            if node.kind is kind and not _is_error_table(node):
                is_sure = trail.node in self._damage.certain
                yield Item(*_named(node), self._reason(trail, is_sure), is_sure, owner_of(node))

    def _reason(self, trail: Trail, is_sure: bool) -> str:
        job = titled(entity(self._nodes[trail.job])) if trail.job else None
        if trail.cause is Cause.CLEARED_BY:
            return f"It {'was' if is_sure else 'may have been'} cleared by {job}, and not loaded again."
        if trail.cause is Cause.LOADED_BY:
            return f"It {'was not' if is_sure else 'may not have been'} loaded by {job}."
        source = self._label(trail.before.node) if trail.before else ""
        return f"It reads {source}." if trail.cause is Cause.READS else f"It depends on {source}."

    def _label(self, node: str) -> str:
        return entity(self._nodes[node]).label

    def _reading(self, candidate: Candidate) -> str:
        worst = self._damage.findings.worst
        names = (self._label(name) + " (empty)" * (worst[name][0] is Effect.EMPTIED) for name in candidate.reads)
        return f"It reads {some(names)}."

    def _rerun(self, job: Node, candidate: Candidate) -> Rerun:
        why, owner = candidate.why, owner_of(job)
        inserts = () if why is RerunReason.BLOCKED else appends(self._calls.actions(job.id))
        datasets = list(dict.fromkeys(placed.action.target for placed in inserts if self._may_have_run(placed)))
        self._nodes.load(datasets)
        twice = tuple(entity(self._nodes[each]) for each in datasets if not _is_error_table(self._nodes[each]))
        warning = (
            _TWICE.get(why, _TWICE[RerunReason.DOWNSTREAM]).format(some(each.label for each in twice))
            if twice
            else None
        )
        reason = _WHY.get(why) or self._reading(candidate)
        return Rerun(*_named(job), reason, why is not RerunReason.INTERRUPTED, owner, twice, warning)

    def _may_have_run(self, placed: PlacedAction) -> bool:
        """False for what lies behind the failure in a failed job."""
        failure, outcomes = self._failure, self._damage.outcomes
        for _, step, _ in placed.path:
            job = ids.job_of(step)
            if (step == failure.step.id) if failure.step else (job == failure.job.id):
                return not failure.is_exact
            if job in outcomes and step not in outcomes[job].entered:
                return False
        return True

    def _held(self, chosen: Mapping[str, Candidate], now: datetime) -> tuple[Held, ...]:
        calls = self._calls
        readers = {
            job: candidate for job, candidate in chosen.items() if candidate.reads and job not in self._damage.outcomes
        }
        schedules = active_schedules(calls.programs.snapshot, {*readers, *calls.above(readers)})
        self._nodes.load(schedules)
        held = []
        for job, candidate in readers.items():
            starts = [
                Start(
                    entity(self._nodes[started]),
                    schedule_in_words(schedule),
                    time.isoformat(timespec="minutes") if (time := next_start(schedule, now)) else None,
                    started in self._damage.outcomes and candidate.why is RerunReason.BLOCKED,
                )
                for started in dict.fromkeys([job, *calls.above([job])])
                for schedule in schedules.get(started, ())
            ]
            first, node = min(filter(None, (start.next_start for start in starts)), default=None), self._nodes[job]
            is_sure = any(name in self._damage.findings.settled for name in candidate.reads)
            held.append(Held(*_named(node), self._reading(candidate), is_sure, owner_of(node), first, tuple(starts)))
        return tuple(sorted(held, key=lambda each: (not each.starts, each.next_start or "")))


def _named(node: Node) -> tuple[str, Kind, str, str | None, str | None]:
    named = entity(node)
    return named.id, named.kind, named.name, named.database, named.version


def _is_error_table(node: Node) -> bool:
    return isinstance(node, DatasetNode) and node.error_table
