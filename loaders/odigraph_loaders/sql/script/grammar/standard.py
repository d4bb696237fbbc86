"""The standard's compound statements, as MySQL, DB2, Teradata and Snowflake write them."""

from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.postgres import PostgresParser
from odigraph_loaders.sql.script.grammar.statements import RAISE, SQL_WORDS

_ABBREVIATIONS = ("SEL", "INS", "UPD", "DEL", "COLLECT", "LOCKING", "REPLACE", "COPY", "USE", "START", "RENAME")
_BODY_STARTS = ("BEGIN", "DECLARE", "RETURN", "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")


class StandardParser(PostgresParser):
    def routine(self, name: Path, line: int) -> tree.Routine:
        if self.dialect.name == "snowflake":
            return super().routine(name, line)
        parameters = self.parameters()
        returns = self.type_name() if self.accept("RETURNS") else None
        self.skip_to((*_BODY_STARTS, "AS"))
        if self.accept("AS", "("):
            body = self.sequence(self._macro_statement, (")",))
            self.accept(")")
        else:
            self.accept("AS")
            body = self.statement()
        return tree.Routine(name, parameters, returns, tree.Block((), body), line, self.previous.line)

    def _macro_statement(self) -> tree.Body:
        return (self.sql(")"),)

    def trigger_body(self) -> tree.Body:
        return self.statement()

    def block(self, label: str | None = None) -> tree.Block:
        if self.at("DECLARE"):
            return super().block(label)
        self.expect("BEGIN")
        self.accept("NOT")
        self.accept("ATOMIC")
        declarations: tree.Body = ()
        handlers = []
        while self.accept("DECLARE"):
            if self.peek().key == "HANDLER":
                self.skip_to((*SQL_WORDS, "BEGIN", "CALL", "RESIGNAL", "ROLLBACK", "IF"))
                catches = "OTHERS" if self.previous.key == "SQLEXCEPTION" else self.previous.key
                handlers.append(tree.Handler((catches,), self.recovering(self.statement)))
            else:
                declarations += self.recovering(self._local)
            self.accept(";")
        rest = self.block_rest((), self.statements(), label)
        return tree.Block(declarations, rest.body, (*handlers, *rest.handlers), label)

    def _local(self) -> tree.Body:
        if self.at("GLOBAL", "TEMPORARY"):
            rest = self.sql()
            return (tree.Sql(f"DECLARE {rest.text}", rest.line),)
        names = []
        while self.peek().key == ",":
            names.append(self.identifier())
            self.take()
        return (*map(tree.VariableDeclaration, names), *self.declaration())

    def statement(self) -> tree.Body:
        if (
            self.token.kind == "word"
            and self.peek().key == ":"
            and self.peek(2).key in ("BEGIN", "LOOP", "WHILE", "REPEAT", "FOR")
        ):
            self.label = self.take().key
            self.take()
        if self.at("SET") and (self.peek(2).key in ("=", ":=", ".")):
            self.take()
            return self.listed(self._setting)
        if self.accept("REPEAT"):
            label, body = self.label, self.statements()
            leave = (tree.when(self.expression(), (tree.Jump("exit"),)),) if self.accept("UNTIL") else ()
            return (tree.Loop(body + leave + self.closing("END", "REPEAT"), label),)
        if self.at("FOR") and self.peek(2).key == "AS":
            self.take()
            label, variable = self.label, tree.VariableDeclaration(self.identifier())
            self.skip_to(("SELECT", "SEL", "WITH"))
            rows = self.sql("DO")
            self.expect("DO")
            return (tree.Loop(self.statements() + self.closing("END", "FOR"), label, None, rows, variable),)
        if self.token.key in _ABBREVIATIONS:
            return (self.sql(),)
        return super().statement()

    def _setting(self) -> tree.Assign:
        target = self.name()
        self.take()
        return self.assignment(target)

    def simple_statement(self) -> tree.Body:
        if word := self.accept_any("LEAVE", "ITERATE", "BREAK"):
            label = None if self.at(";") else self.identifier().upper()
            return (tree.Jump("continue" if word == "ITERATE" else "exit", label),)
        if word := self.accept_any("SIGNAL", "RESIGNAL", "DEALLOCATE"):
            self.skip_to()
            return () if word == "DEALLOCATE" else (RAISE,)
        if self.accept("LET"):
            return self.declaration()
        if self.accept("PREPARE"):
            prepared = self._prepared()
            self.expect("FROM")
            return (self.assignment(prepared),)
        if self.at("EXECUTE") and self.peek().kind == "word" and self.peek().key != "IMMEDIATE":
            line, prepared = self.take().line, self._prepared()
            values = self.listed(self.expression) if self.accept("USING") else ()
            return (tree.DynamicSql(prepared, line, using=tuple(tree.CallArgument(None, value) for value in values)),)
        return super().simple_statement()

    def _prepared(self) -> tree.DottedName:
        """A prepared statement lasts as long as the connection, as a user variable does."""
        return tree.DottedName((tree.NamePart(f"@statement {self.identifier()}"),), self.previous.line)
