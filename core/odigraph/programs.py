"""Jobs as programs: a tree of steps, each with the things that it does in order."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter, itemgetter
from typing import TypeGuard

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
_REUSABLE, _SCENARIO, _VARIABLE = f"{Kind.REUSABLE_MAPPING}:", f"{Kind.SCENARIO}:", f"{Kind.VARIABLE}:"
_COMPILED_IN = (f"{Kind.KM}:", f"{Kind.FUNCTION}:", _REUSABLE)

Action = ReadEdge | WriteEdge | RunEdge | UseEdge
Call = RunEdge | UseEdge
"""A run of a job, or a use of a reusable mapping."""
ActionsByStep = dict[str | None, list[Action]]
Creation = tuple[WriteEdge, list[ReadEdge]]
"""A CREATE, with the reads of its query."""
DependentLoads = tuple[UseEdge, list[tuple[WriteEdge, bool]]]
"""A use of a variable, with the loads that depend on it and whether each surely does."""


class Program:
    """Steps that never run are left out of all but `steps`. The key None stands for the job itself.

    Each part is worked out when it is first asked for. A stored program has them ready, so that a job which is only
    blocked, or only uses a stale variable, costs no more than its few effects.
    """

    job: JobNode
    steps: dict[str, StepNode]
    dormant: frozenset[str]
    """The steps that never run."""
    gaps: list[str]
    callers: frozenset[str] = frozenset()
    """The steps that call this variant."""
    _stored_actions: Sequence[Action]

    @cached_property
    def children(self) -> dict[str | None, list[StepNode]]:
        live = [step for step in self.steps.values() if step.id not in self.dormant]
        return dict(grouped(sorted(live, key=attrgetter("order")), attrgetter("parent")))

    @cached_property
    def actions(self) -> ActionsByStep:
        return _by_step(self._stored_actions)

    @cached_property
    def calls(self) -> list[Call]:
        return list(filter(is_call, self._stored_actions))

    @cached_property
    def written(self) -> list[str]:
        return list({write.target: None for write in only(WriteEdge, self._stored_actions)})

    @cached_property
    def cleared(self) -> list[str]:
        """The datasets that some statement of it leaves empty."""
        return [action.target for action in filter(clears, self._stored_actions)]

    @cached_property
    def with_blocks(self) -> frozenset[str | None]:
        """The steps that hold a PL/SQL block."""
        return frozenset(action.step for action in self._stored_actions if is_in_block(action))

    @cached_property
    def effects(self) -> list[Action]:
        """What is lost if it does not run: its calls, and the first write of each sort to each dataset."""
        firsts: dict[object, Action] = {}
        for position, action in enumerate(self.actions_under(None)):
            if changes_rows(action) or clears(action):
                firsts.setdefault((action.target, prepares(action), changes_rows(action), action.clears), action)
            elif is_call(action):
                firsts[position] = action
        return list(firsts.values())

    @cached_property
    def creations(self) -> list[Creation]:
        creations = []
        for actions in self.actions.values():
            reads: list[ReadEdge] = []
            for action in actions:
                if isinstance(action, ReadEdge):
                    reads.append(action)
                elif isinstance(action, WriteEdge):
                    if reads and action.operation is Operation.CREATE:
                        creations.append((action, reads))
                    reads = []
        return creations

    @cached_property
    def variable_loads(self) -> list[DependentLoads]:
        return self.variable_loads_without(lambda place: False)

    @property
    def variants(self) -> list["Program"]:
        """Where its callers' options and variables decide what it does, the job in each way that it is called."""
        return list(map(self.variant, range(len(self.job.variants))))

    def variant(self, number: int) -> "Program":
        if number not in self._made_variants:
            self._made_variants[number] = _Variant(self, number)
        return self._made_variants[number]

    @cached_property
    def _made_variants(self) -> dict[int, "Program"]:
        return {}

    @cached_property
    def variants_by_caller(self) -> dict[str | None, list[int]]:
        by_caller: dict[str | None, list[int]] = {}
        for number, callers in enumerate(self.job.variants):
            for step in dict.fromkeys(callers):
                by_caller.setdefault(step, []).append(number)
        return by_caller

    @cached_property
    def variants_by_target(self) -> dict[str | None, list[int]]:
        """The variants that name each thing. None stands for any call."""
        by_target: dict[str | None, list[int]] = {}
        for number, actions in enumerate(self._actions_of_variants):
            for target in {None if is_call(action) else action.target: None for action in actions}:
                by_target.setdefault(target, []).append(number)
        return by_target

    @cached_property
    def _actions_of_variants(self) -> list[list[Action]]:
        own: list[list[Action]] = [[] for _ in self.job.variants]
        for action in self._stored_actions if own else ():
            for number in action.variants or range(len(own)):
                own[number].append(action)
        return own

    def actions_of_variant(self, number: int) -> ActionsByStep:
        return _by_step(self._actions_of_variants[number])

    def as_called_by(self, step: str | None) -> list["Program"]:
        """The variants that a step runs, or else all of the job."""
        numbers = self.variants_by_caller.get(step) if self.job.variants else None
        return list(map(self.variant, numbers)) if numbers else [self]

    def actions_under(self, step: str | None) -> list[Action]:
        """What a step and all that it holds do, short of the exception steps."""
        own, children = self.actions, self.children
        actions = [*own.get(step, ())]
        for child in children.get(step, ()):
            if child.type != "exception":
                actions += self.actions_under(child.id) if child.id in children else own.get(child.id, ())
        return actions

    def variable_loads_without(self, ignores: Callable[[str], bool]) -> list[DependentLoads]:
        """`ignores` says which steps and jobs do not count. A use that adds nothing to those before it is left out."""
        found: list[DependentLoads] = []
        seen: dict[str, set[tuple[str, bool]]] = {}
        for use in only(UseEdge, self._stored_actions):
            if use.target.startswith(_VARIABLE) and not ignores(use.step or use.source):
                is_first, known, new = use.target not in seen, seen.setdefault(use.target, set()), []
                for load, certain in self._loads_with(use):
                    if (load.target, certain) not in known:
                        known.add((load.target, certain))
                        new.append((load, certain))
                if new or is_first:
                    found.append((use, new))
        return found

    def _loads_with(self, use: UseEdge) -> list[tuple[WriteEdge, bool]]:
        if own := [action for action in self.actions.get(use.step, ()) if use.step and changes_rows(action)]:
            return [(load, True) for load in own]
        step = self.steps.get(use.step or "")
        if step and step.type == "variable":
            return []
        # A task that fills a work table has no load of its own: its rows arrive through the tasks beside it.
        beside = self.actions_under(step.parent if step else None)
        return [(action, use.step is None) for action in beside if changes_rows(action)]


