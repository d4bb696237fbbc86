"""Faults in how packages, load plans and their scenarios run their steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from odigraph import ids
from odigraph.assessment.answer import Finding, Level, Topic, finding
from odigraph.assessment.code import DIAGRAM_KINDS
from odigraph.assessment.jobs import Jobs, actions_of, holders, loaded_tables, origin_kind
from odigraph.assessment.ordering import Order, Ordering
from odigraph.assessment.work import MAX_COOPERATING_LOADERS, TableIndex, UnitWork
from odigraph.model import ActionEdge, Kind, Relation, RunEdge, StatementEdge, StepNode, only
from odigraph.programs import Program, is_call
from odigraph.walks import groups_in_order
from odigraph.wording import some


class _TableUse(NamedTuple):
    """`reads` leaves out the tables that it loads itself."""

    reads: frozenset[str] = frozenset()
    loads: frozenset[str] = frozenset()


class _OrderingFault(NamedTuple):
    topic: Topic
    severity: Level
    predicate: str
    """What the job does wrong, as a sentence without its subject."""


class Orchestration:
    def __init__(self, jobs: Jobs, tables: TableIndex) -> None:
        self._jobs = jobs
        self._tables = tables
        self._loads = {program.job.id: loaded_tables(program) for program in jobs}
        self._effects: dict[str, _TableUse] = {}
        self._as_called: dict[tuple[str, str | None], list[_TableUse]] = defaultdict(list)
        """A generic job does only what each calling step's values make it do."""
        for group in groups_in_order({each.job.id: [call.target for call in each.calls] for each in jobs}):
            for job in group:
                self._effects[job] = self._effect(jobs[job], actions_of(jobs[job]))
                for variant in jobs[job].variants:
                    effect = self._effect(variant, actions_of(variant))
                    for step in variant.callers:
                        self._as_called[job, step].append(effect)

    def findings(self, works: Mapping[str, UnitWork]) -> Iterator[Finding]:
        """A fault that a design shares with its scenarios is told once, of the design."""
        for work in works.values():
            if work.kind in DIAGRAM_KINDS:
                continue
            told = set()
            for job in sorted(work.jobs, key=lambda job: job.id != work.id):
                if not self._jobs.versions.counts(job.id) or origin_kind(job) in DIAGRAM_KINDS:
                    continue
                for topic, severity, predicate in self._faults(self._jobs[job.id], is_design=job is work.head):
                    if predicate not in told:
                        told.add(predicate)
                        message = f"{self._jobs.label(job.id)} {predicate}."
                        yield finding(topic, severity, job, work.id, message)

    def _faults(self, program: Program, *, is_design: bool) -> Iterator[_OrderingFault]:
        ordering = Ordering(program)
        steps = _atomic_steps(program)
        effects = {step.id: self._effect(program, program.actions_under(step.id)) for step in steps}
        normal = [step for step in steps if ordering.is_normal(step.id)]
        yield from self._early_reads(normal, effects, ordering)
        yield from self._repeats(program, normal, effects, ordering)
        yield from self._ignored_errors(program, ordering, in_tasks=is_design)
        if is_design or origin_kind(program.job) == Kind.PACKAGE:
            yield from _dead_steps(program)

    def _effect(self, program: Program, actions: Iterable[ActionEdge]) -> _TableUse:
        """A variable's query reads a table before its load on purpose, to see how far the last one got."""
        reads: set[str] = set()
        loads: set[str] = set()
        for action in actions:
            if is_call(action) and ids.kind_of(action.target) is not Kind.VARIABLE:
                ways = self._as_called.get((action.target, action.step))
                for called in ways or [self._effects.get(action.target, _TableUse())]:
                    reads |= called.reads
                    loads |= called.loads
            elif action.relation is Relation.READS and not _refreshes(program, action.step):
                reads.add(action.target)
            elif action.relation is Relation.WRITES and (action.step, action.target) in self._loads[program.job.id]:
                loads.add(action.target)
        loaded = frozenset(table for table in loads if not self._tables.is_error_table(table))
        return _TableUse(frozenset(reads - loads), loaded)

    def _early_reads(
        self, steps: Sequence[StepNode], effects: Mapping[str, _TableUse], ordering: Ordering
    ) -> Iterator[_OrderingFault]:
        loaders = defaultdict(list)
        for step in steps:
            for table in effects[step.id].loads:
                loaders[table].append(step)
        for reader in steps:
            early: dict[tuple[Order, str], list[str]] = defaultdict(list)
            for table in sorted(effects[reader.id].reads):
                others = loaders.get(table, ())
                if len(others) > MAX_COOPERATING_LOADERS:
                    continue
                orders = [(ordering.between(reader.id, loader.id), loader) for loader in others]
                is_fresh = any(order is Order.AFTER for order, _ in orders)
                for order, loader in orders:
                    # Where the loader builds on the reader's result, the reader is meant to see the old rows.
                    is_meant = is_fresh or not effects[loader.id].reads.isdisjoint(effects[reader.id].loads)
                    if order is Order.BESIDE or (order is Order.BEFORE and not is_meant):
                        early[order, loader.name].append(table)
            for (order, name), read in early.items():
                what = f"{some(self._tables.names(read))} in step '{reader.name}'"
                if order is Order.BESIDE:
                    yield _OrderingFault(
                        Topic.READ_IN_PARALLEL, Level.HIGH, f"reads {what} while step '{name}' loads it"
                    )
                else:
                    yield _OrderingFault(
                        Topic.READ_BEFORE_LOAD, Level.HIGH, f"reads {what} before step '{name}' loads it"
                    )

    def _repeats(
        self, program: Program, steps: Sequence[StepNode], effects: Mapping[str, _TableUse], ordering: Ordering
    ) -> Iterator[_OrderingFault]:
        """Only a load of data counts, with the same options and variables, and the same rows to read."""
        alike = defaultdict(list)
        for step in steps:
            if effects[step.id].reads and effects[step.id].loads and (call := self._call_of(program, step)):
                alike[call].append(step)
        for (callee, *_), same in alike.items():
            repeated = {
                step.id
                for one, other in pairwise(same)
                if ordering.between(one.id, other.id) is not Order.APART
                and not _inputs_change(one, other, steps, effects, ordering)
                for step in (one, other)
            }
            if repeated:
                times = "twice" if len(repeated) == 2 else f"{len(repeated)} times"
                yield _OrderingFault(Topic.RUNS_TWICE, Level.MEDIUM, f"runs {self._jobs.label(callee)} {times}")

    def _call_of(self, program: Program, step: StepNode) -> tuple[str, ...] | None:
        """What a step runs, and with what. None where the load plan may give it variables of its own."""
        tasks = (step, *program.children.get(step.id, ()))
        code = " ".join((task.code or "") for task in tasks)
        if design := self._jobs.inlined(program).get(step.id):
            return design, code
        calls = only(RunEdge, program.actions_under(step.id))
        given = (each for holder in holders(program, step.id) for each in program.actions.get(holder.id, ()))
        if len(calls) != 1 or (program.job.kind is Kind.LOAD_PLAN and any(not is_call(each) for each in given)):
            return None
        return calls[0].target, code, str(calls[0].options)

    def _ignored_errors(self, program: Program, ordering: Ordering, *, in_tasks: bool) -> Iterator[_OrderingFault]:
        for step in (step for steps in program.children.values() for step in steps):
            actions: Iterable[ActionEdge] = program.actions_under(step.id)
            if step.branching and step.on_ko and not step.evaluates:
                if self._ends_in_failure(program, step.on_ko, ordering):
                    continue
                handler = program.steps[step.on_ko].name
                how = f"goes on with step '{handler}' and still succeeds"
            elif not in_tasks:
                continue
            elif step.ignores_errors or step.max_errors:
                how = "still succeeds"
            else:
                own = program.actions.get(step.id, ())
                actions, how = [each for each in only(StatementEdge, own) if each.guarded], "swallows the error"
            if loads := self._effect(program, actions).loads:
                what = f"{how} if step '{step.name}' fails to load {some(self._tables.names(loads))}"
                yield _OrderingFault(Topic.ERRORS_IGNORED, Level.MEDIUM, what)

    def _ends_in_failure(self, program: Program, handler: str, ordering: Ordering) -> bool:
        following = (step for step in program.children[None] if ordering.leads(handler, step.id))
        return any(self._jobs.programs.raises(program, step) for step in following)


