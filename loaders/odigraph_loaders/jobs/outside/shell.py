"""Follows scripts, without running them, to the jobs that they start. Every branch counts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from odigraph_loaders.commands.shell.commands import SimpleCommand, simple_commands
from odigraph_loaders.commands.shell.library import ScriptLibrary
from odigraph_loaders.jobs.outside.launches import Launch, is_launcher, read_launch
from odigraph_loaders.jobs.outside.words import MAX_EXPANSIONS, Variables, expansions
from odigraph_loaders.repository.scripts import Script

MAX_COMMANDS = 50_000
"""Followed from one script or one scheduler entry."""
MAX_CALL_DEPTH = 20
_MAX_VALUE_LENGTH = 4000
_MAX_WRAPPER_WORDS = 30

_ASSIGNMENT = re.compile(r'"?\$?([A-Za-z_]\w*)=(.*)', re.DOTALL)
_LEADING = frozenset(
    {"then", "else", "elif", "do", "!", "{", "export", "local", "readonly", "declare", "typeset", "set"}
)
_OPENING = frozenset({"if", "case", "while", "until"})
_CLOSING = frozenset({"fi", "esac", "done"})
# Their arguments may name a script, but they do not run it.
_INERT = re.compile(
    r"(?:.*/|@)?(?:echo|printf?|logger|mailx?|write-host|test|\[\[?|exist|not|ls|cat|chmod|chown|cp|copy|mv|rm|p?grep"
    r"|which|type|dirname|basename)",
    re.IGNORECASE,
)
_SHELLS = frozenset({"sh", "bash", "ksh", "su", "ssh"})
_OUTPUT = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_BATCH_FOLDER = re.compile(r"%~dp0|%\w+%")


@dataclass(slots=True)
class _Scope:
    batch: bool
    variables: dict[str, Sequence[str]]
    arguments: list[str] | None = None
    """None where nobody is known to give any."""
    functions: dict[str, list[SimpleCommand]] = field(default_factory=dict)
    branches: int = 0
    """How many conditions and loops enclose the command."""
    callers: tuple[str, ...] = ()
    """The texts of the scripts, and the names of the functions, that led here."""


class Shell:
    def __init__(self, scripts: Sequence[Script]) -> None:
        self.cut_short: set[str] = set()
        self._library = ScriptLibrary(scripts)
        self._called: set[str] = set()
        self._budget = 0
        self._has_left_out = False

    def was_called(self, script: Script) -> bool:
        return self._library.find(script.label) in self._called

    def count_as_called(self, paths: Iterable[str]) -> None:
        self._called.update(filter(None, map(self._library.find, paths)))

    def run_script(self, script: Script) -> list[Launch]:
        text = self._library.find(script.label) or script.text
        return self._run_outermost(text, script.label, _Scope(_is_batch(script.label), {}, callers=(text,)))

    def run_command(self, command: str, variables: Variables, file: str) -> list[Launch]:
        return self._run_outermost(command, file, _Scope(_is_batch(command), dict(variables)))

    def _run_outermost(self, text: str, file: str, scope: _Scope) -> list[Launch]:
        self._budget, self._has_left_out = MAX_COMMANDS, False
        launches = list(dict.fromkeys(self._run(_commands(text, scope.batch), scope)))
        if self._budget < 0 or self._has_left_out:
            self.cut_short.add(file)
        return launches

    def _run(self, body: Sequence[SimpleCommand], scope: _Scope) -> Iterator[Launch]:
        if len(scope.callers) > MAX_CALL_DEPTH:
            self._budget = -1
        remaining = iter(body)
        while self._budget >= 0 and (command := next(remaining, None)):
            if command.words[:1] == ["function"]:
                _define_function(command, remaining, scope)
                continue
            words = _without_keywords(command.words, scope)
            if words[:1] == ["for"]:
                listed = next(remaining, None) if command.after == "(" else None
                _start_loop([*words, *(listed.words if listed else ())], scope)
                continue
            words = _after_assignments(words, scope, perhaps=command.before in ("&&", "||"))
            readings = expansions(words, scope.variables, scope.arguments, batch=scope.batch)
            self._has_left_out |= len(readings) >= MAX_EXPANSIONS
            for reading in readings:
                self._budget -= 1
                yield from (launch._replace(line=command.line) for launch in self._command(reading, scope))
            # As in RESULT=$(startscen.sh ...), or a here-document that is fed to a shell.
            inner = [text for word in command.words for match in _OUTPUT.findall(word) for text in match if text]
            inner += [command.document] if command.document and _SHELLS.intersection(words) else []
            for text in inner:
                yield from (launch._replace(line=command.line) for launch in self._run_text(text, scope))

    def _run_text(self, text: str, scope: _Scope) -> Iterator[Launch]:
        return self._run(_commands(text, scope.batch), replace(scope, callers=(*scope.callers, "")))

    def _command(self, words: Sequence[str], scope: _Scope) -> Iterator[Launch]:
        """The program may follow any wrapper, such as nohup, sudo or a crontab's user."""
        if list(words) == ["shift"] and scope.arguments:
            scope.arguments = scope.arguments[1:]
        for position, word in enumerate(words[:_MAX_WRAPPER_WORDS]):
            path, arguments = _BATCH_FOLDER.sub("/", word), list(words[position + 1 :])
            if _INERT.fullmatch(path):
                return
            if is_launcher(word):
                yield read_launch(word, arguments)
                return
            if position == 0 and word in scope.functions:
                if word not in scope.callers:
                    called = replace(scope, arguments=arguments, callers=(*scope.callers, word))
                    yield from self._run(scope.functions[word], called)
                return
            if text := self._library.find(path):
                if text not in scope.callers:
                    self._called.add(text)
                    called = replace(scope, batch=_is_batch(path), callers=(*scope.callers, text))
                    yield from self._run(_commands(text, called.batch), _entered(called, words[0], arguments))
                return
            if len(word.split()) > 1 and not _OUTPUT.search(word):  # As in sh -c "..." or ssh host "...".
                yield from self._run_text(word, scope)


