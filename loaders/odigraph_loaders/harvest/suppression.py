"""Leaves out the flows that odigraph.toml says are false."""

from collections.abc import Sequence

from odigraph.config import SuppressedFlows
from odigraph.ids import dataset_of
from odigraph.model import Flow
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.settings.patterns import matches


def unsuppressed(fragment: Fragment, rules: Sequence[SuppressedFlows]) -> list[Flow]:
    def covers(pattern: str, end: str) -> bool:
        dataset = fragment.datasets[dataset_of(end)]
        column = dataset.columns.get(end)
        return matches(pattern, str(dataset.table)) or bool(column and matches(pattern, f"{dataset.table}.{column}"))

    def is_suppressed(flow: Flow) -> bool:
        job = fragment.nodes.get(flow.job or "")
        return any(
            matches(rule.job, job.name if job else "")
            and covers(rule.source, flow.source)
            and covers(rule.target, flow.target)
            for rule in rules
        )

    return [flow for flow in fragment.flows if not is_suppressed(flow)]
