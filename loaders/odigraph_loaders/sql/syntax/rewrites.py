"""Rules that turn what sqlglot cannot parse, or misreads, into something with the same lineage.

A rule looks at the item at an index. It returns what stands in its place and where to go on, or None.
"""

from collections.abc import Callable
from functools import cache

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.syntax.calls import document_table
from odigraph_loaders.sql.syntax.cursor import Cursor, find, follows_operand, group_at, is_name, is_operand
from odigraph_loaders.sql.syntax.tokens import STRINGS, Group, Items, made, word, word_at

Rewrite = tuple[Items, int] | None
Rule = Callable[[Items, int], Rewrite]

_UNITS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")
_DURATIONS = (*_UNITS, *(f"{unit}S" for unit in _UNITS), "MICROSECOND", "MICROSECONDS")
_SPACED_OPERATORS = {">=", "<=", "<>", "!=", "^=", "~=", "||", "**"}
_TERADATA_ATTRIBUTES = frozenset(
    {"BIGINT", "BYTEINT", "CASESPECIFIC", "CHAR", "CHARACTER", "CS", "DATE", "DEC", "DECIMAL", "FLOAT", "FORMAT", "INT"}
    | {"INTEGER", "NUMBER", "NUMERIC", "SMALLINT", "TIME", "TIMESTAMP", "TITLE", "UC", "UPPERCASE", "VARCHAR"}
)


def _operator(items: Items, index: int, end: int) -> Rewrite:
    """To lineage, all binary operators are alike."""
    return [made(TokenType.PLUS, "+", items[index])], end


def _constant(items: Items, index: int, end: int) -> Rewrite:
    return [made(TokenType.NULL, "NULL", items[index])], end


def _expression_end(items: Items, index: int) -> int:
    """The end of a chain of operands and arithmetic."""
    while True:
        if word_at(items, index) in ("INTERVAL", "DATE", "TIMESTAMP"):
            index = _qualifier_end(items, index + 2)
        else:
            index += 2 if word_at(items, index) in (":", "#", "@") else 1
            index += group_at(items, index) is not None
        if word_at(items, index) not in (".", "+", "-", "*", "/", "||"):
            return index
        index += 1


def _qualifier_end(items: Items, index: int) -> int:
    """Passes `DAY(3) TO SECOND`."""
    cursor = Cursor(items, index)
    while cursor.peek() in _UNITS:
        cursor.take()
        cursor.group()
        if not cursor.accept("TO"):
            break
    return cursor.index


def _spaced_operator(items: Items, index: int) -> Rewrite:
    return (
        _operator(items, index, index + 2)
        if word(items[index]) + word_at(items, index + 1) in _SPACED_OPERATORS
        else None
    )


def _typed_literal(items: Items, index: int) -> Rewrite:
    """Only the text of `DATE '..'` or `INTERVAL '..' DAY` matters, since a variable may be pasted into it."""
    if index + 1 == len(items):
        return None
    value, is_interval = items[index + 1], word(items[index]) == "INTERVAL"
    if value.token_type in STRINGS or (is_interval and is_operand(value) and word_at(items, index + 2) in _UNITS):
        return [value], _qualifier_end(items, index + 2) if is_interval else index + 2
    return None


def _interval_qualifier(items: Items, index: int) -> Rewrite:
    is_range = word_at(items, index + 1 + (group_at(items, index + 1) is not None)) == "TO"
    return ([], _qualifier_end(items, index)) if is_range and follows_operand(items, index) else None


def _flashback(items: Items, index: int) -> Rewrite:
    cursor = Cursor(items, index)
    if not (cursor.accept("AS", "OF") or (cursor.accept("VERSIONS") and cursor.peek() in ("BETWEEN", "PERIOD"))):
        return None
    if cursor.accept("PERIOD", "FOR"):
        cursor.take()
    is_range = cursor.accept("BETWEEN")
    if cursor.peek() in ("SCN", "TIMESTAMP"):
        cursor.take()
    end = _expression_end(items, cursor.index)
    return [], _expression_end(items, end + 1) if is_range else end


def _table_part(items: Items, index: int) -> Rewrite:
    """PARTITION (p), PARTITION FOR (v) and SAMPLE (n) choose rows without reading a column."""
    cursor = Cursor(items, index + 1)
    cursor.skip(("FOR", "BLOCK"))
    if not (follows_operand(items, index) and cursor.group()):
        return None
    if cursor.accept("SEED"):
        cursor.group()
    return [], cursor.index


def _unreserved(items: Items, index: int) -> Rewrite:
    """Oracle lets a column or an alias be called OUTER, FULL or WINDOW."""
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
    """SQL*Plus continues a line that ends in a hyphen."""
    return ([], index + 1) if index + 1 == len(items) or word(items[index + 1]) else None


def _omitted(items: Items, index: int) -> Rewrite:
    return [], index + 1


