"""Counts, kinds and names, as a person reads them."""

import re
from collections.abc import Iterable, Sequence

from odigraph.model import Kind

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Control characters start terminal escapes; the others break lines or reorder what a person sees."""
_A_FEW = 6


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spoken(kind: str) -> str:
    return "KM" if kind == Kind.KM else kind.replace("_", " ")


def listed(names: Sequence[str], most: int | None) -> str:
    if most is None or len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def some(names: Iterable[str]) -> str:
    """The first few, each once."""
    return listed(list(dict.fromkeys(names)), _A_FEW)
