"""Writes a bundle into its folder, and never over a file that someone has edited."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from odigraph.errors import InputError
from odigraph_service.bundle.manifest import MANIFEST, Manifest, read_manifest


class FolderChanges(NamedTuple):
    """The files that were kept or removed when a bundle was written over an earlier one."""

    kept: list[str]
    removed: list[str]


def write_folder(folder: Path, files: Mapping[str, str], manifest: Manifest) -> FolderChanges:
    try:
        earlier = read_manifest(folder).digests if (folder / MANIFEST).exists() else {}
        digests: dict[str, str] = {}
        written = FolderChanges([], [])
        for name, text in files.items():
            new = _digest(text.encode())
            if _is_ours(folder / name, earlier.get(name), new):
                _write(folder / name, text)
                digests[name] = new
                continue
            written.kept.append(name)
            digests[name] = earlier.get(name, "")
            if new != earlier.get(name) and _is_ours(folder / (beside := f"{name}.new"), earlier.get(beside), new):
                _write(folder / beside, text)
                digests[beside] = new
        for name in sorted(earlier.keys() - digests.keys()):
            if (path := folder / name).is_file() and path.resolve().is_relative_to(folder.resolve()):
                if _is_ours(path, earlier[name]):
                    path.unlink()
                    written.removed.append(name)
                else:
                    written.kept.append(name)
                    digests[name] = earlier[name]
        _write(folder / MANIFEST, replace(manifest, digests=digests).as_json())
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot be written: {error.strerror}") from error
    return written


def _digest(content: bytes) -> str:
    """Git may change line endings, which is no edit."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _is_ours(path: Path, *digests: str | None) -> bool:
    return not path.exists() or _digest(path.read_bytes()) in digests


def _write(path: Path, text: str) -> None:
    """Whole or not at all, since half a file would pass for an edited one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    part.write_bytes(text.encode())
    part.replace(path)
