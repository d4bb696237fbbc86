"""Seals what is cached with a key that only its input gives.

Tracing needs commands as they were written, and one of their words may be a password that nothing marks.
"""

import hashlib
import os
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from odigraph.errors import StoreError
from odigraph_loaders.reading.cache.folder import staged_name

_KEY_BYTES = 32
_NONCE_BYTES = 12
_SIZE = struct.Struct("<Q")
_TAIL_BYTES = 1 << 14
"""One visit to the disk then brings the last part, and mostly the one before it, which is needed next."""
_CHUNK_BYTES = 1 << 16
"""A chunk this small is hashed while it is still in the processor's cache."""


class DamagedCacheError(StoreError):
    """A staged file is missing, or is not what was written."""


def new_key() -> bytes:
    return os.urandom(_KEY_BYTES)


def key_of(content: IO[bytes]) -> bytes:
    """Derives a key from a file's content. It is never the plain checksum, which people publish."""
    keyed = hashlib.sha256(b"odigraph cache key")
    while chunk := content.read(_CHUNK_BYTES):
        keyed.update(chunk)
    return keyed.digest()


def seal(key: bytes, data: bytes) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, data, None)


def unseal(key: bytes, sealed: bytes) -> bytes | None:
    """Returns None if the data is damaged, or was sealed with another key."""
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except (InvalidTag, ValueError):
        return None


def as_last_part(sealed: bytes) -> bytes:
    """A file's last part says where the others lie, and is followed by its own size."""
    return sealed + _SIZE.pack(len(sealed))


def last_part(file: IO[bytes]) -> bytes:
    """Returns nothing that can be unsealed if the file is damaged."""
    length = file.seek(0, os.SEEK_END)
    file.seek(max(length - _TAIL_BYTES, 0))
    if len(tail := file.read()) < _SIZE.size:
        return b""
    size = _SIZE.unpack(tail[-_SIZE.size :])[0] + _SIZE.size
    if len(tail) < size <= length:
        file.seek(length - size)
        tail = file.read()
    return tail[-size : -_SIZE.size]


def is_whole(file: IO[bytes], key: bytes, sizes: Iterable[int]) -> bool:
    """Whether the file begins with sound parts of these sizes."""
    file.seek(0)
    return all(unseal(key, file.read(size)) is not None for size in sizes)


class SealedFile(NamedTuple):
    """A staged file of sealed parts. Its name is a hash of its key."""

    path: Path
    key: bytes

    def read(self, offset: int = 0, size: int = -1) -> bytes:
        return read_sealed(self.path, self.key, offset, size)


def read_sealed(path: Path | str, key: bytes, offset: int, size: int) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(offset)
            data = unseal(key, file.read(size))
    except OSError as error:
        raise DamagedCacheError(f"Cannot read the staged file {path}: {error.strerror}. Harvest again.") from None
    if data is None:
        raise DamagedCacheError(f"The staged file {path} is damaged. Harvest again.")
    return data


def sealed_file(folder: Path, suffix: str, content_hash: bytes | None = None) -> SealedFile:
    """Without the hash of an input, only this harvest will be able to read it."""
    key = content_hash or new_key()
    return SealedFile(folder / staged_name(key, suffix), key)
