"""What goes into tracing one task, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Literal, NamedTuple

from odigraph.model import Confidence
from odigraph_loaders.resolving.connection import Supplied
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.trace import Gap, Input, Trace, ValueOrigin

TOOLS = "SUNOPSIS_API"
OPERATING_SYSTEM = "OPERATING_SYSTEM"

SqlDoubt = Literal["alternatives", "run_time", "assumed"]


class Command(NamedTuple):
    """One side of a task. `context` is the one that it is pinned to."""

    text: str
    technology: str | None = None
    logical_schema: str | None = None
    context: str | None = None
    encrypted: bool = False


class PossibleValue(NamedTuple):
    """A value that a variable can have. `text` is None where only a run can tell. It may name other variables."""

    text: str | None
    confidence: Confidence = Confidence.EXACT
    origins: frozenset[ValueOrigin] = frozenset()


class DeclaredVariable(NamedTuple):
    id: str
    name: str
    """PROJECT.NAME or GLOBAL.NAME, in upper case."""
    default: str | None = None
    refresh: Command | None = None


class OdiSequence(NamedTuple):
    id: str
    name: str
    """PROJECT.NAME or GLOBAL.NAME, in upper case."""
    logical_schema: str | None = None
    table: str | None = None
    """This and `column` say where a specific sequence keeps its value."""
    column: str | None = None


@dataclass(frozen=True, slots=True)
class TaskSettings:
    """What a job and its callers decide for a task. All keys are in upper case."""

    project: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, tuple[PossibleValue, ...]] = field(default_factory=dict)
    """By PROJECT.NAME. They replace the variable's own values, for which `OWN_VALUES` stands among them."""
    variables: Mapping[str, DeclaredVariable] = field(default_factory=dict)
    """These are the variables that a scenario or load plan carries, by PROJECT.NAME. They hide the repository's."""
    sequences: Mapping[str, OdiSequence] = field(default_factory=dict)


OWN_VALUES = PossibleValue(None, Confidence.INFERRED)
"""The variable is left as it is on some path, or refreshed: its default and refresh query count too."""


class StartRequest(NamedTuple):
    """A scenario or load plan that a command starts."""

    kind: Literal["scenario", "load_plan"]
    name: str
    version: str | None = None
    """None or "-1" is the latest."""
    values: tuple[tuple[str, PossibleValue], ...] = ()
    """Variables by name, in upper case. A name recurs for each of its possible values."""
    synchronous: bool = True
    context: str | None = None
    line: int | None = None
    confidence: Confidence = Confidence.EXACT
    after_accesses: int = 0
    """How many of the target trace's accesses happen before it."""


class TaskTrace(NamedTuple):
    """What a task does. Lines count in each command as it was written. Flows from the source are in `target`."""

    target: Trace
    source: Trace | None = None
    places: tuple[SchemaBinding, ...] = ()
    sql: str | None = None
    """The target command after substitution, where it is SQL."""
    dialect: str | None = None
    starts: tuple[StartRequest, ...] = ()
    source_sql: str | None = None
    source_dialect: str | None = None
    sql_doubt: SqlDoubt | None = None
    """Why the SQL may not be what runs: it has a variable's likely value, several readings, or a template's result."""


class RenderedText(NamedTuple):
    """One way in which an expression or a resource name can read after substitution."""

    text: str
    inputs: Mapping[str, Input] = MappingProxyType({})
    uses: frozenset[str] = frozenset()
    gaps: tuple[Gap, ...] = ()
    supplied: Supplied = MappingProxyType({})
    confidence: Confidence = Confidence.EXACT
