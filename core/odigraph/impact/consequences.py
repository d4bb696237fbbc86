"""Runs the stages of an impact: what is taken away, who names it, how their runs end, and what goes stale."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from odigraph import ids
from odigraph.impact.answer import Cause, Effect
from odigraph.impact.breakage import Breakage, Hit, Subject, breakage_of
from odigraph.impact.compilation import invalidate_routines, stands_alone
from odigraph.impact.downstream import DownstreamWalk
from odigraph.impact.effects import record_outcomes, record_possible_losses
from odigraph.impact.findings import SEVERITY, Findings
from odigraph.impact.programs import Programs
from odigraph.impact.references import References, defined_views, find_references, outside_references
from odigraph.impact.retyping import add_new_types
from odigraph.impact.runs import SimulatedRuns
from odigraph.model import JOB_KINDS, Confidence, Edge, GeneratedFromEdge, Kind, Relation, ScheduleNode, narrowed
from odigraph.programs import is_compiled_in
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction


class Consequences(NamedTuple):
    """What some changes cause when they are made together. Stale columns are not included."""

    breakage: Breakage
    references: References
    runs: SimulatedRuns
    findings: Findings


def consequences(programs: Programs, subjects: Sequence[Subject]) -> Consequences:
    findings = Findings(set())
    found = _judge_jobs(programs, breakage_of(programs.snapshot, subjects), findings)
    breakage = found.breakage
    if breakage.unspelt:
        # A run that gets past a star may do worse things later than one that stops there, so both count.
        hopeful = replace(breakage_of(programs.snapshot, subjects), unspelt=breakage.unspelt, stars_survive=True)
        if_stars_fail, findings.worst = findings.worst, {}
        _judge_jobs(programs, hopeful, findings)
        for node, (effect, trail) in if_stars_fail.items():
            if node not in findings.worst or SEVERITY[effect] < SEVERITY[findings.worst[node][0]]:
                findings.add(effect, replace(trail, weakest=Confidence.INFERRED))
    downstream = DownstreamWalk(programs, findings)
    downstream.spread_over_datasets(breakage)
    downstream.reach_consumers(breakage)
    downstream.reach_models(breakage)
    findings.settle()
    record_possible_losses(findings, programs, found.runs.outcomes.values())
    if len(findings.worst) > len(findings.settled):
        downstream.spread_possible_losses()
        downstream.reach_consumers(breakage)
    return found


def never_runs(nodes: Nodes, reference: Edge) -> bool:
    """Whether the reference is in dormant code or an inactive schedule. Its place must have been loaded."""
    if reference.relation is Relation.SCHEDULES:
        return not narrowed(ScheduleNode, nodes[reference.source]).active
    return nodes.is_dormant(reference.step or reference.source)


def _judge_jobs(programs: Programs, breakage: Breakage, findings: Findings) -> Consequences:
    add_new_types(programs.snapshot, programs.nodes, breakage)
    findings.subjects.update(breakage.subjects)
    found = _simulated(programs, breakage, findings)
    while _break_failing_views(programs, found):
        found = _simulated(programs, breakage, findings)
    record_outcomes(findings, programs, found.runs, breakage.retyped)
    return found


def _simulated(programs: Programs, breakage: Breakage, findings: Findings) -> Consequences:
    snapshot, nodes = programs.snapshot, programs.nodes
    references = find_references(programs, breakage)
    invalidate_routines(programs, breakage, references)
    references += outside_references(snapshot, breakage)
    gone = [node for node in breakage.absent if ids.kind_of(node) in JOB_KINDS]
    generated = snapshot.edges(gone, Direction.IN, GeneratedFromEdge) if gone else []
    nodes.load_places(edge.step or edge.source for edge in [*generated, *(edge for edge, _ in references)])
    live = []
    for edge, hit in [*references, *((edge, Hit(breakage.absent[edge.target], True)) for edge in generated)]:
        holder, trail = edge.source, hit.blame(edge)
        if never_runs(nodes, edge):
            findings.add(Effect.DORMANT, trail)
        elif trail.job is None:
            findings.add(Effect.FAILS, trail)
            if not hit.certain:
                findings.note(holder, "It fails if it uses that column: odigraph.toml names only the table.")
        elif edge.relation is Relation.GENERATED_FROM or (edge.relation is Relation.USES and is_compiled_in(edge)):
            findings.add(Effect.STALE, trail)
            findings.note(holder, "It holds its own copy of the code and keeps running, but cannot be regenerated.")
        else:
            live.append(holder)
            if breakage.is_unspelt(edge, hit.trail.node):
                findings.note(holder, "It has a * or an INSERT by position, which may work with the new name.")
            if hit.cause is Cause.OVERFLOWS:
                for _, column, _ in breakage.misfits[edge.step, edge.target]:
                    size = column.type or "of an unknown type"
                    findings.note(holder, f"A longer value may not fit {entity(column).label}, which is {size}.")
    runs = SimulatedRuns(programs, breakage)
    runs.simulate_with_callers([*gone, *live, *breakage.invalid])
    return Consequences(breakage, references, runs, findings)


def _break_failing_views(programs: Programs, found: Consequences) -> bool:
    """A view cannot be read if a function in its query fails, which only the simulation shows. False if none is new."""
    breakage, is_new = found.breakage, False
    for job, outcome in found.runs.outcomes.items():
        failure = outcome.failure
        if not failure or ids.kind_of(job) is not Kind.VIEW or failure.origin in breakage.retyped:
            continue
        callees = (call.target for call in programs[job].calls)
        is_invalid = any(
            each in breakage.absent or (each in breakage.invalid and stands_alone(each)) for each in callees
        )
        for view, _ in defined_views(programs[job]):
            if view not in breakage.absent or (is_invalid and view in breakage.unreadable):
                breakage.absent[view], is_new = failure.to(view, Cause.DEFINED_BY, job), True
                (breakage.unreadable.discard if is_invalid else breakage.unreadable.add)(view)
    return is_new
