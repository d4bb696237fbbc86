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
    """Holds the answers of one reading. A question that recurs keeps its answer, so paired branches stay in step."""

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
        """Lets open conditions hold for a while, without making another reading. Yields those that were met."""
        outer, findings = self._assumed, dict(self.findings)
        self._assumed = []
        try:
            yield self._assumed
        finally:
            self._assumed, self.findings = outer, findings


class Exploration:
    """Yields the choices of each reading. A reading must be over before the next is asked for.

    It goes breadth first: every single departure from the first reading, then pairs of them, up to the `most`.
    """

    def __init__(self, given: Mapping[Hashable, int] | None = None, most: int = MAX_COMBINATIONS) -> None:
        self._given, self._most = given, most
        self.every_combination = True
        self.every_branch = True

    def __iter__(self) -> Iterator[Choices]:
        yield (first := Choices(self._given))
        if not first.open:
            return
        taken = set(first.answers.items())
        waiting, readings, steps = deque([first]), 1, first.steps
        while waiting:
            earlier = waiting.popleft()
            for position, question, answer in _departures(earlier):
                if readings >= self._most and (question, answer) in taken:
                    self.every_combination = False
                    continue
                if readings >= MAX_READINGS or steps > MAX_TOTAL_STEPS:
                    self.every_combination = self.every_branch = False
                    return
                later = {question for question, _ in earlier.open[position:]}
                yield (
                    choices := Choices(
                        {q: a for q, a in earlier.answers.items() if q not in later} | {question: answer}
                    )
                )
                readings += 1
                steps += choices.steps + len(choices.answers)
                taken.update(choices.answers.items())
                waiting.append(choices)


class ExplorationResult(NamedTuple, Generic[Result]):
    results: list[Result]
    every_combination: bool
    every_branch: bool


def explore(
    read: Callable[[Choices], Result], given: Mapping[Hashable, int] | None = None, most: int = MAX_COMBINATIONS
) -> ExplorationResult[Result]:
    """Makes all the readings of an Exploration, and gathers their results."""
    exploration = Exploration(given, most)
    results = [read(choices) for choices in exploration]
    return ExplorationResult(results, exploration.every_combination, exploration.every_branch)


def _departures(choices: Choices) -> Iterator[tuple[int, Hashable, int]]:
    for position, (question, count) in enumerate(choices.open):
        for answer in range(1, count):
            yield position, question, answer
