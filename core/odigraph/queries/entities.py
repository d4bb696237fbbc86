"""How answers refer to a node."""

from dataclasses import dataclass

from odigraph.model import Kind, Node


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    kind: Kind
    name: str
    database: str | None
    version: str | None

    @property
    def label(self) -> str:
        """The name, with a scenario's version as it is typed."""
        return f"{self.name}@{self.version}" if self.version and self.kind is Kind.SCENARIO else self.name


def entity(node: Node) -> Entity:
    return Entity(node.id, node.kind, node.name, node.attributes.get("database"), node.attributes.get("version"))
