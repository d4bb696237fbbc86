"""Keeps each object's fragment for the next harvest, which uses it if all that it was made from is unchanged."""

import pickle
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from odigraph_loaders.harvest.fingerprints import Fingerprints
from odigraph_loaders.lookups import recording
from odigraph_loaders.reading.cache.folder import prune, replacing, staged_path
from odigraph_loaders.reading.cache.sealing import seal, unseal
from odigraph_loaders.repository.objects import Bundle, Head
from odigraph_loaders.sources.fragment import Fragment, Loader


class Shelf:
    """A file for each object. It appears whole, and one that is damaged, or made from anything else, is not read."""

    def __init__(self, cache: Path) -> None:
        self._folder = cache / "traced"
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def read(self, head: Head, key: bytes) -> Any:
        try:
            content = self._path(head).read_bytes()
        except (FileNotFoundError, PermissionError):  # Windows refuses while another harvest replaces the file.
            return None
        return pickle.loads(data) if (data := unseal(key, content)) else None

    def write(self, head: Head, key: bytes, value: Any) -> None:
        with replacing(self._path(head)) as file:
            file.write(seal(key, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))

    def keep_only(self, heads: Iterable[Head]) -> None:
        prune(self._folder, {self._path(head).name for head in heads})

    def _path(self, head: Head) -> Path:
        return staged_path(self._folder, ascii(head.id).encode(), "traced")


class Reusing:
    """A loader that traces an object only if it, the loader, or the answer to one of its look-ups has changed."""

    def __init__(self, loader: Loader, shelf: Shelf) -> None:
        self.tables = loader.tables
        self._loader = loader
        self._shelf = shelf

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self._loader)

    def load(self, bundle: Bundle) -> Fragment:
        fingerprints, head = self._fingerprints, bundle.head
        key = fingerprints.of((fingerprints.loader, head, bundle.digest))
        if kept := self._shelf.read(head, key):
            questions, answers, fragment = kept
            if fingerprints.of_answers(questions) == answers:
                assert isinstance(fragment, Fragment)
                return fragment
        with recording() as lookups:
            fragment = self._loader.load(bundle)
        questions = fingerprints.questions(lookups)
        self._shelf.write(head, key, (questions, fingerprints.of_answers(questions), fragment))
        return fragment