@lru_cache(maxsize=256)
def _commands(text: str, batch: bool) -> list[SimpleCommand]:
    """An apostrophe quotes nothing in a batch file."""
    return list(simple_commands(text.replace("'", " ") if batch else text))


def _is_batch(text: str) -> bool:
    return re.search(r"\.(?:bat|cmd)\b", text, re.IGNORECASE) is not None


def _entered(scope: _Scope, program: str, arguments: list[str]) -> _Scope:
    """A script that is sourced shares its caller's variables and functions."""
    if program.lower() in (".", "source", "call"):
        return replace(scope, arguments=arguments or scope.arguments)
    return replace(scope, arguments=arguments, variables=dict(scope.variables), functions={}, branches=0)


def _define_function(header: SimpleCommand, remaining: Iterator[SimpleCommand], scope: _Scope) -> None:
    name, *rest = [word for word in header.words if word != "function"] or [""]
    scope.functions[name] = body = [SimpleCommand(header.line, rest)]
    depth = rest.count("{") - rest.count("}")
    while (depth > 0 or not (rest or body[1:])) and (command := next(remaining, None)):
        body.append(command)
        depth += command.words.count("{") - command.words.count("}")


def _without_keywords(written: Sequence[str], scope: _Scope) -> list[str]:
    words = list(written)
    while words and (keyword := words[0].lower().lstrip("@")) in _LEADING | _OPENING | _CLOSING:
        if not scope.batch:
            scope.branches = max(0, scope.branches + (keyword in _OPENING) - (keyword in _CLOSING))
        elif keyword == "if":
            # A batch file's condition has no closing word, and what it guards follows on the same line.
            scope.branches = 1
            guarded = (at for at, word in enumerate(words) if word.lower() in ("set", "call"))
            del words[1 : next(guarded, 1)]
        del words[0]
    if words[1:2] == ["="] and words[0].startswith("$"):  # PowerShell
        return ["".join(words[:3])]
    return words


def _start_loop(words: Sequence[str], scope: _Scope) -> None:
    """The variable has all its values at once."""
    scope.branches += 1
    if words[2:3] == ["in"]:
        readings = expansions(words[3:], scope.variables, scope.arguments, batch=scope.batch)
        if values := [item for reading in readings for word in reading for item in word.split(",")]:
            scope.variables[words[1].upper() if scope.batch else words[1]] = values


def _after_assignments(words: list[str], scope: _Scope, *, perhaps: bool) -> list[str]:
    """Makes the assignments that a command begins with. One within a branch adds to the variable's values."""
    if scope.batch and words and _ASSIGNMENT.fullmatch(words[0]):
        words = [" ".join(words)]
    while words and (match := _ASSIGNMENT.fullmatch(words[0])):
        name = match[1].upper() if scope.batch else match[1]
        readings = expansions([match[2]], scope.variables, scope.arguments, batch=scope.batch)
        values = [text if len(text := " ".join(reading)) <= _MAX_VALUE_LENGTH else f"${name}" for reading in readings]
        earlier = filter(None, scope.variables.get(name, ()) if perhaps or scope.branches else ())
        scope.variables[name] = list(dict.fromkeys([*earlier, *values]))[:MAX_EXPANSIONS]
        words = words[1:]
    return words
