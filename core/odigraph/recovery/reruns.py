"""Chooses the jobs to run again, and puts them in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.answer import Effect
from odigraph.iterables import grouped
from odigraph.model import FeedEdge, Kind, Node, Operation, RoutineNode, ViewNode
from odigraph.programs import READS, changes_rows, clears, is_call, operation_of
from odigraph.queries.reader import is_view
from odigraph.recovery.calls import Calls, PlacedAction, Position, precedes
from odigraph.recovery.damage import Damage
from odigraph.stores.protocol import Direction
from odigraph.walks import reached

_STARTABLE = {Kind.SCENARIO, Kind.PACKAGE, Kind.PROCEDURE, Kind.MAPPING, Kind.INTERFACE}


class RerunReason(Enum):
    FAILED = auto()
    CALLER = auto()
    """It runs the failed job, and has loads of its own after that."""
    BLOCKED = auto()
    INTERRUPTED = auto()
    DOWNSTREAM = auto()


class Candidate(NamedTuple):
    why: RerunReason
    reads: tuple[str, ...]
    """The empty or old datasets and variables that it uses. Its own targets count only if there are no others."""
    writes: set[str]


def is_startable(job: Node) -> bool:
    """Whether somebody can start it alone, as a script or the refresh of a materialized view can be."""
    if isinstance(job, ViewNode):
        return job.materialized
    return job.kind in _STARTABLE or (isinstance(job, RoutineNode) and job.type == "script")


def choose_reruns(calls: Calls, damage: Damage, failed: Node) -> dict[str, Candidate]:
    """A job that another of them runs is left to that one."""
    nodes, worst = calls.programs.nodes, damage.findings.worst
    reads = _bad_inputs(calls, damage)
    whys = dict.fromkeys(reads, RerunReason.DOWNSTREAM)
    for job, (effect, _) in worst.items():
        if effect is Effect.BLOCKED and job in damage.findings.settled:
            whys[job] = RerunReason.BLOCKED
        elif effect is Effect.BLOCKED:
            whys.setdefault(job, RerunReason.INTERRUPTED)
    for job, outcome in damage.outcomes.items():
        lost = (action for actions, _ in outcome.skipped for action in actions)
        if any(changes_rows(each) or (is_call(each) and ids.kind_of(each.target) is Kind.ROUTINE) for each in lost):
            whys[job] = RerunReason.CALLER
    nodes.load(whys)
    whys = {job: why for job, why in whys.items() if is_startable(nodes[job])}
    if failed.kind is not Kind.LOAD_PLAN:
        whys[failed.id] = RerunReason.FAILED
    chosen = {}
    for job, why in whys.items():
        callers = set(calls.above([job]))
        if why is RerunReason.FAILED or not any(
            caller in whys and job not in calls.above([caller]) for caller in callers
        ):
            inner = {name for each in (job, *calls.below([job])) for name in reads.get(each, ())}
            own = {action.target for action, _ in calls.actions(job) if changes_rows(action)}
            names = sorted(inner - own or inner, key=lambda name: (worst[name][0] is not Effect.EMPTIED, name))
            chosen[job] = Candidate(why, tuple(names), own)
    return chosen


def in_order(calls: Calls, damage: Damage, chosen: Mapping[str, Candidate]) -> list[str]:
    """The order of their load plans, with each job's suppliers moved before it unless a plan has them later."""
    places = _places(calls, chosen)
    writers = grouped(((job, name) for job in chosen for name in chosen[job].writes), lambda pair: pair[1])
    bases = _behind_views(calls, damage)

    def rank(job: str) -> tuple[object, ...]:
        first = min(places[job].items(), key=lambda place: (place[0] not in damage.outcomes, place), default=("", ()))
        return chosen[job].why is not RerunReason.FAILED, first[0] not in damage.outcomes, first, job

    def suppliers(job: str) -> Iterator[str]:
        inputs = (base for name in chosen[job].reads for base in bases.get(name, [name]))
        for other in sorted({other for name in inputs for other, _ in writers[name]}, key=rank):
            if not any(precedes(path, places[other].get(plan, ())) for plan, path in places[job].items()):
                yield other

    ordered = [job for job in chosen if chosen[job].why is RerunReason.FAILED]
    seen = set(ordered)
    stack: list[tuple[str | None, Iterator[str]]] = [(None, iter(sorted(chosen, key=rank)))]
    while stack:
        job, waiting = stack[-1]
        if other := next((each for each in waiting if each not in seen), None):
            seen.add(other)
            stack.append((other, suppliers(other)))
        else:
            stack.pop()
            ordered += [job] if job else []
    return ordered


def appends(actions: Iterable[PlacedAction]) -> Iterator[PlacedAction]:
    """The inserts into a dataset that the run has not cleared, deleted from or read first, as NOT EXISTS does."""
    guarded: set[str] = set()
    read_in: set[tuple[str | None, str]] = set()
    for placed in actions:
        action, operation = placed.action, operation_of(placed.action)
        if action.relation is READS:
            read_in.add((action.step, action.target))
        elif clears(action) or operation is Operation.DELETE:
            guarded.add(action.target)
        elif (
            operation is Operation.INSERT
            and action.target not in guarded
            and (action.step, action.target) not in read_in
        ):
            yield placed


def _bad_inputs(calls: Calls, damage: Damage) -> dict[str, list[str]]:
    """Returns the bad datasets that each job reads, itself or through stored code or a reusable mapping."""
    nodes, findings = calls.programs.nodes, damage.findings
    uses = [(read.source, read.target) for read in damage.bad_reads]
    uses += [
        (job, trail.before.node)
        for job, (effect, trail) in findings.worst.items()
        if effect is Effect.STALE and trail.before and ids.kind_of(trail.before.node) is Kind.VARIABLE
        if trail.job == job
    ]
    inputs: dict[str, list[str]] = {}
    nodes.load(job for job, _ in uses)
    seen = set(uses)
    for job, name in uses:
        if is_startable(nodes[job]):
            inputs.setdefault(job, []).append(name)
        elif nodes[job].kind is not Kind.VARIABLE:
            later = (call for call in calls.callers[job] if damage.finished.isdisjoint((call.step, call.source)))
            callers = [(call.source, name) for call in later if calls.stands_in(call.source)]
            uses += [use for use in dict.fromkeys(callers) if use not in seen]
            seen.update(callers)
    return inputs


def _places(calls: Calls, jobs: Mapping[str, Candidate]) -> dict[str, dict[str, tuple[Position, ...]]]:
    """Returns each job's place in each load plan or other outermost job that runs it."""
    above = set(calls.above(jobs))
    places: dict[str, dict[str, tuple[Position, ...]]] = {job: {} for job in jobs}
    for top in sorted(job for job in above if not calls.callers[job] and calls.stands_in(job)):
        for action, path in calls.actions(top, enters=above.__contains__):
            if is_call(action) and action.target in places:
                places[action.target].setdefault(top, path)
    return places


def _behind_views(calls: Calls, damage: Damage) -> dict[str, Sequence[str]]:
    """Returns the bad datasets under each bad view, at any depth."""
    nodes, bad = calls.programs.nodes, damage.findings.worst
    nodes.load(bad)
    views = [node for node in bad if is_view(nodes[node])]
    feeds = grouped(calls.programs.snapshot.edges(views, Direction.IN, FeedEdge), lambda edge: edge.target)
    return {view: list(reached([view], lambda each: (edge.source for edge in feeds[each]))) for view in views}
