"""A job that writes a table runs the table's triggers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from odigraph.model import Operation, RunEdge, WriteEdge, only
from odigraph_loaders.repository.objects import Bundle
from odigraph_loaders.sources.fragment import Fragment

_EVENTS = {
    Operation.INSERT: {"INSERT"},
    Operation.UPDATE: {"UPDATE"},
    Operation.DELETE: {"DELETE"},
    Operation.MERGE: {"INSERT", "UPDATE", "DELETE"},
}


class TableTrigger(NamedTuple):
    job: str
    events: frozenset[str]


Triggers = Mapping[str, Sequence[TableTrigger]]
"""By the dataset id of their table."""


class TriggerRuns:
    def __init__(self, triggers: Triggers) -> None:
        self._triggers = triggers

    def __call__(self, fragment: Fragment, bundle: Bundle) -> None:
        add_trigger_runs(fragment, self._triggers)


def add_trigger_runs(fragment: Fragment, triggers: Triggers) -> Fragment:
    for write in only(WriteEdge, fragment.edges):
        for job, events in triggers.get(write.target, ()):
            if job != write.source and events & _EVENTS.get(write.operation, set()):
                fragment.add(
                    RunEdge(
                        write.source,
                        job,
                        write.step,
                        variants=write.variants,
                        order=write.order,
                        line=write.line,
                        guarded=write.guarded,
                        enabled=True,
                    )
                )
    return fragment
