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
    DataServerNode,
    DatasetNode,
    GeneratedFromEdge,
    JobNode,
    Kind,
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
from odigraph.wording import some, spoken
from odigraph_service.web.page.entries import Entry, entries


class Section(StrEnum):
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
class Listing:
    """Each count of `facets` is the `total` that choosing that value gives, with the other choices kept.

    `servers` holds the names that ODI's topology has for each database.
    """

    sections: dict[Section, int]
    facets: dict[Facet, list[tuple[str, int]]]
    servers: dict[str, str]
    total: int
    entries: list[Entry]


class Catalog:
    """It scans the whole graph, so the server keeps it until the next harvest."""

    def __init__(self, snapshot: Snapshot) -> None:
        tables, jobs, consumers = (
            sorted(snapshot.scan_nodes(kinds), key=_order) for kinds in (DatasetNode, JobNode, ConsumerNode)
        )
        tags = defaultdict(list)
        for tag in snapshot.scan_nodes(TagNode):
            for _, column in snapshot.contents([tag.id]):
                tags[column.id].append(tag.name)
        contained = snapshot.edges([table.id for table in tables], Direction.OUT, ContainsEdge)
        columns = grouped((edge.target for edge in contained), ids.dataset_of)
        schedules = _schedules(snapshot)
        generated = {edge.source for edge in snapshot.scan_edges(GeneratedFromEdge)}

        def facets(node: Node, tag_names: Iterable[str] = ()) -> dict[Facet, Sequence[str]]:
            return {**_facets(node), Facet.TAG: sorted(set(tag_names)), Facet.SCHEDULE: schedules.get(node.id, ())}

        def tags_of(column: str) -> tuple[str, ...]:
            return tuple(tags.get(column, ()))

        self._servers = {
            database: some(sorted(server.name for server in same))
            for database, same in grouped(snapshot.scan_nodes(DataServerNode), _database).items()
            if database and database != FILE_DATABASE
        }
        self._groups = {
            Section.TABLES: [_Group([one.id], facets(one, chain(*map(tags_of, columns[one.id])))) for one in tables],
            Section.COLUMNS: [
                _Group(alike, facets(table, names))
                for table in tables
                for names, alike in grouped(columns[table.id], tags_of).items()
            ],
            # A scenario is listed with its design.
            Section.JOBS: [_Group([job.id], facets(job)) for job in jobs if job.id not in generated],
            Section.CONSUMERS: [_Group([consumer.id], facets(consumer)) for consumer in consumers],
        }

    def listing(self, snapshot: Snapshot, section: Section, chosen: Mapping[Facet, str], limit: int) -> Listing:
        found = list(self._matching(section, chosen))
        facets = {}
        for facet in Facet:
            counts: Counter[str] = Counter()
            for group in self._matching(section, {key: value for key, value in chosen.items() if key is not facet}):
                for value in group.facets.get(facet, ()):
                    counts[value] += len(group.ids)
            facets[facet] = sorted(counts.items(), key=lambda item: item[0].casefold())
        shown = list(islice(chain.from_iterable(group.ids for group in found), limit))
        sections = {one: sum(len(group.ids) for group in self._matching(one, chosen)) for one in Section}
        return Listing(sections, facets, self._servers, sections[section], entries(snapshot, shown))

    def _matching(self, section: Section, chosen: Mapping[Facet, str]) -> Iterator[_Group]:
        for group in self._groups[section]:
            if all(value in group.facets.get(facet, ()) for facet, value in chosen.items()):
                yield group


def _order(node: Node) -> tuple[bool, str, str]:
    return node.attributes.get("type") == "file", node.name.casefold(), node.id


def _database(node: Node) -> str | None:
    return node.attributes.get("database")


def _facets(node: Node) -> dict[Facet, Sequence[str]]:
    attributes = node.attributes
    own_type = {Kind.DATASET: "table", Kind.CONSUMER: "consumer"}.get(node.kind)
    values = {
        Facet.DATABASE: _database(node),
        Facet.SCHEMA: attributes.get("schema"),
        Facet.PROJECT: attributes.get("project"),
        Facet.FOLDER: attributes.get("folder"),
        Facet.KIND: attributes.get("type", own_type) if own_type else spoken(node.kind),
        Facet.OWNER: attributes.get("owner"),
    }
    return {facet: [value] for facet, value in values.items() if value}


def _schedules(snapshot: Snapshot) -> dict[str, list[str]]:
    """For each job, and each table that it writes, the active schedules that lead to it."""
    nodes = Nodes(snapshot)
    edges = list(snapshot.scan_edges(ScheduleEdge, RunEdge, GeneratedFromEdge, WriteEdge))
    nodes.load_places(edge.step for edge in edges)
    leaving = grouped((edge for edge in edges if not nodes.is_dormant(edge.step)), lambda edge: edge.source)
    found = defaultdict(set)
    for schedule in snapshot.scan_nodes(ScheduleNode):
        reached: set[str] = set()
        frontier = {schedule.id} if schedule.attributes.get("active", True) else set()
        while frontier := {edge.target for node in frontier for edge in leaving.get(node, ())} - reached:
            reached |= frontier
        title = ", ".join(filter(None, [schedule.name, schedule.attributes.get("when")]))
        for node in reached:
            found[node].add(title)
    return {node: sorted(titles) for node, titles in found.items()}
