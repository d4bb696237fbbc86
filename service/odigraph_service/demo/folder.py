"""Puts the demo's files in a folder without touching any that are the user's."""

from datetime import date
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from odigraph.errors import InputError
from odigraph_service.demo.inputs import write_inputs

_RECORD = ".odigraph-demo"
"""Lists the path and digest of each file as the demo wrote it."""


def prepare_folder(folder: Path, today: date) -> list[Path]:
    """Writes or refreshes the demo's files. Returns those that the user has changed, which stay as they are."""
    try:
        return _refresh(folder, _contents(today))
    except OSError as error:
        raise InputError(f"Cannot write the demo to {folder}: {error.strerror}") from error


def _contents(today: date) -> dict[str, bytes]:
    with TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), today)
        paths = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}


def _refresh(folder: Path, contents: dict[str, bytes]) -> list[Path]:
    record = folder / _RECORD
    if folder.exists() and not record.is_file() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds something else. Choose a new or empty folder with --folder.")
    folder.mkdir(parents=True, exist_ok=True)
    record.touch()

    written = dict(line.rpartition(" ")[::2] for line in record.read_text("utf-8", "replace").splitlines())
    for path in list(folder.rglob("*")):
        digest = written.get(path.relative_to(folder).as_posix())
        if digest and path.is_file() and digest == _digest(path.read_bytes()):
            path.unlink()

    record.write_text("\n".join(f"{name} {_digest(data)}" for name, data in contents.items()), encoding="utf-8")
    changed = []
    for name, data in contents.items():
        path = folder / name
        if path.exists() or path.is_symlink():
            changed.append(path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    return changed


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
