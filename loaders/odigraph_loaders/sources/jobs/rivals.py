"""A scenario version whose copies, from different repositories, hold different code. Any of them may be what runs."""

from collections.abc import Iterable

import msgspec

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import Confidence, Edge, Kind, Node, Relation, with_attributes
from odigraph.wording import listed
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.shared.job_index import called_id, is_rival, version_of
from odigraph_loaders.trace import Gap

_ACCESSES = (Relation.READS, Relation.WRITES)


def mark_rival(fragment: Fragment, scenario: Head) -> None:
    """Makes all that the copy does inferred, with a gap that names every copy's file."""
    inferred = Confidence.INFERRED
    fragment.flows = dict.fromkeys(flow._replace(confidence=inferred) for flow in fragment.flows)
    fragment.edges = [
        with_attributes(edge, {**edge.attributes, "confidence": inferred.value}) if edge.relation in _ACCESSES else edge
        for edge in fragment.edges
    ]
    if is_rival(scenario):
        node = fragment.nodes[scenario.id]
        fragment.nodes[node.id] = with_attributes(node, {**node.attributes, "copy_of": called_id(scenario)})
    files = listed([source for _, source in scenario.rivals], len(scenario.rivals))
    detail = f"{scenario.name}@{version_of(scenario)} is defined differently in {files}. Each copy is traced"
    written = (fragment.datasets[edge.target].table for edge in fragment.edges if edge.relation is Relation.WRITES)
    gap = Gap(Reason.CONFLICTING_DEFINITIONS, detail, mentions=tuple(written))
    fragment.add_gap(scenario.id, None, gap, file=scenario.rivals[0][1])


def calls_of_rivals(nodes: Iterable[Node], edges: Iterable[Edge]) -> list[Edge]:
    """Whatever runs or schedules one copy does so with the others too."""
    copies = (node for node in nodes if node.kind is Kind.SCENARIO and "copy_of" in node.attributes)
    rivals = grouped(copies, lambda node: node.attributes["copy_of"])
    calls = (edge for edge in edges if edge.relation in (Relation.RUNS, Relation.SCHEDULES))
    return [msgspec.structs.replace(call, target=rival.id) for call in calls for rival in rivals.get(call.target, ())]
