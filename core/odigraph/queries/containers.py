"""The datasets in a schema, a data server or a model, the columns of datasets, and the steps of a job."""

from collections.abc import Collection, Iterable

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import ContainsEdge, DatasetNode, Kind, ModelNode, Node, SchemaNode, StepNode, only
from odigraph.stores.protocol import Direction, Snapshot

SCHEMA_KINDS = frozenset({Kind.PHYSICAL_SCHEMA, Kind.LOGICAL_SCHEMA})
CONTAINER_KINDS = SCHEMA_KINDS | {Kind.DATA_SERVER, Kind.MODEL}


def datasets_in(snapshot: Snapshot, container: Node) -> list[DatasetNode]:
    if isinstance(container, ModelNode):
        held = only(DatasetNode, (node for _, node in snapshot.contents([container.id])))
        return sorted({node.id: node for node in held}.values(), key=_by_name)
    if isinstance(container, SchemaNode):
        # A logical schema that the context does not map stands in for the schema.
        datasets = in_schemas_named(snapshot, container.schema or container.name)
        return [dataset for dataset in datasets if dataset.database == container.database]
    return sorted((each for each in snapshot.scan_nodes(DatasetNode) if container.name in each.servers), key=_by_name)


def in_schemas_named(snapshot: Snapshot, schema: str) -> list[DatasetNode]:
    """The datasets of the schemas with this name, on any database and in any letter case."""
    found = only(DatasetNode, snapshot.search(schema, [Kind.DATASET], snapshot.info.counts.get(Kind.DATASET, 0)))
    wanted = schema.casefold()
    return sorted((node for node in found if (node.schema or "").casefold() == wanted), key=_by_name)


def columns_of(snapshot: Snapshot, datasets: Collection[str]) -> list[str]:
    edges = snapshot.edges(datasets, Direction.OUT, ContainsEdge)
    return [edge.target for edge in edges if ids.is_column(edge.target)]


def in_tree_order(steps: Iterable[StepNode]) -> list[StepNode]:
    """One job's steps in their order, each before those that it holds."""
    children = grouped(sorted(steps, key=lambda step: step.order), lambda step: step.parent)
    ordered, pending = [], children[None][::-1]
    while pending:
        ordered.append(step := pending.pop())
        pending += children[step.id][::-1]
    return ordered


def _by_name(node: Node) -> tuple[str, str]:
    return node.name, node.id
