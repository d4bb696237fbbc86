"""Loads ODI's objects on every core."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from odigraph.config import SuppressedFlows
from odigraph.model import JOB_KINDS
from odigraph_loaders.failures import contained, described
from odigraph_loaders.harvest.pieces import Piece, pack
from odigraph_loaders.parallel import map_in_order
from odigraph_loaders.repository.objects import Head, Repository
from odigraph_loaders.sources.fragment import Fragment, FragmentLoader, bare_job
from odigraph_loaders.sources.protocol import Amendment
from odigraph_loaders.sources.shared.job_index import origin_of
from odigraph_loaders.trace import Gap

_MIN_OBJECTS_FOR_WORKERS = 40


@dataclass(frozen=True, eq=False)
class PieceMaker:
    """Does all that is done for one object of a loader's kinds."""

    repository: Repository
    loader: FragmentLoader
    amendments: Sequence[Amendment]
    suppressed: Sequence[SuppressedFlows]

    def __call__(self, head: Head) -> Piece:
        bundle = self.repository.load(head)
        fragment = self.loader.load(bundle)
        for amend in self.amendments:
            amend(fragment, bundle)
        return pack(fragment, self.suppressed)


class ObjectLoader:
    """Hands each object to what makes the pieces of its table."""

    def __init__(self, repository: Repository, makers: Mapping[str, Callable[[Head], Piece]]) -> None:
        self._repository = repository
        self._makers = makers

    def heads(self) -> list[Head]:
        """A procedure's scenarios follow it, so that one worker meets the SQL that they share."""
        heads = [head for table in self._makers for head in self._repository.heads(table)]
        positions = {head.id: position for position, head in enumerate(heads)}

        def place(head: Head) -> int:
            design = origin_of(head, self._repository)[1] if head.table == "SNP_SCEN" else None
            return positions[design.id if design and design.table == "SNP_TRT" else head.id]

        return sorted(heads, key=place)

    def __call__(self, head: Head) -> Piece:
        gaps: list[Gap] = []
        with contained(described(head), gaps.append):
            return self._makers[head.table](head)
        return pack(_unreadable(head, gaps[0]))


def _unreadable(head: Head, gap: Gap) -> Fragment:
    fragment = Fragment()
    job = head.id if head.id.partition(":")[0] in JOB_KINDS else None
    if job:
        fragment.add_object(head, bare_job(head))
    fragment.add_gap(job, None, gap, file=None if job else head.id)
    fragment.coverage["gap"] += 1
    return fragment


def load_objects(loader: ObjectLoader, heads: Sequence[Head], workers: int) -> Iterator[Piece]:
    """Yields the pieces in the order of `heads`, however many workers there are."""
    return map_in_order(loader, heads, 1 if len(heads) < _MIN_OBJECTS_FOR_WORKERS else workers, takes_part=True)
