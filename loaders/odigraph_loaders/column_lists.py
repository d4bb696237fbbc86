"""A table's columns, of which a job depends only on those that it asks for.

`SELECT a FROM t` asks whether there is a column A, and is not traced again when t gains another. `SELECT * FROM t`
reads the list, and is.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from odigraph.iterables import grouped
from odigraph_loaders.lookups import LookupSource, recording
from odigraph_loaders.trace import Table

_WHOLE_LIST, _ANY_COLUMN = True, False
"""What is asked of a table where that is not a column's name."""


class ColumnLists(LookupSource):
    def __init__(self, columns_of: Callable[[Table], tuple[str, ...] | None]) -> None:
        self._columns_of = columns_of

    def get(self, table: Table) -> "ColumnList | None":
        """Returns None where the table's columns are unknown."""
        with recording():  # The questions about this list take the place of those that led to it.
            names = self._columns_of(table)
        self.note((key := tuple(table), _ANY_COLUMN))
        return ColumnList(names, key, self.note) if names else None

    def condensed(self, questions: Iterable[Any]) -> Iterator[Any]:
        """One for each table, with the names that were asked for, or None for the whole list."""
        for table, own in grouped(questions, lambda question: question[0]).items():
            asked = {name for _, name in own} - {_ANY_COLUMN}
            yield table, None if _WHOLE_LIST in asked else tuple(sorted(asked))

    def answer(self, question: Any) -> object:
        table, asked = question
        names = self._columns_of(Table(*table))
        return list(map(column_finder(names), asked)) if names and asked is not None else names


class ColumnList(Sequence[str]):
    """It is never empty. Any use but a look-up by `spelling` counts as reading all of it."""

    def __init__(self, names: tuple[str, ...], table: tuple[Any, ...], note: Callable[[Any], None]) -> None:
        self._names, self._table, self._note = names, table, note
        self._by_name = _by_name(names)

    def noting_through(self, wrap: Callable[[Callable[[Any], None]], Callable[[Any], None]]) -> "ColumnList":
        return ColumnList(self._names, self._table, wrap(self._note))

    def spelling(self, name: str) -> str | None:
        self._note((self._table, name))
        return _spelling(self._by_name, name)

    def _whole(self) -> tuple[str, ...]:
        self._note((self._table, _WHOLE_LIST))
        return self._names

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self._whole())

    def __getitem__(self, index: Any) -> Any:
        return self._whole()[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._whole() == tuple(other)

    def __hash__(self) -> int:
        return hash(self._names)


def column_finder(columns: Sequence[str] | None) -> Callable[[str], str | None]:
    """Finds a column by its exact name or, since models are not always spelt as stored, by that in upper case."""
    return columns.spelling if isinstance(columns, ColumnList) else partial(_spelling, _by_name(tuple(columns or ())))


def _spelling(by_name: Mapping[str, str], name: str) -> str | None:
    return by_name.get(name) or by_name.get(name.upper())


@lru_cache(maxsize=2048)
def _by_name(columns: tuple[str, ...]) -> Mapping[str, str]:
    return {column.upper(): column for column in columns} | {column: column for column in columns}
