"""The units of work, and what each does itself, apart from the units that it runs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from odigraph import ids
from odigraph.assessment.jobs import Jobs, Schedule, actions_of, invokes_job, loaded_tables
from odigraph.iterables import grouped
from odigraph.model import (
    AccessEdge,
    ActionEdge,
    ConsumerNode,
    DataServerNode,
    DatasetNode,
    DiagramNode,
    GapNode,
    JobNode,
    Kind,
    MentionsEdge,
    ReadEdge,
    Relation,
    StepNode,
    only,
)
from odigraph.programs import Program, is_call
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import reached

MAX_COOPERATING_LOADERS = 10
"""A table with more loaders than this is a log or an audit trail, and does not tie its loaders to each other."""

JOURNAL_TABLE = re.compile(r"JV?\$")


@dataclass(slots=True)
class UnitWork:
    """Tables, units and definitions go by id. The dictionaries are sets that keep their order."""

    id: str
    head: JobNode
    """The design or, where there is none, the scenario version that counts."""
    jobs: list[JobNode]
    steps: list[StepNode] = field(default_factory=list)
    """The steps whose code is the unit's own: the design's, and the scenarios' that no other unit accounts for."""
    accesses: list[AccessEdge] = field(default_factory=list)
    uses: list[ActionEdge] = field(default_factory=list)
    gaps: list[GapNode] = field(default_factory=list)
    schedules: list[Schedule] = field(default_factory=list)
    reads: dict[str, None] = field(default_factory=dict)
    writes: dict[str, None] = field(default_factory=dict)
    loads: dict[str, None] = field(default_factory=dict)
    runs: dict[str, None] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.head.name

    @property
    def kind(self) -> Kind:
        return self.head.kind

    @property
    def diagram(self) -> DiagramNode | None:
        """Its design, if that is a mapping or an interface."""
        return self.head if isinstance(self.head, DiagramNode) else None

    def used(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(use.target for use in self.uses if ids.kind_of(use.target) is kind))


def gather_work(jobs: Jobs) -> dict[str, UnitWork]:
    """A variable is part of the units that refresh it, unless it has a scenario."""
    works = {}
    for unit, programs in sorted(grouped(jobs, lambda each: jobs.versions.unit_of(each.job.id)).items()):
        in_use = [each for each in programs if jobs.versions.counts(each.job.id)] or programs
        in_use.sort(key=lambda each: each.job.id != unit)
        if len(programs) > 1 or in_use[0].job.kind is not Kind.VARIABLE:
            works[unit] = work = UnitWork(unit, in_use[0].job, [each.job for each in programs])
            for program in in_use:
                _add(work, program, jobs)
    _add_inlined_work(works, jobs)
    for schedule in jobs.schedules:
        if owner := works.get(jobs.versions.unit_of(schedule.job)):
            owner.schedules.append(schedule)
    for work in works.values():
        work.runs = {unit: None for unit in map(jobs.versions.unit_of, work.runs) if unit in works and unit != work.id}
        for part in _parts(work, jobs):
            work.reads |= {each.target: None for each in actions_of(part) if each.relation is Relation.READS}
        # A model may hold DUAL as a datastore, but it has no data to move.
        work.reads = {table: None for table in work.reads if ids.parts(table)[-1].upper() != "DUAL"}
    return works


def _add(work: UnitWork, program: Program, jobs: Jobs) -> None:
    work.runs |= dict.fromkeys(jobs.inlined(program).values())
    work.steps += [step for steps in program.children.values() for step in steps if jobs.is_own(program, step.id)]
    for gap in only(GapNode, (jobs.nodes[gap] for gap in program.gaps)):
        if jobs.is_own(program, gap.step) and not jobs.nodes.is_dormant(gap.step):
            work.gaps.append(gap)
    _add_actions(
        work, (each for each in actions_of(program) if jobs.is_own(program, each.step)), loaded_tables(program)
    )


def _add_actions(work: UnitWork, actions: Iterable[ActionEdge], loads: set[tuple[str | None, str]]) -> None:
    for action in actions:
        if action.relation is Relation.READS:
            work.reads[action.target] = None
        elif action.relation is Relation.WRITES:
            work.writes[action.target] = None
            if (action.step, action.target) in loads:
                work.loads[action.target] = None
        elif invokes_job(action):
            work.runs[action.target] = None
        if isinstance(action, AccessEdge):
            work.accesses.append(action)
        else:
            work.uses.append(action)


