"""Finds the command lines in a step's code, and withholds those of their words that could be a password."""

import re
from collections.abc import Callable

from odigraph_loaders.harvest.withholding.names import GraphNames
from odigraph_loaders.harvest.withholding.replacing import without_words
from odigraph_loaders.harvest.withholding.shell import CLIENT_LINE, SCRIPT, SCRIPT_SUFFIXES, doubtful_words
from odigraph_loaders.harvest.withholding.uses import ValueUses, variable_key
from odigraph_loaders.harvest.withholding.words import is_doubtful_value, unpasted
from odigraph_loaders.redaction import TAG, is_secret_name, mask_value
from odigraph_loaders.tracing.listing import Listing
from odigraph_loaders.tracing.tools.calls import tool_calls

_RUNNERS = r"system|popen|subprocess\.\w+|exec|ProcessBuilder|set_job_argument_value"
_TOOL = re.compile(r"(?:Odi|Snps)[A-Z]")
_SCRIPT_HINT = re.compile(rf"\.(?:{SCRIPT_SUFFIXES}[ \t]|(?i:set_job_arg))")
_PATH_HINT = re.compile(r"""/(?<=["'.]/)\w""")
_PROGRAM_HINT = re.compile(rf"\b(?:{_RUNNERS})\s*\(|[\]\"']\.execute\(\)", re.IGNORECASE)
_SCRIPT_LINE = re.compile(rf"^[ \t]*+(?P<command>{SCRIPT}[^\n]*+)", re.IGNORECASE | re.MULTILINE)
_COMMAND_STRING = re.compile(
    rf"""(?:cmdshell\s++n?(?=')|(?=["']{SCRIPT}[ ]))(["'])(?P<command>(?:{TAG}|(?!\1)[^\n])*+)""", re.IGNORECASE
)
_STRING = re.compile(rf"""(["'])((?:{TAG}|\\.|(?!\1)[^\n])*+)\1?""")
_STATEMENT_OF_PROGRAM = re.compile(r"(?:[,+(\[\\][ \t\r]*+\n|[^\n])++")
_SETTING_LINE = re.compile(r"^[ \t]*+(?P<name>[\w.-]++)[ \t]*+=[ \t]*+(?P<word>[^\s,]++)", re.MULTILINE)
_ACCOUNT = re.compile(
    r"\b(?:user(?:name)?|login|account)\W{1,3}\w[^\s,;]{0,60}+ ?(?:[,/;]|and) ?"
    r"(?P<name>password|pwd)[ -]++(?P<word>\S++)",
    re.IGNORECASE,
)


def may_run_programs(sql: str) -> bool:
    """Nearly no SQL does, and this says so quickly."""
    if ("@" in sql or "!" in sql) and CLIENT_LINE.search(sql):
        return True
    if "/" in sql and _PATH_HINT.search(sql):
        return True
    return "cmdshell" in sql or "CMDSHELL" in sql or bool(_SCRIPT_HINT.search(sql))


class ArgumentMasker:
    """`withhold` gives what stands for a word."""

    def __init__(self, names: GraphNames, uses: ValueUses, withhold: Callable[[str], str]) -> None:
        self._names = names
        self._uses = uses
        self._withhold = withhold

    def in_shell(self, script: str) -> str:
        return without_words(script, doubtful_words(script, self._names), self._withhold)

    def in_tools(self, text: str) -> str:
        words: set[str] = set()
        for call in tool_calls(Listing(unpasted(text, self._names))):
            if call.tool == "OSCOMMAND":
                words |= doubtful_words(call.get("COMMAND") or call.body.text, self._names)
            elif call.tool in ("STARTSCEN", "STARTLOADPLAN"):
                words.update(
                    value
                    for key, value in call.arguments.items()
                    if "." in key and is_doubtful_value(key, value, self._names)
                    if not self._uses.are_harmless(variable_key(key))
                )
        return self.in_prose(without_words(text, words, self._withhold))

    def in_prose(self, text: str) -> str:
        """Masks a description, or a file that a tool writes. There, `password = a.b` is no expression."""
        text = _ACCOUNT.sub(self._in_setting, _SETTING_LINE.sub(self._in_setting, text))
        return CLIENT_LINE.sub(self._in_command, _SCRIPT_LINE.sub(self._in_command, text))

    def in_sql(self, sql: str, *, has_includes: bool) -> str:
        """Without `has_includes`, a line that begins with @ names a variable."""
        if "set_job_argument" in sql.lower():
            sql = self.in_program(sql)
        if has_includes:
            sql = CLIENT_LINE.sub(self._in_command, sql)
        return _COMMAND_STRING.sub(self._in_command, sql)

    def in_program(self, code: str) -> str:
        """Jython, Groovy and the like."""
        return _STATEMENT_OF_PROGRAM.sub(lambda statement: self._in_statement(statement[0]), code)

    def _in_statement(self, statement: str) -> str:
        strings = [string[2].replace('\\"', '"') for string in _STRING.finditer(statement)]
        if any(map(_TOOL.match, strings)):
            return _STRING.sub(self._in_tool_string, statement)
        if not (_PROGRAM_HINT.search(statement) or any(_SCRIPT_LINE.match(f"{string} ") for string in strings[:1])):
            return statement
        words = doubtful_words(" ".join(strings), self._names)
        return _STRING.sub(lambda string: without_words(string[0], words, self._withhold), statement)

    def _in_tool_string(self, string: re.Match[str]) -> str:
        return string[1] + self.in_tools(string[2]) + string[0][1 + len(string[2]) :]

    def _in_setting(self, match: re.Match[str]) -> str:
        word = match["word"]
        if (
            not is_secret_name(match["name"])
            or word.startswith(("<", "'", '"'))
            or word.rpartition(".")[2] in self._names
        ):
            return match[0]
        return match[0].removesuffix(word) + mask_value(word)

    def _in_command(self, match: re.Match[str]) -> str:
        return match.string[match.start() : match.start("command")] + self.in_shell(match["command"])
