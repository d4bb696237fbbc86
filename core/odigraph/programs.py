"""Jobs as programs: a tree of steps, each with the things that it does in order."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.liveness import Dormancy, is_marked_dormant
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

# Named here for the loops over every action: in Python 3.11, a lookup in an enum costs more than the rest of a test.
READS, WRITES, RUNS, USES = Relation.READS, Relation.WRITES, Relation.RUNS, Relation.USES
_KEEP_ROWS = {Operation.DROP, Operation.ALTER}
_PREPARING = {operation for operation in Operation if not operation.loads and operation is not Operation.RENAME}
_REUSABLE, _SCENARIO = f"{Kind.REUSABLE_MAPPING}:", f"{Kind.SCENARIO}:"
_COMPILED_IN = (f"{Kind.KM}:", f"{Kind.FUNCTION}:", _REUSABLE)

Action = ReadEdge | WriteEdge | RunEdge | UseEdge
Call = RunEdge | UseEdge
"""A run of a job, or a use of a reusable mapping."""


class Program(Struct, frozen=True, gc=False):
    """Steps that never run are left out of `children` and `actions`. The key None stands for the job itself."""

    job: JobNode
    steps: dict[str, StepNode]
    dormant: frozenset[str]
    """The steps that never run."""
    children: dict[str | None, list[StepNode]]
    actions: dict[str | None, list[Action]]
    calls: list[Call]
    gaps: list[str]
    cleared: list[str]
    """The datasets that some statement of it leaves empty."""
    with_blocks: frozenset[str | None]
    """The steps that hold a PL/SQL block."""
    variants: tuple["Program", ...] = ()
    """Where its callers' options and variables decide what it does, the job in each way that it is called."""
    callers: frozenset[str] = frozenset()
    """The steps that call this variant."""

    def actions_under(self, step: str | None) -> list[Action]:
        """What a step and all that it holds do, short of the exception steps."""
        own, children = self.actions, self.children
        actions = [*own.get(step, ())]
        for child in children.get(step, ()):
            if child.type != "exception":
                actions += self.actions_under(child.id) if child.id in children else own.get(child.id, ())
        return actions

    def creations(self) -> Iterator[tuple[WriteEdge, list[ReadEdge]]]:
        """Yields each CREATE, with the reads of its query."""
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
    return use.source.startswith(_SCENARIO) and use.target.startswith(_COMPILED_IN)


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


def build_programs(
    jobs: Iterable[JobNode], contents: Iterable[tuple[str, Node]], actions: Iterable[Action]
) -> dict[str, Program]:
    """`contents` is these jobs' steps and gaps, each after its job's id."""
    held, done = grouped(contents, itemgetter(0)), grouped(actions, attrgetter("source"))
    programs = {}
    for job in jobs:
        nodes = [node for _, node in held[job.id]]
        gaps = [node.id for node in nodes if not isinstance(node, StepNode)]
        programs[job.id] = build_program(job, only(StepNode, nodes), gaps, done[job.id])
    return programs


def build_program(job: JobNode, steps: Iterable[StepNode], gaps: list[str], actions: Sequence[Action]) -> Program:
    """The steps, the ids of the gaps and the actions are all of the job's, in the order in which they are stored."""
    by_id = {step.id: step for step in steps}
    live, dormant = list(by_id.values()), frozenset[str]()
    if any(map(is_marked_dormant, [job, *live])):
        dormancy = Dormancy([job, *live])
        dormant = frozenset(filter(dormancy.covers, by_id))
        live = [step for step in live if step.id not in dormant]
        actions = [action for action in actions if not dormancy.covers(action.step or job.id)]
    children = dict(grouped(sorted(live, key=attrgetter("order")), attrgetter("parent")))
    calls, cleared = list(filter(is_call, actions)), [action.target for action in filter(clears, actions)]
    with_blocks = frozenset(action.step for action in actions if is_in_block(action))
    program = Program(job, by_id, dormant, children, _by_step(actions), calls, gaps, cleared, with_blocks)
    return replace(program, variants=tuple(_variants(program, actions))) if job.variants else program


def _variants(program: Program, actions: Sequence[Action]) -> Iterator[Program]:
    callers = program.job.variants
    own: list[list[Action]] = [[] for _ in callers]
    for action in actions:
        for number in action.variants or range(len(callers)):
            own[number].append(action)
    for steps, its_actions in zip(callers, own, strict=True):
        yield replace(program, actions=_by_step(its_actions), callers=frozenset(steps))


def _by_step(actions: Sequence[Action]) -> dict[str | None, list[Action]]:
    return {step: _in_order(own) if len(own) > 1 else own for step, own in grouped(actions, attrgetter("step")).items()}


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
