"""Flattens items into the tokens that sqlglot parses, rewriting them on the way."""

from functools import cache

from sqlglot import Dialect as Grammar
from sqlglot.tokenizer_core import Token, TokenType

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.host import Host
from odigraph_loaders.sql.syntax.blocks import JOIN_WORDS, SelectClauses
from odigraph_loaders.sql.syntax.calls import KEYWORD_CALLS, plain_arguments
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, follows_operand, group_at, is_name, is_operand, split
from odigraph_loaders.sql.syntax.rewrites.dialects import ONLY_BEFORE, is_conversion, rules_of
from odigraph_loaders.sql.syntax.rewrites.shared import Rewrite
from odigraph_loaders.sql.syntax.tokens import QUOTED, BracketGroup, Items, made, word, word_at

SUFFIX = "\0"
"""Ends a name inside a token. A database link follows it; alone, it hides a function's name from sqlglot."""

_SELECT, _VAR, _DOT, _PLUS = TokenType.SELECT, TokenType.VAR, TokenType.DOT, TokenType.PLUS
_JOIN_SYNTAX = frozenset({TokenType.JOIN, TokenType.ON, TokenType.USING, TokenType.NATURAL, TokenType.CROSS})
_PLAIN = QUOTED | {TokenType.COMMA, _DOT, TokenType.NUMBER}
_SIGILS = frozenset({":", "?", "@", "#", "&"})
_MODEL_STARTS = frozenset({"PARTITION BY", "DIMENSION", "RETURN", "IGNORE", "KEEP", "UNIQUE", "REFERENCE", "MAIN"})
_AFTER_MODEL = frozenset({"UNION", "MINUS", "EXCEPT", "INTERSECT", "ORDER BY", "FETCH"})
_AFTER_PARTITION_KEYS = frozenset({"LEFT", "RIGHT", "FULL", "NATURAL", "ON", "USING"})
_OWN_WORDS = _SIGILS | {"SELECT", "SEL", "JOIN", "MODEL", "PARTITION BY", "SEARCH", "CYCLE", "%"}
_SYNTAX_CALLS = frozenset(
    {"AND", "OR", "XOR", "CASE", "EXISTS", "APPLY", "UNNEST", "FLATTEN", "COLUMNS", "MATCH", "CONNECT_BY_ROOT"}
)


