"""Traces one task: reads its commands in every way that they can turn out, and unites the results."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence
from odigraph_loaders.lookups import Memo
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.trace import Gap, Origin, Trace
from odigraph_loaders.tracing.choices import MAX_COMBINATIONS, Choices, Explored, explore
from odigraph_loaders.tracing.effects.loads import fed_by
from odigraph_loaders.tracing.effects.record import Record
from odigraph_loaders.tracing.effects.statements import Statements, Traced
from odigraph_loaders.tracing.effects.traces import confirmed, shaped_by, united
from odigraph_loaders.tracing.language.memory import Memory, merged_states
from odigraph_loaders.tracing.listing import LimitError, Listing
from odigraph_loaders.tracing.locations import Locations
from odigraph_loaders.tracing.pastes import Nature, Settler
from odigraph_loaders.tracing.reading import TEXT, Reading, Side
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.scripts.code import LANGUAGES, Code
from odigraph_loaders.tracing.shell.library import ScriptLibrary
from odigraph_loaders.tracing.shell.shell import Shell
from odigraph_loaders.tracing.sql_history import KnownSql, known_sql
from odigraph_loaders.tracing.task import Command, Rendered, Settings, SqlDoubt, TaskTrace, Variable
from odigraph_loaders.tracing.templates.object_names import ObjectNames
from odigraph_loaders.tracing.templates.odi_ref import OdiRef
from odigraph_loaders.tracing.tools.toolbox import Toolbox
from odigraph_loaders.tracing.variables.declarations import Declarations
from odigraph_loaders.tracing.variables.functions import Expansion, UserFunctions
from odigraph_loaders.tracing.variables.references import References
from odigraph_loaders.tracing.variables.rows import Rows
from odigraph_loaders.tracing.variables.syntax import PLAIN
from odigraph_loaders.tracing.variables.values import Values

_DEPENDS_ON_JOB = re.compile(r"#|:\w|Option|UserExit")
_ALWAYS_THROWS = Gap(Reason.UNRESOLVED_TEMPLATE, "With these settings, the code in the tags always throws")
_FEW_OUTCOMES = MAX_COMBINATIONS.bit_length()
"""With fewer than this, too few of the conditions matter for a combination of them to have been missed."""


@dataclass(frozen=True, slots=True)
class Definitions:
    """All that the inputs define for commands to name."""

    locations: Locations
    declarations: Declarations
    declared_values: Mapping[str, tuple[str, ...]]
    functions: UserFunctions
    scripts: ScriptLibrary
    refreshed: Memo[tuple[str | None, Command], frozenset[Origin]] = field(default_factory=Memo)
    """The origins of those refresh queries that name no variable or option, and so are the same in every job."""
    known_sql: KnownSql = field(default_factory=known_sql)


class _Outcome(NamedTuple):
    target: Reading
    source: Reading | None
    memory: Memory
    goes_on: bool


class TaskTracer:
    def __init__(
        self,
        definitions: Definitions,
        settings: Settings,
        run: Run,
        refreshed: dict[str, frozenset[Origin]] | None = None,
    ) -> None:
        self._definitions = definitions
        self._settings = settings
        self._run = run
        self._refreshed = {} if refreshed is None else refreshed
        self._values = Values(
            definitions.declarations, definitions.declared_values, definitions.locations, settings, run.pastes, self
        )

    def trace(self, target: Command, source: Command | None, *, only_starts: bool = False) -> TaskTrace:
        before = self._run.aside()
        task, is_exact = self._trace(target, source, only_starts=only_starts)
        if is_exact or only_starts:
            return task
        # What is also found without the doubtful values does not rest on them.
        sure, _ = TaskTracer(self._definitions, self._settings, before, self._refreshed)._trace(
            target, source, exact_only=True
        )
        return task._replace(
            target=confirmed(task.target, sure.target),
            source=task.source and sure.source and confirmed(task.source, sure.source),
        )

    def _trace(
        self, target: Command, source: Command | None, *, only_starts: bool = False, exact_only: bool = False
    ) -> tuple[TaskTrace, bool]:
        """Also says whether all the values that it used were exact."""
        locations, traced = self._definitions.locations, Traced()
        here, there = Side.of(target, locations), source and Side.of(source, locations)

        def read(choices: Choices) -> _Outcome:
            settler = Settler(self._run.pastes, choices, exact_only=exact_only)
            memory = Memory(self._run.states, choices)
            first = there and self._reading(there, (here, there), settler, memory, None, traced)
            goes_on, rows = _guarded(first) if first else (True, None)
            second = self._reading(here, (here, there), settler, memory, rows, None if only_starts else traced)
            if goes_on:
                goes_on = _guarded(second)[0]
            if rows:
                written = second.record.trace
                written.flows = rows.explained(written.flows)
                written.loads = [fed_by(load, rows.logic) if rows.logic else load for load in written.loads]
                second.record.add(Trace(shaped_by(rows.shaping, written.accesses)))
            return _Outcome(second, first, memory, goes_on)

        explored = explore(read)
        outcomes = explored.results
        self._run.states = merged_states([item.memory for item in outcomes if item.goes_on] or [outcomes[0].memory])
        targets, sources = [item.target.record for item in outcomes], [i.source.record for i in outcomes if i.source]
        trace = united([record.trace for record in targets])
        if here.runner not in LANGUAGES and not any(item.goes_on for item in outcomes):
            trace.gaps.append(_ALWAYS_THROWS)
        trace.gaps = list(dict.fromkeys(trace.gaps + _unexplored(explored, len(traced))))
        texts = dict.fromkeys(item.target.statements.last for item in outcomes if here.runner is None)
        queries = dict.fromkeys(
            item.source.statements.last for item in outcomes if item.source and item.source.side.runner is None
        )
        task = TaskTrace(
            trace,
            united([record.trace for record in sources]) if sources else None,
            tuple(dict.fromkeys(p for record in targets + sources for p in record.places if p.logical_schema)),
            self._run.pastes.labelled("\n;\n".join(filter(None, texts))) or None,
            here.dialect,
            tuple(dict.fromkeys(start for record in sources + targets for start in record.starts)),
            self._run.pastes.labelled("\n;\n".join(filter(None, queries))) or None,
            there.dialect if there and any(queries) else None,
            self._doubt(list(texts), list(queries), targets),
        )
        return task, all(record.settler.confidence is Confidence.EXACT for record in targets)

    def _doubt(self, texts: list[str | None], queries: list[str | None], records: list[Record]) -> SqlDoubt | None:
        if len(texts) > 1 or len(queries) > 1:
            return "alternatives"
        pastes = self._run.pastes.within(" ".join(filter(None, [*texts, *queries]))).values()
        if any(paste.nature is not Nature.SESSION and not paste.label.startswith(("#", ":")) for paste in pastes):
            return "run_time"
        is_assumed = any(record.settler.confidence is Confidence.INFERRED for record in records)
        return "assumed" if is_assumed and any(texts) else None

    def render(self, side: Side, finish: Callable[[Reading, Listing], str]) -> list[Rendered]:
        """Each way in which a text reads after substitution. `finish` gives markers their values."""

        def read(choices: Choices) -> Rendered:
            settler, memory = Settler(self._run.pastes, choices), Memory(self._run.states, choices)
            reading = self._reading(side, (side, None), settler, memory, None, None)
            record, text = reading.record, side.command.text
            try:
                text = finish(reading, reading.substitute() or Listing(""))
            except (LimitError, RecursionError) as error:
                record.trace.gaps.append(_too_large(error))
            uses, gaps = frozenset(record.trace.uses), tuple(dict.fromkeys(record.trace.gaps))
            return Rendered(text, self._run.pastes.inputs(text), uses, gaps, record.supplied, settler.confidence)

        explored = explore(read)
        first, *others = {rendered.text: rendered for rendered in explored.results}.values()
        return [first._replace(gaps=(*first.gaps, *_unexplored(explored, len(others)))), *others]

    def texts(self, value: str) -> list[str]:
        side = Side(Command(value), self._definitions.locations.place(None, None), runner=TEXT)
        return [rendered.text for rendered in self.render(side, lambda _, listing: listing.text)]

    def origins(self, variable: Variable, refresh: Command) -> frozenset[Origin]:
        """The gaps of a refresh query belong to the variable, not to the jobs that use it."""
        code = variable.name.partition(".")[0]
        project = None if code == GLOBAL else code

        def traced(settings: Settings) -> frozenset[Origin]:
            run = Run(self._run.pastes.deciding)
            trace = TaskTracer(self._definitions, settings, run, self._refreshed).trace(refresh, None).target
            return trace.shaping.union(*(output.origins for output in trace.outputs[:1]))

        if not _DEPENDS_ON_JOB.search(refresh.text) and not self._definitions.functions.may_be_in(refresh.text):
            return self._definitions.refreshed.get((project, refresh), lambda: traced(Settings(project)))
        if variable.name not in self._refreshed:
            self._refreshed[variable.name] = frozenset()  # The query may name the variable itself.
            self._refreshed[variable.name] = traced(replace(self._settings, project=project))
        return self._refreshed[variable.name]

    def _reading(
        self,
        side: Side,
        sides: tuple[Side, Side | None],
        settler: Settler,
        memory: Memory,
        rows: Rows | None,
        traced: Traced | None,
    ) -> Reading:
        definitions, settings, pastes = self._definitions, self._settings, self._run.pastes
        target, source = sides[0].place, (sides[1] or sides[0]).place
        record = Record(definitions.locations, self._run, settler, (side.place, source if side is sides[0] else target))
        references = References(self._values, pastes, rows, side.dialect, record.trace)

        def pasted(text: str) -> str:
            return settler.settle(references.paste(Listing(text), PLAIN).text) if text else text

        names = ObjectNames(record, side.command.context, pasted, in_sql=side.runner is None)
        context = side.command.context or definitions.locations.catalog.topology.context
        statements = Statements(record, traced, definitions.known_sql)
        shell = Shell(record, statements, definitions.scripts)
        toolbox = Toolbox(record, statements, names, shell)
        odi_ref = OdiRef(names, pastes, settings.options, target, source, context)
        code = Code(record, statements, odi_ref, (toolbox, shell), memory)
        technology = side.runner or side.place.technology
        expansion = Expansion(definitions.functions, settings.project, technology, side.syntax, record.trace)
        return Reading(side, record, expansion, references, code, statements, toolbox, shell)


def _guarded(reading: Reading) -> tuple[bool, Rows | None]:
    try:
        return reading.run()
    except (LimitError, RecursionError) as error:
        gap = _too_large(error)
        reading.record.gap(gap.reason, gap.detail, None, reading.side.command.text)
        return True, Rows.unknown()


def _too_large(error: LimitError | RecursionError) -> Gap:
    return Gap(Reason.TOO_LARGE, str(error) if isinstance(error, LimitError) else "The code nests too deeply")


def _unexplored(explored: Explored[_Outcome] | Explored[Rendered], outcomes: int) -> list[Gap]:
    if explored.every_branch and (explored.every_combination or outcomes < _FEW_OUTCOMES):
        return []
    traced = (
        "Every branch and value was traced, but not every combination"
        if explored.every_branch
        else "Not all were traced"
    )
    return [Gap(Reason.TOO_LARGE, f"The command can turn out in too many ways. {traced}")]
