"""Finds the files that the user's paths stand for, and stages them on every core."""

import os
import re
import stat
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from odigraph.config import ScriptSettings
from odigraph_loaders.parallel import map_in_order
from odigraph_loaders.reading.cache.folder import is_staged
from odigraph_loaders.reading.files import BadFile, Outcome, is_clutter, stage_file
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.redaction import redact

_BYTES_WORTH_WORKERS = 32 << 20
_SECOND = 10**9
FINE_TICK_NS, COARSE_TICK_NS = _SECOND // 10, 3 * _SECOND
"""Two writes within this time may leave a file with the same times. The coarse one is for times in whole seconds."""
_KEEPS_CHANGE_TIMES = os.name != "nt"
"""On Windows, `st_ctime` is the time of creation."""


class InputFile(NamedTuple):
    path: Path
    size: int
    root: Path
    """The folder that the user named, or the one that holds the file that they named."""
    inode: int
    modified_ns: int
    changed_ns: int

    def version(self, found_at: int) -> str | None:
        """Returns a text that any write to the file changes, or None where a write could go unnoticed.

        It holds the time of the last change, which no program can set, so a file that is rewritten with its old size
        and date is still noticed. Unpacking may date a file in the future.
        """
        modified, changed = self.modified_ns, self.changed_ns
        if not _KEEPS_CHANGE_TIMES or abs(found_at - modified) < _tick(modified) or found_at - changed < _tick(changed):
            return None
        return ascii((str(self.path), str(self.root), self.size, self.inode, modified, changed))


def _tick(moment: int) -> int:
    return FINE_TICK_NS if moment % _SECOND else COARSE_TICK_NS


def is_url(text: str) -> bool:
    return bool(re.match(r"\s*(?:jdbc:|[a-z][\w+]+://)", text, re.IGNORECASE))


def find_files(roots: Sequence[Path]) -> Iterator[InputFile | BadFile]:
    """Each file once, however many inputs or links lead to it, and none of odigraph's own staging."""
    seen = set()
    for root in sorted(roots):
        waiting = [(root, os.path.realpath(root))]
        while waiting:
            path, real = waiting.pop()
            if real in seen:
                continue
            seen.add(real)
            try:
                status = path.stat()
                if stat.S_ISDIR(status.st_mode):
                    entries = sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True)
                    folder = real.rstrip(os.sep) + os.sep
                    waiting += [
                        (path / entry.name, os.path.realpath(entry) if entry.is_symlink() else folder + entry.name)
                        for entry in entries
                        if not (is_clutter(entry.name) or is_staged(entry.name))
                    ]
                elif stat.S_ISREG(status.st_mode):
                    version = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
                    yield InputFile(path, status.st_size, root.parent if path is root else root, *version)
                elif path is root:
                    yield BadFile(path.as_posix(), None, "is neither a file nor a folder")
            except OSError as error:
                # A mistyped connect string ends up here, password and all.
                yield BadFile(redact(path.as_posix()), None, f"cannot be read: {error.strerror}")


def stage_files(
    files: Sequence[InputFile], folder: Path, workers: int, settings: Sequence[ScriptSettings]
) -> Generator[list[Outcome], None, None]:
    """Yields in the order of `files`. Even one large file goes to a worker, whose memory is then given back."""
    is_small = sum(file.size for file in files) < _BYTES_WORTH_WORKERS
    return map_in_order(partial(stage_input, folder, settings), files, 1 if is_small else workers)


def stage_input(folder: Path, settings: Sequence[ScriptSettings], file: InputFile) -> list[Outcome]:
    return stage_file(file.path, file.root, folder, settings)


def with_short_labels(scripts: Sequence[tuple[Script, Path]]) -> list[Script]:
    """Labels each script by its path within its root, unless another script would then have the same label."""
    short = [script.label.removeprefix(root.as_posix().rstrip("/") + "/") for script, root in scripts]
    uses = Counter(short)
    labelled = (
        s._replace(label=label) if uses[label] == 1 else s for (s, _), label in zip(scripts, short, strict=True)
    )
    return sorted(labelled)
