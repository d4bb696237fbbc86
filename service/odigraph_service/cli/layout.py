"""Shapes for terminal text: trees, tables, wrapped paragraphs and shortened lists."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field

from odigraph_service.cli.output import Line, Styled, printable

_WIDEST = 120


@dataclass(slots=True)
class TreeNode:
    """One line of a tree, with the lines below it."""

    label: Sequence[str | Styled]
    children: list["TreeNode"] = field(default_factory=list)


def tree(root: TreeNode) -> Iterator[Line]:
    pending = [(root, "", "")]
    while pending:
        branch, joint, indent = pending.pop()
        yield [Styled(joint, "dim"), *branch.label]
        for number, child in enumerate(reversed(branch.children)):
            pending.append((child, indent + ("├─ " if number else "└─ "), indent + ("│  " if number else "   ")))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> Iterator[Line]:
    """Aligned columns for `print_lines`. An empty header prints none."""
    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        text = indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield [Styled(text, "bold")] if header and not number else text


def wrapped(text: str, lead: Styled | str = "") -> Iterator[Line]:
    """`lead` starts the first line, and the others are indented to match it."""
    margin = len(lead if isinstance(lead, str) else lead.text)
    width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - margin, 30)
    for number, line in enumerate(
        textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
    ):
        yield [" " * margin if number else lead, line]


def and_more(number: int) -> str:
    return f"and {number:,} more: --all shows them."


def left_out(items: Sized, most: int | None, indent: str = "") -> Iterator[Line]:
    """Follows `items[:most]`, and says how many that cut off."""
    if most is not None and len(items) > most:
        yield [Styled(indent + and_more(len(items) - most), "dim")]


def heading(text: str) -> Iterator[Line]:
    yield ""
    yield [Styled(text, "bold")]


def provenance(context: str | None, harvested_at: str) -> Line:
    where = f"Context {context}" if context else "No context"
    return [Styled(f"{where}, harvested {harvested_at}.", "dim")]
