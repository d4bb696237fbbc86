"""Jobs as programs: a tree of steps, each with the things that it does in order."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import TypeGuard

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.liveness import is_marked_dormant
from odigraph.model import (
    Edge,
    JobNode,
    Kind,
    Node,
    Operation,
    ReadEdge,
    Relation,
    RunEdge,
    StatementEdge,
    StepNode,
    UseEdge,
    WriteEdge,
    only,
)
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

# Named here for the loops over every action: in Python 3.11, a lookup in an enum costs more than the rest of a test.
READS, WRITES, RUNS, USES = ACTIONS = (Relation.READS, Relation.WRITES, Relation.RUNS, Relation.USES)
_COMPILED_IN = {Kind.KM, Kind.FUNCTION, Kind.REUSABLE_MAPPING}
_KEEP_ROWS = {Operation.DROP, Operation.ALTER}
_PREPARING = {operation for operation in Operation if not operation.loads and operation is not Operation.RENAME}
_REUSABLE = f"{Kind.REUSABLE_MAPPING}:"
_SOURCE, _PLACE = attrgetter("source"), attrgetter("step")

Action = ReadEdge | WriteEdge | RunEdge | UseEdge
Call = RunEdge | UseEdge
"""A run of a job, or a use of a reusable mapping."""


@dataclass(frozen=True, slots=True)
class Program:
    """Steps that never run are left out of `children` and `actions`. The key None stands for the job itself."""

    job: JobNode
    steps: dict[str, StepNode]
    children: dict[str | None, list[StepNode]]
    actions: dict[str | None, list[Action]]
    calls: list[Call]
    gaps: list[str]
    variants: tuple["Program", ...] = ()
    """Where its callers' options and variables decide what it does, the job in each way that it is called."""
    callers: frozenset[str] = frozenset()
    """The steps that call this variant."""

    def actions_under(self, step: str | None) -> list[Action]:
        """What a step and all that it holds do, short of the exception steps."""
        actions = [*self.actions.get(step, ())]
        for child in self.children.get(step, ()):
            if child.type != "exception":
                actions += self.actions_under(child.id) if child.id in self.children else self.actions.get(child.id, ())
        return actions

    def creations(self) -> Iterator[tuple[WriteEdge, list[ReadEdge]]]:
        """Each CREATE, with the reads of its query."""
        for actions in self.actions.values():
            reads: list[ReadEdge] = []
            for action in actions:
                if isinstance(action, ReadEdge):
                    reads.append(action)
                elif isinstance(action, WriteEdge):
                    if reads and action.operation is Operation.CREATE:
                        yield action, reads
                    reads = []


def is_call(action: Edge) -> TypeGuard[Call]:
    """A reusable mapping's work is done by the mapping that uses it."""
    return action.relation is RUNS or (action.relation is USES and action.target.startswith(_REUSABLE))


def is_compiled_in(use: Edge) -> bool:
    """A scenario holds its own copy of the KMs, functions and reusable mappings that it was generated with."""
    return ids.kind_of(use.source) is Kind.SCENARIO and ids.kind_of(use.target) in _COMPILED_IN


def operation_of(action: Edge) -> Operation:
    """A call or a use changes no dataset, so it counts as a SELECT."""
    return action.operation if isinstance(action, WriteEdge) else Operation.SELECT


def changes_rows(action: Edge) -> TypeGuard[WriteEdge]:
    """Whether a dataset's rows are wrong if it does not run. That holds for a lost DELETE too."""
    return isinstance(action, WriteEdge) and action.operation not in _KEEP_ROWS


def prepares(action: Edge) -> bool:
    """Whether it is a write that makes a dataset ready for its rows, as a TRUNCATE does."""
    return isinstance(action, WriteEdge) and action.operation in _PREPARING


def clears(action: Edge) -> TypeGuard[WriteEdge]:
    """Whether it is a write that leaves no old row."""
    return isinstance(action, WriteEdge) and action.clears


def is_in_block(action: Edge) -> TypeGuard[StatementEdge]:
    """Whether an Oracle PL/SQL block holds it."""
    return isinstance(action, StatementEdge) and action.block is not None


def is_static(action: Edge) -> bool:
    """Whether Oracle needs its table or routine to compile the block that holds it."""
    return is_in_block(action) and not action.dynamic


def actions_of(snapshot: Snapshot, nodes: Collection[str], direction: Direction, *, reads: bool = True) -> list[Action]:
    """What these jobs do or, with `Direction.IN`, what is done to these nodes."""
    types: list[type[Action]] = [WriteEdge, RunEdge, UseEdge]
    return snapshot.edges(nodes, direction, *types, *([ReadEdge] if reads else []))


