"""Splits a Databricks script into the statements that change tables, and notes the control flow around them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

CALL_MARK = "__call"
"""Added to a function's name, so that sqlglot keeps the call as it is written."""
PARAMETER = re.compile(r"\$\{([\w.]+)\}")
MAX_CHARACTERS = 1_000_000

_GRAMMAR = Dialect.get_or_raise("databricks")
_PLAIN_CALLS = ({*_GRAMMAR.parser_class.FUNCTIONS, *_GRAMMAR.parser_class.FUNCTION_PARSERS, "IF", "TIMESTAMP"}) - {
    "CAST",
    "INSERT",
    "VALUES",
    "TRY_CAST",
    "EXTRACT",
    "TRIM",
    "SUBSTRING",
    "POSITION",
    "LIKE",
    "RLIKE",
    "AND",
    "OR",
    "EXISTS",
    "CASE",
}
_BEFORE_NAME = {".", "INTO", "TABLE", "VIEW", "OVERWRITE", "WITH", "AS", "::"}
_RESPELLINGS = (
    (re.compile(r"\{\{\s*([\w.]+)\s*\}\}"), r"${\1}"),
    # A catalog or a schema that is a parameter is left out: ${catalog}.gold.sales is gold.sales.
    (re.compile(r"`?\$\{[\w.]+\}`?\.(?=[\w`$])"), ""),
    (re.compile(r"(?i)\bIDENTIFIER\( *(?::\w+ *\|\| *'\.' *\|\| *)*(?::\w+ *\|\| *)?'\.?([\w.]+)' *\)"), r"\1"),
    (re.compile(r"(?i)\bCREATE +(?:OR +RE\w+ +)?(?:MATERIALIZED +VIEW|LIVE +TABLE)\b"), "CREATE OR REPLACE TABLE"),
)
_HARMLESS = re.compile(
    r"(SELECT|VALUES|OPTIMIZE|VACUUM|ANALYZE|GRANT|REVOKE|COMMENT|DESC|DESCRIBE|SHOW|REFRESH|UNCACHE|EXPLAIN|COMMIT"
    r"|RESET|REMOVE|SET SPARK"
    r"|(CREATE( OR REPLACE)?|DROP)( TEMP\w*)? (SCHEMA|DATABASE|CATALOG|VOLUME|WIDGET|FUNCTION))\b"
    r"|ALTER (?!.*\b(RENAME|DROP COLUMNS?|AS SELECT)\b)|CACHE (?!.*\bSELECT\b)|END$"
)
# This finds gold.sales in INSERT INTO gold.sales, and in the other statements that change a table.
_TARGET = re.compile(
    r"(?is)\b(?:(?:INSERT|MERGE|COPY)\s+(?:INTO|OVERWRITE)|UPDATE|DELETE\s+FROM|(?:CREATE|ALTER)\b.*?\b(?:TABLE|VIEW))"
    r"\s+(?:TABLE\s+|IF\s+NOT\s+EXISTS\s+)?([\w`.]+)(?![\w`.])"
)
_OPENERS = {"IF": "THEN", "ELSEIF": "THEN", "CASE": "THEN", "WHEN": "THEN", "WHILE": "DO", "FOR": "DO"}
_CHANGES = (exp.Insert, exp.Merge, exp.Update, exp.Delete, exp.Create, exp.Drop, exp.TruncateTable)


class SqlScript(NamedTuple):
    path: str
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class ScriptStatement:
    path: str
    number: int = 0
    line: int = 1
    text: str = ""
    words: str = ""
    """Its tokens, without comments and with names in upper case."""
    tree: exp.Expr | None = None
    """The tree is None if it is not understood."""
    target: tuple[str, ...] = ()
    catalog: str = ""
    schema: str = ""
    """These two are what USE has chosen."""
    control: tuple[str, ...] = ()
    """The branches, loops and assignments before it."""
    variables: frozenset[str] = frozenset()

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def fails(self) -> bool:
        return self.words.startswith("SELECT RAISE_ERROR (") and " FROM " not in self.words.rpartition("'")[2]


def name_parts(table: exp.Expr) -> tuple[str, ...]:
    """Returns no parts for a name that only a run tells."""
    table = table.this if isinstance(table, exp.Schema) else table
    is_named = isinstance(table, exp.Table) and all(isinstance(part, exp.Identifier) for part in table.parts)
    return tuple(part.name.lower() for part in table.parts) if is_named and isinstance(table, exp.Table) else ()


