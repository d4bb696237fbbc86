"""The seam between one SQL statement and the procedural code around it."""

from collections.abc import Sequence
from typing import NamedTuple

from odigraph_loaders.sql.notes import NO_NOTES, Note, Notes, WriteNotes
from odigraph_loaders.trace import OutputColumn, Table, ValueOrigin

Path = tuple[str, ...]
"""A dotted name, folded, without its subscripts: `l(i).x` is ("L", "X"). A sigil stays: (":NEW", "X"), ("@v",)."""


Index = str | Path
"""A subscript as SQL writes it: a literal's text or a variable's name. It is an empty Path for any other expression."""


class VariableReference(NamedTuple):
    """A variable, or a part of one."""

    path: Path
    indexes: tuple[tuple[Index, ...], ...] = ()
    """Each part of the path has the subscripts that follow it."""


class HostValue(NamedTuple):
    """What a value depends on. A record, or a collection of records, also has `fields`, in order."""

    origins: frozenset[ValueOrigin] = frozenset()
    fields: tuple[OutputColumn, ...] | None = None
    row: "NamedRow | None" = None
    notes: Notes = NO_NOTES
    """The formulas that gave it."""
    field_notes: Notes = NO_NOTES
    """One for each of its fields."""


class NamedRow(NamedTuple):
    """A %ROWTYPE record of a table whose columns are not known, but for those that were filled by name."""

    table: Table
    columns: tuple[OutputColumn, ...]


class HostArgument(NamedTuple):
    """An argument of a call. `name` is set for `name => value`."""

    name: str | None
    value: HostValue


class StatementResult(NamedTuple):
    """What a statement hands back: a query's columns, or the values of RETURNING or OUTPUT."""

    outputs: tuple[OutputColumn, ...] = ()
    shaping: frozenset[ValueOrigin] = frozenset()
    """What filters, joins, groups or sorts the rows, and any table whose star could not be expanded."""
    into: tuple[VariableReference, ...] = ()
    """The variables that receive the outputs: `INTO a, b`, `BULK COLLECT INTO l` or `SELECT @a = x`."""
    complete: bool = True
    """This is False where the outputs are not all known, so that their positions cannot be trusted."""


class Host:
    """Resolves the names that are not columns. This base class knows none; procedural code overrides it."""

    routine: str | None = None
    """The harvested code that holds the statement."""
    fixed_line: int | None = None
    """This is the line of the EXECUTE that runs the statement, whose own lines are not the script's."""

    def take(self, written: Sequence[WriteNotes], outputs: Sequence[Note], rules: Sequence[Note]) -> None:
        """Receives the notes on a statement that was understood."""

    def variable(self, path: Path) -> HostValue | None:
        """Returns the value of a variable, field or bind. A column that is known to exist hides it."""
        return None

    def element(self, reference: VariableReference) -> HostValue | None:
        """Does what `variable` does, for a name with brackets such as `l(i).x`."""
        return self.variable(reference.path)

    def is_unset(self, path: Path) -> bool:
        """Returns whether it is a variable that can only be NULL here."""
        return False

    def assign(self, path: Path, value: HostValue) -> None:
        """Assigns a variable that the statement sets for each row, as in `SET @total = @total + amount`."""

    def knows(self, path: Path) -> bool:
        """Returns False where a call is certainly of a built-in, which spares building its arguments for `call`."""
        return False

    def free(self, path: Path) -> HostValue | None:
        """Returns the value of a name that nothing else explains."""
        return None

    def call(self, path: Path, arguments: Sequence[HostArgument] | None, line: int) -> HostValue | None:
        """Returns a function's result.

        None, for a built-in or a function whose body is absent, lets the arguments flow.

        A name without brackets has None for `arguments`, and may as well be a column.
        """
        return None
