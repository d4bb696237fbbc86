"""Records what a change takes away, and decides which references stop working."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, field

from odigraph import ids
from odigraph.errors import InputError
from odigraph.impact.answer import Cause, Change
from odigraph.impact.findings import Trail, cause_of
from odigraph.model import (
    JOB_KINDS,
    AccessEdge,
    ColumnNode,
    DatasetNode,
    Edge,
    Kind,
    Node,
    Operation,
    ReadEdge,
)
from odigraph.queries.containers import CONTAINER_KINDS, columns_of, datasets_in
from odigraph.stores.protocol import Snapshot
from odigraph.wording import spoken

_OBJECT_KINDS = JOB_KINDS | {Kind.FUNCTION, Kind.SEQUENCE, Kind.KM}
_TYPED_KINDS = {Kind.DATASET, Kind.COLUMN, Kind.VARIABLE}
_HELD_BY_ID = {Kind.MAPPING, Kind.REUSABLE_MAPPING, Kind.INTERFACE, Kind.PROCEDURE, Kind.PACKAGE, Kind.KM, Kind.MODEL}
"""ODI refers to these by an internal id, which a move or a new name keeps."""
_FOLDERLESS = {Kind.SCENARIO, Kind.LOAD_PLAN}
"""Callers give their name alone, so the folder that they are in does not matter."""


class Subject(NamedTuple):
    """A thing, what happens to it, and its new place, name or type."""

    node: Node
    change: Change
    to: str | None = None

    @property
    def strikes_columns(self) -> bool:
        """Whether it matters which columns a statement names."""
        return self.node.kind is Kind.COLUMN or self.change is Change.RETYPE


class Hit(NamedTuple):
    """A reference to something that the change takes away."""

    trail: Trail
    certain: bool
    cause: Cause | None = None
    """Where the reference's own relation does not say what goes wrong."""

    def blame(self, edge: Edge) -> Trail:
        """The evidence against the job, report or schedule that holds the reference."""
        job = edge.source if edge.step or ids.kind_of(edge.source) in JOB_KINDS else None
        return self.trail.then(edge.source, self.cause or cause_of(edge), job, edge, self.certain)


class Overflow(NamedTuple):
    """A load that copies a widened column into `column`, which may be too short for it."""

    trail: Trail
    column: ColumnNode
    needed: str


