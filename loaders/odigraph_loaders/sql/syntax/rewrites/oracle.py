"""The rules for Oracle's own syntax."""

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.syntax.calls import document_table
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, follows_operand, group_at, is_name, is_operand
from odigraph_loaders.sql.syntax.rewrites.shared import (
    UNITS,
    WORDED_OPERATORS,
    Rewrite,
    collection,
    constant,
    expression_end,
    interval_qualifier,
    noise,
    qualifier_end,
    rules_for,
    spaced_operator,
    worded_operator,
)
from odigraph_loaders.sql.syntax.tokens import STRINGS, Items, made, word, word_at


def _typed_literal(items: Items, index: int) -> Rewrite:
    """`DATE '2024-01-31'` and `INTERVAL '3' DAY` become their strings, into which a variable may be pasted."""
    if index + 1 == len(items):
        return None
    value, is_interval = items[index + 1], word(items[index]) == "INTERVAL"
    if value.token_type in STRINGS or (is_interval and is_operand(value) and word_at(items, index + 2) in UNITS):
        return [value], qualifier_end(items, index + 2) if is_interval else index + 2
    return None


def _flashback(items: Items, index: int) -> Rewrite:
    """`t AS OF SCN 5` and `t VERSIONS BETWEEN SCN 1 AND 5` become `t`."""
    cursor = ItemCursor(items, index)
    if not (cursor.accept("AS", "OF") or (cursor.accept("VERSIONS") and cursor.peek() in ("BETWEEN", "PERIOD"))):
        return None
    if cursor.accept("PERIOD", "FOR"):
        cursor.take()
    is_range = cursor.accept("BETWEEN")
    if cursor.peek() in ("SCN", "TIMESTAMP"):
        cursor.take()
    end = expression_end(items, cursor.index)
    return [], expression_end(items, end + 1) if is_range else end


def _table_part(items: Items, index: int) -> Rewrite:
    """Drops `PARTITION (p)`, `PARTITION FOR (v)` and `SAMPLE (n)`, which choose rows without reading a column."""
    cursor = ItemCursor(items, index + 1)
    cursor.skip(("FOR", "BLOCK"))
    if not (follows_operand(items, index) and cursor.group()):
        return None
    if cursor.accept("SEED"):
        cursor.group()
    return [], cursor.index


def _unreserved(items: Items, index: int) -> Rewrite:
    """Makes a name of OUTER, FULL or WINDOW where Oracle takes it for one, as in `SELECT full FROM t outer`."""
    text, after = word(items[index]), word_at(items, index + 1)
    if text == "WINDOW":
        is_keyword = word_at(items, index + 2) == "AS" and word_at(items, index + 3) == "("
    elif text == "QUALIFY":
        starts_condition = index + 1 < len(items) and (is_operand(items[index + 1]) or after in ("NOT", "CASE"))
        is_keyword = follows_operand(items, index) and starts_condition
    else:
        is_keyword = after in _KEYWORD_BEFORE[text]
    return None if is_keyword else ([made(TokenType.VAR, items[index].text, items[index])], index + 1)


_KEYWORD_BEFORE = {
    **dict.fromkeys(("INNER", "OUTER", "CROSS"), ("JOIN", "APPLY")),
    **dict.fromkeys(("LEFT", "RIGHT", "FULL"), ("JOIN", "OUTER")),
    **dict.fromkeys(("LATERAL", "CUBE", "ROLLUP", "MATCH_RECOGNIZE"), ("(", "TABLE", "XMLTABLE", "JSON_TABLE")),
    "NATURAL": ("JOIN", "INNER", "LEFT", "RIGHT", "FULL"),
}


def _continuation(items: Items, index: int) -> Rewrite:
    """Drops the hyphen with which SQL*Plus continues a line: `SELECT a -` above `, b FROM t`."""
    return ([], index + 1) if index + 1 == len(items) or word(items[index + 1]) else None


