"""How each scenario differs from its design in what it does. Dates alone prove nothing either way."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.assessment.code import DIAGRAM_KINDS
from odigraph.assessment.jobs import Jobs, actions_of, is_switched_off
from odigraph.assessment.listings import Drift, ScenarioRow
from odigraph.assessment.terms import is_comparable, terms_of
from odigraph.assessment.work import Tables, Work
from odigraph.impact.programs import Program
from odigraph.iterables import batched, grouped
from odigraph.liveness import is_marked_dormant
from odigraph.logic.storage import loads_of
from odigraph.model import (
    AccessEdge,
    Confidence,
    Flow,
    FlowType,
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

_Flows = Mapping[str | None, list[Flow]]
_Pair = tuple[str, str]
"""A source with the column that it fills, or with the dataset whose rows it picks."""
_Touch = tuple[str | None, str]
"""A step with a dataset that it reads or writes."""


class _Part(NamedTuple):
    """A job whose code a scenario holds, and the steps of it that run."""

    program: Program
    steps: dict[str, StepNode]
    of_other_uses: Collection[_Touch] = ()


class _Meaning(NamedTuple):
    pairs: set[_Pair]
    filters: set[_Pair]
    is_certain: bool


def scenario_rows(snapshot: Snapshot, works: Mapping[str, Work], jobs: Jobs, tables: Tables) -> Iterator[ScenarioRow]:
    """Flows are fetched for a few units at a time, so that memory stays flat."""
    with_scenarios = (work for work in works.values() if any(job.kind is Kind.SCENARIO for job in work.jobs))
    for batch in batched(with_scenarios, _UNITS_PER_BATCH):
        designs = {work.id: _parts(jobs, work.id) for work in batch if work.kind is not Kind.SCENARIO}
        wanted = {job.id for work in batch if work.id in designs for job in work.jobs}
        wanted |= {part.program.job.id for parts in designs.values() for part in parts}
        flows = grouped(snapshot.flows_of(wanted), lambda flow: flow.job)
        for work in batch:
            parts = designs.get(work.id, [])
            for scenario in only(ScenarioNode, work.jobs):
                generated = _part(jobs[scenario.id], ())
                built = _meaning([generated], flows, tables)
                designed = _meaning([_as_used_by(generated.program, part) for part in parts], flows, tables)
                differences = _differences(parts, generated, designed, built, tables) if parts else []
                differences = differences or [*_term_differences(parts, generated, flows)]
                yield _row(scenario, jobs, parts, differences, is_certain=designed.is_certain and built.is_certain)


def _row(
    scenario: ScenarioNode, jobs: Jobs, parts: Sequence[_Part], differences: Sequence[str], *, is_certain: bool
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
        design=parts[0].program.job.name if parts else None,
        drift=drift if parts else Drift.NO_DESIGN,
        design_is_newer=any(generated and (part.program.job.changed or "") > generated for part in parts),
        differences=tuple(differences),
    )


def _parts(jobs: Jobs, design: str) -> list[_Part]:
    """The design, then all that it runs in its own session, without the tasks that every call skips."""
    skips: dict[str, set[str]] = {design: set()}

    def copied_by(job: str) -> Iterator[str]:
        for call in jobs[job].calls:
            if call.target in jobs and ids.kind_of(call.target) not in _NOT_COPIED:
                skipped = set(call.skips if isinstance(call, RunEdge) else ())
                skips[call.target] = skips.get(call.target, skipped) & skipped
                yield call.target

    return [_part(jobs[job], skips[job]) for job in reached([design], copied_by)]


def _part(program: Program, skips: Collection[str]) -> _Part:
    steps = program.steps.items()
    return _Part(program, {id_: step for id_, step in steps if id_ not in skips and not is_switched_off(program, id_)})


def _as_used_by(scenario: Program, part: _Part) -> _Part:
    """Other callers, or its defaults, give a design other tables. The variants nearest to the scenario count."""
    if not part.program.variants:
        return part
    used = {dataset for _, dataset in _touches(scenario)}
    variants = [_touches(variant) for variant in part.program.variants]
    strangers = [len({dataset for _, dataset in variant} - used) for variant in variants]
    fewest = min(strangers)
    nearest = (variant for variant, count in zip(variants, strangers, strict=True) if count == fewest)
    return part._replace(of_other_uses=_touches(part.program).difference(*nearest))


def _touches(program: Program) -> set[_Touch]:
    return {(action.step, action.target) for action in actions_of(program) if isinstance(action, AccessEdge)}


def _meaning(parts: Sequence[_Part], flows: _Flows, tables: Tables) -> _Meaning:
    """Leaves out what a KM adds or words in its own way: error tables, and the target's matching against itself."""
    pairs: set[_Pair] = set()
    filters: set[_Pair] = set()
    is_certain = not any(part.program.gaps for part in parts)
    for program, steps, of_other_uses in parts:
        for flow in flows.get(program.job.id, ()):
            source, target = ids.dataset_of(flow.source), ids.dataset_of(flow.target)
            if flow.step not in steps or flow.confidence not in _FROM_CODE or source == target:
                continue
            if (flow.step, source) in of_other_uses or (flow.step, target) in of_other_uses:
                continue
            if tables.is_error_table(source) or tables.is_error_table(target):
                continue
            is_certain = is_certain and flow.confidence is Confidence.EXACT
            if flow.subtype.type is FlowType.DIRECT or flow.subtype is Subtype.CONDITIONAL:
                pairs.add((flow.source, flow.target))
            elif flow.subtype in (Subtype.FILTER, Subtype.JOIN):
                (filters if flow.subtype is Subtype.FILTER else pairs).add((flow.source, target))
    return _Meaning(pairs | filters, filters, is_certain)


def _differences(
    parts: Sequence[_Part], generated: _Part, designed: _Meaning, built: _Meaning, tables: Tables
) -> list[str]:
    lacking, extra = designed.pairs - built.pairs, built.pairs - designed.pairs
    if any(part.program.job.kind in DIAGRAM_KINDS for part in parts):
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


def _name(end: str, tables: Tables) -> str:
    table = tables.nodes[ids.dataset_of(end)].name
    return f"{table}.{ids.parts(end)[-1]}" if ids.is_column(end) else table


def _step_differences(design: _Part, scenario: _Part) -> Iterator[str]:
    if design.program.job.kind is Kind.PACKAGE:
        designed, built = (
            Counter(step.name for step in part.steps.values() if not step.parent) for part in (design, scenario)
        )
        yield from (f"It lacks the step '{name}'" for name in designed - built)
        yield from (f"It still has the step '{name}'" for name in built - designed)


def _term_differences(parts: Sequence[_Part], scenario: _Part, flows: _Flows) -> Iterator[str]:
    """The same columns may flow through another rate, status code or function."""
    built = {term for step in scenario.steps.values() for term in terms_of(step)}
    used = (action.target for part in parts for action in actions_of(part.program))
    expanded = {ids.parts(function)[-1].upper() for function in used if ids.kind_of(function) is Kind.FUNCTION}
    for program, steps, _ in parts:
        if program.job.kind is not Kind.REUSABLE_MAPPING:  # The mapping lists as much of it as it uses.
            by_step = grouped(flows.get(program.job.id, ()), lambda flow: flow.step)
            for step in steps.values():
                lines = {flow.line for flow in by_step[step.id]}
                lines |= {rule.line for load in loads_of(step) for rule in load.rules}
                terms = terms_of(step, lines) if is_comparable(step) else []
                if missing := [term for term in terms if term not in built and term not in expanded]:
                    yield f"It lacks {some(missing)}, which {program.job.name} has in step '{step.name}'"
