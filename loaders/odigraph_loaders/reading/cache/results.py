"""Keeps small results that are worked out for every object before any is traced, such as the jobs that it calls."""

import hashlib
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec

from odigraph_loaders.lookups import recording
from odigraph_loaders.parallel import map_in_order
from odigraph_loaders.reading.cache.fingerprints import Fingerprints
from odigraph_loaders.reading.cache.folder import replacing, staged_name
from odigraph_loaders.reading.cache.sealing import seal, unseal
from odigraph_loaders.repository.objects import Head, Repository

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_MIN_MISSES_FOR_WORKERS = 500


class SealedEntries:
    """One file of entries, each sealed with a key of its own. Saving keeps only those that this harvest has used."""

    def __init__(self, folder: Path, purpose: str) -> None:
        self._path = folder / staged_name(purpose.encode(), "results")
        self._stored: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        # Windows refuses while another harvest replaces the file.
        with suppress(FileNotFoundError, PermissionError, msgspec.DecodeError):
            self._stored = msgspec.msgpack.decode(self._path.read_bytes(), type=dict[bytes, bytes])

    def get(self, key: bytes) -> bytes | None:
        name = _name(key)
        if data := unseal(key, sealed := self._used.get(name) or self._stored.get(name, b"")):
            self._used[name] = sealed
        return data

    def put(self, key: bytes, data: bytes) -> None:
        self._used[_name(key)] = seal(key, data)

    def save(self) -> None:
        with replacing(self._path) as file:
            file.write(msgspec.msgpack.encode(self._used))


def _name(key: bytes) -> bytes:
    return hashlib.sha256(b"entry" + key).digest()[:16]


class CacheSettings(NamedTuple):
    """Where results are kept, and how many processes may make those that are missing."""

    repository: Repository
    folder: Path
    workers: int


class ResultCache(Generic[Argument, Result]):
    """Calls `work` again only if the object, `work` itself or the answer to one of its look-ups has changed.

    `work` must keep the rule in lookups.py, and its results must pickle.
    """

    def __init__(self, work: Callable[[Head, Argument], Result], purpose: str, settings: CacheSettings) -> None:
        self._work = _RecordedWork(work)
        self._settings = settings
        self._entries = SealedEntries(settings.folder, purpose)

    def results(self, heads: Sequence[Head], argument: Argument) -> list[Result]:
        fingerprints, repository = self._work.fingerprints, self._settings.repository
        suffix = fingerprints.of(argument)
        keys = [hashlib.sha256(fingerprints.key(head, repository.digest(head)) + suffix).digest() for head in heads]
        found: dict[bytes, Result] = {}
        for key in keys:
            if data := self._entries.get(key):
                questions, answers, result = pickle.loads(data)
                if fingerprints.of_answers(questions) == answers:
                    found[key] = result
        missing = {key: (head, argument) for key, head in zip(keys, heads, strict=True) if key not in found}
        workers = self._settings.workers if len(missing) >= _MIN_MISSES_FOR_WORKERS else 1
        made = map_in_order(self._work, list(missing.values()), workers, takes_part=True)
        for key, data in zip(missing, made, strict=True):
            self._entries.put(key, data)
            found[key] = pickle.loads(data)[-1]
        return [found[key] for key in keys]

    def save(self) -> None:
        self._entries.save()


class _RecordedWork(Generic[Argument]):
    def __init__(self, work: Callable[[Head, Argument], object]) -> None:
        self._work = work

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return Fingerprints(self._work)

    def __call__(self, task: tuple[Head, Argument]) -> bytes:
        fingerprints = self.fingerprints
        with recording() as lookups:
            result = self._work(*task)
        questions = fingerprints.questions(lookups)
        return pickle.dumps((questions, fingerprints.of_answers(questions), result), pickle.HIGHEST_PROTOCOL)

    def __reduce__(self) -> tuple[object, ...]:
        """Fingerprints know a loader's parts by their addresses, so another process takes its own."""
        return _RecordedWork, (self._work,)
