"""What one statement, or one target of a mapping, does to one table. Lines count in the step's code."""

from enum import StrEnum
from typing import NamedTuple

from odigraph.model import History


class LoadMode(StrEnum):
    APPEND = "append"
    REPLACE = "replace"
    """The load itself removes the old rows, or creates the table from its query."""
    MERGE = "merge"
    SLOWLY_CHANGING = "slowly_changing"
    UPDATE = "update"
    DELETE = "delete"


class Formula(NamedTuple):
    """One named value on the way to the target: of a component, a CTE, a cursor, a variable or the target itself."""

    name: str
    """The name is such as `AGGREGATE.TOTAL` or `earned`, and empty where the code gives it none."""
    text: str
    """The text is as written, and uncut."""
    line: int | None = None
    inputs: tuple[int, ...] = ()
    """The positions, in the load's `formulas`, of those that the text names."""
    sources: tuple[str, ...] = ()
    """The ids of the columns that the text names, or of datasets where the column is not known."""
    routine: str | None = None
    """The name of the stored code that holds the text, where the step's own code does not."""
    source_lines: tuple[int, ...] = ()
    """The line that names each of the `sources`. Empty where that is `line` for all."""
    on_source: bool = False
    """The lines count in the step's source command."""


class RuleKind(StrEnum):
    JOIN = "join"
    LOOKUP = "lookup"
    FILTER = "filter"
    GROUP = "group"
    HAVING = "having"
    DISTINCT = "distinct"
    SET = "set"
    MATCH = "match"
    """What pairs new rows with the target's, as the ON of a MERGE does."""


class Rule(NamedTuple):
    """Something that decides which rows are loaded. Fields that a formula has too mean the same."""

    kind: RuleKind
    text: str
    line: int | None = None
    inputs: tuple[int, ...] = ()
    sources: tuple[str, ...] = ()
    name: str = ""
    """The component, or the table that is joined."""
    type: str = ""
    """A join or lookup is `inner`, `left`, `right`, `full`, `cross` or `natural`. A set has its operator."""
    note: str = ""
    """What else a reader must know, such as which row a lookup takes where several match."""
    source_lines: tuple[int, ...] = ()
    on_source: bool = False


class TargetColumn(NamedTuple):
    name: str
    formulas: tuple[int, ...] = ()
    """Positions in the load's `formulas`. Each branch of a UNION or a MERGE may give one."""
    inserted: bool = True
    updated: bool = True
    """It counts only in the modes that update."""
    checked_not_null: bool = False
    """Flow control rejects a row in which it is null."""
    history: History | None = None


class Query(NamedTuple):
    """A mapping's or an interface's rows as one SELECT, which gives the load's `columns` in their order.

    Variables are written `#PROJECT.NAME` and sequences `#PROJECT.NAME_NEXTVAL`, and a fact of the session
    `odiRef.getSession("SESS_NO")`, all as in a step's `sql`. User functions are expanded.
    """

    sql: str
    dialect: str
    tables: tuple[tuple[str, str], ...] = ()
    """Each table or file as the SQL spells it, with its dataset's id."""
    uses: tuple[str, ...] = ()
    """The ids of its variables and sequences."""
    problems: tuple[str, ...] = ()
    """Why the SQL is not the whole truth. With any, it must not be run or taken as proof."""
    other_dialects: tuple[str, ...] = ()
    """The dialects of the expressions that ODI runs on a source of another technology."""


class Load(NamedTuple):
    target: str
    """A dataset's id. A work table has one too, though the graph may not hold it."""
    mode: LoadMode
    line: int | None = None
    columns: tuple[TargetColumn, ...] = ()
    """The columns that the load fills."""
    formulas: tuple[Formula, ...] = ()
    rules: tuple[Rule, ...] = ()
    key: tuple[str, ...] = ()
    """The columns by which new rows are matched with the target's."""
    checks: tuple[str, ...] = ()
    """Each is `flow_control`, `static_control` or `recycles_errors`. The dataset has the keys and constraints."""
    query: Query | None = None
    """There is none for SQL, whose step has its `sql`."""
