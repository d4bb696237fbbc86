"""The order in which a rehearsal runs the jobs that nothing starts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import IntEnum

from odigraph.assessment.work import UnitWork
from odigraph.model import AccessEdge, Kind, Operation
from odigraph.walks import groups_in_order, reached
from odigraph_service.bundle.variables import name_of


class RunStage(IntEnum):
    """What a job does to a table, or to a variable that ODI keeps. Those of an earlier stage run first."""

    EMPTIES = 0
    FILLS = 1
    CHANGES = 2
    READS = 3


def in_run_order(units: Mapping[str, str], works: Mapping[str, UnitWork]) -> list[str]:
    """`units` has the unit of each job, by the job's key."""
    views = {table: work for work in works.values() if work.kind is Kind.VIEW for table in work.writes}
    stages: dict[str, dict[RunStage, list[str]]] = defaultdict(lambda: defaultdict(list))
    for job, root in units.items():
        done = defaultdict(set)
        for unit in reached([root], lambda unit: works[unit].runs):
            for subject, stage in _effects(works[unit], views):
                done[subject].add(stage)
        for subject, own in done.items():
            stages[subject][RunStage.FILLS if RunStage.FILLS in own else min(own)].append(job)
    needs: dict[str, list[str]] = {job: [] for job in sorted(units, reverse=True)}
    for subject, jobs in sorted(stages.items()):
        # A point between two stages keeps the number of links down to the number of jobs.
        for stage in RunStage:
            needs[f"{stage:d} {subject}"] = [*jobs[stage], f"{stage - 1} {subject}"]
            for job in jobs[stage]:
                needs[job].append(f"{stage - 1} {subject}")
    return [job for group in groups_in_order(needs) for job in _untangled(group, units, stages)]


def _untangled(
    group: list[str], units: Mapping[str, str], stages: Mapping[str, Mapping[RunStage, list[str]]]
) -> list[str]:
    """Of jobs that need one another, those that wait for the fewest of the group's tables go first."""
    waits = dict.fromkeys((job for job in group if job in units), 0)
    for subject in {point[2:] for point in group if point not in units}:
        for job in stages[subject][RunStage.READS]:
            if job in waits:
                waits[job] += 1
    return sorted(waits, key=waits.__getitem__)


def _effects(work: UnitWork, views: Mapping[str, UnitWork]) -> Iterator[tuple[str, RunStage]]:
    for table in reached(work.reads, lambda table: views[table].reads if table in views else ()):
        yield table, RunStage.READS
    for access in work.accesses:
        yield access.target, _stage(access, work)
    for variable in work.used(Kind.VARIABLE):
        yield name_of(variable), RunStage.READS
    for step in work.steps:
        if step.action in ("set", "refresh") and step.variable:
            yield step.variable, RunStage.FILLS


def _stage(access: AccessEdge, work: UnitWork) -> RunStage:
    if access.operation.fills:
        return RunStage.FILLS
    match access.operation:
        case Operation.SELECT:
            return RunStage.READS
        case Operation.CREATE if access.target in work.loads:
            return RunStage.FILLS
        case Operation.CREATE | Operation.DROP | Operation.TRUNCATE:
            return RunStage.EMPTIES
    return RunStage.EMPTIES if access.clears else RunStage.CHANGES
