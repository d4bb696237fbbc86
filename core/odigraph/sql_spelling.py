"""How each SQL dialect spells comments, strings and quoted names. All that must skip them is built on this."""

import re
from functools import cache
from typing import NamedTuple

LINE_COMMENT = r"--[^\n]*+"
BLOCK_COMMENT = r"/\*.*?\*/"
SHORT_COMMENT = r"(?:/\*.{0,200}?\*/|--[^\n]{0,200}+(?=\n))"
"""This is for a pattern that is tried at many places, where each unclosed comment would cost a scan to the end."""
STRING = r"'(?:[^']++|'')*+'"
"""This is the standard's string, as in 'it''s'. `spelling` has each dialect's other forms."""
ANY_QUOTED_NAME = r'"[^"\n]{1,128}"|\[[^\]\n]{1,128}\]|`[^`\n]{1,128}`'
"""This is for text whose dialect is not certain. It matches "Order Lines", [Order Lines] and `Order Lines`."""
_ESCAPING_STRING = r"'(?:[^'\\]++|''|\\.)*+'"
_Q_QUOTE = r"q'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<mark>[^\s\[{(<]).*?(?P=mark))'"
_DOLLAR_QUOTE = r"\$(?P<tag>(?:[a-z_]\w*)?)\$.*?\$(?P=tag)\$"
_QUOTED = r'"(?:[^"]++|"")*+"'
FLAGS = re.IGNORECASE | re.DOTALL


class Spelling(NamedTuple):
    """Regular expressions for the stretches of text in which a semicolon ends nothing."""

    comment: str
    string: str
    quoted: str
    opener: str = r"/\*"
    """What starts one of them. Where its end is missing, it must not be taken for anything else."""


@cache
def spelling(dialect: str) -> Spelling:
    comment = f"{LINE_COMMENT}|{BLOCK_COMMENT}"
    match dialect:
        case "oracle":
            return Spelling(comment, f"n?(?:{_Q_QUOTE}|{STRING})", _QUOTED, r"/\*|n?q'")
        case "tsql":
            return Spelling(comment, f"n?{STRING}", rf"{_QUOTED}|\[(?:[^\]\n]|\]\]){{1,256}}+\]")
        case "postgres":
            return Spelling(
                comment, f"e{_ESCAPING_STRING}|{STRING}|{_DOLLAR_QUOTE}", _QUOTED, r"/\*|\$(?:[a-z_]\w*+)?\$"
            )
        case "snowflake":
            return Spelling(rf"{comment}|//[^\n]*+", rf"{_ESCAPING_STRING}|\$\$.*?\$\$", _QUOTED)
        case "mysql" | "hive" | "spark":
            comment += r"|\#[^\n]*+" if dialect == "mysql" else ""
            return Spelling(comment, rf'{_ESCAPING_STRING}|"(?:[^"\\]++|\\.)*+"', "`[^`]*+`")
    return Spelling(comment, STRING, _QUOTED)


@cache
def opaque(dialect: str) -> re.Pattern[str]:
    """Matches what is not code. `lastgroup` is comment, string or quoted, or None for one that is never closed."""
    comment, string, quoted, opener = spelling(dialect)
    # The letter before a quote, as in q'[it's]', belongs to the string only at the start of a word.
    start = r"(?:(?=\W)|(?<![\w$#]))"
    return re.compile(
        rf"(?P<comment>{comment})|{start}(?P<string>{string})|(?P<quoted>{quoted})|{start}(?:{opener}).*", FLAGS
    )


def code_only(text: str, dialect: str = "oracle") -> str:
    """Turns comments and strings into blanks, so that `a = 'x' -- b` becomes `a =`. Offsets and lines stay."""
    return opaque(dialect).sub(lambda found: found["quoted"] or re.sub(r"[^\n]", " ", found[0]), text)


def string_literal(text: str) -> str:
    """Spells a text as the standard's string: it's becomes 'it''s'."""
    return "'{}'".format(text.replace("'", "''"))


def unquoted(text: str) -> str:
    """Returns what a string or a quoted name holds: it's, for N'it''s' and q'[it's]'."""
    if text[0] == "$":
        width = text.index("$", 1) + 1
        return text[width:-width]
    body = text.lstrip("nNeE")
    return body[3:-2] if body[0] in "qQ" else body[1:-1].replace(body[-1] * 2, body[-1])
