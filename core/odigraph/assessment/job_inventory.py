"""The inventory's lists of jobs, of what they use, and of what starts them."""

from collections.abc import Iterator, Mapping

from odigraph import ids
from odigraph.assessment import equivalents
from odigraph.assessment.code import os_commands
from odigraph.assessment.complexity import builds_sql
from odigraph.assessment.dead_weight import runs_without_caller
from odigraph.assessment.jobs import Jobs, holders, is_switched_off, origin_kind
from odigraph.assessment.listings import BlindSpotRow, BlindSpotType, DefinitionRow, JobRow, StartRow, StepRow
from odigraph.assessment.work import TableIndex, UnitWork, names_of
from odigraph.iterables import grouped
from odigraph.model import (
    FunctionNode,
    Kind,
    Naming,
    Node,
    Relation,
    RunEdge,
    SequenceNode,
    StepNode,
    VariableNode,
    narrowed,
)
from odigraph.programs import Program
from odigraph.queries.entities import version_of
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import counted, some

_ORCHESTRATING = (Kind.PACKAGE, Kind.LOAD_PLAN)
_STARTED = (Kind.SCENARIO, Kind.LOAD_PLAN)
_COMMAND_WIDTH = 200


def job_rows(jobs: Jobs, works: Mapping[str, UnitWork]) -> Iterator[JobRow]:
    """The jobs in the order of their projects and folders. A scenario stands in its design's."""
    rows = []
    for job in (program.job for program in jobs if program.job.kind is not Kind.VARIABLE):
        work = works[jobs.versions.unit_of(job.id)]
        project, folder, version, changed = work.head.project, work.head.folder, version_of(job), job.changed
        scenarios = tuple(jobs.label(other.id) for other in work.jobs if job.id == work.id != other.id)
        rows.append(JobRow(job.id, job.name, job.kind, version, project, folder, changed, work.name, scenarios))
    yield from sorted(rows, key=lambda row: (row.project is None, row.project, row.folder or "", row.unit, row.id))


def definition_rows(snapshot: Snapshot, jobs: Jobs, works: Mapping[str, UnitWork]) -> Iterator[DefinitionRow]:
    users = grouped(((use.target, work.id) for work in works.values() for use in work.uses), lambda pair: pair[0])
    nodes = snapshot.scan_nodes(VariableNode, SequenceNode, FunctionNode)
    for node in sorted(nodes, key=lambda node: (node.kind, node.name, node.id)):
        steps = jobs[node.id].steps.values() if node.id in jobs else ()
        query = next((step.code for step in steps), None)
        yield DefinitionRow(
            id=node.id,
            name=node.name,
            kind=node.kind,
            project=node.project,
            definition=query or _definition(node),
            used_by=names_of((unit for _, unit in users[node.id]), works),
            equivalent=equivalents.BY_KIND[node.kind],
        )


def _definition(node: Node) -> str | None:
    if isinstance(node, VariableNode):
        return node.default or None
    return node.syntax if isinstance(node, FunctionNode) else narrowed(SequenceNode, node).native_name


def step_rows(snapshot: Snapshot, jobs: Jobs) -> Iterator[StepRow]:
    programs = [program for program in jobs if program.job.kind in _ORCHESTRATING]
    every_call = snapshot.edges([program.job.id for program in programs], Direction.OUT, RunEdge)
    jobs.nodes.load(call.target for call in every_call)
    calls = grouped(every_call, lambda call: call.step)
    for program in programs:
        for step in program.steps.values():
            yield StepRow(
                id=step.id,
                name=program.job.name,
                kind=program.job.kind,
                step=" / ".join(holder.name for holder in reversed(list(holders(program, step.id)))),
                type=step.action or step.type,
                runs=tuple(jobs.label(call.target) for call in calls.get(step.id, ())),
                on_success=_step_name(program, step.on_ok),
                on_failure=_step_name(program, step.on_ko or step.on_error),
                enabled=not is_switched_off(program, step.id),
            )


def _step_name(program: Program, step: str | None) -> str | None:
    return program.steps[step].name if step in program.steps else None


def start_rows(jobs: Jobs, works: Mapping[str, UnitWork]) -> Iterator[StartRow]:
    for node, job in jobs.schedules:
        where = f"{node.file}:{node.line}" if node.file and node.line else node.agent
        yield StartRow(f"{node.id}>{job}", jobs.label(job), node.source or "odi", node.active, node.when, where)
    for work in works.values():
        by_tool = (use for use in work.uses if use.relation is Relation.RUNS and work.kind is not Kind.LOAD_PLAN)
        for job in dict.fromkeys(call.target for call in by_tool if ids.kind_of(call.target) in _STARTED):
            yield StartRow(f"{work.id}>{job}", jobs.label(job), "tool", True, None, work.name)
        for started, runs in runs_without_caller(work):
            yield StartRow(started.id, jobs.label(started.id), "unknown", True, counted(runs, "run"), None)


def blind_spot_rows(works: Mapping[str, UnitWork], tables: TableIndex) -> Iterator[BlindSpotRow]:
    for work in works.values():
        details = {
            BlindSpotType.OS_COMMAND: [_command(step) for step in os_commands(work)],
            BlindSpotType.BUILT_SQL: [f"Step {step.name}" for step in builds_sql(work)],
            BlindSpotType.GAP: [gap.detail for gap in work.gaps],
        }
        if Kind.PROCEDURE in (work.kind, origin_kind(work.head)) and work.accesses:
            worked_on = (("Reads", work.reads), ("Writes", work.writes))
            sides = (f"{verb} {some(tables.names(each))}." for verb, each in worked_on if each)
            details[BlindSpotType.PROCEDURE_SQL] = [" ".join(sides)]
        for type_, found in details.items():
            for number, detail in enumerate(dict.fromkeys(found), 1):
                yield BlindSpotRow(f"{work.id}|{type_}|{number}", work.name, type_, detail)
    # A design names a table through its model, whether or not that model was harvested.
    accesses = (access for work in works.values() for access in work.accesses)
    modelled = {access.target for access in accesses if access.naming is Naming.MODEL}
    for table, node in tables.nodes.items():
        users = names_of([*tables.readers.get(table, ()), *tables.writers.get(table, ())], works)
        if users and not (node.models or table in modelled or tables.is_error_table(table)):
            type_ = BlindSpotType.UNMODELLED_FILE if node.type == "file" else BlindSpotType.UNMODELLED_TABLE
            yield BlindSpotRow(table, node.name, type_, f"Used by {some(users)}")


def _command(step: StepNode) -> str:
    return " ".join((step.code or "").split())[:_COMMAND_WIDTH]
