"""What a change takes away, and so which references stop working."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from odigraph import ids
from odigraph.errors import InputError
from odigraph.impact.answer import Change
from odigraph.impact.findings import Trail
from odigraph.model import JOB_KINDS, Edge, Kind, Node, Relation
from odigraph.queries.containers import CONTAINER_KINDS, columns_of, datasets_in
from odigraph.stores.protocol import Snapshot
from odigraph.wording import spoken

_OBJECT_KINDS = JOB_KINDS | {Kind.FUNCTION, Kind.SEQUENCE, Kind.KM}
_TYPED_KINDS = {Kind.DATASET, Kind.COLUMN, Kind.VARIABLE}
_HELD_BY_ID = {Kind.MAPPING, Kind.REUSABLE_MAPPING, Kind.INTERFACE, Kind.PROCEDURE, Kind.PACKAGE, Kind.KM, Kind.MODEL}
"""ODI refers to these by an internal id, which a move or a new name keeps."""
_FOLDERLESS = {Kind.SCENARIO, Kind.LOAD_PLAN}
"""Callers give their name alone, so the folder that they are in does not matter."""


class Hit(NamedTuple):
    """A reference to something that the change takes away."""

    trail: Trail
    certain: bool


@dataclass(slots=True)
class Breakage:
    change: Change
    absent: dict[str, Trail] = field(default_factory=dict)
    """Datasets, jobs and other objects that are no longer where they were, and views that rest on them."""
    columns: dict[str, dict[str, Trail]] = field(default_factory=dict)
    """By dataset, then by case-folded name."""
    containers: dict[str, Node] = field(default_factory=dict)
    """For an absent dataset, the schema or data server that went with it. No job can create it there again."""
    files: set[str] = field(default_factory=set)
    """The absent datasets that any write creates again."""
    unspelt: set[tuple[str | None, str]] = field(default_factory=set)
    """Steps that reach a renamed column only through a star or by position, each with the column's id."""
    notes: list[str] = field(default_factory=list)

    def add_column(self, trail: Trail) -> bool:
        """False if it was known."""
        known = self.columns.setdefault(ids.dataset_of(trail.node), {})
        return known.setdefault(ids.parts(trail.node)[-1].casefold(), trail) is trail

    def roots(self) -> list[Trail]:
        """Where the change itself strikes."""
        every = [*self.absent.values(), *(trail for columns in self.columns.values() for trail in columns.values())]
        return [trail for trail in every if trail.before is None]

    def hit(self, edge: Edge) -> Hit | None:
        # A new type breaks only what cannot convert it, and that depends on the data.
        certain = self.change is not Change.RETYPE
        if edge.target in self.absent:
            return Hit(self.absent[edge.target], certain)
        changed = self.columns.get(edge.target)
        if not changed or edge.relation not in (Relation.READS, Relation.WRITES):
            return None
        for column in edge.attributes.get("columns", ()):
            if trail := changed.get(column.casefold()):
                return Hit(trail, certain and (edge.step, trail.node) not in self.unspelt)
        return Hit(next(iter(changed.values())), certain=False) if edge.attributes.get("any_column") else None


def breakage_of(snapshot: Snapshot, subjects: Sequence[Node], change: Change) -> Breakage:
    breakage = Breakage(change)
    for subject in subjects:
        _check(subject, change)
        if _is_harmless(subject, change):
            breakage.notes.append(
                f"Nothing in ODI depends on the {'name' if change is Change.RENAME else 'folder'} "
                f"of {spoken(subject.kind)} {subject.name}."
            )
        elif subject.kind is Kind.COLUMN:
            breakage.add_column(Trail(subject.id))
        elif subject.kind is Kind.DATASET and change is Change.RETYPE:
            for column in columns_of(snapshot, [subject.id]):
                breakage.add_column(Trail(column))
        elif subject.kind in CONTAINER_KINDS:
            for dataset in datasets_in(snapshot, subject):
                breakage.absent[dataset.id] = Trail(dataset.id)
                if subject.kind is not Kind.MODEL:
                    breakage.containers[dataset.id] = subject
        else:
            breakage.absent[subject.id] = Trail(subject.id)
            if subject.attributes.get("type") == "file":
                breakage.files.add(subject.id)
    if change is Change.RETYPE:
        breakage.notes.append("A new type breaks a job only if a value no longer fits or converts: test each of these.")
    return breakage


def _check(subject: Node, change: Change) -> None:
    what = f"{subject.name} is {'an' if subject.kind[0] in 'aeiou' else 'a'} {spoken(subject.kind)}"
    if subject.kind not in _OBJECT_KINDS | CONTAINER_KINDS | _TYPED_KINDS:
        raise InputError(
            f"{what}. Impact takes datasets, columns, schemas, data servers, models, jobs, variables, functions, "
            "sequences and KMs."
        )
    if change is Change.RETYPE and subject.kind not in _TYPED_KINDS:
        raise InputError(f"{what}, which has no type. Only columns, datasets and variables can be retyped.")


def _is_harmless(subject: Node, change: Change) -> bool:
    if change is Change.MOVE and subject.kind in _FOLDERLESS:
        return True
    return change in (Change.MOVE, Change.RENAME) and subject.kind in _HELD_BY_ID
