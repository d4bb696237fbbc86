"""Follows an OS command into the scripts that it names. Every branch of a script is taken to run."""

import posixpath
import re

from odigraph.gap_reasons import Reason
from odigraph_loaders.catalog.places import file_table
from odigraph_loaders.commands.effects.files import SESSION_WORD, Files
from odigraph_loaders.commands.effects.record import Record
from odigraph_loaders.commands.effects.starts import record_start
from odigraph_loaders.commands.effects.statements import Statements
from odigraph_loaders.commands.listing import LimitError, Listing
from odigraph_loaders.commands.shell.commands import SimpleCommand, simple_commands
from odigraph_loaders.commands.shell.environment import Environment
from odigraph_loaders.commands.shell.library import ScriptLibrary
from odigraph_loaders.commands.shell.oracle_clients import OracleClients
from odigraph_loaders.trace import MARKER

MAX_COMMANDS = 20_000
"""In one OS command, with all the scripts and functions that it calls."""

_OPENS = frozenset({"if", "for", "while", "until", "case", "{"})
_CLOSES = frozenset({"fi", "done", "esac", "}"})
_PREFIXES = frozenset(
    [
        "then",
        "else",
        "elif",
        "do",
        "!",
        "nohup",
        "time",
        "exec",
        "env",
        "sudo",
        "call",
        "export",
        "set",
        "readonly",
        "local",
        "typeset",
    ]
)
_SHELLS = frozenset({"sh", "bash", "ksh", "zsh", "dash", "cmd", "source", "."})
_QUIET = frozenset(
    [
        "[",
        "[[",
        ":",
        "basename",
        "chmod",
        "chown",
        "cls",
        "date",
        "dirname",
        "exit",
        "false",
        "hostname",
        "ls",
        "md",
        "mkdir",
        "pause",
        "pwd",
        "return",
        "setlocal",
        "endlocal",
        "shift",
        "sleep",
        "test",
        "touch",
        "trap",
        "true",
        "umask",
        "unset",
        "wait",
        "wc",
        "whoami",
        "break",
        "continue",
        "expr",
        "let",
    ]
)
_FILTERS = frozenset({"echo", "printf", "cat", "grep", "head", "tail", "tee", "type"})
"""They move no data as long as they only print it."""
_ASSIGNMENT = re.compile(r"([^\W\d]\w*)=(.*)", re.DOTALL)
_LOG = re.compile(r"(?i)log|\.out$|\.err$|^/dev/|^nul$")


