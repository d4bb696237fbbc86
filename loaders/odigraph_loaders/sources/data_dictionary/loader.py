"""Data dictionaries as parts of the graph. Their code goes the way of users' scripts; the rest is added here."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from msgspec.structs import replace

from odigraph.errors import InputError
from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.iterables import grouped
from odigraph.model import ColumnNode, DatasetNode, Kind, ScheduleEdge, ScheduleNode, only
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.resolving.catalog import PUBLIC, Catalog, column_rows
from odigraph_loaders.sources.data_dictionary.calendars import frequency_of
from odigraph_loaders.sources.data_dictionary.differences import differences
from odigraph_loaders.sources.data_dictionary.options import prepare_driver, server_and_url
from odigraph_loaders.sources.data_dictionary.records import Dictionary, DictionaryTable, SchedulerJob
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.records import filled, without_blanks
from odigraph_loaders.sources.shared.frequency import Frequency
from odigraph_loaders.trace import Gap, Table

_JOB_CODE = {"PLSQL_BLOCK": "BEGIN {}\nEND;", "STORED_PROCEDURE": "BEGIN {}; END;", "SQL_SCRIPT": "{}"}
_VARIABLE_NAME = re.compile(r"#[A-Za-z_]|<[%?@$]")
_JOB_COMMANDS = ("EXECUTABLE", "EXTERNAL_SCRIPT")


class DataDictionarySource(GraphSource):
    @staticmethod
    def prepare(dictionaries: Sequence[str]) -> None:
        prepare_driver(dictionaries)

    @cached_property
    def dictionaries(self) -> list["DictionaryLoader"]:
        return read_dictionaries(self.inputs.dictionaries, self.inputs.catalog)

    def scripts(self) -> Iterator[Script]:
        for dictionary in self.dictionaries:
            yield from dictionary.scripts()

    def revise(self) -> None:
        for dictionary in self.dictionaries:
            dictionary.declare_tables()

    def fragments(self) -> Iterator[Fragment]:
        for dictionary in self.dictionaries:
            yield dictionary.fragment(self.inputs.repository)


def read_dictionaries(options: Sequence[str], catalog: Catalog) -> list["DictionaryLoader"]:
    """Each option is DATASERVER=URL."""
    loaders = []
    for option in options:
        # SQLAlchemy is slow to import, and most harvests do without it.
        from odigraph_loaders.sources.data_dictionary.queries import read_dictionary

        server, url = server_and_url(option)
        place = catalog.topology.located(f"{server}:", "ORACLE")
        if place.technology != "ORACLE":
            raise InputError(f"--dictionary reads Oracle, and data server {server} is {place.technology}.")
        name, failures = place.server.name if place.server else server, list[Gap]()
        with contained(f"the data dictionary of {name}", failures.append):
            loaders.append(DictionaryLoader(name, read_dictionary(url), catalog))
        if failures:
            loaders.append(DictionaryLoader(name, Dictionary(name, frozenset(), True, (), (), ()), catalog, failures))
    return sorted(loaders, key=lambda loader: loader.server)


class DictionaryLoader:
    def __init__(self, server: str, dictionary: Dictionary, catalog: Catalog, failures: Sequence[Gap] = ()) -> None:
        self.server = server
        self._failures = failures
        self._dictionary = dictionary
        self._catalog = catalog
        home = catalog.topology.located(f"{server}:", "ORACLE")
        self._database = home.database()
        places = [home, *(place for place in catalog.topology.physical.values() if place.database() == self._database)]
        places = list({(place.prefixes["COL_PRF"], place.prefixes["INT_PRF"]): place for place in places}.values())
        self._tables: dict[Table, DictionaryTable] = {
            table: entry
            for entry in dictionary.tables
            for table in [Table(self._database, entry.owner, entry.name)]
            if not any(catalog.is_work_table(table, place) for place in places)
        }

    def scripts(self) -> Iterator[Script]:
        for code in self._dictionary.code:
            yield Script(self._label(code.owner, code.name), "sql", code.text, f"{self.server}:{code.owner}")
        for job in self._dictionary.jobs:
            label, location = self._label(job.owner, job.name), f"{self.server}:{job.owner}"
            if job.type in _JOB_CODE:
                action = job.action.strip().rstrip(";") + ";" * (job.type != "STORED_PROCEDURE")
                yield Script(label, "sql", _JOB_CODE[job.type].format(action), location)
            elif job.type in _JOB_COMMANDS and job.enabled:
                yield Script(label, "schedule", job.action, location)

    def declare_tables(self) -> None:
        for table, entry in self._tables.items():
            self._catalog.declare_table(table, (column.name for column in entry.columns))

    def fragment(self, repository: Repository) -> Fragment:
        fragment = Fragment()
        for table, entry in self._tables.items():
            id_, type_ = fragment.add_dataset(table), "view" if entry.is_view else None
            fragment.describe(DatasetNode(id_, str(table), type=type_, technology="ORACLE", described=True))
            for position, column in enumerate(entry.columns, 1):
                id_ = fragment.add_column(table, column.name)
                fragment.describe(
                    ColumnNode(id_, column.name, position=position, type=column.full_type, nullable=column.nullable)
                )
        report = partial(fragment.add_gap, None, None, file=self._dictionary.label)
        for gap in self._failures:
            report(gap)
        with contained(f"how the models differ from the data dictionary of {self.server}", report):
            for table, found in self._differences(repository).items():
                id_ = fragment.add_dataset(table)
                fragment.describe(DatasetNode(id_, str(table), dictionary_differences=tuple(sorted(found))))
        if not self._dictionary.complete:
            detail = f"The account sees only part of {self.server}'s dictionary. Grant it SELECT_CATALOG_ROLE"
            report(Gap(Reason.MISSING_OBJECT, detail))
        return fragment

    def add_schedules(self, schedulers: Fragment) -> None:
        """`schedulers` already has a schedule for each ODI job that one of the external commands starts."""
        started = grouped(only(ScheduleNode, schedulers.nodes.values()), lambda node: node.file)
        for job in self._dictionary.jobs:
            label, frequency = self._label(job.owner, job.name), Frequency()
            with contained(f"the calendar of {label}", partial(schedulers.add_gap, None, None, file=label)):
                frequency = frequency_of(job.interval)
            id_ = node_id(Kind.SCHEDULE, "dbms_scheduler", self.server, job.owner, job.name)
            own = ScheduleNode(id_, f"{job.owner}.{job.name}", source="dbms_scheduler", active=job.enabled, file=label)
            own = without_blanks(frequency.applied_to(own))
            for node in started[label]:
                schedulers.add(filled(replace(own, id=node.id), node))
            if not started[label]:
                schedulers.add(own)
                if job.type in _JOB_CODE:
                    schedulers.add(ScheduleEdge(id_, node_id(Kind.ROUTINE, label)))
                elif job.enabled:
                    schedulers.add_gap(None, None, _untraced(job), file=label)

    def _label(self, owner: str, name: str) -> str:
        return f"{self.server}:{owner}.{name}"

    def _differences(self, repository: Repository) -> dict[Table, set[str]]:
        found: dict[Table, set[str]] = defaultdict(set)
        for datastore in self._catalog.datastores.values():
            table, rules = self._catalog.table_of(datastore), self._catalog.place_of(datastore).rules
            is_read = table.database == self._database and table.schema in self._dictionary.owners
            is_alias = any(
                (table.database, owner, table.name) in self._catalog.synonyms for owner in (table.schema, PUBLIC)
            )
            if entry := self._tables.get(table):
                columns = column_rows(repository.load(datastore.head).rows("SNP_COL"))
                found[table].update(differences({rules.fold(row["COL_NAME"]): row for row in columns}, entry))
            elif is_read and not is_alias and not _VARIABLE_NAME.search(datastore.resource):
                unless = "" if self._dictionary.complete else ", or the account cannot see it"
                found[table].add(f"The table is in the model but not in the database{unless}")
        return found


def _untraced(job: SchedulerJob) -> Gap:
    if job.type in _JOB_COMMANDS:
        return Gap(Reason.OS_COMMAND, f"Scheduler job {job.owner}.{job.name} runs {job.action}")
    return Gap(Reason.UNSUPPORTED, f"Scheduler job {job.owner}.{job.name} is of type {job.type or 'unknown'}")
