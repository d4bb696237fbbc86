"""Splits sh, batch and PowerShell text into commands, and expands the variables in their words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

MAX_EXPANSIONS = 1000
"""Readings of one command whose variables have several possible values."""

Variables = Mapping[str, Sequence[str]]
"""The possible values of each. A batch file's names are in upper case."""

_TOKEN = r"""
    (?P<skip>[ \t\r]+|{continuation}\r?\n|{comment}|\d?(?:>>|>|<)&?[ \t]*[^\s;&|()<>]+)
  | <<-?[ \t]*['"\\]?(?P<here>\w+)['"]?
  | (?P<end>[\n;&|()]|[{{}}](?!\S))
  | (?P<word>(?:{quoted}|\$\{{[^}}\n]*\}}|(?!{continuation}\r?\n)[^\s;&|()<>"{apostrophe}])+)
"""
_SH = re.compile(
    _TOKEN.format(
        continuation=r"[\\`]",
        comment=r"\#[^\n]*",
        quoted=r"""'[^']*'|"(?:\\.|[^"\\])*"|\\[^\r\n]|\$\([^()]*\)|`[^`\n]+`""",
        apostrophe="'",
    ),
    re.VERBOSE | re.DOTALL,
)
_BATCH = re.compile(
    _TOKEN.format(continuation=r"\^", comment=r"(?:::|@?(?i:rem)\b)[^\n]*", quoted=r'"[^"\n]*"', apostrophe=""),
    re.VERBOSE,
)
_SH_PIECE = re.compile(r"""'(?P<literal>[^']*)'|"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>[^'"]+)""", re.DOTALL)
_BATCH_PIECE = re.compile(r'(?P<literal>(?!))|"(?P<quoted>[^"]*)"|(?P<bare>[^"]+)')
_REFERENCE = re.compile(
    r"\$\{(?P<braced>\w+|[@*])(?::?[-=](?P<default>[^}]*)|:?\?[^}]*)?\}|\$(?P<plain>[A-Za-z_]\w*|[\d@*])"
    r"|%%~?(?P<scheduler>\w+)|%~?(?P<argument>[\d*])|[%!](?P<batch>[A-Za-z_]\w*)[%!]"
)
_ALL_ARGUMENTS = re.compile(r'"?\$\{?@\}?"?|\$\{?\*\}?|%\*')
_BLANK = "\0"
"""Marks where an unquoted value falls apart into words."""


class Statement(NamedTuple):
    line: int
    words: tuple[str, ...]
    """As written, with their quotes."""
    end: str
    """What ends it, such as a newline or a parenthesis."""


def statements(text: str, *, batch: bool) -> Iterator[Statement]:
    pattern = _BATCH if batch else _SH
    words: list[str] = []
    position, line, first_line, here = 0, 1, 1, None
    while match := pattern.search(text, position):
        end = match.end()
        if match["word"]:
            first_line = first_line if words else line
            words.append(match["word"])
        elif match["end"]:
            if words or match["end"] in "{}()":
                yield Statement(first_line, tuple(words), match["end"])
            words = []
            if here and match["end"] == "\n":
                closing = re.compile(rf"^[ \t]*{here}[ \t\r]*$", re.MULTILINE).search(text, end)
                end, here = closing.end() if closing else len(text), None
        here = match["here"] or here
        line += text.count("\n", position, end)
        position = end
    if words:
        yield Statement(first_line, tuple(words), "\n")


def expansions(
    words: Sequence[str], variables: Variables, arguments: Sequence[str] | None, *, batch: bool
) -> list[list[str]]:
    """Each way in which the words can read. A variable that is not known stays as it is written."""
    if arguments is not None:
        variables = {**variables, **{str(at): [value] for at, value in enumerate([*arguments, *[""] * 9], 1)}}
    names = (_name(match) for word in words for match in _REFERENCE.finditer(word))
    known = list(dict.fromkeys(name for name in names if name in variables))
    readings = []
    for choice in islice(product(*(variables[name] for name in known)), MAX_EXPANSIONS):
        values = dict(zip(known, choice, strict=True))
        reading: list[str] = []
        for word in words:
            is_all = arguments is not None and _ALL_ARGUMENTS.fullmatch(word)
            reading += (arguments or ()) if is_all else _expanded(word, values, batch)
        readings.append(reading)
    return readings


def _name(match: re.Match[str]) -> str:
    if match["scheduler"]:
        return f"%%{match['scheduler'].upper()}"
    return match["braced"] or match["plain"] or match["argument"] or match["batch"].upper()


def _expanded(word: str, values: Mapping[str, str], batch: bool) -> list[str]:
    def value(match: re.Match[str]) -> str:
        found = values.get(_name(match))
        return match["default"] if not found and match["default"] is not None else match[0] if found is None else found

    text = ""
    for piece in (_BATCH_PIECE if batch else _SH_PIECE).finditer(word):
        if piece["bare"]:
            text += re.sub(r"\s+", _BLANK, _REFERENCE.sub(value, piece["bare"]))
        else:
            text += piece["literal"] or _REFERENCE.sub(value, piece["quoted"] or "").replace('\\"', '"')
    return [each for each in text.split(_BLANK) if each]
