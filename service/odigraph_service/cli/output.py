"""Printing. Data goes to stdout and messages to stderr, and a name from a repository is never more than text."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import typer

from odigraph.errors import OdigraphError
from odigraph.iterables import batched
from odigraph.queries.formats import csv_lines, json_lines
from odigraph.wording import UNPRINTABLE

_LINES_PER_WRITE = 500
_CLOSED_PIPE = 141
"""What a shell reports for a process that SIGPIPE ended."""

_LOGIN = re.compile(r"(\w://?[^\s:/@]{1,130}:|\w:(?!/)(?=\S{1,200}@[\w.-]+:\d))\S{1,200}@")

Style = Literal["bold", "dim", "red", "green", "yellow", "magenta", "cyan"]


class Styled(NamedTuple):
    text: str
    style: Style


Line = str | Sequence[str | Styled]


def printable(text: str) -> str:
    """One line of text that a terminal shows as it is."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.expandtabs(4))


def without_passwords(message: str) -> str:
    """For a message that repeats an argument, which may be a URL that is mistyped or in the wrong place."""
    return _LOGIN.sub(r"\1REDACTED@", message)


def print_message(text: str) -> None:
    print(*map(printable, without_passwords(text).split("\n")), sep="\n", file=sys.stderr)


def print_lines(lines: Iterable[Line]) -> None:
    """Text for a person. Styles show only on a terminal, and not with NO_COLOR."""
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print_raw(
        "".join(_render(part, coloured) for part in ([line] if isinstance(line, str) else line)).rstrip() + "\n"
        for line in lines
    )


def _render(part: str | Styled, coloured: bool) -> str:
    if isinstance(part, str):
        return printable(part)
    text = printable(part.text)
    if not coloured:
        return text
    if part.style == "dim":
        return typer.style(text, dim=True)
    return typer.style(text, bold=True, fg=None if part.style == "bold" else part.style)


def print_json(value: object) -> None:
    print_raw(json_lines(value))


def print_csv(rows: Iterable[object], fields: Sequence[str]) -> None:
    print_raw(csv_lines(rows, fields))


def print_raw(pieces: Iterable[str]) -> None:
    """Text that is already escaped for its format. Ends quietly when the reader, such as `head`, has had enough."""
    try:
        for batch in batched(pieces, _LINES_PER_WRITE):
            typer.echo("".join(batch), nl=False, color=True)
    except BrokenPipeError:
        _discard_output()
        raise typer.Exit(_CLOSED_PIPE) from None
    except OSError as error:
        _discard_output()
        raise OdigraphError(f"The output is incomplete: {error.strerror}.") from error


def _discard_output() -> None:
    """Otherwise Python would try to write the rest once more as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> Iterator[Line]:
    """Aligned columns for `print_lines`. An empty header prints none."""
    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        text = indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield [Styled(text, "bold")] if header and not number else text
