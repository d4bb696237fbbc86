"""Everything that can be browsed, filed under its database, schema, project, folder, owner, tag and schedule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, islice

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import (
    ConsumerNode,
    ContainsEdge,
    DatabaseCodeNode,
    DataServerNode,
    DatasetNode,
    GeneratedFromEdge,
    JobNode,
    Node,
    RunEdge,
    ScheduleEdge,
    ScheduleNode,
    TagNode,
    WriteEdge,
)
from odigraph.queries.entities import FILE_DATABASE
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import reached
from odigraph.wording import some, spoken
from odigraph_service.web.page.entries import ListEntry, entries

_Filed = DatasetNode | JobNode | ConsumerNode


class BrowseSection(StrEnum):
    """The kinds of thing that can be browsed."""

    TABLES = "tables"
    COLUMNS = "columns"
    JOBS = "jobs"
    CONSUMERS = "consumers"


class Facet(StrEnum):
    DATABASE = "database"
    SCHEMA = "schema"
    PROJECT = "project"
    FOLDER = "folder"
    KIND = "kind"
    OWNER = "owner"
    TAG = "tag"
    SCHEDULE = "schedule"


@dataclass(frozen=True, slots=True)
class _Group:
    """Things that are filed alike: one table or job, or the columns of one table that have the same tags."""

    ids: Sequence[str]
    facets: Mapping[Facet, Sequence[str]]


@dataclass(frozen=True, slots=True)
class BrowseListing:
    """One page of browsing.

    Each count of `facets` is the `total` that choosing that value gives, with the other choices kept.

    `servers` holds the names that ODI's topology has for each database.
    """

    sections: dict[BrowseSection, int]
    facets: dict[Facet, list[tuple[str, int]]]
    servers: dict[str, str]
    total: int
    entries: list[ListEntry]


class BrowseIndex:
    """Files everything under its facets. It scans the whole graph, so the server keeps it until the next harvest."""

    def __init__(self, snapshot: Snapshot) -> None:
        tables = sorted(snapshot.scan_nodes(DatasetNode), key=_order)
        jobs = sorted(snapshot.scan_nodes(JobNode), key=_order)
        consumers = sorted(snapshot.scan_nodes(ConsumerNode), key=_order)
        tags = defaultdict(list)
        for tag in snapshot.scan_nodes(TagNode):
            for _, column in snapshot.contents([tag.id]):
                tags[column.id].append(tag.name)
        contained = snapshot.edges([table.id for table in tables], Direction.OUT, ContainsEdge)
        columns = grouped((edge.target for edge in contained), ids.dataset_of)
        schedules = _schedules(snapshot)
        generated = {edge.source for edge in snapshot.scan_edges(GeneratedFromEdge)}

        def facets(node: _Filed, tag_names: Iterable[str] = ()) -> dict[Facet, Sequence[str]]:
            return {**_facets(node), Facet.TAG: sorted(set(tag_names)), Facet.SCHEDULE: schedules.get(node.id, ())}

        def tags_of(column: str) -> tuple[str, ...]:
            return tuple(tags.get(column, ()))

        self._servers = {
            database: some(sorted(server.name for server in same))
            for database, same in grouped(snapshot.scan_nodes(DataServerNode), lambda server: server.database).items()
            if database and database != FILE_DATABASE
        }
        self._groups = {
            BrowseSection.TABLES: [
                _Group([one.id], facets(one, chain(*map(tags_of, columns[one.id])))) for one in tables
            ],
            BrowseSection.COLUMNS: [
                _Group(alike, facets(table, names))
                for table in tables
                for names, alike in grouped(columns[table.id], tags_of).items()
            ],
            # A scenario is listed with its design.
            BrowseSection.JOBS: [_Group([job.id], facets(job)) for job in jobs if job.id not in generated],
            BrowseSection.CONSUMERS: [_Group([consumer.id], facets(consumer)) for consumer in consumers],
        }

    def listing(
        self, snapshot: Snapshot, section: BrowseSection, chosen: Mapping[Facet, str], limit: int
    ) -> BrowseListing:
        found = list(self._matching(section, chosen))
        facets = {}
        for facet in Facet:
            counts: Counter[str] = Counter()
            for group in self._matching(section, {key: value for key, value in chosen.items() if key is not facet}):
                for value in group.facets.get(facet, ()):
                    counts[value] += len(group.ids)
            facets[facet] = sorted(counts.items(), key=lambda item: item[0].casefold())
        shown = list(islice(chain.from_iterable(group.ids for group in found), limit))
        sections = {one: sum(len(group.ids) for group in self._matching(one, chosen)) for one in BrowseSection}
        return BrowseListing(sections, facets, self._servers, sections[section], entries(snapshot, shown))

    def _matching(self, section: BrowseSection, chosen: Mapping[Facet, str]) -> Iterator[_Group]:
        for group in self._groups[section]:
            if all(value in group.facets.get(facet, ()) for facet, value in chosen.items()):
                yield group


def _order(node: Node) -> tuple[bool, str, str]:
    return isinstance(node, DatasetNode) and node.type == "file", node.name.casefold(), node.id


def _facets(node: _Filed) -> dict[Facet, Sequence[str]]:
    values = {Facet.OWNER: node.owner}
    if isinstance(node, DatasetNode):
        values |= {Facet.DATABASE: node.database, Facet.SCHEMA: node.schema, Facet.KIND: node.type or "table"}
    elif isinstance(node, ConsumerNode):
        values[Facet.KIND] = node.type or "consumer"
    else:
        values |= {Facet.PROJECT: node.project, Facet.FOLDER: node.folder, Facet.KIND: spoken(node.kind)}
        values[Facet.DATABASE] = node.database if isinstance(node, DatabaseCodeNode) else None
    return {facet: [value] for facet, value in values.items() if value}


def _schedules(snapshot: Snapshot) -> dict[str, list[str]]:
    """For each job, and each table that it writes, the active schedules that lead to it."""
    nodes = Nodes(snapshot)
    edges = list(snapshot.scan_edges(ScheduleEdge, RunEdge, GeneratedFromEdge, WriteEdge))
    nodes.load_places(edge.step for edge in edges)
    leaving = grouped((edge for edge in edges if not nodes.is_dormant(edge.step)), lambda edge: edge.source)
    found = defaultdict(set)
    for schedule in snapshot.scan_nodes(ScheduleNode):
        title = ", ".join(filter(None, [schedule.name, schedule.when]))
        starts = [schedule.id] if schedule.active else []
        for node in reached(starts, lambda node: (edge.target for edge in leaving.get(node, ()))):
            found[node].add(title)
    return {node: sorted(titles) for node, titles in found.items()}
