"""A fragment packed for the trip from a worker to the assembly, which unpacks only what it must relate."""

import pickle
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from odigraph.config import SuppressedFlows
from odigraph.ids import dataset_of
from odigraph.liveness import Dormancy
from odigraph.model import Confidence, Edge, FeedEdge, Flow, FlowType, Node, RunEdge, Subtype
from odigraph.stores.protocol import UNNAMED_KINDS
from odigraph_loaders.harvest.suppression import unsuppressed
from odigraph_loaders.harvest.unused_columns import named_but_unused
from odigraph_loaders.sources.datasets import Dataset
from odigraph_loaders.sources.fragment import Fragment, Outcome

_DIRECT = tuple(subtype for subtype in Subtype if subtype.type is FlowType.DIRECT)


class Piece(NamedTuple):
    nodes: list[Node]
    """Those that other fragments may refer to or repeat."""
    references: list[Edge]
    """Edges with an end in another fragment, which may turn out to be missing."""
    datasets: dict[str, Dataset]
    unused_columns: frozenset[str]
    coverage: Counter[Outcome]
    logical_schemas: dict[str, bool]
    counts: Counter[str]
    """Of what is packed."""
    packed_nodes: bytes
    packed_edges: bytes
    packed_flows: bytes


def pack(fragment: Fragment, suppressed: Sequence[SuppressedFlows] = ()) -> Piece:
    flows = unsuppressed(fragment, suppressed) if suppressed else list(fragment.flows)
    private = [node for node in fragment.nodes.values() if node.kind in UNNAMED_KINDS]
    dormancy = Dormancy(private)
    own, references = [], []
    for edge in fragment.edges:
        if isinstance(edge, RunEdge) and dormancy.covers(edge.step):
            edge = replace(edge, enabled=False)
        target = fragment.nodes.get(edge.target)
        if edge.source in fragment.nodes and (
            edge.target in fragment.datasets or (target and target.kind in UNNAMED_KINDS)
        ):
            own.append(edge)
        else:
            references.append(edge)
    return Piece(
        nodes=[node for node in fragment.nodes.values() if node.kind not in UNNAMED_KINDS],
        references=references,
        datasets=fragment.datasets,
        unused_columns=named_but_unused(fragment, dormancy.covers),
        coverage=fragment.coverage,
        logical_schemas=fragment.logical_schemas,
        counts=Counter(node.kind.value for node in private) + Counter(flows=len(flows)),
        packed_nodes=_packed(private),
        packed_edges=_packed(own + _feeds(flows)),
        packed_flows=_packed(list(map(tuple, flows))),
    )


def _packed(records: Sequence[object]) -> bytes:
    # Plain tuples pickle several times faster than named ones.
    return pickle.dumps(records, pickle.HIGHEST_PROTOCOL)


def _feeds(flows: Iterable[Flow]) -> list[Edge]:
    feeds: dict[tuple[str, str, str | None], tuple[Confidence, bool]] = {}
    table = cache(dataset_of)
    distinct = {(table(f.source), table(f.target), f.step, f.confidence, f.subtype in _DIRECT): None for f in flows}
    for source, target, step, confidence, is_direct in distinct:
        surest, any_direct = feeds.get((source, target, step), (confidence, is_direct))
        # The surest flow speaks for the pair, and the names happen to sort in that order.
        feeds[source, target, step] = min(surest, confidence), any_direct or is_direct
    return [FeedEdge(*ends, confidence=confidence, direct=direct) for ends, (confidence, direct) in feeds.items()]
