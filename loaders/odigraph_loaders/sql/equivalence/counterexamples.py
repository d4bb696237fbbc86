"""Looks for values on which two terms differ. Finding none shows nothing."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

from odigraph_loaders.sql.equivalence.display import shown
from odigraph_loaders.sql.equivalence.evaluation import FAILURES, evaluate, is_computable
from odigraph_loaders.sql.equivalence.flattening import matched
from odigraph_loaders.sql.equivalence.terms import AGGREGATE, WINDOW, Term, Value, columns_of, in_order, literal
from odigraph_loaders.sql.equivalence.types import is_rank

_STEPS = 1_000
_LARGEST_GROUP = 20
_LONGEST_RECORD = 4_000
_MOST_SHOWN = 6
_NUMBERS = [
    Fraction(each) for each in ("0", "1", "2", "3", "7", "12", "-4", "1250", "0.5", "2.35", "10.127", "-1.8765")
]
_TEXTS = ["a", "B", "12", "Ab cd", " x ", "The quick brown fox jumps over the lazy dog, and does so again and again"]
_TIMES = [datetime(2024, 1, 31, 18, 30, 5), datetime(2024, 2, 1), datetime(2024, 2, 15, 9), datetime(2021, 7, 4, 1)]


class SearchContext(NamedTuple):
    conditions: Sequence[Term]
    """They hold for every row on both sides."""
    optional: Collection[int]
    """The sources that may have no row."""
    keys: Collection[Term]
    """What the rows of a group have in common."""


def show_difference(odi: Term, new: Term, context: SearchContext, differ: Callable[[Any, Any], bool]) -> str | None:
    """Returns an example of a difference, which is empty where the columns that they read tell.

    Returns None if none is found.

    A function that cannot be computed here may have any value, as long as both terms call it alike.
    """
    own, other = (set(_inputs(term, context)) for term in (odi, new))
    if all(each.op in ("column", "matched") for each in own ^ other):
        examples = (_Search(odi, new, context, differ, size).example() for size in _group_sizes([odi, new]))
        return next((example for example in examples if example is not None), None)
    if any(each.op == "parameter" for each in own ^ other) and columns_of([odi]) == columns_of([new]):
        return None  # A parameter may hold the other side's constant.
    return "" if _depends_on(odi) != _depends_on(new) else None


def _group_sizes(terms: Sequence[Term]) -> list[int]:
    """`COUNT(*) >= 5` needs a group of five rows."""
    parts = [part for term in terms for part in term.walk()]
    if not any(part.op.startswith(AGGREGATE) for part in parts):
        return [1]
    numbers = {int(part.value) for part in parts if isinstance(part.value, Fraction)}
    return [3, 1, 2, *sorted(number for number in numbers if 3 < number <= _LARGEST_GROUP)[:2]]


def _depends_on(term: Term) -> set[object]:
    found: set[object] = set(columns_of([term]))
    for part in term.walk():
        if part.op in ("partition", "ordered"):
            role = part.args[1].value if part.op == "ordered" else part.op
            found.update((role, column) for column in columns_of([part]))
        elif part.op == "exists":
            found.add(part)
    varies = any(each.op in ("now", "generated key") or each.op.startswith((WINDOW, AGGREGATE)) for each in term.walk())
    is_fixed = not found and not varies and all(is_computable(each) for each in term.walk())
    return found | ({"constant"} if is_fixed else set())


def _inputs(term: Term, context: SearchContext) -> Iterator[Term]:
    if term.source in context.optional:
        yield matched(term.source)
    if is_computable(term):
        yield from (each for arg in term.args for each in _inputs(arg, context))
    else:
        yield term


class _Search:
    """Changes one value at a time in whatever does not hold yet."""

    def __init__(
        self, odi: Term, new: Term, context: SearchContext, differ: Callable[[Any, Any], bool], rows: int
    ) -> None:
        self._terms, self._context, self._differ, self._random = (odi, new), context, differ, Random(0)
        self._own = in_order({each for term in self._terms for each in _inputs(term, context)})
        self._conditions = self._connected()
        every = [odi, new, *self._conditions]
        parts = [part for term in every for part in term.walk()]
        self._fixed = {each for key in context.keys for each in _inputs(key, context)}
        # Oracle's || skips a NULL, and Spark's does not. That is left to a reviewer, who knows if one can occur.
        filled = columns_of(part for part in parts if part.op in ("concat", "concat_ws"))
        constants = [part.value for part in parts if part.is_constant]
        inputs = in_order({*self._own, *(each for own in self._conditions.values() for each in own)})
        self._choices = {each: _choices(each, constants, is_filled=each in filled) for each in inputs}
        first = {each: self._random.choice(choices) for each, choices in self._choices.items()}
        self._rows = [dict(first) for _ in range(rows)]

    def example(self) -> str | None:
        for _ in range(_STEPS):
            broken = [
                (row, inputs)
                for row in self._rows
                for condition, inputs in self._conditions.items()
                if not self._holds(condition, row)
            ]
            if not broken and self._is_different():
                return self._described()
            row, inputs = self._random.choice(broken or [(row, self._own) for row in self._rows])
            if not inputs:
                return None
            chosen = self._random.choice(inputs)
            value = self._random.choice(self._choices[chosen])
            for each in self._rows if chosen in self._fixed or chosen.op not in ("column", "matched") else [row]:
                each[chosen] = value
        return None

    def _connected(self) -> dict[Term, list[Term]]:
        """Returns the conditions that bear on the terms, each with its inputs."""
        waiting = {each: in_order(set(_inputs(each, self._context))) for each in self._context.conditions}
        found, known = dict[Term, list[Term]](), set(self._own)
        while near := [each for each, inputs in waiting.items() if not known.isdisjoint(inputs)]:
            found |= {each: waiting.pop(each) for each in near}
            known.update(*found.values())
        return found

    def _holds(self, condition: Term, row: dict[Term, Value]) -> bool:
        try:
            return evaluate(condition, row, self._rows, self._context.optional) is True
        except FAILURES:
            return False

    def _is_different(self) -> bool:
        try:
            odi, new = (evaluate(term, self._rows[0], self._rows, self._context.optional) for term in self._terms)
            return (odi is None or new is None or type(odi) is type(new)) and self._differ(odi, new)
        except FAILURES:
            return False

    def _described(self) -> str:
        def values(term: Term) -> str:
            found = [evaluate(term, row, self._rows, self._context.optional) for row in self._rows]
            return ", ".join(shown(literal(each))[:80] for each in (found[:1] if term in self._fixed else found))

        columns = [each for each in self._own if each.op != "matched"]
        return "; ".join(f"{shown(each)} = {values(each)}" for each in columns[:_MOST_SHOWN])


def _choices(term: Term, constants: Iterable[Value], *, is_filled: bool) -> list[Value]:
    kind, scale, length, is_padded, is_mandatory = term.type
    if term.op in ("matched", "exists") or kind == "boolean":
        return [True, True, False]
    numbers, texts, times = list(_NUMBERS), list(_TEXTS), list(_TIMES)
    for value in constants:
        if isinstance(value, Fraction):
            numbers += [value, value + 1, value - 1, value + Fraction(1, 100)]
        elif isinstance(value, datetime):
            times += [value, value + timedelta(hours=5), value - timedelta(days=1)]
        elif isinstance(value, str):
            texts += [value, value.lower(), value.replace("%", "x").replace("_", "x")]
    # A record of a fixed-width file is as long as the positions that are cut from it.
    texts.append("".join(map(str, range(min(int(max(numbers)), _LONGEST_RECORD) // 2))))
    texts = [text.rstrip() if is_padded else text for text in (each[:length] for each in texts) if text.strip()]
    numbers = [each for each in numbers if scale is None or (each * 10**scale).denominator == 1]
    if is_rank(term):
        return list(dict.fromkeys(each for each in numbers if each >= 1))
    by_kind: dict[str, list[Any]] = {"number": numbers, "text": texts, "time": times}
    found = list(dict.fromkeys(by_kind.get(kind) or [*numbers, *texts, *times, True, False]))
    return found if is_mandatory or is_filled or term.op == "now" else [*found, *[None] * (len(found) // 5 + 1)]
