"""The methods of strings, lists and maps, under their Java, Groovy and Python names."""

import re
import textwrap
from collections.abc import Callable
from typing import Any

from odigraph_loaders.trace import MARKER
from odigraph_loaders.tracing.language.operations import Operations, is_open, limited
from odigraph_loaders.tracing.language.values import Buffer, UnknownValue, Value
from odigraph_loaders.tracing.listing import MAX_TEXT

_MAX_REGEX_TEXT = 20_000
_PLAIN_GROUP = re.compile(r"(?<!\\)\(\w+\)")
"""Such as the (d) of d(d)*. Repeating it is as safe as repeating one letter."""


def _regex(pattern: str, text: str) -> re.Pattern[str]:
    """Only patterns that cannot backtrack for long are evaluated."""
    repeats = len(re.findall(r"(?<!\\)[*+{?]", pattern))
    is_risky = re.search(r"\)[*+{]|\[\[|\\\d", _PLAIN_GROUP.sub("x", pattern))
    if is_risky or len(text) ** max(repeats, 1) > _MAX_REGEX_TEXT**2 or repeats > 6:
        raise ValueError(pattern)
    return re.compile(pattern)


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    if (text.count(old) + 1) * len(new) > MAX_TEXT:
        raise ValueError(old)
    return text.replace(old, new, count)


def _replace_matches(text: str, pattern: str, new: str, count: int = 0) -> str:
    if (len(text) + 1) * len(new) > MAX_TEXT:
        raise ValueError(pattern)
    return _regex(pattern, text).sub(re.sub(r"\$(\d)", r"\\g<\1>", new), text, count)


def _split_matches(text: str, pattern: str = r"\s+", limit: int = 0) -> list[str]:
    parts = _regex(pattern, text).split(text, max(limit - 1, 0))
    while limit == 0 and len(parts) > 1 and not parts[-1]:
        parts.pop()
    return parts


