"""The variables of a shell script."""

import re
from collections.abc import Callable, Sequence

from odigraph.gap_reasons import Reason
from odigraph_loaders.commands.listing import MAX_TEXT, LimitError
from odigraph_loaders.commands.pastes import Nature, Paste, Pastes
from odigraph_loaders.commands.task import Possible

_EXPANSION = (
    r"\\(?P<escaped>[$`\"' ])|\$\((?P<output>(?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+)\)|`(?P<ticked>[^`]*+)`"
    r"|\$\{(?P<braced>\w+)(?::?[-=](?P<default>[^{}]*+)|(?P<altered>[^{}]++))?\}|\$(?P<name>[^\W\d]\w*|[\d$?#@*!])"
    r"|%(?P<batch>[^\W\d]\w+)%|%~?(?P<position>\d)\b"
)
_IN_TEXT = re.compile(_EXPANSION)
_IN_WORD = re.compile(rf"""'(?P<single>[^']*+)'|"(?P<double>(?:\$\([^()]*\)|\\.|[^"])*+)"|{_EXPANSION}""", re.DOTALL)
_MAX_VALUE = MAX_TEXT // 100


class Environment:
    """`run` is given the commands whose output the script uses."""

    def __init__(self, pastes: Pastes, run: Callable[[str], None]) -> None:
        self._pastes = pastes
        self._run = run
        self.variables: dict[str, str] = {}
        self.arguments: Sequence[str] = ()

    def assign(self, name: str, *values: str, perhaps: bool = False) -> None:
        """With `perhaps`, the assignment is in a branch, so the earlier value may stay."""
        if perhaps and name in self.variables:
            values = (self.variables[name], *values)
        if any(len(value) > _MAX_VALUE for value in values):
            raise LimitError(f"The value of ${name} is longer than {_MAX_VALUE:,} characters")
        possible = tuple(map(Possible, dict.fromkeys(values)))
        paste = Paste(f"${name}", Reason.OS_COMMAND, values=possible)
        self.variables[name] = values[0] if len(possible) == 1 else self._pastes.add(paste)

    def word(self, written: str) -> str:
        return _IN_WORD.sub(self._in_word, written)

    def text(self, written: str) -> str:
        return _IN_TEXT.sub(self._expansion, written)

    def _in_word(self, match: re.Match[str]) -> str:
        if match["single"] is not None:
            return match["single"]
        return self._expansion(match) if match["double"] is None else self.text(match["double"])

    def _expansion(self, match: re.Match[str]) -> str:
        if match["escaped"]:
            return match["escaped"]
        if (command := match["output"] or match["ticked"]) is not None:
            if not command.startswith("("):
                self._run(command)
            return self._unknown(f"$({command.strip().partition(' ')[0]})")
        name = match["braced"] or match["name"] or match["batch"] or match["position"] or ""
        if name == "$":
            return self._pastes.add(Paste("$$", Reason.OS_COMMAND, Nature.SESSION))
        value = self.variables.get(name)
        if name.isdecimal() and len(name) < 3 and int(name) < len(self.arguments):
            value = self.arguments[int(name)]
        elif value is None and (match["batch"] or match["position"]):
            return match[0] if match.re is _IN_TEXT else self._unknown(match[0])  # In SQL it belongs to LIKE.
        if value is None and match["default"] is not None:
            return self.word(match["default"])
        return self._unknown(f"${name}") if value is None or match["altered"] else value

    def _unknown(self, label: str) -> str:
        return self._pastes.add(Paste(label, Reason.OS_COMMAND))
