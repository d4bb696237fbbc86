"""Printing. Data goes to stdout and messages to stderr, and a name from a repository is never more than text."""

import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

import typer

from odigraph.errors import OdigraphError
from odigraph.iterables import batched
from odigraph.queries.formats import csv_lines, json_lines
from odigraph.wording import UNPRINTABLE

_LINES_PER_WRITE = 500
_CLOSED_PIPE = 141
"""What a shell reports for a process that SIGPIPE ended."""

_ASCII_SIGNS = str.maketrans({"├": "|", "└": "`", "│": "|", "─": "-", "→": ">", "…": "..."})
_LOGIN = re.compile(r"(\w://?[^\s:/@]{1,130}:|\w:(?!/)(?=\S{1,200}@[\w.-]+:\d))\S{1,200}@")

Style = Literal["bold", "dim", "red", "green", "yellow", "magenta", "cyan"]


class Styled(NamedTuple):
    text: str
    style: Style


Line = str | Sequence[str | Styled]


def prepare_streams() -> None:
    """Files and pipes get UTF-8 whatever the locale. A terminal keeps its own encoding."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # A scheduler may start a process with it closed.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def printable(text: str) -> str:
    """One line of text that a terminal shows as it is."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.expandtabs(4))


def without_passwords(message: str) -> str:
    """For a message that repeats an argument, which may be a URL that is mistyped or in the wrong place."""
    return _LOGIN.sub(r"\1REDACTED@", message)


def print_message(text: str) -> None:
    """A message that nobody can read is dropped, so that the exit code stays the command's own."""
    try:
        typer.echo("\n".join(map(printable, without_passwords(text).split("\n"))), err=True)
    except OSError:
        _discard(sys.stderr)


def print_lines(lines: Iterable[Line]) -> None:
    """Text for a person. Styles show only on a terminal, and not with NO_COLOR."""
    terminal = sys.stdout.isatty()
    coloured = terminal and not os.environ.get("NO_COLOR")
    rendered = (
        "".join(_render(part, coloured) for part in ([line] if isinstance(line, str) else line)).rstrip() + "\n"
        for line in lines
    )
    plain_signs = terminal and not sys.stdout.encoding.lower().startswith("utf")
    print_raw((line.translate(_ASCII_SIGNS) for line in rendered) if plain_signs else rendered)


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
        _discard(sys.stdout)
        raise typer.Exit(_CLOSED_PIPE) from None
    except OSError as error:
        _discard(sys.stdout)
        raise OdigraphError(f"The output is incomplete: {error.strerror}.") from error


def _discard(stream: TextIO) -> None:
    """Otherwise Python would try to write the rest once more as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
