"""Finds things by a part of their name."""

from collections.abc import Collection, Iterable

from odigraph.errors import InputError
from odigraph.model import Kind, Node
from odigraph.queries.bounds import check_bounds
from odigraph.queries.entities import Entity, entity
from odigraph.queries.lookup import KIND_WORDS, is_of, kind_word, kinds_of
from odigraph.stores.protocol import Snapshot, has_suffix

DEFAULT_LIMIT = 50


def search(snapshot: Snapshot, text: str, kinds: Collection[str] = (), limit: int = DEFAULT_LIMIT) -> list[Entity]:
    """Whole names come first, and then the shortest. Columns come last, since every table's name is in theirs."""
    check_bounds(limit=limit)
    text = text.strip()
    words: list[str | None] = [_word(typed) for typed in kinds] or [None]
    wanted = {kind for word in words for kind in kinds_of(word)}
    # The store cannot tell tables from files, so any number of its matches may fall away.
    most = limit + snapshot.info.counts.get(Kind.DATASET, 0) * bool({"table", "file"}.intersection(words))

    def chosen(nodes: Iterable[Node]) -> dict[str, Node]:
        return {node.id: node for node in nodes if any(is_of(node, word) for word in words)}

    found = chosen(snapshot.named(text))
    for group in (wanted - {Kind.COLUMN}, wanted & {Kind.COLUMN}):
        if group and sum(node.kind is not Kind.COLUMN for node in found.values()) < limit:
            found |= chosen(snapshot.search(text, group, most))
    ranked = sorted(
        found.values(),
        key=lambda node: (node.kind is Kind.COLUMN, not has_suffix(node.name, text), len(node.name), node.id),
    )
    return [entity(node) for node in ranked[:limit]]


def _word(typed: str) -> str:
    if word := kind_word(typed):
        return word
    raise InputError(f"'{typed}' is not a kind. Use one of: {', '.join(sorted(KIND_WORDS))}.")
