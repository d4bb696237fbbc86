"""Harvests files for a test, and shows the graph in forms that are easy to compare."""

from odigraph.config import Config
from odigraph.model import Edge, FlowType, Kind, Node
from odigraph.stores import open_store
from odigraph_loaders.harvest.pipeline import HarvestOptions, harvest


class Harvested:
    def __init__(self, folder, *inputs, config=None, **options):
        self.location = str(folder / "graph.db")
        store = open_store(self.location)
        options = HarvestOptions(config=config or Config(), **{"workers": 1, "replace": True} | options)
        self.result = harvest([str(path) for path in inputs], store, folder / "graph.db.cache", options)
        with store.snapshot() as snapshot:
            self.nodes = {node.id: node for node in snapshot.scan_nodes(Node)}
            self.edges = list(snapshot.scan_edges(Edge))
            self.flows = list(snapshot.scan_flows())

    def name(self, id_):
        return self.nodes[id_].name if id_ else None

    def node(self, name, kind=None):
        [node] = [n for n in self.nodes.values() if n.name == name and (n.kind == kind if kind else n.kind != "step")]
        return node

    def flow_set(self, job=None):
        """(source, target, subtype) by name."""
        flows = (flow for flow in self.flows if job in (None, self.name(flow.job)))
        return {(self.name(flow.source), self.name(flow.target), flow.subtype.value) for flow in flows}

    def direct(self, job=None):
        flows = (flow for flow in self.flows if job in (None, self.name(flow.job)))
        return {(self.name(f.source), self.name(f.target)) for f in flows if f.subtype.type is FlowType.DIRECT}

    def related(self, relation):
        """(source, target) by name."""
        return {(self.name(edge.source), self.name(edge.target)) for edge in self.edges if edge.relation == relation}

    def gaps(self, job=None):
        gaps = (node.attributes for node in self.nodes.values() if node.kind is Kind.GAP)
        return [gap for gap in gaps if job in (None, self.name(gap.get("job")))]
