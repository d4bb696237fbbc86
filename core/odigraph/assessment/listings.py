"""The inventory: its lists, and the counts that lead to them.

Every row has an `id` that is unique in its list, and a `name`. Its other fields name things as people do.
"""

from dataclasses import dataclass
from enum import StrEnum

from odigraph.model import Kind


@dataclass(frozen=True, slots=True)
class Count:
    """`ids` are rows of `listing`: a field of the inventory, or "units", or "findings"."""

    part: str
    label: str
    count: int
    listing: str
    ids: tuple[str, ...]
    unknown: bool = False
    """It counts none only because the run logs cannot tell."""

    @property
    def shown(self) -> str:
        return "unknown" if self.unknown else f"{self.count:,}"


@dataclass(frozen=True, slots=True)
class Rate:
    """Days of work for one thing. It is `assumed` unless [assess.rates] gives it."""

    name: str
    meaning: str
    days: float
    assumed: bool


@dataclass(frozen=True, slots=True)
class JobRow:
    id: str
    name: str
    kind: Kind
    version: str | None
    project: str | None
    folder: str | None
    changed: str | None
    unit: str | None
    scenarios: tuple[str, ...] = ()
    """The scenarios that were generated from the job."""


class Activity(StrEnum):
    ACTIVE = "active"
    UNUSED = "unused"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Usage:
    """How much one unit runs. The numbers cover the logs' period, and are None where the logs cannot tell."""

    id: str
    name: str
    status: Activity
    successes: int | None
    failures: int | None
    last_run: str | None
    mean_seconds: float | None
    mean_rows: int | None
    runs_per_day: float | None
    evidence: str


class Drift(StrEnum):
    NONE = "none"
    DRIFTED = "drifted"
    UNCERTAIN = "uncertain"
    """They differ, but gaps or inferred names may be the cause."""
    NO_DESIGN = "no_design"


@dataclass(frozen=True, slots=True)
class ScenarioRow:
    """A version is `live` unless it is superseded. Only one that is `in_use` counts toward its unit's work."""

    id: str
    name: str
    version: str | None
    status: str
    live: bool
    design: str | None
    drift: Drift
    design_is_newer: bool
    differences: tuple[str, ...]
    in_use: bool


class Origin(StrEnum):
    STOCK = "stock"
    MODIFIED = "modified"
    CUSTOM = "custom"
    ENCRYPTED = "encrypted"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class KmRow:
    id: str
    name: str
    type: str | None
    project: str | None
    origin: Origin
    evidence: str
    tasks: int | None
    used_by: tuple[str, ...]
    options: tuple[str, ...]
    equivalent: str


@dataclass(frozen=True, slots=True)
class JournalRow:
    id: str
    name: str
    kms: tuple[str, ...]
    changes_read_by: tuple[str, ...]
    read_by: tuple[str, ...]
    equivalent: str


@dataclass(frozen=True, slots=True)
class ControlRow:
    """A table with constraints, or one whose loads are checked."""

    id: str
    name: str
    constraints: tuple[str, ...]
    flow_control: tuple[str, ...]
    static_control: tuple[str, ...]
    recycles_errors: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ErrorTableRow:
    id: str
    name: str
    written_by: tuple[str, ...]
    read_by: tuple[str, ...]
    equivalent: str


@dataclass(frozen=True, slots=True)
class DefinitionRow:
    """A variable, a sequence or a user function."""

    id: str
    name: str
    kind: Kind
    project: str | None
    definition: str | None
    used_by: tuple[str, ...]
    equivalent: str


@dataclass(frozen=True, slots=True)
class TopologyRow:
    """`kind` is a kind of node, or "technology"."""

    id: str
    name: str
    kind: str
    technology: str | None
    details: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StepRow:
    """A step of a package or a load plan. `name` is the job's, and `step` a path from its outermost step."""

    id: str
    name: str
    kind: Kind
    step: str
    type: str
    runs: tuple[str, ...]
    on_success: str | None
    on_failure: str | None
    enabled: bool


@dataclass(frozen=True, slots=True)
class StartRow:
    """Something that starts the job `name`. `source` is a schedule's, "tool" for OdiStartScen, or "unknown"."""

    id: str
    name: str
    source: str
    active: bool
    when: str | None
    where: str | None


class BlindSpotType(StrEnum):
    PROCEDURE_SQL = "procedure_sql"
    UNMODELLED_TABLE = "unmodelled_table"
    UNMODELLED_FILE = "unmodelled_file"
    OS_COMMAND = "os_command"
    BUILT_SQL = "built_sql"
    GAP = "gap"
    """odigraph could not trace it either."""


@dataclass(frozen=True, slots=True)
class BlindSpotRow:
    """Something that ODI's own lineage misses."""

    id: str
    name: str
    type: BlindSpotType
    detail: str


@dataclass(frozen=True, slots=True)
class RiskyTypeRow:
    """The columns of the table `name` that have one type at risk."""

    id: str
    name: str
    type: str
    columns: tuple[str, ...]
    equivalent: str
    risk: str


@dataclass(frozen=True, slots=True)
class TableRow:
    """A dataset that a unit or a consumer works on. `loaded` says that a live unit loads it."""

    id: str
    name: str
    database: str | None
    loaded: bool
    loaded_by: tuple[str, ...]
    read_by: tuple[str, ...]
    consumers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Inventory:
    """The inventory covers the whole estate, even where `target` narrows the units, findings and waves to one table."""

    context: str | None
    harvested_at: str
    logs_from: str | None
    logs_to: str | None
    active_days: int
    target: str | None
    rates: tuple[Rate, ...]
    counts: tuple[Count, ...]
    jobs: tuple[JobRow, ...]
    usage: tuple[Usage, ...]
    scenarios: tuple[ScenarioRow, ...]
    kms: tuple[KmRow, ...]
    journals: tuple[JournalRow, ...]
    controls: tuple[ControlRow, ...]
    error_tables: tuple[ErrorTableRow, ...]
    definitions: tuple[DefinitionRow, ...]
    topology: tuple[TopologyRow, ...]
    steps: tuple[StepRow, ...]
    starts: tuple[StartRow, ...]
    blind_spots: tuple[BlindSpotRow, ...]
    risky_types: tuple[RiskyTypeRow, ...]
    tables: tuple[TableRow, ...]
