"""One statement's text: its items, the trees that sqlglot makes of them, and the evidence that they give."""

import logging
import re
import threading
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

from sqlglot import Dialect as Grammar
from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.host import Host, Path
from odigraph_loaders.sql.syntax.blocks import NO_BLOCK, SelectClauses
from odigraph_loaders.sql.syntax.cursor import ItemCursor, is_name
from odigraph_loaders.sql.syntax.lowering import SUFFIX, Lowering, link_end
from odigraph_loaders.sql.syntax.tokens import (
    BracketGroup,
    Item,
    Items,
    UntraceableError,
    made,
    tokenize,
    word,
    word_at,
)
from odigraph_loaders.trace import MARKER, UPPER_MARKER, Input

MAX_EXPRESSION_LENGTH = 500

_VAR, _DOT = TokenType.VAR, TokenType.DOT
_LINE_END = re.compile(r"\r\n?|\n")
# The compiled parser recurses on the C stack, where an overflow ends the process.
_SHALLOW_NESTING, _FEW_TOKENS, _DEEP_STACK_BYTES = 20, 10_000, 250 * 2**20

# Its warnings quote SQL, which may hold a secret.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


class FlowEvidence(NamedTuple):
    """The expression that shows a flow, and its line."""

    line: int
    text: str
    implied: bool = False
    """DISTINCT or UNION groups by this column. That is only worth a flow if the column has no other."""


@cache
def _parser(dialect: Dialect) -> Parser:
    return Grammar.get_or_raise(dialect.grammar).parser()


