"""The closed vocabularies of the graph."""

from enum import StrEnum


class Kind(StrEnum):
    DATASET = "dataset"
    COLUMN = "column"
    MAPPING = "mapping"
    REUSABLE_MAPPING = "reusable_mapping"
    INTERFACE = "interface"
    PROCEDURE = "procedure"
    PACKAGE = "package"
    SCENARIO = "scenario"
    LOAD_PLAN = "load_plan"
    VARIABLE = "variable"
    VIEW = "view"
    ROUTINE = "routine"
    STEP = "step"
    PROJECT = "project"
    FOLDER = "folder"
    MODEL = "model"
    KM = "km"
    FUNCTION = "function"
    SEQUENCE = "sequence"
    SCHEDULE = "schedule"
    AGENT = "agent"
    CONTEXT = "context"
    DATA_SERVER = "data_server"
    PHYSICAL_SCHEMA = "physical_schema"
    LOGICAL_SCHEMA = "logical_schema"
    CONSUMER = "consumer"
    TAG = "tag"
    GAP = "gap"


JOB_KINDS = frozenset(
    {
        Kind.MAPPING,
        Kind.REUSABLE_MAPPING,
        Kind.INTERFACE,
        Kind.PROCEDURE,
        Kind.PACKAGE,
        Kind.SCENARIO,
        Kind.LOAD_PLAN,
        Kind.VARIABLE,
        Kind.VIEW,
        Kind.ROUTINE,
    }
)
DATABASE_CODE_KINDS = frozenset({Kind.VIEW, Kind.ROUTINE})
"""The jobs that live in a database, not in ODI."""


class Relation(StrEnum):
    CONTAINS = "contains"
    READS = "reads"
    WRITES = "writes"
    FEEDS = "feeds"
    RUNS = "runs"
    GENERATED_FROM = "generated_from"
    USES = "uses"
    SCHEDULES = "schedules"
    MAPS_TO = "maps_to"
    MENTIONS = "mentions"


class FlowType(StrEnum):
    DIRECT = "DIRECT"
    INDIRECT = "INDIRECT"


class Subtype(StrEnum):
    """OpenLineage's transformation subtypes. Each belongs to one type."""

    IDENTITY = "IDENTITY"
    TRANSFORMATION = "TRANSFORMATION"
    AGGREGATION = "AGGREGATION"
    FILTER = "FILTER"
    JOIN = "JOIN"
    GROUP_BY = "GROUP_BY"
    SORT = "SORT"
    WINDOW = "WINDOW"
    CONDITIONAL = "CONDITIONAL"

    @property
    def type(self) -> FlowType:
        return FlowType.DIRECT if self in _DIRECT_STRENGTH else FlowType.INDIRECT

    def then(self, later: "Subtype") -> "Subtype":
        """The subtype of a value that passes through this hop and then through `later`."""
        if later not in _DIRECT_STRENGTH:
            return later
        if self not in _DIRECT_STRENGTH:
            return self
        return self if _DIRECT_STRENGTH[self] >= _DIRECT_STRENGTH[later] else later


_DIRECT_STRENGTH = {Subtype.IDENTITY: 0, Subtype.TRANSFORMATION: 1, Subtype.AGGREGATION: 2}


class Confidence(StrEnum):
    EXACT = "exact"
    INFERRED = "inferred"
    OBSERVED = "observed"
    DECLARED = "declared"

    def combined(self, other: "Confidence") -> "Confidence":
        """The confidence of a conclusion that rests on both: a chain is as weak as its weakest link."""
        return other if self is Confidence.EXACT or other is Confidence.INFERRED else self


class Operation(StrEnum):
    """What a statement does to a dataset. SELECT is a read; the others are writes."""

    SELECT = "select"
    INSERT = "insert"
    UPDATE = "update"
    MERGE = "merge"
    DELETE = "delete"
    TRUNCATE = "truncate"
    CREATE = "create"
    DROP = "drop"
    ALTER = "alter"
    RENAME = "rename"
    EXCHANGE = "exchange"

    @property
    def loads(self) -> bool:
        """Whether it brings data. A CREATE or a RENAME does so only with a source, which the operation cannot tell."""
        return self in _LOADING

    @property
    def fills(self) -> bool:
        """Whether it is a load that adds rows, so that an empty table is no longer empty."""
        return self in _LOADING and self is not Operation.UPDATE

    @property
    def may_load(self) -> bool:
        """Whether it loads, or would with a source."""
        return self in _LOADING or self in (Operation.CREATE, Operation.RENAME)


_LOADING = frozenset({Operation.INSERT, Operation.UPDATE, Operation.MERGE, Operation.EXCHANGE})


class Naming(StrEnum):
    """How a job names a dataset, which decides what mends the job when the dataset moves."""

    MODEL = "model"
    LOGICAL_SCHEMA = "logical_schema"
    HARD_CODED = "hard_coded"
    SYNONYM = "synonym"


class History(StrEnum):
    """A column's part in a slowly changing dimension."""

    SURROGATE_KEY = "surrogate_key"
    NATURAL_KEY = "natural_key"
    OVERWRITE = "overwrite_on_change"
    ADD_ROW = "add_row_on_change"
    CURRENT_FLAG = "current_flag"
    START = "start"
    END = "end"


class ScenarioStatus(StrEnum):
    """Why a scenario version may still run, or that it does not. The first that applies is stored."""

    CALLED = "called"
    RUN = "run"
    LATEST = "latest"
    SUPERSEDED = "superseded"
