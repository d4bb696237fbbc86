"""Resolves the numbers and global ids by which objects refer to each other, within a source and between sources."""

from dataclasses import dataclass, field

from odigraph_loaders.repository.objects import OutsideReference

_Key = tuple[str, str]


@dataclass(slots=True)
class Links:
    """Lookups that end in head ids. They hold only built-in types, so that they can be staged."""

    own: dict[str, dict[_Key, tuple[str, str | None]]] = field(default_factory=dict)
    """For each source, the id and global id of its objects by table and number."""
    outside: dict[str, dict[_Key, tuple[str | None, tuple[_Key, ...]]]] = field(default_factory=dict)
    """For each source, the fields of its OutsideReferences."""
    whole: set[str] = field(default_factory=set)
    """Sources that are whole repositories. Their numbers mean nothing elsewhere."""
    by_guid: dict[_Key, str] = field(default_factory=dict)
    by_name: dict[_Key, dict[str, tuple[_Key, ...]]] = field(default_factory=dict)
    """By table and display name: ids, each with the display path of the objects that hold it."""
    by_number: dict[_Key, dict[str, bool]] = field(default_factory=dict)
    """By table and number in any export: ids, each with whether its export has global ids."""
    with_guids: set[str] = field(default_factory=set)
    """The sources from 12c onwards."""

    def reference(self, source: str, table: str, number: str | None) -> OutsideReference | None:
        fields = self.outside[source].get((table, number or ""))
        return OutsideReference(*fields) if fields else None

    def follow(self, source: str, table: str, number: str | None, guid: str | None = None) -> str | None:
        if guid and (found := self.by_guid.get((table, guid))):
            return found
        if number is None:
            return None
        if own := self.own[source].get((table, number)):
            # A mapping keeps the numbers of the repository that it was first made in.
            return None if guid and own[1] else own[0]
        if reference := self.reference(source, table, number):
            if guid and reference.guid not in (None, guid):
                return None
            return self.by_guid.get((table, reference.guid or "")) or self._named(table, number, reference)
        if guid or source in self.whole:
            return None
        modern = source in self.with_guids
        return _only([found for found, its in self.by_number.get((table, number), {}).items() if its == modern])

    def _named(self, table: str, number: str, reference: OutsideReference) -> str | None:
        namesakes = [
            found
            for found, holders in self.by_name.get((table, (reference.name or "").strip()), {}).items()
            if _same_holders(holders, reference)
        ]
        if reference.guid:
            return _only(namesakes)
        return _only(namesakes) or _only(
            [each for each in namesakes if each in self.by_number.get((table, number), ())]
        )


def _same_holders(holders: tuple[_Key, ...], reference: OutsideReference) -> bool:
    """Compares the kinds of holder that both name. Only one of them may know of model folders, for example."""
    shared = {table for table, _ in holders} & {table for table, _ in reference.path[:-1]}
    ours, theirs = ([(t, name.strip()) for t, name in path if t in shared] for path in (holders, reference.path[:-1]))
    return ours == theirs


def _only(ids: list[str]) -> str | None:
    return ids[0] if len(ids) == 1 else None
