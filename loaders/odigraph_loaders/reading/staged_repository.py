"""The Repository that the loaders read: an index in memory, and the objects in their staged units."""

import hashlib
import marshal
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import fields
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from odigraph.iterables import grouped
from odigraph_loaders.reading.cache.folder import replacing
from odigraph_loaders.reading.cache.sealing import SealedFile, seal, sealed_file
from odigraph_loaders.reading.cache.units import Slot, read_object
from odigraph_loaders.reading.merging import StagedInput, merge
from odigraph_loaders.redaction import FoundSecrets
from odigraph_loaders.repository.links import Links
from odigraph_loaders.repository.named_values import add_names, mask_named_values
from odigraph_loaders.repository.objects import Bundle, Head, LongText, OutsideReference

_Places = dict[str, tuple[tuple[str, bytes], tuple[int, int, str, bool]]]
"""By a head's id: the name and key of its unit, and its slot."""


class _Contents(NamedTuple):
    heads: dict[str, Head]
    by_table: dict[str, list[Head]]
    places: _Places
    option_names: dict[str, str]
    links: Links


def _contents(heads: Iterable[Head], places: _Places, option_names: dict[str, str], links: Links) -> _Contents:
    by_id = {head.id: head for head in heads}
    return _Contents(by_id, dict(grouped(by_id.values(), lambda head: head.table)), places, option_names, links)


class StagedRepository:
    def __init__(self, file: SealedFile, contents: _Contents | None = None) -> None:
        self.file = file
        if contents is None:
            rows, places, option_names, links = marshal.loads(file.read())
            contents = _contents(starmap(Head, rows), places, option_names, Links(*links))
        self._contents = contents

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is not forked reads the index from the file, which is written for the first of them."""
        if not self.file.path.exists():
            heads, _, places, option_names, links = self._contents
            linked = [getattr(links, field.name) for field in fields(Links)]
            index = marshal.dumps((list(map(tuple, heads.values())), places, option_names, linked))
            with replacing(self.file.path) as file:
                file.write(seal(self.file.key, index))
        return StagedRepository, (self.file,)

    def heads(self, table: str) -> Sequence[Head]:
        return self._contents.by_table.get(table, ())

    def load(self, head: Head) -> Bundle:
        contents = self._contents
        (unit, key), place = contents.places[head.id]
        slot = Slot(*place)
        rows, texts = read_object(SealedFile(self.file.path.with_name(unit), key), slot)
        names = []

        def name_of(table: str, number: str) -> str | None:
            names.append(self.name_of(head.source, table, number))
            return names[-1]

        digest = slot.digest
        if slot.lacks_names and add_names(rows, name_of):
            mask_named_values(rows, texts, FoundSecrets())
            digest = hashlib.sha256(f"{digest}{names}".encode()).hexdigest()[: len(digest)]
        return Bundle(head, rows, {number: LongText(*text) for number, text in texts.items()}, digest)

    def digest(self, head: Head) -> str:
        *_, digest, lacks_names = self._contents.places[head.id][1]
        return self.load(head).digest if lacks_names else digest

    def sources_of(self, ids: Set[str]) -> set[str]:
        """Returns every source that has a copy of one of these objects."""
        heads, own = self._contents.heads, self._contents.links.own if ids else {}
        with_copies = {source for source, objects in own.items() if any(id_ in ids for id_, _ in objects.values())}
        return with_copies.union(heads[id_].source for id_ in ids if id_ in heads)

    def name_of(self, source: str, table: str, number: str) -> str | None:
        """10g exports do not name the variables and options that they refer to, so another file has to."""
        contents = self._contents
        if table == "SNP_USER_EXIT":
            return contents.option_names.get(number)
        found = contents.heads.get(contents.links.follow(source, table, number, None) or "")
        return found.name if found else None

    def follow(self, origin: Head, table: str, number: str | None, guid: str | None = None) -> Head | None:
        contents = self._contents
        return contents.heads.get(contents.links.follow(origin.source, table, number, guid) or "")

    def reference(self, origin: Head, table: str, number: str | None) -> OutsideReference | None:
        return self._contents.links.reference(origin.source, table, number)


def merged_repository(folder: Path, sources: Sequence[StagedInput]) -> StagedRepository:
    merged = merge(sources)
    heads, option_names = [merged.heads[key] for key in sorted(merged.heads)], _unambiguous_option_names(sources)
    units = {source.unit: (source.unit.path.name, source.unit.key) for source in sources}
    places = {id_: (units[copy.source.unit], copy.entry.slot) for id_, copy in merged.copies.items()}
    return StagedRepository(sealed_file(folder, "links"), _contents(heads, places, option_names, merged.links))


def _unambiguous_option_names(sources: Sequence[StagedInput]) -> dict[str, str]:
    names = defaultdict(set)
    for source in sources:
        for number, name in source.contents.option_names.items():
            names[number].add(name)
    return {number: found.pop() for number, found in names.items() if len(found) == 1}