class Breakage(Struct):
    subjects: dict[str, Subject] = field(default_factory=dict)
    """For each dataset, column or other object that the change strikes, the subject that it is, or that holds it."""
    absent: dict[str, Trail] = field(default_factory=dict)
    """Datasets, jobs and other objects that are no longer where they were, and views that rest on them."""
    columns: dict[str, dict[str, Trail]] = field(default_factory=dict)
    """By dataset, then by case-folded name."""
    retyped: set[str] = field(default_factory=set)
    """Those of the columns and absent variables that only have another type, with the view columns that show them."""
    narrowed: set[str] = field(default_factory=set)
    """The retyped columns that only got shorter, which harms no reader."""
    misfits: dict[tuple[str | None, str], list[Overflow]] = field(default_factory=dict)
    """By step and target dataset."""
    next_misfits: dict[str, Overflow] = field(default_factory=dict)
    """By column, those that longer values reach once the columns of `misfits` have been widened."""
    unreadable: set[str] = field(default_factory=set)
    """The absent views that still compile, and fail only when a function in them is run."""
    invalid: dict[str, Trail] = field(default_factory=dict)
    """Stored routines that no longer compile."""
    failing: dict[str, Trail] = field(default_factory=dict)
    """Steps that are known to have failed, whatever the cause."""
    files: set[str] = field(default_factory=set)
    """The absent datasets that any write creates again."""
    unspelt: set[tuple[str | None, int | None, str]] = field(default_factory=set)
    """The accesses, by step and order, that may reach a renamed column only through a star or by position."""
    stars_survive: bool = False
    """Whether those are taken to work with the new name."""
    notes: dict[str, None] = field(default_factory=dict)

    def add_column(self, trail: Trail) -> bool:
        """Records a changed column, and returns False if it was known already."""
        known = self.columns.setdefault(ids.dataset_of(trail.node), {})
        return known.setdefault(ids.parts(trail.node)[-1].casefold(), trail) is trail

    def roots(self) -> list[Trail]:
        """Returns the trails of what the change strikes directly."""
        every = [*self.absent.values(), *(trail for columns in self.columns.values() for trail in columns.values())]
        return [trail for trail in every if trail.before is None]

    def struck(self) -> set[str]:
        """Returns the ids that an action must name to have a hit."""
        return {*self.absent, *self.columns, *(dataset for _, dataset in self.misfits)}

    def container_of(self, dataset: str) -> Node | None:
        """The schema or data server that went with an absent dataset. No job can create it there again."""
        subject = self.subjects.get(dataset)
        return subject.node if subject and subject.node.kind in CONTAINER_KINDS - {Kind.MODEL} else None

    def is_unspelt(self, edge: Edge, column: str) -> bool:
        return isinstance(edge, AccessEdge) and (edge.step, edge.order, column) in self.unspelt

    def is_compile_error(self, hit: Hit) -> bool:
        """Whether static SQL with this hit keeps its block from compiling."""
        return hit.trail.node not in self.retyped and hit.trail.node not in self.unreadable

    def hit(self, edge: Edge) -> Hit | None:
        """Returns the surest of the edge's hits, or None if the change spares it."""
        if len(hits := self.hits(edge)) == 1:
            return hits[0]
        return min(hits, key=lambda hit: (hit.trail.node in self.retyped, not hit.certain), default=None)

    def hits(self, edge: Edge) -> list[Hit]:
        # A new type breaks only what cannot convert it, and that depends on the data.
        if edge.target in self.absent:
            return [Hit(self.absent[edge.target], edge.target not in self.retyped)]
        if not isinstance(edge, AccessEdge):
            return []
        changed = self.columns.get(edge.target, {})
        named = [changed[key] for key in map(str.casefold, edge.columns) if key in changed]
        hits = [Hit(each, each.node not in self.retyped) for each in named if not self.is_unspelt(edge, each.node)]
        if not self.stars_survive:
            hits += [Hit(each, certain=False) for each in named if self.is_unspelt(edge, each.node)]
        if edge.any_column:
            hits += [Hit(trail, certain=False) for trail in changed.values() if trail not in named]
        if isinstance(edge, ReadEdge):
            return [hit for hit in hits if hit.trail.node not in self.narrowed]
        columns = {name.casefold() for name in edge.columns}
        return hits + [
            Hit(misfit.trail, False, Cause.OVERFLOWS)
            for misfit in self.misfits.get((edge.step, edge.target), ())
            if edge.operation is not Operation.CREATE
            if ids.parts(misfit.column.id)[-1].casefold() in columns or edge.any_column
        ]


def breakage_of(snapshot: Snapshot, subjects: Sequence[Subject]) -> Breakage:
    """Records what the subjects take away. New types are left to `retyping`."""
    breakage = Breakage()
    for subject in subjects:
        node, change, _ = subject
        if _is_harmless(node, change):
            what = f"{'name' if change is Change.RENAME else 'folder'} of {spoken(node.kind)} {node.name}"
            breakage.notes[f"Nothing in ODI depends on the {what}."] = None
            continue
        struck = [node.id]
        if node.kind in CONTAINER_KINDS:
            struck = [dataset.id for dataset in datasets_in(snapshot, node)]
        elif node.kind is Kind.DATASET and change is Change.RETYPE:
            struck = columns_of(snapshot, [node.id])
        elif isinstance(node, DatasetNode) and node.type == "file":
            breakage.files.add(node.id)
        breakage.subjects |= dict.fromkeys(struck, subject)
    for id_, subject in breakage.subjects.items():
        if not ids.is_column(id_):
            breakage.absent[id_] = Trail(id_)
        elif subject.change is not Change.RETYPE:
            breakage.add_column(Trail(id_))
    return breakage


def checked(subject: Subject) -> Subject:
    node, change, to = subject
    what = f"{node.name} is {'an' if node.kind[0] in 'aeiou' else 'a'} {spoken(node.kind)}"
    if to is not None and change is Change.DROP:
        raise InputError("A new name, place or type was given, but the change is drop. Choose move, rename or retype.")
    if node.kind not in _OBJECT_KINDS | CONTAINER_KINDS | _TYPED_KINDS:
        raise InputError(
            f"{what}. Impact takes datasets, columns, schemas, data servers, models, jobs, variables, functions, "
            "sequences and KMs."
        )
    if change is Change.RETYPE and node.kind not in _TYPED_KINDS:
        raise InputError(f"{what}, which has no type. Only columns, datasets and variables can be retyped.")
    return subject


def _is_harmless(subject: Node, change: Change) -> bool:
    if change is Change.MOVE and subject.kind in _FOLDERLESS:
        return True
    return change in (Change.MOVE, Change.RENAME) and subject.kind in _HELD_BY_ID
