"""Data servers, and the place that a logical schema stands for in a context."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from odigraph_loaders.redaction import redact
from odigraph_loaders.resolving.addresses import Address
from odigraph_loaders.resolving.technologies import FILE_DATABASE, Technology, technology_of
from odigraph_loaders.trace import Table

_ON_WINDOWS = re.compile(r"[A-Za-z]:|//")
"""A drive or a network share. Windows matches their paths in any letter case."""


@dataclass(frozen=True, slots=True)
class TopologyServer:
    """A data server of the topology, or a login that a script makes."""

    id: str
    name: str
    technology: str
    address: Address
    user: str | None = None
    login_schema: str | None = None
    """This is where an unqualified name goes, if that is known."""
    link: str | None = None
    url: str | None = None
    driver: str | None = None

    def database(self, catalog: str | None = None) -> str:
        rules = technology_of(self.technology)
        if rules.is_file:
            return FILE_DATABASE
        catalog = catalog or self.address.catalog
        return f"{self.address.server}/{catalog.lower()}" if rules.has_catalogs and catalog else self.address.server


@dataclass(frozen=True, slots=True)
class SchemaBinding:
    """A physical schema as one task or model reaches it. Without topology, the logical schema stands in."""

    logical_schema: str
    technology: str
    schema: str
    work_schema: str
    server: TopologyServer | None = None
    catalog: str | None = None
    work_catalog: str | None = None
    prefixes: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The prefixes go by token: COL_PRF, INT_PRF, ERR_PRF, JRN_PRF_TAB, JRN_PRF_VIE, JRN_PRF_TRG and IDX_PRF."""
    local_mask: str | None = None
    remote_mask: str | None = None
    pinned_context: str | None = None
    """The context that it was resolved in, where that is not the chosen one."""
    unmapped: bool = False
    """There is topology, but the context gives this logical schema no physical one."""

    def __hash__(self) -> int:
        """A place is part of the key of every traced statement, and its server is slow to hash."""
        return hash((self.logical_schema, self.schema))

    @property
    def rules(self) -> Technology:
        return technology_of(self.technology)

    def database(self, *, work: bool = False) -> str:
        if self.server is None:
            return FILE_DATABASE if self.rules.is_file else ""
        return self.server.database(self.work_catalog if work else self.catalog)

    def table(self, name: str, *, work: bool = False) -> Table:
        """`name` is a resource name, or a name given to getObjectName."""
        rules, schema = self.rules, self.work_schema if work else self.schema
        if rules.is_file:
            return file_table(name.strip(), schema)
        return Table(self.database(work=work), schema, rules.fold(name), ignores_case=rules.case == "ignored")


def file_table(path: str, directory: str = "") -> Table:
    """A file's schema is its directory, however the path was spelt. A relative path starts in `directory`."""
    path, directory = path.replace("\\", "/"), directory.replace("\\", "/")
    if directory and not path.startswith("/") and ":/" not in path:
        path = f"{directory}/{path}"
    scheme, separator, rest = path.rpartition("://")
    rest = (
        redact(separator + rest).removeprefix(separator) if separator else rest
    )  # A variable may have held a password.
    folder, name = posixpath.split(posixpath.normpath(rest))
    ignores_case = not scheme and bool(_ON_WINDOWS.match(folder))
    return Table(FILE_DATABASE, f"{scheme}{separator}{folder}", name, is_file=True, ignores_case=ignores_case)


def as_compared(file: Table, text: str) -> str:
    """Returns a directory, name or mask, in the form in which that file's system compares it."""
    return text.upper() if file.ignores_case else text


def default_prefixes(rules: Technology) -> dict[str, str]:
    sign = rules.prefix_sign
    return {
        "COL_PRF": f"C{sign}_",
        "INT_PRF": f"I{sign}_",
        "ERR_PRF": f"E{sign}_",
        "JRN_PRF_TAB": f"J{sign}",
        "JRN_PRF_VIE": f"JV{sign}",
        "JRN_PRF_TRG": f"T{sign}",
        "IDX_PRF": f"IX{sign}_",
    }
