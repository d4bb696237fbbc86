"""What `explain` answers. Lines count in the step's code or, with `on_source`, in its source command."""

from dataclasses import dataclass
from enum import StrEnum

from odigraph.logic.form import LoadMode, RuleKind
from odigraph.model import FileLayout, History
from odigraph.queries.entities import Entity
from odigraph.queries.gaps import GapRecord
from odigraph.queries.versions import ScenarioVersion


@dataclass(frozen=True, slots=True)
class TypedColumn:
    """A column or, where the column is not known, its dataset."""

    id: str
    name: str
    type: str | None


@dataclass(frozen=True, slots=True)
class FormulaLine:
    """Formulas come outermost first. Each is followed by those that it names, one `depth` further in."""

    depth: int
    name: str
    text: str
    step: str | None
    """The step is named only where it is not the load's own, as with a work table."""
    line: int | None
    on_source: bool
    routine: str | None
    """The user function or stored code that holds the text."""
    sources: tuple[TypedColumn, ...]


@dataclass(frozen=True, slots=True)
class RowRule:
    kind: RuleKind
    type: str
    """A join or lookup is `inner`, `left`, `right`, `full`, `cross` or `natural`. A set has its operator."""
    name: str
    text: str
    note: str
    step: str | None
    line: int | None
    on_source: bool
    sources: tuple[TypedColumn, ...]
    formulas: tuple[FormulaLine, ...]
    """The formulas that the rule names, unless they were given earlier."""


class Filling(StrEnum):
    COPY = "copy"
    COMPUTED = "computed"
    CONSTANT = "constant"
    SEQUENCE = "sequence"
    VARIABLE = "variable"
    UNFILLED = "unfilled"
    UNKNOWN = "unknown"
    """The load writes columns that could not be traced, and this may be one."""


@dataclass(frozen=True, slots=True)
class FilledColumn:
    id: str
    name: str
    type: str | None
    nullable: bool | None
    filling: Filling
    formulas: tuple[FormulaLine, ...] = ()
    sources: tuple[TypedColumn, ...] = ()
    inserted: bool = False
    updated: bool = False
    checked_not_null: bool = False
    history: History | None = None


@dataclass(frozen=True, slots=True)
class Parameter:
    """An ODI variable or sequence that a formula or a rule names."""

    id: str
    name: str
    default: str | None
    query: str | None
    """What refreshes a variable."""
    native_name: str | None


@dataclass(frozen=True, slots=True)
class SourceTable:
    table: Entity
    layout: FileLayout | None


@dataclass(frozen=True, slots=True)
class ExplainedLoad:
    """One statement, or one target of a mapping. Work tables are part of the load that reads them."""

    target: Entity
    job: Entity | None
    """The job is None for flows that odigraph.toml declares."""
    step: str | None
    step_id: str | None
    line: int | None
    mode: LoadMode
    emptied_first: bool
    key: tuple[str, ...]
    checks: tuple[str, ...]
    columns: tuple[FilledColumn, ...]
    rules: tuple[RowRule, ...]
    sources: tuple[SourceTable, ...]
    parameters: tuple[Parameter, ...]
    scenarios: tuple[str, ...]
    """The job's scenarios that read and write the same columns. One that differs has a load of its own."""
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Derivation:
    column: Entity
    type: str | None
    loads: tuple[ExplainedLoad, ...]
    """The loads come nearest first, each once, with only the columns that lead to this one."""
    first_sources: tuple[TypedColumn, ...]
    """The columns on the way that no traced load fills from anywhere else."""
    gaps: tuple[GapRecord, ...]


@dataclass(frozen=True, slots=True)
class Constraint:
    name: str
    type: str
    text: str
    """Its columns or its condition."""
    checked_in_flow: bool
    checked_statically: bool


@dataclass(frozen=True, slots=True)
class Specification:
    target: Entity
    description: str | None
    layout: FileLayout | None
    constraints: tuple[Constraint, ...]
    columns: tuple[TypedColumn, ...]
    loads: tuple[ExplainedLoad, ...]
    """Each lists every column of the target, but for a delete."""
    gaps: tuple[GapRecord, ...]


@dataclass(frozen=True, slots=True)
class Explanation:
    subjects: tuple[Entity, ...]
    context: str | None
    harvested_at: str
    explained_at: str
    derivations: tuple[Derivation, ...]
    specifications: tuple[Specification, ...]
    gaps: tuple[GapRecord, ...]
    """The gaps of the named jobs that belong to none of the targets. Such code may load more."""
    left_out_versions: tuple[ScenarioVersion, ...] = ()
    """The superseded versions that load one of these tables or columns too."""
