"""Which rules each dialect has: the standard's, and its own."""

from functools import cache

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.syntax.calls import document_table
from odigraph_loaders.sql.syntax.cursor import ItemCursor, find, follows_operand, group_at
from odigraph_loaders.sql.syntax.rewrites.oracle import ORACLE_RULES
from odigraph_loaders.sql.syntax.rewrites.shared import (
    UNITS,
    WORDED_OPERATORS,
    Rewrite,
    Rule,
    collection,
    constant,
    expression_end,
    interval_qualifier,
    noise,
    operator,
    rules_for,
    spaced_operator,
    worded_operator,
)
from odigraph_loaders.sql.syntax.tokens import STRINGS, BracketGroup, Items, made, word, word_at

_DURATIONS = (*UNITS, *(f"{unit}S" for unit in UNITS), "MICROSECOND", "MICROSECONDS")


_TERADATA_ATTRIBUTES = frozenset(
    {"BIGINT", "BYTEINT", "CASESPECIFIC", "CHAR", "CHARACTER", "CS", "DATE", "DEC", "DECIMAL", "FLOAT", "FORMAT", "INT"}
    | {"INTEGER", "NUMBER", "NUMERIC", "SMALLINT", "TIME", "TIMESTAMP", "TITLE", "UC", "UPPERCASE", "VARCHAR"}
)


def _row_limit(items: Items, index: int) -> Rewrite:
    """Drops `FETCH FIRST 5 ROWS ONLY` and `OFFSET 5 ROWS`, which read no column."""
    if word(items[index]) == "FETCH":
        limits = word_at(items, index + 1) in ("FIRST", "NEXT", "APPROX", "APPROXIMATE", "EXACT")
        return ([], find(items, ("ONLY", "TIES"), index) + 1) if limits else None
    end = expression_end(items, index + 1)
    return ([], end + 1) if word_at(items, end) in ("ROW", "ROWS") and follows_operand(items, index) else None


def _query_option(items: Items, index: int) -> Rewrite:
    """Drops the locks, isolation levels and view restrictions that end a query: `FOR UPDATE`, `WITH UR`."""
    first, second, third = (word_at(items, index + ahead) for ahead in range(3))
    if first == "WITH":
        ends = index > 0 and second in ("READ", "CHECK", "CASCADED", "LOCAL", "UR", "CS", "RS", "RR", "NO", "DATA")
        ends = ends and third not in ("AS", "(", "TIME")
    else:
        ends = first == "FOR UPDATE" or second == "UPDATE" or (second in ("READ", "FETCH") and third == "ONLY")
    return ([], len(items)) if ends else None


def _row_pattern(items: Items, index: int) -> Rewrite:
    """Drops the `PATTERN (a b+)` of MATCH_RECOGNIZE, which names no column."""
    is_pattern = group_at(items, index + 1) and word_at(items, index + 2) in ("SUBSET", "DEFINE")
    return ([], find(items, ("DEFINE",), index)) if is_pattern else None


def _table_hint(items: Items, index: int) -> Rewrite:
    """`FROM t WITH (NOLOCK)` becomes `FROM t`."""
    return ([], index + 2) if group_at(items, index + 1) else _query_option(items, index)


def _next_value(items: Items, index: int) -> Rewrite:
    """`NEXT VALUE FOR s` becomes `s.NEXTVAL`."""
    cursor = ItemCursor(items, index + 1)
    if not (cursor.accept("VALUE", "FOR") or (word(items[index]).endswith("VAL") and cursor.accept("FOR"))):
        return None
    end = cursor.index + 1
    while word_at(items, end) == ".":
        end += 2
    place = items[index]
    return [*cursor.up_to(end), made(TokenType.DOT, ".", place), made(TokenType.VAR, "NEXTVAL", place)], end


def _document_table(items: Items, index: int) -> Rewrite:
    """`JSON_TABLE(doc, '$' COLUMNS (id ...))` becomes a lateral query that computes id from doc."""
    call = group_at(items, index + 1)
    if call is None:
        return None
    if word(items[index]) == "OPENJSON":
        declared = group_at(items, index + 3) if word_at(items, index + 2) == "WITH" else None
        if declared is None:
            return None
        table, end = document_table(items[index], call.items, declared.items), index + 4
    else:
        columns = find(call.items, ("COLUMNS",))
        table, end = document_table(items[index], call.items[:columns], call.items[columns + 1 :]), index + 2
    return table[word_at(items, index - 1) in ("APPLY", "LATERAL") :], end


