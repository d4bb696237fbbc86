"""Both sides of a comparison from flows written `S.A.X>S.B.X`, or `S.A.X~S.B.X` for a condition."""

import re

from odigraph.comparison import compare, lineage_from_rows, name_rules
from odigraph.model import Confidence, Flow, Subtype
from tests.graphs import Sketch


def odi(flows):
    """An end with two parts is a whole table."""
    sketch = Sketch()
    job = sketch.job("mapping:M")

    def end(name):
        schema, table, *column = name.split(".")
        dataset = sketch.dataset(f"{schema}.{table}")
        return sketch.column(dataset, *column) if column else dataset

    for flow in flows.split():
        source, arrow, target = re.split("([>~])", flow)
        subtype = (
            Subtype.IDENTITY if arrow == ">" else Subtype.CONDITIONAL if target.count(".") == 2 else Subtype.FILTER
        )
        sketch.flows.append(Flow(end(source), end(target), subtype, Confidence.EXACT, job, None, 1, f"from {source}"))
    return sketch


def unity_rows(flows):
    """All in the catalog `c`. `?` stands for `>` where Unity saw the flow through a view."""
    for flow in flows.split():
        source, arrow, target = re.split("([>?])", flow)
        row = {"direct_access": arrow == ">"}
        for side, name in (("source", source), ("target", target)):
            schema, table, *column = name.split(".")
            row |= {f"{side}_table_full_name": f"c.{schema}.{table}", f"{side}_column_name": next(iter(column), None)}
        yield row


def compared(folder, sketch, unity, maps=("*=c.*",), settings=None):
    with (odi(sketch) if isinstance(sketch, str) else sketch).open(folder) as graph:
        return graph.ask(compare, lineage_from_rows(unity_rows(unity)), name_rules(maps, settings))


def statuses(result):
    found = {f"{flow.source}>{flow.target}": flow.status.value for flow in result.flows}
    assert len(found) == len(result.flows)
    return found
