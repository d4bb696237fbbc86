"""Reading and changing a part of a variable: a field of a record, or an element of a collection."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql.contents import (
    NONE,
    Content,
    Origins,
    RecordField,
    any_of,
    conformed,
    either,
    either_keys,
    shallow,
)
from odigraph_loaders.sql.plsql.texts import NULL_TEXT, known

_SUBSCRIPT_METHODS = ("FIRST", "LAST", "NEXT", "PRIOR")
COLLECTION_METHODS = ("COUNT", "LIMIT", "EXISTS", *_SUBSCRIPT_METHODS)
_UNCLEAR_KEY = re.compile(r"(?!(?:0|-?[1-9]\d*)\Z)[-+\s\d.eE]*(?<![eE])")
"""NULL, or a number that has other spellings: `01` and `1.0` may or may not be the key 1."""


class Subscript(NamedTuple):
    keys: tuple[str, ...] = ()
    """The subscript may be any of these. There are none where they are not known."""
    origins: Origins = NONE


Subscripts = Sequence[Sequence[Subscript]]
"""Each part of a path has the subscripts that follow it."""
Route = Sequence[str | Subscript]
"""The field names and subscripts that lead from a variable to a part of it."""


def subscript(value: Content) -> Subscript:
    keys = known(value.texts) or ()
    return Subscript(() if any(map(_UNCLEAR_KEY.fullmatch, keys)) else tuple(keys), value.all_origins)


def route_of(path: Path, subscripts: Subscripts, length: int) -> Route:
    """The first `length` parts of the path name the variable."""
    if len(subscripts) != len(path):
        return path[length:]
    route: list[str | Subscript] = [*subscripts[length - 1]] if length else []
    for name, following in zip(path[length:], subscripts[length:], strict=True):
        route += name, *following
    return route


def select(content: Content, route: Route) -> Content:
    """The route may end in a method of a collection."""
    for step in route:
        if isinstance(step, Subscript):
            is_apart = step.keys and content.elements
            content = any_of(map(content.element, step.keys)) if is_apart else content.inner()
        elif content.position(step) is None and step.upper() in COLLECTION_METHODS:
            return Content(
                content.keys[0] if content.keys and step.upper() in _SUBSCRIPT_METHODS else NONE, content.shaping
            )
        else:
            content = content.field(step)
    return content


def updated(old: Content, route: Route, content: Content, *, replaces: bool = True) -> Content:
    """Without `replaces`, the part may as well keep what it had."""
    if not route:
        content = conformed(content, old.unplaced()) if content.fields is not None else content
        return content if replaces else either(_without_null(old, content), content)
    step, rest = route[0], route[1:]
    if isinstance(step, Subscript):
        return _with_element(old, step, rest, content, replaces)
    position = old.position(step)
    inner = old.field(step) if position is None else (old.fields or ())[position].content
    if position is None and old.texts == NULL_TEXT:
        inner = inner._replace(texts=NULL_TEXT)
    return old.unplaced().with_field(step, updated(inner, rest, content, replaces=replaces))


def _with_element(old: Content, at: Subscript, rest: Route, content: Content, replaces: bool) -> Content:
    def maybe_changed(element: Content) -> Content:
        return updated(element, rest, content, replaces=False)

    inner = maybe_changed(old.inner())
    collection = inner._replace(elements=None, keys=either_keys(old.keys, (at.origins, *inner.keys)))
    if len(at.keys) != 1 or old.elements == ():
        elements = old.elements and tuple(RecordField(key, maybe_changed(element)) for key, element in old.elements)
        return collection._replace(elements=elements)
    if not (old.elements or collection.all_origins or collection.all_shaping):
        return collection  # Texts remember their own places.
    by_key = {key: element for key, element in old.elements or () if key}
    by_key[at.keys[0]] = shallow(updated(old.element(at.keys[0]), rest, content, replaces=replaces))
    return collection.with_elements(old.element(None), by_key)


def _without_null(old: Content, content: Content) -> Content:
    """An empty collection has no element whose text could be NULL."""
    if old.texts == NULL_TEXT:
        return old._replace(texts=content.texts)
    if old.fields and content.fields and len(old.fields) == len(content.fields):
        pairs = zip(old.fields, content.fields, strict=True)
        return old._replace(fields=tuple(a._replace(content=_without_null(a.content, b.content)) for a, b in pairs))
    return old
