"""Digests of all that a loader holds, and of the answers that it gets. Pickles are only hashed here, never read."""

import hashlib
import io
import marshal
import pickle
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import odigraph
import odigraph_loaders
from odigraph.iterables import grouped
from odigraph.stores.batches import encoded
from odigraph_loaders.lookups import Lookups, LookupSource, with_shared
from odigraph_loaders.repository.objects import Head

Question = tuple[int, Any]
"""The number of a LookupSource among the loader's parts, and what it was asked."""

_ANSWERS_KEPT = 15_000
_SCALARS = frozenset({str, int, bool, type(None)})
_CONTAINERS = frozenset({tuple, list, dict})
_MARSHAL_WITHOUT_SHARING = 2


@cache
def code_version() -> bytes:
    digest = hashlib.sha256(f"{sys.version} {version('sqlglot')} {version('lxml')} {version('msgspec')}".encode())
    for package in (odigraph, odigraph_loaders):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


class Fingerprints:
    """Two digests are equal only if what they were taken of is equal."""

    def __init__(self, loader: object) -> None:
        self._parts: list[object] = []
        self._numbers: dict[int, int] = {}
        self._answers: dict[Question, bytes] = {}
        self._is_complete = False
        self.loader = self.of((code_version(), loader))
        """The hash of the loader's code and state, without what its LookupSources hold."""
        self._is_complete = True

    def of(self, value: object) -> bytes:
        if plain := _marshalled(value):
            return hashlib.sha256(plain).digest()
        pickled = io.BytesIO()
        _Pickler(pickled, self).dump(value)
        return hashlib.sha256(pickled.getbuffer()).digest()

    def key(self, head: Head, digest: str) -> bytes:
        """Returns what seals the loader's results for one object. Only the object's content, `digest`, gives it."""
        return hashlib.sha256(self.loader + encoded((head, digest))).digest()

    def questions(self, lookups: Lookups) -> list[Question]:
        """A LookupSource that is no part of the loader was made from the object itself, or from an answer."""
        asked = grouped(with_shared(lookups), lambda lookup: self._numbers.get(lookup[0]))
        return [
            (number, question)
            for number, own in asked.items()
            if number is not None
            for question in self._source(number).condensed(question for _, question in own)
        ]

    def of_answers(self, questions: Iterable[Question]) -> bytes:
        return hashlib.sha256(b"".join(map(self._of_answer, questions))).digest()

    def stand_in(self, part: object) -> int | None:
        """A part that was met before goes by its number, and so does a LookupSource from the start."""
        if (number := self._numbers.get(id(part))) is not None or self._is_complete:
            return number
        self._numbers[id(part)] = number = len(self._parts)
        self._parts.append(part)
        return number if isinstance(part, LookupSource) else None

    def _of_answer(self, question: Question) -> bytes:
        if (digest := self._answers.get(question)) is None:
            if len(self._answers) == _ANSWERS_KEPT:
                self._answers.clear()
            digest = self._answers[question] = self.of(self._source(question[0]).answer(question[1]))
        return digest

    def _source(self, number: int) -> LookupSource:
        source = self._parts[number]
        assert isinstance(source, LookupSource)
        return source


def _marshalled(value: object) -> bytes | None:
    """Returns None unless the value is made of built-in types alone, for which this is ten times faster."""
    try:
        return marshal.dumps(value, _MARSHAL_WITHOUT_SHARING)  # type: ignore[arg-type]
    except ValueError:
        return None


class _Pickler(pickle.Pickler):
    """Its output depends neither on the hash seed, nor on which equal values are one object."""

    def __init__(self, file: io.BytesIO, fingerprints: Fingerprints) -> None:
        super().__init__(file)
        self.fast = True
        self._fingerprints = fingerprints

    def persistent_id(self, value: object) -> object:
        if type(value) in _SCALARS:
            return None
        if type(value) in _CONTAINERS:
            return _marshalled(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        return self._fingerprints.stand_in(value) if hasattr(value, "__dict__") else None
