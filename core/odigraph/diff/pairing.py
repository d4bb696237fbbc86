"""Which job or definition of the old graph is which of the new."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.diff.matching import Matching
from odigraph.diff.side import ComparedGraph
from odigraph.iterables import grouped
from odigraph.model import DATABASE_CODE_KINDS, Kind, Node, ProjectObjectNode, ScenarioNode, only
from odigraph.names import version_order


class Pairing(NamedTuple):
    pairs: list[tuple[Node, Node]]
    """A scenario version that takes over is paired with the version that ran before it."""
    added: list[Node]
    removed: list[Node]
    """All that the new graph lacks, even a version that another took over from."""


def pair_objects(old: ComparedGraph, new: ComparedGraph, matching: Matching) -> Pairing:
    predecessors = {id_: old.objects[id_] for id_ in new.objects if id_ in old.objects}
    unmatched = {id_: node for id_, node in old.objects.items() if id_ not in new.objects}
    for before in [
        node for node in unmatched.values() if node.kind in DATABASE_CODE_KINDS and len(ids.parts(node.id)) > 2
    ]:
        free = (image for image in matching.images(before.id) if image in new.objects and image not in predecessors)
        if after := next(free, None):
            predecessors[after] = unmatched.pop(before.id)
    fresh = [node for node in new.objects.values() if node.id not in predecessors]
    for before, moved in _refiled(list(unmatched.values()), fresh):
        predecessors[moved.id] = unmatched.pop(before.id)
    predecessors |= _successions(old, new)
    return Pairing(
        [(before, new.objects[id_]) for id_, before in sorted(predecessors.items())],
        [node for node in new.objects.values() if node.id not in predecessors],
        list(unmatched.values()),
    )


def _refiled(lost: Sequence[Node], fresh: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """The one design of a name that left a folder is the one that came to another."""
    before, after = (
        grouped((node for node in nodes if node.kind is not Kind.SCENARIO), lambda node: (node.kind, node.name))
        for nodes in (lost, fresh)
    )
    for key, nodes in before.items():
        if len(nodes) == len(after[key]) == 1 and isinstance(nodes[0], ProjectObjectNode) and nodes[0].folder:
            yield nodes[0], after[key][0]


def _successions(old: ComparedGraph, new: ComparedGraph) -> dict[str, Node]:
    ran, runs = (
        [node for node in only(ScenarioNode, side.objects.values()) if side.versions.counts(node.id)]
        for side in (old, new)
    )
    before = grouped(ran, lambda node: node.name)
    return {
        node.id: max(before[node.name], key=lambda earlier: version_order(earlier.version or ""))
        for node in runs
        if before[node.name] and all(node.id != other.id for other in before[node.name])
    }
