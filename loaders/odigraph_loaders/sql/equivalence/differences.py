"""Compares two aligned writes, part by part."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from odigraph.comparison.logic import Aspect, LogicFinding, LogicStatus
from odigraph_loaders.sql.equivalence.alignment import paired_blocks
from odigraph_loaders.sql.equivalence.blocks import Action, BlockSource, QueryBlock, SourceRole, TableSchema, Write
from odigraph_loaders.sql.equivalence.counterexamples import SearchContext, show_difference
from odigraph_loaders.sql.equivalence.display import all_shown, shown
from odigraph_loaders.sql.equivalence.evaluation import rounded
from odigraph_loaders.sql.equivalence.facts import with_one_name_for_equals
from odigraph_loaders.sql.equivalence.flattening import matched
from odigraph_loaders.sql.equivalence.rewrites import make, rebuilt
from odigraph_loaders.sql.equivalence.terms import (
    GENERATED,
    NULL,
    Term,
    TermType,
    columns_of,
    names_of,
    sources_of,
)

DIFFERENT, REVIEW = LogicStatus.DIFFERENT, LogicStatus.REVIEW
EMPTY_TEXT = "Where a text function leaves no characters, Databricks stores '' and Oracle stored NULL."


class _Mismatch(NamedTuple):
    """The conditions at one place that only one side has."""

    odi: list[Term]
    new: list[Term]
    source: BlockSource | None
    """The table whose outer join has them."""
    block: QueryBlock


class WriteComparison:
    def __init__(self, odi: Write, new: Write, target: TableSchema) -> None:
        self._raw = odi, new
        self._odi, self._new, self._target = odi.copy(), new.copy(), target
        with_one_name_for_equals(self._odi)
        with_one_name_for_equals(self._new)
        self._blocks = list(paired_blocks(self._odi.block, self._new.block))
        self._sources = [pair for one, other in self._blocks for pair in zip(one.sources, other.sources, strict=True)]
        self._changed = next((one for one, _ in self._sources if one.is_changed), None)
        self.assumptions: set[str] = set()

    def findings(self) -> list[LogicFinding]:
        found = list(self._join_types())
        mismatches = [] if found else list(self._mismatches())
        found += [self._conditions(each, mismatches) for each in mismatches]
        found += [*self._groupings(), *self._formulas()]
        if self._odi.timing != self._new.timing:
            reason = "It runs in another order among the statements around it, or under other conditions."
            found.append(LogicFinding(REVIEW, Aspect.CODE, reason, self._odi.text, self._new.text))
        return [each._replace(place=self._new.place) for each in found]

    def _context(self, block: QueryBlock | None = None, joined: BlockSource | None = None) -> SearchContext:
        """Returns what both sides require of the rows. A subquery's conditions only count within it."""
        hidden = {
            inner
            for one, _ in self._sources
            if one.block
            and one.role in (SourceRole.SUBQUERY, SourceRole.BRANCH)
            and block not in one.block.every_block()
            for inner in one.block.every_block()
        }
        conditions = [matched(joined.id)] if joined else []
        for one, other in (pair for pair in self._blocks if pair[0] not in hidden):
            conditions += [term for term in one.filters if term in other.filters]
            conditions += [] if one is block else [term for term in one.having if term in other.having]
        for mine, theirs in self._sources:
            shared = (term for term in mine.on if term in theirs.on and mine.role is SourceRole.LEFT)
            conditions += [make("or", make("not", matched(mine.id)), term) for term in shared]
        optional = {
            each.id for pair in self._sources for each in pair if each.role not in (SourceRole.INNER, SourceRole.BRANCH)
        }
        blocks = (each for write in (self._odi, self._new, *self._raw) for each in write.block.every_block())
        keys = [key for each in blocks for key in each.group or ()]
        return SearchContext(conditions, optional, keys)

    def _join_types(self) -> Iterator[LogicFinding]:
        for one, other in self._sources:
            if one.role is not other.role:
                texts = (f"{each.role.upper()} JOIN {', '.join(each.tables)}" for each in (one, other))
                reason = "The join has another type, as written or through a filter on its optional side."
                yield LogicFinding(DIFFERENT, Aspect.JOIN, reason, *texts)

    def _mismatches(self) -> Iterator[_Mismatch]:
        for one, other in self._blocks:
            places: list[tuple[list[Term], list[Term], BlockSource | None]] = [
                (one.filters, other.filters, None),
                (one.having, other.having, None),
                (one.qualify, other.qualify, None),
                *((mine.on, theirs.on, mine) for mine, theirs in zip(one.sources, other.sources, strict=True)),
            ]
            for odi, new, source in places:
                lost, added = [each for each in odi if each not in new], [each for each in new if each not in odi]
                if lost or added:
                    yield _Mismatch(lost, added, source, one)

    def _conditions(self, own: _Mismatch, every: Sequence[_Mismatch]) -> LogicFinding:
        is_join = own.source is not None or any(
            term.op == "=" and len({each.source for each in term.args} - {0}) == 2 for term in (*own.odi, *own.new)
        )
        aspect, noun = (Aspect.JOIN, "join condition") if is_join else (Aspect.FILTER, "filter")
        texts = all_shown(own.odi), all_shown(own.new)
        if self._may_have_moved(own, every):
            return LogicFinding(REVIEW, aspect, f"A {noun} is applied at another stage.", *texts)
        if self._only_skips_unchanged_rows(own):
            return LogicFinding(REVIEW, aspect, "One side only updates the rows that have changed.", *texts)
        context = self._context(own.block, own.source)
        example = show_difference(make("and", *own.odi), make("and", *own.new), context, _one_is_true)
        if example is None:
            return LogicFinding(REVIEW, aspect, f"The {noun} is written in another way.", *texts)
        change = "differs" if own.odi and own.new else "is lost" if own.odi else "is added"
        return LogicFinding(DIFFERENT, aspect, f"A {noun} {change}.", *texts, example=example)

    def _may_have_moved(self, own: _Mismatch, every: Sequence[_Mismatch]) -> bool:
        """A condition before a join or a grouping may do what another does after it."""
        for other in (each for each in every if each is not own):
            shared = names_of(own.odi) & names_of(other.new) | names_of(own.new) & names_of(other.odi)
            # In the ON of an outer join, a condition on the other tables removes no row.
            for joined in filter(None, (own.source, other.source)):
                shared = {name for name in shared if name.rpartition(".")[0] in joined.tables}
            if shared:
                return True
        odi, new = (
            {_unnested(term) for block in write.block.every_block() for term in block.filters if block.group is None}
            for write in (self._odi, self._new)
        )
        return new.issuperset(map(_unnested, own.odi)) and odi.issuperset(map(_unnested, own.new))

    def _only_skips_unchanged_rows(self, own: _Mismatch) -> bool:
        if not self._changed or self._odi.action is not Action.UPDATE:
            return False
        updated = {self._changed.column(name) for name in self._odi.values}
        return all(
            term.op != "=" and len(sources_of(term)) > 1 and not updated.isdisjoint(columns_of([term]))
            for term in (*own.odi, *own.new)
        )

    def _groupings(self) -> Iterator[LogicFinding]:
        for one, other in self._blocks:
            if one.limit != other.limit:
                status = REVIEW if one.limit and other.limit else DIFFERENT
                texts = all_shown(one.limit, " "), all_shown(other.limit, " ")
                yield LogicFinding(status, Aspect.FILTER, "The number of rows is limited in another way.", *texts)
        raw_blocks = paired_blocks(self._raw[0].block, self._raw[1].block)
        differing = [pair for pair, raw in zip(self._blocks, raw_blocks, strict=True) if _regroups(pair, raw)]
        for one, other in differing:
            is_shown = None in (one.group, other.group) or columns_of(one.group or ()) != columns_of(other.group or ())
            has_moved = len(differing) > 1 or (None in (one.group, other.group) and self._is_hidden(one))
            status = DIFFERENT if is_shown and not has_moved else REVIEW
            yield LogicFinding(
                status, Aspect.GROUPING, "The rows are grouped in another way.", *map(_keys, (one, other))
            )

    def _is_hidden(self, block: QueryBlock) -> bool:
        """Returns whether the duplicates of its rows may go unseen, or a window may remove them."""
        others = (each for pair in self._blocks if pair[0] is not block for each in pair)
        is_tested = any(one.role is SourceRole.SUBQUERY and block in _blocks_of(one) for one, _ in self._sources)
        is_ranked = any(each.qualify for pair in self._blocks for each in pair)
        return is_tested or is_ranked or any(each.group is not None for each in others)

    def _formulas(self) -> Iterator[LogicFinding]:
        for name in dict.fromkeys([*self._odi.values, *self._new.values]):
            odi, new = (self._value(write, name) for write in (self._odi, self._new))
            if odi == new or self._raw[0].values.get(name, NULL) == self._raw[1].values.get(name):
                continue
            if _stored_text(odi) == _stored_text(new):
                self.assumptions.add(EMPTY_TEXT)
                continue
            status, reason, example = self._formula(name, odi, new)
            texts = (
                shown(term) if name in write.values else "" for term, write in ((odi, self._odi), (new, self._new))
            )
            yield LogicFinding(status, Aspect.FORMULA, reason, *texts)._replace(column=name, example=example)

    def _value(self, write: Write, name: str) -> Term:
        """A column that an UPDATE does not set keeps its value, which the join may equate with another."""
        if name in write.values or not self._changed:
            return write.values.get(name, NULL)
        own = self._changed.column(name)
        joins = (term.args for term in write.block.filters if term.op == "=" and term.args[1] == own)
        return next((first for first, _ in joins if first.op in ("column", "output")), own)

    def _formula(self, name: str, odi: Term, new: Term) -> tuple[LogicStatus, str, str]:
        type_ = self._target.columns.get(name)
        if type_ is None and name not in self._odi.values:
            return REVIEW, "ODI's table has no such column. Map it, or list it under [unity] ignore.", ""
        if GENERATED in (odi, new) and not (new.is_constant and name in self._new.values):
            return REVIEW, "The key is generated in another way.", ""
        scale = (type_ or TermType()).scale

        def differ(one: Any, other: Any) -> bool:
            if isinstance(one, Fraction) and isinstance(other, Fraction) and scale is not None:
                return rounded(one, scale) != rounded(other, scale)
            if type_ and type_.is_padded and isinstance(one, str) and isinstance(other, str):
                return one.rstrip() != other.rstrip()
            return (one if one != "" else None) != (other if other != "" else None)

        example = show_difference(odi, new, self._context(), differ)
        if example is None:
            return REVIEW, _why_unproven([odi, new]), ""
        if name not in self._new.values or name not in self._odi.values:
            return DIFFERENT, f"Only {'ODI' if name in self._odi.values else 'Databricks'} fills the column.", example
        if new.is_constant and not odi.is_constant:
            return DIFFERENT, "The column is made constant.", example
        is_rewired = columns_of([odi]) != columns_of([new])
        return DIFFERENT, "It comes from other columns." if is_rewired else "The formula gives other values.", example


