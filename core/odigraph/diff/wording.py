"""A diff in words, the same for the terminal, a pull request and a spreadsheet."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from odigraph.diff.answer import (
    Break,
    Dependent,
    Detail,
    Diff,
    Difference,
    DifferenceStatus,
    FlowDifference,
    LogicChange,
    Match,
    SchemaLocation,
    Spread,
)
from odigraph.impact import Effect
from odigraph.impact.wording import titled
from odigraph.model import Confidence, FlowType, Kind
from odigraph.queries.entities import Entity
from odigraph.wording import counted, spoken

SIGNS = {DifferenceStatus.REMOVED: "-", DifferenceStatus.CHANGED: "~", DifferenceStatus.ADDED: "+"}
_LONGEST_VALUE = 160
_CONTEXT = 30


class DiffSection(NamedTuple):
    title: str
    items: Sequence[Difference] | Sequence[FlowDifference]

    @property
    def counts(self) -> Counter[DifferenceStatus]:
        return Counter(item.status for item in self.items)

    @property
    def tally(self) -> str:
        counts = self.counts
        return ", ".join(f"{counts[status]:,} {status}" for status in DifferenceStatus if counts[status])


class DiffRow(NamedTuple):
    """A difference, or one thing that a break affects, flat."""

    section: str
    status: str
    kind: str
    name: str
    database: str | None
    job: str | None
    affects: str | None
    details: str
    id: str


def sections(answer: Diff) -> list[DiffSection]:
    every = [
        DiffSection("Datasets", answer.datasets),
        DiffSection("Columns", answer.columns),
        DiffSection("Jobs", answer.jobs),
        DiffSection("Definitions", answer.definitions),
        DiffSection("Flows", answer.flows),
    ]
    return [section for section in every if section.items]


def verdict(answer: Diff) -> str:
    if not answer.changed and answer.unreadable:
        jobs = counted(len(answer.unreadable), "job")
        return f"Cannot tell whether anything differs: all that can be read is the same, but not all of {jobs} can be."
    if not answer.changed:
        return "No differences, but for where the tables are." if answer.matches else "No differences."
    number = sum(len(section.items) for section in sections(answer)) or len(answer.logic) + len(answer.tagged)
    differences = counted(number, "difference")
    if answer.breaking:
        return f"{counted(len(answer.breaks), 'breaking change')}, and {differences} in all."
    logic = f" The logic of {counted(len(answer.logic), 'load')} has changed." if answer.logic else ""
    return f"{differences}, and nothing is known to break.{logic}"


def changed_load(change: LogicChange) -> str:
    return f"{change.target.label}, loaded by {titled(change.job)}"


def reached(change: LogicChange) -> dict[str, list[str]]:
    reach = change.downstream
    tables = [each.label for each in reach.tables] + ["and more that are not listed"] * reach.truncated
    named = {"tables": tables, "reports": [each.label for each in reach.consumers], "owners": list(reach.owners)}
    return {what: names for what, names in named.items() if names}


def spread_in_words(spread: Spread) -> str:
    """Words that follow the name of the place."""
    holder = spread.holder
    how = f"gets {spread.tag} {holder.arrives} from {holder.source}" if holder.source else f"now has {spread.tag}"
    facts = [holder.job, holder.owner and f"owner {holder.owner}", spread.before and f"was {spread.before}"]
    return how + (f" ({', '.join(filter(None, facts))})" if any(facts) else "")


def twins(answer: Diff) -> set[str]:
    """The names that stand for things in several databases."""
    things = [*answer.datasets, *answer.columns, *answer.jobs, *(broken.subject for broken in answer.breaks)]
    databases = Counter(name for name, _ in {(thing.name, thing.database) for thing in things if thing.database})
    return {name for name, number in databases.items() if number > 1}


def subject(item: Entity | FlowDifference, twins: Collection[str] = ()) -> str:
    if isinstance(item, Entity):
        return titled(item) + (f" on {item.database}" if item.name in twins and item.database else "")
    shaping = f" ({spoken(item.subtype).lower()})" if item.subtype.type is FlowType.INDIRECT else ""
    return f"{item.source} → {item.target}{shaping}"


def remarks(item: Difference | FlowDifference | LogicChange, *, whole: bool = False) -> list[str]:
    """Unless `whole`, long values are cut down to where they differ."""
    return [_detail(detail if whole else _shortened(detail)) for detail in item.details]


def _detail(detail: Detail) -> str:
    what, old, new = detail
    if what == "declared" and not (old and new):
        return old or new or ""
    if old is not None and new is not None:
        return f"{what}: {old} → {new}"
    return f"{what} removed: {old}" if new is None else f"{what} added: {new}"


def _shortened(detail: Detail) -> Detail:
    old, new = (value and " ".join(value.split()) for value in (detail.old, detail.new))
    shared = next((at for at, pair in enumerate(zip(old or "", new or "", strict=False)) if pair[0] != pair[1]), None)
    start = max((min(len(old or ""), len(new or "")) if shared is None else shared) - _CONTEXT, 0)
    if max(len(old or ""), len(new or "")) <= _LONGEST_VALUE:
        start = 0
    return Detail(detail.what, old and _window(old, start), new and _window(new, start))


def _window(text: str, start: int) -> str:
    end = start + _LONGEST_VALUE
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def usage(dependent: Dependent) -> str:
    """Words that follow the dependent's name."""
    place = [f"step '{dependent.step}'"] if dependent.step else []
    place += [f"line {dependent.line}"] if dependent.line else []
    place += [f"owner {dependent.owner}"] if dependent.owner else []
    place += [dependent.confidence] if dependent.confidence is Confidence.INFERRED else []
    return f"{dependent.operation} it" + (f" ({', '.join(place)})" if place else "")


