"""Writes the files that users name. One appears whole or not at all, and replaces only what odigraph wrote."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from odigraph.errors import InputError

_SIGNATURE = re.compile(rb'<meta name="generator" content="odigraph">|<dc:creator>odigraph<|producer": "urn:odigraph:')
_START_BYTES = 1 << 16


@contextmanager
def output_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():  # A pipe or a device holds nothing to lose, and a folder won't open.
            with path.open("wb") as stream:
                yield stream
            return
        if path.exists() and (start := _start(path)) and not _SIGNATURE.search(start):
            raise InputError(f"{path} was not written by odigraph, and was left as it is. Give another name.")
        part = Path(f"{path.resolve()}.{os.getpid()}.part")
        try:
            with part.open("wb") as file:
                yield file
            if path.exists():
                part.chmod(path.stat().st_mode)
            part.replace(path.resolve())
        finally:
            part.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _start(path: Path) -> bytes:
    """The first bytes of a workbook's properties, or of any other file."""
    try:
        with zipfile.ZipFile(path) as workbook, workbook.open("docProps/core.xml") as properties:
            return properties.read(_START_BYTES)
    except (zipfile.BadZipFile, KeyError):
        with path.open("rb") as file:
            return file.read(_START_BYTES)
