"""Jobs and definitions that were added, removed or changed: in their settings, their steps, or what they touch."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from odigraph.diff.answer import Detail, Difference, Status, difference
from odigraph.diff.facts import differing, script_meaning, sql_meaning
from odigraph.diff.matching import Keys, Matching
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import BATCH, Side
from odigraph.iterables import batched, grouped
from odigraph.logic.storage import LOGIC
from odigraph.model import ActionEdge, Confidence, Edge, Kind, Node, Relation, ScheduleEdge, ScheduleNode
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction
from odigraph.withheld import unnumbered
from odigraph.wording import spoken

_HISTORY = ("changed", "created", "tasks_changed", "runs", "failed_sessions")
_DERIVED = ("status", "latest", "variants")
"""These follow from other facts, which are compared."""
_INCIDENTAL = frozenset({*_HISTORY, *_DERIVED, "file", "database", "owner"})
_CODE = ("code", "source_code")
_PATHS = ("on_ok", "on_ko", "on_error")
_FROM_CODE = (
    *(f"{side}{what}" for side in ("", "source_") for what in ("sql", "dialect", "sql_by_variant")),
    *("sql_doubt", "sql_doubt_by_variant", LOGIC),
)
_INCIDENTAL_TO_STEPS = frozenset({"order", "parent", "line", "runs", *_FROM_CODE, *_CODE, *_PATHS})
_DIAGRAMS = (Kind.MAPPING, Kind.REUSABLE_MAPPING, Kind.INTERFACE)


class _Body(NamedTuple):
    steps: list[Node]
    actions: list[Edge]


def compare_objects(
    old: Side, new: Side, pairing: Pairing, matching: Matching, unlike: set[str]
) -> Iterator[Difference]:
    """`unlike` receives the new ids of the jobs whose steps are not stored alike, whether or not that is a change."""
    succeeded = {before.id for before, _ in pairing.pairs}
    yield from (difference(node, Status.REMOVED) for node in pairing.removed if node.id not in succeeded)
    yield from (difference(node, Status.ADDED) for node in pairing.added)
    renamed = {before.id: after.id for before, after in pairing.pairs}
    # A schedule belongs to a context, so two contexts differ in theirs by design.
    same_context = old.snapshot.info.context == new.snapshot.info.context
    old_schedules, new_schedules = (_schedules(side) if same_context else {} for side in (old, new))
    for batch in batched(pairing.pairs, BATCH):
        old_bodies = _bodies(old, [before.id for before, _ in batch])
        new_bodies = _bodies(new, [after.id for _, after in batch])
        for before, after in batch:
            was, now = old_bodies[before.id], new_bodies[after.id]
            details = [*differing(before.attributes, after.attributes, _INCIDENTAL)]
            details += differing({"schedule": old_schedules.get(before.id)}, {"schedule": new_schedules.get(after.id)})
            if was.steps != now.steps:
                unlike.add(after.id)
                details += _step_details(_outline(was.steps), _outline(now.steps), after.kind in _DIAGRAMS)
            if was.actions != now.actions:
                did = _doings(old, was, matching.old_keys, renamed)
                details += _action_details(did, _doings(new, now, matching.new_keys, {}))
            if details:
                yield difference(after, Status.CHANGED, *details)


def _bodies(side: Side, jobs: Sequence[str]) -> dict[str, _Body]:
    bodies = {job: _Body([], []) for job in jobs}
    for job, node in side.snapshot.contents(jobs):
        if node.kind is Kind.STEP:
            bodies[job].steps.append(node)
    for edge in side.snapshot.edges(jobs, Direction.OUT, ActionEdge):
        if edge.attributes.get("confidence") != Confidence.OBSERVED:
            bodies[edge.source].actions.append(edge)
    return bodies


def _schedules(side: Side) -> dict[str, list[str]]:
    schedules = {node.id: node.attributes for node in side.snapshot.scan_nodes(ScheduleNode)}
    found: defaultdict[str, list[str]] = defaultdict(list)
    for edge in side.snapshot.scan_edges(ScheduleEdge):
        if (schedule := schedules.get(edge.source)) and schedule.get("active"):
            more = {key: schedule[key] for key in ("context", "agent", "values") if key in schedule}
            words = [schedule.get("when") or schedule.get("source", ""), *(f"{k} {v}" for k, v in more.items())]
            found[edge.target] = sorted([*found[edge.target], unnumbered(", ".join(words))])
    return found


def _outline(steps: Sequence[Node]) -> dict[str, Mapping[str, Any]]:
    """Steps in the order of their tree, by their path of names: their ids hold numbers that any insertion shifts."""
    children = grouped(steps, lambda step: step.attributes.get("parent"))
    paths: dict[str, str] = {}
    seen: Counter[str] = Counter()
    pending: list[Node | None] = [None]
    while pending:
        if step := pending.pop():
            above = paths.get(step.attributes.get("parent", ""))
            path = f"{above} / {step.name}" if above else step.name
            seen[path] += 1
            paths[step.id] = path if seen[path] == 1 else f"{path} ({seen[path]})"
        pending += sorted(children[step and step.id], key=lambda child: child.attributes.get("order", 0))[::-1]
    by_id = {step.id: step.attributes for step in steps}
    return {
        path: {**by_id[id_], **{key: paths.get(by_id[id_].get(key, "")) for key in _PATHS}}
        for id_, path in paths.items()
    }


def _step_details(
    had: Mapping[str, Mapping[str, Any]], has: Mapping[str, Mapping[str, Any]], is_diagram: bool
) -> Iterator[Detail]:
    yield from (Detail("step", path, None) for path in had if path not in has)
    yield from (Detail("step", None, path) for path in has if path not in had)
    before, after = [path for path in had if path in has], [path for path in has if path in had]
    # In a package the paths give the order, and the numbers only say which step is first.
    branching = any(step.get("branching") for step in has.values())
    if (before[:1] != after[:1]) if branching else (before != after):
        yield Detail("step order", ", ".join(before), ", ".join(after))
    for path in after:
        was, now = had[path], has[path]
        details = [*differing(was, now, _INCIDENTAL_TO_STEPS.difference(_PATHS))]
        for key in (key for key in _CODE if was.get(key) != now.get(key)):
            spoken_in = key.replace("code", "dialect")
            dialect = "oracle" if is_diagram else was.get(spoken_in) and now.get(spoken_in)
            details += code_details(key.replace("_", " "), was.get(key, ""), now.get(key, ""), dialect, is_diagram)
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


def _doings(side: Side, body: _Body, keys: Keys, renamed: Mapping[str, str]) -> dict[tuple[str, str], str]:
    """What a job does to what, with that thing's name. A call is the same whichever version it reaches."""
    nodes = Nodes(side.snapshot)
    known = {edge.target: side.datasets.get(edge.target) or side.objects.get(edge.target) for edge in body.actions}
    nodes.load(target for target, node in known.items() if not node)
    doings = {}
    for edge in body.actions:
        target = known[edge.target] or nodes[edge.target]
        verb = edge.relation.value
        if edge.relation is Relation.WRITES:
            verb += f" ({edge.attributes.get('operation')})"
        if target.kind in (Kind.DATASET, Kind.COLUMN):
            doings[verb, keys[target.id]] = target.name
            continue
        key = target.name if target.kind is Kind.SCENARIO else renamed.get(target.id, target.id)
        name = f"{spoken(target.kind)} {target.name}"
        options = edge.attributes.get("options") if edge.relation is Relation.RUNS else None
        given = (
            f" with {', '.join(f'{option}={value}' for option, value in sorted(options.items()))}" if options else ""
        )
        doings[verb, key + unnumbered(given)] = name + given
    return doings


def _action_details(did: Mapping[tuple[str, str], str], does: Mapping[tuple[str, str], str]) -> Iterator[Detail]:
    yield from (Detail(key[0], did[key], None) for key in sorted(did.keys() - does.keys()))
    yield from (Detail(key[0], None, does[key]) for key in sorted(does.keys() - did.keys()))
