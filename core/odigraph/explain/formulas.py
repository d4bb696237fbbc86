"""Follows a load's formulas to the columns of real tables, through any work tables of its job."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from odigraph import ids
from odigraph.explain.answer import Filling
from odigraph.explain.library import LoadLibrary, PlacedLoad
from odigraph.logic.form import Formula, Rule
from odigraph.sql_spelling import ANY_QUOTED_NAME, code_only

_NAME = rf"(?:[\w$#]+|{ANY_QUOTED_NAME})"
_PLAIN_NAME = re.compile(rf"[:#]?{_NAME}(?:\.{_NAME})*")
# Outside its strings, a constant such as TO_DATE('2400', 'YYYY') or -1 has only these words and signs.
_CONSTANT = re.compile(
    r"(?:[\d\s.,()+*/|-]++|\b(?:NULL|DATE|TIMESTAMP|TRUE|FALSE|TO_(?:DATE|TIMESTAMP|NUMBER|CHAR))\b)*+", re.IGNORECASE
)
_SEQUENCE = re.compile(r"NEXTVAL|CURRVAL|NEXT VALUE FOR", re.IGNORECASE)
_VARIABLE = re.compile(r"(?<![\w$])#\w|odiRef\.")

Position = tuple[PlacedLoad, int]
"""A load, with the position of one of its formulas."""


class ReachedFormula(NamedTuple):
    """A formula as a walk reaches it. `sources` leave out the columns of work tables."""

    depth: int
    placed: PlacedLoad
    formula: Formula
    name: str
    sources: list[str]


def walk(
    library: LoadLibrary, roots: Sequence[tuple[Position, str]], seen: set[Position], depth: int = 0
) -> Iterator[ReachedFormula]:
    """Each formula that is not in `seen`, once, before those that it names. Each root comes with its column's name."""
    pending = [(position, name, depth) for position, name in reversed(roots)]
    while pending:
        position, name, depth = pending.pop()
        if position not in seen:
            seen.add(position)
            placed, formula = position[0], position[0].load.formulas[position[1]]
            inputs, sources = named_by(library, placed, formula)
            yield ReachedFormula(
                depth, placed, formula, name if name and placed.load.query is None else formula.name or name, sources
            )
            pending += ((each, own, depth + 1) for each, own in reversed(inputs))


def named_by(
    library: LoadLibrary, placed: PlacedLoad, part: Formula | Rule
) -> tuple[list[tuple[Position, str]], list[str]]:
    """The formulas and the real columns that a formula or a rule names."""
    inputs, sources = [((placed, at), "") for at in part.inputs], []
    for source in part.sources:
        fillers = library.fillers(placed, ids.dataset_of(source))
        if fillers is None:
            sources.append(source)
        elif ids.is_column(source):
            *_, table, name = ids.parts(source)
            columns = ((each, each.columns.get(name.upper())) for each in fillers)
            inputs += [((each, at), f"{table}.{name}") for each, column in columns if column for at in column.formulas]
    return inputs, sources


def filling_of(steps: Iterable[ReachedFormula]) -> Filling:
    """What kind of value a column's formulas give it."""
    every = list(steps)
    if not every:
        return Filling.UNKNOWN
    if any(step.sources for step in every):
        is_copy = all(_PLAIN_NAME.fullmatch(step.formula.text) for step in every)
        return Filling.COPY if is_copy else Filling.COMPUTED
    leaves = [step for step, after in pairwise(every) if after.depth <= step.depth] + every[-1:]
    texts = [step.formula.text for step in leaves]
    if any(_SEQUENCE.search(code_only(text)) for text in texts):
        return Filling.SEQUENCE
    if any(_VARIABLE.search(text) for text in texts):
        return Filling.VARIABLE
    is_constant = all(_CONSTANT.fullmatch(code_only(text)) for text in texts)
    inner = (step for step, after in pairwise(every) if after.depth > step.depth)
    is_passed_on = all(_PLAIN_NAME.fullmatch(step.formula.text.removesuffix("()")) for step in inner)
    return Filling.CONSTANT if is_constant and is_passed_on else Filling.COMPUTED
