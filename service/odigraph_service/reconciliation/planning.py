"""Chooses the tables, keys and columns to compare, and writes their queries."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from hashlib import sha256

from odigraph import ids
from odigraph.assessment.jobs import Jobs
from odigraph.assessment.settings import Settings
from odigraph.assessment.work import TableIndex, gather_work, names_of
from odigraph.comparison.naming import UnityNaming
from odigraph.comparison.rules import NameRules
from odigraph.errors import InputError
from odigraph.logic.storage import loads_of, require_logic
from odigraph.model import History, Operation
from odigraph.stores.protocol import Snapshot
from odigraph.walks import groups_in_order, reached
from odigraph_loaders.sql.databricks import TranslatedColumn, checksums
from odigraph_loaders.sql.databricks.checksums import Checksums, System
from odigraph_loaders.sql.portability import translate
from odigraph_service.bundle.names import unused
from odigraph_service.bundle.selection import UnitChoice, select
from odigraph_service.bundle.tables import DeltaCatalog, DeltaTable
from odigraph_service.reconciliation.answer import OmittedColumn
from odigraph_service.reconciliation.omissions import Omissions
from odigraph_service.reconciliation.plan import RESULTS, ReconciliationPlan, TablePlan

DEFAULT_BUCKETS = 64
_LIKE_A_KEY = re.compile(r"(ID|_KEY|_NO|_CODE)$", re.IGNORECASE)
_SYSTEMS: tuple[System, ...] = ("oracle", "databricks")


@dataclass(frozen=True, slots=True)
class ReconciliationRequest:
    """Which tables to compare, and by which keys and columns."""

    choice: UnitChoice = field(default_factory=UnitChoice)
    rules: NameRules = field(default_factory=NameRules)
    catalog: str | None = None
    settings: Settings = field(default_factory=Settings)
    buckets: int = DEFAULT_BUCKETS
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The keys that the user chose, by SCHEMA.TABLE, all in upper case."""
    skipped: Collection[str] = ()
    """Patterns of SCHEMA.TABLE.COLUMN in upper case, in which a star is any text."""


def plan_queries(snapshot: Snapshot, request: ReconciliationRequest) -> tuple[ReconciliationPlan, dict[str, str]]:
    """Returns the plan, and the text of each query by its path."""
    require_logic(snapshot)
    return _Planner(snapshot, request).plan()


