"""Expressions, which all the procedural languages share."""

from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.reader import ParseError, Reader

_SYMBOLS = "|| + - * / % & | ^ ~ = <> != ^= ~= < > <= >= ! << >>"
_WORDS = "AND OR NOT IS LIKE LIKE2 LIKE4 LIKEC ILIKE ESCAPE BETWEEN IN MOD DIV MEMBER SUBMULTISET MULTISET COLLATE"
_OPERATORS = frozenset(f"{_SYMBOLS} {_WORDS}".split())
_PREFIXES = frozenset(["-", "+", "~", "NOT", "EXISTS", "PRIOR", "ANY", "SOME"])
_OPERATOR_TAILS = frozenset(["OF", "TYPE", "A", "UNION", "INTERSECT", "EXCEPT", "ALL", "DISTINCT", "FROM"])
_ATTRIBUTES = frozenset(["FOUND", "NOTFOUND", "ISOPEN", "ROWCOUNT", "BULK_ROWCOUNT", "BULK_EXCEPTIONS"])
_INTERVAL_WORDS = frozenset(["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO"])
_RESERVED = frozenset(["THEN", "WHEN", "ELSE", "END", "LOOP", "BEGIN", "INTO", "SELECT", "FROM"])


def _operation(operands: list[tree.Expression], operators: list[str]) -> tree.Expression:
    """A product binds more tightly than `||`, which so stays a plain concatenation."""
    if len(operators) != len(operands) - 1 or not {"||"} < set(operators) <= {"||", "*", "/"}:
        return tree.OperatorChain(tuple(operands), tuple(operators)) if operators else operands[0]
    terms = [[operands[0]]]
    for operator, operand in zip(operators, operands[1:], strict=True):
        if operator == "||":
            terms.append([])
        terms[-1].append(operand)
    return _operation([_operation(term, ["*"] * (len(term) - 1)) for term in terms], ["||"] * (len(terms) - 1))


class ProceduralExpressionParser(Reader):
    def expression(self) -> tree.Expression:
        operands: list[tree.Expression] = []
        operators: list[str] = []
        while True:
            if self.at("NEW") and self.peek().kind == "word":
                self.take()
            while self.token.key in _PREFIXES and self.peek().key != ")":
                operators.append(self.take().key)
            operands.append(self._operand())
            self._suffixes()
            if self.token.key not in _OPERATORS:
                return _operation(operands, operators)
            while self.token.key in _OPERATORS:
                operators.append(self.take().key)
            if not {"IS", "MEMBER", "SUBMULTISET", "MULTISET"}.isdisjoint(operators[-2:]):
                while self.token.key in _OPERATOR_TAILS and self.peek().key not in (";", "THEN", "LOOP", ")"):
                    operators.append(self.take().key)

    def _suffixes(self) -> None:
        while True:
            if self.accept("::"):
                self.path()
                self.skip_parentheses()
                while self.accept_any("VARYING", "PRECISION") or self.accept("[", "]") or self._time_zone():
                    self.skip_parentheses()
            elif self.accept("AT", "TIME", "ZONE"):
                self._operand()
            elif self.at("DAY") or self.at("YEAR"):
                self._interval_fields()
            else:
                return

    def _time_zone(self) -> bool:
        return self.accept("WITH", "TIME", "ZONE") or self.accept("WITHOUT", "TIME", "ZONE")

    def _interval_fields(self) -> None:
        while self.token.key in _INTERVAL_WORDS:
            self.take()
            self.skip_parentheses()

    def _operand(self) -> tree.Expression:
        token = self.token
        if token.kind == "string":
            return tree.Constant(self.take().content)
        if token.kind == "number" or (token.key == "." and self.peek().kind == "number"):
            self.accept(".")
            self.take()
            return tree.Constant(self.source(token), is_number=True)
        if self.accept("NULL"):
            return tree.NULL
        if token.key in ("DATE", "TIMESTAMP", "INTERVAL") and self.peek().kind in ("string", "number"):
            self.take()
            self.take()
            self._interval_fields()
            return tree.DottedName((tree.NamePart("SYSDATE"),), token.line)
        if self.accept_any("?", "*") or self.accept("NEXT", "VALUE", "FOR"):
            if self.previous.key == "FOR":
                self.path()
            return tree.UNKNOWN
        with self.nested():
            if self.accept("CASE"):
                return self._case()
            if token.key in ("(", "[") or self.at("ARRAY", "["):
                self.accept("ARRAY")
                items = tuple(argument.value for argument in self.arguments())
                return items[0] if len(items) == 1 else tree.CaseExpression((), items)
            if token.key in _RESERVED:
                raise ParseError("an expression")
            return self._name_or_attribute()

    def _name_or_attribute(self) -> tree.Expression:
        name = self.name()
        if self.at("%") and self.peek().key in _ATTRIBUTES:
            self.take()
            self.name()
            return tree.UNKNOWN
        return name

    def _case(self) -> tree.CaseExpression:
        conditions = [] if self.at("WHEN") else [self.expression()]
        results = []
        while self.accept("WHEN"):
            conditions += self.listed(self.expression)
            self.expect("THEN")
            results.append(self.expression())
        results.append(self.expression() if self.accept("ELSE") else tree.NULL)
        self.expect("END")
        return tree.CaseExpression(tuple(conditions), tuple(results))

    def name(self) -> tree.DottedName:
        line, link = self.token.line, None
        parts = [tree.NamePart(self._bind() if self.accept(":") else self.identifier())]
        while True:
            if self.token.key in ("(", "["):
                parts[-1] = tree.NamePart(parts[-1].name, (parts[-1].arguments or ()) + self.arguments())
            elif self.accept("."):
                parts.append(tree.NamePart(self.identifier()))
            elif self.accept("@"):
                link = ".".join(self.path())
            else:
                return tree.DottedName(tuple(parts), line, link)

    def _bind(self) -> str:
        return ":" + (self.take().text if self.token.kind == "number" else self.identifier())

    def arguments(self) -> tuple[tree.CallArgument, ...]:
        """Words between values, as in TRIM(LEADING a FROM b) or CAST(a AS t), part them as commas do."""
        closer = ")" if self.take().key == "(" else "]"
        arguments: list[tree.CallArgument] = []
        while not self.accept(closer):
            if self.token.key in ("SELECT", "WITH") and not arguments:
                arguments.append(tree.CallArgument(None, self.sql(closer)))
            elif self.accept("AS"):
                self.skip_to((",", closer))
            elif self.at(":") and self.previous.kind in ("string", "number"):
                self.take()  # JSON's 'key' : value
            elif not self.accept_any(",", "FROM", "=>", ".."):
                arguments.append(self._argument())
        return tuple(arguments)

    def _argument(self) -> tree.CallArgument:
        name = None
        if self.token.kind in ("word", "quoted") and self.peek().key in ("=>", ":="):
            name = self.identifier()
            self.take()
        value = self.expression()
        if name is None and self.accept("=>"):  # The key of an element, as in list('a' => x)
            return tree.CallArgument(None, self.expression(), key=value)
        return tree.CallArgument(name, value)

    def type_name(self) -> tree.TypeName:
        """Leaves sizes and further words, as in DOUBLE PRECISION, to the caller."""
        self.accept("REF")
        path = self.path()
        if self.accept("@"):
            self.path()
        return tree.TypeName(path, self.take().key if self.accept("%") else None)
