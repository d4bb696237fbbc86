"""Every list of an assessment as flat rows, for the workbook, the page and data frames."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple, get_args, get_type_hints

from odigraph.assessment.answer import Assessment, Unit
from odigraph.assessment.counts import READINESS_LABELS
from odigraph.assessment.listings import Inventory
from odigraph.queries.formats import field_names

Cell = str | int | float | None

UNKNOWN = "unknown"
REWRITES = {1: "other meaning", 2: "simple", 3: "hard"}

_INVENTORY_TITLES = {
    "jobs": "Jobs",
    "usage": "Usage",
    "scenarios": "Scenarios",
    "kms": "Knowledge modules",
    "journals": "Change data capture",
    "controls": "Data control",
    "error_tables": "Error tables",
    "definitions": "Variables and functions",
    "topology": "Topology",
    "steps": "Orchestration",
    "starts": "Schedules and callers",
    "blind_spots": "What ODI misses",
    "risky_types": "Types at risk",
    "tables": "Tables",
}
_CAPITALS = {"km": "KM", "kms": "KMs", "sql": "SQL", "os": "OS", "odi": "ODI", "cdc": "CDC", "sla": "SLA"}
_CAPITALS |= {"oracle": "Oracle", "databricks": "Databricks"}


class Sheet(NamedTuple):
    key: str
    """What a count calls its listing."""
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[Cell, ...]]
    ids: tuple[str, ...] = ()
    """The ids of the rows, where counts refer to them."""


def sheets(assessment: Assessment) -> list[Sheet]:
    """The plan, then the inventory."""
    units = assessment.units
    plan = [
        _units(units),
        _findings(assessment),
        _waves(assessment),
        _bridges(assessment),
        _factors(units),
        _constructs(units),
        _statements(units),
    ]
    return [*plan, *_inventory(assessment.inventory)]


def words(name: str) -> str:
    """A field's name as words, such as "custom KM" for custom_km."""
    return " ".join(_CAPITALS.get(word, word) for word in name.split("_"))


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Enum):
        return words(value.value)
    if isinstance(value, tuple):
        separator = ", " if value and isinstance(value[0], Enum) else "\n"
        return separator.join(str(_cell(item)) for item in value) or None
    cell: Cell = value
    return cell


def _sheet(key: str, title: str, columns: str, rows: Iterable[Sequence[Any]], ids: Iterable[str] = ()) -> Sheet:
    return Sheet(key, title, tuple(columns.split(", ")), [tuple(map(_cell, row)) for row in rows], tuple(ids))


def _units(units: Sequence[Unit]) -> Sheet:
    names = {unit.id: unit.name for unit in units}
    columns = (
        "Name, Kind, Project, Folder, Wave, Days, Readiness, Priority, Complexity, Complexity level, Criticality, "
        "Usage, Risks, Owner, Depends on, Reads, Writes, In Databricks, Why this readiness, Why this priority, "
        "Why these days, Why in no wave, Criticality score"
    )
    rows = (
        (
            *(unit.name, unit.kind, unit.project, unit.folder, unit.wave, unit.effort_days),
            *(READINESS_LABELS[unit.readiness], UNKNOWN if unit.priority is None else unit.priority),
            *(unit.complexity.value, unit.complexity.level),
            *(unit.criticality.level, unit.usage.status, unit.risks, unit.owner),
            tuple(names[other] for other in unit.depends_on),
            *(unit.reads, unit.writes, unit.equivalent, unit.readiness_reason, unit.priority_reason),
            *(unit.effort_reason, unit.left_out, unit.criticality.value),
        )
        for unit in units
    )
    return _sheet("units", "Units of work", columns, rows, names)


def _findings(assessment: Assessment) -> Sheet:
    found = assessment.findings
    rows = ((each.name, each.severity, each.topic, each.message, each.details) for each in found)
    return _sheet("findings", "Findings", "Name, Severity, Topic, Finding, Details", rows, (each.id for each in found))


def _waves(assessment: Assessment) -> Sheet:
    cycles = (cycle for wave in assessment.waves for cycle in wave.cycles)
    numbers = {unit: number for number, cycle in enumerate(cycles, 1) for unit in cycle}
    rows = (
        (unit.wave, unit.name, unit.kind, numbers.get(unit.id), unit.priority, unit.complexity.level)
        for unit in assessment.units
        if unit.wave
    )
    return _sheet("waves", "Waves", "Wave, Unit, Kind, Cycle, Priority, Complexity", rows)


def _bridges(assessment: Assessment) -> Sheet:
    bridges = [(wave.number, bridge) for wave in assessment.waves for bridge in wave.bridges]
    rows = ((number, each.name, each.direction, each.until_wave, each.reason) for number, each in bridges)
    ids = (f"{number}|{bridge.id}" for number, bridge in bridges)
    return _sheet("bridges", "Bridges", "Wave, Table, Direction, Until wave, Why", rows, ids)


def _factors(units: Sequence[Unit]) -> Sheet:
    rows = (
        (unit.name, axis, words(factor.name), factor.score, factor.weight, factor.facts)
        for unit in units
        for axis, score in (("complexity", unit.complexity), ("criticality", unit.criticality))
        for factor in score.factors
    )
    return _sheet("factors", "Score factors", "Unit, Axis, Factor, Score, Weight, Facts", rows)


def _constructs(units: Sequence[Unit]) -> Sheet:
    rows = (
        (unit.name, statement.job, statement.step, each.line, each.name, REWRITES[each.level], each.equivalent)
        for unit in units
        for statement in unit.statements
        for each in statement.constructs
    )
    return _sheet("constructs", "Oracle constructs", "Unit, Job, Step, Line, Construct, Rewrite, In Databricks", rows)


def _statements(units: Sequence[Unit]) -> Sheet:
    rows = ((unit.name, each.job, each.step, each.line, each.sql) for unit in units for each in unit.statements)
    columns = "Unit, Job, Step, Line, SQL"
    return _sheet("statements", "SQL statements", columns, rows)


def _inventory(inventory: Inventory) -> Iterator[Sheet]:
    types = get_type_hints(Inventory)
    for key, title in _INVENTORY_TITLES.items():
        fields = [name for name in field_names(get_args(types[key])[0]) if name != "id"]
        headings = (words("in_databricks" if name == "equivalent" else name) for name in fields)
        columns = ", ".join(heading[0].upper() + heading[1:] for heading in headings)
        records = getattr(inventory, key)
        missing = UNKNOWN if key == "usage" else None
        values = ([getattr(record, name) for name in fields] for record in records)
        rows = ([missing if value is None else value for value in row] for row in values)
        yield _sheet(key, title, columns, rows, (record.id for record in records))
