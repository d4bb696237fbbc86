"""A thing as a row of a list, with enough about it to choose it by: for the search and for browsing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import GeneratedFromEdge, Kind
from odigraph.queries.entities import Entity, entity
from odigraph.queries.reader import Nodes
from odigraph.queries.search import search
from odigraph.stores.protocol import Direction, Snapshot


@dataclass(frozen=True, slots=True)
class Scenario(Entity):
    dormant: bool


@dataclass(frozen=True, slots=True)
class Entry(Entity):
    """`place` is a job's project and folder. `scenarios` are those generated from it."""

    type: str | None
    description: str | None
    owner: str | None
    place: str | None
    tags: tuple[str, ...]
    dormant: bool
    scenarios: tuple[Scenario, ...]


@dataclass(frozen=True, slots=True)
class Results:
    entries: list[Entry]
    more: bool


def entries(snapshot: Snapshot, things: Sequence[str]) -> list[Entry]:
    nodes = Nodes(snapshot)
    generated = grouped(snapshot.edges(things, Direction.IN, GeneratedFromEdge), lambda edge: edge.target)
    nodes.load(map(ids.dataset_of, things))
    nodes.load_places([*things, *(edge.source for edges in generated.values() for edge in edges)])

    def scenario(id_: str) -> Scenario:
        found = entity(nodes[id_])
        return Scenario(id_, found.kind, found.name, None, found.version, nodes.is_dormant(id_))

    def entry(id_: str) -> Entry:
        kind, name, attributes = nodes[id_].kind, nodes[id_].name, nodes[id_].attributes
        return Entry(
            id_,
            kind,
            name,
            attributes.get("database"),
            attributes.get("version"),
            type=attributes.get("type"),
            description=attributes.get("description"),
            owner=nodes[ids.dataset_of(id_)].attributes.get("owner"),
            place=" / ".join(attributes[key] for key in ("project", "folder") if attributes.get(key)) or None,
            tags=tuple(attributes.get("tags", ())),
            dormant=nodes.is_dormant(id_),
            scenarios=tuple(map(scenario, sorted(edge.source for edge in generated[id_]))),
        )

    return list(map(entry, things))


def results(snapshot: Snapshot, text: str, kinds: Collection[str], limit: int) -> Results:
    """A scenario whose design is found too is listed with that design."""
    found = search(snapshot, text, kinds, limit + 1)
    listed = entries(snapshot, [thing.id for thing in found[:limit]])
    folded = {scenario.id for entry in listed for scenario in entry.scenarios}
    kept = [entry for entry in listed if entry.kind is not Kind.SCENARIO or entry.id not in folded]
    return Results(kept, len(found) > limit)
