"""A unit is the staged form of one export or repository: a file of redacted objects, followed by their index."""

import hashlib
import marshal
import struct
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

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
    row_count: int
    slot: tuple[int, int, str]


class Index(NamedTuple):
    entries: list[Entry]
    references: dict[tuple[str, str], tuple[str | None, tuple[tuple[str, str], ...]]]
    """The fields of a Reference, by the table and number that it stands for."""
    option_names: dict[str, str]
    unnamed: list[tuple[str, str]]
    """By table and number, the variables and options that it gives values to, but that only another file names."""


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def write_unit(path: Path, rows: Iterable[tuple[str, dict[str, str]]]) -> bytes:
    """Returns a digest of all that was written."""
    # The overflow holds rows before redaction. It has no name, and goes with the process however that ends.
    with tempfile.SpooledTemporaryFile(1, dir=str(path.parent)) as overflow, replacing(path) as unit:
        grouper = Grouper(overflow)
        grouper.add(rows)

        unnamed = set()

        def name_of(table: str, number: str) -> str | None:
            reference = grouper.references.get((table, number))
            if not (name := grouper.names.get((table, number)) or (reference.name if reference else None)):
                unnamed.add((table, number))
            return name

        entries, offset = [], 0
        for table, number, group in grouper.objects():
            texts = normalise(group, grouper.text_rows)
            add_names(group, name_of)
            mask_named_values(group, texts)
            data = marshal.dumps((group, texts))
            dates = [row.get("LAST_DATE", "") for owned in group.values() for row in owned]
            slot = (offset, len(data), _digest(data).hex())
            entries.append((table, number, group[table][0], len(group) > 1, max(dates), len(dates), slot))
            offset += unit.write(data)
        references = {key: tuple(reference) for key, reference in grouper.outside_references().items()}
        options = {number: name for (table, number), name in grouper.names.items() if table == "SNP_USER_EXIT"}
        index = marshal.dumps((entries, references, options, sorted(unnamed)))
        unit.write(index + _TRAILER.pack(len(index), _digest(index)))
    return _digest(index)


def is_intact(path: Path) -> bool:
    """False if the unit is missing, or was damaged, as by a power cut."""
    try:
        with path.open("rb") as unit:
            data = _index_data(unit)
            unit.seek(0)
            return all(_digest(unit.read(size)).hex() == digest for *_, (_, size, digest) in marshal.loads(data)[0])
    except (OSError, ValueError):
        return False


def _index_data(unit: IO[bytes]) -> bytes:
    end = unit.seek(-_TRAILER.size, 2)
    size, digest = _TRAILER.unpack(unit.read())
    unit.seek(max(end - size, 0))
    data = unit.read(min(size, end))
    if _digest(data) != digest:
        raise ValueError("The unit's index is damaged")
    return data


def read_index(path: Path) -> Index:
    with path.open("rb") as unit:
        entries, *rest = marshal.loads(_index_data(unit))
    return Index([Entry(*entry) for entry in entries], *rest)


def read_object(path: Path, slot: Slot) -> tuple[Rows, Texts]:
    rows, texts = marshal.loads(read_slice(path, slot.offset, slot.size))
    return rows, texts