def _one_is_true(odi: Any, new: Any) -> bool:
    return (odi is True) != (new is True)


def _unnested(term: Term) -> Term:
    return rebuilt(lambda part: part.args[0] if part.op == "output" else part)(term)


def _stored_text(term: Term) -> Term:
    """Returns the term without a NULLIF(…, '') that only decides what is stored for no characters."""
    if term.op == "blank_as_null":
        return _stored_text(term.args[0])
    if term.op in ("upper", "lower", "substr", "trim", "ltrim", "rtrim", "output") and term.args:
        return Term(term.op, (_stored_text(term.args[0]), *term.args[1:]), source=term.source)
    return term


def _why_unproven(terms: Iterable[Term]) -> str:
    parts = [part for term in terms for part in term.walk()]
    if any(part.op in ("concat", "concat_ws") for part in parts):
        return "The formula is written in another way. Oracle's || skips a NULL, where Spark's || and CONCAT give NULL."
    if any(part.op == "ordered" and len(part.args) > 2 for part in parts):
        return "The formula is written in another way. Oracle sorts NULL as the greatest value, and Spark as the least."
    return "The formula is written in another way."


def _regroups(pair: tuple[QueryBlock, QueryBlock], raw: tuple[QueryBlock, QueryBlock]) -> bool:
    return pair[0].group != pair[1].group and raw[0].group != raw[1].group


def _blocks_of(source: BlockSource) -> list[QueryBlock]:
    return source.block.every_block() if source.block else []


def _keys(block: QueryBlock) -> str:
    return "" if block.group is None else f"GROUP BY {all_shown(block.group, ', ') or '()'}"
