"""The few tables that the statement tests share. Any other name is a table that nothing describes."""

from odigraph_loaders.names import ResolvedTable
from odigraph_loaders.trace import Table

TABLES = {
    "A": ("ID", "X", "Y", "K"),
    "B": ("ID", "U", "V", "J"),
    "C": ("ID", "M", "N"),
    "T": ("P", "Q", "R"),
    "W": ("P", "Q"),
    "DW.A": ("ID", "Z"),
    "WORDS": ("LIMIT", "OFFSET", "TEXT", "VALUE", "KEY", "FORMAT", "END_", "YEAR", "MODEL", "LOG", "DAY", "SAMPLE"),
}


class Catalog:
    def __init__(self, tables=TABLES):
        self.tables = tables

    def table(self, name):
        schema = ".".join(filter(None, (name.catalog, name.schema)))
        table = Table("", schema.upper(), (f"{name.name}@{name.link}" if name.link else name.name).upper())
        return ResolvedTable(table, self.tables.get(str(table)), unknown_link=name.link)

    def view_bases(self, view):
        return None

    def stored_code(self, name):
        return None

    def sequence(self, name):
        return f"sequence:{name.name}"

    def known_tables(self, names):
        return [resolved.table for resolved in map(self.table, names) if resolved.columns]
