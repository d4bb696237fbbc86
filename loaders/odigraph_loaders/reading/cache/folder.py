"""The staging folder. Its files are named by their content's hash and appear whole, so harvests can share it."""

import hashlib
import os
import re
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

UNUSED_SECONDS = 12 * 3600
"""How long a file outlives its last use, since a harvest that is still running may need it."""

_OURS = re.compile(r"[0-9a-f]{32}\.(unit|links|traced|receipt)(\.\w+\.part)?")


@cache
def _reader_version() -> bytes:
    """Staged files last only as long as the code that wrote them."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(code + str(sys.version_info[:2]).encode()).digest()


def is_staged(name: str) -> bool:
    return bool(_OURS.fullmatch(name))


def staged_path(folder: Path, content_hash: bytes, suffix: str) -> Path:
    return folder / f"{hashlib.sha256(_reader_version() + content_hash).hexdigest()[:32]}.{suffix}"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    descriptor, part = tempfile.mkstemp(prefix=f"{path.name}.", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        try:
            Path(part).replace(path)
        except PermissionError:
            # Windows refuses while another harvest reads the file, which then has this same content.
            if not path.exists():
                raise
    finally:
        Path(part).unlink(missing_ok=True)


def prune(folder: Path, used_names: Collection[str]) -> None:
    expiry = time.time() - UNUSED_SECONDS
    for path in folder.iterdir():
        with suppress(OSError):
            if path.name not in used_names and is_staged(path.name) and path.stat().st_mtime < expiry:
                path.unlink()
