"""The text of a query block's clauses, which sqlglot's tree does not keep."""

from collections import defaultdict

from sqlglot.tokenizer_core import TokenType

from odigraph_loaders.sql.syntax.cursor import find, split
from odigraph_loaders.sql.syntax.tokens import Items, word_at

_CLAUSES = {
    TokenType.FROM: "from",
    TokenType.ON: "on",
    TokenType.USING: "using",
    TokenType.WHERE: "where",
    TokenType.GROUP_BY: "group",
    TokenType.HAVING: "having",
    TokenType.QUALIFY: "qualify",
    TokenType.CONNECT_BY: "connect",
    TokenType.BEGIN: "start",
    TokenType.START_WITH: "start",
    TokenType.ORDER_BY: "order",
    TokenType.ORDER_SIBLINGS_BY: "order",
    TokenType.MATCH_RECOGNIZE: "match",
    TokenType.JOIN: "join",
    TokenType.LIMIT: "limit",
}
_ENDS = frozenset({TokenType.UNION, TokenType.EXCEPT, TokenType.INTERSECT, TokenType.SELECT})
_BOUNDARIES = _ENDS | _CLAUSES.keys()
_BEFORE_A_NAME = (TokenType.DOT, TokenType.PARAMETER, TokenType.DISTINCT)
JOIN_WORDS = frozenset(
    {TokenType.LEFT, TokenType.RIGHT, TokenType.FULL, TokenType.INNER, TokenType.OUTER, TokenType.CROSS}
    | {TokenType.NATURAL}
)


class SelectClauses:
    """Holds the items of each clause of one SELECT, from its keyword to the next set operator."""

    __slots__ = ("_clauses", "items", "model", "partition_keys")

    def __init__(self, items: Items, keyword: int) -> None:
        self.model: Items = ()
        """Its MODEL clause, which sqlglot never sees."""
        self.partition_keys: tuple[Items, ...] = ()
        """These are the keys of its partitioned outer joins, which sqlglot never sees either."""
        self._clauses: dict[str, list[Items]] = defaultdict(list)
        name, start, end = "select", keyword + 1, len(items)
        for index in range(start, end):
            kind = items[index].token_type
            if kind in _BOUNDARIES and items[index - 1].token_type not in _BEFORE_A_NAME:
                if kind in _ENDS:
                    end = index
                    break
                last = index
                while kind is TokenType.JOIN and items[last - 1].token_type in JOIN_WORDS:
                    last -= 1
                self._clauses[name].append(items[start:last])
                name, start = _CLAUSES[kind], index + 1
        self._clauses[name].append(items[start:end])
        self.items = items[keyword:end]

    def clause(self, name: str) -> Items:
        return self._clauses[name][0] if name in self._clauses else ()

    def clauses(self, name: str) -> list[Items]:
        return self._clauses.get(name, [])

    def row_limit(self) -> Items:
        """Returns the FETCH FIRST clause, from the ORDER BY that decides which rows are kept."""
        fetch = find(self.items, ("FETCH",))
        if word_at(self.items, fetch + 1) not in ("FIRST", "NEXT"):
            return ()
        return self.items[min(find(self.items, ("ORDER BY",)), fetch) :]

    def select_list(self) -> list[Items]:
        items = self.clause("select")
        start = word_at(items, 0) in ("DISTINCT", "UNIQUE", "ALL")
        return split(items[start + 2 * (word_at(items, start) == "TOP") :])


NO_BLOCK = SelectClauses((), 0)