class Shell:
    def __init__(self, record: Record, statements: Statements, library: ScriptLibrary) -> None:
        self._record = record
        self._library = library
        self._oracle = OracleClients(record, statements, self.script_text)
        self._environment = Environment(record.run.pastes, self._script)
        self._functions: dict[str, list[SimpleCommand]] = {}
        self._directory = ""
        self._line = 1
        self._calling: list[str] = []
        self._branches = 0

    def run(self, listing: Listing, directory: str = "") -> None:
        self._directory = directory
        self._commands(list(simple_commands(listing.text)), listing)

    def script_text(self, path: str) -> str | None:
        path = self._record.settler.settle(path)
        name = MARKER.sub(SESSION_WORD, file_table(path).name)
        written = (text for file, text in reversed(self._record.run.file_texts.items()) if file.name == name)
        return next(written, None) or self._library.find(path)

    def _script(self, text: str) -> None:
        self._commands(list(simple_commands(text)))

    def _commands(self, commands: list[SimpleCommand], listing: Listing | None = None) -> None:
        piped: str | None = None
        remaining = iter(commands)
        for command in remaining:
            choices = self._record.settler.choices
            choices.steps += 1
            if choices.steps > MAX_COMMANDS:
                raise LimitError(f"The OS command runs more than {MAX_COMMANDS:,} others")
            self._line = listing.line(command.line) if listing else self._line
            if command.words[:1] == ["function"]:
                name, *rest = [word for word in command.words if word != "function"] or [""]
                self._functions[name] = body = [SimpleCommand(command.line, rest)]
                depth = rest.count("{")
                while (depth or len(body) == 1) and (following := next(remaining, None)):
                    body.append(following)
                    depth += following.words.count("{") - following.words.count("}")
            else:
                piped = self._command(command, piped if command.before == "|" else None)

    def _command(self, command: SimpleCommand, piped: str | None) -> str | None:
        """What it prints, where that is known."""
        environment, words = self._environment, self._without_keywords(command)
        while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            perhaps = self._branches > 0 or command.before in ("&&", "||")
            environment.assign(assignment[1], environment.word(assignment[2]), perhaps=perhaps)
            words = words[1:]
        arguments = [argument for word in words for argument in self._expanded(word)]
        typed = piped if command.document is None else command.document
        if command.document and command.expands:
            typed = environment.text(command.document)
        written = None
        for operator, word in command.redirects:
            target = environment.word(word)
            if operator.startswith("<"):
                typed = target if operator == "<<<" else f"@{target}"
            elif not operator.startswith("2") and not _LOG.search(word + self._record.run.pastes.labelled(target)):
                written = target, operator.endswith(">>")
        if not arguments:
            return None
        program = re.sub(r"\.(exe|sh|bat|cmd)$", "", re.split(r"[/\\]", arguments[0])[-1].lower().lstrip("@"))
        if program in _FILTERS:
            return self._print(program, arguments[1:], typed, written)
        self._program(program, arguments, typed)
        if written:
            self._gap(f"writes what {program} prints to {written[0]}")
        return None

    def _without_keywords(self, command: SimpleCommand) -> list[str]:
        words = command.words
        if command.after == ")" and command.before != "(" and self._branches and len(words) == 1:
            return []  # A pattern of `case`
        while words and (keyword := words[0].lower().lstrip("@")) in _OPENS | _CLOSES | _PREFIXES:
            self._branches = max(self._branches + (keyword in _OPENS) - (keyword in _CLOSES), 0)
            words = words[1:]
            if keyword == "for" and words:
                values = [value for word in words[2:] for value in self._expanded(word)]
                self._environment.assign(words[0], *(values or [self._environment.word("$@")]))
            if keyword in ("for", "case") or (words and keyword in ("set", "typeset") and words[0][0] in "-+"):
                return []
        return words

    def _expanded(self, word: str) -> list[str]:
        if word.strip('"') in ("$@", "$*", "%*"):
            return list(self._environment.arguments[1:])
        value = self._environment.word(word)
        # A variable may hold a whole command line. Elsewhere its value waits until it is needed.
        value = self._record.settler.settle(value) if MARKER.fullmatch(word) else value
        return [value] if '"' in word or "'" in word or "\\ " in word else value.split()

    def _program(self, program: str, arguments: list[str], typed: str | None) -> None:
        options = [word for word in arguments[1:] if word.startswith("-") or re.fullmatch(r"/\w", word)]
        operands = [word for word in arguments[1:] if word not in options]
        if program in _SHELLS and operands:
            if {"-c", "/c", "/C"} & set(options):
                self._script(" ".join(arguments[arguments.index(operands[0]) :]))
            else:
                self._call(arguments[arguments.index(operands[0]) :])
        elif program in ("sqlplus", "sql"):
            self._oracle.sqlplus(arguments[1:], typed, self._line)
        elif program == "sqlldr":
            self._oracle.sqlldr(arguments[1:], self._directory, self._line)
        elif program in ("startscen", "startloadplan") and operands:
            self._start(program, arguments[1:])
        elif program == "cd":
            self._directory = posixpath.join(self._directory, *operands[:1])
        elif program == "read":
            for name in operands:
                self._environment.variables.pop(name, None)
        elif not (self._file_command(program, operands) or program in _QUIET):
            self._call(arguments)
        elif not self._calling:
            self._gap(f"runs {program}")

    def _call(self, arguments: list[str]) -> None:
        """A function of the script, or another script."""
        name = arguments[0]
        text = self.script_text(name)
        commands = self._functions.get(name) or (list(simple_commands(text)) if text else None)
        if commands is None:
            self._gap(f"runs {name}, which was not harvested", " ".join(arguments[1:]))
        elif name in self._calling:
            self._gap("runs itself again")
        else:
            environment = self._environment
            outer, environment.arguments = environment.arguments, arguments
            self._calling.append(name)
            self._commands(commands)
            self._calling.pop()
            environment.arguments = outer

    def _print(
        self, program: str, operands: list[str], typed: str | None, written: tuple[str, bool] | None
    ) -> str | None:
        text = " ".join(operands) if program in ("echo", "printf") else None
        if program == "cat" and not operands:
            text = typed
        elif program == "cat" and not written:
            text = "\n".join(f"@{path}" for path in operands)  # As SQL*Plus would take them from a pipe
        files = Files(self._record, self._line)
        if written and text is not None:
            files.write_text(files.named(written[0], self._directory), f"{text}\n", append=written[1])
        elif written and program == "cat" and operands:
            for source in (file for path in operands for file in files.matching(files.named(path, self._directory))):
                files.copy(source, files.named(written[0], self._directory), append=written[1])
        elif written:
            self._gap(f"writes what {program} prints to {written[0]}")
        if not self._calling and text is None:
            self._gap(f"runs {program}")
        return text

    def _file_command(self, program: str, paths: list[str]) -> bool:
        files = Files(self._record, self._line)
        if program in ("rm", "del", "erase"):
            for path in paths:
                for file in files.matching(files.named(path, self._directory)):
                    files.delete(file, guarded=True)
            return True
        if program not in ("cp", "mv", "copy", "move") or len(paths) < 2:
            return False
        *sources, target = paths
        last = re.split(r"[/\\]", target)[-1]
        is_directory = len(sources) > 1 or last in ("", ".") or ("." not in last and "." in sources[0][-5:])
        destination = files.named(f"{target}/*" if is_directory else target, self._directory)
        for source in sources:
            files.transfer(files.named(source, self._directory), destination, move=program in ("mv", "move"))
        return True

    def _start(self, program: str, words: list[str]) -> None:
        named = {key.lstrip("-").upper(): value for key, sign, value in (w.partition("=") for w in words) if sign}
        given = [word for word in words if "=" not in word]
        keys = ("SCEN_NAME", "SCEN_VERSION", "CONTEXT") if program == "startscen" else ("LOAD_PLAN_NAME", "CONTEXT")
        named |= dict(zip(keys, given, strict=False))
        record_start(self._record, "scenario" if program == "startscen" else "load_plan", named, self._line)

    def _gap(self, action: str, code: str = "") -> None:
        subject = f"The script {self._calling[0]}" if self._calling else "The OS command"
        self._record.gap(Reason.OS_COMMAND, f"{subject} {action}", self._line, code)
