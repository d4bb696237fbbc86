"""Why one table or column feeds another: each step that does it, with its code and the lines that matter."""

from dataclasses import dataclass

from msgspec.structs import replace

from odigraph import ids
from odigraph.errors import InputError
from odigraph.iterables import grouped
from odigraph.model import Attributes, Confidence, FeedEdge, Flow, Kind, Node, ReadEdge, Subtype
from odigraph.queries.containers import columns_of
from odigraph.queries.entities import Entity, entity
from odigraph.queries.lookup import find
from odigraph.queries.reader import Nodes, job_behind
from odigraph.stores.protocol import Direction, Snapshot


@dataclass(frozen=True, slots=True)
class EvidenceFlow:
    """A flow. A missing column means the whole table."""

    source: str | None
    target: str | None
    subtype: Subtype
    line: int | None
    on_source: bool
    expression: str | None
    confidence: Confidence


@dataclass(frozen=True, slots=True)
class EvidenceStep:
    """One step's part in an edge. `lines` count in the step's `code`, and `source_lines` in its `source_code`."""

    job: Entity | None
    step_id: str | None
    step: str | None
    attributes: Attributes
    dormant: bool
    uses: tuple[EvidenceFlow, ...]
    lines: tuple[int, ...]
    source_lines: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class EdgeEvidence:
    """The steps by which one table or column feeds another."""

    source: Entity
    target: Entity
    places: tuple[EvidenceStep, ...]


def evidence(snapshot: Snapshot, source_name: str, target_name: str) -> EdgeEvidence:
    source, target = _end(snapshot, source_name), _end(snapshot, target_name)
    source_table = ids.dataset_of(source.id)
    entering = snapshot.flows([target.id, *columns_of(snapshot, [target.id])], Direction.IN)
    flows = [flow for flow in entering if source.id in (flow.source, ids.dataset_of(flow.source))]
    by_place = grouped(flows, lambda flow: (flow.job, flow.step))
    if target.kind is Kind.CONSUMER:
        declared = snapshot.edges([target.id], Direction.OUT, ReadEdge)
        if any(ids.dataset_of(read.target) == source_table for read in declared):
            by_place[None, None] = []
    elif source.kind is target.kind is Kind.DATASET:
        for feed in snapshot.edges([target.id], Direction.IN, FeedEdge):
            if feed.source == source.id:
                by_place.setdefault((job_behind(feed), feed.step), [])
    nodes = Nodes(snapshot)
    nodes.load_places(place for pair in by_place for place in pair)
    reads = grouped(snapshot.edges([source_table], Direction.IN, ReadEdge), lambda read: read.step)

    def place(job: str | None, step: str | None) -> EvidenceStep:
        uses = tuple(sorted(map(_use, by_place[job, step]), key=lambda use: use.line or 0))
        named = reads[step] if step else []
        # A command with no flow's line in it is marked where it names the source table.
        lines, source_lines = (
            {use.line for use in uses if use.line and use.on_source is side}
            or {read.line for read in named if read.line and read.on_source is side}
            for side in (False, True)
        )
        return EvidenceStep(
            entity(nodes[job]) if job else None,
            step,
            nodes.name(step),
            replace(nodes.step(step), logic=None).attributes if step else {},
            nodes.is_dormant(step or job),
            uses,
            tuple(sorted(lines)),
            tuple(sorted(source_lines)),
        )

    # A design comes before the scenarios generated from it, since it is what one edits.
    places = sorted(
        (place(*pair) for pair in by_place),
        key=lambda found: (found.dormant, bool(found.job and found.job.kind is Kind.SCENARIO), found.step_id or ""),
    )
    return EdgeEvidence(entity(source), entity(target), tuple(places))


def _end(snapshot: Snapshot, name: str) -> Node:
    node = find(snapshot, name)
    if node.kind not in (Kind.DATASET, Kind.COLUMN, Kind.CONSUMER):
        raise InputError(f"'{name}' is not a table, a column or a consumer.")
    return node


def _use(flow: Flow) -> EvidenceFlow:
    source, target = (ids.parts(end)[-1] if ids.is_column(end) else None for end in (flow.source, flow.target))
    return EvidenceFlow(source, target, flow.subtype, flow.line, flow.on_source, flow.expression, flow.confidence)
