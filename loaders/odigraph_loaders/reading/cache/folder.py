"""The staging folder. Its files are named by their content's hash and appear whole, so harvests can share it."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from odigraph_loaders.reading.cache.fingerprints import code_version

UNUSED_SECONDS = 12 * 3600
"""How long a file outlives its last use, since a harvest that is still running may need it."""

_OURS = re.compile(r"[0-9a-f]{32}\.(unit|links|traced|results|receipt)(\.\w+\.part)?")


def is_staged(name: str) -> bool:
    return bool(_OURS.fullmatch(name))


def staged_name(content_hash: bytes, suffix: str) -> str:
    """Staged files last only as long as the code that wrote them."""
    return f"{hashlib.sha256(code_version() + content_hash).hexdigest()[:32]}.{suffix}"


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
    for name in filter(is_staged, set(os.listdir(folder)).difference(used_names)):  # noqa: PTH208
        with suppress(OSError):
            if (folder / name).stat().st_mtime < expiry:
                (folder / name).unlink()
