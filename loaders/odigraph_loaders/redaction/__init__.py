"""Removes passwords and keys from text. Line numbers are kept, and SQL keeps its syntax and its lineage."""

import re
from functools import lru_cache

from odigraph_loaders.redaction.assignments import mask_assignments
from odigraph_loaders.redaction.calls import CALL_WORDS, mask_call_arguments
from odigraph_loaders.redaction.columns import mask_column_values
from odigraph_loaders.redaction.data import mask_data
from odigraph_loaders.redaction.findings import FoundSecrets
from odigraph_loaders.redaction.logins import LOGIN_WORDS, mask_logins
from odigraph_loaders.redaction.values import (
    LOGIN_HINT,
    NAME_HINT,
    STATEMENT,
    TAG,
    is_flag,
    is_login_name,
    is_secret_name,
    mask_literals,
    mask_value,
)

__all__ = [
    "STATEMENT",
    "TAG",
    "FoundSecrets",
    "is_flag",
    "is_login_name",
    "is_secret_name",
    "mask_literals",
    "mask_logged",
    "mask_value",
    "redact",
]

_WORDS = LOGIN_WORDS.union(CALL_WORDS)
_STEMS = tuple(word for word in _WORDS if not any(other in word for other in _WORDS - {word}))
"""Each word holds one of these."""
_CIPHER_KEY = re.compile(r"\b(?:[a-z]_)?key(?:_(?:raw|bytes|string|value))?\b")
_NAME_OR_PLACEHOLDER = re.compile(r"[\w.$#]*|@\{R\d+\}")


def redact(text: str, found: FoundSecrets | None = None) -> str:
    """Nearly all texts hold no secret, so each pattern runs only on those that have one of its words."""
    if _NAME_OR_PLACEHOLDER.fullmatch(text):
        return text
    lowered = text.lower()
    words, has_secret_name, has_login = _hints(lowered)
    if not (words or has_secret_name or has_login):
        return text
    found = found or FoundSecrets()
    holders: set[str] = set()  # Variables that are used as passwords, whatever their names.
    if words:
        text = mask_logins(text, words, holders, found)
    if "crypt" in words:
        holders.update(_CIPHER_KEY.findall(lowered))
    if not words.isdisjoint(CALL_WORDS):
        text = mask_call_arguments(text, holders, found)
    if has_secret_name:
        text = mask_column_values(text, found)
    if has_secret_name or holders or has_login:
        text = mask_assignments(text, holders, found)
    return text


@lru_cache(maxsize=1024)
def _hints(lowered: str) -> tuple[set[str], bool, bool]:
    """Generated code repeats itself."""
    has_slash = "/" in lowered
    stems = [stem for stem in _STEMS if stem in lowered and (has_slash or stem != "@")]
    words = {word for word in _WORDS if word in lowered} if stems else set()
    return words, bool(NAME_HINT.search(lowered)), has_slash and bool(LOGIN_HINT.search(lowered))


def mask_logged(statement: str) -> str:
    """A statement as it ran holds the values of its variables, and those can be customers' data."""
    return mask_data(redact(statement))
