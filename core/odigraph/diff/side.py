"""One of the two graphs, with the nodes that are few enough to hold: all but steps and columns."""

from collections.abc import Iterable

from odigraph.model import (
    ColumnNode,
    ConsumerNode,
    DatasetNode,
    EdgeT,
    FunctionNode,
    JobNode,
    Kind,
    KmNode,
    Node,
    ProjectObjectNode,
    SequenceNode,
    kinds_of,
)
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import Versions
from odigraph.stores.protocol import Snapshot

_DEFINITIONS = (FunctionNode, SequenceNode, KmNode, ConsumerNode)
DEFINITION_KINDS = kinds_of(*_DEFINITIONS)
BATCH = 200
"""Jobs or datasets in one round trip, so that memory stays flat."""


class ComparedGraph:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.datasets = {node.id: node for node in snapshot.scan_nodes(DatasetNode)}
        self.objects: dict[str, Node] = {
            node.id: node
            for node in snapshot.scan_nodes(JobNode, *_DEFINITIONS)
            if not (isinstance(node, ProjectObjectNode) and node.placeholder)
        }
        """Jobs and definitions. One that is referred to, but was not harvested, is not there."""
        self.versions = Versions(snapshot)
        self.has_models = self.has(Kind.MODEL) or any(map(is_declared, self.datasets.values()))

    def has(self, kind: Kind) -> bool:
        return bool(self.snapshot.info.counts.get(kind))


def is_declared(node: DatasetNode | ColumnNode) -> bool:
    """Whether a model, DDL or the dictionary has this dataset or column. Otherwise only code names it."""
    if isinstance(node, ColumnNode):
        return bool(node.position or node.type)
    return bool(node.described or node.models)


def live(nodes: Nodes, edges: Iterable[EdgeT]) -> list[EdgeT]:
    """The edges that stem from code that can run."""
    edges = list(edges)
    nodes.load_places(edge.step or edge.source for edge in edges)
    return [edge for edge in edges if not nodes.is_dormant(edge.step or edge.source)]
