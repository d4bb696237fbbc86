"""Compares writes that are built differently, by the tables and columns that each side needs. It shows no match."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from odigraph.comparison.logic import Aspect, LogicFinding, LogicStatus
from odigraph_loaders.sql.equivalence.alignment import without_ids
from odigraph_loaders.sql.equivalence.blocks import QueryBlock, SourceRole, Write
from odigraph_loaders.sql.equivalence.display import all_shown
from odigraph_loaders.sql.equivalence.facts import is_equijoin
from odigraph_loaders.sql.equivalence.terms import GENERATED, WINDOW, Term, has, names_of


class WriteOutline:
    def __init__(self, writes: Sequence[Write], target: str) -> None:
        self.target = target
        self.values: defaultdict[str, list[Term]] = defaultdict(list)
        for write in writes:
            for name, term in write.values.items():
                self.values[name].append(term)
        self.conditions = [term for write in writes for block in write.block.every_block() for term in block.conditions]
        self.reads = Counter(each.table for write in writes for each in write.block.every_source() if each.table)
        self.required = {table for write in writes for table in _joined(write.block, SourceRole.INNER)} - {target}
        self.optional = {table for write in writes for table in _joined(write.block, SourceRole.LEFT)} - {target}
        self.needed = self.required | {_table(name) for terms in self.values.values() for name in names_of(terms)}
        self.needed -= {target}
        keys = [key for write in writes for block in write.block.every_block() for key in block.limit]
        tests = [test for terms in self.values.values() for term in terms for test in _tests(term)]
        self.decisive = names_of([*self.conditions, *keys, *tests])
        """The columns that choose rows, or a branch of a formula."""
        for name, terms in self.values.items():
            # A later statement may test what an earlier one has stored.
            self.decisive |= names_of(terms) if f"{target}.{name}" in self.decisive else set()
        self.filters = [term for write in writes for block in write.block.every_block() for term in block.filters]
        blocks = [block for write in writes for block in write.block.every_block()]
        self.keys = [key for block in blocks for key in block.group or ()]
        tested = [each.tables for block in blocks for each in block.sources if each.role is SourceRole.SUBQUERY]
        subqueries = {part.source for term in self.filters for part in term.walk() if part.op == "exists"}
        sources = (each for block in blocks for each in block.sources)
        self.sought = {table for each in sources if each.id in subqueries for table in each.tables} - {target}
        """The tables in which a filter looks for a row."""
        formulas = {name: set(map(without_ids, terms)) for name, terms in self.values.items()}
        self.likeness = self.reads, sorted(tested), set(map(without_ids, self.keys)), formulas, len(writes)
        """All but its conditions and the way in which its queries are nested."""
        is_plain = not any(block.group is not None for block in blocks) and len(blocks) == len(writes)
        self.is_flat = is_plain and not any(has(write.terms(), WINDOW) for write in writes)
        """It only joins, filters and computes, so it keeps every duplicate."""


def outline_differences(odi: Sequence[Write], new: Sequence[Write], target: str) -> Iterator[LogicFinding]:
    one, other = WriteOutline(odi, target), WriteOutline(new, target)
    lost, added = sorted(one.needed - other.reads.keys()), sorted(other.needed - one.reads.keys())
    if lost or added:
        yield LogicFinding(
            LogicStatus.DIFFERENT, Aspect.SOURCE, "It reads other tables.", *map(", ".join, (lost, added))
        )
        return
    lost, added = sorted(one.sought - other.reads.keys()), sorted(other.sought - one.reads.keys())
    if lost or added:
        searches = (" AND ".join(f"EXISTS (… FROM {table})" for table in tables) for tables in (lost, added))
        yield LogicFinding(LogicStatus.DIFFERENT, Aspect.FILTER, "Only one side filters by this subquery.", *searches)
        return
    for table in sorted((one.required & other.optional) | (one.optional & other.required)):
        if one.reads[table] == other.reads[table] == 1:
            texts = (f"{'INNER' if table in side.required else 'LEFT'} JOIN {table}" for side in (one, other))
            yield LogicFinding(LogicStatus.DIFFERENT, Aspect.JOIN, "The join has another type.", *texts)
    if (one.keys and other.is_flat) or (other.keys and one.is_flat):
        keys = (f"GROUP BY {all_shown(side.keys, ', ')}" if side.keys else "" for side in (one, other))
        yield LogicFinding(
            LogicStatus.DIFFERENT, Aspect.GROUPING, "Only one side groups rows, or drops duplicates.", *keys
        )
    shared = (one.reads.keys() & other.reads.keys()) - {target}
    lost_tests, added_tests = (
        [term for term in side.conditions if _needs(term, side, rival, shared)]
        for side, rival in ((one, other), (other, one))
    )
    if not (lost_tests or added_tests) and one.likeness == other.likeness:
        lost_tests, added_tests = _only_extra_conditions(one, other), _only_extra_conditions(other, one)
    if lost_tests or added_tests:
        reason = "Only one side chooses or joins its rows in this way."
        yield LogicFinding(LogicStatus.DIFFERENT, Aspect.FILTER, reason, all_shown(lost_tests), all_shown(added_tests))
    equal = [names_of(term.args) for term in (*one.conditions, *other.conditions) if term.op in ("=", "<=>")]
    for name, terms in one.values.items():
        theirs = other.values.get(name, [])
        own, rival = ({each for each in names_of(side) if _table(each) != target} for side in (terms, theirs))
        if own and GENERATED not in terms and all(term.is_constant for term in theirs):
            reason = "The column is made constant." if theirs else "Only ODI fills the column."
        elif own - _with_equals(rival, equal) and rival - _with_equals(own, equal):
            reason = "It comes from other columns."
        else:
            continue
        texts = (all_shown(dict.fromkeys(side), "; ") for side in (terms, theirs))
        yield LogicFinding(LogicStatus.DIFFERENT, Aspect.FORMULA, reason, *texts)._replace(column=name)


def _only_extra_conditions(side: WriteOutline, rival: WriteOutline) -> list[Term]:
    """Returns the conditions that one side has beyond all of the other's."""
    own, others = {without_ids(term): term for term in side.conditions}, set(map(without_ids, rival.conditions))
    extra = [term for outline, term in own.items() if outline not in others]
    return extra if others <= own.keys() and not any(term.op == "not" for term in extra) else []


