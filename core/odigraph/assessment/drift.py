"""How each scenario differs from its design in what it does. Dates alone prove nothing either way."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from odigraph import ids
from odigraph.assessment.code import expressions_of
from odigraph.assessment.jobs import Jobs, is_switched_off
from odigraph.assessment.listings import Drift, ScenarioRow
from odigraph.assessment.work import Tables, Work
from odigraph.impact.programs import Program
from odigraph.model import Confidence, Flow, FlowType, Kind, Node, Subtype
from odigraph.queries.reader import grouped
from odigraph.stores.protocol import Snapshot

_UNITS_PER_BATCH = 200
_FROM_CODE = (Confidence.EXACT, Confidence.INFERRED)
_OWN_SESSION = (Kind.SCENARIO, Kind.LOAD_PLAN)
_IN_DATABASE = (Kind.ROUTINE, Kind.VIEW)
_COMMENT_OR_CONSTANT = re.compile(
    r"<[%?].*?[%?]>|/\*.*?\*/|--[^\n]*|\"[^\"]*\"|('(?:[^']|'')*'|(?<![\w$#])\d+(?:\.\d+)?\b)", re.S
)
_CODE = ("code", "source_code")
_ROW_SHAPING = {Subtype.FILTER, Subtype.JOIN}

_Meaning = set[tuple[str, str]]
"""Each source with the column that it fills, or with the dataset whose rows it picks."""


def scenario_rows(snapshot: Snapshot, works: Mapping[str, Work], jobs: Jobs, tables: Tables) -> Iterator[ScenarioRow]:
    """Flows are fetched for a few units at a time, so that memory stays flat."""
    remaining = (work for work in works.values() if any(job.kind is Kind.SCENARIO for job in work.jobs))
    while batch := list(islice(remaining, _UNITS_PER_BATCH)):
        parts = {work.id: _parts(jobs, work.id) for work in batch if work.kind is not Kind.SCENARIO}
        compared = [job.id for work in batch if work.id in parts for job in work.jobs]
        wanted = {*compared, *(part.job.id for each in parts.values() for part, _ in each)}
        flows = grouped(snapshot.flows_of(wanted), lambda flow: flow.job)
        for work in batch:
            scenarios = [job for job in work.jobs if job.kind is Kind.SCENARIO]
            if work.id not in parts:
                yield from (_row(scenario, jobs, None, Drift.NO_DESIGN, ()) for scenario in scenarios)
                continue
            designed = _meaning((flow for part in parts[work.id] for flow in _active(*part, flows)), tables)
            for scenario in scenarios:
                built = _meaning(_active(jobs[scenario.id], (), flows), tables)
                differences = [*_step_differences(jobs[work.id], jobs[scenario.id])]
                differences += _flow_differences(designed, built, tables)
                differences = differences or [*_constant_differences(parts[work.id], jobs[scenario.id])]
                has_gaps = any(each.gaps for each in (jobs[scenario.id], *(part for part, _ in parts[work.id])))
                drift = Drift.NONE if not differences else Drift.UNCERTAIN if has_gaps else Drift.DRIFTED
                yield _row(scenario, jobs, [part.job for part, _ in parts[work.id]], drift, differences)


def _row(
    scenario: Node, jobs: Jobs, designs: Sequence[Node] | None, drift: Drift, differences: Sequence[str]
) -> ScenarioRow:
    generated = scenario.attributes.get("changed")
    return ScenarioRow(
        id=scenario.id,
        name=scenario.name,
        version=scenario.attributes.get("version"),
        status=scenario.attributes.get("status", "latest"),
        live=jobs.versions.counts(scenario.id),
        design=designs[0].name if designs else None,
        drift=drift,
        design_is_newer=any(generated and each.attributes.get("changed", "") > generated for each in designs or ()),
        differences=tuple(differences),
    )


def _parts(jobs: Jobs, design: str) -> list[tuple[Program, Collection[str]]]:
    """The design and all whose code its scenario holds, each with the tasks that every call of it skips."""
    skips: dict[str, set[str]] = {design: set()}
    queue = [design]
    for job in queue:
        for call in jobs[job].calls:
            if call.target in jobs and ids.kind_of(call.target) not in (*_OWN_SESSION, *_IN_DATABASE):
                skipped = set(call.attributes.get("skips", ()))
                if call.target not in skips:
                    queue.append(call.target)
                skips[call.target] = skips.get(call.target, skipped) & skipped
    return [(jobs[job], skipped) for job, skipped in skips.items()]


def _active(program: Program, skips: Collection[str], flows: Mapping[str | None, list[Flow]]) -> Iterator[Flow]:
    off = {step for step in program.steps if step in skips or is_switched_off(program, step)}
    return (flow for flow in flows.get(program.job.id, ()) if flow.step not in off and flow.confidence in _FROM_CODE)


def _meaning(flows: Iterable[Flow], tables: Tables) -> _Meaning:
    """Leaves out what a KM adds or words in its own way: error tables, and the target's matching against itself."""
    meaning = set()
    for flow in flows:
        source, target = ids.dataset_of(flow.source), ids.dataset_of(flow.target)
        if source == target or tables.is_error_table(source) or tables.is_error_table(target):
            continue
        if flow.subtype in _ROW_SHAPING:
            meaning.add((flow.source, target))
        elif flow.subtype.type is FlowType.DIRECT or flow.subtype is Subtype.CONDITIONAL:
            meaning.add((flow.source, flow.target))
    return meaning


