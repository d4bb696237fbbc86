"""PL/pgSQL: DO blocks, functions and procedures."""

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.oracle import OracleParser
from odigraph_loaders.sql.script.grammar.reader import ParseError
from odigraph_loaders.sql.script.lexer import Token

_MESSAGE_LEVELS = ("DEBUG", "LOG", "INFO", "NOTICE", "WARNING")


class PostgresParser(OracleParser):
    def unit(self) -> tree.Body:
        if not self.accept("DO"):
            return super().unit()
        return self.recovering(self._anonymous)

    def _anonymous(self) -> tree.Body:
        return (self.quoted_body(("DO",), self.token.line),)

    def routine(self, name: Path, line: int) -> tree.Routine:
        parameters, returns = self.parameters(), None
        if self.accept("RETURNS", "TABLE"):
            parameters += tuple(tree.VariableDeclaration(column.name, mode="out") for column in self.parameters())
            returns = tree.TypeName(("record",))
        elif self.accept("RETURNS", "TRIGGER"):
            parameters = (tree.VariableDeclaration("OLD"), tree.VariableDeclaration("NEW", mode="in out"))
        elif self.accept("RETURNS"):
            returns = self.type_name()._replace(anchor="ROWTYPE") if self.accept("SETOF") else self.type_name()
            returns = tree.TypeName(("record",)) if returns.path == ("record",) else returns
        body = self.quoted_body(name, line)
        return tree.Routine(name, parameters, returns, body, line, self.token.line)

    def quoted_body(self, name: Path, line: int) -> tree.Block:
        language = "PLPGSQL"
        code: Token | None = None
        while not self.done and not self.at(";"):
            if self.accept("LANGUAGE"):
                language = self.take().text.strip("'").upper()
            elif self.token.key in ("BEGIN", "DECLARE"):
                return self.block()
            elif self.token.kind == "string" and (self.previous.key in ("AS", "DO") or code is None):
                code = self.take()
            else:
                self.take()
        if code is None:
            raise ParseError("the body")
        if language not in ("PLPGSQL", "SQL"):
            detail = f"{'.'.join(name)} is written in {language}."
            return tree.Block((), (tree.Untraceable(Reason.UNSUPPORTED, detail, line, code.content),))
        inner = self.within(code.content, code.line)
        body = inner.sequence(inner.statement, ())
        if language == "SQL" and body and isinstance(body[-1], tree.Sql):
            body = (*body[:-1], tree.Yield(body[-1], is_row=True))
        return tree.Block((), body)

    def declaration(self) -> tree.Body:
        if self.peek().key in ("CURSOR", "SCROLL", "NO"):
            name = self.identifier()
            self.skip_to(("CURSOR",))
            self.take()
            return self.cursor(name)
        if self.peek().key == "ALIAS":
            name = self.identifier()
            self.expect("ALIAS", "FOR")
            return (tree.VariableDeclaration(name, default=self.name()),)
        return super().declaration()

    def statement(self) -> tree.Body:
        if self.accept("FOREACH"):
            variable = tree.VariableDeclaration(self.identifier())
            self.skip_to(("ARRAY",))
            self.expect("ARRAY")
            rows = self.expression()
            self.expect("LOOP")
            return (tree.Loop(self.statements() + self.closing("END", "LOOP"), self.label, None, rows, variable),)
        return super().statement()

    def simple_statement(self) -> tree.Body:
        if (self.at("RAISE") and self.peek().key in _MESSAGE_LEVELS) or self.token.key in ("GET", "ASSERT", "MOVE"):
            self.skip_to()
            return ()
        if self.accept("PERFORM"):
            rest = self.sql()
            return (tree.Evaluate(tree.Sql(f"SELECT {rest.text}", rest.line)),)
        if self.accept("RETURN", "QUERY"):
            return (tree.Yield(self.opened_rows(), is_row=True),)
        if self.accept("RETURN", "NEXT"):
            return () if self.at(";") else (tree.Yield(self.expression()),)
        if self.at("EXECUTE") and self.peek().key != "IMMEDIATE":
            self.take()
            return (self.execute(),)
        return super().simple_statement()

    def opened_rows(self) -> tree.Rows:
        self.accept("EXECUTE")
        return super().opened_rows()

    def trigger_body(self) -> tree.Body:
        self.expect("EXECUTE")
        self.take()
        line, (*schema, name) = self.token.line, self.path()
        self.skip_to()
        rows = tuple(tree.CallArgument(None, tree.DottedName((tree.NamePart(row),), line)) for row in ("OLD", "NEW"))
        return (tree.Invoke(tree.DottedName((*map(tree.NamePart, schema), tree.NamePart(name, rows)), line)),)
