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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spoken(kind: str) -> str:
    return "KM" if kind == Kind.KM else kind.replace("_", " ")
