"""Expands the variables of sh, batch files, PowerShell and Control-M in the words of a command."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product

MAX_EXPANSIONS = 1000
"""Readings of one command whose variables have several possible values."""

Variables = Mapping[str, Sequence[str]]
"""The possible values of each. A batch file's names are in upper case."""

_SH_PIECE = re.compile(r"""'(?P<literal>[^']*)'|"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>[^'"]+)""", re.DOTALL)
_BATCH_PIECE = re.compile(r'(?P<literal>(?!))|"(?P<quoted>[^"]*)"|(?P<bare>[^"]+)')
_REFERENCE = re.compile(
    r"\$\{(?P<braced>\w+|[@*])(?::?[-=](?P<default>[^}]*)|:?\?[^}]*)?\}|\$(?P<plain>[A-Za-z_]\w*|[\d@*])"
    r"|%%~?(?P<scheduler>\w+)|%~?(?P<argument>[\d*])|[%!](?P<batch>[A-Za-z_]\w*)[%!]"
)
_ALL_ARGUMENTS = re.compile(r'"?\$\{?@\}?"?|\$\{?\*\}?|%\*')
_BLANK = "\0"
"""Marks where an unquoted value falls apart into words."""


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
