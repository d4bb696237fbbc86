"""Answers the interpreter's calls to the world outside the script. One that it does not know leaves a gap."""

import re
import shlex
from dataclasses import dataclass

from odigraph.gap_reasons import Reason
from odigraph.names import dotted
from odigraph_loaders.trace import Table, ValueOrigin
from odigraph_loaders.tracing.effects.files import FileRecorder
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.statements import SqlRunner
from odigraph_loaders.tracing.language.evaluator import ODI_REF
from odigraph_loaders.tracing.language.interpreter import ScriptInterpreter
from odigraph_loaders.tracing.language.values import Function, UnknownValue, Value
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.scripts.jdbc import Connection, Jdbc, ResultSet
from odigraph_loaders.tracing.shell.shell import Shell
from odigraph_loaders.tracing.templates.odi_ref import OdiRef
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL
from odigraph_loaders.tracing.tools.runner import ToolRunner

# A script connects by java.sql.DriverManager.getConnection, Sql.newInstance or zxJDBC.connect.
_CONNECTS = re.compile(r"(?:^|\.)(?:DriverManager\.getConnection|Sql\.(?:new|with)Instance|zxJDBC\.connect)$")
_WRAPS_CONNECTION = re.compile(r"(?:^|\.)(?:Sql|PyConnection)$")
# It runs an OS command by os.system, subprocess.call, Runtime.getRuntime().exec or a ProcessBuilder.
_RUNS_COMMAND = re.compile(
    r"^(?:os\.(?:system|popen)|subprocess\.\w+|commands\.\w+)$|(?:getRuntime\.exec|ProcessBuilder)$"
)
_OPENS = re.compile(
    r"^(?:open|file|codecs\.open)$|(?:^|\.)(?:File|(?:File|Print|Buffered|OutputStream)Writer|FileOutputStream)$"
)
_ABOUT_FILE = re.compile(
    r"close|flush|exists|is[A-Z]\w*|can[A-Z]\w*|get(?:Name|\w*Path|Parent)|length|mkdirs?|fileno|newLine"
)
_WRITES = ("write", "writelines", "append", "print", "println", "writeLine")


@dataclass(frozen=True, slots=True)
class OpenFile:
    path: str


