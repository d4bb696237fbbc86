"""Answers "what breaks?", from the names that a user gives to the finished answer."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.errors import InputError
from odigraph.impact.answer import Affected, Cause, Change, Effect, Impact, Mend, MendAction, Reference, Total, Verdict
from odigraph.impact.blind_spots import relevant_gaps
from odigraph.impact.breakage import Breakage, Subject, checked
from odigraph.impact.consequences import Consequences, consequences, never_runs
from odigraph.impact.downstream import DownstreamWalk
from odigraph.impact.evidence import EvidenceBuilder, within_bounds
from odigraph.impact.findings import SEVERITY, Findings, Trail
from odigraph.impact.mends import MendAdviser
from odigraph.impact.new_names import taken_names
from odigraph.impact.programs import CompactPrograms, Programs
from odigraph.impact.references import References
from odigraph.logic.lines import cited_lines
from odigraph.model import AccessEdge, Kind, MentionsEdge
from odigraph.queries.bounds import check_bounds, choice
from odigraph.queries.entities import entity
from odigraph.queries.lookup import find, tagged
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot

_WORST_ITEMS = 5


class Proposal(NamedTuple):
    """A name that was given, and what it stands for: one thing, or the columns of a tag."""

    name: str
    subjects: Sequence[Subject]


def proposal(snapshot: Snapshot, name: str, change: Change, to: str | None) -> Proposal:
    node = find(snapshot, name)
    subjects = [checked(Subject(each, change, (to or "").strip() or None)) for each in tagged(snapshot, [node])]
    return Proposal(node.id if node.kind is Kind.TAG else entity(node).label, subjects)


def proposals(snapshot: Snapshot, names: str | Sequence[str], change: Change | str, to: str | None) -> list[Proposal]:
    """Two names for one thing give it once."""
    change = choice(Change, change)
    if not names:
        raise InputError("Give at least one name.")
    found = (proposal(snapshot, name, change, to) for name in ([names] if isinstance(names, str) else names))
    return list({tuple(subject.node.id for subject in each.subjects): each for each in found}.values())


def impact(
    snapshot: Snapshot,
    names: str | Sequence[str],
    change: Change | str = Change.DROP,
    *,
    to: str | None = None,
    depth: int | None = None,
    limit: int | None = None,
    columns: bool = True,
    evidence: int | None = None,
    verdicts: bool = True,
) -> Impact:
    """What breaks if all of `names` change at once.

    Without `columns`, stale columns are not looked for. With `evidence`, only about that many items get a `via`.
    Without `verdicts`, several names are not also judged one by one.
    """
    check_bounds(depth=depth, limit=limit)
    proposed = proposals(snapshot, names, change, to)
    return impact_of(
        snapshot, proposed, depth=depth, limit=limit, columns=columns, evidence=evidence, verdicts=verdicts
    )


def impact_of(
    snapshot: Snapshot,
    proposed: Sequence[Proposal],
    *,
    depth: int | None = None,
    limit: int | None = None,
    columns: bool = True,
    evidence: int | None = None,
    verdicts: bool = True,
) -> Impact:
    """The changes may be of several kinds. The answer's `change` and `to` are those of the first."""
    nodes = Nodes(snapshot)
    subjects = list({subject.node.id: subject for each in proposed for subject in each.subjects}.values())
    programs = CompactPrograms(snapshot, nodes, subjects)
    found = consequences(programs, subjects)
    breakage, references, _, findings = found
    judged = (
        _verdict(programs, each, found if len(proposed) == 1 else consequences(programs, each.subjects))
        for each in (proposed if verdicts else ())
    )
    each_alone, totals = tuple(judged), _totals(findings)
    if columns:
        DownstreamWalk(programs, findings).spread_over_columns(breakage, depth, limit)

    direct = [(edge, hit) for edge, hit in references if hit.trail.before is None and hit.cause is not Cause.OVERFLOWS]
    mender = MendAdviser(
        programs, breakage, [*direct, *(each for each in references if each[1].cause is Cause.OVERFLOWS)]
    )
    kept = within_bounds(findings, depth, limit)
    affected = EvidenceBuilder(nodes).affected(findings, kept, _describe(nodes, direct, set(kept), mender), evidence)
    datasets = [item.id for item in affected if item.kind is Kind.DATASET]
    gaps = relevant_gaps(snapshot, nodes, _changed_datasets(breakage), datasets, _own_gaps(programs, findings))
    mends = mender.mends()
    return Impact(
        subject=", ".join(entity(subject.node).label for subject in subjects),
        subjects=tuple(entity(subject.node) for subject in subjects),
        change=subjects[0].change,
        to=subjects[0].to,
        context=snapshot.info.context,
        harvested_at=snapshot.info.harvested_at,
        affected=affected,
        mends=mends,
        notes=(*taken_names(snapshot, subjects), *breakage.notes, *_masking_note(findings), *_regeneration_note(mends)),
        gaps=gaps,
        other_gaps=snapshot.info.counts.get(Kind.GAP, 0) - len(gaps),
        truncated=len(kept) < len(findings.worst),
        verdicts=each_alone,
        totals=totals,
    )


