"""What a comparison of ODI's logic with Databricks code finds."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class LogicStatus(StrEnum):
    """The worst comes first."""

    DIFFERENT = "different"
    REVIEW = "review"
    """It was shown neither equal nor different."""
    NOT_MIGRATED = "not_migrated"
    BYPASSED = "bypassed"
    """Databricks does without this table, and its logic was compared as a part of the loads that read it."""
    MATCH = "match"


class Aspect(StrEnum):
    FORMULA = "formula"
    FILTER = "filter"
    JOIN = "join"
    GROUPING = "grouping"
    LOAD_MODE = "load_mode"
    SOURCE = "source"
    CODE = "code"
    """A statement as a whole."""


class LogicFinding(NamedTuple):
    """`odi` and `databricks` are both in Databricks' SQL and names. A formula has its layers written out."""

    status: LogicStatus
    aspect: Aspect
    reason: str
    odi: str = ""
    databricks: str = ""
    column: str | None = None
    place: str = ""
    """The file and line of the Databricks statement."""
    example: str = ""
    """Values for which the two differ."""


class UnreadCode(NamedTuple):
    place: str
    reason: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class TableLogic:
    id: str
    """The dataset's."""
    table: str
    unity_table: str
    status: LogicStatus
    jobs: tuple[str, ...]
    findings: tuple[LogicFinding, ...] = ()
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class LogicComparison:
    tables: list[TableLogic]
    unread: list[UnreadCode]
    other_tables: list[str]
    """The tables that the code writes, and that are neither ODI's targets nor layers on the way to one."""
