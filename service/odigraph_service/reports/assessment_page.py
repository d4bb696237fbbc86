"""The assessment as one HTML file: a sponsor's summary with charts, and every list behind it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from odigraph.assessment.answer import CAVEATS, Assessment, Level, Topic, Unit, Wave
from odigraph.assessment.counts import INVENTORY_PARTS
from odigraph.iterables import grouped
from odigraph_service.reports.page import render
from odigraph_service.reports.sheets import Sheet, sheets
from odigraph_service.reports.summary import basis, headlines, title

MAX_DETAIL_ROWS = 2_000
"""A list that no count leads to is cut after this many rows. The workbook has them all."""
MAX_SHOWN_CHARACTERS = 1_000

_TOP_FINDINGS = 8
_TOP_CONSTRUCTS = 8
_RISING = (Level.LOW, Level.MEDIUM, Level.HIGH)


class Figure(NamedTuple):
    """A number that leads to its rows, which are positions in the list `listing`."""

    label: str
    listing: str
    rows: Sequence[int]
    unknown: bool = False


class WaveLine(NamedTuple):
    number: int
    days: float
    units: Figure
    by_complexity: Sequence[Figure]
    bridges: Figure
    examples: Sequence[str]


class _Figures:
    def __init__(self, lists: Iterable[Sheet]) -> None:
        self._positions = {sheet.key: {id_: at for at, id_ in enumerate(sheet.ids)} for sheet in lists}

    def of(self, label: str, listing: str, ids: Iterable[str]) -> Figure:
        return Figure(label, listing, [self._positions[listing][id_] for id_ in ids])

    def of_units(self, label: str, units: Iterable[Unit]) -> Figure:
        return self.of(label, "units", (unit.id for unit in units))


def assessment_page(assessment: Assessment) -> str:
    lists = sheets(assessment)
    figures = _Figures(lists)
    parts = {
        part: [figures.of(count.label, count.listing, count.ids)._replace(unknown=count.unknown) for count in counts]
        for part, counts in grouped(assessment.inventory.counts, lambda count: count.part).items()
    }
    by_wave = grouped(assessment.units, lambda unit: unit.wave)
    moving = [unit for unit in assessment.units if unit.wave]
    notable = [each for each in assessment.findings if each.severity is not Level.LOW]
    return render(
        "assessment.html",
        title=title(assessment.inventory),
        basis=basis(assessment.inventory),
        headlines=list(headlines(assessment)),
        active_days=assessment.inventory.active_days,
        tiles=[
            figures.of_units("Units to move", moving),
            parts["Readiness"][0]._replace(label="Candidates for automation"),
            next(each for each in parts["Readiness"] if each.label == "Deprecate")._replace(label="Can be retired"),
            parts["Severity"][0]._replace(label="Serious findings"),
        ],
        rates=assessment.inventory.rates,
        parts=parts,
        inventory_parts=list(INVENTORY_PARTS),
        matrix=[(level, _matrix_row(level, moving, figures)) for level in reversed(_RISING)],
        constructs=_constructs(moving, figures),
        sql_assessed=all(each.topic is not Topic.PORTABILITY_UNKNOWN for each in assessment.findings),
        findings=[each for each in notable if each.topic not in CAVEATS][:_TOP_FINDINGS],
        waves=[_wave_line(wave, by_wave[wave.number], figures) for wave in assessment.waves],
        lists=[(sheet, sheet.rows if sheet.ids else sheet.rows[:MAX_DETAIL_ROWS]) for sheet in lists],
        longest=MAX_SHOWN_CHARACTERS,
    )


def _matrix_row(criticality: Level, units: Sequence[Unit], figures: _Figures) -> list[Figure]:
    row = grouped((unit for unit in units if unit.criticality.level is criticality), lambda unit: unit.complexity.level)
    return [
        figures.of_units(f"{criticality} criticality, {level} complexity".capitalize(), row[level]) for level in _RISING
    ]


def _constructs(units: Sequence[Unit], figures: _Figures) -> list[Figure]:
    names = {
        unit.id: sorted({each.name for one in unit.statements for each in one.constructs if each.level > 1})
        for unit in units
    }
    commonest = Counter(name for found in names.values() for name in found).most_common(_TOP_CONSTRUCTS)
    return [figures.of(name, "units", (unit for unit in names if name in names[unit])) for name, _ in commonest]


def _wave_line(wave: Wave, units: Sequence[Unit], figures: _Figures) -> WaveLine:
    name = f"Wave {wave.number}"
    levels = grouped(units, lambda unit: unit.complexity.level)
    return WaveLine(
        number=wave.number,
        days=wave.effort_days,
        units=figures.of_units(name, units),
        by_complexity=[figures.of_units(f"{name}, {level} complexity", levels[level]) for level in _RISING],
        bridges=figures.of(name, "bridges", (f"{wave.number}|{bridge.id}" for bridge in wave.bridges)),
        examples=[unit.name for unit in sorted(units, key=lambda unit: -unit.criticality.value)[:3]],
    )
