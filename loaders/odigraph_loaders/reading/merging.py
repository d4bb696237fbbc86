"""Merges the objects of all sources into one repository: each once, in its newest form, whatever the order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from odigraph_loaders.reading.cache.sealing import SealedFile
from odigraph_loaders.reading.cache.units import Index, UnitEntry
from odigraph_loaders.repository.links import Links
from odigraph_loaders.repository.naming import Namer, display_name
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.repository.tables import HEAD_TABLES

_NAMES_MAY_REPEAT = frozenset({"SNP_TRT", "SNP_MAPPING", "SNP_POP", "SNP_PACKAGE", "SNP_PLAN_AGENT"})


class StagedInput(NamedTuple):
    label: str
    unit: SealedFile
    contents: Index
    live: bool = False
    deployed: bool = False
    """An execution repository. Its scenarios are the ones that run, even where development has newer ones."""
    preferred: int = 0
    """1 if odigraph.toml says that its scenarios are in force, and -1 if it says that they are not."""


class Copy(NamedTuple):
    """An object as one source has it."""

    source: StagedInput
    entry: UnitEntry
    source_changed: str
    """The last change to anything in the source. It dates the objects that have no date of their own."""

    @property
    def guid(self) -> str | None:
        return self.entry.row.get("GLOBAL_ID")


class Merged(NamedTuple):
    heads: dict[str, Head]
    copies: dict[str, Copy]
    """The copy that each head stands for."""
    links: Links


def merge(sources: Sequence[StagedInput]) -> Merged:
    merged = Merged({}, {}, Links())
    copies = defaultdict(list)
    for source in sources:
        merged.links.own[source.label] = {}
        merged.links.outside[source.label] = source.contents.references
        changed = max((entry.changed for entry in source.contents.entries), default="")
        for entry in source.contents.entries:
            copies[entry.table].append(Copy(source, entry, changed))
            if "GLOBAL_ID" in entry.row:
                merged.links.with_guids.add(source.label)
        # Before 12c, a deployed scenario keeps the number that its design has in development.
        if source.live and (source.label in merged.links.with_guids or not source.deployed):
            merged.links.whole.add(source.label)
    for table in HEAD_TABLES:
        for generation in _parents_first(copies[table]) if table == "SNP_FOLDER" else [copies[table]]:
            _add_objects(merged, generation)
    return merged


def _precedence(copy: Copy) -> tuple[tuple[bool, int, bool], str, int, str, str]:
    return _standing(copy), copy.entry.changed, copy.entry.row_count, copy.source_changed, copy.source.label


def _standing(copy: Copy) -> tuple[bool, int, bool]:
    """What puts one copy before another, whatever their dates."""
    return copy.entry.complete, copy.source.preferred, copy.source.deployed


def _by_guid(copies: Iterable[Copy]) -> list[list[Copy]]:
    """The copies of each global id, which outlives a renaming. The best comes first, within groups and among them."""
    groups = defaultdict(list)
    for position, copy in enumerate(sorted(copies, key=_precedence, reverse=True)):
        groups[copy.guid or position].append(copy)
    return list(groups.values())


def _parents_first(folders: list[Copy]) -> Iterable[list[Copy]]:
    remaining = _by_guid(folders)
    while remaining:
        numbers = {copy.entry.number for group in remaining for copy in group}
        own = {(copy.source.label, copy.entry.number) for group in remaining for copy in group}
        parents = [(group[0].source.label, group[0].entry.row.get("PAR_I_FOLDER")) for group in remaining]
        # Numbers collide between sources, so a folder may only seem to wait for another.
        waits = [number in numbers for _, number in parents]
        if all(waits):
            waits = [parent in own for parent in parents]
        if all(waits):
            waits = [False] * len(parents)
        yield [copy for group, waiting in zip(remaining, waits, strict=True) if not waiting for copy in group]
        remaining = [group for group, waiting in zip(remaining, waits, strict=True) if waiting]


def _same_object(one: Copy, other: Copy) -> bool:
    """Whether two copies with the same path, and no global id in common, are one object."""
    table, ours, theirs = one.entry.table, one.entry.row, other.entry.row
    if table == "SNP_FOLDER":
        return True
    if one.source.label == other.source.label:
        return False
    if table == "SNP_MODEL":
        return ours.get("LSCHEMA_NAME") == theirs.get("LSCHEMA_NAME") or not (one.guid and other.guid)
    if table not in _NAMES_MAY_REPEAT:
        return True
    if one.guid and other.guid:
        return False
    created = ours.get("FIRST_DATE")
    return one.entry.number == other.entry.number or (created is not None and created == theirs.get("FIRST_DATE"))


def _add_objects(merged: Merged, copies: list[Copy]) -> None:
    namer = Namer(merged.links, merged.heads)
    namesakes: defaultdict[str, list[tuple[Head, list[Copy]]]] = defaultdict(list)
    for group in _by_guid(copies):
        best = group[0]
        head = namer.head(best.source.label, best.entry.table, best.entry.row)
        matches = [known for _, known in namesakes[head.id] if all(_same_object(best, copy) for copy in known)]
        if matches:
            next((known for known in matches if known[0].entry.number == best.entry.number), matches[0]).extend(group)
        else:
            namesakes[head.id].append((head, group))
    for objects in namesakes.values():
        # The oldest keeps the plain id, so a namesake that is added later changes no id.
        objects.sort(key=lambda found: (found[0].row.get("FIRST_DATE", ""), _identity(found[1][0])))
        for position, (head, group) in enumerate(objects):
            mark = f"~{hashlib.sha256(_identity(group[0]).encode()).hexdigest()[:8]}" if position else ""
            _register(merged, head._replace(id=head.id + mark), group, namer.holders(head))
            if head.table == "SNP_SCEN":
                _add_rivals(merged, merged.heads[head.id + mark], group, namer)


def _add_rivals(merged: Merged, head: Head, copies: list[Copy], namer: Namer) -> None:
    """A date shows which copy is current only within one repository: production may still run last year's code."""
    newest: dict[tuple[str | None, str, str], Copy] = {}
    rivals: dict[str, Copy] = {}
    for copy in sorted(copies, key=_precedence, reverse=True):
        latest = newest.setdefault((copy.guid, copy.entry.number, copy.entry.repository), copy)
        if _standing(copy) == _standing(copies[0]) and copy.entry.changed == latest.entry.changed:
            rivals.setdefault(copy.entry.code, copy)
    if len(rivals) == 1:
        return
    by_id = {head.id if copy is copies[0] else f"{head.id}~{code[:8]}": copy for code, copy in rivals.items()}
    every = tuple((id_, copy.source.label) for id_, copy in by_id.items())
    for id_, copy in by_id.items():
        own = namer.head(copy.source.label, head.table, copy.entry.row)
        merged.heads[id_], merged.copies[id_] = own._replace(id=id_, rivals=every), copy


def _identity(copy: Copy) -> str:
    return copy.guid or copy.entry.number.zfill(20)


def _register(merged: Merged, head: Head, copies: list[Copy], holders: tuple[tuple[str, str], ...]) -> None:
    links = merged.links
    merged.heads.setdefault(head.id, head)
    merged.copies.setdefault(head.id, copies[0])
    for copy in copies:
        key = (head.table, copy.entry.number)
        links.own[copy.source.label][key] = (head.id, copy.guid)
        links.by_number.setdefault(key, {})[head.id] = copy.source.label in links.with_guids
        links.by_name.setdefault((head.table, display_name(head.table, copy.entry.row).strip()), {})[head.id] = holders
        if copy.guid:
            links.by_guid[head.table, copy.guid] = head.id
