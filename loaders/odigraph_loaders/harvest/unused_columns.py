"""Columns that a described table does not have, and that no running code reads or loads.

An old scenario version, a disabled task or a forgotten CREATE TABLE may name them. They stay in the graph for the
sake of that code's lineage, but their table does not contain them.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from odigraph.model import AccessEdge, ColumnNode, Operation, ScenarioStatus
from odigraph_loaders.sources.datasets import Dataset
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.trace import column_id_of


def named_but_unused(fragment: Fragment, never_runs: Callable[[str | None], bool]) -> frozenset[str]:
    """The columns that only a CREATE or a step that never runs has brought into the fragment."""
    accesses = [edge for edge in fragment.edges if isinstance(edge, AccessEdge) and edge.columns]
    dormant = set(filter(never_runs, {edge.step for edge in accesses}))
    idle = [edge.step in dormant or edge.operation is Operation.CREATE for edge in accesses]
    tables = {edge.target for edge, is_idle in zip(accesses, idle, strict=True) if is_idle}
    named: dict[bool, set[str]] = {True: set(), False: set()}
    for edge, is_idle in zip(accesses, idle, strict=True):
        if edge.target in tables:
            table = fragment.datasets[edge.target].table
            named[is_idle].update(column_id_of(table, column) for column in edge.columns)
    unused = named[True] - named[False]
    return frozenset(unused and unused - {flow.target for flow in fragment.flows if flow.step not in dormant})


class UnusedColumns:
    def __init__(self) -> None:
        self._users: defaultdict[tuple[str, str], set[str | None]] = defaultdict(set)
        """By dataset and column, the scenarios that use it. None stands for any other code."""

    def note(self, dataset: str, described: Dataset, named: Dataset, unused: Collection[str], user: str | None) -> None:
        facts_of = described.column_facts.get  # This runs for each column that each job names.
        for column in named.columns:
            if not ((facts := facts_of(column)) and facts.position):
                self._users[dataset, column].update(() if column in unused else [user])

    def mark(self, datasets: Mapping[str, Dataset], statuses: Mapping[str, str]) -> None:
        for (dataset, column), users in self._users.items():
            known = datasets[dataset]
            is_superseded = (statuses.get(user or "") == ScenarioStatus.SUPERSEDED for user in users)
            if not known.position_of(column) and all(is_superseded):
                known.describe(ColumnNode(column, known.columns[column], unused=True))
