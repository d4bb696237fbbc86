"""A job's steps and calls by name, for comparing."""

from odigraph.ids import job_of
from odigraph.model import Kind

_LINKS = ("parent", "on_ok", "on_ko", "on_error")


def steps(graph, job, *attributes):
    """By name: the one attribute asked for, or a tuple of several. Links to other steps are names too."""
    found = {}
    for node in graph.nodes.values():
        if node.kind is Kind.STEP and graph.name(job_of(node.id)) == job:
            facts = node.attributes
            values = [graph.name(facts.get(a)) if a in _LINKS else facts.get(a) for a in attributes]
            found[node.name] = values[0] if len(values) == 1 else tuple(values)
    return found


def runs(graph, job, *attributes):
    """(callee's id, attributes...) for each call."""
    edges = (edge for edge in graph.edges if edge.relation == "runs" and graph.name(edge.source) == job)
    return {(edge.target, *map(edge.attributes.get, attributes)) for edge in edges}


def accesses(graph, job):
    edges = (edge for edge in graph.edges if edge.relation in ("reads", "writes") and graph.name(edge.source) == job)
    return {(edge.operation, graph.name(edge.target)) for edge in edges}


def datasets(graph):
    return {node.name for node in graph.nodes.values() if node.kind is Kind.DATASET}


def gaps(graph, job=None):
    return sorted((gap["reason"], gap["detail"]) for gap in graph.gaps(job))
