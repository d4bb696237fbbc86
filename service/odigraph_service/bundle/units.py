"""Converts units of work, each from its design or from a scenario, and keeps what was said of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from odigraph.assessment.jobs import Jobs
from odigraph.assessment.work import UnitWork
from odigraph.model import Kind, RunEdge, ScenarioNode, StepNode, only
from odigraph.programs import Program
from odigraph.stores.protocol import Snapshot
from odigraph.wording import spoken
from odigraph_service.bundle.answer import Remarks, UnconvertibleError
from odigraph_service.bundle.code.script import SqlFileDraft, failure
from odigraph_service.bundle.code.steps import Part, StepConverter, StepRun, tasks_under
from odigraph_service.bundle.code.writer import BundleNames
from odigraph_service.bundle.jobs.calls import Action, JobBuilder
from odigraph_service.bundle.jobs.packages import add_package
from odigraph_service.bundle.jobs.plans import add_load_plan
from odigraph_service.bundle.jobs.values import VariableTasks
from odigraph_service.bundle.jobs.workflow import Workflow
from odigraph_service.bundle.names import slug, unused, without_references
from odigraph_service.bundle.sql_files import SqlFile, SqlFiles
from odigraph_service.bundle.variables import OdiVariable, name_of

SETUP = "setup"
_DEEPEST_JOB = 3
_MOST_TASKS = 1_000
_FAILING = f"-- Fails the job.\n{failure('A task has failed, and nothing handles that.')}\n"
_DIAGRAMS = (Kind.MAPPING, Kind.INTERFACE)


@dataclass(slots=True)
class UnitRecord:
    """What the conversion of one unit has produced so far."""

    remarks: Remarks = field(default_factory=Remarks)
    files: dict[str, None] = field(default_factory=dict)
    sources: dict[str, None] = field(default_factory=dict)
    """The ids of the jobs that it was converted from."""
    job: Workflow | None = None
    is_started: bool = False
    """Another unit of the bundle runs it."""
    runs: dict[str, None] = field(default_factory=dict)


class UnitConverter:
    def __init__(
        self,
        snapshot: Snapshot,
        jobs: Jobs,
        works: Mapping[str, UnitWork],
        estate: BundleNames,
        *,
        from_scenarios: bool,
    ) -> None:
        self._jobs = jobs
        self._works = works
        self._from_scenarios = from_scenarios
        self._steps = StepConverter(snapshot, jobs, estate)
        self.files = SqlFiles()
        self.variables = estate.variables
        self.variable_table = f"{estate.catalog.state_schema}.variables"
        self.variable_tasks = VariableTasks(estate.variables, self.variable_table, self._shared_file)
        self.records: defaultdict[str, UnitRecord] = defaultdict(UnitRecord)
        self.workflows: dict[str, Workflow] = {}
        """The Databricks jobs, by the id of the ODI job that each was made from."""
        self.keys = {SETUP}
        self._building: list[str] = []
        self._parts: dict[tuple[str, tuple[int, ...], tuple[str, ...]], list[Part]] = {}
        self._queries = {name_of(each.job.id): each for each in jobs if each.job.kind is Kind.VARIABLE}

    def convert(self, unit: str) -> Workflow | Sequence[Action]:
        """The unit as it runs when no other unit calls it."""
        scenario = self._scenario_of(unit)
        return self._converted(scenario.job.id if scenario else unit, None)

    def job_of(self, unit: str) -> Workflow:
        converted = self.convert(unit)
        if isinstance(converted, Workflow):
            return converted
        program = self._jobs[next(iter(self.records[unit].sources))]
        calls = JobBuilder(self, program, self._workflow(program))
        self._building.append(program.job.id)
        try:
            calls.run(converted, (), {})
        except UnconvertibleError as error:
            calls.job.tasks.clear()
            calls.fail([], str(error), ())
        return self._finished(calls)

    def called(self, job: str, step: str) -> Workflow | Sequence[Action]:
        if job not in self._jobs or self._jobs[job].job.placeholder:
            raise UnconvertibleError(f"It runs {self._jobs.label(job)}, which was not harvested.")
        converted = self._converted(job, step)
        self._note_call(self._jobs.versions.unit_of(job))
        return converted

    def own_code(self, program: Program, step: StepNode) -> Sequence[Action]:
        """A package's scenario holds a copy of each design that the package runs."""
        design = self._jobs.inlined(program).get(step.id)
        diagram = self._jobs[design] if design and self._jobs[design].job.kind in _DIAGRAMS else None
        if diagram and not self._from_scenarios and not _fails(parts := self._own_parts(diagram, None)):
            self._note_call(diagram.job.id)
            return self._registered(diagram.job.id, StepRun(diagram, (), diagram.job.name), parts)
        source = StepRun(program, tasks_under(program, step.id), step.name)
        if design:
            self._note_call(design)
        return self._registered(design or self._unit(program), source, self._steps.parts(source))

    def query_of(self, variable: OdiVariable, program: Program, step: StepNode) -> SqlFile:
        steps = [step] if step.code else program.children.get(step.id, [])
        source = StepRun(program, steps, f"Refresh {variable.name}")
        if step.type not in ("variable", "task") or not source.steps:
            design = self._queries.get(variable.name)
            if design is None or not design.children:
                raise UnconvertibleError(f"The query of {variable.name} was not harvested.")
            source = source._replace(program=design, steps=design.children[None])
        script = self._steps.value(source, variable.type)
        script.heading.append(f"Gives the new value of the variable {variable.name}.")
        return self._file(self._unit(program), "variables", f"refresh_{variable.parameter}", script)

    def unconverted(self, program: Program, steps: Sequence[StepNode], reason: str) -> SqlFile:
        name = steps[0].name if len(steps) == 1 else program.job.name
        source = StepRun(program, steps, name)
        file = self._registered(self._unit(program), source, [self._steps.unconverted(source, reason)])[0]
        assert isinstance(file, SqlFile)
        return file

    def note(self, program: Program, note: str) -> None:
        self.records[self._unit(program)].remarks.notes[note] = None

    def script(self, program: Program) -> list[Part]:
        """The code of a view or of a job with a single step, which is not yet a file."""
        return self._own_parts(program, None)

    def _converted(self, job: str, step: str | None) -> Workflow | Sequence[Action]:
        unit = self._jobs.versions.unit_of(job)
        program, *fallbacks = self._candidates(job, unit)
        if _has_steps(program):
            return self._job(program)
        attempts = ((each, self._own_parts(each, step)) for each in (program, *fallbacks) if not _has_steps(each))
        program, parts = next(
            (each for each in attempts if not _fails(each[1])), (program, self._own_parts(program, step))
        )
        return self._registered(unit, StepRun(program, (), self._works[unit].name), parts)

    def _candidates(self, job: str, unit: str) -> list[Program]:
        """What to convert for a call of this design or scenario, the best first."""
        is_scenario = self._jobs[job].job.kind is Kind.SCENARIO
        scenario = self._jobs[job] if is_scenario else self._scenario_of(unit)
        has_design = unit in self._jobs and self._jobs[unit].job.kind not in (Kind.SCENARIO, Kind.VARIABLE)
        if scenario is None or not has_design:
            return [scenario or self._jobs[job]]
        design = self._jobs[unit]
        if design.job.kind is Kind.PROCEDURE and not is_scenario:
            return [design]  # A package gives it options that its own scenario does not have.
        # A procedure's design is only known with the options and values of the packages that call it.
        if self._from_scenarios or (design.job.kind is Kind.PROCEDURE and _varies(design, scenario)):
            return [scenario]
        return [design, scenario]

    def _own_parts(self, program: Program, step: str | None) -> list[Part]:
        callers = program.job.variants
        variants = tuple(at for at, steps in enumerate(callers) if (step in steps if step else not steps))
        calls = self._jobs[self._building[-1]].actions.get(step, ()) if step and self._building else ()
        skips = tuple(skip for call in only(RunEdge, calls) for skip in call.skips)
        if (key := (program.job.id, variants, skips)) not in self._parts:
            tops = [each for each in program.children.get(None, ()) if each.action != "declare"]
            holder = tops[0].id if program.job.kind is Kind.SCENARIO and tops else None
            name = self._works[self._unit(program)].name
            self._parts[key] = self._steps.parts(StepRun(program, tasks_under(program, holder, skips), name, variants))
        return self._parts[key]

    def _registered(self, unit: str, source: StepRun, parts: Sequence[Part]) -> list[Action]:
        job, record = source.program.job, self.records[unit]
        record.sources[job.id] = None
        place = "/".join(filter(None, (job.project, job.folder)))
        origin = f"the {spoken(job.kind)} {self._jobs.label(job.id)}" + f" in {place}" * bool(place)
        actions: list[Action] = []
        for part in parts:
            if isinstance(part, SqlFileDraft):
                part.heading = part.heading or [
                    f"{source.name}, converted by odigraph from {origin}.",
                    *filter(None, [job.description]),
                ]
                actions.append(self._file(unit, f"{self._works[unit].kind}s", source.name, part))
            else:
                record.remarks.does_work = True
                actions.append(part)
        return actions

    def _file(self, unit: str, folder: str, name: str, script: SqlFileDraft) -> SqlFile:
        file = self.files.add(folder, name, script)
        self.records[unit].files[file.path] = None
        self.records[unit].remarks.add(script.remarks)
        for routine in script.routines:
            self.records[routine].files[file.path] = self.records[routine].sources[routine] = None
            self.records[routine].is_started = self.records[routine].remarks.does_work = True
        return file

    def _job(self, program: Program) -> Workflow:
        if program.job.id in self._building:
            raise UnconvertibleError(f"It starts {program.job.name} again, and a job cannot run itself.")
        if program.job.id in self.workflows:
            return self.workflows[program.job.id]
        calls = JobBuilder(self, program, self._workflow(program))
        self._building.append(program.job.id)
        if program.job.kind is Kind.LOAD_PLAN:
            add_load_plan(calls)
        else:
            add_package(calls, lambda: self._shared_file("fail", _FAILING))
        remarks = self.records[self._unit(program)].remarks
        remarks.does_work |= len(calls.job.tasks) > len(remarks.failures)
        return self._finished(calls)

    def _workflow(self, program: Program) -> Workflow:
        name = self._works[self._unit(program)].name
        self.keys.add(key := unused(slug(name) if slug(name)[0].isalpha() else f"job_{slug(name)}", self.keys))
        description = f"Converted by odigraph from the {spoken(program.job.kind)} {self._jobs.label(program.job.id)}."
        return Workflow(key, without_references(name), without_references(description))

    def _finished(self, calls: JobBuilder) -> Workflow:
        job, record = calls.job, self.records[self._unit(calls.program)]
        if not job.tasks:
            job.marker("nothing_to_do", ())
        if job.depth > _DEEPEST_JOB or len(job.tasks) > _MOST_TASKS:
            limits = f"Databricks allows a job {_MOST_TASKS:,} tasks, and jobs within jobs {_DEEPEST_JOB} deep."
            record.remarks.differences[f"{limits} It has {len(job.tasks):,} tasks, and is {job.depth} deep."] = None
        self.workflows[self._building.pop()] = job
        record.job, record.sources[calls.program.job.id] = record.job or job, None
        return job

    def _note_call(self, unit: str) -> None:
        caller = self._jobs.versions.unit_of(self._building[-1])
        if caller != unit:
            self.records[unit].is_started, self.records[caller].runs[unit] = True, None

    def _scenario_of(self, unit: str) -> Program | None:
        """The unit's scenario: of the versions that count, the one that a schedule starts, or else the last."""
        work = self._works[unit]
        versions = [job.id for job in work.jobs if job.kind is Kind.SCENARIO and self._jobs.versions.counts(job.id)]
        scheduled = [each.job for each in work.schedules if each.job in versions]
        return self._jobs[max(scheduled or versions)] if versions else None

    def _unit(self, program: Program) -> str:
        return self._jobs.versions.unit_of(program.job.id)

    def _shared_file(self, name: str, text: str) -> str:
        return self.files.add_text("shared", name, text)


def _has_steps(program: Program) -> bool:
    """Whether it is a job of its own, rather than code that its callers run."""
    job, steps = program.job, [step for step in program.children.get(None, ()) if step.action != "declare"]
    kind = (job.origin_kind if isinstance(job, ScenarioNode) else None) or job.kind
    if kind in (Kind.PACKAGE, Kind.LOAD_PLAN) or any(step.type in ("call", "variable") for step in steps):
        return True
    return program.job.kind is Kind.SCENARIO and len(steps) > 1


def _varies(*programs: Program) -> bool:
    return any(step.sql_doubt or step.sql_by_variant for program in programs for step in program.steps.values())


def _fails(parts: Sequence[Part]) -> bool:
    return any(isinstance(part, SqlFileDraft) and part.remarks.failures for part in parts)
