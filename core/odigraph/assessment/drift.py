"""How each scenario differs from its design in what it does. Dates alone prove nothing either way."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.assessment.code import DIAGRAM_KINDS
from odigraph.assessment.job_code import JobCode
from odigraph.assessment.jobs import Jobs, is_switched_off
from odigraph.assessment.listings import Drift, ScenarioRow
from odigraph.assessment.terms import terms_of
from odigraph.assessment.work import TableIndex, UnitWork
from odigraph.iterables import batched, grouped
from odigraph.liveness import is_marked_dormant
from odigraph.model import (
    Confidence,
    Flow,
    FlowType,
    JobNode,
    Kind,
    RunEdge,
    ScenarioNode,
    ScenarioStatus,
    StepNode,
    Subtype,
    only,
)
from odigraph.stores.protocol import Snapshot
from odigraph.walks import reached
from odigraph.wording import some

_UNITS_PER_BATCH = 200
_FROM_CODE = (Confidence.EXACT, Confidence.INFERRED)
_NOT_COPIED = (Kind.SCENARIO, Kind.LOAD_PLAN, Kind.ROUTINE, Kind.VIEW)

_Pair = tuple[str, str]
"""A source with the column that it fills, or with the dataset whose rows it picks."""


class _CopiedJob(NamedTuple):
    """A job whose code a scenario holds, and the steps of it that run."""

    code: JobCode
    steps: dict[str, StepNode]

    @property
    def job(self) -> JobNode:
        return self.code.program.job


class _Wiring(NamedTuple):
    pairs: set[_Pair]
    filters: set[_Pair]
    is_certain: bool


def scenario_rows(
    snapshot: Snapshot, works: Mapping[str, UnitWork], jobs: Jobs, tables: TableIndex
) -> Iterator[ScenarioRow]:
    """Flows are fetched for a few units at a time, so that memory stays flat."""
    with_scenarios = (work for work in works.values() if any(job.kind is Kind.SCENARIO for job in work.jobs))
    codes: dict[str, JobCode] = {}
    for batch in batched(with_scenarios, _UNITS_PER_BATCH):
        designs = {work.id: _copied_jobs(jobs, work.id) for work in batch if work.kind is not Kind.SCENARIO}
        wanted = {job.id for work in batch if work.id in designs for job in work.jobs}.union(*designs.values())
        flows = grouped(snapshot.flows_of(wanted - codes.keys()), lambda flow: flow.job)
        codes = {job: codes.get(job) or JobCode(jobs[job], flows[job]) for job in wanted}
        for work in batch:
            parts = [_part(codes[job], skips) for job, skips in designs.get(work.id, {}).items()]
            for scenario in only(ScenarioNode, work.jobs):
                differences, is_certain = (
                    _compare(parts, _part(codes[scenario.id], ()), tables) if parts else ([], True)
                )
                yield _row(scenario, jobs, parts, differences, is_certain=is_certain)


def _compare(parts: Sequence[_CopiedJob], generated: _CopiedJob, tables: TableIndex) -> tuple[list[str], bool]:
    """How a scenario differs from the jobs that it holds, and whether all of their code is known exactly."""
    built = _wiring([(generated, generated.code.flows)], tables)
    designed = _wiring([(part, part.code.flows_in(generated.code)) for part in parts], tables)
    differences = _differences(parts, generated, designed, built, tables) or [*_term_differences(parts, generated)]
    return differences, designed.is_certain and built.is_certain


def _row(
    scenario: ScenarioNode, jobs: Jobs, parts: Sequence[_CopiedJob], differences: Sequence[str], *, is_certain: bool
) -> ScenarioRow:
    generated = scenario.changed
    drift = Drift.NONE if not differences else Drift.DRIFTED if is_certain else Drift.UNCERTAIN
    return ScenarioRow(
        id=scenario.id,
        name=scenario.name,
        version=scenario.version,
        status=scenario.status or ScenarioStatus.LATEST,
        live=not is_marked_dormant(scenario),
        in_use=jobs.versions.counts(scenario.id),
        design=parts[0].job.name if parts else None,
        drift=drift if parts else Drift.NO_DESIGN,
        design_is_newer=any(generated and (part.job.changed or "") > generated for part in parts),
        differences=tuple(differences),
    )


def _copied_jobs(jobs: Jobs, design: str) -> dict[str, set[str]]:
    """The design, then all that it runs in its own session, each with the tasks that every call skips."""
    skips: dict[str, set[str]] = {design: set()}

    def copied_by(job: str) -> Iterator[str]:
        for call in jobs[job].calls:
            if call.target in jobs and ids.kind_of(call.target) not in _NOT_COPIED:
                skipped = set(call.skips if isinstance(call, RunEdge) else ())
                skips[call.target] = skips.get(call.target, skipped) & skipped
                yield call.target

    return {job: skips[job] for job in reached([design], copied_by)}


def _part(code: JobCode, skips: Collection[str]) -> _CopiedJob:
    steps = code.program.steps.items()
    return _CopiedJob(
        code, {id_: step for id_, step in steps if id_ not in skips and not is_switched_off(code.program, id_)}
    )


def _wiring(parts: Sequence[tuple[_CopiedJob, Iterable[Flow]]], tables: TableIndex) -> _Wiring:
    """Leaves out what a KM adds or words in its own way: error tables, and the target's matching against itself."""
    pairs: set[_Pair] = set()
    filters: set[_Pair] = set()
    is_certain = not any(part.code.program.gaps for part, _ in parts)
    for (_, steps), flows in parts:
        for flow in flows:
            source, target = ids.dataset_of(flow.source), ids.dataset_of(flow.target)
            if flow.step not in steps or flow.confidence not in _FROM_CODE or source == target:
                continue
            if tables.is_error_table(source) or tables.is_error_table(target):
                continue
            is_certain = is_certain and flow.confidence is Confidence.EXACT
            if flow.subtype.type is FlowType.DIRECT or flow.subtype is Subtype.CONDITIONAL:
                pairs.add((flow.source, flow.target))
            elif flow.subtype in (Subtype.FILTER, Subtype.JOIN):
                (filters if flow.subtype is Subtype.FILTER else pairs).add((flow.source, target))
    return _Wiring(pairs | filters, filters, is_certain)