def _row_limit(items: Items, index: int) -> Rewrite:
    if word(items[index]) == "FETCH":
        limits = word_at(items, index + 1) in ("FIRST", "NEXT", "APPROX", "APPROXIMATE", "EXACT")
        return ([], find(items, ("ONLY", "TIES"), index) + 1) if limits else None
    end = _expression_end(items, index + 1)
    return ([], end + 1) if word_at(items, end) in ("ROW", "ROWS") and follows_operand(items, index) else None


def _query_option(items: Items, index: int) -> Rewrite:
    """Locks, isolation levels and view restrictions end a query."""
    first, second, third = (word_at(items, index + ahead) for ahead in range(3))
    if first == "WITH":
        ends = index > 0 and second in ("READ", "CHECK", "CASCADED", "LOCAL", "UR", "CS", "RS", "RR", "NO", "DATA")
        ends = ends and third not in ("AS", "(", "TIME")
    else:
        ends = first == "FOR UPDATE" or second == "UPDATE" or (second in ("READ", "FETCH") and third == "ONLY")
    return ([], len(items)) if ends else None


def _condition(items: Items, index: int) -> Rewrite:
    """IS JSON, IS OF (type) and the like read their operand as IS NULL does."""
    cursor = Cursor(items, index + 1)
    cursor.accept("NOT")
    if not cursor.skip(("JSON", "STRICT", "LAX", "A", "SET", "EMPTY", "NAN", "INFINITE", "PRESENT", "OF", "TYPE")):
        return None
    cursor.group()
    return [items[index], made(TokenType.NULL, "NULL", items[index])], cursor.index


def _worded_operator(items: Items, index: int) -> Rewrite:
    cursor = Cursor(items, index)
    cursor.accept("NOT")
    if cursor.peek() not in _WORDED_OPERATORS or not follows_operand(items, index):
        return None
    cursor.take()
    cursor.skip(("OF", "UNION", "EXCEPT", "INTERSECT", "ALL", "DISTINCT"))
    has_operand = cursor and (is_operand(items[cursor.index]) or cursor.peek() == ":")
    return _operator(items, index, cursor.index) if has_operand else None


_WORDED_OPERATORS = ("MULTISET", "MEMBER", "SUBMULTISET", "MOD", "LIKEC", "LIKE2", "LIKE4", "CONCAT", "OVERLAPS")


def _noise(items: Items, index: int) -> Rewrite:
    """Words that change nothing: SUM(ALL x), NEW type(..), FINAL LAST(x), PIVOT XML, ONLY (table), x AT LOCAL."""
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


def _distinct(items: Items, index: int) -> Rewrite:
    return ([made(TokenType.DISTINCT, "DISTINCT", items[index])], 1) if index == 0 else None


def _counting_from(items: Items, index: int) -> Rewrite:
    """NTH_VALUE(..) FROM LAST."""
    return ([], index + 2) if word_at(items, index - 2) == "NTH_VALUE" else None


def _number_suffix(items: Items, index: int) -> Rewrite:
    """`1.5f`."""
    number = items[index - 1]
    return ([], index + 1) if number.token_type is TokenType.NUMBER and number.end + 1 == items[index].start else None


def _row_pattern(items: Items, index: int) -> Rewrite:
    """The pattern of MATCH_RECOGNIZE names no column."""
    is_pattern = group_at(items, index + 1) and word_at(items, index + 2) in ("SUBSET", "DEFINE")
    return ([], find(items, ("DEFINE",), index)) if is_pattern else None


def _table_hint(items: Items, index: int) -> Rewrite:
    return ([], index + 2) if group_at(items, index + 1) else _query_option(items, index)


def _next_value(items: Items, index: int) -> Rewrite:
    """NEXT VALUE FOR s becomes s.NEXTVAL."""
    cursor = Cursor(items, index + 1)
    if not (cursor.accept("VALUE", "FOR") or (word(items[index]).endswith("VAL") and cursor.accept("FOR"))):
        return None
    end = cursor.index + 1
    while word_at(items, end) == ".":
        end += 2
    place = items[index]
    return [*cursor.up_to(end), made(TokenType.DOT, ".", place), made(TokenType.VAR, "NEXTVAL", place)], end


def _document_table(items: Items, index: int) -> Rewrite:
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


def _nested_columns(items: Items, index: int) -> Rewrite:
    """`t NESTED doc COLUMNS (..)` is short for a join with JSON_TABLE."""
    columns = find(items, ("COLUMNS", "FROM", "WHERE"), index)
    declared = group_at(items, columns + 1) if word_at(items, columns) == "COLUMNS" else None
    if declared is None or not follows_operand(items, index):
        return None
    document = items[index + 1 + (word_at(items, index + 1) == "PATH") : columns]
    return [made(TokenType.COMMA, ",", declared), *document_table(declared, document, declared.items)], columns + 2


def _collation(items: Items, index: int) -> Rewrite:
    names_one = index + 1 < len(items) and is_operand(items[index + 1])
    return ([], index + 2) if names_one and follows_operand(items, index) else None


def _collection(items: Items, index: int) -> Rewrite:
    """TABLE(x) as a call."""
    call = group_at(items, index + 1)
    if call is None or (word(items[index]) == "THE" and word_at(items, index - 1) != "FROM"):
        return None
    return [made(TokenType.VAR, "TABLE", items[index]), call], index + 2


