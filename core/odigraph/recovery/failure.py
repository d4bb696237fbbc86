"""Finds the place where a run stopped, from the job, step or session that a user names."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from odigraph import ids
from odigraph.errors import InputError, NameLookupError
from odigraph.impact.wording import titled
from odigraph.model import JobNode, Kind, SessionFailure, StepNode, narrowed
from odigraph.programs import Program
from odigraph.queries.entities import entity
from odigraph.queries.lookup import MAX_CANDIDATES, find
from odigraph.recovery.calls import DESIGN_KINDS, Calls
from odigraph.step_names import is_named, numbered_name
from odigraph.stores.protocol import Snapshot
from odigraph.wording import listed, spoken

LAST = "last"
_SESSIONS_SHOWN = 5


class Failure(NamedTuple):
    job: JobNode
    step: StepNode | None
    """It may be a step of a procedure or mapping that the job runs. None where the place is not known."""
    session: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_exact(self) -> bool:
        """Whether it is known down to one task."""
        return self.step is not None and self.step.type == "task"


def locate(calls: Calls, job: str | None, step: str | None, session: str | None) -> Failure:
    snapshot = calls.programs.snapshot
    node = _find_job(snapshot, job) if job is not None else None
    failure = (
        _from_session(calls, node, session.strip()) if session is not None else Failure(node, None) if node else None
    )
    if failure is None:
        raise InputError("Name the job that failed, or give its session.")
    if step is not None:
        failure = failure._replace(step=_find_step(calls, failure.job, step.strip()))
    return _innermost(calls, _in_scenario(calls, failure))


def step_path(program: Program, step: StepNode) -> str:
    """A scenario's task comes after its step, as in "Load sales/Insert rows"."""
    parent = step.parent
    return f"{program.steps[parent].name}/{step.name}" if parent else step.name


def _find_job(snapshot: Snapshot, name: str) -> JobNode:
    """A scenario is often named as its design or its table is, and it is the scenario that ran."""
    for kind in ("scenario", "job"):
        with suppress(NameLookupError):
            return narrowed(JobNode, find(snapshot, f"{kind}:{name}"))
    node = find(snapshot, name)
    if not isinstance(node, JobNode):
        raise InputError(f"{node.name} is not a job: its kind is {spoken(node.kind)}. Name the job that failed.")
    return node


def _from_session(calls: Calls, job: JobNode | None, number: str) -> Failure:
    snapshot = calls.programs.snapshot
    if snapshot.info.logs is None:
        raise InputError("No run logs were harvested, so sessions are not known. Name the job and its step instead.")
    jobs = list(snapshot.scan_nodes(JobNode))
    if job:
        related = {job.id, *calls.below([job.id]), *calls.scenarios[job.id]}
        jobs = [each for each in jobs if each.id in related]
    known = [(session, each) for each in jobs for session in each.failed_sessions]
    known.sort(key=lambda pair: pair[0].began or "", reverse=True)
    found = known[:1] if number.casefold() == LAST else [pair for pair in known if pair[0].number == number]
    if not found:
        raise _unknown_session(number, job, known)
    session, failed = found[0]
    calls.programs.load([failed.id])
    note = f"Session {session.number} began at {session.began}."
    return Failure(failed, calls.programs[failed.id].steps.get(session.step or ""), session.number, (note,))


def _unknown_session(
    number: str, job: JobNode | None, known: Sequence[tuple[SessionFailure, JobNode]]
) -> NameLookupError:
    of_job = f" of {entity(job).label}" if job else ""
    message = f"The harvested logs hold no failed session{of_job}{'' if number.casefold() == LAST else f' {number}'}."
    message += " If it is newer than the graph, harvest again."
    latest = [f"{each.number}  {entity(failed).label}, {each.began}" for each, failed in known[:_SESSIONS_SHOWN]]
    message = "\n  ".join([f"{message} The latest failures are:", *latest]) if latest else message
    return NameLookupError(message, [each.number or "" for each, _ in known[:_SESSIONS_SHOWN]])


