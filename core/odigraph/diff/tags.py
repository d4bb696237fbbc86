"""Tagged data that reaches a place where it was not before."""

from collections.abc import Iterator

from odigraph.diff.answer import Spread
from odigraph.diff.matching import Matching
from odigraph.diff.side import ComparedGraph
from odigraph.model import TagNode
from odigraph.register import Arrival, Holder, register

_ORDER = list(Arrival)


def spreads(old: ComparedGraph, new: ComparedGraph, matching: Matching) -> Iterator[Spread]:
    """A place that now gets the value less changed than before counts too. A tag must be in both graphs."""
    for tag in sorted(_tags(old) & _tags(new)):
        held = {matching.old_keys[each.id]: each.arrives for each in _holders(old, tag)}
        for holder in _holders(new, tag):
            before = held.get(matching.new_keys[holder.id])
            is_copy = holder.arrives is not Arrival.TAGGED
            if before is None or (is_copy and _ORDER.index(holder.arrives) < _ORDER.index(before)):
                yield Spread(tag, holder, before)


def unshared_tags(old: ComparedGraph, new: ComparedGraph) -> list[str]:
    return sorted(_tags(old) ^ _tags(new))


def _tags(side: ComparedGraph) -> set[str]:
    return {tag.id for tag in side.snapshot.scan_nodes(TagNode)}


def _holders(side: ComparedGraph, tag: str) -> tuple[Holder, ...]:
    return register(side.snapshot, tag).holders if side.snapshot.contents([tag]) else ()
