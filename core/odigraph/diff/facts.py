"""Compares attributes and code by what they mean, not by how they are laid out."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from operator import attrgetter
from typing import Any

from msgspec.structs import fields

from odigraph.diff.answer import Detail
from odigraph.model import Record, declared_attributes
from odigraph.sql_spelling import FLAGS, spelling
from odigraph.withheld import unnumbered

_TEMPLATE = re.compile(r"<[%?]")


@cache
def _sql_token(dialect: str) -> re.Pattern[str]:
    comment, string, quoted, _ = spelling(dialect)
    return re.compile(rf"<[%?].*?(?:[%?]>|\Z)|{string}|{quoted}|(?P<comment>{comment})|(?P<word>[\w$#]+)|\S", FLAGS)


def sql_meaning(sql: str, dialect: str = "oracle", *, any_case: bool = False) -> str:
    """The SQL without its layout and comments: `a+1 -- why` gives `a + 1`.

    A hint is kept, and so is a comment in which ODI runs a template.
    """
    return " ".join(
        token[0].upper() if any_case and token["word"] else token[0]
        for token in _sql_token(dialect).finditer(unnumbered(sql))
        if not token["comment"] or token[0][2:3] == "+" or _TEMPLATE.search(token[0])
    )


def script_meaning(script: str) -> str:
    """The script without its empty lines. Indentation means something in Jython."""
    return "\n".join(line.rstrip() for line in unnumbered(script).splitlines() if line.strip())


@cache
def _compared_fields(record_type: type[Record]) -> tuple[tuple[str, object], ...]:
    """The name and the default of each attribute whose declaration lets `diff` compare it."""
    defaults = {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in fields(record_type)
    }
    return tuple((each.name, defaults[each.name]) for each in declared_attributes(record_type) if each.about.compared)


def compared_values(record: Record, *, with_defaults: bool = False) -> dict[str, Any]:
    """A record's compared attributes by name, with each nested record as a dictionary of its own."""
    values = ((name, getattr(record, name), default) for name, default in _compared_fields(type(record)))
    return {name: _plain(value) for name, value, default in values if with_defaults or value != default}


def _plain(value: object) -> object:
    if isinstance(value, Record):
        return compared_values(value)
    return list(map(_plain, value)) if isinstance(value, tuple) else value


@cache
def compared_getter(record_type: type[Record]) -> Callable[[Record], object]:
    """A fast way to tell that two records do not differ: the function gives equal results for them."""
    return attrgetter(*(name for name, _ in _compared_fields(record_type)))


def differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Detail]:
    for key in dict.fromkeys([*old, *new]):
        if old.get(key) != new.get(key):
            yield from _details(key.replace("_", " "), old.get(key), new.get(key))


def _details(what: str, old: Any, new: Any) -> Iterator[Detail]:
    """Goes down to the values that differ, so that one KM option does not print a whole physical design."""
    before, after = _by_name(old), _by_name(new)
    if before is not None and after is not None and (before or after):
        for key in dict.fromkeys([*before, *after]):
            if before.get(key) != after.get(key):
                yield from _details(f"{what} / {key}", before.get(key), after.get(key))
        return
    was, now = _text(old), _text(new)
    if (was and unnumbered(was)) != (now and unnumbered(now)):
        yield Detail(what, was, now)


def _by_name(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
        named = {item.get("name") or "unnamed": item for item in value}
        return named if len(named) == len(value) else None
    return None


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value) or None
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
