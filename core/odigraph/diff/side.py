"""One of the two graphs, with the nodes that are few enough to hold: all but steps and columns."""

from collections.abc import Iterable

from odigraph.model import JOB_KINDS, DatasetNode, Edge, Kind, Node, node_type
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import Versions
from odigraph.stores.protocol import Snapshot

DEFINITION_KINDS = frozenset({Kind.FUNCTION, Kind.SEQUENCE, Kind.KM, Kind.CONSUMER})
BATCH = 200
"""Jobs or datasets in one round trip, so that memory stays flat."""


class Side:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.datasets = {node.id: node for node in snapshot.scan_nodes(DatasetNode)}
        self.objects = {
            node.id: node
            for node in snapshot.scan_nodes(*map(node_type, JOB_KINDS | DEFINITION_KINDS))
            if not node.attributes.get("placeholder")
        }
        """Jobs and definitions. One that is referred to, but was not harvested, is not there."""
        self.versions = Versions(snapshot)
        self.has_models = self.has(Kind.MODEL) or any(map(is_declared, self.datasets.values()))

    def has(self, kind: Kind) -> bool:
        return bool(self.snapshot.info.counts.get(kind))


def is_declared(node: Node) -> bool:
    """Whether a model, DDL or the dictionary has this dataset or column. Otherwise only code names it."""
    keys = ("position", "type") if node.kind is Kind.COLUMN else ("described", "models")
    return any(node.attributes.get(key) for key in keys)


def live(nodes: Nodes, edges: Iterable[Edge]) -> list[Edge]:
    """Those that stem from code that can run."""
    edges = list(edges)
    nodes.load_places(edge.step or edge.source for edge in edges)
    return [edge for edge in edges if not nodes.is_dormant(edge.step or edge.source)]
