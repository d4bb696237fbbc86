"""The syntax tree of procedural code, whatever its language. SQL inside it stays text.

Nodes compare by identity, so that a declaration can stand for the thing that it declares.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.host import Path


class CallArgument(NamedTuple):
    name: str | None
    value: "Expression"
    out: bool = False
    """The caller marked it OUT or OUTPUT."""
    key: "Expression | None" = None


class ExpressionText(NamedTuple):
    """An expression's text."""

    text: str
    line: int


class NamePart(NamedTuple):
    """One step of a dotted name, with the arguments or subscripts that follow it."""

    name: str
    arguments: tuple[CallArgument, ...] | None = None


@dataclass(eq=False, slots=True)
class Constant:
    """`text` is empty for NULL."""

    text: str
    is_number: bool = False


@dataclass(eq=False, slots=True)
class DottedName:
    """A variable, a field, an element or a call: the grammar cannot tell them apart."""

    parts: tuple[NamePart, ...]
    line: int
    link: str | None = None

    @property
    def path(self) -> Path:
        return tuple(part.name for part in self.parts)


@dataclass(eq=False, slots=True)
class OperatorChain:
    """Operands and the operators between them. Precedence does not change what a value depends on."""

    operands: tuple["Expression", ...]
    operators: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class CaseExpression:
    conditions: tuple["Expression", ...]
    results: tuple["Expression", ...]


@dataclass(eq=False, slots=True)
class Sql:
    """A SQL statement, or a subquery in an expression."""

    text: str
    line: int


Expression = Constant | DottedName | OperatorChain | CaseExpression | Sql


class TypeName(NamedTuple):
    path: Path
    anchor: str | None = None
    """TYPE or ROWTYPE, after a percent sign."""


@dataclass(eq=False, slots=True)
class VariableDeclaration:
    """Also a parameter, or a field of a record type."""

    name: str
    type: TypeName | None = None
    default: Expression | None = None
    mode: Literal["in", "out", "in out", "constant"] = "in"
    source: ExpressionText | None = None
    """This is the text of its default."""


@dataclass(eq=False, slots=True)
class Cursor:
    name: str
    parameters: tuple[VariableDeclaration, ...]
    query: Sql
    returns: TypeName | None = None


@dataclass(eq=False, slots=True)
class Type:
    """A record or object type has `fields`. A collection, a subtype or a REF CURSOR has a `base`."""

    name: Path
    fields: tuple[VariableDeclaration, ...] | None = None
    base: TypeName | None = None
    is_collection: bool = False
    is_final: bool = True
    """No subtype can override its methods."""


@dataclass(eq=False, slots=True)
class ErrorCode:
    """PRAGMA EXCEPTION_INIT. `code` has no sign."""

    name: str
    code: str


@dataclass(eq=False, slots=True)
class Routine:
    """`body` is None in a specification or a forward declaration."""

    name: Path
    parameters: tuple[VariableDeclaration, ...]
    returns: TypeName | None
    body: "Block | None"
    line: int
    last_line: int


class Handler(NamedTuple):
    errors: tuple[str, ...]
    body: "Body"


@dataclass(eq=False, slots=True)
class Block:
    declarations: "Body"
    body: "Body"
    handlers: tuple[Handler, ...] = ()
    label: str | None = None


@dataclass(eq=False, slots=True)
class Package:
    """A package's specification or body, or the body of an object type."""

    name: Path
    block: Block
    is_body: bool
    line: int


@dataclass(eq=False, slots=True)
class Trigger:
    name: Path
    table: Path | None
    events: frozenset[str]
    rows: tuple[str, ...]
    """What the code calls the old and the new row."""
    columns: frozenset[str]
    """The columns of those rows that it names."""
    body: Block
    line: int
    disabled: bool = False


@dataclass(eq=False, slots=True)
class Assign:
    target: DottedName
    value: Expression
    source: str


@dataclass(eq=False, slots=True)
class Evaluate:
    """Expressions whose values go nowhere, as in PRINT. They may still call functions."""

    value: Expression


@dataclass(eq=False, slots=True)
class Invoke:
    name: DottedName


class Arm(NamedTuple):
    condition: Expression | None
    body: "Body"
    source: ExpressionText | None = None


@dataclass(eq=False, slots=True)
class Conditional:
    """IF or CASE. One arm always runs: the last has no condition."""

    arms: tuple[Arm, ...]


@dataclass(eq=False, slots=True)
class DynamicSql:
    """Dynamic SQL."""

    text: Expression
    line: int
    into: tuple[DottedName, ...] = ()
    using: tuple[CallArgument, ...] = ()
    returning: tuple[DottedName, ...] = ()


@dataclass(eq=False, slots=True)
class NumberRange:
    low: Expression
    high: Expression


Rows = Expression | DynamicSql | NumberRange


@dataclass(eq=False, slots=True)
class Loop:
    """A loop with neither `condition` nor `rows` ends only by a jump."""

    body: "Body"
    label: str | None = None
    condition: Expression | None = None
    rows: Rows | None = None
    variable: VariableDeclaration | None = None
    sweeps: str | None = None
    """The collection whose elements it visits, all of them and one at a time."""


@dataclass(eq=False, slots=True)
class Jump:
    kind: Literal["exit", "continue", "goto", "return", "raise"]
    label: str | None = None


@dataclass(eq=False, slots=True)
class Label:
    name: str


@dataclass(eq=False, slots=True)
class Yield:
    """Adds to a function's result: RETURN's value, PIPE ROW, RETURN NEXT or RETURN QUERY."""

    value: Rows
    is_row: bool = False
    source: ExpressionText | None = None


@dataclass(eq=False, slots=True)
class Open:
    cursor: DottedName
    rows: Rows | None = None


@dataclass(eq=False, slots=True)
class Fetch:
    cursor: DottedName
    into: tuple[DottedName, ...]


@dataclass(eq=False, slots=True)
class TableVariable:
    name: str
    columns: tuple[str, ...]


@dataclass(eq=False, slots=True)
class Untraceable:
    """Code that ends as a gap. `text` is searched for known tables."""

    reason: Reason
    detail: str
    line: int
    text: str = ""


@dataclass(eq=False, slots=True)
class Wrapped:
    name: Path
    line: int


@dataclass(eq=False, slots=True)
class Directive:
    """A client's command that changes what later statements mean."""

    kind: Literal["connect", "include", "spool"]
    argument: str
    line: int


Declaration = VariableDeclaration | Cursor | Type | ErrorCode | Routine | TableVariable
Control = Block | Conditional | Loop | Jump | Label
Action = Sql | Assign | Evaluate | Invoke | DynamicSql | Yield | Open | Fetch | Untraceable
Statement = Declaration | Control | Action | Package | Trigger | Wrapped | Directive
Body = tuple[Statement, ...]

NULL = Constant("")
UNKNOWN = OperatorChain(())
"""A value that stems from no table and is not known before the code runs."""


def when(condition: Expression, body: Body) -> Conditional:
    return Conditional((Arm(condition, body), Arm(None, ())))
