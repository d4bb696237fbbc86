"""Rows of system.access.column_lineage and table_lineage, wherever they were read from."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from itertools import chain, count, filterfalse, islice
from operator import itemgetter
from typing import Any

from odigraph.collector import collector_paused
from odigraph.comparison.days import rows_since
from odigraph.comparison.lineage import WHOLE_TABLE, UnityLineage, folded
from odigraph.errors import InputError

Row = Sequence[Any]

_SIDES = ("source", "target")
_NULLS = frozenset({"", "null", "\\n", "(null)", "<null>", "[null]", "#n/a"})
_FALSE = frozenset({"false", "f", "0", "no", "n", "falsch", "faux", "falso"})
_NAME_PARTS = ("table_catalog", "table_schema", "table_name")
_END_FIELDS = ("table_full_name", *_NAME_PARTS, "path", "column_name")
_FLOW_FIELDS = (*(f"{side}_{field}" for side in _SIDES for field in _END_FIELDS), "direct_access")
_FIELDS = (*_FLOW_FIELDS, "event_date")
_PLAIN_FIELDS = ("source_table_full_name", "source_column_name", "target_table_full_name", "target_column_name")
_MOST_REMEMBERED = 150_000
_ROWS_PER_BATCH = 1_000_000


class _Names(dict[Any, str]):
    """Each cell's folded text, worked out once. A null of any spelling is empty."""

    def __missing__(self, cell: Any) -> str:
        name = folded(cell) if isinstance(cell, str) else ""
        self[cell] = name = "" if name in _NULLS else sys.intern(name)
        return name


