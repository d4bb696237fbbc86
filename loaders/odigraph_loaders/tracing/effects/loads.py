"""Adjusts the loads of a command's SQL to the task around it."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from odigraph.logic.form import Formula, Load, LoadMode, Rule
from odigraph_loaders.trace import Table, dataset_id

_Part = TypeVar("_Part", Formula, Rule)
_BIND = re.compile(r'[:#]"?([\w$]+)')


def relined(load: Load, line_of: Callable[[int], int]) -> Load:
    def moved(part: _Part) -> _Part:
        return part._replace(line=part.line and line_of(part.line), source_lines=tuple(map(line_of, part.source_lines)))

    formulas, rules = tuple(moved(each) for each in load.formulas), tuple(moved(each) for each in load.rules)
    return load._replace(line=line_of(load.line or 1), formulas=formulas, rules=rules)


def into_file(query: Load, file: Table, names: Sequence[str], *, append: bool) -> list[Load]:
    """Returns a query's result as the load of a file, whose fields have these names."""
    if len(names) != len(query.columns):
        return []
    columns = tuple(column._replace(name=name) for name, column in zip(names, query.columns, strict=True))
    mode = LoadMode.APPEND if append else LoadMode.REPLACE
    return [query._replace(target=dataset_id(file), mode=mode, columns=columns)]


@lru_cache(maxsize=256)
def fed_by(load: Load, query: Load) -> Load:
    """Returns the load of a target command, in which `:TOTAL` now leads to the source command's formula for TOTAL."""
    shift = len(query.formulas)
    columns = {column.name.upper(): column.formulas for column in reversed(query.columns)}
    bound = {source for formula in query.formulas for source in formula.sources}

    def linked(part: _Part) -> _Part:
        inputs: tuple[int, ...] = tuple(position + shift for position in part.inputs)
        binds: list[int] = [at for name in _BIND.findall(part.text) for at in columns.get(name.upper(), ())]
        if not binds:
            return part._replace(inputs=inputs)
        sources = tuple(source for source in part.sources if source not in bound)
        return part._replace(inputs=(*inputs, *dict.fromkeys(binds)), sources=sources, source_lines=())

    return load._replace(
        columns=tuple(each._replace(formulas=tuple(at + shift for at in each.formulas)) for each in load.columns),
        formulas=(*(each._replace(on_source=True) for each in query.formulas), *(linked(e) for e in load.formulas)),
        rules=(*(each._replace(on_source=True) for each in query.rules), *(linked(each) for each in load.rules)),
    )
