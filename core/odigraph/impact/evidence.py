"""Turns findings, which hold ids, into affected items with names, notes and chains of evidence."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter

from odigraph import ids
from odigraph.impact.answer import Affected, Link, Reference
from odigraph.impact.findings import SEVERITY, Findings, Trail
from odigraph.model import Confidence, Node
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes


def within_bounds(findings: Findings, depth: int | None, limit: int | None) -> list[str]:
    """What the answer has room for. Columns are the first to go, then the mildest and farthest."""
    kept = [node for node, trail in findings.nearest.items() if depth is None or trail.distance <= depth]
    if limit is None or len(kept) <= limit:
        return kept

    def importance(node: str) -> tuple[bool, int, int, str]:
        return ids.is_column(node), SEVERITY[findings.worst[node][0]], findings.nearest[node].distance, node

    return sorted(kept, key=importance)[:limit]


_Chain = tuple[tuple[Link, ...], Confidence]
_NO_CHAIN: _Chain = (), Confidence.EXACT


class Evidence:
    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        # By the trail's identity: comparing two trails would compare their whole chains.
        self._chains: dict[int, _Chain] = {}

    def affected(
        self, findings: Findings, kept: Sequence[str], references: Mapping[str, Sequence[Reference]]
    ) -> tuple[Affected, ...]:
        emptying = (trail for node in kept if node in findings.emptiers for trail in findings.emptiers[node].values())
        self._build_chains(chain((findings.worst[node][1] for node in kept), emptying))
        ranked = []
        for node in map(self._nodes.__getitem__, kept):
            id_, kind, name, attributes = node
            effect, trail = findings.worst[id_]
            distance = findings.nearest[id_].distance
            via, confidence = self._chains.get(id(trail), _NO_CHAIN)
            is_column = ids.is_column(id_)
            item = Affected(
                id_,
                kind,
                name,
                attributes.get("database"),
                attributes.get("version"),
                effect,
                distance,
                via,
                confidence,
                attributes.get("owner"),
                () if is_column else _notes(findings, node),
                tuple(references.get(id_, ())),
                tuple(findings.masked.get(id_, ())),
                self._other_chains(findings.emptiers[id_], trail) if id_ in findings.emptiers else (),
            )
            ranked.append((SEVERITY[effect], is_column, distance, name, id_, item))
        return tuple(row[-1] for row in sorted(ranked))

    def _other_chains(self, by_job: Mapping[str, Trail], shown: Trail) -> tuple[tuple[Link, ...], ...]:
        return tuple(self._chains[id(by_job[job])][0] for job in sorted(by_job) if job != shown.job)

    def _build_chains(self, ends: Iterable[Trail]) -> None:
        hops: dict[int, Trail] = {}
        for end in ends:
            trail: Trail | None = end
            while trail and id(trail) not in hops:
                hops[id(trail)] = trail
                trail = trail.before
        nodes, chains = self._nodes, self._chains
        nodes.load(chain.from_iterable(map(attrgetter("node", "job", "step"), hops.values())))
        # Jobs and steps are few, and in small tables of their own they stay in the processor's cache.
        job_entity = cache(lambda job: entity(nodes[job]) if job else None)
        step_name = cache(nodes.name)
        # Nearest first, so that each finds the chain before it built.
        for hop in sorted(hops.values(), key=attrgetter("distance")):
            node, _, before, cause, job, step, line, confidence = hop
            if before:
                links, so_far = chains.get(id(before), _NO_CHAIN)
                source = links[-1].target if links else entity(nodes[before.node])
                link = Link(
                    source, entity(nodes[node]), cause, job_entity(job), step, step_name(step), line, confidence
                )
                chains[id(hop)] = (*links, link), so_far if confidence is so_far else so_far.combined(confidence)


def _notes(findings: Findings, node: Node) -> tuple[str, ...]:
    notes = list(findings.notes.get(node.id, ()))
    if node.attributes.get("status") == "latest":
        notes.append("No known caller.")
    return tuple(notes)
