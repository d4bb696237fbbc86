"""Finds things by a part of their name."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from odigraph.errors import InputError
from odigraph.model import Kind, Node, ScenarioStatus
from odigraph.queries.bounds import check_bounds
from odigraph.queries.entities import Entity, database_of, version_of
from odigraph.queries.lookup import KIND_WORDS, is_of, kind_word, kinds_meant_by
from odigraph.queries.versions import status_of
from odigraph.stores.protocol import Snapshot, has_suffix

DEFAULT_LIMIT = 50
_POOL = 2_000
"""How many of the store's matches are ranked here, where its own order by length is not enough."""
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class NameMatch(Entity):
    """Only a scenario version has a `status`."""

    status: ScenarioStatus | None


def search(snapshot: Snapshot, text: str, kinds: Collection[str] = (), limit: int = DEFAULT_LIMIT) -> list[NameMatch]:
    """Whole names come first, and then the shortest. Columns come last, since every table's name is in theirs.

    If no name holds the text as typed, its words are looked for: "order date" and "orderdate" find ORDER_DATE.
    """
    check_bounds(limit=limit)
    text = text.strip()
    words: list[str | None] = [_word(typed) for typed in kinds] or [None]
    wanted = {kind for word in words for kind in kinds_meant_by(word)}
    # The store cannot tell tables from files, so any number of its matches may fall away.
    most = limit + snapshot.info.counts.get(Kind.DATASET, 0) * bool({"table", "file"}.intersection(words))

    def chosen(nodes: Iterable[Node]) -> dict[str, Node]:
        return {node.id: node for node in nodes if any(is_of(node, word) for word in words)}

    found = chosen(snapshot.named(text))
    for group in (wanted - {Kind.COLUMN}, wanted & {Kind.COLUMN}):
        if group and sum(node.kind is not Kind.COLUMN for node in found.values()) < limit:
            found |= chosen(snapshot.search(text, group, max(most, _POOL * (Kind.COLUMN in group))))
    typed = _WORD.findall(text.casefold())
    if typed and not found:
        near = (node for part in _fragments(typed) for node in snapshot.search(part, wanted, max(most, _POOL)))
        found = chosen(node for node in near if _holds(node.name, typed))

    def rank(node: Node) -> tuple[bool, bool, bool, int, str]:
        is_column = node.kind is Kind.COLUMN
        by_table_alone = is_column and not _holds(node.name.rpartition(".")[2], typed[-1:])
        return is_column, not has_suffix(node.name, text), by_table_alone, len(node.name), node.id

    return [
        NameMatch(node.id, node.kind, node.name, database_of(node), version_of(node), status_of(node))
        for node in sorted(found.values(), key=rank)[:limit]
    ]


def _holds(name: str, words: Iterable[str]) -> bool:
    letters = "".join(_WORD.findall(name.casefold()))
    return all(word in letters for word in words)


def _fragments(words: list[str]) -> set[str]:
    """Texts that a matching name is likely to hold as they stand. A missing underscore leaves one half whole."""
    longest = max(words, key=len)
    half = len(longest) // 2
    return {"_".join(words), longest} if len(words) > 1 else {longest[:half], longest[half:], longest[:3]} - {""}


def _word(typed: str) -> str:
    if word := kind_word(typed):
        return word
    raise InputError(f"'{typed}' is not a kind. Use one of: {', '.join(sorted(KIND_WORDS))}.")
