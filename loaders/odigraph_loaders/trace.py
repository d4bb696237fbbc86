"""What tracing yields, whether of SQL, a tool call or a mapping. Lines count from 1 in the traced text."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.ids import column_id, node_id
from odigraph.logic.form import Load
from odigraph.model import Confidence, Kind, Naming, Operation, Subtype


class Table(NamedTuple):
    """A resolved dataset. `database` and `schema` are empty where they are unknown."""

    database: str
    schema: str
    name: str
    is_file: bool = False
    ignores_case: bool = False
    """Its database matches names in any letter case, as SQL Server does."""

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


@lru_cache(maxsize=65_536)
def dataset_id(table: Table) -> str:
    schema, name = (table.schema.upper(), table.name.upper()) if table.ignores_case else (table.schema, table.name)
    return node_id(Kind.DATASET, table.database, schema, name)


def column_id_of(table: Table, column: str) -> str:
    """A file's columns match in any case, as they do in ODI's file driver."""
    return column_id(dataset_id(table), column.upper() if table.ignores_case or table.is_file else column)


class ValueOrigin(NamedTuple):
    """A column that a value depends on, and how. `column` is None where only the table is known."""

    table: Table
    column: str | None
    subtype: Subtype = Subtype.IDENTITY
    confidence: Confidence = Confidence.EXACT


class TracedFlow(NamedTuple):
    """A flow into a table. `column` is None where the origin shapes all rows, or where only the tables are known."""

    origin: ValueOrigin
    target: Table
    column: str | None
    line: int | None = None
    expression: str | None = None


class Access(NamedTuple):
    """One statement's use of one table."""

    table: Table
    operation: Operation
    line: int | None = None
    columns: frozenset[str] = frozenset()
    """Every column that it names or that a star or a positional insert stands for, whether or not a value flows."""
    any_column: bool = False
    """It may depend on columns that are not listed, as a star over an unknown table does."""
    clears: bool = False
    """No old row is left: TRUNCATE, DROP, or DELETE without a condition."""
    guarded: bool = False
    """Its failure is swallowed, by an exception handler that does not raise again or by IF [NOT] EXISTS."""
    naming: Naming = Naming.HARD_CODED
    through: str | None = None
    """The code of the model, the logical schema or the synonym that supplies the name."""
    confidence: Confidence = Confidence.EXACT
    block: int | None = None
    """The number of the outermost Oracle PL/SQL block that holds it."""
    dynamic: bool = False
    """Its block compiles without the table, and fails only on reaching it."""
    handler: int | None = None
    """The number of the innermost exception handler that swallows its errors at run time."""
    reshapes: bool = False
    """An ALTER adds, drops or renames a column."""
    mentions: tuple[tuple[str, int], ...] = ()
    """Each time that the text names a column, with how many lines below `line` it does."""


class Gap(NamedTuple):
    """Something that could not be traced, and why."""

    reason: Reason
    detail: str
    line: int | None = None
    mentions: tuple[Table, ...] = ()
    """The known tables that the untraced code names."""
    subject: str | None = None
    """What a setting must name to close it, such as a variable or a link. Gaps with one subject have one cause."""


class Call(NamedTuple):
    """A job that the code runs: stored code, a scenario or a load plan."""

    job: str
    """Its node id."""
    line: int | None = None
    guarded: bool = False
    asynchronous: bool = False
    after_accesses: int = 0
    """How many of the trace's accesses happen before it."""
    block: int | None = None
    dynamic: bool = False
    handler: int | None = None


class DefinedColumn(NamedTuple):
    name: str
    type: str | None = None


class Definition(NamedTuple):
    """A table or view that the code creates. `columns` is None where they are unknown."""

    table: Table
    type: Literal["table", "view", "materialized_view", "temporary", "external"]
    columns: tuple[DefinedColumn, ...] | None
    line: int | None = None


class OutputColumn(NamedTuple):
    """One column of a query's result. `name` is None for an expression without an alias."""

    name: str | None
    origins: frozenset[ValueOrigin]


class Input(NamedTuple):
    """A value that comes into SQL from outside: a variable, or a column of the source command."""

    label: str
    """The label is as the user wrote it, such as `#SALES.REGION`. Evidence and gaps show this."""
    origins: frozenset[ValueOrigin] = frozenset()


def marker(number: int) -> str:
    """Returns the word that stands in SQL text for a pasted Input.

    It is legal in a name, and found in any letter case.
    """
    return f"ODIPASTE{number}X"


MARKER = re.compile(marker(0).replace("0", r"\d+"), re.IGNORECASE)
UPPER_MARKER = re.compile(MARKER.pattern)
"""This searches text that is in upper case, many times faster."""


@dataclass(slots=True)
class Trace:
    """All that tracing has found in one text."""

    flows: list[TracedFlow] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    """The accesses are in the order in which they happen. A statement's reads come before its writes."""
    gaps: list[Gap] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    uses: set[str] = field(default_factory=set)
    """Node ids of the variables, user functions and sequences that the code uses."""
    outputs: list[OutputColumn] = field(default_factory=list)
    """The result columns of the last bare query."""
    shaping: frozenset[ValueOrigin] = frozenset()
    """What filters, joins, groups or sorts that query's rows, and any table whose star could not be expanded."""
    pasted_as_code: set[str] = field(default_factory=set)
    """Markers that stood in a name or as SQL text rather than as a value. Each has a gap."""
    loads: list[Load] = field(default_factory=list)
    result: Load | None = None
    """The formulas and rules of the last bare query, as a load without a target."""

    def extend(self, later: "Trace") -> None:
        for call in later.calls:
            self.calls.append(call._replace(after_accesses=call.after_accesses + len(self.accesses)))
        self.flows += later.flows
        self.accesses += later.accesses
        self.gaps += later.gaps
        self.loads += later.loads
        self.definitions += later.definitions
        self.uses |= later.uses
        self.pasted_as_code |= later.pasted_as_code
        if later.outputs or later.shaping:
            self.outputs, self.shaping, self.result = later.outputs, later.shaping, later.result
