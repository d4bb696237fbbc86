"""Which dataset of the old graph is which of the new, where a context or a topology puts it elsewhere."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from odigraph import ids
from odigraph.diff.answer import Match, SchemaLocation
from odigraph.diff.side import ComparedGraph
from odigraph.model import DataServerNode, DatasetNode, LogicalSchemaNode, MapsToEdge, PhysicalSchemaNode
from odigraph.walks import reached

_Role = tuple[str, str]
"""A logical schema's name, and "schema" or "work_schema"."""


class Keys:
    """What one graph's datasets and columns are compared by: the same key means the same thing in both graphs."""

    def __init__(self, datasets: Mapping[str, str], moved_schemas: set[str]) -> None:
        self._datasets = datasets
        self._known: dict[str, str] = {}
        names = "|".join(map(re.escape, sorted(moved_schemas)))
        self._qualifiers = re.compile(rf'(?<![\w$#.])"?(?:{names})"?\.', re.IGNORECASE) if names else None

    def __getitem__(self, node: str) -> str:
        if not self._datasets:
            return node
        if node not in self._known:
            key = self._datasets.get(ids.dataset_of(node))
            self._known[node] = ids.column_id(key, ids.parts(node)[-1]) if key and ids.is_column(node) else key or node
        return self._known[node]

    def unqualified(self, expression: str) -> str:
        """A subquery in an expression spells the schema that its context gave it."""
        return self._qualifiers.sub("", expression) if self._qualifiers else expression


class Matching:
    def __init__(self, old: ComparedGraph, new: ComparedGraph) -> None:
        self._old, self._new = old, new
        self.pairs: dict[tuple[str, str], set[str]] = {}
        """Pairs of old and new ids, with the logical schemas that matched them. One schema may become two."""
        self.left_behind: dict[str, tuple[str, str]] = {}
        """New datasets that have the old name of one that moved, each with the pair that moved."""
        self._strays: list[tuple[str, str]] = []
        old_places, new_places = _places(old), _places(new)
        self._moves: defaultdict[SchemaLocation, list[SchemaLocation]] = defaultdict(list)
        self._databases: defaultdict[str | None, list[str | None]] = defaultdict(list)
        self._note_moves(old_places, new_places)
        self._pair_logically(_by_logical_name(old, old_places), _by_logical_name(new, new_places))
        self._pair_by_name()
        self.old_keys, self.new_keys = self._keys()

    def images(self, node: str) -> Iterator[str]:
        """The ids that a view or routine of the old graph may have in the new, likeliest first."""
        database, schema, *rest = ids.parts(node)
        for place in self._moves.get(SchemaLocation(database or None, schema), ()):
            yield ids.node_id(ids.kind_of(node), place.database or "", place.schema or "", *rest)
        yield from self._elsewhere(node)

    def matches(self) -> tuple[Match, ...]:
        found: defaultdict[tuple[SchemaLocation, SchemaLocation], list[set[str]]] = defaultdict(list)
        for (before, after), logical in sorted(self.pairs.items()):
            if before != after:
                found[_place(self._old.datasets[before]), _place(self._new.datasets[after])].append(logical)
        return tuple(Match(*places, tuple(sorted(set().union(*each))), len(each)) for places, each in found.items())

    def _note_moves(
        self, old_places: Mapping[_Role, SchemaLocation], new_places: Mapping[_Role, SchemaLocation]
    ) -> None:
        moved = [(place, new_places[role]) for role, place in sorted(old_places.items()) if role in new_places]
        for before, after in dict.fromkeys(moved):
            self._moves[before].append(after)
        servers = {node.id: node for node in self._new.snapshot.scan_nodes(DataServerNode)}
        moved += [
            (SchemaLocation(server.database, None), SchemaLocation(servers[server.id].database, None))
            for server in self._old.snapshot.scan_nodes(DataServerNode)
            if server.id in servers
        ]
        for source, target in dict.fromkeys((before.database, after.database) for before, after in moved):
            if source != target:
                self._databases[source].append(target)

    def _elsewhere(self, node: str) -> Iterator[str]:
        """The same name, as hard-coded SQL spells it, on each database that took over from this one."""
        database, *rest = ids.parts(node)
        for other in self._databases.get(database or None, ()):
            yield ids.node_id(ids.kind_of(node), other or "", *rest)

    def _pair_logically(
        self, olds: Mapping[tuple[_Role, str], set[str]], news: Mapping[tuple[_Role, str], set[str]]
    ) -> None:
        for role in ("schema", "work_schema"):
            # A work schema is often also some data schema, or shared by all of them, so it only settles the rest.
            settled_old, settled_new = {before for before, _ in self.pairs}, {after for _, after in self.pairs}
            for key in olds.keys() & news.keys():
                if key[0][1] != role:
                    continue
                before, after = olds[key] - settled_old, news[key] - settled_new
                found = [(same, same) for same in before & after]
                if len(before - after) == len(after - before) == 1:
                    found.append((min(before - after), min(after - before)))
                for pair in found:
                    self.pairs.setdefault(pair, set()).add(key[0][0])

    def _pair_by_name(self) -> None:
        partners = dict(sorted(self.pairs))
        taken = {after for _, after in self.pairs}
        olds, news = sorted(self._old.datasets), self._new.datasets
        namesakes = [(before, before) for before in olds if before in news]
        namesakes += [(before, after) for before in olds for after in self._elsewhere(before) if after in news]
        for before, after in namesakes:
            if before not in partners and after not in taken:
                self.pairs[before, after] = set()
                partners[before] = after
                taken.add(after)
        for before, after in namesakes:
            if before not in partners and (after, after) not in self.pairs:
                self._strays.append((before, after))
            elif after not in taken and partners[before] != before:
                self._strays.append((before, after))
                self.left_behind.setdefault(after, (before, partners[before]))

    def _keys(self) -> tuple[Keys, Keys]:
        """Datasets that one graph tells apart and the other does not share a key."""
        links = [*sorted(self.pairs), *self._strays]
        of_old, of_new = defaultdict(list), defaultdict(list)
        for before, after in links:
            of_old[before].append(after)
            of_new[after].append(before)
        old_keys: dict[str, str] = {}
        new_keys: dict[str, str] = {}
        for _, key in links:
            if key not in new_keys:
                group = reached([key], lambda after: (other for before in of_new[after] for other in of_old[before]))
                new_keys |= dict.fromkeys(group, key)
                old_keys |= {before: key for after in group for before in of_new[after]}
        renamed = [(match.old.schema, match.new.schema) for match in self.matches()]
        schemas = {schema for pair in renamed if pair[0] != pair[1] for schema in pair if schema}
        old, new = ({node: key for node, key in keys.items() if node != key} for keys in (old_keys, new_keys))
        return Keys(old, schemas), Keys(new, schemas)


