"""Rewrites calls with a syntax of their own, such as XMLQUERY(.. PASSING x), as plain lists of arguments."""

from collections.abc import Iterator

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.syntax.cursor import find, find_keyword, follows_operand, is_name, is_operand, is_query, split
from odigraph_loaders.sql.syntax.tokens import BracketGroup, Item, Items, made, parenthesized, word, word_at

_MINING_CALLS = frozenset(
    {"PREDICTION", "PREDICTION_COST", "PREDICTION_PROBABILITY", "PREDICTION_SET", "CLUSTER_ID", "CLUSTER_SET"}
    | {"CLUSTER_PROBABILITY", "CLUSTER_DISTANCE", "FEATURE_ID", "FEATURE_SET", "FEATURE_VALUE"}
)
KEYWORD_CALLS = _MINING_CALLS | frozenset(
    {"CAST", "CHAR", "CHR", "CONVERT", "EXTRACT", "GROUP_CONCAT", "LISTAGG", "OVERLAY", "PARSE", "POSITION", "SUBSTR"}
    | {"SUBSTRING", "TRANSLATE", "TREAT", "TRIM", "TRY_CAST", "TRY_CONVERT", "TRY_PARSE", "TRYCAST", "STRING_AGG"}
    | {"TO_BINARY_DOUBLE", "TO_BINARY_FLOAT", "TO_DATE", "TO_DSINTERVAL", "TO_NUMBER", "TO_TIMESTAMP"}
    | {"TO_TIMESTAMP_TZ", "TO_YMINTERVAL", "VALIDATE_CONVERSION", "APPROX_PERCENTILE", "APPROX_MEDIAN", "STRUCT"}
    | {"JSON_ARRAY", "JSON_ARRAYAGG", "JSON_EXISTS", "JSON_MERGEPATCH", "JSON_OBJECT", "JSON_OBJECTAGG", "JSON_QUERY"}
    | {
        "JSON_SERIALIZE",
        "JSON_TRANSFORM",
        "JSON_VALUE",
        "XMLATTRIBUTES",
        "XMLCAST",
        "XMLCOLATTVAL",
        "XMLELEMENT",
        "XMLEXISTS",
    }
    | {"XMLFOREST", "XMLNAMESPACES", "XMLPARSE", "XMLPI", "XMLQUERY", "XMLROOT", "XMLSERIALIZE"}
)
_BEFORE_ARGUMENT = frozenset({"DEFAULT", "FOR", "FROM", "IN", "IS", "PASSING", "PLACING", "SEPARATOR", "VALUE", ":"})
_BEFORE_OPTIONS = frozenset(
    {"ABSENT", "AS", "ASCII", "DETERMINISTIC", "EMPTY", "ENCODING", "ERROR", "FALSE", "FORMAT", "HIDE", "INDENT", "NO"}
    | {"NULL", "ON", "PRETTY", "RETURNING", "SHOW", "STRICT", "TRUE", "TRUNCATE", "USING", "VERSION", "WELLFORMED"}
    | {"WITH", "WITHOUT"}
)
_LABELS = frozenset(
    {"BOTH", "CONTENT", "DEFAULT", "DOCUMENT", "ENTITYESCAPING", "EVALNAME", "KEY", "LEADING", "NAME"}
    | {"NOENTITYESCAPING", "TRAILING"}
)
_KEYWORDS = _BEFORE_ARGUMENT | _BEFORE_OPTIONS | {"ORDER BY"}


def plain_arguments(name: str, call: BracketGroup, dialect: str) -> BracketGroup:
    """Keeps the values and drops the options: `TRIM(LEADING '0' FROM code)` becomes `TRIM('0', code)`."""
    if is_query(call.items) and not isinstance(call.items[0], BracketGroup):
        return call
    members = split(call.items[find(call.items, ("USING",)) + 1 :] if name in _MINING_CALLS else call.items)
    if members and name == "EXTRACT" and (source := find(members[0], ("FROM",))) < len(members[0]):
        members[0] = members[0][source + 1 :]
    elif members and _starts_with_a_name(name, members[0], dialect):
        del members[0]
    elif name == "JSON_TRANSFORM":  # Of `SET path = value IGNORE ON MISSING`, only the value
        changes = (member[find(member, ("=",)) + 1 :] for member in members[1:])
        members[1:] = [change[: find_keyword(change, ("IGNORE", "REPLACE", "CREATE", "REMOVE"))] for change in changes]
    elif name == "XMLROOT":
        del members[1:]
    elif name == "CONVERT" and dialect != "oracle":
        del members[1:]  # The type
    values = [value for member in members for value in _values(member)]
    return BracketGroup(call.opener, _joined(values, call), call.closer)


