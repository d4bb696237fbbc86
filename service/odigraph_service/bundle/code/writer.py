"""Hands statements to the translator, with the names that they use."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql import databricks
from odigraph_loaders.sql.databricks import (
    BoundVariable,
    StatementTranslation,
    TranslatedColumn,
    TranslatedTable,
    TranslationEnvironment,
    quote_name,
)
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.files import file_reader
from odigraph_service.bundle.code.folding import FoldingPlan, NamedQuery, ReplanError, in_order, needs_views, with_ctes
from odigraph_service.bundle.code.script import SqlFileDraft
from odigraph_service.bundle.names import slug, unused
from odigraph_service.bundle.tables import DeltaCatalog
from odigraph_service.bundle.variables import SESSION, Sequences, Variables, obstacle_in

_SESSION_NUMBER = re.compile(r'\b(?:odi|snp)Ref\.getSession\("SESS_NO"\)')
_NEXT_NUMBER = re.compile(
    r"SELECT\s+[#:]?([\w$.]+)[._]NEXTVAL(?:\s+AS)?(?:\s+\w+)?\s+FROM\s+(?:SYS\.)?DUAL", re.IGNORECASE
)


class BundleNames(NamedTuple):
    """What the estate's tables, variables and sequences are in the bundle."""

    catalog: DeltaCatalog
    variables: Variables
    sequences: Sequences


@dataclass(frozen=True, slots=True)
class CodeScope:
    """What the names in one piece of code mean."""

    dialect: str = "oracle"
    datasets: Sequence[str] = ()
    """The datasets that the harvest found the code to use."""
    spelled: Mapping[str, str] = field(default_factory=dict)
    """Datasets by their exact names in the code, in upper case and without quotes."""
    locals: Mapping[str, BoundVariable] = field(default_factory=dict)
    behind_synonym: str | None = None
    """The only one that the code does not name, so that a name which is no table's must be its synonym."""
    driver_comment: str = ""
    """What describes its file to ODI's file driver."""


class Translated(NamedTuple):
    translation: StatementTranslation
    needs: list[NamedQuery]
    reads: set[str]
    has_parameters: bool


