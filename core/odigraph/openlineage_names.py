"""A dataset's name under the OpenLineage naming rules."""

import re
from typing import NamedTuple

from odigraph.model import DatasetNode
from odigraph.names import dotted

NAMESPACE_RULE = "may hold only ASCII letters, digits and _@+-:=;/. and must be 1 to 1,024 characters long"
"""Marquez's rule. It stores any other namespace, and can then no longer list its namespaces."""

_NAMESPACE = re.compile(r"[A-Za-z0-9_@+:=;/.-]{1,1024}")
_NOT_IN_HOST = re.compile(r"[^A-Za-z0-9_@:.-]|:(?!\d+$)")
"""Marquez also splits its ids at a colon, so only the one before a port stays."""
_NO_TOPOLOGY = "odi://unresolved"


class DatasetName(NamedTuple):
    namespace: str
    name: str

    @property
    def address(self) -> str:
        """What two producers' names for one dataset have in common, since the rules leave letter case open."""
        return f"{self.namespace.rstrip('/')}/{self.name.lstrip('/')}".lower()


def dataset_name(dataset: DatasetNode) -> DatasetName:
    """Names a dataset as `oracle://host:1521` and `service.SCHEMA.TABLE`, or under `odi://` without a known host."""
    database = dataset.database or _NO_TOPOLOGY
    catalog, schema, table = table_parts(dataset)
    if database == "file":
        return _file_name(f"{schema.rstrip('/')}/{table}" if schema else table)
    scheme, is_address, location = database.partition("://")
    if not is_address:
        return DatasetName(_namespace("odi", database.partition(":")[2] or database), dotted(schema, table))
    return DatasetName(_namespace(scheme, location.partition("/")[0]), dotted(catalog, schema, table))


def table_parts(dataset: DatasetNode) -> tuple[str, str, str]:
    """The database or Oracle service, the schema and the table. A part that is not known is empty."""
    catalog = (dataset.database or "").partition("://")[2].partition("/")[2]
    return catalog, dataset.schema or "", dataset.table or dataset.name


def is_valid_namespace(text: str) -> bool:
    return bool(_NAMESPACE.fullmatch(text))


def _namespace(scheme: str, host: str) -> str:
    r"""`ORCL SRC` becomes `ORCL+SRC` and `db\ONE` becomes `db=5CONE`, so that no two hosts become one."""
    return f"{_NOT_IN_HOST.sub(_escaped, scheme)}://{_NOT_IN_HOST.sub(_escaped, host)}"


def _escaped(found: re.Match[str]) -> str:
    return "+" if found[0] == " " else "".join(f"={byte:02X}" for byte in found[0].encode(errors="replace"))


def _file_name(path: str) -> DatasetName:
    scheme, is_url, location = path.partition("://")
    if not is_url and not path.startswith("//"):
        return DatasetName("file", path)
    host, _, rest = (location if is_url else path[2:]).partition("/")
    if scheme in ("s3", "s3a", "gs"):
        return DatasetName(_namespace(scheme.removesuffix("a"), host), rest)
    return DatasetName(_namespace(scheme if is_url else "file", host).removesuffix("://"), f"/{rest}")
