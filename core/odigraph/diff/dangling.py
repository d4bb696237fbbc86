"""The new graph, with its references to what was removed put back.

A harvest has no edge to a job that is not there, and cannot tell which table lacks an unqualified column: it has a
gap instead. The old graph says what the gap stands for, and the impact engine needs it as an edge.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter

import msgspec

from odigraph import ids
from odigraph.diff.facts import sql_meaning
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import ComparedGraph
from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import (
    AccessEdge,
    ActionEdge,
    Confidence,
    EdgeT,
    Flow,
    GapNode,
    Kind,
    MentionsEdge,
    Naming,
    Node,
    Operation,
    ReadEdge,
    Relation,
    StatementEdge,
    StepNode,
    UseEdge,
    narrowed,
)
from odigraph.queries.gaps import GapRecord
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

_MISSING = (Reason.MISSING_OBJECT, Reason.UNKNOWN_ROUTINE)
_Access = tuple[Relation, str, str, str | None]


class RestoredSnapshot:
    """A snapshot in which `lost`, by old id, is still there. Scans show the new graph as it is."""

    def __init__(
        self,
        old: ComparedGraph,
        new: ComparedGraph,
        pairing: Pairing,
        lost: Mapping[str, Node],
        gaps: Sequence[GapRecord],
        calls: Sequence[ActionEdge],
    ) -> None:
        self._new: Snapshot = new.snapshot
        self.info = self._new.info
        self.named, self.search, self.flows_of = self._new.named, self._new.search, self._new.flows_of
        self.scan_nodes, self.scan_edges, self.contents = self._new.scan_nodes, self._new.scan_edges, self._new.contents
        self.scan_flows, self.first_flows = self._new.scan_flows, self._new.first_flows
        self._held = {node.id: node for node in lost.values()}
        heirs = _heirs(pairing)
        present = self._new.nodes(self._held)
        absent = {id_: node for id_, node in lost.items() if node.id not in present}
        added = [*_references(old, new, heirs, absent, gaps), *_function_calls(old, new, heirs, absent)]
        added += [
            msgspec.structs.replace(call, target=absent[call.target].id) for call in calls if call.target in absent
        ]
        self._added = {
            Direction.OUT: grouped(added, lambda edge: edge.source),
            Direction.IN: grouped(added, lambda edge: edge.target),
        }
        self._settled = _settled_columns(old, new, heirs, lost, gaps)

    def hold(self, nodes: Collection[Node]) -> None:
        """The impact engine looks its subjects up one by one, which must not cost a round trip each."""
        self._held |= {node.id: node for node in nodes}

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        others = [id_ for id_ in ids if id_ not in self._held]
        return (self._new.nodes(others) if others else {}) | {id_: self._held[id_] for id_ in ids if id_ in self._held}

    def edges(self, ids: Collection[str], direction: Direction, *types: type[EdgeT]) -> list[EdgeT]:
        added = [edge for id_ in sorted(ids) for edge in self._added[direction].get(id_, ())]
        stored = map(self._with_columns, self._new.edges(ids, direction, *types))
        return [*stored, *(edge for edge in added if isinstance(edge, types))]

    def first_edges(self, ids: Collection[str], direction: Direction, edge_type: type[EdgeT]) -> list[EdgeT]:
        by_far_end = grouped(self.edges(ids, direction, edge_type), attrgetter(direction.opposite.value))
        return [edges[0] for edges in by_far_end.values()]

    def packed_programs(self, jobs: Collection[str]) -> dict[str, bytes]:
        """The stored programs lack the edges that were put back, so each is built anew."""
        return {}

    def flows(self, ids: Collection[str], direction: Direction) -> list[Flow]:
        return self._new.flows(ids, direction)

    def _with_columns(self, edge: EdgeT) -> EdgeT:
        if isinstance(edge, AccessEdge) and (columns := self._settled.get(edge.link)) is not None:
            return msgspec.structs.replace(edge, columns=(*edge.columns, *columns), any_column=False)
        return edge


def spells(text: str, node: Node) -> bool:
    name = node.name if node.kind is Kind.SCENARIO else ids.parts(node.id)[-1]
    return bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text, re.IGNORECASE))


def calls_by_other_names(
    old: ComparedGraph, new: ComparedGraph, pairing: Pairing, gaps: Sequence[GapRecord]
) -> Iterator[ActionEdge]:
    """The unchanged calls that no longer find their routine, each from the new job to the routine's old id.

    The gap of a call through a synonym names the synonym, so only the old graph knows which routine was meant.
    """
    unknown = grouped((gap for gap in gaps if gap.reason is Reason.UNKNOWN_ROUTINE), lambda gap: gap.job_id)
    callers = [(before.id, after.id) for before, after in pairing.pairs if after.id in unknown]
    if not callers:
        return
    heirs = _heirs(pairing)
    earlier = old.snapshot.edges({caller for caller, _ in callers}, Direction.OUT, ActionEdge)
    calls = [edge for edge in earlier if ids.kind_of(edge.target) is Kind.ROUTINE and edge.target in old.objects]
    later = new.snapshot.edges({heir for _, heir in callers}, Direction.OUT, ActionEdge)
    kept = {(edge.step, edge.target) for edge in later}
    before, after = Nodes(old.snapshot), Nodes(new.snapshot)
    before.load(call.step for call in calls)
    after.load(gap.step_id for _, heir in callers for gap in unknown[heir])
    for call in calls:
        for heir in heirs[call.source]:
            for gap in unknown[heir]:
                if (
                    gap.step == before.name(call.step)
                    and not any((gap.step_id, routine) in kept for routine in heirs[call.target])
                    and not spells(gap.detail, old.objects[call.target])
                    and sql_meaning(_code(after, gap.step_id)) == sql_meaning(_code(before, call.step))
                ):
                    yield msgspec.structs.replace(call, source=heir, step=gap.step_id)
                    break


def _heirs(pairing: Pairing) -> defaultdict[str, list[str]]:
    heirs: defaultdict[str, list[str]] = defaultdict(list)
    for before, after in pairing.pairs:
        heirs[before.id].append(after.id)
    return heirs


def _code(nodes: Nodes, step: str | None) -> str:
    node = nodes[step] if step else None
    return f"{node.code or ''}\n{node.source_code or ''}" if isinstance(node, StepNode) else ""


def _references(
    old: ComparedGraph,
    new: ComparedGraph,
    heirs: Mapping[str, Sequence[str]],
    absent: Mapping[str, Node],
    gaps: Sequence[GapRecord],
) -> Iterator[ActionEdge]:
    """Each old reference to something absent, where the job has a gap in its place."""
    before, after = Nodes(old.snapshot), Nodes(new.snapshot)
    edges = [
        *old.snapshot.edges(absent, Direction.IN, ActionEdge),
        *_mentions(old, before, absent),
        *_consumed(old, absent),
    ]
    by_job = grouped(gaps, lambda gap: gap.job_id)
    before.load(edge.step for edge in edges)
    after.load(gap.step_id for edge in edges for heir in heirs.get(edge.source, ()) for gap in by_job[heir])
    for edge in edges:
        target = absent[edge.target]
        for heir in heirs.get(edge.source, ()):
            for gap in by_job[None if ids.kind_of(heir) is Kind.CONSUMER else heir]:
                same_step = gap.step_id is not None and gap.step == before.name(edge.step)
                code = _code(after, gap.step_id)
                if ids.kind_of(heir) is Kind.CONSUMER:
                    stands_for_it = spells(gap.detail, target) and f" {new.objects[heir].name} " in gap.detail
                elif gap.reason in _MISSING:
                    # Where a step has no code of its own, or a diagram's, ODI refers to the thing by its number.
                    by_number = not code.strip() or (isinstance(edge, AccessEdge) and edge.naming is Naming.MODEL)
                    stands_for_it = spells(gap.detail, target) or (same_step and by_number)
                else:
                    stands_for_it = same_step and target.kind is Kind.DATASET and spells(code, target)
                if stands_for_it:
                    restored = msgspec.structs.replace(edge, source=heir, target=target.id, step=gap.step_id)
                    yield (
                        msgspec.structs.replace(restored, line=gap.line)
                        if isinstance(edge, StatementEdge)
                        else restored
                    )
                    break


def _function_calls(
    old: ComparedGraph, new: ComparedGraph, heirs: Mapping[str, Sequence[str]], absent: Mapping[str, Node]
) -> Iterator[ActionEdge]:
    """A call of a user function that is gone leaves no gap, since it looks like one of the database's own."""
    functions = [id_ for id_, node in absent.items() if node.kind is Kind.FUNCTION]
    uses = old.snapshot.edges(functions, Direction.IN, UseEdge)
    called = grouped(((heir, use.target) for use in uses for heir in heirs.get(use.source, ())), lambda call: call[0])
    nodes = Nodes(new.snapshot)
    for holder, step in nodes.load_contents(called):
        code = sql_meaning(_code(nodes, step.id))
        for job, function in dict.fromkeys(called[holder]):
            if spells(code, absent[function]):
                yield UseEdge(job, function, step.id)