def consequences(broken: Break) -> dict[Effect, list[str]]:
    """The names downstream, by effect. Consumers lead, since people must be told."""
    ranked = sorted(broken.downstream, key=lambda item: item.kind is not Kind.CONSUMER)
    named = {effect: [titled(item) for item in ranked if item.effect is effect] for effect in Effect}
    return {effect: names for effect, names in named.items() if names}


def place(where: SchemaLocation) -> str:
    if where.database in (None, "file"):
        return where.schema or "(no schema)"
    return f"{where.schema} on {where.database}" if where.schema else str(where.database)


def basis(match: Match) -> str:
    return f"logical schema {', '.join(match.logical_schemas)}" if match.logical_schemas else "the same name"


def compared(answer: Diff) -> str:
    old, new = (
        f"{f'context {side.context}' if side.context else 'no context'}, harvested {side.harvested_at}"
        for side in (answer.old, answer.new)
    )
    return f"Old: {old}. New: {new}."


def diff_rows(answer: Diff) -> Iterator[DiffRow]:
    for broken in answer.breaks:
        what = broken.subject
        hurt = [(each, f"{each.effect}: {usage(each)}") for each in broken.dependents]
        for item, how in [*hurt, *((each, f"{each.effect} downstream") for each in broken.downstream)]:
            details = f"It {broken.reason}. {how}"
            yield DiffRow(
                "breaks", broken.harm, what.kind, what.label, what.database, None, titled(item), details, what.id
            )
    for change in answer.logic:
        what, details = change.target, "; ".join(remarks(change, whole=True))
        affects = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in reached(change).items())
        yield DiffRow(
            "logic",
            DifferenceStatus.CHANGED,
            what.kind,
            what.label,
            what.database,
            titled(change.job),
            affects,
            details,
            what.id,
        )
    for spread in answer.tagged:
        to = spread.holder
        yield DiffRow(
            "tagged",
            DifferenceStatus.ADDED,
            to.type,
            to.name,
            to.database,
            to.job,
            to.owner,
            spread_in_words(spread),
            to.id,
        )
    for title, items in sections(answer):
        for each in items:
            details = "; ".join(remarks(each, whole=True))
            if isinstance(each, Difference):
                yield DiffRow(
                    title.lower(), each.status, each.kind, each.label, each.database, None, None, details, each.id
                )
            else:
                job, details = titled(each.job) if each.job else None, details or each.expression or ""
                yield DiffRow(
                    title.lower(), each.status, "flow", subject(each), None, job, None, details, each.target_id
                )
