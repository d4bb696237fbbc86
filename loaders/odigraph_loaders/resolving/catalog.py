"""The tables, synonyms, links and stored code that the inputs describe."""

from collections.abc import Iterable
from sys import intern
from typing import NamedTuple

from odigraph.config import Config
from odigraph.ids import parts
from odigraph_loaders.column_lists import ColumnLists
from odigraph_loaders.failures import contained
from odigraph_loaders.lookups import Watched
from odigraph_loaders.names import ObjectName, StoredCode, ViewBases
from odigraph_loaders.repository.objects import Head, Repository, Row
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.trace import Table, dataset_id

PUBLIC = "PUBLIC"
_STANDARD_WORK_PREFIXES = ("C$_", "I$_")


class ModelDatastore(NamedTuple):
    """A model's entry for a table or file."""

    head: Head
    model: str
    """The model's code."""
    logical_schema: str
    technology: str
    resource: str
    """The physical name. It may hold a variable."""
    columns: tuple[str, ...]


class DatabaseLink(NamedTuple):
    """Where a database link leads."""

    database: str
    login_schema: str | None
    technology: str = "ORACLE"


class Synonym(NamedTuple):
    """What a synonym stands for."""

    target: ObjectName
    owner_schema: str
    """This is where an unqualified target is looked for."""


