"""A scenario version whose copies, from different repositories, hold different code. Any of them may be what runs."""

from collections.abc import Iterable

from msgspec.structs import replace

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import (
    AccessEdge,
    Confidence,
    Edge,
    Node,
    RunEdge,
    ScenarioNode,
    ScheduleEdge,
    WriteEdge,
    narrowed,
    only,
)
from odigraph.wording import listed
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.shared.job_index import called_id, is_rival, version_of
from odigraph_loaders.trace import Gap


def mark_rival(fragment: Fragment, scenario: Head) -> None:
    """Makes all that the copy does inferred, with a gap that names every copy's file."""
    inferred = Confidence.INFERRED
    fragment.flows = dict.fromkeys(flow._replace(confidence=inferred) for flow in fragment.flows)
    fragment.edges = [
        replace(edge, confidence=inferred) if isinstance(edge, AccessEdge) else edge for edge in fragment.edges
    ]
    if is_rival(scenario):
        fragment.add(replace(narrowed(ScenarioNode, fragment.nodes[scenario.id]), copy_of=called_id(scenario)))
    files = listed([source for _, source in scenario.rivals], len(scenario.rivals))
    detail = f"{scenario.name}@{version_of(scenario)} is defined differently in {files}. Each copy is traced"
    written = (fragment.datasets[edge.target].table for edge in only(WriteEdge, fragment.edges))
    gap = Gap(Reason.CONFLICTING_DEFINITIONS, detail, mentions=tuple(written))
    fragment.add_gap(scenario.id, None, gap, file=scenario.rivals[0][1])


def calls_of_rivals(nodes: Iterable[Node], edges: Iterable[Edge]) -> list[Edge]:
    """Whatever runs or schedules one copy does so with the others too."""
    copies = (node for node in only(ScenarioNode, nodes) if node.copy_of)
    rivals = grouped(copies, lambda node: node.copy_of)
    calls = (edge for edge in edges if isinstance(edge, RunEdge | ScheduleEdge))
    return [replace(call, target=rival.id) for call in calls for rival in rivals.get(call.target, ())]
