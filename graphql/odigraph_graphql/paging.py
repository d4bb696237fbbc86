"""Pages of a list. A cursor names its graph, so that paging across a harvest cannot skip or repeat an item."""

import re
import zlib
from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

import strawberry

from odigraph.errors import InputError
from odigraph.stores.info import info_to_json
from odigraph_graphql.limits import MAX_PAGE, check_range
from odigraph_graphql.reading import Reading

Item = TypeVar("Item")

First = Annotated[int, strawberry.argument(description=f"How many items, at most {MAX_PAGE:,}.")]
After = Annotated[str | None, strawberry.argument(description="The `next` of the page before.")]

_CURSOR = re.compile(r"([0-9a-f]{8})-([0-9]{1,12})")


@strawberry.type(description="A part of a list.")
class Page(Generic[Item]):
    items: list[Item] = strawberry.field(description="The items of this page.")
    total: int = strawberry.field(description="How many items the whole list has.")
    next: str | None = strawberry.field(description="Pass it as `after` for the next page. Null on the last one.")


def page(reading: Reading, items: Sequence[Any], first: int, after: str | None) -> Page[Any]:
    start = 0 if after is None else _offset(reading, after)
    end = start + check_range("first", first, MAX_PAGE)
    chosen = list(items[start:end])
    reading.spend(len(chosen))
    return Page(items=chosen, total=len(items), next=f"{_stamp(reading)}-{end}" if end < len(items) else None)


def _stamp(reading: Reading) -> str:
    return f"{zlib.crc32(info_to_json(reading.snapshot.info).encode()):08x}"


def _offset(reading: Reading, cursor: str) -> int:
    found = _CURSOR.fullmatch(cursor)
    if not found:
        raise InputError("`after` must be the `next` of an earlier page.")
    if found[1] != _stamp(reading):
        raise InputError("A harvest has replaced the graph since that page. Start again from the first page.")
    return int(found[2])
