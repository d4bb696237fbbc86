"""Splits a shell or batch script into simple commands. Words stay as written, with their quotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

_NESTED = r"\$\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\)?|`[^`]*+`?"
_TOKEN = re.compile(
    r"(?P<blank>[ \t\r]+|[\\^]\r?\n|#[^\n]*|(?<![^\n])[ \t]*@?(?:rem\b|::)[^\n]*)"
    r"|(?P<here><<-?[ \t]*(?P<quote>['\"\\]?)(?P<end>[\w!.%+-]+)['\"]?)|(?P<ignored>\d?>&[\d-]|\(\))"
    r"|(?P<redirect>[\d&]?>>?|<<<|<)|(?P<separator>&&|\|\||;;|[\n;&|()])"
    rf"""|(?P<word>(?:{_NESTED}|"(?:{_NESTED}|\\.|[^"])*+"?|'[^']*+'?|\\[^\r\n]|[\\^](?!\r?\n)|[^\s;&|()<>"'\\^])++)|.""",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(slots=True)
class SimpleCommand:
    line: int
    words: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)
    document: str | None = None
    """Its here-document."""
    expands: bool = True
    """Variables in the document have their values."""
    before: str = "\n"
    after: str = "\n"
    """The separators around it, such as `|`."""

    @property
    def is_chained(self) -> bool:
        """Returns whether it runs depends on how the command before it ends."""
        return self.before in ("&&", "||")


def is_batch(text: str) -> bool:
    """Returns whether a file's name, or a command line that names one, is that of a Windows batch file."""
    return re.search(r"\.(?:bat|cmd)\b", text, re.IGNORECASE) is not None


@lru_cache(maxsize=256)
def simple_commands(script: str, batch: bool) -> Sequence[SimpleCommand]:
    if batch:  # A lone apostrophe opens no quotation there.
        script = "\n".join(line.replace("'", " ") if line.count("'") % 2 else line for line in script.split("\n"))
    return tuple(_split(script))


def _split(script: str) -> Iterator[SimpleCommand]:
    position, line = 0, 1
    on_line = [SimpleCommand(line)]
    awaited: list[tuple[SimpleCommand, str]] = []
    redirect = ""
    script += "\n"
    while token := _TOKEN.match(script, position):
        command, position = on_line[-1], token.end()
        line += token[0].count("\n")
        if token["word"] and redirect:
            command.redirects.append((redirect, token[0]))
            redirect = ""
        elif token["word"]:
            command.words.append(token[0])
        elif token["here"]:
            awaited.append((command, token["end"]))
            command.expands = not token["quote"]
        elif token[0] == "()":
            command.words.insert(0, "function")
        elif token["redirect"]:
            redirect = token[0]
        elif token["separator"]:
            command.after, redirect = token[0], ""
            if token[0] == "\n":
                for reader, end in awaited:
                    closing = re.compile(rf"^[ \t]*{re.escape(end)}[ \t\r]*$|\Z", re.MULTILINE).search(script, position)
                    stop, resumed = closing.span() if closing else (len(script), len(script))
                    reader.document = script[position:stop]
                    position, line = resumed, line + reader.document.count("\n")
                yield from (item for item in on_line if item.words or item.redirects)
                on_line, awaited = [], []
            on_line.append(SimpleCommand(line, before=token[0]))
    yield from (item for item in on_line if item.words)
