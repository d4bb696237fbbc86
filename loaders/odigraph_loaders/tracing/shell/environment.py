"""The variables and arguments of a script. A marker stands for one that is unknown, or has several possible values."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph_loaders.tracing.choices import Choices, explore
from odigraph_loaders.tracing.listing import MAX_TEXT, LimitError
from odigraph_loaders.tracing.placeholders import Placeholder, PlaceholderKind, PlaceholderResolver
from odigraph_loaders.tracing.task import PossibleValue

_EXPANSION = (
    r"\\(?P<escaped>[$`\"' ])|\$\((?P<output>(?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+)\)|`(?P<ticked>[^`]*+)`"
    r"|\$\{(?P<braced>\w+|[@*])(?::?[-=](?P<default>(?:\$\{\w+\}|[^{}])*+)|:?\?[^{}]*+|(?P<altered>[^{}]++))?\}"
    r"|\$(?P<name>[^\W\d]\w*|[\d$?#@*!])"
    r"|%%~?(?P<doubled>\w+)|%~?(?P<position>[\d*])|(?P<sign>[%!])(?P<batch>[^\W\d]\w*)(?P=sign)"
)
_IN_TEXT = re.compile(_EXPANSION)
_IN_WORD = re.compile(rf"""'(?P<single>[^']*+)'|"(?P<double>(?:\$\([^()]*\)|\\.|[^"])*+)"|{_EXPANSION}""", re.DOTALL)
_ALL_ARGUMENTS = re.compile(r'"?(?:\$\{?[@*]\}?|%\*)"?')
_BREAK = "\0"
"""Marks where an unquoted value falls apart into words."""
_MAX_VALUE = MAX_TEXT // 100

Arguments = tuple[str, ...]


class Word(NamedTuple):
    text: str
    quoted: bool = True
    """Otherwise the value of a marker in it may yet be several words."""


def has_blanks(text: str) -> bool:
    return re.search(r"\s", text) is not None