def _needs(condition: Term, side: WriteOutline, rival: WriteOutline, shared: set[str]) -> bool:
    """Returns whether it tests the value of a column that plays no part in choosing the other side's rows."""
    names = names_of([condition])
    is_null_test = "is_null" in (condition.op, condition.args and condition.args[0].op)
    # An outer join to a table that gives no value may do nothing.
    is_idle = condition not in side.filters and not {_table(name) for name in names} <= shared
    # A merge may test a row against the target's, only to skip it if nothing has changed.
    is_change_test = condition.op != "=" and side.target in map(_table, names)
    if is_null_test or is_idle or is_change_test or any(part.op == "partition" for part in condition.walk()):
        return False
    known = rival.decisive | (names_of(rival.keys) if is_equijoin(condition) else set())
    return any(_table(name) in shared for name in names - known)


def _tests(value: Term) -> Iterator[Term]:
    return (part for part in value.walk() if part.type.kind == "boolean" or part.op in ("partition", "order"))


def _joined(block: QueryBlock, role: SourceRole) -> Iterator[str]:
    """Returns, for INNER, the tables without which a write has no rows, and for LEFT those that an outer join adds."""
    for source in block.sources:
        if source.role is role:
            yield from _joined(source.block, SourceRole.INNER) if source.block else [source.table]
        elif source.role is SourceRole.INNER and source.block:
            yield from _joined(source.block, role)


def _table(column: str) -> str:
    return column.rpartition(".")[0]


def _with_equals(names: set[str], equal: Sequence[set[str]]) -> set[str]:
    while more := {name for each in equal if each & names for name in each} - names:
        names = names | more
    return names