class _Planner:
    def __init__(self, snapshot: Snapshot, request: ReconciliationRequest) -> None:
        jobs = Jobs(snapshot)
        self._snapshot, self._request, self._works = snapshot, request, gather_work(jobs)
        units = select(snapshot, jobs, self._works, request.choice, request.settings, translate).units
        self._chosen = [self._works[unit] for unit in units]
        self._tables = TableIndex(snapshot, self._works)
        in_use = {table for work in self._chosen for table in (*work.reads, *work.writes)}
        self._catalog = DeltaCatalog(snapshot, self._tables, in_use, request.rules, request.catalog)
        self._naming = UnityNaming(replace(request.rules, rules=()), self._tables.nodes.values(), in_use)
        flows = list(snapshot.scan_flows())
        names = {table: node.name for table, node in self._tables.nodes.items()}
        self._omissions = Omissions(self._works.values(), flows, names)
        self._inputs: dict[str, set[str]] = {table: set() for table in names}
        for flow in flows:
            self._inputs[ids.dataset_of(flow.target)].add(ids.dataset_of(flow.source))
        accesses = [each for work in self._works.values() for each in work.accesses]
        self._dropped = {each.target for each in accesses if each.operation is Operation.DROP}
        self._queries: dict[str, str] = {}
        self._stems: set[str] = set()
        self._unused_patterns = set(request.skipped)

    def plan(self) -> tuple[ReconciliationPlan, dict[str, str]]:
        loaded = {table for work in self._chosen for table in work.loads if self._is_kept(table)}
        if not loaded:
            raise InputError("There is nothing to reconcile: the chosen jobs load no table.")
        compared = {table for table in reached(sorted(loaded), self._inputs.__getitem__) if self._is_kept(table)}
        # A table that is not compared, such as a work table, still passes a difference on.
        inputs = {
            table: sorted(
                compared.intersection(reached(self._inputs[table], lambda each: self._through(each, compared)))
                - {table}
            )
            for table in sorted(compared)
        }
        tables = [
            self._table(table, tuple(inputs[table]), is_source=table not in loaded)
            for group in groups_in_order(inputs)
            for table in group
        ]
        if unknown := self._request.keys.keys() - {table.name.upper() for table in tables}:
            raise InputError(f"--key names {min(unknown)}, which is not among the tables to compare.")
        if self._unused_patterns:
            raise InputError(f"--skip {min(self._unused_patterns)} matches no column. Name SCHEMA.TABLE.COLUMN.")
        return ReconciliationPlan(self._snapshot.info.harvested_at, tuple(tables)), self._queries

    def _through(self, table: str, compared: Collection[str]) -> Collection[str]:
        return () if table in compared else self._inputs[table]

    def _is_kept(self, table: str) -> bool:
        """An error table is a quarantine table of another shape on Databricks, and a work table is gone."""
        node = self._tables.nodes[table]
        is_temporary = table in self._dropped and not node.described
        return not node.error_table and not is_temporary and not self._naming.is_ignored(table, "")

    def _table(self, dataset: str, inputs: tuple[str, ...], *, is_source: bool) -> TablePlan:
        node, technology = self._tables.nodes[dataset], self._tables.technology(dataset)
        jobs = names_of(self._tables.loaders.get(dataset, ()), self._works)
        if technology == "FILE":
            return TablePlan(dataset, node.name, "", jobs, is_source, inputs, "It is a file.")
        table = self._catalog.table(dataset)
        plan = TablePlan(dataset, node.name, table.name, jobs, is_source, inputs)
        if table.table.dialect != "oracle":
            return replace(plan, obstacle=f"It is on {technology}, and queries are written only for Oracle.")
        omitted = [each for column in table.table.columns if (each := self._omission(table, column))]
        left_out = {each.column for each in omitted}
        columns = [column for column in table.table.columns if column.name not in left_out]
        omitted += [
            OmittedColumn(each.name, "a LOB, of which only the length and the start are compared", by_rule=False)
            for each in columns
            if checksums.is_sampled(each)
        ]
        if not node.described:
            omitted.append(OmittedColumn("any others", "nothing lists the table's columns", by_rule=False))
        if len(columns) > checksums.MAX_COLUMNS:
            return replace(plan, obstacle=f"It has over {checksums.MAX_COLUMNS} columns. Leave some out with --skip.")
        key = self._key(table, columns)
        notes = [
            f"{each.name} depends on a load date or a generated key as well as on data. If need be, --skip it."
            for each in columns
            if (dataset, each.name.upper()) in self._omissions.doubts
        ]
        if columns and not key:
            # Any column spreads the rows over the buckets, and one that is called like a key does so best.
            key = (max(columns, key=lambda each: bool(_LIKE_A_KEY.search(each.name))).name,)
            notes.append(f"It has no key that can be compared, so {key[0]} decides the buckets. Name one with --key.")
        query_id, file = self._write(table, Checksums(columns, key, self._request.buckets))
        headings = tuple(zip((each.name for each in columns), checksums.headings(columns), strict=True))
        return replace(
            plan, query_id=query_id, file=file, key=key, columns=headings, omitted=tuple(omitted), notes=tuple(notes)
        )

    def _omission(self, table: DeltaTable, column: TranslatedColumn) -> OmittedColumn | None:
        dataset, spelled = table.dataset.id, f"{table.dataset.name}.{column.name}".upper()
        patterns = {each for each in self._request.skipped if fnmatchcase(spelled, each)}
        self._unused_patterns -= patterns
        if patterns or self._naming.is_ignored(dataset, column.name):
            return OmittedColumn(column.name, "you chose to leave it out")
        is_named = column.name.upper() in self._request.keys.get(table.dataset.name.upper(), ())
        if (reason := self._omissions.reasons.get((dataset, column.name.upper()))) and not is_named:
            return OmittedColumn(column.name, reason)
        if not checksums.has_checksum(column):
            reason = f"{column.type} has no checksum" if column.type else "of unknown type"
            return OmittedColumn(column.name, reason, by_rule=False)
        return None

    def _key(self, table: DeltaTable, columns: list[TranslatedColumn]) -> tuple[str, ...]:
        usable = {column.name.upper(): column.name for column in columns}
        chosen = self._request.keys.get(table.dataset.name.upper())
        if missing := [name for name in chosen or () if name not in usable]:
            raise InputError(f"--key: {table.dataset.name} has no column {missing[0]} that can be compared.")
        for key in [chosen] if chosen else self._keys(table):
            if key and all(name.upper() in usable for name in key):
                return tuple(usable[name.upper()] for name in key)
        return ()

    def _keys(self, table: DeltaTable) -> Iterator[Collection[str]]:
        """The table's keys, best first. One that is not unique still spreads the rows over the buckets."""
        declared = table.dataset.keys
        yield from (key.columns for kind in ("primary", "alternate") for key in declared if key.type == kind)
        steps = (step for unit in self._tables.loaders.get(table.dataset.id, ()) for step in self._works[unit].steps)
        for load in (load for step in steps for load in loads_of(step) if load.target == table.dataset.id):
            yield [column.name for column in load.columns if column.history is History.NATURAL_KEY]
            yield load.key

    def _write(self, table: DeltaTable, sums: Checksums) -> tuple[str, str]:
        names = {
            "oracle": ".".join(map(checksums.oracle_name, filter(None, (table.dataset.schema, table.dataset.table)))),
            "databricks": table.name,
        }
        unsigned = table.dataset.id + "".join(sums.query(system, names[system], "") for system in _SYSTEMS)
        stem = unused(re.sub(r"[^A-Z0-9_.]", "_", table.dataset.name.upper())[:100], self._stems)
        self._stems.add(stem)
        query_id = f"{stem}:{sha256(unsigned.encode()).hexdigest()[:8]}"
        for system in _SYSTEMS:
            head = f"-- Checksums of {stem}, written by odigraph. Save the result as CSV, in the folder {RESULTS}."
            zone = "\n-- The session's time zone must be UTC." * (system == "databricks")
            self._queries[f"{system}/{stem}.sql"] = f"{head}{zone}\n{sums.query(system, names[system], query_id)};\n"
        return query_id, f"{stem}.sql"
