"""The new graph, with its references to what was removed put back.

A harvest has no edge to a job that is not there, and cannot tell which table lacks an unqualified column: it has a
gap instead. The old graph says what the gap stands for, and the impact engine needs it as an edge.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from odigraph import ids
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import Side
from odigraph.gap_reasons import Reason
from odigraph.impact.programs import ACTIONS
from odigraph.model import Confidence, Edge, Flow, Kind, Naming, Node, Relation
from odigraph.queries.gaps import GapRecord
from odigraph.queries.reader import Nodes, grouped
from odigraph.stores.protocol import Direction, Snapshot

_MISSING = (Reason.MISSING_OBJECT, Reason.UNKNOWN_ROUTINE)
_ACCESSES = (Relation.READS, Relation.WRITES)
_Access = tuple[Relation, str, str, str | None]


class Restored:
    """A snapshot in which `lost`, by old id, is still there. Scans show the new graph as it is."""

    def __init__(
        self, old: Side, new: Side, pairing: Pairing, lost: Mapping[str, Node], gaps: Sequence[GapRecord]
    ) -> None:
        self._new: Snapshot = new.snapshot
        self.info = self._new.info
        self.named, self.search, self.flows_of = self._new.named, self._new.search, self._new.flows_of
        self.scan_nodes, self.scan_edges = self._new.scan_nodes, self._new.scan_edges
        self.scan_flows = self._new.scan_flows
        self._held = {node.id: node for node in lost.values()}
        heirs = defaultdict(list)
        for before, after in pairing.pairs:
            heirs[before.id].append(after.id)
        present = self._new.nodes(self._held)
        absent = {id_: node for id_, node in lost.items() if node.id not in present}
        added = list(_references(old, new, heirs, absent, gaps))
        self._added = {
            Direction.OUT: grouped(added, lambda edge: edge.source),
            Direction.IN: grouped(added, lambda edge: edge.target),
        }
        self._settled = _settled_columns(old, new, heirs, lost)

    def hold(self, nodes: Collection[Node]) -> None:
        """The impact engine looks its subjects up one by one, which must not cost a round trip each."""
        self._held |= {node.id: node for node in nodes}

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        others = [id_ for id_ in ids if id_ not in self._held]
        return (self._new.nodes(others) if others else {}) | {id_: self._held[id_] for id_ in ids if id_ in self._held}

    def edges(self, ids: Collection[str], direction: Direction, relations: Collection[Relation]) -> list[Edge]:
        added = [edge for id_ in sorted(ids) for edge in self._added[direction].get(id_, ())]
        stored = map(self._with_columns, self._new.edges(ids, direction, relations))
        return [*stored, *(edge for edge in added if edge.relation in relations)]

    def flows(self, ids: Collection[str], direction: Direction) -> list[Flow]:
        return self._new.flows(ids, direction)

    def _with_columns(self, edge: Edge) -> Edge:
        if not edge.attributes.get("any_column") or (columns := self._settled.get(edge[:4])) is None:
            return edge
        named = [*edge.attributes.get("columns", ()), *columns]
        return edge._replace(attributes={**edge.attributes, "columns": named, "any_column": False})


def _spells(text: str, node: Node) -> bool:
    name = node.name if node.kind is Kind.SCENARIO else ids.parts(node.id)[-1]
    return bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text, re.IGNORECASE))


def _code(nodes: Nodes, step: str | None) -> str:
    return "\n".join(nodes[step].attributes.get(key, "") for key in ("code", "source_code", "sql")) if step else ""


def _references(
    old: Side, new: Side, heirs: Mapping[str, Sequence[str]], absent: Mapping[str, Node], gaps: Sequence[GapRecord]
) -> Iterator[Edge]:
    """Each old reference to something absent, where the job has a gap in its place."""
    before, after = Nodes(old.snapshot), Nodes(new.snapshot)
    edges = old.snapshot.edges(absent, Direction.IN, ACTIONS) + list(_mentions(old, before, absent))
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
                    stands_for_it = _spells(gap.detail, target) and f" {new.objects[heir].name} " in gap.detail
                elif gap.reason in _MISSING:
                    # Where a step has no code of its own, or a diagram's, ODI refers to the thing by its number.
                    by_number = not code.strip() or edge.attributes.get("naming") == Naming.MODEL
                    stands_for_it = _spells(gap.detail, target) or (same_step and by_number)
                else:
                    stands_for_it = same_step and target.kind is Kind.DATASET and _spells(code, target)
                if stands_for_it:
                    attributes = {**edge.attributes, "line": gap.line}
                    yield Edge(edge.relation, heir, target.id, gap.step_id, attributes)
                    break


def _mentions(old: Side, nodes: Nodes, absent: Collection[str]) -> Iterator[Edge]:
    """Code that could not be parsed is taken to read the tables that it names."""
    mentions = old.snapshot.edges(absent, Direction.IN, [Relation.MENTIONS])
    nodes.load(edge.source for edge in mentions)
    for edge in mentions:
        gap = nodes[edge.source].attributes
        if "job" in gap:
            yield Edge(Relation.READS, gap["job"], edge.target, gap.get("step"), {"confidence": Confidence.INFERRED})


def _settled_columns(
    old: Side, new: Side, heirs: Mapping[str, Sequence[str]], lost: Mapping[str, Node]
) -> dict[_Access, list[str]]:
    """For each access to columns unknown, the removed ones among them: those that it spells, or reached before."""
    columns = {id_: node for id_, node in lost.items() if node.kind is Kind.COLUMN}
    by_dataset = grouped(columns.values(), lambda node: ids.dataset_of(node.id))
    edges = new.snapshot.edges(by_dataset, Direction.IN, _ACCESSES)
    vague = [edge for edge in edges if edge.attributes.get("any_column")]
    if not vague:
        return {}
    reached = {
        (edge.relation, heir, columns[column].id)
        for edge in old.snapshot.edges({ids.dataset_of(id_) for id_ in columns}, Direction.IN, _ACCESSES)
        for name in edge.attributes.get("columns", ())
        if (column := ids.column_id(edge.target, name)) in columns
        for heir in heirs.get(edge.source, ())
    }
    nodes = Nodes(new.snapshot)
    nodes.load(edge.step for edge in vague)
    return {
        edge[:4]: [
            ids.parts(column.id)[-1]
            for column in by_dataset[edge.target]
            if (edge.relation, edge.source, column.id) in reached or _spells(_code(nodes, edge.step), column)
        ]
        for edge in vague
    }
