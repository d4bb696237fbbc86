"""Where the comments and the quoted text are, in each language that a command can be in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from odigraph.sql_spelling import spelling


class Stretch(NamedTuple):
    start: int
    end: int
    quoted: bool


class Syntax:
    """Tells a language's code from its comments and its quoted text."""

    def __init__(self, comment: str, quoted: str, first: str) -> None:
        """`first` is what either can begin with. Looking for that first is much faster."""
        self._pattern = re.compile(f"(?={first})(?:(?P<comment>{comment})|{quoted})", re.DOTALL)

    def stretches(self, text: str) -> Iterator[Stretch]:
        """Returns all of the text but its comments."""
        position = 0
        for match in self._pattern.finditer(text):
            yield Stretch(position, match.start(), quoted=False)
            if match["comment"] is None:
                yield Stretch(match.start(), match.end(), quoted=True)
            position = match.end()
        yield Stretch(position, len(text), quoted=False)

    def code_only(self, text: str) -> str:
        """Comments become blanks, and quoted text a row of quotes, at the same offsets."""
        return self._pattern.sub(lambda match: (" " if match["comment"] else "'") * len(match[0]), text)

    def without_comments(self, text: str) -> str:
        """Offsets and lines stay as they are."""
        return self._pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]) if match["comment"] else match[0], text)


_NEVER = "(?!)"
_TAGS = r"<%.*?(?:%>|\Z)|<\?(?!xml).*?(?:\?>|\Z)|<\$.*?(?:\$>|\Z)|<@[=\s].*?(?:@>|\Z)"
_ESCAPED = r"""'''.*?(?:'''|\Z)|\"\"\".*?(?:\"\"\"|\Z)|'(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?"""

_ORACLE = spelling("oracle")
_LIVE_COMMENT = r"/\*(?:\+|\$\$SNPS_START_KEY)"
"""ODI pastes into a hint, and into the comment that describes a file, and both take effect."""

# These are the lexer's strings and comments, with ODI's tags. One that is not closed lasts to the end.
SQL = Syntax(
    rf"(?!{_LIVE_COMMENT})(?:{_ORACLE.comment}|/\*.*)",
    rf"""{_ORACLE.comment}|/\*.*|{_TAGS}|(?:(?=')|(?<![\w$#]))(?i:{_ORACLE.string}|n?q'.*)|'.*|(?="[^"\n]*+"){_ORACLE.quoted}""",
    r"""[-/<'"]|[nN]?[qQ]'""",
)
JAVA = Syntax(r"//[^\n]*|/\*.*?(?:\*/|\Z)", f"{_TAGS}|{_ESCAPED}", "[/<'\"]")
JYTHON = Syntax(r"(?:(?<![^\n])[ \t]*#(?!\w+\.\w)|#(?!\w))[^\n]*", f"{_TAGS}|{_ESCAPED}", "[ \t#<'\"]")
PLAIN = Syntax(_NEVER, _NEVER, " ")
