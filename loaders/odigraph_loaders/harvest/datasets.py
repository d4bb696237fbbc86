"""Merges what all fragments know of each dataset into its node and its columns' nodes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from sys import intern

from msgspec.structs import replace

from odigraph.model import ContainsEdge, DatasetNode, Edge, Node
from odigraph.stores.batches import Batch, encoded, stamp_of
from odigraph_loaders.harvest.unused_columns import UnusedColumns
from odigraph_loaders.harvest.withholding.roles import have_maskable_texts
from odigraph_loaders.reading.cache.fingerprints import code_version
from odigraph_loaders.resolving.places import TopologyServer
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.datasets import Dataset


class Datasets:
    def __init__(self, topology: Topology) -> None:
        self.by_id: dict[str, Dataset] = {}
        self._unused = UnusedColumns()
        self._servers: dict[str, dict[str, TopologyServer]] = defaultdict(dict)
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
                _share_texts(dataset)
                continue
            known.merge(dataset)
            if known.is_described:
                self._unused.note(id_, known, dataset, unused, scenario)

    def mark_unused_columns(self, scenario_statuses: Mapping[str, str]) -> None:
        self._unused.mark(self.by_id, scenario_statuses)

    def server_names(self, dataset: Dataset) -> list[str]:
        return sorted(self._servers.get(dataset.table.database, ()))

    def batches(self) -> Iterator[tuple[Batch[Node], Batch[Edge]]]:
        """Yields the nodes and the edges of each dataset. Only a dataset without any text to mask has a stamp."""
        for _, dataset in sorted(self.by_id.items()):
            node = self._node(dataset)
            has_texts = have_maskable_texts([node]) or have_maskable_texts(dataset.column_facts.values())
            stamp = None if has_texts else stamp_of(code_version() + encoded((node, dataset)))
            yield Batch(partial(_nodes, node, dataset), stamp), Batch(partial(_edges, node.id, dataset), stamp)

    def _node(self, dataset: Dataset) -> DatasetNode:
        table, node = dataset.table, dataset.node()
        servers = self._servers.get(table.database, {})
        technology = "FILE" if table.is_file else next((server.technology for server in servers.values()), None)
        mapped = self._logical_schemas.get((table.database, table.schema.upper()), set())
        return replace(
            node,
            technology=node.technology or technology or None,
            servers=tuple(sorted(servers)),
            logical_schemas=tuple(sorted(mapped.union(node.logical_schemas))),
        )


def _nodes(node: DatasetNode, dataset: Dataset) -> list[Node]:
    return [node, *dataset.column_nodes()]


def _edges(id_: str, dataset: Dataset) -> list[Edge]:
    return [ContainsEdge(id_, column.id) for column in dataset.column_nodes() if not column.unused]


def _share_texts(dataset: Dataset) -> None:
    """Unpacking gives each column its own copies of its id, name and type, which take half of its memory."""
    columns, described = dataset.columns, dataset.column_facts
    dataset.columns = {id_: intern(name) for id_, name in columns.items()}
    dataset.column_facts = {
        id_: replace(facts, id=id_, name=intern(facts.name), type=facts.type and intern(facts.type))
        for id_ in columns
        if (facts := described.get(id_))
    }
