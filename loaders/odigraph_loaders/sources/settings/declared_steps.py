"""Finds the steps that declared flows name, and the gaps that those flows close."""

from collections import defaultdict
from typing import NamedTuple

from odigraph.config import Config, DeclaredFlow
from odigraph.errors import InputError
from odigraph.ids import job_of
from odigraph.iterables import grouped
from odigraph.model import GapNode, JobNode, StepNode, only
from odigraph.step_names import WHOLE_JOB, is_named, numbered_name
from odigraph_loaders.sources.protocol import AssembledGraph


class DeclaredStep(NamedTuple):
    job: JobNode
    step: StepNode | None
    """None where the flow belongs to the job as a whole."""
    gaps: list[GapNode]


class DeclaredSteps:
    def __init__(self, config: Config, graph: AssembledGraph) -> None:
        self._file = config.file
        self._by_id = graph.nodes
        jobs = only(JobNode, graph.nodes.values())
        self._by_name = grouped(jobs, lambda job: job.name.strip().casefold())
        self._steps: dict[str, list[StepNode]] = defaultdict(list)
        self._gaps: dict[str, list[GapNode]] = defaultdict(list)
        wanted = {job.id for flow in config.declared_flows if flow.step for job in self.jobs(flow)}
        for node in graph.steps_and_gaps() if wanted else ():
            if isinstance(node, StepNode) and job_of(node.id) in wanted:
                self._steps[job_of(node.id)].append(node)
            elif isinstance(node, GapNode) and node.job and node.job in wanted:
                self._gaps[node.job].append(node)

    def jobs(self, flow: DeclaredFlow) -> list[JobNode]:
        """`job` is a name, or an id where several jobs share the name."""
        if isinstance(job := self._by_id.get(flow.job or ""), JobNode):
            return [job]
        return self._by_name.get(flow.job.casefold(), []) if flow.job else []

    def find(self, flow: DeclaredFlow) -> list[DeclaredStep]:
        """A name that fits several steps is refused, since closing another step's gap would hide lineage."""
        jobs = self.jobs(flow)
        if flow.step is None:
            return [DeclaredStep(job, None, []) for job in jobs]
        if flow.step == WHOLE_JOB:
            found = [DeclaredStep(job, None, self._gaps[job.id]) for job in jobs]
        else:
            found = [
                DeclaredStep(job, step, [gap for gap in self._gaps[job.id] if gap.step == step.id])
                for job in jobs
                for step in self._steps[job.id]
                if is_named(step, flow.step)
            ]
        # A scenario's step and its only task often share a name, and only the task has gaps.
        found = [each for each in found if each.gaps] or found
        if len(found) > 1:
            spellings = (
                f'job = "{job.id}", step = "{numbered_name(step) if step else WHOLE_JOB}"' for job, step, _ in found
            )
            heading = f"{self._file}: step {flow.step} of {flow.job} could mean {len(found)} steps. Write one of:"
            raise InputError("\n  ".join([heading, *spellings]))
        return found
