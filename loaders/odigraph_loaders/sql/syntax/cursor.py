"""Reading the clauses of a statement from its items."""

from collections.abc import Container

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.syntax.tokens import STRINGS, BracketGroup, Item, Items, UntraceableError, word, word_at

_COMMA = TokenType.COMMA
_VALUES = STRINGS | {TokenType.IDENTIFIER, TokenType.NUMBER, TokenType.L_PAREN, TokenType.L_BRACKET}
_OPERATOR_WORDS = frozenset(
    {"AND", "AS", "BETWEEN", "CASE", "DISTINCT", "ELSE", "FROM", "HAVING", "IN", "IS", "JOIN", "LIKE", "NOT", "ON"}
    | {"OR", "PRIOR", "SELECT", "SET", "THEN", "WHEN", "WHERE", "CONNECT BY", "GROUP BY", "ORDER BY", "PARTITION BY"}
)


def is_name(item: Item) -> bool:
    if item.token_type in _VALUES:
        return item.token_type is TokenType.IDENTIFIER
    return item.text[0].isalpha() or item.text[0] == "_" or (item.token_type is TokenType.VAR and item.text != "$")


def is_operand(item: Item) -> bool:
    """Returns whether it is a value or a name rather than an operator."""
    return item.token_type in _VALUES or item.text == "?" or (is_name(item) and word(item) not in _OPERATOR_WORDS)


def follows_operand(items: Items, index: int) -> bool:
    """A word that follows a whole operand cannot be a column: it is a keyword or an alias."""
    return index > 0 and is_operand(items[index - 1])


def group_at(items: Items, index: int) -> BracketGroup | None:
    item = items[index] if 0 <= index < len(items) else None
    return item if isinstance(item, BracketGroup) else None


def is_query(items: Items) -> bool:
    while items and isinstance(items[0], BracketGroup):
        items = items[0].items
    return word_at(items, 0) in ("SELECT", "SEL", "WITH", "VALUES")


def split(items: Items) -> list[Items]:
    """Returns the members of a list with commas."""
    members, start = [], 0
    for index, item in enumerate(items):
        if item.token_type is _COMMA:
            members.append(items[start:index])
            start = index + 1
    return [*members, items[start:]] if items else []


def find(items: Items, words: Container[str], start: int = 0) -> int:
    """Returns the index of the first of the words that is outside any CASE and is not part of a name, or else the
    length.
    """
    cases = 0
    for index in range(start, len(items)):
        text = items[index].text.upper()
        if (
            (text in words or text in ("CASE", "END"))
            and word(items[index])
            and word_at(items, index - 1) not in (".", "@")
        ):
            if text == "CASE":
                cases += 1
            elif cases:
                cases -= text == "END"
            elif text in words and not (text == "FROM" and word_at(items, index - 1) == "DISTINCT"):
                return index
    return len(items)


def find_keyword(items: Items, words: Container[str], start: int = 0) -> int:
    """Does what `find` does, for words that may also be the names of columns."""
    index = find(items, words, start)
    while index < len(items) and index > start and not follows_operand(items, index):
        index = find(items, words, index + 1)
    return index


def conjuncts(items: Items) -> list[Items]:
    """Returns the conditions that AND joins."""
    found, start, index, between = [], 0, -1, False
    while (index := find(items, ("AND", "BETWEEN"), index + 1)) < len(items):
        is_and = items[index].token_type is TokenType.AND
        if is_and and not between:
            found.append(items[start:index])
            start = index + 1
        between = not is_and
    return [*found, items[start:]]


class ItemCursor:
    """Steps through a list of items."""

    __slots__ = ("index", "items")

    def __init__(self, items: Items, index: int = 0) -> None:
        self.items, self.index = items, index

    def __bool__(self) -> bool:
        return self.index < len(self.items)

    def peek(self, ahead: int = 0) -> str:
        return word_at(self.items, self.index + ahead)

    def accept(self, first: str, *more: str) -> bool:
        """Passes the words if they all come next."""
        items, index = self.items, self.index
        if word_at(items, index) != first:
            return False
        for expected in more:
            index += 1
            if word_at(items, index) != expected:
                return False
        self.index = index + 1
        return True

    def expect(self, *words: str) -> None:
        if not self.accept(*words):
            raise self.error(" ".join(words))

    def skip(self, words: Container[str]) -> set[str]:
        """Passes any run of the words, and returns those that it met."""
        met = set()
        while (text := word_at(self.items, self.index)) in words:
            met.add(text)
            self.index += 1
        return met

    def take(self) -> Item:
        if not self:
            raise self.error("More text")
        self.index += 1
        return self.items[self.index - 1]

    def group(self) -> BracketGroup | None:
        group = group_at(self.items, self.index)
        self.index += group is not None
        return group

    def bracketed(self) -> Items:
        group = self.group()
        if group is None:
            raise self.error("An opening bracket")
        return group.items

    def up_to(self, end: int) -> Items:
        start, self.index = self.index, end
        return self.items[start:end]

    def until(self, *words: str) -> Items:
        return self.up_to(find(self.items, words, self.index))

    def rest(self) -> Items:
        return self.up_to(len(self.items))

    def finish(self) -> None:
        if self:
            raise self.error("The end of the statement")

    def error(self, expected: str) -> UntraceableError:
        offset = self.items[min(self.index, len(self.items) - 1)].start if self.items else 0
        return UntraceableError(f"{expected} was expected.", offset)