@dataclass(slots=True)
class ShellEnvironment:
    """Holds the variables and arguments of a script, and expands its words."""

    resolver: PlaceholderResolver
    run: Callable[[str], None]
    """It is given the commands whose output the script uses."""
    variables: dict[str, str] = field(default_factory=dict)
    script: str | None = None
    arguments: Arguments | None = None
    """This is None where nobody is known to give any."""
    batch: bool = False

    def assign(self, name: str, *values: str, perhaps: bool = False) -> None:
        """With `perhaps`, the assignment is in a branch, so the earlier value may stay."""
        key = name.upper() if self.batch or name.startswith("%") else name
        if perhaps and key in self.variables:
            values = (self.variables[key], *values)
        if any(len(value) > _MAX_VALUE for value in values):
            raise LimitError(f"The value of ${name} is longer than {_MAX_VALUE:,} characters")
        self.variables[key] = self._one_of(f"${name}", tuple(dict.fromkeys(values)))

    def united(self, outcomes: Iterable[Arguments | None]) -> Arguments | None:
        """Lists of arguments as one, whose markers take their values in step."""
        lists = tuple(dict.fromkeys(outcome for outcome in outcomes if outcome is not None))
        places = enumerate(zip_longest(*lists, fillvalue=""), 1)
        return tuple(self._one_of(f"${number}", values, lists) for number, values in places) if lists else None

    def words(self, written: Iterable[str]) -> list[Word]:
        return [word for each in written for word in self._words(each)]

    def splits(self, words: Sequence[Word]) -> list[Arguments]:
        """Returns each way in which the words fall apart.

        A marker takes its value only where that decides their number.
        """
        placeholders = self.resolver.placeholders
        loose = {text for text, quoted in words if not quoted and any(map(has_blanks, placeholders.pieces(text)))}

        def read(choices: Choices) -> Arguments:
            resolve = PlaceholderResolver(placeholders, choices, exact_only=True).resolve
            parts = (resolve(text).split() if text in loose and not quoted else [text] for text, quoted in words)
            return tuple(chain.from_iterable(parts))

        explored = explore(read, self.resolver.choices.answers)
        self.resolver.choices.steps += len(explored.results) - 1
        return explored.results if explored.every_combination else [*explored.results, (self._unknown("$*"),)]

    def split(self, words: Sequence[Word]) -> Arguments:
        return self.united(self.splits(words)) or ()

    def word(self, written: str) -> str:
        """Expands a word that stays whole, as the value in an assignment does."""
        return _IN_WORD.sub(self._in_word, written)

    def text(self, written: str) -> str:
        return _IN_TEXT.sub(self._expansion, written)

    def _words(self, written: str) -> Sequence[Word]:
        if self.arguments is not None and _ALL_ARGUMENTS.fullmatch(written):
            return [Word(argument) for argument in self.arguments]
        placeholder = self.resolver.placeholders.get(written)
        if (
            placeholder and placeholder.reason is not Reason.OS_COMMAND
        ):  # One of ODI's variables may hold a whole command line.
            return [Word(text) for text in self.resolver.resolve(written).split()]

        def with_breaks(match: re.Match[str]) -> str:
            value = self._in_word(match)
            return value if match[0][0] in "'\"\\" else re.sub(r"\s+", _BREAK, value)

        quoted = '"' in written or "'" in written
        texts = [text for text in _IN_WORD.sub(with_breaks, written).split(_BREAK) if text]
        return [Word(text, quoted or "\\ " in written) for text in texts or [""] * quoted]

    def _in_word(self, match: re.Match[str]) -> str:
        if match["single"] is not None:
            return match["single"]
        return self._expansion(match) if match["double"] is None else self.text(match["double"])

    def _expansion(self, match: re.Match[str]) -> str:
        if match["escaped"]:
            return match["escaped"]
        if (command := match["output"] or match["ticked"]) is not None:
            if not command.startswith("("):
                self.run(command)
            return self._unknown(f"$({command.strip().partition(' ')[0]})")
        if match[0][0] in "%!":
            return self._batch_expansion(match)
        name = match["braced"] or match["name"] or ""
        if name == "$":
            return self.resolver.placeholders.add(Placeholder("$$", Reason.OS_COMMAND, PlaceholderKind.SESSION))
        value = self._value(name)
        if not value and match["default"] is not None:
            return self.word(match["default"])
        return self._unknown(f"${name}") if value is None or match["altered"] else value

    def _batch_expansion(self, match: re.Match[str]) -> str:
        """Control-M's variables look like those of a batch file's loops."""
        if match["doubled"]:
            return self.variables.get(f"%%{match['doubled'].upper()}", match[0])
        value = self._value(match["batch"] or match["position"]) if match["batch"] or self.batch else None
        if value is not None:
            return value
        # In SQL the percent sign belongs to LIKE, and around one letter to a date's format.
        is_variable = match[0][0] == "%" and len(match["batch"] or "") != 1 and match["position"] != "*"
        return self._unknown(match[0]) if is_variable and match.re is _IN_WORD else match[0]

    def _value(self, name: str) -> str | None:
        if name == "0":
            return self.script
        if self.arguments is not None and name in ("@", "*"):
            return " ".join(self.arguments)
        if self.arguments is not None and re.fullmatch(r"[1-9][0-9]?", name):
            return "".join(self.arguments[int(name) - 1 : int(name)])
        return self.variables.get(name.upper() if self.batch and name.upper() in self.variables else name)

    def _one_of(self, label: str, values: Sequence[str], question: tuple[Arguments, ...] | None = None) -> str:
        if len(set(values)) == 1:
            return values[0]
        placeholder = Placeholder(label, Reason.OS_COMMAND, values=tuple(map(PossibleValue, values)), question=question)
        return self.resolver.placeholders.add(placeholder)

    def _unknown(self, label: str) -> str:
        return self.resolver.placeholders.add(Placeholder(label, Reason.OS_COMMAND))
