"""Whether one column type has room for every value of another."""

import re
from math import inf
from typing import NamedTuple

_TYPE = re.compile(r"(?P<name>[^(]*)(?:\(\s*(?P<size>\d+)[^,)]*(?:,\s*(?P<scale>-?\d+)\s*)?\))?(?P<rest>.*)", re.DOTALL)
_FAMILIES = {
    **dict.fromkeys(("VARCHAR2", "VARCHAR", "CHARACTER VARYING", "STRING", "TEXT"), "VARCHAR"),
    **dict.fromkeys(("NUMBER", "NUMERIC", "DECIMAL"), "NUMBER"),
    "NVARCHAR2": "NVARCHAR",
}
_INTEGER_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INT": 10, "INTEGER": 10, "BIGINT": 19}


class _Room(NamedTuple):
    family: str
    size: float
    """Characters, or digits before the point."""
    scale: float


def _room(spelling: str) -> _Room:
    parsed = _TYPE.fullmatch(spelling.upper())
    assert parsed
    name = " ".join(f"{parsed['name']} {parsed['rest']}".split())
    if name in _INTEGER_DIGITS:
        return _Room("INTEGER", _INTEGER_DIGITS[name], 0)
    family = _FAMILIES.get(name, name)
    if not parsed["size"]:
        return _Room(family, inf, inf)
    scale = int(parsed["scale"] or 0)
    return _Room(family, int(parsed["size"]) - scale, scale)


def same_family(one: str, other: str) -> bool:
    """Whether they differ only in size, as VARCHAR2(10) and VARCHAR(20) do."""
    return _room(one).family == _room(other).family


def holds(wide: str, narrow: str) -> bool:
    """Returns False for types of different families, between which it depends on the data."""
    outer, inner = _room(wide), _room(narrow)
    return outer.family == inner.family and outer.size >= inner.size and outer.scale >= inner.scale


def overflows(source: str, target: str) -> bool:
    """Whether the target is of the same family, and too short. Extra decimals are rounded, with no error."""
    sent, taken = _room(source), _room(target)
    return sent.family == taken.family and sent.size > taken.size
