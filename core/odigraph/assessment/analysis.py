"""Puts an assessment together."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from odigraph import ids
from odigraph.assessment import data_inventory, dead_weight, job_inventory
from odigraph.assessment.answer import Assessment, Finding, Level, Topic, Unit, Wave, numbered
from odigraph.assessment.code import statements_by_unit
from odigraph.assessment.complexity import Complexity
from odigraph.assessment.counts import counts_of
from odigraph.assessment.criticality import criticality_by_unit
from odigraph.assessment.drift import scenario_rows
from odigraph.assessment.effort import rates_of, with_effort
from odigraph.assessment.jobs import Jobs
from odigraph.assessment.kms import km_rows
from odigraph.assessment.listings import Inventory
from odigraph.assessment.orchestration import Orchestration
from odigraph.assessment.portability import Spread, Translate
from odigraph.assessment.scope import EXCLUDED, pinned_waves, reasons_to_leave_out
from odigraph.assessment.settings import Settings
from odigraph.assessment.units import UnitScorer, frequencies_of
from odigraph.assessment.usage import reasons_to_keep, usage_by_unit, window_of
from odigraph.assessment.waves import ordered_waves, with_bridges, with_pins
from odigraph.assessment.work import TableIndex, UnitWork, gather_work
from odigraph.errors import OdigraphError
from odigraph.model import Kind
from odigraph.queries.lookup import find
from odigraph.stores.protocol import Snapshot
from odigraph.walks import reached
from odigraph.wording import spoken

_UNTRANSLATED = Finding(
    "",
    Topic.PORTABILITY_UNKNOWN,
    Level.MEDIUM,
    None,
    "SQL",
    None,
    "No SQL translator was given, so portability was not assessed, and units may be harder than their scores say.",
)


def assess(
    snapshot: Snapshot, translate: Translate | None, settings: Settings, target: str | None = None, spread: Spread = map
) -> Assessment:
    """With `target`, the units, findings and waves are the least that must move to deliver that table."""
    table = None if target is None else _table_named(snapshot, target)
    jobs = Jobs(snapshot)
    works = gather_work(jobs)
    tables = TableIndex(snapshot, works)
    window = window_of(snapshot.info, settings.active_days)
    usage = usage_by_unit(works, jobs, window)
    kept = reasons_to_keep(works, tables, usage)
    idle = dead_weight.never_run(works, usage)
    live = kept.keys() - idle
    suppliers = {unit: tables.suppliers(work) for unit, work in works.items()}
    scope = list(works) if table is None else _needed_for(table, works, tables, suppliers)

    journal_kms = data_inventory.journal_kms(snapshot, tables)
    risky_types = data_inventory.risky_type_rows(snapshot, tables)
    logs = snapshot.info.logs or {}
    inventory = Inventory(
        context=snapshot.info.context,
        harvested_at=snapshot.info.harvested_at,
        logs_from=logs.get("from"),
        logs_to=logs.get("to"),
        active_days=settings.active_days,
        target=tables.nodes[table].name if table else None,
        rates=rates_of(settings.rates),
        counts=(),
        jobs=tuple(job_inventory.job_rows(jobs, works)),
        usage=tuple(usage.values()),
        scenarios=tuple(scenario_rows(snapshot, works, jobs, tables)),
        kms=tuple(km_rows(snapshot, works, settings)),
        journals=tuple(data_inventory.journal_rows(works, tables, journal_kms)),
        controls=tuple(data_inventory.control_rows(works, tables)),
        error_tables=tuple(data_inventory.error_table_rows(works, tables)),
        definitions=tuple(job_inventory.definition_rows(snapshot, jobs, works)),
        topology=tuple(data_inventory.topology_rows(snapshot, tables)),
        steps=tuple(job_inventory.step_rows(snapshot, jobs)),
        starts=tuple(job_inventory.start_rows(jobs, works)),
        blind_spots=tuple(job_inventory.blind_spot_rows(works, tables)),
        risky_types=tuple(row for rows in risky_types.values() for row in rows),
        tables=tuple(data_inventory.table_rows(works, tables, live)),
    )

    frequencies = frequencies_of(works, usage)
    criticality = criticality_by_unit(works, tables, suppliers, frequencies, settings)
    complexity = Complexity(tables, inventory.kms, journal_kms, settings.weights)
    drifted = {row.id for row in inventory.scenarios if row.in_use and row.differences}
    rater = UnitScorer(tables, complexity, risky_types, drifted, inventory.rates)
    statements = statements_by_unit((works[unit] for unit in scope), jobs, translate, spread) if translate else {}
    units = [
        rater.unit(
            works[unit],
            statements.get(unit),
            usage=usage[unit],
            frequency=frequencies.get(unit),
            criticality=criticality[unit],
            reason_to_keep=kept.get(unit) or (inventory.target and f"{inventory.target} needs it"),
        )
        for unit in scope
    ]
    pins = pinned_waves(works, settings)
    left_out = {
        unit: reason
        for unit, reason in reasons_to_leave_out(works, kept, idle, settings).items()
        if unit not in pins and (reason == EXCLUDED or not table)
    }
    moving = {unit.id: unit.priority or 0 for unit in units if unit.id not in left_out}
    staying = (kept.keys() - moving) - {unit for unit, reason in left_out.items() if reason != EXCLUDED}
    order = with_pins(ordered_waves(works, suppliers, moving, settings.wave_size), pins, works, suppliers)
    waves = tuple(with_effort(with_bridges(order, staying, works, tables), units, inventory.rates))

    findings: Iterable[Finding] = [
        *([] if translate else [_UNTRANSLATED]),
        *dead_weight.usage_findings(works, usage, kept, window),
        *dead_weight.design_findings(works, tables, idle, live),
        *dead_weight.table_findings(works, tables, live),
        *dead_weight.scenario_findings(inventory.scenarios, jobs),
        *Orchestration(jobs, tables).findings(works),
    ]
    if table:
        findings = _concerning(scope, works, findings)
    assessment = Assessment(inventory, _in_waves(units, waves, left_out), numbered(findings), waves)
    return replace(assessment, inventory=replace(inventory, counts=tuple(counts_of(assessment))))


def _table_named(snapshot: Snapshot, name: str) -> str:
    node = find(snapshot, name)
    if node.kind not in (Kind.DATASET, Kind.COLUMN):
        raise OdigraphError(f"'{name}' names the {spoken(node.kind)} {node.name}. Name the table to deliver.")
    return ids.dataset_of(node.id)


def _needed_for(
    table: str, works: Mapping[str, UnitWork], tables: TableIndex, suppliers: Mapping[str, Iterable[str]]
) -> list[str]:
    if table not in tables.loaders:
        raise OdigraphError(f"No job loads {tables.nodes[table].name}, so none has to move to deliver it.")
    return sorted(reached(tables.loaders[table], lambda unit: [*suppliers[unit], *works[unit].runs]))


def _concerning(scope: Collection[str], works: Mapping[str, UnitWork], findings: Iterable[Finding]) -> list[Finding]:
    """Keeps the findings about the whole estate, these units, the tables that they read, and the jobs that run them."""
    chosen = set(scope)
    callers = {unit for unit, work in works.items() if not chosen.isdisjoint(work.runs)}
    subjects = {None, *(table for unit in scope for table in works[unit].reads)}
    return [each for each in findings if each.unit in chosen or each.unit in callers or each.subject in subjects]


def _in_waves(units: Iterable[Unit], waves: Iterable[Wave], left_out: Mapping[str, str]) -> tuple[Unit, ...]:
    """The units in the order of the plan, with those that need not move at the end."""
    remaining = {unit.id: unit for unit in units}
    planned = [replace(remaining.pop(unit), wave=wave.number) for wave in waves for unit in wave.units]
    return (*planned, *(replace(unit, left_out=left_out[unit.id]) for unit in remaining.values()))
