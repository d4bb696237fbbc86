"""How a job's run ends after the change."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct, field

from odigraph.impact.findings import Trail
from odigraph.model import WriteEdge
from odigraph.programs import Action

ClearedDatasets = Mapping[str, WriteEdge]
"""The datasets that are empty at some point of a run, each with the statement that cleared it. Never mutated."""


StepEnding = tuple[ClearedDatasets, Trail | None]
"""How a step ends: what is empty then, and its failure. It is a plain tuple, since every step makes one."""
LostActions = tuple[Sequence[Action], Trail]
"""Some actions, with the error that prevents or undoes them."""


class OpenChange(NamedTuple):
    """A change to a dataset's rows that a rollback would undo."""

    write: WriteEdge
    clearing: WriteEdge | None
    """The statement that had left the dataset empty before it."""


class Outcome(Struct, gc=False):
    failure: Trail | None = None
    swallowed: list[tuple[Trail, str]] = field(default_factory=list)
    """Errors after which the job goes on, each with why."""
    recreated: dict[str, Trail] = field(default_factory=dict)
    on_error_path: Trail | None = None
    """A failure in a step that runs only when another has failed."""
    skipped: list[LostActions] = field(default_factory=list)
    """Actions that a normal run completes and this one does not."""
    rolled_back: list[LostActions] = field(default_factory=list)
    """Writes earlier in a step that then fails, outside PL/SQL. They last only if the step commits them."""
    uncommitted: dict[str, OpenChange] = field(default_factory=dict)
    """What a stored routine leaves for its caller to commit."""
    commits: bool = False
    cleared_if_caught: ClearedDatasets | None = None
    """For a stored routine that fails: nothing is rolled back if its caller handles the error."""
    interrupted: list[LostActions] = field(default_factory=list)
    """Actions that run in parallel with a failure, which may stop them."""
    entered: set[str | None] = field(default_factory=lambda: {None})
    """The steps that start. None stands for the job itself."""
    finished: list[str] = field(default_factory=list)
    """The steps that surely end before the run's first error."""
    errors: dict[str, bool] = field(default_factory=dict)
    """The steps that meet an error, each with whether it fails."""
    beside_failure: set[str] = field(default_factory=set)
    """The children of parallel steps that a sibling's failure may stop."""
    cleared: ClearedDatasets = field(default_factory=dict)
    filled: set[str] = field(default_factory=set)
    first_error: Trail | None = None
    """Caught or not, its own or in a job that it runs."""
    empty_at_error: dict[str, Trail] = field(default_factory=dict)
    called: list[str] = field(default_factory=list)
    """The jobs that it gets as far as running."""
    by_caller: dict[str, "Outcome"] = field(default_factory=dict)
    """For the steps that call only some of the job's variants, how those end."""
    of_spared_caller: Callable[[str], "Outcome | None"] | None = None
    """Gives the same for a step whose variants the change cannot harm."""

    def as_called_by(self, step: str | None) -> "Outcome | None":
        """Returns None if the step runs all of the job."""
        if not (step and self.of_spared_caller):
            return None
        return self.by_caller.get(step) or self.of_spared_caller(step)

    @property
    def harm(self) -> int:
        """How much its callers have to reckon with. Zero if they run as before."""
        own = 4 * bool(self.failure) + 2 * bool(self.first_error) + bool(self.on_error_path)
        return own + sum(outcome.harm for outcome in self.by_caller.values()) if self.by_caller else own

    def leaves_callers_alone(self, clearable: Set[str]) -> bool:
        """Whether a caller's run is the same as if this job did nothing, given the datasets that any run clears."""
        is_eventful = self.harm or self.cleared or self.commits or self.uncommitted or self.recreated
        return not is_eventful and self.filled.isdisjoint(clearable)


def nearest(trails: Iterable[Trail | None]) -> Trail | None:
    return min(filter(None, trails), key=attrgetter("distance"), default=None)


def worst_of(outcomes: Sequence[Outcome]) -> Outcome:
    """Merges several runs of one job. Only those that go wrong count, if there are any."""
    counted = [outcome for outcome in outcomes if outcome.harm or outcome.recreated] or outcomes
    worst = Outcome(
        failure=nearest(outcome.failure for outcome in counted),
        on_error_path=nearest(outcome.on_error_path for outcome in counted),
        first_error=nearest(outcome.first_error for outcome in counted),
        called=[job for outcome in outcomes for job in outcome.called],
        cleared={dataset: edge for outcome in counted for dataset, edge in outcome.cleared.items()},
    )
    for outcome in counted:
        worst.swallowed += outcome.swallowed
        worst.recreated |= outcome.recreated
        worst.skipped += outcome.skipped
        worst.rolled_back += outcome.rolled_back
        worst.interrupted += outcome.interrupted
        worst.entered |= outcome.entered
        worst.finished += outcome.finished
        worst.errors |= outcome.errors
        worst.beside_failure |= outcome.beside_failure
        worst.filled |= outcome.filled
        worst.empty_at_error |= outcome.empty_at_error
    return worst
