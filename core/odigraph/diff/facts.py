"""Compares attributes and code by what they mean, not by how they are laid out."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from odigraph.diff.answer import Detail
from odigraph.withheld import unnumbered

_STRING = r"'(?:[^']|'')*'"
_COMMENT = r"--(?!\+)[^\n]*|/\*(?!\+).*?(?:\*/|\Z)"
_SQL_TOKEN = re.compile(rf'<[%?].*?(?:[%?]>|\Z)|{_STRING}|"[^"]*"|({_COMMENT})|[\w$#]+|\S', re.DOTALL)


def sql_meaning(sql: str) -> str:
    """Without its layout and comments. A hint is no comment."""
    return " ".join(token[0] for token in _SQL_TOKEN.finditer(unnumbered(sql)) if not token[1])


def script_meaning(script: str) -> str:
    """Without its empty lines. Indentation means something in Jython."""
    return "\n".join(line.rstrip() for line in unnumbered(script).splitlines() if line.strip())


def differing(old: Mapping[str, Any], new: Mapping[str, Any], ignored: Collection[str] = ()) -> Iterator[Detail]:
    for key in dict.fromkeys([*old, *new]):
        if key not in ignored and old.get(key) != new.get(key):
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