def statements(script: SqlScript) -> Iterator[ScriptStatement]:
    text, state = script.text, ScriptStatement(script.path)
    for pattern, respelt in _RESPELLINGS:
        text = pattern.sub(respelt, text)
    try:
        pieces = list(_pieces(_GRAMMAR.tokenize(text)))
    except TokenError:
        yield replace(state, text=text, words=text)
        return
    for number, piece in enumerate(pieces):
        while end := _control_end(piece):
            if piece[0].text.upper() != "BEGIN" and not _words(piece[:end]).endswith("BEGIN END"):
                state = replace(state, control=(*state.control, _words(piece[:end])))
            piece = piece[end:]
        words = _words(piece)
        if not piece or (_HARMLESS.match(words) and not (replace(state, words=words).fails and not state.control)):
            continue
        if declared := re.match(r"DECLARE (?:OR REPLACE )?(?:VAR(?:IABLE)? )?(\w+)", words):
            state = replace(state, variables=state.variables | {declared[1].lower()})
        if re.match(r"(DECLARE|SET|END|LEAVE|ITERATE|UNTIL|SIGNAL|RESIGNAL)\b", words):
            state = replace(state, control=(*state.control, words))
        elif used := re.match(r"USE (CATALOG )?(?:SCHEMA |DATABASE )?(?:(\w+) \. )?(\w+$)?", words):
            is_catalog, catalog, name = (part.lower() for part in used.groups(""))
            state = replace(state, catalog=name if is_catalog else catalog or state.catalog)
            state = replace(state, schema="" if is_catalog else name)
        else:
            own = text[piece[0].start : piece[-1].end + 1]
            yield from _parsed(replace(state, number=number, line=piece[0].line, text=own, words=words))


def _pieces(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for at, token in enumerate(tokens):
        if token.token_type is TokenType.SEMICOLON:
            yield tokens[start:at]
            start = at + 1
    yield tokens[start:]


def _words(tokens: Sequence[Token]) -> str:
    return " ".join(repr(each.text) if "STRING" in each.token_type.name else each.text.upper() for each in tokens)


def _control_end(tokens: list[Token]) -> int:
    """Returns how many tokens at the start are scripting, as `IF n > 0 THEN` is."""
    words = [_words([token]) for token in tokens]
    if not words:
        return 0
    if words[0] in ("BEGIN", "ELSE", "LOOP", "REPEAT") or words[1:2] == [":"]:
        return 2 if words[1:2] in ([":"], ["ATOMIC"]) else 1
    if words[0] == "DECLARE" and words[2:4] == ["HANDLER", "FOR"]:
        return len(words) if words[5:] == ["BEGIN", "END"] else 5 + (words[4:5] in (["NOT"], ["SQLSTATE"]))
    depth = 0
    for at, word in enumerate(words[1:] if words[0] in _OPENERS else (), 1):
        depth += {"CASE": 1, "END": -1}.get(word, 0)
        if not depth and word == _OPENERS[words[0]]:
            return at + 1
    return 0


def _parsed(statement: ScriptStatement) -> Iterator[ScriptStatement]:
    tree = None
    if len(statement.text) <= MAX_CHARACTERS and not statement.fails:
        with suppress(ParseError, TokenError, RecursionError):
            tree = _tree(statement.text)
    if isinstance(tree, exp.Query):
        return
    if isinstance(tree, _CHANGES):
        tables = tree.args.get("tables") or (tree.expressions if isinstance(tree, exp.TruncateTable) else [tree.this])
        if all(targets := [name_parts(table) for table in tables]):
            yield from (replace(statement, tree=tree, target=target) for target in targets)
            return
    named = None if statement.fails or statement.words.startswith("EXECUTE") else _TARGET.search(statement.text)
    is_named = named and named[1].upper() != "IDENTIFIER"
    yield replace(statement, target=tuple(named[1].replace("`", "").lower().split(".")) if named and is_named else ())


def _tree(text: str) -> exp.Expr | None:
    tokens = _GRAMMAR.tokenize(text)
    if not re.match(r"(?i)INSERT|MERGE|UPDATE|DELETE|TRUNCATE|WITH|CREATE|DROP|\(", text):
        return None
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_call = after.token_type is TokenType.L_PAREN and before.text.upper() not in _BEFORE_NAME
        is_word = token.token_type not in (TokenType.STRING, TokenType.IDENTIFIER)
        if is_call and is_word and token.text.upper() in _PLAIN_CALLS and not _is_keyword(before, token):
            token.token_type, token.text = TokenType.VAR, token.text + CALL_MARK
    parser = _GRAMMAR.parser()
    return parser.parse(tokens, text)[0]


def _is_keyword(before: Token, token: Token) -> bool:
    """Recognises a word before a bracket that is no call, as in `name CHAR(3)` and `SUM(a) FILTER (WHERE b)`."""
    follows_value = before.token_type in (TokenType.VAR, TokenType.IDENTIFIER, TokenType.R_PAREN)
    return token.text.upper() in ("CHAR", "FILTER", "TIMESTAMP") and follows_value