def _atomic_steps(program: Program) -> list[StepNode]:
    """The steps that stand for whole jobs. The order of a procedure's own tasks is its author's business."""
    outermost = program.children.get(None, [])
    if any(step.branching for step in outermost):
        return outermost
    return [program.steps[step] for step in dict.fromkeys(call.step for call in program.calls if call.step)]


def _inputs_change(
    one: StepNode, other: StepNode, steps: Sequence[StepNode], effects: Mapping[str, _TableUse], ordering: Ordering
) -> bool:
    """Whether a step between the two sets a variable, or loads something that they read."""
    return any(
        {ordering.between(one.id, step.id), ordering.between(other.id, step.id)} == {Order.BEFORE, Order.AFTER}
        for step in steps
        if step.action in ("set", "refresh") or effects[step.id].loads & effects[one.id].reads
    )


def _refreshes(program: Program, step: str | None) -> bool:
    return any(holder.action == "refresh" or program.job.kind is Kind.LOAD_PLAN for holder in holders(program, step))


def _dead_steps(program: Program) -> Iterator[_OrderingFault]:
    names = Counter(step.name for step in program.steps.values())
    for step in program.steps.values():
        which = f"{'one of its steps named' if names[step.name] > 1 else 'step'} '{step.name}'"
        if step.unreachable:
            yield _OrderingFault(Topic.STEP_NEVER_RUNS, Level.MEDIUM, f"never runs {which}: no path leads to it")
        elif step.disabled:
            yield _OrderingFault(Topic.STEP_NEVER_RUNS, Level.LOW, f"never runs {which}: it is switched off")
