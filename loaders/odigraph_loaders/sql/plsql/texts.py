"""The texts that a variable may hold, which is what dynamic SQL runs."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from odigraph_loaders.trace import Origin

MAX_TEXTS = 64
"""Possible texts of one variable. The fullest are kept, and the others end as a gap."""
MAX_TEXT_LENGTH = 4_000_000
_MAX_PIECES = 10_000


class Hole(NamedTuple):
    """A piece of text that is only known at run time. `marker` is set where ODI pastes it in."""

    label: str
    origins: frozenset[Origin] = frozenset()
    marker: str | None = None


Text = tuple[str | Hole, ...]
"""No string in it is empty or next to another."""
Texts = frozenset[Text]

NULL_TEXT: Texts = frozenset({()})
ANY_TEXT: Text = (Hole("text that is built in a loop or in too many ways"),)


def literal(text: str) -> Texts:
    return frozenset({(text,) if text else ()})


def joined(pieces: Iterable[str | Hole]) -> Text:
    text: list[str | Hole] = []
    for piece in pieces:
        if isinstance(piece, str) and text and isinstance(text[-1], str):
            text[-1] += piece
        elif piece != "":
            text.append(piece)
    return tuple(text)


def size(text: Text) -> int:
    return sum(len(piece) if isinstance(piece, str) else 1 for piece in text)


def order(text: Text) -> tuple[int, list[str]]:
    """Fullest first, and the same in every run."""
    return -size(text), [piece if isinstance(piece, str) else piece.label for piece in text]


def bounded(texts: Iterable[Text]) -> Texts:
    kept = frozenset(ANY_TEXT if size(text) > MAX_TEXT_LENGTH or len(text) > _MAX_PIECES or ANY_TEXT[0] in text else text for text in texts)
    return kept if len(kept) <= MAX_TEXTS else frozenset([*sorted(kept, key=order)[: MAX_TEXTS // 2], ANY_TEXT])


def concatenated(parts: Iterable[Texts]) -> Texts:
    result = NULL_TEXT
    for part in parts:
        result = bounded(joined(left + right) for left in result for right in part)
    return result


def known(texts: Texts | None) -> list[str] | None:
    """The strings, if no piece of any is unknown."""
    if texts is None or any(holes(texts)):
        return None
    return sorted(str(text[0]) if text else "" for text in texts)


def holes(texts: Iterable[Text]) -> Iterator[Hole]:
    return (piece for text in texts for piece in text if isinstance(piece, Hole))


def with_strings(texts: Texts, change: Callable[[str], str]) -> Texts:
    return frozenset(joined(change(piece) if isinstance(piece, str) else piece for piece in text) for text in texts)


def with_holes(texts: Texts, change: Callable[[Hole], Hole]) -> Texts:
    return frozenset(tuple(piece if isinstance(piece, str) else change(piece) for piece in text) for text in texts)


def replaced(text: Text, old: str, new: Text) -> Text:
    if not old:
        return text
    pieces: list[str | Hole] = []
    for piece in text:
        if isinstance(piece, Hole):
            pieces.append(piece)
            continue
        if piece.count(old) * size(new) > MAX_TEXT_LENGTH:
            return ANY_TEXT
        first, *rest = piece.split(old)
        pieces += [first, *(item for after in rest for item in (*new, after))]
    return joined(pieces)
