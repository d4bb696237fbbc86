"""Follows a script into its functions and the scripts that it names, and hands on each program that they run."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from odigraph_loaders.trace import MARKER
from odigraph_loaders.tracing.listing import LimitError, Listing
from odigraph_loaders.tracing.placeholders import PlaceholderResolver
from odigraph_loaders.tracing.shell.calls import (
    PRINTERS,
    ProgramCall,
    ProgramHandler,
    ProgramOutput,
    is_option,
    program_name,
)
from odigraph_loaders.tracing.shell.commands import SimpleCommand, is_batch, simple_commands
from odigraph_loaders.tracing.shell.control import ShellControl, read_function
from odigraph_loaders.tracing.shell.environment import ShellEnvironment, Word, has_blanks
from odigraph_loaders.tracing.shell.launches import is_launcher
from odigraph_loaders.tracing.shell.library import SCRIPT_SUFFIX, ScriptLibrary

MAX_COMMANDS = 50_000
"""This limits one OS command or scheduler's entry, with all the scripts and functions that it calls."""
MAX_CALL_DEPTH = 50
_MAX_WRAPPER_WORDS = 30
_VALUES_IN_A_STEP = 4
"""Looking through this many possible values takes about as long as following one command."""

_SOURCES = frozenset({"source", "."})
_SHELLS = frozenset({"sh", "bash", "ksh", "zsh", "dash", "cmd"})
_RELAYS = _SHELLS | {"su", "ssh", "eval"}
"""They give a text to a shell."""
_INERT = PRINTERS | frozenset(
    {"print", "logger", "mail", "mailx", "write-host", "test", "[", "[[", "exist", "not", "ls", "which", "pgrep"}
    | {"chmod", "chown", "cp", "copy", "mv", "move", "rm", "del", "erase", "scp", "touch", "wc", "dirname", "basename"}
    | {"sqlplus", "sql", "sqlldr", "dir", "sftp", "ftp"}
)
"""Their arguments may name a script, but they do not run it."""
_COMMAND_OPTION = re.compile(r"-[a-z]*c|/[cCkK]")
_BETWEEN_NAMES = re.compile(r"""[\s;&|()'"]+""")
_BATCH_FOLDER = re.compile(r"%~dp0|%\w+%")
_LOG = re.compile(r"(?i)log|\.out$|\.err$|^/dev/|^nul$")


class _Frame(NamedTuple):
    """A script, a function or a subshell that is running."""

    environment: ShellEnvironment
    functions: dict[str, list[SimpleCommand]]
    name: str | None = None
    text: str | None = None


