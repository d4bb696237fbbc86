"""The order of the work: match the two graphs, list what differs, then judge each loss against the new graph."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from odigraph import ids
from odigraph.diff.answer import Break, Diff, Difference, DifferenceStatus, FlowDifference, Harm, Version
from odigraph.diff.breaks import Loss, find_breaks, retypings
from odigraph.diff.dangling import RestoredSnapshot, calls_by_other_names
from odigraph.diff.flows import compare_flows, idle_versions
from odigraph.diff.jobs import compare_objects
from odigraph.diff.loading import unloaded
from odigraph.diff.logic import compare_logic
from odigraph.diff.matching import Matching
from odigraph.diff.pairing import Pairing, pair_objects
from odigraph.diff.side import DEFINITION_KINDS, ComparedGraph, is_declared
from odigraph.diff.tables import TableChanges, TypeChange, compare_tables
from odigraph.diff.tags import spreads, unshared_tags
from odigraph.diff.vanished import lost_signatures, lost_synonyms
from odigraph.gap_reasons import Reason
from odigraph.logic.storage import has_logic
from odigraph.model import (
    Edge,
    GapNode,
    Kind,
    MentionsEdge,
    Node,
    RunEdge,
    StepNode,
    UseEdge,
    VariableNode,
)
from odigraph.queries.entities import Entity, entity
from odigraph.queries.gaps import GapRecord, gap_records
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import left_out_in_words
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.withheld import is_partly_masked
from odigraph.wording import some, spoken

_ORDER = {status: rank for rank, status in enumerate(DifferenceStatus)}


def diff(old_snapshot: Snapshot, new_snapshot: Snapshot) -> Diff:
    old, new = ComparedGraph(old_snapshot), ComparedGraph(new_snapshot)
    matching = Matching(old, new)
    pairing = pair_objects(old, new, matching)
    tables = compare_tables(old, new, matching)
    unlike: set[str] = set()
    objects = _in_order(compare_objects(old, new, pairing, matching, unlike))
    flows = tuple(sorted(compare_flows(old, new, pairing, matching), key=_flow_order))
    gaps = _gaps(new)
    breaks = _breaks(old, new, matching, pairing, tables, gaps)
    hiding = {*_new_gaps(_gaps(old), gaps), *_gaps_about(new, tables)}
    same_release = has_logic(old_snapshot) == has_logic(new_snapshot)
    logic = tuple(compare_logic(old, new, pairing, unlike, matching)) if same_release else ()
    tagged = tuple(spreads(old, new, matching))
    unreadable = sorted((entity(new.objects[id_]) for id_ in _unreadable(new, gaps)), key=lambda each: each.id)
    idle = idle_versions(old, new, pairing)
    return Diff(
        old=Version(old_snapshot.info.context, old_snapshot.info.harvested_at),
        new=Version(new_snapshot.info.context, new_snapshot.info.harvested_at),
        changed=any((breaks, tables.datasets, tables.columns, objects, flows, logic, tagged)),
        breaking=bool(breaks),
        breaks=breaks,
        datasets=_in_order(tables.datasets),
        columns=_in_order(tables.columns),
        jobs=tuple(each for each in objects if each.kind not in DEFINITION_KINDS),
        definitions=tuple(each for each in objects if each.kind in DEFINITION_KINDS),
        flows=flows,
        matches=matching.matches(),
        gaps=tuple(gap for gap in gaps if gap.id in hiding and not gap.dormant),
        notes=(*_notes(old, new, unreadable, same_release), *left_out_in_words(idle, "Left out of the flows")),
        logic=logic,
        tagged=tagged,
        unreadable=tuple(unreadable),
        left_out_versions=idle,
    )


def _in_order(differences: Iterable[Difference]) -> tuple[Difference, ...]:
    distinct = {(each.status, each.id): each for each in differences}
    return tuple(sorted(distinct.values(), key=lambda each: (_ORDER[each.status], each.name, each.id)))


def _flow_order(flow: FlowDifference) -> tuple[int | str, ...]:
    job = flow.job.id if flow.job else ""
    return _ORDER[flow.status], flow.target_id, flow.source_id, job, flow.subtype, flow.expression or ""


def _breaks(
    old: ComparedGraph,
    new: ComparedGraph,
    matching: Matching,
    pairing: Pairing,
    tables: TableChanges,
    gaps: Sequence[GapRecord],
) -> tuple[Break, ...]:
    lost = tables.dropped | {node.id: node for node in pairing.removed if node.kind is not Kind.CONSUMER}
    losses = [Loss(node, Harm.REMOVED, "was removed") for node in lost.values()]
    calls = list(calls_by_other_names(old, new, pairing, gaps))
    signatures = dict(lost_signatures(pairing, gaps, calls))
    lost |= {id_: loss.node for id_, loss in signatures.items()}
    losses += [*signatures.values(), *lost_synonyms(old, new), *_left_behind(old, new, matching)]
    losses += retypings(new.snapshot, [*tables.retyped, *_retyped_variables(pairing)])
    idle = list(unloaded(old, new, matching))
    known = new.snapshot.nodes([each.node for each in idle])
    losses += [Loss(known[node], Harm.UNLOADED, reason, certain) for node, reason, certain in idle if node in known]

    worst: dict[str, Loss] = {}
    gone = {node.id for node in lost.values()}
    for loss in losses:
        if not (ids.is_column(loss.node.id) and ids.dataset_of(loss.node.id) in gone):
            worst.setdefault(loss.node.id, loss)
    if not worst:
        return ()
    restored = RestoredSnapshot(old, new, pairing, lost, gaps, calls)
    restored.hold([loss.node for loss in worst.values()])
    return find_breaks(restored, list(worst.values()))


def _left_behind(old: ComparedGraph, new: ComparedGraph, matching: Matching) -> Iterator[Loss]:
    """Another context takes no table away, so code that reaches the old context's own table still runs."""
    same_context = old.snapshot.info.context == new.snapshot.info.context
    for id_, (before, after) in matching.left_behind.items():
        stray, moved = new.datasets[id_], new.datasets[after]
        if is_declared(old.datasets[before]) and not is_declared(stray) and (same_context or id_ != before):
            place = moved.name if moved.name != stray.name else f"on {moved.database}"
            yield Loss(stray, Harm.MOVED, f"is now {place}, but the old name is hard-coded", certain=same_context)


