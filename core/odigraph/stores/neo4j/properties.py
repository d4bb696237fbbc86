"""Attributes as Neo4j properties, and back without loss.

Neo4j keeps neither nested values nor the order of keys. So a nested value becomes JSON text, and each node or edge
names its layout: its attributes in order, and which of them are JSON. A graph has few layouts and lists them once.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from odigraph.ids import job_of
from odigraph.model import Attributes

Layout = Sequence[tuple[str, bool]]

_TAKEN = frozenset({"id", "kind", "name", "graph"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_INTEGERS = range(-(2**63), 2**63)


class Layouts:
    """Collects the layouts of a graph as it is written."""

    def __init__(self) -> None:
        self._numbers: dict[Layout, int] = {}

    def properties(self, attributes: Attributes, *, of_edge: bool = False) -> dict[str, Any]:
        if not attributes:
            return {}
        layout = tuple((key, not _is_property(value)) for key, value in attributes.items())
        properties = {
            _property_name(key, of_edge): _to_json(attributes[key]) if is_json else attributes[key]
            for key, is_json in layout
        }
        properties["_layout"] = self._numbers.setdefault(layout, len(self._numbers))
        return properties

    def all(self) -> list[Layout]:
        return list(self._numbers)


def stored_attributes(properties: Mapping[str, Any], layouts: Sequence[Layout], *, of_edge: bool = False) -> Attributes:
    if "_layout" not in properties:
        return {}
    attributes = {}
    for key, is_json in layouts[properties["_layout"]]:
        value = properties[_property_name(key, of_edge)]
        attributes[key] = json.loads(value) if is_json else value
    return attributes


def pack_job(job: str | None, step: str | None) -> str | None:
    """A flow's step nearly always tells its job, and each long text on a relationship slows the load."""
    return None if job == _job_behind(step) else job or ""


def unpack_job(packed: str | None, step: str | None) -> str | None:
    return _job_behind(step) if packed is None else packed or None


def _job_behind(step: str | None) -> str | None:
    return job_of(step) if step and "|" in step else None


def _property_name(key: str, of_edge: bool) -> str:
    """An attribute gives way to the store's own properties."""
    is_taken = key == "step" if of_edge else key in _TAKEN
    return f"__{key}" if is_taken or key[:1] in ("_", "") else key


def _is_property(value: object) -> bool:
    if isinstance(value, str):
        return value.isascii() or not _SURROGATE.search(value)
    if isinstance(value, int):
        return value in _INTEGERS
    if isinstance(value, list | tuple):
        return all(isinstance(item, str) and _is_property(item) for item in value)
    return isinstance(value, float)


def _to_json(value: object) -> str:
    readable = json.dumps(value, ensure_ascii=False)
    return readable if _is_property(readable) else json.dumps(value)
