"""Parses Jython, which is Python 2, by respelling what Python 3 no longer accepts. Lines stay where they are."""

import ast
import re
import textwrap
import warnings

from odigraph_loaders.tracing.language.nodes import ScriptSyntaxError

_STRING = r"""'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\"|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_TOKEN = re.compile(
    rf"(?P<prefix>\b(?i:ur|br|[urb]))?(?P<string>{_STRING})|#[^\n]*|(?P<number>(?<![\w.])\d+[lL]?(?![\w.]))"
    r"|(?P<word>\w+)|\\\n|<>|>>|[ \t]+|.",
    re.DOTALL,
)
_JAVA_MEMBERS = frozenset({"in", "is", "as", "from", "with"})
_RESERVED_SINCE = frozenset({"async", "await", "nonlocal"})
_BYTE_ESCAPES = re.compile(r"\\\\|\\(?=[uUN]|x(?![0-9a-fA-F]{2}))")


def parse_jython(code: str) -> list[ast.stmt]:
    lines = code.replace("\r\n", "\n").replace("\r", " ").split("\n")
    indented = (re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(), line) for line in lines)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(_respelt(textwrap.dedent("\n".join(indented)))).body
    except (SyntaxError, ValueError, MemoryError) as error:
        raise ScriptSyntaxError("it is not valid Jython", getattr(error, "lineno", None) or 1) from error


def _respelt(code: str) -> str:
    pieces: list[str] = []
    depth, previous, statement, in_backticks = 0, "\n", "", False
    for match in _TOKEN.finditer(code + "\n"):
        token = written = match[0]
        if token[0] in " \t#" or token == "\\\n":
            pieces.append("" if token[0] == "#" else token)
            continue
        depth += (token in "([{") - (token in ")]}")
        begins = depth == 0 and previous in ("\n", ";", ":")
        if begins and token in ("print", "exec", "raise", "except"):
            statement = token
            token = {"print": "print(", "exec": "exec(", "raise": "raise ("}.get(token, token)
        elif depth == 0 and statement and token in ("\n", ";"):
            token, statement = token if statement == "except" else f"){token}", ""
        elif depth == 0 and statement == "except" and token in (",", ":"):
            token, statement = " as " if token == "," else token, ""
        elif token == ">>" and previous == "print":
            token = ""  # The file becomes the first argument.
        elif token == "`":
            token, in_backticks = ")" if in_backticks else "str(", not in_backticks
        else:
            token = _respelt_token(match, previous)
        pieces.append(token)
        previous = written
    return "".join(pieces)


def _respelt_token(match: re.Match[str], previous: str) -> str:
    token = match[0]
    if match["string"]:
        if "r" in (match["prefix"] or "").lower():
            return f"r{match['string']}"
        return _BYTE_ESCAPES.sub(r"\\\\", match["string"])
    if match["number"]:
        return token.rstrip("lL").lstrip("0") or "0"
    if token in _RESERVED_SINCE or (previous == "." and token in _JAVA_MEMBERS):
        return f"{token}_"
    return "!=" if token == "<>" else token
