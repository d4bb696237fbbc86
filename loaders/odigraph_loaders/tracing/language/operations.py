"""Operators, conditions and conversions, on values that may be partly unknown."""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from odigraph.gap_reasons import Reason
from odigraph_loaders.trace import MARKER, ValueOrigin
from odigraph_loaders.tracing.language.values import MAX_ITEMS, Buffer, UnknownValue, Value
from odigraph_loaders.tracing.listing import MAX_TEXT, LimitError
from odigraph_loaders.tracing.placeholders import Placeholder, PlaceholderKind, PlaceholderResolver, transformed

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a // b if isinstance(a, int) and isinstance(b, int) else a / b,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ORDERINGS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# A conversion looks like %s, %05d, Python's %(name)s or Java's %1$s.
_CONVERSION = re.compile(r"%(?:\((\w+)\)|(\d)\$)?([-0 +]*\d{0,3})(?:\.\d+)?([a-zA-Z%])")
_LONGEST_LABEL = 80


class Operations:
    """Applies operators. `reason` is that of the gap which an unknown value leaves where it is needed."""

    def __init__(self, resolver: PlaceholderResolver, reason: Reason, *, python: bool) -> None:
        self.resolver = resolver
        self.python = python
        self._reason = reason

    def text(self, value: Value) -> str:
        match value:
            case str():
                return value
            case Buffer():
                return value.text
            case None | bool() if not self.python:
                return "null" if value is None else str(value).lower()
            case None | int() | float():
                return str(value)
            case UnknownValue(marker=str(word)):
                return word
        unknown = value if isinstance(value, UnknownValue) else self.unknown("an object", [value])
        kind = (
            PlaceholderKind.DATA
            if unknown.origins
            else PlaceholderKind.RUN
            if unknown.inert
            else PlaceholderKind.UNKNOWN
        )
        placeholder = Placeholder(unknown.path, self._reason, kind, unknown.origins, question=unknown.identity)
        return self.resolver.placeholders.add(placeholder)

    def origins(self, value: Value) -> frozenset[ValueOrigin]:
        if isinstance(value, str | Buffer):
            return self.resolver.placeholders.origins(self.text(value))
        if isinstance(value, list | dict):
            items = value.values() if isinstance(value, dict) else value
            return frozenset().union(*(self.origins(item) for item in items if not isinstance(item, list | dict)))
        return getattr(value, "origins", frozenset())

    def unknown(self, what: str, operands: Iterable[Value]) -> UnknownValue:
        """Returns the result of an operation that has no effects. It is the same whenever the operands are."""
        operands = list(operands)
        plain = [self.text(item) for item in operands if isinstance(item, str | int | UnknownValue | Buffer)]
        placeholders = [
            placeholder for text in plain for placeholder in self.resolver.placeholders.within(text).values()
        ]
        path = f"{placeholders[0].label[:_LONGEST_LABEL]} ({what})" if placeholders else what
        origins = transformed(frozenset().union(*map(self.origins, operands)))
        # What is made of a date or of data is still a value. Anything else might be SQL text.
        is_value = bool(placeholders) and all(
            placeholder.kind is not PlaceholderKind.UNKNOWN for placeholder in placeholders
        )
        reason = placeholders[0].reason if placeholders else self._reason
        kind = (
            (placeholders[0].kind if len(placeholders) == 1 else PlaceholderKind.DATA)
            if is_value
            else PlaceholderKind.UNKNOWN
        )
        word = self.resolver.placeholders.add(Placeholder(path, reason, kind, origins, question=(what, *plain)))
        return UnknownValue(path, origins, inert=True, marker=word)

    def known(self, value: Value, *, surely: bool = False) -> Value:
        """Returns the value with its markers resolved as far as they can be."""
        if isinstance(value, Buffer) or (isinstance(value, UnknownValue) and value.marker):
            text = self.resolver.resolve(self.text(value), surely=surely)
            if isinstance(value, Buffer):
                return text
            return value if MARKER.search(text) else int(text) if re.fullmatch(r"-?\d{1,18}", text) else text
        return self.resolver.resolve(value, surely=surely) if isinstance(value, str) else value

    def truth(self, value: Value) -> bool:
        value = self.known(value, surely=True)
        if isinstance(value, str) and MARKER.sub("", value):
            return True
        return self.resolver.choices.holds(self.text(value)) if is_open(value) else bool(value)

    def equal(self, left: Value, right: Value) -> bool:
        left, right = self.known(left, surely=True), self.known(right, surely=True)
        if is_open(right):
            left, right = right, left
        if not is_open(left):
            return bool(left == right)
        if right is None and isinstance(left, str):
            return False
        subject, wanted = self.text(left), self.text(right)
        choices = self.resolver.choices
        # What has been found equal to one constant cannot equal another.
        found = choices.findings.get(subject)
        if wanted in (subject, found):
            return True
        if (found is None or is_open(right)) and choices.holds((subject, wanted)):
            if not is_open(right):
                choices.findings[subject] = wanted
            return True
        return False

    def compare(self, left: Value, comparison: ast.cmpop, right: Value) -> Value:
        if isinstance(comparison, ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
            return self.equal(left, right) is isinstance(comparison, ast.Eq | ast.Is)
        if isinstance(comparison, ast.In | ast.NotIn):
            return self.contains(right, left) is isinstance(comparison, ast.In)
        left, right = self.known(left, surely=True), self.known(right, surely=True)
        if _are_numbers(left, right) or (type(left) is type(right) is str and not is_open(left + right)):
            return _ORDERINGS[type(comparison)](left, right)
        return self.unknown(type(comparison).__name__, [left, right])

    def contains(self, whole: Value, part: Value) -> bool:
        if isinstance(whole, list | dict):
            return any(self.equal(part, item) for item in whole)
        whole, part = self.known(whole, surely=True), self.known(part, surely=True)
        if isinstance(whole, str) and isinstance(part, str) and not is_open(whole + part):
            return part in whole
        return self.truth(self.unknown("contains", [whole, part]))

    def calculate(self, left: Value, operation: ast.operator, right: Value) -> Value:
        kind = type(operation)
        if kind is ast.Add and (isinstance(left, str | Buffer) or isinstance(right, str)) and type(left) is not list:
            return limited(self.text(left) + self.text(right))
        if kind is ast.Mod and isinstance(left, str):
            return self.formatted(left, right if isinstance(right, list | dict) else [right])
        if kind is ast.LShift and isinstance(left, Buffer):
            left.text = limited(left.text + self.text(right))
            return left
        if isinstance(left, list) and kind in (ast.Add, ast.LShift):
            if kind is ast.Add:
                return limited(left + (right if isinstance(right, list) else [right]))
            left.append(right)
            return left
        left, right = self.known(left), self.known(right)
        if kind is ast.Mult and isinstance(left, str | list) and isinstance(right, int):
            if len(left) * right <= MAX_ITEMS:
                return left * right
        elif kind in _ARITHMETIC and _are_numbers(left, right) and (right or kind in (ast.Add, ast.Sub, ast.Mult)):
            return _ARITHMETIC[kind](left, right)
        return self.unknown(kind.__name__.lower(), [left, right])

    def formatted(self, pattern: str, arguments: list[Value] | dict[Value, Value]) -> str:
        """Evaluates Python's `%` and Java's String.format."""
        remaining, size = iter(arguments), 0

        def converted(match: re.Match[str]) -> str:
            nonlocal size
            key, position, width, kind = match.groups()
            if kind in "%n":
                return "%" if kind == "%" else "\n"
            missing = UnknownValue(match[0])
            if isinstance(arguments, dict):
                value = arguments.get(key, missing)
            else:
                value = next(iter(arguments[int(position) - 1 :] if position else remaining), missing)
            text = self.text(value)
            size += len(text)
            if size > MAX_TEXT:
                raise LimitError(f"A string grows past {MAX_TEXT:,} characters")
            return text.zfill(int(width)) if width[:1] == "0" and width.isdigit() and not is_open(text) else text

        return _CONVERSION.sub(converted, self.resolver.resolve(pattern) if MARKER.fullmatch(pattern) else pattern)


def is_open(value: Value) -> bool:
    """Returns whether some part of the text is not known."""
    return isinstance(value, UnknownValue) or (isinstance(value, str) and MARKER.search(value) is not None)


def limited(value: Value) -> Value:
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise LimitError(f"A string grows past {MAX_TEXT:,} characters")
    if isinstance(value, list) and len(value) > MAX_ITEMS:
        raise LimitError(f"A list grows past {MAX_ITEMS:,} items")
    return value


def _are_numbers(*values: Value) -> bool:
    return all(isinstance(value, int | float) and abs(value) < 2**63 for value in values)
