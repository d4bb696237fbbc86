"""A thing as a row of a list, with enough about it to choose it by: for the search and for browsing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import (
    ColumnNode,
    ConsumerNode,
    DatabaseCodeNode,
    DatasetNode,
    FolderNode,
    GeneratedFromEdge,
    JobNode,
    Kind,
    KmNode,
    ProjectObjectNode,
)
from odigraph.queries.entities import Entity, entity
from odigraph.queries.reader import Nodes
from odigraph.queries.search import search
from odigraph.stores.protocol import Direction, Snapshot

_Typed = DatasetNode | ColumnNode | ConsumerNode | DatabaseCodeNode | KmNode
_Described = DatasetNode | ColumnNode | ProjectObjectNode
_Owned = DatasetNode | JobNode | ConsumerNode
_InProject = ProjectObjectNode | FolderNode


@dataclass(frozen=True, slots=True)
class EntryScenario(Entity):
    """A scenario that is listed with its design."""

    dormant: bool


@dataclass(frozen=True, slots=True)
class ListEntry(Entity):
    """One row of a list. `place` is a job's project and folder. `scenarios` are those generated from it."""

    type: str | None
    description: str | None
    owner: str | None
    place: str | None
    tags: tuple[str, ...]
    dormant: bool
    scenarios: tuple[EntryScenario, ...]


@dataclass(frozen=True, slots=True)
class Results:
    entries: list[ListEntry]
    more: bool


def entries(snapshot: Snapshot, things: Sequence[str]) -> list[ListEntry]:
    nodes = Nodes(snapshot)
    generated = grouped(snapshot.edges(things, Direction.IN, GeneratedFromEdge), lambda edge: edge.target)
    nodes.load(map(ids.dataset_of, things))
    nodes.load_places([*things, *(edge.source for edges in generated.values() for edge in edges)])

    def scenario(id_: str) -> EntryScenario:
        found = entity(nodes[id_])
        return EntryScenario(id_, found.kind, found.name, None, found.version, nodes.is_dormant(id_))

    def entry(id_: str) -> ListEntry:
        node, holder = nodes[id_], nodes[ids.dataset_of(id_)]
        found = entity(node)
        return ListEntry(
            id_,
            node.kind,
            node.name,
            found.database,
            found.version,
            type=node.type if isinstance(node, _Typed) else None,
            description=node.description if isinstance(node, _Described) else None,
            owner=holder.owner if isinstance(holder, _Owned) else None,
            place=" / ".join(filter(None, (node.project, node.folder))) or None
            if isinstance(node, _InProject)
            else None,
            tags=node.tags if isinstance(node, ColumnNode) else (),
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
