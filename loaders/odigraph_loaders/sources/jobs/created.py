"""The tables, views and synonyms that one job leaves behind, so that the SQL of all others knows them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.failures import contained, described
from odigraph_loaders.names import ObjectName
from odigraph_loaders.reading.cache.results import ResultCache
from odigraph_loaders.repository.objects import Bundle, Head, Repository
from odigraph_loaders.resolving.catalog import Catalog, Synonym
from odigraph_loaders.resolving.connection import ConnectionNames
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.jobs.calls.starts import call_graph
from odigraph_loaders.sources.jobs.outlines.outline import OutlineTask
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.protocol import GraphSource, SourceInputs
from odigraph_loaders.sources.shared.job_index import origin_of
from odigraph_loaders.trace import Gap, Table, Trace, dataset_id
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.variables.syntax import SQL

_MAY_BE_DDL = re.compile(
    r"\b(create|drop|alter)\s+(?:\w+\s+){0,4}?(?:table|view|synonym)\s+((?:<[%?].*?[%?]>|[^\s(;'])+)", re.IGNORECASE
)
"""Finds `create` and `s.t` in `create or replace view s.t`, also in a string that dynamic SQL may run.

It only spares the tracing of most jobs. What a job creates is for the tracer to say.
"""
_WORK_TABLE = re.compile(r"%[A-Z]{3}_PRF|\b[CIE]\$_")

_Columns = tuple[str, ...] | None
_Key = tuple[str, str, str]
"""Of `Catalog.synonyms`."""


class _SynonymTarget(NamedTuple):
    job: str
    synonym: Synonym | None
    """None where only a run can tell its target."""
    target: Table | None


class CreatedTableSource(GraphSource):
    def revise(self) -> None:
        self._gaps = _declare_created(self.inputs)

    def fragments(self) -> Iterator[Fragment]:
        yield self._gaps


def _declare_created(inputs: SourceInputs) -> Fragment:
    """What live jobs disagree on stays unknown. Returns the gaps that this leaves."""
    # A tracer remembers the catalog as it was, so this one is of no later use.
    repository, catalog, commands = inputs.repository, inputs.catalog, inputs.new_tracer()
    reader = JobReader(repository, catalog, commands)
    columns: dict[str, set[_Columns]] = defaultdict(set)
    synonyms: dict[_Key, list[_SynonymTarget]] = defaultdict(list)
    failures: dict[str, Gap] = {}
    # The calls are followed only if an older version has lasting DDL, which is rare.
    live_scenarios = cache(lambda: call_graph(inputs, reader, commands).live_scenarios)
    heads = list(_hand_written(repository))
    screening = ResultCache(partial(_may_have_lasting_ddl, repository, reader), "lasting DDL", inputs.cache)
    heads = list(compress(heads, screening.results(heads, None)))
    screening.save()
    for head in heads:
        with contained(described(head), partial(failures.__setitem__, head.id)):
            if not (tasks := _lasting_ddl(reader, bundle := repository.load(head))):
                continue
            if head.table == "SNP_SCEN" and not reader.index.is_latest(head) and head.id not in live_scenarios():
                continue
            settings, run = reader.settings(bundle), Run()
            tables: dict[str, _Columns] = {}
            pointings: dict[tuple[tuple[str, ObjectName], ObjectName | None], tuple[_Key, _SynonymTarget]] = {}
            for target, source, _ in tasks:
                traced = commands.trace(target, source, settings, run)
                _follow_tables(tables, traced.target)
                place = catalog.place(target.logical_schema, target.technology, target.context)
                # A synonym's names mean what they do on the connection of the task that made it.
                pointings = {
                    made: pointings.get(made)
                    or _synonym_target(*made[0], made[1], bundle.head.id, ConnectionNames(catalog, place))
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


def _hand_written(repository: Repository) -> Iterator[Head]:
    """Yields the procedures, and the scenarios that came without their design."""
    yield from (head for head in repository.heads("SNP_TRT") if head.row.get("TRT_TYPE", "U") == "U")
    yield from (head for head in repository.heads("SNP_SCEN") if origin_of(head, repository)[1] is None)


def _may_have_lasting_ddl(repository: Repository, reader: JobReader, head: Head, _: None) -> bool:
    """A job that cannot be read counts, so that its error is met again and reported."""
    with contained(described(head), lambda gap: None):
        return bool(_lasting_ddl(reader, repository.load(head)))
    return True


def _lasting_ddl(reader: JobReader, bundle: Bundle) -> list[OutlineTask]:
    """Returns the job's tasks that may have DDL, unless later tasks plainly drop all that they create."""
    tasks = []
    standing: set[str] = set()
    for task in (step.task for step in reader.outline(bundle).steps.values() if step.task):
        text = task.target.text.upper()
        if not ("TABLE" in text or "VIEW" in text or "SYNONYM" in text):
            continue
        text = (SQL.without_comments(text) if "--" in text or "/*" in text else text).lstrip()
        if matches := [match for match in _MAY_BE_DDL.finditer(text) if not _WORK_TABLE.search(match[2])]:
            tasks.append(task)
        for match in matches:
            if match[1] != "DROP":
                standing.add(match[2])
            elif match.start() == 0:  # Elsewhere it could be in a string, or depend on a condition.
                standing.discard(match[2])
    return tasks if standing else []


def _follow_tables(tables: dict[str, _Columns], trace: Trace) -> None:
    defined = {definition.table: definition for definition in trace.definitions if definition.type != "temporary"}
    for access in trace.accesses:
        if access.operation is Operation.CREATE and (definition := defined.get(access.table)):
            columns = definition.columns
            tables[dataset_id(access.table)] = None if columns is None else tuple(each.name for each in columns)
        elif access.operation is Operation.DROP:
            tables.pop(dataset_id(access.table), None)
        elif access.reshapes or access.operation is Operation.RENAME:
            tables[dataset_id(access.table)] = None


def _synonym_target(
    database: str, name: ObjectName, target: ObjectName | None, job: str, names: ConnectionNames
) -> tuple[_Key, _SynonymTarget]:
    login = names.table(ObjectName("")).table.schema
    key = database, name.schema or login, name.name
    return key, _SynonymTarget(job, target and Synonym(target, login), target and names.table(target).table)


def _declare_synonyms(synonyms: dict[_Key, list[_SynonymTarget]], catalog: Catalog) -> Fragment:
    """A synonym that jobs point at different tables is a gap of each job."""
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
