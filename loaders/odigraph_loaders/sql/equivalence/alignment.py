"""Pairs the sources of two writes, so that their terms can be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from odigraph.iterables import grouped
from odigraph_loaders.sql.equivalence.blocks import BlockSource, QueryBlock, SourceRole, Write
from odigraph_loaders.sql.equivalence.terms import Term


def aligned(odi: Write, new: Write) -> Write | None:
    """Returns a copy of `new` with the ids of ODI's sources, in ODI's order.

    Returns None if the two are built differently.

    Any pairing is safe for showing the writes equal. Where a table is read twice, the likest uses are paired.
    """
    new = new.copy()
    uses = _uses(odi) | _uses(new)
    ids: dict[int, int] = {}
    if not _pair(odi.block, new.block, uses, ids):
        return None
    for source in new.block.every_source():
        source.id = ids[source.id]
    new.rewrite(lambda term: replace(term, source=ids.get(term.source, term.source)) if term.source else term)
    return new


def paired_blocks(odi: QueryBlock, new: QueryBlock) -> Iterator[tuple[QueryBlock, QueryBlock]]:
    return zip(odi.every_block(), new.every_block(), strict=True)


def _pair(odi: QueryBlock, new: QueryBlock, uses: dict[int, Counter[str]], ids: dict[int, int]) -> bool:
    if Counter(map(_shape, odi.sources)) != Counter(map(_shape, new.sources)):
        return False
    partners: dict[BlockSource, BlockSource] = {}
    candidates = grouped(new.sources, _shape)
    pairs = [(one, other) for one in odi.sources for other in candidates[_shape(one)]]
    for one, other in sorted(pairs, key=lambda pair: -(uses[pair[0].id] & uses[pair[1].id]).total()):
        if one not in partners and other.id not in ids:
            partners[one], ids[other.id] = other, one.id
    new.sources = [partners[each] for each in odi.sources]
    return all(_pair(one.block, other.block, uses, ids) for one, other in partners.items() if one.block and other.block)


def _shape(source: BlockSource) -> tuple[object, ...]:
    role = source.role if source.role in (SourceRole.SUBQUERY, SourceRole.BRANCH) else None
    return role, source.is_changed, source.block is None, *source.tables


def _uses(write: Write) -> dict[int, Counter[str]]:
    """Returns, for each source, what it and all that is nested in it take part in."""
    uses: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for label, term in (*write.values.items(), *(("", term) for term in write.terms())):
        outline = without_ids(term)
        for part in (each for each in term.walk() if each.source):
            uses[part.source].update([f"{label} {part.value}", outline])
    sources = list(write.block.every_source())
    for source in sources[::-1]:
        uses[source.id][source.role] += 1
        for inner in source.block.sources if source.block else ():
            uses[source.id] += uses[inner.id]
    return dict(uses)


def without_ids(term: Term) -> str:
    """Returns what terms that are alike have in common, however their queries are nested."""
    if term.op == "output":
        return without_ids(term.args[0])
    return f"{term.op}({','.join(sorted(map(without_ids, term.args))) or term.value})"
