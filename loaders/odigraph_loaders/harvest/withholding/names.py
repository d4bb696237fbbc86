"""The names that the graph shows anyway. A word that is one of them is kept, even if a password equals it."""

import re
from collections.abc import Iterable

from odigraph.model import (
    AgentNode,
    ContextNode,
    DatabaseCodeNode,
    DataServerNode,
    KmNode,
    LogicalSchemaNode,
    ModelNode,
    Node,
    PhysicalSchemaNode,
    ProjectNode,
    ScenarioNode,
    ScheduleNode,
    SchemaNode,
    SequenceNode,
)
from odigraph_loaders.redaction import is_secret_name
from odigraph_loaders.sources.datasets import Dataset

_SEPARATORS = re.compile(r"[./:@,\\]+")


class GraphNames:
    def __init__(self, datasets: Iterable[Dataset], objects: Iterable[Node]) -> None:
        tables, others, databases = set[str](), set[str](), set[str]()
        self.vaults: set[str] = set()
        """The tables that have a column such as PASSWORD, in upper case."""
        for dataset in datasets:
            if any(map(is_secret_name, dataset.columns.values())):
                self.vaults.add(dataset.table.name.upper())
            tables.update((dataset.table.schema, dataset.table.name))
            others.update(dataset.columns.values())
            databases.add(dataset.table.database)
        for node in objects:
            others.update(filter(None, (node.name, *_other_names(node))))
            if isinstance(node, DataServerNode | SchemaNode | DatabaseCodeNode):
                databases.add(node.database or "")
        others.update(part for database in databases for part in _SEPARATORS.split(database.rpartition("://")[2]))
        self._whole = {name.casefold() for name in tables | others}
        self._pieces = {piece for name in tables for piece in re.split(r"[\W_]+", name.casefold())}

    def __contains__(self, word: str) -> bool:
        return word.casefold() in self._whole

    def explain(self, word: str) -> bool:
        """True if the word is made of names, as HR.EMP is, or went into one, as north did into SALES_NORTH."""
        parts = _SEPARATORS.split(word.casefold())
        return word in self or all(part in self._whole or part in self._pieces for part in parts if part)


def _other_names(node: Node) -> tuple[str | None, ...]:
    """These are the names that a command line may give. A technology is not one: `oracle` is a common password."""
    match node:
        case ProjectNode() | ModelNode() | ContextNode():
            return (node.code,)
        case ScenarioNode() | KmNode():
            return (node.version,)
        case DataServerNode():
            return node.user, node.link
        case PhysicalSchemaNode():
            return node.schema, node.work_schema
        case LogicalSchemaNode():
            return (node.schema,)
        case ScheduleNode():
            return node.context, node.agent
        case AgentNode():
            return (node.host,)
        case SequenceNode():
            return (node.native_name,)
    return ()