def _table(*entries: tuple[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    return {name: method for names, method in entries for name in names.split()}


# These leave a marker whole, so they work on text that is partly unknown.
_GENTLE = _table(
    ("toString intern encode decode", lambda text, *_: text),
    ("trim strip", str.strip),
    ("lstrip", str.lstrip),
    ("rstrip", str.rstrip),
    ("concat plus", lambda text, more: text + more),
    ("stripIndent", textwrap.dedent),
    ("stripMargin", lambda text: re.sub(r"(?m)^[ \t]*\|", "", text)),
)
_REWRITING = _table(
    ("toUpperCase upper", lambda text, *_: text.upper()),
    ("toLowerCase lower", lambda text, *_: text.lower()),
    ("replace", _replace),
    ("replaceAll", _replace_matches),
    ("replaceFirst", lambda text, pattern, new: _replace_matches(text, pattern, new, 1)),
)
_EXACTING = _table(
    ("substring", lambda text, start, end=None: text[start:end]),
    ("charAt getAt", lambda text, index: text[index]),
    ("take", lambda text, count: text[:count]),
    ("drop", lambda text, count: text[count:]),
    ("capitalize", str.capitalize),
    ("zfill", lambda text, width: text.zfill(min(width, 1000))),
    ("padLeft rjust", lambda text, width, fill=" ": text.rjust(min(width, 1000), fill)),
    ("padRight ljust", lambda text, width, fill=" ": text.ljust(min(width, 1000), fill)),
    ("tokenize", lambda text, marks=" \t\r\n": [part for part in re.split(f"[{re.escape(marks)}]", text) if part]),
    ("splitlines readLines", str.splitlines),
    ("toInteger", int),
)
_QUESTIONS = _table(
    ("startsWith startswith", str.startswith),
    ("endsWith endswith", str.endswith),
    ("length size", len),
    ("isEmpty", lambda text: not text),
    ("indexOf find index", str.find),
    ("lastIndexOf rfind", str.rfind),
    ("count", str.count),
    ("isdigit isNumber isInteger", str.isdigit),
    ("compareTo", lambda text, other: (text > other) - (text < other)),
    ("matches", lambda text, pattern: _regex(pattern, text).fullmatch(text) is not None),
)
_LIST = _table(
    ("size", len),
    ("isEmpty", lambda items: not items),
    ("get getAt elementAt", lambda items, index: items[index]),
    ("add addElement", lambda items, *new: items.insert(*new) if len(new) > 1 else items.append(*new)),
    ("append push", list.append),
    ("insert", list.insert),
    ("addAll extend", lambda items, more: limited(items.__iadd__(list.copy(more)))),
    ("set", list.__setitem__),
    ("pop", list.pop),
    ("remove", lambda items, item: items.pop(item) if isinstance(item, int) else items.remove(item)),
    ("clear", list.clear),
    ("toArray toList iterator clone", lambda items, *_: list(items)),
    ("hasNext hasMoreTokens hasMoreElements", bool),
    ("next nextToken nextElement", lambda items: items.pop(0)),
    ("first getKey", lambda items: items[0]),
    ("last getValue", lambda items: items[-1]),
    ("sort", lambda items: items.sort() or items),
    ("reverse", lambda items: items.reverse() or items),
)
_MAP = _table(
    ("size", len),
    ("isEmpty", lambda entries: not entries),
    ("get getOrDefault getProperty", dict.get),
    ("put setProperty", dict.__setitem__),
    ("putAll update", dict.update),
    ("remove pop", lambda entries, key, default=None: entries.pop(key, default)),
    ("keys keySet iterkeys", list),
    ("values itervalues", lambda entries: list(entries.values())),
    ("items iteritems entrySet", lambda entries: [list(entry) for entry in entries.items()]),
)
_MISUSE = (TypeError, ValueError, LookupError, OverflowError, re.error)


def call_method(operations: Operations, owner: Value, name: str, arguments: list[Value]) -> Value:
    """A method that is not known here, or that fails, has an unknown result."""
    try:
        match name, arguments:
            case "equals", [other]:
                return operations.equal(owner, other)
            case "contains" | "containsKey" | "has_key", [part]:
                return operations.contains(owner, part)
            case "join", [other]:
                glue, items = (owner, other) if isinstance(owner, str) else (other, owner)
                return _joined(operations, glue, items)
        if isinstance(owner, list):
            return _LIST[name](owner, *arguments)
        if isinstance(owner, dict):
            return _map_method(operations, owner, name, arguments)
        if isinstance(owner, Buffer):
            return _buffer_method(operations, owner, name, arguments)
        return _string_method(operations, operations.text(owner), name, arguments)
    except _MISUSE:
        result = operations.unknown(name, [owner, *arguments])
        if isinstance(owner, list) and name in ("addAll", "extend", "set", "insert"):
            owner.append(result)
        return result


def _joined(operations: Operations, glue: str, items: list[Value]) -> str:
    texts = [operations.text(item) for item in list.copy(items)]
    if sum(map(len, texts)) + len(glue) * len(texts) > MAX_TEXT:
        raise ValueError(glue)
    return str.join(glue, texts)


def _map_method(operations: Operations, entries: dict[Value, Value], name: str, arguments: list[Value]) -> Value:
    if name.startswith("get") and arguments:
        key = next((key for key in entries if operations.equal(arguments[0], key)), None)
        return entries[key] if key is not None else next(iter(arguments[1:]), None)
    return _MAP[name](entries, *arguments)


def _buffer_method(operations: Operations, buffer: Buffer, name: str, arguments: list[Value]) -> Value:
    match name, arguments:
        case "append", [more]:
            buffer.text = limited(buffer.text + operations.text(more))
        case "insert", [0, more]:
            buffer.text = limited(operations.text(more) + buffer.text)
        case "setLength", [int(length)]:
            buffer.text = buffer.text[:length]
        case "deleteCharAt", [int(index)]:
            buffer.text = buffer.text[:index] + buffer.text[index + 1 :]
        case "insert" | "setLength" | "deleteCharAt" | "delete" | "replace" | "reverse", _:
            buffer.text = operations.text(UnknownValue(f"StringBuilder.{name}"))
        case _:
            return _string_method(operations, buffer.text, name, arguments)
    return buffer


def _string_method(operations: Operations, text: str, name: str, arguments: list[Value]) -> Value:
    if name == "equalsIgnoreCase":
        left, right = (operations.known(value, surely=True) for value in (text, operations.text(arguments[0])))
        return operations.equal(left.upper(), right.upper())
    if name in _GENTLE and not MARKER.fullmatch(text):
        return _GENTLE[name](text, *arguments)
    if name in ("toString", "intern", "encode", "decode"):
        return text
    if name == "replace" and not is_open(arguments[0]) and not MARKER.fullmatch(text):
        return _replace_outside_markers(text, arguments[0], operations.text(arguments[1]), *arguments[2:])
    text, *arguments = (operations.known(value, surely=name in _QUESTIONS) for value in (text, *arguments))
    # Statements in a script are often split or upper-cased whole, with a variable somewhere inside them.
    partly_known = name in ("split", "toUpperCase", "upper", "toLowerCase", "lower") and not MARKER.fullmatch(text)
    if (is_open(text) and not partly_known) or any(map(is_open, arguments)):
        result = operations.unknown(name, [text, *arguments])
        return result.marker if name in _GENTLE or name in _REWRITING or name == "substring" else result
    if name == "split":
        return text.split(*arguments) if operations.python else _split_matches(text, *arguments)
    return (_GENTLE.get(name) or _REWRITING.get(name) or _QUESTIONS.get(name) or _EXACTING[name])(text, *arguments)


def _replace_outside_markers(text: str, old: str, new: str, count: int = -1) -> str:
    if any(old in word for word in MARKER.findall(text)):
        raise ValueError(old)
    return _replace(text, old, new, count)