class Programs:
    """Loads jobs in batches: a few round trips, however many jobs."""

    def __init__(self, snapshot: Snapshot, nodes: Nodes) -> None:
        self.snapshot = snapshot
        self.nodes = nodes
        self.loaded: dict[str, Program] = {}
        self._outlines: dict[str, Program] = {}

    def __getitem__(self, job: str) -> Program:
        return self.loaded[job]

    def called_by(self, call: Edge) -> list[Program]:
        """The variants of the job that a call runs, or else all of it. They may be outlines."""
        program = self.loaded.get(call.target) or self._outlines[call.target]
        return [variant for variant in program.variants if call.step in variant.callers] or [program]

    def gaps_of(self, job: str) -> list[str]:
        """None are known of a job that was not loaded."""
        program = self.loaded.get(job) or self._outlines.get(job)
        return program.gaps if program else []

    def raises(self, program: Program, step: StepNode) -> bool:
        """Whether a step fails on purpose, in its own code or in that of a procedure that it runs."""
        jobs = [call.target for call in program.actions_under(step.id) if is_call(call)]
        self.load(jobs)
        called = map(self.loaded.__getitem__, jobs)
        tasks = [step, *program.children.get(step.id, ())]
        tasks += [task for callee in called for task in callee.children.get(None, ()) if not task.branching]
        return any(task.raises and not task.ignores_errors for task in tasks)

    def load(self, jobs: Iterable[str]) -> None:
        if missing := [job for job in dict.fromkeys(jobs) if job not in self.loaded]:
            self.loaded |= self._read(missing, whole=True)

    def load_outlines(self, jobs: Iterable[str]) -> None:
        """Enough to say what is lost if they do not run: no reads."""
        if missing := [job for job in dict.fromkeys(jobs) if job not in self.loaded and job not in self._outlines]:
            self._outlines |= self._read(missing, whole=False)

    def _read(self, jobs: Sequence[str], *, whole: bool) -> dict[str, Program]:
        self.nodes.load(jobs)
        held = grouped(self.nodes.load_contents(jobs), itemgetter(0))
        actions = actions_of(self.snapshot, jobs, Direction.OUT, reads=whole)
        by_job = grouped(actions, _SOURCE)
        return {job: self._program(job, [node for _, node in held[job]], by_job[job]) for job in jobs}

    def _program(self, job: str, held: Sequence[Node], actions: Sequence[Action]) -> Program:
        nodes = self.nodes
        steps = {step.id: step for step in only(StepNode, held)}
        live = list(steps.values())
        if any(map(is_marked_dormant, [nodes[job], *live])):
            nodes.load_places(steps)
            live = [step for step in live if not nodes.is_dormant(step.id)]
            actions = [action for action in actions if not nodes.is_dormant(action.step or job)]
        program = Program(
            job=nodes.job(job),
            steps=steps,
            children=dict(grouped(sorted(live, key=attrgetter("order")), lambda step: step.parent)),
            actions=_by_step(actions),
            calls=list(filter(is_call, actions)),
            gaps=[node.id for node in held if node.id not in steps],
        )
        if not program.job.variants:
            return program
        return replace(program, variants=tuple(_variants(program, actions)))


def _variants(program: Program, actions: Sequence[Action]) -> Iterator[Program]:
    callers = program.job.variants
    own: list[list[Action]] = [[] for _ in callers]
    for action in actions:
        for number in action.variants or range(len(callers)):
            own[number].append(action)
    for steps, its_actions in zip(callers, own, strict=True):
        yield replace(program, actions=_by_step(its_actions), callers=frozenset(steps))


def _by_step(actions: Sequence[Action]) -> dict[str | None, list[Action]]:
    return {step: _in_order(own) if len(own) > 1 else own for step, own in grouped(actions, _PLACE).items()}


def _order(action: Action) -> int:
    return 0 if isinstance(action, UseEdge) else action.order or 0


def _in_order(actions: list[Action]) -> list[Action]:
    """Variables, functions and KMs are needed before a step starts; sequences and reusable mappings as it loads."""
    uses = [action for action in actions if action.relation is USES]
    if not uses:
        return sorted(actions, key=_order)
    ordered = sorted((action for action in actions if action.relation is not USES), key=_order)
    late = [use for use in uses if ids.kind_of(use.target) in (Kind.SEQUENCE, Kind.REUSABLE_MAPPING)]
    loads = (at for at, action in enumerate(ordered) if action.relation is WRITES and not prepares(action))
    load = next(loads, len(ordered))
    return [*(use for use in uses if use not in late), *ordered[:load], *late, *ordered[load:]]
