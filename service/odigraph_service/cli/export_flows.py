from typing import Annotated, Literal

import odigraph
from odigraph.queries.formats import field_names
from odigraph.queries.records import FlowRecord
from odigraph.stores import DEFAULT_STORE
from odigraph_service.cli.options import FORMAT, StoreOption
from odigraph_service.cli.output import print_csv, print_json


def command(store: StoreOption = DEFAULT_STORE, output: Annotated[Literal["json", "csv"], FORMAT] = "json") -> None:
    """Print every flow with its evidence, those of every scenario version included.

    \b
    Examples:
      odigraph export flows > flows.json
      odigraph export flows --format csv > flows.csv
    """
    with odigraph.open(store) as graph:
        graph.info()  # A missing store is reported before anything is printed.
        if output == "csv":
            print_csv(graph.flows(), field_names(FlowRecord))
        else:
            print_json(graph.flows())
