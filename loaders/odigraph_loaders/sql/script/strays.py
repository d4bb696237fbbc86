"""Keeps a stray line, a title or a missing semicolon from costing the next statement."""

import re

from odigraph.sql_spelling import FLAGS, SHORT_COMMENT
from odigraph_loaders.sql.script.lexer import STARTERS, tokens
from odigraph_loaders.sql.statements.dispatch import VERBS

_RULE = r"(?:[=*#_~+.|─-╿-]++[ \t]*+)++(?=\n|\Z)"
RULE = re.compile(_RULE)
"""A line such as `=====`, or the lone dot that ends SQL*Plus's input."""

_WORD = re.compile(r"\w+|.", FLAGS)
# Stray text ends before a line that starts with a verb, an @ or a comment, or at a line's last semicolon.
_MAY_START = re.compile(rf"\n[ \t]*+(?:(?:{STARTERS})\b|@|--|/\*|/[ \t]*+(?:\n|\Z))|;[ \t]*+(?=--|\n|\Z)|\Z", FLAGS)
# None of these can go on with an ordinary statement, as SELECT or SET can.
_HINT = rf"(?:{SHORT_COMMENT}\s*+)?"
_SURELY_STARTS = re.compile(
    rf"\n[ \t]*+(?=(?:insert\s++{_HINT}(?:into|all|first)|merge\s++{_HINT}into|delete\s++from"
    r"|update\s++[\w$#.\"]++(?:\s++(?!set\b)\w++)?\s++set|(?:alter|drop|truncate)\s++table|drop\s++view"
    r"|create\s++(?:or\s++replace|table|view|materialized|global|force|procedure|function|package|trigger)"
    r"|declare(?=\s++\w++\s++[^,\s]|\s++--)|begin(?=\s++[a-z-]))\b|(?:\.|={3,}+|\*{3,}+)[ \t]*+(?:\n|\Z))",
    FLAGS,
)
# This is a line that starts with "SQL>", and the numbered lines below it, such as "  2  FROM t".
_TYPED = re.compile(r"^SQL>.*+(?:\n[ \d]{2}\d(?:[ *] .*+|$))*+", re.MULTILINE)
_PROMPT = re.compile(r"^(?:SQL>|[ \d]{2}\d\*?)", re.MULTILINE)
_BLANK = re.compile(r"[\s/]*+")
# "Load the orders" is a title, but "selct a from t" may be misspelt SQL.
_LIKE_CODE = re.compile(r"[(;&$@]|\w\.\w|\b(?:from|into|select|set|values|table)\b|ODIPASTE", re.IGNORECASE)
_HOLD_STATEMENTS = frozenset({"WITH", "FROM", "EXPLAIN", "LOCKING", "LOCK", "AUDIT", "NOAUDIT", "PREPARE"})
_BEFORE_INNER = frozenset(
    {"AS", "FOR", "DO", "INSTEAD", "ALSO", "THEN", "ELSE", "SELECT", "GRANT", "REVOKE", "DENY", ",", ".", "=", "BY"}
)


def without_prompts(text: str) -> str:
    """Blanks out `SQL>` and the line numbers below it, in code that was copied from SQL*Plus's screen."""
    if "SQL>" not in text:
        return text
    return _TYPED.sub(lambda typed: _PROMPT.sub(lambda prompt: " " * len(prompt[0]), typed[0]), text)


def stray_end(text: str, start: int) -> int | None:
    """Returns where lines that start no statement end: before the first line that may.

    Returns None if a statement starts here.
    """
    word = _WORD.match(text, start)
    if word is None or word[0].upper() in VERBS or word[0] in "&$#" or word[0].upper().startswith("ODIPASTE"):
        return None
    found = _MAY_START.search(text, start)
    return found.start() if found else len(text)


def is_title(text: str, start: int, end: int) -> bool:
    """Returns whether stray lines are mere words above a statement. Any that could be misspelt SQL stay a gap."""
    return (
        text.startswith("\n", end) and _BLANK.fullmatch(text, end) is None and not _LIKE_CODE.search(text, start, end)
    )


def run_on_end(text: str, start: int, end: int, dialect: str) -> int | None:
    """Returns where a statement ends early, because a line within it surely starts another."""
    if not _SURELY_STARTS.search(text, start, end):
        return None
    read = tokens(text, dialect, start)
    previous, depth = next(read), 0
    if previous.key in _HOLD_STATEMENTS:
        return None
    for token in read:
        depth += (previous.key == "(") - (previous.key == ")")
        if token.start >= end or token.key == "AUTHORIZATION":  # CREATE SCHEMA AUTHORIZATION holds statements.
            break
        if token.line > previous.line and depth <= 0 and previous.key not in _BEFORE_INNER:
            opening = _SURELY_STARTS.match(text, max(text.rfind("\n", previous.end, token.start), 0))
            if opening and opening.end() == token.start:
                return previous.end
        previous = token
    return None
