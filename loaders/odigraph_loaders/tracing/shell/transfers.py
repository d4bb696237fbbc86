"""scp, sftp and ftp: copies between local files and files on another host."""

import posixpath
import re
from collections.abc import Callable, Sequence

from odigraph_loaders.tracing.effects.files import FileRecorder
from odigraph_loaders.tracing.shell.calls import ProgramCall
from odigraph_loaders.tracing.shell.commands import simple_commands

_TAKES_VALUE = {"scp": "cDFiJloPSX", "sftp": "BbcDFiJloPRSsX", "ftp": "P"}
"""The switches of each program that are followed by a value."""
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?(?P<host>[^/\\:@]{2,})(?::\d+(?=/))?(?::|(?=/)|\Z)(?P<path>.*)")
"""Such as etl@host:in/a.csv or sftp://host:22/in. One letter before a colon is a Windows drive."""
_MOVES_NOTHING = frozenset(
    {"ascii", "bin", "binary", "bye", "chmod", "close", "dir", "exit", "hash", "lls", "lpwd", "ls", "mkdir", "passive"}
    | {"prompt", "pwd", "quit", "quote", "user", "verbose"}
)


def trace_transfer(call: ProgramCall, files: FileRecorder, script_text: Callable[[str], str | None]) -> bool:
    """Returns whether the call is a transfer, and all that it does is known."""
    if call.program not in _TAKES_VALUE:
        return False
    switches, operands = _parsed(call.words[1:], _TAKES_VALUE[call.program])
    if call.program == "scp" or (call.program == "sftp" and len(operands) == 2):
        if len(operands) < 2 or "r" in switches:
            return False
        files.transfer_to([_url(path) for path in operands[:-1]], _url(operands[-1]), call.directory)
        return True
    batch = switches.get("b", "-")
    typed = f"@{batch}" if batch != "-" else call.typed or ""
    script = script_text(typed[1:]) if typed.startswith("@") else typed
    if not script:
        return False
    session = _Session(files, call.program, call.directory)
    commands = [["open", *operands[:1]]] if operands else []
    commands += [[word.strip("'\"") for word in command.words] for command in simple_commands(script, False)]
    understood = [session.obey(words[0].lstrip("-@").lower(), words[1:]) for words in commands if words]
    return all(understood)


class _Session:
    def __init__(self, files: FileRecorder, scheme: str, directory: str) -> None:
        self._files = files
        self._scheme = scheme
        self._local = directory
        self._host = ""
        self._remote = ""

    def obey(self, command: str, arguments: Sequence[str]) -> bool:
        """Returns False for a command that is not known."""
        switches, paths = _parsed(arguments, "")
        match command, paths:
            case _ if "r" in switches or "R" in switches:
                return False
            case "open", [location, *_] if remote := _REMOTE.fullmatch(location):
                self._host, self._remote = remote["host"], remote["path"]
            case "cd", [path]:
                self._remote = posixpath.join(self._remote, path)
            case "lcd", [path]:
                self._local = posixpath.join(self._local, path)
            case "put", [source, target]:
                self._files.transfer_to([source], self._there(target), self._local)
            case "get", [source, target]:
                self._files.transfer_to([self._there(source)], target, self._local)
            case "put" | "mput", [_, *_]:
                self._files.transfer_to(paths, self._there("."), self._local)
            case "get" | "mget", [_, *_]:
                self._files.transfer_to(list(map(self._there, paths)), ".", self._local)
            case "rename", [source, target]:
                self._files.transfer_to([self._there(source)], self._there(target), move=True)
            case "rm" | "delete" | "mdelete", _:
                for path in paths:
                    self._files.delete(self._files.named(self._there(path)), guarded=True)
            case _:
                return command in _MOVES_NOTHING
        return True

    def _there(self, path: str) -> str:
        return f"{self._scheme}://{self._host}/{posixpath.join(self._remote, path).lstrip('/')}"


def _url(path: str) -> str:
    """Returns the name that OdiSftpPut and OdiScpPut give the same file."""
    remote = _REMOTE.fullmatch(path) if ":" in path.partition("/")[0] else None
    return f"sftp://{remote['host']}/{remote['path'].lstrip('/')}" if remote else path


def _parsed(words: Sequence[str], takes_value: str) -> tuple[dict[str, str], list[str]]:
    """Returns the switches by letter, and the operands."""
    switches: dict[str, str] = {}
    operands, remaining = [], iter(words)
    for word in remaining:
        if not word.startswith("-"):
            operands.append(word)
            continue
        for position, letter in enumerate(word[1:], 2):
            switches[letter] = (word[position:] or next(remaining, "")) if letter in takes_value else ""
            if letter in takes_value:
                break
    return switches, operands
