"""The verdict on each table's values."""

from dataclasses import dataclass
from enum import StrEnum


class TableVerdict(StrEnum):
    """What the comparison of one table's checksums shows."""

    DIFFERENT = "different"
    MISSING = "missing"
    """A result is absent, cut short or of another query."""
    EMPTY = "empty"
    """Both tables have no rows, which proves nothing."""
    UNCHECKED = "unchecked"
    """No query could be written."""
    PARTIAL = "partial"
    """All that was compared agrees, but a column has no checksum, or one of only a part of its value."""
    MATCH = "match"


class Measure(StrEnum):
    ROWS = "rows"
    KEYS = "keys"
    NULLS = "nulls"
    VALUES = "values"
    COMBINATIONS = "combinations"
    """Each column has the right values, but the rows combine them in another way."""


@dataclass(frozen=True, slots=True)
class OmittedColumn:
    column: str
    reason: str
    by_rule: bool = True
    """It is expected to differ, as a load date is. Otherwise it ought to be compared, and cannot be."""


@dataclass(frozen=True, slots=True)
class ChecksumDifference:
    """One measure on which Oracle and Databricks disagree."""

    measure: Measure
    column: str | None
    buckets: tuple[int, ...]
    oracle: int | None = None
    """The rows or the nulls in those buckets."""
    databricks: int | None = None


@dataclass(frozen=True, slots=True)
class FirstDifference:
    table: str
    jobs: tuple[str, ...]
    """There are none for a table that ODI only reads."""
    unproven_inputs: tuple[str, ...] = ()
    """The tables that it is loaded from which are not shown to match, so the fault may lie there."""


@dataclass(frozen=True, slots=True)
class TableValues:
    id: str
    """The dataset's."""
    name: str
    delta_name: str
    verdict: TableVerdict
    reason: str
    """One sentence for a person."""
    jobs: tuple[str, ...]
    """The jobs that load the table."""
    is_source: bool
    """The chosen jobs only read it. It need not be checked, but shows where a difference comes from."""
    key: tuple[str, ...]
    omitted: tuple[OmittedColumn, ...]
    oracle_rows: int | None = None
    databricks_rows: int | None = None
    differences: tuple[ChecksumDifference, ...] = ()
    origins: tuple[FirstDifference, ...] = ()
    """For a table that differs, the first tables upstream that do. It may be the table itself."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reconciliation:
    harvested_at: str
    """When the graph that the queries were written from was harvested."""
    passed: bool
    """Every loaded table matches, and no source differs."""
    tables: tuple[TableValues, ...]
    """Each comes after those that it is loaded from."""
    unused_files: tuple[str, ...] = ()
    """Files among the results that hold none, such as an empty one."""
