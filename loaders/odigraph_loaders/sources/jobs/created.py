"""The tables, views and synonyms that one job leaves behind, so that the SQL of all others knows them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.failures import contained, described
from odigraph_loaders.names import ObjectName
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.resolving.catalog import Catalog, Synonym
from odigraph_loaders.resolving.connection import ConnectionNames
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.jobs.outlines.outline import Task
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.protocol import Source
from odigraph_loaders.sources.shared.job_index import origin_of
from odigraph_loaders.trace import Gap, Table, Trace, dataset_id
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.tracer import CommandTracer
from odigraph_loaders.tracing.variables.syntax import SQL

_MAY_BE_DDL = re.compile(
    r"\b(create|drop|alter)\s+(?:\w+\s+){0,4}?(?:table|view|synonym)\s+((?:<[%?].*?[%?]>|[^\s(;'])+)", re.IGNORECASE
)
"""It only picks the tasks that are worth tracing. What they create is for the tracer to say."""
_RESHAPES = re.compile(r"\b(?:add|drop|rename)\b(?!\s+(?:constraint|primary|(?:sub)?partition|table)\b)", re.IGNORECASE)
_WORK_TABLE = re.compile(r"%[A-Z]{3}_PRF|\b[CIE]\$_")

_Columns = tuple[str, ...] | None
_Key = tuple[str, str, str]
"""Of `Catalog.synonyms`."""


class _Pointing(NamedTuple):
    job: str
    synonym: Synonym | None
    """None where only a run can tell its target."""
    target: Table | None


class CreatedTableSource(Source):
    def revise(self) -> None:
        self._gaps = declare_created(self.inputs.repository, self.inputs.catalog, self.inputs.new_tracer())

    def fragments(self) -> Iterator[Fragment]:
        yield self._gaps


def declare_created(repository: Repository, catalog: Catalog, commands: CommandTracer) -> Fragment:
    """What jobs disagree on stays unknown. `commands` remembers the catalog as it was, so it is of no later use."""
    reader = JobReader(repository, catalog, commands)
    columns: dict[str, set[_Columns]] = defaultdict(set)
    synonyms: dict[_Key, list[_Pointing]] = defaultdict(list)
    failures: dict[str, Gap] = {}
    for bundle in _hand_written(repository, reader):
        with contained(described(bundle.head), partial(failures.__setitem__, bundle.head.id)):
            if not (tasks := _lasting_ddl(reader, bundle)):
                continue
            settings, run = reader.settings(bundle), Run()
            tables: dict[str, _Columns] = {}
            pointings: dict[tuple[tuple[str, ObjectName], ObjectName | None], tuple[_Key, _Pointing]] = {}
            for target, source, _ in tasks:
                traced = commands.trace(target, source, settings, run)
                _follow_tables(
                    tables, traced.target, reshapes=bool(_RESHAPES.search(SQL.without_comments(target.text)))
                )
                place = catalog.place(target.logical_schema, target.technology, target.context)
                # A synonym's names mean what they do on the connection of the task that made it.
                pointings = {
                    made: pointings.get(made)
                    or _pointing(*made[0], made[1], bundle.head.id, ConnectionNames(catalog, place))
                    for made in run.sql.synonyms(catalog).items()
                }
            for table, own in tables.items():
                columns[table].add(own)
            for name, pointing in pointings.values():
                synonyms[name].append(pointing)
    for table, (own, *others) in columns.items():
        if own and not others:
            catalog.created[table] = own
    fragment = _declare_synonyms(synonyms, catalog)
    catalog.forget_interpreted_code()
    for job, gap in failures.items():
        fragment.add_gap(None, None, gap, file=f"DDL of {job}")
    return fragment


def _hand_written(repository: Repository, reader: JobReader) -> Iterator[Bundle]:
    """Procedures, and the current scenarios that came without their design."""
    for head in repository.heads("SNP_TRT"):
        if head.row.get("TRT_TYPE", "U") == "U":
            yield repository.load(head)
    for head in repository.heads("SNP_SCEN"):
        if reader.index.is_latest(head) and origin_of(head, repository)[1] is None:
            yield repository.load(head)


def _lasting_ddl(reader: JobReader, bundle: Bundle) -> list[Task]:
    """The job's tasks that may have DDL, unless later tasks plainly drop all that they create."""
    tasks = {}
    standing: set[str] = set()
    for key, step in reader.outline(bundle).steps.items():
        text = step.task.target.text if step.task else ""
        for match in _MAY_BE_DDL.finditer(text):
            if step.task and not _WORK_TABLE.search(match[2]):
                tasks[key] = step.task
                if match[1].lower() != "drop":
                    standing.add(match[2].upper())
                elif match.start() == len(text) - len(text.lstrip()):  # Elsewhere it could be a comment or a string.
                    standing.discard(match[2].upper())
    return list(tasks.values()) if standing else []


def _follow_tables(tables: dict[str, _Columns], trace: Trace, *, reshapes: bool) -> None:
    defined = {definition.table: definition for definition in trace.definitions if definition.type != "temporary"}
    for access in trace.accesses:
        if access.operation is Operation.CREATE and (definition := defined.get(access.table)):
            columns = definition.columns
            tables[dataset_id(access.table)] = None if columns is None else tuple(each.name for each in columns)
        elif access.operation is Operation.DROP:
            tables.pop(dataset_id(access.table), None)
        elif reshapes and access.operation in (Operation.ALTER, Operation.RENAME):
            tables[dataset_id(access.table)] = None


def _pointing(
    database: str, name: ObjectName, target: ObjectName | None, job: str, names: ConnectionNames
) -> tuple[_Key, _Pointing]:
    login = names.table(ObjectName("")).table.schema
    key = database, name.schema or login, name.name
    return key, _Pointing(job, target and Synonym(target, login), target and names.table(target).table)


def _declare_synonyms(synonyms: dict[_Key, list[_Pointing]], catalog: Catalog) -> Fragment:
    """One that jobs point at different tables is a gap of each."""
    fragment = Fragment()
    for key, pointings in synonyms.items():
        targets = {pointing.target for pointing in pointings}
        if len(targets) == 1 and (synonym := pointings[0].synonym):
            catalog.synonyms.setdefault(key, synonym)
        elif key not in catalog.synonyms:
            detail = f"What the synonym {key[2]} stands for in other jobs is only known at run time"
            gap = Gap(Reason.DYNAMIC_SQL, detail, mentions=tuple(sorted(filter(None, targets))))
            for pointing in pointings:
                fragment.add_gap(pointing.job, None, gap)
    return fragment