@cache
def _vocabulary(dialect: Dialect) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the functions that sqlglot would interpret, sometimes losing an argument, and all words worth a second
    look.
    """
    parser = Grammar.get_or_raise(dialect.grammar).parser_class
    functions = frozenset({*parser.FUNCTIONS, *parser.FUNCTION_PARSERS, *KEYWORD_CALLS, "IF"} - _SYNTAX_CALLS)
    return functions, functions | _OWN_WORDS | rules_of(dialect).keys()


class Lowering:
    """Rewrites one statement for sqlglot, and keeps what the rewrites took out of it."""

    def __init__(self, dialect: Dialect, host: Host) -> None:
        self._dialect, self._host = dialect, host
        self._rules = rules_of(dialect)
        self._functions, self.notable = _vocabulary(dialect)
        self.blocks: list[SelectClauses] = []
        """Each SELECT token carries its place in this list as a comment, which sqlglot puts on the node."""
        self.generated: set[str] = set()
        """Columns that SEARCH and CYCLE clauses add."""
        self.question_marks: list[int] = []
        """The offsets of all `?` binds in the statement."""

    def flatten(self, items: Items, out: list[Token], block: SelectClauses | None = None) -> list[Token]:
        notable, bare = self.notable, None
        resume = 0
        for index, item in enumerate(items):
            if index < resume:
                continue
            if item.token_type in _PLAIN:
                out.append(item)  # type: ignore[arg-type]
            elif isinstance(item, BracketGroup):
                if self._dialect.name == "teradata" and is_conversion(item, items, index):
                    out += made(_PLUS, "+", item), made(TokenType.NULL, "NULL", item)
                elif not self._is_noise(item, items, index):
                    out.append(item.opener)
                    self.flatten(item.items, out, block).append(item.closer)
                resume = self._after_call(items, index + 1, out)
            elif (text := item.text.upper()) not in notable or (
                text in ONLY_BEFORE and word_at(items, index + 1) not in ONLY_BEFORE[text]
            ):
                out.append(item)
            elif item.token_type is _SELECT:
                block = SelectClauses(items, index)
                out.append(Token(_SELECT, "SELECT", 0, 0, item.start, item.end, [self._number(block)]))
            elif text == "JOIN":
                bare = _bare_joins(items) if bare is None else bare
                if index in bare:
                    while out and out[-1].token_type in JOIN_WORDS:
                        out.pop()
                    out.append(made(TokenType.CROSS, "CROSS", item))
                out.append(item)
            elif text == "MODEL" and block and word_at(items, index + 1) in _MODEL_STARTS:
                resume = find(items, _AFTER_MODEL, index)
                block.model = items[index + 1 : resume]
            elif text == "PARTITION BY" and block and word_at(items, index + 2) in _AFTER_PARTITION_KEYS:
                block.partition_keys += _qualified_keys(items, index)
                resume = index + 2
            elif text in self._functions and (call := group_at(items, index + 1)) and self._is_call(items, index):
                if text in KEYWORD_CALLS:
                    call = plain_arguments(text, call, self._dialect.name)
                out += made(_VAR, item.text + SUFFIX, item), call.opener
                self.flatten(call.items, out).append(call.closer)
                resume = self._after_call(items, index + 2, out)
            elif text == "IF":  # sqlglot would take the rest for a command.
                out.append(made(_VAR, item.text + SUFFIX, item))
            elif text in _SIGILS:
                resume = self._sigil(items, index, out)
            elif text == "%" and self._dialect.name == "oracle" and out:
                out[-1], resume = made(TokenType.NULL, "NULL", item), index + 2  # A cursor's attribute
            elif word_at(items, index - 1) != "." and (rewrite := self._rewrite(text, items, index)):
                replacement, resume = rewrite
                for part in replacement:
                    if isinstance(part, BracketGroup):
                        self.flatten((part,), out)
                    else:
                        out.append(part)
            else:
                out.append(item)
        return out

    def _is_noise(self, group: BracketGroup, items: Items, index: int) -> bool:
        """`( + )` and the second subscript of `l(i)(j)` change no lineage."""
        inner = group.items
        if len(inner) == 1 and inner[0].token_type is _PLUS:
            return True
        return index > 1 and items[index - 1].token_type is group.token_type and self._dialect.name == "oracle"

    def _after_call(self, items: Items, index: int, out: list[Token]) -> int:
        """In `f(x).g()` sqlglot forgets that x is a column, so the dot becomes an operator. Returns where to go on."""
        if not (index + 2 < len(items) and items[index].token_type is _DOT and (call := group_at(items, index + 2))):
            return index
        if not call.items:  # A method without arguments adds nothing.
            return self._after_call(items, index + 3, out)
        if (name := word_at(items, index - 2)) and self._host.variable((name,)):
            return index  # A collection inside an element: l(i).inner(j)
        out.append(made(_PLUS, "+", items[index]))
        return index + 1

    def _number(self, block: SelectClauses) -> str:
        self.blocks.append(block)
        return f"{SUFFIX}{len(self.blocks) - 1}"

    def _is_call(self, items: Items, index: int) -> bool:
        text, call = word(items[index]), items[index + 1]
        if call.token_type is not TokenType.L_PAREN or (
            isinstance(call, BracketGroup) and word_at(call.items, 0) == "+"
        ):
            return False
        if text in self._rules and self._rules[text](items, index):
            return False
        return items[index].token_type is _VAR or (text in KEYWORD_CALLS and word_at(items, index - 1) != "::")

    def _rewrite(self, text: str, items: Items, index: int) -> Rewrite:
        """Drops `SEARCH DEPTH FIRST BY a SET n` and `CYCLE a SET c ...`, or else applies the word's rule."""
        after = word_at(items, index + 1)
        if (text == "SEARCH" and after in ("DEPTH", "BREADTH")) or (text == "CYCLE" and self._is_cycle(items, index)):
            column = find(items, ("SET",), index) + 1
            self.generated.add(word_at(items, column))
            end = column + (5 if word_at(items, column + 1) == "TO" else 1)
            if word_at(items, end) == "USING":
                self.generated.add(word_at(items, end + 1))
                end += 2
            return [], end
        rule = self._rules.get(text)
        return rule(items, index) if rule else None

    @staticmethod
    def _is_cycle(items: Items, index: int) -> bool:
        return follows_operand(items, index) and word_at(items, find(items, ("SET", "SELECT", "FROM"), index)) == "SET"

    def _sigil(self, items: Items, index: int, out: list[Token]) -> int:
        """Makes one name of `:1`, `@v`, `#t` or `table@link`, and returns where to go on."""
        sigil, dialect = items[index], self._dialect.name
        if sigil.text == "@" and dialect == "oracle" and out and index and is_name(items[index - 1]):
            end = link_end(items, index)
            table = out.pop()
            kind = TokenType.IDENTIFIER if table.token_type is TokenType.IDENTIFIER else _VAR
            out.append(made(kind, table.text + SUFFIX + "".join(part.text for part in items[index + 1 : end]), table))
            return end
        if sigil.text == "?" and not (dialect == "postgres" and follows_operand(items, index)):
            out.append(made(_VAR, f":{self.question_marks.index(sigil.start) + 1}", sigil))
            return index + 1
        end = index + 1 + (word_at(items, index + 1) == sigil.text)
        is_operator = follows_operand(items, index) and (sigil.text == "&" or items[index - 1].end + 1 == sigil.start)
        name = items[end] if end < len(items) else None
        if (
            is_operator
            or not isinstance(name, Token)
            or (name.start > items[end - 1].end + 1 and (sigil.text != ":" or follows_operand(items, index)))
            or not (is_operand(name) or is_name(name))
        ):
            out.append(made(_PLUS if sigil.text == "?" else sigil.token_type, sigil.text, sigil))
            return index + 1
        out.append(made(_VAR if word(name) else TokenType.IDENTIFIER, sigil.text * (end - index) + name.text, name))
        return end + 1


