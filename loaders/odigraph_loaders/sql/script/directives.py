"""Commands meant for the client that runs a script: SQL*Plus, sqlcmd, psql, BTEQ or mysql."""

import itertools
import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.sql_spelling import FLAGS, spelling
from odigraph_loaders.names import UNKNOWN_SCHEMA
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import MARKER, Input, marker

_SQLPLUS = (
    r"set(?!\s+(?:transaction|role|constraints?|schema|current)\b)|pro(?:mpt)?|rem(?:ark)?|spo(?:ol)?|whenever"
    r"|exec(?:ute)?|def(?:ine)?|undef(?:ine)?|conn(?:ect)?|disc(?:onnect)?|sho(?:w)?|col(?:umn)?|var(?:iable)?|print"
    r"|acc(?:ept)?|pause|exit|quit|start|host?|clear|break|compute|[tb]title|timing|desc(?:ribe)?|copy"
    r"|cle?|cls|ed(?:it)?|sav(?:e)?|store|passw(?:ord)?|startup|shutdown|rep(?:header|footer)|attribute|archive(?=\s+log)"
    # SQLcl
    r"|cd|pwd|info(?:rmation)?|ddl|alias|history|tnsping|script|unload|datapump|bridge|liquibase|lb"
    r"|load(?=(?:[ \t]+table)?[ \t]+\S+[ \t]+\S+\.\w)"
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
_DATA_MOVERS = ("SCRIPT", "UNLOAD", "DATAPUMP", "BRIDGE", "LIQUIBASE", "LB", "COPY", "\\COPY", ".IMPORT", ".EXPORT")
# With one dot, SQL*Plus joins the two, so the value ends in a dot. Other tools leave the dot in.
_OWNED = re.compile(r"(?P<schema>&&?\w*(?:schema|owner|user)\w*)\.(?P<table>[a-z].*)", FLAGS)
# A directive's first argument may be in quotes: @"my script.sql", @'my script.sql' or @load.sql.
_ARGUMENT = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^\s;]*))""")
_FIRST_MARKER = 700_000


@dataclass(slots=True)
class Client:
    """The settings that directives have made so far."""

    delimiter: str = ";"
    substitutes: bool = True
    prefix: str = "&"
    """What starts a substitution variable."""
    defined: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, Input] = field(default_factory=dict)
    """The substitution variables that have no value, by the marker that stands for each."""
    _markers: dict[str, str] = field(default_factory=dict)

    def obey(self, word: str, rest: str, line: int) -> tree.Body:
        words = rest.strip().rstrip(";").split()
        first = "".join(_ARGUMENT.findall(rest)[0])
        if word in _INCLUDES:
            return (
                tree.Directive("include", words[-1].rpartition("=")[2] if word == ".RUN" and words else first, line),
            )
        if word in _OS_COMMANDS:
            return (tree.Untraceable(Reason.OS_COMMAND, f"The script runs the OS command {first}.", line),)
        if word in _DATA_MOVERS and first.upper() != "RESET":
            return (tree.Untraceable(Reason.UNSUPPORTED, f"The client's {word} moves data.", line, rest),)
        if word == "LOAD":
            table, file = words[1:3] if first.upper() == "TABLE" and len(words) > 2 else words[:2]
            return (tree.Sql("LOAD DATA INFILE '{}' INTO TABLE {}".format(file.strip("'\""), table), line),)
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
                    sign = value.strip("'\"")
                    self.prefix = sign if len(sign) == 1 else "&" if name.upper() != "SCAN" else self.prefix
        elif word == "DELIMITER" and rest.split():
            self.delimiter = rest.split()[0]
        return ()

    def substitute(self, text: str, *, is_directive: bool = False) -> str:
        """An undefined &name in a string stays: outside SQL*Plus, 'R&D' is only text. So does one in a directive."""
        if not self.substitutes:
            return text
        references = _references(self.prefix)
        text = references.any.sub(lambda match: self.defined.get(match["name"].upper(), match[0]), text)
        return text if is_directive else references.in_code.sub(self._stand_in, text)

    def labelled(self, text: str) -> str:
        """Returns the text with each marker spelt as a variable again."""
        return MARKER.sub(
            lambda found: f"{self.inputs[found[0].upper()].label}." if found[0].upper() in self.inputs else found[0],
            text,
        )

    def _stand_in(self, match: re.Match[str]) -> str:
        """`&&sales..orders` becomes `"&SALES".orders`. Anywhere else a variable becomes a marker."""
        references = _references(self.prefix).any
        if match["quoted"] and self.prefix in match[0]:
            if match.string.startswith(".", match.end()) or match.string[: match.start()].rstrip().endswith("="):
                return f'"{unknown_schema(match[0][1:-1])}"'
            return references.sub(lambda each: self._marker(each["name"]), match[0])
        if match["word"] is None:
            return match[0]
        before = match["setting"] or ""
        if before or match["dot"]:
            schema = unknown_schema(references.sub(r"&\g<name>.", match["word"]))
            return f'{before}"{schema}"{match["dot"] or ""}'
        if owned := _OWNED.fullmatch(match["word"]):
            return f'"{unknown_schema(owned["schema"])}".{self.substitute(owned["table"])}'
        return references.sub(lambda each: self._marker(each["name"]), match["word"])

    def _marker(self, name: str) -> str:
        word = self._markers.setdefault(name.upper(), marker(_FIRST_MARKER + len(self.inputs)))
        self.inputs.setdefault(word, Input(f"&{name}"))
        return word


def unknown_schema(written: str) -> str:
    """`&&sales.` gives &SALES, and `dw_&env` gives &DW_&ENV."""
    return UNKNOWN_SCHEMA + written.upper().replace("&&", "&").removeprefix("&").removesuffix(".")


def login_schema(user: str, dialect: Dialect) -> str | None:
    """Returns the schema after CONNECT."""
    if "&" in user:
        return unknown_schema(user)
    return dialect.fold(user) if user.isidentifier() else None


class _References(NamedTuple):
    any: re.Pattern[str]
    in_code: re.Pattern[str]
    """Matches comments and strings too, so that they are passed over. Only a word with a variable has `word`."""


@cache
def _references(prefix: str) -> _References:
    comment, string, quoted, opener = spelling("oracle")
    sign = re.escape(prefix)
    word = rf"(?<![\w$#])\w*+(?:{sign}{{1,2}}\w++\.?\w*+)++"
    setting = r"(?P<setting>current_schema\s*+=\s*+)?"
    variable = rf'{setting}(?P<word>{word})(?P<dot>\.(?=[\w"{sign}]))?'
    in_code = rf"{comment}|{string}|(?:{opener}).*|(?P<quoted>{quoted})|{variable}"
    return _References(re.compile(rf"{sign}{{1,2}}(?P<name>\w+)\.?"), re.compile(in_code, FLAGS))
