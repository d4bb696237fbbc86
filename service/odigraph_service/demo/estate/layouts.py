"""The fields that ODI exports for each class, and their types."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

STRING, NUMBER, TIMESTAMP = "java.lang.String", "com.sunopsis.sql.DbInt", "java.sql.Timestamp"
_TYPES = {"": STRING, "*": NUMBER, "#": NUMBER, "@": TIMESTAMP}


class ClassLayout(NamedTuple):
    """The key field of an exported class, and the Java type of each field."""

    key: str | None
    types: dict[str, str]


@cache
def layout(kind: str) -> ClassLayout:
    """A class that is not listed has no key, and only the fields that it is given."""
    listing = files(__package__).joinpath("layouts.txt").read_text(encoding="ascii")
    entry = re.search(rf"^{re.escape(kind)}:(.*(?:\n .*)*)", listing, re.MULTILINE)
    fields = re.findall(r"(\w+)([*#@]?)", entry[1]) if entry else []
    key = next((name for name, mark in fields if mark == "*"), None)
    return ClassLayout(key, {name: _TYPES[mark] for name, mark in fields})
