"""Finds the words of a shell or batch script that could be a password."""

import re
from collections.abc import Iterator

from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.replacing import PIECE
from odigraph_loaders.harvest.withholding.words import PASTED, doubtful_argument, unpasted
from odigraph_loaders.redaction import STATEMENT, TAG
from odigraph_loaders.tracing.shell.commands import SimpleCommand, is_batch, simple_commands

SCRIPT_SUFFIXES = r"(?i:k?sh|bat|cmd|sql|p[ly]|ps1|exe)"
SCRIPT = (
    r"(?:(?:sh|ksh|bash|cmd /c|call|perl|python)[ ]++)?"
    rf"""(?:(?>{TAG}|[^\s'"<]){{1,300}}?\.{SCRIPT_SUFFIXES}|(?:\.|/[\w.-]++)(?:/[\w.-]++)++)(?=[ \t'"])"""
)
"""A program, known by its suffix or its path."""
CLIENT_LINE = re.compile(
    rf"^[ \t]*+(?:@@?+|!(?!=)|(?:start|host?)[ \t]++(?={SCRIPT}))(?P<command>[^\n]*+)", re.IGNORECASE | re.MULTILINE
)
"""SQL*Plus runs a script or a program."""

_MAX_NESTING = 3
_COMMENTED_OUT = re.compile(rf"^[ \t]*+(?:#++(?!!)|::|rem[ ])[ \t]*+(?={SCRIPT})", re.IGNORECASE | re.MULTILINE)
_PIPED_GROUP = re.compile(r"[)}][ \t]*+\|(?!\|)")
_PROMPTED = re.compile(
    r"^[ \t]*+conn(?:ect)?[ \t]++[^\s/]++[ \t\r]*+\n[ \t]*+(\S++)[ \t\r]*+$", re.IGNORECASE | re.MULTILINE
)
_OUTPUT = re.compile(r"(?:\$\((?!\()|`)(.*)", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
_SQL_CLIENT = re.compile(r"sql|bteq|db2|beeline|hive|rman", re.IGNORECASE)
_OTHER_STATEMENT = re.compile(
    r"""["']\s*(?:load\s+data|truncate|analyze|msck|refresh|vacuum|(?:create|alter|drop)\s+(?:index|schema))\s""",
    re.IGNORECASE,
)
_VOCABULARY = re.compile(
    "ascii|bash|binary|break|call|case|close|continue|done|echo|elif|else|errorlevel|esac|exec|exist|exit|export|goto"
    "|local|nohup|prompt|quit|read|return|sqlldr|sqlplus|sudo|sysdba|then|time|until|user|while|(?-i:Odi[A-Z][A-Za-z]+)",
    re.IGNORECASE,
)


def doubtful_words(script: str, names: GraphNames) -> set[str]:
    words: set[str] = set()
    for text in _given_texts(_COMMENTED_OUT.sub("", unpasted(script, names)), 0):
        for piece in PIECE.findall(text):
            piece = piece.rstrip(";\\")
            if not _VOCABULARY.fullmatch(piece) and (word := doubtful_argument(piece, names)):
                words.update(part for part in word.split(PASTED) if re.search(r"[^\W_]", part))
    return words


def _given_texts(script: str, depth: int) -> Iterator[str]:
    """Yields all that the script's programs are given, except SQL."""
    pipes_a_group = bool(_PIPED_GROUP.search(script))
    for command in simple_commands(script, is_batch(script)):
        for word in _given_words(command, is_piped=pipes_a_group or command.after == "|"):
            if depth < _MAX_NESTING and (inner := _OUTPUT.search(word)):
                yield word[: inner.start()]
                yield from _given_texts(inner[1].rstrip('")`'), depth + 1)
            elif not (STATEMENT.match(word.strip("'\"")) or _OTHER_STATEMENT.match(word)):
                yield word
        if command.document and _SQL_CLIENT.search(" ".join(command.words)):
            yield from (line["command"].partition(" ")[2] for line in CLIENT_LINE.finditer(command.document))
            yield from _PROMPTED.findall(command.document)
        elif command.document:
            yield command.document


def _given_words(command: SimpleCommand, *, is_piped: bool) -> Iterator[str]:
    """Yields the command's assignments, arguments and input, but not its program or a message that it only logs."""
    words = command.words
    program = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    is_message = "echo" in (word.lower().lstrip("@") for word in words[:2]) and not is_piped
    if not is_message or any("log" not in target.lower() for _, target in command.redirects):
        yield from words[:program] + words[program + 1 :]
    yield from (target for operator, target in command.redirects if operator == "<<<")
