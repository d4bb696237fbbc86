"""What each loss breaks in the new graph. The impact engine runs once for each kind of loss, however many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.column_types import holds, overflows
from odigraph.diff.answer import Break, Dependent, Harm
from odigraph.diff.side import live
from odigraph.diff.tables import TypeChange
from odigraph.impact import Affected, Change, Effect, gone_stale, impact
from odigraph.impact.findings import SEVERITY
from odigraph.iterables import grouped
from odigraph.model import (
    AccessEdge,
    ActionEdge,
    ColumnNode,
    Confidence,
    ConsumerNode,
    Kind,
    Node,
    ReadEdge,
    Relation,
    StatementEdge,
    Subtype,
    narrowed,
)
from odigraph.programs import is_compiled_in
from odigraph.queries.entities import entity, owner_of
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot


class Loss(NamedTuple):
    """A change that breaks whatever depends on `node`."""

    node: Node
    harm: Harm
    reason: str
    certain: bool = True
    only: frozenset[str] | None = None
    """The jobs that it can hurt, where those are not all that name it."""


def retypings(snapshot: Snapshot, retyped: Sequence[TypeChange]) -> Iterator[Loss]:
    """A type that only grew hurts the jobs that copy it into a column which was long enough and no longer is."""
    widened = {each.node.id: each for each in retyped if holds(each.new_type, each.old_type)}
    flows = snapshot.flows(widened, Direction.OUT) if widened else []
    copies = grouped((flow for flow in flows if flow.subtype is Subtype.IDENTITY), lambda flow: flow.source)
    nodes = Nodes(snapshot)
    nodes.load(flow.target for flow in flows)
    earlier = {each.node.id: each.old_type for each in retyped}
    for node, old_type, new_type in retyped:
        reason = f"changed type from {old_type} to {new_type}"
        if node.id not in widened:
            yield Loss(node, Harm.RETYPED, reason, certain=False)
            continue
        short = [
            flow
            for flow in copies[node.id]
            if ids.is_column(flow.target) and (taken := narrowed(ColumnNode, nodes[flow.target]).type)
            if overflows(new_type, taken) and not overflows(old_type, earlier.get(flow.target) or taken)
        ]
        if short:
            reason += f", and no longer fits {', '.join(sorted({nodes[flow.target].name for flow in short}))}"
            yield Loss(node, Harm.RETYPED, reason, False, frozenset(flow.job for flow in short if flow.job))


def find_breaks(snapshot: Snapshot, losses: Sequence[Loss]) -> tuple[Break, ...]:
    nodes = Nodes(snapshot)
    uses = _uses(snapshot, nodes, losses)
    felt = [loss for loss in losses if uses[loss.node.id]]
    breaks = []
    for group in grouped(felt, lambda loss: (loss.harm, _change(loss), loss.only is None)).values():
        affected = _affected(snapshot, group)
        effects = {item.id: item.effect for item in affected}
        by_origin = grouped(affected, lambda item: item.via[0].source.id if item.via else item.id)
        for loss in group:
            dependents = _dependents(nodes, loss, uses[loss.node.id], effects)
            direct = {dependent.id for dependent in dependents}
            downstream = tuple(item for item in by_origin[loss.node.id] if item.id not in direct)
            breaks.append(Break(entity(loss.node), loss.harm, loss.reason, dependents, downstream))
    harms = list(Harm)
    return tuple(sorted(breaks, key=lambda each: (harms.index(each.harm), each.subject.name, each.subject.id)))


def _uses(snapshot: Snapshot, nodes: Nodes, losses: Sequence[Loss]) -> defaultdict[str, list[ActionEdge]]:
    """For each loss, the places that can run and that depend on it."""
    wanted = {node for loss in losses for node in (loss.node.id, ids.dataset_of(loss.node.id))}
    consumed = snapshot.scan_nodes(ConsumerNode)
    edges = snapshot.edges(wanted, Direction.IN, ActionEdge)
    of_columns = snapshot.edges([node.id for node in consumed], Direction.OUT, ReadEdge)
    naming: defaultdict[tuple[str, str | None], list[ActionEdge]] = defaultdict(list)
    for edge in live(nodes, [*(edge for edge in edges if ids.kind_of(edge.source) is not Kind.CONSUMER), *of_columns]):
        dataset = ids.dataset_of(edge.target)
        listed, any_column = (edge.columns, edge.any_column) if isinstance(edge, AccessEdge) else ((), False)
        columns = [ids.parts(edge.target)[-1]] if ids.is_column(edge.target) else listed
        whole = any_column or (ids.kind_of(edge.source) is Kind.CONSUMER and not columns)
        for column in [None, *(name.casefold() for name in columns), *(["*"] if whole else [])]:
            naming[dataset, column].append(edge)
    uses: defaultdict[str, list[ActionEdge]] = defaultdict(list)
    for loss in losses:
        node = loss.node.id
        keys = (ids.parts(node)[-1].casefold(), "*") if ids.is_column(node) else (None,)
        uses[node] = [edge for key in keys for edge in naming[ids.dataset_of(node), key] if _is_hurt(edge, loss)]
    return uses


def _is_hurt(edge: ActionEdge, loss: Loss) -> bool:
    if loss.only is not None:
        return edge.source in loss.only and edge.relation is Relation.READS
    if loss.harm is Harm.UNLOADED:
        return edge.relation is Relation.READS
    is_own_query = edge.relation is Relation.WRITES and ids.kind_of(edge.source) is Kind.VIEW
    return not is_own_query and not (edge.relation is Relation.USES and is_compiled_in(edge))


def _change(loss: Loss) -> Change:
    """To a call that no longer fits, a routine with other parameters is gone."""
    return Change.RETYPE if loss.harm is Harm.RETYPED and loss.node.kind is not Kind.ROUTINE else Change.DROP


def _affected(snapshot: Snapshot, alike: Sequence[Loss]) -> list[Affected]:
    subjects = [loss.node.id for loss in alike]
    if alike[0].only is not None:
        return []
    if alike[0].harm is Harm.UNLOADED:
        return list(gone_stale(snapshot, subjects))
    change = _change(alike[0])
    answer = impact(snapshot, subjects, change, columns=False, verdicts=False)
    return [item for item in answer.affected if item.effect is not Effect.DORMANT]


def _dependents(
    nodes: Nodes, loss: Loss, uses: Iterable[ActionEdge], effects: Mapping[str, Effect]
) -> tuple[Dependent, ...]:
    found = []
    for source, (edge, *_) in grouped(uses, lambda edge: edge.source).items():
        node = nodes[source]
        named = entity(node)
        otherwise = Effect.STALE if node.kind is Kind.CONSUMER else Effect.FAILS
        confidence = Confidence.EXACT
        if isinstance(edge, AccessEdge):
            confidence = Confidence.INFERRED if edge.any_column else edge.confidence
        found.append(
            Dependent(
                named.id,
                named.kind,
                named.name,
                named.database,
                named.version,
                Effect.STALE if loss.harm is Harm.UNLOADED else effects.get(source, otherwise),
                edge.relation.value,
                nodes.name(edge.step),
                edge.line if isinstance(edge, StatementEdge) else None,
                owner_of(node),
                confidence if loss.certain else Confidence.INFERRED,
            )
        )
    return tuple(sorted(found, key=lambda each: (SEVERITY[each.effect], each.name, each.id)))
