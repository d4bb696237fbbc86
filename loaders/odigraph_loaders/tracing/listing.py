"""Text that remembers which line of the command, as it was written, each of its lines stems from."""

from collections.abc import Iterable
from typing import NamedTuple

Edit = tuple[int, int, str]
"""The start and end of a span, and what replaces it."""

MAX_TEXT = 8_000_000
"""The characters that substitution may produce from one command."""


class LimitError(Exception):
    """A command passed one of the stated limits. It becomes a gap."""


class Listing(NamedTuple):
    """A text, with the line of the written command that each of its lines stems from."""

    text: str
    lines: tuple[int, ...] | None = None
    """This is None where nothing has moved. The last entry also stands for all further lines."""

    def line(self, number: int) -> int:
        return number if self.lines is None else self.lines[min(max(number, 1), len(self.lines)) - 1]

    def line_at(self, offset: int) -> int:
        return self.line(self.text.count("\n", 0, offset) + 1)

    def part(self, text: str, first: int) -> "Listing":
        """Returns a stretch of this text that begins on its line `first`."""
        return Listing(text, tuple(self.line(first + index) for index in range(text.count("\n") + 1)))

    def edited(self, edits: Iterable[Edit]) -> "Listing":
        """The spans are in order and do not overlap."""
        builder, position, line = ListingBuilder(self), 0, 1
        for start, end, replacement in edits:
            kept = self.text[position:start]
            builder.copy(kept, line)
            line += kept.count("\n")
            builder.insert(replacement, line)
            line += self.text.count("\n", start, end)
            position = end
        if not position:
            return self
        builder.copy(self.text[position:], line)
        return builder.listing()


class ListingBuilder:
    """Makes one listing from another."""

    def __init__(self, original: Listing) -> None:
        self.size = 0
        self._original = original
        self._pieces: list[tuple[str, int, int]] = []
        """Each piece has the line that it begins on, and how far each line break in it moves on from there."""
        self._line = 1
        self._moved = False

    def copy(self, text: str, line: int) -> None:
        """Appends text of the original, which begins on that line of it."""
        self._append(text, line, 1)
        self._line += text.count("\n")

    def insert(self, text: str, line: int) -> None:
        """Appends new text, all of which stems from that line of the original."""
        self._append(text, line, 0)
        self._moved |= "\n" in text

    def listing(self) -> Listing:
        """A new line stems from the first thing on it that is not blank."""
        text = "".join([piece[0] for piece in self._pieces])
        if not self._moved:
            return Listing(text, self._original.lines)
        lines, blank = [1], True
        for piece, line, step in self._pieces:
            first, *others = piece.split("\n")
            if blank and first.strip():
                lines[-1], blank = line, False
            lines += [line + step * count for count in range(1, len(others) + 1)]
            blank = not others[-1].strip() if others else blank
        return Listing(text, tuple(map(self._original.line, lines)))

    def _append(self, text: str, line: int, step: int) -> None:
        self.size += len(text)
        if self.size > MAX_TEXT:
            raise LimitError(f"Substitution makes the command longer than {MAX_TEXT:,} characters")
        self._pieces.append((text, line, step))
        self._moved |= line != self._line
