"""Which database and schema a script's objects belong to."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from odigraph.iterables import grouped
from odigraph.model import Confidence
from odigraph_loaders.names import ObjectName, ResolvedTable
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.connection import ConnectionNames
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.resolving.technologies import technology_of
from odigraph_loaders.sources.database_scripts.recognising import dialect_by_signs, dialects_by_neighbours
from odigraph_loaders.sql.dialects import dialect_of, technology_for

_WORD = re.compile(r'([\w$#]+)["\]`]?(\.?)')


class Location(NamedTuple):
    """`place.schema` is empty where the schema is not known."""

    place: SchemaBinding
    names: ConnectionNames

    def seeing(self, columns: Mapping[str, tuple[str, ...]] | None) -> "Location":
        """Returns this location with one file's own columns, by dataset id, for tables that other files dispute."""
        return self._replace(names=self.names.with_columns(columns)) if columns else self


class _UnownedNames(ConnectionNames):
    """Resolves names in code of an unknown schema, where a table is the only one of its name in the database."""

    def table(self, name: ObjectName) -> ResolvedTable:
        named = [] if name.schema or name.link else self._catalog.tables_named(self._database, name.name)
        if len(named) == 1 and named[0].schema:
            return (
                super()
                .table(name._replace(schema=named[0].schema))
                ._replace(confidence=Confidence.INFERRED, is_matched=True)
            )
        return super().table(name)


class _PresumedNames(ConnectionNames):
    """Resolves names in code whose schema is taken from its folder's name."""

    def table(self, name: ObjectName) -> ResolvedTable:
        resolved = super().table(name)
        return resolved if name.schema or name.link else resolved._replace(confidence=Confidence.INFERRED)


class Locator:
    def __init__(self, catalog: Catalog, scripts: Iterable[Script]) -> None:
        self._catalog = catalog
        self._by_signs = {each.label: dialect_by_signs(each.label, each.text) for each in scripts if not each.location}
        self._by_neighbours = dialects_by_neighbours(self._by_signs)
        topology = catalog.topology
        in_context = [
            topology.physical[physical]
            for (context, _), (_, physical) in sorted(topology.mappings.items())
            if context == topology.context
        ]
        self._places = [place for place in in_context or topology.physical.values() if not place.rules.is_file]
        by_database = grouped(self._places, SchemaBinding.database)
        self._schemas = {database: _schemas(places) for database, places in by_database.items()}
        self._locations: dict[tuple[str, str, str, bool], Location] = {}
        self._evident: dict[str, SchemaBinding | None] = {}

    @property
    def has_topology(self) -> bool:
        return bool(self._places)

    def technology(self, script: Script) -> str:
        if dialect := next((line.dialect for line in script.settings if line.dialect), None):
            return technology_for(dialect)
        stated = self._stated(script, None)
        return stated.technology if stated and stated.server else self._recognised(script)

    def _recognised(self, script: Script) -> str:
        in_use = {place.technology for place in self._places}
        if not (dialect := self._by_signs.get(script.label)) and len(in_use) == 1:
            return in_use.pop()
        return technology_for(dialect or self._by_neighbours.get(script.label, "oracle"))

    def locate(self, script: Script, technology: str, schema: str | None, folder: str | None = None) -> Location | None:
        """Returns None if the database is not known. `schema` is what the script names, and `folder` stands in."""
        if folder and not schema:
            found = self.locate(script, technology, technology_of(technology).fold(folder))
            return found and self._location(found.place, found.place.schema, is_presumed=True)
        place = self._stated(script, technology)
        if alias := self._catalog.schema_aliases.get((schema or "").upper()):
            aliased = self._catalog.topology.located(alias, technology)
            place, schema = aliased if aliased.server else place, aliased.schema
        if place is not None and (place.server or not self._places):
            return self._location(place, schema or place.schema)
        schema = schema or (place.schema if place else None)
        candidates = self._candidates(technology)
        if not candidates:
            return self.nowhere(technology, schema)
        owning = [each for each in candidates if (schema or "").upper() in _schemas([each])]
        place = _only_database(owning or candidates) or self._evident_database(script, owning or candidates)
        if place is None:
            return None
        neighbours = {each.schema for each in candidates if each.database() == place.database()}
        implied = neighbours.pop() if len(neighbours) == 1 else place.rules.default_schema
        return self._location(place, schema or implied or "")

    def nowhere(self, technology: str, schema: str | None = None) -> Location:
        """Returns a location in a database that the topology does not have."""
        place = SchemaBinding("", technology, "", "")
        return self._location(place, schema or place.rules.default_schema or "")

    def everywhere(self, technology: str) -> list[Location]:
        places = {place.database(): place for place in self._candidates(technology)}
        return [self._location(place, "") for place in places.values()]

    def _candidates(self, technology: str) -> list[SchemaBinding]:
        return [place for place in self._places if dialect_of(place.technology) == dialect_of(technology)]

    def schemas(self, database: str) -> list[str]:
        return sorted(self._schemas.get(database, ()))

    def is_stated(self, script: Script) -> bool:
        return self._stated(script, None) is not None

    def _stated(self, script: Script, technology: str | None) -> SchemaBinding | None:
        location = script.location or next((line.location for line in script.settings if line.location), None)
        return self._catalog.topology.located(location, technology) if location else None

    def _evident_database(self, script: Script, candidates: list[SchemaBinding]) -> SchemaBinding | None:
        """Returns the only database that has all the schemas that the script names, or else any of its tables."""
        key = " ".join([script.label, *(place.database() for place in candidates)])
        if key not in self._evident:
            words = set(_WORD.findall(script.text.upper()))
            named = {word for word, dot in words if dot} & _schemas(self._places)
            one_each = {place.database(): place for place in reversed(candidates)}
            fitting = [place for database, place in one_each.items() if named <= self._schemas[database]]
            holding = [
                place
                for place in fitting
                if any(self._catalog.tables_named(place.database(), word) for word, _ in words)
            ]
            self._evident[key] = _only_database(fitting) or _only_database(holding)
        return self._evident[key]

    def _location(self, place: SchemaBinding, schema: str, *, is_presumed: bool = False) -> Location:
        key = place.database(), place.technology, schema, is_presumed
        if key not in self._locations:
            server = place.server and replace(place.server, login_schema=schema or None)
            place = replace(place, logical_schema="", schema=schema, work_schema=schema, server=server)
            kind = _PresumedNames if is_presumed else ConnectionNames if schema else _UnownedNames
            names = kind(self._catalog, place, owner=schema or None)
            self._locations[key] = Location(place, names)
        return self._locations[key]


def _schemas(places: Iterable[SchemaBinding]) -> set[str]:
    logins = ((place.schema, place.work_schema, place.server and place.server.login_schema) for place in places)
    return {schema.upper() for schemas in logins for schema in schemas if schema}


def _only_database(places: list[SchemaBinding]) -> SchemaBinding | None:
    return places[0] if len({place.database() for place in places}) == 1 else None
