"""Short forms of a harvested graph, for expectations that can be read at a glance."""

from odigraph.model import Operation


def flows(graph, job="Load"):
    """Such as "ORDERS.ID > OUT.A IDENTITY", without schemas and with a question mark if inferred."""

    def short(id_):
        return graph.name(id_).partition(".")[2]

    return {
        f"{short(flow.source)} > {short(flow.target)} {flow.subtype}{'?' if flow.confidence == 'inferred' else ''}"
        for flow in graph.flows
        if graph.name(flow.job) == job
    }


def lines(text):
    return {" ".join(line.split()) for line in text.strip().splitlines()}


def steps(graph, job="Load"):
    found = [graph.nodes[edge.target] for edge in graph.edges if graph.name(edge.source) == job]
    return sorted((node for node in found if node.kind == "step"), key=lambda step: step.order)


def access_edges(graph, job="Load"):
    edges = [edge for edge in graph.edges if edge.relation in ("reads", "writes") and graph.name(edge.source) == job]
    return sorted(edges, key=lambda edge: (graph.nodes[edge.step].order, edge.order))


def actions(graph, job="Load"):
    """In the order in which they happen, such as "truncate T.OUT"."""
    return [f"{edge.operation} {graph.name(edge.target)}" for edge in access_edges(graph, job)]


def columns_read(graph, job="Load"):
    reads = (edge for edge in access_edges(graph, job) if edge.operation == Operation.SELECT)
    return {graph.name(edge.target): list(edge.columns) for edge in reads}


def reasons(graph, job="Load"):
    return sorted(gap["reason"] for gap in graph.gaps(job))
