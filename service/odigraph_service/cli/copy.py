"""`odigraph copy`."""

from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from odigraph.errors import InputError
from odigraph.model import Edge, Graph, Node
from odigraph.stores import open_store
from odigraph.wording import counted
from odigraph_loaders.harvest.safeguards import check_replacement
from odigraph_service.cli.options import STORE_HELP, ReplaceOption, ReportFormat, named_store
from odigraph_service.cli.output import print_json, print_lines


def command(
    source: Annotated[str, typer.Argument(metavar="FROM", callback=named_store, help=STORE_HELP)],
    target: Annotated[
        str, typer.Argument(metavar="TO", callback=named_store, help="The same. Its graph is replaced, all at once.")
    ],
    replace_graph: ReplaceOption = False,
    output: ReportFormat = "text",
) -> None:
    """Copy the graph to another store, with its harvest date and all else that is stored.

    \b
    Examples:
      odigraph copy odigraph.db neo4j://localhost:7687
      odigraph copy neo4j://localhost:7687 2026-03-01.db
    """
    with closing(open_store(source)) as origin, closing(open_store(target)) as destination:
        if origin.location == destination.location:
            raise InputError(f"FROM and TO are both {origin.location}.")
        with origin.snapshot() as snapshot:
            info = snapshot.info
            graph = Graph(info, snapshot.scan_nodes(Node), snapshot.scan_edges(Edge), snapshot.scan_flows())
            destination.replace(graph, None if replace_graph else partial(check_replacement, new=info))
    if output == "json":
        print_json({"from": origin.location, "to": destination.location} | info.shown())
    else:
        sizes = f"{counted(info.jobs, 'job')}, {counted(info.counts.get('flows', 0), 'flow')}"
        print_lines([f"Copied the graph of {info.harvested_at} ({sizes}) to {destination.location}."])
