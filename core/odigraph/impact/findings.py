"""What the analysis has found so far: for each node its worst effect, and the shortest way to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec import Struct

from odigraph import ids
from odigraph.checkpoints import checkpoint
from odigraph.impact.answer import Cause, Effect
from odigraph.iterables import batched
from odigraph.logic.lines import cited_lines
from odigraph.model import AccessEdge, Confidence, Edge, FeedEdge, Flow, FlowType, RunEdge, Subtype

SEVERITY = {effect: rank for rank, effect in enumerate(Effect)}
"""Lower is worse."""
_CAUSES = {subtype: Cause.FED_BY if subtype.type is FlowType.DIRECT else Cause.FILTERED_BY for subtype in Subtype}
_ITEMS_PER_CHECKPOINT = 1_000
_Item = TypeVar("_Item")
_CAUSE_NAMES = {cause.value: cause for cause in Cause}


def with_checkpoints(items: Iterable[_Item]) -> Iterator[_Item]:
    """Lets a question be held up or ended in a long loop that does not read the store."""
    for batch in batched(items, _ITEMS_PER_CHECKPOINT):
        checkpoint(0)
        yield from batch


def cause_of(edge: Edge) -> Cause:
    """A job that reads, writes, runs or uses something is affected for that very cause."""
    return _CAUSE_NAMES[edge.relation]


class Trail(Struct, frozen=True, gc=False):
    """A chain of evidence from a subject to `node`. Chains share their beginnings, so no path is ever copied."""

    node: str
    distance: int = 0
    before: "Trail | None" = None
    cause: Cause = Cause.READS
    job: str | None = None
    step: str | None = None
    line: int | None = None
    confidence: Confidence = Confidence.EXACT
    on_source: bool = False
    weakest: Confidence = Confidence.EXACT
    """The confidence of the whole chain."""
    start: str | None = None
    """The chain's first node, for any trail but that one."""

    def then(self, node: str, cause: Cause, job: str | None, edge: Edge, certain: bool = True) -> "Trail":
        confidence, line, on_source = Confidence.EXACT, None, False
        if isinstance(edge, AccessEdge):
            confidence, on_source = edge.confidence, edge.on_source
            line = cited_lines(edge, self.node)[0] if ids.dataset_of(self.node) == edge.target else edge.line
        elif isinstance(edge, FeedEdge):
            confidence = edge.confidence
        elif isinstance(edge, RunEdge):
            line = edge.line
        return self.to(node, cause, job, edge.step, line, confidence if certain else Confidence.INFERRED, on_source)

    def along(self, flow: Flow, node: str) -> "Trail":
        """`node` is the flow's target, or the dataset that holds it."""
        return self.to(node, _CAUSES[flow.subtype], flow.job, flow.step, flow.line, flow.confidence, flow.on_source)

    def to(
        self,
        node: str,
        cause: Cause,
        job: str | None = None,
        step: str | None = None,
        line: int | None = None,
        confidence: Confidence = Confidence.EXACT,
        on_source: bool = False,
    ) -> "Trail":
        weakest = confidence if confidence is self.weakest else self.weakest.combined(confidence)
        start = self.start or self.node
        return Trail(node, self.distance + 1, self, cause, job, step, line, confidence, on_source, weakest, start)

    @property
    def origin(self) -> str:
        return self.start or self.node


def _rank(effect: Effect, trail: Trail) -> tuple[int, int, bool]:
    return SEVERITY[effect], trail.distance, trail.weakest is Confidence.INFERRED


class Findings:
    def __init__(self, subjects: set[str]) -> None:
        self.subjects = subjects
        self.worst: dict[str, tuple[Effect, Trail]] = {}
        self.nearest: dict[str, Trail] = {}
        self.notes: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.masked: dict[str, list[str]] = {}
        """For a failing job, the names of the jobs that create again what it misses."""
        self.emptiers: defaultdict[str, dict[str, Trail]] = defaultdict(dict)
        """For an emptied dataset, the evidence against each job that clears it."""
        self.settled: frozenset[str] = frozenset()

    def settle(self) -> None:
        """What is found from now on only may happen, so it replaces nothing that is known."""
        self.settled = frozenset(self.worst)

    def add(self, effect: Effect, trail: Trail) -> None:
        node = trail.node
        if node in self.subjects or node in self.settled:
            return
        known = self.worst.get(node)
        if known is None:
            self.worst[node], self.nearest[node] = (effect, trail), trail
            return
        if _rank(effect, trail) < _rank(*known):
            self.worst[node] = effect, trail
        if trail.distance < self.nearest[node].distance:
            self.nearest[node] = trail

    def note(self, node: str, text: str) -> None:
        if node not in self.settled:
            self.notes[node][text] = None
