"""Turns findings, which hold ids, into affected items with names, notes and chains of evidence."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from odigraph import ids
from odigraph.impact.answer import Affected, Effect, Link, Reference
from odigraph.impact.findings import SEVERITY, Findings, Trail
from odigraph.model import Confidence, Kind, Node
from odigraph.queries.entities import Entity, entity
from odigraph.queries.reader import Nodes


def within_bounds(findings: Findings, depth: int | None, limit: int | None) -> list[str]:
    """What the answer has room for. Columns are the first to go, then the mildest and farthest."""
    kept = [node for node, trail in findings.nearest.items() if depth is None or trail.distance <= depth]
    if limit is None or len(kept) <= limit:
        return kept

    def importance(node: str) -> tuple[bool, int, int, str]:
        return ids.is_column(node), SEVERITY[findings.worst[node][0]], findings.nearest[node].distance, node

    return sorted(kept, key=importance)[:limit]


class Evidence:
    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        self._entities: dict[str, Entity] = {}
        # By the trail's identity: comparing two trails would compare their whole chains.
        self._chains: dict[int, tuple[tuple[Link, ...], Confidence]] = {}

    def affected(
        self, findings: Findings, kept: Sequence[str], references: Mapping[str, Sequence[Reference]]
    ) -> tuple[Affected, ...]:
        emptying = (trail for trails in findings.emptiers.values() for trail in trails.values())
        self._load(chain((findings.worst[node][1] for node in kept), emptying))
        items = []
        for node in map(self._nodes.__getitem__, kept):
            effect, trail = findings.worst[node.id]
            via, confidence = self._chain(trail)
            attributes = node.attributes
            items.append(
                Affected(
                    node.id,
                    node.kind,
                    node.name,
                    attributes.get("database"),
                    attributes.get("version"),
                    effect,
                    findings.nearest[node.id].distance,
                    via,
                    confidence,
                    attributes.get("owner"),
                    _notes(findings, node),
                    tuple(references.get(node.id, ())),
                    tuple(findings.masked.get(node.id, ())),
                    self._other_chains(findings.emptiers[node.id], trail) if effect is Effect.EMPTIED else (),
                )
            )
        items.sort(
            key=lambda item: (SEVERITY[item.effect], item.kind is Kind.COLUMN, item.distance, item.name, item.id)
        )
        return tuple(items)

    def _other_chains(self, by_job: Mapping[str, Trail], shown: Trail) -> tuple[tuple[Link, ...], ...]:
        return tuple(self._chain(by_job[job])[0] for job in sorted(by_job) if job != shown.job)

    def _load(self, trails: Iterable[Trail]) -> None:
        seen: set[int] = set()
        wanted: set[str | None] = set()
        for end in trails:
            trail: Trail | None = end
            while trail and id(trail) not in seen:
                seen.add(id(trail))
                wanted.update((trail.node, trail.job, trail.step))
                trail = trail.before
        self._nodes.load(wanted)

    def _entity(self, node: str) -> Entity:
        if node not in self._entities:
            self._entities[node] = entity(self._nodes[node])
        return self._entities[node]

    def _chain(self, trail: Trail) -> tuple[tuple[Link, ...], Confidence]:
        unbuilt = []
        while trail.before and id(trail) not in self._chains:
            unbuilt.append((trail.before, trail))
            trail = trail.before
        links, confidence = self._chains.get(id(trail), ((), Confidence.EXACT))
        for before, hop in reversed(unbuilt):
            link = Link(
                self._entity(before.node),
                self._entity(hop.node),
                hop.cause,
                self._entity(hop.job) if hop.job else None,
                hop.step,
                self._nodes.name(hop.step),
                hop.line,
                hop.confidence,
            )
            links, confidence = self._chains[id(hop)] = (*links, link), confidence.combined(hop.confidence)
        return links, confidence


def _notes(findings: Findings, node: Node) -> tuple[str, ...]:
    if node.kind is Kind.COLUMN:
        return ()
    notes = list(findings.notes.get(node.id, ()))
    if node.attributes.get("status") == "latest":
        notes.append("No known caller.")
    return tuple(notes)
