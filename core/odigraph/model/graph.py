"""Flows, and a whole graph with its description."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from odigraph.model.edges import Edge
from odigraph.model.nodes import Node
from odigraph.model.terms import JOB_KINDS, Confidence, Subtype


class Flow(NamedTuple):
    """Data moving from a column to a column, with its evidence.

    `target` is a dataset where the source shapes all its rows. Both ends are datasets where only the tables are
    known. `job` and `step` are node ids; a flow that the user declared may have neither.
    """

    source: str
    target: str
    subtype: Subtype
    confidence: Confidence
    job: str | None
    step: str | None
    line: int | None
    """The one that names the source column, where the step's code does."""
    expression: str | None
    on_source: bool = False
    """The line counts in the step's source command."""


@dataclass(frozen=True, slots=True)
class GraphInfo:
    """Where a graph came from. `inputs` are absolute paths, and URLs without credentials."""

    context: str | None
    harvested_at: str
    inputs: tuple[str, ...]
    counts: Mapping[str, int]
    """Nodes by kind, and "flows"."""
    coverage: Mapping[str, int] = field(default_factory=dict)
    """Commands that ended as "traced", "irrelevant" or "gap"."""
    logs: Mapping[str, str] | None = None
    """The period ("from", "to") that run logs cover. None means that usage is unknown."""
    stamp: str | None = field(default=None, compare=False, repr=False)
    """Two graphs with the same stamp were made from the same files, by the same code and settings."""

    def shown(self) -> dict[str, Any]:
        """The fields that commands print."""
        return {key: value for key, value in asdict(self).items() if key != "stamp"}

    @property
    def jobs(self) -> int:
        return sum(self.counts.get(kind, 0) for kind in JOB_KINDS)


class Graph(NamedTuple):
    """A whole graph on its way into a store. The streams are read once, in this order."""

    info: GraphInfo
    nodes: Iterable[Node]
    edges: Iterable[Edge]
    flows: Iterable[Flow]