def _differences(
    parts: Sequence[_CopiedJob], generated: _CopiedJob, designed: _Wiring, built: _Wiring, tables: TableIndex
) -> list[str]:
    lacking, extra = designed.pairs - built.pairs, built.pairs - designed.pairs
    if any(part.job.kind in DIAGRAM_KINDS for part in parts):
        # A KM matches old rows with new ones by columns that it also loads.
        both = designed.pairs & built.pairs
        matching = {(source, ids.dataset_of(target)) for source, target in both if ids.is_column(target)}
        lacking, extra = lacking - (matching - designed.filters), extra - matching
    found = [*_step_differences(parts[0], generated)]
    for verb, pairs in (("lacks", lacking), ("still has", extra)):
        for source, target in sorted(pairs, key=lambda pair: (not ids.is_column(pair[1]), pair[::-1])):
            rows = "the rows of " if ids.is_column(source) and not ids.is_column(target) else ""
            found.append(f"It {verb} {_name(source, tables)} → {rows}{_name(target, tables)}")
    return found


def _name(end: str, tables: TableIndex) -> str:
    table = tables.nodes[ids.dataset_of(end)].name
    return f"{table}.{ids.parts(end)[-1]}" if ids.is_column(end) else table


def _step_differences(design: _CopiedJob, scenario: _CopiedJob) -> Iterator[str]:
    if design.job.kind is Kind.PACKAGE:
        designed, built = (
            Counter(step.name for step in part.steps.values() if not step.parent) for part in (design, scenario)
        )
        yield from (f"It lacks the step '{name}'" for name in designed - built)
        yield from (f"It still has the step '{name}'" for name in built - designed)


def _term_differences(parts: Sequence[_CopiedJob], scenario: _CopiedJob) -> Iterator[str]:
    """The same columns may flow through another rate, status code or function."""
    built = {term for step in scenario.steps.values() for term in terms_of(step)}
    built.update(*(part.code.functions for part in parts))  # A scenario has their bodies in place of their names.
    for part in parts:
        if part.job.kind is not Kind.REUSABLE_MAPPING:  # The mapping lists as much of it as it uses.
            for step in part.steps.values():
                if missing := [term for term in part.code.terms.get(step.id, ()) if term not in built]:
                    yield f"It lacks {some(missing)}, which {part.job.name} has in step '{step.name}'"
