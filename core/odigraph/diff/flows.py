"""Flows that were added, removed or changed. Each graph is read once, and only jobs that differ are held."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from odigraph.diff.answer import Detail, DifferenceStatus, FlowDifference
from odigraph.diff.facts import sql_meaning
from odigraph.diff.matching import Keys, Matching
from odigraph.diff.pairing import Pairing
from odigraph.diff.side import BATCH, ComparedGraph
from odigraph.iterables import batched, grouped
from odigraph.model import Confidence, Flow
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import ScenarioVersion


class _FlowChange(NamedTuple):
    status: DifferenceStatus
    flow: Flow
    details: tuple[Detail, ...] = ()


class _FlowIndex:
    """One graph's flows. Those seen in run logs count only if the other graph has logs too."""

    def __init__(self, side: ComparedGraph, keys: Keys, with_observed: bool) -> None:
        self._snapshot, self._keys = side.snapshot, keys
        self._skipped = None if with_observed else Confidence.OBSERVED
        self.digests: defaultdict[str | None, int] = defaultdict(int)
        """Each job has a digest. Equal digests mean equal flows, in whatever order and on whatever lines."""
        self._jobless = []
        for flow in self._snapshot.scan_flows():
            if flow.confidence is not self._skipped:
                self.digests[flow.job] += hash((keys[flow.source], keys[flow.target], flow.subtype, flow.expression))
                if flow.job is None:
                    self._jobless.append(flow)

    def of(self, jobs: Iterable[str | None]) -> defaultdict[str | None, list[Flow]]:
        fetched = self._snapshot.flows_of({job for job in jobs if job})
        found = grouped((flow for flow in fetched if flow.confidence is not self._skipped), lambda flow: flow.job)
        found[None] = self._jobless
        return found

    def by_ends(self, flows: Iterable[Flow]) -> dict[tuple[str, str], list[Flow]]:
        return grouped(flows, lambda flow: (self._keys[flow.source], self._keys[flow.target]))

    def by_meaning(self, flows: Iterable[Flow]) -> dict[tuple[str, str], Flow]:
        return {(flow.subtype, sql_meaning(self._keys.unqualified(flow.expression or ""))): flow for flow in flows}

    def named(self, found: Sequence[_FlowChange]) -> Iterator[FlowDifference]:
        nodes = Nodes(self._snapshot)
        nodes.load(node for _, flow, _ in found for node in (flow.source, flow.target, flow.job, flow.step))
        jobs = {job: entity(nodes[job]) for job in {flow.job for _, flow, _ in found} if job}
        for status, flow, details in found:
            source, target = nodes[flow.source].name, nodes[flow.target].name
            evidence = jobs.get(flow.job or ""), nodes.name(flow.step), flow.line, flow.expression
            yield FlowDifference(status, source, target, flow.subtype, *evidence, details, flow.source, flow.target)


def compare_flows(
    old: ComparedGraph, new: ComparedGraph, pairing: Pairing, matching: Matching
) -> Iterator[FlowDifference]:
    with_observed = bool(old.snapshot.info.logs and new.snapshot.info.logs)
    had, has = _FlowIndex(old, matching.old_keys, with_observed), _FlowIndex(new, matching.new_keys, with_observed)
    differing = [pair for pair in _job_pairs(old, new, pairing) if had.digests[pair[0]] != has.digests[pair[1]]]
    for batch in batched(differing, BATCH):
        before, after = had.of(job for job, _ in batch), has.of(job for _, job in batch)
        found = [each for was, now in batch for each in _compare(had, before[was], has, after[now])]
        yield from had.named([each for each in found if each.status is DifferenceStatus.REMOVED])
        yield from has.named([each for each in found if each.status is not DifferenceStatus.REMOVED])


def _job_pairs(old: ComparedGraph, new: ComparedGraph, pairing: Pairing) -> Iterator[tuple[str | None, str | None]]:
    """None stands for the flows that were declared without a job, and an empty id for no job at all."""
    yield None, None
    yield from ((before.id, after.id) for before, after in pairing.pairs)
    succeeded = {before.id for before, _ in pairing.pairs}
    yield from ((job.id, "") for job in pairing.removed if job.id not in succeeded and old.versions.counts(job.id))
    yield from (("", job.id) for job in pairing.added if new.versions.counts(job.id))


def idle_versions(old: ComparedGraph, new: ComparedGraph, pairing: Pairing) -> tuple[ScenarioVersion, ...]:
    """The scenario versions that came or went while not in use. No data starts or stops flowing with them."""
    removed, added = ([job.id for job in jobs] for jobs in (pairing.removed, pairing.added))
    return (*old.versions.left_out(removed), *new.versions.left_out(added))


def _compare(had: _FlowIndex, before: Iterable[Flow], has: _FlowIndex, after: Iterable[Flow]) -> Iterator[_FlowChange]:
    old, new = had.by_ends(before), has.by_ends(after)
    for ends in dict.fromkeys([*old, *new]):
        if ends in old and ends in new and _spellings(old[ends]) == _spellings(new[ends]):
            continue
        was, now = had.by_meaning(old.get(ends, ())), has.by_meaning(new.get(ends, ()))
        lost = [flow for meaning, flow in was.items() if meaning not in now]
        for flow in (flow for meaning, flow in now.items() if meaning not in was):
            if not lost:
                yield _FlowChange(DifferenceStatus.ADDED, flow)
                continue
            earlier = min(lost, key=lambda other: other.subtype is not flow.subtype)
            lost.remove(earlier)
            facts = [Detail(what, getattr(earlier, what), getattr(flow, what)) for what in ("subtype", "expression")]
            yield _FlowChange(DifferenceStatus.CHANGED, flow, tuple(fact for fact in facts if fact.old != fact.new))
        yield from (_FlowChange(DifferenceStatus.REMOVED, flow) for flow in lost)


def _spellings(flows: Iterable[Flow]) -> set[tuple[str, str | None]]:
    return {(flow.subtype, flow.expression) for flow in flows}
