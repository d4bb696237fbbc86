"""Finds the passwords that calls pass by position, where only the routine's own heading marks them.

With `PROCEDURE fetch(p_user VARCHAR2, p_password VARCHAR2)`, the call `fetch('etl', 'tiger')` gives tiger.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import chain

from odigraph.model import Node, StepNode
from odigraph_loaders.redaction import is_secret_name
from odigraph_loaders.sql.script.lexer import Token, tokens

_HEADING = re.compile(r"\b(?:procedure|function)\s++(?:\"?[\w$#]++\"?\.)?\"?([\w$#]++)\"?\s*+(?=\()", re.IGNORECASE)
_ASCII_WORD = re.compile("[A-Z0-9]+")
_MAX_LIST_CHARACTERS = 10_000


def passed_secrets(scripts: Sequence[str], steps: Callable[[Set[bytes]], Iterable[Node]]) -> set[str]:
    """`steps` gives at least those whose code has one of some ASCII words, in any letter case."""
    positions: defaultdict[str, set[int]] = defaultdict(set)
    for script in scripts:
        for heading in _HEADING.finditer(script):
            for position, parameter in enumerate(_items(script, heading.end())):
                if parameter and is_secret_name(parameter[0].text):
                    positions[heading[1].upper()].add(position)
    if not positions:
        return set()
    calls = re.compile(rf"(?<![\w$#])({'|'.join(map(re.escape, positions))})\"?\s*+(?=\()", re.IGNORECASE)
    words = {max(_ASCII_WORD.findall(name), key=len, default="").lower().encode() for name in positions}
    codes = (
        code for step in steps(words) if isinstance(step, StepNode) for code in (step.code, step.source_code) if code
    )
    return {
        argument[0].content
        for text in chain(scripts, codes)
        for call in calls.finditer(text)
        for position, argument in enumerate(_items(text, call.end()))
        if position in positions[call[1].upper()] and len(argument) == 1 and argument[0].kind == "string"
    }


def _items(text: str, start: int) -> Iterator[list[Token]]:
    """The tokens between the commas of the list that opens at `start`."""
    depth = 0
    item: list[Token] = []
    for token in tokens(text[start + 1 : start + _MAX_LIST_CHARACTERS], "oracle"):
        if not depth and token.key in (",", ")"):
            yield item
            if token.key == ")":
                return
            item = []
        else:
            depth += {"(": 1, ")": -1}.get(token.key, 0)
            item.append(token)
