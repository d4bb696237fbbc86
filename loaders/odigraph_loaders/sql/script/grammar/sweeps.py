"""Recognises a loop over all of a collection, in which `l(i).x := y` leaves no element with its earlier value."""

import re
from collections.abc import Sequence

from odigraph_loaders.sql.script.lexer import Token

# The loop is FOR i IN 1 .. list.COUNT LOOP, or FOR i IN list.FIRST .. list.LAST LOOP.
_HEAD = re.compile(r"FOR (\S+) IN (?:REVERSE )?(?:1 \.\. (\S+) \. COUNT|(\S+) \. FIRST \.\. \3 \. LAST) LOOP ")
_LEAVES_EARLY = frozenset({"EXIT", "GOTO", "RETURN"})


def swept_collection(tokens: Sequence[Token]) -> str | None:
    """The loop's body must touch no element but the current one."""
    keys = [token.text if token.kind == "number" else token.key or "?" for token in tokens]
    text = " ".join(keys)
    head = _HEAD.match(text)
    if head is None or not _LEAVES_EARLY.isdisjoint(keys):
        return None
    name, counter, body = head[2] or head[3], re.escape(head[1]), text[head.end() - 1 :]
    other_use = rf" {re.escape(name)} (?!\( {counter} \)(?: \. \S+)*+(?! \()|\. COUNT )"
    return None if re.search(rf"{other_use}| FOR(?:ALL)? {counter} | CONTINUE (?!;|WHEN )", body) else name
