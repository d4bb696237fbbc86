"""All that the graph holds about one node, and the nodes next to it."""

from dataclasses import dataclass

from msgspec.structs import replace

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import (
    Attributes,
    ColumnNode,
    Edge,
    Kind,
    Node,
    Relation,
    StepNode,
    only,
)
from odigraph.queries.containers import CONTAINER_KINDS, datasets_in, in_tree_order
from odigraph.queries.entities import Entity, database_of, entity, version_of
from odigraph.queries.gaps import GapRecord, gap_records
from odigraph.queries.lookup import find
from odigraph.queries.reader import Nodes
from odigraph.queries.records import FlowRecord, flow_records
from odigraph.stores.protocol import Direction, Snapshot

_BACKWARDS = {
    Relation.CONTAINS: "in",
    Relation.READS: "read_by",
    Relation.WRITES: "written_by",
    Relation.FEEDS: "fed_by",
    Relation.RUNS: "run_by",
    Relation.GENERATED_FROM: "generates",
    Relation.USES: "used_by",
    Relation.SCHEDULES: "scheduled_by",
    Relation.MAPS_TO: "mapped_from",
    Relation.MENTIONS: "mentioned_by",
}
_OWN_SECTIONS = (Kind.COLUMN, Kind.STEP, Kind.GAP)


@dataclass(frozen=True, slots=True)
class Related(Entity):
    """One edge, seen from the shown node: `relation` is such as `reads` or `read_by`."""

    relation: str
    step_id: str | None
    step: str | None
    dormant: bool
    attributes: Attributes


@dataclass(frozen=True, slots=True)
class Details(Entity):
    """`steps` come in order, each before those that it holds. Only a column has `flows`."""

    attributes: Attributes
    columns: tuple[ColumnNode, ...]
    steps: tuple[StepNode, ...]
    related: tuple[Related, ...]
    flows: tuple[FlowRecord, ...]
    gaps: tuple[GapRecord, ...]


def show(snapshot: Snapshot, name: str) -> Details:
    node = find(snapshot, name)
    nodes = Nodes(snapshot)
    ends = [(edge.target, edge.relation.value, edge) for edge in snapshot.edges([node.id], Direction.OUT, Edge)]
    ends += [(edge.source, _BACKWARDS[edge.relation], edge) for edge in snapshot.edges([node.id], Direction.IN, Edge)]
    nodes.load(far for far, _, _ in ends)
    nodes.load_places(place for _, _, edge in ends for place in (edge.step, edge.source))
    held = grouped((nodes[far] for far, _, _ in ends), lambda far: far.kind)
    related = [
        _related(
            nodes[far],
            relation,
            edge.step,
            nodes.name(edge.step),
            nodes.is_dormant(edge.step or edge.source),
            edge.attributes,
        )
        for far, relation, edge in ends
        if nodes[far].kind not in _OWN_SECTIONS or edge.relation is Relation.READS or node.kind is Kind.TAG
    ]
    if node.kind in CONTAINER_KINDS - {Kind.MODEL}:
        related += [_related(dataset, "holds", None, None, False, {}) for dataset in datasets_in(snapshot, node)]
    flows = [
        flow
        for way in (Direction.IN, Direction.OUT)
        if ids.is_column(node.id)
        for flow in snapshot.flows([node.id], way)
    ]
    columns = only(ColumnNode, held[Kind.COLUMN]) if node.kind is Kind.DATASET else []
    steps = [] if node.kind is Kind.STEP else in_tree_order(only(StepNode, held[Kind.STEP]))
    return Details(
        node.id,
        node.kind,
        node.name,
        database_of(node),
        version_of(node),
        attributes=(replace(node, logic=None) if isinstance(node, StepNode) else node).attributes,
        columns=tuple(sorted(columns, key=lambda column: (column.position or len(columns), column.name))),
        steps=tuple(replace(step, logic=None) for step in steps),
        related=tuple(sorted(related, key=lambda other: (other.relation, other.dormant, other.name, other.id))),
        flows=tuple(flow_records(snapshot, dict.fromkeys(flows))),
        gaps=tuple(gap_records(nodes, dict.fromkeys(gap.id for gap in held[Kind.GAP]))),
    )


def _related(
    node: Node, relation: str, step_id: str | None, step: str | None, dormant: bool, attributes: Attributes
) -> Related:
    far = entity(node)
    return Related(far.id, far.kind, far.name, far.database, far.version, relation, step_id, step, dormant, attributes)
