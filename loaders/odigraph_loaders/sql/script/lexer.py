"""Splits SQL into words, symbols and quoted texts, without its comments."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from odigraph.sql_spelling import BLOCK_COMMENT, FLAGS, LINE_COMMENT, spelling, unquoted

# A slash on a line of its own ends a statement, unless what follows shows that it divides.
STARTERS = (
    "alter|analyze|audit|begin|call|col|column|comment|commit|conn|connect|create|declare|def|define|delete|drop|"
    "exec|execute|exit|grant|host|insert|lock|merge|pro|prompt|purge|quit|rem|remark|rename|revoke|rollback|select|"
    "set|sho|show|spool|start|truncate|undefine|update|var|variable|whenever|with"
)
SLASH = rf"\n[ \t]*+/[ \t]*+(?=\n|\Z)(?=(?:\s++|{LINE_COMMENT}|{BLOCK_COMMENT})*+(?:\Z|[@/;]|<<|(?:{STARTERS})\b))"


class Token(NamedTuple):
    kind: str
    """word, quoted, string, number, symbol or end."""
    key: str
    """A word in upper case, or a symbol. Empty for the other kinds, so that they never pass for keywords."""
    text: str
    start: int
    end: int
    line: int

    @property
    def content(self) -> str:
        """Returns a string or a quoted name without its quotes."""
        return unquoted(self.text)


@cache
def _token_pattern(dialect: str) -> re.Pattern[str]:
    comment, string, quoted, opener = spelling(dialect)
    # SQL*Plus's &name. is part of the word that it is pasted into.
    word = r"(?:[\w$#]++|&&?\w++\.?)++" if dialect == "oracle" else r"(?:@@?)?[\w$#]++"
    stop = SLASH if dialect != "tsql" else r"\n[ \t]*+go(?:[ \t]+\d+)?[ \t;]*+(?=--|\n|\Z)"
    return re.compile(
        rf"(?:[^\S\n]++|(?!{stop})\n|{comment})*+(?:(?P<end>{stop}|\Z)|(?P<string>{string})|(?P<quoted>{quoted})"
        r"|(?P<number>\d++(?:\.(?!\.)\d*+)?(?:e[+-]?\d++)?[fd]?(?![\w$#])|\d++(?=(?:then|loop|and|or|else|when|end)\b))"
        rf"|(?P<word>(?!{opener})(?:(?<![\w@]){word}|[\w$#]++))"
        rf"|(?P<symbol>:=|=>|\|\||\.\.|<<|>>|<>|[!^~<>]=|::|(?:{opener}).*|.))",
        FLAGS,
    )


def tokens(text: str, dialect: str, start: int = 0, line: int = 1) -> Iterator[Token]:
    """Returns the tokens from `start`, which is on `line`, to the end of the text or of the batch."""
    counted = start
    for match in _token_pattern(dialect).finditer(text, start):
        kind = match.lastgroup or "end"
        begin, end = match.span(kind)
        line += text.count("\n", counted, begin)
        counted = begin
        written = text[begin:end]
        key = written.upper() if kind in ("word", "symbol") else ""
        yield tuple.__new__(Token, (kind, key, written, begin, end, line))  # Twice as fast as calling the class
        if kind == "end":
            return
