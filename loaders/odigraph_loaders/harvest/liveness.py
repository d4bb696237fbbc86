"""Which scenario versions can still run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from odigraph.model import Edge, Kind, Node, Relation


def scenario_statuses(nodes: Mapping[str, Node], edges: Iterable[Edge]) -> dict[str, str]:
    """Designs and load plans are always live. A scenario is live if it is called, has run, or is the latest."""
    callees = defaultdict(list)
    for edge in edges:
        enabled = edge.relation is Relation.RUNS and edge.attributes.get("enabled")
        scheduled = edge.relation is Relation.SCHEDULES and nodes[edge.source].attributes.get("active")
        if (enabled or scheduled) and edge.source != edge.target:
            callees[edge.source].append(edge.target)
    statuses = {
        node.id: "run" if "runs" in node.attributes else "latest" if node.attributes.get("latest") else "superseded"
        for node in nodes.values()
        if node.kind is Kind.SCENARIO
    }
    live = [caller for caller in callees if statuses.get(caller) != "superseded"]
    while live:
        for callee in callees.pop(live.pop(), ()):
            if callee in statuses:
                statuses[callee] = "called"
                live.append(callee)
    return statuses
