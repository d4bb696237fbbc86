"""The order of the work: what is taken away, who names it, how their runs end, and what lies downstream."""

from collections.abc import Sequence

from odigraph import ids
from odigraph.errors import InputError
from odigraph.impact.answer import Affected, Cause, Change, Effect, Impact, Reference
from odigraph.impact.blind_spots import relevant_gaps
from odigraph.impact.breakage import Breakage, Hit, breakage_of
from odigraph.impact.downstream import Downstream
from odigraph.impact.effects import record_outcomes
from odigraph.impact.evidence import Evidence, within_bounds
from odigraph.impact.findings import Findings, Trail
from odigraph.impact.mends import Mender
from odigraph.impact.programs import Programs
from odigraph.impact.references import find_references
from odigraph.impact.runs import Runs
from odigraph.impact.simulation import is_compiled_in
from odigraph.model import JOB_KINDS, Edge, Kind, Naming, Relation
from odigraph.queries.bounds import check_bounds, choice
from odigraph.queries.entities import entity
from odigraph.queries.lookup import find
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

_MENDABLE = (Change.MOVE, Change.RENAME)


def impact(
    snapshot: Snapshot,
    names: str | Sequence[str],
    change: Change | str = Change.DROP,
    *,
    to: str | None = None,
    depth: int | None = None,
    limit: int | None = None,
    columns: bool = True,
) -> Impact:
    """What breaks if all of `names` change at once. Without `columns`, stale columns are not looked for."""
    change = choice(Change, change)
    check_bounds(depth=depth, limit=limit)
    if not names:
        raise InputError("Give at least one name.")
    if to is not None and change is Change.DROP:
        raise InputError("A new name, place or type was given, but the change is drop. Choose move, rename or retype.")
    found = (find(snapshot, name) for name in ([names] if isinstance(names, str) else names))
    subjects = list({node.id: node for node in found}.values())

    nodes = Nodes(snapshot)
    programs = Programs(snapshot, nodes)
    breakage = breakage_of(snapshot, subjects, change)
    findings = Findings({trail.node for trail in breakage.roots()})
    references = find_references(snapshot, nodes, programs, breakage)
    _judge_jobs(snapshot, nodes, programs, breakage, references, findings)

    downstream = Downstream(snapshot, nodes, programs, findings)
    downstream.spread_over_datasets(breakage)
    downstream.reach_consumers(breakage)
    downstream.reach_models(breakage)
    if columns:
        downstream.spread_over_columns(breakage, depth, limit)

    direct = [(edge, hit) for edge, hit in references if hit.trail.before is None]
    nodes.load(hit.trail.node for _, hit in direct)
    mender = Mender(snapshot, nodes, breakage, direct, to) if change in _MENDABLE else None
    kept = within_bounds(findings, depth, limit)
    affected = Evidence(nodes).affected(findings, kept, _describe(nodes, direct, mender))
    gaps = relevant_gaps(
        snapshot,
        nodes,
        {*breakage.absent, *breakage.columns},
        [item.id for item in affected if item.kind is Kind.DATASET],
        _own_gaps(programs, findings),
    )
    return Impact(
        subject=", ".join(entity(subject).label for subject in subjects),
        subjects=tuple(map(entity, subjects)),
        change=change,
        to=to,
        context=snapshot.info.context,
        harvested_at=snapshot.info.harvested_at,
        affected=affected,
        mends=mender.mends() if mender else (),
        notes=(*breakage.notes, *_masking_note(findings)),
        gaps=gaps,
        other_gaps=snapshot.info.counts.get(Kind.GAP, 0) - len(gaps),
        truncated=len(kept) < len(findings.worst),
    )


def gone_stale(snapshot: Snapshot, subjects: Sequence[str]) -> tuple[Affected, ...]:
    """What lies downstream of datasets or columns, by id, that are still there but no longer loaded. No job fails."""
    nodes, breakage, findings = Nodes(snapshot), Breakage(Change.DROP), Findings(set(subjects))
    for subject in subjects:
        if ids.is_column(subject):
            breakage.add_column(Trail(subject))
        else:
            breakage.absent[subject] = Trail(subject)
    downstream = Downstream(snapshot, nodes, Programs(snapshot, nodes), findings)
    downstream.spread_over_datasets(breakage)
    downstream.reach_consumers(breakage)
    return Evidence(nodes).affected(findings, list(findings.worst), {})


def _judge_jobs(
    snapshot: Snapshot,
    nodes: Nodes,
    programs: Programs,
    breakage: Breakage,
    references: Sequence[tuple[Edge, Hit]],
    findings: Findings,
) -> None:
    gone = [node for node in breakage.absent if ids.kind_of(node) in JOB_KINDS]
    generated = snapshot.edges(gone, Direction.IN, [Relation.GENERATED_FROM]) if gone else []
    nodes.load_places(edge.step or edge.source for edge in [*generated, *(edge for edge, _ in references)])
    live = []
    for edge, hit in [*references, *((edge, Hit(breakage.absent[edge.target], True)) for edge in generated)]:
        job = edge.source
        trail = hit.trail.then(job, Cause(edge.relation), job, edge, hit.certain)
        if nodes.is_dormant(edge.step or job):
            findings.add(Effect.DORMANT, trail)
        elif edge.relation is Relation.GENERATED_FROM or (edge.relation is Relation.USES and is_compiled_in(edge)):
            findings.add(Effect.STALE, trail)
            findings.note(job, "It holds its own copy of the code and keeps running, but cannot be regenerated.")
        else:
            live.append(job)
            if (edge.step, hit.trail.node) in breakage.unspelt:
                findings.note(job, "It reaches the column through a star or by position, which may survive a new name.")
    runs = Runs(snapshot, programs, breakage)
    runs.simulate_with_callers([*gone, *live])
    record_outcomes(findings, programs, runs, breakage.change)


def _describe(
    nodes: Nodes, references: Sequence[tuple[Edge, Hit]], mender: Mender | None
) -> dict[str, list[Reference]]:
    described: dict[str, list[Reference]] = {}
    for edge, hit in references:
        attributes = edge.attributes
        described.setdefault(edge.source, []).append(
            Reference(
                target=entity(nodes[hit.trail.node]),
                operation=attributes.get("operation", edge.relation.value),
                step_id=edge.step,
                step=nodes.name(edge.step),
                line=attributes.get("line"),
                on_source=attributes.get("on_source", False),
                naming=Naming(attributes["naming"]) if "naming" in attributes else None,
                through=attributes.get("through"),
                dormant=nodes.is_dormant(edge.step or edge.source),
                mend=mender.text(edge, hit) if mender else None,
            )
        )
    return described


def _own_gaps(programs: Programs, findings: Findings) -> list[str]:
    harmed = [job for job, (effect, _) in findings.worst.items() if effect is not Effect.DORMANT]
    return [gap for job in [*findings.subjects, *harmed] for gap in programs.gaps_of(job)]


def _masking_note(findings: Findings) -> list[str]:
    masks = sorted({name for names in findings.masked.values() for name in names})
    if not masks:
        return []
    return [
        f"Failing jobs are judged as if the subject were absent. Once {' or '.join(masks)} has created it again, "
        "they may run green on the old place instead."
    ]
