"""Traces one task: reads its commands in every way that they can turn out, and unites the results."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.trace import Gap, Trace, ValueOrigin
from odigraph_loaders.tracing.choices import MAX_COMBINATIONS, Exploration
from odigraph_loaders.tracing.definitions import Definitions
from odigraph_loaders.tracing.effects.loads import fed_by
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.statements import TaskStatements
from odigraph_loaders.tracing.effects.traces import confirmed, shaped_by, united
from odigraph_loaders.tracing.language.memory import ScriptMemory, merged_states
from odigraph_loaders.tracing.listing import LimitError, Listing
from odigraph_loaders.tracing.placeholders import PlaceholderKind, PlaceholderResolver
from odigraph_loaders.tracing.reading import TEXT, CommandReading, TaskContext, TaskSide, limit_passed
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.scripts.code import LANGUAGES
from odigraph_loaders.tracing.task import Command, DeclaredVariable, RenderedText, SqlDoubt, TaskSettings, TaskTrace
from odigraph_loaders.tracing.variables.rows import QueryResult
from odigraph_loaders.tracing.variables.values import VariableValues

_DEPENDS_ON_JOB = re.compile(r"#|:\w|Option|UserExit")
_ALWAYS_THROWS = Gap(Reason.UNRESOLVED_TEMPLATE, "With these settings, the code in the tags always throws")
_FEW_OUTCOMES = MAX_COMBINATIONS.bit_length()
"""With fewer than this, too few of the conditions matter for a combination of them to have been missed."""


class _Outcome(NamedTuple):
    target: CommandReading
    source: CommandReading | None
    memory: ScriptMemory
    goes_on: bool


class TaskTracer:
    """Traces the commands of one task. It also follows the values and refresh queries of their variables."""

    def __init__(
        self,
        definitions: Definitions,
        settings: TaskSettings,
        run: Run,
        refreshed: dict[str, frozenset[ValueOrigin]] | None = None,
    ) -> None:
        self._definitions = definitions
        self._settings = settings
        self._run = run
        self._refreshed = {} if refreshed is None else refreshed

    def trace(
        self, target: Command, source: Command | None, *, only_starts: bool = False, exact_only: bool = False
    ) -> TaskTrace:
        """With `only_starts`, the target's SQL is not traced. With `exact_only`, inferred values count as unknown."""
        run, locations, traced, context = self._run, self._definitions.locations, TaskStatements(), self._context()
        before = run.copy()
        sides = here, there = TaskSide.of(target, locations), source and TaskSide.of(source, locations)
        outcomes, exploration = [], Exploration()
        for choices in exploration:
            resolver, memory = (
                PlaceholderResolver(run.placeholders, choices, exact_only=exact_only),
                ScriptMemory(run.states, choices),
            )
            first = there and CommandReading(context, there, sides, resolver, memory, None, traced)
            goes_on, rows = first.run() if first else (True, None)
            second = CommandReading(context, here, sides, resolver, memory, rows, None if only_starts else traced)
            if goes_on:
                goes_on = second.run()[0]
            if rows:
                _feed(second.record, rows)
            outcomes.append(_Outcome(second, first, memory, goes_on))
        run.states = merged_states([item.memory for item in outcomes if item.goes_on] or [outcomes[0].memory])
        task = self._united(outcomes, _unexplored(exploration, len(traced)))
        if only_starts or exact_only or all(o.target.record.resolver.confidence is Confidence.EXACT for o in outcomes):
            return task
        # What is also found without the doubtful values does not rest on them.
        sure = TaskTracer(self._definitions, self._settings, before, self._refreshed).trace(
            target, source, exact_only=True
        )
        return task._replace(
            target=confirmed(task.target, sure.target),
            source=task.source and sure.source and confirmed(task.source, sure.source),
        )

    def _context(self, values: VariableValues | None = None) -> TaskContext:
        definitions, settings, run = self._definitions, self._settings, self._run
        values = values or VariableValues(
            definitions.declarations,
            definitions.declared_values,
            definitions.locations,
            settings,
            run.placeholders,
            self,
        )
        return TaskContext(definitions, settings, run, values)

    def _united(self, outcomes: list[_Outcome], gaps: list[Gap]) -> TaskTrace:
        here, there = outcomes[0].target.side, outcomes[0].source and outcomes[0].source.side
        targets, sources = [item.target.record for item in outcomes], [i.source.record for i in outcomes if i.source]
        trace = united([record.trace for record in targets])
        if not any(item.goes_on for item in outcomes) and here.runner not in LANGUAGES:
            trace.gaps.append(_ALWAYS_THROWS)
        if trace.gaps or gaps:
            trace.gaps = list(dict.fromkeys(trace.gaps + gaps))
        texts = _sql_of([item.target for item in outcomes])
        queries = _sql_of([item.source for item in outcomes if item.source]) if there else []
        return TaskTrace(
            trace,
            united([record.trace for record in sources]) if sources else None,
            tuple({place: None for record in targets + sources for place in record.places if place.logical_schema}),
            self._run.placeholders.labelled("\n;\n".join(filter(None, texts))) or None,
            here.dialect,
            tuple({start: None for record in sources + targets for start in record.starts}),
            self._run.placeholders.labelled("\n;\n".join(filter(None, queries))) or None,
            there.dialect if there and any(queries) else None,
            self._doubt(texts, queries, targets),
        )

    def _doubt(
        self, texts: list[str | None], queries: list[str | None], records: list[CommandRecord]
    ) -> SqlDoubt | None:
        if len(texts) > 1 or len(queries) > 1:
            return "alternatives"
        placeholders = self._run.placeholders.within(" ".join(filter(None, [*texts, *queries]))).values()
        if any(
            placeholder.kind is not PlaceholderKind.SESSION and not placeholder.label.startswith(("#", ":"))
            for placeholder in placeholders
        ):
            return "run_time"
        is_assumed = any(record.resolver.confidence is Confidence.INFERRED for record in records)
        return "assumed" if is_assumed and any(texts) else None

    def render(
        self, side: TaskSide, finish: Callable[[CommandReading, Listing], str], values: VariableValues | None = None
    ) -> list[RenderedText]:
        """Returns each way in which a text reads after substitution. `finish` gives markers their values."""
        run, context, exploration = self._run, self._context(values), Exploration()
        by_text: dict[str, RenderedText] = {}
        for choices in exploration:
            reading = CommandReading(
                context,
                side,
                (side, None),
                PlaceholderResolver(run.placeholders, choices),
                ScriptMemory(run.states, choices),
            )
            record, text = reading.record, side.command.text
            try:
                text = finish(reading, reading.substitute() or Listing(""))
            except (LimitError, RecursionError) as error:
                record.trace.gaps.append(Gap(Reason.TOO_LARGE, limit_passed(error)))
            uses, gaps = frozenset(record.trace.uses), tuple(dict.fromkeys(record.trace.gaps))
            confidence = record.resolver.confidence
            by_text[text] = RenderedText(text, run.placeholders.inputs(text), uses, gaps, record.supplied, confidence)
        first, *others = by_text.values()
        return [first._replace(gaps=(*first.gaps, *_unexplored(exploration, len(others)))), *others]

    def texts(self, value: str, values: VariableValues) -> list[str]:
        side = TaskSide(Command(value), self._definitions.locations.place(None, None), runner=TEXT)
        return [rendered.text for rendered in self.render(side, lambda _, listing: listing.text, values)]

    def origins(self, variable: DeclaredVariable, refresh: Command) -> frozenset[ValueOrigin]:
        """The gaps of a refresh query belong to the variable, not to the jobs that use it."""
        code = variable.name.partition(".")[0]
        project = None if code == GLOBAL else code

        def traced(settings: TaskSettings) -> frozenset[ValueOrigin]:
            run = Run(self._run.placeholders.deciding)
            trace = TaskTracer(self._definitions, settings, run, self._refreshed).trace(refresh, None).target
            return trace.shaping.union(*(output.origins for output in trace.outputs[:1]))

        if not _DEPENDS_ON_JOB.search(refresh.text) and not self._definitions.functions.may_be_in(refresh.text):
            return self._definitions.refreshed.get((project, refresh), lambda: traced(TaskSettings(project)))
        if variable.name not in self._refreshed:
            self._refreshed[variable.name] = frozenset()  # The query may name the variable itself.
            self._refreshed[variable.name] = traced(replace(self._settings, project=project))
        return self._refreshed[variable.name]


def _feed(record: CommandRecord, rows: QueryResult) -> None:
    """Leads the binds of a target command to the formulas of its source command, whose rows also shape its writes."""
    written = record.trace
    written.flows = rows.explained(written.flows)
    written.loads = [fed_by(load, rows.logic) if rows.logic else load for load in written.loads]
    record.add(Trace(shaped_by(rows.shaping, written.accesses)))


def _sql_of(readings: list[CommandReading]) -> list[str | None]:
    """Returns the distinct texts that the readings traced."""
    return list({reading.statements.last: None for reading in readings if reading.side.runner is None})


def _unexplored(explored: Exploration, outcomes: int) -> list[Gap]:
    if explored.every_branch and (explored.every_combination or outcomes < _FEW_OUTCOMES):
        return []
    traced = (
        "Every branch and value was traced, but not every combination"
        if explored.every_branch
        else "Not all were traced"
    )
    return [Gap(Reason.TOO_LARGE, f"The command can turn out in too many ways. {traced}")]
