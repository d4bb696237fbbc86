"""What the names in SQL mean on one connection."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from typing import Self

from odigraph.model import Confidence, Naming
from odigraph_loaders.names import UNKNOWN_SCHEMA, ObjectName, ResolvedTable, StoredCode, ViewBases
from odigraph_loaders.resolving.catalog import PUBLIC, Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.resolving.technologies import technology_of
from odigraph_loaders.trace import Table, dataset_id

_MAX_SYNONYM_HOPS = 10

Supplied = Mapping[tuple[str, str], tuple[Table, str]]
"""Names that ODI's substitution methods wrote into the text: (schema, name) as written, in upper case, with "" for no
schema → the table and its logical schema. (schema, "") says that the schema alone was supplied, by getSchemaName."""


def code_key(database: str, schema: str, name: str, *, ignores_case: bool) -> tuple[str, str, str]:
    """Returns the key of `Catalog.stored_code`."""
    return (database, schema.upper(), name.upper()) if ignores_case else (database, schema, name)


def _named_by(resolved: ResolvedTable, naming: Naming, through: str) -> ResolvedTable:
    """The synonym that is nearest to the table holds its real name, whatever led to that synonym."""
    return resolved if resolved.naming is Naming.SYNONYM else resolved._replace(naming=naming, through=through)


class ConnectionNames:
    """Implements `Names`. `owner` is the schema of stored code, whose names do not depend on the login."""

    def __init__(
        self, catalog: Catalog, place: SchemaBinding, supplied: Supplied | None = None, owner: str | None = None
    ) -> None:
        self._catalog = catalog
        self._place = place
        self._supplied = {} if supplied is None else supplied
        self._ignores_case = place.rules.case == "ignored"
        self._own_columns: Mapping[str, tuple[str, ...]] = {}
        server = place.server
        self._has_owner = owner is not None
        self._login = owner or (server.login_schema if server else None)
        self._database = server.database() if server and server.address.catalog and not owner else place.database()

    def with_columns(self, columns: Mapping[str, tuple[str, ...]]) -> Self:
        """Returns a copy for a file that defines tables otherwise than the catalog has them.

        `columns` goes by dataset id.
        """
        names = copy(self)
        names._own_columns = columns
        return names

    def table(self, name: ObjectName) -> ResolvedTable:
        schema = (name.schema or "").upper()
        if supplied := self._supplied.get((schema, name.name.upper())):
            table, logical_schema = supplied
            return _named_by(self._described(table), Naming.LOGICAL_SCHEMA, logical_schema)
        resolved = self._remote(name, self._database) if name.link else self._local(name)
        if schema and (supplied := self._supplied.get((schema, ""))):
            return _named_by(resolved, Naming.LOGICAL_SCHEMA, supplied[1])
        return resolved

    def view_bases(self, view: Table) -> ViewBases | None:
        return self._catalog.views.get(dataset_id(view))

    def stored_code(self, name: ObjectName) -> StoredCode | None:
        keys = (code_key(*key, ignores_case=self._ignores_case) for key in self._object_keys(name))
        return next(filter(None, map(self._catalog.code, keys)), None)

    def sequence(self, name: ObjectName) -> str | None:
        return next(filter(None, (self._catalog.sequence(*key) for key in self._object_keys(name))), None)

    def known_tables(self, names: Iterable[ObjectName]) -> list[Table]:
        found = (resolved.namesake or resolved for resolved in map(self.table, names))
        known = (r.table for r in found if r.naming is not Naming.HARD_CODED or self._catalog.described(r.table))
        return list(dict.fromkeys(known))

    def _local(self, name: ObjectName) -> ResolvedTable:
        place = self._place
        database = self._database
        if not (name.name or name.schema):  # This asks only for the login's schema.
            has_login = self._login is not None
            return ResolvedTable(
                self._table(database if has_login else place.database(), self._login or place.schema, "")
            )
        if name.catalog and place.rules.has_catalogs:
            database = place.server.database(name.catalog) if place.server else f"catalog:{name.catalog.lower()}"
        in_place = self._table(database if name.catalog else place.database(), name.schema or place.schema, name.name)
        if name.schema:
            if alias := self._catalog.schema_aliases.get(name.schema.upper()):
                there = self._catalog.topology.located(alias, place.technology)
                return self._described(self._table(there.database() or database, there.schema, name.name))
            table = self._table(database, name.schema, name.name)
        elif self._is_public(self._table(database, self._login or place.schema, name.name)):
            return self._described(self._table(database, PUBLIC, name.name))
        elif self._login is None:
            # With no schemas at all, as in HSQL, there is nothing to infer.
            return self._with_namesake(in_place, Confidence.INFERRED if place.schema else Confidence.EXACT)
        else:
            table = self._table(database, self._login, name.name)
        if not self._is_known(table) and self._is_known(in_place):
            return self._described(in_place, Confidence.INFERRED)
        is_certain = name.schema and not name.schema.startswith(UNKNOWN_SCHEMA)
        resolved = self._with_namesake(table)
        # A table whose script names no schema may be in any.
        return (
            resolved._replace(namesake=None)
            if is_certain and resolved.namesake and resolved.namesake.table.schema
            else resolved
        )

    def _with_namesake(self, table: Table, confidence: Confidence = Confidence.EXACT) -> ResolvedTable:
        """A synonym or a search path that was not harvested may lead the name to another schema's table."""
        resolved = self._described(table, confidence)
        others = () if self._is_known(table) else self._catalog.tables_named(table.database, table.name)
        return (
            resolved._replace(namesake=self._described(others[0], Confidence.INFERRED), is_script=self._has_owner)
            if len(others) == 1
            else resolved
        )

    def _remote(self, name: ObjectName, database: str, hops: int = 0) -> ResolvedTable:
        link = self._catalog.link(database, name.link or "")
        if link is None:
            unknown = Table("", name.schema or "", f"{name.name}@{name.link}")
            return ResolvedTable(unknown, self._catalog.columns(unknown), unknown_link=name.link)
        rules = technology_of(link.technology)
        database = link.database
        if name.catalog and rules.has_catalogs:
            database = f"{'/'.join(database.split('/')[:3])}/{name.catalog.lower()}"
        table = Table(database, name.schema or link.login_schema or "", name.name, ignores_case=rules.case == "ignored")
        if not name.schema and not self._is_known(table):
            if (database, PUBLIC, name.name) in self._catalog.synonyms:
                return self._described(table._replace(schema=PUBLIC), hops=hops)
            if len(candidates := self._catalog.tables_named(database, name.name)) == 1:
                return self._described(candidates[0], Confidence.INFERRED)
        return self._described(table, hops=hops)

    def _described(self, table: Table, confidence: Confidence = Confidence.EXACT, hops: int = 0) -> ResolvedTable:
        synonym = self._catalog.synonyms.get((table.database, table.schema, table.name))
        if synonym is None or hops > _MAX_SYNONYM_HOPS:
            columns = self._own_columns and self._own_columns.get(dataset_id(table))
            return ResolvedTable(
                self._catalog.described(table) or table,
                columns or self._catalog.column_lists.get(table),
                confidence,
                skipped_columns=self._catalog.skipped_columns.get(dataset_id(table), frozenset()),
            )
        target = synonym.target
        if target.link:
            return _named_by(self._remote(target, table.database, hops + 1), Naming.SYNONYM, f"{table}@{target.link}")
        behind = table._replace(schema=target.schema or synonym.owner_schema, name=target.name)
        if not target.schema and self._is_public(behind):
            behind = behind._replace(schema=PUBLIC)
        return _named_by(self._described(behind, confidence, hops + 1), Naming.SYNONYM, str(table))

    def _object_keys(self, name: ObjectName) -> Iterator[tuple[str, str, str]]:
        """Returns where a routine or sequence of that name may be, in the order in which the database looks."""
        database = self._database
        if name.link:
            if (link := self._catalog.link(database, name.link)) is None:
                return
            database, schemas = link.database, [link.login_schema, PUBLIC]
        else:
            schemas = [self._login, PUBLIC, self._place.schema, UNKNOWN_SCHEMA]
        for schema in [name.schema] if name.schema else schemas:
            key = (database, schema or "", name.name)
            for _ in range(_MAX_SYNONYM_HOPS):
                yield key
                synonym = self._catalog.synonyms.get(key)
                if synonym is None or synonym.target.link:
                    break
                key = (database, synonym.target.schema or synonym.owner_schema, synonym.target.name)

    def _is_public(self, own: Table) -> bool:
        """A public synonym counts where the login has no such table of its own."""
        return (own.database, PUBLIC, own.name) in self._catalog.synonyms and not self._is_known(own)

    def _is_known(self, table: Table) -> bool:
        catalog = self._catalog
        return bool(catalog.described(table) or catalog.column_lists.get(table)) or table[:3] in catalog.synonyms

    def _table(self, database: str, schema: str, name: str) -> Table:
        return Table(database, schema, name, ignores_case=self._ignores_case)
