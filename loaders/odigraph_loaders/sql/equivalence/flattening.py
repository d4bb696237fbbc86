"""Takes the layers out of a write, so that the way in which it was split into queries is no difference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from odigraph_loaders.sql.equivalence.blocks import Action, BlockSource, QueryBlock, SourceRole, Write
from odigraph_loaders.sql.equivalence.nulls import needed_for_truth, needed_for_value
from odigraph_loaders.sql.equivalence.rewrites import make, rebuilt
from odigraph_loaders.sql.equivalence.terms import (
    AGGREGATE,
    FALSE,
    NULL,
    TRUE,
    WINDOW,
    Replace,
    Term,
    TermType,
    UnreadableError,
    conjuncts,
    has,
    sources_of,
)

_MOST_STEPS = 1_000


def flattened(write: Write) -> Iterator[Write]:
    """Changes the write. An INSERT of a UNION ALL gives one write for each branch."""
    write.rewrite(lambda term: term)
    if all(_Flattener(write).step() for _ in range(_MOST_STEPS)):
        raise UnreadableError("It has too many layers to compare.")
    block = write.block
    unions = [each for each in block.sources if each.role is SourceRole.INNER and each.block and each.block.is_union]
    if write.action is not Action.INSERT or len(unions) != 1 or not _is_plain(block, write.values.values()):
        yield write
        return
    for branch in unions[0].block.sources if unions[0].block else ():
        part = write.copy()
        part.block.sources[block.sources.index(unions[0])].block = QueryBlock(
            [replace(branch, role=SourceRole.INNER)]
        ).copy()
        part.rewrite(_in_branch(branch))
        yield from flattened(part)


def matched(source: int) -> Term:
    return Term("matched", source=source, type=TermType("boolean"))


def _is_plain(block: QueryBlock, selected: Iterable[Term]) -> bool:
    """Returns whether the query only joins, filters and computes."""
    return block.group is None and not (block.qualify or block.limit or block.is_union or has(selected, WINDOW))


def _unwrapped(source: BlockSource) -> Replace:
    return lambda term: term.args[0] if term.op == "output" and term.source == source.id else term


def _in_branch(branch: BlockSource) -> Replace:
    return lambda term: next((arg for arg in term.args if term.op == "either" and arg.source == branch.id), term)


class _Flattener:
    def __init__(self, write: Write) -> None:
        self._write = write
        self._named: set[int] = set()
        selected: defaultdict[int, set[Term]] = defaultdict(set)
        for term in (part for whole in set(write.terms()) for part in whole.walk() if part.source):
            self._named.add(term.source)
            selected[term.source].update(term.args)
        self._selected: Mapping[QueryBlock, set[Term]] = {write.block: set(write.values.values())} | {
            source.block: selected[source.id] for source in write.block.every_source() if source.block
        }
        self._tested = {each.block for each in write.block.every_source() if each.role is SourceRole.SUBQUERY}

    def step(self) -> bool:
        """Makes one change, innermost first. False if none is left."""
        rules = (
            self._prune,
            self._join_type,
            self._splice,
            self._lift_outer,
            self._absorb,
            self._push,
            self._ungroup,
            self._lift_constants,
        )
        blocks = self._write.block.every_block()[::-1]
        return any(rule(block, source) for block in blocks for source in block.sources for rule in rules) or any(
            map(self._filter_early, blocks)
        )

    def _prune(self, block: QueryBlock, source: BlockSource) -> bool:
        if source.role is not SourceRole.SUBQUERY or source.id in self._named:
            return False
        block.sources.remove(source)
        return True

    def _join_type(self, block: QueryBlock, source: BlockSource) -> bool:
        """`a LEFT JOIN b … WHERE b.x = 1` is an inner join, and `… WHERE b.key IS NULL` is NOT EXISTS."""
        if source.role not in (SourceRole.LEFT, SourceRole.FULL):
            return False
        found = matched(source.id)
        needed = {each.source for term in block.filters for each in needed_for_truth(term)}
        if source.role is SourceRole.FULL:
            if source.id in needed:
                for each in (each for each in block.sources if each.role is SourceRole.FULL):
                    each.role, each.on = (SourceRole.INNER, []) if each is source else (SourceRole.LEFT, each.on)
                self._write.rewrite(lambda term: TRUE if term == found else term)
            return source.id in needed
        if source.id in needed or found in block.filters:
            block.filters, source.role, source.on = [*block.filters, *source.on], SourceRole.INNER, []
            self._write.rewrite(lambda term: TRUE if term == found else term)
            return True
        on, filled = source.on, {each for term in source.on for each in needed_for_truth(term)}

        def as_test(term: Term) -> Term:
            column = term.args[0] if term.op == "is_null" else NULL
            is_test = column.source == source.id and (column in filled or column.type.is_mandatory)
            return make("not", found) if is_test else term

        source.on = []
        if has_changed := any(as_test(part) != part for term in self._write.terms() for part in term.walk()):
            self._write.rewrite(as_test)
        if make("not", found) not in block.filters:
            source.on = on
            return has_changed
        block.sources.remove(source)
        self._write.rewrite(lambda term: term if term.source != source.id else FALSE if term == found else NULL)
        source.role = SourceRole.INNER
        block.sources.append(subquery := BlockSource(SourceRole.SUBQUERY, block=QueryBlock([source], on)))
        block.filters = [*block.filters, make("not", Term("exists", source=subquery.id, type=TermType("boolean")))]
        return True

    def _splice(self, block: QueryBlock, source: BlockSource) -> bool:
        """`FROM (SELECT … FROM a, b WHERE c) x, d` is `FROM a, b, d WHERE c`."""
        child = source.block
        if not (child and source.role is SourceRole.INNER and _is_plain(child, self._selected[child])):
            return False
        if len(block.sources) > 1 and any(each.role is SourceRole.FULL for each in child.sources):
            return False
        block.sources = [*(each for each in block.sources if each is not source), *child.sources]
        block.filters = [*block.filters, *child.filters]
        self._write.rewrite(_unwrapped(source))
        return True

    def _lift_outer(self, block: QueryBlock, source: BlockSource) -> bool:
        """`LEFT JOIN (SELECT … FROM b WHERE c) ON d` is `LEFT JOIN b ON c AND d`."""
        child = source.block
        if not (
            child and source.role in (SourceRole.LEFT, SourceRole.FULL) and _is_plain(child, self._selected[child])
        ):
            return False
        if len(child.sources) != 1 or child.sources[0].role is not SourceRole.INNER:
            return False
        if source.role is SourceRole.FULL and child.filters:
            return False
        inner, unwrap = child.sources[0], rebuilt(_unwrapped(source))
        for each in block.sources:
            each.on = list(map(unwrap, each.on)) if each is source or each.role is SourceRole.FULL else each.on
        inner.role, inner.on = source.role, [*source.on, *child.filters]
        block.sources[block.sources.index(source)] = inner

        def lifted(term: Term) -> Term:
            if term.source != source.id:
                return term
            if term.op == "matched":
                return matched(inner.id)
            # A constant of the joined query is NULL in a row that found no match.
            value = term.args[0]
            is_strict = any(each.source == inner.id for each in needed_for_value(value))
            return value if is_strict else make("case", matched(inner.id), value, NULL)

        self._write.rewrite(lifted)
        return True

    def _absorb(self, block: QueryBlock, source: BlockSource) -> bool:
        """A query that only filters and computes on a grouped or windowed one becomes a part of that."""
        child = source.block
        if (
            not child
            or block.sources != [source]
            or source.role is not SourceRole.INNER
            or child.is_union
            or child.limit
        ):
            return False
        is_windowed = bool(child.qualify) or has(self._selected[child], WINDOW)
        has_windows = bool(block.qualify) or has([*self._selected[block], *block.limit], WINDOW)
        if block.group is not None or (is_windowed and has_windows) or (child.group is None and not is_windowed):
            return False
        own = block.filters
        block.sources, block.filters, block.group = child.sources, child.filters, child.group
        block.having = child.having if is_windowed else [*child.having, *own]
        block.qualify = [*child.qualify, *own] if is_windowed else block.qualify
        self._write.rewrite(_unwrapped(source))
        return True

    def _push(self, block: QueryBlock, source: BlockSource) -> bool:
        """A condition on the rows of one nested query goes into that query."""
        child = source.block
        if not child or child.limit or source.role not in (SourceRole.INNER, SourceRole.LEFT):
            return False
        is_windowed = bool(child.qualify) or has(self._selected[child], WINDOW)
        conditions = block.filters if source.role is SourceRole.INNER else source.on
        own = [term for term in conditions if sources_of(term) == {source.id}]
        if not own:
            return False
        rest, pushed = [term for term in conditions if term not in own], list(map(rebuilt(_unwrapped(source)), own))
        block.filters, source.on = (rest, []) if source.role is SourceRole.INNER else (block.filters, rest)
        if child.is_union:
            for branch in child.sources:
                inner = BlockSource(block=branch.block)
                self._filter_branch(branch, inner, pushed)
        elif is_windowed:
            child.qualify = conjuncts([*child.qualify, *pushed])
        elif child.group is not None:
            child.having = conjuncts([*child.having, *pushed])
        else:
            child.filters = conjuncts([*child.filters, *pushed])
        return True

    def _filter_branch(self, branch: BlockSource, inner: BlockSource, conditions: list[Term]) -> None:
        """Wraps the branch in a query that has the conditions, which later steps take out again."""

        def of_inner(term: Term) -> Term:
            return replace(term, source=inner.id) if term.op == "output" and term.source == branch.id else term

        filters = list(map(rebuilt(of_inner), map(rebuilt(_in_branch(branch)), conditions)))
        self._write.rewrite(lambda term: replace(term, args=(of_inner(term),)) if term.source == branch.id else term)
        branch.block = QueryBlock([inner], filters)

    def _ungroup(self, block: QueryBlock, source: BlockSource) -> bool:
        """DISTINCT does nothing to rows that are grouped by what it selects."""
        child = source.block
        if not child or not child.group or block.sources != [source] or source.role is not SourceRole.INNER:
            return False
        if not block.group or block.having or has([*self._selected[block], *block.qualify], AGGREGATE):
            return False
        is_idle = set(child.group) <= set(map(rebuilt(_unwrapped(source)), block.group))
        block.group = None if is_idle else block.group
        return is_idle

    def _lift_constants(self, block: QueryBlock, source: BlockSource) -> bool:
        """A constant is the same inside a grouped query and outside it."""
        if not source.block or source.role is not SourceRole.INNER or block.is_union:
            return False
        if not any(each.is_constant for each in self._selected[source.block]):
            return False
        unwrap = _unwrapped(source)
        self._write.rewrite(lambda term: inner if (inner := unwrap(term)).is_constant else term)
        return True

    def _filter_early(self, block: QueryBlock) -> bool:
        """`GROUP BY a HAVING a > 0` is `WHERE a > 0 GROUP BY a`, and EXISTS needs no grouping."""
        if not block.group:
            return False
        if early := [term for term in block.having if not has([term], AGGREGATE)]:
            block.filters = conjuncts([*block.filters, *early])
            block.having = [term for term in block.having if term not in early]
            return True
        if block in self._tested and not (self._selected[block] or block.having or block.qualify or block.limit):
            block.group = None
            return True
        return False
