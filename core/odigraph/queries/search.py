"""Finds things by a part of their name."""

from collections.abc import Collection

from odigraph.errors import InputError
from odigraph.model import Kind
from odigraph.queries.bounds import check_bounds
from odigraph.queries.entities import Entity, entity
from odigraph.queries.lookup import KIND_WORDS, NAMED_KINDS
from odigraph.stores.protocol import Snapshot, has_suffix

DEFAULT_LIMIT = 50


def search(snapshot: Snapshot, text: str, kinds: Collection[str] = (), limit: int = DEFAULT_LIMIT) -> list[Entity]:
    """Whole names come first, and then the shortest. Columns come last, since every table's name is in theirs."""
    check_bounds(limit=limit)
    text = text.strip()
    wanted = {kind for word in kinds for kind in _kinds(word)} or NAMED_KINDS
    found = {node.id: node for node in snapshot.named(text) if node.kind in wanted}
    for group in (wanted - {Kind.COLUMN}, wanted & {Kind.COLUMN}):
        if group and sum(node.kind is not Kind.COLUMN for node in found.values()) < limit:
            found |= {node.id: node for node in snapshot.search(text, group, limit)}
    ranked = sorted(
        found.values(),
        key=lambda node: (node.kind is Kind.COLUMN, not has_suffix(node.name, text), len(node.name), node.id),
    )
    return [entity(node) for node in ranked[:limit]]


def _kinds(word: str) -> frozenset[Kind]:
    if kinds := KIND_WORDS.get(word.lower().replace("-", "_")):
        return kinds
    raise InputError(f"'{word}' is not a kind. Use one of: {', '.join(sorted(KIND_WORDS))}.")
