"""Replaces whole words, in a time that does not grow with their number."""

import re
from collections.abc import Callable, Set

PIECE = re.compile(r"""[^\s'"]+""")
_START = re.compile(r"\A|(?<=[^\w/\\.-])|(?<=\A-\w)")
_END = re.compile(r"(?=\W)(?!\.[A-Za-z]{2,4}\b)|\Z")
"""Not before a file's suffix: load.ctl stays, though load is withheld."""
_MAX_BOUNDARIES = 16


def without_words(text: str, words: Set[str], stand_in: Callable[[str], str]) -> str:
    """A word has no blank or quote in it, and may follow an option or precede a separator, as in -p=word;."""

    def replaced(match: re.Match[str]) -> str:
        piece = match[0]
        starts = [boundary.start() for boundary in _START.finditer(piece)][:_MAX_BOUNDARIES]
        ends = [boundary.start() for boundary in _END.finditer(piece)][: -_MAX_BOUNDARIES - 1 : -1]
        for start in starts:
            for end in ends:
                if (word := piece[start:end]) in words:
                    rest = without_words(piece[end:], words, stand_in) if len(starts) < _MAX_BOUNDARIES else piece[end:]
                    return piece[:start] + stand_in(word) + rest
        return piece

    return PIECE.sub(replaced, text) if words else text
