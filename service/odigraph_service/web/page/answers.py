"""The core's answers, with what the page needs beside them: words, schedules, and which scenario has which design."""

from collections import ChainMap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from odigraph import ids
from odigraph.impact import Change, Impact, impact
from odigraph.impact.wording import reason
from odigraph.iterables import grouped
from odigraph.model import JOB_KINDS, GeneratedFromEdge, Kind, Relation, RunEdge, edge_type
from odigraph.queries.formats import to_json
from odigraph.queries.gaps import GapCause
from odigraph.queries.overview import Overview
from odigraph.queries.reader import Nodes
from odigraph.queries.show import show
from odigraph.stores.protocol import Direction, Snapshot
from odigraph_service.web.page.starts import ScheduledStart, starts

MAX_SHOWN = 5_000
"""The page shows this many of an impact's items, and of a thing's neighbours and gaps."""
MAX_CAUSES, MAX_PLACES = 1_000, 200


@dataclass(frozen=True, slots=True)
class WordedImpact:
    """`reasons` holds, for each affected item, the words for each link of its `via`."""

    impact: Impact
    reasons: dict[str, list[str]]
    designs: dict[str, str]


@dataclass(frozen=True, slots=True)
class Profile:
    """`thing` is the answer of `show`. `designs` holds, for each relation, the design to list a scenario with."""

    thing: Any
    starts: list[ScheduledStart]
    designs: dict[str, dict[str, str]]
    truncated: bool


@dataclass(frozen=True, slots=True)
class CountedCause:
    """The cause lists only the first of its `count` gaps."""

    cause: GapCause
    count: int


def worded_impact(snapshot: Snapshot, name: str, change: Change, to: str | None) -> WordedImpact:
    answer = impact(snapshot, name, change, to=to, limit=MAX_SHOWN)
    reasons = {item.id: list(map(reason, item.via)) for item in answer.affected}
    effects = grouped(answer.affected, lambda item: item.effect).values()
    designs = dict(ChainMap(*(_designs(snapshot, {item.id for item in same}) for same in effects)))
    return WordedImpact(answer, reasons, designs)


def profile(snapshot: Snapshot, name: str) -> Profile:
    whole = show(snapshot, name)
    kept = replace(whole, related=whole.related[:MAX_SHOWN], gaps=whole.gaps[:MAX_SHOWN], flows=())
    relations = grouped(kept.related, lambda other: other.relation)
    return Profile(
        to_json(kept),
        starts(snapshot, whole.id) if whole.kind in JOB_KINDS else [],
        {relation: _designs(snapshot, {one.id for one in same}, inside=True) for relation, same in relations.items()},
        max(len(whole.related), len(whole.gaps)) > MAX_SHOWN,
    )


def overview_by_design(snapshot: Snapshot, overview: Overview) -> Overview:
    """Counts a busy table's readers and writers as its profile lists them: a design and its scenarios as one."""
    nodes = Nodes(snapshot)

    def users(table: str, relation: Relation) -> int:
        edges = snapshot.edges([table], Direction.IN, edge_type(relation))
        nodes.load_places(edge.step or edge.source for edge in edges)
        live = {edge.source for edge in edges if not nodes.is_dormant(edge.step or edge.source)}
        return len(live) - len(_designs(snapshot, live, inside=True))

    busiest = (
        replace(table, readers=users(table.id, Relation.READS), writers=users(table.id, Relation.WRITES))
        for table in overview.busiest
    )
    return replace(overview, busiest=tuple(sorted(busiest, key=lambda table: -table.readers - table.writers)))


def counted_causes(causes: Sequence[GapCause], reason: str | None) -> list[CountedCause]:
    chosen = [cause for cause in causes if reason in (None, cause.reason)][:MAX_CAUSES]
    return [CountedCause(replace(cause, gaps=cause.gaps[:MAX_PLACES]), len(cause.gaps)) for cause in chosen]


def _designs(snapshot: Snapshot, things: Collection[str], *, inside: bool = False) -> dict[str, str]:
    """For each scenario among the things, its design, if that is among them too.

    A package's scenario holds the code of the package's jobs. With `inside`, such a job counts as its design.
    """
    generated = snapshot.edges(things, Direction.OUT, GeneratedFromEdge)
    calls = snapshot.edges({edge.target for edge in generated}, Direction.OUT, RunEdge) if inside else []
    copied = {call.source: call.target for call in calls if call.target in things and _is_design(call.target)}
    designs = {edge.source: edge.target if edge.target in things else copied.get(edge.target) for edge in generated}
    return {scenario: design for scenario, design in designs.items() if design}


def _is_design(job: str) -> bool:
    return ids.kind_of(job) is not Kind.SCENARIO