def _add_inlined_work(works: Mapping[str, UnitWork], jobs: Jobs) -> None:
    """A package's scenario may hold an older copy of a design, which works on other tables than the design does."""
    for program in jobs:
        if jobs.versions.counts(program.job.id) and (inlined := jobs.inlined(program)):
            loads = loaded_tables(program)
            for step, design in inlined.items():
                _add_actions(works[design], program.actions_under(step), loads)


def _parts(work: UnitWork, jobs: Jobs) -> Iterator[Program]:
    """The reusable mappings that it is built of, and the variables that it refreshes."""

    def parts(calls: Iterable[ActionEdge]) -> list[str]:
        called = (call.target for call in calls if is_call(call) and call.target in jobs and call.target != work.id)
        return [job for job in called if ids.kind_of(job) in (Kind.REUSABLE_MAPPING, Kind.VARIABLE)]

    return (jobs[job] for job in reached(parts(work.uses), lambda job: parts(jobs[job].calls)))


class TableIndex:
    """Every dataset, with the units and the declared consumers that work on it."""

    def __init__(self, snapshot: Snapshot, works: Mapping[str, UnitWork]) -> None:
        self._snapshot = snapshot
        self.nodes = {node.id: node for node in snapshot.scan_nodes(DatasetNode)}
        self.readers = _inverse((work.id, work.reads) for work in works.values())
        self.loaders = _inverse((work.id, work.loads) for work in works.values())
        self.writers = _inverse((work.id, work.writes) for work in works.values())
        consumers = {node.id: node.name for node in snapshot.scan_nodes(ConsumerNode)}
        reads = snapshot.edges(consumers, Direction.OUT, ReadEdge)
        self.consumers = _inverse((consumers[read.source], [ids.dataset_of(read.target)]) for read in reads)
        """The names of each table's declared consumers."""
        mentions = grouped(snapshot.scan_edges(MentionsEdge), lambda edge: edge.source)
        self.mentioned = {
            work.id: [edge.target for gap in work.gaps for edge in mentions.get(gap.id, ())] for work in works.values()
        }
        """By unit, the datasets that its untraced code names."""
        servers = snapshot.scan_nodes(DataServerNode)
        self._technologies = {server.database: server.technology for server in servers if server.database}

    def technology(self, table: str) -> str | None:
        node = self.nodes[table]
        known = node.technology or self._technologies.get(node.database or "")
        if known or node.type == "file":
            return known or "FILE"
        return None if node.database else self._logical_technologies.get((node.schema or "").upper())

    @cached_property
    def _logical_technologies(self) -> dict[str, str]:
        """Without topology a logical schema stands in for the schema, and only the tasks tell its technology."""
        return {
            schema.upper(): technology
            for step in sorted(self._snapshot.scan_nodes(StepNode), key=lambda step: step.id)
            for schema, technology in (
                (step.logical_schema, step.technology),
                (step.source_logical_schema, step.source_technology),
            )
            if schema and technology
        }

    def changes_read(self, work: UnitWork) -> list[str]:
        """The tables of which a unit reads only the changes, as its design says or through their journals."""
        read = [self.nodes[table] for table in work.reads]
        chosen = work.diagram.journal_sources if work.diagram else ()
        journals = [node.table for node in read if JOURNAL_TABLE.match(node.table)]
        behind = (table for journal in journals for table in self._by_journal.get(journal.upper(), ()))
        return list(dict.fromkeys([*(node.id for node in read if node.table in chosen), *behind]))

    @cached_property
    def _by_journal(self) -> dict[str, list[str]]:
        journalized = (node for node in self.nodes.values() if node.journalized)
        return _inverse(
            (node.id, [prefix + node.table.upper() for prefix in ("J$", "JV$", "JV$D")]) for node in journalized
        )

    def names(self, tables: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(self.nodes[table].name for table in tables))

    def is_error_table(self, table: str) -> bool:
        return self.nodes[table].error_table

    def suppliers(self, work: UnitWork) -> list[str]:
        """The other units that load what it reads."""
        found: dict[str, None] = {}
        for table in work.reads:
            loaders = self.loaders.get(table, ())
            if table not in work.loads or len(loaders) <= MAX_COOPERATING_LOADERS:
                found |= dict.fromkeys(loaders)
        return [unit for unit in found if unit != work.id]


def names_of(units: Iterable[str], works: Mapping[str, UnitWork]) -> tuple[str, ...]:
    return tuple(sorted(works[unit].name for unit in set(units)))


def _inverse(pairs: Iterable[tuple[str, Iterable[str]]]) -> dict[str, list[str]]:
    inverse: dict[str, dict[str, None]] = defaultdict(dict)
    for owner, members in pairs:
        for member in members:
            inverse[member][owner] = None
    return {member: list(owners) for member, owners in inverse.items()}
