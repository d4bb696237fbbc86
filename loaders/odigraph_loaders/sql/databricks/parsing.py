"""Has sqlglot parse a query or an expression, with every function call left uninterpreted.

sqlglot maps some functions to others and may drop an argument on the way. So each call reaches the translator as its
name and its arguments, and syntax with keywords becomes a call too: `CAST(a AS DATE)` is `CAST(a, 'DATE')`.
"""

from sqlglot import Dialect as Grammar
from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

from odigraph_loaders.sql.databricks.values import RefusalError
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.syntax.cursor import find, follows_operand, group_at, is_name
from odigraph_loaders.sql.syntax.lowering import SUFFIX, link_end
from odigraph_loaders.sql.syntax.rewrites.shared import UNITS, qualifier_end
from odigraph_loaders.sql.syntax.source import leaves
from odigraph_loaders.sql.syntax.tokens import STRINGS, BracketGroup, Item, Items, made, parenthesized, word, word_at

VARIABLE = "$VARIABLE"
"""The call that `#PROJECT.NAME` and `:NAME` become. Its one argument is their text."""

_SYNTAX_BEFORE_BRACKET = frozenset(
    {"AS", "IN", "ON", "AND", "OR", "NOT", "EXISTS", "ANY", "ALL", "SOME", "OVER", "KEEP", "GROUP", "FROM", "JOIN"}
    | {"SELECT", "WHERE", "WHEN", "THEN", "ELSE", "CASE", "USING", "UNION", "MINUS", "EXCEPT", "INTERSECT", "HAVING"}
    | {"BETWEEN", "LIKE", "DISTINCT", "ROLLUP", "CUBE", "PIVOT", "UNPIVOT", "NULLS", "FOR"}
    | {"LATERAL", "APPLY", "NOCYCLE", "FILTER", "VALUES", "TOP", "UNIQUE"}
)
_SPACED = {">=": TokenType.GTE, "<=": TokenType.LTE, "<>": TokenType.NEQ, "!=": TokenType.NEQ, "^=": TokenType.NEQ}
_CLOCKS = ("SYSDATE", "SYSTIMESTAMP", "CURRENT_DATE", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP")


def parse(items: Items, dialect: Dialect, text: str, kind: type[exp.Expr] | None = None) -> exp.Expr:
    tokens = _flatten(items, [])
    parser = Grammar.get_or_raise(dialect.grammar).parser()
    try:
        trees = parser.parse_into(kind, tokens, text) if kind else parser.parse(tokens, text)
    except ParseError:
        trees = []
    if len(trees) != 1 or trees[0] is None:
        raise RefusalError(f"It does not parse as {dialect.name} SQL, or has syntax that has no translation.")
    return trees[0]


def call_name(node: exp.Expr | None) -> str:
    return node.name.partition(SUFFIX)[0].upper() if isinstance(node, exp.Anonymous) else ""


def only(node: exp.Expr, *known: str) -> None:
    """Refuses a node that has a clause besides the known ones, so that none is dropped in silence."""
    for key, argument in node.args.items():
        if argument and key not in known:
            raise RefusalError(f"The {key.strip('_').upper()} clause of {node.key.upper()} has no checked translation.")


def _flatten(items: Items, out: list[Token]) -> list[Token]:
    index = 0
    while index < len(items):
        item = items[index]
        if isinstance(item, BracketGroup):
            if len(item.items) == 1 and word(item.items[0]) == "+":
                out.append(made(TokenType.JOIN_MARKER, "(+)", item))
            else:
                out.append(item.opener)
                _flatten(item.items, out).append(item.closer)
            index += 1
        else:
            index = _word(item, items, index, out)
    return out


def _word(token: Token, items: Items, index: int, out: list[Token]) -> int:
    """Writes the token, or what the phrase that it starts becomes. Returns where to go on."""
    text, after = word(token), word_at(items, index + 1)
    quoted_next = index + 1 < len(items) and items[index + 1].token_type in STRINGS
    group = group_at(items, index + 1)
    if text in ("#", ":") and index + 1 < len(items) and is_name(items[index + 1]):
        end = index + 2
        while word_at(items, end) == "." and end + 1 < len(items):
            end += 2
        _call(VARIABLE, [_string("".join(item.text for item in items[index:end]), token)], token, out)
        return end
    if text == "@" and out:
        end = link_end(items, index)
        out[-1] = made(TokenType.VAR, out[-1].text + SUFFIX + "".join(i.text for i in items[index + 1 : end]), token)
        return end
    if text in ("DATE", "TIMESTAMP", "INTERVAL") and quoted_next:
        end = qualifier_end(items, index + 2) if text == "INTERVAL" else index + 2
        units = " ".join(word(item) for item in items[index + 2 : end] if word(item) in UNITS)
        _call(f"${text}", [items[index + 1], _comma(token), _string(units or text, token)], token, out)
        return end
    if text in ("PRIOR", "CONNECT_BY_ROOT"):
        # These bind more tightly than any operator, and sqlglot would read PRIOR a + 1 as PRIOR (a + 1).
        end = index + 2
        while word_at(items, end) == ".":
            end += 2
        end += not group and group_at(items, end) is not None
        _call(text, items[index + 1 : end], token, out)
        return end
    if text + after in _SPACED and after:
        out.append(made(_SPACED[text + after], text + after, token))
        return index + 2
    if text in _CLOCKS and word_at(items, index - 1) != "." and not group:
        _call(text, [], token, out)
    elif text == "TO_NUMBER" and group and [word(item) for item in group.items[-3:]] == ["ON", "CONVERSION", "ERROR"]:
        at = find(group.items, ("DEFAULT",))
        _call("$NUMBER_OR", [*group.items[:at], _comma(token), *group.items[at + 1 : -3]], token, out)
        return index + 2
    elif text == "FROM" and after == "FIRST" and word_at(items, index - 2) == "NTH_VALUE":
        return index + 2
    elif group and _is_call(items, index, group):
        _call(token.text, _plain_arguments(text, group.items), token, out)
        return index + 2
    elif text == "FETCH" and after in ("FIRST", "NEXT"):
        out.append(made(TokenType.FETCH, text, token))
    elif text == "OFFSET" and word_at(items, index + 2) in ("ROW", "ROWS"):
        out.append(made(TokenType.OFFSET, text, token))
    elif text == "UNIQUE":
        out.append(made(TokenType.DISTINCT, "DISTINCT", token))
    else:
        out.append(token)
    return index + 1


def _is_call(items: Items, index: int, group: BracketGroup) -> bool:
    text = word(items[index])
    names_columns = word_at(items, index + 2) == "AS" and group_at(items, index + 3) is not None
    is_marked = len(group.items) == 1 and word(group.items[0]) == "+"
    is_word = is_name(items[index]) and " " not in text and text not in _SYNTAX_BEFORE_BRACKET
    return is_word and not names_columns and not is_marked and not _is_alias(items, index)


def _is_alias(items: Items, index: int) -> bool:
    """Recognises an alias with columns, such as the `t (a, b)` of `(SELECT 1, 2) t (a, b)`."""
    return group_at(items, index - 1) is not None and follows_operand(items, index)


def _plain_arguments(name: str, items: Items) -> Items:
    if not items:
        return items
    place, comma = items[0], _comma(items[0])
    if word(place) == "ALL":
        return items[1:]
    if name == "VALIDATE_CONVERSION" and [word(item) for item in items[-2:]] == ["AS", "NUMBER"]:
        return items[:-2]
    if name == "CAST" and (at := find(items, ("AS",))) < len(items):
        type_name = " ".join(_spelled(item) for item in items[at + 1 :])
        return [*items[:at], comma, _string(type_name, place)]
    if name == "EXTRACT" and word_at(items, 1) == "FROM":
        return [_string(word(place), place), comma, *items[2:]]
    if name == "TRIM" and (at := find(items, ("FROM",))) < len(items):
        has_side = word(place) in ("LEADING", "TRAILING", "BOTH")
        characters = items[int(has_side) : at] or [_string(" ", place)]
        return [*items[at + 1 :], comma, *characters, comma, _string(word(place) if has_side else "BOTH", place)]
    if name == "LISTAGG" and [word(item) for item in items[-3:]] == ["ON", "OVERFLOW", "ERROR"]:
        return items[:-3]
    return items


def _spelled(item: Item) -> str:
    return f"({''.join(token.text for token in leaves(item.items))})" if isinstance(item, BracketGroup) else item.text


def _call(name: str, arguments: Items, place: Item, out: list[Token]) -> None:
    out.append(made(TokenType.VAR, name + SUFFIX, place))
    _flatten([parenthesized(arguments, place)], out)


def _string(text: str, place: Item) -> Token:
    return made(TokenType.STRING, text, place)


def _comma(place: Item) -> Token:
    return made(TokenType.COMMA, ",", place)