def _retyped_variables(pairing: Pairing) -> Iterator[TypeChange]:
    for before, after in pairing.pairs:
        if isinstance(before, VariableNode) and isinstance(after, VariableNode):
            was, now = before.datatype, after.datatype
            if was and now and was != now:
                yield TypeChange(after, was, now)


def _gaps(side: ComparedGraph) -> list[GapRecord]:
    return gap_records(Nodes(side.snapshot), sorted(gap.id for gap in side.snapshot.scan_nodes(GapNode)))


def _new_gaps(had: Iterable[GapRecord], has: Iterable[GapRecord]) -> Iterator[str]:
    """A gap's detail may hold an id or a schema, so it is known by its place and its reason."""
    known = Counter((gap.job_kind, gap.job, gap.step, gap.reason) for gap in had if not gap.dormant)
    seen: Counter[tuple[object, ...]] = Counter()
    for gap in (gap for gap in has if not gap.dormant):
        key = gap.job_kind, gap.job, gap.step, gap.reason
        seen[*key, gap.version] += 1
        if seen[*key, gap.version] > known[key]:
            yield gap.id


def _gaps_about(new: ComparedGraph, tables: TableChanges) -> list[str]:
    """Untraced code that names a table may well use the column that it lost."""
    columns = [*tables.dropped.values(), *(each.node for each in tables.retyped)]
    datasets = {ids.dataset_of(column.id) for column in columns}
    return [edge.source for edge in new.snapshot.edges(datasets, Direction.IN, MentionsEdge)]


def _notes(old: ComparedGraph, new: ComparedGraph, unreadable: Sequence[Entity], same_release: bool) -> Iterator[str]:
    """What could not be compared, and where a difference may lie in the export and not in the repository."""
    for lacking, name, other in ((old, "old", new), (new, "new", old)):
        if other.has_models and not lacking.has_models:
            yield f"The {name} graph has no models or DDL, so tables and columns are compared only as code names them."
        for kind in (Kind.SCENARIO, Kind.LOAD_PLAN, Kind.DATA_SERVER):
            if other.has(kind) and not lacking.has(kind):
                yield f"The {name} graph has no {spoken(kind)}s at all. Check that both exports hold the same parts."
        if other.snapshot.info.logs and not lacking.snapshot.info.logs:
            yield f"The {name} graph has no run logs, so flows that only the logs show are not compared."
    if not same_release:
        yield "An earlier release harvested one graph, and stored less. Harvest it again, or false changes will show."
    if tags := unshared_tags(old, new):
        yield f"Only one graph has {some(tags)}, so its data is not followed. Harvest both with the same settings."
    if unreadable:
        names = some(sorted(each.label for each in unreadable))
        yield f"odigraph cannot tell whether a possible password or encrypted code has changed, in: {names}."


def _unreadable(side: ComparedGraph, gaps: Iterable[GapRecord]) -> set[str]:
    """The jobs and definitions in which a word is masked, or whose code is encrypted."""
    records: Iterable[tuple[str, Node | Edge]] = chain(
        ((node.id, node) for node in side.objects.values()),
        ((ids.job_of(step.id), step) for step in side.snapshot.scan_nodes(StepNode)),
        ((edge.source, edge) for edge in side.snapshot.scan_edges(RunEdge, UseEdge)),
    )
    masked = {id_ for id_, record in records if is_partly_masked(record.attributes_json())}
    return (
        masked | {gap.job_id for gap in gaps if gap.job_id and gap.reason is Reason.ENCRYPTED}
    ) & side.objects.keys()
