"""The whole new name of something, from however much of it was given with --to."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.answer import Change
from odigraph.impact.breakage import Subject
from odigraph.model import ColumnNode, DatasetNode, Kind, Node
from odigraph.names import dotted
from odigraph.queries.entities import entity, is_file
from odigraph.stores.protocol import Snapshot


class NewName(NamedTuple):
    """`place` is a dataset's schema or folder, or a column's table."""

    place: str
    name: str
    separator: str = "."

    def __str__(self) -> str:
        return f"{self.place.rstrip('/')}{self.separator}{self.name}" if self.place else self.name


def new_name(node: Node, subject: Subject) -> NewName | None:
    """`node` is the subject or, where that is a schema, one of its datasets.

    For STG.ORDERS, a move to ARCHIVE gives ARCHIVE.ORDERS, and a rename to SALES gives STG.SALES.
    """
    if subject.to is None:
        return None
    if not isinstance(node, DatasetNode | ColumnNode):
        return NewName("", subject.to)
    _, schema, table, *column = ids.parts(node.id)
    own = (node.column if isinstance(node, ColumnNode) else node.table) or table
    moves = subject.change is Change.MOVE
    separator = "/" if is_file(node) and not column else "."
    to = subject.to.replace("\\", "/") if separator == "/" else subject.to
    place, _, name = to.rpartition(separator)
    if subject.node.id != node.id or (moves and _is_only_a_place(to, own, separator, len(column))):
        return NewName(to.rstrip("/") or to, own, separator)
    return NewName(place or (dotted(schema, table) if column else schema), name, separator)


def taken_names(snapshot: Snapshot, subjects: Sequence[Subject]) -> Iterator[str]:
    """A note for each new name that something else has, unless that is dropped, moved or renamed too."""
    freed = {subject.node.id for subject in subjects if subject.change is not Change.RETYPE}
    for subject in subjects:
        node = subject.node
        if node.id in freed and node.kind in (Kind.DATASET, Kind.COLUMN) and (new := new_name(node, subject)):
            for other in snapshot.named(dotted(new.place, new.name)):
                is_beside = other.kind is node.kind and entity(other).database == entity(node).database
                if is_beside and other.id not in freed:
                    yield f"{new} exists already, so {entity(node).label} cannot take that name."


def _is_only_a_place(to: str, own: str, separator: str, extra_parts: int) -> bool:
    """A last part that is the thing's own name, or that is a file name with a suffix, makes it a whole name."""
    if to.rpartition(separator)[2].casefold() == own.casefold() and separator in to:
        return False
    return not posixpath.splitext(to)[1] if separator == "/" else to.count(".") <= extra_parts
