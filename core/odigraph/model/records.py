"""Finds the class of each kind and relation, narrows records to a class, and builds them from stored values."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, reduce
from operator import or_
from typing import Any, TypeVar

import msgspec

from odigraph.model.edges import Edge
from odigraph.model.fields import Record
from odigraph.model.nodes import Node
from odigraph.model.terms import Kind, Relation

Attributes = Mapping[str, Any]
"""JSON values. An attribute that does not apply is absent, never null."""
_NONE: Attributes = {}

RecordT = TypeVar("RecordT", bound=Record)
NodeT = TypeVar("NodeT", bound=Node)
EdgeT = TypeVar("EdgeT", bound=Edge)


def concrete_types(record_type: type[RecordT]) -> Iterator[type[RecordT]]:
    """Yields the classes that have records: `AccessEdge` gives `ReadEdge` and `WriteEdge`."""
    subclasses = record_type.__subclasses__()
    if not subclasses:
        yield record_type
    for subclass in subclasses:
        yield from concrete_types(subclass)


def union_of(record_type: type[Record]) -> Any:
    """Returns the type that a decoder needs to read any record of this class, such as `ReadEdge | WriteEdge`."""
    return reduce(or_, concrete_types(record_type))


def kinds_of(*node_types: type[Node]) -> frozenset[Kind]:
    return frozenset(each.kind for node_type in node_types for each in concrete_types(node_type))


def relations_of(*edge_types: type[Edge]) -> frozenset[Relation]:
    return frozenset(each.relation for edge_type in edge_types for each in concrete_types(edge_type))


@cache
def node_type(kind: Kind) -> type[Node]:
    return next(each for each in concrete_types(Node) if each.kind == kind)


@cache
def edge_type(relation: Relation) -> type[Edge]:
    return next(each for each in concrete_types(Edge) if each.relation == relation)


def only(record_type: type[RecordT], records: Iterable[Record]) -> list[RecordT]:
    """Returns the records of this class, in their order."""
    return [record for record in records if isinstance(record, record_type)]


def narrowed(record_type: type[RecordT], record: Record) -> RecordT:
    """Returns a record whose class is known from where it was found, such as the node that an edge's `step` names."""
    if not isinstance(record, record_type):
        raise TypeError(f"Expected {record_type.__name__}, and found {type(record).__name__}")
    return record


def node_from(id_: str, kind: Kind, name: str, attributes: Attributes = _NONE) -> Node:
    return msgspec.convert({**attributes, "id": id_, "name": name}, node_type(kind))


def edge_from(
    relation: Relation, source: str, target: str, step: str | None = None, attributes: Attributes = _NONE
) -> Edge:
    return msgspec.convert({**attributes, "source": source, "target": target, "step": step}, edge_type(relation))
