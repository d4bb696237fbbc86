"""The assessment, and how its findings and scores are made. `queries.formats.to_json` gives its one JSON form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from odigraph.assessment.listings import Inventory, Usage
from odigraph.assessment.portability import Construct
from odigraph.model import Kind, Node
from odigraph.queries.entities import entity


class Level(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Readiness(StrEnum):
    AUTOMATION_CANDIDATE = "AUTOMATION_CANDIDATE"
    STANDARD_MIGRATION = "STANDARD_MIGRATION"
    CUSTOM_CONNECTOR_NEEDED = "CUSTOM_CONNECTOR_NEEDED"
    MANUAL_REVIEW_REQUIRED = "MANUAL_REVIEW_REQUIRED"
    DEPRECATE = "DEPRECATE"


class Risk(StrEnum):
    CUSTOM_KM = "custom_km"
    ORACLE_SQL = "oracle_sql"
    RISKY_TYPES = "risky_types"
    OS_COMMAND = "os_command"
    DATA_QUALITY = "data_quality"
    DRIFT = "drift"
    OUTSIDE_SCHEDULER = "outside_scheduler"
    GAPS = "gaps"


class Topic(StrEnum):
    """What a finding is about, in the order in which they are listed."""

    USAGE_UNKNOWN = "usage_unknown"
    PORTABILITY_UNKNOWN = "portability_unknown"
    NEVER_RUN = "never_run"
    DRIFT = "drift"
    READ_IN_PARALLEL = "read_in_parallel"
    READ_BEFORE_LOAD = "read_before_load"
    ERRORS_IGNORED = "errors_ignored"
    RUNS_TWICE = "runs_twice"
    STEP_NEVER_RUNS = "step_never_runs"
    ALWAYS_FAILS = "always_fails"
    UNLOADED_TABLE = "unloaded_table"
    NO_DESIGN = "no_design"
    NO_KNOWN_CALLER = "no_known_caller"
    MODEL_DIFFERS = "model_differs"
    UNUSED = "unused"
    UNREAD_TABLE = "unread_table"
    UNCALLED_VERSION = "uncalled_version"


CAVEATS = (Topic.USAGE_UNKNOWN, Topic.PORTABILITY_UNKNOWN)
"""These qualify the whole assessment, so reports give them with the headlines."""


@dataclass(frozen=True, slots=True)
class Finding:
    """`subject` is the id of the node to look at, and `unit` that of the unit that it belongs to."""

    id: str
    topic: Topic
    severity: Level
    subject: str | None
    name: str
    unit: str | None
    message: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Factor:
    """`score` is 1 to 3. It is None where nothing is known, and the factor is then left out."""

    name: str
    score: int | None
    weight: float
    facts: str


@dataclass(frozen=True, slots=True)
class Score:
    """`value` is the factors' weighted mean, on a scale to 10."""

    value: float
    level: Level
    factors: tuple[Factor, ...]


@dataclass(frozen=True, slots=True)
class Statement:
    """A SQL statement, or a mapping's expression. Lines count in the step's SQL after substitution."""

    job: str
    step: str
    line: int
    sql: str
    constructs: tuple[Construct, ...]


@dataclass(frozen=True, slots=True)
class Unit:
    """A design with its scenarios, the versions of a scenario with no design, a load plan, or database code.

    `jobs` and `depends_on` hold ids. `reads` and `writes` hold the names of what it works on itself, apart from
    the units that it runs. `wave` is None for a unit that need not move, and `left_out` then says why.
    """

    id: str
    kind: Kind
    name: str
    project: str | None
    folder: str | None
    owner: str | None
    jobs: tuple[str, ...]
    usage: Usage
    complexity: Score
    criticality: Score
    readiness: Readiness
    readiness_reason: str
    priority: float | None
    priority_reason: str
    risks: tuple[Risk, ...]
    equivalent: str
    effort_days: float
    effort_reason: str
    wave: int | None
    left_out: str | None
    depends_on: tuple[str, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    statements: tuple[Statement, ...]


class BridgeDirection(StrEnum):
    TO_DATABRICKS = "to_databricks"
    TO_ODI = "to_odi"
    BOTH = "both"


@dataclass(frozen=True, slots=True)
class Bridge:
    """A table that both systems need. It ends when `until_wave` goes live, or has no end that the plan sets."""

    id: str
    name: str
    direction: BridgeDirection
    until_wave: int | None
    reason: str


@dataclass(frozen=True, slots=True)
class Wave:
    """`units` holds ids, each after those that it depends on, but for the `cycles`, which move together."""

    number: int
    units: tuple[str, ...]
    cycles: tuple[tuple[str, ...], ...]
    bridges: tuple[Bridge, ...]
    effort_days: float = 0


@dataclass(frozen=True, slots=True)
class Assessment:
    inventory: Inventory
    units: tuple[Unit, ...]
    findings: tuple[Finding, ...]
    waves: tuple[Wave, ...]


def finding(
    topic: Topic, severity: Level, subject: Node, unit: str | None, message: str, details: Iterable[str] = ()
) -> Finding:
    return Finding("", topic, severity, subject.id, entity(subject).label, unit, message, tuple(details))


def numbered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The worst come first."""
    levels, topics = list(Level), list(Topic)
    ordered = sorted(
        dict.fromkeys(findings),
        key=lambda each: (levels.index(each.severity), topics.index(each.topic), each.name, each.message, each.subject),
    )
    return tuple(replace(each, id=f"F{number}") for number, each in enumerate(ordered, 1))


Rating = tuple[int | None, str]
"""A score, and the facts behind it."""


def score(ratings: Mapping[str, Rating], weights: Mapping[str, float], bands: tuple[float, float]) -> Score:
    """`bands` are the highest values that are still low, and still medium."""
    factors = tuple(Factor(name, rated, weights.get(name, 1.0), facts) for name, (rated, facts) in ratings.items())
    weight = sum(factor.weight for factor in factors if factor.score)
    mean = sum(factor.weight * factor.score for factor in factors if factor.score) / weight if weight else 1
    value = round(mean / 3 * 10, 1)
    return Score(value, Level.LOW if value <= bands[0] else Level.MEDIUM if value <= bands[1] else Level.HIGH, factors)
