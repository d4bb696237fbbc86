"""What each consumer needs. docs/openlineage.md gives the reasons."""

from dataclasses import dataclass
from enum import StrEnum


class Case(StrEnum):
    KEEP = "keep"
    LOWER = "lower"
    UPPER = "upper"
    INGESTED = "ingested"
    """Names are spelled as the catalog's own connector for that kind of database spells them."""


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
    names_parent: bool = True
    runs_parent: bool = True
    """Gives the parent's run its own events, without which Marquez shows it as running for ever."""
    makes_node_ids: bool = False
    """The consumer joins a namespace and a name with a colon, and must be able to part them again."""
    sends_schemas: bool = True
    makes_urns: bool = False
    """The consumer knows a table only by its platform and its name, which it puts in a URN."""
    keeps_oracle_table_case: bool = False
    """Its Oracle connector lowers the names of schemas, views and columns, but not those of tables."""
    one_edge_per_table_pair: bool = False
    """A job's column lineage replaces that of any other job between the same two tables."""


PRESETS = {
    "standard": Preset(),
    "marquez": Preset(describes_fields=True, makes_node_ids=True),
    "datahub": Preset(
        "openapi/openlineage/api/v1/lineage",
        Case.INGESTED,
        takes_job_events=False,
        names_parent=False,
        runs_parent=False,
        sends_schemas=False,
        makes_urns=True,
    ),
    "openmetadata": Preset(
        "api/v1/openlineage/lineage",
        Case.INGESTED,
        takes_job_events=False,
        describes_fields=True,
        repeats_in_output_facets=True,
        runs_parent=False,
        keeps_oracle_table_case=True,
        one_edge_per_table_pair=True,
    ),
}
