"""Traces a job's tasks, once for each way in which the job is used."""

import re
from collections import UserDict, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from odigraph.ids import kind_of, step_id
from odigraph.model import Kind
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.jobs.calls.bindings import CallingSteps, JobUse, Value, settings_for, values_by_step
from odigraph_loaders.sources.jobs.calls.handover import CalleeTableUse
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineTask
from odigraph_loaders.sources.jobs.steps.alone import does_more, lineage_added_by_defaults
from odigraph_loaders.sources.run_logs.observed import Observations
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.trace import Trace
from odigraph_loaders.tracing.effects.statements import is_literal
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import Command, PossibleValue, TaskSettings, TaskTrace
from odigraph_loaders.tracing.tracer import CommandTracer
from odigraph_loaders.tracing.work_tables.folding import fold
from odigraph_loaders.tracing.work_tables.private import RunCommand


class TracedTask(NamedTuple):
    """A task in one use of its job."""

    raw: TaskTrace
    source: Trace
    target: Trace
    """Like `source`, with the work tables folded away."""
    variant: int = 0


_TracedTasks = list[tuple[str, TracedTask]]
"""Of one run, by step."""


class TracedJob(NamedTuple):
    outcomes: dict[str, list[TracedTask]]
    """By step. Tasks that never run are traced too, since they still name tables."""
    variants: tuple[tuple[str, ...], ...]
    """For each of the uses that the job can tell apart, the steps that call it so."""


class _Dependence(NamedTuple):
    """The variables that a run depends on, without their projects."""

    asked: frozenset[str]
    deciding: frozenset[str]
    """Those whose very text mattered. The others were only data, as in `WHERE land = '#LAND'`."""


class _WatchedValues(UserDict[str, tuple[PossibleValue, ...]]):
    """Notes each variable that is asked for, however indirectly, without its project."""

    def __init__(self, values: Mapping[str, tuple[PossibleValue, ...]], asked: set[str]) -> None:
        super().__init__(values)
        self._asked = asked

    def __contains__(self, name: object) -> bool:
        self._asked.add(str(name).rpartition(".")[2])
        return name in self.data

    def __getitem__(self, name: str) -> tuple[PossibleValue, ...]:
        self._asked.add(name.rpartition(".")[2])
        return self.data[name]


class JobTracer:
    def __init__(
        self,
        catalog: Catalog,
        commands: CommandTracer,
        index: JobIndex,
        observations: Observations,
        handover: CalleeTableUse,
    ) -> None:
        self._catalog = catalog
        self._commands = commands
        self._index = index
        self._observations = observations
        self._handover = handover

    def trace(self, job: str, outline: JobOutline, settings: TaskSettings, uses: CallingSteps) -> TracedJob:
        found: dict[str, list[TracedTask]] = defaultdict(list)
        traced: dict[_Dependence, dict[JobUse, int]] = defaultdict(dict)
        variants: list[set[str]] = []

        def alike(use: JobUse) -> int | None:
            """Callers often differ only in variables that the job never looks at, or that reach no name."""
            numbers = (earlier.get(_narrowed(use, names, settings)) for names, earlier in traced.items())
            return next((number for number in numbers if number is not None), None)

        def add_variant(run: _TracedTasks) -> None:
            for key, outcome in run:
                found[key].append(outcome._replace(variant=len(variants)))
            variants.append(set())

        for use, steps in uses.items():
            if (variant := alike(use)) is None:
                run, names = self._run(job, outline, settings, use, set())
                variant = traced[names][_narrowed(use, names, settings)] = len(variants)
                add_variant(run)
            variants[variant].update(steps)
        alone = JobUse(context=next(iter(uses)).context)
        differs_alone = kind_of(job) is Kind.PROCEDURE and alike(alone) is None
        if differs_alone and (run := _beyond_callers(self._run(job, outline, settings, alone, set())[0], found)):
            add_variant(run)
        if switched_off := {key for key, step in outline.steps.items() if step.task and key not in found}:
            for key, outcome in self._run(job, outline, settings, next(iter(uses)), switched_off)[0]:
                if key in switched_off:
                    found[key].append(outcome)
        return TracedJob(found, tuple(tuple(sorted(steps)) for steps in variants))

    def _run(
        self, job: str, outline: JobOutline, base: TaskSettings, use: JobUse, forced: set[str]
    ) -> tuple[_TracedTasks, _Dependence]:
        """Returns each task's trace, and the variables that they depend on. `forced` tasks count as switched on."""
        assigned = set(_words_assigned(outline))
        asked = set(assigned)
        paths = outline.paths()
        units: dict[str | None, list[tuple[str, OutlineTask]]] = {
            outline.steps[key].unit: [] for key in paths | outline.steps
        }
        for key, step in outline.steps.items():
            if step.task:
                units[step.unit].append((key, step.task))
        values = values_by_step(outline, use.values)
        session, keys, raw, commands = Run(), [], [], []
        for unit, tasks in units.items():
            for variant, choice in enumerate(values.get(unit or "", [use.values])):
                settings = settings_for(base, use._replace(values=choice), self._index)
                settings = replace(settings, values=_WatchedValues(settings.values, asked))
                for key, task in tasks:
                    if key in forced or task.is_on(settings.options):
                        target, source = _in_context(task, use.context)
                        traced = self._commands.trace(target, source, settings, session)
                        if self._observations.has_logs(id_ := step_id(job, key), traced):
                            tracer = partial(self._commands.trace, settings=settings, run=session)
                            traced = self._observations.completed(id_, traced, target, source, tracer)
                        if traced.starts or traced.target.calls:
                            traced = traced._replace(target=self._index.with_calls(traced))
                        keys.append(key)
                        raw.append(traced)
                        where = (traced.places, unit, variant, paths.get(key) == "ko")
                        commands += [RunCommand(traced.source or Trace(), *where), RunCommand(traced.target, *where)]
        folded = fold(commands, self._catalog, _predecessors(outline, set(paths)), self._handover.may_use)
        deciding = assigned.union(label.lstrip("#").rpartition(".")[2] for label in session.placeholders.deciding)
        outcomes = map(TracedTask, raw, folded[::2], folded[1::2])
        return list(zip(keys, outcomes, strict=True)), _Dependence(frozenset(asked), frozenset(deciding))


