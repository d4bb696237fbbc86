"""The tools that copy, move, pack, send and delete files."""

from collections.abc import Callable

from odigraph_loaders.trace import Table
from odigraph_loaders.tracing.effects.files import FileRecorder
from odigraph_loaders.tracing.tools.calls import ToolCall


def _sources(call: ToolCall, files: FileRecorder) -> Table:
    return files.named(call.get("FILE") or "*", call.get("DIR"))


def _destination(call: ToolCall, files: FileRecorder) -> Table:
    return files.named(call.get("TOFILE") or "*", call.get("TODIR"))


def _copy(call: ToolCall, files: FileRecorder) -> None:
    files.transfer(_sources(call, files), _destination(call, files), move=call.tool == "FILEMOVE")


def _append(call: ToolCall, files: FileRecorder) -> None:
    target = _destination(call, files)
    for source in files.matching(_sources(call, files)):
        if source != target:
            files.copy(source, target, append=True)


def _delete(call: ToolCall, files: FileRecorder) -> None:
    for file in files.matching(_sources(call, files)):
        files.delete(file, guarded=not call.says("NOFILE_ERROR", default=True))


def _wait(call: ToolCall, files: FileRecorder) -> None:
    mask = files.named(call.get("PATTERN") or "*", call.get("DIR"))
    action, target = call.get("ACTION").upper(), _destination(call, files)
    if action in ("MOVE", "COPY"):
        files.transfer(mask, target, move=action == "MOVE")
        return
    for file in files.matching(mask):
        if action in ("APPEND", "ZIP"):
            files.copy(file, target, append=True, packed=action == "ZIP")
        else:
            files.read(file, guarded=not call.says("NOFILE_ERROR", default=True))
        if action == "DELETE":
            files.delete(file)


def _zip(call: ToolCall, files: FileRecorder) -> None:
    for source in files.matching(_sources(call, files)):
        files.copy(source, _destination(call, files), packed=True)


def _unzip(call: ToolCall, files: FileRecorder) -> None:
    """What the archive holds is not known, so any file in the directory may come from it."""
    archive, targets = _sources(call, files), _destination(call, files)
    for target in files.matching(targets):
        if target != archive:
            files.copy(archive, target, packed=True)


def _out_file(call: ToolCall, files: FileRecorder) -> None:
    files.write_text(files.named(call.get("FILE")), f"{call.body.text.strip()}\n", append=call.says("APPEND"))


def _send_mail(call: ToolCall, files: FileRecorder) -> None:
    for attachment in filter(str.strip, call.get("ATTACH").split(",")):
        files.read(files.named(attachment))


def _transfer(call: ToolCall, files: FileRecorder) -> None:
    scheme = "ftp" if call.tool.startswith("FTP") else "sftp"
    host = call.get("HOST", "PHYSICAL_SCHEMA", "REMOTE_LSCHEMA")
    remote, local = f"{scheme}://{host}/{call.get('REMOTE_DIR').lstrip('/')}", call.get("LOCAL_DIR")
    there, here = files.named(call.get("REMOTE_FILE") or "*", remote), files.named(call.get("LOCAL_FILE") or "*", local)
    files.transfer(*((there, here) if call.tool.endswith("GET") else (here, there)))


FILE_TOOLS: dict[str, Callable[[ToolCall, FileRecorder], None]] = {
    "FILECOPY": _copy,
    "FILEMOVE": _copy,
    "FILEAPPEND": _append,
    "XMLCONCAT": _append,
    "XMLSPLIT": _zip,
    "FILEDELETE": _delete,
    "FILEWAIT": _wait,
    "ZIP": _zip,
    "UNZIP": _unzip,
    "OUTFILE": _out_file,
    "SENDMAIL": _send_mail,
} | {f"{protocol}{direction}": _transfer for protocol in ("FTP", "SFTP", "SCP") for direction in ("GET", "PUT")}
