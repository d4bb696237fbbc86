"""The names that ODI's methods wrote into a command, and what they stand for."""

from odigraph.model import Confidence, Naming
from odigraph_loaders.names import ObjectName, ResolvedTable
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.connection import ConnectionNames, Supplied
from odigraph_loaders.resolving.places import SchemaBinding


def supplied_key(name: ObjectName) -> tuple[str, str]:
    """One statement may name the same schema and table in two catalogs, or on both ends of a link."""
    schema = f"{name.catalog}.{name.schema or ''}" if name.catalog else name.schema or ""
    return schema.upper(), (f"{name.name}@{name.link}" if name.link else name.name).upper()


def any_link_key(name: str) -> tuple[str, str]:
    """Returns the key of a work table that the run made.

    A link to that name leads there, whatever the link is called.
    """
    return "", f"{name.upper()}@"


class CommandNames(ConnectionNames):
    """Resolves the names in one command of a task. `files` are by the words that stand for them in the SQL."""

    def __init__(
        self, catalog: Catalog, place: SchemaBinding, supplied: Supplied, files: dict[str, ResolvedTable]
    ) -> None:
        super().__init__(catalog, place, {key: entry for key, entry in supplied.items() if not key[1]})
        self._tables = supplied
        self._files = files

    def table(self, name: ObjectName) -> ResolvedTable:
        if supplied := self._tables.get(supplied_key(name)):
            return self._described(supplied[0])._replace(naming=Naming.LOGICAL_SCHEMA, through=supplied[1])
        resolved = self._files.get(name.name.upper()) or super().table(name)
        if resolved.unknown_link and (own := self._tables.get(any_link_key(name.name))):
            return ResolvedTable(own[0], confidence=Confidence.INFERRED)
        return resolved
