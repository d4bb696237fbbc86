"""Converts a run of steps: their SQL to one file, and their starts of other jobs to parts of their own."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from odigraph.assessment.jobs import Jobs
from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.logic.storage import loads_of
from odigraph.model import (
    Confidence,
    GapNode,
    Kind,
    Operation,
    ReadEdge,
    RoutineNode,
    StepNode,
    WriteEdge,
    only,
)
from odigraph.programs import Program
from odigraph.stores.protocol import Snapshot
from odigraph_loaders.sql.script.grammar.reader import ParseError
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.checks import Quarantine
from odigraph_service.bundle.code.folding import FoldingPlan, NamedQuery, planned
from odigraph_service.bundle.code.loads import load_statements, query_of
from odigraph_service.bundle.code.script import SqlFileDraft, comment, failure, ignoring_errors, prose
from odigraph_service.bundle.code.specification import specification
from odigraph_service.bundle.code.tasks import CalledTask, TaskConverter, datasets_of
from odigraph_service.bundle.code.tools import JobStart, Wait, tool_actions
from odigraph_service.bundle.code.upserts import as_merges
from odigraph_service.bundle.code.writer import BundleNames, CodeScope, ScriptWriter
from odigraph_service.bundle.names import slug

Part = SqlFileDraft | JobStart | Wait

_UNREADABLE = (
    Reason.ENCRYPTED,
    Reason.UNRESOLVED_TEMPLATE,
    Reason.UNRESOLVED_VARIABLE,
    Reason.DYNAMIC_SQL,
    Reason.UNKNOWN_COMPONENT,
    Reason.AMBIGUOUS_TABLE,
    Reason.CONFLICTING_DEFINITIONS,
    Reason.INTERNAL_ERROR,
)
"""With a gap for one of these reasons, the stored SQL may not be what runs."""
_ASSUMED = (Reason.UNMAPPED_SCHEMA, Reason.UNKNOWN_COLUMNS, Reason.MISSING_OBJECT)
_EMPTYING = (Operation.TRUNCATE, Operation.DELETE, Operation.DROP)


class StepRun(NamedTuple):
    """The steps to convert, in order, and the way in which their job is called."""

    program: Program
    steps: Sequence[StepNode]
    name: str
    variants: Sequence[int] = ()


class StepConverter:
    def __init__(self, snapshot: Snapshot, jobs: Jobs, estate: BundleNames) -> None:
        self._jobs = jobs
        self._estate = estate
        self._gaps = grouped(
            only(GapNode, (jobs.nodes[gap] for each in jobs for gap in each.gaps)), lambda gap: gap.step
        )
        self._flows = lru_cache(1)(lambda job: grouped(snapshot.flows_of([job]), lambda flow: flow.step))
        self._scratch: dict[str, dict[str, NamedQuery]] = {}

    def parts(self, source: StepRun) -> list[Part]:
        actions = {step.id: tool_actions(source.program, step) for step in source.steps}
        parts: list[Part] = []
        for is_sql, steps in groupby(source.steps, lambda step: actions[step.id] is None):
            if is_sql:
                parts.append(self._script(source._replace(steps=list(as_merges(list(steps))))))
            else:
                parts += [action for step in steps for action in actions[step.id] or ()]
        return parts

    def value(self, source: StepRun, type_: str) -> SqlFileDraft:
        """The query that refreshes a variable."""
        return self._script(source, type_)

    def unconverted(self, source: StepRun, reason: str) -> SqlFileDraft:
        script = SqlFileDraft()
        script.remarks.failures[reason] = None
        script.body += [*self._described(source, source.steps, reason), failure(f"{source.name}: {reason}")]
        return script

    def _script(self, source: StepRun, value_type: str | None = None) -> SqlFileDraft:
        job = source.program.job
        shared = self._scratch.setdefault(job.id, {}) if job.kind is Kind.SCENARIO else {}

        def write(plan: FoldingPlan) -> SqlFileDraft:
            writer, scratch = ScriptWriter(self._estate, slug(job.name), plan), dict(shared)
            plan.tables.update(scratch)
            self._write(source, writer, TaskConverter(writer, scratch, self._jobs, value_type))
            shared.update(scratch)
            return writer.script

        return planned(write)

    def _write(self, source: StepRun, writer: ScriptWriter, tasks: TaskConverter) -> None:
        script, emptied = writer.script, dict[str, WriteEdge]()
        first_failure = None
        for at, step in enumerate(source.steps):
            before = dict(script.declarations), script.is_compound
            try:
                parts = self._step(source, step, writer, tasks, emptied)
            except (UnconvertibleError, ParseError) as error:
                script.declarations, script.is_compound = before
                why = str(error) if isinstance(error, UnconvertibleError) else "Its SQL cannot be parsed."
                reason = f"Step '{step.name}': {why}"
                script.remarks.failures[reason] = None
                script.body += [*self._described(source, [step], reason), failure(f"{source.name}: {reason}")]
                first_failure = at if first_failure is None else first_failure
                continue
            if parts and step.ignores_errors and not all(map(_cannot_fail, parts)):
                parts, script.is_compound = [ignoring_errors(parts)], True
            if parts:
                script.body += [comment(step.name), *parts] if len(source.steps) > 1 else parts
                script.remarks.does_work |= not all(map(_only_empties, parts))
            script.remarks.differences |= dict.fromkeys(self._triggers(source.program, step))
        if first_failure and _would_lose_rows(source, first_failure):
            warning = "It stops here, so that no table is emptied and left so. Delete this once the rest is written."
            script.body[:0] = [prose(warning), failure(f"{source.name}: {next(iter(script.remarks.failures))}")]

    def _step(
        self, source: StepRun, step: StepNode, writer: ScriptWriter, tasks: TaskConverter, emptied: dict[str, WriteEdge]
    ) -> list[str]:
        gaps = self._gaps.get(step.id, [])
        has_code = step.code or step.source_code or step.logic
        if blocking := [gap for gap in gaps if gap.reason in _UNREADABLE or not has_code]:
            raise UnconvertibleError(f"{blocking[0].detail.rstrip('.')}.")
        is_diagram = source.program.job.kind in (Kind.MAPPING, Kind.INTERFACE) and not step.dialect
        if is_diagram and loads_of(step):
            remarks = writer.script.remarks
            for gap in gaps:
                (remarks.notes if gap.reason in _ASSUMED else remarks.differences)[f"{gap.detail.rstrip('.')}."] = None
            return [f"{each};" for each in self._loads(source, step, writer, emptied)]
        if step.action in ("check", "journalize", "reverse"):
            raise UnconvertibleError(f"It is a step on a model, with the action {step.action}.")
        return tasks.convert(CalledTask(source.program, step, source.variants))

    def _loads(
        self, source: StepRun, step: StepNode, writer: ScriptWriter, emptied: dict[str, WriteEdge]
    ) -> Iterator[str]:
        """A target is emptied by its own INSERT OVERWRITE, unless something reads it between the two."""
        actions = source.program.actions.get(step.id, [])
        datasets, reads = self._estate.catalog.datasets, datasets_of(actions, ReadEdge)
        errors = [each for each in datasets_of(actions, WriteEdge) if datasets[each].error_table]
        for action in only(WriteEdge, actions):
            if action.clears:
                if action.confidence is Confidence.INFERRED:
                    raise UnconvertibleError("A variable or the physical design decides whether its target is emptied.")
                emptied[action.target] = action
        for load in loads_of(step):
            queried = {dataset for _, dataset in query_of(load).tables}
            for dataset in sorted(queried & emptied.keys()):
                clearing = emptied[dataset]
                later = actions[actions.index(clearing) :] if clearing in actions else actions
                if dataset in datasets_of(later, ReadEdge):
                    del emptied[dataset]
                    yield from writer.statements(
                        "DELETE FROM TARGET_TABLE", CodeScope(spelled={"TARGET_TABLE": dataset})
                    )
            quarantine = Quarantine(writer, errors[0], load.target, source.name, reads) if errors else None
            yield from load_statements(writer, load, quarantine, empties=emptied.pop(load.target, None) is not None)

    def _triggers(self, program: Program, step: StepNode) -> Iterator[str]:
        for action in program.actions.get(step.id, ()):
            called = self._jobs.nodes[action.target]
            if isinstance(called, RoutineNode) and called.type == "trigger":
                yield f"It fires the trigger {called.name}, and Delta has no triggers."

    def _described(self, source: StepRun, steps: Sequence[StepNode], reason: str) -> list[str]:
        lines = specification(self._flows(source.program.job.id), self._jobs.nodes, source.program, steps)
        return [prose(f"TO DO. {reason}"), comment("\n".join(["", *lines]) + "\n ")]


def tasks_under(program: Program, holder: str | None, skips: Sequence[str] = ()) -> list[StepNode]:
    """The step's tasks in running order. A step without tasks stands for itself, so that its gap is seen."""
    found: list[StepNode] = []
    for step in program.children.get(holder, ()):
        if step.id not in skips:
            found += [step] if step.type not in ("serial", "parallel") else []
            found += tasks_under(program, step.id, skips) if step.id in program.children else []
    return found or ([program.steps[holder]] if holder else [])


def _cannot_fail(statement: str) -> bool:
    return bool(re.match(r"DROP \w+ IF EXISTS|--", statement))


def _only_empties(statement: str) -> bool:
    return bool(re.fullmatch(r"(?:DROP \w+ IF EXISTS|DELETE FROM|TRUNCATE TABLE) \S+;|--.*", statement))


def _would_lose_rows(source: StepRun, failing: int) -> bool:
    """Whether a step before the failing one empties a table that only it, or a later one, fills again."""
    actions = [source.program.actions.get(step.id, []) for step in source.steps]
    earlier = [write for own in actions[:failing] for write in only(WriteEdge, own)]
    emptied = {write.target for write in earlier if write.operation in _EMPTYING}
    filled = {write.target for write in earlier if write.operation.fills}
    later = {dataset for own in actions[failing:] for dataset in datasets_of(own, WriteEdge)}
    return bool(emptied & later or emptied - filled)