def _starts_with_a_name(name: str, first: Items, dialect: str) -> bool:
    """Returns whether the first argument is no value, as in `XMLELEMENT(item, x)` and T-SQL's `CONVERT(INT, x)`."""
    if name in ("XMLELEMENT", "XMLPI"):
        return all(word(item) != "EVALNAME" for item in first)
    return dialect == "tsql" and name in ("CONVERT", "TRY_CONVERT")


def _values(member: Items) -> Iterator[Items]:
    if len(member) > 1 and word(member[0]) in ("BOTH", "LEADING", "TRAILING"):
        member = member[1 + (word_at(member, 1) == "FROM") :]
    while len(member) > 1 and word(member[0]) in _LABELS and is_operand(member[1]) and word(member[1]) not in _KEYWORDS:
        member = member[1:]
    start, is_value = 0, True
    while start < len(member):
        end = find(member, _KEYWORDS, start)
        while end < len(member) and is_value and (end == start or not follows_operand(member, end)):
            end = find(member, _KEYWORDS, end + 1)
        keyword = word_at(member, end)
        if is_value:
            yield member[start:end]
        if keyword == "ORDER BY":
            yield [
                made(TokenType.NULL, "NULL", member[end]),
                *member[end : find_keyword(member, _BEFORE_OPTIONS | {"SEPARATOR"}, end)],
            ]
            return
        is_value = keyword in (_BEFORE_ARGUMENT if is_value else ("DEFAULT", "PASSING"))
        start = end + (3 if keyword == "PASSING" and word_at(member, end + 1) == "BY" else 1)


def _joined(members: list[Items], place: Item) -> list[Item]:
    items: list[Item] = []
    for member in members:
        items += [*member, made(TokenType.COMMA, ",", place)]
    return items[:-1]


def document_table(name: Item, arguments: Items, columns: Items) -> list[Item]:
    """Rewrites XMLTABLE, JSON_TABLE or OPENJSON as a lateral query, whose columns are computed from the document.

    `JSON_TABLE(doc, '$' COLUMNS (id PATH '$.id'))` becomes `LATERAL (SELECT CONCAT(doc, '$') AS id)`.
    """
    values = [value for member in split(arguments) for value in _values(member)]
    function, alias = made(TokenType.VAR, "CONCAT", name), made(TokenType.ALIAS, "AS", name)
    selected: list[Items] = []
    for column, options in list(_declared_columns(columns)) or [(made(TokenType.VAR, "COLUMN_VALUE", name), ())]:
        default = options[find(options, ("DEFAULT",)) + 1 :]
        operands = [*values, default[: find(default, ("ON",))]] if default else values
        value: Items = [function, parenthesized(_joined(operands, name), name)]
        counts_rows = word_at(options, 1) == "ORDINALITY"
        selected.append([*([made(TokenType.NULL, "NULL", name)] if counts_rows else value), alias, column])
    query = parenthesized([made(TokenType.SELECT, "SELECT", name), *_joined(selected, name)], name)
    return [made(TokenType.LATERAL, "LATERAL", name), query]


def _declared_columns(columns: Items) -> Iterator[tuple[Item, Items]]:
    if len(columns) == 1 and isinstance(columns[0], BracketGroup):
        columns = columns[0].items
    for member in split(columns):
        nested = find(member, ("COLUMNS",))
        if word_at(member, 0) == "NESTED" and nested < len(member):
            yield from _declared_columns(member[nested + 1 :])
        elif member and is_name(member[0]):
            column = made(TokenType.VAR if word(member[0]) else TokenType.IDENTIFIER, member[0].text, member[0])
            yield column, member[1:]
