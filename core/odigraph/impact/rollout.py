"""The work of a ticket, in an order in which no job runs against a half-made change and nothing is dropped early."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from odigraph.impact.answer import Change, Effect, Impact, Mend, MendAction
from odigraph.impact.breakage import Subject
from odigraph.impact.new_names import new_name
from odigraph.impact.wording import titled
from odigraph.model import Kind
from odigraph.queries.entities import Entity, entity
from odigraph.queries.starts import active_schedules, schedule_in_words
from odigraph.stores.protocol import Snapshot
from odigraph.wording import listed

_MOST_NAMES = 12


class Stage(StrEnum):
    """The stages of a rollout, in order."""

    PREPARE = "prepare"
    """It can be done beforehand: the jobs work with the edit, whether or not the change is made."""
    PAUSE = "pause"
    CHANGE = "change"
    FIX = "fix"
    REGENERATE = "regenerate"
    DROP = "drop"
    """Last, since it cannot be undone."""
    RESUME = "resume"


@dataclass(frozen=True, slots=True)
class Task:
    number: int
    stage: Stage
    text: str
    jobs: tuple[Entity, ...]
    """The jobs, schedules and reports that it fixes."""


_Work = tuple[Stage, str, tuple[Entity, ...]]


def rollout(snapshot: Snapshot, subjects: Sequence[Subject], answer: Impact) -> tuple[Task, ...]:
    work = [*_pauses(snapshot, subjects, answer), *_changes(subjects), *_fixes(answer.mends)]
    work.sort(key=lambda each: list(Stage).index(each[0]))
    return tuple(Task(number, *each) for number, each in enumerate(work, 1))


def _pauses(snapshot: Snapshot, subjects: Sequence[Subject], answer: Impact) -> Iterator[_Work]:
    """A drop needs no pause, since its users are edited first."""
    if all(subject.change is Change.DROP for subject in subjects):
        return
    harmed = [item.id for item in answer.affected if item.effect in (Effect.SILENT, Effect.FAILS)]
    schedules = active_schedules(snapshot, harmed)
    if names := [f"{schedule.name} ({schedule_in_words(schedule)})" for own in schedules.values() for schedule in own]:
        yield Stage.PAUSE, f"Pause these schedules, and let their running sessions end: {'; '.join(names)}.", ()
        yield Stage.RESUME, "Harvest again to check the result, and resume the schedules.", ()


def _changes(subjects: Sequence[Subject]) -> Iterator[_Work]:
    """A name is freed before another thing takes it: B is renamed to C, or dropped, before A is renamed to B."""
    by_name = {entity(subject.node).label.casefold(): subject for subject in subjects}
    done: set[str] = set()
    for first in sorted(subjects, key=lambda subject: subject.change is Change.DROP):
        line: list[Subject] = []
        subject: Subject | None = first
        while subject and subject.node.id not in done:
            done.add(subject.node.id)
            line.append(subject)
            subject = by_name.get(str(_new(subject)).casefold())
        for node, change, to in reversed(line):
            new = _new(Subject(node, change, to))
            text = f"{change.capitalize()} {titled(entity(node))}" + (f" to {new}." if new else ".")
            yield Stage.DROP if first.change is Change.DROP else Stage.CHANGE, text, ()


def _new(subject: Subject) -> str | None:
    new = subject.to if subject.change is Change.RETYPE else new_name(subject.node, subject)
    return str(new) if new else None


def _fixes(mends: Iterable[Mend]) -> Iterator[_Work]:
    scenarios: dict[Entity, None] = {}
    for mend in mends:
        if mend.action is MendAction.REGENERATE:
            scenarios |= dict.fromkeys(mend.jobs)
            continue
        stage = Stage.FIX
        if mend.change is Change.RETYPE:
            stage = Stage.PREPARE
        elif mend.change is Change.DROP:
            stage = Stage.PREPARE if mend.action is MendAction.EDIT else Stage.DROP
        others = f" That would also move {listed(mend.also_moves, _MOST_NAMES)}." if mend.also_moves else ""
        yield stage, mend.text + others, mend.jobs
    if names := sorted(scenario.label for scenario in scenarios if scenario.kind is Kind.SCENARIO):
        yield Stage.REGENERATE, f"Regenerate {', '.join(names)}.", tuple(scenarios)
