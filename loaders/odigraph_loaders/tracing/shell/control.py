"""The keywords and assignments of a script. Every branch is taken to run, and a loop runs once with all its values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from odigraph_loaders.tracing.shell.commands import SimpleCommand
from odigraph_loaders.tracing.shell.environment import Arguments, ShellEnvironment

_OPENS = frozenset({"if", "for", "while", "until", "case", "{"})
_CLOSES = frozenset({"fi", "done", "esac", "}"})
_DECLARES = frozenset({"export", "readonly", "local", "declare", "typeset"})
_PREFIXES = frozenset({"then", "else", "elif", "do", "!", "nohup", "time", "exec", "env", "sudo", "call", "set"})
_KEYWORDS = _OPENS | _CLOSES | _DECLARES | _PREFIXES
# An assignment is sh's NAME=value, a batch file's "NAME=value" or PowerShell's $NAME=value.
_ASSIGNMENT = re.compile(r'(?P<quote>")?\$?(?P<name>[^\W\d]\w*)=(?P<value>.*?)(?(quote)")', re.DOTALL)
# A batch file's IF goes on with "not exist file", "%A% equ 1" or "%A%==x", and then with its command.
_BATCH_CONDITION = re.compile(
    r"(?:/i )?(?:not )?(?:(?:exist|defined|errorlevel) \S+"
    r"|[^\s\[]\S* (?:equ|neq|lss|leq|gtr|geq) \S+|[^\s\[]\S*? ?== ?\S+)",
    re.IGNORECASE,
)


class _Block(NamedTuple):
    keyword: str
    is_branch: bool
    arguments: list[Arguments | None]
    """These are the arguments at its start, and at the end of each of its branches so far."""


class ShellControl:
    """Follows the keywords of one run of a script or function.

    With `perhaps`, that run is in a branch of its caller.
    """

    def __init__(self, environment: ShellEnvironment, *, perhaps: bool = False) -> None:
        self._environment = environment
        self._perhaps = perhaps
        self._blocks: list[_Block] = []

    def is_conditional(self, command: SimpleCommand) -> bool:
        return self._perhaps or command.is_chained or any(block.is_branch for block in self._blocks)

    def enter(self, command: SimpleCommand, following: Iterator[SimpleCommand]) -> list[str]:
        """Acts on the keywords and assignments that a command begins with, and returns its other words."""
        environment, words = self._environment, command.words
        if self._is_pattern(command):
            self._next_branch()
            return []
        while words and (keyword := words[0].lower().lstrip("@")) in _KEYWORDS:
            self._nest(keyword, command)
            words = self._after(keyword, words[1:])
            if keyword == "for":
                in_brackets = words[1:] == ["in"] and command.after == "("
                self._loop(words + (next(following, command).words if in_brackets else []))
                return []
        if words[1:2] == ["="] and words[0].startswith("$"):
            words = self._powershell_assignment(words[0], words[2:])
        while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            value = (environment.text if assignment["quote"] else environment.word)(assignment["value"])
            environment.assign(assignment["name"], value, perhaps=self.is_conditional(command))
            words = words[1:]
        if words[:1] == ["shift"]:
            self._shift(words[1:], perhaps=command.is_chained)
        return words

    def _is_pattern(self, command: SimpleCommand) -> bool:
        in_case = bool(self._blocks) and self._blocks[-1].keyword == "case"
        return in_case and command.after == ")" and command.before in ("\n", ";;", "|") and len(command.words) == 1

    def _nest(self, keyword: str, command: SimpleCommand) -> None:
        environment, blocks = self._environment, self._blocks
        if keyword in _OPENS:
            blocks.append(_Block(keyword, keyword != "{" or command.is_chained, [environment.arguments]))
        elif keyword in ("else", "elif"):
            self._next_branch()
        elif keyword in _CLOSES and blocks and (keyword != "}" or blocks[-1].keyword == "{"):
            block = blocks.pop()
            if block.is_branch:
                environment.arguments = environment.united([*block.arguments, environment.arguments])

    def _next_branch(self) -> None:
        if self._blocks:
            outcomes = self._blocks[-1].arguments
            outcomes.append(self._environment.arguments)
            self._environment.arguments = outcomes[0]

    def _after(self, keyword: str, words: list[str]) -> list[str]:
        """Returns the words that are left once the keyword has taken its own."""
        environment, batch = self._environment, self._environment.batch
        if keyword == "set" and words[:1] == ["--"]:
            environment.arguments = environment.split(environment.words(words[1:]))
        if keyword == "case" or (keyword == "set" and words and words[0][0] in "-+"):
            return []
        if keyword in _DECLARES:
            return [word for word in words if _ASSIGNMENT.fullmatch(word) or "$" in word]
        if batch and keyword == "set" and words and _ASSIGNMENT.fullmatch(words[0]):
            return [" ".join(words)]
        # What a batch file's condition guards follows on the same line. No word ends its block.
        if batch and keyword == "if" and (test := _BATCH_CONDITION.match(" ".join(w.replace(" ", "_") for w in words))):
            return words[len(test[0].split()) :]
        return words

    def _powershell_assignment(self, variable: str, words: list[str]) -> list[str]:
        """A value is assigned as sh would assign it. A command runs, and what it gives is not known."""
        if words and words[0][0] in "\"'$0123456789":
            return [f"{variable}={words[0]}"]
        self._environment.variables.pop(variable[1:], None)
        return words

    def _loop(self, words: list[str]) -> None:
        environment = self._environment
        if len(words) == 1 or words[1:2] == ["in"]:
            splits = environment.splits(environment.words(words[2:] or ['"$@"']))
            values = [value for split in splits for value in split]
            if environment.batch:
                values = [item for value in values for item in value.split(",") if item]
            environment.assign(words[0], *(values or [""]))

    def _shift(self, operands: list[str], *, perhaps: bool) -> None:
        environment = self._environment
        if (before := environment.arguments) is not None:
            count = int(operands[0]) if operands and re.fullmatch(r"[0-9]{1,2}", operands[0]) else 1
            environment.arguments = environment.united([before] * perhaps + [before[count:]])


def read_function(header: SimpleCommand, following: Iterator[SimpleCommand]) -> tuple[str, list[SimpleCommand]]:
    """Returns a function's name and its body, which is taken out of `following`."""
    name, *rest = [word for word in header.words if word != "function"] or [""]
    body = [SimpleCommand(header.line, rest)]
    depth = rest.count("{") - rest.count("}")
    while (depth > 0 or not (rest or body[1:])) and (command := next(following, None)):
        body.append(command)
        depth += command.words.count("{") - command.words.count("}")
    return name, body
