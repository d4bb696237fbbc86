"""Narrows the loads to some projects or jobs."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from odigraph.errors import NameLookupError
from odigraph.iterables import grouped
from odigraph.model import JOB_KINDS, Kind, Node, Relation
from odigraph.queries.entities import entity
from odigraph.queries.loads import Loads
from odigraph.stores.protocol import Snapshot


def selected(snapshot: Snapshot, found: Loads, projects: Collection[str], jobs: Collection[str]) -> Loads:
    """A job stands for all that it runs too. With both projects and jobs, a load must belong to both."""
    if not projects and not jobs:
        return found
    every = list(snapshot.scan_nodes(JOB_KINDS))
    chosen = {job.id for job in every}
    if projects:
        codes = _project_codes(snapshot, every, projects)
        chosen = {job.id for job in every if job.attributes.get("project", "").casefold() in codes}
    if jobs:
        by_name = grouped(every, lambda job: job.name.casefold())
        by_name.update(grouped((job for job in every if job.kind is Kind.SCENARIO), _label))
        _require(jobs, by_name, "job")
        chosen &= _with_callees(snapshot, (job.id for name in jobs for job in by_name[name.casefold()]))
    return Loads(
        [load for load in found.loads if any(job and job.id in chosen for job in (load.job, *load.scenarios))],
        [gap for gap in found.other_gaps if gap.job_id in chosen],
    )


def _label(scenario: Node) -> str:
    return entity(scenario).label.casefold()


def _project_codes(snapshot: Snapshot, jobs: Iterable[Node], wanted: Collection[str]) -> set[str]:
    codes = {code: code for job in jobs if (code := job.attributes.get("project", "").casefold())}
    for project in snapshot.scan_nodes([Kind.PROJECT]):
        codes.setdefault(project.name.casefold(), project.attributes.get("code", project.name).casefold())
    _require(wanted, codes, "project")
    return {codes[name.casefold()] for name in wanted}


def _require(wanted: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in wanted:
        if name.casefold() not in known:
            close = get_close_matches(name.casefold(), known, cutoff=0.5)
            hint = f" Did you mean {' or '.join(close)}?" if close else ""
            raise NameLookupError(f"No {kind} is named {name}.{hint}", close)


def _with_callees(snapshot: Snapshot, jobs: Iterable[str]) -> set[str]:
    edges = grouped(snapshot.scan_edges([Relation.RUNS, Relation.GENERATED_FROM]), lambda edge: edge.source)
    queue = list(jobs)
    reached = set(queue)
    for job in queue:
        callees = {edge.target for edge in edges.get(job, ())} - reached
        reached |= callees
        queue += callees
    return reached
