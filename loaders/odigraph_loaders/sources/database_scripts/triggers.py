"""A job that writes a table runs the table's triggers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from odigraph.model import Relation
from odigraph_loaders.repository.objects import Bundle
from odigraph_loaders.sources.fragment import Fragment

_EVENTS = {"insert": {"INSERT"}, "update": {"UPDATE"}, "delete": {"DELETE"}, "merge": {"INSERT", "UPDATE", "DELETE"}}


class Trigger(NamedTuple):
    job: str
    events: frozenset[str]


Triggers = Mapping[str, Sequence[Trigger]]
"""By the dataset id of their table."""


class TriggerRuns:
    def __init__(self, triggers: Triggers) -> None:
        self._triggers = triggers

    def __call__(self, fragment: Fragment, bundle: Bundle) -> None:
        add_trigger_runs(fragment, self._triggers)


def add_trigger_runs(fragment: Fragment, triggers: Triggers) -> Fragment:
    for edge in [edge for edge in fragment.edges if edge.relation is Relation.WRITES and edge.target in triggers]:
        for job, events in triggers[edge.target]:
            if job != edge.source and events & _EVENTS.get(edge.attributes.get("operation", ""), set()):
                facts = {key: edge.attributes.get(key) for key in ("order", "line", "guarded", "variants")}
                fragment.add_edge(Relation.RUNS, edge.source, job, edge.step, enabled=True, **facts)
    return fragment
