"""The texts that a variable may hold, which is what dynamic SQL runs."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from odigraph_loaders.trace import ValueOrigin

MAX_TEXTS = 64
"""Possible texts of one variable. The fullest are kept, and the others end as a gap."""
MAX_TEXT_LENGTH = 4_000_000
_MAX_PIECES = 1_000
_KEPT_BESIDE_A_GAP = 6
_DOCUMENTS = ("<?xml", "<!", "<html", "<HTML", "%PDF")


class UnknownPiece(NamedTuple):
    """A piece of text that is only known at run time. `marker` is set where ODI pastes it in."""

    label: str
    origins: frozenset[ValueOrigin] = frozenset()
    marker: str | None = None


Piece = str | UnknownPiece


class SubscriptFork(NamedTuple):
    """The fork whose ways are the subscripts of one list."""

    owner: object


class PossibleText(NamedTuple):
    """One string that a value may be, as known pieces and unknown ones."""

    pieces: tuple[Piece, ...] = ()
    """No string among them is empty or next to another."""
    choices: frozenset[tuple[object, object]] = frozenset()
    """Each is a fork, such as an IF, with the way taken. Texts that took different ways at one fork never meet."""

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    def agrees_with(self, other: "PossibleText") -> bool:
        ways = dict(self.choices) if other.choices else {}
        return all(ways.get(fork, way) == way for fork, way in other.choices)

    def with_pieces(self, pieces: Iterable[Piece]) -> "PossibleText":
        merged: list[Piece] = []
        for piece in pieces:
            if isinstance(piece, str) and merged and isinstance(merged[-1], str):
                merged[-1] += piece
            elif piece != "":
                merged.append(piece)
        return PossibleText(tuple(merged), self.choices)


Texts = frozenset[PossibleText]

NULL_TEXT: Texts = frozenset({PossibleText()})
_ANYTHING = UnknownPiece("text that is built in a loop or in too many ways")
ANY_TEXT = PossibleText((_ANYTHING,))
OWN_SCHEMA = UnknownPiece("USER")


def literal(*pieces: Piece) -> Texts:
    return frozenset({PossibleText().with_pieces(pieces)})


def order(text: PossibleText) -> tuple[int, list[str]]:
    """Sorts the fullest texts first, and alike in every run."""
    return -text.size, [piece if isinstance(piece, str) else piece.label for piece in text.pieces]


def bounded(texts: Iterable[PossibleText]) -> Texts:
    kept = frozenset(ANY_TEXT if _is_unbounded(text) else text for text in texts)
    limit = _KEPT_BESIDE_A_GAP + 1 if ANY_TEXT in kept else MAX_TEXTS
    if len(kept) > limit:
        kept = unforked(kept)
    if len(kept) <= limit:
        return kept
    return frozenset([*sorted(kept - {ANY_TEXT}, key=order)[:_KEPT_BESIDE_A_GAP], ANY_TEXT])


def _is_unbounded(text: PossibleText) -> bool:
    """A document is never run, and following all the ways in which it grows is costly."""
    if text.pieces and isinstance(first := text.pieces[0], str) and first.startswith(_DOCUMENTS):
        return True
    return len(text.pieces) > _MAX_PIECES or _ANYTHING in text.pieces or text.size > MAX_TEXT_LENGTH


def forked(texts: Texts, fork: object, way: object) -> Texts:
    return frozenset(
        PossibleText(pieces, frozenset({*(choice for choice in choices if choice[0] != fork), (fork, way)}))
        for pieces, choices in texts
    )


def indexed_by(texts: Texts, counter: object) -> Texts:
    """The place of each text in its list becomes a value of the counter."""
    return frozenset(
        PossibleText(
            pieces, frozenset((counter if isinstance(fork, SubscriptFork) else fork, way) for fork, way in choices)
        )
        for pieces, choices in texts
    )


def at_place(texts: Texts, subscript: str | None) -> Texts:
    """Returns the texts that may have the subscript, or all if it is not known. They are no longer in a list."""
    kept = set()
    for pieces, choices in texts:
        places = {choice for choice in choices if isinstance(choice[0], SubscriptFork)}
        if subscript is None or not places or any(way == subscript for _, way in places):
            kept.add(PossibleText(pieces, choices - places))
    return frozenset(kept) or unforked(texts)


def unforked(texts: Texts) -> Texts:
    return frozenset(PossibleText(text.pieces) for text in texts)


def concatenated(parts: Iterable[Texts]) -> Texts:
    result = NULL_TEXT
    for part in parts:
        result = bounded(both.with_pieces(a.pieces + b.pieces) for a, b, both in _pairs(result, part))
    return result


def _pairs(lefts: Texts, rights: Texts) -> list[tuple[PossibleText, PossibleText, PossibleText]]:
    """Yields the pairs of texts that can meet, each with an empty text that has the choices of both."""
    pairs = [(left, right) for left in lefts for right in rights]
    agreeing = [(left, right) for left, right in pairs if left.agrees_with(right)]
    return [(left, right, PossibleText((), left.choices | right.choices)) for left, right in agreeing or pairs]


def known(texts: Texts | None) -> list[str] | None:
    """Returns the strings, if no piece of any is unknown."""
    if texts is None or any(holes(texts)):
        return None
    return sorted({"".join(map(str, text.pieces)) for text in texts})


def holes(texts: Iterable[PossibleText]) -> Iterator[UnknownPiece]:
    return (piece for text in texts for piece in text.pieces if isinstance(piece, UnknownPiece))


def with_strings(texts: Texts, change: Callable[[str], str]) -> Texts:
    return frozenset(text.with_pieces(change(p) if isinstance(p, str) else p for p in text.pieces) for text in texts)


def with_holes(texts: Texts, change: Callable[[UnknownPiece], UnknownPiece]) -> Texts:
    return frozenset(
        PossibleText(tuple([piece if isinstance(piece, str) else change(piece) for piece in pieces]), choices)
        for pieces, choices in texts
    )


def replaced(texts: Texts, old: str, news: Texts) -> Texts:
    return bounded(_replaced(text, old, new, both) for text, new, both in _pairs(texts, news)) if old else texts


def _replaced(text: PossibleText, old: str, new: PossibleText, both: PossibleText) -> PossibleText:
    pieces: list[Piece] = []
    for piece in text.pieces:
        if isinstance(piece, UnknownPiece):
            pieces.append(piece)
            continue
        if piece.count(old) * new.size > MAX_TEXT_LENGTH:
            return ANY_TEXT
        first, *rest = piece.split(old)
        pieces += [first, *(item for after in rest for item in (*new.pieces, after))]
    return both.with_pieces(pieces)
