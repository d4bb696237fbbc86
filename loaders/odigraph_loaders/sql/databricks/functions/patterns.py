"""Oracle's POSIX regular expressions as Java's, and the REGEXP_ functions."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.conversions import as_integer, as_text, constant_text, whole_number
from odigraph_loaders.sql.databricks.functions.strings import text_or_null
from odigraph_loaders.sql.databricks.types import TypeKind
from odigraph_loaders.sql.databricks.values import (
    NULL,
    Precedence,
    RefusalError,
    SqlValue,
    condition,
    number_literal,
    quote_text,
)

_ZERO, _ONE = number_literal(0), number_literal(1)
_CLASSES = {
    "alpha": r"\p{L}",
    "digit": "0-9",
    "alnum": r"\p{L}\p{Nd}",
    "upper": r"\p{Lu}",
    "lower": r"\p{Ll}",
    "space": r"\s",
    "blank": r" \t",
    "punct": r"\p{P}$+<=>\^`|~",
    "cntrl": r"\p{Cc}",
    "print": r"\P{C}",
    "xdigit": "0-9A-Fa-f",
}
# A token is a class such as [^[:digit:]], an escape, a count such as {2,3}, or one character.
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|\{\d+(?:,\d*)?\}|.", re.DOTALL)
_ANY = r"[\s\S]"


@dataclass(frozen=True, slots=True)
class _Pattern:
    flags: str
    tokens: tuple[str, ...]

    @property
    def sql(self) -> str:
        return quote_text(self.flags + "".join(self.tokens))

    @property
    def is_anchored(self) -> bool:
        return "^" in self.tokens or r"\A" in self.tokens

    def nth(self, position: int, occurrence: int) -> str:
        """Group 1 is all that comes before that occurrence, and group 2 is the occurrence."""
        if any(re.fullmatch(r"\\\d", token) for token in self.tokens) or (occurrence > 1 and self._matches_nothing()):
            raise RefusalError("A pattern with a back reference, or that can match nothing, is counted.")
        uncaptured = "".join("(?:" if token == "(" else token for token in self.tokens)
        skipped = f"{_ANY}{{{position - 1}}}" if position > 1 else ""
        skipped += f"(?>{_ANY}*?(?:{uncaptured})){{{occurrence - 1}}}" if occurrence > 1 else ""
        return quote_text(rf"{self.flags}\A({skipped}{_ANY}*?)({''.join(self.tokens)})")

    def _matches_nothing(self) -> bool:
        return re.search(_outline(self.tokens), "") is not None


def _outline(tokens: tuple[str, ...]) -> str:
    """Returns the pattern's structure, which Python can check: each class and escape becomes a letter."""
    return "".join("a" if token[0] in "[\\" else token for token in tokens)


def _pattern(value: SqlValue, modifiers: SqlValue = NULL) -> _Pattern:
    letters = "" if modifiers.kind is TypeKind.NULL else constant_text(modifiers, "A match parameter")
    if set(letters) - set("icnm"):
        raise RefusalError("A match parameter has a letter other than i, c, n and m.")
    source = constant_text(value, "A regular expression")
    tokens = tuple(map(_token, _TOKEN.findall(source)))
    if re.search(r"\(\?|[*+?}]\+", _outline(tokens)):
        raise RefusalError("A regular expression has Perl syntax that Oracle reads in another way.")
    try:
        re.compile(_outline(tokens))
    except (re.error, OverflowError):
        raise RefusalError("A regular expression is not valid.") from None
    ignores_case = letters.rfind("i") > letters.rfind("c")
    # With d only a line feed ends a line, and with U letters need not be ASCII.
    flags = "i" * ignores_case + "s" * ("n" in letters) + "m" * ("m" in letters) + "d" * bool({".", "$"} & set(tokens))
    flags += "U" * (ignores_case or bool({r"\w", r"\W"} & set(tokens)))
    return _Pattern(f"(?{flags})" if flags else "", tokens)


def _token(token: str) -> str:
    if token[0] == "[" and len(token) > 1:
        negated = token[1] == "^"
        return (
            "[" + "^" * negated + re.sub(r"\[:(\w+):\]|\[[=.]|[\\\[\]&]", _in_brackets, token[1 + negated : -1]) + "]"
        )
    if token in ("[", "\\") or (token[0] == "\\" and token[1].isalnum() and token[1] not in "dDwWsSAZz123456789"):
        raise RefusalError("A regular expression has an escape that Oracle does not document.")
    return "\\" + token if token in ("{", "}", "]") else token


