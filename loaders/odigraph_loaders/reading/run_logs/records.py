"""What the run logs say, as plain records. Times are ISO 8601, on the repository's own clock."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

DEFAULT_PERIOD = timedelta(days=90)


class RunSubject(NamedTuple):
    """What ran. A design that is run straight from ODI Studio is known only by its session's name."""

    kind: Literal["scenario", "load_plan", "design"]
    name: str
    version: str
    context: str


class Tally(NamedTuple):
    runs: int
    failures: int
    last: str
    last_success: str | None
    seconds: int
    """The sum over the `timed` runs."""
    timed: int
    rows: int
    """The sum over the `counted` runs."""
    counted: int
    without_caller: int
    """Runs that no session or load plan started."""

    def plus(self, other: "Tally") -> "Tally":
        return Tally(
            self.runs + other.runs,
            self.failures + other.failures,
            max(self.last, other.last),
            max(self.last_success or "", other.last_success or "") or None,
            self.seconds + other.seconds,
            self.timed + other.timed,
            self.rows + other.rows,
            self.counted + other.counted,
            self.without_caller + other.without_caller,
        )


class LoggedRuns(NamedTuple):
    """The runs of a job, or of its step with the number `step`. Several records may be about the same one."""

    subject: RunSubject
    step: str | None
    tally: Tally


class LoggedCommand(NamedTuple):
    """With its literals masked."""

    target: str
    source: str


class LoggedTask(NamedTuple):
    """The distinct commands that a scenario's task has run without error."""

    subject: RunSubject
    step: str
    task: str
    commands: tuple[LoggedCommand, ...]
    complete: bool
    """False if there were more than are kept."""


class FailedSession(NamedTuple):
    subject: RunSubject
    number: str
    began: str
    place: str | None
    """The number of the step that failed, such as "3", with that of its task if it was logged: "3.20"."""


class RunHistory(NamedTuple):
    period: tuple[str, str] | None = None
    """From the first run that the logs hold to the last. None means that usage is unknown."""
    runs: Sequence[LoggedRuns] = ()
    tasks: Sequence[LoggedTask] = ()
    failures: Sequence[FailedSession] = ()


def beyond(exported: RunHistory, live: RunHistory) -> RunHistory:
    """Leaves out the exported runs that their repository still holds, going by when the last one began."""
    first = live.period[0] if live.period else ""
    last = {(runs.subject, runs.step): runs.tally.last for runs in live.runs}
    older_or_newer = (r for r in exported.runs if not first <= r.tally.last <= last.get((r.subject, r.step), ""))
    return exported._replace(runs=list(older_or_newer))


def combine(histories: Iterable[RunHistory]) -> RunHistory:
    known = [history for history in histories if history.period]
    times = [time for history in known for time in history.period or ()]
    return RunHistory(
        (min(times), max(times)) if times else None,
        [runs for history in known for runs in history.runs],
        [task for history in known for task in history.tasks],
        [failure for history in known for failure in history.failures],
    )
