"""Holds the bulk of a graph on disk until the store is ready for it."""

import os
import pickle
from collections.abc import Iterator
from itertools import accumulate
from typing import IO, Any


class Spool:
    """`file` is an anonymous temporary file: nothing but this process's own pickles is ever read back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lengths: list[int] = []

    def append(self, packed: bytes) -> None:
        self._file.seek(0, os.SEEK_END)
        self._lengths.append(self._file.write(packed))

    def __iter__(self) -> Iterator[Any]:
        """Several readers may be under way at once."""
        for offset, length in zip(accumulate(self._lengths, initial=0), self._lengths, strict=False):
            self._file.seek(offset)
            yield from pickle.loads(self._file.read(length))
