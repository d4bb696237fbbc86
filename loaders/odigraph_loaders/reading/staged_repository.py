"""The Repository that the loaders read: an index in memory, and the objects in their staged units."""

import hashlib
import marshal
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from odigraph.iterables import grouped
from odigraph_loaders.reading.cache.folder import replacing
from odigraph_loaders.reading.cache.sealing import SealedFile, seal, sealed_file
from odigraph_loaders.reading.cache.units import Slot, read_object
from odigraph_loaders.reading.merging import Source, merge
from odigraph_loaders.redaction import Findings
from odigraph_loaders.repository.links import Links
from odigraph_loaders.repository.named_values import add_names, mask_named_values
from odigraph_loaders.repository.objects import Bundle, Head, Reference, Text


class _Contents(NamedTuple):
    heads: dict[str, Head]
    by_table: dict[str, list[Head]]
    places: dict[str, tuple[str, bytes, tuple[int, int, str, bool]]]
    """The name and key of each head's unit, and its slot."""
    option_names: dict[str, str]
    links: Links


@lru_cache(maxsize=2)
def _contents(file: SealedFile) -> _Contents:
    """Read once in each process, however many tasks bring the repository along."""
    rows, places, option_names, links = marshal.loads(file.read())
    heads = {row[0]: Head(*row) for row in rows}
    by_table = grouped(heads.values(), lambda head: head.table)
    return _Contents(heads, dict(by_table), places, option_names, Links(*links))


@dataclass(frozen=True)
class StagedRepository:
    file: SealedFile

    def heads(self, table: str) -> Sequence[Head]:
        return _contents(self.file).by_table.get(table, ())

    def load(self, head: Head) -> Bundle:
        contents = _contents(self.file)
        unit, key, place = contents.places[head.id]
        slot = Slot(*place)
        rows, texts = read_object(SealedFile(self.file.path.with_name(unit), key), slot)
        names = []

        def name_of(table: str, number: str) -> str | None:
            names.append(self.name_of(head.source, table, number))
            return names[-1]

        digest = slot.digest
        if slot.lacks_names and add_names(rows, name_of):
            mask_named_values(rows, texts, Findings())
            digest = hashlib.sha256(f"{digest}{names}".encode()).hexdigest()[: len(digest)]
        return Bundle(head, rows, {number: Text(*text) for number, text in texts.items()}, digest)

    def digest(self, head: Head) -> str:
        *_, digest, lacks_names = _contents(self.file).places[head.id][2]
        return self.load(head).digest if lacks_names else digest

    def name_of(self, source: str, table: str, number: str) -> str | None:
        """10g exports do not name the variables and options that they refer to, so another file has to."""
        contents = _contents(self.file)
        if table == "SNP_USER_EXIT":
            return contents.option_names.get(number)
        found = contents.heads.get(contents.links.follow(source, table, number, None) or "")
        return found.name if found else None

    def follow(self, origin: Head, table: str, number: str | None, guid: str | None = None) -> Head | None:
        contents = _contents(self.file)
        return contents.heads.get(contents.links.follow(origin.source, table, number, guid) or "")

    def reference(self, origin: Head, table: str, number: str | None) -> Reference | None:
        return _contents(self.file).links.reference(origin.source, table, number)


def write_repository(folder: Path, sources: Sequence[Source]) -> StagedRepository:
    merged = merge(sources)
    heads = [tuple(merged.heads[key]) for key in sorted(merged.heads)]
    places = {
        id_: (copy.source.unit.path.name, copy.source.unit.key, copy.entry.slot) for id_, copy in merged.copies.items()
    }
    links: list[Any] = [getattr(merged.links, field.name) for field in fields(Links)]
    data = marshal.dumps((heads, places, _unambiguous_option_names(sources), links))
    sealed = sealed_file(folder, "links")
    with replacing(sealed.path) as file:
        file.write(seal(sealed.key, data))
    return StagedRepository(sealed)


def _unambiguous_option_names(sources: Sequence[Source]) -> dict[str, str]:
    names = defaultdict(set)
    for source in sources:
        for number, name in source.contents.option_names.items():
            names[number].add(name)
    return {number: found.pop() for number, found in names.items() if len(found) == 1}
