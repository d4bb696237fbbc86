"""Finds the texts of a record, at any depth, by what its attributes declare."""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from odigraph.model import About, Attribute, Record, Text, declared_attributes

RecordT = TypeVar("RecordT", bound=Record)
Change = Callable[[Text, str, str | None], str]
"""Is given a text's role, the text, and its key if a dictionary holds it. Returns the new text."""


def with_texts_changed(record: RecordT, change: Change) -> RecordT:
    """Changes every text that is not a `Text.NAME`. A record in which nothing changes is returned itself."""
    changes = {}
    for name, _, about in _maskable_attributes(type(record)):
        if (value := getattr(record, name)) and (new := _changed(value, about.text, None, change)) != value:
            changes[name] = new
    return replace(record, **changes) if changes else record


def have_maskable_texts(records: Collection[Record]) -> bool:
    """True if `with_texts_changed` would meet any text in these records, which are all of one class."""
    for name, _, _ in _maskable_attributes(type(next(iter(records)))) if records else ():
        for value in filter(None, map(attrgetter(name), records)):
            items = value if isinstance(value, tuple) else [value]
            if not isinstance(items[0], Record) or have_maskable_texts(items):
                return True
    return False


def texts_of(record: Record) -> Iterator[tuple[About, str, str | None]]:
    """Yields every text with its declaration, and with its key if a dictionary holds it."""
    for name, _, about in _text_attributes(type(record)):
        if value := getattr(record, name):
            yield from _texts(value, about, None)


def _changed(value: object, role: Text, key: str | None, change: Change) -> object:
    if isinstance(value, str):
        return change(role, value, key)
    if isinstance(value, dict):
        return {name: _changed(item, role, name, change) for name, item in value.items()}
    if isinstance(value, tuple):
        return tuple([_changed(item, role, key, change) for item in value])
    return with_texts_changed(value, change) if isinstance(value, Record) else value


def _texts(value: object, about: About, key: str | None) -> Iterator[tuple[About, str, str | None]]:
    if isinstance(value, str):
        yield about, value, key
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, about, name)
    elif isinstance(value, tuple):
        for item in value:
            yield from _texts(item, about, key)
    elif isinstance(value, Record):
        yield from texts_of(value)


@cache
def _text_attributes(record_type: type[Record]) -> list[Attribute]:
    return [attribute for attribute in declared_attributes(record_type) if _may_hold_text(attribute.type)]


@cache
def _maskable_attributes(record_type: type[Record]) -> list[Attribute]:
    """Commands come first, since what they withhold is withheld from the rest of their step too."""
    maskable = (attribute for attribute in _text_attributes(record_type) if attribute.about.text is not Text.NAME)
    return sorted(
        maskable, key=lambda each: (each.about.text is not Text.CODE, each.about.text is not Text.SOURCE_CODE)
    )


def _may_hold_text(annotation: Any) -> bool:
    if arguments := get_args(annotation):
        return any(map(_may_hold_text, arguments))
    return annotation is str or (isinstance(annotation, type) and issubclass(annotation, Record))
