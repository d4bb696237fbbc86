"""Loads jobs as programs: whole for those who read their code, and compact for a simulation."""

from collections.abc import Iterable, Sequence

from odigraph.checkpoints import checkpoint
from odigraph.impact.breakage import Subject
from odigraph.iterables import batched
from odigraph.model import Edge, StepNode
from odigraph.programs import Program, build_programs, is_call
from odigraph.queries.reader import Nodes
from odigraph.stores.packing import PackedProgram
from odigraph.stores.protocol import Direction, Snapshot, actions_of

_JOBS_PER_FETCH = 1_000
"""A question can be stopped between two fetches."""
_BYTES_PER_ROW = 60
"""About what a packed step or edge takes, so that a checkpoint counts a program as the rows that it stands for."""


class Programs:
    """Loads jobs in batches: a few round trips, however many jobs."""

    def __init__(self, snapshot: Snapshot, nodes: Nodes) -> None:
        self.snapshot = snapshot
        self.nodes = nodes
        self.loaded: dict[str, Program] = {}

    def __getitem__(self, job: str) -> Program:
        return self.loaded[job]

    def called_by(self, call: Edge) -> list[Program]:
        """The variants of the job that a call runs, or else all of it."""
        return self.loaded[call.target].as_called_by(call.step)

    def gaps_of(self, job: str) -> list[str]:
        """Returns the ids of a job's gaps, or none if the job was not loaded."""
        program = self.loaded.get(job)
        return program.gaps if program else []

    def raises(self, program: Program, step: StepNode) -> bool:
        """Whether a step fails on purpose, in its own code or in that of a procedure that it runs."""
        jobs = [call.target for call in program.actions_under(step.id) if is_call(call)]
        self.load(jobs)
        called = map(self.loaded.__getitem__, jobs)
        tasks = [step, *program.children.get(step.id, ())]
        tasks += [task for callee in called for task in callee.children.get(None, ()) if not task.branching]
        return any(task.raises and not task.ignores_errors for task in tasks)

    def load(self, jobs: Iterable[str]) -> None:
        if missing := [job for job in dict.fromkeys(jobs) if job not in self.loaded]:
            self.nodes.load(missing)
            self.loaded |= self._read(missing)

    def _read(self, jobs: Sequence[str]) -> dict[str, Program]:
        contents = self.nodes.load_contents(jobs)
        return build_programs(map(self.nodes.job, jobs), contents, actions_of(self.snapshot, jobs, Direction.OUT))


class CompactPrograms(Programs):
    """Takes the programs that the store keeps packed. Their steps lack all that a simulation does not read.

    A job that the store has not packed, as in a graph of an earlier format, is read whole.
    """

    def __init__(self, snapshot: Snapshot, nodes: Nodes, subjects: Iterable[Subject]) -> None:
        super().__init__(snapshot, nodes)
        self._columns = any(subject.strikes_columns for subject in subjects)

    def _read(self, jobs: Sequence[str]) -> dict[str, Program]:
        programs: dict[str, Program] = {}
        for batch in batched(jobs, _JOBS_PER_FETCH):
            for job, record in self.snapshot.packed_programs(batch).items():
                checkpoint(len(record) // _BYTES_PER_ROW)
                programs[job] = PackedProgram(self.nodes.job(job), record, columns=self._columns)
        if others := [job for job in jobs if job not in programs]:
            programs |= super()._read(others)
        self.nodes.note_programs(programs)
        return programs
