"""Removes passwords and keys from text. Line numbers are kept, and SQL keeps its syntax and its lineage."""

import re

from odigraph_loaders.repository.redaction.assignments import mask_assignments
from odigraph_loaders.repository.redaction.calls import CALL_WORDS, mask_call_arguments
from odigraph_loaders.repository.redaction.data import mask_data
from odigraph_loaders.repository.redaction.logins import LOGIN_WORDS, mask_logins
from odigraph_loaders.repository.redaction.values import MASK, NAME_HINT, is_secret_name, mask_literals, mask_value

__all__ = ["MASK", "is_secret_name", "mask_literals", "mask_logged", "mask_value", "redact"]

_WORDS = LOGIN_WORDS.union(CALL_WORDS)
_NAME_OR_PLACEHOLDER = re.compile(r"[\w.$#]*|@\{R\d+\}")


def redact(text: str) -> str:
    """Nearly all texts hold no secret, so each pattern runs only on those that have one of its words."""
    if _NAME_OR_PLACEHOLDER.fullmatch(text):
        return text
    lowered = text.lower()
    words = {word for word in _WORDS if word in lowered}
    if "/" not in text:
        words.discard("@")
    if words:
        text = mask_logins(text, words)
    if not words.isdisjoint(CALL_WORDS):
        text = mask_call_arguments(text)
    return mask_assignments(text) if NAME_HINT.search(lowered) else text


def mask_logged(statement: str) -> str:
    """A statement as it ran holds the values of its variables, and those can be customers' data."""
    return mask_data(redact(statement))
