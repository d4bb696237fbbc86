"""Chooses the jobs whose runs matter, and simulates each after those that it runs."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from itertools import chain
from operator import attrgetter

from odigraph.checkpoints import checkpoint
from odigraph.impact.breakage import Breakage
from odigraph.impact.circles import Circle, settle
from odigraph.impact.outcomes import Outcome
from odigraph.impact.programs import Programs
from odigraph.impact.simulation import Simulator
from odigraph.iterables import grouped
from odigraph.model import RunEdge, UseEdge
from odigraph.programs import Program, is_call, is_in_block
from odigraph.stores.protocol import Direction
from odigraph.walks import groups_in_order, levels


class SimulatedRuns:
    """A load plan may run thousands of jobs that the change does not touch. Those are never simulated."""

    def __init__(self, programs: Programs, breakage: Breakage) -> None:
        self._snapshot = programs.snapshot
        self._programs = programs
        self._breakage = breakage
        self._struck = breakage.struck().union(breakage.invalid)
        self.outcomes: dict[str, Outcome] = {}
        self._simulator = Simulator(programs, breakage, self.outcomes)

    def simulate_with_callers(self, jobs: Iterable[str], alone: Iterable[str] = ()) -> None:
        """The callers of the jobs in `alone` are not looked for."""
        involved = dict.fromkeys([*chain.from_iterable(levels(jobs, self._callers)), *alone])
        # A block that fails also undoes what the sound routines that it had called did.
        involved = dict.fromkeys(chain.from_iterable(levels(involved, self._called_in_blocks)))
        calls = (call for job in involved for call in self._programs[job].calls)
        self._programs.load(call.target for call in calls if isinstance(call, RunEdge) and call.path == "ko")
        self._simulate(involved, {})

    def add_writers_of(self, datasets: Set[str]) -> None:
        """Simulates the runs again, now with the unharmed jobs in them that clear or fill these datasets."""
        if not datasets:
            return
        # Only a run that meets an error can leave a dataset empty. Thousands of others may call a job that logs.
        harmed = [job for job, outcome in self.outcomes.items() if outcome.first_error]
        within = dict.fromkeys(chain.from_iterable(levels(harmed, self._callees)))
        runs = [job for job in self.outcomes if job in within]
        called = {job: None for run in runs for job in self.outcomes[run].called if job not in self.outcomes}
        if not called:
            return
        programs = self._programs
        calls = grouped((call for job in within for call in programs[job].calls), attrgetter("target"))

        def with_callers(jobs: Iterable[str]) -> dict[str, None]:
            found = levels(jobs, lambda level: (call.source for job in level for call in calls.get(job, ())))
            return dict.fromkeys(chain.from_iterable(found))

        unsimulated = (job for job in within if job not in self.outcomes)
        wanted = with_callers(job for job in unsimulated if not datasets.isdisjoint(programs[job].written))
        added: dict[str, None] = {}
        while called:
            frontier = [job for job in called if job in wanted and job not in added and job not in self.outcomes]
            added |= dict.fromkeys(frontier)
            called = {call.target: None for job in frontier for call in programs[job].calls}
        if added:
            callers = list(filter(with_callers(added).__contains__, self.outcomes))
            self._simulate(dict.fromkeys(callers) | added, {job: self.outcomes.pop(job) for job in callers}, runs)

    def _called_in_blocks(self, jobs: list[str]) -> Iterator[str]:
        self._programs.load(jobs)
        return (call.target for job in jobs for call in self._programs[job].calls if is_in_block(call))

    def _callers(self, jobs: list[str]) -> Iterator[str]:
        """A generic scenario has thousands of callers, and most of them do not give it the table that changes."""
        self._programs.load(jobs)
        generic = (self._programs[job] for job in jobs if self._programs[job].job.variants and job not in self._struck)
        spared = {program.job.id: self._spared_callers(program) for program in generic}
        calls = filter(is_call, self._snapshot.edges(jobs, Direction.IN, RunEdge, UseEdge))
        return (call.source for call in calls if call.step not in spared.get(call.target, ()))

    def _spared_callers(self, program: Program) -> Set[str | None]:
        at_risk = self._simulator.variants_at_risk(program)
        return program.variants_by_caller.keys() - {step for at in at_risk for step in program.job.variants[at]}

    def _callees(self, jobs: list[str]) -> Iterator[str]:
        self._programs.load(jobs)
        return (call.target for job in jobs for call in self._programs[job].calls)

    def _simulate(self, jobs: Collection[str], earlier: Mapping[str, Outcome], runs: Collection[str] = ()) -> None:
        """A job keeps its `earlier` outcome if none of the jobs that it runs makes a new difference to it.

        `runs` are the jobs that were simulated before and may call these.
        """
        known = dict.fromkeys([*runs, *jobs] if earlier else [])
        clearable = {dataset for job in known for dataset in self._programs[job].cleared}
        calls = grouped((call for job in known for call in self._programs[job].calls), attrgetter("target"))

        def simulate(job: str) -> Outcome:
            checkpoint(0)
            program = self._programs[job]
            is_added = program.job.variants and earlier and job not in earlier
            variants = self._as_called(program, {call.step for call in calls[job]}) if is_added else None
            return self._simulator.simulate(program, variants)

        changed: set[str] = set()
        for job, circle in self._callees_first(jobs):
            if circle:
                settle(circle, simulate, self.outcomes)
                changed.update(circle)
            elif job in earlier and not any(call.target in changed for call in self._programs[job].calls):
                self.outcomes[job] = earlier[job]
            else:
                outcome = self.outcomes[job] = simulate(job)
                if job in earlier or (earlier and not outcome.leaves_callers_alone(clearable)):
                    changed.add(job)

    def _as_called(self, program: Program, steps: Set[str | None]) -> set[int] | None:
        """An unharmed job matters only to its callers here, and a generic scenario may have thousands of others."""
        by_caller = program.variants_by_caller
        is_harmed = any(self.outcomes[call.target].harm for call in program.calls if call.target in self.outcomes)
        if is_harmed or not steps <= by_caller.keys():
            return None
        return {number for step in steps for number in by_caller[step]} | set(program.variants_by_target.get(None, ()))

    def _callees_first(self, jobs: Collection[str]) -> Iterator[tuple[str, Circle | None]]:
        """Yields each job after those that it runs. Of a circle of calls it yields one job, with the whole circle."""
        finished: dict[str, None] = {}
        entered: set[str] = set()
        recursive = False
        stack = [(job, False) for job in jobs][::-1]
        while stack:
            job, leaving = stack.pop()
            if leaving:
                finished[job] = None
            elif job in entered:
                recursive = recursive or job not in finished
            elif job in jobs:
                entered.add(job)
                stack += [(job, True), *((call.target, False) for call in self._programs[job].calls)]
        if not recursive:
            yield from ((job, None) for job in finished)
            return
        callees = {job: [call.target for call in self._programs[job].calls] for job in finished}
        position = {job: at for at, job in enumerate(finished)}
        for group in groups_in_order(callees):
            first, *others = members = sorted(group, key=position.__getitem__)
            yield first, {job: callees[job] for job in members} if others or first in callees[first] else None
