"""Jobs as programs: a tree of steps, each with the things that it does in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from odigraph import ids
from odigraph.model import Edge, Kind, Node, Operation, Relation
from odigraph.queries.reader import Nodes, grouped
from odigraph.stores.protocol import Direction, Snapshot

ACTIONS = (Relation.READS, Relation.WRITES, Relation.RUNS, Relation.USES)
_PREPARING = {Operation.CREATE, Operation.DROP, Operation.TRUNCATE, Operation.DELETE, Operation.ALTER}
_STEP = f"{Kind.STEP}:"
_REUSABLE = f"{Kind.REUSABLE_MAPPING}:"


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

    def actions_under(self, step: str | None) -> Iterator[Edge]:
        """What a step and all that it holds do, short of the exception steps."""
        yield from self.actions.get(step, ())
        for child in self.children.get(step, ()):
            if child.attributes.get("type") != "exception":
                yield from self.actions_under(child.id)

    def creations(self) -> Iterator[tuple[Edge, list[Edge]]]:
        """Each CREATE, with the reads of its query."""
        for actions in self.actions.values():
            reads: list[Edge] = []
            for action in actions:
                if action.relation is Relation.READS:
                    reads.append(action)
                elif action.relation is Relation.WRITES:
                    if reads and action.attributes.get("operation") == Operation.CREATE:
                        yield action, reads
                    reads = []


def is_call(action: Edge) -> bool:
    """A reusable mapping's work is done by the mapping that uses it."""
    return action.relation is Relation.RUNS or action.target.startswith(_REUSABLE)


def prepares(action: Edge) -> bool:
    """Whether it makes a dataset ready for its rows."""
    return action.attributes.get("operation") in _PREPARING


class Programs:
    """Loads jobs in batches: three round trips, however many jobs."""

    def __init__(self, snapshot: Snapshot, nodes: Nodes) -> None:
        self._snapshot = snapshot
        self._nodes = nodes
        self.loaded: dict[str, Program] = {}

    def __getitem__(self, job: str) -> Program:
        return self.loaded[job]

    def called_by(self, call: Edge) -> list[Program]:
        """The variants of the job that a call runs, or else all of it."""
        program = self.loaded[call.target]
        return [variant for variant in program.variants if call.step in variant.callers] or [program]

    def raises(self, program: Program, step: Node) -> bool:
        """Whether a step fails on purpose, in its own code or in that of a procedure that it runs."""
        called = (
            self.loaded[call.target]
            for call in program.actions_under(step.id)
            if call.target in self.loaded and is_call(call)
        )
        tasks = [step, *program.children.get(step.id, ())]
        tasks += [
            task for callee in called for task in callee.children.get(None, ()) if "branching" not in task.attributes
        ]
        return any(task.attributes.get("raises") and not task.attributes.get("ignores_errors") for task in tasks)

    def load(self, jobs: Iterable[str]) -> None:
        missing = [job for job in dict.fromkeys(jobs) if job not in self.loaded]
        if not missing:
            return
        edges = self._snapshot.edges(missing, Direction.OUT, (Relation.CONTAINS, *ACTIONS))
        steps = [edge.target for edge in edges if edge.target.startswith(_STEP)]
        self._nodes.load_places([*missing, *steps, *(edge.step for edge in edges)])
        by_job = grouped(edges, lambda edge: edge.source)
        for job in missing:
            self.loaded[job] = self._program(job, by_job[job])

    def _program(self, job: str, edges: Sequence[Edge]) -> Program:
        nodes = self._nodes
        held = [edge.target for edge in edges if edge.relation is Relation.CONTAINS]
        steps = {step: nodes[step] for step in held if step.startswith(_STEP)}
        live = sorted((step for step in steps.values() if not nodes.is_dormant(step.id)), key=_order)
        actions = [edge for edge in edges if edge.relation in ACTIONS and not nodes.is_dormant(edge.step or job)]
        program = Program(
            job=nodes[job],
            steps=steps,
            children=dict(grouped(live, lambda step: step.attributes.get("parent"))),
            actions=_by_step(actions),
            calls=[action for action in actions if is_call(action)],
            gaps=[gap for gap in held if gap not in steps],
        )
        return replace(program, variants=tuple(_variants(program, actions)))


def _variants(program: Program, actions: Sequence[Edge]) -> Iterator[Program]:
    callers = program.job.attributes.get("variants", ())
    own: list[list[Edge]] = [[] for _ in callers]
    for action in actions if callers else ():
        for number in action.attributes.get("variants", range(len(callers))):
            own[number].append(action)
    for steps, its_actions in zip(callers, own, strict=True):
        yield replace(program, actions=_by_step(its_actions), callers=frozenset(steps))


def _by_step(actions: Sequence[Edge]) -> dict[str | None, list[Edge]]:
    return {step: _in_order(own) for step, own in grouped(actions, lambda edge: edge.step).items()}


def _order(item: Node | Edge) -> int:
    order: int = item.attributes.get("order", 0)
    return order


def _in_order(actions: list[Edge]) -> list[Edge]:
    """Variables, functions and KMs are needed before a step starts; sequences and reusable mappings as it loads."""
    uses = [action for action in actions if action.relation is Relation.USES]
    ordered = sorted((action for action in actions if action.relation is not Relation.USES), key=_order)
    if not uses:
        return ordered
    late = [use for use in uses if ids.kind_of(use.target) in (Kind.SEQUENCE, Kind.REUSABLE_MAPPING)]
    loads = (at for at, action in enumerate(ordered) if action.relation is Relation.WRITES and not prepares(action))
    load = next(loads, len(ordered))
    return [*(use for use in uses if use not in late), *ordered[:load], *late, *ordered[load:]]
