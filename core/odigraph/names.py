"""How names are put together, and how they compare: with a user's pattern, and one scenario version with another."""

import re
from fnmatch import fnmatchcase


def dotted(*parts: str | None) -> str:
    """A qualified name, without the parts that are not known."""
    return ".".join(filter(None, parts))


def fits(name: str, pattern: str) -> bool:
    """Matches a name in any letter case. Only * and ? are wildcards, since a name may hold brackets."""
    return fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))


def version_order(version: str) -> list[tuple[str, int, str]]:
    """Runs of digits compare as numbers, so 10 follows 9 and 1_10 follows 1_9."""
    pieces = re.findall(r"(\D*)0*(\d*)", version.upper())
    return [(text, len(digits), digits) for text, digits in pieces]
