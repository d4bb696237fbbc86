"""Commands meant for the client that runs a script: SQL*Plus, sqlcmd, psql, BTEQ or mysql."""

import itertools
import re
from dataclasses import dataclass, field

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.plsql import tree
from odigraph_loaders.sql.script.lexer import FLAGS, spelling
from odigraph_loaders.trace import Input, marker

_SQLPLUS = (
    r"set(?!\s+(?:transaction|role|constraints?|schema|current)\b)|pro(?:mpt)?|rem(?:ark)?|spo(?:ol)?|whenever"
    r"|exec(?:ute)?|def(?:ine)?|undef(?:ine)?|conn(?:ect)?|disc(?:onnect)?|sho(?:w)?|col(?:umn)?|var(?:iable)?|print"
    r"|acc(?:ept)?|pause|exit|quit|start|host?|clear|break|compute|[tb]title|timing|desc(?:ribe)?|copy"
)
_PATTERNS = {
    "oracle": rf"(?P<word>(?:{_SQLPLUS})(?![\w$#.(])|@@?|!)(?P<rest>(?:[^\n]*[ \t]-[ \t]*\n)*[^\n]*)",
    "tsql": r"(?P<word>:\w+|!!|go\b)(?P<rest>[^\n]*)",
    "postgres": r"(?P<word>\\(?:\w+|!))(?P<rest>[^\n]*)",
    "teradata": r"(?P<word>\.[a-z]+|[be]t(?=\s*;))(?P<rest>[^\n]*)",
    "mysql": r"(?P<word>delimiter\b|source\b)(?P<rest>[^\n]*)",
    "hive": r"(?P<word>source\b|!)(?P<rest>[^\n]*)",
}
DIRECTIVES = {dialect: re.compile(pattern, FLAGS) for dialect, pattern in _PATTERNS.items()}

_INCLUDES = ("@", "@@", "START", ":R", "\\I", "\\IR", "\\INCLUDE", ".RUN", "SOURCE")
_OS_COMMANDS = ("HOS", "HOST", "!", "!!", "\\!", ".OS")
_DATA_MOVERS = ("COPY", "\\COPY", ".IMPORT", ".EXPORT")
_FIRST_MARKER = 700_000
_comment, _string, _, _opener = spelling("oracle")
_REFERENCE = re.compile(r"&&?(?P<name>\w+)\.?")
_OPEN_REFERENCE = re.compile(rf"{_comment}|{_string}|(?:{_opener}).*|{_REFERENCE.pattern}", FLAGS)


@dataclass(slots=True)
class Client:
    """The settings that directives have made so far."""

    delimiter: str = ";"
    substitutes: bool = True
    defined: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, Input] = field(default_factory=dict)
    """The substitution variables that have no value, by the marker that stands for each."""

    def obey(self, word: str, rest: str, line: int) -> tree.Body:
        words = rest.strip().rstrip(";").split()
        first = words[0].strip("'\"") if words else ""
        if word in _INCLUDES:
            return (
                tree.Directive("include", words[-1].rpartition("=")[2] if word == ".RUN" and words else first, line),
            )
        if word in _OS_COMMANDS:
            return (tree.Untraceable(Reason.OS_COMMAND, f"The script runs the OS command {first}.", line),)
        if word in _DATA_MOVERS and first.upper() != "RESET":
            return (tree.Untraceable(Reason.UNSUPPORTED, f"The client's {word} moves data.", line, rest),)
        if word in ("CONN", "CONNECT"):
            return (tree.Directive("connect", re.split("[/@]", first)[0], line),)
        if word in ("SPO", "SPOOL"):
            return (tree.Directive("spool", "" if first.upper() in ("OFF", "OUT") else first, line),)
        if word in ("DEF", "DEFINE") and "=" in rest:
            name, _, value = rest.partition("=")
            self.defined[name.strip().upper()] = value.strip().rstrip(";").strip("'\"")
        elif word.startswith(("UNDEF", "ACC")):
            self.defined.pop(first.upper(), None)
        elif word.startswith("COL") and "NEW_V" in rest.upper():
            for name in words:
                self.defined.pop(name.upper(), None)
        elif word == "SET":
            for name, value in itertools.pairwise(words):
                if name.upper() in ("DEF", "DEFINE", "SCAN"):
                    self.substitutes = value.upper() != "OFF"
        elif word == "DELIMITER" and rest.split():
            self.delimiter = rest.split()[0]
        return ()

    def substitute(self, text: str) -> str:
        """An undefined &name in a string stays: outside SQL*Plus, 'R&D' is only text."""
        if not self.substitutes:
            return text
        text = _REFERENCE.sub(lambda match: self.defined.get(match["name"].upper(), match[0]), text)
        return _OPEN_REFERENCE.sub(lambda match: self._marker(match["name"]) if match["name"] else match[0], text)

    def _marker(self, name: str) -> str:
        word = marker(_FIRST_MARKER + len(self.inputs))
        self.inputs[word] = Input(f"&{name}")
        return word
