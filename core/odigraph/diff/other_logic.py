"""Changes that can give a table other values or rows, though each of its formulas and rules reads as before.

Such as a TRUNCATE that went, two statements that changed places, another argument, or a variable's new default.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from odigraph.diff.answer import Detail
from odigraph.diff.facts import sql_meaning
from odigraph.diff.jobs import code_details
from odigraph.diff.matching import Keys, Matching
from odigraph.diff.side import ComparedGraph, live
from odigraph.ids import kind_of
from odigraph.model import Edge, Kind, Node, Operation, RunEdge, StepNode, UseEdge, VariableNode, WriteEdge
from odigraph.queries.reader import Nodes
from odigraph.sql_spelling import opaque
from odigraph.stores.protocol import Direction
from odigraph.walks import levels, reached

_WRITTEN_AS_CODE = (Kind.PROCEDURE, Kind.SCENARIO, Kind.ROUTINE, Kind.VIEW, Kind.PACKAGE)
_REMOVALS = (Operation.DELETE, Operation.TRUNCATE)

TableDetail = tuple[Node, str, Detail]
"""A job, the key of a table that it writes, and what differs. Only a removed job is of the old graph."""
Succession = tuple[Node | None, Node | None]
"""A job in the old graph and in the new. It is None in the one that lacks it."""


def changed_code(
    old: ComparedGraph, new: ComparedGraph, jobs: Sequence[tuple[Node, Node]], matching: Matching
) -> Iterator[TableDetail]:
    """The SQL of the steps that write a table, in their order. Layout, letter case and hints do not count."""
    pairs = [(before, after) for before, after in jobs if after.kind in _WRITTEN_AS_CODE]
    had = _statements(old, [before.id for before, _ in pairs], matching.old_keys)
    has = _statements(new, [after.id for _, after in pairs], matching.new_keys)
    for before, after in pairs:
        for key, now in has[after.id].items():
            was = had[before.id].get(key, [])
            if was and [meaning for meaning, _ in was] != [meaning for meaning, _ in now]:
                lost, gained = _only(was, now), _only(now, was)
                if lost or gained:
                    lines = code_details("code", lost or "", gained or "", "oracle", unordered=False)
                    yield from ((after, key, detail) for detail in lines)
                else:
                    yield after, key, Detail("order of statements", _only(was, []), _only(now, []))


def changed_variables(
    old: ComparedGraph, new: ComparedGraph, pairs: Iterable[tuple[Node, Node]], keys: Keys
) -> Iterator[TableDetail]:
    for before, after in pairs:
        if not (isinstance(before, VariableNode) and isinstance(after, VariableNode)):
            continue
        if details := list(_variable_details(old, new, before, after)):
            uses = live(Nodes(new.snapshot), new.snapshot.edges([after.id], Direction.IN, UseEdge))
            written = _written(new, {use.source for use in uses})
            for use in uses:
                # A diagram's use of a variable names no step, and then counts for all that the job writes.
                steps = [use.step] if use.step in written[use.source] else [] if use.step else written[use.source]
                targets = dict.fromkeys(target for step in steps for target in written[use.source][step])
                yield from ((new.objects[use.source], keys[target], each) for target in targets for each in details)


def changed_removals(
    old: ComparedGraph, new: ComparedGraph, jobs: Sequence[Succession], matching: Matching
) -> Iterator[TableDetail]:
    """A job that only removes a table's rows has no flow to show that it has begun or ceased to."""
    had = _removals(old, [before.id for before, _ in jobs if before], matching.old_keys)
    has = _removals(new, [after.id for _, after in jobs if after], matching.new_keys)
    for before, after in jobs:
        was, now = had[before.id] if before else {}, has[after.id] if after else {}
        if job := after or before:
            for key in sorted(was.keys() ^ now.keys()):
                yield job, key, Detail("removal", was.get(key), now.get(key))


def _removals(side: ComparedGraph, jobs: Sequence[str], keys: Keys) -> defaultdict[str, dict[str, str]]:
    """How each job removes rows from the tables that it does not load, by the table's key."""
    writes = live(Nodes(side.snapshot), side.snapshot.edges(jobs, Direction.OUT, WriteEdge))
    loaded = {(write.source, write.target) for write in writes if write.operation.may_load}
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for write in writes:
        if write.operation in _REMOVALS and (write.source, write.target) not in loaded:
            found[write.source][keys[write.target]] = write.operation
    return found


def _variable_details(
    old: ComparedGraph, new: ComparedGraph, before: VariableNode, after: VariableNode
) -> Iterator[Detail]:
    if before.default != after.default:
        yield Detail(f"default of #{after.name}", before.default, after.default)
    was, now = (
        [code for _, step in side.snapshot.contents([node.id]) if (code := _code(step))]
        for side, node in ((old, before), (new, after))
    )
    if [meaning for meaning, _ in was] != [meaning for meaning, _ in now]:
        yield Detail(f"query of #{after.name}", _only(was, now), _only(now, was))


def _code(step: Node) -> tuple[str, str] | None:
    """What the step's commands mean, and how they are written."""
    if not isinstance(step, StepNode) or not (text := "\n".join(filter(None, (step.source_code, step.code)))):
        return None
    dialect = step.dialect or "oracle"
    without_hints = opaque(dialect).sub(lambda found: " " if found[0].startswith("/*+") else found[0], text)
    return sql_meaning(without_hints, dialect, any_case=True), text


def _only(texts: Sequence[tuple[str, str]], others: Sequence[tuple[str, str]]) -> str | None:
    known = dict(others)
    return "\n".join(text for meaning, text in texts if meaning not in known) or None


def _statements(
    side: ComparedGraph, jobs: Sequence[str], keys: Keys
) -> defaultdict[str, dict[str, list[tuple[str, str]]]]:
    """The code of the steps that write each table, by job and by the table's key."""
    written = _written(side, jobs)
    found: defaultdict[str, dict[str, list[tuple[str, str]]]] = defaultdict(dict)
    for job, step in side.snapshot.contents(jobs):
        if step.id in written[job] and (code := _code(step)):
            for target in written[job][step.id]:
                found[job].setdefault(keys[target], []).append(code)
    return found


def _written(side: ComparedGraph, jobs: Iterable[str]) -> defaultdict[str, dict[str | None, dict[str, None]]]:
    """By job and step, the tables that it writes itself or through the stored routines that it calls."""
    nodes = Nodes(side.snapshot)
    actions: defaultdict[str, list[Edge]] = defaultdict(list)

    def routines_called(callers: list[str]) -> Iterator[str]:
        for edge in live(nodes, side.snapshot.edges(callers, Direction.OUT, WriteEdge, RunEdge)):
            if isinstance(edge, WriteEdge):
                actions[edge.source].append(edge)
            elif kind_of(edge.target) is Kind.ROUTINE:
                actions[edge.source].append(edge)
                yield edge.target

    own, *_ = list(levels(jobs, routines_called)) or [[]]
    found: defaultdict[str, dict[str | None, dict[str, None]]] = defaultdict(dict)
    for edge in (edge for job in own for edge in actions[job]):
        behind = reached([edge.target], lambda each: sorted(action.target for action in actions.get(each, ())))
        found[edge.source].setdefault(edge.step, {}).update(dict.fromkeys(filter(side.datasets.get, behind)))
    return found
