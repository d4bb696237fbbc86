"""Merges what all fragments know of each dataset into its node and its columns' nodes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from odigraph.model import ContainsEdge, Edge, Kind, Node, node_from
from odigraph_loaders.harvest.unused_columns import UnusedColumns
from odigraph_loaders.resolving.places import Server
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.fragment import Dataset, applicable

_UNITED = ("models", "logical_schemas")


class Datasets:
    def __init__(self, topology: Topology) -> None:
        self.by_id: dict[str, Dataset] = {}
        self._unused = UnusedColumns()
        self._servers: dict[str, dict[str, Server]] = defaultdict(dict)
        self._logical_schemas: dict[tuple[str, str], set[str]] = defaultdict(set)
        for server in topology.servers.values():
            self._servers[server.database()][server.name] = server
        for place in topology.physical.values():
            if place.server:
                self._servers[place.database()][place.server.name] = place.server
        for (context, _), (logical, physical) in topology.mappings.items():
            if context == topology.context:
                place = topology.physical[physical]
                self._logical_schemas[place.database(), place.schema.upper()].add(logical.name.strip())

    def merge(self, datasets: Mapping[str, Dataset], unused: Collection[str] = (), scenario: str | None = None) -> None:
        """The first to say something is believed, and models are merged first.

        `unused` are the columns that this fragment names without using them, and `scenario` is its job if that is one.
        """
        for id_, dataset in datasets.items():
            known = self.by_id.setdefault(id_, dataset)
            if known is dataset:
                continue
            for key, value in dataset.attributes.items():
                first = known.attributes.setdefault(key, value)
                if key in _UNITED:
                    known.attributes[key] = sorted({*first, *value})
                elif key == "last_load":
                    known.attributes[key] = max(first, value)
            for column, attributes in dataset.columns.items():
                if len(attributes) > 1 or column not in known.columns:
                    known.columns[column] = attributes | known.columns.get(column, {})
            if known.attributes.get("described"):
                self._unused.note(id_, known, dataset, unused, scenario)

    def mark_unused_columns(self, scenario_statuses: Mapping[str, str]) -> None:
        self._unused.mark(self.by_id, scenario_statuses)

    def server_names(self, dataset: Dataset) -> list[str]:
        return sorted(self._servers.get(dataset.table.database, ()))

    def nodes(self) -> Iterator[Node]:
        for id_, dataset in sorted(self.by_id.items()):
            table = dataset.table
            yield node_from(id_, Kind.DATASET, str(table), self._attributes(dataset))
            database = applicable(database=table.database)
            for column, attributes in _in_order(dataset):
                yield node_from(column, Kind.COLUMN, f"{table}.{attributes['column']}", database | attributes)

    def edges(self) -> Iterator[Edge]:
        for id_, dataset in sorted(self.by_id.items()):
            columns = (column for column, attributes in _in_order(dataset) if "unused" not in attributes)
            yield from (ContainsEdge(id_, column) for column in columns)

    def _attributes(self, dataset: Dataset) -> dict[str, Any]:
        table, own = dataset.table, dataset.attributes
        servers = self._servers.get(table.database, {})
        technology = "FILE" if table.is_file else next((server.technology for server in servers.values()), None)
        mapped = self._logical_schemas.get((table.database, table.schema.upper()), set())
        derived = applicable(
            database=table.database,
            schema=table.schema,
            table=table.name,
            type="file" if table.is_file else "table",
            technology=technology,
            servers=sorted(servers),
        )
        return derived | own | applicable(logical_schemas=sorted(mapped | set(own.get("logical_schemas", ()))))


def _in_order(dataset: Dataset) -> list[tuple[str, dict[str, Any]]]:
    return sorted(dataset.columns.items(), key=lambda item: (item[1].get("position", float("inf")), item[0]))
