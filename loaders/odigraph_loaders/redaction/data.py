"""Masks the values in a statement, keeping its names, its syntax and its line numbers."""

import re

from odigraph_loaders.redaction.values import STATEMENT, TAG

_MAX_NESTING = 4
_TOKEN = re.compile(
    rf"""{TAG}|"[\w$\#./ ]{{1,128}}"
    | /\*\$\$SNPS_START_KEY.*?(?:\*/|\Z)  # The layout of a file that is read.
    | "(?P<quoted>[^"\n]*+)"?
    | (?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    | (?<![\w$#])n?q'(?:\[(?P<a>.*?)(?:\]'|\Z)|\{{(?P<b>.*?)(?:\}}'|\Z)|\((?P<c>.*?)(?:\)'|\Z)|<(?P<d>.*?)(?:>'|\Z)
                      |(?P<mark>\S)(?P<e>.*?)(?:(?P=mark)'|\Z))
    | '(?P<string>(?:[^']|'')*+)'?
    | (?<![\w$#.:/])(?<!\w-)(?P<number>\d+\.\d+|\d{{3,}})(?![\w$#])  # Smaller ones are positions, as in GROUP BY 1.
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def mask_data(statement: str, depth: int = 0) -> str:
    def masked(token: re.Match[str]) -> str:
        line_ends = "\n" * token[0].count("\n")
        if token.lastgroup is None:
            return token[0]
        if token["comment"]:
            return line_ends or " "
        if token["number"]:
            return "0"
        if token.lastgroup == "quoted":
            return '"?"'
        value = token[token.lastgroup]
        if STATEMENT.match(value) and depth < _MAX_NESTING:  # Dynamic SQL has lineage of its own.
            inner = mask_data(value.replace("''", "'") if token["string"] else value, depth + 1)
            return "'" + inner.replace("'", "''") + "'"
        return f"'?{line_ends}'"

    return _TOKEN.sub(masked, statement)
