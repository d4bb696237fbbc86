"""What a conversion says of each unit of work."""

from dataclasses import dataclass, field
from enum import StrEnum

from odigraph.model import Kind


class UnconvertibleError(Exception):
    """Its message says, in a whole sentence, why a person must write this part."""


class ConversionStatus(StrEnum):
    """How much of a unit was converted."""

    CONVERTED = "converted"
    PARTIAL = "partial"
    """A part of it fails on purpose, or it lacks something that ODI does."""
    MANUAL = "manual"
    """It does nothing but fail on purpose."""


@dataclass(slots=True)
class Remarks:
    """The dictionaries are sets that keep their order."""

    failures: dict[str, None] = field(default_factory=dict)
    """Why a part fails on purpose."""
    differences: dict[str, None] = field(default_factory=dict)
    """What ODI does that the converted code runs without."""
    notes: dict[str, None] = field(default_factory=dict)
    """Assumptions that a person should check."""
    does_work: bool = False

    def add(self, other: "Remarks") -> None:
        self.failures |= other.failures
        self.differences |= other.differences
        self.notes |= other.notes
        self.does_work |= other.does_work

    @property
    def status(self) -> ConversionStatus:
        if self.failures and not self.does_work:
            return ConversionStatus.MANUAL
        return ConversionStatus.PARTIAL if self.failures or self.differences else ConversionStatus.CONVERTED


@dataclass(frozen=True, slots=True)
class ConvertedUnit:
    id: str
    kind: Kind
    name: str
    status: ConversionStatus
    reasons: tuple[str, ...]
    """What is left for a person, and how the design and its scenario have drifted."""
    notes: tuple[str, ...]
    sources: tuple[str, ...]
    """The design or the scenario versions that it was converted from."""
    files: tuple[str, ...]
    job: str | None
    """The key of its own job. Without one, it is a task of the jobs that run it."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    kind: Kind
    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class Conversion:
    folder: str
    units: tuple[ConvertedUnit, ...]
    left_out: tuple[LeftOut, ...]
    jobs: tuple[str, ...]
    notes: tuple[str, ...]
    kept_files: tuple[str, ...] = ()
    """The files that someone has edited. Where odigraph's own version changed, it is beside the file as NAME.new."""
    removed_files: tuple[str, ...] = ()
    """Unedited files of an earlier conversion that this one does not have."""
