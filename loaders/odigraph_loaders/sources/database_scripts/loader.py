"""The scripts' objects as parts of the graph. `odigraph sql` shows the same steps, without a store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

from odigraph.config import Config
from odigraph.gap_reasons import SCRIPT_SETTINGS, Reason
from odigraph.ids import step_id
from odigraph.iterables import grouped
from odigraph.model import ColumnNode, Confidence, DatasetNode, Kind, RoutineNode, StepNode, ViewNode
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.resolving.technologies import technology_of
from odigraph_loaders.sources.database_scripts import declaring, jobs
from odigraph_loaders.sources.database_scripts.encodings import guessed_name
from odigraph_loaders.sources.database_scripts.folders import schema_folders
from odigraph_loaders.sources.database_scripts.jobs import DDL, DatabaseStep
from odigraph_loaders.sources.database_scripts.locations import Location, Locator
from odigraph_loaders.sources.database_scripts.outline import ScriptOutline, outline
from odigraph_loaders.sources.database_scripts.rivals import LocatedObject, in_force
from odigraph_loaders.sources.database_scripts.switches import enabled_names, names_of, task_texts
from odigraph_loaders.sources.database_scripts.tables import ScriptTables
from odigraph_loaders.sources.database_scripts.triggers import add_trigger_runs
from odigraph_loaders.sources.database_scripts.units import declare_code, triggers_of
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sql.dialects import dialect_named, dialect_of
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.session import Session
from odigraph_loaders.sql.tracer import included_file
from odigraph_loaders.trace import Definition, Gap, Table, Trace
from odigraph_loaders.tracing.work_tables.folding import fold
from odigraph_loaders.tracing.work_tables.private import RunCommand


class _Work(NamedTuple):
    script: Script
    outline: ScriptOutline
    location: Location


class DatabaseCode:
    def __init__(self, scripts: Sequence[Script], repository: Repository, catalog: Catalog, config: Config) -> None:
        """Declares the scripts' objects to the catalog."""
        self._catalog = catalog
        self._gaps: dict[tuple[str, Reason], Gap] = {}
        """Those of whole files: the first of each reason."""
        self._users: dict[Table, set[str]] = defaultdict(set)
        self._job_files: set[str] = set()
        self._work: list[_Work] = []
        self._report_unused_patterns(scripts, config)
        shell, scripts = [s for s in scripts if s.kind == "shell"], [s for s in scripts if s.kind == "sql"]
        self._locator = Locator(catalog, scripts)
        self._file_names = {PurePosixPath(script.label.lower()).stem for script in scripts}
        objects = self._read(scripts)
        declaring.declare_names(objects, catalog, config.link_aliases, lambda item, gap: self._report(item.file, gap))
        # A table or view may take its columns from an object type.
        declare_code([item for item in objects if isinstance(item.entry.node, tree.Type)], catalog, self._locator)
        self._tables = ScriptTables(objects, catalog, lambda item, gap: self._report(item.file, gap))
        own = self._tables.own_columns([script.label for script in scripts])
        objects = [item._replace(location=item.location.seeing(own.get(item.file))) for item in objects]
        self._work = [work._replace(location=work.location.seeing(own.get(work.script.label))) for work in self._work]
        self._views = grouped(declaring.of_kind(objects, "view"), lambda item: item.identity).values()
        self._units = declare_code(declaring.of_kind(objects, "code"), catalog, self._locator)
        if any(unit.disabled for units in self._units for unit in units):
            code = chain((work.outline.work for work in self._work), (item.entry.text for item in objects))
            self._wake_triggers(chain(code, (script.text for script in shell), task_texts(repository)))
        self.triggers = triggers_of(chain.from_iterable(self._units))
        declaring.intercept_views(self.triggers, catalog)

    def _report(self, file: str, gap: Gap) -> None:
        self._gaps.setdefault((file, gap.reason), gap)

    def _report_unused_patterns(self, scripts: Sequence[Script], config: Config) -> None:
        used = {line for script in scripts for line in script.settings}
        if unused := [f'"{line.pattern}"' for line in config.script_settings if line not in used]:
            detail = f"Under [scripts], no harvested file matches {', '.join(unused)}."
            self._report(SCRIPT_SETTINGS, Gap(Reason.MISSING_OBJECT, detail))

    def _read(self, scripts: Sequence[Script]) -> list[LocatedObject]:
        outlines, objects = [], []
        for script in scripts:
            with contained(script.label, partial(self._report, script.label)):
                technology = self._locator.technology(script)
                dialect = dialect_named(dialect_of(technology))
                outlines.append((script, technology, outline(script.text, dialect)))
                if script.encoding_is_guessed and (gap := guessed_name(script.text, dialect)):
                    self._report(script.label, gap)
        # In SQL Server a name without a schema means dbo, whatever the folder is called.
        unplaced = {s.label for s, own, _ in outlines if dialect_of(own) != "tsql" and not self._locator.is_stated(s)}
        unowned = (s.label for s, _, found in outlines if s.label in unplaced and found.has_unowned_objects)
        folders = schema_folders(unowned, scripts)
        for script, technology, found in outlines:
            folder = folders.get(script.label) if script.label in unplaced else None
            if folder:
                self._report(folder.pattern, folder.gap(technology_of(technology).fold(folder.path.name)))
            objects += self._locate(script, technology, found, folder.path.name if folder else None)
        return objects

    def _locate(self, script: Script, technology: str, found: ScriptOutline, folder: str | None) -> list[LocatedObject]:
        objects = []
        for entry in found.entries:
            location = self._locator.locate(script, technology, entry.name.schema or entry.schema, folder)
            if location is None:
                self._report_no_database(script, technology, entry.line)
                continue
            objects.append(LocatedObject(entry, location, script, found.inputs))
            if not location.place.schema and self._locator.has_topology and entry.kind not in ("link", "synonym"):
                self._report_no_schema(script.label, entry.name.name, entry.line)
        if location := self._locator.locate(script, technology, None, folder):
            self._work.append(_Work(script, found, location))
        elif found.does_work:
            self._report_no_database(script, technology, None)
        return objects

    def _wake_triggers(self, code: Iterable[str]) -> None:
        """A disabled trigger that any code enables may well fire."""
        enabled = enabled_names(code)
        self._units = [
            [
                unit._replace(disabled=False) if unit.trigger and enabled & names_of(unit.trigger) else unit
                for unit in own
            ]
            for own in self._units
        ]

    def _report_no_schema(self, file: str, name: str, line: int | None) -> None:
        detail = f"The schema of {name} is not known, so names are matched as they are."
        self._report(file, Gap(Reason.UNMAPPED_SCHEMA, detail, line))

    def _report_no_database(self, script: Script, technology: str, line: int | None) -> None:
        if not (known := self._gaps.get((script.label, Reason.UNMAPPED_SCHEMA))) or not known.mentions:
            sessions = (Session(each.names, dialect_of(technology)) for each in self._locator.everywhere(technology))
            mentions = tuple(table for session in sessions for table in session.mentions(script.text))
            detail = "The script could belong to several databases, so it is left out."
            self._gaps[script.label, Reason.UNMAPPED_SCHEMA] = Gap(Reason.UNMAPPED_SCHEMA, detail, line, mentions)

    def steps(self, *, with_idle_scripts: bool = False) -> Iterator[list[DatabaseStep]]:
        """Yields the steps of each object. An idle script, which only declares or maintains objects, is no job."""
        views = (list(jobs.view_steps(in_force(definitions))) for definitions in self._views)
        routines = (list(jobs.routine_steps(definitions)) for definitions in self._units)
        for steps in chain(views, routines, self._scripts(with_idle_scripts=with_idle_scripts)):
            for step in steps:
                self._note_tables(step)
            yield steps

    def _scripts(self, *, with_idle_scripts: bool) -> Iterator[list[DatabaseStep]]:
        computing = {item.file for item, trace in self._tables.traces if trace.flows}
        for script, found, location in self._work:
            if found.does_work or with_idle_scripts or script.label in computing:
                step = jobs.script_step(script.label, found.work, location)
                step.trace.gaps = [gap for gap in step.trace.gaps if included_file(gap) not in self._file_names]
                if with_idle_scripts or _does_work(step.trace):
                    self._job_files.add(script.label)
                    yield [step]

    def _note_tables(self, step: DatabaseStep) -> None:
        file = step.file
        for access in step.trace.accesses:
            self._users[access.table].add(file)
            if not step.place.schema and access.confidence is Confidence.INFERRED and access.table.schema:
                self._report_no_schema(file, access.table.name, step.place_of(access.line or 1)[1])

    def gaps(self) -> Iterator[tuple[str, Gap]]:
        """Yields the gaps that belong to a file and to no job. They are complete once the steps have been traced."""
        yield from ((file, gap) for (file, _), gap in self._gaps.items())
        for item, trace in self._tables.traces:
            for gap in () if item.file in self._job_files else trace.gaps:  # Otherwise the script's job has them.
                yield item.file, gap._replace(line=item.entry.line + (gap.line or 1) - 1)
        for table, files, gap in self._tables.conflicts():
            if self._locator.has_topology or not self._users[table] <= set(files):
                yield files[-1], gap

    def folded(self, step: DatabaseStep) -> Trace:
        """Returns the step's trace without its private tables."""
        return fold([RunCommand(step.trace, (self._catalog.place(None, step.place.technology),))], self._catalog, {})[0]

    def fragments(self) -> Iterator[Fragment]:
        yield self._declarations()
        for steps in filter(None, self.steps()):
            with contained(steps[0].file, partial(self._report, steps[0].file)):
                fragment = self._jobs(steps)
                steps.clear()
            if not steps:
                yield fragment
        fragment = Fragment()
        for file, gap in self.gaps():
            fragment.add_gap(None, None, gap, file)
        fragment.coverage["gap"] += len({file for file, _ in self._gaps} - self._job_files - {SCRIPT_SETTINGS})
        yield fragment

    def _declarations(self) -> Fragment:
        fragment = Fragment()
        # The first to describe a column is believed, and the last declaration is the one in force.
        for item, trace in reversed(self._tables.traces):
            for definition in trace.definitions:
                self._describe(fragment, definition, item.location.place)
        return fragment

    def _describe(self, fragment: Fragment, definition: Definition, place: SchemaBinding) -> None:
        table, columns = definition.table, self._catalog.columns(definition.table) or ()
        kind = "view" if definition.type == "view" else None
        id_ = fragment.add_dataset(table)
        fragment.describe(DatasetNode(id_, str(table), type=kind, technology=place.technology, described=bool(columns)))
        types = dict(definition.columns or ())
        for position, column in enumerate(columns, 1):
            id_ = fragment.add_column(table, column)
            fragment.describe(ColumnNode(id_, column, position=position, type=types.get(column)))

    def _jobs(self, steps: Sequence[DatabaseStep]) -> Fragment:
        fragment = Fragment()
        for job, own in sorted(grouped(steps, lambda step: step.job).items()):
            first = own[0]
            database = None if first.type == "script" else first.place.database()
            views = [each for step in own for each in step.trace.definitions if first.kind is Kind.VIEW]
            if first.kind is Kind.VIEW:
                stores = any(each.type == "materialized_view" for each in views)
                fragment.add(ViewNode(job, first.job_name, database=database, file=first.file, materialized=stores))
            else:
                fragment.add(RoutineNode(job, first.job_name, database=database, file=first.file, type=first.type))
            for definition in views:
                self._describe(fragment, definition, first.place)
            for number, step in enumerate(own, 1):
                self._add_step(fragment, number, step)
        return add_trigger_runs(fragment, self.triggers)

    def _add_step(self, fragment: Fragment, number: int, step: DatabaseStep) -> None:
        technology, trace = step.place.technology, self.folded(step)
        id_ = fragment.add_step(
            StepNode(
                step_id(step.job, str(number)),
                step.name,
                type="task",
                order=number,
                disabled=step.disabled,
                technology=technology,
                code=step.code,
                dialect=dialect_of(technology),
            )
        )
        fragment.count([step.trace])
        for gap in trace.gaps:
            if gap.reason is Reason.CONFLICTING_DEFINITIONS:  # Its remedy names a file.
                fragment.add_gap(step.job, id_, gap, step.file)
        fragment.add_trace(id_, trace)


def _does_work(trace: Trace) -> bool:
    return bool(trace.flows or trace.calls or trace.gaps or any(item.operation not in DDL for item in trace.accesses))
