"""Simplifies a write with what its conditions, and its tables' keys and mandatory columns, make certain."""

from collections.abc import Collection, Iterable

from odigraph_loaders.sql.equivalence.blocks import QueryBlock, SourceRole, Write
from odigraph_loaders.sql.equivalence.nulls import is_never_null, needed_for_truth
from odigraph_loaders.sql.equivalence.rewrites import make
from odigraph_loaders.sql.equivalence.terms import (
    AGGREGATE,
    ANY_ROW,
    FALSE,
    Replace,
    Term,
    conjuncts,
    has,
    in_order,
)


def without_null_handling(write: Write) -> None:
    """`COALESCE(a, 0)` is `a` where the column is mandatory, or a filter lets no NULL through."""
    present = {source.id for source in write.block.every_source() if source.role is SourceRole.INNER}
    terms = (part for term in write.terms() for part in term.walk())
    write.rewrite(_never_null({each for each in terms if each.type.is_mandatory and each.source in present}))
    for block in write.block.every_block()[::-1]:
        own, kept = {source.id for source in block.sources if source.role is SourceRole.INNER}, list(block.filters)
        for term in block.filters:
            if term.op == "not" and term.args[0].op == "is_null":
                others = {each for other in kept if other != term for each in needed_for_truth(other)}
                kept = [each for each in kept if each != term or term.args[0].args[0] not in others]
        known = {each for term in kept for each in needed_for_truth(term) if each.source in own}
        block.filters = []
        write.rewrite(_never_null(known))
        block.filters = kept


def with_one_name_for_equals(write: Write) -> None:
    """After `a.k = b.k`, both are `a.k`. The order of the sources' ids decides, so align the writes first."""
    for block in write.block.every_block()[::-1]:
        own = {source.id for source in block.sources if source.role is SourceRole.INNER}
        joins = [term for term in block.filters if is_equijoin(term) and all(arg.source in own for arg in term.args)]
        first = {each: group[0] for group in equal_groups(term.args for term in joins) for each in group[1:]}
        block.filters = [term for term in block.filters if term not in joins]
        write.rewrite(lambda term, first=first: first.get(term, term))  # type: ignore[misc]
        block.filters = conjuncts([*block.filters, *(make("=", *pair) for pair in first.items())])
    selected = {source.block: source.id for source in write.block.every_source()}
    for block in write.block.every_block():
        outputs = (part for term in write.terms() for part in term.walk() if part.source == selected.get(block))
        values = list(write.values.values()) if block is write.block else [a for each in outputs for a in each.args]
        _without_needless_keys(block, values)


def is_equijoin(term: Term) -> bool:
    is_between_columns = term.op == "=" and all(arg.op in ("column", "output") for arg in term.args)
    return is_between_columns and term.args[0].type.kind == term.args[1].type.kind and term.args[0] != term.args[1]


def equal_groups(pairs: Iterable[Iterable[Term]]) -> list[list[Term]]:
    groups: list[set[Term]] = []
    for pair in map(set, pairs):
        groups = [*(each for each in groups if not each & pair), pair.union(*(each for each in groups if each & pair))]
    return list(map(in_order, groups))


def _never_null(known: Collection[Term]) -> Replace:
    def is_filled(term: Term) -> bool:
        return is_never_null(term, known.__contains__)

    def change(term: Term) -> Term:
        filled = [at for at, arg in enumerate(term.args) if is_filled(arg)] if known else []
        if term.op == "is_null" and filled:
            return FALSE
        if term.op == "coalesce" and filled:
            return make("coalesce", *term.args[: filled[0] + 1])
        if term.op == "ordered" and 0 in filled:
            return make("ordered", *term.args[:2])
        if term.op == f"{AGGREGATE}count" and filled and len(term.args) == 1:
            return make(term.op, ANY_ROW)
        if term.op == "<=>" and len(filled) == 2:
            return make("=", *term.args)
        if term.op == "concat_ws" and len(filled) == len(term.args) > 1:
            return make("concat", *[part for arg in term.args[1:] for part in (term.args[0], arg)][1:])
        return term

    return change


def _without_needless_keys(block: QueryBlock, selected: list[Term]) -> None:
    """`GROUP BY d.id, d.name` is `GROUP BY d.id`, if that is the key of d."""
    if not block.group:
        return
    keys = list(block.group)
    for key in block.group[::-1]:
        others = [each for each in keys if each != key]
        if others and _is_determined(key, *_determined(block, others)):
            keys = others
    rows = {source.id for source in block.sources if source.role is not SourceRole.SUBQUERY}
    is_idle = rows <= _determined(block, keys)[1] and not has([*selected, *block.having, *block.qualify], AGGREGATE)
    block.group = None if is_idle and not block.having else keys


def _determined(block: QueryBlock, keys: Iterable[Term]) -> tuple[set[Term], set[int]]:
    """Returns the terms that have one value in each group, and the sources that have one row."""
    known, single = set(keys), set[int]()
    conditions = [*block.filters, *(term for each in block.sources if each.role is SourceRole.LEFT for term in each.on)]
    optional = {each.id for each in block.sources if each.role is not SourceRole.INNER}
    while True:
        size = len(known) + len(single)
        for term in (each for each in conditions if each.op == "="):
            for one, other in (term.args, term.args[::-1]):
                holds = term in block.filters or one.source in optional
                known |= {one} if holds and _is_determined(other, known, single) else set()
        for source in block.sources:
            unique = ([source.column(name) for name in key] for key in source.schema.keys)
            if source.role is not SourceRole.FULL and any(known.issuperset(key) for key in unique):
                single.add(source.id)
        if size == len(known) + len(single):
            return known, single


def _is_determined(term: Term, known: set[Term], single: set[int]) -> bool:
    if term in known or term.source in single or term.op in ("literal", "parameter", "now"):
        return True
    return bool(term.args) and not term.source and all(_is_determined(arg, known, single) for arg in term.args)
