"""Follows scripts, without running them, to the jobs that they start. Every branch counts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from posixpath import commonprefix

from odigraph_loaders.jobs.outside.launches import Launch, is_launcher, read_launch
from odigraph_loaders.jobs.outside.words import MAX_EXPANSIONS, Statement, Variables, expansions, statements
from odigraph_loaders.repository.scripts import Script

MAX_COMMANDS = 50_000
"""Followed from one script or one scheduler entry."""
MAX_CALL_DEPTH = 20
_MAX_VALUE_LENGTH = 4000

_ASSIGNMENT = re.compile(r'"?\$?([A-Za-z_]\w*)=(.*)', re.DOTALL)
_LEADING = frozenset({"then", "else", "elif", "do", "!", "export", "local", "readonly", "declare", "typeset", "set"})
_OPENING = frozenset({"if", "case", "while", "until"})
_CLOSING = frozenset({"fi", "esac", "done"})
# Their arguments may name a script, but they do not run it.
_INERT = re.compile(
    r"@?(?:echo|printf?|logger|mailx?|write-host|test|\[\[?|exist|not|ls|cat|chmod|chown|cp|copy|mv|rm|p?grep|which|type"
    r"|dirname|basename)"
)


@dataclass(slots=True)
class _Scope:
    file: str
    batch: bool
    variables: dict[str, Sequence[str]]
    arguments: list[str] | None = None
    """None where nobody is known to give any."""
    functions: dict[str, list[Statement]] = field(default_factory=dict)
    branches: int = 0
    """How many conditions and loops enclose the command."""
    callers: tuple[str, ...] = ()


class Shell:
    def __init__(self, scripts: Sequence[Script]) -> None:
        self.called_scripts: set[str] = set()
        self.cut_short: set[str] = set()
        self._by_name: dict[str, list[Script]] = defaultdict(list)
        self._statements = {
            script.label: list(statements(script.text, batch=_is_batch(script.label))) for script in scripts
        }
        self._budget = 0
        for script in scripts:
            self._by_name[_base_name(script.label)].append(script)

    def run_script(self, script: Script) -> list[Launch]:
        scope = _Scope(script.label, _is_batch(script.label), {}, callers=(script.label,))
        return self._run_outermost(self._statements[script.label], scope)

    def run_command(self, command: str, variables: Variables, file: str) -> list[Launch]:
        scope = _Scope(file, re.search(r"\.(?:bat|cmd)\b", command, re.IGNORECASE) is not None, dict(variables))
        return self._run_outermost(list(statements(command, batch=scope.batch)), scope)

    def _run_outermost(self, body: Sequence[Statement], scope: _Scope) -> list[Launch]:
        self._budget = MAX_COMMANDS
        launches = list(dict.fromkeys(self._run(body, scope)))
        if self._budget < 0:
            self.cut_short.add(scope.file)
        return launches

    def _run(self, body: Sequence[Statement], scope: _Scope) -> Iterator[Launch]:
        if len(scope.callers) > MAX_CALL_DEPTH:
            self._budget = -1
        position = 0
        while position < len(body) and self._budget >= 0:
            statement = body[position]
            if definition := _function_at(body, position):
                name, scope.functions[name], position = definition
                continue
            position += 1
            words = _without_keywords(statement.words, scope)
            if words[:1] == ["for"]:
                _start_loop(words, body[position : position + 1], scope)
                continue
            for reading in expansions(
                _after_assignments(words, scope), scope.variables, scope.arguments, batch=scope.batch
            ):
                self._budget -= 1
                yield from (launch._replace(line=statement.line) for launch in self._command(reading, scope))

    def _command(self, words: Sequence[str], scope: _Scope) -> Iterator[Launch]:
        """The program may follow any wrapper, such as nohup, sudo or a crontab's user."""
        if list(words) == ["shift"] and scope.arguments:
            scope.arguments = scope.arguments[1:]
        for position, word in enumerate(words):
            name, arguments = _base_name(word), list(words[position + 1 :])
            if _INERT.fullmatch(name):
                return
            if is_launcher(word):
                yield read_launch(word, arguments)
                return
            if position == 0 and word in scope.functions:
                if word not in scope.callers:
                    called = replace(scope, arguments=arguments, callers=(*scope.callers, word))
                    yield from self._run(scope.functions[word], called)
                return
            if name in self._by_name:
                yield from self._script(word, arguments, scope, words[0].lower() in (".", "source", "call"))
                return
            if len(word.split()) > 1:  # As in sh -c "..." or ssh host "...".
                inner = replace(scope, callers=(*scope.callers, ""))
                yield from self._run(list(statements(word, batch=scope.batch)), inner)

    def _script(self, path: str, arguments: list[str], scope: _Scope, shares_variables: bool) -> Iterator[Launch]:
        """Of several scripts with one name, it is the one whose path ends most like the call's, or else the nearest."""
        ending = path.replace("\\", "/").split("/")[::-1]
        script = max(
            self._by_name[_base_name(path)],
            key=lambda each: (
                len(commonprefix([each.label.split("/")[::-1], ending])),
                len(commonprefix([each.label, scope.file])),
            ),
        )
        if script.label in scope.callers:
            return
        self.called_scripts.add(script.label)
        called = replace(
            scope, file=script.label, batch=_is_batch(script.label), callers=(*scope.callers, script.label)
        )
        if arguments or not shares_variables:
            called.arguments = arguments
        if not shares_variables:
            called.variables, called.functions, called.branches = dict(scope.variables), {}, 0
        yield from self._run(self._statements[script.label], called)