class Catalog:
    """Knows the tables, synonyms, links and stored code. It is filled before any job is traced, and then only read."""

    def __init__(self, repository: Repository, config: Config, context: str | None = None) -> None:
        self.topology = Topology(repository, context, config.schema_aliases)
        self.schema_aliases = config.schema_aliases
        self.datastores: Watched[str, ModelDatastore] = Watched()
        """The datastores go by Head.id."""
        self.synonyms: Watched[tuple[str, str, str], Synonym] = Watched()
        """The synonyms go by database, schema (or PUBLIC) and name."""
        self.stored_code: Watched[tuple[str, str, str], StoredCode] = Watched()
        self.views: Watched[str, ViewBases] = Watched()
        """The views go by dataset id."""
        self.created: Watched[str, tuple[str, ...]] = Watched()
        """These are the columns of what jobs create, by dataset id. That does not make those tables described."""
        self.skipped_columns: Watched[str, frozenset[str]] = Watched()
        """By dataset id, the IDENTITY and invisible columns, which an INSERT without a list of columns skips."""
        self._links: dict[tuple[str | None, str], DatabaseLink] = {}
        self.column_lists = ColumnLists(self.columns)
        self._tables: Watched[str, Table] = Watched()
        self._columns: Watched[str, tuple[str, ...]] = Watched()
        self._by_name: Watched[tuple[str, str], list[Table]] = Watched()
        self._sequences: dict[tuple[str, str, str], str] = {}
        self._twins: dict[tuple[str, str], list[SchemaBinding]] = {}
        self._read_datastores(repository)
        self._read_twins()
        self._read_sequences(repository)
        self._read_links(config)

    def place(
        self, logical_schema: str | None, technology: str | None = None, context: str | None = None
    ) -> SchemaBinding:
        return self.topology.place(logical_schema, technology, context)

    def place_of(self, datastore: ModelDatastore, context: str | None = None) -> SchemaBinding:
        return self.place(datastore.logical_schema, datastore.technology, context)

    def table_of(self, datastore: ModelDatastore, context: str | None = None) -> Table:
        table = self.place_of(datastore, context).table(datastore.resource)
        return self.described(table) or table

    def described(self, table: Table) -> Table | None:
        """Returns the table as its model or DDL spells it."""
        return self._tables.get(dataset_id(table))

    def columns(self, table: Table) -> tuple[str, ...] | None:
        """A model holds in every context, so a table that only another context leads to has its twin's columns."""
        if columns := self._columns.get(dataset_id(table)):
            return columns
        places = self._twins.get((table.database, table.schema), ())
        twins = (self._columns.get(dataset_id(place.table(table.name))) for place in places)
        return self.created.get(dataset_id(table)) or next(filter(None, twins), None)

    def tables_named(self, database: str, name: str) -> list[Table]:
        return self._by_name.get((database, name.upper()), [])

    def code(self, key: tuple[str, str, str]) -> StoredCode | None:
        """Stored code is interpreted once for all its callers, so each depends on whatever it has looked up."""
        if code := self.stored_code.get(key):
            for each in (code, *code.rivals):
                each.lookups.note()
        return code

    def forget_interpreted_code(self) -> None:
        """What was worked out of stored code no longer holds once more tables or synonyms are declared."""
        for code in self.stored_code.values():
            for each in (code, *code.rivals):
                each.parsed.clear()

    def is_work_table(self, table: Table, place: SchemaBinding) -> bool:
        """Recognises a loading or integration table by its prefix.

        A table that a model or DDL describes is never one.
        """
        prefixes = (place.prefixes["COL_PRF"].upper(), place.prefixes["INT_PRF"].upper(), *_STANDARD_WORK_PREFIXES)
        return table.name.upper().startswith(prefixes) and self.described(table) is None

    def link(self, database: str, name: str) -> DatabaseLink | None:
        """The link's domain is optional on either side, as in Oracle."""
        keys = (
            (scope, spelling)
            for spelling in (name.upper(), name.upper().partition(".")[0])
            for scope in (database, None)
        )
        return next((self._links[key] for key in keys if key in self._links), None)

    def sequence(self, database: str, schema: str, name: str) -> str | None:
        return self._sequences.get((database, schema, name))

    def declare_table(self, table: Table, columns: Iterable[str] | None) -> None:
        """A later description's columns replace an earlier one's: models come first, then DDL, then the dictionary."""
        key = dataset_id(table)
        if key not in self._tables:
            self._by_name.setdefault((table.database, table.name.upper()), []).append(table)
            self._tables[key] = table
        if names := tuple(columns or ()):
            self._columns[key] = names

    def declare_link(self, database: str | None, name: str, link: DatabaseLink) -> None:
        """A link that holds on every database has None as its own."""
        self._links[database, name.upper()] = link
        self._links.setdefault((database, name.upper().partition(".")[0]), link)

    def _read_datastores(self, repository: Repository) -> None:
        for head in repository.heads("SNP_TABLE"):
            with contained(head.name, lambda gap: None):  # The datastore and its users then fail, each with a gap.
                model = repository.follow(head, "SNP_MODEL", head.row.get("I_MOD"))
                datastore = _datastore(head, model, column_rows(repository.load(head).rows("SNP_COL")))
                place = self.place_of(datastore)
                columns = tuple(dict.fromkeys(intern(place.rules.fold(name)) for name in datastore.columns))
                self.datastores[head.id] = datastore._replace(columns=columns)
                table = place.table(datastore.resource)
                # Of two datastores for one table, one often lists only some columns.
                if len(columns) >= len(self.columns(table) or ()):
                    self.declare_table(table, columns)

    def _read_twins(self) -> None:
        """Notes, for each schema that only other contexts use, where the chosen one has the same logical schemas."""
        topology = self.topology
        for (context, name), (_, physical) in topology.mappings.items():
            if context != topology.context and (topology.context or "", name) in topology.mappings:
                place = topology.physical[physical]
                self._twins.setdefault((place.database(), place.schema), []).append(self.place(name))
        for (context, _), (_, physical) in topology.mappings.items():
            if context == topology.context:
                place = topology.physical[physical]
                self._twins.pop((place.database(), place.schema), None)

    def _read_sequences(self, repository: Repository) -> None:
        for head in repository.heads("SNP_SEQUENCE"):
            if native := head.row.get("DB_SEQ_NAME"):
                place = self.place(head.row.get("LSCHEMA_NAME"), "ORACLE")
                self._sequences[place.database(), place.schema, place.rules.fold(native)] = head.id

    def _read_links(self, config: Config) -> None:
        by_name: dict[str, list[DatabaseLink]] = {}
        in_context = {
            server.id
            for (context, _), (_, physical) in self.topology.mappings.items()
            if context == self.topology.context and (server := self.topology.physical[physical].server)
        }
        # Development and production servers often share a link's name, so the chosen context's come first.
        for wanted in (True, False):
            for server in self.topology.servers.values():
                if server.link and (server.id in in_context) is wanted and (wanted or not self.link("", server.link)):
                    link = DatabaseLink(server.database(), server.login_schema, server.technology)
                    by_name.setdefault(server.link.upper(), []).append(link)
            for name, links in by_name.items():
                if len({link.database for link in links}) == 1:
                    self.declare_link(None, name, links[0])
        for name, location in config.link_aliases.items():
            place = self.topology.located(location if ":" in location else f"{location}:", "ORACLE")
            self.declare_link(None, name, DatabaseLink(place.database(), place.schema or None, place.technology))


def column_rows(rows: Iterable[Row]) -> list[Row]:
    """Returns a datastore's columns in table order."""
    return sorted((row for row in rows if row.get("COL_NAME")), key=lambda row: int(row.get("POS") or 0))


def _datastore(head: Head, model: Head | None, columns: list[Row]) -> ModelDatastore:
    """Without its model, the model's code stands in for the logical schema."""
    code = model.row.get("COD_MOD", model.name) if model else parts(head.id)[0]
    row = model.row if model else {}
    resource = head.row.get("RES_NAME") or head.name
    names = tuple(column["COL_NAME"] for column in columns)
    return ModelDatastore(head, code, row.get("LSCHEMA_NAME", code), row.get("TECH_INT_NAME", ""), resource, names)
