"""Tokens, nested by their brackets so that a clause can be found without parsing it."""

import re
from collections.abc import Sequence
from functools import cache
from unicodedata import normalize

from sqlglot import Dialect as Grammar
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from odigraph.gap_reasons import Reason
from odigraph.sql_spelling import FLAGS, spelling
from odigraph_loaders.sql.dialects import Dialect

MAX_STATEMENT_LENGTH = 4_000_000
MAX_NESTING = 500

# Words that mean something to sqlglot but that Oracle leaves free, such as LIMIT or TEXT, are names.
_ORACLE_KEYWORDS = frozenset(
    {"CONNECT BY", "GROUP BY", "GROUPING SETS", "ORDER BY", "ORDER SIBLINGS BY", "PARTITION BY", "START WITH"}
    | {"ALL", "AND", "ANY", "APPLY", "AS", "ASC", "BETWEEN", "CASE", "CROSS", "CUBE", "DESC", "DISTINCT", "ELSE"}
    | {"END", "ESCAPE", "EXCEPT", "EXISTS", "FALSE", "FILTER", "FIRST", "FOR", "FROM", "FULL", "HAVING", "IN", "INNER"}
    | {"INTERSECT", "INTO", "IS", "JOIN", "KEEP", "LATERAL", "LEFT", "LIKE", "MATCH_RECOGNIZE", "MINUS", "NATURAL"}
    | {"NOT", "NULL", "ON", "OR", "OUTER", "OVER", "PIVOT", "QUALIFY", "RANGE", "RIGHT", "ROLLUP", "ROW", "ROWS"}
    | {"SELECT", "SOME", "START", "TABLE", "THEN", "TRUE", "UNION", "UNIQUE", "UNPIVOT", "USING", "VALUES", "WHEN"}
    | {"WHERE", "WINDOW", "WITH"}
)
# Oracle reads the full-width signs of East Asian keyboards, such as \uff0c for a comma, as the ordinary ones.
_WIDE_SIGN = re.compile("[\\uff08-\\uff0f\\uff1b-\\uff1e\\uff5c]")
STRINGS = frozenset(kind for kind in TokenType if kind.name.endswith("STRING"))
QUOTED = STRINGS | {TokenType.IDENTIFIER}
_CLOSERS = {TokenType.L_PAREN: TokenType.R_PAREN, TokenType.L_BRACKET: TokenType.R_BRACKET}
_PREFIXES = frozenset({TokenType.NOT, TokenType.DASH, TokenType.PLUS, TokenType.TILDE})
_STRUCTURE = frozenset({*_CLOSERS, *_CLOSERS.values(), *_PREFIXES, TokenType.CASE, TokenType.END})


class UntraceableError(Exception):
    """The statement as a whole is a gap. The detail never quotes it, as it may hold a secret."""

    def __init__(self, detail: str, offset: int = 0, reason: Reason = Reason.UNPARSABLE) -> None:
        super().__init__(detail)
        self.detail, self.offset, self.reason = detail, offset, reason


class BracketGroup:
    """Holds what stands between two brackets. Among its neighbours it looks like its opening token."""

    __slots__ = ("closer", "end", "items", "opener", "start", "text", "token_type")

    def __init__(self, opener: Token, items: "Items", closer: Token) -> None:
        self.opener, self.items, self.closer = opener, items, closer
        self.token_type, self.text, self.start, self.end = opener.token_type, opener.text, opener.start, closer.end


Item = Token | BracketGroup
Items = Sequence[Item]


def word(item: Item) -> str:
    """Returns a keyword, unquoted name or symbol, in upper case. Quoted text is never a word."""
    return "" if item.token_type in QUOTED else item.text.upper()


def word_at(items: Items, index: int) -> str:
    if 0 <= index < len(items) and (item := items[index]).token_type not in QUOTED:
        return item.text.upper()
    return ""


def made(kind: TokenType, text: str, place: Item) -> Token:
    """Returns a token that the text does not have, at the place of one that it has."""
    return Token(kind, text, 0, 0, place.start, place.end)


def parenthesized(items: Items, place: Item) -> BracketGroup:
    return BracketGroup(made(TokenType.L_PAREN, "(", place), items, made(TokenType.R_PAREN, ")", place))


@cache
def _tokenizer(dialect: Dialect) -> Tokenizer:
    grammar = Grammar.get_or_raise(dialect.grammar)
    base = grammar.tokenizer_class
    keywords = {text: kind for text, kind in base.KEYWORDS.items() if not text.startswith(("{", "/*+"))}
    name_characters = base.VAR_SINGLE_TOKENS | {"$"}
    if dialect.name == "oracle":
        keywords = {text: kind for text, kind in keywords.items() if text in _ORACLE_KEYWORDS or not text[0].isalpha()}
    if dialect.name in ("oracle", "db2", "generic", "teradata"):
        name_characters = {"$", "#"}
        keywords["MINUS"] = TokenType.EXCEPT
    # Without COMMANDS, no statement is swallowed as one string.
    settings = {"KEYWORDS": keywords, "VAR_SINGLE_TOKENS": name_characters, "COMMANDS": set()}
    tokenizer: Tokenizer = type("Tokenizer", (base,), settings)(grammar)
    return tokenizer


def tokenize(text: str, dialect: Dialect) -> tuple[Items, int]:
    """Returns the statement's outermost items, without a final semicolon, and how deeply it nests."""
    if len(text) > MAX_STATEMENT_LENGTH:
        raise UntraceableError(f"The statement is over {MAX_STATEMENT_LENGTH:,} characters long.", 0, Reason.TOO_LARGE)
    if not text.isascii() and _WIDE_SIGN.search(text):
        comment, string, quoted, _ = spelling(dialect.name)
        pattern = f"{comment}|{string}|{quoted}|(?P<sign>{_WIDE_SIGN.pattern})"
        text = re.sub(
            pattern, lambda found: normalize("NFKC", found[0]) if found["sign"] else found[0], text, flags=FLAGS
        )
    try:
        tokens = _tokenizer(dialect).tokenize(text)
    except TokenError:
        raise UntraceableError("A string, quoted name or comment is not closed.") from None
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    return _nest(tokens)


def _nest(tokens: list[Token]) -> tuple[Items, int]:
    items: list[Item] = []
    unclosed: list[tuple[Token, list[Item]]] = []
    deepest = cases = prefixes = 0
    for token in tokens:
        kind = token.token_type
        if kind not in _STRUCTURE:
            items.append(token)
            continue
        if kind in _CLOSERS:
            unclosed.append((token, items))
            items = []
        elif token.text in ")]":
            if not unclosed or _CLOSERS[unclosed[-1][0].token_type] is not kind:
                raise UntraceableError("A bracket is closed but was never opened.", token.start)
            opener, outer = unclosed.pop()
            outer.append(BracketGroup(opener, items, token))
            items = outer
            continue
        else:
            prefixes = prefixes + 1 if kind in _PREFIXES and items and items[-1].token_type in _PREFIXES else 0
            cases = max(0, cases + (kind is TokenType.CASE) - (kind is TokenType.END))
            items.append(token)
        deepest = max(deepest, len(unclosed) + cases + prefixes)
        if deepest > MAX_NESTING:
            raise UntraceableError(f"The statement nests over {MAX_NESTING} levels deep.", 0, Reason.TOO_LARGE)
    if unclosed:
        raise UntraceableError("A bracket is not closed.", unclosed[-1][0].start)
    return items, deepest
