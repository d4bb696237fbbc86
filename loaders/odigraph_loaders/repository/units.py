"""A unit is the staged form of one export or repository: a file of redacted objects, followed by their index."""

import hashlib
import marshal
import struct
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from odigraph_loaders.repository.cache import read_slice, replacing
from odigraph_loaders.repository.grouping import Grouper, Rows
from odigraph_loaders.repository.named_values import add_names, mask_named_values
from odigraph_loaders.repository.normalising import Texts, normalise
from odigraph_loaders.repository.objects import Row

_TRAILER = struct.Struct("<Q16s")


class Slot(NamedTuple):
    """Where an object's rows lie in its unit."""

    offset: int
    size: int
    digest: str


class Entry(NamedTuple):
    table: str
    number: str
    row: Row
    complete: bool
    """False for an object without any rows of its own, as when it is exported only for its children's sake."""
    changed: str
    slot: tuple[int, int, str]


class Index(NamedTuple):
    entries: list[Entry]
    references: dict[tuple[str, str], tuple[str | None, tuple[tuple[str, str], ...]]]
    """The fields of a Reference, by the table and number that it stands for."""
    option_names: dict[str, str]


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def write_unit(path: Path, rows: Iterable[tuple[str, dict[str, str]]]) -> None:
    # The overflow holds rows before redaction. It has no name, and goes with the process however that ends.
    with tempfile.TemporaryFile(dir=path.parent) as overflow, replacing(path) as unit:
        grouper = Grouper(overflow)
        grouper.add(rows)

        def name_of(table: str, number: str) -> str | None:
            reference = grouper.references.get((table, number))
            return grouper.names.get((table, number)) or (reference.name if reference else None)

        entries, offset = [], 0
        for table, number, group in grouper.objects():
            texts = normalise(group, grouper.text_rows)
            add_names(group, name_of)
            mask_named_values(group, texts)
            data = marshal.dumps((group, texts))
            changed = max([row.get("LAST_DATE", "") for owned in group.values() for row in owned])
            slot = (offset, len(data), _digest(data).hex())
            entries.append((table, number, group[table][0], len(group) > 1, changed, slot))
            offset += unit.write(data)
        references = {key: tuple(reference) for key, reference in grouper.outside_references().items()}
        options = {number: name for (table, number), name in grouper.names.items() if table == "SNP_USER_EXIT"}
        index = marshal.dumps((entries, references, options))
        unit.write(index + _TRAILER.pack(len(index), _digest(index)))


def read_index(path: Path) -> Index | None:
    """None if the unit is missing or damaged."""
    try:
        with path.open("rb") as unit:
            end = unit.seek(-_TRAILER.size, 2)
            size, digest = _TRAILER.unpack(unit.read())
            if size > end:
                return None
            unit.seek(end - size)
            data = unit.read(size)
    except OSError:
        return None
    if _digest(data) != digest:
        return None
    entries, references, options = marshal.loads(data)
    return Index([Entry(*entry) for entry in entries], references, options)


def read_object(path: Path, slot: Slot) -> tuple[Rows, Texts]:
    rows, texts = marshal.loads(read_slice(path, slot.offset, slot.size))
    return rows, texts