def _in_brackets(match: re.Match[str]) -> str:
    """Between brackets, a backslash is an ordinary character to Oracle."""
    if len(match[0]) == 1:
        return "\\" + match[0]
    if match[1] not in _CLASSES:
        raise RefusalError("A regular expression has a character class with no checked translation.")
    return _CLASSES[match[1]]


def _from(text: SqlValue, pattern: _Pattern, position: SqlValue) -> str:
    start = as_integer(position)
    if start.constant == 1:
        return str(as_text(text))
    if pattern.is_anchored:
        raise RefusalError("A regular expression with ^ starts in the middle of the text.")
    return f"SUBSTR({as_text(text)}, {start})"


def _like(text: SqlValue, pattern: SqlValue, modifiers: SqlValue = NULL) -> SqlValue:
    return condition(f"REGEXP_LIKE({as_text(text)}, {_pattern(pattern, modifiers).sql})", Precedence.ATOM)


def _count(text: SqlValue, pattern: SqlValue, position: SqlValue = _ONE, modifiers: SqlValue = NULL) -> SqlValue:
    java = _pattern(pattern, modifiers)
    return SqlValue(f"REGEXP_COUNT({_from(text, java, position)}, {java.sql})", types.INT)


def _substr(
    text: SqlValue,
    pattern: SqlValue,
    position: SqlValue = _ONE,
    nth: SqlValue = _ONE,
    modifiers: SqlValue = NULL,
    group: SqlValue = _ZERO,
) -> SqlValue:
    java, index, occurrence = _pattern(pattern, modifiers), whole_number(group, "A group's number"), as_integer(nth)
    if index > java.tokens.count("("):
        return NULL
    arguments = f"{_from(text, java, position)}, {java.sql}, {index}"
    if occurrence.constant == 1:
        return text_or_null(f"REGEXP_EXTRACT({arguments})")
    return text_or_null(f"GET(REGEXP_EXTRACT_ALL({arguments}), {occurrence.operand} - 1)")


def _instr(
    text: SqlValue,
    pattern: SqlValue,
    position: SqlValue = _ONE,
    nth: SqlValue = _ONE,
    after: SqlValue = _ZERO,
    modifiers: SqlValue = NULL,
) -> SqlValue:
    java, source = _pattern(pattern, modifiers), as_text(text)
    start, occurrence, at_end = (whole_number(each, "An argument of REGEXP_INSTR") for each in (position, nth, after))
    if (start, occurrence, at_end) == (1, 1, 0):
        return SqlValue(f"REGEXP_INSTR({source}, {java.sql})", types.INT)
    counted = java.nth(start, occurrence)
    found = f"LENGTH(REGEXP_EXTRACT({source}, {counted}, {0 if at_end else 1})) + 1"
    sql = f"CASE REGEXP_LIKE({source}, {counted}) WHEN TRUE THEN {found} WHEN FALSE THEN 0 END"
    return SqlValue(sql, types.INT)


def _replace(
    text: SqlValue,
    pattern: SqlValue,
    new: SqlValue = NULL,
    position: SqlValue = _ONE,
    nth: SqlValue = _ZERO,
    modifiers: SqlValue = NULL,
) -> SqlValue:
    java, source = _pattern(pattern, modifiers), as_text(text)
    start, occurrence = (whole_number(each, "An argument of REGEXP_REPLACE") for each in (position, nth))
    template = "" if new.kind is TypeKind.NULL else constant_text(new, "The replacement of REGEXP_REPLACE")
    groups = java.tokens.count("(")
    if occurrence:
        replacement = quote_text("$1" + _replacement(template, groups, 2))
        return text_or_null(f"REGEXP_REPLACE({source}, {java.nth(start, occurrence)}, {replacement})")
    sql = f"REGEXP_REPLACE({_from(text, java, position)}, {java.sql}, {quote_text(_replacement(template, groups, 0))})"
    return text_or_null(f"CONCAT(LEFT({source}, {start - 1}), {sql})" if start > 1 else sql)


def _replacement(template: str, groups: int, shift: int) -> str:
    r"""Oracle's \1 is Java's $1. A digit is escaped, so that it cannot become part of a group's number."""

    def rewrite(match: re.Match[str]) -> str:
        if match[1]:
            return f"${int(match[1]) + shift}" if int(match[1]) <= groups else ""
        return "\\" + match[0][-1]

    return re.sub(r"\\([1-9])|\\\\|[\\$0-9]", rewrite, template)


RULES: dict[str, Callable[..., SqlValue]] = {
    "REGEXP_COUNT": _count,
    "REGEXP_INSTR": _instr,
    "REGEXP_LIKE": _like,
    "REGEXP_REPLACE": _replace,
    "REGEXP_SUBSTR": _substr,
}