def _find_step(calls: Calls, job: JobNode, name: str) -> StepNode:
    """The job's own steps are tried first, then those of the jobs that it runs."""
    programs = calls.programs
    inner = [each for each in calls.below([job.id]) if ids.kind_of(each) not in (Kind.ROUTINE, Kind.VARIABLE)]
    every: list[tuple[Program, StepNode]] = []
    for jobs in ([job.id], inner):
        programs.load(jobs)
        steps = [(programs[each], step) for each in jobs for own in programs[each].children.values() for step in own]
        every += steps
        found = {step.id: (program, step) for program, step in steps if _is_called(program, step, name)}
        # A procedure's only task often has the name of the step that holds it.
        matches = [(program, step) for program, step in found.values() if step.parent not in found]
        if len(matches) == 1:
            return matches[0][1]
        if matches:
            names = _spellings(matches)[:MAX_CANDIDATES]
            heading = f"'{name}' could mean {len(matches)} steps of {entity(job).label}. Use one of:"
            raise NameLookupError("\n  ".join([heading, *names]), names, ambiguous=True)
    by_fold = {step.name.casefold(): step.name for _, step in every}
    near = [by_fold[each] for each in get_close_matches(name.casefold(), by_fold)]
    names = near or list(by_fold.values())[:MAX_CANDIDATES]
    heading = f"{titled(entity(job))} has no step or task '{name}' that runs."
    heading += " Did you mean:" if near else " It has these:" if names else ""
    raise NameLookupError("\n  ".join([heading[0].upper() + heading[1:], *names]), names)


def _is_called(program: Program, step: StepNode, name: str) -> bool:
    return is_named(step, name) or name == step.id or name.casefold() == step_path(program, step).casefold()


def _spellings(steps: Sequence[tuple[Program, StepNode]]) -> list[str]:
    """The simplest way of writing that tells them all apart."""
    ways = [step_path(*pair) for pair in steps], [numbered_name(step) for _, step in steps]
    return next((names for names in ways if len(set(names)) == len(names)), [step.id for _, step in steps])


def _in_scenario(calls: Calls, failure: Failure) -> Failure:
    """What runs at night is a design's scenario, so the failure is put at the same place in that."""
    job, step, session, notes = failure
    if job.kind not in DESIGN_KINDS or calls.stands_in(job.id) or session:
        return failure
    programs = calls.programs
    holders = [(None, job.id), *((call.step, call.source) for call in calls.callers[job.id])]
    places = {scenario: holder for holder, design in holders for scenario in calls.scenarios[design]}
    programs.load(places)
    if not places:
        return failure
    if len(places) > 1:
        names = sorted(entity(programs[scenario].job).label for scenario in places)
        message = f"{job.name} runs in several scenarios: {listed(names, MAX_CANDIDATES)}. Name the one that failed."
        raise NameLookupError(message, names[:MAX_CANDIDATES], ambiguous=True)
    [(scenario, holder)] = places.items()
    if step and ids.job_of(step.id) != job.id:
        holder = next((call.step for call in calls.callers[ids.job_of(step.id)] if call.source == job.id), None)
    program, same = programs[scenario], None
    for name in filter(None, [programs.nodes.name(holder), step and step.name]):
        inside = program.children.get(same.id, []) if same else list(program.steps.values())
        same = next((each for each in inside if each.name == name), same)
    note = f"{job.name} runs as part of scenario {entity(program.job).label}, so the plan is for that."
    return Failure(program.job, same, session, (*notes, note))


def _innermost(calls: Calls, failure: Failure) -> Failure:
    """Goes into a step that has one child or only runs one scenario, since the failure must have been there."""
    programs, (job, step, *_) = calls.programs, failure
    entered = set()
    while (place := step.id if step else job.id) not in entered:
        entered.add(place)
        owner = ids.job_of(step.id) if step else job.id
        programs.load([owner])
        program = programs[owner]
        job = program.job if program.job.kind is Kind.SCENARIO else job
        children, actions = (
            program.children.get(step.id if step else None, []),
            program.actions.get(step.id if step else None, []),
        )
        if len(children) == 1 and not actions:
            step = children[0]
        elif job.kind is Kind.LOAD_PLAN and not children and (runs := _scenarios_run(program, step)):
            programs.load(runs)
            job, step = programs[runs[0]].job, None
    return failure._replace(job=job, step=step)


def _scenarios_run(plan: Program, step: StepNode | None) -> list[str]:
    return [call.target for call in plan.calls if step and call.step == step.id]
