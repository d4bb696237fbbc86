"""Finds every place that names what the change takes away, directly or through views."""

import re
from collections.abc import Iterable, Iterator

from odigraph import ids
from odigraph.impact.answer import Cause, Change
from odigraph.impact.breakage import Breakage, Hit
from odigraph.impact.findings import Trail
from odigraph.impact.programs import Programs
from odigraph.model import (
    JOB_KINDS,
    AccessEdge,
    ConsumerNode,
    Edge,
    Kind,
    Naming,
    ReadEdge,
    ScheduleEdge,
    ViewNode,
    only,
)
from odigraph.programs import READS, WRITES, Action, Program
from odigraph.queries.reader import Nodes, is_view
from odigraph.stores.protocol import Direction, Snapshot, actions_of

_JOBS, _VIEW = tuple(f"{kind}:" for kind in JOB_KINDS), f"{Kind.VIEW}:"
_STAR = r"(?:\bselect\s+(?:distinct\s+)?|\w\.)\*"

References = list[tuple[Edge, Hit]]


def find_references(programs: Programs, breakage: Breakage) -> References:
    """A view on something that is gone cannot be read either, so such views are added to `breakage`."""
    snapshot, nodes = programs.snapshot, programs.nodes
    # A view that takes on a second new type is examined again, so its edges are kept by dataset.
    found: dict[str, list[Action]] = {}
    frontier = [*breakage.absent, *breakage.columns, *(dataset for _, dataset in breakage.misfits)]
    while frontier:
        found |= {node: [] for node in frontier}
        edges = [
            edge
            for edge in actions_of(snapshot, dict.fromkeys(frontier), Direction.IN)
            if edge.source.startswith(_JOBS) and not _defines(edge) and breakage.hits(edge)
        ]
        for edge in edges:
            found[edge.target].append(edge)
        readers = list(dict.fromkeys(edge.source for edge in edges if edge.relation is READS))
        nodes.load_places(readers)
        readers = [job for job in readers if not nodes.is_dormant(job)]
        programs.load(readers)
        frontier = _break_views(programs, readers, breakage)
    every = [edge for edges in found.values() for edge in edges]
    renamed = {id_ for id_, subject in breakage.subjects.items() if subject.change is Change.RENAME}
    if any(map(ids.is_column, renamed)):
        nodes.load(edge.step for edge in every)
        accesses = only(AccessEdge, every)
        named = (
            (edge, hit.trail.node) for edge in accesses for hit in breakage.hits(edge) if hit.trail.node in renamed
        )
        breakage.unspelt = breakage.unspelt | {
            (edge.step, edge.order, column) for edge, column in named if _is_unspelt(nodes, edge, column)
        }
    return [(edge, hit) for edge in every for hit in breakage.hits(edge)]


def outside_references(snapshot: Snapshot, breakage: Breakage) -> References:
    """The schedules that start a job which is gone, and the declared consumers that read what is gone."""
    jobs = [node for node in breakage.absent if ids.kind_of(node) in JOB_KINDS]
    starts = snapshot.edges(jobs, Direction.IN, ScheduleEdge) if jobs else []
    references: list[tuple[Edge, Hit]] = [
        (edge, Hit(breakage.absent[edge.target], True, Cause.STARTS)) for edge in starts
    ]
    for read in consumer_reads(snapshot):
        dataset = ids.dataset_of(read.target)
        changed = breakage.columns.get(dataset, {}).values()
        hits = [Hit(breakage.absent[dataset], True)] if dataset in breakage.absent else []
        # One that names only the table may or may not use the column.
        hits += [Hit(trail, trail.node == read.target) for trail in changed if read.target in (dataset, trail.node)]
        references += [(read, hit) for hit in hits if hit.trail.node not in breakage.retyped]
    return references


def consumer_reads(snapshot: Snapshot) -> list[ReadEdge]:
    if not snapshot.info.counts.get(Kind.CONSUMER):
        return []
    return snapshot.edges([node.id for node in snapshot.scan_nodes(ConsumerNode)], Direction.OUT, ReadEdge)


