"""Knows an unchanged export as git does, by its size, inode and times, so that it need not be read.

An export's staged form is sealed with a key that comes from its content. The list of known files holds those keys, so
it is sealed in turn. Its key comes from the content of a few of the exports, its witnesses, and is kept nowhere. There
are several groups of witnesses, so that one is likely to be unchanged next time.
"""

import hashlib
import os
import pickle
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from odigraph_loaders.reading.cache.folder import replacing, staged_name
from odigraph_loaders.reading.cache.results import SealedEntries
from odigraph_loaders.reading.cache.sealing import new_key, seal, unseal
from odigraph_loaders.reading.files import Export, Outcome, Skipped
from odigraph_loaders.reading.inputs import InputFile

WITNESSES_PER_GROUP = 12
"""Whoever has the cache needs this many particular exports to open the list. With fewer exports, there is no list."""
_GROUPS = 16

_Groups = list[tuple[list[bytes], bytes]]
"""The marks of each group's witnesses, with the list's key sealed by their content."""


class KnownFiles:
    """There is one list for each set of inputs. `files` must have been found after `found_at`."""

    def __init__(self, folder: Path, files: Sequence[InputFile], settings: object, found_at: int) -> None:
        roots = ascii(sorted(root.absolute() for root in {file.root for file in files}))
        self._folder, self._purpose = folder, f"files in {roots}"
        self._groups_path = folder / staged_name(f"witnesses in {roots}".encode(), "results")
        spelt = ascii((folder, folder.absolute(), settings))
        self._versions = {file: f"{version}{spelt}".encode() for file in files if (version := file.version(found_at))}

    def recall(self, stage: Callable[[InputFile], list[Outcome]]) -> dict[InputFile, list[Outcome]]:
        """Returns the outcomes of the files that have not changed. `stage` reads a witness."""
        if not (key := self._list_key(stage)):
            return {}
        entries = SealedEntries(self._folder, self._purpose)
        kept = ((file, entries.get(_entry_key(key, version))) for file, version in self._versions.items())
        outcomes = ((file, pickle.loads(data)) for file, data in kept if data)
        return {file: own for file, own in outcomes if _keep_units(own)}

    def save(self, outcomes: Mapping[InputFile, list[Outcome]], has_secret: Callable[[Export], bool]) -> None:
        """An export with a secret is left out, so its own content stays the only key to it."""
        known = {
            file: own
            for file, own in outcomes.items()
            if file in self._versions
            if all(isinstance(each, Skipped) or (isinstance(each, Export) and not has_secret(each)) for each in own)
        }
        copies = {_content_key(own): file for file, own in known.items()}  # Copies of one export count once.
        candidates = [file for content, file in copies.items() if content]
        if len(candidates) < WITNESSES_PER_GROUP:
            self._groups_path.unlink(missing_ok=True)
            return
        key, entries = new_key(), SealedEntries(self._folder, self._purpose)
        groups: _Groups = []
        for _ in range(_GROUPS):
            group = random.sample(candidates, WITNESSES_PER_GROUP)
            sealed = seal(_group_key(known[file] for file in group), key)
            groups.append(([_mark(self._versions[file]) for file in group], sealed))
        for file, own in known.items():
            entries.put(_entry_key(key, self._versions[file]), pickle.dumps(own, pickle.HIGHEST_PROTOCOL))
        entries.save()
        with replacing(self._groups_path) as written:
            written.write(msgspec.msgpack.encode(groups))

    def _list_key(self, stage: Callable[[InputFile], list[Outcome]]) -> bytes | None:
        groups: _Groups = []
        with suppress(FileNotFoundError, msgspec.DecodeError):
            groups = msgspec.msgpack.decode(self._groups_path.read_bytes(), type=_Groups)
        unchanged = {_mark(version): file for file, version in self._versions.items()} if groups else {}
        for marks, sealed in groups:
            if unchanged.keys() >= set(marks):
                return unseal(_group_key(stage(unchanged[mark]) for mark in marks), sealed)
        return None


def _mark(version: bytes) -> bytes:
    return hashlib.sha256(version).digest()


def _entry_key(list_key: bytes, version: bytes) -> bytes:
    return hashlib.sha256(list_key + version).digest()


def _content_key(outcomes: Iterable[Outcome]) -> bytes:
    return b"".join(each.unit.key for each in outcomes if isinstance(each, Export))


def _group_key(witnesses: Iterable[list[Outcome]]) -> bytes:
    return hashlib.sha256(b"".join(map(_content_key, witnesses))).digest()


def _keep_units(outcomes: Iterable[Outcome]) -> bool:
    """Marks the staged files as in use, and returns False if one is gone."""
    try:
        for each in outcomes:
            if isinstance(each, Export):
                os.utime(each.unit.path)
    except FileNotFoundError:
        return False
    return True
