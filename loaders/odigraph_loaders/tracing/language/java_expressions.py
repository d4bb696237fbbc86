"""Parses the expressions of BeanShell and Groovy."""

import ast
import re
from abc import ABC, abstractmethod
from typing import Self

from odigraph_loaders.tracing.language.java_tokens import JavaToken, tokenize, unescape
from odigraph_loaders.tracing.language.nodes import Closure, JavaAssignment, ScriptSyntaxError

PRIMITIVES = frozenset({"boolean", "byte", "char", "def", "double", "float", "int", "long", "short", "var", "void"})
_LEVELS = ("||", "&&", "| ^ &", "== != =~ ==~", "< > <= >= in instanceof as", "<< .. ..<", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_ARITHMETIC = {"+": ast.Add(), "-": ast.Sub(), "*": ast.Mult(), "/": ast.Div(), "%": ast.Mod(), "<<": ast.LShift()}
_COMPARISONS = {
    "==": ast.Eq(),
    "!=": ast.NotEq(),
    "<": ast.Lt(),
    "<=": ast.LtE(),
    ">": ast.Gt(),
    ">=": ast.GtE(),
    "in": ast.In(),
}
_CONSTANTS = {"true": True, "false": False, "null": None}
# Groovy fills in ${table.name} and $table.name, but not an escaped dollar sign.
_INTERPOLATION = re.compile(r"\\.|\$\{([^{}]*)\}|\$([^\W\d]\w*(?:\.[^\W\d]\w*)*)", re.DOTALL)


def method_call(owner: ast.expr, method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(owner, method), list(arguments), [])


class JavaExpressionParser(ABC):
    def __init__(self, tokens: list[JavaToken], *, groovy: bool = False) -> None:
        self._tokens = [*tokens, JavaToken("end", "", tokens[-1].line if tokens else 1, starts_line=True)]
        self._groovy = groovy
        self._at = 0

    @abstractmethod
    def closure(self) -> Closure: ...

    def whole_expression(self) -> ast.expr:
        expression = self.expression()
        self._accept(";")
        if self._token.kind != "end":
            raise self._unexpected()
        return expression

    def expression(self) -> ast.expr:
        left = self._binary(1)
        if self._accept("?:"):
            return ast.BoolOp(ast.Or(), [left, self.expression()])
        if self._accept("?"):
            chosen = self.expression()
            self._expect(":")
            return ast.IfExp(left, chosen, self.expression())
        if self._accept("="):
            return JavaAssignment(left, self.expression())
        if symbol := self._accept("+=", "-=", "*=", "/=", "%=", "|=", "&=", "^="):
            return JavaAssignment(left, _operation(left, symbol[0], self.expression()))
        return left

    @property
    def _token(self) -> JavaToken:
        return self._tokens[self._at]

    def _peek(self, ahead: int) -> JavaToken:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def _is(self, *words: str, ahead: int = 0) -> bool:
        token = self._peek(ahead)
        return token.text in words and token.kind in ("symbol", "name")

    def _accept(self, *words: str) -> str | None:
        return self._advance().text if self._is(*words) else None

    def _advance(self) -> JavaToken:
        if self._token.kind == "end":
            raise self._unexpected()
        self._at += 1
        return self._tokens[self._at - 1]

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise self._unexpected()

    def _name(self) -> str:
        if self._token.kind != "name":
            raise self._unexpected()
        return self._advance().text

    def _unexpected(self) -> ScriptSyntaxError:
        token = self._token
        found = repr(token.text) if token.kind in ("name", "symbol") else "end" if token.kind == "end" else "text"
        return ScriptSyntaxError(f"unexpected {found}", token.line)

    def _type_length(self, ahead: int = 0) -> int:
        """Returns how many tokens make up the type that begins there, such as `java.util.List<String>[]`.

        Returns 0 if none does.
        """
        end = ahead
        while self._peek(end).kind == "name" and self._is(".", ahead=end + 1):
            end += 2
        last = self._peek(end)
        if last.kind != "name" or not (last.text[0].isupper() or last.text in PRIMITIVES):
            return 0
        end += 1
        depth = 0
        while self._is("<", ahead=end) or depth:
            if not (self._peek(end).kind == "name" or self._is("<", ">", ",", ".", "?", "[", "]", ahead=end)):
                return 0
            depth += self._is("<", ahead=end) - self._is(">", ahead=end)
            end += 1
        while self._is("[", ahead=end) and self._is("]", ahead=end + 1):
            end += 2
        return end - ahead

    def _binary(self, lowest: int) -> ast.expr:
        left = self._unary()
        while self._token.kind in ("symbol", "name") and (level := _PRECEDENCE.get(self._token.text, 0)) >= lowest:
            symbol = self._advance().text
            if symbol in ("as", "instanceof"):
                self._at += self._type_length()
                left = left if symbol == "as" else method_call(left, "isInstance")
            else:
                left = _operation(left, symbol, self._binary(level + 1))
        return left

    def _unary(self) -> ast.expr:
        if symbol := self._accept("!", "-", "+", "~"):
            operand = self._unary()
            return ast.UnaryOp(ast.Not() if symbol == "!" else ast.USub(), operand) if symbol in "!-" else operand
        if symbol := self._accept("++", "--"):
            return _stepped(self._unary(), symbol[0])
        if self._is("(") and (length := self._type_length(1)) and self._is(")", ahead=length + 1):
            following = self._peek(length + 2)
            if not following.starts_line and (following.kind not in ("symbol", "end", "emit") or following.text == "("):
                self._at += length + 2
                return self._unary()
        return self._postfix(self._primary())

    def _postfix(self, value: ast.expr) -> ast.expr:
        while True:
            if self._accept(".", "?.", "*."):
                value = ast.Attribute(value, self._advance().text)
            elif self._groovy and self._token.starts_line:
                return value
            elif self._accept("("):
                value = ast.Call(value, self._items(")"), [])
            elif self._accept("["):
                value = ast.Subscript(value, self.expression())
                self._expect("]")
            elif symbol := self._accept("++", "--"):
                value = _operation(_stepped(value, symbol[0]), "-" if symbol == "++" else "+", ast.Constant(1))
            elif self._groovy and self._is("{") and isinstance(value, ast.Call | ast.Attribute):
                value = value if isinstance(value, ast.Call) else ast.Call(value, [], [])
                value.args.append(self.closure())
            else:
                return value

    def _primary(self) -> ast.expr:
        if self._accept("("):
            inner = self.expression()
            self._expect(")")
            return inner
        if self._accept("["):
            return self._list_or_map()
        if self._groovy and self._is("{"):
            return self.closure()
        if self._accept("{"):
            return ast.List(self._items("}"))
        if self._accept("new"):
            return self._creation()
        if self._token.kind in ("symbol", "emit"):
            raise self._unexpected()
        token = self._advance()
        if token.kind == "interpolated":
            return self._interpolated(token)
        if token.kind == "number":
            base = 16 if token.text[:2].lower() == "0x" else 10
            return ast.Constant(float(token.text) if "." in token.text else int(token.text[:30], base))
        if token.kind == "string":
            return ast.Constant(token.text)
        return ast.Constant(_CONSTANTS[token.text]) if token.text in _CONSTANTS else ast.Name(token.text)

    def _creation(self) -> ast.expr:
        end = self._at + self._type_length()
        created: ast.expr = ast.Name(self._name())
        while self._accept("."):
            created = ast.Attribute(created, self._name())
        self._at = max(self._at, end)
        if self._accept("{"):
            return ast.List(self._items("}"))
        if self._accept("["):
            size = self.expression()
            self._expect("]")
            return _operation(ast.List([ast.Constant(None)]), "*", size)
        self._expect("(")
        return ast.Call(created, self._items(")"), [])

    def _list_or_map(self) -> ast.expr:
        if self._accept(":"):
            self._expect("]")
            return ast.Dict([], [])
        keyed = self._is(":", ahead=1)
        items = self._items("]")
        return items[0] if keyed and items else ast.List(items)

    def _items(self, closing: str) -> list[ast.expr]:
        """Groovy's `key: value` items are gathered into one map, which comes first."""
        items: list[ast.expr] = []
        named = ast.Dict([], [])
        while not self._accept(closing):
            if self._is(":", ahead=1) and self._token.kind in ("name", "string", "number"):
                named.keys.append(ast.Constant(self._advance().text))
                self._advance()
                named.values.append(self.expression())
            else:
                items.append(self.expression())
            if not self._is(closing):
                self._expect(",")
        return [named, *items] if named.keys else items

    def _interpolated(self, token: JavaToken) -> ast.expr:
        parts: list[ast.expr] = []
        position = 0
        for match in _INTERPOLATION.finditer(token.text):
            if code := match[1] or match[2]:
                parts.append(ast.Constant(unescape(token.text[position : match.start()])))
                parts.append(self._inner(code, token.line).whole_expression())
                position = match.end()
        return ast.JoinedStr([*parts, ast.Constant(unescape(token.text[position:]))])

    def _inner(self, code: str, line: int) -> Self:
        return type(self)(tokenize(code, line, groovy=True), groovy=True)


def _stepped(variable: ast.expr, sign: str) -> ast.expr:
    return JavaAssignment(variable, _operation(variable, sign, ast.Constant(1)))


def _operation(left: ast.expr, symbol: str, right: ast.expr) -> ast.expr:
    if symbol in _ARITHMETIC:
        return ast.BinOp(left, _ARITHMETIC[symbol], right)
    if symbol in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[symbol]], [right])
    if symbol in ("&&", "||"):
        return ast.BoolOp(ast.And() if symbol == "&&" else ast.Or(), [left, right])
    if symbol in ("..", "..<"):
        end = right if symbol == "..<" else _operation(right, "+", ast.Constant(1))
        return ast.Call(ast.Name("range"), [left, end], [])
    return ast.BinOp(left, ast.BitXor(), right)  # Its result is never known.
