"""The datasets in a schema, a data server or a model, and the columns of datasets."""

from collections.abc import Collection

from odigraph import ids
from odigraph.model import ContainsEdge, DatasetNode, Kind, Node
from odigraph.stores.protocol import Direction, Snapshot

SCHEMA_KINDS = frozenset({Kind.PHYSICAL_SCHEMA, Kind.LOGICAL_SCHEMA})
CONTAINER_KINDS = SCHEMA_KINDS | {Kind.DATA_SERVER, Kind.MODEL}


def datasets_in(snapshot: Snapshot, container: Node) -> list[Node]:
    database = container.attributes.get("database")
    if container.kind is Kind.MODEL:
        held = snapshot.contents([container.id])
        return sorted({node.id: node for _, node in held if node.kind is Kind.DATASET}.values(), key=_by_name)
    if container.kind in SCHEMA_KINDS:
        # A logical schema that the context does not map stands in for the schema.
        datasets = in_schemas_named(snapshot, container.attributes.get("schema", container.name))
        return [dataset for dataset in datasets if dataset.attributes.get("database") == database]
    every = sorted(snapshot.scan_nodes(DatasetNode), key=_by_name)
    return [dataset for dataset in every if container.name in dataset.attributes.get("servers", ())]


def in_schemas_named(snapshot: Snapshot, schema: str) -> list[Node]:
    """On any database, in any letter case."""
    found = snapshot.search(schema, [Kind.DATASET], snapshot.info.counts.get(Kind.DATASET, 0))
    wanted = schema.casefold()
    return sorted((node for node in found if node.attributes.get("schema", "").casefold() == wanted), key=_by_name)


def columns_of(snapshot: Snapshot, datasets: Collection[str]) -> list[str]:
    edges = snapshot.edges(datasets, Direction.OUT, ContainsEdge)
    return [edge.target for edge in edges if ids.is_column(edge.target)]


def _by_name(node: Node) -> tuple[str, str]:
    return node.name, node.id
