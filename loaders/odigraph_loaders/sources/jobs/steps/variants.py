"""Which of a task's edges belong to only some of the ways in which its job is called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from odigraph.model import AccessEdge, ActionEdge, JobNode, Operation, narrowed
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.jobs.steps.tracing import TracedTask
from odigraph_loaders.trace import Trace, dataset_id

_Action = tuple[str, Operation | None, frozenset[str]]
"""The target of an edge, its operation and its columns."""


def mark_variants(
    fragment: Fragment, first_edge: int, outcomes: Sequence[TracedTask], variants: tuple[tuple[str, ...], ...]
) -> None:
    """Of one task's edges, each that only some variants have is given their numbers. The job then lists them all."""
    if len(variants) < 2:
        return
    having: dict[_Action, set[int]] = defaultdict(set)
    for outcome in outcomes:
        for action in (*_actions(outcome.source), *_actions(outcome.target)):
            having[action].add(outcome.variant)
    for position, edge in enumerate(fragment.edges[first_edge:], first_edge):
        if isinstance(edge, AccessEdge):
            own = having[edge.target, edge.operation, frozenset(edge.columns)]
        else:
            own = having[edge.target, None, frozenset()]
        if 0 < len(own) < len(variants) and isinstance(edge, ActionEdge):
            fragment.edges[position] = replace(edge, variants=tuple(sorted(own)))
            fragment.add(replace(narrowed(JobNode, fragment.nodes[edge.source]), variants=variants))


def _actions(trace: Trace) -> Iterator[_Action]:
    for access in trace.accesses:
        yield dataset_id(access.table), access.operation, access.columns
    for target in (*trace.uses, *(call.job for call in trace.calls)):
        yield target, None, frozenset()
