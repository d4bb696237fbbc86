"""The first part of an assessment, for an answer of bounded size."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Any, TypeVar

from odigraph.assessment.answer import Assessment

_Row = TypeVar("_Row")


def cut(whole: Assessment, limit: int) -> Assessment:
    """Each list keeps `limit` rows. All the units' statements are one list, as are all the waves' bridges.

    The counts stay those of the whole.
    """
    values = {field.name: getattr(whole.inventory, field.name) for field in fields(whole.inventory)}
    lists: dict[str, Any] = {name: rows[:limit] for name, rows in values.items() if isinstance(rows, tuple)}
    lists["counts"] = tuple(replace(count, ids=count.ids[:limit]) for count in whole.inventory.counts)
    units, waves = whole.units[:limit], whole.waves[:limit]
    statements = _sharing((unit.statements for unit in units), limit)
    bridges = _sharing((wave.bridges for wave in waves), limit)
    return Assessment(
        replace(whole.inventory, **lists),
        tuple(replace(unit, statements=next(statements)) for unit in units),
        whole.findings[:limit],
        tuple(replace(wave, bridges=next(bridges)) for wave in waves),
    )


def _sharing(lists: Iterable[tuple[_Row, ...]], room: int) -> Iterator[tuple[_Row, ...]]:
    for rows in lists:
        yield rows[:room]
        room = max(room - len(rows), 0)