def _base_name(path: str) -> str:
    return re.split(r"[/\\]|%~dp0|%(?=\w+\.\w+$)", path)[-1].lower()


def _is_batch(path: str) -> bool:
    return path.lower().endswith((".bat", ".cmd"))


def _function_at(body: Sequence[Statement], start: int) -> tuple[str, list[Statement], int] | None:
    """The name and body of the function that is defined here, and the position after it."""
    words, end = body[start].words, body[start].end
    has_parentheses = (
        len(words) == 1 and end == "(" and [each[1:] for each in body[start + 1 : start + 2]] == [((), ")")]
    )
    if not has_parentheses and not (len(words) == 2 and words[0] == "function"):
        return None
    depth = 0
    for position in range(start, len(body)):
        depth += {"{": 1, "}": -1}.get(body[position].end, 0)
        if depth == 0 and body[position].end == "}":
            return words[-1], list(body[start + 1 : position + 1]), position + 1
    return words[-1], [], start + 1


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


def _start_loop(words: Sequence[str], following: Sequence[Statement], scope: _Scope) -> None:
    """The variable has all its values at once. A batch file lists them in parentheses."""
    scope.branches += 1
    if words[2:3] == ["in"]:
        items = [*words[3:], *(word for statement in following if scope.batch for word in statement.words)]
        readings = expansions(items, scope.variables, scope.arguments, batch=scope.batch)
        if values := [item for reading in readings for word in reading for item in word.split(",")]:
            scope.variables[words[1].upper() if scope.batch else words[1]] = values


def _after_assignments(words: Sequence[str], scope: _Scope) -> Sequence[str]:
    """Makes the assignments that a command begins with. One within a branch adds to the variable's values."""
    if scope.batch and words and _ASSIGNMENT.fullmatch(words[0]):
        words = [" ".join(words)]
    while words and (match := _ASSIGNMENT.fullmatch(words[0])):
        name = match[1].upper() if scope.batch else match[1]
        readings = expansions([match[2]], scope.variables, scope.arguments, batch=scope.batch)
        values = [text if len(text := " ".join(reading)) <= _MAX_VALUE_LENGTH else f"${name}" for reading in readings]
        earlier = filter(None, scope.variables.get(name, ()) if scope.branches else ())
        scope.variables[name] = list(dict.fromkeys([*earlier, *values]))[:MAX_EXPANSIONS]
        words = words[1:]
    return words