def _special_register(items: Items, index: int) -> Rewrite:
    """DB2's `CURRENT DATE` becomes NULL, since it is no column."""
    registers = ("DATE", "TIME", "TIMESTAMP", "SCHEMA", "USER", "SERVER", "TIMEZONE", "SQLID", "PATH")
    return constant(items, index, index + 2) if word_at(items, index + 1) in registers else None


def _duration(items: Items, index: int) -> Rewrite:
    """DB2's `d + 3 DAYS` becomes `d + 3`."""
    start = index - 1 - isinstance(items[index - 1], BracketGroup)
    while start > 0 and (word_at(items, start - 1) == "." or word_at(items, start) == "."):
        start -= 1
    adds = "+" in (signs := (word_at(items, start - 1), word_at(items, index - 2))) or "-" in signs
    return ([], index + 1) if adds and follows_operand(items, index) else None


def _outer_join(items: Items, index: int) -> Rewrite:
    """T-SQL's old outer joins, `a.k *= b.k` and `a.k =* b.k`, become `a.k + b.k`, which reads the same columns."""
    joins = word(items[index]) + word_at(items, index + 1) in ("*=", "=*")
    return operator(items, index, index + 2) if joins else None


def is_conversion(group: BracketGroup, items: Items, index: int) -> bool:
    """Recognises Teradata's `x (CHAR(8))`, which sqlglot may take for a call of x."""
    first, inner = word_at(group.items, 0), group.items
    is_literal = first in ("DATE", "TIME", "TIMESTAMP") and len(inner) > 1 and inner[1].token_type in STRINGS
    is_type = first in _TERADATA_ATTRIBUTES or (first == "NOT" and word_at(inner, 1) in ("CASESPECIFIC", "CS"))
    return is_type and not is_literal and follows_operand(items, index)


def _identifier(items: Items, index: int) -> Rewrite:
    """Snowflake's `IDENTIFIER('s.t')` becomes `s.t`."""
    call = group_at(items, index + 1)
    if not (call and len(call.items) == 1 and call.items[0].token_type in STRINGS):
        return None
    parts = call.items[0].text.split(".")
    if not all(part.isidentifier() for part in parts):
        return None
    tokens = [token for part in parts for token in (made(TokenType.DOT, ".", call), made(TokenType.VAR, part, call))]
    return tokens[1:], index + 2


def _binary(items: Items, index: int) -> Rewrite:
    """`doc -> 'a'` becomes `doc + 'a'`."""
    return operator(items, index, index + 1)


_COMMON = (
    rules_for(spaced_operator, ">", "<", "!", "|")
    | rules_for(_query_option, "WITH", "FOR", "FOR UPDATE")
    | rules_for(_next_value, "NEXT", "PREVIOUS", "NEXTVAL", "PREVVAL")
    | rules_for(_document_table, "XMLTABLE", "JSON_TABLE", "OPENJSON")
    | rules_for(collection, "TABLE")
    | rules_for(_row_limit, "FETCH", "OFFSET")
    | rules_for(noise, "ALL")
    | rules_for(_row_pattern, "PATTERN")
)


_DB2 = (
    rules_for(_special_register, "CURRENT") | rules_for(_duration, *_DURATIONS) | rules_for(worded_operator, "CONCAT")
)


# Inside a call, sqlglot takes `a -> b` for a lambda.
_JSON_ARROW = rules_for(_binary, "->", "->>", "#>", "#>>")


_BY_DIALECT = {
    "oracle": ORACLE_RULES,
    "db2": _DB2,
    "generic": _DB2 | _JSON_ARROW,
    "postgres": _JSON_ARROW,
    "mysql": _JSON_ARROW,
    "tsql": rules_for(_outer_join, "*", "=") | rules_for(_table_hint, "WITH"),
    "snowflake": rules_for(_identifier, "IDENTIFIER"),
    "teradata": rules_for(interval_qualifier, *UNITS),
}


ONLY_BEFORE = {
    "AS": ("OF",),
    "FROM": ("FIRST", "LAST"),
    "*": ("*", "="),
    "-": (",", "||", ""),
    "=": ("*",),
    "<": (">", "="),
    ">": ("=",),
    "NOT": WORDED_OPERATORS,
}
"""These words are common, and their rules are only worth a call where one of a few words follows."""


@cache
def rules_of(dialect: Dialect) -> dict[str, Rule]:
    return _COMMON | _BY_DIALECT.get(dialect.name, {})
