"""How answers refer to a node."""

from dataclasses import dataclass

from odigraph import ids
from odigraph.model import (
    ColumnNode,
    ConsumerNode,
    DatabaseCodeNode,
    DataServerNode,
    DatasetNode,
    JobNode,
    Kind,
    KmNode,
    Node,
    ScenarioNode,
    SchemaNode,
)

FILE_DATABASE = "file"


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    kind: Kind
    name: str
    database: str | None
    version: str | None

    @property
    def label(self) -> str:
        """The name as it is typed: a scenario's has its version, and a file's is its path."""
        if self.database == FILE_DATABASE and self.kind in (Kind.DATASET, Kind.COLUMN):
            folder = ids.parts(self.id)[1]
            return f"{folder.rstrip('/')}/{self.name[len(folder) + 1 :]}" if folder else self.name
        return f"{self.name}@{self.version}" if self.version and self.kind is Kind.SCENARIO else self.name


def is_file(node: Node) -> bool:
    """Whether the node is a file, or a column of one."""
    return database_of(node) == FILE_DATABASE


def database_of(node: Node) -> str | None:
    if isinstance(node, (ColumnNode, DatasetNode, DatabaseCodeNode, SchemaNode, DataServerNode)):
        return node.database
    return None


def version_of(node: Node | None) -> str | None:
    return node.version if isinstance(node, (ScenarioNode, KmNode)) else None


def owner_of(node: Node) -> str | None:
    return node.owner if isinstance(node, (JobNode, DatasetNode, ConsumerNode)) else None


def entity(node: Node) -> Entity:
    return Entity(node.id, node.kind, node.name, database_of(node), version_of(node))
