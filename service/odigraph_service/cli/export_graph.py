from typing import Annotated, Literal

import odigraph
from odigraph.model import Edge, Node
from odigraph.stores import DEFAULT_STORE
from odigraph.stores.protocol import FORMAT_VERSION
from odigraph_service.cli.options import FORMAT, StoreOption
from odigraph_service.cli.output import print_json


def command(store: StoreOption = DEFAULT_STORE, output: Annotated[Literal["json"], FORMAT] = "json") -> None:
    """Print every node, edge and flow with all that is stored about it, one to a line.

    The harvest's time and input paths are left out, so equal graphs give equal output.

    \b
    Examples:
      odigraph export graph > graph.json
    """
    with odigraph.open(store) as graph, graph.store.snapshot() as snapshot:
        info = snapshot.info
        print_json(
            {
                "format": FORMAT_VERSION,
                "context": info.context,
                "counts": dict(sorted(info.counts.items())),
                "coverage": info.coverage,
                "logs": info.logs,
                "nodes": map(_node, snapshot.scan_nodes(Node)),
                "edges": map(_edge, snapshot.scan_edges(Edge)),
                "flows": snapshot.scan_flows(),
            }
        )


def _node(node: Node) -> dict[str, object]:
    return {"id": node.id, "kind": node.kind, "name": node.name, "attributes": node.attributes}


def _edge(edge: Edge) -> dict[str, object]:
    ends = {"relation": edge.relation, "source": edge.source, "target": edge.target, "step": edge.step}
    return ends | {"attributes": edge.attributes}
