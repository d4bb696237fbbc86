"""A snapshot's nodes, fetched in batches and at most once each, and which of its steps ever run."""

from collections.abc import Collection, Iterable, Mapping

from odigraph import ids
from odigraph.liveness import Dormancy, holder_of
from odigraph.model import (
    ColumnNode,
    DatasetNode,
    Edge,
    JobNode,
    Kind,
    Node,
    StepNode,
    narrowed,
    node_type,
    only,
)
from odigraph.programs import Program
from odigraph.queries.entities import Entity, entity
from odigraph.stores.protocol import Snapshot

_STEP = f"{Kind.STEP}:"


class Nodes:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._known: dict[str, Node] = {}
        self._judged: set[str] = set()
        self._dormancy = Dormancy()
        self._dormant: set[str] = set()
        self._entities: dict[str, Entity] = {}
        self._programs: dict[str, Program] = {}

    def load(self, wanted: Iterable[str | None]) -> None:
        if missing := [node for node in dict.fromkeys(wanted) if node and node not in self._known]:
            found = self._snapshot.nodes(missing)
            self._known.update(found)
            # An edge may outlive its end, as a call to a scenario that was not exported does.
            for node in set(missing).difference(found) if len(found) < len(missing) else ():
                self._known[node] = node_type(ids.kind_of(node))(node, ids.parts(node)[-1])

    def load_contents(self, jobs: Collection[str]) -> list[tuple[str, Node]]:
        """Loads and returns these jobs' steps and gaps, each after its job's id."""
        contents = self._snapshot.contents(jobs)
        self._known.update((node.id, node) for _, node in contents)
        return contents

    def __getitem__(self, node: str) -> Node:
        """The node must have been loaded."""
        return self._known[node]

    def entity(self, node: str) -> Entity:
        """The node must have been loaded. All that refer to it share the result."""
        if (named := self._entities.get(node)) is None:
            named = self._entities[node] = entity(self._known[node])
        return named

    def step(self, step: str) -> StepNode:
        return narrowed(StepNode, self._known[step])

    def job(self, job: str) -> JobNode:
        return narrowed(JobNode, self._known[job])

    def dataset(self, dataset: str) -> DatasetNode:
        return narrowed(DatasetNode, self._known[dataset])

    def column(self, column: str) -> ColumnNode:
        return narrowed(ColumnNode, self._known[column])

    def name(self, node: str | None) -> str | None:
        """The node must have been loaded, or given to `load_names`, or be a step of a noted program."""
        return (self._known.get(node) or self._programs[ids.job_of(node)].steps[node]).name if node else None

    def note_programs(self, programs: Mapping[str, Program]) -> None:
        """Their steps, which may be compact, then need no loading to be named or judged."""
        self._programs |= programs

    def load_names(self, wanted: Iterable[str | None]) -> None:
        self.load(node for node in wanted if node and node not in self._known and not self._program_with(node))

    def _program_with(self, place: str) -> Program | None:
        return self._programs.get(ids.job_of(place)) if place.startswith(_STEP) else None

    def load_places(self, places: Iterable[str | None]) -> None:
        """Load steps or jobs, with all that holds them, and judge which of them are dormant."""
        pending = set()
        for place in set(filter(None, places)) - self._judged:
            if not (program := self._program_with(place)):
                pending.add(place)
                continue
            self._judged.add(place)
            if place in program.dormant:
                self._dormant.add(place)
        new = set[str]()
        while pending:
            new |= pending
            # Asking for the jobs with their steps saves a round trip.
            self.load([*pending, *(ids.job_of(place) for place in pending if place.startswith(_STEP))])
            loaded = [self._known[place] for place in pending]
            for node in loaded:
                self._dormancy.add(node)
            pending = set(map(holder_of, only(StepNode, loaded))) - self._judged - new
        self._judged |= new
        self._dormant.update(filter(self._dormancy.covers, new))

    def is_dormant(self, place: str | None) -> bool:
        """Whether a step or job never runs: it, or something that holds it, is marked so."""
        if place and place not in self._judged:
            self.load_places([place])
        return place in self._dormant


def job_behind(feeds: Edge) -> str | None:
    """A `feeds` edge joins two datasets, so only its step tells the job."""
    return ids.job_of(feeds.step) if feeds.step else None


def is_view(node: Node) -> bool:
    """Whether the node is the dataset of a view, as opposed to the job that is its query."""
    return isinstance(node, DatasetNode) and node.type == "view"