class BuiltProgram(Program):
    def __init__(self, job: JobNode, steps: Iterable[StepNode], gaps: list[str], actions: Sequence[Action]) -> None:
        """The steps, the ids of the gaps and the actions are all of the job's, in the order of the store."""
        self.job, self.gaps = job, gaps
        self.steps = {step.id: step for step in steps}
        self.dormant, self._stored_actions = frozenset(), actions
        if any(map(is_marked_dormant, places := [job, *self.steps.values()])):
            dormancy = Dormancy(places)
            self.dormant = frozenset(filter(dormancy.covers, self.steps))
            self._stored_actions = [action for action in actions if not dormancy.covers(action.step or job.id)]


class _Variant(Program):
    """It differs from its job only in its `actions`, and in what follows from those."""

    def __init__(self, whole: Program, number: int) -> None:
        self._whole, self._number = whole, number
        self.job = whole.job
        self.steps, self.dormant, self.gaps = whole.steps, whole.dormant, whole.gaps
        self.children, self.with_blocks = whole.children, whole.with_blocks
        self.calls, self.cleared = whole.calls, whole.cleared
        self.callers = frozenset(whole.job.variants[number])

    @cached_property
    def actions(self) -> ActionsByStep:
        return self._whole.actions_of_variant(self._number)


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
    programs: dict[str, Program] = {}
    for job in jobs:
        nodes = [node for _, node in held[job.id]]
        gaps = [node.id for node in nodes if not isinstance(node, StepNode)]
        programs[job.id] = BuiltProgram(job, only(StepNode, nodes), gaps, done[job.id])
    return programs


def _by_step(actions: Sequence[Action]) -> ActionsByStep:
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
