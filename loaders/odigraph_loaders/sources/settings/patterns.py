"""How a pattern in odigraph.toml matches a name."""

from odigraph.names import fits


def matches(pattern: str, name: str) -> bool:
    """A pattern matches in any letter case, and from the start of the name or of any of its dotted parts."""
    return fits(name, pattern) or fits(name, f"*.{pattern}")