def _beyond_callers(alone: _TracedTasks, called: Mapping[str, Sequence[TracedTask]]) -> _TracedTasks:
    """Returns what the defaults add, which is nothing if the job does no more when it is run alone."""
    outcomes, adds = [], False
    for key, (raw, source, target, _) in alone:
        sources, targets = [each.source for each in called.get(key, ())], [each.target for each in called.get(key, ())]
        adds = adds or key not in called or does_more(source, sources) or does_more(target, targets)
        source, target = lineage_added_by_defaults(source, sources), lineage_added_by_defaults(target, targets)
        outcomes.append((key, TracedTask(raw._replace(source=source, target=target), source, target)))
    return outcomes if adds else []


def _in_context(task: OutlineTask, context: str | None) -> tuple[Command, Command | None]:
    """Returns the target and source commands, in the caller's context unless they name their own."""
    target, source, _ = task
    if context is None:
        return target, source
    return target._replace(context=target.context or context), source and source._replace(
        context=source.context or context
    )


def _predecessors(outline: JobOutline, live: set[str]) -> dict[str | None, list[str]]:
    found: dict[str | None, list[str]] = defaultdict(list)
    for key, step in outline.steps.items():
        for following in filter(None, (step.on_ok, step.on_ko)):
            if key in live or following not in live:
                found[following].append(key)
    return found


def _words_assigned(outline: JobOutline) -> Iterator[str]:
    """Yields the words of the values that steps assign. Any of them may name a variable."""
    for step in outline.steps.values():
        for _, value in step.assignments:
            yield from re.findall(r"\w+", ((value and value.text) or "").upper())


def _narrowed(use: JobUse, names: _Dependence, defaults: TaskSettings) -> JobUse:
    values = tuple(
        (name, choices if bare in names.deciding else tuple(dict.fromkeys(map(_as_data, choices))))
        for name, choices in use.values
        if (bare := name.rpartition(".")[2]) in names.asked
    )
    options = tuple((name, value) for name, value in use.options if defaults.options.get(name) != value)
    return JobUse(values, options, use.context)


def _as_data(value: Value) -> Value:
    """Returns one value for all that are traced alike as data. A value with a variable or a tag stays itself."""
    if isinstance(value, Command) or value.text is None or "#" in value.text or "<" in value.text:
        return value
    return value._replace(text="0" if is_literal(value.text) else "text")