def gone_stale(snapshot: Snapshot, subjects: Sequence[str]) -> tuple[Affected, ...]:
    """What lies downstream of datasets or columns, by id, that are still there but no longer loaded. No job fails."""
    nodes, breakage, findings = Nodes(snapshot), Breakage(), Findings(set(subjects))
    for subject in subjects:
        if ids.is_column(subject):
            breakage.add_column(Trail(subject))
        else:
            breakage.absent[subject] = Trail(subject)
    downstream = DownstreamWalk(CompactPrograms(snapshot, nodes, ()), findings)
    downstream.spread_over_datasets(breakage)
    downstream.reach_consumers(breakage)
    return EvidenceBuilder(nodes).affected(findings, list(findings.worst), {})


def _verdict(programs: Programs, proposed: Proposal, found: Consequences) -> Verdict:
    findings = found.findings
    worst = min((effect for effect, _ in findings.worst.values()), key=SEVERITY.__getitem__, default=None)
    nearest = sorted((trail.distance, node) for node, (effect, trail) in findings.worst.items() if effect is worst)
    named = [node for _, node in nearest[:_WORST_ITEMS]]
    programs.nodes.load(named)
    mentions = programs.snapshot.edges(_changed_datasets(found.breakage), Direction.IN, MentionsEdge)
    _, change, to = proposed.subjects[0]
    items = tuple(entity(programs.nodes[node]) for node in named)
    return Verdict(proposed.name, change, to, worst, items, _totals(findings), len({edge.source for edge in mentions}))


def _changed_datasets(breakage: Breakage) -> set[str]:
    return {*breakage.absent, *breakage.columns, *map(ids.dataset_of, breakage.subjects)}


def _totals(findings: Findings) -> tuple[Total, ...]:
    counts = Counter((effect, node.partition(":")[0]) for node, (effect, _) in findings.worst.items())
    return tuple(
        Total(effect, kind, counts[effect, kind]) for effect in Effect for kind in Kind if counts[effect, kind]
    )


def _describe(nodes: Nodes, references: References, kept: set[str], mender: MendAdviser) -> dict[str, list[Reference]]:
    described: dict[str, list[Reference]] = {}
    for edge, hit in references:
        if edge.source in kept:
            access = edge if isinstance(edge, AccessEdge) else None
            described.setdefault(edge.source, []).extend(
                Reference(
                    target=nodes.entity(hit.trail.node),
                    operation=(access.operation if access else edge.relation).value,
                    step_id=edge.step,
                    step=nodes.name(edge.step),
                    line=line,
                    on_source=access.on_source if access else False,
                    naming=access.naming if access else None,
                    through=access.through if access else None,
                    dormant=never_runs(nodes, edge),
                    mend=mender.text(edge, hit),
                )
                for line in cited_lines(edge, hit.trail.node)
            )
    return described


def _own_gaps(programs: Programs, findings: Findings) -> list[str]:
    harmed = [job for job, (effect, _) in findings.worst.items() if effect is not Effect.DORMANT]
    return [gap for job in [*sorted(findings.subjects), *harmed] for gap in programs.gaps_of(job)]


def _regeneration_note(mends: Sequence[Mend]) -> list[str]:
    only_lookups = all(mend.action in (MendAction.TOPOLOGY, MendAction.SYNONYM) for mend in mends)
    return ["No scenario needs regenerating."] if mends and only_lookups else []


def _masking_note(findings: Findings) -> list[str]:
    masks = sorted({name for names in findings.masked.values() for name in names})
    if not masks:
        return []
    return [
        f"The jobs that are listed as failing fail only until {' or '.join(masks)} has created it again. "
        "After that they may succeed while reading the old table."
    ]
