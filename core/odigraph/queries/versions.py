"""Which scenario versions count, and which jobs are one unit of work."""

from collections.abc import Iterable

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import GeneratedFromEdge, Kind, ScenarioNode
from odigraph.stores.protocol import Snapshot


class Versions:
    """Of a scenario's versions, those that are called or run count, or else the latest."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.designs = {edge.source: edge.target for edge in snapshot.scan_edges(GeneratedFromEdge)}
        """The design that each scenario version was generated from, where it was harvested."""
        self._idle: set[str] = set()
        self._units: dict[str, str] = {}
        for name, versions in grouped(snapshot.scan_nodes(ScenarioNode), lambda node: node.name).items():
            counting = _with_status(versions, "called", "run") or _with_status(versions, "latest")
            self._idle.update(version.id for version in versions if version.id not in counting)
            known = [self.designs[version.id] for version in versions if version.id in self.designs]
            shared = known[-1] if known else ids.node_id(Kind.SCENARIO, name)
            self._units |= {version.id: self.designs.get(version.id, shared) for version in versions}

    def counts(self, job: str) -> bool:
        """Every job that is not a scenario counts."""
        return job not in self._idle

    def unit_of(self, job: str) -> str:
        """A design and its scenarios have the design's id. Versions with no design share `scenario:NAME`."""
        return self._units.get(job, job)


def _with_status(versions: Iterable[ScenarioNode], *statuses: str) -> set[str]:
    return {version.id for version in versions if version.status in statuses}
