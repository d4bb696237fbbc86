"""Which scenario versions are in use, which jobs are one unit of work, and how answers name a version's status."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.liveness import versions_in_use
from odigraph.model import GeneratedFromEdge, Kind, Node, ScenarioNode, ScenarioStatus, only
from odigraph.stores.protocol import Snapshot
from odigraph.wording import counted, listed

_MOST_NAMED = 5
_STATUS_NOTES = {
    ScenarioStatus.RUN: "Its status is run: it has run lately, with no known caller.",
    ScenarioStatus.LATEST: "Its status is latest: it has no known caller.",
    ScenarioStatus.SUPERSEDED: "Its status is superseded: nothing calls it, and a later version exists.",
}


@dataclass(frozen=True, slots=True)
class ScenarioVersion:
    """A scenario version that an answer leaves out."""

    id: str
    name: str
    version: str | None
    status: ScenarioStatus | None


def status_of(node: Node | None) -> ScenarioStatus | None:
    return node.status if isinstance(node, ScenarioNode) else None


def status_notes(node: Node) -> list[str]:
    """One sentence for a scenario version that nothing is known to call, and none for any other node."""
    status = status_of(node)
    return [_STATUS_NOTES[status]] if status in _STATUS_NOTES else []


def scenario_versions(nodes: Iterable[Node]) -> tuple[ScenarioVersion, ...]:
    """The scenarios among these nodes, each once, in the order of their ids."""
    found = {ScenarioVersion(each.id, each.name, each.version, each.status) for each in only(ScenarioNode, nodes)}
    return tuple(sorted(found, key=lambda each: each.id))


def left_out_in_words(versions: Sequence[ScenarioVersion], what: str = "Left out") -> list[str]:
    """One line such as "Left out: 1 scenario version, LOAD@001 (superseded).", or no line where none is left out."""
    names = listed([f"{each.name}@{each.version} ({each.status})" for each in versions], _MOST_NAMED)
    return [f"{what}: {counted(len(versions), 'scenario version')}, {names}."] if versions else []


class Versions:
    """A graph's scenario versions, with the designs that they were generated from."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.designs = {edge.source: edge.target for edge in snapshot.scan_edges(GeneratedFromEdge)}
        """The design that each scenario version was generated from, where it was harvested."""
        scenarios = list(snapshot.scan_nodes(ScenarioNode))
        in_use = versions_in_use(scenarios)
        self._idle = {version.id: version for version in scenarios if version.id not in in_use}
        self._units: dict[str, str] = {}
        for name, versions in grouped(scenarios, lambda node: node.name).items():
            known = [self.designs[version.id] for version in versions if version.id in self.designs]
            shared = known[-1] if known else ids.node_id(Kind.SCENARIO, name)
            self._units |= {version.id: self.designs.get(version.id, shared) for version in versions}

    def counts(self, job: str) -> bool:
        """Whether a job counts. Every job does but a scenario version that is not in use."""
        return job not in self._idle

    def left_out(self, jobs: Iterable[str | None]) -> tuple[ScenarioVersion, ...]:
        """The scenario versions among these jobs that are not in use."""
        return scenario_versions(self._idle[job] for job in jobs if job in self._idle)

    def unit_of(self, job: str) -> str:
        """A design and its scenarios have the design's id. Versions with no design share `scenario:NAME`."""
        return self._units.get(job, job)
