"""The answer to "what breaks?". `to_json` gives its one JSON form."""

from dataclasses import dataclass
from enum import StrEnum

from odigraph.model import Confidence, Kind, Naming
from odigraph.queries.entities import Entity
from odigraph.queries.gaps import GapRecord


class Change(StrEnum):
    DROP = "drop"
    MOVE = "move"
    RENAME = "rename"
    RETYPE = "retype"


class Effect(StrEnum):
    """Worst first. The quiet ones lead, because nobody gets an alert for them."""

    SILENT = "silent"
    EMPTIED = "emptied"
    FAILS = "fails"
    BLOCKED = "blocked"
    STALE = "stale"
    DORMANT = "dormant"


class Cause(StrEnum):
    """Why a link's target is affected, given that its source is."""

    READS = "reads"
    WRITES = "writes"
    RUNS = "runs"
    USES = "uses"
    RECREATES = "recreates"
    GENERATED_FROM = "generated_from"
    DEFINED_BY = "defined_by"
    STOPPED_BY = "stopped_by"
    CLEARED_BY = "cleared_by"
    LOADED_BY = "loaded_by"
    FED_BY = "fed_by"
    FILTERED_BY = "filtered_by"
    STARTS = "starts"
    COMPILED_WITH = "compiled_with"
    INTERRUPTED_BY = "interrupted_by"
    OVERFLOWS = "overflows"


@dataclass(frozen=True, slots=True)
class Link:
    """One piece of evidence: `target` is affected because of `source`, as `step` of `job` shows."""

    source: Entity
    target: Entity
    cause: Cause
    job: Entity | None
    step_id: str | None
    step: str | None
    line: int | None
    confidence: Confidence
    on_source: bool = False
    """The line counts in the step's source command."""


@dataclass(frozen=True, slots=True)
class Reference:
    """A place where a job names the subject. `line` counts in the step's source command if `on_source`."""

    target: Entity
    operation: str
    step_id: str | None
    step: str | None
    line: int | None
    on_source: bool
    naming: Naming | None
    through: str | None
    dormant: bool
    mend: str | None


@dataclass(frozen=True, slots=True)
class Affected(Entity):
    """`distance` counts the hops of the shortest way here. `via` is the shortest chain that shows `effect`."""

    effect: Effect
    distance: int
    via: tuple[Link, ...]
    confidence: Confidence
    owner: str | None
    notes: tuple[str, ...]
    references: tuple[Reference, ...]
    masked_by: tuple[str, ...]
    """The jobs that create again what this one misses. After them, it may succeed while reading the old table."""
    also_via: tuple[tuple[Link, ...], ...]
    """For an emptied dataset, a chain for each other job that empties it."""
    via_omitted: int = 0
    """How many links are left out of the middle of a very long `via`."""


@dataclass(frozen=True, slots=True)
class Total:
    effect: Effect
    kind: Kind
    count: int


@dataclass(frozen=True, slots=True)
class Verdict:
    """What one change does if it is made alone. `worst` is None if it affects nothing that was traced."""

    name: str
    change: Change
    to: str | None
    worst: Effect | None
    worst_items: tuple[Entity, ...]
    """The nearest few with that effect."""
    totals: tuple[Total, ...]
    """Without columns."""
    gaps: int
    """How many pieces of code that could not be traced name it."""


class MendAction(StrEnum):
    """The kinds of fix, in the order in which to carry them out."""

    TOPOLOGY = "topology"
    SYNONYM = "synonym"
    MODEL = "model"
    EDIT = "edit"
    REGENERATE = "regenerate"


@dataclass(frozen=True, slots=True)
class Mend:
    """One thing to do, the jobs that it mends, and the other datasets that it would move."""

    action: MendAction
    text: str
    jobs: tuple[Entity, ...]
    also_moves: tuple[str, ...]
    change: Change
    """The kind of change that calls for it."""


class Relevance(StrEnum):
    """Why a gap could hide more impact, likeliest first."""

    MENTIONS_SUBJECT = "mentions_subject"
    MENTIONS_AFFECTED = "mentions_affected"
    IN_AFFECTED_JOB = "in_affected_job"
    COULD_NAME_ANYTHING = "could_name_anything"


@dataclass(frozen=True, slots=True)
class RelevantGap(GapRecord):
    relevance: Relevance


@dataclass(frozen=True, slots=True)
class Impact:
    """`subject` is the names of `subjects`. `other_gaps` counts the graph's gaps that are not listed."""

    subject: str
    subjects: tuple[Entity, ...]
    change: Change
    to: str | None
    context: str | None
    harvested_at: str
    affected: tuple[Affected, ...]
    mends: tuple[Mend, ...]
    notes: tuple[str, ...]
    gaps: tuple[RelevantGap, ...]
    other_gaps: int
    truncated: bool
    verdicts: tuple[Verdict, ...] = ()
    """One for each name."""
    totals: tuple[Total, ...] = ()
    """How much is affected, whatever the depth and the limit. Columns are not counted."""

    def with_effect(self, effect: Effect, *kinds: Kind) -> list[Affected]:
        return [item for item in self.affected if item.effect == effect and (not kinds or item.kind in kinds)]
