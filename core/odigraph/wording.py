"""Lists of names inside a sentence."""

from collections.abc import Iterable, Sequence

_A_FEW = 6


def listed(names: Sequence[str], most: int | None) -> str:
    if most is None or len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def some(names: Iterable[str]) -> str:
    """The first few, each once."""
    return listed(list(dict.fromkeys(names)), _A_FEW)
