"""Sorts a stream of rows, in any order and of any size, under the top-level objects that own them."""

import marshal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

from odigraph_loaders.repository.objects import OutsideReference
from odigraph_loaders.repository.references import REFERENCE_COLUMNS, read_reference, table_named
from odigraph_loaders.repository.tables import (
    DIAGRAM_PROPERTY,
    OPTION_TABLES,
    TABLES,
    TEXT_TABLES,
    RepositoryPart,
    SnpTable,
)

Rows = dict[str, list[dict[str, str]]]
"""Rows by table."""
_Key = tuple[str, str]

BYTES_IN_MEMORY = 64 << 20
_BYTES_PER_VALUE = 100
_OPTION_USERS = {
    name: [column for column in TABLES[name].columns if column.startswith("I_TRT")]
    for name in ("SNP_POP", "SNP_SRC_SET", "SNP_STEP", "SNP_MODEL")
}
"""The tables whose rows give values to options, with their columns that point to a KM or a procedure."""
_INTERFACE_ORIGIN = "103"
"""The I_UE_ORIG of SNP_POP in real exports."""
_OWNING_TABLES = frozenset(_OPTION_USERS).union(*(table.owners.values() for table in TABLES.values()))
_NAME_COLUMNS = {"SNP_VAR": "VAR_NAME", "SNP_USER_EXIT": "UE_NAME"}


class Grouper:
    """Groups the rows of one export or repository. Beyond `BYTES_IN_MEMORY`, groups wait in the `overflow` file."""

    def __init__(self, overflow: IO[bytes]) -> None:
        self.references: dict[_Key, OutsideReference] = {}
        self.names: dict[_Key, str] = {}
        """This has the names of variables and options, by table and number. A value is secret if its name says so."""
        self._overflow = overflow
        self._heads: dict[_Key, dict[str, str]] = {}
        self._groups: dict[_Key, Rows] = {}
        self._spilled: defaultdict[_Key, list[tuple[int, int]]] = defaultdict(list)
        self._held = 0
        self._owners: dict[str, dict[str, _Key]] = {table: {} for table in _OWNING_TABLES}
        self._waiting: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
        self._used: dict[_Key, set[_Key]] = {}

    def add(self, rows: Iterable[tuple[str, dict[str, str]]]) -> None:
        for name, row in rows:
            if name in REFERENCE_COLUMNS:
                self._add_reference(name, row)
                continue
            if name == "SNP_MAP_PROP" and row.get("NAME") == DIAGRAM_PROPERTY:
                continue
            table = TABLES[name]
            if name in _NAME_COLUMNS:
                self.names[name, row.get(table.key[0], "")] = row.get(_NAME_COLUMNS[name], "")
            if name in _OPTION_USERS:
                used = {("SNP_TRT", row[column]) for column in _OPTION_USERS[name] if column in row}
                self._used[name, row.get(table.key[0], "")] = used
            if table.owners:
                if not self._add_owned(table, row):
                    self._waiting[name].append(row)
            elif name in TEXT_TABLES:
                self._hold((table.part.value, row.get("I_TXT", "")), name, row)
            elif name in OPTION_TABLES:
                self._waiting[name].append(row)
            else:
                self._add_head(table, row)

    def objects(self) -> Iterator[tuple[str, str, Rows]]:
        """The table, number and rows of each top-level object, once every row has been added."""
        for name, table in TABLES.items():
            if table.owners:
                for row in self._waiting.pop(name, ()):
                    self._add_owned(table, row)
        self._add_option_values()
        for key, row in self._heads.items():
            yield *key, {key[0]: [row], **self._rows(key)}
            self._groups.pop(key, None)

    def text_rows(self, part: RepositoryPart, number: str) -> Rows:
        return self._rows((part.value, number))

    def outside_references(self) -> dict[_Key, OutsideReference]:
        return {key: reference for key, reference in self.references.items() if key not in self._heads}

    def _add_reference(self, name: str, row: dict[str, str]) -> None:
        if found := read_reference(name, row):
            key, reference = found
            if reference.guid or key not in self.references:
                self.references[key] = reference

    def _add_head(self, table: SnpTable, row: dict[str, str]) -> None:
        key = (table.name, ".".join(row.get(column, "") for column in table.key))
        self._heads[key] = row
        if table.name in _OWNING_TABLES:
            self._owners[table.name][key[1]] = key

    def _add_owned(self, table: SnpTable, row: dict[str, str]) -> bool:
        for column, parent in table.owners.items():
            if owner := self._owners[parent].get(row.get(column, "")):
                if table.name in _OWNING_TABLES and table.key[0] in row:
                    self._owners[table.name][row[table.key[0]]] = owner
                self._hold(owner, table.name, row)
                return True
        return False

    def _add_option_values(self) -> None:
        origins = {row.get("I_UE_ORIG"): row.get("SNPS_TABLE", "") for row in self._waiting["SNP_UE_ORIG"]}
        for row in self._waiting["SNP_UE_USED"]:
            stated = table_named(origins.get(row.get("I_UE_ORIG")) or row.get("FK_TYPE", ""))
            instance = row.get("I_INSTANCE", "")
            users = [user for user in _OPTION_USERS if stated in (user, "") and instance in self._owners[user]]
            for user in users if len(users) == 1 else self._users_of_option(row, users):
                self._hold(self._owners[user][instance], "SNP_UE_USED", row | {"FK_TYPE": user})

    def _users_of_option(self, value: dict[str, str], namesakes: list[str]) -> list[str]:
        """SNP_UE_ORIG can be empty. Then, of interface 7 and step 7, the one that uses the option's KM is meant."""
        declarer = self._owners["SNP_USER_EXIT"].get(value.get("I_USER_EXIT", ""))
        users = [user for user in namesakes if declarer in self._used[user, value["I_INSTANCE"]]]
        if len(users) == 1:
            return users
        of_interface = value.get("I_UE_ORIG") == _INTERFACE_ORIGIN
        return [user for user in users or namesakes if (user == "SNP_POP") == of_interface]

    def _hold(self, key: _Key, table: str, row: dict[str, str]) -> None:
        try:
            self._groups[key][table].append(row)
        except KeyError:
            self._groups.setdefault(key, {})[table] = [row]
        self._held += sum(map(len, row.values())) + _BYTES_PER_VALUE * len(row)
        if self._held > BYTES_IN_MEMORY:
            self._spill()

    def _spill(self) -> None:
        offset = self._overflow.seek(0, 2)
        for key, rows in self._groups.items():
            size = self._overflow.write(marshal.dumps(rows))
            self._spilled[key].append((offset, size))
            offset += size
        self._groups.clear()
        self._held = 0

    def _rows(self, key: _Key) -> Rows:
        if key not in self._spilled:
            return self._groups.get(key, {})
        batches = []
        for offset, size in self._spilled[key]:
            self._overflow.seek(offset)
            batches.append(marshal.loads(self._overflow.read(size)))
        merged: Rows = {}
        for batch in (*batches, self._groups.get(key, {})):
            for table, rows in batch.items():
                merged.setdefault(table, []).extend(rows)
        return merged
