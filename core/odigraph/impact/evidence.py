"""Turns findings, which hold ids, into affected items with names, notes and chains of evidence."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter

from odigraph import ids
from odigraph.impact.answer import Affected, Effect, Link, Reference
from odigraph.impact.findings import SEVERITY, Findings, Trail, with_checkpoints
from odigraph.model import Kind, Node, ScheduleNode
from odigraph.queries.entities import owner_of
from odigraph.queries.reader import Nodes
from odigraph.queries.starts import schedule_in_words
from odigraph.queries.versions import status_notes

MAX_CHAIN = 20
"""A longer chain keeps only its ends, or a line of n tables would need n * n / 2 links."""
CHAIN_END = 3
_COLUMN = Kind.COLUMN


def within_bounds(findings: Findings, depth: int | None, limit: int | None) -> list[str]:
    """What the answer has room for. Columns are the first to go, then the mildest and farthest."""
    kept = [node for node, trail in findings.nearest.items() if depth is None or trail.distance <= depth]
    if limit is None or len(kept) <= limit:
        return kept

    def importance(node: str) -> tuple[bool, int, int, str]:
        return ids.is_column(node), SEVERITY[findings.worst[node][0]], findings.nearest[node].distance, node

    return heapq.nsmallest(limit, kept, key=importance)


def fair_share(nodes: Sequence[tuple[str, Effect]], most: int | None) -> set[str]:
    """The first of each effect and kind in turn, so that a thousand failing mappings do not crowd out the rest."""
    turns: Counter[tuple[Effect, str]] = Counter()
    ranked = []
    for position, (node, effect) in enumerate(nodes):
        group = effect, node.partition(":")[0]
        turns[group] += 1
        ranked.append((turns[group], position, node))
    return {node for _, _, node in sorted(ranked)[:most]}


_Chain = tuple[tuple[Link, ...], int]
"""Some links, and how many are left out of their middle."""
_NO_CHAIN: _Chain = ((), 0)


def _extended(so_far: _Chain, link: Link) -> _Chain:
    links, omitted = (*so_far[0], link), so_far[1]
    if not omitted and len(links) <= MAX_CHAIN:
        return links, 0
    return links[:CHAIN_END] + links[-CHAIN_END:], omitted + len(links) - 2 * CHAIN_END


class EvidenceBuilder:
    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        # By the trail's identity: comparing two trails would compare their whole chains.
        self._chains: dict[int, _Chain] = {}

    def affected(
        self,
        findings: Findings,
        kept: Sequence[str],
        references: Mapping[str, Sequence[Reference]],
        most_chains: int | None = None,
    ) -> tuple[Affected, ...]:
        """With `most_chains`, only a fair share of the items get their evidence, and all silent and emptied ones."""
        nodes, worst, nearest, emptiers = self._nodes, findings.worst, findings.nearest, findings.emptiers
        nodes.load(kept)
        found = zip(kept, map(nodes.entity, kept), map(worst.__getitem__, kept), strict=True)
        # Each row carries all that its item needs, since a hub's dictionaries are too large for the processor's cache.
        ranked = sorted(
            (SEVERITY[effect], named.kind is _COLUMN, nearest[id_].distance, named.name, id_, named, effect, trail)
            for id_, named, (effect, trail) in found
        )
        shown: Collection[str] = kept
        if most_chains is not None:
            shown = fair_share([(id_, effect) for *_, id_, _, effect, _ in ranked], most_chains)
            shown.update(id_ for severity, *_, id_, _, _, _ in ranked if severity <= SEVERITY[Effect.EMPTIED])
        emptying = (trail for node in emptiers.keys() & shown for trail in emptiers[node].values())
        self._build_chains(chain((worst[node][1] for node in shown), emptying))
        items = []
        for _, is_column, distance, name, id_, named, effect, trail in with_checkpoints(ranked):
            via, omitted = self._chains.get(id(trail), _NO_CHAIN)
            facts = id_, named.kind, name, named.database, named.version, effect, distance, via, trail.weakest
            if is_column:
                items.append(Affected(*facts, None, (), (), (), (), omitted))
                continue
            node, masks = nodes[id_], tuple(findings.masked.get(id_, ()))
            others = self._other_chains(emptiers[id_], trail) if id_ in emptiers else ()
            cited = tuple(references.get(id_, ()))
            items.append(Affected(*facts, owner_of(node), _notes(findings, node), cited, masks, others, omitted))
        return tuple(items)

    def _other_chains(self, by_job: Mapping[str, Trail], shown: Trail) -> tuple[tuple[Link, ...], ...]:
        return tuple(self._chains[id(by_job[job])][0] for job in sorted(by_job) if job != shown.job)

    def _build_chains(self, ends: Iterable[Trail]) -> None:
        hops: dict[int, Trail] = {}
        for end in ends:
            trail: Trail | None = end
            while trail and id(trail) not in hops:
                hops[id(trail)] = trail
                trail = trail.before
        nodes, chains, entity = self._nodes, self._chains, self._nodes.entity
        steps = set(map(attrgetter("step"), hops.values()))
        nodes.load_names(
            chain(map(attrgetter("node"), hops.values()), set(map(attrgetter("job"), hops.values())), steps)
        )
        names = {step: nodes.name(step) for step in steps}
        # Nearest first, so that each finds the chain before it built.
        for hop in with_checkpoints(sorted(hops.values(), key=attrgetter("distance"))):
            if before := hop.before:
                so_far = chains.get(id(before), _NO_CHAIN)
                link = Link(
                    so_far[0][-1].target if so_far[0] else entity(before.node),
                    entity(hop.node),
                    hop.cause,
                    entity(hop.job) if hop.job else None,
                    hop.step,
                    names[hop.step],
                    hop.line,
                    hop.confidence,
                    hop.on_source,
                )
                chains[id(hop)] = _extended(so_far, link)


def _notes(findings: Findings, node: Node) -> tuple[str, ...]:
    notes = list(findings.notes.get(node.id, ()))
    notes += status_notes(node)
    if isinstance(node, ScheduleNode):
        notes.append(f"Scheduled {schedule_in_words(node)}.")
    return tuple(notes)
