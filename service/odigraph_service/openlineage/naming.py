"""Names tables and columns as the consumer knows them, so that lineage lands on what it has ingested."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from urllib.parse import quote

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import ColumnNode, DatasetNode
from odigraph.names import dotted
from odigraph.openlineage_names import DatasetName, dataset_name, table_parts
from odigraph.queries.entities import is_file
from odigraph.wording import counted, some
from odigraph_service.openlineage.presets import Case, Preset
from odigraph_service.openlineage.settings import DatabaseSettings

_PLATFORMS = {
    "ORACLE": "oracle",
    "MICROSOFT_SQL_SERVER": "mssql",
    "POSTGRESQL": "postgres",
    "MYSQL": "mysql",
    "HIVE": "hive",
    "TERADATA": "teradata",
}
"""The platform of each ODI technology, for a data server whose URL names no host."""
_RESERVED_IN_URN = re.compile("[,()\u241f]")
_BREAKS_NODE_ID = re.compile(r"[:#]|^[0-9]")
"""Marquez splits an id at # and at a colon before anything but a digit, so it cannot find EMP#, C:/a or 2024.csv."""
_URI_PATH = re.compile(r"(?:[\w.~!'*;:$&+=/@-]|%[0-9A-F]{2})*(?:#[\w.$]*)?")
_NO_SETTINGS = DatabaseSettings()


class ConsumerNaming:
    """Names datasets and columns by the consumer's preset and the user's settings."""

    def __init__(self, preset: Preset, databases: Sequence[DatabaseSettings] = ()) -> None:
        self._preset, self._databases = preset, databases
        self._settings: dict[str, DatabaseSettings] = {}
        self._names: dict[str, DatasetName] = {}

    def settings(self, dataset: DatasetNode) -> DatabaseSettings:
        """The first that match."""
        if dataset.id not in self._settings:
            self._settings[dataset.id] = next((each for each in self._databases if each.covers(dataset)), _NO_SETTINGS)
        return self._settings[dataset.id]

    def dataset(self, dataset: DatasetNode) -> DatasetName:
        if dataset.id not in self._names:
            namespace, name = dataset_name(dataset)
            if not is_file(dataset):
                name = self._table_name(dataset)
                if self._preset.makes_urns and dataset.database:
                    namespace = f"{_platform(dataset)}://{namespace.partition('://')[2]}"
            if self._preset.makes_node_ids:
                name = _BREAKS_NODE_ID.sub(lambda found: f"%{ord(found[0]):02X}", name)
            named = DatasetName(self.settings(dataset).namespace or namespace, name)
            self._names[dataset.id] = _fit_for_urn(named, dataset) if self._preset.makes_urns else named
        return self._names[dataset.id]

    def column(self, dataset: DatasetNode, column: ColumnNode) -> str:
        name = self._spelling(dataset)(column.column or ids.parts(column.id)[-1])
        return _escaped(name) if self._preset.makes_urns else name

    def cautions(self, datasets: Collection[DatasetNode]) -> Iterator[str]:
        for each in self._databases:
            if not any(map(each.covers, datasets)):
                yield f'[[openlineage.databases]] has match = "{each.match}", which fits no database in this export.'
        namesakes = [same for same in grouped(datasets, self._identity).values() if len(same) > 1]
        if namesakes:
            yield (
                f"The catalog cannot tell apart the tables that share {counted(len(namesakes), 'name')}"
                f" ({some(same[0].name for same in namesakes)}). Name their databases under [[openlineage.databases]]."
            )

    def _identity(self, dataset: DatasetNode) -> tuple[str, str]:
        namespace, name = self.dataset(dataset)
        if self._preset.makes_urns and not is_file(dataset):
            return namespace.partition("://")[0], name
        if self._preset.one_edge_per_table_pair and not is_file(dataset):
            # Without a service, OpenMetadata takes the first table whose name ends in this way.
            settings = self.settings(dataset)
            return settings.service or "", name if settings.database else ".".join(name.split(".")[-2:])
        return namespace, name

    def _table_name(self, dataset: DatasetNode) -> str:
        settings, spell = self.settings(dataset), self._spelling(dataset)
        database, schema, table = table_parts(dataset)
        is_oracle = _platform(dataset) == "oracle"
        if settings.database is not None:
            database = settings.database
        else:
            database = "" if is_oracle and self._preset.makes_urns else spell(database)
        keeps_case = is_oracle and self._preset.keeps_oracle_table_case and self._case(dataset) is Case.INGESTED
        if not keeps_case or dataset.type == "view":
            table = spell(table)
        return dotted(settings.platform_instance, database, spell(schema), table)

    def _case(self, dataset: DatasetNode) -> Case:
        return self.settings(dataset).case or self._preset.case

    def _spelling(self, dataset: DatasetNode) -> Callable[[str], str]:
        case, platform = self._case(dataset), _platform(dataset)
        if case is not Case.INGESTED:
            return {Case.LOWER: str.lower, Case.UPPER: str.upper}.get(case, str)
        if platform == "oracle":
            return _oracle_spelling()
        return str.lower if platform == "hive" or (platform == "snowflake" and self._preset.makes_urns) else str


def _platform(dataset: DatasetNode) -> str:
    scheme, is_address, _ = (dataset.database or "").partition("://")
    return scheme if is_address else _PLATFORMS.get(dataset.technology or "", "odi")


@cache
def _oracle_spelling() -> Callable[[str], str]:
    """Both catalogs read Oracle through SQLAlchemy, which gives `amount` for AMOUNT but leaves DATE and EMP#."""
    from sqlalchemy.dialects.oracle.base import OracleDialect

    normalize: Callable[[str], str] = OracleDialect().normalize_name
    return cache(lambda name: name and str(normalize(name)))


def _fit_for_urn(named: DatasetName, dataset: DatasetNode) -> DatasetName:
    """DataHub silently drops a dataset whose namespace and name make no URI, but takes any name on a bare platform."""
    platform, has_host, host = named.namespace.partition("://")
    name = _escaped(named.name)
    if not has_host or _URI_PATH.fullmatch(name):
        return DatasetName(named.namespace, name)
    return DatasetName(platform, f"{host}/{name.lstrip('/')}" if is_file(dataset) else name)


def _escaped(name: str) -> str:
    return _RESERVED_IN_URN.sub(lambda found: quote(found[0]), name)