def _special_register(items: Items, index: int) -> Rewrite:
    registers = ("DATE", "TIME", "TIMESTAMP", "SCHEMA", "USER", "SERVER", "TIMEZONE", "SQLID", "PATH")
    return _constant(items, index, index + 2) if word_at(items, index + 1) in registers else None


def _duration(items: Items, index: int) -> Rewrite:
    """DB2's `d + 3 DAYS`."""
    start = index - 1 - isinstance(items[index - 1], Group)
    while start > 0 and (word_at(items, start - 1) == "." or word_at(items, start) == "."):
        start -= 1
    adds = "+" in (signs := (word_at(items, start - 1), word_at(items, index - 2))) or "-" in signs
    return ([], index + 1) if adds and follows_operand(items, index) else None


def _attribute(items: Items, index: int) -> Rewrite:
    """SQL%ROWCOUNT is no column."""
    is_attribute = word_at(items, index + 1) == "%" and index + 2 < len(items) and is_name(items[index + 2])
    return _constant(items, index, index + 3 + (group_at(items, index + 3) is not None)) if is_attribute else None


def _outer_join(items: Items, index: int) -> Rewrite:
    """T-SQL's old `*=` and `=*`."""
    joins = word(items[index]) + word_at(items, index + 1) in ("*=", "=*")
    return _operator(items, index, index + 2) if joins else None


def is_conversion(group: Group, items: Items, index: int) -> bool:
    """Teradata's `x (CHAR(8))`, which sqlglot may take for a call of x."""
    first, inner = word_at(group.items, 0), group.items
    is_literal = first in ("DATE", "TIME", "TIMESTAMP") and len(inner) > 1 and inner[1].token_type in STRINGS
    is_type = first in _TERADATA_ATTRIBUTES or (first == "NOT" and word_at(inner, 1) in ("CASESPECIFIC", "CS"))
    return is_type and not is_literal and follows_operand(items, index)


def _binary(items: Items, index: int) -> Rewrite:
    return _operator(items, index, index + 1)


def _for(rule: Rule, *words: str) -> dict[str, Rule]:
    return dict.fromkeys(words, rule)


_COMMON = (
    _for(_spaced_operator, ">", "<", "!", "|")
    | _for(_query_option, "WITH", "FOR", "FOR UPDATE")
    | _for(_next_value, "NEXT", "PREVIOUS", "NEXTVAL", "PREVVAL")
    | _for(_document_table, "XMLTABLE", "JSON_TABLE", "OPENJSON")
    | _for(_collection, "TABLE")
    | _for(_row_limit, "FETCH", "OFFSET")
    | _for(_noise, "ALL")
    | _for(_row_pattern, "PATTERN")
)
_ORACLE = (
    _for(_spaced_operator, "^", "~", "*")
    | _for(_typed_literal, "DATE", "TIME", "TIMESTAMP", "INTERVAL")
    | _for(_interval_qualifier, "DAY", "YEAR")
    | _for(_flashback, "AS", "VERSIONS")
    | _for(_table_part, "PARTITION", "SUBPARTITION", "SAMPLE")
    | _for(_unreserved, "WINDOW", "QUALIFY", *_KEYWORD_BEFORE)
    | _for(_omitted, "(+)")
    | _for(_continuation, "-")
    | _for(_condition, "IS")
    | _for(_worded_operator, "NOT", *_WORDED_OPERATORS)
    | _for(_noise, "AT", "ONLY", "CONTAINERS", "NEW", "XML", "RUNNING", "FINAL")
    | _for(_distinct, "UNIQUE")
    | _for(_counting_from, "FROM")
    | _for(_number_suffix, "F", "D")
    | _for(_collection, "THE")
    | _for(_nested_columns, "NESTED")
    | _for(_collation, "COLLATE")
    | _for(_attribute, "SQL")
)
_DB2 = _for(_special_register, "CURRENT") | _for(_duration, *_DURATIONS) | _for(_worded_operator, "CONCAT")
# Inside a call, sqlglot takes `a -> b` for a lambda.
_JSON_ARROW = _for(_binary, "->", "->>", "#>", "#>>")
_BY_DIALECT = {
    "oracle": _ORACLE,
    "db2": _DB2,
    "generic": _DB2 | _JSON_ARROW,
    "postgres": _JSON_ARROW,
    "mysql": _JSON_ARROW,
    "tsql": _for(_outer_join, "*", "=") | _for(_table_hint, "WITH"),
    "teradata": _for(_interval_qualifier, *_UNITS),
}


ONLY_BEFORE = {
    "AS": ("OF",),
    "FROM": ("FIRST", "LAST"),
    "*": ("*", "="),
    "-": (",", "||", ""),
    "=": ("*",),
    "<": (">", "="),
    ">": ("=",),
    "NOT": _WORDED_OPERATORS,
}
"""These words are common, and their rules are only worth a call where one of a few words follows."""


@cache
def rules_of(dialect: Dialect) -> dict[str, Rule]:
    return _COMMON | _BY_DIALECT.get(dialect.name, {})