class ScriptWriter:
    """Writes the statements of one SQL file. `key` tells this file's scratch tables from other files'."""

    def __init__(self, estate: BundleNames, key: str, plan: FoldingPlan) -> None:
        self.estate = estate
        self.script = SqlFileDraft()
        self.plan = plan
        self.rows: dict[str, NamedQuery] = {}
        self._key = key
        self._every: dict[str, NamedQuery] = {}
        self._files: dict[str, NamedQuery] = {}

    def translate(self, sql: str, scope: CodeScope, into: TranslatedTable | None = None) -> Translated:
        """With `into`, a query's columns get the types and names of that table's, by position."""
        sql = self.estate.sequences.with_binds(_SESSION_NUMBER.sub(f"#{SESSION.name}", sql))
        if obstacle := obstacle_in(sql):
            raise UnconvertibleError(f"Its SQL {obstacle}.")
        needs: dict[str, NamedQuery] = {}
        reads: set[str] = set()
        parameters: list[str] = []
        obstacles: list[UnconvertibleError] = []

        def table(name: ObjectName) -> TranslatedTable | None:
            try:
                rows, dataset = self.rows.get(name.name.upper()), self.dataset(name, scope)
                if not (rows or dataset or "$" in name.name or name.name.upper() == "DUAL"):
                    dataset = scope.behind_synonym
                if dataset and self.estate.catalog.is_file(dataset):
                    rows = self._file(dataset, scope)
                elif dataset:
                    reads.add(dataset)
                    return self.table(dataset)
            except UnconvertibleError as error:
                obstacles.append(error)
                return None
            return needs.setdefault(rows.table.name, rows).table if rows else None

        def variable(name: str) -> BoundVariable | None:
            found = scope.locals.get(name.upper()) or self._variable(name)
            parameters.extend([name] if found else [])
            return found

        translation = databricks.translate(
            sql, scope.dialect, TranslationEnvironment(table, variable, self._sequence), into
        )
        if into and not into.name and len(translation.statements) > 1:
            raise UnconvertibleError("It takes numbers from a sequence, and not straight into a table.")
        if obstacles or translation.reasons:
            raise obstacles[0] if obstacles else UnconvertibleError(" ".join(translation.reasons))
        self.script.remarks.notes |= dict.fromkeys(translation.notes)
        reads.update(*(rows.reads for rows in needs.values()))
        has_parameters = bool(parameters) or any(rows.has_parameters for rows in needs.values())
        return Translated(translation, list(needs.values()), reads, has_parameters)

    def statements(self, sql: str, scope: CodeScope, into: TranslatedTable | None = None) -> list[str]:
        """Returns statements without semicolons. A query comes first, and the others must follow its use."""
        return self.finished(self.translate(sql, scope, into))

    def finished(self, translated: Translated, lead: str = "") -> list[str]:
        """`lead` goes before the first statement, as `INSERT INTO t` does before a query."""
        statements = list(translated.translation.statements)
        needed = in_order(translated.needs)
        for rows in needed:
            self._use(rows)
        if any(needs_views(translated.needs, statement) for statement in statements):
            for rows in translated.needs:
                self._give_name(rows)
        if statements:
            statements[0] = lead + with_ctes(needed, statements[0])
            statements[1:] = [
                with_ctes([rows for rows in needed if rows.are_named_in(each)], each) for each in statements[1:]
            ]
        return [*statements, *(each for rows in needed for each in rows.afterwards)]

    def insert(self, table: TranslatedTable, query: str, scope: CodeScope, *, overwrite: bool = False) -> list[str]:
        """`table` has only the columns that the query fills, in its order."""
        columns = ", ".join(quote_name(column.delta_name) for column in table.columns)
        lead = f"INSERT {'OVERWRITE' if overwrite else 'INTO'} {table.name} {_listed(columns)}\n"
        return self.finished(self.translate(query, scope, table), lead)

    def define(
        self, key: str, name: str, query: str, scope: CodeScope, into: TranslatedTable | None = None
    ) -> list[str]:
        """Lets later SQL read a query's rows as `key`. Returns the statements that this takes, if any."""
        translated = self.translate(query, scope, into)
        first, *afterwards = translated.translation.statements
        if afterwards and into and "." not in into.name:
            self.store(key)
        columns = (
            into.columns
            if into
            else tuple(replace(each, name=each.name.upper()) for each in translated.translation.columns)
        )
        table = TranslatedTable(unused(slug(name), self._every), columns, into.dialect if into else "oracle")
        rows = NamedQuery(key, table, first, *translated[1:], afterwards)
        self._every[table.name] = rows
        translated = translated._replace(translation=replace(translated.translation, statements=(first,)))
        statements = []
        if key in self.plan.tables:
            rows = NamedQuery(key, replace(table, name=self.scratch_table(table.name)), afterwards=afterwards)
            statements = self.finished(translated, f"CREATE OR REPLACE TABLE {rows.table.name} USING DELTA AS\n")
        elif table.name in self.plan.views:
            statements = self.finished(translated, f"CREATE OR REPLACE TEMPORARY VIEW {table.name} AS\n")
            rows.query, rows.needs = None, []
        self.rows[key] = rows
        return statements

    def next_number(self, query: str) -> list[str] | None:
        """For `SELECT s.NEXTVAL FROM DUAL`, a statement that advances the sequence and a query for its number."""
        if (match := _NEXT_NUMBER.fullmatch(query.strip())) is None:
            return None
        sequence = self._sequence(match[1])
        last = f"coalesce(max(last_value) + {sequence.increment}, {sequence.start})"
        return [
            f"INSERT INTO {sequence.table}\nSELECT {last} FROM {sequence.table}",
            f"SELECT max(last_value) FROM {sequence.table}",
        ]

    def forget(self, key: str) -> list[str]:
        rows = self.rows.pop(key, None)
        return [f"DROP TABLE IF EXISTS {rows.table.name}"] if rows and "." in rows.table.name else []

    def store(self, key: str) -> None:
        if key not in self.plan.tables:
            self.plan.tables.add(key)
            raise ReplanError

    def scratch_table(self, name: str) -> str:
        self.script.has_scratch_tables = True
        return f"{self.estate.catalog.state_schema}.{self._key}_{name}"

    def changed(self, datasets: Iterable[str]) -> None:
        written = set(datasets)
        for rows in self._every.values():
            rows.is_stale |= not written.isdisjoint(rows.reads)

    def variables_changed(self) -> None:
        for rows in self._every.values():
            rows.is_stale |= rows.has_parameters

    def table(self, dataset: str) -> TranslatedTable:
        catalog = self.estate.catalog
        if catalog.is_file(dataset):
            raise UnconvertibleError(f"It writes the file {catalog.datasets[dataset].table}.")
        self.script.datasets[dataset] = None
        return catalog.table(dataset).table

    def dataset(self, name: ObjectName, scope: CodeScope) -> str | None:
        """The harvest has resolved logins and links already, so a name only has to be told from the step's others."""
        if found := scope.spelled.get(".".join(filter(None, (name.catalog, name.schema, name.name))).upper()):
            return found
        datasets = self.estate.catalog.datasets
        spellings = (name.name.upper(), f"{name.name}@{name.link}".upper())
        alike = [each for each in scope.datasets if datasets[each].table.upper() in spellings]
        exact = [each for each in alike if (datasets[each].schema or "").upper() == (name.schema or "").upper()]
        if len(candidates := exact or alike) > 1:
            raise UnconvertibleError(f"{name.name} may be any of {len(candidates)} tables that the code uses.")
        return candidates[0] if candidates and name.name.upper() != "DUAL" else None

    def _use(self, rows: NamedQuery) -> None:
        rows.uses += 1
        if rows.is_stale or (rows.uses > 1 and rows.afterwards):
            self.store(rows.key)
        if rows.uses > 1 and not rows.has_parameters:
            self._give_name(rows)

    def _give_name(self, rows: NamedQuery) -> None:
        """A view cannot hold a parameter."""
        if rows.query and rows.key:
            if rows.has_parameters:
                self.store(rows.key)
            self.plan.views.add(rows.table.name)
            raise ReplanError

    def _file(self, dataset: str, scope: CodeScope) -> NamedQuery:
        if dataset not in self._files:
            name = unused(slug(self.estate.catalog.datasets[dataset].table), self._every)
            name = f"file_{name}" if name[0].isdigit() or "_" not in name else name
            reader = file_reader(self.estate.catalog, dataset, f"{name}_text", scope.driver_comment)
            self._files[dataset] = self._every[name] = NamedQuery(
                "", TranslatedTable(name, reader.columns), reader.query
            )
            self.script.preamble[reader.opening] = self.script.files[reader.file] = None
            self.script.remarks.notes[reader.note] = None
        return self._files[dataset]

    def _variable(self, name: str) -> BoundVariable | None:
        if (known := self.estate.variables.find(name)) is None:
            return None
        self.script.variables[known] = None
        # Text that is pasted outside quotes is taken for a number, and fails the task if it is not one.
        return BoundVariable(f":{known.parameter}", known.type, known.default or "0")

    def _sequence(self, name: str) -> databricks.Sequence:
        sequence = self.estate.sequences.find(name)
        self.script.sequences[sequence.table] = None
        return sequence


def with_columns(table: TranslatedTable, names: Iterable[str]) -> TranslatedTable:
    """The table with only these columns, in this order."""
    known: dict[str, TranslatedColumn] = {column.name.upper(): column for column in table.columns}
    try:
        return replace(table, columns=tuple(known[name.upper()] for name in names))
    except KeyError as error:
        raise UnconvertibleError(f"Nothing that was harvested gives {table.name} the column {error.args[0]}.") from None


def _listed(columns: str) -> str:
    return f"({columns})" if len(columns) < 70 else "(\n  " + columns.replace(", ", ",\n  ") + "\n)"