def defined_views(program: Program) -> Iterator[tuple[str, list[ReadEdge]]]:
    """The datasets that a job may define as views, each with the reads of its query."""
    if not isinstance(program.job, ViewNode):
        yield from ((creation.target, reads) for creation, reads in program.creations)
    elif not program.job.materialized:
        actions = program.actions_under(None)
        reads = only(ReadEdge, actions)
        yield from ((action.target, reads) for action in actions if action.relation is WRITES)


def _is_unspelt(nodes: Nodes, edge: AccessEdge, column: str) -> bool:
    """Code that ODI generates from a model names every column, and a view's star is expanded when it is created."""
    if not edge.step or not ids.is_column(column):
        return False
    if edge.naming == Naming.MODEL or ids.kind_of(edge.source) is Kind.VIEW:
        return False
    step = nodes.step(edge.step)
    code = "\n".join(text or "" for text in (step.code, step.source_code, step.sql))
    own = step.source_code if edge.on_source else step.code
    statement = code if edge.line is None else _statement_at(own or "", edge.line)
    table, word = map(re.escape, ids.parts(column)[-2:])
    # The name may be spelt for another table, as A is in "insert into T select A from S".
    positional = rf"insert\s[^;(]{{0,200}}?(?<!\w){table}\"?\s+(?:\w+\s+)?(?:\(\s*)?(?:select|with|values)\b"
    if re.search(positional if edge.relation is WRITES else _STAR, statement, re.IGNORECASE):
        return True
    return bool(code.strip()) and not re.search(rf"(?<!\w){word}(?!\w)", code, re.IGNORECASE)


def _statement_at(code: str, line: int) -> str:
    """That line, and what lies between it and the semicolons around it."""
    lines = code.split("\n")
    before, after = "\n".join(lines[: line - 1]).rpartition(";")[2], "\n".join(lines[line:]).partition(";")[0]
    own = "".join(lines[line - 1 : line])
    return "\n".join([before, own, "" if own.rstrip().endswith(";") else after])


def _defines(edge: Edge) -> bool:
    """A view's own query is the view, not a job that creates it again."""
    return edge.relation is WRITES and edge.source.startswith(_VIEW)


def _break_views(programs: Programs, jobs: Iterable[str], breakage: Breakage) -> list[str]:
    """Returns the views that are newly broken, or that have a column with a new type."""
    resting = [
        (view, read, hit)
        for job in jobs
        for view, reads in defined_views(programs[job])
        for read in reads
        if (hit := breakage.hit(read))
    ]
    programs.nodes.load(view for view, _, _ in resting)
    broken, retyped = [], set()
    for view, read, hit in resting:
        is_worse = view in breakage.unreadable and breakage.is_compile_error(hit)
        if not is_view(programs.nodes[view]) or (view in breakage.absent and not is_worse):
            continue
        if hit.trail.node in breakage.retyped:
            retyped.add(view)
        else:
            breakage.absent[view] = hit.trail.then(view, Cause.DEFINED_BY, read.source, read, hit.certain)
            (breakage.unreadable.discard if breakage.is_compile_error(hit) else breakage.unreadable.add)(view)
            broken.append(view)
    return broken + _pass_types_on(programs.snapshot, retyped, breakage) if retyped else broken


def _pass_types_on(snapshot: Snapshot, views: set[str], breakage: Breakage) -> list[str]:
    """A view survives a new type, and its columns take it on."""
    every = (trail for columns in breakage.columns.values() for trail in columns.values())
    retyped: dict[str, Trail] = {trail.node: trail for trail in every if trail.node in breakage.retyped}
    shown = [
        flow.target
        for flow in snapshot.flows(retyped, Direction.OUT)
        if ids.is_column(flow.target) and ids.dataset_of(flow.target) in views and flow.source not in breakage.narrowed
        if breakage.add_column(retyped[flow.source].along(flow, flow.target))
    ]
    breakage.retyped.update(shown)
    return list(map(ids.dataset_of, shown))
