"""The tables that a KM's code names by itself, beyond those of the design that it is given."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from odigraph_loaders.names import ObjectName
from odigraph_loaders.repository.objects import Bundle
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.connection import ConnectionNames
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.trace import Table
from odigraph_loaders.tracing.variables.syntax import SQL

_WRITES = r"(?:insert|merge)\s+(?:/\*.*?\*/\s*)?into|delete\s+from|truncate\s+table|update(?=\s+\S+\s+(?:\w+\s+)?set\b)"
_SUPPLIED = re.compile(
    r'getObjectName\w*\s*\(\s*(?:"[LR]"\s*,\s*)?"(?P<name>\w[\w$]+)"\s*(?:,\s*"(?P<logical_schema>[^"]+)"\s*,|[,)])'
)
"""Finds `AUDIT` and `DW` in `odiRef.getObjectName("L", "AUDIT", "DW", "D")`."""
_TYPED = re.compile(
    rf"\b(?:(?P<writes>{_WRITES})|from|join)\s+(?:table\s+|if\s+exists\s+)*+(?!(?:table|if)\b)"
    r"(?:(?P<schema>\w+)\.)?(?P<name>[a-z][\w$]*+)(?![.<#])",
    re.IGNORECASE,
)
"""Finds `etl` and `audit` in `insert into etl.audit`."""
_ODI_OWN = re.compile(r"SNPS?_|SNP\$|ODI_GG_", re.IGNORECASE)
"""The tables in which Oracle's KMs keep their checks and journals."""


class OwnTable(NamedTuple):
    name: str
    schema: str | None
    logical_schema: str | None
    is_certain: bool
    """Otherwise it only follows a FROM, as a view of the dictionary or a word in a script does too."""

    def resolved(self, catalog: Catalog, target: SchemaBinding) -> Table | None:
        place = catalog.place(self.logical_schema, target.technology) if self.logical_schema else target
        fold = place.rules.fold
        name = ObjectName(fold(self.name), fold(self.schema) if self.schema else place.schema or None)
        table = ConnectionNames(catalog, place).table(name).table
        return table if self.is_certain else catalog.described(table)


def own_tables(km: Bundle) -> tuple[OwnTable, ...]:
    return tuple(dict.fromkeys(table for table in _named(km) if not _ODI_OWN.match(table.name)))


def _named(km: Bundle) -> Iterator[OwnTable]:
    for row in km.rows("SNP_LINE_TRT"):
        for side in ("DEF", "COL"):
            text, logical_schema = km.text(row, f"{side}_I_TXT"), row.get(f"{side}_LSCHEMA_NAME")
            code = SQL.without_comments(text.text) if text and not text.encrypted else ""
            for match in _SUPPLIED.finditer(code):
                yield OwnTable(match["name"], None, match["logical_schema"] or logical_schema, is_certain=True)
            for match in _TYPED.finditer(code):
                yield OwnTable(match["name"], match["schema"], logical_schema, is_certain=bool(match["writes"]))
