"""What the analysis has found so far: for each node its worst effect, and the shortest way to it."""

from collections import defaultdict
from typing import NamedTuple

from odigraph.impact.answer import Cause, Effect
from odigraph.model import Confidence, Edge, Flow, FlowType, Subtype

SEVERITY = {effect: rank for rank, effect in enumerate(Effect)}
"""Lower is worse."""
_CONFIDENCES = {confidence.value: confidence for confidence in Confidence}
_CAUSES = {subtype: Cause.FED_BY if subtype.type is FlowType.DIRECT else Cause.FILTERED_BY for subtype in Subtype}


class Trail(NamedTuple):
    """A chain of evidence from a subject to `node`. Chains share their beginnings, so no path is ever copied."""

    node: str
    distance: int = 0
    before: "Trail | None" = None
    cause: Cause = Cause.READS
    job: str | None = None
    step: str | None = None
    line: int | None = None
    confidence: Confidence = Confidence.EXACT

    def then(self, node: str, cause: Cause, job: str | None, edge: Edge, certain: bool = True) -> "Trail":
        confidence = _CONFIDENCES[edge.attributes.get("confidence", "exact")] if certain else Confidence.INFERRED
        return Trail(node, self.distance + 1, self, cause, job, edge.step, edge.attributes.get("line"), confidence)

    def along(self, flow: Flow, node: str) -> "Trail":
        """`node` is the flow's target, or the dataset that holds it."""
        cause = _CAUSES[flow.subtype]
        return Trail(node, self.distance + 1, self, cause, flow.job, flow.step, flow.line, flow.confidence)

    @property
    def origin(self) -> str:
        trail = self
        while trail.before:
            trail = trail.before
        return trail.node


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

    def add(self, effect: Effect, trail: Trail) -> None:
        node = trail.node
        if node in self.subjects:
            return
        known = self.worst.get(node)
        if known is None or (SEVERITY[effect], trail.distance) < (SEVERITY[known[0]], known[1].distance):
            self.worst[node] = effect, trail
        if known is None or trail.distance < self.nearest[node].distance:
            self.nearest[node] = trail

    def note(self, node: str, text: str) -> None:
        self.notes[node][text] = None