class StatementSource:
    """Tokenises one statement, parses its parts on demand, and finds their text and lines."""

    def __init__(self, text: str, line: int, dialect: Dialect, inputs: Mapping[str, Input], host: Host) -> None:
        self.text, self.dialect, self.inputs, self.host = text, dialect, inputs, host
        self.upper = text.upper()
        """A word that is not in here need not be looked for among the items."""
        self.has_markers = bool(inputs) and UPPER_MARKER.search(self.upper) is not None
        self.lowering = Lowering(dialect, host)
        self.items: Items = ()
        self.is_deep = False
        self._trees: list[exp.Expr] = []
        self._fold, self._first_line = dialect.fold, line
        self._line_ends = list(map(re.Match.start, _LINE_END.finditer(text))) if "\n" in text or "\r" in text else []

    def tokenize(self) -> None:
        self.items, depth = tokenize(self.text, self.dialect)
        self.is_deep = depth > _SHALLOW_NESTING
        if "?" in self.text:
            self.lowering.question_marks = [token.start for token in leaves(self.items) if word(token) == "?"]

    def line_at(self, offset: int) -> int:
        return self._first_line + bisect_left(self._line_ends, offset)

    def evidence(self, items: Items) -> FlowEvidence | None:
        if not items:
            return None
        start = items[0].start
        text = self.text[start : min(items[-1].end + 1, start + 2 * MAX_EXPRESSION_LENGTH)]
        if self.has_markers:
            text = self.labelled(text)
        if len(text) > MAX_EXPRESSION_LENGTH:
            text = text[: MAX_EXPRESSION_LENGTH - 1] + "…"
        return tuple.__new__(FlowEvidence, (self._first_line + bisect_left(self._line_ends, start), text, False))

    def markers(self, text: str) -> list[str]:
        return [key for found in MARKER.findall(text) if (key := found.upper()) in self.inputs]

    def labelled(self, text: str) -> str:
        """Returns the text as the user wrote it, with labels in place of markers."""
        return MARKER.sub(self._label, text)

    def _label(self, marker: re.Match[str]) -> str:
        known = self.inputs.get(marker[0].upper())
        return known.label if known else marker[0]

    def block(self, select: exp.Select) -> SelectClauses:
        for comment in select.comments or ():
            if comment.startswith(SUFFIX):
                return self.lowering.blocks[int(comment[1:])]
        return NO_BLOCK

    def query(self, items: Items) -> exp.Expr:
        return self._parse(items, None)

    def expression(self, items: Items) -> exp.Expr:
        if pair := self._two_names(items):
            self._trees.append(column := exp.Column(this=pair[1], table=pair[0]))
            return column
        return self._parse(items, exp.Condition)

    def plain_table(self, items: Items) -> exp.Table | None:
        """Returns the node for `schema.table`, or None for any other FROM clause."""
        if pair := self._two_names(items):
            self._trees.append(table := exp.Table(this=pair[1], db=pair[0]))
            return table
        return None

    def _two_names(self, items: Items) -> list[exp.Identifier]:
        """`a.b` is the commonest value and the commonest target of DML, and is not worth a run of the parser."""
        if len(items) != 3 or not (items[1].token_type is _DOT and items[0].token_type is items[2].token_type is _VAR):
            return []
        first, second = items[0].text, items[2].text
        if not (first.isidentifier() and second.isidentifier()) or self._is_special(first.upper()):
            return []
        names = [exp.Identifier(this=first, quoted=False), exp.Identifier(this=second, quoted=False)]
        names[0].meta["start"], names[1].meta["start"] = items[0].start, items[2].start
        return names

    def _is_special(self, word: str) -> bool:
        return word in self.lowering.notable or word in _parser(self.dialect).NO_PAREN_FUNCTION_PARSERS

    def clause(self, prefix: str, items: Items) -> exp.Expr:
        """Parses a FROM, WITH or select list as part of a query: the items take the place of `{}` in the prefix."""
        if not items:
            raise UntraceableError("A clause is empty.", len(self.text))
        query: list[Item] = []
        for text in prefix.split():
            query += items if text == "{}" else [made(TokenType["STAR" if text == "*" else text], text, items[0])]
        return self._parse(query, None)

    def release_trees(self) -> None:
        for tree in self._trees:
            for node in tree.dfs():
                node.parent = None

    def _parse(self, items: Items, kind: type[exp.Expr] | None) -> exp.Expr:
        tokens = self.lowering.flatten(items, [])
        if not self.is_deep and len(tokens) <= _FEW_TOKENS:
            return self._run_parser(tokens, kind)
        usual = threading.stack_size(_DEEP_STACK_BYTES)
        try:
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(self._run_parser, tokens, kind).result()
        finally:
            threading.stack_size(usual)

    def _run_parser(self, tokens: list[Token], kind: type[exp.Expr] | None) -> exp.Expr:
        parser = _parser(self.dialect)
        offset = tokens[0].start if tokens else len(self.text)
        try:
            trees = parser.parse_into(kind, tokens, self.text) if kind else parser.parse(tokens, self.text)
        except ParseError as error:
            # Its message quotes the statement, so only the place is kept.
            place = error.errors[0] if error.errors else {}
            at = (place.get("line"), place.get("col"))
            offset, trees = next((token.start for token in tokens if (token.line, token.col) == at), offset), []
        if len(trees) != 1 or trees[0] is None or type(trees[0]) is exp.Command:
            raise UntraceableError(f"The statement does not parse as {self.dialect.name} SQL.", offset)
        self._trees.append(trees[0])
        return trees[0]

    def name(self, node: exp.Expr) -> str:
        """Returns the stored form of the name that an identifier spells."""
        args = node.args
        text = args.get("this")
        if type(text) is not str:
            text = node.name
        if SUFFIX in text:
            text = text[: text.index(SUFFIX)]
        return text if args.get("quoted") else self._fold(text)

    def spelled(self, item: Item) -> str:
        return self.dialect.fold(item.text) if word(item) else item.text

    def path(self, cursor: ItemCursor) -> Path:
        """Reads a dotted name. An empty part, as in `db..table`, is kept."""
        items, index = cursor.items, cursor.index
        parts: list[str] = []
        while True:
            sigil = ""
            while (text := word_at(items, index)) in ("#", "@", ":", "&"):
                sigil, index = sigil + text, index + 1
            if parts and text == ".":
                parts.append("")
            elif index < len(items) and (sigil or text.isalnum() or not text or is_name(items[index])):
                parts.append(sigil + (self.dialect.fold(items[index].text) if text else items[index].text))
                index += 1
            else:
                raise cursor.error("A name")
            if word_at(items, index) != ".":
                cursor.index = index
                return tuple(parts)
            index += 1

    def dotted(self, items: Items) -> Path:
        """Returns the name that the items start with."""
        if len(items) == 1 and items[0].token_type is TokenType.VAR:
            return (self.dialect.fold(items[0].text),)
        return self.path(ItemCursor(items))

    def object_name(self, cursor: ItemCursor) -> ObjectName:
        parts, link = self.path(cursor), None
        if cursor.peek() == "@" and self.dialect.name == "oracle":
            link = "".join(item.text for item in cursor.up_to(link_end(cursor.items, cursor.index))[1:])
        return object_name(parts, link)

    def table_name(self, table: exp.Table) -> ObjectName:
        args = table.args
        if not args.get("catalog") and self.dialect.name != "tsql" and type(last := args["this"]) is exp.Identifier:
            link = last.name.partition(SUFFIX)[2].upper()
            return ObjectName(self.name(last), self.name(db) if (db := args.get("db")) else None, None, link or None)
        nodes = table.parts
        parts = [self.name(node) for node in nodes]
        if self.dialect.name == "tsql":  # sqlglot takes the signs off a temporary table.
            parts[-1] = (
                "#" * (2 if nodes[-1].args.get("global_") else bool(nodes[-1].args.get("temporary"))) + parts[-1]
            )
        if table.args.get("catalog") and not table.args.get("db"):
            parts.insert(1, "")
        return object_name(tuple(parts), nodes[-1].name.partition(SUFFIX)[2])


def object_name(parts: Path, link: str | None = None) -> ObjectName:
    """The first of four parts is a linked server."""
    count = len(parts)
    schema, catalog = parts[-2] if count > 1 else None, parts[-3] if count > 2 else None
    link = link or (parts[-4] if count > 3 else None)
    return ObjectName(parts[-1], schema or None, catalog or None, link.upper() if link else None)


def leaves(items: Items) -> Iterator[Token]:
    pending = [iter(items)]
    while pending:
        item = next(pending[-1], None)
        if item is None:
            pending.pop()
        elif isinstance(item, BracketGroup):
            pending.append(iter(item.items))
        else:
            yield item
