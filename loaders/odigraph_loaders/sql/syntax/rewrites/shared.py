"""What a rule is, and the rules that Oracle shares with other dialects."""

from collections.abc import Callable

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.syntax.cursor import ItemCursor, follows_operand, group_at, is_operand
from odigraph_loaders.sql.syntax.tokens import Items, made, word, word_at

Rewrite = tuple[Items, int] | None
Rule = Callable[[Items, int], Rewrite]
UNITS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")


SPACED_OPERATORS = {">=", "<=", "<>", "!=", "^=", "~=", "||", "**"}


def operator(items: Items, index: int, end: int) -> Rewrite:
    """Puts a plus sign in the place of the items, since all binary operators are alike to lineage."""
    return [made(TokenType.PLUS, "+", items[index])], end


def constant(items: Items, index: int, end: int) -> Rewrite:
    """Puts NULL in the place of the items."""
    return [made(TokenType.NULL, "NULL", items[index])], end


def expression_end(items: Items, index: int) -> int:
    """Returns the end of a chain of operands and arithmetic, such as `SYSDATE - INTERVAL '1' DAY`."""
    while True:
        if word_at(items, index) in ("INTERVAL", "DATE", "TIMESTAMP"):
            index = qualifier_end(items, index + 2)
        else:
            index += 2 if word_at(items, index) in (":", "#", "@") else 1
            index += group_at(items, index) is not None
        if word_at(items, index) not in (".", "+", "-", "*", "/", "||"):
            return index
        index += 1


def qualifier_end(items: Items, index: int) -> int:
    """Passes `DAY(3) TO SECOND`."""
    cursor = ItemCursor(items, index)
    while cursor.peek() in UNITS:
        cursor.take()
        cursor.group()
        if not cursor.accept("TO"):
            break
    return cursor.index


def spaced_operator(items: Items, index: int) -> Rewrite:
    """`a > = b` and `a | | b` become `a + b`."""
    return (
        operator(items, index, index + 2)
        if word(items[index]) + word_at(items, index + 1) in SPACED_OPERATORS
        else None
    )


def interval_qualifier(items: Items, index: int) -> Rewrite:
    """`(a - b) DAY(3) TO SECOND` becomes `(a - b)`."""
    is_range = word_at(items, index + 1 + (group_at(items, index + 1) is not None)) == "TO"
    return ([], qualifier_end(items, index)) if is_range and follows_operand(items, index) else None


def worded_operator(items: Items, index: int) -> Rewrite:
    """`a MULTISET UNION b` and `a NOT MEMBER OF b` become `a + b`."""
    cursor = ItemCursor(items, index)
    cursor.accept("NOT")
    if cursor.peek() not in WORDED_OPERATORS or not follows_operand(items, index):
        return None
    cursor.take()
    cursor.skip(("OF", "UNION", "EXCEPT", "INTERSECT", "ALL", "DISTINCT"))
    has_operand = cursor and (is_operand(items[cursor.index]) or cursor.peek() == ":")
    return operator(items, index, cursor.index) if has_operand else None


WORDED_OPERATORS = ("MULTISET", "MEMBER", "SUBMULTISET", "MOD", "LIKEC", "LIKE2", "LIKE4", "CONCAT", "OVERLAPS")


def noise(items: Items, index: int) -> Rewrite:
    """Drops a word that changes no lineage.

    Those are in `SUM(ALL x)`, `NEW type(..)`, `FINAL LAST(x)`, `PIVOT XML`, `ONLY (table)` and `x AT LOCAL`.
    """
    text, after = word(items[index]), word_at(items, index + 1)
    if text == "AT":
        return ([], index + 2) if after == "LOCAL" else None
    if text in ("ONLY", "CONTAINERS"):
        inner = group_at(items, index + 1)
        return (inner.items, index + 2) if inner and word_at(items, index - 1) in ("FROM", "JOIN") else None
    if text == "ALL":
        is_noise = index == 0 and after != "(" and len(items) > 1
    elif text == "XML":
        is_noise = word_at(items, index - 1) == "PIVOT"
    else:
        is_noise = not follows_operand(items, index) or word_at(items, index - 1) == "MEASURES"
        is_noise = is_noise and word_at(items, index + 2) == "(" and is_operand(items[index + 1]) and after != "("
    return ([], index + 1) if is_noise and word_at(items, index - 1) not in ("FROM", "JOIN") else None


def collection(items: Items, index: int) -> Rewrite:
    """Makes a plain call of `TABLE(x)`, and of the older `FROM THE(x)`."""
    call = group_at(items, index + 1)
    if call is None or (word(items[index]) == "THE" and word_at(items, index - 1) != "FROM"):
        return None
    return [made(TokenType.VAR, "TABLE", items[index]), call], index + 2


def rules_for(rule: Rule, *words: str) -> dict[str, Rule]:
    return dict.fromkeys(words, rule)
