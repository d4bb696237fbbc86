"""An order of migration, and the tables that both systems need on the way."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import inf

from odigraph.assessment.answer import Bridge, BridgeDirection, Wave
from odigraph.assessment.work import TableIndex, UnitWork, names_of
from odigraph.walks import groups_in_order
from odigraph.wording import some


def ordered_waves(
    works: Mapping[str, UnitWork],
    suppliers: Mapping[str, Sequence[str]],
    priorities: Mapping[str, float],
    size: int | None,
) -> list[list[list[str]]]:
    """Each wave's groups, of the units in `priorities`.

    A unit comes a wave after those that load what it reads, and no earlier than those that it runs. `size` splits
    a wave, highest priority first, but never a cycle.
    """
    groups = groups_in_order({unit: [*suppliers[unit], *works[unit].runs] for unit in priorities})
    places: dict[str, tuple[int, int]] = {}
    for group in groups:
        after = [(places[other][0] + 1, 0) for unit in group for other in suppliers[unit] if other in places]
        callees = (places[other] for unit in group for other in works[unit].runs if other in places)
        place = max([(0, 0), *after, *((layer, height + 1) for layer, height in callees)])
        places |= dict.fromkeys(group, place)
    groups.sort(key=lambda group: (places[group[0]], -max(priorities[unit] for unit in group), group))
    waves: list[list[list[str]]] = []
    layer, filled = -1, 0
    for group in groups:
        if places[group[0]][0] != layer or (size and filled + len(group) > size):
            waves.append([])
            layer, filled = places[group[0]][0], 0
        waves[-1].append(group)
        filled += len(group)
    return waves


def with_pins(
    waves: Sequence[Sequence[list[str]]],
    pins: Mapping[str, int],
    works: Mapping[str, UnitWork],
    suppliers: Mapping[str, Sequence[str]],
) -> list[list[list[str]]]:
    """A pinned unit takes its cycle along, and what depends on it moves later if it must. A wave may end up empty."""
    numbers: dict[str, int] = {}
    by_number = defaultdict(list)
    for planned, wave in enumerate(waves, 1):
        for group in wave:
            after = (numbers.get(other, 0) + 1 for unit in group for other in suppliers[unit])
            callees = (numbers.get(other, 0) for unit in group for other in works[unit].runs)
            number = max((pins[unit] for unit in group if unit in pins), default=max([planned, *after, *callees]))
            numbers |= dict.fromkeys(group, number)
            by_number[number].append(group)
    return [by_number[number] for number in range(1, max(by_number, default=0) + 1)]


def with_bridges(
    waves: Sequence[Sequence[Sequence[str]]],
    staying: Collection[str],
    works: Mapping[str, UnitWork],
    tables: TableIndex,
) -> tuple[Wave, ...]:
    """`staying` are the units that are needed but in no wave, and so go on running in ODI."""
    numbers: dict[str, float] = dict.fromkeys(staying, inf)
    numbers |= {unit: number for number, wave in enumerate(waves, 1) for group in wave for unit in group}
    bridges = defaultdict(list)
    for table in sorted({*tables.readers, *tables.loaders}, key=lambda table: (tables.nodes[table].name, table)):
        for number, bridge in _bridges(table, numbers, works, tables):
            bridges[number].append(bridge)
    return tuple(
        Wave(
            number,
            units=tuple(unit for group in wave for unit in group),
            cycles=tuple(tuple(group) for group in wave if len(group) > 1),
            bridges=tuple(bridges[number]),
        )
        for number, wave in enumerate(waves, 1)
        if wave
    )


def _bridges(
    table: str, numbers: Mapping[str, float], works: Mapping[str, UnitWork], tables: TableIndex
) -> Iterator[tuple[int, Bridge]]:
    """A table is listed for each wave after which one side loads it and the other still works on it.

    A source, and a table that only consumers read in Oracle, have no end in the plan. They are listed once.
    """
    name = tables.nodes[table].name
    loaders, readers = (
        [unit for unit in by.get(table, ()) if unit in numbers] for by in (tables.loaders, tables.readers)
    )
    first = min((numbers[unit] for unit in loaders), default=inf)
    if early := [unit for unit in readers if numbers[unit] < first]:
        reason = f"A source for {some(names_of(early, works))}"
        bridge = Bridge(table, name, BridgeDirection.TO_DATABRICKS, None if first == inf else int(first), reason)
        yield int(min(numbers[unit] for unit in early)), bridge
    if first == inf:
        return
    consumers = tables.consumers.get(table, ())
    last = max(numbers[unit] for unit in (*loaders, *readers))
    last_planned = max(numbers[unit] for unit in (*loaders, *readers) if numbers[unit] < inf)
    until = None if last == inf or consumers else int(last)
    for number in range(int(first), int(last_planned) + (until is None)):
        if behind := names_of((unit for unit in loaders if numbers[unit] > number), works):
            yield number, Bridge(table, name, BridgeDirection.BOTH, until, f"Still loaded in ODI by {some(behind)}")
        else:
            waiting = names_of((unit for unit in readers if numbers[unit] > number), works)
            yield (
                number,
                Bridge(table, name, BridgeDirection.TO_ODI, until, f"Still read by {some([*waiting, *consumers])}"),
            )
