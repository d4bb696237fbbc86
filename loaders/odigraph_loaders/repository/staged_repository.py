"""The Repository that the loaders read: an index in memory, and the objects in their staged units."""

import hashlib
import marshal
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from odigraph_loaders.repository.cache import read_slice, replacing, staged_path
from odigraph_loaders.repository.links import Links
from odigraph_loaders.repository.merging import Source, merge
from odigraph_loaders.repository.named_values import add_names, mask_named_values
from odigraph_loaders.repository.objects import Bundle, Head, Reference, Text
from odigraph_loaders.repository.units import Slot, read_object


class _Contents(NamedTuple):
    heads: dict[str, Head]
    by_table: dict[str, list[Head]]
    places: dict[str, tuple[str, tuple[int, int, str]]]
    """Each head's unit and slot."""
    option_names: dict[str, str]
    links: Links


@lru_cache(maxsize=2)
def _contents(path: Path) -> _Contents:
    """Read once in each process, however many tasks bring the repository along."""
    rows, places, option_names, links = marshal.loads(read_slice(path))
    heads = {row[0]: Head(*row) for row in rows}
    by_table = defaultdict(list)
    for head in heads.values():
        by_table[head.table].append(head)
    return _Contents(heads, dict(by_table), places, option_names, Links(*links))


@dataclass(frozen=True)
class StagedRepository:
    path: Path

    def heads(self, table: str) -> Sequence[Head]:
        return _contents(self.path).by_table.get(table, ())

    def load(self, head: Head) -> Bundle:
        contents = _contents(self.path)
        unit, place = contents.places[head.id]
        slot = Slot(*place)
        rows, texts = read_object(self.path.with_name(unit), slot)
        names = []

        def name_of(table: str, number: str) -> str | None:
            names.append(self.name_of(head.source, table, number))
            return names[-1]

        digest = slot.digest
        if add_names(rows, name_of):
            mask_named_values(rows, texts)
            digest = hashlib.sha256(f"{digest}{names}".encode()).hexdigest()[: len(digest)]
        return Bundle(head, rows, {number: Text(*text) for number, text in texts.items()}, digest)

    def name_of(self, source: str, table: str, number: str) -> str | None:
        """10g exports do not name the variables and options that they refer to, so another file has to."""
        contents = _contents(self.path)
        if table == "SNP_USER_EXIT":
            return contents.option_names.get(number)
        found = contents.heads.get(contents.links.follow(source, table, number, None) or "")
        return found.name if found else None

    def follow(self, origin: Head, table: str, number: str | None, guid: str | None = None) -> Head | None:
        contents = _contents(self.path)
        return contents.heads.get(contents.links.follow(origin.source, table, number, guid) or "")

    def reference(self, origin: Head, table: str, number: str | None) -> Reference | None:
        return _contents(self.path).links.reference(origin.source, table, number)


def write_repository(folder: Path, sources: Sequence[Source]) -> StagedRepository:
    merged = merge(sources)
    heads = [tuple(merged.heads[key]) for key in sorted(merged.heads)]
    places = {key: (copy.source.unit, copy.entry.slot) for key, copy in merged.copies.items()}
    links: list[Any] = [getattr(merged.links, field.name) for field in fields(Links)]
    data = marshal.dumps((heads, places, _unambiguous_option_names(sources), links))
    path = staged_path(folder, hashlib.sha256(data).digest(), "links")
    with replacing(path) as file:
        file.write(data)
    return StagedRepository(path)


def _unambiguous_option_names(sources: Sequence[Source]) -> dict[str, str]:
    names = defaultdict(set)
    for source in sources:
        for number, name in source.contents.option_names.items():
            names[number].add(name)
    return {number: found.pop() for number, found in names.items() if len(found) == 1}