def _flow_differences(designed: _Meaning, built: _Meaning, tables: Tables) -> Iterator[str]:
    """A KM matches rows by columns that it also loads, so such a column's picking of rows is no difference."""
    if designed == built:
        return
    loaded = {(source, ids.dataset_of(target)) for source, target in designed & built if ids.is_column(target)}
    for verb, pairs in (("lacks", designed - built), ("still has", built - designed)):
        for source, target in sorted(pairs - loaded, key=lambda pair: (not ids.is_column(pair[1]), pair[::-1])):
            rows = "" if ids.is_column(target) or not ids.is_column(source) else "the rows of "
            yield f"It {verb} {_name(source, tables)} → {rows}{_name(target, tables)}"


def _name(end: str, tables: Tables) -> str:
    table = tables.nodes[ids.dataset_of(end)].name
    return f"{table}.{ids.parts(end)[-1]}" if ids.is_column(end) else table


def _step_differences(design: Program, scenario: Program) -> Iterator[str]:
    if design.job.kind is Kind.PACKAGE:
        designed, built = (
            Counter(step.name for step in _running(program) if "parent" not in step.attributes)
            for program in (design, scenario)
        )
        yield from (f"It lacks the step {name}" for name in designed - built)
        yield from (f"It still has the step {name}" for name in built - designed)


def _constant_differences(parts: Sequence[tuple[Program, Collection[str]]], scenario: Program) -> Iterator[str]:
    """The same columns may flow through another rate or another status code."""
    built = {constant for step in _running(scenario) for constant in _constants(step)}
    for part, skips in parts:
        for step in _running(part):
            if step.id not in skips and (missing := [each for each in _constants(step) if each not in built]):
                yield f"It lacks {', '.join(missing)}, which {part.job.name} has in step {step.name}"


def _running(program: Program) -> Iterator[Node]:
    return (step for step in program.steps.values() if not is_switched_off(program, step.id))


def _constants(step: Node) -> dict[str, None]:
    """Generating a scenario rewrites the variables and tags in a string, so such strings are left out."""
    texts = [text for _, text in expressions_of(step)] or [step.attributes.get(key, "") for key in _CODE]
    constants = (constant for text in texts for constant in _COMMENT_OR_CONSTANT.findall(text))
    return {" ".join(each.split()): None for each in constants if each and "#" not in each and "<" not in each}