def _omitted(items: Items, index: int) -> Rewrite:
    """`a.k = b.k(+)` becomes `a.k = b.k`."""
    return [], index + 1


def _condition(items: Items, index: int) -> Rewrite:
    """`x IS JSON`, `x IS OF (type)` and the like become `x IS NULL`, which reads its operand alike."""
    cursor = ItemCursor(items, index + 1)
    cursor.accept("NOT")
    if not cursor.skip(("JSON", "STRICT", "LAX", "A", "SET", "EMPTY", "NAN", "INFINITE", "PRESENT", "OF", "TYPE")):
        return None
    cursor.group()
    return [items[index], made(TokenType.NULL, "NULL", items[index])], cursor.index


def _distinct(items: Items, index: int) -> Rewrite:
    """`COUNT(UNIQUE x)` becomes `COUNT(DISTINCT x)`."""
    return ([made(TokenType.DISTINCT, "DISTINCT", items[index])], 1) if index == 0 else None


def _counting_from(items: Items, index: int) -> Rewrite:
    """`NTH_VALUE(x, 2) FROM LAST` becomes `NTH_VALUE(x, 2)`."""
    return ([], index + 2) if word_at(items, index - 2) == "NTH_VALUE" else None


def _number_suffix(items: Items, index: int) -> Rewrite:
    """`1.5f` becomes `1.5`."""
    number = items[index - 1]
    return ([], index + 1) if number.token_type is TokenType.NUMBER and number.end + 1 == items[index].start else None


def _nested_columns(items: Items, index: int) -> Rewrite:
    """`t NESTED doc COLUMNS (..)` is short for a join with JSON_TABLE."""
    columns = find(items, ("COLUMNS", "FROM", "WHERE"), index)
    declared = group_at(items, columns + 1) if word_at(items, columns) == "COLUMNS" else None
    if declared is None or not follows_operand(items, index):
        return None
    document = items[index + 1 + (word_at(items, index + 1) == "PATH") : columns]
    return [made(TokenType.COMMA, ",", declared), *document_table(declared, document, declared.items)], columns + 2


def _collation(items: Items, index: int) -> Rewrite:
    """`name COLLATE BINARY_CI` becomes `name`."""
    names_one = index + 1 < len(items) and is_operand(items[index + 1])
    return ([], index + 2) if names_one and follows_operand(items, index) else None


def _attribute(items: Items, index: int) -> Rewrite:
    """`SQL%ROWCOUNT` becomes NULL, since it is no column."""
    is_attribute = word_at(items, index + 1) == "%" and index + 2 < len(items) and is_name(items[index + 2])
    return constant(items, index, index + 3 + (group_at(items, index + 3) is not None)) if is_attribute else None


ORACLE_RULES = (
    rules_for(spaced_operator, "^", "~", "*")
    | rules_for(_typed_literal, "DATE", "TIME", "TIMESTAMP", "INTERVAL")
    | rules_for(interval_qualifier, "DAY", "YEAR")
    | rules_for(_flashback, "AS", "VERSIONS")
    | rules_for(_table_part, "PARTITION", "SUBPARTITION", "SAMPLE")
    | rules_for(_unreserved, "WINDOW", "QUALIFY", *_KEYWORD_BEFORE)
    | rules_for(_omitted, "(+)")
    | rules_for(_continuation, "-")
    | rules_for(_condition, "IS")
    | rules_for(worded_operator, "NOT", *WORDED_OPERATORS)
    | rules_for(noise, "AT", "ONLY", "CONTAINERS", "NEW", "XML", "RUNNING", "FINAL")
    | rules_for(_distinct, "UNIQUE")
    | rules_for(_counting_from, "FROM")
    | rules_for(_number_suffix, "F", "D")
    | rules_for(collection, "THE")
    | rules_for(_nested_columns, "NESTED")
    | rules_for(_collation, "COLLATE")
    | rules_for(_attribute, "SQL")
)
