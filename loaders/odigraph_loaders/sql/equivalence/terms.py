"""Expressions as immutable values, which are equal if their keys are."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

Value = Fraction | str | bool | datetime | None

AGGREGATE = "aggregate:"
WINDOW = "window:"
"""These start the `op` of a function over many rows, as in `aggregate:sum`."""
MAX_KEY_LENGTH = 500_000


class UnreadableError(Exception):
    """Its message says, in a whole sentence, why a statement has no normal form."""


class TermType(NamedTuple):
    kind: str = ""
    """`number`, `text`, `time` or `boolean`. It is empty if unknown."""
    scale: int | None = None
    """The most decimals of a number."""
    length: int | None = None
    is_padded: bool = False
    is_mandatory: bool = False


@dataclass(frozen=True, slots=True)
class Term:
    """Besides operators and functions, `op` may be one of these, of which the last four have a `source`.

    literal, parameter  `value` is the value or the name.
    column              `value` is its full name, such as main.bronze.sales.amount.
    output              A value that a nested query gives. Its argument is that value's own term.
    matched             An outer join found a row.
    exists              A subquery has a row.
    """

    op: str = field(compare=False)
    args: tuple["Term", ...] = field(compare=False, default=())
    value: Value = field(compare=False, default=None)
    source: int = field(compare=False, default=0)
    type: TermType = field(compare=False, default=TermType())
    key: str = field(init=False)

    def __post_init__(self) -> None:
        key = f"{self.op}{self.source or ''}({','.join(arg.key for arg in self.args) or repr(self.value)})"
        if len(key) > MAX_KEY_LENGTH:
            raise UnreadableError("A formula is too long to compare once its layers are written out.")
        object.__setattr__(self, "key", key)

    @property
    def is_constant(self) -> bool:
        return self.op == "literal"

    def walk(self, *, nested: bool = True) -> Iterator["Term"]:
        """Without `nested`, the walk stays in the term's own query."""
        pending = [self]
        while pending:
            yield (term := pending.pop())
            if nested or term.op != "output":
                pending += term.args


def literal(value: Value | int) -> Term:
    if isinstance(value, bool) or value is None:
        return Term("literal", value=value, type=TermType("" if value is None else "boolean"))
    if isinstance(value, int | Fraction):
        scale = next((digits for digits in range(20) if (Fraction(value) * 10**digits).denominator == 1), None)
        return Term("literal", value=Fraction(value), type=TermType("number", scale))
    return Term("literal", value=value, type=TermType("text" if isinstance(value, str) else "time"))


NULL, TRUE, FALSE, EMPTY = literal(None), literal(True), literal(False), literal("")
ANY_ROW = Term("*")
"""The argument of COUNT(*)."""
GENERATED = Term("generated key", type=TermType("number", 0))

Replace = Callable[[Term], Term]


def output(source: int, inner: Term) -> Term:
    return Term("output", (inner,), source=source, type=inner.type._replace(is_mandatory=False))


def in_order(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: term.key)


def conjuncts(terms: Iterable[Term]) -> list[Term]:
    return in_order({part for term in terms for part in (term.args if term.op == "and" else [term])} - {TRUE})


def has(terms: Iterable[Term], prefix: str) -> bool:
    """Returns whether one of them calls an AGGREGATE, or a WINDOW function, in its own query."""
    return any(part.op.startswith(prefix) for term in terms for part in term.walk(nested=False))


def sources_of(term: Term) -> set[int]:
    return {part.source for part in term.walk(nested=False)} - {0}


def columns_of(terms: Iterable[Term]) -> set[Term]:
    return {part for term in terms for part in term.walk() if part.op == "column"}


def names_of(terms: Iterable[Term]) -> set[str]:
    return {str(column.value) for column in columns_of(terms)}
