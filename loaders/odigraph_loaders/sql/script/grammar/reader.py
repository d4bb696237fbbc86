"""A position in a stream of tokens. Text is lexed only as far as the parser reads."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import TypeVar

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.lexer import Token, tokens

MAX_NESTING = 250
"""Blocks, branches, loops and parentheses inside one another."""

T = TypeVar("T")


class ParseError(Exception):
    """The message names what was expected and never quotes the code."""


class Reader:
    """Steps through the tokens of procedural code. The parsers extend it."""

    def __init__(self, text: str, dialect: Dialect, start: int = 0, line: int = 1) -> None:
        self.text = text
        self.dialect = dialect
        self.index = 0
        self._depth = 0
        self._stream = tokens(text, dialect.name, start, line)
        self._read = [next(self._stream)]
        self.token = self._read[0]

    def peek(self, ahead: int = 1) -> Token:
        while self.index + ahead >= len(self._read):
            self._read.append(next(self._stream, self._read[-1]))
        return self._read[self.index + ahead]

    @property
    def previous(self) -> Token:
        return self._read[max(self.index - 1, 0)]

    @property
    def done(self) -> bool:
        return self.token.kind == "end"

    def take(self) -> Token:
        taken = self.token
        if taken.kind != "end":
            self.index += 1
            if self.index == len(self._read):
                self._read.append(next(self._stream))
            self.token = self._read[self.index]
        return taken

    def rewind(self, index: int) -> None:
        self.index, self.token = index, self._read[index]

    def since(self, index: int) -> list[Token]:
        return self._read[index : self.index]

    def at(self, *keys: str) -> bool:
        """Returns whether these words or symbols come next, in this order."""
        if self.token.key != keys[0]:
            return False
        return len(keys) == 1 or all(self.peek(ahead).key == key for ahead, key in enumerate(keys))

    def accept(self, *keys: str) -> bool:
        if self.token.key != keys[0] or not self.at(*keys):
            return False
        for _ in keys:
            self.take()
        return True

    def accept_any(self, *keys: str) -> str | None:
        return self.take().key if self.token.key in keys else None

    def expect(self, *keys: str) -> None:
        if not self.accept(*keys):
            raise ParseError(" ".join(keys))

    def identifier(self) -> str:
        if self.token.kind == "quoted":
            return self.take().content
        if self.token.kind != "word":
            raise ParseError("a name")
        return self.dialect.fold(self.take().text)

    def path(self) -> Path:
        parts = [self.identifier()]
        while self.accept_any(".", ".."):
            parts.append(self.identifier())
        return tuple(parts)

    def listed(self, item: Callable[[], T]) -> tuple[T, ...]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return tuple(items)

    def skip_to(self, stops: Container[str] = ()) -> None:
        """Moves to the next semicolon, or to one of `stops` outside parentheses."""
        depth = 0
        while not self.done and (key := self.token.key) != ";" and (depth > 0 or key not in stops):
            depth += (key == "(") - (key == ")")
            self.take()

    def skip_parentheses(self) -> None:
        if self.accept("("):
            self.skip_to((")",))
            self.expect(")")

    def source(self, first: Token) -> str:
        """Returns the text from `first` to the last token taken."""
        return self.text[first.start : self.previous.end]

    def sql(self, *stops: str) -> tree.Sql:
        first = self.token
        self.skip_to(stops)
        return tree.Sql(self.source(first), first.line)

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise RecursionError
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
