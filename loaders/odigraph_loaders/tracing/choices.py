"""Reads a command once for each way in which its run-time conditions and values can turn out."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

MAX_COMBINATIONS = 128
"""Past this many readings, only those that take a new branch or value are made."""
MAX_READINGS = 2_000
MAX_TOTAL_STEPS = 300_000
"""No further reading begins once the code of a command has been followed for this many steps in all."""

Result = TypeVar("Result")


class Choices:
    """The answers of one reading. A question that recurs keeps its answer, so paired branches stay in step."""

    def __init__(self, given: Mapping[Hashable, int] | None = None) -> None:
        self.answers: dict[Hashable, int] = dict(given or {})
        self.open: list[tuple[Hashable, int]] = []
        """The questions that had no answer given, each with how many it can have."""
        self.findings: dict[str, str] = {}
        """What the answers imply: unknown text, and the constant that it was found to equal."""
        self.steps = 0
        self._assumed: list[Hashable] | None = None

    def pick(self, question: Hashable, count: int) -> int:
        if count > 1 and question not in self.answers:
            self.answers[question] = 0
            self.open.append((question, count))
        return min(self.answers.get(question, 0), count - 1)

    def holds(self, question: Hashable) -> bool:
        if self._assumed is None:
            return self.pick(question, 2) == 0
        self._assumed.append(question)
        return True

    @contextmanager
    def assuming(self) -> Iterator[list[Hashable]]:
        """Within it, open conditions hold without making another reading. It yields those that were met."""
        outer, findings = self._assumed, dict(self.findings)
        self._assumed = []
        try:
            yield self._assumed
        finally:
            self._assumed, self.findings = outer, findings


class Explored(NamedTuple, Generic[Result]):
    results: list[Result]
    every_combination: bool = True
    every_branch: bool = True


def explore(
    read: Callable[[Choices], Result], given: Mapping[Hashable, int] | None = None, most: int = MAX_COMBINATIONS
) -> Explored[Result]:
    """Breadth first: every single departure from the first reading, then pairs of them, up to the `most`."""
    first = Choices(given)
    results = [read(first)]
    if not first.open:
        return Explored(results)
    taken = set(first.answers.items())
    waiting, every_combination, steps = deque([first]), True, first.steps
    while waiting:
        earlier = waiting.popleft()
        for position, question, answer in _departures(earlier):
            if len(results) >= most and (question, answer) in taken:
                every_combination = False
                continue
            if len(results) >= MAX_READINGS or steps > MAX_TOTAL_STEPS:
                return Explored(results, every_combination=False, every_branch=False)
            later = {question for question, _ in earlier.open[position:]}
            choices = Choices({q: a for q, a in earlier.answers.items() if q not in later} | {question: answer})
            results.append(read(choices))
            steps += choices.steps + len(choices.answers)
            taken.update(choices.answers.items())
            waiting.append(choices)
    return Explored(results, every_combination)


def _departures(choices: Choices) -> Iterator[tuple[int, Hashable, int]]:
    for position, (question, count) in enumerate(choices.open):
        for answer in range(1, count):
            yield position, question, answer
