"""Where tagged data ends up: every column, file, error table and report that holds its values."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from odigraph import ids
from odigraph.impact.answer import RelevantGap
from odigraph.impact.blind_spots import relevant_gaps
from odigraph.iterables import grouped
from odigraph.model import Confidence, ConsumerNode, DatasetNode, Kind, ReadEdge, Subtype, TagNode, only
from odigraph.queries.bounds import choice
from odigraph.queries.entities import entity
from odigraph.queries.formats import field_names
from odigraph.queries.lineage import Level, Lineage, LineageEdge, Way, lineage
from odigraph.queries.lookup import find_each
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot


class Arrival(StrEnum):
    """How much of the original value a place holds, most first."""

    TAGGED = "tagged"
    UNCHANGED = "unchanged"
    UNKNOWN = "unknown"
    """The code moves rows of the table, and its columns could not be traced."""
    TRANSFORMED = "transformed"
    AGGREGATED = "aggregated"


_ORDER = list(Arrival)
_ARRIVALS = {None: Arrival.UNCHANGED, Subtype.IDENTITY: Arrival.UNCHANGED, Subtype.AGGREGATION: Arrival.AGGREGATED}


@dataclass(frozen=True, slots=True)
class Holder:
    """A column or consumer that holds the data. Of several ways there, the one that changes the value least is given.

    `type` is that of the column's dataset (`table`, `view`, `file`, `error table`) or the consumer's own.
    """

    name: str
    type: str
    arrives: Arrival
    owner: str | None
    database: str | None
    origin: str
    source: str | None
    job: str | None
    step: str | None
    line: int | None
    confidence: Confidence
    id: str


@dataclass(frozen=True, slots=True)
class Register(Lineage):
    """The downstream lineage of the values alone: a table that is only filtered or joined by them holds none."""

    holders: tuple[Holder, ...]
    gaps: tuple[RelevantGap, ...]
    other_gaps: int
    unmatched: tuple[str, ...]
    """The tags' patterns that mark no column, perhaps because they are misspelt."""


def register(
    snapshot: Snapshot,
    names: str | Sequence[str],
    *,
    depth: int | None = None,
    limit: int | None = None,
    dormant: bool = False,
) -> Register:
    # A CASE that turns a gender into a title gives the gender away, so its condition counts as a value.
    found = lineage(
        snapshot,
        names,
        Way.DOWNSTREAM,
        level=Level.COLUMN,
        depth=depth,
        limit=limit,
        indirect=False,
        conditions=True,
        dormant=dormant,
    )
    nodes = Nodes(snapshot)
    nodes.load(place for node in found.nodes for place in (node.id, ids.dataset_of(node.id)))
    holders = sorted(_holders(found, nodes), key=lambda each: (each.arrives is not Arrival.TAGGED, each.name, each.id))
    datasets = {ids.dataset_of(node.id) for node in found.nodes if node.kind is not Kind.CONSUMER}
    readers = {read.source for read in snapshot.first_edges(datasets, Direction.IN, ReadEdge)}
    own_gaps = (node.id for _, node in nodes.load_contents(readers) if node.kind is Kind.GAP)
    gaps = relevant_gaps(snapshot, nodes, datasets, (), own_gaps)
    inherited = {name: getattr(found, name) for name in field_names(Lineage)}
    others = snapshot.info.counts.get(Kind.GAP, 0) - len(gaps)
    subjects = snapshot.nodes([subject.id for subject in found.subjects]).values()
    unmatched = tuple(pattern for tag in only(TagNode, subjects) for pattern in tag.unmatched)
    return Register(**inherited, holders=tuple(holders), gaps=gaps, other_gaps=others, unmatched=unmatched)


def lineage_or_register(
    snapshot: Snapshot,
    names: str | Sequence[str],
    direction: Way | str = Way.BOTH,
    *,
    level: Level | str | None = None,
    depth: int | None = None,
    limit: int | None = None,
    indirect: bool = True,
    dormant: bool = False,
) -> Lineage:
    """What lies downstream of a tag's columns is its register."""
    by_column = choice(Way, direction) is Way.DOWNSTREAM and choice(Level, level or Level.COLUMN) is Level.COLUMN
    if by_column and any(node.kind is Kind.TAG for node in find_each(snapshot, names)):
        return register(snapshot, names, depth=depth, limit=limit, dormant=dormant)
    return lineage(
        snapshot, names, direction, level=level, depth=depth, limit=limit, indirect=indirect, dormant=dormant
    )


@dataclass(frozen=True, slots=True)
class _Route:
    arrives: Arrival
    confidence: Confidence
    origin: str
    last: LineageEdge | None = None

    def along(self, edge: LineageEdge) -> "_Route":
        untraced = ids.kind_of(edge.target) is Kind.DATASET
        hop = Arrival.UNKNOWN if untraced else _ARRIVALS.get(edge.subtype, Arrival.TRANSFORMED)
        arrives = max(self.arrives, hop, key=_ORDER.index)
        return _Route(arrives, self.confidence.combined(edge.confidence), self.origin, edge)

    @property
    def rank(self) -> tuple[int, bool]:
        return _ORDER.index(self.arrives), self.confidence is Confidence.INFERRED


def _holders(found: Lineage, nodes: Nodes) -> Iterator[Holder]:
    leaving = grouped(found.edges, lambda edge: edge.source)
    routes = {
        node.id: _Route(Arrival.TAGGED, Confidence.EXACT, node.label) for node in found.nodes if not node.distance
    }
    pending = deque(routes)
    while pending:
        source = pending.popleft()
        for edge in leaving[source]:
            route = routes[source].along(edge)
            if edge.target not in routes or route.rank < routes[edge.target].rank:
                routes[edge.target] = route
                pending.append(edge.target)
    for place, route in routes.items():
        holder, last = nodes[ids.dataset_of(place)], route.last
        table = holder if isinstance(holder, DatasetNode) else None
        type_, owner = (holder.type, holder.owner) if isinstance(holder, DatasetNode | ConsumerNode) else (None, None)
        yield Holder(
            name=entity(nodes[place]).label,
            type="error table" if table and table.error_table else type_ or Kind.CONSUMER.value,
            arrives=route.arrives,
            owner=owner,
            database=table.database if table else None,
            origin=route.origin,
            source=entity(nodes[last.source]).label if last else None,
            job=last.job.label if last and last.job else None,
            step=last.step if last else None,
            line=last.line if last else None,
            confidence=route.confidence,
            id=place,
        )