def _bare_joins(items: Items) -> set[int]:
    """Returns the JOINs without a condition. sqlglot searches for theirs in exponential time, unless they say CROSS."""
    waiting: list[int] = []
    natural = False
    for index in [index for index, item in enumerate(items) if item.token_type in _JOIN_SYNTAX]:
        kind = items[index].token_type
        if kind is TokenType.JOIN and not natural and word_at(items, index - 1) != ".":
            waiting.append(index)
        elif waiting and kind in (TokenType.ON, TokenType.USING):
            waiting.pop()
        natural = kind in (TokenType.NATURAL, TokenType.CROSS)
    return set(waiting)


def _qualified_keys(items: Items, keyword: int) -> tuple[Items, ...]:
    """A bare name in `t PARTITION BY (a, b)` is a column of t, even if the other table has one too."""
    table = items[keyword - 1]
    return tuple(
        [made(table.token_type, table.text, key[0]), made(_DOT, ".", key[0]), *key]
        if len(key) == 1 and is_name(table)
        else key
        for key in split(ItemCursor(items, keyword + 1).bracketed())
    )


def link_end(items: Items, at_sign: int) -> int:
    """Returns the end of `@name.domain@qualifier`."""
    end = at_sign + 2
    while word_at(items, end) in (".", "@"):
        end += 2
    return min(end, len(items))
