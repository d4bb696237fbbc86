"""Jobs as programs: a tree of steps, each with the things that it does in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.liveness import is_marked_dormant
from odigraph.model import ActionEdge, Edge, Kind, Node, Operation, Relation, RunEdge, UseEdge, WriteEdge
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

# Named here for the loops over every action: in Python 3.11, a lookup in an enum costs more than the rest of a test.
READS, WRITES, RUNS, USES = ACTIONS = (Relation.READS, Relation.WRITES, Relation.RUNS, Relation.USES)
_ACCESSES = {READS, WRITES}
_OPERATIONS = {operation.value: operation for operation in Operation}
_COMPILED_IN = {Kind.KM, Kind.FUNCTION, Kind.REUSABLE_MAPPING}
_STEP = f"{Kind.STEP}:"
_REUSABLE = f"{Kind.REUSABLE_MAPPING}:"
_SOURCE, _PLACE = attrgetter("source"), attrgetter("step")


@dataclass(frozen=True, slots=True)
class Program:
    """Steps that never run are left out of `children` and `actions`. The key None stands for the job itself."""

    job: Node
    steps: dict[str, Node]
    children: dict[str | None, list[Node]]
    actions: dict[str | None, list[Edge]]
    calls: list[Edge]
    gaps: list[str]
    variants: tuple["Program", ...] = ()
    """Where its callers' options and variables decide what it does, the job in each way that it is called."""
    callers: frozenset[str] = frozenset()
    """The steps that call this variant."""

    def actions_under(self, step: str | None) -> list[Edge]:
        """What a step and all that it holds do, short of the exception steps."""
        actions = [*self.actions.get(step, ())]
        for child in self.children.get(step, ()):
            if child.attributes.get("type") != "exception":
                actions += self.actions_under(child.id) if child.id in self.children else self.actions.get(child.id, ())
        return actions

    def creations(self) -> Iterator[tuple[Edge, list[Edge]]]:
        """Each CREATE, with the reads of its query."""
        for actions in self.actions.values():
            reads: list[Edge] = []
            for action in actions:
                if action.relation is READS:
                    reads.append(action)
                elif action.relation is WRITES:
                    if reads and action.attributes.get("operation") == Operation.CREATE:
                        yield action, reads
                    reads = []


def is_call(action: Edge) -> bool:
    """A reusable mapping's work is done by the mapping that uses it."""
    return action.relation is RUNS or (action.relation is USES and action.target.startswith(_REUSABLE))


def is_compiled_in(use: Edge) -> bool:
    """A scenario holds its own copy of the KMs, functions and reusable mappings that it was generated with."""
    return ids.kind_of(use.source) is Kind.SCENARIO and ids.kind_of(use.target) in _COMPILED_IN


def operation_of(action: Edge) -> Operation:
    """A call or a use changes no dataset, so it counts as a SELECT."""
    return _OPERATIONS[action.attributes.get("operation", "select")]


def changes_rows(action: Edge) -> bool:
    """Whether a dataset's rows are wrong if it does not run. That holds for a lost DELETE too."""
    return action.relation is WRITES and operation_of(action) not in (Operation.DROP, Operation.ALTER)


def prepares(action: Edge) -> bool:
    """Whether it is a write that makes a dataset ready for its rows, as a TRUNCATE does."""
    operation = operation_of(action)
    return action.relation is WRITES and not operation.loads and operation is not Operation.RENAME


def is_static(action: Edge) -> bool:
    """Whether Oracle needs its table or routine to compile the block that holds it."""
    return "block" in action.attributes and "dynamic" not in action.attributes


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

    def raises(self, program: Program, step: Node) -> bool:
        """Whether a step fails on purpose, in its own code or in that of a procedure that it runs."""
        jobs = [call.target for call in program.actions_under(step.id) if is_call(call)]
        self.load(jobs)
        called = map(self.loaded.__getitem__, jobs)
        tasks = [step, *program.children.get(step.id, ())]
        tasks += [
            task for callee in called for task in callee.children.get(None, ()) if "branching" not in task.attributes
        ]
        return any(task.attributes.get("raises") and not task.attributes.get("ignores_errors") for task in tasks)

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
        actions = self.snapshot.edges(jobs, Direction.OUT, *((ActionEdge,) if whole else (WriteEdge, RunEdge, UseEdge)))
        by_job = grouped(actions, _SOURCE)
        return {job: self._program(job, [node for _, node in held[job]], by_job[job]) for job in jobs}

    def _program(self, job: str, held: Sequence[Node], actions: Sequence[Edge]) -> Program:
        nodes = self.nodes
        steps = {node.id: node for node in held if node.id.startswith(_STEP)}
        live = list(steps.values())
        if any(map(is_marked_dormant, [nodes[job], *live])):
            nodes.load_places(steps)
            live = [step for step in live if not nodes.is_dormant(step.id)]
            actions = [action for action in actions if not nodes.is_dormant(action.step or job)]
        program = Program(
            job=nodes[job],
            steps=steps,
            children=dict(grouped(sorted(live, key=_order), lambda step: step.attributes.get("parent"))),
            actions=_by_step(actions),
            calls=[action for action in actions if action.relation not in _ACCESSES and is_call(action)],
            gaps=[node.id for node in held if node.id not in steps],
        )
        if "variants" not in program.job.attributes:
            return program
        return replace(program, variants=tuple(_variants(program, actions)))


def _variants(program: Program, actions: Sequence[Edge]) -> Iterator[Program]:
    callers = program.job.attributes["variants"]
    own: list[list[Edge]] = [[] for _ in callers]
    for action in actions:
        for number in action.attributes.get("variants", range(len(callers))):
            own[number].append(action)
    for steps, its_actions in zip(callers, own, strict=True):
        yield replace(program, actions=_by_step(its_actions), callers=frozenset(steps))


def _by_step(actions: Sequence[Edge]) -> dict[str | None, list[Edge]]:
    return {step: _in_order(own) if len(own) > 1 else own for step, own in grouped(actions, _PLACE).items()}


def _order(item: Node | Edge) -> int:
    order: int = item.attributes.get("order", 0)
    return order


def _in_order(actions: list[Edge]) -> list[Edge]:
    """Variables, functions and KMs are needed before a step starts; sequences and reusable mappings as it loads."""
    uses = [action for action in actions if action.relation is USES]
    if not uses:
        return sorted(actions, key=_order)
    ordered = sorted((action for action in actions if action.relation is not USES), key=_order)
    late = [use for use in uses if ids.kind_of(use.target) in (Kind.SEQUENCE, Kind.REUSABLE_MAPPING)]
    loads = (at for at, action in enumerate(ordered) if action.relation is WRITES and not prepares(action))
    load = next(loads, len(ordered))
    return [*(use for use in uses if use not in late), *ordered[:load], *late, *ordered[load:]]
