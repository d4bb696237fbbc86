"""The tokens of BeanShell and Groovy."""

import re
from typing import Literal, NamedTuple

from odigraph_loaders.tracing.language.nodes import Emit, ScriptSyntaxError

_COMMON = (
    r"(?P<name>[^\W\d][\w$]*|\$[\w$]*)|(?P<number>0[xX][0-9a-fA-F]+|\d+(?:\.\d+)?)[lLfFdDgG]?"
    r"|(?P<symbol>\.\.<|==~|\+\+|--|&&|\|\||->|\?\.|\*\.|\?:|\.\.|<<|=~|[-+*/%=!<>|&^]=|[-+*/%=!<>|&^~?:;,.(){}\[\]@])"
)
_SPACE = r"(?P<space>\s+|//[^\n]*|/\*.*?(?:\*/|\Z)|\A#![^\n]*)"
_JAVA = re.compile(rf"""{_SPACE}|(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|{_COMMON}""", re.DOTALL)
_GROOVY = re.compile(
    rf"""{_SPACE}|(?P<string>'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\"|'(?:[^'\\]|\\.)*+'"""
    rf"""|"(?:\$\{{[^{{}}\n]*\}}|[^"\\]|\\.)*+")|{_COMMON}""",
    re.DOTALL,
)
_SLASHY = re.compile(r"/((?:[^/\\\n]|\\.)++)/")
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}


class JavaToken(NamedTuple):
    kind: Literal["name", "number", "symbol", "string", "interpolated", "emit", "end"]
    text: str
    line: int
    starts_line: bool = False
    emit: Emit | None = None


def tokenize(code: str, line: int = 1, *, groovy: bool = False) -> list[JavaToken]:
    """A string's text has its escapes undone. An interpolated one is left as written, without its quotes."""
    pattern = _GROOVY if groovy else _JAVA
    tokens: list[JavaToken] = []
    position, starts_line = 0, True
    while position < len(code):
        match = pattern.match(code, position)
        if match is None:
            raise ScriptSyntaxError(f"unexpected {code[position]!r}", line)
        if groovy and match[0] == "/" and _awaits_value(tokens) and (slashy := _SLASHY.match(code, position)):
            match = slashy
            tokens.append(JavaToken("string", slashy[1], line, starts_line))
        elif match["string"]:
            tokens.append(_string(match[0], line, starts_line, groovy))
        elif match["name"]:
            tokens.append(JavaToken("name", match[0], line, starts_line))
        elif match["number"]:
            tokens.append(JavaToken("number", match["number"], line, starts_line))
        elif match["symbol"]:
            tokens.append(JavaToken("symbol", match[0], line, starts_line))
        breaks = match[0].count("\n")
        starts_line = match.lastgroup == "space" and (starts_line or breaks > 0)
        position, line = match.end(), line + breaks
    return tokens


def unescape(text: str) -> str:
    return _ESCAPE.sub(_unescaped, text)


def _unescaped(match: re.Match[str]) -> str:
    if match[1] is None:
        return _ESCAPED.get(match[2], match[2])
    code = int(match[1], 16)
    return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)  # Half a surrogate pair cannot be stored.


def _awaits_value(tokens: list[JavaToken]) -> bool:
    return bool(tokens) and tokens[-1].kind == "symbol" and tokens[-1].text not in (")", "]", "}", "++", "--")


def _string(written: str, line: int, starts_line: bool, groovy: bool) -> JavaToken:
    width = 3 if groovy and len(written) >= 6 and written[:3] in ('"""', "'''") else 1
    content = written[width:-width]
    if groovy and written[0] == '"' and "$" in content:
        return JavaToken("interpolated", content, line, starts_line)
    return JavaToken("string", unescape(content), line, starts_line)
