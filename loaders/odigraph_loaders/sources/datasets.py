"""What is known of a dataset and its columns, in one fragment or in all of them."""

from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import replace

from odigraph.model import ColumnNode, DatasetNode
from odigraph_loaders.sources.records import filled
from odigraph_loaders.trace import Table, column_id_of, dataset_id


@dataclass(slots=True)
class Dataset:
    """Most fragments only name a dataset and its columns, so a node is kept only where there is more to say."""

    table: Table
    columns: dict[str, str] = field(default_factory=dict)
    """The name of each column, by its node id."""
    facts: DatasetNode | None = None
    column_facts: dict[str, ColumnNode] = field(default_factory=dict)

    @property
    def is_described(self) -> bool:
        return self.facts is not None and self.facts.described

    def position_of(self, column: str) -> int | None:
        return facts.position if (facts := self.column_facts.get(column)) else None

    def describe(self, node: DatasetNode | ColumnNode) -> None:
        """The attributes that the node has replace those that were known."""
        if isinstance(node, DatasetNode):
            self.facts = filled(node, self.facts) if self.facts else node
        else:
            known = self.column_facts.get(node.id)
            self.column_facts[node.id] = filled(node, known) if known else node

    def merge(self, later: "Dataset") -> None:
        """Adds what another fragment knows. Where the two disagree, this one is believed."""
        if later.facts:
            self.facts = _merged(self.facts, later.facts) if self.facts else later.facts
        if not later.columns.keys() <= self.columns.keys():
            self.columns = later.columns | self.columns
        for id_, facts in later.column_facts.items():
            known = self.column_facts.get(id_)
            self.column_facts[id_] = filled(known, facts) if known else facts

    def node(self) -> DatasetNode:
        table = self.table
        node = DatasetNode(
            dataset_id(table),
            str(table),
            database=table.database or None,
            schema=table.schema or None,
            table=table.name,
            type=(self.facts and self.facts.type) or ("file" if table.is_file else "table"),
        )
        return filled(node, self.facts) if self.facts else node

    def column_nodes(self) -> list[ColumnNode]:
        """Returns the described columns by position, and then the others by id."""
        table, database, nodes = str(self.table), self.table.database or None, []
        for id_ in sorted(self.columns, key=lambda id_: (self.position_of(id_) or float("inf"), id_)):
            column, facts = self.columns[id_], self.column_facts.get(id_) or ColumnNode(id_, "")
            nodes.append(replace(facts, name=f"{table}.{column}", database=database, column=column))
        return nodes


def _merged(first: DatasetNode, later: DatasetNode) -> DatasetNode:
    return replace(
        filled(first, later),
        models=tuple(sorted({*first.models, *later.models})),
        logical_schemas=tuple(sorted({*first.logical_schemas, *later.logical_schemas})),
        last_load=max(first.last_load or "", later.last_load or "") or None,
    )


_column_id = lru_cache(maxsize=8192)(column_id_of)
"""A design and its scenarios are loaded one after another, and name the same columns."""


class ColumnIds(dict[str, str]):
    """The ids of one table's columns, by name. Asking for a new name adds that column to the dataset."""

    def __init__(self, table: Table, dataset: Dataset) -> None:
        self.dataset = dataset_id(table)
        self._table = table
        self._names = dataset.columns

    def add(self, column: str) -> str:
        id_ = self[column] = _column_id(self._table, column)
        self._names.setdefault(id_, column)
        return id_

    __missing__ = add
