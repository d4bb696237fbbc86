"""Conditional compilation in the middle of a statement."""

import itertools
from collections.abc import Sequence

from odigraph_loaders.sql.script.lexer import Token, tokens

MAX_VARIANTS = 32


def static_truth(condition: Sequence[Token]) -> bool | None:
    """Returns None where it depends on how the code is compiled."""
    words = [token.key for token in condition if token.key not in ("(", ")")]
    return {"TRUE": True, "FALSE": False, "NULL": False}.get(words[0]) if len(words) == 1 else None


def variants(text: str) -> list[str]:
    """Returns each text that the directives can leave, with its lines in place.

    Returns none if they are malformed or too many.
    """
    finished: list[str] = []
    pending = [text]
    while pending:
        text = pending.pop()
        directives = _innermost(text)
        if directives is None or len(finished) + len(pending) > MAX_VARIANTS:
            return []
        if not directives:
            finished.append(text)
            continue
        start, end = directives[0].start, directives[-1].end
        arms = [
            (opener.end, closer.start)
            for opener, closer in itertools.pairwise(directives)
            if opener.key in ("$THEN", "$ELSE")
        ]
        if all(directive.key != "$ELSE" for directive in directives):
            arms.append((end, end))
        for low, high in arms:
            before, after = ("\n" * text.count("\n", *span) + " " for span in ((start, low), (high, end)))
            pending.append(text[:start] + before + text[low:high] + after + text[end:])
    return finished


def _innermost(text: str) -> list[Token] | None:
    found: list[Token] = []
    for token in tokens(text, "oracle"):
        if token.key == "$IF":
            found = [token]
        elif token.key in ("$THEN", "$ELSIF", "$ELSE", "$END"):
            found.append(token)
            if token.key == "$END":
                return found if found[0].key == "$IF" else None
    return None if found else []
