"""Knows, without reading a file, that a harvest would give the graph that the store holds already."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from odigraph.errors import StoreError
from odigraph.model import GraphInfo
from odigraph_loaders.reading.cache.fingerprints import code_version
from odigraph_loaders.reading.cache.folder import replacing
from odigraph_loaders.reading.cache.sealing import SealedFile, seal, sealed_file
from odigraph_loaders.reading.files import BadFile
from odigraph_loaders.reading.inputs import find_files, is_url


@dataclass(frozen=True, slots=True)
class Receipt:
    """A file in the cache whose name stands for all that a graph was made from. That name is the graph's stamp."""

    file: SealedFile

    @property
    def stamp(self) -> str:
        return self.file.path.stem

    def skipped_files(self, stored: GraphInfo) -> list[str] | None:
        """What the harvest of the stored graph skipped. None unless that graph was made from the same."""
        try:
            return list(json.loads(self.file.read())) if stored.stamp == self.stamp else None
        except StoreError:
            return None

    def write(self, skipped: Sequence[str]) -> None:
        with replacing(self.file.path) as file:
            file.write(seal(self.file.key, json.dumps(skipped).encode()))


def receipt_for(inputs: Sequence[str], settings: object, cache: Path, store: str) -> Receipt | None:
    """There is none if an input could change without a sign, as a database can."""
    if any(map(is_url, inputs)):
        return None
    digest = hashlib.sha256(code_version() + ascii((inputs, Path.cwd(), settings)).encode())
    roots, now, own = list(map(Path, inputs)), time.time_ns(), Path(store).absolute()
    digest.update(ascii([root.resolve() for root in roots]).encode())
    for file in find_files(roots):
        if isinstance(file, BadFile):
            return None
        if file.path.name == own.name and file.path.absolute() == own:  # It lies among the inputs, and is skipped.
            digest.update(ascii(file.path).encode())
        elif version := file.version(now):
            digest.update(version.encode())
        else:
            return None
    return Receipt(sealed_file(cache, "receipt", digest.digest()))
