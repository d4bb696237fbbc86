"""When a job runs: the schedules that lead to it, through any callers and scenarios."""

from collections.abc import Iterator
from dataclasses import dataclass

from odigraph.model import (
    Attributes,
    GeneratedFromEdge,
    RunEdge,
    ScheduleEdge,
    ScheduleNode,
)
from odigraph.queries.entities import Entity, entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import levels


@dataclass(frozen=True, slots=True)
class ScheduledStart:
    """A schedule that leads to a job.

    `through` are the jobs between, from the nearest caller to the one that the schedule names.
    """

    schedule: Entity
    attributes: Attributes
    through: tuple[Entity, ...]


def starts(snapshot: Snapshot, job: str) -> list[ScheduledStart]:
    nodes = Nodes(snapshot)
    chains: dict[str, tuple[str, ...]] = {job: ()}
    found = []

    def callers(jobs: list[str]) -> Iterator[str]:
        edges = snapshot.edges(jobs, Direction.IN, RunEdge, GeneratedFromEdge, ScheduleEdge)
        nodes.load_places(place for edge in edges for place in (edge.step, edge.source))
        for edge in edges:
            caller, chain = nodes[edge.source], chains[edge.target]
            if isinstance(caller, ScheduleNode):
                found.append(
                    ScheduledStart(entity(caller), caller.attributes, tuple(entity(nodes[one]) for one in chain))
                )
            elif caller.id not in chains and not nodes.is_dormant(edge.step or caller.id):
                # A design does not run: its scenario does, and takes its place in the chain.
                chains[caller.id] = (*chain[: -1 if isinstance(edge, GeneratedFromEdge) else None], caller.id)
                yield caller.id

    list(levels([job], callers))
    return found
