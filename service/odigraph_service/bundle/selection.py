"""Which units go into a bundle, and which of them get a job of their own."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from odigraph.assessment.analysis import assess
from odigraph.assessment.answer import Assessment
from odigraph.assessment.jobs import Jobs, is_switched_off
from odigraph.assessment.portability import Translate
from odigraph.assessment.scope import EXCLUDED, RETIRED
from odigraph.assessment.settings import Settings
from odigraph.assessment.work import UnitWork
from odigraph.errors import InputError
from odigraph.liveness import is_marked_dormant
from odigraph.model import Kind, Relation, RunEdge
from odigraph.queries.selection import chosen_jobs
from odigraph.stores.protocol import Snapshot
from odigraph.walks import reached

_REASONS = {
    RETIRED: "Nothing has run it lately, and nothing that runs needs it.",
    EXCLUDED: "[assess] exclude names it.",
}


class UnitChoice(NamedTuple):
    """The wave, the table or the jobs that the user chose. At most one is given."""

    wave: int | None = None
    table: str | None = None
    jobs: Sequence[str] = ()


class SelectedUnits(NamedTuple):
    """The units that a choice leads to."""

    units: list[str]
    left_out: dict[str, str]
    """Why each other unit is not converted, where the whole estate was asked for."""
    switched_off: set[str]
    """These units get files and no job, because their only callers never run."""
    assessment: Assessment


def select(
    snapshot: Snapshot,
    jobs: Jobs,
    works: Mapping[str, UnitWork],
    choice: UnitChoice,
    settings: Settings,
    translate: Translate,
) -> SelectedUnits:
    # The SQL's constructs count in the scores, and so in the waves. Nothing else here needs them.
    assessment = assess(snapshot, translate if choice.wave is not None else None, settings, choice.table)
    left_out: dict[str, str] = {}
    if choice.jobs:
        named = {jobs.versions.unit_of(job) for job in chosen_jobs(snapshot, (), choice.jobs)}
        chosen = [unit for unit in works if unit in named]
    elif choice.wave is not None:
        chosen = [unit.id for unit in assessment.units if unit.wave == choice.wave]
        if not chosen:
            numbers = ", ".join(str(wave.number) for wave in assessment.waves) or "none"
            raise InputError(f"There is no wave {choice.wave}. The waves of `odigraph assess` are: {numbers}.")
    else:
        left_out = {unit.id: _REASONS[unit.left_out] for unit in assessment.units if unit.left_out in _REASONS}
        chosen = [unit.id for unit in assessment.units if unit.id not in left_out]
    inlined = _inlined(jobs, works)
    units = [
        unit
        for unit in reached(chosen, lambda unit: works[unit].runs)
        if unit not in inlined and not is_marked_dormant(works[unit].head)
    ]
    return SelectedUnits(units, left_out, set() if choice.jobs else _switched_off(snapshot, jobs, works), assessment)


def _inlined(jobs: Jobs, works: Mapping[str, UnitWork]) -> Collection[str]:
    """Reusable mappings, and interfaces that are only derived tables, are CTEs of the units that use them."""
    uses = {use.target for work in works.values() for use in work.uses if use.relation is Relation.USES}
    run = {call.target for program in jobs for call in program.calls if call.relation is Relation.RUNS}
    derived = {
        unit
        for unit in uses - run
        if unit in works and works[unit].kind is Kind.INTERFACE and len(works[unit].jobs) == 1
    }
    return derived | {unit for unit, work in works.items() if work.kind is Kind.REUSABLE_MAPPING}


def _switched_off(snapshot: Snapshot, jobs: Jobs, works: Mapping[str, UnitWork]) -> set[str]:
    calls = (call for call in snapshot.scan_edges(RunEdge) if call.source in jobs)
    dead = {jobs.versions.unit_of(call.target) for call in calls if is_switched_off(jobs[call.source], call.step)}
    live = {callee for work in works.values() for callee in work.runs}
    return {
        unit
        for unit in (dead & works.keys()) - live
        if not works[unit].schedules and not any(job.runs for job in works[unit].jobs)
    }
