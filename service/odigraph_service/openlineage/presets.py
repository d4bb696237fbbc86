"""What each consumer needs. docs/openlineage.md gives the reasons."""

from dataclasses import dataclass
from enum import StrEnum


class Case(StrEnum):
    KEEP = "keep"
    LOWER = "lower"
    UPPER = "upper"

    def of(self, name: str) -> str:
        return name if self is Case.KEEP else name.lower() if self is Case.LOWER else name.upper()


class Indirect(StrEnum):
    """Where a column goes that shapes all rows, as a filter's does."""

    DATASET = "dataset"
    FIELDS = "fields"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Preset:
    endpoint: str = "api/v1/lineage"
    case: Case = Case.KEEP
    indirect: Indirect = Indirect.DATASET
    takes_job_events: bool = True
    describes_fields: bool = False
    """Fills the deprecated fields, for a consumer that does not read `transformations`."""
    repeats_in_output_facets: bool = False


PRESETS = {
    "standard": Preset(),
    "marquez": Preset(describes_fields=True),
    "datahub": Preset("openapi/openlineage/api/v1/lineage", Case.LOWER, Indirect.FIELDS, takes_job_events=False),
    "openmetadata": Preset(
        "api/v1/openlineage/lineage",
        Case.LOWER,
        takes_job_events=False,
        describes_fields=True,
        repeats_in_output_facets=True,
    ),
}