class ShellInterpreter:
    """Follows a shell or batch script, and hands each call of another program to a `ProgramHandler`."""

    def __init__(
        self,
        resolver: PlaceholderResolver,
        library: ScriptLibrary,
        programs: ProgramHandler,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.followed: set[str] = set()
        """The texts of the scripts that were called."""
        self.most_commands = MAX_COMMANDS
        self._resolver = resolver
        self._library = library
        self._programs = programs
        self._frames = [_Frame(ShellEnvironment(resolver, self._subshell, dict(variables or {})), {})]
        self._directory = ""
        self._line = 1
        self._candidates: dict[str, tuple[frozenset[str], bool]] = {}

    def run(self, listing: Listing, directory: str = "", file: str | None = None) -> None:
        """`file` is the script's name, if it has one. Variables and functions last from one run to the next."""
        outermost = self._frames[0]._replace(text=listing.text)
        self._frames, self._directory = [outermost], directory
        outermost.environment.batch = is_batch(file or listing.text)
        self._commands(simple_commands(listing.text, outermost.environment.batch), listing=listing)

    def _commands(
        self, commands: Sequence[SimpleCommand], *, listing: Listing | None = None, perhaps: bool = False
    ) -> None:
        frame, choices, remaining = self._frames[-1], self._resolver.choices, iter(commands)
        control, piped = ShellControl(frame.environment, perhaps=perhaps), None
        for command in remaining:
            choices.steps += 1
            if choices.steps > self.most_commands:
                raise LimitError(f"The command runs more than {self.most_commands:,} others")
            self._line = listing.line(command.line) if listing else self._line
            if command.words[:1] == ["function"]:
                frame.functions.update([read_function(command, remaining)])
                continue
            words = self._with_program(frame.environment.words(control.enter(command, remaining)))
            call = self._call(words, command, piped if command.before == "|" else None)
            if words:
                self._program(words, call, control.is_conditional(command))
            if words and call.output:
                self._programs.redirect(_without_shell(call), call.output)
            piped = call.printed if words else None

    def _with_program(self, words: Sequence[Word]) -> list[Word]:
        """The first word has its value. The others' values wait until they are needed."""
        functions = self._frames[-1].functions
        for position, (text, quoted) in enumerate(words):
            # Each value that is given here costs another reading of the whole script.
            matters = MARKER.search(text) and (self._programs.heeds_all or self._may_be_followed(text, functions))
            value = self._resolver.resolve(text) if matters else text
            if first := [value] if quoted and value else value.split():
                return [*map(Word, first), *words[position + 1 :]]
        return []

    def _call(self, words: Sequence[Word], command: SimpleCommand, piped: str | None) -> ProgramCall:
        environment, output = self._frames[-1].environment, None
        typed = piped if command.document is None else command.document
        if command.document and command.expands:
            typed = environment.text(command.document)
        for operator, word in command.redirects:
            target = environment.word(word)
            if operator.startswith("<"):
                typed = target if operator == "<<<" else f"@{target}"
            elif not operator.startswith("2") and not _LOG.search(word + self._resolver.placeholders.labelled(target)):
                output = ProgramOutput(target, operator.endswith(">>"))
        script = next((frame.name for frame in self._frames if frame.name), None)
        return ProgramCall([word.text for word in words], self._line, self._directory, script, typed, output)

    def _program(self, words: Sequence[Word], call: ProgramCall, perhaps: bool, *, sourced: bool = False) -> None:
        frame, name, call = self._frames[-1], words[0].text, call._replace(words=[word.text for word in words])
        if name in frame.functions:
            self._follow(words, call, None, shares=True, perhaps=perhaps)
        elif is_launcher(name):
            self._programs.start(call._replace(words=frame.environment.split(words)))
        elif call.program.partition(".")[0] == "startcmd" and words[1:] and is_launcher(words[1].text):
            self._program(words[1:], call, perhaps)
        elif text := self._programs.script_text(name) or self._harvested(name):
            self._follow(words, call, text, shares=sourced or is_batch(name), perhaps=perhaps)
        elif call.program in _SHELLS | _SOURCES and (call.operands or call.typed):
            self._shell(words, call, perhaps)
        elif call.program == "cd":
            self._directory = posixpath.join(self._directory, *call.operands[:1])
        elif call.program == "read":
            for variable in call.operands:
                frame.environment.variables.pop(variable, None)
        else:
            self._programs.run(call)
            self._wrapped(words, call, perhaps)

    def _shell(self, words: Sequence[Word], call: ProgramCall, perhaps: bool) -> None:
        start = next((at for at, word in enumerate(call.words) if at and not is_option(word)), len(words))
        rest = self._with_program(words[start:])
        if not rest:
            self._subshell(call.typed or "")
        elif any(map(_COMMAND_OPTION.fullmatch, call.words[1:start])) and self._is_command_line(rest):
            self._subshell(" ".join(word.text for word in rest))
        else:
            self._program(rest, call, perhaps, sourced=call.program in _SOURCES)

    def _is_command_line(self, words: Sequence[Word]) -> bool:
        """Returns whether the text is a whole command line, rather than a program whose path holds a blank."""
        return len(words[0].text.split()) > 1 and not (words[1:] and self._is_followed(words[0].text))

    def _wrapped(self, words: Sequence[Word], call: ProgramCall, perhaps: bool) -> None:
        """Any program may run its arguments, as flock, timeout and ssh do. A crontab's user looks like one too."""
        rest, relayed = list(words), False
        for position in range(_MAX_WRAPPER_WORDS):
            if rest and self._may_be_followed(rest[0].text):
                rest = self._with_program(rest)
            if not rest:
                break
            text = rest[0].text
            program = "" if has_blanks(text) and position else program_name(text)
            if program in _INERT:
                return
            if self._is_command_line(rest) and (relayed or self._may_be_followed(text)):
                self._subshell(text)
            elif position and self._is_followed(text):
                self._program(rest, call, perhaps)
                return
            relayed |= program in _RELAYS
            del rest[0]
        if relayed and call.typed:
            self._subshell(call.typed)

    def _may_be_followed(self, text: str, functions: Iterable[str] = ()) -> bool:
        """Returns whether it names a launcher, a script or one of the functions, with any values that its markers can
        have.
        """
        if text not in self._candidates:
            self._candidates[text] = self._names_in(text)
        names, may_be_script = self._candidates[text]
        return may_be_script or not names.isdisjoint(functions)

    def _names_in(self, text: str) -> tuple[frozenset[str], bool]:
        """Returns the programs that a word may name, and whether any of them can be followed."""
        placeholders = self._resolver.placeholders
        names = placeholders.pieces(text)
        self._resolver.choices.steps += len(names) // _VALUES_IN_A_STEP
        if any(map(has_blanks, names)):
            names = [name for piece in names for name in _BETWEEN_NAMES.split(piece)]
        elif names[1:]:
            combined = placeholders.file_names(text)
            # A name such as load_${x}_$y.sh may have too many values to list. It is followed, which reports the limit.
            if combined is None and re.search(SCRIPT_SUFFIX, text, re.IGNORECASE):
                return frozenset(names), True
            names = combined or names
        return frozenset(names), any(map(self._may_be_script, dict.fromkeys(names)))

    def _may_be_script(self, name: str) -> bool:
        """The script's folder is left open, and that may choose among namesakes."""
        return is_launcher(name) or self._library.has(self._as_path(name), "shell")

    def _is_followed(self, word: str) -> bool:
        return is_launcher(word) or bool(self._harvested(word))

    def _harvested(self, path: str) -> str | None:
        return self._library.find(self._as_path(path), "shell")

    def _as_path(self, word: str) -> str:
        return _BATCH_FOLDER.sub("/", self._resolver.placeholders.labelled(word).lstrip("@"))

    def _follow(
        self, words: Sequence[Word], call: ProgramCall, text: str | None, *, shares: bool, perhaps: bool
    ) -> None:
        """Follows a function, which has no `text`, or a script. With `shares`, it works on its caller's variables."""
        outer, name = self._frames[-1], words[0].text
        arguments = outer.environment.split(words[1:])
        if any(name == frame.name or (text and text == frame.text and not arguments) for frame in self._frames):
            self._programs.recur(call)
            return
        environment = replace(outer.environment, arguments=arguments)
        if text is None:
            commands: Sequence[SimpleCommand] = outer.functions[name]
        else:
            self.followed.add(text)
            environment.batch = is_batch(name)
            if not shares or environment.batch:
                environment.script = name
            elif not arguments:
                environment.arguments = outer.environment.arguments
            commands = simple_commands(text, environment.batch)
        self._within(_Frame(environment, outer.functions, name, text), commands, shares=shares, perhaps=perhaps)

    def _subshell(self, text: str) -> None:
        outer = self._frames[-1]
        frame = _Frame(replace(outer.environment), outer.functions)
        self._within(frame, simple_commands(text, frame.environment.batch), shares=False, perhaps=False)

    def _within(self, frame: _Frame, commands: Sequence[SimpleCommand], *, shares: bool, perhaps: bool) -> None:
        if len(self._frames) > MAX_CALL_DEPTH:
            raise LimitError(f"Scripts and functions call one another more than {MAX_CALL_DEPTH} deep")
        directory = self._directory
        if not shares:
            frame.environment.variables = dict(frame.environment.variables)
            frame = frame._replace(functions=dict(frame.functions))
        self._frames.append(frame)
        self._commands(commands, perhaps=perhaps and shares)
        self._frames.pop()
        if not shares:
            self._directory = directory


def _without_shell(call: ProgramCall) -> ProgramCall:
    """What `cmd /C dir > names.txt` writes is what `dir` prints."""
    if call.program in _SHELLS and call.words[2:] and _COMMAND_OPTION.fullmatch(call.words[1]):
        commands = simple_commands(" ".join(call.words[2:]), batch=False)
        if len(commands) == 1 and commands[0].words:
            return call._replace(words=commands[0].words)
    return call
