"""A unit is the staged form of one export or repository: a file of sealed objects, followed by their index."""

import hashlib
import marshal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from sys import intern
from typing import NamedTuple

from odigraph.stores.batches import encoded, stamp_of
from odigraph_loaders.reading.cache.folder import replacing
from odigraph_loaders.reading.cache.sealing import SealedFile, as_last_part, is_whole, last_part, seal, unseal
from odigraph_loaders.reading.exports.elements import WORK_REPOSITORY
from odigraph_loaders.redaction import FoundSecrets
from odigraph_loaders.repository.grouping import Grouper, Rows
from odigraph_loaders.repository.named_values import add_names, lacks_names, mask_named_values, unnamed_values
from odigraph_loaders.repository.normalising import Texts, normalise
from odigraph_loaders.repository.objects import Row

_Row = tuple[str, dict[str, str]]
_SCENARIO_CODE = {
    "SNP_SCEN_STEP": ("NNO", "STEP_TYPE", "CONTEXT_CODE", "OK_NEXT_STEP", "KO_NEXT_STEP", "VAR_NAME", "VAR_VALUE"),
    "SNP_SCEN_TASK": ("NNO", "DEF_TXT", "COL_TXT", "DEF_LSCHEMA_NAME", "COL_LSCHEMA_NAME", "IND_ERR"),
    "SNP_VAR_SCEN": ("VAR_NAME", "DEF_V", "DEF_N"),
}


class Slot(NamedTuple):
    """Where an object's rows lie in its unit."""

    offset: int
    size: int
    digest: str
    lacks_names: bool
    """Other files may name its variables and options, so its content also depends on them."""


class UnitEntry(NamedTuple):
    table: str
    number: str
    row: Row
    complete: bool
    """False for an object without any rows of its own, as when it is exported only for its children's sake."""
    changed: str
    row_count: int
    slot: tuple[int, int, str, bool]
    code: str = ""
    """For a scenario, a digest of what it does. Copies that differ only in numbers and dates share it."""
    repository: str = ""


class Index(NamedTuple):
    entries: list[UnitEntry]
    references: dict[tuple[str, str], tuple[str | None, tuple[tuple[str, str], ...]]]
    """The fields of a Reference, by the table and number that it stands for."""
    option_names: dict[str, str]
    unnamed: list[tuple[str, str, str]]
    """The table, number and value of each variable or option that it sets, but that only another file names."""
    found: FoundSecrets


def write_unit(unit: SealedFile, rows: Iterable[_Row]) -> bytes:
    """Returns the index, for `unpacked_index`."""
    # The overflow holds rows before redaction. It has no name, and goes with the process however that ends.
    with tempfile.SpooledTemporaryFile(1, dir=str(unit.path.parent)) as overflow, replacing(unit.path) as file:
        grouper = Grouper(overflow)
        header: dict[str, str] = {}
        grouper.add(_without_header(rows, header))

        def name_of(table: str, number: str) -> str | None:
            reference = grouper.references.get((table, number))
            return grouper.names.get((table, number)) or (reference.name if reference else None)

        entries, offset, found = [], 0, FoundSecrets()
        unnamed: list[tuple[str, str, str]] = []
        for table, number, group in grouper.objects():
            texts = normalise(group, grouper.text_rows, found)
            add_names(group, name_of)
            mask_named_values(group, texts, found)
            unnamed += unnamed_values(group, texts)
            dates = [row.get("LAST_DATE", "") for owned in group.values() for row in owned]
            size = file.write(seal(unit.key, marshal.dumps((group, texts))))
            # marshal's bytes also depend on which strings are shared, and so on what the process has read before.
            slot = (offset, size, stamp_of(encoded((group, texts))).hex(), lacks_names(group))
            origin = (_code_digest(group), header.get("REP_SHORT_ID", "")) if table == "SNP_SCEN" else ()
            row, changed = _interned(group[table][0]), intern(max(dates))
            entries.append((intern(table), intern(number), row, len(group) > 1, changed, len(dates), slot, *origin))
            offset += size
        references = {
            _interned_pair(key): (guid and intern(guid), tuple(map(_interned_pair, path)))
            for key, (guid, path) in grouper.outside_references().items()
        }
        options = {number: name for (table, number), name in grouper.names.items() if table == "SNP_USER_EXIT"}
        index = marshal.dumps((entries, references, options, unnamed, (found.values, found.names, found.given)))
        file.write(as_last_part(seal(unit.key, index)))
    return index


def _interned(row: Row) -> Row:
    """marshal interns again what was interned, so the indexes of all units share one copy of each name and date."""
    return {intern(column): value if column == "GLOBAL_ID" else intern(value) for column, value in row.items()}


def _interned_pair(pair: tuple[str, str]) -> tuple[str, str]:
    return intern(pair[0]), intern(pair[1])


def _without_header(rows: Iterable[_Row], header: dict[str, str]) -> Iterator[_Row]:
    for table, row in rows:
        if table == WORK_REPOSITORY:
            header.update(row)
        else:
            yield table, row


def _code_digest(scenario: Rows) -> str:
    rows = sorted(
        [" ".join(row.get(column, "").split()) for column in columns]
        for table, columns in _SCENARIO_CODE.items()
        for row in scenario.get(table, ())
    )
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:16]


def index_if_intact(unit: SealedFile) -> bytes | None:
    """Returns None if the unit is missing, or was damaged, as by a power cut."""
    with suppress(OSError), unit.path.open("rb") as file:
        index = unseal(unit.key, last_part(file))
        if index and is_whole(file, unit.key, (entry.slot[1] for entry in unpacked_index(index).entries)):
            return index
    return None


def unpacked_index(index: bytes) -> Index:
    entries, references, options, unnamed, found = marshal.loads(index)
    return Index([UnitEntry(*entry) for entry in entries], references, options, unnamed, FoundSecrets(*found))


def read_object(unit: SealedFile, slot: Slot) -> tuple[Rows, Texts]:
    rows, texts = marshal.loads(unit.read(slot.offset, slot.size))
    return rows, texts
