"""Gathers each job's steps and actions as a graph streams past, to pack its program once all have been seen."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import ContainsEdge, Edge, JobNode, Node, StepNode, only
from odigraph.programs import Action, BuiltProgram
from odigraph.stores.packing import compact_step, pack_program


class ProgramCollector:
    """Collects each job's steps and actions. It compresses them, since a graph may not fit in memory."""

    def __init__(self) -> None:
        self._jobs: dict[str, JobNode] = {}
        self._records: defaultdict[str, list[bytes]] = defaultdict(list)

    def add_nodes(self, nodes: list[Node]) -> None:
        self._jobs |= {job.id: job for job in only(JobNode, nodes)}
        for job, steps in grouped(map(compact_step, only(StepNode, nodes)), lambda step: ids.job_of(step.id)).items():
            self._keep(job, steps)

    def add_edges(self, edges: Iterable[Edge]) -> None:
        for job, own in grouped((edge for edge in edges if edge.source in self._jobs), attrgetter("source")).items():
            self._keep(job, own)

    def packed(self) -> Iterator[tuple[str, bytes]]:
        for id_, job in self._jobs.items():
            records = [record for kept in self._records.pop(id_, ()) for record in pickle.loads(zlib.decompress(kept))]
            steps = {step.id: step for step in only(StepNode, records)}
            held = [edge.target for edge in only(ContainsEdge, records)]
            gaps = [node for node in held if node not in steps]
            actions = [record for record in records if isinstance(record, Action)]
            if packed := pack_program(BuiltProgram(job, (steps[id_] for id_ in held if id_ in steps), gaps, actions)):
                yield id_, packed

    def _keep(self, job: str, records: list[StepNode] | list[Edge]) -> None:
        self._records[job].append(zlib.compress(pickle.dumps(records), 1))