def _mentions(old: ComparedGraph, nodes: Nodes, absent: Collection[str]) -> Iterator[ActionEdge]:
    """Code that could not be parsed is taken to read the tables that it names."""
    mentions = old.snapshot.edges(absent, Direction.IN, MentionsEdge)
    nodes.load(edge.source for edge in mentions)
    for edge in mentions:
        gap = narrowed(GapNode, nodes[edge.source])
        if gap.job:
            yield ReadEdge(gap.job, edge.target, gap.step, operation=Operation.SELECT, confidence=Confidence.INFERRED)


def _consumed(old: ComparedGraph, absent: Mapping[str, Node]) -> Iterator[ActionEdge]:
    """A consumer may name a table by one of its columns."""
    consumers = [node.id for node in old.objects.values() if node.kind is Kind.CONSUMER]
    for edge in old.snapshot.edges(consumers, Direction.OUT, ReadEdge):
        if ids.is_column(edge.target) and (dataset := ids.dataset_of(edge.target)) in absent:
            yield msgspec.structs.replace(edge, target=dataset)


def _settled_columns(
    old: ComparedGraph,
    new: ComparedGraph,
    heirs: Mapping[str, Sequence[str]],
    lost: Mapping[str, Node],
    gaps: Sequence[GapRecord],
) -> dict[_Access, list[str]]:
    """For each access whose columns are in doubt, the removed ones that it needs.

    Those are the ones that its gaps name, and those that the same code reached before, by a star or by position.
    """
    columns = {id_: node for id_, node in lost.items() if node.kind is Kind.COLUMN}
    by_dataset = grouped(columns.values(), lambda node: ids.dataset_of(node.id))
    by_step = grouped((gap for gap in gaps if gap.step_id), lambda gap: gap.step_id)
    miscounted = {step for step, own in by_step.items() if any(gap.reason is Reason.UNKNOWN_COLUMNS for gap in own)}
    accesses = new.snapshot.edges(by_dataset, Direction.IN, AccessEdge)
    doubtful = [edge for edge in accesses if edge.any_column or edge.step in miscounted]
    if not doubtful:
        return {}
    earlier = old.snapshot.edges({ids.dataset_of(id_) for id_ in columns}, Direction.IN, AccessEdge)
    before, after = Nodes(old.snapshot), Nodes(new.snapshot)
    before.load(edge.step for edge in earlier)
    after.load(edge.step for edge in doubtful)
    reached: defaultdict[tuple[Relation, str, str], list[Node]] = defaultdict(list)
    for edge in earlier:
        named = (columns.get(ids.column_id(edge.target, name)) for name in edge.columns)
        if gone := list(filter(None, named)):
            for heir in heirs.get(edge.source, ()):
                reached[edge.relation, heir, sql_meaning(_code(before, edge.step))] += gone
    settled = {}
    for edge in doubtful:
        same = reached[edge.relation, edge.source, sql_meaning(_code(after, edge.step))]
        unresolved = " ".join(gap.detail for gap in by_step[edge.step] if gap.reason is Reason.UNRESOLVED_COLUMN)
        needed = (column for column in by_dataset[edge.target] if column in same or spells(unresolved, column))
        settled[edge.link] = [ids.parts(column.id)[-1] for column in needed]
    return settled
