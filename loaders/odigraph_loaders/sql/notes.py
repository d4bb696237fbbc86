"""The formulas and conditions of SQL and procedural code, noted as they are traced. Tracing never depends on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from odigraph.logic.form import LoadMode, RuleKind
from odigraph_loaders.trace import Table

MAX_ASSIGNMENTS = 100
"""At most so many assignments are kept behind one value: in a row, or as alternatives."""

Mention = tuple[Table, str | None, int | None]
"""A table's column, or the table where the column is unknown, and the line that names it."""


@dataclass(eq=False, slots=True)
class Note:
    """A formula, or with a `kind` a rule. One without text only gathers its inputs, as a column of a UNION does."""

    text: str
    line: int | None
    inputs: list["Note"]
    sources: list[Mention]
    name: str = ""
    routine: str | None = None
    """The harvested code that holds the text."""
    rules: Sequence["Note"] = ()
    """What chose the row, where the value comes from a cursor or a SELECT INTO."""
    kind: RuleKind | None = None
    type: str = ""
    remark: str = ""
    depth: int = 0
    """How many assignments lie behind it, one after another."""

    def deepen(self, depth: int) -> None:
        """Without a limit, a script that assigns and inserts in turn would take quadratic space."""
        self.depth = depth + 1
        if self.depth > MAX_ASSIGNMENTS:
            self.depth, self.inputs = 0, [_LEFT_OUT]


_LEFT_OUT = Note(f"(earlier assignments are left out, since there are more than {MAX_ASSIGNMENTS})", None, [], [])


def negated(test: Note) -> Note:
    """Returns what holds in the ELSE of a test."""
    return Note(
        f"NOT ({test.text})",
        test.line,
        test.inputs,
        test.sources,
        "ELSE",
        test.routine,
        kind=test.kind,
        depth=test.depth,
    )


class WriteNotes(NamedTuple):
    """What a statement does to one table."""

    table: Table
    mode: LoadMode
    columns: Mapping[str, Sequence[Note]]
    rules: Sequence[Note]
    inserted: frozenset[str] | None = None
    """This and `updated` are the columns that each branch of a MERGE fills."""
    updated: frozenset[str] | None = None


class Notes(tuple[()]):
    """Carries notes on a value. All instances are equal, so a loop or a recursion settles just as it would without.

    It is an empty tuple because values are compared and hashed all the time, and a dataclass would do that in Python.
    """

    all: tuple[Note, ...] = ()


NO_NOTES = Notes()


def notes(*parts: Iterable[Note]) -> Notes:
    carried = Notes()
    carried.all = tuple(dict.fromkeys(note for part in parts for note in part))
    return carried


def united_notes(left: Notes, right: Notes) -> Notes:
    """A later pass of a loop notes the same text again, with more inputs. That note replaces the earlier one."""
    if left is right or not right.all:
        return left
    if not left.all:
        return right
    both = [*{(note.line, note.text or id(note), note.name): note for note in (*left.all, *right.all)}.values()]
    return notes(both if len(both) <= MAX_ASSIGNMENTS else [_LEFT_OUT, *both[1 - MAX_ASSIGNMENTS :]])
