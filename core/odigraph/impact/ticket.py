"""A change ticket: several changes of any kinds, a verdict on each, the work in order, and who must be told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from odigraph import ids
from odigraph.errors import InputError, NameLookupError
from odigraph.impact.analysis import Proposal, impact_of, proposal
from odigraph.impact.answer import Affected, Change, Effect, Impact, RelevantGap, Total, Verdict
from odigraph.impact.changes_file import ProposedChange
from odigraph.impact.rollout import Task, rollout
from odigraph.impact.wording import reason
from odigraph.iterables import grouped
from odigraph.model import Confidence
from odigraph.queries.bounds import choice
from odigraph.queries.entities import Entity, owner_of
from odigraph.stores.protocol import Snapshot

MAX_CHANGES = 500
"""Each is analysed on its own, and then all together."""


@dataclass(frozen=True, slots=True)
class OwnedItem(Entity):
    effect: Effect
    confidence: Confidence
    changed: str
    """The changed thing that it suffers from. Of several, the nearest."""
    reason: str


@dataclass(frozen=True, slots=True)
class OwnerSection:
    """`owner` is None for what odigraph.toml gives to nobody."""

    owner: str | None
    changes: tuple[str, ...]
    """What changes that is theirs."""
    affected: tuple[OwnedItem, ...]
    tasks: tuple[int, ...]
    """The numbers of the tasks that fix their jobs and reports."""


@dataclass(frozen=True, slots=True)
class Ticket:
    """`changes` judges each alone. All else is about all of them together, which can be worse than any one."""

    changes: tuple[Verdict, ...]
    worst: Effect | None
    totals: tuple[Total, ...]
    tasks: tuple[Task, ...]
    owners: tuple[OwnerSection, ...]
    affected: tuple[Affected, ...]
    notes: tuple[str, ...]
    gaps: tuple[RelevantGap, ...]
    other_gaps: int
    context: str | None
    harvested_at: str


def ticket(snapshot: Snapshot, changes: Sequence[ProposedChange], file: str = "changes") -> Ticket:
    """`file` names the list in error messages."""
    if not 0 < len(changes) <= MAX_CHANGES:
        raise InputError(f"{file} lists {len(changes):,} changes. A ticket takes 1 to {MAX_CHANGES}.")
    proposed = list(_proposals(snapshot, changes, file))
    answer = impact_of(snapshot, proposed, columns=False)
    tasks = rollout(snapshot, [subject for each in proposed for subject in each.subjects], answer)
    return Ticket(
        changes=answer.verdicts,
        worst=answer.affected[0].effect if answer.affected else None,
        totals=answer.totals,
        tasks=tasks,
        owners=tuple(_owners(snapshot, proposed, answer, tasks)),
        affected=answer.affected,
        notes=answer.notes,
        gaps=answer.gaps,
        other_gaps=answer.other_gaps,
        context=answer.context,
        harvested_at=answer.harvested_at,
    )


def _proposals(snapshot: Snapshot, changes: Sequence[ProposedChange], file: str) -> Iterator[Proposal]:
    first: dict[str, int] = {}
    for number, change in enumerate(changes, 1):
        entry = f"{file}: change[{number}]"
        try:
            found = proposal(snapshot, change.name, choice(Change, change.change), change.to)
        except NameLookupError as error:
            raise NameLookupError(f"{entry}: {error}", error.candidates, ambiguous=error.ambiguous) from error
        except InputError as error:
            raise InputError(f"{entry}: {error}") from error
        for subject in found.subjects:
            if (earlier := first.setdefault(subject.node.id, number)) != number:
                raise InputError(
                    f"{entry}: {subject.node.name} is changed by change[{earlier}] already. "
                    "Give it one change: a move can give a new name too."
                )
        yield found


def _owners(
    snapshot: Snapshot, proposed: Sequence[Proposal], answer: Impact, tasks: Sequence[Task]
) -> Iterator[OwnerSection]:
    items = grouped((item for item in answer.affected if item.effect is not Effect.DORMANT), lambda item: item.owner)
    # A column belongs to its table's owner.
    holders = {each.name: ids.dataset_of(each.subjects[0].node.id) for each in proposed}
    owners = {id_: owner_of(node) for id_, node in snapshot.nodes(set(holders.values())).items()}
    changed = grouped(proposed, lambda each: owners.get(holders[each.name]))
    for owner in [*sorted(filter(None, {*items, *changed})), *([None] if items[None] else [])]:
        own = {item.id for item in items[owner]}
        yield OwnerSection(
            owner,
            tuple(each.name for each in changed[owner] if owner),
            tuple(map(_owned, items[owner])),
            tuple(task.number for task in tasks if any(job.id in own for job in task.jobs)),
        )


def _owned(item: Affected) -> OwnedItem:
    named = item.id, item.kind, item.name, item.database, item.version
    why = " ".join([f"It {reason(item.via[-1])}.", *item.notes])
    return OwnedItem(*named, item.effect, item.confidence, item.via[0].source.label, why)
