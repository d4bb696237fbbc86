"""Names for tracing without a catalog."""

from odigraph.model import Confidence
from odigraph_loaders.names import ResolvedTable
from odigraph_loaders.trace import Table


class ListedNames:
    """Implements `Names` for {"SCHEMA.TABLE": [columns]}. A name matches in any letter case."""

    def __init__(self, tables, dialect):
        self._ignores_case = dialect.ignores_case
        self._by_name = {}
        for dotted, columns in tables.items():
            schema, _, name = dotted.rpartition(".")
            table = Table("", schema, name, ignores_case=dialect.ignores_case)
            self._by_name.setdefault(name.upper(), []).append(ResolvedTable(table, tuple(columns)))

    def table(self, name):
        written = f"{name.name}@{name.link}" if name.link else name.name
        table = Table(name.catalog or "", name.schema or "", written, ignores_case=self._ignores_case)
        return (self._listed(name._replace(name=written)) or ResolvedTable(table))._replace(unknown_link=name.link)

    def _listed(self, name):
        named = self._by_name.get(name.name.upper(), [])
        if found := [entry for entry in named if entry.table.schema.upper() == (name.schema or "").upper()]:
            return found[0]
        return named[0]._replace(confidence=Confidence.INFERRED) if len(named) == 1 and not name.schema else None

    def view_bases(self, view):
        return None

    def stored_code(self, name):
        return None

    def sequence(self, name):
        return None

    def known_tables(self, names):
        return list(dict.fromkeys(found.table for name in names if (found := self._listed(name))))
