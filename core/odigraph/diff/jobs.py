"""Jobs and definitions that were added, removed or changed: in their settings, their steps, or what they touch."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from odigraph.diff.answer import Detail, Difference, DifferenceStatus, difference
from odigraph.diff.facts import compared_values, differing, script_meaning, sql_meaning
from odigraph.diff.matching import Keys, Matching
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import BATCH, ComparedGraph
from odigraph.iterables import batched
from odigraph.model import (
    AccessEdge,
    ActionEdge,
    Confidence,
    DiagramNode,
    Kind,
    Operation,
    ScheduleEdge,
    ScheduleNode,
    StepNode,
    WriteEdge,
)
from odigraph.queries.containers import in_tree_order
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction
from odigraph.withheld import unnumbered
from odigraph.wording import spoken


class _Body(NamedTuple):
    steps: list[StepNode]
    actions: list[ActionEdge]


def compare_objects(
    old: ComparedGraph, new: ComparedGraph, pairing: Pairing, matching: Matching, unlike: set[str]
) -> Iterator[Difference]:
    """`unlike` receives the new ids of the jobs whose steps are not stored alike, whether or not that is a change."""
    succeeded = {before.id for before, _ in pairing.pairs}
    yield from (difference(node, DifferenceStatus.REMOVED) for node in pairing.removed if node.id not in succeeded)
    yield from (difference(node, DifferenceStatus.ADDED) for node in pairing.added)
    renamed = {before.id: after.id for before, after in pairing.pairs}
    # A schedule belongs to a context, so two contexts differ in theirs by design.
    same_context = old.snapshot.info.context == new.snapshot.info.context
    old_schedules, new_schedules = (_schedules(side) if same_context else {} for side in (old, new))
    for batch in batched(pairing.pairs, BATCH):
        old_bodies = _bodies(old, [before.id for before, _ in batch])
        new_bodies = _bodies(new, [after.id for _, after in batch])
        for before, after in batch:
            was, now = old_bodies[before.id], new_bodies[after.id]
            details = [*differing(compared_values(before), compared_values(after))]
            details += differing({"schedule": old_schedules.get(before.id)}, {"schedule": new_schedules.get(after.id)})
            if was.steps != now.steps:
                unlike.add(after.id)
                details += _step_details(_outline(was.steps), _outline(now.steps), isinstance(after, DiagramNode))
            if was.actions != now.actions:
                did = _actions(old, was, matching.old_keys, renamed)
                details += _action_details(did, _actions(new, now, matching.new_keys, {}))
            if details:
                yield difference(after, DifferenceStatus.CHANGED, *details)


def _bodies(side: ComparedGraph, jobs: Sequence[str]) -> dict[str, _Body]:
    bodies = {job: _Body([], []) for job in jobs}
    for job, node in side.snapshot.contents(jobs):
        if isinstance(node, StepNode):
            bodies[job].steps.append(node)
    for edge in side.snapshot.edges(jobs, Direction.OUT, ActionEdge):
        if not (isinstance(edge, AccessEdge) and edge.confidence is Confidence.OBSERVED):
            bodies[edge.source].actions.append(edge)
    return bodies


def _schedules(side: ComparedGraph) -> dict[str, list[str]]:
    """The active schedules of each job, in words such as "daily at 06:00, context PROD"."""
    schedules = {node.id: node for node in side.snapshot.scan_nodes(ScheduleNode)}
    found: defaultdict[str, list[str]] = defaultdict(list)
    for edge in side.snapshot.scan_edges(ScheduleEdge):
        if (schedule := schedules.get(edge.source)) and schedule.active:
            rest = compared_values(replace(schedule, active=False, when=None))
            words = [schedule.when or schedule.source or "", *(f"{name} {value}" for name, value in rest.items())]
            found[edge.target] = sorted([*found[edge.target], unnumbered(", ".join(words))])
    return found


def _outline(steps: Sequence[StepNode]) -> dict[str, StepNode]:
    """The steps in the order of their tree. Paths of names take the place of ids, which any insertion shifts."""
    paths: dict[str | None, str] = {}
    seen: Counter[str] = Counter()
    ordered = in_tree_order(steps)
    for step in ordered:
        above = paths.get(step.parent)
        path = f"{above} / {step.name}" if above else step.name
        seen[path] += 1
        paths[step.id] = path if seen[path] == 1 else f"{path} ({seen[path]})"
    return {
        paths[step.id]: replace(
            step, on_ok=paths.get(step.on_ok), on_ko=paths.get(step.on_ko), on_error=paths.get(step.on_error)
        )
        for step in ordered
    }


def _step_facts(step: StepNode) -> dict[str, object]:
    return compared_values(step) | {"on ok": step.on_ok, "on ko": step.on_ko, "on error": step.on_error}


def _step_details(had: Mapping[str, StepNode], has: Mapping[str, StepNode], is_diagram: bool) -> Iterator[Detail]:
    yield from (Detail("step", path, None) for path in had if path not in has)
    yield from (Detail("step", None, path) for path in has if path not in had)
    before, after = [path for path in had if path in has], [path for path in has if path in had]
    # In a package the paths give the order, and the numbers only say which step is first.
    branching = any(step.branching for step in has.values())
    if (before[:1] != after[:1]) if branching else (before != after):
        yield Detail("step order", ", ".join(before), ", ".join(after))
    for path in after:
        was, now = had[path], has[path]
        details = [*differing(_step_facts(was), _step_facts(now))]
        for what, old, new, dialect in (
            ("code", was.code, now.code, was.dialect and now.dialect),
            ("source code", was.source_code, now.source_code, was.source_dialect and now.source_dialect),
        ):
            if old != new:
                details += code_details(what, old or "", new or "", "oracle" if is_diagram else dialect, is_diagram)
        yield from (detail._replace(what=f"step '{path}', {detail.what}") for detail in details)


def code_details(what: str, was: str, now: str, dialect: str | None, unordered: bool) -> Iterator[Detail]:
    """Gives the lines that differ. A diagram's code lists expressions, whose order means nothing."""
    meaning = partial(sql_meaning, dialect=dialect) if dialect else script_meaning
    if meaning(was) == meaning(now):
        return
    before, after = ({meaning(line): line.strip() for line in code.splitlines()} for code in (was, now))
    lost, gained = _only(before, after), _only(after, before)
    if lost or gained:
        yield Detail(what, lost, gained)
    elif not unordered:
        yield Detail(what, was, now)


