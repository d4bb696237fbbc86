"""Says so where a guess at a script's encoding decides a name."""

import re

from odigraph.gap_reasons import Reason
from odigraph.sql_spelling import FLAGS, spelling
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.trace import Gap

# Dynamic SQL holds names in strings.
_NAME_IN_TEXT = re.compile(r"\b(?:from|into|join|table|update)\s+[\w$#.\"]*[^\0-\x7f]", re.IGNORECASE)


def guessed_name(text: str, dialect: Dialect) -> Gap | None:
    comment, string, *_ = spelling(dialect.name)
    for found in re.finditer(
        rf"{comment}|^[ \t]*(?:prompt|rem)\b[^\n]*|(?P<string>{string})|(?P<name>[^\0-\x7f])",
        text,
        FLAGS | re.MULTILINE,
    ):
        if found["name"] or _NAME_IN_TEXT.search(found["string"] or ""):
            detail = "The file is not Unicode, so its encoding was guessed. Names that are not ASCII may be wrong."
            return Gap(Reason.GUESSED_ENCODING, detail, text.count("\n", 0, found.start()) + 1)
    return None
