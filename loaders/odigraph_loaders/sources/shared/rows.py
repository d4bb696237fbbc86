"""Reads numbers, texts and trees from the rows of ODI's tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from odigraph.iterables import grouped
from odigraph_loaders.repository.objects import Bundle, Row


def number(row: Row, column: str, default: int = 0) -> int:
    value = row.get(column, "").strip()
    return int(value) if value.removeprefix("-").isdecimal() else default


def plain_text(bundle: Bundle, row: Row, pointer: str, *columns: str) -> str | None:
    """Returns a long text or, in the versions that keep it in the row, the first of the columns that is filled."""
    text = bundle.text(row, pointer)
    return text.text if text and text.text else next((row[column] for column in columns if column in row), None)


def value_text(bundle: Bundle, row: Row) -> str | None:
    """Returns what a step or a schedule sets a variable to, or compares it with."""
    return plain_text(bundle, row, "I_TXT_VAR_VALUE", "VAR_LONG_VALUE", "VAR_VALUE")


def in_tree_order(
    rows: Sequence[Row], id_column: str, parent_column: str, sort_key: Callable[[Row], tuple[int, ...]]
) -> Iterator[tuple[Row, str | None, int]]:
    """Yields each row before its children, with its parent's id and its position. An orphan is a root."""
    rows = sorted(rows, key=sort_key)
    children = grouped(rows, lambda row: row.get(parent_column))
    known = {row.get(id_column, "") for row in rows}
    seen = set()
    positions: dict[str | None, int] = defaultdict(int)
    for root in sorted(rows, key=lambda row: row.get(parent_column) in known):
        pending: list[tuple[Row, str | None]] = [(root, None)]
        while pending:
            row, parent = pending.pop()
            if (id_ := row.get(id_column, "")) not in seen:
                seen.add(id_)
                yield row, parent, positions[parent]
                positions[parent] += 1
                pending += [(child, id_) for child in reversed(children[id_])]


def is_kept(variable: Row) -> bool:
    """Tells whether the repository keeps a variable's value for later sessions."""
    return variable.get("IND_STORE") in ("L", "H")