def field_name(heading: object) -> str:
    """`Source Table Full Name` and `sourceTableFullName` are both `source_table_full_name`."""
    return "_".join(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", str(heading)).lower()))


def missing_fields(header: Iterable[object]) -> list[str]:
    """The fields that a header needs besides those it has."""
    fields = set(map(field_name, header))
    missing = [
        f"{side}_table_full_name"
        for side in _SIDES
        if f"{side}_table_full_name" not in fields and not fields >= {f"{side}_{part}" for part in _NAME_PARTS}
    ]
    absent_columns = [f"{side}_column_name" for side in _SIDES if f"{side}_column_name" not in fields]
    return missing + absent_columns if len(absent_columns) == 1 else missing


@collector_paused()
def add_rows(lineage: UnityLineage, header: Sequence[object], rows: Iterable[Row], since: date | None = None) -> None:
    """Each row has a cell for each heading. Rows from before `since` are left out."""
    _require_fields(header)
    places = {field_name(heading): place for place, heading in enumerate(header)}
    if since:
        rows = _recent(rows, places, since)
    used = [field for field in _FLOW_FIELDS if field in places]
    tally = count()
    picked = map(itemgetter(*(places[field] for field in used)), map(itemgetter(0), zip(rows, tally, strict=False)))
    places, fresh = {field: place for place, field in enumerate(used)}, _without_repeats(picked)
    if places.keys() >= set(_PLAIN_FIELDS):
        fresh = _add_plain_flows(lineage, places, fresh)
    _add_flows(lineage, places, fresh)
    lineage.rows += next(tally)


def _without_repeats(rows: Iterable[Row]) -> Iterator[Row]:
    """A log repeats each flow on every run, and most repeats end here, before any Python code sees them."""
    seen: set[Row] = set()
    remaining = iter(rows)
    for row in filterfalse(seen.__contains__, remaining):
        seen.add(row)
        yield row
        if len(seen) == _MOST_REMEMBERED:
            break
    yield from remaining


def _add_plain_flows(lineage: UnityLineage, places: Mapping[str, int], rows: Iterator[Row]) -> Iterator[Row]:
    """Adds the direct flows between columns of named tables, and yields the other rows.

    Rows come in no order, and adding one target's at a time is twice as fast.
    """
    names, access = _Names(), places.get("direct_access")
    pick = itemgetter(*(places[field] for field in _PLAIN_FIELDS))
    for first in rows:
        waiting: defaultdict[str, list[str]] = defaultdict(list)
        for row in chain([first], islice(rows, _ROWS_PER_BATCH)):
            source, source_column, target, column = pick(row)
            source_column, column = names[source_column], names[column]
            is_named = source and target and "." in source and "." in target  # No spelling of null has a dot.
            if is_named and source_column and column and (access is None or _is_direct(row[access])):
                waiting[target] += source, source_column, column
            else:
                yield row
        while waiting:
            target, cells = waiting.popitem()
            sources = map(names.__getitem__, cells[::3])
            lineage.add_direct(names[target], zip(sources, cells[1::3], cells[2::3], strict=True))


def _add_flows(lineage: UnityLineage, places: Mapping[str, int], rows: Iterable[Row]) -> None:
    names = _Names()
    source_name, target_name = (places.get(f"{side}_table_full_name") for side in _SIDES)
    other_source, other_target = (_fallback_reader(places, side, names) for side in _SIDES)
    source_place, target_place = (places.get(f"{side}_column_name") for side in _SIDES)
    access = places.get("direct_access")
    source_column = column = WHOLE_TABLE
    for row in rows:
        target = (target_name is not None and names[row[target_name]]) or other_target(row)
        source = (source_name is not None and names[row[source_name]]) or other_source(row)
        if source_place is not None and target_place is not None:
            source_column, column = names[row[source_place]], names[row[target_place]]
        if source and target:
            lineage.add(source, source_column, target, column, access is None or _is_direct(row[access]))
        elif target:
            lineage.add_written(target)


def add_records(lineage: UnityLineage, records: Iterable[Mapping[str, Any]], since: date | None = None) -> None:
    """A record may leave out its null fields, as Spark's JSON does."""
    seen: dict[str, None] = {}

    @cache
    def keys_of_fields(keys: tuple[str, ...]) -> list[str]:
        named = {field_name(key): key for key in keys}
        seen.update(dict.fromkeys(named))
        named.setdefault("event_date", named.get("event_time", ""))
        return [named.get(field, "") for field in _FIELDS]

    rows = ([_cell(record.get(key)) for key in keys_of_fields(tuple(record))] for record in records)
    add_rows(lineage, _FIELDS, rows, since)
    if seen:
        _require_fields(list(seen))


def lineage_from_rows(rows: Iterable[Any], since: date | None = None) -> UnityLineage:
    """`rows` are mappings, or Spark's Rows: `lineage_from_rows(spark.sql(…).toLocalIterator())`."""
    lineage = UnityLineage()
    add_records(lineage, (row if isinstance(row, Mapping) else row.asDict() for row in rows), since)
    return lineage


def _require_fields(header: Sequence[object]) -> None:
    if missing := missing_fields(header):
        raise InputError(
            f"The lineage has no column {' and no '.join(missing)}. It has: {', '.join(map(str, header[:30]))}."
            " Export system.access.column_lineage or table_lineage with its header."
        )


@lru_cache
def _is_direct(cell: object) -> bool:
    return str(cell).strip().lower() not in _FALSE


def _cell(value: object) -> str | None:
    """pandas has NaN for null."""
    return None if value is None or isinstance(value, float) else str(value)


def _recent(rows: Iterable[Row], places: Mapping[str, int], since: date) -> Iterator[Row]:
    place = places.get("event_date", places.get("event_time"))
    if place is None:
        raise InputError("The lineage has no column event_date or event_time, which --since needs.")
    return rows_since(rows, place, since)


def _fallback_reader(places: Mapping[str, int], side: str, names: _Names) -> Callable[[Row], str]:
    """Names a table that has no full name: by its parts or, as a file is, by its path."""
    path = places.get(f"{side}_path")
    parts = [places[field] for field in (f"{side}_{part}" for part in _NAME_PARTS) if field in places]
    pick_parts = itemgetter(*parts) if len(parts) == len(_NAME_PARTS) else None
    joined = cache(lambda cells: ".".join(filter(None, map(names.__getitem__, cells))))
    return lambda row: (pick_parts and joined(pick_parts(row))) or ("" if path is None else names[row[path]])
