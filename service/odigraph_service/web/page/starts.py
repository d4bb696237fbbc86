"""When a job runs: the schedules that lead to it, through any callers and scenarios."""

from dataclasses import dataclass

from odigraph.model import (
    Attributes,
    GeneratedFromEdge,
    Kind,
    Relation,
    RunEdge,
    ScheduleEdge,
    attributes_of,
)
from odigraph.queries.entities import Entity, entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot


@dataclass(frozen=True, slots=True)
class Start:
    """`through` are the jobs between, from the nearest caller to the one that the schedule names."""

    schedule: Entity
    attributes: Attributes
    through: tuple[Entity, ...]


def starts(snapshot: Snapshot, job: str) -> list[Start]:
    nodes = Nodes(snapshot)
    chains: dict[str, tuple[str, ...]] = {job: ()}
    frontier, found = [job], []
    while frontier:
        edges = snapshot.edges(frontier, Direction.IN, RunEdge, GeneratedFromEdge, ScheduleEdge)
        nodes.load_places(place for edge in edges for place in (edge.step, edge.source))
        frontier = []
        for edge in edges:
            caller, chain = nodes[edge.source], chains[edge.target]
            if caller.kind is Kind.SCHEDULE:
                found.append(Start(entity(caller), attributes_of(caller), tuple(entity(nodes[one]) for one in chain)))
            elif caller.id not in chains and not nodes.is_dormant(edge.step or caller.id):
                # A design does not run: its scenario does, and takes its place in the chain.
                chains[caller.id] = (*chain[: -1 if edge.relation is Relation.GENERATED_FROM else None], caller.id)
                frontier.append(caller.id)
    return found
