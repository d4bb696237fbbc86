"""Narrows the loads to some projects or jobs."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from odigraph.errors import NameLookupError
from odigraph.iterables import grouped
from odigraph.model import JOB_KINDS, GeneratedFromEdge, JobNode, ProjectNode, RunEdge
from odigraph.queries.loads import Loads
from odigraph.queries.lookup import find
from odigraph.queries.versions import Versions
from odigraph.stores.protocol import Snapshot
from odigraph.walks import reached


def selected(snapshot: Snapshot, found: Loads, projects: Collection[str], jobs: Collection[str]) -> Loads:
    if not projects and not jobs:
        return found
    chosen = chosen_jobs(snapshot, projects, jobs)
    unit_of = Versions(snapshot).unit_of
    units = set(map(unit_of, chosen))
    return Loads(
        [load for load in found.loads if any(job and job.id in chosen for job in (load.job, *load.scenarios))],
        [gap for gap in found.other_gaps if gap.job_id in chosen],
        tuple(version for version in found.left_out_versions if unit_of(version.id) in units),
    )


def chosen_jobs(snapshot: Snapshot, projects: Collection[str], jobs: Collection[str]) -> set[str]:
    """The ids of the chosen jobs, with all that they run. Given projects and jobs, each must belong to both."""
    every = list(snapshot.scan_nodes(JobNode))
    chosen = {job.id for job in every}
    if projects:
        codes = _project_codes(snapshot, every, projects)
        chosen = {job.id for job in every if (job.project or "").casefold() in codes}
    if jobs:
        chosen &= _with_callees(snapshot, _named(snapshot, every, jobs))
    return chosen


def _named(snapshot: Snapshot, jobs: Collection[JobNode], names: Iterable[str]) -> Iterator[str]:
    """A bare name stands for every job that has it, such as a package and each version of its scenario."""
    by_name = grouped(jobs, lambda job: job.name.casefold())
    for name in names:
        if name.casefold() in by_name:
            yield from (job.id for job in by_name[name.casefold()])
        elif (":" in name or "@" in name) and (found := find(snapshot, name)).kind in JOB_KINDS:
            yield found.id
        else:
            raise _unknown("job", name, (job.name for job in jobs))


def _project_codes(snapshot: Snapshot, jobs: Iterable[JobNode], wanted: Collection[str]) -> set[str]:
    codes = {code: code for job in jobs if (code := job.project)}
    for project in snapshot.scan_nodes(ProjectNode):
        codes.setdefault(project.name, (project.code or project.name))
    folded = {name.casefold(): code.casefold() for name, code in reversed(codes.items())}
    for name in wanted:
        if name.casefold() not in folded:
            raise _unknown("project", name, codes)
    return {folded[name.casefold()] for name in wanted}


def _unknown(kind: str, name: str, known: Iterable[str]) -> NameLookupError:
    spellings = {each.casefold(): each for each in known}
    close = [spellings[each] for each in get_close_matches(name.casefold(), spellings, cutoff=0.5)]
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return NameLookupError(f"No {kind} is named {name}.{hint}", close)


def _with_callees(snapshot: Snapshot, jobs: Iterable[str]) -> set[str]:
    edges = grouped(snapshot.scan_edges(RunEdge, GeneratedFromEdge), lambda edge: edge.source)
    return set(reached(jobs, lambda job: (edge.target for edge in edges.get(job, ()))))
