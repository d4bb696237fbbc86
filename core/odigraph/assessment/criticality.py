"""How much depends on a unit: how often it runs, what lies downstream of it, and the SLAs that it must meet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from odigraph.assessment.answer import Rating, Score, score
from odigraph.assessment.settings import Settings
from odigraph.assessment.work import TableIndex, UnitWork
from odigraph.names import fits
from odigraph.walks import groups_in_order
from odigraph.wording import counted, some

MANY_UNITS = 10
MANY_CONSUMERS = 2
TIGHT_SLA_HOURS = 4
DAILY_SLA_HOURS = 24

_BANDS = (5.0, 7.0)
_SEVERAL_A_DAY = 1.5
_MOST_DAYS = 0.5


class _Dependents(NamedTuple):
    """What depends on a unit. `units` has a bit for each, which keeps the unions cheap."""

    units: int = 0
    consumers: frozenset[str] = frozenset()
    sla: tuple[float, str] | None = None

    def plus(self, other: "_Dependents") -> "_Dependents":
        sla = min(filter(None, (self.sla, other.sla)), default=None)
        return _Dependents(self.units | other.units, self.consumers | other.consumers, sla)


def criticality_by_unit(
    works: Mapping[str, UnitWork],
    tables: TableIndex,
    suppliers: Mapping[str, Sequence[str]],
    frequencies: Mapping[str, tuple[float, str]],
    settings: Settings,
) -> dict[str, Score]:
    """`frequencies` has the runs a day where they are known, and what says so."""
    bits = {unit: 1 << number for number, unit in enumerate(works)}
    dependents = defaultdict(
        _Dependents, {unit: _own_dependents(work, tables, settings.slas) for unit, work in works.items()}
    )
    callees_first = list(chain.from_iterable(groups_in_order({unit: work.runs for unit, work in works.items()})))
    for unit in reversed(callees_first):
        for callee in works[unit].runs:
            dependents[callee] = dependents[callee].plus(_Dependents(sla=dependents[unit].sla))
    for group in reversed(groups_in_order(suppliers)):
        shared = _Dependents(units=sum(bits[unit] for unit in group))
        for unit in group:
            shared = shared.plus(dependents[unit])
        for unit in {*group, *(supplier for member in group for supplier in suppliers[member])}:
            dependents[unit] = dependents[unit].plus(shared)
    for unit in callees_first:
        for callee in works[unit].runs:
            dependents[unit] = dependents[unit].plus(dependents[callee])
    return {unit: _score(dependents[unit], frequencies.get(unit), settings) for unit in works}


def _own_dependents(work: UnitWork, tables: TableIndex, slas: Mapping[str, float]) -> _Dependents:
    consumers = frozenset(name for table in work.loads for name in tables.consumers.get(table, ()))
    names = [*(job.name for job in work.jobs), *tables.names(work.loads), *consumers]
    due = ((hours, name) for pattern, hours in slas.items() for name in names if fits(name, pattern))
    return _Dependents(0, consumers, min(due, default=None))


def _score(behind: _Dependents, frequency: tuple[float, str] | None, settings: Settings) -> Score:
    ratings = {"frequency": _frequency(frequency), "consumers": _consumers(behind), "sla": _sla(behind.sla)}
    return score(ratings, settings.weights, _BANDS)


def _frequency(frequency: tuple[float, str] | None) -> Rating:
    if frequency is None:
        return None, "No log or schedule tells"
    per_day, source = frequency
    return 1 + (per_day >= _MOST_DAYS) + (per_day >= _SEVERAL_A_DAY), f"{round(per_day, 2):g} runs a day, by {source}"


def _consumers(behind: _Dependents) -> Rating:
    units, consumers = behind.units.bit_count() - 1, sorted(behind.consumers)
    rated = 3 if units >= MANY_UNITS or len(consumers) >= MANY_CONSUMERS else 2 if units or consumers else 1
    return rated, f"{counted(units, 'unit')} downstream" + (f", and {some(consumers)}" if consumers else "")


def _sla(sla: tuple[float, str] | None) -> Rating:
    if sla is None:
        return None, "None is given"
    hours, name = sla
    return 1 + (hours <= DAILY_SLA_HOURS) + (hours <= TIGHT_SLA_HOURS), f"{hours:g} hours, for {name}"
