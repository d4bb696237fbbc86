"""Records what the programs of an OS command do to tables and files, and which jobs they start."""

import re

from odigraph.gap_reasons import Reason
from odigraph.wording import spoken
from odigraph_loaders.resolving.places import file_table
from odigraph_loaders.trace import MARKER
from odigraph_loaders.tracing.effects.files import SESSION_WORD, FileRecorder
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.effects.starts import record_start
from odigraph_loaders.tracing.effects.statements import SqlRunner
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.shell.calls import PRINTERS, ProgramCall, ProgramHandler, ProgramOutput
from odigraph_loaders.tracing.shell.interpreter import ShellInterpreter
from odigraph_loaders.tracing.shell.launches import read_launch
from odigraph_loaders.tracing.shell.library import ScriptLibrary
from odigraph_loaders.tracing.shell.oracle_clients import OracleClients
from odigraph_loaders.tracing.shell.transfers import trace_transfer

_QUIET = frozenset(
    {"[", "[[", ":", "test", "true", "false", "expr", "let", "date", "hostname", "whoami", "pwd", "basename", "dirname"}
    | {"wc", "chmod", "chown", "md", "mkdir", "touch", "umask", "cls", "pause", "sleep", "wait"}
    | {"exit", "return", "break", "continue", "shift", "trap", "unset", "setlocal", "endlocal"}
)


class Shell:
    """Traces the OS commands of one reading."""

    def __init__(self, record: CommandRecord, statements: SqlRunner, library: ScriptLibrary) -> None:
        self._effects = _Effects(record, statements, library)
        self._interpreter = ShellInterpreter(record.resolver, library, self._effects)

    def run(self, listing: Listing, directory: str = "") -> None:
        self._interpreter.run(listing, directory)

    def script_text(self, path: str) -> str | None:
        return self._effects.script_text(path)


class _Effects(ProgramHandler):
    heeds_all = True

    def __init__(self, record: CommandRecord, statements: SqlRunner, library: ScriptLibrary) -> None:
        self._record = record
        self._library = library
        self._oracle = OracleClients(record, statements, self.script_text)

    def script_text(self, path: str) -> str | None:
        """Returns a file that the run wrote, or one that was harvested."""
        path = self._record.resolver.resolve(path)
        name = MARKER.sub(SESSION_WORD, file_table(path).name)
        written = (text for file, text in reversed(self._record.run.file_texts.items()) if file.name == name)
        return next(written, None) or self._library.find(path)

    def start(self, call: ProgramCall) -> None:
        launch = read_launch(call.words, self._record.resolver)
        if launch and launch.name:
            record_start(self._record, launch.kind, launch.arguments, call.line)
        elif launch:
            self._gap(call, f"runs {call.words[0]} without the name of a {spoken(launch.kind)}")

    def run(self, call: ProgramCall) -> None:
        program, arguments = call.program, call.words[1:]
        client = re.sub(r"\.(sh|bat|cmd)$", "", program)
        if client in ("sqlplus", "sql"):
            self._oracle.sqlplus(arguments, call.typed, call.line)
        elif client == "sqlldr":
            self._oracle.sqlldr(arguments, call.directory, call.line)
        elif call.lists_files or trace_transfer(call, FileRecorder(self._record, call.line), self.script_text):
            return
        elif not (program in PRINTERS or program in _QUIET or self._file_command(call)):
            self._gap(call, f"runs {call.words[0]}, which was not harvested", " ".join(arguments))
        elif not call.script and call.printed is None:
            self._gap(call, f"runs {program}")

    def redirect(self, call: ProgramCall, output: ProgramOutput) -> None:
        files = FileRecorder(self._record, call.line)
        if call.printed is not None:
            files.write_text(files.named(output.path, call.directory), f"{call.printed}\n", append=output.append)
        elif call.lists_files:
            files.write_listing(files.named(output.path, call.directory), append=output.append)
        elif call.program == "cat" and call.words[1:]:
            for path in call.words[1:]:
                for source in files.matching(files.named(path, call.directory)):
                    files.copy(source, files.named(output.path, call.directory), append=output.append)
        else:
            self._gap(call, f"writes what {call.program} prints to {output.path}")

    def recur(self, call: ProgramCall) -> None:
        self._gap(call, "runs itself again")

    def _file_command(self, call: ProgramCall) -> bool:
        program, paths, files = call.program, call.operands, FileRecorder(self._record, call.line)
        if program in ("rm", "del", "erase"):
            for path in paths:
                for file in files.matching(files.named(path, call.directory)):
                    files.delete(file, guarded=True)
            return True
        if program not in ("cp", "mv", "copy", "move") or len(paths) < 2:
            return False
        files.transfer_to(paths[:-1], paths[-1], call.directory, move=program in ("mv", "move"))
        return True

    def _gap(self, call: ProgramCall, action: str, code: str = "") -> None:
        subject = f"The script {call.script}" if call.script else "The OS command"
        self._record.gap(Reason.OS_COMMAND, f"{subject} {action}", call.line, code)
