"""What is live, what is dormant, and which scenario versions are in use. Every command and both stores go by this."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import Edge, Node, RunEdge, ScenarioNode, ScenarioStatus, ScheduleEdge, ScheduleNode, StepNode
from odigraph.walks import reached


def is_marked_dormant(place: Node) -> bool:
    """True for a disabled or unreachable step, and for a superseded scenario. What holds it is not checked."""
    if isinstance(place, StepNode):
        return place.disabled or place.unreachable
    return isinstance(place, ScenarioNode) and place.status is ScenarioStatus.SUPERSEDED


def holder_of(step: StepNode) -> str:
    """The id of the step that holds this one, or else of its job."""
    return step.parent or ids.job_of(step.id)


class Dormancy:
    """Knows which steps and jobs never run. It takes them in any order, and keeps only their ids."""

    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        self._marked: set[str] = set()
        self._holders: dict[str, str] = {}
        for node in nodes:
            self.add(node)

    def add(self, node: Node) -> None:
        if is_marked_dormant(node):
            self._marked.add(node.id)
        elif isinstance(node, StepNode):
            self._holders[node.id] = holder_of(node)

    def covers(self, place: str | None) -> bool:
        """True if this step or job never runs, because it or something that holds it is marked as dormant."""
        while place and place not in self._marked:
            place = self._holders.get(place)
        return bool(place)


def scenario_statuses(nodes: Mapping[str, Node], edges: Iterable[Edge]) -> dict[str, ScenarioStatus]:
    """A harvest stores these. Designs and load plans are always live, and so is whatever a live job calls."""
    callees = defaultdict(list)
    for edge in edges:
        if edge.source != edge.target and _starts_target(edge, nodes):
            callees[edge.source].append(edge.target)
    scenarios = (node for node in nodes.values() if isinstance(node, ScenarioNode))
    statuses = {each.id: own_status(has_run=bool(each.runs), is_latest=each.latest) for each in scenarios}
    roots = [caller for caller in callees if statuses.get(caller) is not ScenarioStatus.SUPERSEDED]
    live = reached(roots, lambda caller: callees.get(caller, ()))
    called = {callee for caller in live for callee in callees.get(caller, ())}
    return {id_: ScenarioStatus.CALLED if id_ in called else status for id_, status in statuses.items()}


def versions_in_use(scenarios: Iterable[ScenarioNode]) -> set[str]:
    """The ids of the versions that stand for their scenario where its work must be counted once.

    They are those that are called or have run, or else the latest. If a load plan calls 001, then 002 is live,
    since anybody may start it, and is not in use.
    """
    in_use: set[str] = set()
    for versions in grouped(scenarios, lambda scenario: scenario.name).values():
        live = [version for version in versions if not is_marked_dormant(version)]
        started = [version for version in live if version.status in (ScenarioStatus.CALLED, ScenarioStatus.RUN)]
        in_use.update(version.id for version in started or live)
    return in_use


def _starts_target(edge: Edge, nodes: Mapping[str, Node]) -> bool:
    if isinstance(edge, RunEdge):
        return edge.enabled
    return isinstance(edge, ScheduleEdge) and isinstance(start := nodes[edge.source], ScheduleNode) and start.active


def own_status(*, has_run: bool, is_latest: bool) -> ScenarioStatus:
    """Returns the status of a scenario version that no live job calls."""
    if has_run:
        return ScenarioStatus.RUN
    return ScenarioStatus.LATEST if is_latest else ScenarioStatus.SUPERSEDED
