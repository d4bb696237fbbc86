"""What a comparison finds."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from odigraph.model import Kind
from odigraph.queries.gaps import GapRecord
from odigraph.queries.versions import ScenarioVersion
from odigraph.wording import counted


class Status(StrEnum):
    MATCHED = "matched"
    REROUTED = "rerouted"
    NOT_OBSERVED = "not_observed"
    NOT_MIGRATED = "not_migrated"
    ONLY_IN_UNITY = "only_in_unity"


DIFFERENCES = (Status.NOT_OBSERVED, Status.ONLY_IN_UNITY)
WIRING_ONLY = "Unity records no expressions, so a match proves the wiring, not the values."


class ComparedFlow(NamedTuple):
    """`source` and `target` are ODI's names where it has them. `via` is Unity's way between them.

    For a flow that only Unity has, the evidence is that of ODI's flows into the same target.
    """

    source: str
    target: str
    status: Status
    source_database: str | None
    target_database: str | None
    target_table: str
    unity_source: str | None
    unity_target: str | None
    via: tuple[str, ...]
    job: str | None
    step: str | None
    expression: str | None
    note: str | None
    uncertain: bool
    """A gap on ODI's side may hide flows into the target table."""


@dataclass(frozen=True, slots=True)
class Counts:
    flows: int
    """How many flows ODI has, which leaves out `only_in_unity`."""
    matched: int
    rerouted: int
    not_observed: int
    not_migrated: int
    only_in_unity: int
    percent: int
    """The share of flows that are matched or rerouted, rounded down: 100 means all."""

    @property
    def differs(self) -> bool:
        return bool(self.not_observed or self.only_in_unity)


@dataclass(frozen=True, slots=True)
class Summary(Counts):
    level: str
    """`column`, or `table` where the lineage names no columns."""
    tables: int
    migrated_tables: int
    uncertain_tables: int
    """How many migrated tables have a gap on ODI's side."""
    ignored: int
    lineage_rows: int


@dataclass(frozen=True, slots=True)
class TableProgress(Counts):
    table: str
    database: str | None
    unity_table: str | None
    gaps: int


@dataclass(frozen=True, slots=True)
class JobProgress(Counts):
    job: str
    job_kind: Kind | None
    project: str | None


class Unchecked(NamedTuple):
    """Logic of a migrated table that lineage cannot confirm. `kind` is filter, join, transformation, no_source, …"""

    kind: str
    target: str
    job: str | None
    expression: str | None


class Doubt(NamedTuple):
    """A gap, with the migrated tables whose verdict it makes uncertain."""

    gap: GapRecord
    tables: tuple[str, ...]


class Suggestion(NamedTuple):
    odi: str
    unity: str
    reason: str

    @property
    def rule(self) -> str:
        return f"{self.odi}={self.unity}"


@dataclass(frozen=True, slots=True)
class Comparison:
    summary: Summary
    flows: list[ComparedFlow]
    tables: list[TableProgress]
    jobs: list[JobProgress]
    not_checked: list[Unchecked]
    gaps: list[Doubt]
    suggestions: list[Suggestion]
    warnings: list[str]
    context: str | None
    harvested_at: str
    other_gaps: int = 0
    """The gaps in code that is not known to load any table."""
    left_out_versions: tuple[ScenarioVersion, ...] = ()

    @property
    def differences(self) -> list[ComparedFlow]:
        return [flow for flow in self.flows if flow.status in DIFFERENCES]

    @property
    def verdict(self) -> str:
        summary = self.summary
        flows = counted(summary.flows, f"{summary.level} flow")
        differing = sum(1 for table in self.tables if table.differs)
        return (
            f"Unity has {summary.matched + summary.rerouted:,} of ODI's {flows} ({summary.percent}%), and lineage for"
            f" {summary.migrated_tables:,} of its {counted(summary.tables, 'target table')}. "
            + (f"The wiring differs in {counted(differing, 'table')}." if differing else "No migrated table differs.")
        )
