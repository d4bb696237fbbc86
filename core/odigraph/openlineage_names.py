"""A dataset's name under the OpenLineage naming rules."""

from typing import NamedTuple
from urllib.parse import quote

from odigraph.model import Node
from odigraph.names import dotted

_NO_TOPOLOGY = "odi://unresolved"


class DatasetName(NamedTuple):
    namespace: str
    name: str

    @property
    def address(self) -> str:
        """What two producers' names for one dataset have in common, since the rules leave letter case open."""
        return f"{self.namespace.rstrip('/')}/{self.name.lstrip('/')}".lower()


def dataset_name(dataset: Node) -> DatasetName:
    """Such as `oracle://host:1521` and `service.SCHEMA.TABLE`. A database with no known host is under `odi://`."""
    database = dataset.attributes.get("database") or _NO_TOPOLOGY
    schema, table = dataset.attributes.get("schema", ""), dataset.attributes.get("table", dataset.name)
    if database == "file":
        return _file_name(f"{schema.rstrip('/')}/{table}" if schema else table)
    scheme, is_address, location = database.partition("://")
    if not is_address:
        return DatasetName(f"odi://{quote(database.partition(':')[2] or database, safe='')}", dotted(schema, table))
    host, _, catalog = location.partition("/")
    # A SQL Server instance is HOST\NAME, which a URI cannot hold.
    return DatasetName(f"{scheme}://{quote(host, safe=':[]')}", dotted(catalog, schema, table))


def _file_name(path: str) -> DatasetName:
    scheme, is_url, location = path.partition("://")
    if not is_url and not path.startswith("//"):
        return DatasetName("file", path)
    host, _, rest = (location if is_url else path[2:]).partition("/")
    if scheme in ("s3", "s3a", "gs"):
        return DatasetName(f"{scheme.removesuffix('a')}://{host}", rest)
    return DatasetName(f"{scheme if is_url else 'file'}://{host}".removesuffix("://"), f"/{rest}")
