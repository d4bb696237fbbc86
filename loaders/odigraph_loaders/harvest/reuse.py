"""Keeps each object's piece for the next harvest, which uses it if all that it was made from is unchanged."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from odigraph_loaders.harvest.bodies import Body, BodyPart, CachedParts, replaced_path
from odigraph_loaders.harvest.pieces import Piece
from odigraph_loaders.lookups import recording
from odigraph_loaders.reading.cache.fingerprints import Fingerprints, Question
from odigraph_loaders.reading.cache.folder import prune, replacing, staged_name
from odigraph_loaders.reading.cache.sealing import as_last_part, is_whole, last_part, seal, unseal
from odigraph_loaders.repository.objects import Head, Repository

_MARK_BYTES = 12


class CachedPiece(NamedTuple):
    questions: list[Question]
    """What was looked up to make it."""
    answers: bytes
    piece: Piece


class PieceCache:
    """Has a file for each object: the sealed parts of its body, a sealed header, and that header's size.

    A file that was made from anything else is not read. Nothing is unpickled before its seal holds.
    """

    def __init__(self, cache: Path, *, is_trusted: bool = False) -> None:
        """The parts of a trusted cache are checked only as they are read, which for most of them is never."""
        (cache / "traced").mkdir(mode=0o700, exist_ok=True)
        self._folder = str(cache / "traced")
        self._is_trusted = is_trusted

    def read(self, head: Head, key: bytes) -> CachedPiece | None:
        try:
            with open(path := self._path(head), "rb", buffering=0) as file:  # noqa: PTH123
                if not (header := unseal(key, last_part(file))):
                    return None
                questions, answers, mark, body_key, sizes = pickle.loads(header)
                if not self._is_trusted and not is_whole(file, body_key, sizes):
                    return None
        except (FileNotFoundError, PermissionError):  # Windows refuses while another harvest replaces the file.
            return None
        return CachedPiece(questions, answers, Piece(Body(CachedParts(path, mark, body_key, sizes))))

    def write(self, head: Head, key: bytes, made: CachedPiece) -> Piece:
        """Returns the piece with its body left in the file."""
        questions, answers, (body,) = made
        # The summary has the parts' stamps. So if another harvest replaces the file with other parts, this key fails.
        body_key = hashlib.sha256(key + body.read(BodyPart.SUMMARY)).digest()
        parts = [seal(body_key, body.read(part)) for part in BodyPart]
        mark, sizes = parts[0][:_MARK_BYTES], tuple(map(len, parts))
        header = pickle.dumps((questions, answers, mark, body_key, sizes), pickle.HIGHEST_PROTOCOL)
        _move_aside(path := self._path(head))
        with replacing(Path(path)) as file:
            file.write(b"".join([*parts, as_last_part(seal(key, header))]))
        return Piece(Body(CachedParts(path, mark, body_key, sizes)))

    def keep_only(self, heads: Iterable[Head]) -> None:
        prune(Path(self._folder), set(map(_file_name, heads)))

    def _path(self, head: Head) -> str:
        return f"{self._folder}{os.sep}{_file_name(head)}"


def _move_aside(path: str) -> None:
    """A harvest that is still running may need the file, so it is kept until it is pruned."""
    with suppress(FileNotFoundError, PermissionError):
        with open(path, "rb") as file:  # noqa: PTH123
            mark = file.read(_MARK_BYTES)
        Path(path).replace(replaced_path(Path(path), mark)).touch()


def _file_name(head: Head) -> str:
    return staged_name(ascii(head.id).encode(), "traced")


class CachingLoader:
    """Makes an object's piece only if the object, `make`, or the answer to one of its look-ups has changed."""

    def __init__(self, make: Callable[[Head], Piece], repository: Repository, cache: PieceCache) -> None:
        self._make = make
        self._repository = repository
        self._cache = cache

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self._make)

    def __call__(self, head: Head) -> Piece:
        fingerprints = self._fingerprints
        key = fingerprints.key(head, self._repository.digest(head))
        if (kept := self._cache.read(head, key)) and fingerprints.of_answers(kept.questions) == kept.answers:
            return kept.piece
        with recording() as lookups:
            piece = self._make(head)
        questions = fingerprints.questions(lookups)
        return self._cache.write(head, key, CachedPiece(questions, fingerprints.of_answers(questions), piece))

    def __reduce__(self) -> tuple[object, ...]:
        """Fingerprints know a loader's parts by their addresses, so another process takes its own."""
        return CachingLoader, (self._make, self._repository, self._cache)
