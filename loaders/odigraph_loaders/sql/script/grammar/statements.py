"""PL/SQL's statements. The other block-structured languages extend them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from typing import Self

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.conditional import static_truth, variants
from odigraph_loaders.sql.script.grammar.expressions import ProceduralExpressionParser
from odigraph_loaders.sql.script.grammar.reader import ParseError
from odigraph_loaders.sql.script.grammar.sweeps import swept_collection
from odigraph_loaders.sql.script.lexer import Token

_SQL = "SELECT INSERT UPDATE DELETE MERGE WITH LOCK SET CREATE ALTER DROP TRUNCATE GRANT REVOKE ANALYZE COMMENT REFRESH"
SQL_WORDS = frozenset(_SQL.split())
_IGNORED = frozenset(["NULL", "COMMIT", "ROLLBACK", "SAVEPOINT", "CLOSE", "PRAGMA"])
_CLOSERS = frozenset(["END", "ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION", "UNTIL", "$ELSE", "$ELSIF", "$END"])
RAISE = tree.Jump("raise")


class StatementParser(ProceduralExpressionParser, ABC):
    label: str | None = None
    """The label just read, which names the loop or block that follows."""

    @abstractmethod
    def declaration(self) -> tree.Body: ...

    def within(self, text: str, line: int) -> Self:
        return type(self)(text, self.dialect, line=line)

    def statements(self) -> tree.Body:
        return self.sequence(self.statement, _CLOSERS)

    def declarations(self) -> tree.Body:
        return self.sequence(self.declaration, ("BEGIN", "END", "$ELSE", "$ELSIF", "$END"))

    def sequence(self, item: Callable[[], tree.Body], closers: Container[str]) -> tree.Body:
        body: list[tree.Statement] = []
        with self.nested():
            while not self.done and self.token.key not in closers:
                if not self.accept(";"):
                    body += self.recovering(item)
        return tuple(body)

    def recovering(self, item: Callable[[], tree.Body]) -> tree.Body:
        """What cannot be parsed becomes a gap that reaches to the next semicolon."""
        index, first = self.index, self.token
        try:
            return item()
        except ParseError as error:
            failed_on = self.token.line
            if self.index == index:
                self.take()
            self.skip_to()
            text = self.source(first)
            if any(token.key == "$IF" for token in self.since(index + 1)) and (texts := variants(text)):
                return self._each_of(texts, first.line, item.__name__)
            detail = f"Procedural code cannot be parsed: expected {error} on line {failed_on}."
            return (tree.Untraceable(Reason.UNPARSABLE, detail, first.line, text),)

    def _each_of(self, texts: list[str], line: int, rule: str) -> tree.Body:
        parsers = [self.within(text, line) for text in texts]
        bodies = [parser.sequence(getattr(parser, rule), ()) for parser in parsers]
        return bodies[0] if rule != "statement" else (tree.Conditional(tuple(tree.Arm(None, body) for body in bodies)),)

    def closing(self, *keys: str) -> tree.Body:
        """A missing END is a gap, and the code before it is kept."""
        if self.accept(*keys):
            if self.token.kind in ("word", "quoted") and (self.peek().key == ";" or self.peek().kind == "end"):
                self.take()
            return ()
        detail = f"Procedural code cannot be parsed: expected {' '.join(keys)} on line {self.token.line}."
        return (tree.Untraceable(Reason.UNPARSABLE, detail, self.token.line),)

    def written(self, first: Token) -> tree.ExpressionText:
        return tree.ExpressionText(self.source(first), first.line)

    def end_of_statement(self) -> None:
        if not (self.at(";") or self.done):
            raise ParseError("a semicolon")

    def statement(self) -> tree.Body:
        key, label, self.label = self.token.key, self.label, None
        if self.accept("<<"):
            self.label = self.identifier().upper()
            self.expect(">>")
            return (tree.Label(self.label),)
        if self.peek().key in (":=", "."):
            return self._assignment_or_call()
        if key in ("DECLARE", "BEGIN"):
            return (self.block(label),)
        if key in ("LOOP", "WHILE", "FOR", "FORALL"):
            return (self.loop(label),)
        if key == "$IF":
            return (tree.Conditional(tuple(tree.Arm(None, body) for body in self.compiled(self.statements))),)
        if key in ("IF", "CASE"):
            return self._branch()
        if key in _IGNORED or key == "$ERROR":
            self.skip_to(("$END",))
            if key == "$ERROR":
                self.accept("$END")
            return ()
        if key in SQL_WORDS or key == "(":
            index, statement = self.index, self.sql()
            if any(token.key == "$IF" for token in self.since(index)):
                raise ParseError("$END")
            return (statement,)
        body = self.simple_statement()
        self.end_of_statement()
        return body

    def simple_statement(self) -> tree.Body:
        if word := self.accept_any("EXIT", "CONTINUE"):
            label = None if self.done or self.token.key in (";", "WHEN") else self.identifier().upper()
            jump = tree.Jump("exit" if word == "EXIT" else "continue", label)
            return (tree.when(self.expression(), (jump,)) if self.accept("WHEN") else jump,)
        if self.accept("GOTO"):
            return (tree.Jump("goto", self.identifier().upper()),)
        if self.accept("RETURN"):
            first = self.token
            results = () if self.at(";") else (tree.Yield(self.expression(), source=self.written(first)),)
            return (*results, tree.Jump("return"))
        if self.accept_any("RAISE", "RAISE_APPLICATION_ERROR"):
            self.skip_to()
            return (RAISE,)
        if self.accept("PIPE", "ROW"):
            return (tree.Yield(self.expression()),)
        if self.accept("OPEN"):
            return (tree.Open(self.name(), self.opened_rows() if self.accept("FOR") else None),)
        if self.accept("FETCH"):
            self.accept("NEXT")
            self.accept("FROM")
            fetch = tree.Fetch(self.name(), self.into())
            self.skip_to()
            return (fetch,)
        if self.accept("EXECUTE", "IMMEDIATE"):
            return (self.execute(),)
        if self.at("CALL") and self.peek().kind in ("word", "quoted"):
            self.take()
        return self._assignment_or_call()

    def _assignment_or_call(self) -> tree.Body:
        first, name = self.token, self.name()
        if self.accept_any(":=", "="):
            return (self.assignment(name),)
        if targets := self.into():
            return (tree.Assign(targets[0], name, self.source(first)),)
        self.end_of_statement()
        return (tree.Invoke(name),)

    def assignment(self, target: tree.DottedName) -> tree.Assign:
        first, value = self.token, self.expression()
        if self.at("$IF"):
            raise ParseError("a semicolon")
        return tree.Assign(target, value, self.source(first))

    def into(self) -> tuple[tree.DottedName, ...]:
        if not (self.accept("INTO") or self.accept("BULK", "COLLECT", "INTO")):
            return ()
        self.accept("STRICT")
        return self.listed(self.name)

    def execute(self) -> tree.DynamicSql:
        line, text = self.previous.line, self.expression()
        into = self.into()
        using = self.listed(self._bound) if self.accept("USING") else ()
        into = into or self.into()
        return tree.DynamicSql(text, line, into, using, self.into() if self.accept_any("RETURNING", "RETURN") else ())

    def _bound(self) -> tree.CallArgument:
        self.accept("IN")
        out = self.accept("OUT")
        return tree.CallArgument(None, self.expression(), out)

    def opened_rows(self) -> tree.Rows:
        ahead = 0
        while self.peek(ahead).key == "(":
            ahead += 1
        return self.sql() if self.peek(ahead).key in ("SELECT", "WITH") else self.execute()

    def block(self, label: str | None = None) -> tree.Block:
        return self.block_after(self.declarations() if self.accept("DECLARE") else (), label)

    def block_after(self, declarations: tree.Body, label: str | None = None) -> tree.Block:
        return self.block_rest(declarations, self.statements() if self.accept("BEGIN") else (), label)

    def block_rest(self, declarations: tree.Body, body: tree.Body, label: str | None) -> tree.Block:
        while self.token.key in ("ELSE", "ELSIF", "WHEN") or self.at("END", "IF") or self.at("END", "LOOP"):
            # Its opening could not be parsed, or is missing.
            detail = f"Procedural code cannot be parsed: a stray {self.token.key} on line {self.token.line}."
            stray = tree.Untraceable(Reason.UNPARSABLE, detail, self.token.line)
            if self.take().key != "ELSE":
                self.skip_to(("THEN",))
            self.accept("THEN")
            body += (stray, *self.statements())
        handlers = []
        if self.accept("EXCEPTION"):
            while self.accept("WHEN"):
                index = self.index
                self.skip_to(("THEN",))
                errors = tuple(token.key or token.text for token in self.since(index))
                self.accept("THEN")
                handlers.append(tree.Handler(errors, self.statements()))
        return tree.Block(declarations, body + self.closing("END"), tuple(handlers), label)

    def _branch(self) -> tree.Body:
        word = self.take().key
        first = self.token
        subject = () if word == "IF" or self.at("WHEN") else (self.expression(),)
        compared = self.source(first) if subject else ""
        arms: list[tree.Arm] = []
        while (word == "IF" and not arms) or self.accept_any(*(("ELSIF", "ELSEIF") if word == "IF" else ("WHEN",))):
            first = self.token
            tests = (*subject, *self.listed(self.expression))
            source = (
                tree.ExpressionText(f"{compared} IN ({self.source(first)})", first.line)
                if subject
                else self.written(first)
            )
            self.expect("THEN")
            arms.append(tree.Arm(tree.OperatorChain(tests), self.statements(), source))
        # A CASE statement that has no arm for its value raises CASE_NOT_FOUND.
        otherwise = self.statements() if self.accept("ELSE") else () if word == "IF" else (RAISE,)
        return (tree.Conditional((*arms, tree.Arm(None, otherwise))), *self.closing("END", word))

    def compiled(self, content: Callable[[], tree.Body]) -> list[tree.Body]:
        """Returns the arms of a $IF that may be compiled."""
        bodies, settled = [], False
        self.expect("$IF")
        while True:
            index = self.index
            self.skip_to(("$THEN",))
            truth = static_truth(self.since(index))
            self.expect("$THEN")
            body = content()
            if not settled and truth is not False:
                bodies.append(body)
            settled = settled or truth is True
            if not self.accept("$ELSIF"):
                break
        otherwise = content() if self.accept("$ELSE") else ()
        self.expect("$END")
        return bodies if settled else [*bodies, otherwise]

    def loop(self, label: str | None) -> tree.Loop:
        start, word = self.index, self.take().key
        condition = self.expression() if word == "WHILE" else None
        variable, rows = None, None
        if word.startswith("FOR"):
            variable = tree.VariableDeclaration(self.identifier())
            self.skip_to(("IN",))
            self.expect("IN")
            rows = self.loop_rows()
        if word == "FORALL":
            self.skip_to((*SQL_WORDS, "EXECUTE"))
            return tree.Loop(self.statement(), label, None, rows, variable)
        closer = "LOOP"
        if word != "LOOP":
            self.skip_to(("LOOP", "DO"))
            if self.accept("DO"):
                closer = word
            else:
                self.expect("LOOP")
        body = self.statements()
        sweeps = swept_collection(self.since(start)) if isinstance(rows, tree.NumberRange) else None
        return tree.Loop(body + self.closing("END", closer), label, condition, rows, variable, sweeps)

    def loop_rows(self) -> tree.Rows:
        self.accept("REVERSE")
        if self.accept("INDICES", "OF"):
            self.name()
            return tree.UNKNOWN
        if self.token.key in ("SELECT", "WITH"):
            return self.sql("LOOP")
        if self.accept("EXECUTE"):
            return self.execute()
        self.accept("VALUES", "OF")
        index = self.index
        if self.at("(", "("):
            self.take()
            query = self.sql(")")
            if any(token.key == "SELECT" for token in self.since(index)) and self.accept(")"):
                return query
            self.rewind(index)
        low = self.expression()
        return tree.NumberRange(low, self.expression()) if self.accept("..") else low
