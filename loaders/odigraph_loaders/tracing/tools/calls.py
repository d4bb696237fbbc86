"""Splits the text of a task into calls of tools."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from odigraph_loaders.tracing.listing import Listing

# OdiStartScen -SCEN_NAME=X calls a tool, but odiRef.getOption(...) does not.
BEGINS_WITH_TOOL = re.compile(r"\s*(?:odi|snps)[a-z]+\b(?![.(])", re.IGNORECASE)

_BETWEEN = re.compile(r"(?:[\s;]+|/\*.*?\*/|(?:--|//|#|rem\b)[^\n]*)*+", re.IGNORECASE | re.DOTALL)
_NAME = re.compile(r"(?:odi(?!paste\d)|snps)([a-z]\w*)", re.IGNORECASE)
_KEY = r"-(?P<key>#?\w[\w.]*)"
# An argument is spelt "-FILE=a b.txt", '-FILE=a b.txt', -FILE="a b.txt" or -FILE=a.txt.
_ARGUMENTS = (
    re.compile(rf'[\s\\]*"{_KEY}(?:\s*=(?P<value>[^"]*+))?"(?=\s*(?:\Z|"?-#?\w)|[ \t\r\\]*\n)'),
    re.compile(rf'[\s\\]*"{_KEY}=(?P<value>[^\n]*?)"(?=[ \t\r]*(?:\Z|\n)|[ \t]+"?-\w)'),
    re.compile(rf"""[\s\\]*(?P<quote>["']){_KEY}=(?P<value>.*?)(?P=quote)""", re.DOTALL),
    re.compile(rf"""[\s\\]*{_KEY}(?:=(?:(?P<quote>["'])(?P<value>.*?)(?P=quote)|(?P<bare>\S*))|(?!\S))""", re.DOTALL),
)
# A line such as OdiFileDelete -FILE=x ends the text that follows the call before it.
_NEXT_CALL = re.compile(r"^[ \t]*(?:odi|snps)[a-z]+(?=[ \t]+\"?-\w|[ \t\r]*$)", re.IGNORECASE | re.MULTILINE)
_FREE_BODY = frozenset({"OUTFILE", "SENDMAIL"})
_WITH_BODY = frozenset({"SQLUNLOAD", "OSCOMMAND", "INVOKEWEBSERVICE", "INVOKERESTFULSERVICE", "SQLEXECUTE"})


class ToolCall(NamedTuple):
    written: str
    """The tool's name. It is empty for text that is no call."""
    tool: str
    """The tool's name is in upper case, without Odi or Snps."""
    arguments: dict[str, str]
    """The arguments go by key, in upper case."""
    body: Listing
    line: int

    def get(self, *keys: str) -> str:
        return next((self.arguments[key] for key in keys if self.arguments.get(key)), "")

    def says(self, key: str, default: bool = False) -> bool:
        """A key without a value says yes."""
        return self.arguments[key].upper() in ("", "YES", "Y", "TRUE", "1") if key in self.arguments else default


def tool_calls(listing: Listing) -> Iterator[ToolCall]:
    text, position, line, counted = listing.text, 0, 1, 0
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        name = _NAME.match(text, position)
        tool = name[1].upper() if name else ""
        arguments: dict[str, str] = {}
        position = name.end() if name else position
        while name and (argument := next(filter(None, (form.match(text, position) for form in _ARGUMENTS)), None)):
            arguments[argument["key"].upper()] = (argument["value"] or argument.groupdict().get("bare") or "").strip()
            position = argument.end()
        end = position
        if tool in _FREE_BODY and text[position:].strip() and not _NEXT_CALL.match(text[position:].lstrip()):
            end = len(text)
        elif tool in _WITH_BODY or not name:
            following = _NEXT_CALL.search(text, position + 1)
            end = following.start() if following else len(text)
        body = listing.part(text[position:end], line + text.count("\n", counted, position))
        yield ToolCall(name[0] if name else "", tool, arguments, body, listing.line(line))
        position = end


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position
