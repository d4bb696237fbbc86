"""The answer to "what changed?". `to_json` gives its one JSON form."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from odigraph.impact import Affected, Effect
from odigraph.model import Confidence, Node, Subtype
from odigraph.queries.entities import Entity, entity
from odigraph.queries.gaps import GapRecord
from odigraph.queries.versions import ScenarioVersion
from odigraph.register import Arrival, Holder


class DifferenceStatus(StrEnum):
    REMOVED = "removed"
    CHANGED = "changed"
    ADDED = "added"


class Detail(NamedTuple):
    """One fact that differs. It is None on the side that lacks it."""

    what: str
    old: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class Difference(Entity):
    """A thing that differs, under its id and name in the new graph unless that graph no longer has it."""

    status: DifferenceStatus
    details: tuple[Detail, ...]


def difference(node: Node, status: DifferenceStatus, *details: Detail) -> Difference:
    named = entity(node)
    return Difference(named.id, named.kind, named.name, named.database, named.version, status, details)


class FlowDifference(NamedTuple):
    """A changed flow joins the same ends as before, with another subtype or expression."""

    status: DifferenceStatus
    source: str
    target: str
    subtype: Subtype
    job: Entity | None
    step: str | None
    line: int | None
    expression: str | None
    details: tuple[Detail, ...]
    source_id: str
    target_id: str


class Harm(StrEnum):
    REMOVED = "removed"
    MOVED = "moved"
    """Its logical schema leads elsewhere now, and SQL still spells the old name."""
    RETYPED = "retyped"
    UNLOADED = "unloaded"


@dataclass(frozen=True, slots=True)
class Dependent(Entity):
    """A job or consumer of the new graph, with the first place where it names the subject."""

    effect: Effect
    operation: str
    step: str | None
    line: int | None
    owner: str | None
    confidence: Confidence


@dataclass(frozen=True, slots=True)
class Break:
    """`downstream` is all else that suffers. What several breaks reach is under the one with the shortest chain."""

    subject: Entity
    harm: Harm
    reason: str
    dependents: tuple[Dependent, ...]
    downstream: tuple[Affected, ...]


@dataclass(frozen=True, slots=True)
class Reach:
    """What lies downstream. The `owners` include the changed table's own."""

    tables: tuple[Entity, ...]
    consumers: tuple[Entity, ...]
    owners: tuple[str, ...]
    truncated: bool


@dataclass(frozen=True, slots=True)
class LogicChange:
    """A job that still runs, and now gives a table other values or other rows."""

    job: Entity
    target: Entity
    details: tuple[Detail, ...]
    downstream: Reach


@dataclass(frozen=True, slots=True)
class Spread:
    """`before` is how the tag's data arrived there in the old graph, if it did."""

    tag: str
    holder: Holder
    before: Arrival | None


class SchemaLocation(NamedTuple):
    database: str | None
    schema: str | None


class Match(NamedTuple):
    """Two schemas whose datasets were taken to be the same, by their logical schemas or else by their server."""

    old: SchemaLocation
    new: SchemaLocation
    logical_schemas: tuple[str, ...]
    datasets: int


class Version(NamedTuple):
    context: str | None
    harvested_at: str


@dataclass(frozen=True, slots=True)
class Diff:
    """`definitions` are functions, sequences, KMs and consumers.

    `gaps` could hide more: those that only the new graph has, and those that name a table which lost a column.
    `unreadable` have masked words or encrypted code, in which a change would not show.
    """

    old: Version
    new: Version
    changed: bool
    breaking: bool
    breaks: tuple[Break, ...]
    datasets: tuple[Difference, ...]
    columns: tuple[Difference, ...]
    jobs: tuple[Difference, ...]
    definitions: tuple[Difference, ...]
    flows: tuple[FlowDifference, ...]
    matches: tuple[Match, ...]
    gaps: tuple[GapRecord, ...]
    notes: tuple[str, ...]
    logic: tuple[LogicChange, ...]
    tagged: tuple[Spread, ...]
    unreadable: tuple[Entity, ...]
    left_out_versions: tuple[ScenarioVersion, ...] = ()
    """The versions that came or went while not in use, whose flows are not listed."""

    @property
    def changes_data(self) -> bool:
        """Whether anything breaks, or any table can get other values or rows."""
        return bool(self.breaks or self.logic or self.tagged or self.flows)
