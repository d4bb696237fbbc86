"""What the interpreter hands on: each call of a program that it cannot follow itself."""

import re
from collections.abc import Sequence
from typing import NamedTuple

PRINTERS = frozenset({"echo", "printf", "cat", "grep", "head", "tail", "tee", "type"})
"""They move no data as long as they only print it."""
_FIND_TEST = re.compile(r"-(?:i?name|type|maxdepth|[acm](?:time|min)|newer)")
"""Windows has a `find` too, which prints the lines of a file."""
_FIND_ACTION = re.compile(r"-(?:exec|ok)(?:dir)?|-delete|-f(?:print[f0]?|ls)")


class ProgramOutput(NamedTuple):
    path: str
    append: bool


class ProgramCall(NamedTuple):
    words: Sequence[str]
    line: int
    """The line is counted in the outermost script."""
    directory: str = ""
    script: str | None = None
    """The outermost of the scripts and functions that were called on the way."""
    typed: str | None = None
    """Its standard input. `@PATH` stands for a file's content, as SQL*Plus would take it."""
    output: ProgramOutput | None = None
    """This is where it prints to, unless that is a log."""

    @property
    def program(self) -> str:
        return program_name(self.words[0])

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not is_option(word)]

    @property
    def lists_files(self) -> bool:
        """Returns whether the program only prints the names of files. `find` does, unless it is told to act on them."""
        if self.program == "find":
            return any(map(_FIND_TEST.fullmatch, self.words)) and not any(map(_FIND_ACTION.fullmatch, self.words))
        return self.program in ("ls", "dir")

    @property
    def printed(self) -> str | None:
        """Returns what the call prints, or None where that is not known."""
        program, arguments = self.program, self.words[1:]
        if program in ("echo", "printf"):
            return " ".join(arguments)
        if program == "cat" and not arguments:
            return self.typed
        return "\n".join(f"@{path}" for path in arguments) if program == "cat" and not self.output else None


class ProgramHandler:
    """Receives the calls that a script makes. Each subclass overrides those that bear on its lineage."""

    heeds_all = False
    """Otherwise a program with several possible names is not told apart, unless one of them can be followed."""

    def script_text(self, path: str) -> str | None:
        """Returns a script that is known in some other way than as a harvested shell script."""
        return None

    def start(self, call: ProgramCall) -> None:
        """Handles a launcher of scenarios or load plans."""

    def run(self, call: ProgramCall) -> None:
        """Handles any other program."""

    def redirect(self, call: ProgramCall, output: ProgramOutput) -> None:
        """What any command prints goes into a file."""

    def recur(self, call: ProgramCall) -> None:
        """Handles a script or function that is running already. It is not followed again."""


def program_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().lstrip("@").removesuffix(".exe")


def is_option(word: str) -> bool:
    return word.startswith("-") or re.fullmatch(r"/\w", word) is not None
