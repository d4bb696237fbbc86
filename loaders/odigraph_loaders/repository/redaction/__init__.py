"""Removes passwords and keys from text. Line numbers are kept, and SQL keeps its syntax and its lineage."""

import re

from odigraph_loaders.repository.redaction.assignments import mask_assignments
from odigraph_loaders.repository.redaction.calls import CALL_WORDS, mask_call_arguments
from odigraph_loaders.repository.redaction.columns import mask_column_values
from odigraph_loaders.repository.redaction.data import mask_data
from odigraph_loaders.repository.redaction.logins import LOGIN_WORDS, mask_logins
from odigraph_loaders.repository.redaction.values import (
    LOGIN_HINT,
    MASK,
    NAME_HINT,
    is_login_name,
    is_secret_name,
    mask_literals,
    mask_login,
    mask_value,
)

__all__ = [
    "MASK",
    "is_login_name",
    "is_secret_name",
    "mask_literals",
    "mask_logged",
    "mask_login",
    "mask_value",
    "redact",
]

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
    holders: set[str] = set()  # Variables that are used as passwords, whatever their names.
    if words:
        text = mask_logins(text, words, holders)
    if not words.isdisjoint(CALL_WORDS):
        text = mask_call_arguments(text, holders)
    if has_secret_name := NAME_HINT.search(lowered):
        text = mask_column_values(text)
    if has_secret_name or holders or ("/" in text and LOGIN_HINT.search(lowered)):
        text = mask_assignments(text, holders)
    return text


def mask_logged(statement: str) -> str:
    """A statement as it ran holds the values of its variables, and those can be customers' data."""
    return mask_data(redact(statement))
