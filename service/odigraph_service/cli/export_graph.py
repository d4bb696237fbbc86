import json
from collections.abc import Iterator
from typing import Annotated, Literal

import odigraph
from odigraph.stores.protocol import FORMAT_VERSION, Snapshot
from odigraph_service.cli.options import DEFAULT_STORE, FORMAT, StoreOption
from odigraph_service.cli.output import json_array, print_raw


def command(store: StoreOption = DEFAULT_STORE, output: Annotated[Literal["json"], FORMAT] = "json") -> None:
    """Print every node, edge and flow with all that is stored about it, one to a line.

    The harvest's time and input paths are left out, so equal graphs give equal output.

    \b
    Examples:
      odigraph export graph > graph.json
    """
    with odigraph.open(store) as graph, graph.store.snapshot() as snapshot:
        print_raw(_document(snapshot))


def _document(snapshot: Snapshot) -> Iterator[str]:
    info = snapshot.info
    facts = {"context": info.context, "counts": info.counts, "coverage": info.coverage, "logs": info.logs}
    yield json.dumps({"format": FORMAT_VERSION, **facts}, sort_keys=True).removesuffix("}")
    for key, scan in (("nodes", snapshot.scan_nodes), ("edges", snapshot.scan_edges), ("flows", snapshot.scan_flows)):
        yield f',"{key}": '
        yield from json_array(scan())
    yield "}\n"
