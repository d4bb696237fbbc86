"""Transact-SQL batches, in which semicolons are optional."""

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.expressions import ProceduralExpressionParser
from odigraph_loaders.sql.script.grammar.reader import ParseError
from odigraph_loaders.sql.script.grammar.tsql_extent import skip_statement

_IGNORED = frozenset(
    ["COMMIT", "ROLLBACK", "SAVE", "CLOSE", "DEALLOCATE", "WAITFOR", "CHECKPOINT", "DBCC", "BEGIN", "SET", "PRINT"]
)
_UNITS = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER")
_CONSTRAINTS = ("PRIMARY", "UNIQUE", "CHECK", "CONSTRAINT", "INDEX")
_RAISE = tree.Jump("raise")
_LOWEST_ERROR_SEVERITY = 11


class TsqlParser(ProceduralExpressionParser):
    def unit(self) -> tree.Body:
        """Parses the whole batch. Its variables live to its end, wherever they are declared."""
        self._declared: list[tree.Statement] = []
        body = self._stored() if self._at_stored() else self._statements(None)
        has_labels = any(isinstance(statement, tree.Label) for statement in body)
        return (tree.Block(tuple(self._declared), body),) if self._declared or has_labels else body

    def _at_stored(self) -> bool:
        return self.token.key in ("CREATE", "ALTER") and self.peek(3 if self.peek().key == "OR" else 1).key in _UNITS

    def _stored(self) -> tree.Body:
        first, outer, self._declared = self.token, self._declared, []
        try:
            return (self._stored_unit(),)
        except ParseError as error:
            while not self.done:
                self.take()
            return (self._broken(error, first.line, self.source(first)),)
        finally:
            self._declared = outer

    def _stored_unit(self) -> tree.Statement:
        line = self.token.line
        self.skip_to(_UNITS)
        word, name = self.take().key, self.path()
        table = self.path() if word == "TRIGGER" and self.accept("ON") else None
        self.accept("(")
        parameters = self.listed(self._parameter) if self.token.key.startswith("@") else ()
        index = self.index
        while not self.done and not (
            self.token.key in ("AS", "BEGIN") and self.previous.key not in ("EXECUTE", "EXEC")
        ):
            if self.accept("RETURNS") and self.token.key.startswith("@"):
                self._declaration()
            elif self.token.key not in ("AS", "BEGIN") or self.previous.key in ("EXECUTE", "EXEC"):
                self.take()
        header = self.since(index)
        self.accept("AS")
        body = self._statements(None)
        for variable in self._declared[:1]:
            if isinstance(variable, tree.TableVariable) and any(token.key == "RETURNS" for token in header):
                result = tree.Yield(tree.Sql(f"SELECT * FROM {variable.name}", line), is_row=True)
                body = (result, *body)
        block = tree.Block(tuple(self._declared), body)
        if word == "TRIGGER":
            events = frozenset(token.key for token in header) & {"INSERT", "UPDATE", "DELETE"}
            return tree.Trigger(
                name, table if events else None, events, ("deleted", "inserted"), frozenset(), block, line
            )
        returns = tree.TypeName(("sql_variant",)) if word == "FUNCTION" else None
        return tree.Routine(name, parameters, returns, block, line, self.previous.line)

    def _parameter(self) -> tree.VariableDeclaration:
        name = self.identifier()
        self.accept("AS")
        self.path()
        self.skip_parentheses()
        default = self.expression() if self.accept("=") else None
        out = self.accept_any("OUT", "OUTPUT", "READONLY") in ("OUT", "OUTPUT")
        return tree.VariableDeclaration(name, None, default, "in out" if out else "in")

    def _broken(self, error: ParseError, line: int, text: str) -> tree.Untraceable:
        detail = f"Procedural code cannot be parsed: expected {error} on line {self.token.line}."
        return tree.Untraceable(Reason.UNPARSABLE, detail, line, text)

    def _statements(self, closer: str | None) -> tree.Body:
        body: list[tree.Statement] = []
        while not self.done and self.token.key != closer:
            if not self.accept(";"):
                body += self._statement()
        if closer and not self.accept(closer):
            body.append(self._broken(ParseError(closer), self.token.line, ""))
        return tuple(body)

    def _statement(self) -> tree.Body:
        first, index = self.token, self.index
        try:
            with self.nested():
                return self._compound() or self._simple()
        except ParseError as error:
            broken = self._broken(error, first.line, "")
            self.rewind(index)
            skip_statement(self)
            return (tree.Untraceable(broken.reason, broken.detail, first.line, self.source(first)),)

    def _compound(self) -> tree.Body:
        if self._at_stored():
            return self._stored()
        if self.accept("BEGIN", "TRY"):
            body = self._statements("END")
            self.accept("TRY")
            self.accept(";")
            handler = self._statements("END") if self.accept("BEGIN", "CATCH") else (_RAISE,)
            self.accept("CATCH")
            return (tree.Block((), body, (tree.Handler(("OTHERS",), handler),)),)
        if self.at("BEGIN") and self.peek().key not in ("TRAN", "TRANSACTION", "DISTRIBUTED"):
            self.take()
            if self.accept("ATOMIC", "WITH"):
                self.skip_parentheses()
            return (tree.Block((), self._statements("END")),)
        if self.accept("WHILE"):
            condition = self.expression()
            return (tree.Loop(self._statement(), condition=condition),)
        arms = []
        while self.accept("IF"):
            arms.append(tree.Arm(self.expression(), self._statement()))
            if not (self.accept("ELSE") or self.accept(";", "ELSE")):
                return (tree.Conditional((*arms, tree.Arm(None, ()))),)
        return (tree.Conditional((*arms, tree.Arm(None, self._statement()))),) if arms else ()

    def _simple(self) -> tree.Body:
        first = self.token
        if first.kind == "word" and self.peek().key == ":":
            self.take()
            self.take()
            return (tree.Label(first.key),)
        if self.accept("DECLARE"):
            return tuple(statement for body in self.listed(self._declaration) for statement in body)
        if first.key == "SET" and self.peek().key.startswith("@"):
            self.take()
            return (self._assignment(),)
        if self.accept_any("EXEC", "EXECUTE"):
            return self._execute()
        if word := self.accept_any("BREAK", "CONTINUE"):
            return (tree.Jump("exit" if word == "BREAK" else "continue"),)
        if self.accept("GOTO"):
            return (tree.Jump("goto", self.take().key),)
        if self.accept("OPEN"):
            self.accept("GLOBAL")
            return (tree.Open(self.name()),)
        if self.accept("FETCH"):
            if self.peek().key != "INTO":
                self.skip_to(("FROM",))
                self.take()
            return (tree.Fetch(self.name(), self.listed(self.name) if self.accept("INTO") else ()),)
        if self.accept("RETURN"):
            if self.token.key in ("SELECT", "WITH") and self.token.line == first.line:
                return (tree.Yield(self._sql(), is_row=True), tree.Jump("return"))
            has_value = self.token.key[:1] in ("@", "(", "-", "") or self.peek().key in ("(", ".")
            has_value = (has_value or self.at("CASE")) and not self.done and not self.at("IF")
            return (*((tree.Yield(self.expression()),) if has_value else ()), tree.Jump("return"))
        if self.at("RAISERROR", "("):
            arguments = [argument.value for argument in self.name().parts[0].arguments or ()]
            if self.accept("WITH"):
                self.listed(self.identifier)
            severity = arguments[1].text if len(arguments) > 1 and isinstance(arguments[1], tree.Constant) else ""
            informs = severity.isdecimal() and int(severity[:4]) < _LOWEST_ERROR_SEVERITY
            return () if informs else (_RAISE,)
        index, statement = self.index, self._sql()
        if first.key == "SELECT" and (settings := self._settings(index, statement)):
            return settings
        if first.key == "THROW":
            return (_RAISE,)
        return () if first.key in _IGNORED else (statement,)

    def _settings(self, index: int, query: tree.Sql) -> tree.Body:
        """SELECT @a = 1, @b = 2 without FROM is SET by another name."""
        words = [token.key for token in self.since(index)]
        if len(words) < 4 or not words[1].startswith("@") or words[2] not in ("=", "+") or "FROM" in words:
            return ()
        parser = TsqlParser(query.text, self.dialect, line=query.line)
        parser.take()
        try:
            settings = parser.listed(parser._assignment)
        except ParseError:
            return ()
        return settings if parser.done else ()

    def _sql(self) -> tree.Sql:
        first = self.token
        skip_statement(self)
        return tree.Sql(self.source(first), first.line)

    def _declaration(self) -> tree.Body:
        target = tree.DottedName((tree.NamePart(self.identifier()),), self.previous.line)
        name = target.parts[0].name
        self.accept("AS")
        if not name.startswith("@"):
            self.skip_to(("FOR",))
            self.expect("FOR")
            self._declared.append(tree.VariableDeclaration(name))
            return (tree.Open(target, self._sql()),)
        if self.accept("TABLE", "("):
            columns = self.listed(self._column)
            self.expect(")")
            self._declared.append(tree.TableVariable(name, tuple(column for column in columns if column)))
            return ()
        self.path()
        self.skip_parentheses()
        self._declared.append(tree.VariableDeclaration(name))
        first = self.peek()
        return (tree.Assign(target, self.expression(), self.source(first)),) if self.accept("=") else ()

    def _column(self) -> str | None:
        name = None if self.token.key in _CONSTRAINTS else self.identifier()
        self.skip_to((",", ")"))
        return name

    def _assignment(self) -> tree.Statement:
        target = self.name()
        operator = None if self.at("=") else self.take().key
        self.expect("=")
        if self.accept("CURSOR"):
            self.skip_to(("FOR",))
            self.expect("FOR")
            return tree.Open(target, self._sql())
        first, value = self.token, self.expression()
        return tree.Assign(
            target, tree.OperatorChain((target, value), (operator,)) if operator else value, self.source(first)
        )

    def _execute(self) -> tree.Body:
        line = self.previous.line
        if self.accept("("):
            text = self.expression()
            self.skip_to((")",))
            self.expect(")")
            if self.accept("AT"):
                detail = f"The statement runs on the linked server {self.identifier()}."
                return (tree.Untraceable(Reason.UNKNOWN_LINK, detail, line),)
            return (tree.DynamicSql(text, line),)
        if self.peek().key == "=":
            self.take()
            self.take()
        if self.token.key.startswith("@"):
            return (tree.DynamicSql(tree.OperatorChain((tree.Constant("EXEC "), self.name()), ("||",)), line),)
        *qualifiers, name = self.path()
        has_arguments = self.token.kind in ("string", "number") or self.token.key[:1] in ("@", "-")
        has_arguments |= self.token.kind != "end" and self.token.line == line and self.peek().key == ","
        arguments = self.listed(self._passed) if has_arguments or self.token.key in ("NULL", "DEFAULT") else ()
        if name.upper() == "SP_EXECUTESQL" and arguments:
            return (tree.DynamicSql(arguments[0].value, line, using=_named(arguments[1:])),)
        return (tree.Invoke(tree.DottedName((*map(tree.NamePart, qualifiers), tree.NamePart(name, arguments)), line)),)

    def _passed(self) -> tree.CallArgument:
        name = None
        if self.peek().key == "=":
            name = self.identifier()
            self.take()
        return tree.CallArgument(name, self.expression(), self.accept_any("OUT", "OUTPUT") is not None)


def _named(arguments: tuple[tree.CallArgument, ...]) -> tuple[tree.CallArgument, ...]:
    """Returns sp_executesql's values, by the names that its parameter list gives them."""
    if not arguments:
        return ()
    declared = arguments[0].value.text if isinstance(arguments[0].value, tree.Constant) else ""
    names = [word for word in declared.replace(",", " ").split() if word.startswith("@")]
    return tuple(
        argument._replace(name=argument.name or (names[position] if position < len(names) else None))
        for position, argument in enumerate(arguments[1:])
    )