def _place(node: DatasetNode) -> SchemaLocation:
    return SchemaLocation(node.database, node.schema)


def _places(side: ComparedGraph) -> dict[_Role, SchemaLocation]:
    snapshot = side.snapshot
    logical = {node.id: node.name for node in snapshot.scan_nodes(LogicalSchemaNode)}
    physical = {node.id: node for node in snapshot.scan_nodes(PhysicalSchemaNode)}
    places = {}
    for edge in snapshot.scan_edges(MapsToEdge):
        if edge.context == snapshot.info.context:
            name, schema = logical[edge.source], physical[edge.target]
            places[name, "schema"] = SchemaLocation(schema.database, schema.schema)
            places[name, "work_schema"] = SchemaLocation(schema.database, schema.work_schema)
    return places


def _by_logical_name(side: ComparedGraph, places: Mapping[_Role, SchemaLocation]) -> dict[tuple[_Role, str], set[str]]:
    roles = defaultdict(list)
    for role, place in places.items():
        roles[place].append(role)
    named = defaultdict(set)
    for dataset in side.datasets.values():
        place, name = _place(dataset), ids.parts(dataset.id)[-1]
        if dataset.type == "file":
            # A file may lie in a folder under its logical schema's directory.
            while place not in roles and place.schema and "/" in place.schema:
                above, _, folder = place.schema.rpartition("/")
                place, name = SchemaLocation(place.database, above), f"{folder}/{name}"
        if place in roles:
            found = roles[place]
        else:
            # Without topology, the logical schema stands in for the schema.
            place, name = _place(dataset), ids.parts(dataset.id)[-1]
            stand_in = [place.schema] if place.schema and place.database in (None, "file") else []
            found = [(logical, "schema") for logical in dataset.logical_schemas or stand_in]
        for role in found:
            named[role, name].add(dataset.id)
    return named
