"""Every job of a graph as a program, and which designs each one runs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.programs import Programs
from odigraph.iterables import batched, grouped
from odigraph.liveness import is_marked_dormant
from odigraph.model import (
    ActionEdge,
    JobNode,
    Kind,
    Operation,
    Relation,
    ScenarioNode,
    ScheduleEdge,
    ScheduleNode,
    StepNode,
    WriteEdge,
    narrowed,
    only,
)
from odigraph.programs import Program, is_call
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes
from odigraph.queries.versions import Versions
from odigraph.stores.protocol import Snapshot

DESIGN_KINDS = frozenset({Kind.MAPPING, Kind.INTERFACE, Kind.PROCEDURE, Kind.PACKAGE})
_JOBS_PER_BATCH = 1_000
_INLINED = frozenset({Kind.MAPPING, Kind.INTERFACE, Kind.PROCEDURE})


class Schedule(NamedTuple):
    node: ScheduleNode
    job: str


class Jobs:
    def __init__(self, snapshot: Snapshot) -> None:
        self.nodes = Nodes(snapshot)
        self.versions = Versions(snapshot)
        self.programs = Programs(snapshot, self.nodes)
        for batch in batched([node.id for node in snapshot.scan_nodes(JobNode)], _JOBS_PER_BATCH):
            self.programs.load(batch)
        every = self.programs.loaded.values()
        starts = [edge for edge in snapshot.scan_edges(ScheduleEdge) if edge.target in self.programs.loaded]
        self.nodes.load(edge.source for edge in starts)
        self.nodes.load(gap for program in every for gap in program.gaps)
        self.nodes.load(action.target for program in every for action in actions_of(program))
        self.schedules = [Schedule(narrowed(ScheduleNode, self.nodes[edge.source]), edge.target) for edge in starts]
        self._designs = grouped((each.job for each in every if each.job.kind in _INLINED), lambda job: job.name)
        self._inlined: dict[str, dict[str, str]] = {}

    def __iter__(self) -> Iterator[Program]:
        return iter(self.programs.loaded.values())

    def __contains__(self, job: str) -> bool:
        return job in self.programs.loaded

    def __getitem__(self, job: str) -> Program:
        return self.programs[job]

    def label(self, job: str) -> str:
        return entity(self.nodes[job]).label

    def inlined(self, scenario: Program) -> dict[str, str]:
        """The design that each step of a package's scenario holds the code of. Only the step's name tells."""
        job = scenario.job
        if origin_kind(job) != Kind.PACKAGE:
            return {}
        if job.id not in self._inlined:
            package = self.versions.designs.get(job.id)
            calls = self[package].calls if package and package in self else []
            by_step = grouped((call for call in calls if call.step), lambda call: self.nodes.name(call.step))
            found = {}
            for step in scenario.children.get(None, ()):
                named = [call.target for call in by_step[step.name] if ids.kind_of(call.target) in _INLINED]
                if design := self._likeliest(scenario, step, named):
                    found[step.id] = design
            self._inlined[job.id] = found
        return self._inlined[job.id]

    def is_own(self, program: Program, step: str | None) -> bool:
        """Whether a step is not a copy of another design's code."""
        inlined = self.inlined(program)
        return not inlined or not any(holder.id in inlined for holder in holders(program, step))

    def _likeliest(self, scenario: Program, step: StepNode, named: list[str]) -> str | None:
        """`named` are what the package's steps of this name run. Any other design must write what the step does."""
        if len(set(named)) == 1:
            return named[0]
        written = _written(scenario.actions_under(step.id))
        candidates = named or [design.id for design in self._designs.get(step.name, ())]
        alike = {design: _written(actions_of(self[design])) for design in candidates}
        best = max(
            alike, key=lambda design: (len(alike[design] & written), -len(alike[design] ^ written)), default=None
        )
        return best if best and (named or alike[best] & written) else None


def origin_kind(job: JobNode) -> str | None:
    """The kind of design that a scenario was generated from. Other jobs have none."""
    return job.origin_kind if isinstance(job, ScenarioNode) else None


def actions_of(program: Program) -> Iterator[ActionEdge]:
    for actions in program.actions.values():
        yield from actions


def invokes_job(action: ActionEdge) -> bool:
    """True for a call, and for the use of a reusable mapping or of an interface as a derived table."""
    return is_call(action) or action.target.startswith(f"{Kind.INTERFACE}:")


def loaded_tables(program: Program) -> set[tuple[str | None, str]]:
    """Each step and dataset where rows are put in. CREATE does so only with a query."""
    writes = only(WriteEdge, actions_of(program))
    loads = (write for write in writes if write.operation.may_load and write.operation is not Operation.CREATE)
    return {(write.step, write.target) for write in (*loads, *(write for write, _ in program.creations))}


def holders(program: Program, step: str | None) -> Iterator[StepNode]:
    """The step, then each that holds it."""
    while step in program.steps:
        node = program.steps[step]
        yield node
        step = node.parent


def is_switched_off(program: Program, step: str | None) -> bool:
    """Whether the step would be left out even if its job ran."""
    return any(map(is_marked_dormant, holders(program, step)))


def _written(actions: Iterable[ActionEdge]) -> set[str]:
    return {action.target for action in actions if action.relation is Relation.WRITES}
