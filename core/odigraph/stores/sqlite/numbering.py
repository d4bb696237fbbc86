"""Between node ids and the numbers that stand for them in edges and flows."""

import json
import sqlite3
from collections.abc import Collection, Iterable

LIST = "(SELECT value FROM json_each(?))"
"""A list travels as one JSON parameter, since SQLite limits the number of parameters."""


def as_list(values: Iterable[object]) -> str:
    return json.dumps(list(values))


class Numbering:
    """Each node is looked up once, and all that refer to it share one string."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._ids: dict[int | None, str | None] = {None: None}
        self._numbers: dict[str, int] = {}

    def numbers(self, ids: Collection[str]) -> list[int]:
        """Returns the numbers in ascending order, which is the quickest to look up. Unknown ids are left out."""
        if missing := set(ids).difference(self._numbers):
            self._learn("id", missing)
        return sorted(filter(None, map(self._numbers.get, ids)))

    def ids(self, *columns: Collection[int | None]) -> list[Iterable[str | None]]:
        if missing := set().union(*columns).difference(self._ids):
            self._learn("number", missing)
        return [map(self._ids.__getitem__, column) for column in columns]

    def note(self, ids: Collection[str], numbers: Collection[int]) -> None:
        self._numbers.update(zip(ids, numbers, strict=True))
        self._ids.update(zip(numbers, ids, strict=True))

    def _learn(self, key: str, values: Iterable[object]) -> None:
        query = f"SELECT id, number FROM nodes WHERE {key} IN {LIST}"
        found = dict(self._connection.execute(query, (as_list(values),)))
        self.note(found.keys(), found.values())
