"""The scripts' objects as parts of the graph. Each view and routine is a job, and so is a script that does work."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from odigraph.config import Config
from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import Kind, Operation
from odigraph.names import dotted
from odigraph_loaders.catalog.catalog import Catalog
from odigraph_loaders.catalog.places import Place
from odigraph_loaders.database import declaring
from odigraph_loaders.database.declaring import Located, Unit
from odigraph_loaders.database.locations import Location, Locator
from odigraph_loaders.database.outline import outline
from odigraph_loaders.database.switches import enabled_names, names_of, task_texts
from odigraph_loaders.database.triggers import add_trigger_runs
from odigraph_loaders.fragment import Fragment
from odigraph_loaders.jobs.folding import fold
from odigraph_loaders.jobs.work_tables import Traced
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.repository.scripts import Script
from odigraph_loaders.sql import Tracer
from odigraph_loaders.sql.dialects import dialect_named, dialect_of
from odigraph_loaders.sql.plsql.jobs import routine_traces
from odigraph_loaders.sql.script.tracer import included_file
from odigraph_loaders.sql.session import Session
from odigraph_loaders.trace import Definition, Gap, Trace

_DDL = (Operation.CREATE, Operation.DROP, Operation.ALTER)
_REMEDY = "Name its SERVER:SCHEMA under [scripts] in odigraph.toml"


class _Work(NamedTuple):
    script: Script
    text: str
    location: Location


class DatabaseCode:
    def __init__(self, scripts: Sequence[Script], repository: Repository, catalog: Catalog, config: Config) -> None:
        """Declares the scripts' objects to the catalog."""
        self._catalog = catalog
        self._locator = Locator(catalog, config.scripts)
        self._objects: list[Located] = []
        self._work: list[_Work] = []
        self._gaps: dict[tuple[str, str], Gap] = {}
        self._file_names = {PurePosixPath(script.label.lower()).stem for script in scripts if script.kind == "sql"}
        for script in scripts:
            if script.kind == "sql":
                self._read(script)
        declaring.declare_links(self._objects, catalog, config.link_aliases)
        declaring.declare_synonyms(self._objects, catalog)
        self._tables = declaring.declare_tables(self._objects, catalog)
        self._units = declaring.declare_code(self._objects, catalog, self._locator)
        if any(unit.disabled for unit in self._units):
            self._wake_triggers(
                chain((script.text for script in scripts if script.kind == "shell"), task_texts(repository))
            )
        self.triggers = declaring.triggers_of(self._units)
        declaring.intercept_views(self.triggers, catalog)
        self._places = {item.key[:2]: item.location.place for item in self._objects}

    def _read(self, script: Script) -> None:
        technology = self._locator.technology(script)
        entries, work = outline(script.text, dialect_named(dialect_of(technology)))
        for entry in entries:
            location = self._locator.locate(script, technology, entry.name.schema or entry.schema)
            if location is None:
                self._report_no_database(script, technology, entry.line)
                continue
            self._objects.append(Located(entry, location, script.label))
            if not location.place.schema and self._locator.has_topology and entry.kind not in ("link", "synonym"):
                detail = f"The schema of {entry.name.name} is not known, so names are matched as they are. {_REMEDY}."
                self._gaps.setdefault((script.label, "schema"), Gap(Reason.UNMAPPED_SCHEMA, detail, entry.line))
        if location := self._locator.locate(script, technology, None):
            self._work.append(_Work(script, work, location))
        elif _does_work(Tracer().trace(work, dialect_of(technology), self._locator.nowhere(technology).names)):
            self._report_no_database(script, technology, None)

    def _wake_triggers(self, other_code: Iterable[str]) -> None:
        """A disabled trigger that any code enables may well fire."""
        own = chain((work.text for work in self._work), (item.entry.text for item in self._objects))
        enabled = enabled_names(chain(own, other_code))
        self._units = [
            unit._replace(disabled=False) if unit.trigger and enabled & names_of(unit.trigger) else unit
            for unit in self._units
        ]

    def _report_no_database(self, script: Script, technology: str, line: int | None) -> None:
        if (script.label, "database") not in self._gaps:
            sessions = (Session(each.names, dialect_of(technology)) for each in self._locator.everywhere(technology))
            mentions = tuple(table for session in sessions for table in session.mentions(script.text))
            detail = f"The script could belong to several databases, so it is left out. {_REMEDY}."
            self._gaps[script.label, "database"] = Gap(Reason.UNMAPPED_SCHEMA, detail, line, mentions)

    def fragments(self) -> Iterator[Fragment]:
        yield self._declarations()
        views = {item.key: item for item in declaring.of_kind(self._objects, "view")}
        jobs = (map(self._view, views.values()), map(self._routines, self._units), map(self._script, self._work))
        for fragments in jobs:
            yield from (add_trigger_runs(fragment, self.triggers) for fragment in fragments)

    def _declarations(self) -> Fragment:
        fragment = Fragment()
        # The first to describe a column is believed, and the last declaration is the one in force.
        for item, trace in reversed(self._tables):
            for definition in trace.definitions:
                self._describe(fragment, definition, item.location.place)
            if not trace.flows:  # Otherwise the script's job has the statement, and its gaps.
                for gap in trace.gaps:
                    fragment.add_gap(None, None, gap._replace(line=item.entry.line + (gap.line or 1) - 1), item.file)
        for (file, _), gap in self._gaps.items():
            fragment.add_gap(None, None, gap, file)
            fragment.coverage["gap"] += 1
        return fragment

    def _describe(self, fragment: Fragment, definition: Definition, place: Place) -> None:
        table, columns = definition.table, self._catalog.columns(definition.table) or ()
        kind = "view" if definition.type == "view" else None
        fragment.add_dataset(table, type=kind, technology=place.technology, described=bool(columns))
        types = dict(definition.columns or ())
        for position, column in enumerate(columns, 1):
            fragment.add_column(table, column, position=position, type=types.get(column))

    def _view(self, item: Located) -> Fragment:
        fragment, (_, trace) = Fragment(), item.traced()
        key = trace.definitions[0].table[:3] if trace.definitions else item.key
        materialized = any(definition.type == "materialized_view" for definition in trace.definitions)
        job = fragment.add_node(
            node_id(Kind.VIEW, *key),
            Kind.VIEW,
            dotted(*key[1:]),
            database=key[0],
            file=item.file,
            materialized=materialized,
        )
        for definition in trace.definitions:
            self._describe(fragment, definition, item.location.place)
        # The view's rows come from its query. Nothing runs its CREATE again, or empties it first.
        trace.accesses = [
            access._replace(operation=Operation.INSERT, clears=False, guarded=False)
            if access.operation in _DDL
            else access
            for access in trace.accesses
            if access.operation is not Operation.DROP
        ]
        self._add_step(fragment, job, 1, key[2], item.entry.text, trace, item.location.place)
        return fragment

    def _routines(self, unit: Unit) -> Fragment:
        fragment, code = Fragment(), unit.code
        for job, overloads in groupby(sorted(routine_traces(code), key=lambda item: item.job), lambda item: item.job):
            for number, (_, member, text, trace) in enumerate(overloads, 1):
                kind = "trigger" if unit.trigger else None
                name = dotted(code.schema, code.name, member)
                fragment.add_node(job, Kind.ROUTINE, name, database=code.database, file=unit.file, type=kind)
                place = self._places[code[:2]]
                self._add_step(fragment, job, number, member or code.name, text, trace, place, disabled=unit.disabled)
        return fragment

    def _script(self, work: _Work) -> Fragment:
        fragment, (script, text, (place, names)) = Fragment(), work
        trace = Tracer().trace(text, dialect_of(place.technology), names)
        trace.gaps = [gap for gap in trace.gaps if included_file(gap) not in self._file_names]
        if _does_work(trace):
            job = node_id(Kind.ROUTINE, script.label)
            fragment.add_node(job, Kind.ROUTINE, script.label, file=script.label, type="script")
            self._add_step(fragment, job, 1, PurePosixPath(script.label).name, text, trace, place)
        return fragment

    def _add_step(
        self, fragment: Fragment, job: str, number: int, name: str, code: str, trace: Trace, place: Place, **facts: Any
    ) -> None:
        facts |= {"technology": place.technology, "dialect": dialect_of(place.technology)}
        step = fragment.add_step(job, str(number), name, type="task", order=number, code=code, **facts)
        fragment.count([trace])
        fragment.add_trace(
            step, *fold([Traced(trace, (self._catalog.place(None, place.technology),))], self._catalog, {})
        )


def _does_work(trace: Trace) -> bool:
    return bool(trace.flows or trace.calls or trace.gaps or any(item.operation not in _DDL for item in trace.accesses))
