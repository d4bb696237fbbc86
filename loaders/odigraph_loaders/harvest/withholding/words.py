"""Which arguments and values are plainly no password."""

import re

from odigraph.withheld import MASK
from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.redaction import TAG, is_flag

PASTED = "${0}"
"""Stands for a tag or an ODI variable, which a shell would take for a redirection or a comment."""

_PASTE = re.compile(rf"{TAG}|#(\w+)(\.\w+)?")
_MAX_CODE_LENGTH = 3
"""A word this short is a code, such as EUR or Q1."""
_REFERENCE = re.compile(rf"{MASK}|\$\{{[\w@*]+\}}|\$(?:[A-Za-z_]\w*|[\d@*?#$!])|%%?\w+%?|%~?[\d*]|&&?\w+|\{{\w*\}}")
_NUMBER_OR_DATE = re.compile(
    r"[+-]?(?:\d{1,5}|\d*[.,]\d+)|(?:19|20)\d\d[01]\d(?:[0-3]\d)?|\d+(?:[-/.:T]\d+){2,6}|\+%.*"
)
_PLACE = re.compile(
    r"(?:\.{0,2}/|~/|\.{0,2}\\|[a-z]:[/\\]|[a-z]+://|jdbc:|[\w.-]+:/)[\w./\\*?:@$%{}-]*"
    r"|[\w./\\*?@${}%-]*\.(?:sql|k?sh|bat|cmd|p[ly]|ps1|jar|exe|ctl|par|log|out|err|bad|txt|csv|dat|xml|json|xlsx?"
    r"|zip|gz|tar|dmp|tmp|lst|cfg|conf|ini|env|properties|\*)"
    r"|(?:[\w.+-]++@|[a-z\d-]++\.)(?:[a-z\d-]++\.)++[a-z]{2,20}(?::\d{1,5})?",
    re.IGNORECASE,
)
_OPTION = re.compile(r"(?:--?[\w.-]+=|[\w.]+=(?=[^=])|/\w+:)(.*)", re.DOTALL)
_SWITCH = re.compile(r"--[\w-]+|-(?!p)[A-Za-z][A-Za-z_-]*|-p(?:ass\w*|ath|erm|ort|rint|rune|aram\w*|rop\w*)")
"""Many programs take a password straight after -p."""
_SETTING = re.compile(r"[A-Z_/:.-]+(?:-\d[\d-]*)?|(?i:iso|cp)[\d_-]+|\W+|#\w+|/\*.*\*/", re.DOTALL)
"""A word in capitals, as in FULL, DD/MM/YYYY or UTF-8; punctuation; a variable; a hint."""
_TELLING_NAME = re.compile(
    r"(?:name|type|mode|format|status|table|schema|column|partition|prefix|suffix|context|period|region|country"
    r"|currency|language|strategy|compression|encoding|charset)\Z",
    re.IGNORECASE,
)
"""Such a name says what the value of its variable or option is, as FILE_NAME does."""
_ONE_WORD = re.compile(r"[\w.#-]+")


def unpasted(text: str, names: GraphNames) -> str:
    return _PASTE.sub(lambda paste: PASTED if not paste[1] or paste[2] or paste[1] in names else paste[0], text)


def doubtful_argument(word: str, names: GraphNames) -> str | None:
    """The part of a program's argument that could be a password."""
    if option := _OPTION.fullmatch(word):
        word = option[1].strip("'\"")
    elif _SWITCH.fullmatch(word):
        return None
    elif re.match(r"-[A-Za-z]", word):
        word = word[2:]
    first = _REFERENCE.match(word)
    rest = _REFERENCE.sub("/", word)
    is_built = rest != word and (names.explain(rest) or not re.search(r"[^\W_]", rest) or (first and "/" in word))
    return None if is_built or _is_harmless(word, names) else word


def is_doubtful_value(holder: str, value: str, names: GraphNames) -> bool:
    """True if the value of this variable or option could be a password. One of several words is SQL or prose."""
    if _TELLING_NAME.search(holder) and _ONE_WORD.fullmatch(value):
        return False
    if len(value.split()) != 1 or PASTED in unpasted(value, names):
        return False
    return not (_SETTING.fullmatch(value) or _is_harmless(value.strip("'\" \r\n"), names))


def _is_harmless(word: str, names: GraphNames) -> bool:
    return bool(
        len(word) <= _MAX_CODE_LENGTH
        or MASK in word
        or is_flag(word)
        or names.explain(word)
        or _NUMBER_OR_DATE.fullmatch(word)
        or _PLACE.fullmatch(word)
    )
