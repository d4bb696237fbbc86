"""Every place that names what the change takes away, directly or through views."""

import re
from collections.abc import Iterable

from odigraph import ids
from odigraph.impact.answer import Cause, Change
from odigraph.impact.breakage import Breakage, Hit
from odigraph.impact.findings import Trail
from odigraph.impact.programs import ACTIONS, Programs
from odigraph.model import JOB_KINDS, Edge, Kind, Naming, Relation
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot


def find_references(snapshot: Snapshot, nodes: Nodes, programs: Programs, breakage: Breakage) -> list[tuple[Edge, Hit]]:
    """A view on something that is gone cannot be read either, so such views are added to `breakage`."""
    references: list[tuple[Edge, Hit]] = []
    examined: set[str] = set()
    frontier = [*breakage.absent, *breakage.columns]
    while frontier:
        frontier = [node for node in dict.fromkeys(frontier) if node not in examined]
        examined.update(frontier)
        found = [
            (edge, hit)
            for edge in snapshot.edges(frontier, Direction.IN, ACTIONS)
            if ids.kind_of(edge.source) in JOB_KINDS and not _defines(edge) and (hit := breakage.hit(edge))
        ]
        references += found
        readers = list(dict.fromkeys(edge.source for edge, _ in found if edge.relation is Relation.READS))
        nodes.load_places(readers)
        readers = [job for job in readers if not nodes.is_dormant(job)]
        programs.load(readers)
        views = _views_on_it(nodes, programs, readers, breakage)
        if breakage.change is Change.RETYPE:
            frontier = _pass_type_on(snapshot, views, breakage)
        else:
            frontier = [view for view, trail in views.items() if breakage.absent.setdefault(view, trail) is trail]
    if breakage.change is Change.RENAME and breakage.columns:
        nodes.load(edge.step for edge, _ in references)
        breakage.unspelt = {(edge.step, hit.trail.node) for edge, hit in references if _is_unspelt(nodes, edge, hit)}
    return references


def _is_unspelt(nodes: Nodes, edge: Edge, hit: Hit) -> bool:
    """Code that ODI generates from a model names every column, and a view's star is expanded when it is created."""
    if not edge.step or not ids.is_column(hit.trail.node):
        return False
    if edge.attributes.get("naming") == Naming.MODEL or ids.kind_of(edge.source) is Kind.VIEW:
        return False
    code = "\n".join(nodes[edge.step].attributes.get(key, "") for key in ("code", "source_code", "sql"))
    word = re.escape(ids.parts(hit.trail.node)[-1])
    return bool(code.strip()) and not re.search(rf"(?<!\w){word}(?!\w)", code, re.IGNORECASE)


def _defines(edge: Edge) -> bool:
    """A view's own query is the view, not a job that creates it again."""
    return edge.relation is Relation.WRITES and ids.kind_of(edge.source) is Kind.VIEW


def _views_on_it(nodes: Nodes, programs: Programs, jobs: Iterable[str], breakage: Breakage) -> dict[str, Trail]:
    created = [
        hit.trail.then(creation.target, Cause.DEFINED_BY, job, read, certain=hit.certain)
        for job in jobs
        for creation, reads in programs[job].creations()
        for read in reads
        if (hit := breakage.hit(read))
    ]
    nodes.load(trail.node for trail in created)
    return {trail.node: trail for trail in reversed(created) if nodes[trail.node].attributes.get("type") == "view"}


def _pass_type_on(snapshot: Snapshot, views: dict[str, Trail], breakage: Breakage) -> list[str]:
    """A view survives a new type, and its columns take it on."""
    if not views:
        return []
    retyped = {trail.node: trail for columns in breakage.columns.values() for trail in columns.values()}
    return [
        view
        for flow in snapshot.flows(retyped, Direction.OUT)
        if (view := ids.dataset_of(flow.target)) in views
        and ids.is_column(flow.target)
        and breakage.add_column(retyped[flow.source].along(flow, flow.target))
    ]
