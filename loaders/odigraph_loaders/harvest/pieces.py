"""A fragment packed for the trip from a worker to the assembly, which unpacks only what it must relate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.msgpack import Decoder
from msgspec.structs import replace

from odigraph.config import SuppressedFlows
from odigraph.ids import dataset_of
from odigraph.liveness import Dormancy
from odigraph.model import Confidence, Edge, FeedEdge, Flow, FlowType, GapNode, RunEdge, Subtype, only
from odigraph.stores.batches import encoded, stamp_of
from odigraph.stores.protocol import UNNAMED_KINDS
from odigraph_loaders.harvest.bodies import AnyEdge, AnyNode, Body, BodyPart, decoded, encoded_flows
from odigraph_loaders.harvest.suppression import unsuppressed
from odigraph_loaders.harvest.unused_columns import named_but_unused
from odigraph_loaders.harvest.withholding.screening import Assumptions, screen
from odigraph_loaders.sources.datasets import Dataset
from odigraph_loaders.sources.fragment import Fragment, Outcome

_DIRECT = tuple(subtype for subtype in Subtype if subtype.type is FlowType.DIRECT)


class BodyFacts(Struct, array_like=True, gc=False):
    """What is known of a body without unpacking it."""

    stamps: list[bytes]
    """These stamp its nodes, edges and flows before masking. An empty part has an empty stamp."""
    jobs_with_gaps: list[str | None]
    assumptions: Assumptions | None
    """While they hold, masking leaves the body as it is. None if masking changes it anyway."""


class PieceSummary(Struct, array_like=True, gc=False):
    """What the assembly must relate to other fragments."""

    nodes: list[AnyNode]
    """Other fragments may refer to these nodes, or repeat them."""
    references: list[AnyEdge]
    """Edges with an end in another fragment, which may turn out to be missing."""
    datasets: dict[str, Dataset]
    unused_columns: list[str]
    coverage: dict[Outcome, int]
    logical_schemas: dict[str, bool]
    counts: dict[str, int]
    """This counts the body's nodes by kind, and its flows."""
    body: BodyFacts


_SUMMARIES = Decoder(PieceSummary)


class Piece(NamedTuple):
    """A packed fragment. While it lies in the cache, it takes almost no memory."""

    body: Body

    def summary(self) -> PieceSummary:
        summary: PieceSummary = decoded(self.body.read(BodyPart.SUMMARY), _SUMMARIES)
        return summary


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
    own += _feeds(flows)
    parts = encoded(private) if private else b"", encoded(own) if own else b"", encoded_flows(flows)
    assumptions, words = screen(private, own, flows)
    jobs_with_gaps = list(dict.fromkeys(gap.job for gap in only(GapNode, private)))
    summary = PieceSummary(
        nodes=[node for node in fragment.nodes.values() if node.kind not in UNNAMED_KINDS],
        references=references,
        datasets=fragment.datasets,
        unused_columns=sorted(named_but_unused(fragment, dormancy.covers)),
        coverage=fragment.coverage,
        logical_schemas=fragment.logical_schemas,
        counts=Counter(node.kind.value for node in private) + Counter(flows=len(flows)),
        body=BodyFacts([part and stamp_of(part) for part in parts], jobs_with_gaps, assumptions),
    )
    return Piece(Body((*parts, words, encoded(summary))))


def _feeds(flows: Iterable[Flow]) -> list[Edge]:
    feeds: dict[tuple[str, str, str | None], tuple[Confidence, bool]] = {}
    table = cache(dataset_of)
    distinct = {(table(f.source), table(f.target), f.step, f.confidence, f.subtype in _DIRECT): None for f in flows}
    for source, target, step, confidence, is_direct in distinct:
        surest, any_direct = feeds.get((source, target, step), (confidence, is_direct))
        # The surest flow speaks for the pair, and the names happen to sort in that order.
        feeds[source, target, step] = min(surest, confidence), any_direct or is_direct
    return [FeedEdge(*ends, confidence=confidence, direct=direct) for ends, (confidence, direct) in feeds.items()]