class ExternalCalls:
    """Implements `ScriptHost`. `listing` is the code that the interpreter follows."""

    def __init__(
        self,
        record: CommandRecord,
        statements: SqlRunner,
        odi_ref: OdiRef,
        runners: tuple[ToolRunner, Shell],
        interpreter: ScriptInterpreter,
        listing: Listing,
    ) -> None:
        self._record = record
        self._odi_ref = odi_ref
        self._tools, self._shell = runners
        self._interpreter = interpreter
        self._text = interpreter.operations.text
        self._listing = listing
        self._jdbc = Jdbc(record, statements, interpreter, listing)

    def call(self, owner: Value, method: str, arguments: list[Value]) -> Value:
        if isinstance(owner, UnknownValue) and owner.path in ODI_REF:
            return self._call_odi(method, [self._text(argument) for argument in arguments])
        record = self._record
        outer = record.inferring, record.guarded
        record.inferring, record.guarded = True, self._interpreter.guarded
        try:
            result = self._call(owner, method, arguments)
        finally:
            record.inferring, record.guarded = outer
        return self._untraced(owner, method, arguments) if result is NotImplemented else result

    def member(self, owner: Value, key: Value) -> Value:
        if isinstance(owner, ResultSet):
            return self._jdbc.column(owner, key)
        return self.call(owner, key, []) if isinstance(key, str) else self._untraced(owner, "", [])

    @property
    def _line(self) -> int:
        return self._listing.line(self._interpreter.line)

    def _call_odi(self, method: str, arguments: list[str]) -> Value:
        place = self._odi_ref.connection(method, arguments)
        return Connection(place) if place else self._odi_ref.call(method, arguments)

    def _call(self, owner: Value, method: str, arguments: list[Value]) -> Value:
        match owner:
            case Connection():
                return self._jdbc.on_connection(owner, method, arguments)
            case ResultSet():
                return self._jdbc.on_result(owner, method, arguments)
            case OpenFile():
                return self._on_file(owner, method, arguments)
            case UnknownValue(path="out"):
                printed = "".join(map(self._text, arguments)) + ("\n" if method == "println" else "")
                return self._interpreter.output.insert(printed, self._interpreter.line)
            case UnknownValue(marker=None):
                return self._by_path(f"{owner.path}.{method}" if method else owner.path, arguments)
            case str() | list() | UnknownValue() if method == "execute":
                return self._run_command(owner)
        return NotImplemented

    def _by_path(self, path: str, arguments: list[Value]) -> Value:
        if not arguments:
            return UnknownValue(path) if path.endswith("Runtime.getRuntime") else NotImplemented
        first, files = arguments[0], FileRecorder(self._record, self._line)
        if (_WRAPS_CONNECTION.search(path) or _CONNECTS.search(path)) and isinstance(first, Connection):
            return first
        if _CONNECTS.search(path):
            return self._connect(arguments)
        if _RUNS_COMMAND.search(path):
            return self._run_command(arguments if path.endswith("ProcessBuilder") and arguments[1:] else first)
        if _OPENS.search(path):
            return self._open(path, arguments)
        if path in ("os.remove", "os.unlink"):
            return files.delete(files.named(self._text(first)))
        if path in ("os.rename", "shutil.move", "shutil.copy", "shutil.copy2", "shutil.copyfile") and arguments[1:]:
            source, target = (files.named(self._text(argument)) for argument in arguments[:2])
            return files.transfer(source, target, move=path.endswith(("rename", "move")))
        return NotImplemented

    def _connect(self, arguments: list[Value]) -> Value:
        record = self._record
        values = [arguments[0].get(key) for key in ("url", "user")] if isinstance(arguments[0], dict) else arguments
        url, user = (record.resolver.resolve(self._text(value or "")) for value in [*values, ""][:2])
        place = record.locations.by_url(url, None if record.run.placeholders.within(user) else user, record.own)
        if place is None:
            record.gap(Reason.SCRIPT, "Which database the script connects to is not known", self._line)
        connection = Connection(place or record.own[0])
        return (
            self._interpreter.invoke(arguments[-1], [connection]) if isinstance(arguments[-1], Function) else connection
        )

    def _run_command(self, command: Value) -> Value:
        text = shlex.join(map(self._text, command)) if isinstance(command, list) else self._text(command)
        listing = Listing(text, (self._line,))
        (self._tools if BEGINS_WITH_TOOL.match(text) else self._shell).run(listing)
        return UnknownValue("the command's result", inert=True, identity=text)

    def _open(self, path: str, arguments: list[Value]) -> OpenFile:
        first, mode = arguments[0], arguments[1] if arguments[1:] else None
        name = first.path if isinstance(first, OpenFile) else self._text(first)
        if path.endswith("File"):
            return OpenFile(name if mode is None else f"{name}/{self._text(mode)}")
        if str(mode).startswith("w") or (path.endswith(("Writer", "Stream")) and mode is not True):
            files = FileRecorder(self._record, self._line)
            files.write_text(files.named(name), "", append=False)
        return OpenFile(name)

    def _on_file(self, file: OpenFile, method: str, arguments: list[Value]) -> Value:
        if _ABOUT_FILE.fullmatch(method):
            return (
                file.path if method.endswith("Path") else UnknownValue(f"File.{method}", inert=True, identity=file.path)
            )
        files = FileRecorder(self._record, self._line)
        table = files.named(file.path)
        if method == "delete":
            return files.delete(table, guarded=True)
        if method.endswith("Writer") or method == "withWriterAppend":
            closures = [argument for argument in arguments if isinstance(argument, Function)]
            return self._interpreter.invoke(closures[0], [file]) if closures else file
        if method == "iterator" or method.startswith(("read", "each", "getText", "text")):
            files.read(table)
            self._record.gap(Reason.SCRIPT, f"What the script does with {table.name} is not known", self._line)
            for closure in (argument for argument in arguments if isinstance(argument, Function)):
                self._interpreter.invoke(closure, [self._content(table)])
            return self._content(table)
        if method not in _WRITES:
            return NotImplemented
        parts = arguments[0] if method == "writelines" and arguments and isinstance(arguments[0], list) else arguments
        text = "".join(map(self._text, parts)) + ("\n" if method in ("println", "writeLine") else "")
        files.write_text(table, text, append=True)
        if self._record.run.placeholders.origins(text):
            self._record.gap(Reason.SCRIPT, f"Which columns the script writes to {table.name} is not known", self._line)
        return file

    def _content(self, file: Table) -> UnknownValue:
        return UnknownValue(
            f"the text of {file.name}", frozenset({ValueOrigin(file, None)}), True, identity=str(self._line)
        )

    def _untraced(self, owner: Value, method: str, arguments: list[Value]) -> UnknownValue:
        noun = {Connection: "a connection", ResultSet: "a query's result", OpenFile: "a file"}.get(
            type(owner), "a value"
        )
        path = dotted(owner.path if isinstance(owner, UnknownValue) else noun, method)[-200:]
        code = " ".join(argument for argument in arguments if isinstance(argument, str))
        # What is done with the result of an untraced call is part of the same gap.
        if not (isinstance(owner, UnknownValue) and owner.identity) or (" " in code.strip() and "." in code):
            self._record.gap(Reason.SCRIPT, f"The code uses {path}, which may move data", self._line, code)
        for closure in (argument for argument in arguments if isinstance(argument, Function)):
            self._interpreter.invoke(closure, [])
        origins = self._interpreter.operations.unknown(path, [owner, *arguments]).origins
        return UnknownValue(path, origins, identity=str(self._line))