def _only(lines: Mapping[str, str], others: Collection[str]) -> str | None:
    return "\n".join(line for meaning, line in lines.items() if meaning and meaning not in others) or None


def _actions(side: ComparedGraph, body: _Body, keys: Keys, renamed: Mapping[str, str]) -> dict[tuple[str, str], str]:
    """What a job does to what, with that thing's name. A call is the same whichever version it reaches."""
    nodes = Nodes(side.snapshot)
    known = {edge.target: side.datasets.get(edge.target) or side.objects.get(edge.target) for edge in body.actions}
    nodes.load(target for target, node in known.items() if not node)
    actions = {}
    for edge in body.actions:
        target = known[edge.target] or nodes[edge.target]
        verb = f"{edge.relation} ({edge.operation})" if isinstance(edge, WriteEdge) else edge.relation.value
        if target.kind in (Kind.DATASET, Kind.COLUMN):
            key, name = keys[target.id], target.name
        else:
            key = target.name if target.kind is Kind.SCENARIO else renamed.get(target.id, target.id)
            name = f"{spoken(target.kind)} {target.name}"
        given = _given(edge)
        actions[verb, key + unnumbered(given)] = name + given
    return actions


def _given(edge: ActionEdge) -> str:
    """An edge's compared attributes in words, such as " with ALL=1, TAG=8". The verb already tells its operation."""
    pairs: list[tuple[str, object]] = []
    for name, value in compared_values(edge).items():
        if not isinstance(value, Operation):
            pairs += sorted(value.items()) if isinstance(value, dict) else [(name, value)]
    return f" with {', '.join(f'{name}={value}' for name, value in pairs)}" if pairs else ""


def _action_details(did: Mapping[tuple[str, str], str], does: Mapping[tuple[str, str], str]) -> Iterator[Detail]:
    yield from (Detail(key[0], did[key], None) for key in sorted(did.keys() - does.keys()))
    yield from (Detail(key[0], None, does[key]) for key in sorted(does.keys() - did.keys()))
